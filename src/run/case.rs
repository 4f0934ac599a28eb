//! Running one case, from its spec to its record.

use std::sync::Arc;
use std::time::Instant;

use super::play::Played;
use super::pool::Desk;
use super::record::Evidence;
use super::trace::Trace;
use super::{Case, CaseOutcome, CaseRecord, Options, Plan, Play};
use crate::explore;
use crate::spec::Diagnostic;
use crate::steps::{Failure, FailureKind};
use crate::world::catch_panic;

pub(super) fn run_case(case: &Case, options: &Options, desk: &Desk) -> CaseRecord {
    let started = Instant::now();
    // A configuration's own `Deserialize` is the user's code too.
    let mut record = catch_panic(|| run(case, options, desk)).unwrap_or_else(|panic| {
        let error = Diagnostic::new(format!("the case {panic}")).at(case.span());
        CaseRecord::new(case, CaseOutcome::Failed(Failure::of(FailureKind::Scheduler, error)))
    });
    desk.set_plan(None);
    record.elapsed = started.elapsed();
    record
}

fn run(case: &Case, options: &Options, desk: &Desk) -> CaseRecord {
    let plan = match Plan::new(case) {
        Ok(plan) => Arc::new(plan),
        Err(errors) => return CaseRecord::new(case, CaseOutcome::Invalid(errors)),
    };
    let skip = case.skip.clone().filter(|_| !options.run_skipped);
    if skip.is_some() || options.check_only {
        let outcome = skip.map_or(CaseOutcome::Passed, CaseOutcome::Skipped);
        return CaseRecord { outcome, ..CaseRecord::of_play(case, &plan, Vec::new(), None) };
    }
    desk.set_plan(Some(Arc::clone(&plan)));
    let mut play = Play::new(&plan, &desk.pulse);
    play.trace = options.trace.then(|| Trace::start(&mut play.stage));
    play.mismatches = options.survey.then(Vec::new);
    let mut stop = play.steps().and_then(|()| if plan.exploration.is_none() { play.finish() } else { Ok(()) }).err();
    let evidence = stop.is_some().then(|| Box::new(Evidence::of(&mut play.stage.world)));
    stop = stop.or(play.stage.world.stop().err().map(|fault| (None, fault.into())));
    let (played, trace) = (std::mem::take(&mut play.played), play.trace.take().map(Box::new));
    let mut record = CaseRecord { evidence, trace, ..CaseRecord::of_play(case, &plan, played, stop) };
    record.mismatches = play.mismatches.take().unwrap_or_default();
    if !record.outcome.is_bad() && !options.survey && plan.exploration.is_some() {
        explore::explore(case, &plan, options, desk, &mut record);
    }
    if let Some(folder) = &plan.tmp {
        record.hide_tmp(&folder.path().to_string_lossy());
    }
    record
}

/// The record of a case whose thread is stuck in the scheduler.
pub(super) fn abandoned(case: &Case, plan: &Plan, step: Option<usize>, options: &Options) -> CaseRecord {
    let passed = Played { time: Default::default(), note: None, skipped: false };
    let step = step.filter(|step| *step < plan.steps.len());
    let record = CaseRecord::of_play(case, plan, vec![passed; step.unwrap_or(0)], Some((step, hang(options))));
    CaseRecord { elapsed: options.watchdog, ..record }
}

pub(crate) fn hang(options: &Options) -> Failure {
    let cause = format!("the scheduler did not return within {} of real time", crate::model::Period(options.watchdog));

    Failure::new(FailureKind::Scheduler, cause).with_help("look for a loop that never ends, or a blocking call")
}
