//! A shell that outlives the runner just long enough to end its children, even if the runner is killed with SIGKILL.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};

/// Each line lists the groups that are running. The input ends when the runner does, in whatever way.
const SCRIPT: &str = r#"while read -r line; do groups=$line; done; for id in $groups; do kill -s KILL -- "-$id"; done"#;

pub(super) struct Guardian(ChildStdin);

impl Guardian {
    pub(super) fn start() -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT]).env_clear().current_dir("/").process_group(0);
        let mut shell = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        shell.stdin.take().map(Self).ok_or_else(|| io::Error::other("the shell has no input"))
    }

    pub(super) fn tell(&mut self, groups: impl Iterator<Item = u32>) {
        let line: String = groups.map(|id| format!("{id} ")).chain(["\n".into()]).collect();
        // If somebody has ended the shell, the runner still ends its children itself.
        let _ = self.0.write_all(line.as_bytes());
    }
}
