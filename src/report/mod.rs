//! Reports. Each reads the one record of the run, and decides nothing.

mod destinations;
mod diagnostic;
mod difference;
mod figures;
mod github;
#[cfg(feature = "reports")]
mod html;
mod json;
#[cfg(feature = "reports")]
mod junit;
pub(crate) mod terminal;

use std::borrow::Cow;
use std::time::Duration;

pub(crate) use destinations::{Destinations, Format};

use crate::run::{CaseOutcome, CaseRecord, Run, StepOutcome};
use crate::spec::Diagnostic;

/// Errors as a terminal shows them, without colour.
pub(crate) fn plain_errors(errors: &[Diagnostic]) -> String {
    terminal::plain(|terminal| terminal.errors(errors))
}

/// Text from a spec or a scheduler with its control characters made visible, so that it stays text.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    // With no early exit, this looks at many bytes at once.
    if text.bytes().fold(true, |all, byte| all & (b' '..0x7f).contains(&byte)) {
        return text.into();
    }
    // XML forbids the last two.
    let is_unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.chars().flat_map(|c| if is_unfit(c) { c.escape_default().collect() } else { vec![c] }).collect()
}

/// How many cases ended in each way. A fault that belongs to no case counts as invalid.
#[derive(Default, serde::Serialize)]
struct Counts {
    passed: usize,
    failed: usize,
    invalid: usize,
    skipped: usize,
    not_run: usize,
}

impl Counts {
    fn of(run: &Run) -> Self {
        let mut counts = Self { invalid: run.errors.len(), ..Self::default() };
        for case in &run.cases {
            *match case.outcome {
                CaseOutcome::Passed => &mut counts.passed,
                CaseOutcome::Failed(_) => &mut counts.failed,
                CaseOutcome::Invalid(_) => &mut counts.invalid,
                CaseOutcome::Skipped(_) => &mut counts.skipped,
                CaseOutcome::NotRun => &mut counts.not_run,
            } += 1;
        }
        counts
    }
}

fn step_word(outcome: StepOutcome) -> &'static str {
    match outcome {
        StepOutcome::Passed => "passed",
        StepOutcome::Failed => "failed",
        StepOutcome::Skipped => "skipped",
    }
}

/// Each step on a line, with its outcome and its place.
fn step_list(case: &CaseRecord) -> String {
    let line = |step: &crate::run::StepRecord| {
        format!("{}\n", printable(&format!("{:7} {}: {}", step_word(step.outcome), step.span, step.text)))
    };
    case.steps.iter().map(line).collect()
}

/// What is wrong with a case.
fn faults(case: &CaseRecord) -> &[Diagnostic] {
    match &case.outcome {
        CaseOutcome::Failed(failure) => std::slice::from_ref(&failure.diagnostic),
        CaseOutcome::Invalid(errors) => errors,
        _ => &[],
    }
}

/// To the microsecond, which keeps the number short.
fn seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
}
