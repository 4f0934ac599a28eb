//! The steps that schedulers have only through their configurations in some specs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engine::{Declared, SchedulerKind, Schedulers, Syntax};
use crate::play::Plan;
use crate::report::printable;
use crate::run::Suite;
use crate::spec::Diagnostic;

/// Each with its scheduler's name, and once however many specs declare it alike.
#[derive(Default)]
pub(super) struct Steps(indexmap::IndexMap<(String, String), Declared>);

impl Steps {
    /// All of a scheduler's steps: those that it always has, then these.
    pub(super) fn of(&self, kind: &dyn SchedulerKind) -> Vec<Syntax> {
        let configured = self.0.iter().filter(|((scheduler, _), _)| scheduler == kind.name());
        kind.steps().iter().chain(configured.map(|(_, step)| step)).map(Declared::syntax).collect()
    }

    fn add(&mut self, scheduler: &str, step: &Declared) {
        let Syntax { name, short, schema, .. } = step.syntax();
        self.0.entry((scheduler.into(), format!("{name} {short:?} {schema}"))).or_insert_with(|| step.clone());
    }
}

/// With no paths, it looks in `specs` if that exists.
pub(super) fn steps(schedulers: &Schedulers, mut paths: Vec<PathBuf>) -> Result<Steps, Diagnostic> {
    if let Some(missing) = paths.iter().find(|path| !path.exists()) {
        return Err(Diagnostic::new(format!("cannot read {}: it does not exist", missing.display())));
    }
    paths.extend((paths.is_empty() && Path::new("specs").is_dir()).then(|| "specs".into()));
    let Suite { mut cases, mut errors, .. } = Suite::load(schedulers.clone(), &paths);
    cases.dedup_by(|a, b| Arc::ptr_eq(&a.document, &b.document));
    errors.retain(|error| error.span.is_some());
    let mut steps = Steps::default();
    for case in &cases {
        let kind = schedulers.named_by(&case.document.root).ok().map(|(kind, _)| kind);
        let Some(kind) = kind.filter(|kind| kind.has_open_steps()) else { continue };
        match Plan::new(case) {
            Ok(plan) => plan.scheduler.steps().iter().for_each(|step| steps.add(kind.name(), step)),
            Err(more) => errors.extend(more),
        }
    }
    // A spec that is being written may well be invalid, and these steps are what helps with that.
    if let Some(error) = errors.first() {
        eprintln!("warning: steps that an invalid spec declares may be missing: {}", printable(&error.to_string()));
    }
    Ok(steps)
}
