//! A case in play: its back end, and the checks that follow every move.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::livelock::Livelock;
use super::rules::Rules;
use super::{
    Activity, Configured, ControlPlane, Expectation, Failure, FailureKind, Invariant, Measurement, Outcome, Parsed,
    RunningCounts, SchedulerError, Setup, Step, Transcript, Violation, Wait, Watcher, Window,
};
use crate::cluster::{Change, Changes, Cluster, Mark, Phase};
use crate::model::{Name, Pattern};
use crate::spec::Span;

/// While tasks wait, rounds go on for so long after a change, which outlasts the usual filters.
const ROUNDS_AFTER_CHANGE: Duration = Duration::from_secs(15);

/// The violations that do not fail an action.
#[derive(Default)]
pub(crate) struct Tolerated {
    /// Invariants that the spec waives.
    pub allowed: Vec<Invariant>,
    /// Invariants that this window's expectations say are broken, with the cause.
    pub claimed: Vec<(Invariant, Pattern)>,
}

/// What the report should say of the step besides its outcome.
#[derive(Default)]
pub(crate) struct Remarks {
    pub note: Option<String>,
    /// Whether `if_possible` skipped its action.
    pub skipped: bool,
}

/// The names that the scheduler has shown that it knows, by which typos are found at the end.
#[derive(Default)]
pub(crate) struct Known {
    /// The requests under `if_possible` that named something real, by their number.
    pub requests: BTreeSet<usize>,
    /// The keys of the maps in its answers, if the spec needs them.
    pub answer_keys: BTreeSet<Name>,
}

pub(crate) struct Stage {
    pub plane: Box<dyn ControlPlane>,
    /// What the latest move changed.
    pub changes: Changes,
    /// What all moves have changed of tasks, since a check first needed to catch up on that.
    pub journal: Option<Vec<Change>>,
    /// The counts of the patterns that expectations repeat, by pattern and description. There are none after one use.
    pub repeated_counts: foldhash::HashMap<Name, Option<RunningCounts>>,
    /// Where each action began, and its step. The registration comes first, and has none.
    pub actions: Vec<(Mark, Option<Span>)>,
    pub tolerated: Tolerated,
    pub remarks: Remarks,
    pub known: Known,
    pub measurements: Vec<Measurement>,
    pub watchers: Vec<Box<dyn Watcher>>,
    pub(super) rules: Rules,
    pub(super) scheduler: Arc<dyn Configured>,
    activity: Arc<Activity>,
    /// Whether the scheduler has been run until it was quiet since the last change.
    is_settled: bool,
}

impl Stage {
    /// The cluster as a case begins with it, and a scheduler that has not started.
    pub(crate) fn new(scheduler: &Arc<dyn Configured>, setup: &Setup) -> Self {
        let mut plane = scheduler.plane(setup);
        plane.transcript_mut().recording = setup.recording;
        plane.cluster_mut().configure(scheduler.tasks());
        let (changes, actions, tolerated, remarks, known, rules) = Default::default();
        let (scheduler, activity) = (Arc::clone(scheduler), Arc::clone(setup.activity));
        let watchers: Vec<Box<dyn Watcher>> = vec![Box::<Livelock>::default()];
        Self {
            plane,
            changes,
            actions,
            tolerated,
            remarks,
            known,
            measurements: Vec::new(),
            journal: None,
            repeated_counts: Default::default(),
            watchers,
            rules,
            scheduler,
            activity,
            is_settled: false,
        }
    }

    pub(crate) fn cluster(&self) -> &Cluster {
        self.plane.cluster()
    }

    pub(crate) fn transcript(&self) -> &Transcript {
        self.plane.transcript()
    }

    /// The back end, to make a move on.
    pub(crate) fn plane_mut(&mut self) -> &mut dyn ControlPlane {
        self.is_settled = false;
        self.plane.as_mut()
    }

    /// The back end, for one of its own steps.
    pub(crate) fn plane_as<P: ControlPlane>(&self) -> &P {
        (self.plane.as_ref() as &dyn Any).downcast_ref().expect("a step is compiled only for its own back end")
    }

    pub(crate) fn plane_as_mut<P: ControlPlane>(&mut self) -> &mut P {
        (self.plane_mut() as &mut dyn Any).downcast_mut().expect("a step is compiled only for its own back end")
    }

    /// Whether the scheduler declares this question.
    pub(crate) fn answers<Q: 'static>(&self) -> bool {
        self.scheduler.steps().iter().any(|step| step.takes::<Q>())
    }

    pub(crate) fn now(&self) -> Duration {
        self.cluster().now()
    }

    /// The step that is being played, unless it is the registration or a move of an exploration.
    pub(crate) fn step(&self) -> Option<usize> {
        self.activity.step()
    }

    pub(crate) fn open_window(&mut self) -> Mark {
        let start = self.plane.cluster_mut().new_mark();
        self.plane.transcript_mut().open_window(start);
        start
    }

    /// Starts the scheduler, as the first action of the case.
    pub(crate) fn register(&mut self) -> Outcome {
        self.act(None, |stage| {
            let outcome = stage.plane.start();
            stage.allowing_refusal(outcome)
        })
    }

    /// Plays an action in a window of its own, and checks the invariants after it.
    pub(crate) fn act(&mut self, step: Option<&Step>, action: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let start = self.open_window();
        self.actions.push((start, step.map(|step| step.span.clone())));
        self.is_settled = false;
        self.watch(|watcher, stage| {
            watcher.before_action(stage);
            Ok(())
        })?;
        action(self)?;
        if !self.is_settled {
            self.settle(|_| step.map_or("the registration".into(), |step| format!("`{}`", step.text)))?;
        }
        if !self.plane.is_running() && self.transcript().refusal.is_none() {
            let failure =
                Failure::new(FailureKind::Scheduler, "no scheduler is running, since it refused its configuration");
            return Err(failure.with_help("go on with `restart_scheduler` and a configuration that it takes"));
        }
        self.end_action(false)
    }

    /// Plays an action within another's window.
    #[cfg(feature = "replay")]
    pub(crate) fn play_and_settle(
        &mut self,
        action: &dyn super::Action,
        describe: impl FnOnce(&Cluster) -> String,
    ) -> Outcome {
        self.is_settled = false;
        action.play(self)?;
        if self.is_settled { Ok(()) } else { self.settle(describe) }
    }

    /// Has the watchers check the action that has ended, or with `is_last`, the whole case.
    pub(crate) fn end_action(&mut self, is_last: bool) -> Outcome {
        self.watch(|watcher, stage| watcher.after_action(stage, is_last))?;
        self.check_violations()
    }

    pub(super) fn watch(&mut self, mut call: impl FnMut(&mut dyn Watcher, &mut Self) -> Outcome) -> Outcome {
        let mut watchers = std::mem::take(&mut self.watchers);
        let outcome = watchers.iter_mut().try_for_each(|watcher| call(watcher.as_mut(), self));
        self.watchers = watchers;
        outcome
    }

    /// Puts a refusal in the window, for an expectation to claim.
    pub(crate) fn allowing_refusal(&mut self, outcome: Result<(), SchedulerError>) -> Outcome {
        self.is_settled = false;
        match outcome {
            Err(SchedulerError::Refused(refusal)) => drop(self.plane.transcript_mut().refusal.get_or_insert(refusal)),
            other => other?,
        }
        Ok(())
    }

    /// Makes a request, and says whether the scheduler accepted it.
    pub(super) fn request(&mut self, step: &str, parsed: &Parsed) -> Result<bool, Failure> {
        self.watch(|watcher, stage| watcher.before_request(stage, parsed.arguments.as_ref()))?;
        let outcome = self.plane.request(step, parsed);
        let is_accepted = outcome.is_ok();
        for watcher in self.watchers.iter_mut().filter(|_| is_accepted) {
            watcher.after_accepted_request(parsed.arguments.as_ref());
        }
        self.allowing_refusal(outcome).map(|()| is_accepted)
    }

    /// The scheduler's own explanation of why a task waits.
    pub(crate) fn why(&mut self, task: &str) -> Result<Option<String>, Failure> {
        let waits = self.cluster().open_request(task).is_some_and(|request| !request.withdrawn);
        Ok(if waits { self.plane.why(task)? } else { None })
    }

    /// Ends a move: runs the scheduler until it is quiet, then checks the invariants and the `always` rules.
    pub(crate) fn settle(&mut self, describe: impl FnOnce(&Cluster) -> String) -> Outcome {
        let outcome = self.plane.settle();
        self.allowing_refusal(outcome)?;
        self.is_settled = true;
        self.plane.cluster_mut().take_changes(&mut self.changes);
        if let Some(journal) = &mut self.journal {
            journal.extend(
                self.changes.list.iter().filter(|it| matches!(it, Change::Task(_) | Change::Requested(_))).cloned(),
            );
        }
        self.watch(|watcher, stage| watcher.after_move(stage))?;
        self.check_violations()?;
        self.check_rules(describe)
    }

    fn check_violations(&mut self) -> Outcome {
        let is_tolerated = |Violation { invariant, cause, .. }: &Violation| {
            self.tolerated.allowed.contains(invariant)
                || self.tolerated.claimed.iter().any(|claim| claim.0 == *invariant && claim.1.matches(cause))
        };
        let mut broken = self.transcript().violations.iter().filter(|it| !is_tolerated(it));
        let Some(first) = broken.next() else { return Ok(()) };
        Err(Failure::from(first)
            .with_notes(broken.take(3).map(|next| format!("then `{}`: {}", next.invariant, next.cause))))
    }

    /// Checks an expectation. A scheduler on real time may be slow, so one that does not hold gives it time to call.
    pub(crate) fn check(&mut self, expectation: &dyn Expectation, window: &Window) -> Outcome {
        loop {
            match expectation.check(self, window) {
                Err(failure) if failure.kind != FailureKind::Scheduler && self.plane.wait(Wait::Call)? => {
                    self.settle(|_| "the scheduler called".into())?;
                    self.wait_for_silence()?;
                }
                outcome => return outcome,
            }
        }
    }

    /// Lets a scheduler on real time finish reacting, so that a late call is not missed.
    pub(crate) fn wait_for_silence(&mut self) -> Outcome {
        while self.plane.wait(Wait::Silence)? {
            self.settle(|_| "the scheduler called".into())?;
        }
        Ok(())
    }

    /// Moves the clock to a time that nothing is due before, and lets what is due then happen.
    pub(crate) fn tick(&mut self, time: Duration) -> Outcome {
        let mut reached = self.tick_towards(time)?;
        while reached < time {
            reached = self.tick_towards(self.plane.next_due().map_or(time, |due| due.min(time)))?;
        }
        Ok(())
    }

    /// Likewise, but stops early if a hidden timer leads to a call. Returns the time that it has reached.
    fn tick_towards(&mut self, mut time: Duration) -> Result<Duration, Failure> {
        if time > self.now() {
            self.watch(|watcher, stage| watcher.before_time_passes(stage))?;
            time = self.plane.run_hidden_timers(time)?;
        }
        self.plane.set_time(time);
        self.settle(|_| "time passed".into()).map(|()| time)
    }

    /// Moves the clock and nothing else, up to and including `end`.
    pub(crate) fn advance_to(&mut self, end: Duration) -> Outcome {
        while let Some(due) = self.plane.next_due().filter(|due| *due < end) {
            self.tick(due)?;
        }
        self.tick(end)
    }

    /// Lets the cluster make its next move by itself, unless that would be after `deadline`. It starts no round before
    /// `rounds_from`.
    pub(crate) fn play_one_move(&mut self, deadline: Duration, rounds_from: Duration) -> Result<bool, Failure> {
        if let Some((task, report)) = self.plane.cluster_mut().next_report() {
            let state = report.state;
            self.plane.report(task, report);
            self.settle(|cluster| format!("{} became {state}", cluster.tasks()[task].name))?;
        } else if rounds_from <= self.now() && self.plane.start_round() {
            self.settle(|_| "offers were sent".into())?;
        } else {
            let times = [
                self.plane.next_round().map(|time| time.max(rounds_from)),
                self.cluster().next_end(Phase::Running),
                self.cluster().next_end(Phase::Stopping),
                self.plane.next_due(),
                (self.plane.has_hidden_timers() && self.now() < deadline).then_some(deadline),
            ];
            let Some(time) = times.into_iter().flatten().min().filter(|time| *time <= deadline) else {
                return Ok(false);
            };
            self.tick_towards(time)?;
        }
        Ok(true)
    }

    /// The same, with no rounds while the scheduler has no use for them. `since` is when it was last asked for anything.
    pub(crate) fn play_one_useful_move(&mut self, deadline: Duration, since: Duration) -> Result<bool, Failure> {
        let cluster = self.cluster();
        let has_had_its_chance =
            cluster.pending_count() == 0 || self.now() > cluster.last_change().max(since) + ROUNDS_AFTER_CHANGE;
        let is_idle = has_had_its_chance && self.plane.next_round().is_some() && self.plane.are_rounds_idle()?;
        self.play_one_move(deadline, if is_idle { Duration::MAX } else { Duration::ZERO })
    }

    /// Fails on a refusal in the window that nothing claims.
    pub(crate) fn check_not_refused(&self) -> Outcome {
        let Some(refusal) = &self.transcript().refusal else { return Ok(()) };
        let failure =
            Failure::new(FailureKind::Refusal, format!("{} refused with {refusal}", self.scheduler.refuser()));
        let claim = format!("if that is right, follow it with `expect_refused: {}`", refusal.code);
        let adds = |kind: &&str| self.scheduler.steps().iter().any(|step| step.name.strip_prefix("add_") == Some(kind));
        let kind = refusal.code.strip_prefix("unknown-").filter(adds);
        let remedy = kind.map(|kind| format!("; if the {kind} is meant to be new, make it with `add_{kind}`"));
        Err(failure.with_help(claim + &remedy.unwrap_or_default()))
    }
}
