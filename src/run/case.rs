//! Running one case, from its spec to its record.

use std::sync::Arc;
use std::time::Instant;

use super::pool::Worker;
use super::{CaseOutcome, CaseRecord};
use crate::engine::{Failure, FailureKind, catch_panic};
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
    let skip = case.skip.clone().filter(|_| !options.run_skipped);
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

fn play(case: &Case, plan: &Plan, options: &Options, worker: &Worker, seed: usize) -> CaseRecord {
    let mut play = Play::new(plan, &worker.activity, seed);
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
    record
}

/// The record of a case whose thread is stuck in the scheduler.
pub(super) fn abandoned(case: &Case, plan: &Plan, step: Option<usize>, options: &Options) -> CaseRecord {
    let passed = Played { time: Default::default(), note: None, skipped: false };
    let step = step.filter(|step| *step < plan.steps.len());
    let record = CaseRecord::of_play(case, plan, vec![passed; step.unwrap_or(0)], Some((step, hang(options))));
    CaseRecord { elapsed: options.watchdog, ..record }
}
