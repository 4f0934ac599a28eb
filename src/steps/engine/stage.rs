//! A world in play, with the checks that follow every move.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::backlog::Backlog;
use super::census::Census;
use super::queue_watch::QueueWatch;
use super::{Expectation, Failure, FailureKind, Outcome, Selector, Step};
use crate::cluster::{AgentIndex, Change, Cluster, Invariant, TaskIndex, Violation};
use crate::model::{Name, Pattern, Period, TaskState};
use crate::steps::Configured;
use crate::steps::work::KillTask;
use crate::world::{Arguments, Fault, Version, Wait, World};

/// Past this many moves in one step in which no task or reservation changes, the step would never end.
const MOST_IDLE_MOVES: u64 = 1_000_000;
const SPARE_RELAUNCHES: usize = 10_000;

/// A change on the cluster, for the timeline.
pub(crate) struct Moment {
    pub time: Duration,
    pub change: Change,
    /// The state of the task that it is about, at that time.
    pub state: Option<TaskState>,
}

pub(crate) struct Stage {
    pub world: World,
    pub backlog: Backlog,
    /// The expectations under `always`, each with the window's version when it last held.
    pub rules: Vec<(Arc<Step>, Option<Version>)>,
    /// Invariants that the spec waives.
    pub allowed: Vec<Invariant>,
    /// Invariants that this window's expectations say are broken, with the cause.
    pub claimed: Vec<(Invariant, Pattern)>,
    /// What skipped requests were about, by the step's name and the text, for the check for typos at the end.
    pub unknown_subjects: BTreeMap<(Name, Name), Selector>,
    /// What the report should say of the step besides its outcome.
    pub note: Option<String>,
    /// Whether the action is under `if_possible`, and so must not wait for its chance.
    pub now_or_never: bool,
    /// Whether `if_possible` skipped its action.
    pub skipped: bool,
    /// Filled only if it is `Some` to begin with.
    pub history: Option<Vec<Moment>>,
    /// By the address of the selector that each is for.
    pub(super) censuses: foldhash::HashMap<usize, Census>,
    /// The tasks that changed in the latest move. A launch is no change: a census finds new tasks by their number.
    pub(super) changed_tasks: Vec<TaskIndex>,
    /// The agents on which anything may have changed in it, some more than once.
    pub(super) changed_agents: Vec<AgentIndex>,
    /// How often an agent has joined or changed its presence.
    pub(super) agent_changes: u64,
    /// Whether the last thing that happened was a settling.
    settled: bool,
    queues: Option<QueueWatch>,
    idle_moves: u64,
    /// When the action began.
    began: Duration,
    /// The instant, and how many launches had repeated a name when it began.
    relaunches: (Duration, usize),
}

fn relaunches(cluster: &Cluster) -> usize {
    cluster.tasks().len() - cluster.task_names().len()
}

impl Stage {
    pub(crate) fn new(mut world: World, scheduler: &Arc<dyn Configured>) -> Self {
        let queues = QueueWatch::for_scheduler(scheduler.as_ref());
        world.keeps_news = queues.is_some();
        Self {
            world,
            backlog: Backlog::new(scheduler),
            rules: Vec::new(),
            allowed: Vec::new(),
            claimed: Vec::new(),
            unknown_subjects: BTreeMap::new(),
            began: Duration::ZERO,
            note: None,
            now_or_never: false,
            skipped: false,
            history: None,
            censuses: Default::default(),
            changed_tasks: Vec::new(),
            changed_agents: Vec::new(),
            agent_changes: 0,
            settled: false,
            queues,
            idle_moves: 0,
            relaunches: Default::default(),
        }
    }

    pub(crate) fn cluster(&self) -> &Cluster {
        &self.world.cluster
    }

    /// The cluster, to make a move on.
    pub(crate) fn cluster_mut(&mut self) -> &mut Cluster {
        self.settled = false;
        &mut self.world.cluster
    }

    pub(crate) fn now(&self) -> Duration {
        self.cluster().now()
    }

    /// The step that is being played, unless it is under `if_possible`.
    pub(crate) fn insisting_step(&self) -> Option<usize> {
        self.world.step().filter(|_| !self.now_or_never)
    }

    /// Plays an action in a window of its own, and checks the invariants after it.
    pub(crate) fn act(&mut self, what: &str, action: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        self.world.open_window();
        (self.idle_moves, self.settled, self.began) = (0, false, self.now());
        action(self)?;
        if !self.settled {
            self.settle(|_| format!("`{what}`"))?;
        }
        if !self.world.is_running() && self.world.window.refusal.is_none() {
            let failure =
                Failure::new(FailureKind::Scheduler, "no scheduler is running, since it refused its configuration");
            return Err(failure.with_help("go on with `restart_scheduler` and a configuration that it takes"));
        }
        self.check_queues(false)
    }

    /// Whether the scheduler answers both `expect_usage` and `expect_queue`.
    pub(crate) fn reports_queues(&self) -> bool {
        self.queues.as_ref().is_some_and(QueueWatch::asks_both)
    }

    /// Compares the scheduler's queues with the cluster: all of them, or those that may have changed.
    pub(crate) fn check_queues(&mut self, all: bool) -> Outcome {
        if let Some(queues) = &mut self.queues {
            queues.check_drift(&mut self.world, all)?;
        }
        self.check_violations()
    }

    /// Puts a refusal in the window, for an expectation to claim.
    pub(crate) fn allowing_refusal(&mut self, outcome: Result<(), Fault>) -> Outcome {
        self.settled = false;
        match outcome {
            Err(Fault::Refused(refusal)) => drop(self.world.window.refusal.get_or_insert(refusal)),
            other => other?,
        }
        Ok(())
    }

    /// Makes a request, which asks for these tasks.
    pub(crate) fn request(&mut self, step: &str, arguments: &Arguments, tasks: &Arc<[Name]>) -> Outcome {
        if let Some(queues) = &mut self.queues {
            queues.before_request(&mut self.world, arguments)?;
        }
        let outcome = self.world.request(step, arguments);
        if outcome.is_ok() {
            self.queues.iter_mut().for_each(|queues| queues.after_accepted_request(arguments));
            self.backlog.request(tasks);
            if let Some(KillTask { task }) = arguments.downcast_ref() {
                self.backlog.withdraw(task, &self.world.cluster);
            }
        }
        self.allowing_refusal(outcome)
    }

    /// Ends a move: runs the scheduler until it is quiet, then checks the invariants and the `always` rules.
    pub(crate) fn settle(&mut self, describe: impl FnOnce(&World) -> String) -> Outcome {
        let outcome = self.world.settle();
        self.allowing_refusal(outcome)?;
        self.settled = true;
        self.check_progress()?;
        if let Some(queues) = &mut self.queues {
            queues.after_move(&mut self.world)?;
        }
        self.take_changes();
        self.check_violations()?;
        self.check_rules(0, describe)
    }

    /// Notes what the move has changed, for the rules and the timeline.
    fn take_changes(&mut self) {
        let World { cluster, changes, .. } = &mut self.world;
        self.changed_tasks.clear();
        self.changed_agents.clear();
        self.changed_agents.extend(cluster.take_stirred_agents());
        for change in changes.iter() {
            match change {
                Change::Launched(task) => self.changed_agents.push(cluster.tasks()[*task].agent),
                Change::Task(task) => {
                    self.changed_tasks.push(*task);
                    self.changed_agents.push(cluster.tasks()[*task].agent);
                }
                Change::Agent(agent) => {
                    self.agent_changes += 1;
                    self.changed_agents.push(*agent);
                }
                // The accept that made it has stirred its agent.
                _ => {}
            }
        }
        let state = |change: &Change| match change {
            Change::Launched(task) | Change::Task(task) => Some(cluster.state_of(*task)),
            _ => None,
        };
        match &mut self.history {
            Some(history) => history.extend(changes.drain(..).map(|it| Moment {
                time: cluster.now(),
                state: state(&it),
                change: it,
            })),
            None => changes.clear(),
        }
    }

    fn check_progress(&mut self) -> Outcome {
        let cluster = &self.world.cluster;
        self.idle_moves = if self.world.changes.is_empty() { self.idle_moves + 1 } else { 0 };
        if self.relaunches.0 != cluster.now() {
            self.relaunches = (cluster.now(), relaunches(cluster));
        }
        let endless = if self.idle_moves > MOST_IDLE_MOVES {
            let cause = "the step passed the limit of 1,000,000 timers and offers in a row that changed nothing";
            if cluster.now() - self.began >= Duration::from_secs(MOST_IDLE_MOVES) {
                return Err(Failure::unmet(cause).with_help("play for less time"));
            }
            Invariant::Livelock.broken(cause, "set timers less often, and only while there is something to wait for")
        } else if relaunches(cluster) - self.relaunches.1 > SPARE_RELAUNCHES + cluster.task_names().len() {
            Invariant::Livelock
                .broken("tasks are ended and launched again without end, and no time passes", "wait before a relaunch")
        } else {
            return Ok(());
        };
        Err(Failure::from(&endless))
    }

    pub(crate) fn check_violations(&mut self) -> Outcome {
        self.world.absorb();
        let is_tolerated = |Violation { invariant, cause, .. }: &Violation| {
            self.allowed.contains(invariant)
                || self.claimed.iter().any(|claim| claim.0 == *invariant && claim.1.matches(cause))
        };
        let mut broken = self.world.window.violations.iter().filter(|it| !is_tolerated(it));
        let Some(first) = broken.next() else { return Ok(()) };
        Err(Failure::from(first)
            .with_notes(broken.take(3).map(|next| format!("then `{}`: {}", next.invariant, next.cause))))
    }

    /// Checks the `always` rules from this index on.
    pub(crate) fn check_rules(&mut self, first: usize, describe: impl FnOnce(&World) -> String) -> Outcome {
        for at in first..self.rules.len() {
            let version = Some(self.world.window.version());
            let (rule, held_at) = (Arc::clone(&self.rules[at].0), std::mem::replace(&mut self.rules[at].1, version));
            let Some(expectation) = rule.expectation() else { continue };
            if held_at == version && expectation.sees_only_calls() {
                continue;
            }
            if let Err(mut failure) = expectation.check(self) {
                let note =
                    format!("this `always` rule broke at {}, after {}", Period(self.now()), describe(&self.world));
                failure.diagnostic.notes.insert(0, note);
                return Err(failure.and(|error| rule.place(error)));
            }
        }
        Ok(())
    }

    /// Checks an expectation. A framework on real time may be slow, so one that does not hold gives it time to call.
    pub(crate) fn check(&mut self, expectation: &dyn Expectation) -> Outcome {
        loop {
            match expectation.check(self) {
                Err(failure) if failure.kind != FailureKind::Scheduler && self.world.wait(Wait::Call)? => {
                    self.settle(|_| "the framework called".into())?;
                    self.wait_for_stillness()?;
                }
                outcome => return outcome,
            }
        }
    }

    /// Lets a framework on real time finish reacting, so that a late call is not missed.
    pub(crate) fn wait_for_stillness(&mut self) -> Outcome {
        while self.world.wait(Wait::Stillness)? {
            self.settle(|_| "the framework called".into())?;
        }
        Ok(())
    }

    /// Moves the clock to a time that nothing is due before, and lets what is due then happen.
    pub(crate) fn tick(&mut self, time: Duration) -> Outcome {
        self.world.set_time(time);
        self.settle(|_| "time passed".into())
    }

    /// Moves the clock and nothing else, up to and including `end`.
    pub(crate) fn advance_to(&mut self, end: Duration) -> Outcome {
        while let Some(due) = self.world.next_due().filter(|due| *due < end) {
            self.tick(due)?;
        }
        self.tick(end)
    }

    /// Lets the cluster make its next move by itself, unless that would be after `deadline`.
    pub(crate) fn play_one_move(&mut self, deadline: Duration) -> Result<bool, Failure> {
        let cluster = &mut self.world.cluster;
        if let Some((task, report)) = cluster.next_report() {
            let state = report.state;
            cluster.report(task, report);
            self.settle(|world| format!("{} became {state}", world.cluster.tasks()[task].name))?;
        } else if cluster.allocate() {
            self.settle(|_| "offers were sent".into())?;
        } else {
            let times = [cluster.next_allocation(), cluster.next_finish(), self.world.next_due()];
            let Some(time) = times.into_iter().flatten().min().filter(|time| *time <= deadline) else {
                return Ok(false);
            };
            self.tick(time)?;
        }
        Ok(true)
    }

    /// Fails on a refusal in the window that nothing claims.
    pub(crate) fn check_not_refused(&self) -> Outcome {
        let Some(refusal) = &self.world.window.refusal else { return Ok(()) };
        let failure = Failure::new(FailureKind::Refusal, format!("the scheduler refused with {refusal}"));
        Err(failure.with_help(format!("if that is right, follow it with `expect_refused: {}`", refusal.code)))
    }
}
