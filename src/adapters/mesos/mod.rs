//! The `mesos` scheduler: an unmodified framework on the Mesos v1 HTTP API. It only translates; the rules are the cluster's.

mod attributes;
mod calls;
mod events;
mod ids;
mod link;
mod operations;
mod resources;
mod running;
mod session;
mod steps;
#[cfg(test)]
mod tests;
mod validation;
mod waiting;
mod wire;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::program::{self, Program};
use crate::engine::{BackEnd, Clock, Configured, Declared, Manual, SchedulerError, SchedulerKind};
use crate::master::{Hosted, Instance, Launcher, MASTER};
use crate::model::{Driver, Period, Profile};
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Files, Node};

/// An unmodified framework that speaks the Mesos v1 HTTP API, in JSON or protobuf.
#[derive(Deserialize, JsonSchema)]
struct Configuration {
    /// `master_only` allows steps that move the virtual clock, which the framework's own timers do not follow.
    clock: Option<Clock>,
    /// Whether specs call a task by its `name`, which is the default, or by its `id`.
    #[serde(default)]
    name_tasks_by: Naming,
    /// How long it must be silent before expectations are checked. Default: 100ms.
    quiet: Option<Period>,
    /// How long to wait for a call that is owed or expected. Default: 3s.
    patience: Option<Period>,
    /// How long to listen after the last step for a launch or a kill, which then fails the case. Default: 1s.
    linger: Option<Period>,
    /// How long it may take to subscribe, to handle an event or to read a line, and a command to run. Default: 30s.
    timeout: Option<Period>,
    /// Whether to follow events with an update of a task that does not exist, and await its acknowledgement. Default: true.
    probe: Option<bool>,
    /// Whether to wait until none of its threads is running or has just set a timer, on Linux. Default: true.
    watch_threads: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Naming {
    #[default]
    Name,
    Id,
}

pub(super) struct Mesos;

impl SchedulerKind for Mesos {
    fn name(&self) -> &str {
        "mesos"
    }

    fn back_end(&self) -> &'static BackEnd {
        &MASTER
    }

    fn manual(&self) -> Manual {
        let summary =
            "An unmodified framework on the Mesos v1 HTTP API, whose address is in `MESOS_MASTER` and `<master>`.";
        Manual { summary, configuration: Some(program::schema::<Configuration>), example_setup: steps::EXAMPLE_SETUP }
    }

    fn steps(&self) -> &[Declared] {
        &*steps::STEPS
    }

    fn late_parameters(&self) -> &'static [&'static str] {
        &["master"]
    }

    fn portable(&self, configuration: &Node) -> Yaml {
        program::portable(configuration)
    }

    fn portable_step(&self, name: &str, argument: &Node) -> Option<Yaml> {
        steps::portable(name, argument)
    }

    fn runs_program(&self) -> bool {
        true
    }

    fn configure(&self, node: &Node, _: &Files) -> Result<Arc<dyn Configured>, Diagnostic> {
        let (program, given) = Program::read::<Configuration>(node)?;
        let or = |time: Option<Period>, millis| time.map_or(Duration::from_millis(millis), |time| time.0);
        let waits = Waits {
            quiet: or(given.quiet, 100),
            patience: or(given.patience, 3_000),
            linger: or(given.linger, 1_000),
            timeout: or(given.timeout, 30_000),
            probe: given.probe.unwrap_or(true),
            watch_threads: given.watch_threads.unwrap_or(true),
        };
        let (naming, master_only) = (given.name_tasks_by, given.clock.is_some());
        Ok(Hosted::configured(Prepared { program, naming, master_only, waits }))
    }
}

#[derive(Clone, Copy)]
struct Waits {
    quiet: Duration,
    patience: Duration,
    linger: Duration,
    timeout: Duration,
    probe: bool,
    watch_threads: bool,
}

struct Prepared {
    program: Program,
    naming: Naming,
    master_only: bool,
    waits: Waits,
}

impl Launcher for Prepared {
    fn start(&self, _: &mut dyn Driver) -> Result<Box<dyn Instance>, SchedulerError> {
        Ok(Box::new(running::Running::start(self)?))
    }

    /// All that is known before it subscribes is that it takes offers.
    fn profile(&self) -> &Profile {
        static PROFILE: LazyLock<Profile> = LazyLock::new(Profile::default);
        &PROFILE
    }

    fn runs_in_child(&self) -> bool {
        true
    }

    fn steps(&self) -> &[Declared] {
        &*steps::STEPS
    }

    fn files(&self) -> Vec<std::path::PathBuf> {
        self.program.files()
    }

    fn reasons(&self) -> Option<Vec<crate::model::Name>> {
        Some(wire::reasons())
    }

    fn is_framework(&self) -> bool {
        true
    }

    fn allows_virtual_time(&self) -> bool {
        self.master_only
    }
}
