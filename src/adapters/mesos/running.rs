//! A framework in play.

use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::Sender;
use tokio::runtime::Runtime;

use super::Prepared;
use super::link::Link;
use super::pace::{Cut, Pace};
use super::steps::{self, SendLine};
use crate::adapters::child;
use crate::adapters::program::{Program, with_master};
use crate::model::{Call, Driver, Event, Name, Period};
use crate::world::{Arguments, Fault, Instance, Wait};

const MOST_CALLS_DURING_A_COMMAND: usize = 1_000_000;

pub(super) struct Running {
    pace: Pace,
    input: Sender,
    /// Calls that came while the world could not take them.
    pending: Vec<Call>,
    runtime: Runtime,
}

/// Serves the framework while other work goes on, which may be waiting for it.
async fn meanwhile<T>(
    pace: &mut Pace,
    pending: &mut Vec<Call>,
    work: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Fault> {
    let serve = async {
        while pace.link.ended.is_none() {
            let heard = pace.link.listen(Instant::now() + Duration::from_secs(1)).await?;
            pending.extend(heard.and_then(|heard| pace.hear(heard)));
            if pending.len() > MOST_CALLS_DURING_A_COMMAND {
                return Err(Fault::Broken("the framework made more than the limit of 1,000,000 calls at once".into()));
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
    pub(super) fn start(prepared: &Prepared) -> Result<Self, Fault> {
        let runtime = child::runtime()?;
        let (link, input) = runtime.block_on(async { Link::start(prepared) })?;
        Ok(Self { pace: Pace::new(link, prepared.waits), input, pending: Vec::new(), runtime })
    }

    fn run(&mut self, step: &str, arguments: &Arguments) -> Result<Json, Fault> {
        let undeclared = || Fault::Broken(format!("the scheduler does not declare `{step}`"));
        let program = arguments.downcast_ref::<Program>().ok_or_else(undeclared)?;
        let work = steps::run(program.with_master(&self.pace.link.address), self.pace.waits.timeout);
        self.runtime.block_on(meanwhile(&mut self.pace, &mut self.pending, work)).map(|printed| json!(printed))
    }

    fn send_line(&mut self, line: &str) -> Result<(), Fault> {
        self.pace.link.require_running()?;
        let (line, timeout) = (with_master(line, &self.pace.link.address) + "\n", self.pace.waits.timeout);
        let write = async {
            let written = tokio::time::timeout(timeout, self.input.write_all(line.as_bytes())).await;
            let unread = || format!("the framework did not read its input within {} of real time", Period(timeout));
            written.ok().and_then(Result::ok).ok_or_else(|| Fault::Broken(unread()))
        };
        self.runtime.block_on(meanwhile(&mut self.pace, &mut self.pending, write))
    }
}

impl Instance for Running {
    fn deliver(&mut self, event: &Event, driver: &mut dyn Driver) -> Result<(), Fault> {
        self.pace.link.session.deliver(event, driver.now());
        self.pace.note_event(event);
        Ok(())
    }

    fn request(&mut self, step: &str, arguments: &Arguments, _: &mut dyn Driver) -> Result<(), Fault> {
        self.pace.note_work();
        match arguments.downcast_ref() {
            Some(SendLine { line }) => self.send_line(line),
            None => self.run(step, arguments).map(drop),
        }
    }

    fn ask(&mut self, step: &str, arguments: &Arguments, _: &mut dyn Driver) -> Result<Json, Fault> {
        self.pace.note_question();
        self.run(step, arguments)
    }

    fn queues(&mut self, _: &mut dyn Driver) -> Result<Option<Vec<Name>>, Fault> {
        Ok(None)
    }

    fn wait(&mut self, why: Wait, driver: &mut dyn Driver) -> Result<bool, Fault> {
        if self.pending.is_empty() {
            match self.runtime.block_on(self.pace.wait(why)) {
                Ok(()) => return Ok(false),
                Err(Cut::Called(call)) => self.pending.push(call),
                Err(Cut::AskAgain) => {}
                Err(Cut::Failed(fault)) => return Err(fault),
            }
        }
        self.pending.drain(..).for_each(|call| driver.send(call));
        Ok(true)
    }

    fn reconnect(&mut self, _: &mut dyn Driver) -> Result<(), Fault> {
        self.pace.link.require_running()?;
        let heard = self.pace.link.session.reconnect();
        self.pending.extend(self.pace.hear(heard));
        Ok(())
    }

    fn retire(&mut self, _: &mut dyn Driver) -> Result<(), Fault> {
        self.runtime.block_on(self.pace.linger())
    }

    fn end_step(&mut self) -> Option<String> {
        self.pace.link.child.end_step();
        self.pace.end_step()
    }

    fn output(&mut self) -> Option<String> {
        self.pace.link.child.output()
    }
}
