//! The moves of a run. Each is an ordinary step, so that a shrunk spec replays exactly what was explored.

use std::rc::Rc;

use foldhash::HashMap;
use serde_json::{Value as Json, json};

use crate::model::{CallKind, Name, Period, TaskState};
use crate::spec::yaml::{Yaml, flow, to_yaml};
use crate::spec::{Chain, Source, parse};
use crate::steps::{Context, Step};

/// A launch: by name alone if it is that name's latest, which stays right when earlier moves are shrunk away.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Launch {
    pub name: Name,
    /// Which launch of that name, counted from 1.
    pub number: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Move {
    Offer(Vec<Name>),
    /// Another framework has taken what is unreserved.
    OfferReservations(Name),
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
    Rescind(Name),
    Repeat(Name),
    LoseAgent {
        agent: Name,
        gradually: bool,
    },
    RemoveAgent(Name),
    ReturnAgent(Name),
    Restart,
    /// `None` is any call.
    ArmCrash(Option<CallKind>),
    DisarmCrash,
    Drop(Vec<CallKind>, u32),
    Hold {
        calls: bool,
    },
    Release,
    Disconnect,
    Reconnect,
}

impl Move {
    /// The names of the moves that are not faults, for the summary.
    pub(super) const ORDINARY: [&str; 7] =
        ["offer", "status", "advance", "stabilize", "return_agent", "release", "reconnect"];

    /// Its place in [`Self::ORDINARY`].
    pub(super) fn ordinary(&self) -> Option<usize> {
        match self {
            Self::Offer(_) | Self::OfferReservations(_) => Some(0),
            Self::Report { state, .. } if state.is_active() || *state == TaskState::Killed => Some(1),
            Self::Advance(_) => Some(2),
            Self::Play(_) => Some(3),
            Self::ReturnAgent(_) => Some(4),
            Self::Release => Some(5),
            Self::Reconnect => Some(6),
            _ => None,
        }
    }

    /// The step, for any move but a listed one.
    pub(super) fn written(&self) -> Yaml {
        let if_possible = |step: Json| to_yaml(json!({"if_possible": step}));
        match self {
            Self::Offer(agents) if agents.len() == 1 => if_possible(json!({"send_offer": agents[0]})),
            Self::Offer(agents) => if_possible(json!({"send_offer": agents})),
            Self::OfferReservations(agent) => if_possible(json!({"send_offer": {"agent": agent, "cpus": 0}})),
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
            Self::Rescind(agent) => if_possible(json!({"rescind_offer": agent})),
            Self::Repeat(task) => if_possible(json!({"repeat_status": task})),
            Self::LoseAgent { agent, gradually: true } => {
                if_possible(json!({"lose_agent": {"agent": agent, "gradually": true}}))
            }
            Self::LoseAgent { agent, .. } => if_possible(json!({"lose_agent": agent})),
            Self::RemoveAgent(agent) => if_possible(json!({"remove_agent": agent})),
            Self::ReturnAgent(agent) => if_possible(json!({"return_agent": agent})),
            Self::Restart => "restart_scheduler".into(),
            Self::ArmCrash(kind) => {
                if_possible(json!({"restart_scheduler": {"crash_after": kind.map_or(json!("any"), |it| json!(it))}}))
            }
            Self::DisarmCrash => to_yaml(json!({"restart_scheduler": {"crash_after": "never"}})),
            Self::Drop(kinds, count) => {
                let counts: std::collections::BTreeMap<_, _> = kinds.iter().map(|kind| (*kind, *count)).collect();
                if_possible(json!({"drop_calls": counts}))
            }
            Self::Hold { calls } => to_yaml(json!({"hold": if *calls { "calls" } else { "events" }})),
            Self::Release => if_possible(json!("release")),
            Self::Disconnect => if_possible(json!("disconnect")),
            Self::Reconnect => if_possible(json!("reconnect")),
        }
    }

    /// Plainer moves to try in its place, plainest first.
    pub(super) fn simpler(&self) -> Vec<Self> {
        let shorter = |seconds: u64| [1, 5, 10, 30].into_iter().filter(move |fewer| *fewer < seconds);
        match self {
            Self::Offer(agents) if agents.len() > 1 => {
                agents.iter().map(|agent| Self::Offer(vec![agent.clone()])).collect()
            }
            Self::OfferReservations(agent) => vec![Self::Offer(vec![agent.clone()])],
            Self::Report { task, state: TaskState::Lost | TaskState::Gone | TaskState::Dropped, .. } => {
                vec![Self::Report { task: task.clone(), state: TaskState::Failed, ready: false }]
            }
            Self::Advance(seconds) => shorter(*seconds).map(Self::Advance).collect(),
            Self::Play(seconds) => shorter(*seconds).map(Self::Play).collect(),
            Self::LoseAgent { agent, gradually: true } => {
                vec![Self::LoseAgent { agent: agent.clone(), gradually: false }]
            }
            Self::ArmCrash(_) | Self::Disconnect => vec![Self::Restart],
            Self::Drop(kinds, 2..) => vec![Self::Drop(kinds.clone(), 1)],
            _ => Vec::new(),
        }
    }
}

/// Compiles each move once.
pub(super) struct Compiler {
    context: Context,
    steps: HashMap<Move, Option<Rc<Step>>>,
}

impl Compiler {
    const MOST_KEPT: usize = 100_000;

    pub(super) fn new(context: &Context) -> Self {
        Self { context: context.clone(), steps: HashMap::default() }
    }

    /// `None` if the spec's scheduler cannot take it, as one on real time cannot take `advance`.
    pub(super) fn step(&mut self, one: &Move) -> Option<Rc<Step>> {
        if let Some(known) = self.steps.get(one) {
            return known.clone();
        }
        if self.steps.len() == Self::MOST_KEPT {
            self.steps.clear();
        }
        let nodes = parse(Source::new("", flow(&one.written()))).ok()?;
        let step = self.context.compile(nodes.first()?, &Chain::default()).ok().map(Rc::new);
        self.context.names.forget_mentions();
        self.steps.insert(one.clone(), step.clone());
        step
    }
}
