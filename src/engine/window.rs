//! The stretch of a case whose launches and calls an expectation sees.

use super::{Failure, Stage};
use crate::cluster::{Mark, Marks};
use crate::spec::Span;

#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub marks: Marks,
    /// If its action is a wait: the actions directly before that, which no expectation has looked at.
    pub before_wait: Vec<EarlierAction>,
}

#[derive(Clone, Debug)]
pub(crate) struct EarlierAction {
    pub marks: Marks,
    /// `None` for the registration.
    pub step: Option<Span>,
}

/// How far back a failure looks for what it misses.
const MOST_EARLIER_ACTIONS: usize = 50;

fn described(action: Option<&Span>) -> String {
    action.map_or("the registration".into(), |step| {
        format!("`{}` on line {}", step.text().lines().next().unwrap_or_default(), step.line())
    })
}

impl Window {
    pub(crate) fn since(mark: Mark) -> Self {
        Self { marks: mark.onwards(), before_wait: Vec::new() }
    }

    /// Tells a failure if what it misses happened in an earlier window. `found` lists what of that a stretch has.
    pub(crate) fn note_earlier(&self, failure: Failure, stage: &Stage, found: impl Fn(&Marks) -> String) -> Failure {
        let mut end = self.marks.start;
        let earlier = &stage.actions[..stage.actions.partition_point(|(start, _)| *start < end)];
        for (start, step) in earlier.iter().rev().take(MOST_EARLIER_ACTIONS) {
            let things = found(&(*start..std::mem::replace(&mut end, *start)));
            if !things.is_empty() {
                return failure
                    .with_notes([format!("{things} came in an earlier window, that of {}", described(step.as_ref()))])
                    .with_help("expect it directly after that step, or under `so_far`");
            }
        }
        failure
    }

    /// Fails if the actions before the wait take a count past its limit. `what` is the plural of what is counted.
    pub(crate) fn check_limit(&self, what: &str, limit: usize, count: impl Fn(&Marks) -> usize) -> Result<(), Failure> {
        let Some(first) = self.before_wait.first() else { return Ok(()) };
        let total = count(&first.marks.start.onwards());
        let culprit = self.before_wait.iter().filter(|_| total > limit).find(|action| count(&action.marks) > 0);
        let Some(EarlierAction { step, .. }) = culprit else { return Ok(()) };
        let made_by = described(step.as_ref());
        let failure =
            Failure::unmet(format!("{what}: expected at most {limit}, actual {total}, counting those of {made_by}"))
                .with_notes(["an upper limit after a wait also counts the actions directly before the wait".into()])
                .with_help("if they are right, expect them after that step, before the wait");
        Err(failure.and(|error| step.iter().fold(error, |error, step| error.with_related(step, "this step made them"))))
    }
}
