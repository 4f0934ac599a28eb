//! Exploring a scenario under faults, and shrinking a failure to a short spec.

mod attempt;
mod chooser;
mod compiler;
mod findings;
mod script;
mod search;
mod shrink;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use findings::Findings;

use attempt::{Broken, Phase, Runner};

use crate::engine::{Activity, Failure, FailureKind, Fault, Move, Outcome, StatusLine};
use crate::play::{Case, Evidence, Exploration, Listed, Options, Plan};

/// Each replay of a framework on real time starts a program and waits for it.
const MOST_REAL_TIME_REPLAYS: u64 = 100;
/// Shrinking costs the square of a run that stays long, so it ends with what it has after so many moves in all.
const MOST_REPLAYED_MOVES: usize = 1_000_000;

pub(crate) struct Explored {
    pub findings: Findings,
    pub failure: Option<Failure>,
    pub evidence: Option<Evidence>,
}

/// Explores a case whose own steps have passed.
pub(crate) fn explore(
    case: &Case,
    plan: &Arc<Plan>,
    exploration: &Exploration,
    options: &Options,
    activity: &Arc<Activity>,
) -> Explored {
    let seed = options.explore.seed.unwrap_or(exploration.seed);
    let mut tally = search::search(case, plan, exploration, options, seed);
    // Ctrl-C ends the children too, and their deaths are not the scheduler's fault.
    tally.broken.take_if(|(_, broken)| options.is_interrupted() && broken.failure.kind == FailureKind::Scheduler);
    let mut findings = summarize(exploration, &tally, seed);
    let Some((run, found)) = tally.broken.take() else {
        let checked =
            if options.is_interrupted() { Ok(()) } else { check_coverage(plan, exploration, tally, activity) };
        return Explored { findings, failure: checked.err(), evidence: None };
    };
    if plan.trial.as_ref().is_some_and(|trial| trial.is_mutant) {
        return Explored { findings, failure: Some(found.failure.and(|it| it.at(&exploration.span))), evidence: None };
    }
    let broken = reduce(found, Runner::new(case, plan, exploration, activity), plan, options);
    let saved_in = options.explore.saved_in.as_deref();
    findings.counterexample = Some(script::write(case, plan, exploration, &broken, (seed, run), saved_in));
    let note = format!("found in run {run} of the exploration, with seed {seed}");
    let failure = broken.failure.with_notes([note]).and(|error| error.at(&exploration.span));
    Explored { findings, failure: Some(failure), evidence: Some(broken.evidence) }
}

/// Fails on a name, a fault or an action of the spec's that meant nothing in any run.
fn check_coverage(plan: &Plan, exploration: &Exploration, tally: search::Tally, activity: &Arc<Activity>) -> Outcome {
    if let Some(&[mention, ..]) = tally.unmatched.as_deref() {
        return Err(plan.names.explain(mention, None));
    } else if let Some((step, failure)) = tally.unstruck {
        let failure = failure.with_notes(["no run of the exploration brought such a call either".into()]);
        return Err(failure.and(|error| plan.steps[step].place(error)));
    } else if tally.runs < exploration.runs {
        // With fewer runs than the spec asks for, what did not happen might still have.
        return Ok(());
    }
    plan.check_optional_requests(&tally.recognised, activity).map_err(|(_, failure)| failure)?;
    check_all_happened(exploration, &tally)
}

/// Replays a failing run and shrinks it. One that hung cannot be replayed safely, and is left as it is.
fn reduce(found: Box<Broken>, mut runner: Runner, plan: &Plan, options: &Options) -> Box<Broken> {
    if found.phase == Phase::Stuck {
        return found;
    }
    let Some(best) = runner.confirm(&found) else {
        if found.has_reused_child {
            return Box::new(Broken { failure: found.failure.into_leak(), ..*found });
        }
        let cause = format!(
            "the scheduler is nondeterministic: a run failed, but not when replayed: {}",
            found.failure.diagnostic.message
        );
        let help = "look for iteration over a hash map, real time, randomness, threads, or state outside the store";
        return Box::new(Broken { failure: Failure::new(FailureKind::Scheduler, cause).with_help(help), ..*found });
    };
    let (mut replays, mut moves, status) = (0, 0, StatusLine);
    let most_replays = if plan.scheduler.runs_on_real_time() { MOST_REAL_TIME_REPLAYS } else { u64::MAX };
    let may_go_on = &mut |length| {
        (replays, moves) = (replays + 1, moves + length);
        status.show(format!("shrinking a failure: {length} moves after {replays} replays"));
        !options.is_interrupted() && replays <= most_replays && moves <= MOST_REPLAYED_MOVES
    };
    let shrunk = shrink::Shrinker { runner: &mut runner, best: best.clone(), may_go_on }.shrink();
    if shrunk.has_reused_child { runner.confirm(&shrunk).unwrap_or(best) } else { shrunk }
}

/// Each fault and then each action of the exploration, with how often it was played and whether it ever took effect.
fn listed(exploration: &Exploration, tally: &search::Tally) -> Vec<(String, u64, bool)> {
    let (faults, actions) = tally.counts[Move::ORDINARY.len()..].split_at(Fault::COUNT);
    let fault = |fault: &Fault| {
        let strikes = tally.strikes[*fault as usize];
        (fault.to_string(), faults[*fault as usize], faults[*fault as usize] > 0 && strikes != Some(0))
    };
    let action = |(action, count): (&Listed, &u64)| {
        let text = action.step.text.trim_start_matches("if_possible: ");
        (
            text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text).to_owned(),
            *count,
            *count > 0,
        )
    };
    exploration.faults.iter().map(fault).chain(exploration.actions.iter().zip(actions).map(action)).collect()
}

fn check_all_happened(exploration: &Exploration, tally: &search::Tally) -> Outcome {
    for (at, ((name, _, happened), span)) in listed(exploration, tally).iter().zip(&exploration.required).enumerate() {
        let Some(span) = span.as_ref().filter(|_| !happened) else { continue };
        let obstacle = at.checked_sub(exploration.faults.len()).and_then(|action| tally.obstacles.get(&action));
        let cause = format!("`{name}` never could happen, so no run of the exploration tested it");
        let help = "let `steps` reach a state in which it can, or raise `runs`; if it need not happen, list it as `{if_possible: ...}`";
        let failure = Failure::new(FailureKind::Unmatched, cause).with_help(help).and(|error| error.at(span));
        return Err(failure.with_notes(obstacle.map(|why| format!("it was skipped: {why}"))));
    }
    Ok(())
}

fn summarize(exploration: &Exploration, tally: &search::Tally, seed: u64) -> Findings {
    let listed = listed(exploration, tally);
    // A search that stopped at a failure says nothing of what else could have happened.
    let is_complete = tally.broken.is_none() && tally.runs > 0;
    let never_possible =
        listed.iter().filter(|(.., happened)| is_complete && !happened).map(|(name, ..)| name.clone()).collect();
    let ordinary = Move::ORDINARY.map(str::to_owned).into_iter().zip(tally.counts.iter().copied());
    let moves = ordinary.chain(listed.into_iter().map(|(name, count, _)| (name, count))).collect();
    Findings { seed, runs: tally.runs, moves, never_possible, counterexample: None }
}
