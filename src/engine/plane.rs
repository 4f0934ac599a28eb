//! The one seam between the steps and a back end: a cluster under that back end's rules, with a scheduler on it.

use std::any::Any;
use std::time::Duration;

use serde_json::Value as Json;

use super::{AgentSetup, Explorable, Parsed, Transcript, Unclaimed};
use crate::cluster::{AgentIndex, Cluster, Marks, Owner, Report, TaskIndex};
use crate::model::{Agent, Name, Pool, Refusal, Task, TaskState};

/// The arguments of a request or a question, in the type that its declaration parsed them to.
pub(crate) type Arguments = dyn Any + Send + Sync;

/// Why a scheduler did not do as it was asked.
#[derive(Clone, Debug)]
pub(crate) enum SchedulerError {
    /// It said no, which a spec can expect.
    Refused(Refusal),
    /// It panicked, crashed, hung or could not start, which ends the case.
    Broken(String),
}

impl SchedulerError {
    pub(crate) fn undeclared(step: &str) -> Self {
        Self::Broken(format!("the scheduler does not declare `{step}`"))
    }
}

impl From<Refusal> for SchedulerError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// Why a scheduler on real time is waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    /// All that was pending has been delivered.
    Quiet {
        /// Whether it still owes an answer to an offer or an update.
        owes_answer: bool,
    },
    /// Expectations are about to be checked, or the case is about to end, so a late call must not be missed.
    Silence,
    /// A step cannot go on, or an expectation does not hold, unless it makes another call.
    Call,
}

/// What each side has been told of a task, for checks that must allow for news on its way.
#[derive(Clone, Debug)]
pub(crate) enum News {
    /// The scheduler made a launch that has not arrived.
    LaunchNotArrived(Box<Task>),
    /// A new instance began, which knows only what is in the store.
    Restarted,
    /// The scheduler asked to kill the task with this id.
    KillAsked(Name),
    /// The scheduler was told of a task with this id.
    Told(Name, TaskState),
}

/// Where an agent's resources are. The three pools sum to its total, unless it has shrunk below what is in use.
#[derive(Default)]
pub(crate) struct Ledger {
    pub idle: Pool,
    pub offered: Pool,
    pub used: Pool,
    /// The ids of its volumes.
    pub volumes: Vec<Name>,
}

impl Ledger {
    #[cfg(any(feature = "kubernetes", feature = "yarn"))]
    pub(crate) fn without_offers(total: &crate::model::Resources, used: &crate::model::Resources) -> Self {
        Self { idle: total.without(used).into(), used: used.clone().into(), ..Self::default() }
    }
}

/// A back end in play. Its own steps get at the rest of it through [`Stage::plane_as`](super::Stage::plane_as).
pub(crate) trait ControlPlane: Any + SchedulerControl + ClusterControl + Timing + Explorable {
    fn cluster(&self) -> &Cluster;

    fn cluster_mut(&mut self) -> &mut Cluster;

    fn transcript(&self) -> &Transcript;

    fn transcript_mut(&mut self) -> &mut Transcript;

    /// What has passed between the scheduler and the cluster since the last call, if the case records news.
    fn take_news(&mut self) -> Vec<News> {
        Vec::new()
    }

    /// Adds what the scheduler did in a stretch besides launches and kills, for `strict`.
    fn add_unclaimed(&self, _marks: &Marks, _unclaimed: &mut Unclaimed) {}

    /// The queue and the user of a task that waits, if it knows them better than the step that asked for it.
    fn owner_of(&self, _task: &str) -> Option<Owner> {
        None
    }

    /// Expectations that hold now, of the state that only this back end has.
    fn facts(&self) -> Vec<String> {
        Vec::new()
    }

    /// What a failure should say of why this task has not been launched, apart from the scheduler's own reason.
    fn obstacles(&self, _task: &str) -> Vec<String> {
        Vec::new()
    }
}

/// The scheduler under test.
pub(crate) trait SchedulerControl {
    fn start(&mut self) -> Result<(), SchedulerError>;

    /// False before the start, and after it has refused its configuration.
    fn is_running(&self) -> bool;

    /// Runs it until it is quiet, at this instant.
    fn settle(&mut self) -> Result<(), SchedulerError>;

    /// Gives one on real time the chance to call, and says whether it did.
    fn wait(&mut self, _why: Wait) -> Result<bool, SchedulerError> {
        Ok(false)
    }

    /// While messages to or from it are held on the way: the step that asked for that, if one did.
    fn held_since(&self) -> Option<Option<usize>> {
        None
    }

    fn request(&mut self, step: &str, parsed: &Parsed) -> Result<(), SchedulerError>;

    fn ask(&mut self, step: &str, arguments: &Arguments) -> Result<Json, SchedulerError>;

    /// The paths of its queues, if it can list them.
    fn queues(&mut self) -> Result<Option<Vec<Name>>, SchedulerError> {
        Ok(None)
    }

    /// Why a task waits, if it can say.
    fn why(&mut self, task: &str) -> Result<Option<String>, SchedulerError>;

    /// What the report should say of the step that has just ended, such as how long it waited on real time.
    fn end_step(&mut self) -> Option<String>;

    /// The lines that it has logged or printed since this was last called.
    fn take_log(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Whether it has run in a child that served an earlier case or run.
    fn has_reused_child(&self) -> bool {
        false
    }

    /// The end of what it has printed, to show with a failure.
    fn output(&mut self) -> Option<String>;

    /// Fails if it has broken since it was last heard. The case has found nothing wrong so far.
    fn check_last(&mut self) -> Result<(), SchedulerError>;

    fn stop(&mut self) -> Result<(), SchedulerError>;
}

/// What the steps that every back end has do to agents and tasks. An error says why that cannot happen now.
pub(crate) trait ClusterControl {
    fn add_agent(&mut self, agent: &AgentSetup) -> Result<(), String>;

    fn change_agent(&mut self, agent: AgentIndex, changed: Agent, taints: Option<&[Name]>) -> Result<(), String>;

    /// With `gradually`, only its connection breaks now.
    fn lose_agent(&mut self, agent: AgentIndex, gradually: bool) -> Result<(), String>;

    fn return_agent(&mut self, agent: AgentIndex) -> Result<(), String>;

    /// With `cleanly`, it shuts itself down.
    fn remove_agent(&mut self, agent: AgentIndex, cleanly: bool) -> Result<(), String>;

    /// Applies a report that [`Cluster::check_report`] has passed.
    fn report(&mut self, task: TaskIndex, report: Report);

    /// Sends an update that no real cluster would.
    fn force_report(&mut self, id: Name, agent: Option<AgentIndex>, report: Report);

    fn ledger(&self, agent: AgentIndex) -> Ledger;

    /// The id of the executor that a task runs under, if it has one.
    fn executor_of(&self, _task: TaskIndex) -> Option<&Name> {
        None
    }
}

/// What happens as virtual time passes.
pub(crate) trait Timing {
    /// When a timer of the back end or of the scheduler is next due.
    fn next_due(&self) -> Option<Duration>;

    /// Moves the clock, which must not pass [`Self::next_due`].
    fn set_time(&mut self, time: Duration);

    /// Whether the scheduler has timers of which it is known only afterwards when they were due.
    fn has_hidden_timers(&self) -> bool {
        false
    }

    /// Lets those fire up to a time, or to the first that leads to a call. The clock must be set next to the time returned.
    fn run_hidden_timers(&mut self, until: Duration) -> Result<Duration, SchedulerError> {
        Ok(until)
    }

    /// Whether the back end is waiting to give up on something, so that the cluster is not stable.
    fn has_timeout_pending(&self) -> bool;

    /// The longest of the waits that the case's own objects set, which a bare `stabilize` sits out.
    fn longest_wait(&self) -> Duration {
        Duration::ZERO
    }

    /// When it next gives the scheduler a round in which to place tasks, while the cluster plays by itself.
    fn next_round(&self) -> Option<Duration> {
        None
    }

    /// Starts the round that is due, and says whether there was one.
    fn start_round(&mut self) -> bool {
        false
    }

    /// Whether rounds would change nothing, and no expectation would miss them.
    fn are_rounds_idle(&mut self) -> Result<bool, SchedulerError> {
        Ok(false)
    }

    /// How many timers the scheduler has set in all.
    fn timers_set(&self) -> u64 {
        0
    }

    /// When the next of the first so many timers is due, of those that have not fired.
    fn next_timer_among(&self, _first: u64) -> Option<Duration> {
        None
    }

    /// Checks the invariants that hold only of a stable cluster.
    fn check_stable(&mut self) {}

    /// The earliest deadline for an answer of the scheduler's, and the step that asked for that answer.
    fn next_deadline(&self) -> Option<(Duration, Option<usize>)> {
        None
    }
}
