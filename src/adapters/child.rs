//! A running program: its input, the end of its output, and how it ends.

use std::collections::VecDeque;
use std::io;
use std::os::fd::OwnedFd;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::{self, Receiver, Sender};
use tokio::runtime::Runtime;

use super::group::Group;
use super::program::Program;
use crate::engine::SchedulerError;

const KEPT_BYTES: usize = 8 << 10;
const KEPT_LINES: usize = 40;
const MOST_BYTES_A_STEP: usize = 256 << 20;
/// No smaller than a pipe, so that one read empties it.
const READ_BYTES: usize = 64 << 10;
const BETWEEN_LOOKS: Duration = Duration::from_millis(5);

/// A runtime that runs only while the case's own thread waits on it.
pub(crate) fn runtime() -> Result<Runtime, SchedulerError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| SchedulerError::Broken(format!("cannot wait for a child: {error}")))
}

/// A pipe from a child: its end, and ours.
pub(crate) fn pipe_out() -> io::Result<(OwnedFd, Receiver)> {
    let (theirs, ours) = pipe::pipe()?;
    Ok((theirs.into_blocking_fd()?, ours))
}

/// A pipe to a child: its end, and ours.
pub(crate) fn pipe_in() -> io::Result<(OwnedFd, Sender)> {
    let (ours, theirs) = pipe::pipe()?;
    Ok((theirs.into_blocking_fd()?, ours))
}

pub(crate) fn cannot_start(program: &Program, error: &io::Error) -> SchedulerError {
    SchedulerError::Broken(format!("cannot start `{}` in {}: {error}", program.name(), program.folder().display()))
}

pub(crate) struct Child {
    group: Group,
    printed: Receiver,
    buffer: Box<[u8]>,
    tail: VecDeque<u8>,
    is_cut: bool,
    bytes_this_step: usize,
    /// How many bytes have come since [`Self::take_printed`].
    untaken: usize,
}

impl Child {
    /// Captures standard error, and standard output too unless the caller takes it. Needs a runtime.
    pub(crate) fn start(mut command: Command, stdin: Stdio, stdout: Option<OwnedFd>) -> io::Result<Self> {
        let (stderr, printed) = pipe_out()?;
        let stdout = stdout.map_or_else(|| stderr.try_clone(), Ok)?;
        let group = Group::start(command.stdin(stdin).stdout(stdout).stderr(stderr))?;
        let buffer = vec![0; READ_BYTES].into();
        Ok(Self { group, printed, buffer, tail: VecDeque::new(), is_cut: false, bytes_this_step: 0, untaken: 0 })
    }

    pub(crate) fn id(&self) -> u32 {
        self.group.id()
    }

    pub(crate) fn status(&mut self) -> Result<Option<ExitStatus>, SchedulerError> {
        self.group.status().map_err(|error| SchedulerError::Broken(error.to_string()))
    }

    /// Reads what it prints until it ends. `who` names it in a failure.
    pub(crate) async fn watch(&mut self, who: &str) -> Result<ExitStatus, SchedulerError> {
        // Its output closing is no sign: a grandchild can hold that open.
        let mut looks = tokio::time::interval_at(tokio::time::Instant::now() + BETWEEN_LOOKS, BETWEEN_LOOKS);
        while self.bytes_this_step <= MOST_BYTES_A_STEP {
            tokio::select! {
                Ok(count @ 1..) = self.printed.read(&mut self.buffer) => self.keep(count),
                _ = looks.tick() => if let Some(status) = self.status()? {
                    return Ok(status);
                },
            }
        }
        Err(SchedulerError::Broken(format!("{who} printed more than the limit of 256 MiB in one step")))
    }

    fn keep(&mut self, count: usize) {
        self.bytes_this_step += count;
        self.untaken += count;
        self.is_cut |= self.tail.len() + count > KEPT_BYTES;
        self.tail.extend(&self.buffer[count.saturating_sub(KEPT_BYTES)..count]);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT_BYTES));
    }

    pub(crate) fn end_step(&mut self) {
        self.bytes_this_step = 0;
    }

    fn read_waiting(&mut self) {
        if let Ok(count) = nix::unistd::read(&self.printed, &mut self.buffer) {
            self.keep(count);
        }
    }

    /// The end of what it has printed since this was last called.
    pub(crate) fn take_printed(&mut self) -> Option<String> {
        self.read_waiting();
        let count = Some(std::mem::take(&mut self.untaken)).filter(|count| *count > 0)?;
        let tail = self.tail.make_contiguous();
        let cut = if count > tail.len() { "..." } else { "" };
        Some(format!("{cut}{}", String::from_utf8_lossy(&tail[tail.len().saturating_sub(count)..])))
    }

    /// Forgets what it has printed, which concerns another case.
    pub(crate) fn forget_printed(&mut self) {
        self.read_waiting();
        self.tail.clear();
        (self.is_cut, self.bytes_this_step, self.untaken) = (false, 0, 0);
    }

    /// The last lines that it has printed.
    pub(crate) fn output(&mut self) -> Option<String> {
        self.read_waiting();
        let text = String::from_utf8_lossy(self.tail.make_contiguous());
        let lines: Vec<_> = text.trim_end().lines().collect();
        let shown = &lines[lines.len().saturating_sub(KEPT_LINES)..];
        let cut = if self.is_cut || shown.len() < lines.len() { "...\n" } else { "" };
        (!shown.is_empty()).then(|| format!("{cut}{}", shown.join("\n")))
    }
}

/// The start of some bytes, to quote in a failure.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    const SHOWN: usize = 200;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]);
    format!("{}{}", start.trim_end(), if bytes.len() > SHOWN { "..." } else { "" })
}
