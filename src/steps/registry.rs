//! The schedulers that specs can name.

use std::sync::Arc;

use super::Declared;
use crate::model::{Driver, Name, Profile, Refusal};
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Node};
use crate::world::{Fault, Instance, Launcher};

/// A scheduler before it is configured.
pub(crate) trait SchedulerKind: Send + Sync {
    fn name(&self) -> &str;

    fn manual(&self) -> Manual;

    /// The steps that it declares under any configuration.
    fn steps(&self) -> &[Declared];

    /// Checks a configuration, and starts nothing. A bare name has an empty map.
    fn configure(&self, configuration: &Node) -> Result<Arc<dyn Configured>, Diagnostic>;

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
pub(crate) trait Configured: Launcher {
    fn steps(&self) -> &[Declared];

    /// The names of the tasks that the configuration asks for.
    fn tasks(&self) -> Vec<Name> {
        Vec::new()
    }

    /// Files that it may read when it runs, such as its script.
    fn files(&self) -> Vec<std::path::PathBuf> {
        Vec::new()
    }

    fn accepts_master_only_clock(&self) -> bool {
        false
    }
}

/// A scheduler whose configuration is refused before it starts.
pub(super) struct Refusing {
    pub scheduler: Arc<dyn Configured>,
    pub refusal: Refusal,
}

impl Launcher for Refusing {
    fn start(&self, _: &mut dyn Driver) -> Result<Box<dyn Instance>, Fault> {
        Err(self.refusal.clone().into())
    }

    fn profile(&self) -> &Profile {
        self.scheduler.profile()
    }
}

impl Configured for Refusing {
    fn steps(&self) -> &[Declared] {
        self.scheduler.steps()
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

    /// Adds a [`Definition`](super::Definition), or all of another set. Each replaces any of the same name.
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
