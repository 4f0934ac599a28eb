//! Reports. Each reads the one record of the run, and decides nothing.

mod destinations;
mod diagnostic;
mod difference;
mod figures;
mod github;
mod grade;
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
    known_failure: usize,
}

impl Counts {
    fn of(run: &Run) -> Self {
        let mut counts = Self { invalid: run.errors.len(), ..Self::default() };
        for case in &run.cases {
            *match case.outcome {
                CaseOutcome::Passed => &mut counts.passed,
                CaseOutcome::Failed(_) => &mut counts.failed,
                CaseOutcome::KnownFailure(..) => &mut counts.known_failure,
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

/// Each step on a line, with its outcome, its place and its log.
fn step_list(case: &CaseRecord) -> String {
    let logged = |log: &[String]| log.iter().map(|line| format!("        | {}\n", printable(line))).collect::<String>();
    let line = |step: &crate::run::StepRecord| {
        let text = format!("{:7} {}: {}", step_word(step.outcome), step.span, step.text);
        format!("{}\n{}", printable(&text), logged(&step.log))
    };
    logged(&case.start_log) + &case.steps.iter().map(line).collect::<String>()
}

/// What is wrong with a case.
fn faults(case: &CaseRecord) -> impl Iterator<Item = &Diagnostic> {
    let errors = if let CaseOutcome::Invalid(errors) = &case.outcome { errors.as_slice() } else { &[] };
    case.failure().into_iter().chain(&case.also_wrong).map(|failure| &failure.diagnostic).chain(errors)
}

/// To the microsecond, which keeps the number short.
fn seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
}
