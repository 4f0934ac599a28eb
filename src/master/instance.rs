//! How the master reaches any scheduler: it delivers an event, and waits until the scheduler is quiet.

use std::time::Duration;

use crate::engine::{Arguments, Declared, SchedulerError, Wait};
use crate::model::{Driver, Event, Name, Profile};

/// A scheduler with its configuration, from which instances are started.
pub(crate) trait Launcher: Send + Sync {
    fn start(&self, driver: &mut dyn Driver) -> Result<Box<dyn Instance>, SchedulerError>;

    /// Starts one in a child that has served before, if it has such a child.
    fn start_again(&self, _driver: &mut dyn Driver) -> Option<Result<Box<dyn Instance>, SchedulerError>> {
        None
    }

    /// What the harness subscribes it with, unless it subscribes itself.
    fn profile(&self) -> &Profile;

    fn steps(&self) -> &[Declared];

    /// The names of the tasks that the configuration asks for.
    fn tasks(&self) -> Vec<Name> {
        Vec::new()
    }

    /// Files that it may read when it runs, such as its script.
    fn files(&self) -> Vec<std::path::PathBuf> {
        Vec::new()
    }

    /// Whether it is another program. Its adapter then keeps the deadlines, and not the watchdog.
    fn runs_in_child(&self) -> bool {
        false
    }

    /// Whether it is a real Mesos framework, which subscribes itself, runs on real time and learns of agents from offers.
    fn is_framework(&self) -> bool {
        false
    }

    /// The reasons that an update can carry to it, unless any word will do.
    fn reasons(&self) -> Option<Vec<Name>> {
        None
    }

    fn allows_virtual_time(&self) -> bool {
        true
    }
}

/// A running scheduler.
pub(crate) trait Instance {
    fn deliver(&mut self, event: &Event, driver: &mut dyn Driver) -> Result<(), SchedulerError>;

    fn request(&mut self, step: &str, arguments: &Arguments, driver: &mut dyn Driver) -> Result<(), SchedulerError>;

    fn ask(
        &mut self,
        step: &str,
        arguments: &Arguments,
        driver: &mut dyn Driver,
    ) -> Result<serde_json::Value, SchedulerError>;

    /// The paths of its queues, if it can list them.
    fn queues(&mut self, driver: &mut dyn Driver) -> Result<Option<Vec<Name>>, SchedulerError>;

    /// Why a task waits, if it can say.
    fn why(&mut self, _task: &str, _driver: &mut dyn Driver) -> Result<Option<String>, SchedulerError> {
        Ok(None)
    }

    /// Whether offers are of no use to it until something else happens.
    fn is_idle(&self) -> bool {
        false
    }

    /// Whether it has timers that the driver does not know of.
    fn has_hidden_timers(&self) -> bool {
        false
    }

    /// Lets those fire up to a time, or to the first that leads to a call, and returns the time that it has reached.
    fn run_hidden_timers(&mut self, until: Duration) -> Duration {
        until
    }

    /// Passes on what those timers have led to, now that the cluster's clock has followed.
    fn catch_up(&mut self, _driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        Ok(())
    }

    /// Waits on real time, for one that needs it. Returns true after passing calls to the driver: the caller
    /// then applies them and waits again. Returns false once there is nothing more to wait for.
    fn wait(&mut self, _why: Wait, _driver: &mut dyn Driver) -> Result<bool, SchedulerError> {
        Ok(false)
    }

    /// The master can be reached again, for one that subscribes itself.
    fn reconnect(&mut self, _driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        Ok(())
    }

    /// It is about to be ended, with nothing wrong so far. Fails if it has broken since it was last heard.
    fn check_last(&mut self, _driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        Ok(())
    }

    /// What the report should say of the step that has just ended, such as how long it waited on real time.
    fn end_step(&mut self) -> Option<String> {
        None
    }

    /// What it has printed since this was last called.
    fn take_printed(&mut self) -> Option<String> {
        None
    }

    /// Ends it. Its child may go on to serve another.
    fn end(self: Box<Self>, _driver: &mut dyn Driver) {}

    /// The end of what it has printed, to show with a failure.
    fn output(&mut self) -> Option<String> {
        None
    }
}
