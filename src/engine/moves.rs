//! The moves of a run. Each is an ordinary step, so that a shrunk spec replays exactly what was explored.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use chacha20::ChaCha8Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::Failure;
use crate::model::{Name, Period, TaskState};
use crate::spec::yaml::{Yaml, to_yaml};

/// Something that goes wrong on real clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fault {
    /// An active task fails, or its agent loses it.
    TaskFailed,
    /// An agent becomes unreachable, at once or after its connection breaks.
    AgentLost,
    /// An offer is taken back, also while its answer is on the way.
    OfferRescinded,
    /// The scheduler is restarted.
    SchedulerRestarted,
    /// A call is lost.
    CallDropped,
    /// The master fails over.
    MasterFailover,
    /// The scheduler crashes just after a call, before its next call or write.
    SchedulerCrashed,
    /// Calls or events are kept in flight for a while.
    MessageDelayed,
    /// An update is delivered again.
    MessageRepeated,
    /// A running task finishes. Only if listed.
    TaskFinished,
    /// An agent is gone for good, which healing does not undo. Only if listed.
    AgentRemoved,
}

impl Fault {
    pub(crate) const COUNT: usize = Self::AgentRemoved as usize + 1;
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The seeded random choices of one run.
pub(crate) struct Dice(ChaCha8Rng);

impl Dice {
    /// How many agents or tasks are looked at for one that suits a move, so that a move on a large cluster stays cheap.
    pub(crate) const SAMPLE: usize = 32;

    pub(crate) fn new(seed: u64, run: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(run);
        Self(random)
    }

    /// Only the generator's raw output is used, which is the same in every release.
    pub(crate) fn below(&mut self, end: usize) -> usize {
        ((u64::from(self.0.next_u32()) * end as u64) >> 32) as usize
    }

    pub(crate) fn chance(&mut self, in_hundred: usize) -> bool {
        self.below(100) < in_hundred
    }

    pub(crate) fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())].clone()
    }

    /// Indices below `count` from a random start.
    pub(crate) fn sample(&mut self, count: usize) -> impl Iterator<Item = usize> + use<> {
        let start = self.below(count);
        (start..count).chain(0..start).take(Self::SAMPLE)
    }
}

/// A move, and the fault that it counts as once it has happened.
pub(crate) type Choice = (Move, Option<Fault>);

/// What a back end adds to the moves and faults that every cluster has.
pub(crate) trait Explorable {
    /// Perhaps the end of a fault that lasts.
    fn repair(&self, _dice: &mut Dice) -> Option<Move> {
        None
    }

    /// A chance for the scheduler to place tasks.
    fn round(&self, _dice: &mut Dice) -> Option<Move> {
        None
    }

    /// The moves of one of its own faults, last first; none if it cannot happen now.
    fn inject(&self, _fault: Fault, _dice: &mut Dice) -> Vec<Choice> {
        Vec::new()
    }

    /// The moves that end all its own faults.
    fn healing(&self) -> Vec<Move> {
        Vec::new()
    }

    /// For a fault that is first armed and then waits for its chance, how often it has struck.
    fn strikes(&self, _fault: Fault) -> Option<u64> {
        None
    }

    /// The earliest step whose fault is still waiting for its chance, and the failure for that.
    fn unstruck(&self) -> Option<(usize, Failure)> {
        None
    }
}

/// A move of one back end's. Its methods are those of [`Move`].
pub(crate) trait OwnMove: DynKey + std::fmt::Debug + Send + Sync {
    fn ordinary(&self) -> Option<&'static str>;

    fn written(&self) -> Yaml;

    fn simpler(&self) -> Vec<Move>;
}

/// `Eq` and `Hash` for a trait object.
pub(crate) trait DynKey: Any {
    fn equals(&self, other: &dyn Any) -> bool;

    fn hash_into(&self, state: &mut dyn Hasher);
}

impl<T: Any + Eq + Hash> DynKey for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut state: &mut dyn Hasher) {
        self.hash(&mut state);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Own(Arc<dyn OwnMove>);

impl<T: OwnMove> From<T> for Move {
    fn from(own: T) -> Self {
        Self::Own(Own(Arc::new(own)))
    }
}

impl PartialEq for Own {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().equals(other.0.as_ref())
    }
}

impl Eq for Own {}

impl Hash for Own {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ref().hash_into(state);
    }
}

pub(crate) fn if_possible(step: Json) -> Yaml {
    to_yaml(json!({"if_possible": step}))
}

/// A launch: by name alone if it is that name's latest, which stays right when earlier moves are shrunk away.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Launch {
    pub name: Name,
    /// Which launch of that name, counted from 1.
    pub number: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Move {
    Report {
        task: Launch,
        state: TaskState,
        ready: bool,
    },
    /// So many seconds pass.
    Advance(u64),
    /// The cluster plays by itself for so many seconds.
    Play(u64),
    /// One of the spec's `actions`.
    Listed(usize),
    LoseAgent {
        agent: Name,
        gradually: bool,
    },
    RemoveAgent(Name),
    ReturnAgent(Name),
    Restart,
    Own(Own),
}

impl Move {
    /// The names of the moves that are not faults, for the summary.
    pub(crate) const ORDINARY: [&str; 7] =
        ["offer", "status", "advance", "stabilize", "return_agent", "release", "reconnect"];

    /// Its place in [`Self::ORDINARY`].
    pub(crate) fn ordinary(&self) -> Option<usize> {
        let name = match self {
            Self::Report { state, .. } if state.is_active() || *state == TaskState::Killed => "status",
            Self::Advance(_) => "advance",
            Self::Play(_) => "stabilize",
            Self::ReturnAgent(_) => "return_agent",
            Self::Own(own) => own.0.ordinary()?,
            _ => return None,
        };
        Self::ORDINARY.iter().position(|known| *known == name)
    }

    /// The step, for any move but a listed one.
    pub(crate) fn written(&self) -> Yaml {
        match self {
            Self::Report { task, state, ready } => {
                let mut step = if_possible(json!({"send_status": {}}));
                let status = &mut step["if_possible"]["send_status"];
                status["task"] = task.name.as_str().into();
                task.number.into_iter().for_each(|number| status["launch"] = number.into());
                status["state"] = state.name().into();
                if *ready {
                    status["ready"] = true.into();
                }
                step
            }
            Self::Advance(seconds) => to_yaml(json!({"advance": Period::seconds(*seconds)})),
            Self::Play(seconds) => to_yaml(json!({"stabilize": {"for": Period::seconds(*seconds)}})),
            Self::Listed(_) => Yaml::Null,
            Self::LoseAgent { agent, gradually: true } => {
                if_possible(json!({"lose_agent": {"agent": agent, "gradually": true}}))
            }
            Self::LoseAgent { agent, .. } => if_possible(json!({"lose_agent": agent})),
            Self::RemoveAgent(agent) => if_possible(json!({"remove_agent": agent})),
            Self::ReturnAgent(agent) => if_possible(json!({"return_agent": agent})),
            Self::Restart => "restart_scheduler".into(),
            Self::Own(own) => own.0.written(),
        }
    }

    /// Plainer moves to try in its place, plainest first.
    pub(crate) fn simpler(&self) -> Vec<Self> {
        let shorter = |seconds: u64| [1, 5, 10, 30].into_iter().filter(move |fewer| *fewer < seconds);
        match self {
            Self::Report { task, state: TaskState::Lost | TaskState::Gone | TaskState::Dropped, .. } => {
                vec![Self::Report { task: task.clone(), state: TaskState::Failed, ready: false }]
            }
            Self::Advance(seconds) => shorter(*seconds).map(Self::Advance).collect(),
            Self::Play(seconds) => shorter(*seconds).map(Self::Play).collect(),
            Self::LoseAgent { agent, gradually: true } => {
                vec![Self::LoseAgent { agent: agent.clone(), gradually: false }]
            }
            Self::Own(own) => own.0.simpler(),
            _ => Vec::new(),
        }
    }
}
