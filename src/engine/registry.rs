//! The schedulers that specs can name.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use super::{Activity, AgentSetup, ControlPlane, Declared, Fault, Groups, Recording, StepKind};
use crate::model::Name;
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Files, Node};

/// A kind of control plane. The schedulers that run on it lead to it, so it is listed nowhere else.
pub(crate) struct BackEnd {
    /// What the step reference calls it, and says of it.
    pub title: &'static str,
    pub summary: &'static str,
    /// The steps that every back end has, and its own.
    pub steps: [&'static [StepKind]; 2],
    /// Refuses the keys of a shared step that mean nothing here.
    pub check_step: fn(&str, &Node) -> Result<(), Diagnostic>,
    /// Likewise for an agent, and adds what each of its agents has.
    pub complete_agent: fn(&mut AgentSetup, &Node) -> Result<(), Diagnostic>,
    /// The one spelling of a name that stands for a group of tasks, if it has such names.
    pub group_name: Option<fn(&str) -> Option<Name>>,
}

impl BackEnd {
    pub(crate) fn steps(&self) -> impl Iterator<Item = &'static StepKind> + Clone + use<> {
        self.steps.into_iter().flatten()
    }

    pub(crate) fn step(&self, name: &str) -> Option<&'static StepKind> {
        self.steps().find(|kind| kind.name == name)
    }
}

/// What a case gives its back end to start from.
pub(crate) struct Setup<'a> {
    pub agents: &'a [AgentSetup],
    /// How many tasks the case asks for.
    pub tasks: usize,
    pub answer_within: Duration,
    pub recording: Recording,
    pub activity: &'a Arc<Activity>,
    pub groups: &'a Groups,
    /// One of [`Configured::seeds`], counted from 0.
    pub seed: usize,
    pub reuse: Reuse,
}

/// When a scheduler may be started in a child that has served before, if its program allows that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reuse {
    Never,
    /// Not at a restart, where state that leaks would hide what the scheduler failed to store.
    AtFirstStart,
    Always,
}

/// A scheduler before it is configured.
pub(crate) trait SchedulerKind: Send + Sync {
    fn name(&self) -> &str;

    fn manual(&self) -> Manual;

    fn back_end(&self) -> &'static BackEnd;

    /// The steps that it declares under any configuration.
    fn steps(&self) -> &[Declared];

    /// Checks a configuration, and starts nothing. A bare name has an empty map.
    fn configure(&self, configuration: &Node, files: &Files) -> Result<Arc<dyn Configured>, Diagnostic>;

    /// A configuration, written so that it means the same in a file anywhere.
    fn portable(&self, configuration: &Node) -> Yaml {
        configuration.to_yaml_as_written()
    }

    /// The argument of one of its own steps, likewise; `None` if it means the same already.
    fn portable_step(&self, _name: &str, _argument: &Node) -> Option<Yaml> {
        None
    }

    /// Built-in parameters that it replaces itself when it starts.
    fn late_parameters(&self) -> &'static [&'static str] {
        &[]
    }

    /// Ends the children that it keeps between cases.
    fn end_run(&self) {}

    /// Whether its configuration says how to run another program, and holds that program's own under `config`.
    fn runs_program(&self) -> bool {
        false
    }

    /// Whether a configuration can declare steps that [`Self::steps`] does not list.
    fn has_open_steps(&self) -> bool {
        false
    }
}

/// What the schema and the step reference say of a scheduler.
#[derive(Clone, Copy, Default)]
pub(crate) struct Manual {
    pub summary: &'static str,
    /// The `scheduler` and `cluster` keys that its steps' examples run under.
    pub example_setup: &'static str,
    pub configuration: Option<fn() -> serde_json::Value>,
}

/// A scheduler with its configuration.
pub(crate) trait Configured: Any + Send + Sync {
    /// Its back end with these agents. It has not started yet.
    fn plane(&self, setup: &Setup) -> Box<dyn ControlPlane>;

    fn steps(&self) -> &[Declared];

    /// The names of the tasks that the configuration asks for.
    fn tasks(&self) -> Vec<Name> {
        Vec::new()
    }

    /// Files that it may read when it runs, such as its script.
    fn files(&self) -> Vec<std::path::PathBuf> {
        Vec::new()
    }

    /// Under how many sequences of its random choices a case must pass.
    fn seeds(&self) -> usize {
        1
    }

    /// What a failure calls the source of a refusal.
    fn refuser(&self) -> &'static str {
        "the scheduler"
    }

    fn takes_offers(&self) -> bool {
        false
    }

    /// Whether its own timers follow real time, and it may call at any moment.
    fn runs_on_real_time(&self) -> bool {
        false
    }

    /// Whether a spec may move the virtual clock without saying `clock: master_only`.
    fn allows_virtual_time(&self) -> bool {
        true
    }

    /// The reasons that an update can carry to it, unless any word will do.
    fn reasons(&self) -> Option<Vec<Name>> {
        None
    }

    /// The faults that an exploration injects unless it lists others.
    fn usual_faults(&self) -> Vec<Fault>;

    /// Another in its place, if its configuration changes a deployed file in a way that must be refused.
    fn check_overrides(&self, _deployed: &Node, _overrides: &Node) -> Option<Arc<dyn Configured>> {
        None
    }
}

/// The schedulers that a suite's specs can name.
#[derive(Clone, Default)]
pub struct Schedulers(Vec<Arc<dyn SchedulerKind>>);

impl Schedulers {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a [`Definition`](crate::Definition), or all of another set. Each replaces any of the same name.
    pub fn with(mut self, more: impl Into<Self>) -> Self {
        for kind in more.into().0 {
            self.0.retain(|known| known.name() != kind.name());
            self.0.push(kind);
        }
        self
    }

    pub(crate) fn of(kind: impl SchedulerKind + 'static) -> Self {
        Self(vec![Arc::new(kind)])
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &dyn SchedulerKind> + Clone {
        self.0.iter().map(Arc::as_ref)
    }

    pub(crate) fn end_run(&self) {
        self.iter().for_each(SchedulerKind::end_run);
    }

    /// Each back end of these schedulers, once.
    pub(crate) fn back_ends(&self) -> impl Iterator<Item = &'static BackEnd> {
        self.iter()
            .map(|kind| (kind.back_end().title, kind.back_end()))
            .collect::<indexmap::IndexMap<_, _>>()
            .into_values()
    }

    /// The scheduler that a spec names, and its configuration if it gives one.
    pub(crate) fn named_by<'a>(
        &self,
        spec: &'a Node,
    ) -> Result<(&Arc<dyn SchedulerKind>, Option<&'a Node>), Diagnostic> {
        let names = || self.iter().map(SchedulerKind::name);
        let (name, configuration) = match (spec.get("scheduler"), self.0.as_slice()) {
            (None, [only]) => return Ok((only, None)),
            (None, _) => return Err(spec.error("the key `scheduler` is missing").suggesting("", names())),
            (Some(node), _) => match node.entries() {
                Some([(name, configuration)]) => (name, Some(configuration)),
                Some([_, (second, _), ..]) => {
                    return Err(second.error("a spec has one scheduler, and this is a second"));
                }
                _ => (node, None),
            },
        };
        let text = name.expect_scalar("a scheduler's name, alone or over its configuration")?;
        let kind = self.0.iter().find(|kind| kind.name() == text);
        Ok((kind.ok_or_else(|| Diagnostic::unknown("scheduler", text, names()).at(&name.span))?, configuration))
    }
}
