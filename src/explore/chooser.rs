//! Choosing the next move of a run, among those that a real cluster could make.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::Exploration;
use super::config::Fault;
use super::moves::{Launch, Move};
use crate::cluster::{AgentIndex, Cluster, OfferTerms, Presence, TaskIndex};
use crate::model::{CallKind, Name, Resources, TaskState};
use crate::world::World;

/// How many agents or tasks are looked at for one that suits a move, so that a move on a large cluster stays cheap.
const SAMPLE: usize = 32;

/// A move, and the fault that it counts as once it has happened.
pub(super) type Choice = (Move, Option<Fault>);

pub(super) struct Chooser {
    random: ChaCha8Rng,
    /// The faults that are switched on in this run. A run with few kinds reaches states that all together would not.
    faults: Vec<Fault>,
    /// The chances in 100 of a fault and of a listed action.
    fault_rate: usize,
    action_rate: usize,
    actions: usize,
    /// The rest of a fault that takes several moves, last first.
    planned: Vec<Choice>,
    /// Tasks that may still be active, and how many launches that list has seen.
    active: Vec<TaskIndex>,
    launches_seen: usize,
}

impl Chooser {
    pub(super) fn new(exploration: &Exploration, seed: u64, run: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(run);
        let (faults, planned, active) = Default::default();
        let actions = exploration.actions.len();
        let mut chooser =
            Self { random, faults, fault_rate: 0, action_rate: 0, actions, planned, active, launches_seen: 0 };
        let share = chooser.pick(&[15, 30, 50, 100]);
        chooser.faults = exploration.faults.iter().copied().filter(|_| chooser.chance(share)).collect();
        if chooser.faults.is_empty() && !exploration.faults.is_empty() {
            chooser.faults = vec![chooser.pick(&exploration.faults)];
        }
        (chooser.fault_rate, chooser.action_rate) = (chooser.pick(&[4, 10, 20]), chooser.pick(&[2, 6, 15]));
        chooser
    }

    /// Only the generator's raw output is used, which is the same in every release.
    pub(super) fn below(&mut self, end: usize) -> usize {
        ((u64::from(self.random.next_u32()) * end as u64) >> 32) as usize
    }

    fn chance(&mut self, in_hundred: usize) -> bool {
        self.below(100) < in_hundred
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())].clone()
    }

    /// Indices below `count` from a random start.
    fn sample(&mut self, count: usize) -> impl Iterator<Item = usize> + use<> {
        let start = self.below(count);
        (start..count).chain(0..start).take(SAMPLE)
    }

    pub(super) fn next(&mut self, world: &World) -> Choice {
        if let Some(planned) = self.planned.pop() {
            return planned;
        }
        self.active.extend(self.launches_seen..world.cluster.tasks().len());
        self.launches_seen = world.cluster.tasks().len();
        let has_acted = [CallKind::Accept, CallKind::Launch, CallKind::Kill]
            .iter()
            .any(|kind| world.window.count(*kind, &world.window.start.onwards()) > 0);
        if !self.faults.is_empty() && self.chance(self.fault_rate * if has_acted { 3 } else { 1 }) {
            let at = self.below(self.faults.len());
            if let Some(choice) = self.fault(self.faults[at], world) {
                return choice;
            }
        }
        if self.actions > 0 && self.chance(self.action_rate) {
            return (Move::Listed(self.below(self.actions)), None);
        }
        (self.ordinary(world), None)
    }

    fn ordinary(&mut self, world: &World) -> Move {
        let cluster = &world.cluster;
        let is_holding = world.wire.is_holding();
        if !cluster.is_connected() && !cluster.is_torn_down() && self.chance(40) {
            return Move::Reconnect;
        } else if is_holding && self.chance(25) {
            return Move::Release;
        }
        let chosen = match self.below(100) {
            0..6 => self
                .agent(cluster, |presence| !matches!(presence, Presence::Up | Presence::Gone))
                .map(Move::ReturnAgent),
            6..12 => Some(Move::Play(self.pick(&[1, 10]))),
            12..28 => None,
            28..64 => self.report(cluster).or_else(|| self.offer(cluster)),
            _ => self.offer(cluster).or_else(|| self.report(cluster)),
        };
        chosen.unwrap_or_else(|| Move::Advance(self.pick(&[1, 1, 5, 5, 5, 5, 10, 30])))
    }

    fn agent(&mut self, cluster: &Cluster, suits: impl Fn(Presence) -> bool) -> Option<Name> {
        let mut agents = self.sample(cluster.agents().len()).map(|agent| &cluster.agents()[agent]);
        agents.find(|agent| suits(agent.presence)).map(|agent| agent.info.name.clone())
    }

    fn offerable<'a>(&mut self, cluster: &'a Cluster) -> impl Iterator<Item = AgentIndex> + use<'a> {
        let listens = cluster.profile().takes_offers && !cluster.is_suppressed();
        let agents = self.sample(if listens { cluster.agents().len() } else { 0 });
        agents.filter(|agent| cluster.next_offer(*agent, &OfferTerms::default()).is_ok())
    }

    fn offer(&mut self, cluster: &Cluster) -> Option<Move> {
        let mut agents = self.offerable(cluster);
        let (first, name) = (agents.next()?, |agent: AgentIndex| cluster.agents()[agent].info.name.clone());
        let reservations = OfferTerms { unreserved: Some(Resources::default()), ..OfferTerms::default() };
        Some(match self.below(100) {
            0..12 if cluster.next_offer(first, &reservations).is_ok() => Move::OfferReservations(name(first)),
            12..30 => Move::Offer([first].into_iter().chain(agents.take(2)).map(name).collect()),
            _ => Move::Offer(vec![name(first)]),
        })
    }

    /// An active task on an agent that is up. One that the scheduler has just launched or killed comes first.
    fn task(&mut self, world: &World, suits: impl Fn(TaskIndex) -> bool) -> Option<TaskIndex> {
        let (cluster, window) = (&world.cluster, world.window.start.onwards());
        let killed = || cluster.kills.iter(&window).filter(|target| target.task.is_some()).min()?.task;
        let recent = cluster.launches.iter(&window).next_back().copied().or_else(killed);
        let suits = |task: &TaskIndex| is_reachable(cluster, *task) && suits(*task);
        recent.filter(suits).filter(|_| self.chance(70)).or_else(|| self.active_task(cluster, |task| suits(&task)))
    }

    fn active_task(&mut self, cluster: &Cluster, suits: impl Fn(TaskIndex) -> bool) -> Option<TaskIndex> {
        let first = self.below(self.active.len());
        if self.active.len() <= SAMPLE {
            self.active.retain(|task| cluster.tasks()[*task].is_active());
        } else if !cluster.tasks()[self.active[first]].is_active() {
            self.active.swap_remove(first);
        }
        self.sample(self.active.len()).map(|at| self.active[at]).find(|task| suits(*task))
    }

    fn report(&mut self, cluster: &Cluster) -> Option<Move> {
        let task = self.active_task(cluster, |task| cluster.natural_report(task).is_some())?;
        let report = cluster.natural_report(task)?;
        let lingers = cluster.state_of(task) == TaskState::Staging && self.chance(15);
        let state = if lingers { TaskState::Starting } else { report.state };
        Some(Move::Report { task: launch(cluster, task), state, ready: report.ready == Some(true) })
    }

    fn call_kind(&mut self, cluster: &Cluster) -> CallKind {
        use CallKind::*;
        match cluster.profile().takes_offers {
            true => self.pick(&[
                Accept,
                Accept,
                Accept,
                Kill,
                Kill,
                Kill,
                Reconcile,
                Reconcile,
                Acknowledge,
                Revive,
                Decline,
                Suppress,
            ]),
            false => self.pick(&[Launch, Launch, Kill, Kill, Reconcile, Acknowledge]),
        }
    }

    fn fault(&mut self, fault: Fault, world: &World) -> Option<Choice> {
        use TaskState::*;
        let cluster = &world.cluster;
        let host = |task: TaskIndex| cluster.agents()[cluster.tasks()[task].agent].info.name.clone();
        let one = match fault {
            Fault::TaskFailed => {
                let task = self.task(world, |_| true)?;
                let state = self.pick(&[
                    Failed,
                    Failed,
                    Failed,
                    Gone,
                    Lost,
                    if cluster.state_of(task) == Staging { Dropped } else { Failed },
                ]);
                Move::Report { task: launch(cluster, task), state, ready: false }
            }
            Fault::TaskFinished => {
                let task = self.task(world, |task| cluster.state_of(task) == Running)?;
                Move::Report { task: launch(cluster, task), state: Finished, ready: false }
            }
            Fault::AgentLost | Fault::AgentRemoved => {
                let busy = self.task(world, |_| true).filter(|_| self.chance(70)).map(host);
                let agent = busy.or_else(|| self.agent(cluster, |presence| presence == Presence::Up))?;
                if fault == Fault::AgentLost {
                    Move::LoseAgent { agent, gradually: self.chance(25) }
                } else {
                    Move::RemoveAgent(agent)
                }
            }
            Fault::OfferRescinded => return self.rescind(world),
            Fault::SchedulerRestarted => Move::Restart,
            Fault::CallDropped => Move::Drop(vec![self.call_kind(cluster)], self.pick(&[1, 1, 1, 2])),
            Fault::MasterFailover => cluster.is_connected().then_some(Move::Disconnect)?,
            Fault::SchedulerCrashed => Move::ArmCrash(Some(self.call_kind(cluster)).filter(|_| self.chance(70))),
            Fault::MessageDelayed => Move::Hold { calls: self.chance(50) },
            Fault::MessageRepeated => {
                let mut tasks =
                    self.sample(cluster.tasks().len()).map(|task| cluster.task_names()[&cluster.tasks()[task].name]);
                let has_reported = |task: &TaskIndex| !matches!(cluster.state_of(*task), Staging | Unreachable);
                Move::Repeat(cluster.tasks()[tasks.find(has_reported)?].name.clone())
            }
        };
        Some((one, Some(fault)))
    }

    fn rescind(&mut self, world: &World) -> Option<Choice> {
        let (cluster, counted) = (&world.cluster, Some(Fault::OfferRescinded));
        let name = |agent: AgentIndex| cluster.agents()[agent].info.name.clone();
        if let Some(agent) = self.sample(cluster.agents().len()).find(|agent| !cluster.open_offers(*agent).is_empty()) {
            return Some((Move::Rescind(name(agent)), counted));
        }
        // A scheduler that answers at once holds no offer, so the rescind has to cross its answer.
        let agent = name(self.offerable(cluster).next()?);
        self.planned =
            vec![(Move::Release, None), (Move::Rescind(agent.clone()), counted), (Move::Offer(vec![agent]), None)];
        Some((Move::Hold { calls: true }, None))
    }
}

fn is_reachable(cluster: &Cluster, task: TaskIndex) -> bool {
    let record = &cluster.tasks()[task];
    record.is_active() && cluster.agents()[record.agent].presence == Presence::Up
}

fn launch(cluster: &Cluster, task: TaskIndex) -> Launch {
    let name = cluster.tasks()[task].name.clone();
    let number = || cluster.tasks()[..=task].iter().filter(|launch| launch.name == name).count();
    Launch { number: (cluster.task_names()[&name] != task).then(number), name }
}
