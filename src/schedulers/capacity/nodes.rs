//! The agents, and the totals that they add up to.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::ledger::{extent, moved, pair};
use super::offers::Held;
use super::partition::PartitionId;
use super::work::{Phase, TaskId};
use super::{Capacity, OrderedMap};
use crate::{Agent, Driver, Name, Refusal, Resources};

/// Nodes are numbered in the order that they first joined.
pub type NodeId = usize;

pub struct Node {
    pub name: Name,
    pub total: Resources,
    /// The most that its offers have shown it to have for this scheduler. The rest is reserved for others.
    pub usable: Option<Resources>,
    pub partition: PartitionId,
    /// Its place in its partition's vacancies.
    pub seat: usize,
    pub present: bool,
    pub offers: Vec<Held>,
}

#[derive(Default)]
pub struct Nodes {
    pub all: OrderedMap<Name, Node>,
    /// The tasks that have a node in their phase. After a restart this is known before the nodes are.
    tasks: HashMap<Name, BTreeSet<TaskId>>,
    reserved_for: HashMap<Name, TaskId>,
    /// The nodes whose held offers are to be looked at again, whatever is pending.
    pub revisit: BTreeSet<NodeId>,
}

impl Nodes {
    pub fn present(&self, name: &str) -> Option<NodeId> {
        self.all.get_full(name).filter(|(_, _, node)| node.present).map(|(id, ..)| id)
    }

    pub fn find(&self, name: &str) -> Result<NodeId, Refusal> {
        self.present(name).ok_or_else(|| Refusal::new("unknown-node", format!("there is no agent `{name}` in reach")))
    }

    pub fn reserved_for(&self, node: NodeId) -> Option<TaskId> {
        self.reserved_for.get(&self.all[node].name).copied()
    }

    /// Notes that a task enters or leaves a phase. `on_reserved` says whether it runs on reserved resources.
    pub fn book(&mut self, task: TaskId, phase: &Phase, enters: bool, on_reserved: bool) {
        let Some(node) = phase.node() else { return };
        let tasks = self.tasks.entry(node.clone()).or_default();
        if enters {
            tasks.insert(task);
            self.reserved_for.extend(phase.is_pending().then(|| (node.clone(), task)));
            return;
        }
        tasks.remove(&task);
        if phase.is_pending() {
            self.reserved_for.remove(node);
        }
        if phase.is_pending() || on_reserved {
            self.revisit.extend(self.present(node));
        }
    }

    pub fn each_task_on(&self, node: &str) -> impl Iterator<Item = TaskId> {
        self.tasks.get(node).into_iter().flatten().copied()
    }

    pub fn tasks_on(&self, node: &str) -> BTreeSet<TaskId> {
        self.each_task_on(node).collect()
    }
}

impl Capacity {
    /// Takes the cluster as it is now, and asks after every task that should be on it.
    pub(super) fn registered(&mut self, agents: &[Agent], driver: &mut dyn Driver) {
        self.forget_offers();
        self.connected = true;
        (0..self.nodes.all.len()).for_each(|node| self.set_present(node, false));
        agents.iter().for_each(|agent| self.join(agent));
        for task in 0..self.tasks.len() {
            if self.tasks[task].phase.node().is_some_and(|node| self.nodes.present(node).is_none()) {
                self.evict(task, driver);
            }
        }
        self.totals_changed(driver);
        self.chase(0..self.tasks.len(), driver);
    }

    pub(super) fn agent_added(&mut self, agent: &Agent, driver: &mut dyn Driver) {
        self.join(agent);
        self.totals_changed(driver);
        self.await_word(self.nodes.tasks_on(&agent.name), driver);
    }

    pub(super) fn agent_changed(&mut self, agent: &Agent, driver: &mut dyn Driver) {
        self.join(agent);
        let reserving = self.nodes.present(&agent.name).and_then(|node| self.nodes.reserved_for(node));
        if let Some(task) = reserving.filter(|task| !agent.total.contains(&self.shapes[self.batch(*task).shape])) {
            self.evict(task, driver);
        }
        self.totals_changed(driver);
    }

    pub(super) fn agent_lost(&mut self, name: &str, driver: &mut dyn Driver) {
        let Some(node) = self.nodes.present(name) else { return };
        self.take_offers(node);
        self.set_present(node, false);
        self.nodes.tasks_on(name).into_iter().for_each(|task| self.evict(task, driver));
        self.totals_changed(driver);
    }

    fn join(&mut self, agent: &Agent) {
        let partition = self.partition_for(agent.label.as_ref());
        let known = self.nodes.all.get_index_of(&agent.name);
        let id = known.unwrap_or(self.nodes.all.len());
        if known.is_some() {
            self.set_present(id, false);
        }
        let seat = match known.map(|id| &self.nodes.all[id]) {
            Some(node) if node.partition == partition => node.seat,
            _ => self.partitions[partition].vacancies.seat(id),
        };
        let offers = known.map(|id| std::mem::take(&mut self.nodes.all[id].offers)).unwrap_or_default();
        let node = Node {
            name: agent.name.clone(),
            total: agent.total.clone(),
            usable: None,
            partition,
            seat,
            present: false,
            offers,
        };
        self.nodes.all.insert(agent.name.clone(), node);
        self.set_present(id, true);
    }

    fn set_present(&mut self, node: NodeId, present: bool) {
        let node = &mut self.nodes.all[node];
        if std::mem::replace(&mut node.present, present) != present {
            let partition = &mut self.partitions[node.partition];
            partition.total = moved(partition.total, if present { 1 } else { -1 }, pair(extent(&node.total)));
            partition.unranked = true;
            self.changed.insert(node.partition);
        }
    }

    fn evict(&mut self, task: TaskId, driver: &mut dyn Driver) {
        match self.tasks[task].phase.clone() {
            Phase::Reserving { .. } => self.transition(task, Phase::Pending, driver),
            Phase::Launched { node, .. } => self.transition(task, Phase::Away { node }, driver),
            _ => {}
        }
    }

    fn totals_changed(&mut self, driver: &mut dyn Driver) {
        self.activation_due.extend((0..self.tree.queues.len()).filter(|&leaf| self.tree[leaf].applications > 0));
        self.activate_due(driver);
    }
}
