//! A world in play, with the checks that follow every move.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::queue_watch::QueueWatch;
use super::rules::Rule;
use super::{Expectation, Failure, FailureKind, Outcome, Window};
use crate::cluster::{AgentIndex, Change, Cluster, Invariant, Mark, Origin, Violation};
use crate::model::{Name, Pattern, TaskState};
use crate::steps::Configured;
use crate::steps::work::KillTask;
use crate::world::{Arguments, Fault, Wait, World};

/// Past this many moves in one step in which no task or reservation changes, the step would never end.
const MOST_IDLE_MOVES: u64 = 1_000_000;
/// So many more are allowed for each virtual second, for as long as a healthy cluster may idle.
const IDLE_MOVES_A_SECOND: u64 = 2;
const LONGEST_IDLE: Duration = Duration::from_secs(31 * 24 * 3600);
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
    pub(super) rules: Vec<Rule>,
    /// Where each action began, the registration first.
    pub action_starts: Vec<Mark>,
    /// Invariants that the spec waives.
    pub allowed: Vec<Invariant>,
    /// Invariants that this window's expectations say are broken, with the cause.
    pub claimed: Vec<(Invariant, Pattern)>,
    /// The requests under `if_possible` whose names the scheduler has known, by their number.
    pub recognised: BTreeSet<usize>,
    /// The keys of the maps in the scheduler's answers, if the spec needs them.
    pub answer_keys: BTreeSet<Name>,
    /// What the report should say of the step besides its outcome.
    pub note: Option<String>,
    /// Whether the action is under `if_possible`, and so must not wait for its chance.
    pub now_or_never: bool,
    /// Whether `if_possible` skipped its action.
    pub skipped: bool,
    /// Filled only if it is `Some` to begin with.
    pub history: Option<Vec<Moment>>,
    /// What the latest move changed.
    pub changes: Vec<Change>,
    /// The agents on which anything may have changed in it, some more than once.
    pub changed_agents: Vec<AgentIndex>,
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
        world.cluster.configure(scheduler.tasks());
        Self {
            world,
            rules: Vec::new(),
            action_starts: Vec::new(),
            allowed: Vec::new(),
            claimed: Vec::new(),
            recognised: BTreeSet::new(),
            answer_keys: BTreeSet::new(),
            began: Duration::ZERO,
            note: None,
            now_or_never: false,
            skipped: false,
            history: None,
            changes: Vec::new(),
            changed_agents: Vec::new(),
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
        self.action_starts.push(self.world.window.start);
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
    pub(crate) fn request(
        &mut self,
        step: &str,
        arguments: &Arguments,
        tasks: &Arc<[Name]>,
        origin: Origin,
    ) -> Outcome {
        if let Some(queues) = &mut self.queues {
            queues.before_request(&mut self.world, arguments)?;
        }
        let first_launch = self.cluster().tasks().len();
        let outcome = self.world.request(step, arguments);
        if outcome.is_ok() {
            self.queues.iter_mut().for_each(|queues| queues.after_accepted_request(arguments));
            if !tasks.is_empty() {
                self.world.cluster.request(tasks, origin, first_launch);
            }
            if let Some(KillTask { task }) = arguments.downcast_ref() {
                self.world.cluster.withdraw_request(task);
            }
        }
        self.allowing_refusal(outcome)
    }

    /// The scheduler's own explanation of why a task waits.
    pub(crate) fn why(&mut self, task: &str) -> Result<Option<String>, Failure> {
        let waits = self.cluster().open_request(task).is_some_and(|request| !request.withdrawn);
        Ok(if waits { self.world.why(task)? } else { None })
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
        self.check_rules(describe)
    }

    /// Notes what the move has changed, for the rules and the timeline.
    fn take_changes(&mut self) {
        let World { cluster, changes, .. } = &mut self.world;
        self.changes.clear();
        std::mem::swap(&mut self.changes, changes);
        self.changed_agents.clear();
        self.changed_agents.extend(cluster.take_stirred_agents());
        self.changed_agents.extend(self.changes.iter().filter_map(|change| match change {
            Change::Launched(task) | Change::Task(task) => Some(cluster.tasks()[*task].agent),
            Change::Agent(agent) => Some(*agent),
            // The accept that made a reservation has stirred its agent.
            _ => None,
        }));
        let state = |change: &Change| match change {
            Change::Launched(task) | Change::Task(task) => Some(cluster.state_of(*task)),
            _ => None,
        };
        if let Some(history) = &mut self.history {
            history.extend(self.changes.iter().map(|it| Moment {
                time: cluster.now(),
                state: state(it),
                change: it.clone(),
            }));
        }
    }

    fn check_progress(&mut self) -> Outcome {
        let cluster = &self.world.cluster;
        self.idle_moves = if self.world.changes.is_empty() { self.idle_moves + 1 } else { 0 };
        if self.relaunches.0 != cluster.now() {
            self.relaunches = (cluster.now(), relaunches(cluster));
        }
        let played = cluster.now() - self.began;
        let endless = if self.idle_moves > MOST_IDLE_MOVES + IDLE_MOVES_A_SECOND * played.min(LONGEST_IDLE).as_secs() {
            let cause = "the step passed the limit of 1,000,000 timers and offers in a row that changed nothing, \
                         and 2 more for each second of its first 31 days";
            if played >= LONGEST_IDLE {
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

    /// Checks an expectation. A framework on real time may be slow, so one that does not hold gives it time to call.
    pub(crate) fn check(&mut self, expectation: &dyn Expectation, window: &Window) -> Outcome {
        loop {
            match expectation.check(self, window) {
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

    /// Lets the cluster make its next move by itself, unless that would be after `deadline`. It makes no offer
    /// before `offers_from`.
    pub(crate) fn play_one_move(&mut self, deadline: Duration, offers_from: Duration) -> Result<bool, Failure> {
        let cluster = &mut self.world.cluster;
        if let Some((task, report)) = cluster.next_report() {
            let state = report.state;
            cluster.report(task, report);
            self.settle(|world| format!("{} became {state}", world.cluster.tasks()[task].name))?;
        } else if offers_from <= cluster.now() && cluster.allocate() {
            self.settle(|_| "offers were sent".into())?;
        } else {
            let times = [
                cluster.next_allocation().map(|time| time.max(offers_from)),
                cluster.next_finish(),
                self.world.next_due(),
            ];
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
        let claim = format!("if that is right, follow it with `expect_refused: {}`", refusal.code);
        let remedy = crate::steps::queues::remedy(refusal).map(|remedy| format!("; {remedy}")).unwrap_or_default();
        Err(failure.with_help(claim + &remedy))
    }
}
