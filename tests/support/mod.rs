//! A throwaway project, and the command run in it as a user would.

#![allow(dead_code, reason = "each test target uses a part")]

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const SETUP: &str = "\
scheduler:
  capacity:
    queues: {a: {capacity: 50%}, b: {capacity: 50%}}
cluster:
  agents:
    a1: {cpus: 8, mem: 16GiB, disk: 100GiB}
";

/// A spec whose one step, on line 4, holds or does not.
pub fn spec(name: &str, holds: bool) -> String {
    let capacity = if holds { "0.5" } else { "0.25" };
    format!("name: {name}\nextends: _setup.yaml\nsteps:\n  - expect_queue: {{queue: a, capacity: {capacity}}}\n")
}

pub struct Project(tempfile::TempDir);

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    /// Both streams.
    pub text: String,
}

impl Project {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With these files under `specs/`, beside a `_setup.yaml` for the capacity scheduler.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::empty();
        project.write("specs/_setup.yaml", SETUP);
        files.iter().for_each(|(name, text)| project.write(&format!("specs/{name}"), text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// A program that sees nothing of the CI job or the test runner around this test.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let outer = ["GITHUB_", "NEXTEST", "SCHEDSPEC_", "CLICOLOR", "NO_COLOR"];
        for (name, _) in std::env::vars_os() {
            if outer.iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
                && name != "SCHEDSPEC_YARN_CLASSPATH"
            {
                command.env_remove(name);
            }
        }
        command.current_dir(self.0.path());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_schedspec"));
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        Output::of(&mut self.command(arguments))
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Self { status: output.status.code().unwrap(), text }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text.contains(text), "`{text}` is not in:\n{}", self.text);
        self
    }

    /// The names of the cases on the lines that start with this word.
    pub fn cases(&self, word: &str) -> Vec<&str> {
        let lines = self.text.lines().filter(|line| line.starts_with(word));
        lines.filter_map(|line| Some(line.split_once("::")?.1)).collect()
    }

    pub fn without_timing(&self) -> &str {
        self.text.rsplit_once(" in ").unwrap().0
    }
}

/// A command that goes on running. It is killed if a test fails before it ends.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let output: Lines<BufReader<ChildStdout>> = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || output.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines }
    }

    /// What it prints, up to a line that starts with `mark`. The deadline only keeps a broken build from hanging.
    pub fn until(&self, mark: &str) -> Output {
        let mut text = String::new();
        loop {
            let line = self.lines.recv_timeout(Duration::from_secs(120));
            let line = line.unwrap_or_else(|_| panic!("`{mark}` did not come after:\n{text}"));
            text.extend([&line, "\n"]);
            if line.starts_with(mark) {
                return Output { status: 0, text };
            }
        }
    }

    #[cfg(unix)]
    pub fn interrupt(mut self) -> Output {
        let pid = nix::unistd::Pid::from_raw(self.child.id() as i32);
        nix::sys::signal::kill(pid, nix::sys::signal::SIGINT).unwrap();
        let text = self.lines.iter().map(|line| line + "\n").collect();
        Output { status: self.child.wait().unwrap().code().unwrap(), text }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The files with this extension under a folder of the repository, in order.
pub fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(Path::new(ROOT).join(folder)).sort_by_file_name().into_iter();
    entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|it| it.extension().is_some_and(|it| it == extension))
        .collect()
}
