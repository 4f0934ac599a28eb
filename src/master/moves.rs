//! The moves and faults that an exploration has on this back end alone.

use serde_json::json;

use super::link::Link;
use super::rules::OfferTerms;
use crate::cluster::{AgentIndex, TaskIndex};
use crate::engine::{Choice, Dice, Explorable, Failure, Fault, Move, OwnMove, SchedulerControl, if_possible};
use crate::model::{CallKind, Name, Resources, TaskState};
use crate::spec::yaml::{Yaml, to_yaml};

pub(super) const USUAL_FAULTS: [Fault; 9] = [
    Fault::TaskFailed,
    Fault::AgentLost,
    Fault::OfferRescinded,
    Fault::SchedulerRestarted,
    Fault::CallDropped,
    Fault::MasterFailover,
    Fault::SchedulerCrashed,
    Fault::MessageDelayed,
    Fault::MessageRepeated,
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum MasterMove {
    Offer(Vec<Name>),
    /// Another framework has taken what is unreserved.
    OfferReservations(Name),
    Rescind(Name),
    Repeat(Name),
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

impl OwnMove for MasterMove {
    fn ordinary(&self) -> Option<&'static str> {
        match self {
            Self::Offer(_) | Self::OfferReservations(_) => Some("offer"),
            Self::Release => Some("release"),
            Self::Reconnect => Some("reconnect"),
            _ => None,
        }
    }

    fn written(&self) -> Yaml {
        match self {
            Self::Offer(agents) if agents.len() == 1 => if_possible(json!({"send_offer": agents[0]})),
            Self::Offer(agents) => if_possible(json!({"send_offer": agents})),
            Self::OfferReservations(agent) => if_possible(json!({"send_offer": {"agent": agent, "cpus": 0}})),
            Self::Rescind(agent) => if_possible(json!({"rescind_offer": agent})),
            Self::Repeat(task) => if_possible(json!({"repeat_status": task})),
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

    fn simpler(&self) -> Vec<Move> {
        let offer = |agent: &Name| Self::Offer(vec![agent.clone()]).into();
        match self {
            Self::Offer(agents) if agents.len() > 1 => agents.iter().map(offer).collect(),
            Self::OfferReservations(agent) => vec![offer(agent)],
            Self::ArmCrash(_) | Self::Disconnect => vec![Move::Restart],
            Self::Drop(kinds, 2..) => vec![Self::Drop(kinds.clone(), 1).into()],
            _ => Vec::new(),
        }
    }
}

impl Link {
    fn name_of(&self, agent: AgentIndex) -> Name {
        self.master.cluster.agents()[agent].info.name.clone()
    }

    fn is_cut_off(&self) -> bool {
        !self.master.is_connected() && !self.master.is_torn_down()
    }

    fn offerable<'a>(&'a self, dice: &mut Dice) -> impl Iterator<Item = AgentIndex> + use<'a> {
        let listens = self.master.profile().takes_offers && !self.master.is_suppressed();
        let agents = dice.sample(if listens { self.master.cluster.agents().len() } else { 0 });
        agents.filter(|agent| self.master.next_offer(*agent, &OfferTerms::default()).is_ok())
    }

    fn call_kind(&self, dice: &mut Dice) -> CallKind {
        use CallKind::*;
        let with_offers =
            [Accept, Accept, Accept, Kill, Kill, Kill, Reconcile, Reconcile, Acknowledge, Revive, Decline, Suppress];
        let without = [Launch, Launch, Kill, Kill, Reconcile, Acknowledge];
        dice.pick(if self.master.profile().takes_offers { &with_offers[..] } else { &without })
    }

    fn rescind(&self, dice: &mut Dice) -> Option<Vec<Choice>> {
        let rescind = |agent| (MasterMove::Rescind(self.name_of(agent)).into(), Some(Fault::OfferRescinded));
        let mut agents = dice.sample(self.master.cluster.agents().len());
        if let Some(agent) = agents.find(|agent| !self.master.open_offers(*agent).is_empty()) {
            return Some(vec![rescind(agent)]);
        }
        // A scheduler that answers at once holds no offer, so the rescind has to cross its answer.
        let agent = self.offerable(dice).next()?;
        let [release, offer, hold] =
            [MasterMove::Release, MasterMove::Offer(vec![self.name_of(agent)]), MasterMove::Hold { calls: true }]
                .map(|it| (it.into(), None));
        Some(vec![release, rescind(agent), offer, hold])
    }

    fn repeat(&self, dice: &mut Dice) -> Option<MasterMove> {
        let cluster = &self.master.cluster;
        let mut tasks =
            dice.sample(cluster.tasks().len()).map(|task| cluster.task_names()[&cluster.tasks()[task].name]);
        let has_reported =
            |task: &TaskIndex| !matches!(cluster.state_of(*task), TaskState::Staging | TaskState::Unreachable);
        Some(MasterMove::Repeat(cluster.tasks()[tasks.find(has_reported)?].name.clone()))
    }
}

impl Explorable for Link {
    fn repair(&self, dice: &mut Dice) -> Option<Move> {
        if self.is_cut_off() && dice.chance(40) {
            return Some(MasterMove::Reconnect.into());
        }
        (self.held_since().is_some() && dice.chance(25)).then(|| MasterMove::Release.into())
    }

    fn round(&self, dice: &mut Dice) -> Option<Move> {
        let mut agents = self.offerable(dice);
        let (first, name) = (agents.next()?, |agent| self.name_of(agent));
        let reservations = OfferTerms { unreserved: Some(Resources::default()), ..OfferTerms::default() };
        let offer = match dice.below(100) {
            0..12 if self.master.next_offer(first, &reservations).is_ok() => MasterMove::OfferReservations(name(first)),
            12..30 => MasterMove::Offer([first].into_iter().chain(agents.take(2)).map(name).collect()),
            _ => MasterMove::Offer(vec![name(first)]),
        };
        Some(offer.into())
    }

    fn inject(&self, fault: Fault, dice: &mut Dice) -> Vec<Choice> {
        let only = match fault {
            Fault::OfferRescinded => return self.rescind(dice).unwrap_or_default(),
            Fault::CallDropped => Some(MasterMove::Drop(vec![self.call_kind(dice)], dice.pick(&[1, 1, 1, 2]))),
            Fault::MasterFailover => self.master.is_connected().then_some(MasterMove::Disconnect),
            Fault::SchedulerCrashed => {
                Some(MasterMove::ArmCrash(Some(self.call_kind(dice)).filter(|_| dice.chance(70))))
            }
            Fault::MessageDelayed => Some(MasterMove::Hold { calls: dice.chance(50) }),
            Fault::MessageRepeated => self.repeat(dice),
            _ => None,
        };
        Vec::from_iter(only.map(|only| (only.into(), Some(fault))))
    }

    fn healing(&self) -> Vec<Move> {
        // A fault that has been used up is ended too, so that a shrunk spec also heals for a mended scheduler.
        let dropped = self.armed().dropped_kinds();
        let moves = [
            (!dropped.is_empty()).then_some(MasterMove::Drop(dropped, 0)),
            self.armed().has_armed_crash.then_some(MasterMove::DisarmCrash),
            self.held_since().map(|_| MasterMove::Release),
            self.is_cut_off().then_some(MasterMove::Reconnect),
        ];
        moves.into_iter().flatten().map(Move::from).collect()
    }

    fn strikes(&self, fault: Fault) -> Option<u64> {
        match fault {
            Fault::CallDropped => Some(self.armed().calls_dropped),
            Fault::SchedulerCrashed => Some(self.armed().crashes),
            Fault::MessageDelayed => Some(self.wire.delays),
            _ => None,
        }
    }

    fn unstruck(&self) -> Option<(usize, Failure)> {
        self.armed().first_unstruck().map(|(step, fault)| (step, fault.into()))
    }
}
