//! A framework's process and its connections, which make progress only while the case's thread listens.

use std::os::fd::{AsFd, OwnedFd};
use std::process::ExitStatus;
use std::time::Instant;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use tokio::net::unix::pipe::Sender;
use tokio::sync::mpsc::UnboundedReceiver;

use super::Prepared;
use super::session::{Heard, Session, SessionState};
use crate::adapters::child::{self, Child};
use crate::adapters::http::{self, Arrival};
use crate::engine::SchedulerError;
use crate::model::Call;

pub(super) struct Link {
    pub session: Session,
    pub child: Child,
    pub address: String,
    /// Set once it has ended at a moment when a framework may.
    pub ended: Option<ExitStatus>,
    arrivals: UnboundedReceiver<Arrival>,
    /// The framework's end of its input, kept to see whether it has read all.
    stdin: OwnedFd,
}

impl Link {
    /// Also returns the framework's input. Needs a runtime.
    pub(super) fn start(prepared: &Prepared) -> Result<(Self, Sender), SchedulerError> {
        let (port, arrivals) =
            http::listen().map_err(|error| SchedulerError::Broken(format!("cannot listen on 127.0.0.1: {error}")))?;
        let address = format!("127.0.0.1:{port}");
        let program = prepared.program.with_master(&address);
        let start = || {
            let (stdin, input) = child::pipe_in()?;
            Ok((Child::start(program.command(), stdin.try_clone()?.into(), None)?, stdin, input))
        };
        let (child, stdin, input) = start().map_err(|error| child::cannot_start(&program, &error))?;
        Ok((Self { session: Session::new(port, prepared.naming), child, address, ended: None, arrivals, stdin }, input))
    }

    /// The next thing that it does, or `None` if it has done nothing by the deadline or has ended.
    pub(super) async fn listen(&mut self, deadline: Instant) -> Result<Option<Heard>, SchedulerError> {
        self.session.release_answer();
        let mut arrival = None;
        if self.ended.is_none() && Instant::now() < deadline {
            tokio::select! {
                biased;
                next = self.arrivals.recv() => arrival = next,
                () = self.session.hung_up() => return Ok(Some(Heard::Nothing)),
                status = self.child.watch("the framework") => drop(status?),
                () = tokio::time::sleep_until(deadline.into()) => {}
            }
        }
        // Taken first, so that all that it sent before it ended is read below.
        let status = if arrival.is_none() { self.child.status()? } else { None };
        for _ in 0..if arrival.is_none() { http::TURNS_TO_READ } else { 0 } {
            tokio::task::yield_now().await;
        }
        match (arrival.or_else(|| self.arrivals.try_recv().ok()), status) {
            (Some(Arrival::Request(request, reply)), _) => Ok(Some(self.session.receive(&request, reply))),
            (Some(Arrival::Garbage(cause)), _) => Ok(Some(Heard::Call(Call::Malformed(cause)))),
            (None, Some(status)) => self.end(status).map(|()| None),
            (None, None) => Ok(None),
        }
    }

    fn end(&mut self, status: ExitStatus) -> Result<(), SchedulerError> {
        match self.session.state {
            SessionState::Rejected => {}
            SessionState::Leaving | SessionState::CutOff if status.success() => {}
            SessionState::Expected if !self.session.has_subscribed() => {
                return Err(SchedulerError::Broken(format!("the framework ended before it subscribed ({status})")));
            }
            _ => return Err(SchedulerError::Broken(format!("the framework ended ({status})"))),
        }
        self.ended = Some(status);
        Ok(())
    }

    pub(super) fn require_running(&self) -> Result<(), SchedulerError> {
        let ended = |status| {
            SchedulerError::Broken(format!("the framework has ended ({status}): `restart_scheduler` starts it again"))
        };
        self.ended.map(ended).map_or(Ok(()), Err)
    }

    pub(super) fn has_unread_input(&self) -> bool {
        poll(&mut [PollFd::new(self.stdin.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO) != Ok(0)
    }
}
