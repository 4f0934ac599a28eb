//! Telling a request under `if_possible` that came at the wrong time from one that names nothing real.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Ask;
use crate::engine::{Declared, Failure, FailureKind, Names, Outcome, Refers, Stage, WrittenRequest};
use crate::model::{Name, Pattern};
use crate::spec::Node;

#[derive(Clone)]
pub(crate) struct OptionalRequest {
    pub(super) ask: Arc<Ask>,
    /// The step of the spec that it is, unless it is an action of an exploration.
    pub step: Option<usize>,
}

/// If a request has just failed for want of something: the kind of that, such as `queue`, or else no word.
pub(super) fn unknown_kind(outcome: &Outcome, stage: &Stage) -> Option<Name> {
    match outcome {
        Err(failure) => (failure.kind == FailureKind::Impossible).then(Name::default),
        Ok(()) => stage.transcript().refusal.as_ref()?.code.strip_prefix("unknown-").map(Name::from),
    }
}

impl OptionalRequest {
    /// Fails if the scheduler has never known what the request names, nor does when it has just started with any of the
    /// case's configurations, and no other request brings that name. `recognised` are the optional requests that it knew.
    pub(crate) fn check_names(
        &self,
        names: &Names,
        steps: &[Declared],
        recognised: &BTreeSet<usize>,
        fresh_stages: impl Iterator<Item = Stage>,
    ) -> Outcome {
        let Some(request) = self.ask.optional.filter(|it| !recognised.contains(it)).map(|it| &names.requests[it])
        else {
            return Ok(());
        };
        let own = |(key, _): &(Node, Node)| {
            self.ask.call.step().refers(key.text()).is_some_and(|it| it.is_task() || it == Refers::Agent)
        };
        // Tasks and agents under their own keys have a check of their own, which needs no fresh scheduler.
        if request.arguments.entries().is_some_and(|entries| !entries.is_empty() && entries.iter().all(own)) {
            return Ok(());
        }
        let mut last_refusal = None;
        for mut stage in fresh_stages {
            let outcome = stage.act(None, |stage| self.ask.make_each(stage));
            let Some(kind) = unknown_kind(&outcome, &stage) else { return Ok(()) };
            last_refusal = Some((kind, stage.plane.transcript_mut().refusal.take()));
            // What it does as it ends has no bearing on the case.
            drop(stage.plane.stop());
        }
        let Some((kind, refusal)) = last_refusal else { return Ok(()) };
        let step = |name: &Name| steps.iter().find(|step| step.name == *name);
        let subjects = subjects(request, &kind, step(&request.step).and_then(|step| step.short.as_deref()));
        let is_brought = |(key, value): &&(Node, Node)| {
            let (pattern, refers) = (Pattern::new(value.text()), self.ask.call.step().refers(key.text()));
            let accepted =
                names.requests.iter().enumerate().filter(|(at, it)| !it.is_optional || recognised.contains(at));
            // A step that has this key names such a thing there. Any other may name it under any key.
            let brings = |other: &WrittenRequest| match step(&other.step).is_some_and(|step| step.has_key(key.text())) {
                true => other.arguments.get(key.text()).is_some_and(|value| pattern.matches(value.text())),
                false => {
                    other.arguments.entries().unwrap_or_default().iter().any(|(_, value)| pattern.matches(value.text()))
                }
            };
            let is_own_kind = steps.iter().any(|other| {
                other.name != request.step && other.has_key(key.text()) && refers != Some(Refers::NewTask)
            });
            // Tasks and agents under their own keys have a check of their own.
            refers.is_some_and(|it| it.is_task() || it == Refers::Agent)
                || accepted.map(|(_, other)| other).any(brings)
                || (!is_own_kind && names.asks_for(&pattern))
        };
        let Some((_, value)) = subjects.first().filter(|_| !subjects.iter().any(is_brought)) else { return Ok(()) };
        let error =
            value.error(format!("`{}` matches no name that the scheduler knows at any time in the case", value.text()));
        let notes = refusal.map(|refusal| format!("the scheduler refused with {refusal}"));
        let help = "`if_possible` is for what may not be there at that moment: correct the name, or remove the step";
        Err(Failure::of(FailureKind::Unmatched, error).with_notes(notes).with_help(help))
    }
}

/// The arguments that the scheduler may not have known: the one that its refusal names, the short one, or else any.
fn subjects<'a>(request: &'a WrittenRequest, kind: &str, short: Option<&str>) -> Vec<&'a (Node, Node)> {
    let entries = request.arguments.entries().unwrap_or_default();
    type Test<'a> = &'a dyn Fn(&str, &str) -> bool;
    let tests: [Test; 4] =
        [&|key, _| kind.starts_with(key), &|_, value| value.contains('*'), &|key, _| short == Some(key), &|_, _| true];
    let passing = |test: Test| {
        let is_word = |value: &Node| value.scalar().is_some() && !value.is_null();
        entries.iter().filter(|(key, value)| is_word(value) && test(key.text(), value.text())).collect::<Vec<_>>()
    };
    tests.into_iter().map(passing).find(|subjects| !subjects.is_empty()).unwrap_or_default()
}
