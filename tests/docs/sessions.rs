//! Plays each page as a reader would: saves its files, makes its edits, and runs its commands in order.

use std::fs;
use std::path::{Path, PathBuf};

use crate::found_at_least;
use crate::manual::{Block, Check, Needs, written_pages};
use crate::support::{Output, Project, ROOT};

#[test]
fn the_pages_can_be_followed() {
    play(Needs::Nothing, "docs/tutorials/own-scheduler.md", 18);
}

#[test]
#[ignore = "builds four crates"]
fn the_pages_can_be_followed_in_rust() {
    play(Needs::Cargo, "docs/tutorials/own-scheduler.md", 12);
}

#[test]
#[ignore = "needs kube-scheduler"]
fn the_pages_can_be_followed_on_kubernetes() {
    play(Needs::Kubernetes, "docs/tutorials/kubernetes.md", 7);
}

#[test]
#[ignore = "needs Hadoop"]
fn the_pages_can_be_followed_on_yarn() {
    play(Needs::Yarn, "docs/tutorials/yarn.md", 6);
}

/// Plays the sessions that need just this. That of the tutorial must end in a failure and then a success.
fn play(needs: Needs, tutorial: &str, least_commands: usize) {
    let (mut commands, mut has_turned_green) = (0, false);
    for page in written_pages() {
        let is_played = |block: &&Block| matches!(block.check(), Check::Commands | Check::File(_) | Check::Diff);
        let blocks: Vec<_> = page.blocks.iter().filter(is_played).collect();
        for blocks in blocks.chunk_by(|_, next| start(next).is_none()) {
            let (place, its_needs) = start(blocks[0]).unwrap_or((Place::Empty, Needs::Nothing));
            let last = blocks[blocks.len() - 1];
            assert!(last.check() == Check::Commands, "{}: no command uses this", last.place);
            if its_needs == needs {
                let mut session = Session::new(place);
                blocks.iter().for_each(|block| session.follow(block));
                commands += session.successes.len();
                has_turned_green |= page.path == tutorial && session.successes.ends_with(&[false, true]);
            }
        }
    }
    assert!(has_turned_green, "{tutorial} does not end with a red spec turning green");
    found_at_least(least_commands, commands, &format!("commands that need {needs:?}"));
}

#[derive(PartialEq)]
enum Place {
    Empty,
    Crate,
    Checkout,
}

/// The session that this block's mark starts, if any.
fn start(block: &Block) -> Option<(Place, Needs)> {
    Some(match block.mark.as_str() {
        "new folder" => (Place::Empty, Needs::Nothing),
        "new folder, with cargo" => (Place::Empty, Needs::Cargo),
        "new folder, with kubernetes" => (Place::Empty, Needs::Kubernetes),
        "new folder, with yarn" => (Place::Empty, Needs::Yarn),
        "new crate" => (Place::Crate, Needs::Cargo),
        "in the checkout" => (Place::Checkout, Needs::Nothing),
        mark if mark.is_empty() || mark.starts_with("saved as ") => return None,
        mark => panic!("{}: unknown mark `{mark}`", block.place),
    })
}

struct Session {
    project: Project,
    folder: PathBuf,
    /// For each command so far, whether it succeeded.
    successes: Vec<bool>,
}

impl Session {
    fn new(place: Place) -> Self {
        let project = Project::empty();
        let folder = if place == Place::Checkout { ROOT.into() } else { project.path("mine") };
        fs::create_dir_all(&folder).unwrap();
        let session = Self { project, folder, successes: Vec::new() };
        if place == Place::Crate {
            std::os::unix::fs::symlink(ROOT, session.project.path("schedspec")).unwrap();
            session.shell("cargo init --lib --vcs none").exits(0);
        }
        session
    }

    fn follow(&mut self, block: &Block) {
        match block.check() {
            Check::File(name) => self.project.write(&format!("mine/{name}"), &block.text),
            Check::Diff => self.edit(block),
            _ if block.language == "sh" => block.text.lines().for_each(|line| self.run(block, line, "...")),
            _ => {
                let text = block.text.strip_prefix("$ ").unwrap_or_else(|| panic!("{}: no command", block.place));
                for exchange in text.split("\n$ ") {
                    let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
                    self.run(block, command, shown);
                }
            }
        }
    }

    fn edit(&self, block: &Block) {
        let (header, changes) = block.text.split_once('\n').unwrap();
        let name = header.strip_prefix("--- ").unwrap_or_else(|| panic!("{}: no file is named", block.place));
        let name = format!("mine/{name}");
        for change in changes.split("@@\n") {
            let without = |sign: char| -> String {
                change.lines().filter(|line| !line.starts_with(sign)).flat_map(|line| [&line[1..], "\n"]).collect()
            };
            let (text, old) = (self.project.read(&name), without('+'));
            assert_eq!(text.matches(&old).count(), 1, "{}: this must be in the file once:\n{old}", block.place);
            self.project.write(&name, text.replace(&old, &without('-')));
        }
    }

    fn run(&mut self, block: &Block, command: &str, shown: &str) {
        let Output { status, text } = self.shell(command);
        let succeeds = !shown.lines().any(|line| line.starts_with("error:"));
        let is_as_shown = (status == 0) == succeeds && fits(shown, &text);
        assert!(is_as_shown, "{}: `{command}` exited with {status}, and printed:\n{text}", block.place);
        self.successes.push(succeeds);
    }

    fn shell(&self, command: &str) -> Output {
        // A crate is built from the checkout's versions and beside its compiled dependencies, with no network.
        if self.folder.join("Cargo.toml").exists() && !self.folder.join("Cargo.lock").exists() {
            fs::copy(Path::new(ROOT).join("Cargo.lock"), self.folder.join("Cargo.lock")).unwrap();
        }
        let programs = Path::new(env!("CARGO_BIN_EXE_schedspec")).parent().unwrap();
        let mut shell = self.project.program("sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]).current_dir(&self.folder).envs([
            ("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()).as_str()),
            ("CARGO_TARGET_DIR", programs.parent().unwrap().to_str().unwrap()),
            ("CARGO_PROFILE_DEV_DEBUG", "false"),
            ("CARGO_NET_OFFLINE", "true"),
            ("CARGO_TERM_COLOR", "never"),
        ]);
        Output::of(&mut shell)
    }
}

/// Whether a command's output is what the page shows, where `...` stands for any text.
fn fits(shown: &str, output: &str) -> bool {
    let mut pieces = shown.split("...").map(|piece| piece.trim_matches('\n')).collect::<Vec<_>>().into_iter();
    let Some(rest) = output.trim_matches('\n').strip_prefix(pieces.next().unwrap()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)).is_some_and(|rest| rest.ends_with(last))
}

#[test]
fn output_fits_only_what_is_shown() {
    for shown in ["a\nb\nc\n", "...", "a\n...\nc", "...\nb\n...", "a\n...\nb\nc\n..."] {
        assert!(fits(shown, "a\nb\nc\n"), "{shown:?}");
    }
    for shown in ["", "a\nb", "b\n...", "...\nb", "...\nc\n...\nb\n...", "a\n...\nx\n..."] {
        assert!(!fits(shown, "a\nb\nc\n"), "{shown:?}");
    }
}
