//! One case: its plan, and the playing of that plan, window by window.

mod case;
mod evidence;
mod exploration;
mod facts;
mod history;
mod options;
mod plan;
mod portable;
mod trace;
mod trial;
mod watchdog;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use case::{Case, is_tag};
pub(crate) use evidence::Evidence;
pub(crate) use exploration::{Exploration, Listed, exploration_schema};
pub(crate) use facts::Fact;
pub(crate) use options::{Options, Settings};
pub(crate) use plan::Plan;
pub(crate) use portable::{FOLDER, Portable};
pub(crate) use trace::Trace;
pub(crate) use trial::{Observed, Trial};
pub(crate) use watchdog::{Watchdog, hang, spawn};

use crate::engine::{
    Activity, Body, Claims, Configured, EarlierAction, Expectation, Failure, FailureKind, Outcome, Recording, Reuse,
    Setup, Stage, Step, Stop, Unclaimed, Window,
};
use crate::model::{CallKind, Period};
use crate::spec::Span;
use crate::steps::queues::QueueWatch;

const MOST_ALSO_WRONG: usize = 50;

/// How a step ended.
#[derive(Clone, Debug, Default)]
pub(crate) struct Played {
    pub time: Duration,
    pub note: Option<String>,
    pub skipped: bool,
    pub log: Vec<String>,
}

pub(crate) struct Play<'a> {
    pub stage: Stage,
    pub played: Vec<Played>,
    pub trace: Option<(Trace, history::History)>,
    /// If `Some`, expectations that do not hold are put here, and the play goes on.
    pub mismatches: Option<Vec<(usize, Failure)>>,
    /// The other expectations of the failing window that do not hold.
    pub also_wrong: Vec<(usize, Failure)>,
    /// What the scheduler logged before the first step.
    pub start_log: Vec<String>,
    pub observed: Option<Box<Observed>>,
    /// The actions since the last expectation or wait.
    unchecked: Vec<EarlierAction>,
    /// On real time, the kinds of call that the spec has said were not made, each with the step that said so.
    denied: BTreeMap<CallKind, Span>,
    plan: &'a Plan,
    activity: Arc<Activity>,
}

impl Plan {
    /// The cluster as the case begins with it, and a scheduler that has not started.
    fn stage(&self, scheduler: &Arc<dyn Configured>, activity: &Arc<Activity>, seed: usize, reuse: Reuse) -> Stage {
        let queues = QueueWatch::for_scheduler(scheduler.as_ref());
        let (tasks, recording) = (self.names.task_count(), Recording { news: queues.is_some(), ..self.recording });
        let setup = Setup {
            agents: &self.agents,
            tasks,
            answer_within: self.answer_within,
            recording,
            activity,
            groups: &self.names.groups,
            seed,
            reuse,
        };
        let mut stage = Stage::new(scheduler, &setup);
        stage.watchers.extend(queues.map(|queues| Box::new(queues) as _));
        stage.plane.cluster_mut().replayed_tasks = self.names.replayed_tasks;
        stage.tolerated.allowed.clone_from(&self.allowed);
        self.trial.iter().for_each(|trial| trial.prepare(&mut stage, activity));
        stage
    }

    /// Fails on a request under `if_possible` that names nothing real.
    pub(crate) fn check_optional_requests(
        &self,
        recognised: &BTreeSet<usize>,
        activity: &Arc<Activity>,
    ) -> Result<(), Stop> {
        self.optional_requests.iter().try_for_each(|request| {
            let stages = self.configurations.iter().map(|scheduler| self.stage(scheduler, activity, 0, Reuse::Never));
            let started =
                stages.filter_map(|mut stage| (stage.register().is_ok() && stage.plane.is_running()).then_some(stage));
            request
                .check_names(&self.names, self.scheduler.steps(), recognised, started)
                .map_err(|it| (request.step, it))
        })
    }
}

impl<'a> Play<'a> {
    pub(crate) fn new(plan: &'a Plan, activity: &Arc<Activity>, seed: usize, reuse: Reuse) -> Self {
        Self {
            stage: plan.stage(&plan.scheduler, activity, seed, reuse),
            played: Vec::with_capacity(plan.steps.len()),
            trace: None,
            mismatches: None,
            also_wrong: Vec::new(),
            start_log: Vec::new(),
            observed: None,
            unchecked: Vec::new(),
            denied: BTreeMap::new(),
            plan,
            activity: Arc::clone(activity),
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
            self.observe(end);
            if end == steps.len() {
                return self.check_nothing_is_held();
            }
            action = Some(end);
        }
    }

    fn check_nothing_is_held(&self) -> Result<(), Stop> {
        if let Some(step) = self.stage.plane.held_since() {
            let cause =
                "the messages that this step holds are never released, so the spec does not show what they bring";
            return Err((
                step,
                Failure::new(FailureKind::Unmatched, cause).with_help("add `release`, and expect what follows"),
            ));
        }
        Ok(())
    }

    /// Plays an action, or the registration, and checks the expectations after it.
    fn window(&mut self, action: Option<usize>, expectations: std::ops::Range<usize>) -> Result<(), Stop> {
        let (plan, mut claims) = (self.plan, Claims::default());
        plan.steps[expectations.clone()].iter().filter_map(Step::expectation).for_each(|it| it.claim(&mut claims));
        self.stage.tolerated.claimed.clone_from(&claims.violations);
        self.step(action, |stage| {
            match action.map(|index| &plan.steps[index]) {
                Some(step @ Step { body: Body::Action(action), .. }) => {
                    stage.act(Some(step), |stage| action.play(stage))?
                }
                _ => stage.register()?,
            }
            if !expectations.is_empty() || plan.strict {
                stage.wait_for_silence()?;
            }
            if claims.refusal { Ok(()) } else { stage.check_not_refused() }
        })?;
        let window = self.window_of(
            action.map(|index| &plan.steps[index]),
            plan.steps[expectations.clone()].iter().any(Step::is_check),
        );
        let expectations = expectations.filter_map(|index| Some((index, plan.steps[index].expectation()?)));
        let calls = self.stage.transcript().calls_made;
        for (index, expectation) in expectations.clone() {
            match (self.step(Some(index), |stage| stage.check(expectation, &window)), &mut self.mismatches) {
                (Err((_, it)), Some(mismatches)) if it.kind == FailureKind::Expectation => mismatches.push((index, it)),
                (Err(first), None) if first.1.kind == FailureKind::Expectation => {
                    self.check_others(expectations.filter(|(other, _)| *other > index), &window);
                    return Err(first);
                }
                (outcome, _) => outcome?,
            }
        }
        if let Some((last, _)) = expectations.clone().next_back() {
            // It may have called while a command of `expect_output` ran.
            self.stage.wait_for_silence().map_err(|failure| (Some(last), failure))?;
        }
        // A slow framework called while one expectation waited, which may have undone an earlier one.
        if self.stage.transcript().calls_made != calls && self.mismatches.is_none() {
            for (index, expectation) in expectations.clone().filter(|(_, it)| !it.only_records()) {
                expectation.check(&mut self.stage, &window).map_err(|failure| (Some(index), failure))?;
            }
        }
        if plan.strict || !self.denied.is_empty() {
            let mut unclaimed = Unclaimed::within(self.stage.plane.as_ref(), &window.marks);
            expectations.clone().for_each(|(_, expectation)| expectation.cover(&self.stage, &mut unclaimed));
            self.check_unclaimed(&unclaimed).map_err(|failure| (action, failure))?;
        }
        for (index, expectation) in expectations.filter(|_| plan.scheduler.runs_on_real_time()) {
            let mut claims = Claims::default();
            expectation.claim(&mut claims);
            self.denied.extend(claims.denied.into_iter().map(|kind| (kind, plan.steps[index].span.clone())));
        }
        Ok(())
    }

    /// Checks the rest of a window after one of its expectations has failed.
    fn check_others<'b>(&mut self, others: impl Iterator<Item = (usize, &'b dyn Expectation)>, window: &Window) {
        for (index, expectation) in others {
            let outcome = self.step(Some(index), |stage| {
                stage.remarks.skipped = expectation.only_records();
                if stage.remarks.skipped { Ok(()) } else { expectation.check(stage, window) }
            });
            if let Err((_, failure)) = outcome {
                let is_broken = failure.kind == FailureKind::Scheduler;
                self.also_wrong.push((index, failure));
                if is_broken || self.also_wrong.len() == MOST_ALSO_WRONG {
                    break;
                }
            }
        }
    }

    /// The window of the action that has just been played.
    fn window_of(&mut self, action: Option<&Step>, is_checked: bool) -> Window {
        let mut window = Window::since(self.stage.transcript().start);
        if action.is_some_and(|step| matches!(&step.body, Body::Action(action) if action.is_wait())) {
            window.before_wait = std::mem::take(&mut self.unchecked);
        } else if is_checked {
            self.unchecked.clear();
        } else {
            let marks = window.marks.start..self.stage.cluster().mark().next();
            self.unchecked.push(EarlierAction { marks, step: action.map(|step| step.span.clone()) });
        }
        window
    }

    fn check_unclaimed(&self, unclaimed: &Unclaimed) -> Outcome {
        let late = |step: &Span| {
            format!(
                "`{}` on line {} may have held only because a call on real time came late",
                step.text(),
                step.line()
            )
        };
        let why =
            |kind| if self.plan.strict { Some("the spec is strict".into()) } else { self.denied.get(&kind).map(late) };
        unclaimed.check(self.stage.cluster(), why)
    }

    fn step(&mut self, index: Option<usize>, play: impl FnOnce(&mut Stage) -> Outcome) -> Result<(), Stop> {
        self.activity.set_step(index);
        let stage = &mut self.stage;
        let outcome = play(stage);
        let note = [stage.remarks.note.take(), stage.plane.end_step()]
            .into_iter()
            .flatten()
            .reduce(|all, next| all + "; " + &next);
        let (skipped, log) = (std::mem::take(&mut stage.remarks.skipped), stage.plane.take_log());
        match index {
            Some(_) => self.played.push(Played { time: stage.now(), note, skipped, log }),
            None => self.start_log = log,
        }
        if let Some((trace, history)) = &mut self.trace {
            trace.record_step(
                history,
                stage,
                index,
                index.is_none_or(|index| self.plan.steps[index].expectation().is_none()),
            );
        }
        outcome.map_err(|failure| (index, failure))
    }

    /// Adds to a failure what leads to its cause, and returns what else there is to show.
    pub(crate) fn explain(&mut self, step: Option<usize>, failure: &mut Failure) -> Evidence {
        let tasks = self.plan.names.tasks_named(step, failure.diagnostic.span.as_ref());
        Evidence::gather(failure, tasks.take(evidence::MOST_TASKS).collect(), &mut self.stage)
    }

    /// The checks after the last step: open offers and updates run out, every name must have matched, and
    /// every fault must have struck.
    pub(crate) fn finish(&mut self) -> Result<(), Stop> {
        if let Some(mismatches) = &mut self.mismatches {
            for step in self.plan.names.unmatched(&self.stage).filter_map(|(_, step)| step) {
                let at = mismatches.binary_search_by_key(&step, |(step, _)| *step);
                at.into_iter().for_each(|at| mismatches[at].1.kind = FailureKind::Unmatched);
            }
        }
        self.run_out()?;
        if let Some((mention, step)) = self.plan.names.unmatched(&self.stage).next() {
            return Err((step, self.plan.names.explain(mention, Some(&self.stage))));
        }
        self.plan.check_optional_requests(&self.stage.known.requests, &self.activity)?;
        self.stage.plane.unstruck().map_or(Ok(()), |(step, failure)| Err((Some(step), failure)))
    }

    /// Lets the clock run on while an offer or an update is unanswered.
    pub(crate) fn run_out(&mut self) -> Result<(), Stop> {
        let (last, stage) = (self.plan.steps.len().checked_sub(1), &mut self.stage);
        stage.wait_for_silence().and_then(|()| stage.end_action(true)).map_err(|failure| (last, failure))?;
        // What the last window claimed or expected is settled, and says nothing of the time after it.
        stage.plane.transcript_mut().violations.clear();
        stage.tolerated.claimed.clear();
        stage.end_rules();
        let end = stage.now() + self.plan.answer_within;
        while let Some((due, step)) = stage.plane.next_deadline().filter(|(due, _)| *due <= end) {
            let note = || format!("after the last step, the clock ran on to {}", Period(due));
            stage.tick(stage.plane.next_due().unwrap_or(due)).map_err(|failure| match failure.kind {
                FailureKind::Violation(_) if stage.now() == due => (step, failure.with_notes([note()])),
                _ => (
                    last,
                    failure.with_notes(["this happened after the last step, while an answer was awaited".into()]),
                ),
            })?;
        }
        stage.plane.check_last().map_err(|error| (last, error.into()))
    }
}
