//! Choosing the next move of a run, among those that a real cluster could make.

use crate::cluster::{Cluster, Presence, TaskIndex};
use crate::engine::{Choice, ControlPlane, Dice, Fault, Launch, Move};
use crate::model::{CallKind, Name, TaskState};
use crate::play::Exploration;

pub(super) struct Chooser {
    pub dice: Dice,
    /// The faults that are switched on in this run. A run with few kinds reaches states that all together would not.
    pub faults: Vec<Fault>,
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
        let mut dice = Dice::new(seed, run);
        let share = dice.pick(&[15, 30, 50, 100]);
        let mut faults: Vec<_> = exploration.faults.iter().copied().filter(|_| dice.chance(share)).collect();
        if faults.is_empty() && !exploration.faults.is_empty() {
            faults.push(dice.pick(&exploration.faults));
        }
        let (fault_rate, action_rate, actions) =
            (dice.pick(&[4, 10, 20]), dice.pick(&[2, 6, 15]), exploration.actions.len());
        Self {
            dice,
            faults,
            fault_rate,
            action_rate,
            actions,
            planned: Vec::new(),
            active: Vec::new(),
            launches_seen: 0,
        }
    }

    pub(super) fn next(&mut self, plane: &dyn ControlPlane) -> Choice {
        if let Some(planned) = self.planned.pop() {
            return planned;
        }
        self.active.extend(self.launches_seen..plane.cluster().tasks().len());
        self.launches_seen = plane.cluster().tasks().len();
        let has_acted = [CallKind::Accept, CallKind::Launch, CallKind::Kill]
            .iter()
            .any(|kind| plane.transcript().count(*kind, &plane.transcript().start.onwards()) > 0);
        if !self.faults.is_empty() && self.dice.chance(self.fault_rate * if has_acted { 3 } else { 1 }) {
            let at = self.dice.below(self.faults.len());
            if let Some(choice) = self.fault(self.faults[at], plane) {
                return choice;
            }
        }
        if self.actions > 0 && self.dice.chance(self.action_rate) {
            return (Move::Listed(self.dice.below(self.actions)), None);
        }
        (self.ordinary(plane), None)
    }

    fn ordinary(&mut self, plane: &dyn ControlPlane) -> Move {
        let cluster = plane.cluster();
        if let Some(repair) = plane.repair(&mut self.dice) {
            return repair;
        }
        let chosen = match self.dice.below(100) {
            0..6 => self
                .agent(cluster, |presence| !matches!(presence, Presence::Up | Presence::Gone))
                .map(Move::ReturnAgent),
            6..12 => Some(Move::Play(self.dice.pick(&[1, 10]))),
            12..28 => None,
            28..64 => self.report(cluster).or_else(|| plane.round(&mut self.dice)),
            _ => plane.round(&mut self.dice).or_else(|| self.report(cluster)),
        };
        chosen.unwrap_or_else(|| Move::Advance(self.dice.pick(&[1, 1, 5, 5, 5, 5, 10, 30])))
    }

    fn agent(&mut self, cluster: &Cluster, suits: impl Fn(Presence) -> bool) -> Option<Name> {
        let mut agents = self.dice.sample(cluster.agents().len()).map(|agent| &cluster.agents()[agent]);
        agents.find(|agent| suits(agent.presence)).map(|agent| agent.info.name.clone())
    }

    /// An active task on an agent that is up. One that the scheduler has just launched or killed comes first.
    fn task(&mut self, plane: &dyn ControlPlane, suits: impl Fn(TaskIndex) -> bool) -> Option<TaskIndex> {
        let (cluster, window) = (plane.cluster(), plane.transcript().start.onwards());
        let killed = || cluster.kills.iter(&window).filter(|target| target.task.is_some()).min()?.task;
        let recent = cluster.launches.iter(&window).next_back().copied().or_else(killed);
        let suits = |task: &TaskIndex| is_reachable(cluster, *task) && suits(*task);
        recent.filter(suits).filter(|_| self.dice.chance(70)).or_else(|| self.active_task(cluster, |task| suits(&task)))
    }

    fn active_task(&mut self, cluster: &Cluster, suits: impl Fn(TaskIndex) -> bool) -> Option<TaskIndex> {
        let first = self.dice.below(self.active.len());
        if self.active.len() <= Dice::SAMPLE {
            self.active.retain(|task| cluster.tasks()[*task].is_active());
        } else if !cluster.tasks()[self.active[first]].is_active() {
            self.active.swap_remove(first);
        }
        self.dice.sample(self.active.len()).map(|at| self.active[at]).find(|task| suits(*task))
    }

    fn report(&mut self, cluster: &Cluster) -> Option<Move> {
        let task = self.active_task(cluster, |task| cluster.natural_report(task).is_some())?;
        let report = cluster.natural_report(task)?;
        let lingers = cluster.state_of(task) == TaskState::Staging && self.dice.chance(15);
        let state = if lingers { TaskState::Starting } else { report.state };
        Some(Move::Report { task: launch(cluster, task), state, ready: report.ready == Some(true) })
    }

    fn fault(&mut self, fault: Fault, plane: &dyn ControlPlane) -> Option<Choice> {
        use TaskState::*;
        let cluster = plane.cluster();
        let host = |task: TaskIndex| cluster.agents()[cluster.tasks()[task].agent].info.name.clone();
        let one = match fault {
            Fault::TaskFailed => {
                let task = self.task(plane, |_| true)?;
                let state = self.dice.pick(&[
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
                let task = self.task(plane, |task| cluster.state_of(task) == Running)?;
                Move::Report { task: launch(cluster, task), state: Finished, ready: false }
            }
            Fault::AgentLost | Fault::AgentRemoved => {
                let busy = self.task(plane, |_| true).filter(|_| self.dice.chance(70)).map(host);
                let agent = busy.or_else(|| self.agent(cluster, |presence| presence == Presence::Up))?;
                if fault == Fault::AgentLost {
                    Move::LoseAgent { agent, gradually: self.dice.chance(25) }
                } else {
                    Move::RemoveAgent(agent)
                }
            }
            Fault::SchedulerRestarted => Move::Restart,
            _ => {
                self.planned = plane.inject(fault, &mut self.dice);
                return self.planned.pop();
            }
        };
        Some((one, Some(fault)))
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
