//! The `process` scheduler: a child that speaks JSON lines, in step with the virtual clock.

mod answer;
mod calls;
mod declares;
mod events;
mod numbered;
mod running;
#[cfg(test)]
mod tests;
mod types;

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use super::pool::Pool;
use super::program::{self, Program};
use crate::engine::{BackEnd, Configured, Declared, Manual, SchedulerError, SchedulerKind};
use crate::master::{Hosted, Instance, Launcher, MASTER};
use crate::model::{Driver, Name, Period, Profile};
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Files, Node};

/// A program in any language that speaks JSON lines on its standard input and output.
#[derive(Deserialize, JsonSchema)]
struct Configuration {
    /// Its own configuration, which it gets as JSON.
    #[serde(default)]
    config: Json,
    /// Its steps: the names of shared ones, and its own as `NAME: {arguments, answer, short}`.
    #[schemars(with = "Option<Vec<Json>>")]
    #[expect(dead_code, reason = "it is read from the node, which has the places")]
    declares: Option<IgnoredAny>,
    /// What it says of itself, such as `takes_offers: false`.
    #[serde(default)]
    profile: Profile,
    /// The names of the tasks that its configuration asks for.
    #[serde(default)]
    tasks: Vec<Name>,
    /// How much real time it has for each message. Default: 10s.
    timeout: Option<Period>,
}

#[derive(Default)]
pub(super) struct Process {
    idle: Arc<Pool<running::Connection>>,
}

impl SchedulerKind for Process {
    fn name(&self) -> &str {
        "process"
    }

    fn back_end(&self) -> &'static BackEnd {
        &MASTER
    }

    fn manual(&self) -> Manual {
        let summary = "A program in any language that speaks JSON lines, on the virtual clock.";
        Manual { summary, configuration: Some(program::schema::<Configuration>), ..Manual::default() }
    }

    fn steps(&self) -> &[Declared] {
        &[]
    }

    fn end_run(&self) {
        self.idle.end_all();
    }

    fn has_open_steps(&self) -> bool {
        true
    }

    fn portable(&self, configuration: &Node) -> Yaml {
        program::portable(configuration)
    }

    fn runs_program(&self) -> bool {
        true
    }

    fn configure(&self, node: &Node, _: &Files) -> Result<Arc<dyn Configured>, Diagnostic> {
        let (program, Configuration { config, profile, tasks, timeout, .. }) = Program::read(node)?;
        let (steps, codecs) = node.get("declares").map(declares::read).transpose()?.unwrap_or_default();
        let timeout = timeout.unwrap_or(Period::seconds(10)).0;
        let idle = Arc::clone(&self.idle);
        Ok(Hosted::configured(Arc::new(Prepared { program, config, profile, tasks, timeout, steps, codecs, idle })))
    }
}

struct Prepared {
    program: Program,
    config: Json,
    profile: Profile,
    tasks: Vec<Name>,
    timeout: Duration,
    steps: Vec<Declared>,
    /// One for each of the steps.
    codecs: Vec<declares::Codec>,
    /// The children that can start again, and that no case is using.
    idle: Arc<Pool<running::Connection>>,
}

impl Prepared {
    /// What a child must have been started from to serve it.
    fn identity(&self) -> String {
        format!("{:?}", self.program)
    }
}

impl Launcher for Arc<Prepared> {
    fn start(&self, driver: &mut dyn Driver) -> Result<Box<dyn Instance>, SchedulerError> {
        running::Running::start(self, running::Connection::open(&self.program)?, driver)
    }

    fn start_again(&self, driver: &mut dyn Driver) -> Option<Result<Box<dyn Instance>, SchedulerError>> {
        Some(running::Running::start(self, self.idle.take(&self.identity())?, driver))
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn runs_in_child(&self) -> bool {
        true
    }

    fn steps(&self) -> &[Declared] {
        &self.steps
    }

    fn files(&self) -> Vec<std::path::PathBuf> {
        self.program.files()
    }

    fn tasks(&self) -> Vec<Name> {
        self.tasks.clone()
    }
}
