//! Running one case, from its spec to its record.

use std::sync::Arc;
use std::time::Instant;

use super::pool::Worker;
use super::{CaseOutcome, CaseRecord, StepOutcome};
use crate::engine::{Failure, FailureKind, Reuse, catch_panic};
use crate::explore;
use crate::play::{Case, Options, Plan, Play, Played, Trace, hang};
use crate::spec::Diagnostic;

pub(super) fn run_case(case: &Case, options: &Options, worker: &Worker) -> CaseRecord {
    let started = Instant::now();
    // A configuration's own `Deserialize` is the user's code too.
    let mut record = catch_panic(|| run(case, options, worker)).unwrap_or_else(|panic| {
        let error = Diagnostic::new(format!("the case {panic}")).at(case.span());
        CaseRecord::new(case, CaseOutcome::Failed(Failure::of(FailureKind::Scheduler, error)))
    });
    worker.set_plan(None);
    record.elapsed = started.elapsed();
    record
}

fn run(case: &Case, options: &Options, worker: &Worker) -> CaseRecord {
    let plan = match Plan::new(case) {
        Ok(plan) => Arc::new(plan),
        Err(errors) => return CaseRecord::new(case, CaseOutcome::Invalid(errors)),
    };
    // `--update` must not record what is known to be wrong.
    let known = case.known_failure.clone().filter(|_| options.survey);
    let skip = case.skip.clone().filter(|_| !options.run_skipped).or(known);
    if skip.is_some() || options.check_only {
        let outcome = skip.map_or(CaseOutcome::Passed, CaseOutcome::Skipped);
        return CaseRecord { outcome, ..CaseRecord::of_play(case, &plan, Vec::new(), None) };
    }
    worker.set_plan(Some(Arc::clone(&plan)));
    let (mut record, seeds) = (play(case, &plan, options, worker, 0), plan.scheduler.seeds());
    if !record.outcome.is_bad() && !options.survey {
        let mut others = (1..seeds).map(|seed| (seed, play(case, &plan, options, worker, seed)));
        if let Some((seed, failed)) = others.find(|(_, other)| other.outcome.is_bad()) {
            record = failed;
            if let CaseOutcome::Failed(failure) = &mut record.outcome {
                let note = format!(
                    "this is seed {} of {seeds}, and the case passed before: it depends on how ties are broken",
                    seed + 1
                );
                failure.diagnostic.notes.push(note);
            }
        }
    }
    if let Some(exploration) = plan.exploration.as_ref().filter(|_| !record.outcome.is_bad() && !options.survey) {
        let explored = explore::explore(case, &plan, exploration, options, &worker.activity);
        record.outcome = match explored.failure {
            Some(failure) => CaseOutcome::Failed(failure),
            None if options.is_interrupted() => CaseOutcome::NotRun,
            None => record.outcome,
        };
        (record.findings, record.evidence) = (Some(Box::new(explored.findings)), explored.evidence.map(Box::new));
    }
    if let Some(folder) = &plan.tmp {
        record.hide_tmp(&folder.path().to_string_lossy());
    }
    record
}

/// Plays the case, and confirms a failure in a fresh child if its own had served before.
fn play(case: &Case, plan: &Plan, options: &Options, worker: &Worker, seed: usize) -> CaseRecord {
    // What `--update` records is never confirmed.
    let reuse = if options.survey { Reuse::Never } else { Reuse::AtFirstStart };
    let (mut record, has_reused_child) = play_once(case, plan, options, Play::new(plan, &worker.activity, seed, reuse));
    if let Some(failure) = record.failure().filter(|_| has_reused_child && !options.is_interrupted()) {
        // It needs an empty `<tmp>` too.
        let fresh = plan.tmp.as_ref().and_then(|_| Plan::new(case).ok());
        let plan = fresh.as_ref().unwrap_or(plan);
        let (mut again, _) = play_once(case, plan, options, Play::new(plan, &worker.activity, seed, Reuse::Never));
        if again.outcome.is_bad() {
            plan.tmp.iter().for_each(|folder| again.hide_tmp(&folder.path().to_string_lossy()));
            return again;
        }
        record.outcome = CaseOutcome::Failed(failure.clone().into_leak());
    }
    record
}

/// Also says whether the scheduler ran in a child that had served before.
fn play_once(case: &Case, plan: &Plan, options: &Options, mut play: Play) -> (CaseRecord, bool) {
    play.trace = options.trace.then(|| Trace::start(&mut play.stage, plan.scheduler.as_ref()));
    play.mismatches = options.survey.then(Vec::new);
    let mut stop = play.steps().and_then(|()| if plan.exploration.is_none() { play.finish() } else { Ok(()) }).err();
    let evidence = stop.as_mut().map(|(step, failure)| Box::new(play.explain(*step, failure)));
    stop = stop.or(play.stage.plane.stop().err().map(|error| (None, error.into())));
    let (played, trace) = (std::mem::take(&mut play.played), play.trace.take().map(|(trace, _)| Box::new(trace)));
    let mut record = CaseRecord { evidence, trace, ..CaseRecord::of_play(case, plan, played, stop) };
    record.measurements = std::mem::take(&mut play.stage.measurements);
    record.notices = std::mem::take(&mut play.stage.plane.transcript_mut().notices);
    record.mismatches = play.mismatches.take().unwrap_or_default();
    record.observed = play.observed.take();
    record.start_log = std::mem::take(&mut play.start_log);
    for (index, failure) in play.also_wrong.drain(..) {
        record.steps[index].outcome = StepOutcome::Failed;
        record.also_wrong.push(failure.and(|error| plan.steps[index].place(error)));
    }
    (record, play.stage.plane.has_reused_child())
}

/// Turns the outcome of a case with `known_failure` round.
pub(super) fn apply_known_failure(case: &Case, record: &mut CaseRecord) {
    let Some(reason) = &case.known_failure else { return };
    let has_begun = record.failed_step().is_some() || record.findings.is_some();
    // A scheduler that did not start, a typo and a leak all fail without showing the defect.
    let shows_defect = |failure: &Failure| match failure.kind {
        FailureKind::Scheduler | FailureKind::Refusal => has_begun && !failure.is_leak,
        FailureKind::Unmatched => false,
        _ => true,
    };
    record.outcome = match std::mem::replace(&mut record.outcome, CaseOutcome::NotRun) {
        CaseOutcome::Failed(failure) if shows_defect(&failure) => CaseOutcome::KnownFailure(reason.clone(), failure),
        CaseOutcome::Passed => {
            let error =
                case.document.root.nearest("known_failure").error("the case is marked as a known failure, and passes");
            let error = error.with_help("if the defect is fixed, remove `known_failure`");
            CaseOutcome::Failed(Failure::of(FailureKind::Expectation, error))
        }
        other => other,
    };
}

/// The record of a case whose thread is stuck in the scheduler.
pub(super) fn abandoned(case: &Case, plan: &Plan, step: Option<usize>, options: &Options) -> CaseRecord {
    let step = step.filter(|step| *step < plan.steps.len());
    let record =
        CaseRecord::of_play(case, plan, vec![Played::default(); step.unwrap_or(0)], Some((step, hang(options))));
    CaseRecord { elapsed: options.watchdog, ..record }
}
