//! One heartbeat: which task, if any, a node gets next.

use super::Capacity;
use super::ledger::{Extent, Pair, covers, extent, moved, pair};
use super::nodes::NodeId;
use super::order::Ask;
use super::partition::Partition;
use super::tree::{QueueId, ROOT};
use super::work::{AppId, Phase, TaskId};
use crate::{Driver, Resources};

/// A node's free space, and what has been placed on it but not launched yet.
pub struct Visit {
    pub node: NodeId,
    pub free: Resources,
    /// Each task, and whether it had reserved this node.
    pub placed: Vec<(TaskId, bool)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Placed,
    Reserved,
    Nothing,
}

/// A search of one partition's queues on behalf of one node.
struct Search<'a> {
    scheduler: &'a Capacity,
    partition: &'a Partition,
    free: &'a Resources,
    /// The node's whole size, if a task may reserve it.
    reservable: Option<&'a Resources>,
    /// No task that is larger in any resource can win.
    space: Extent,
    /// The leaves that were found to have no task for any node.
    blocked: Vec<QueueId>,
}

impl Search<'_> {
    /// The first application below `queue` with an acceptable task, given what its ancestors still admit.
    fn below(&mut self, queue: QueueId, above: Pair) -> Option<AppId> {
        let partition = self.partition;
        let floor = partition.shares[queue].floor().filter(|floor| covers(self.space, *floor))?;
        let own = partition.headroom(queue);
        let headroom = [own[0].min(above[0]), own[1].min(above[1])];
        if !partition.may_admit(queue, floor, headroom) {
            return None;
        }
        match self.scheduler.tree[queue].children {
            Some(_) => partition.shares[queue].contenders.iter().find_map(|rank| self.below(rank.queue, headroom)),
            None => self.in_leaf(queue, own, headroom),
        }
    }

    fn in_leaf(&mut self, leaf: QueueId, own: Pair, headroom: Pair) -> Option<AppId> {
        let (partition, tree) = (self.partition, &self.scheduler.tree);
        let mut user_limit = None;
        let mut blocked = true;
        for (app, ask) in partition.shares[leaf].asks.fronts(0) {
            // These can be as many as the nodes, and each has a user limit of its own to work out.
            if ask.reserving.is_some() && !covers(extent(self.free), ask.extent) {
                blocked = false;
                continue;
            }
            let size = pair(ask.extent);
            let charged = if ask.reserving.is_some() { size } else { Pair::default() };
            let more = moved(size, -1, charged);
            let user_passes = |user| {
                let limit = match ask.reserving {
                    Some(_) => partition.user_limit(tree, leaf, charged),
                    None => *user_limit.get_or_insert_with(|| partition.user_limit(tree, leaf, charged)),
                };
                partition.rules.fits(moved(partition.user(user).used, -1, charged), limit)
            };
            if partition.rules.fits(more, own) && ask.user.is_none_or(user_passes) {
                if partition.rules.fits(more, headroom) && self.node_takes(ask) {
                    return Some(app);
                }
                blocked = false;
            }
        }
        self.blocked.extend(blocked.then_some(leaf));
        None
    }

    fn node_takes(&self, ask: &Ask) -> bool {
        let size = &self.scheduler.shapes[ask.shape];
        self.free.contains(size) || (ask.reserving.is_none() && self.reservable.is_some_and(|all| all.contains(size)))
    }
}

impl Capacity {
    /// Places or reserves at most one task.
    pub(super) fn heartbeat(&mut self, visit: &mut Visit, driver: &mut dyn Driver) -> Outcome {
        let reserved = self.nodes.reserved_for(visit.node);
        let Some(task) = reserved.or_else(|| self.choose(visit)) else { return Outcome::Nothing };
        let size = &self.shapes[self.batch(task).shape];
        let (node, order) = (self.nodes.all[visit.node].name.clone(), self.next_order);
        let (phase, outcome) = if visit.free.contains(size) {
            visit.free -= size;
            visit.placed.push((task, reserved.is_some()));
            (Phase::Launched { node, order, seen: false, doomed: false }, Outcome::Placed)
        } else if reserved.is_none() {
            (Phase::Reserving { node, order }, Outcome::Reserved)
        } else {
            return Outcome::Nothing;
        };
        self.next_order += 1;
        self.transition(task, phase, driver);
        outcome
    }

    fn choose(&mut self, visit: &Visit) -> Option<TaskId> {
        if !self.rules.fits(self.rules.min, pair(extent(&visit.free))) {
            return None;
        }
        let node = &self.nodes.all[visit.node];
        let id = node.partition;
        self.partitions[id].rank_all(&self.tree);
        let reservable = self.rules.reservations.then_some(&node.total);
        let mut search = Search {
            scheduler: self,
            partition: &self.partitions[id],
            free: &visit.free,
            reservable,
            space: extent(reservable.unwrap_or(&visit.free)),
            blocked: Vec::new(),
        };
        let app = search.below(ROOT, [i128::MAX; 2]);
        for leaf in search.blocked {
            self.partitions[id].set_aside(&self.tree, leaf);
        }
        self.apps[app?].next_from(id).map(|(_, task)| task)
    }
}
