//! How much of what a leaf has pending could be placed if there were room. Evicting for the rest would be of no use.

use foldhash::HashMap;

use super::Capacity;
use super::ledger::{Counter, MEM, Pair, moved};
use super::partition::PartitionId;
use super::tree::QueueId;
use super::work::Phase;

impl Capacity {
    /// The memory for each queue; 0 for a parent, or if there is no such partition.
    pub(super) fn placeable(&self, partition: Option<PartitionId>) -> Vec<i128> {
        let mut fits_a_node = HashMap::default();
        let of_queue = |queue: QueueId| match (partition, &self.tree[queue].children) {
            (Some(partition), None) => self.placeable_in(partition, queue, &mut fits_a_node),
            _ => 0,
        };
        (0..self.tree.queues.len()).map(of_queue).collect()
    }

    /// It counts no further than the guarantee, since nothing is evicted for more. `fits_a_node` is by shape.
    fn placeable_in(&self, id: PartitionId, leaf: QueueId, fits_a_node: &mut HashMap<usize, bool>) -> i128 {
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
                let nodes = self.nodes.all.values().filter(|node| node.present && node.partition == id);
                let fits = *fits_a_node
                    .entry(batch.shape)
                    .or_insert_with(|| nodes.clone().any(|node| node.total.contains(&self.shapes[batch.shape])));
                let user_passes = !self.tree[leaf].settings.limits_users() || rules.fits(*held, ceiling);
                if !fits
                    || !user_passes
                    || !rules.fits(moved(placed, 1, batch.size.pair()), limit)
                    || placed[MEM] > guarantee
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
}
