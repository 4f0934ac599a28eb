//! The scheduler's process, with its requests and its log.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tempfile::TempDir;
use tokio::net::unix::pipe::Receiver;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;

use super::launch::Launch;
use super::log::Log;
use crate::adapters::child::{cannot_start, pipe_out, runtime};
use crate::adapters::group::Group;
use crate::adapters::http::{Arrival, TURNS_TO_READ, listen};
use crate::adapters::threads::Threads;
use crate::engine::SchedulerError;

const WHERE_TO_GET_IT: &str = "put kube-scheduler 1.31 to 1.34 on PATH, or name it under `command`. It is in \
    conda-forge's package `kubernetes-server`, and among the server binaries of each Kubernetes release";
const BETWEEN_LOOKS: Duration = Duration::from_millis(5);

pub(super) struct Process {
    pub log: Log,
    group: Group,
    printed: Receiver,
    arrivals: mpsc::UnboundedReceiver<Arrival>,
    runtime: Runtime,
    _folder: TempDir,
}

impl Process {
    pub(super) fn start(launch: &Launch, has_backoff_gate: bool) -> Result<Self, SchedulerError> {
        if !cfg!(target_os = "linux") {
            let cause =
                "the scheduler `kubernetes` needs Linux: run schedspec in a container, as docs/kubernetes.md shows";
            return Err(SchedulerError::Broken(cause.into()));
        }
        let runtime = runtime()?;
        let start = || {
            let _entered = runtime.enter();
            let ((port, arrivals), (theirs, printed), folder) = (listen()?, pipe_out()?, TempDir::new()?);
            let mut command = launch.command(folder.path(), port, has_backoff_gate)?;
            let group = Group::start(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(theirs))?;
            io::Result::Ok((group, printed, arrivals, folder))
        };
        let (group, printed, arrivals, _folder) = start().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                SchedulerError::Broken(format!("cannot find `{}`: {WHERE_TO_GET_IT}", launch.program.name()))
            }
            _ => cannot_start(&launch.program, &error),
        })?;
        Ok(Self { log: Log::default(), group, printed, arrivals, runtime, _folder })
    }

    pub(super) fn threads(&self) -> Threads {
        Threads::without_timers(self.group.id())
    }

    /// Sends all that can be sent, and takes a request that is there or, with `waits`, comes soon.
    pub(super) fn next_request(&mut self, waits: bool) -> Option<Arrival> {
        let arrival = self.runtime.block_on(async {
            if waits {
                return tokio::time::timeout(BETWEEN_LOOKS, self.arrivals.recv()).await.ok().flatten();
            }
            for _ in 0..TURNS_TO_READ {
                tokio::task::yield_now().await;
            }
            self.arrivals.try_recv().ok()
        });
        self.read_log();
        arrival
    }

    fn read_log(&mut self) {
        let mut buffer = [0; 16 << 10];
        // A program that prints without end must not keep the caller from its deadline.
        for _ in 0..64 {
            let Ok(count @ 1..) = nix::unistd::read(&self.printed, &mut buffer) else { break };
            self.log.read(&buffer[..count]);
        }
    }

    pub(super) fn check_running(&mut self) -> Result<(), SchedulerError> {
        let Some(status) = self.group.status().map_err(|error| SchedulerError::Broken(error.to_string()))? else {
            return Ok(());
        };
        self.read_log();
        Err(self.broken(format!("the scheduler ended with {status}")))
    }

    pub(super) fn broken(&self, cause: String) -> SchedulerError {
        SchedulerError::Broken(
            cause + &self.log.complaints().map(|lines| format!("; it printed:\n{lines}")).unwrap_or_default(),
        )
    }
}
