//! A framework in play.

use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::Sender;
use tokio::runtime::Runtime;

use super::Prepared;
use super::link::Link;
use super::steps::{self, SendLine};
use super::waiting::{Interruption, Waiter};
use crate::adapters::child;
use crate::adapters::program::{Program, with_master};
use crate::engine::{Arguments, SchedulerError, Wait};
use crate::master::Instance;
use crate::model::{Call, Driver, Event, Name, Period};

const MOST_CALLS_DURING_A_COMMAND: usize = 1_000_000;

pub(super) struct Running {
    waiter: Waiter,
    input: Sender,
    /// Calls that came while the master could not take them.
    pending: Vec<Call>,
    runtime: Runtime,
}

/// Serves the framework while other work goes on, which may be waiting for it.
async fn meanwhile<T>(
    waiter: &mut Waiter,
    pending: &mut Vec<Call>,
    work: impl Future<Output = Result<T, SchedulerError>>,
) -> Result<T, SchedulerError> {
    let serve = async {
        while waiter.link.ended.is_none() {
            let heard = waiter.link.listen(Instant::now() + Duration::from_secs(1)).await?;
            pending.extend(heard.and_then(|heard| waiter.hear(heard)));
            if pending.len() > MOST_CALLS_DURING_A_COMMAND {
                return Err(SchedulerError::Broken(
                    "the framework made more than the limit of 1,000,000 calls at once".into(),
                ));
            }
        }
        Ok(())
    };
    tokio::select! {
        biased;
        outcome = work => outcome,
        Err(fault) = serve => Err(fault),
    }
}

impl Running {
    pub(super) fn start(prepared: &Prepared) -> Result<Self, SchedulerError> {
        let runtime = child::runtime()?;
        let (link, input) = runtime.block_on(async { Link::start(prepared) })?;
        Ok(Self { waiter: Waiter::new(link, prepared.waits), input, pending: Vec::new(), runtime })
    }

    fn run(&mut self, step: &str, arguments: &Arguments) -> Result<Json, SchedulerError> {
        let undeclared = || SchedulerError::Broken(format!("the scheduler does not declare `{step}`"));
        let program = arguments.downcast_ref::<Program>().ok_or_else(undeclared)?;
        let work = steps::run(program.with_master(&self.waiter.link.address), self.waiter.waits.timeout);
        self.runtime.block_on(meanwhile(&mut self.waiter, &mut self.pending, work)).map(|printed| json!(printed))
    }

    fn send_line(&mut self, line: &str) -> Result<(), SchedulerError> {
        self.waiter.link.require_running()?;
        let (line, timeout) = (with_master(line, &self.waiter.link.address) + "\n", self.waiter.waits.timeout);
        let write = async {
            let written = tokio::time::timeout(timeout, self.input.write_all(line.as_bytes())).await;
            let unread = || format!("the framework did not read its input within {} of real time", Period(timeout));
            written.ok().and_then(Result::ok).ok_or_else(|| SchedulerError::Broken(unread()))
        };
        self.runtime.block_on(meanwhile(&mut self.waiter, &mut self.pending, write))
    }
}

impl Instance for Running {
    fn deliver(&mut self, event: &Event, driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.waiter.link.session.deliver(event, driver.now());
        self.waiter.note_event(event);
        Ok(())
    }

    fn request(&mut self, step: &str, arguments: &Arguments, _: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.waiter.note_work();
        match arguments.downcast_ref() {
            Some(SendLine { line }) => self.send_line(line),
            None => self.run(step, arguments).map(drop),
        }
    }

    fn ask(&mut self, step: &str, arguments: &Arguments, _: &mut dyn Driver) -> Result<Json, SchedulerError> {
        self.waiter.note_question();
        self.run(step, arguments)
    }

    fn queues(&mut self, _: &mut dyn Driver) -> Result<Option<Vec<Name>>, SchedulerError> {
        Ok(None)
    }

    fn wait(&mut self, why: Wait, driver: &mut dyn Driver) -> Result<bool, SchedulerError> {
        if self.pending.is_empty() {
            match self.runtime.block_on(self.waiter.wait(why)) {
                Ok(()) => return Ok(false),
                Err(Interruption::Called(call)) => self.pending.push(call),
                Err(Interruption::AskAgain) => {}
                Err(Interruption::Failed(fault)) => return Err(fault),
            }
        }
        self.pending.drain(..).for_each(|call| driver.send(call));
        Ok(true)
    }

    fn reconnect(&mut self, _: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.waiter.link.require_running()?;
        let heard = self.waiter.link.session.reconnect();
        self.pending.extend(self.waiter.hear(heard));
        Ok(())
    }

    fn check_last(&mut self, _: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.runtime.block_on(self.waiter.linger())
    }

    fn end_step(&mut self) -> Option<String> {
        self.waiter.link.child.end_step();
        self.waiter.end_step()
    }

    fn take_printed(&mut self) -> Option<String> {
        self.waiter.link.child.take_printed()
    }

    fn output(&mut self) -> Option<String> {
        self.waiter.link.child.output()
    }
}
