//! Why a step failed.

use std::fmt;

use super::{SchedulerError, Violation};
use crate::model::text::brief_list;
use crate::spec::yaml::{Yaml, flow};
use crate::spec::{Diagnostic, Node};

pub(crate) type Outcome = Result<(), Failure>;

/// A failure, and the step that it belongs to, if any.
pub(crate) type Stop = (Option<usize>, Failure);

/// The reason why a case failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What sort of failure it is.
    pub kind: FailureKind,
    /// The cause and its place.
    pub diagnostic: Diagnostic,
    pub(crate) difference: Option<Box<Difference>>,
    /// Whether it happens only in a child that has served before.
    pub(crate) is_leak: bool,
}

/// The sorts of failure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// An expectation does not hold.
    Expectation,
    /// The invariant of this name was broken.
    Violation(String),
    /// The scheduler refused a request, and nothing expected that.
    Refusal,
    /// An action cannot happen on a real cluster in that state.
    Impossible,
    /// Under `strict`, something happened that no expectation covers.
    Uncovered,
    /// A name or a pattern matched nothing, or a fault waited for a call that never came.
    Unmatched,
    /// The scheduler panicked, crashed, hung or could not start.
    Scheduler,
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Expectation => "expectation",
            Self::Violation(_) => "violation",
            Self::Refusal => "refusal",
            Self::Impossible => "impossible",
            Self::Uncovered => "uncovered",
            Self::Unmatched => "unmatched",
            Self::Scheduler => "scheduler",
        })
    }
}

/// An expectation's argument, and the same with what really happened put in.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub expected: Node,
    pub actual: Yaml,
    /// Why `--update` must not write that in.
    pub not_recorded: Option<&'static str>,
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self::of(kind, Diagnostic::new(message))
    }

    pub(crate) fn of(kind: FailureKind, diagnostic: Diagnostic) -> Self {
        Self { kind, diagnostic, difference: None, is_leak: false }
    }

    pub(crate) fn impossible(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Impossible, message)
    }

    pub(crate) fn unmet(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Expectation, message)
    }

    /// An expectation that differs from what happened. The message lists the differences after `subject`.
    pub(crate) fn differs(subject: impl fmt::Display, expected: &Node, actual: Yaml) -> Self {
        let mut found = Vec::new();
        list_differences("", &expected.to_yaml(), &actual, &mut found);
        let more = found.len().saturating_sub(3);
        found.truncate(3);
        found.extend((more > 0).then(|| format!("and {more} more")));
        let difference = Some(Box::new(Difference { expected: expected.clone(), actual, not_recorded: None }));
        Self { difference, ..Self::unmet(format!("{subject}: {}", found.join("; "))) }
    }

    /// What it means that this failure, in a child that had served before, does not happen in a fresh one.
    pub(crate) fn into_leak(self) -> Self {
        let cause = format!(
            "state leaks from one `start` to the next: this fails in a child that has served before, and not in a fresh one: {}",
            self.diagnostic.message
        );
        let mut leak = Self { is_leak: true, ..Self::of(FailureKind::Scheduler, self.diagnostic) };
        leak.diagnostic.message = cause;
        leak.with_help("make `start` forget everything, or take `starts_again` out of its answer")
    }

    /// Changes the diagnostic.
    pub(crate) fn and(self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        Self { diagnostic: change(self.diagnostic), ..self }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        self.and(|diagnostic| diagnostic.with_help(help))
    }

    pub(crate) fn with_notes(self, notes: impl IntoIterator<Item = String>) -> Self {
        self.and(|diagnostic| notes.into_iter().fold(diagnostic, Diagnostic::with_note))
    }
}

impl From<&Violation> for Failure {
    fn from(Violation { invariant, cause, help, call }: &Violation) -> Self {
        Self::new(FailureKind::Violation(invariant.to_string()), format!("violation of `{invariant}`: {cause}"))
            .with_notes(call.iter().map(|call| format!("the call was: {call}")))
            .with_help(help.clone())
    }
}

impl From<SchedulerError> for Failure {
    fn from(error: SchedulerError) -> Self {
        match error {
            SchedulerError::Refused(refusal) => {
                Self::new(FailureKind::Refusal, format!("the scheduler refused with {refusal}"))
            }
            SchedulerError::Broken(cause) => Self::new(FailureKind::Scheduler, cause),
        }
    }
}

fn list_differences(path: &str, expected: &Yaml, actual: &Yaml, found: &mut Vec<String>) {
    let at = if path.is_empty() { String::new() } else { format!("{path}: ") };
    let shown = |value: &Yaml| match value {
        Yaml::Null => "none".into(),
        Yaml::Sequence(items) => format!("[{}]", brief_list(items.iter().map(flow))),
        _ => flow(value),
    };
    match (expected, actual) {
        _ if expected == actual => {}
        (Yaml::Mapping(wanted), Yaml::Mapping(got)) => {
            for key in wanted.keys().chain(got.keys().filter(|key| !wanted.contains_key(key))) {
                let name = key.as_str().unwrap_or_default();
                let path = if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
                list_differences(&path, &expected[key], &actual[key], found);
            }
        }
        (Yaml::Sequence(wanted), Yaml::Sequence(got)) => {
            let (missing, unexpected) = (surplus(wanted, got), surplus(got, wanted));
            let parts = [("missing", missing), ("unexpected", unexpected)];
            let parts: Vec<_> =
                parts.iter().filter(|(_, list)| !list.is_empty()).map(|(how, list)| format!("{how} {list}")).collect();
            found.push(
                at + &if parts.is_empty() { format!("the order is {}", shown(actual)) } else { parts.join(", but ") },
            );
        }
        _ => found.push(format!("{at}expected {}, actual {}", shown(expected), shown(actual))),
    }
}

/// The items of one list that the other lacks, as multisets.
fn surplus(list: &[Yaml], other: &[Yaml]) -> String {
    let mut counts = foldhash::HashMap::<&Yaml, isize>::default();
    other.iter().for_each(|item| *counts.entry(item).or_default() += 1);
    let extra = list.iter().filter(|item| {
        let count = counts.entry(item).or_default();
        *count -= 1;
        *count < 0
    });
    brief_list(extra.map(|item| std::fmt::from_fn(move |f| f.write_str(&flow(item)))))
}
