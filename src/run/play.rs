//! Playing one plan, window by window.

use std::sync::Arc;
use std::time::Duration;

use super::trace::Trace;
use super::{Plan, strict};
use crate::cluster::Cluster;
use crate::model::Period;
use crate::steps::{Body, Claims, Failure, FailureKind, Outcome, Stage, Step};
use crate::world::{Pulse, World};

/// A failure, and the step that it belongs to, if any.
pub(crate) type Stop = (Option<usize>, Failure);

/// How a step ended.
#[derive(Clone, Debug)]
pub(super) struct Played {
    pub time: Duration,
    pub note: Option<String>,
    pub skipped: bool,
}

pub(crate) struct Play<'a> {
    pub stage: Stage,
    pub(super) played: Vec<Played>,
    pub(super) trace: Option<Trace>,
    /// If `Some`, expectations that do not hold are put here, and the play goes on.
    pub(super) mismatches: Option<Vec<(usize, Failure)>>,
    plan: &'a Plan,
    pulse: Arc<Pulse>,
}

impl<'a> Play<'a> {
    pub(crate) fn new(plan: &'a Plan, pulse: &Arc<Pulse>) -> Self {
        let mut cluster = Cluster::with_capacity(plan.agents.len(), plan.names.task_count());
        // The plan has refused repeated names, which is the only way that this can fail.
        plan.agents.iter().for_each(|agent| drop(cluster.add_agent(agent.clone())));
        let world = World::new(cluster, plan.scheduler.clone(), plan.answer_within, Arc::clone(pulse));
        let mut stage = Stage::new(world, &plan.scheduler);
        stage.world.window.keeps_many = plan.checks_events;
        stage.allowed.clone_from(&plan.allowed);
        Self {
            stage,
            played: Vec::with_capacity(plan.steps.len()),
            trace: None,
            mismatches: None,
            plan,
            pulse: Arc::clone(pulse),
        }
    }

    /// Registers the scheduler, and plays the plan's steps.
    pub(crate) fn steps(&mut self) -> Result<(), Stop> {
        let steps = &self.plan.steps;
        let mut action = None;
        loop {
            let first = action.map_or(0, |index| index + 1);
            let end = first + steps[first..].iter().take_while(|step| step.expectation().is_some()).count();
            self.window(action, first..end)?;
            if end == steps.len() {
                return Ok(());
            }
            action = Some(end);
        }
    }

    /// Plays an action, or the registration, and checks the expectations after it.
    fn window(&mut self, action: Option<usize>, expectations: std::ops::Range<usize>) -> Result<(), Stop> {
        let (plan, mut claims) = (self.plan, Claims::default());
        plan.steps[expectations.clone()].iter().filter_map(Step::expectation).for_each(|it| it.claim(&mut claims));
        self.stage.claimed.clone_from(&claims.violations);
        self.step(action, |stage| {
            match action.map(|index| &plan.steps[index]) {
                Some(Step { text, body: Body::Action(action), .. }) => stage.act(text, |stage| action.play(stage))?,
                _ => stage.act("the registration", |stage| {
                    let outcome = stage.world.restart(None, false);
                    stage.allowing_refusal(outcome)
                })?,
            }
            if !expectations.is_empty() || plan.strict {
                stage.wait_for_stillness()?;
            }
            if claims.refusal { Ok(()) } else { stage.check_not_refused() }
        })?;
        let expectations = expectations.filter_map(|index| Some((index, plan.steps[index].expectation()?)));
        let calls = self.stage.world.calls_made();
        for (index, expectation) in expectations.clone() {
            match (self.step(Some(index), |stage| stage.check(expectation)), &mut self.mismatches) {
                (Err((_, it)), Some(mismatches)) if it.kind == FailureKind::Expectation => mismatches.push((index, it)),
                (outcome, _) => outcome?,
            }
        }
        if let Some((last, _)) = expectations.clone().next_back() {
            // It may have called while a command of `expect_output` ran.
            self.stage.wait_for_stillness().map_err(|failure| (Some(last), failure))?;
        }
        // A slow framework called while one expectation waited, which may have undone an earlier one.
        if self.stage.world.calls_made() != calls && self.mismatches.is_none() {
            for (index, expectation) in expectations {
                expectation.check(&mut self.stage).map_err(|failure| (Some(index), failure))?;
            }
        }
        if plan.strict {
            strict::check_covered(&self.stage.world, &claims).map_err(|failure| (action, failure))
        } else {
            Ok(())
        }
    }

    fn step(&mut self, index: Option<usize>, play: impl FnOnce(&mut Stage) -> Outcome) -> Result<(), Stop> {
        self.pulse.set_step(index);
        let stage = &mut self.stage;
        let outcome = play(stage);
        let note =
            [stage.note.take(), stage.world.end_step()].into_iter().flatten().reduce(|all, next| all + "; " + &next);
        let played = Played { time: stage.now(), note, skipped: std::mem::take(&mut stage.skipped) };
        self.played.extend(index.map(|_| played));
        if let Some(trace) = &mut self.trace {
            trace.record_step(stage, index, index.is_none_or(|index| self.plan.steps[index].expectation().is_none()));
        }
        outcome.map_err(|failure| (index, failure))
    }

    /// The checks after the last step: open offers and updates run out, every name must have matched, and
    /// every fault must have struck.
    pub(crate) fn finish(&mut self) -> Result<(), Stop> {
        if let Some(mismatches) = &mut self.mismatches {
            for step in self.plan.names.unmatched(self.stage.cluster()).filter_map(|(_, step)| step) {
                let at = mismatches.binary_search_by_key(&step, |(step, _)| *step);
                at.into_iter().for_each(|at| mismatches[at].1.kind = FailureKind::Unmatched);
            }
        }
        self.run_out()?;
        if let Some((mention, step)) = self.plan.names.unmatched(self.stage.cluster()).next() {
            return Err((step, self.plan.names.explain(mention, self.stage.cluster())));
        }
        let unsprung = self.stage.world.traps().unsprung();
        unsprung.map_or(Ok(()), |(step, trap)| Err((Some(step), trap.into())))
    }

    /// Lets held calls arrive, and the clock run on while an offer or an update is unanswered.
    pub(crate) fn run_out(&mut self) -> Result<(), Stop> {
        let (last, stage) = (self.plan.steps.len().checked_sub(1), &mut self.stage);
        stage.wait_for_stillness().and_then(|()| stage.check_queues(true)).map_err(|failure| (last, failure))?;
        // What the last window claimed or expected is settled, and says nothing of the time after it.
        stage.world.window.violations.clear();
        stage.claimed.clear();
        stage.rules.clear();
        if std::mem::take(&mut stage.world.wire.holds_calls) {
            let arrived = stage.act("the end of the spec", |_| Ok(()));
            let covered =
                || if self.plan.strict { strict::check_covered(&stage.world, &Claims::default()) } else { Ok(()) };
            let note = || ["this call was still held after the last step, and then arrived".into()];
            arrived.and_then(|()| covered()).map_err(|failure| (last, failure.with_notes(note())))?;
        }
        for ((step, _), subject) in &stage.unknown_subjects {
            let at = || self.plan.steps.iter().position(|step| step.span.holds(&subject.node.span));
            self.plan.names.check_skipped(step, subject, stage.cluster()).map_err(|failure| (at(), failure))?;
        }
        let end = stage.now() + stage.world.patience();
        while let Some((due, step)) = stage.world.next_debt().filter(|(due, _)| *due <= end) {
            let note = || format!("after the last step, the clock ran on to {}", Period(due));
            stage.tick(stage.world.next_due().unwrap_or(due)).map_err(|failure| match failure.kind {
                FailureKind::Violation(_) if stage.now() == due => (step, failure.with_notes([note()])),
                _ => (
                    last,
                    failure.with_notes(["this happened after the last step, while an answer was awaited".into()]),
                ),
            })?;
        }
        stage.world.retire().map_err(|fault| (last, fault.into()))
    }
}
