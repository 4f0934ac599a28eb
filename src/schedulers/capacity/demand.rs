//! How much of what a leaf has pending could be placed if there were room. Evicting for the rest would be of no use.

use foldhash::HashMap;

use super::Capacity;
use super::ledger::{Counter, MEM, Pair, moved};
use super::nodes::NodeId;
use super::partition::PartitionId;
use super::tree::QueueId;
use super::work::{Phase, TaskId};
use crate::Resources;

/// What the nodes would have free with all evicted that preemption may take, less what has been placed on paper.
#[derive(Default)]
struct Room {
    /// For the first so many nodes.
    free: Vec<Resources>,
    /// For each shape of task, the first node that may still hold one.
    first: HashMap<usize, NodeId>,
}

impl Capacity {
    /// The memory for each queue; 0 for a parent, or if there is no such partition.
    pub(super) fn placeable(&self, partition: Option<PartitionId>) -> Vec<i128> {
        let mut room = Room::default();
        let of_queue = |queue: QueueId| match (partition, &self.tree[queue].children) {
            (Some(partition), None) => self.placeable_in(partition, queue, &mut room),
            _ => 0,
        };
        (0..self.tree.queues.len()).map(of_queue).collect()
    }

    /// It counts no further than the guarantee, since nothing is evicted for more.
    fn placeable_in(&self, id: PartitionId, leaf: QueueId, room: &mut Room) -> i128 {
        let (partition, rules) = (&self.partitions[id], &self.rules);
        let by_hand = (partition.counter(leaf, Counter::Pending)[MEM] - partition.shares[leaf].pending_memory).max(0);
        let (used, guarantee) = (partition.counter(leaf, Counter::Used), partition.guarantee(leaf, MEM).floor());
        if used[MEM] > guarantee || partition.shares[leaf].asks.floor().is_none() {
            return by_hand;
        }
        let limit = rules.bound(|resource| partition.limit(leaf, resource));
        let ceiling =
            rules.bound(|resource| partition.user_ceiling(&self.tree, leaf, resource).up(rules.min[resource]));
        let (mut placed, mut by_user) = (used, HashMap::<_, Pair>::default());
        for app in partition.shares[leaf].asks.apps().map(|app| &self.apps[app]) {
            let held = by_user.entry(app.user).or_insert_with(|| partition.user(app.user).used);
            let tasks = app.pending.range((id, 0)..(id + 1, 0)).map(|(_, task)| *task);
            // An application's later tasks wait behind one that cannot be placed.
            for batch in tasks.filter(|task| self.tasks[*task].phase == Phase::Pending).map(|task| self.batch(task)) {
                let user_passes = !self.tree[leaf].settings.limits_users() || rules.fits(*held, ceiling);
                if !user_passes
                    || !rules.fits(moved(placed, 1, batch.size.pair()), limit)
                    || placed[MEM] > guarantee
                    || !self.take_room(id, batch.shape, room)
                {
                    break;
                }
                (placed, *held) = (moved(placed, 1, batch.size.pair()), moved(*held, 1, batch.size.pair()));
            }
            if placed[MEM] > guarantee {
                break;
            }
        }
        placed[MEM] - used[MEM] + by_hand
    }

    fn take_room(&self, partition: PartitionId, shape: usize, room: &mut Room) -> bool {
        let first = room.first.entry(shape).or_default();
        while let Some((_, node)) = self.nodes.all.get_index(*first) {
            if *first == room.free.len() {
                let is_there = node.present && node.partition == partition;
                let mut free = node.usable.as_ref().unwrap_or(&node.total).clone();
                let staying = self.nodes.each_task_on(&node.name).filter(|task| is_there && self.stays(*task));
                staying.for_each(|task| free -= &self.shapes[self.batch(task).shape]);
                room.free.push(if is_there { free } else { Resources::default() });
            }
            if room.free[*first].contains(&self.shapes[shape]) {
                room.free[*first] -= &self.shapes[shape];
                return true;
            }
            *first += 1;
        }
        false
    }

    /// Whether a task holds its place on a node whatever preemption does.
    fn stays(&self, task: TaskId) -> bool {
        let (app, partition) = (self.app_of(task), &self.partitions[self.batch(task).partition]);
        let is_borrowing =
            partition.counter(app.queue, Counter::Used)[MEM] > partition.guarantee(app.queue, MEM).floor();
        !matches!(self.tasks[task].phase, Phase::Away { .. }) && (app.master == Some(task) || !is_borrowing)
    }

    /// Learns from an offer how much of a node is there for this scheduler.
    pub(super) fn note_usable(&mut self, node: NodeId) {
        let known = &self.nodes.all[node];
        if self.rules.preemption.is_none() || known.usable.as_ref().is_some_and(|usable| *usable == known.total) {
            return;
        }
        let mut seen = Resources::default();
        known.offers.iter().for_each(|offer| seen += &offer.resources.total());
        let launched = self.nodes.each_task_on(&known.name).filter(|task| self.tasks[*task].phase.is_launched());
        launched.for_each(|task| seen += &self.shapes[self.batch(task).shape]);
        if known.total.contains(&seen) && known.usable.as_ref().is_none_or(|usable| !usable.contains(&seen)) {
            self.nodes.all[node].usable = Some(seen);
        }
    }
}
