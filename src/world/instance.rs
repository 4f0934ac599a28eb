//! The one seam through which the world reaches any scheduler: deliver, then wait until quiet.

use std::any::Any;

use crate::model::{Driver, Event, Name, Profile, Refusal};

/// The arguments of a request or a question, in the type that its declaration parsed them to.
pub(crate) type Arguments = dyn Any + Send + Sync;

/// Why a scheduler did not do as it was asked.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// It said no, which a spec can expect.
    Refused(Refusal),
    /// It panicked, crashed, hung or could not start, which ends the case.
    Broken(String),
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// A scheduler with its configuration, from which instances are started.
pub(crate) trait Launcher: Send + Sync {
    fn start(&self, driver: &mut dyn Driver) -> Result<Box<dyn Instance>, Fault>;

    /// What the harness subscribes it with, unless it runs on real time and subscribes itself.
    fn profile(&self) -> &Profile;

    fn habitat(&self) -> Habitat {
        Habitat::Thread
    }
}

/// Where a scheduler runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Habitat {
    /// On the case's thread, under the watchdog.
    Thread,
    /// In a child, in step with the virtual clock. Its adapter keeps the deadlines.
    Lockstep,
    /// In a child that subscribes itself, has its own threads and timers, and may call at any moment.
    RealTime,
}

/// Why the world waits for a scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    /// All that was pending has been delivered.
    Quiet {
        /// Whether it still owes an answer to an offer or an update.
        owes_answer: bool,
    },
    /// Expectations are about to be checked, or the case is about to end, so a late call must not be missed.
    Stillness,
    /// A step cannot go on, or an expectation does not hold, unless it makes another call.
    Call,
}

/// A running scheduler.
pub(crate) trait Instance {
    fn deliver(&mut self, event: &Event, driver: &mut dyn Driver) -> Result<(), Fault>;

    fn request(&mut self, step: &str, arguments: &Arguments, driver: &mut dyn Driver) -> Result<(), Fault>;

    fn ask(&mut self, step: &str, arguments: &Arguments, driver: &mut dyn Driver) -> Result<serde_json::Value, Fault>;

    /// The paths of its queues, if it can list them.
    fn queues(&mut self, driver: &mut dyn Driver) -> Result<Option<Vec<Name>>, Fault>;

    /// Why a task waits, if it can say.
    fn why(&mut self, _task: &str, _driver: &mut dyn Driver) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    /// Whether offers are of no use to it until something else happens.
    fn is_idle(&self) -> bool {
        false
    }

    /// Waits on real time, for one that needs it. Returns true after passing calls to the driver: the world
    /// then applies them and waits again. Returns false once there is nothing more to wait for.
    fn wait(&mut self, _why: Wait, _driver: &mut dyn Driver) -> Result<bool, Fault> {
        Ok(false)
    }

    /// The master can be reached again, for one that subscribes itself.
    fn reconnect(&mut self, _driver: &mut dyn Driver) -> Result<(), Fault> {
        Ok(())
    }

    /// It is about to be ended, with nothing wrong so far. Fails if it has broken since it was last heard.
    fn retire(&mut self, _driver: &mut dyn Driver) -> Result<(), Fault> {
        Ok(())
    }

    /// What the report should say of the step that has just ended, such as how long it waited on real time.
    fn end_step(&mut self) -> Option<String> {
        None
    }

    /// The end of what it has printed, to show with a failure.
    fn output(&mut self) -> Option<String> {
        None
    }
}
