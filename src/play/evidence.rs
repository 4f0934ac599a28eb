//! What leads from a failure to its cause: why its tasks wait, and the events and calls that concern it.

use std::time::Duration;

use indexmap::{IndexMap, IndexSet};

use crate::cluster::Cluster;
use crate::engine::{Failure, FailureKind, Message, Selector, Stage};
use crate::model::text::brief_list;
use crate::model::{Name, Pattern, Period};

/// How many of a failure's tasks are looked into.
pub(super) const MOST_TASKS: usize = 50;
const MOST_NOTES: usize = 5;
const MOST_MESSAGES: usize = 20;

/// What the scheduler heard, did and printed around a failure.
#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// Some events and calls of the window: the time, whether it is a call, and the message.
    pub messages: Vec<(Duration, bool, String)>,
    /// How many others it has.
    pub omitted: usize,
    pub output: Option<String>,
}

impl Evidence {
    /// `tasks` are those that the failing step names.
    pub(super) fn gather(failure: &mut Failure, tasks: Vec<&Selector>, stage: &mut Stage) -> Self {
        // What is left of the log belongs to no step of the spec, as in an explored run.
        let log = stage.plane.take_log();
        let output = stage.plane.output().or_else(|| (!log.is_empty()).then(|| log.join("\n")));
        if matches!(failure.kind, FailureKind::Expectation | FailureKind::Impossible | FailureKind::Unmatched) {
            let waiting = waiting_notes(&tasks, failure.kind == FailureKind::Expectation, stage);
            let ended = tasks.iter().filter_map(|task| ended_note(task, stage.cluster()));
            failure.diagnostic.notes.extend(waiting.into_iter().chain(ended).take(MOST_NOTES));
        }
        let is_named = |id: &Name| tasks.iter().any(|task| task.names(&stage.cluster().target(id)));
        let (kept, count) = stage.transcript().kept();
        let mut chosen: Vec<_> = kept.enumerate().collect();
        chosen.sort_by_cached_key(|(at, (_, message))| {
            let is_notable = !message.is_routine();
            (is_notable && message.task_ids().into_iter().any(is_named), is_notable, *at)
        });
        chosen.drain(..chosen.len().saturating_sub(MOST_MESSAGES));
        chosen.sort_unstable_by_key(|(at, _)| *at);
        let line = |(_, (time, message)): &(_, &(Duration, Message))| {
            (*time, matches!(message, Message::Call(..)), message.to_string())
        };
        Self { messages: chosen.iter().map(line).collect(), omitted: count - chosen.len(), output }
    }

    /// Every text of a failure that may hold the path of the case's folder, which differs from run to run.
    pub(crate) fn texts<'a>(failure: Option<&'a mut Failure>, evidence: Option<&'a mut Self>) -> Vec<&'a mut String> {
        let details = failure.map(|failure| &mut *failure.diagnostic);
        let of_failure = details.into_iter().flat_map(|details| details.notes.iter_mut().chain([&mut details.message]));
        of_failure.chain(evidence.and_then(|evidence| evidence.output.as_mut())).collect()
    }
}

/// Why the named tasks wait, with one note for all that have the same reasons. `or_any` takes any if none are named.
fn waiting_notes(tasks: &[&Selector], or_any: bool, stage: &mut Stage) -> Vec<String> {
    let any = Pattern::new("*");
    let patterns = tasks.iter().map(|task| &task.pattern).chain((or_any && tasks.is_empty()).then_some(&any));
    let pending: IndexSet<_> = patterns.flat_map(|it| stage.cluster().pending(it)).take(MOST_TASKS).cloned().collect();
    let mut by_reasons = IndexMap::<_, Vec<_>>::new();
    for task in pending {
        let since = stage.cluster().open_request(&task).map(|request| request.time).unwrap_or_default();
        let reasons: Vec<_> = stage.why(&task).ok().flatten().into_iter().chain(stage.plane.obstacles(&task)).collect();
        if !reasons.is_empty() {
            by_reasons.entry((since, reasons.join("; "))).or_default().push(task);
        }
    }
    let note = |((since, reasons), tasks): (_, Vec<_>)| {
        format!("{}: pending since {}: {reasons}", brief_list(tasks), Period(since))
    };
    by_reasons.into_iter().map(note).collect()
}

fn ended_note(task: &Selector, cluster: &Cluster) -> Option<String> {
    let record = &cluster.tasks()[*(!task.is_wild()).then(|| task.tasks(cluster))?.first()?];
    let (launched, ended) = (Period(record.launched_at), Period(record.ended_at?));
    Some(format!("{task} was launched at {launched}, and ended as {} at {ended}", record.state))
}
