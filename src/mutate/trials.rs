//! Playing each mutant on the cases that reach it, until one of them fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Grader, Mutant};
use crate::engine::{FailureKind, Invariant};
use crate::play::{Case, Trial};
use crate::run::{CaseOutcome, CaseRecord, MutantOutcome, StepOutcome, run_cases};
use crate::spec::{Diagnostic, Span};

/// After an altered call, a scheduler's next calls may be ones that no scheduler which really had the bug would make.
const OF_ILLEGAL_CALLS: [Invariant; 4] =
    [Invariant::OfferReuse, Invariant::Overcommit, Invariant::InvalidOperation, Invariant::DuplicateTask];
/// The steps that give the scheduler a file.
const LOADING_STEPS: [&str; 3] = ["apply", "refresh_queues", "restart_scheduler"];

/// What has become of a mutant so far.
pub(super) struct Tried {
    pub outcome: MutantOutcome,
    /// Where it strikes in the case that shows its outcome.
    pub place: Option<Span>,
    /// The cases that pass with it and go otherwise.
    pub changed: Vec<usize>,
    /// The places of the expectations that it made fail.
    pub failed: Vec<Span>,
    played: usize,
}

/// The steps that failed, and the places within them or within a rule.
pub(super) fn failed_places(record: &CaseRecord) -> Vec<Span> {
    let mismatches = record.mismatches.iter().map(|(step, _)| &record.steps[*step]);
    let steps = record.steps.iter().filter(|step| step.outcome == StepOutcome::Failed).chain(mismatches);
    let exact = record.failure().and_then(|failure| failure.diagnostic.span.clone());
    steps.map(|step| step.span.clone()).chain(exact).collect()
}

/// Whether a case failed because the mutant is not one that could be deployed, which says nothing of the specs.
fn is_refused(mutant: &Mutant, case: &Case, record: &CaseRecord) -> bool {
    let is_in_configuration = |error: &Diagnostic| {
        let (span, written) = (error.span.as_ref(), case.document.root.entry("scheduler"));
        span.is_some_and(|span| {
            span.path().canonicalize().ok().as_ref() == mutant.edit.as_ref().map(|edit| &edit.file)
                || written.is_some_and(|(key, value)| key.span.holds(span) || value.span.holds(span))
        })
    };
    let loads = record
        .failed_step()
        .map_or(record.findings.is_none(), |step| LOADING_STEPS.iter().any(|name| step.text.starts_with(name)));
    match (&record.outcome, record.failure().map(|failure| &failure.kind), &mutant.edit) {
        (CaseOutcome::Invalid(errors), ..) => errors.iter().any(is_in_configuration),
        (_, Some(FailureKind::Refusal | FailureKind::Scheduler), Some(_)) => loads,
        (_, Some(FailureKind::Scheduler), None) => true,
        (_, Some(FailureKind::Violation(name)), None) => OF_ILLEGAL_CALLS.iter().any(|it| it.to_string() == *name),
        _ => false,
    }
}

impl Grader<'_> {
    /// One result for each mutant. Its cases count in their order, so the number of jobs changes nothing.
    pub(super) fn try_mutants(&self, mutants: &[Mutant]) -> Vec<Tried> {
        let untried = |_| Tried {
            outcome: MutantOutcome::Refused,
            place: None,
            changed: Vec::new(),
            failed: Vec::new(),
            played: 0,
        };
        let (mut results, done): (Vec<_>, Arc<AtomicU64>) = (mutants.iter().map(untried).collect(), Arc::default());
        let _progress = (self.show)(&done, mutants.len() as u64, "mutants");
        let is_open =
            |at: usize, result: &Tried| !result.outcome.is_caught() && result.played < mutants[at].cases.len();
        let mut open: Vec<_> = (0..mutants.len()).collect();
        while !open.is_empty() && !self.options.is_interrupted() {
            let each = self.options.jobs.div_ceil(open.len());
            let next = |at: &usize| {
                let (at, cases) = (*at, &mutants[*at].cases[results[*at].played..]);
                cases.iter().take(each).map(move |case| (at, *case))
            };
            let round: Vec<_> = open.iter().flat_map(next).collect();
            let trials = round.iter().map(|(at, case)| self.trial(*case, Some(&mutants[*at]), Trial::default()));
            let mut played = round.iter();
            run_cases(trials.collect(), &self.options, |records| {
                for (record, &(at, case)) in records.iter().zip(&mut played) {
                    if is_open(at, &results[at]) {
                        self.note(&mutants[at], case, record, &mut results[at]);
                        done.fetch_add(u64::from(!is_open(at, &results[at])), Relaxed);
                    }
                }
            });
            open.retain(|at| is_open(*at, &results[*at]));
        }
        results
    }

    fn note(&self, mutant: &Mutant, at: usize, record: &CaseRecord, result: &mut Tried) {
        let (case, real) = self.cases[at];
        result.played += 1;
        if record.outcome.is_bad() {
            if record.failure().is_some_and(|failure| failure.diagnostic.message == Trial::TOO_LONG) {
                if matches!(result.outcome, MutantOutcome::Refused | MutantOutcome::NoEffect) {
                    result.outcome = MutantOutcome::TooLong;
                }
            } else if !is_refused(mutant, case, record) {
                result.failed = failed_places(record);
                let step = result.failed.first().unwrap_or(&record.span).clone();
                (result.outcome, result.place) =
                    (MutantOutcome::Caught { case: record.id.clone(), step }, mutant.place_in(real));
            }
            return;
        }
        // An edit gets through whatever it does, and a call that is made good later has done no harm.
        let is_edit = mutant.edit.is_some();
        let digest = |it: &CaseRecord| it.observed.as_ref().map(|it| if is_edit { it.history } else { it.outcome });
        if digest(record) != digest(real) {
            if result.changed.is_empty() {
                let case = Some(record.id.clone());
                (result.outcome, result.place) =
                    (MutantOutcome::Survived { case, suggestion: None }, mutant.place_in(real));
            }
            result.changed.push(at);
        } else if matches!(result.outcome, MutantOutcome::Refused) {
            result.outcome = if is_edit {
                MutantOutcome::Survived { case: None, suggestion: None }
            } else {
                MutantOutcome::NoEffect
            };
        }
    }
}
