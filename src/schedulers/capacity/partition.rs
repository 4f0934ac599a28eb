//! One label's agents: each queue's entitlement and usage there, and the order in which queues are served.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::config::Rules;
use super::exact::Exact;
use super::ledger::{Counter, Extent, Ledger, Pair, Tally, moved, pair};
use super::order::{Floor, ServiceOrder};
use super::tree::{QueueId, ROOT, Tree};
use super::vacancies::Vacancies;
use super::work::{AppId, TaskId, UserId};
use crate::Fraction;

pub type PartitionId = usize;

/// The partition of the agents without a label.
pub const DEFAULT: PartitionId = 0;

/// A queue's shares of its parent.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entitlement {
    pub capacity: Fraction,
    pub max: Fraction,
}

impl Entitlement {
    pub fn with(self, capacity: Option<Fraction>, max: Option<Fraction>) -> Self {
        Self { capacity: capacity.unwrap_or(self.capacity), max: max.unwrap_or(self.max) }
    }
}

impl Default for Entitlement {
    fn default() -> Self {
        Self { capacity: Fraction::ZERO, max: Fraction::ONE }
    }
}

/// A queue's place among its siblings: the least comes first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    unguaranteed: bool,
    served: Exact,
    capacity: Reverse<Exact>,
    added: Option<usize>,
    pub queue: QueueId,
}

/// One queue in one partition.
pub struct Share {
    pub entitlement: Entitlement,
    pub abs_capacity: Exact,
    pub abs_max: Exact,
    pub ledger: Ledger,
    /// Its rank and its smallest ask, while it may have a task that its limit admits.
    listing: Option<(Rank, Extent)>,
    /// A parent's children that have a listing.
    pub contenders: BTreeSet<Rank>,
    contenders_floor: Floor,
    /// What a leaf's active applications ask for next.
    pub asks: ServiceOrder,
    /// The masters of a leaf's waiting applications.
    pub waiting: ServiceOrder,
    /// The memory of a leaf's pending tasks, without what a spec has put in by hand.
    pub pending_memory: i128,
    /// What the users who ask for more use.
    pub used_by_asking: Pair,
    /// The tasks that have reserved a node, oldest reservation first.
    pub reserving: BTreeMap<u64, TaskId>,
    /// The tasks that preemption may pick, in reverse order. Empty if it is off.
    pub preemptible: BTreeMap<(AppId, u64), TaskId>,
}

impl Default for Share {
    fn default() -> Self {
        Self {
            entitlement: Entitlement::default(),
            abs_capacity: Exact::ZERO,
            abs_max: Exact::ONE,
            ledger: Ledger::default(),
            listing: None,
            contenders: BTreeSet::new(),
            contenders_floor: Floor::default(),
            asks: ServiceOrder::default(),
            waiting: ServiceOrder::default(),
            pending_memory: 0,
            used_by_asking: Pair::default(),
            reserving: BTreeMap::new(),
            preemptible: BTreeMap::new(),
        }
    }
}

impl Share {
    pub fn floor(&self) -> Option<Extent> {
        self.listing.as_ref().map(|(_, floor)| *floor)
    }
}

#[derive(Clone, Copy, Default)]
pub struct UserUsage {
    pub used: Pair,
    pub am_used: Pair,
}

pub struct Partition {
    pub rules: Rules,
    pub is_default: bool,
    pub total: Pair,
    /// By queue.
    pub shares: Vec<Share>,
    pub users: HashMap<UserId, UserUsage>,
    pub vacancies: Vacancies,
    /// Whether the total or an entitlement changed since the queues were ranked.
    pub unranked: bool,
}

impl Partition {
    pub fn new(rules: Rules, is_default: bool, queues: usize) -> Self {
        let mut shares: Vec<_> = std::iter::repeat_with(Share::default).take(queues).collect();
        shares[ROOT].entitlement.capacity = Fraction::ONE;
        shares[ROOT].abs_capacity = Exact::ONE;
        let (users, vacancies) = Default::default();
        Self { rules, is_default, total: Pair::default(), shares, users, vacancies, unranked: false }
    }

    /// Works out a queue's absolute shares from its parent's.
    pub fn derive(&mut self, tree: &Tree, queue: QueueId) {
        let Some(parent) = tree[queue].parent else { return };
        let Entitlement { capacity, max } = self.shares[queue].entitlement;
        self.shares[queue].abs_capacity = self.shares[parent].abs_capacity.times(&capacity.into());
        self.shares[queue].abs_max = self.shares[parent].abs_max.times(&max.into());
        self.unranked = true;
    }

    pub fn guarantee(&self, queue: QueueId, resource: usize) -> Exact {
        self.shares[queue].abs_capacity.times(&self.total[resource].into())
    }

    pub fn limit(&self, queue: QueueId, resource: usize) -> Exact {
        self.shares[queue].abs_max.times(&self.total[resource].into()).down(self.rules.min[resource])
    }

    pub fn counter(&self, queue: QueueId, counter: Counter) -> Pair {
        self.shares[queue].ledger[counter].pair()
    }

    /// What the queue's own limit still admits; negative if it is above it.
    pub fn headroom(&self, queue: QueueId) -> Pair {
        moved(self.rules.bound(|resource| self.limit(queue, resource)), -1, self.counter(queue, Counter::Used))
    }

    /// Whether a task of the queue, of at least `floor`, could be within `headroom`. One that has reserved a
    /// node is charged already.
    pub fn may_admit(&self, queue: QueueId, floor: Extent, headroom: Pair) -> bool {
        self.rules.fits(pair(floor), moved(headroom, 1, self.counter(queue, Counter::Reserved)))
    }

    /// The share of the partition that the queue uses.
    pub fn used_share(&self, queue: QueueId) -> Exact {
        let used = self.counter(queue, Counter::Used);
        let present = (0..self.rules.counted).filter(|&resource| self.total[resource] > 0);
        present.map(|resource| Exact::ratio(used[resource], self.total[resource])).max().unwrap_or(Exact::ZERO)
    }

    pub fn user(&self, user: UserId) -> UserUsage {
        self.users.get(&user).copied().unwrap_or_default()
    }

    /// Adds `times` x `amount` to a counter of a leaf and of its ancestors.
    pub fn charge(&mut self, tree: &Tree, leaf: QueueId, counter: Counter, times: i128, amount: &Tally) {
        for queue in tree.lineage(leaf) {
            self.shares[queue].ledger[counter].add(times, amount);
        }
        // A spec may have taken out by hand what a task now gives back.
        if self.shares[leaf].ledger[counter].is_negative_in(amount) {
            let shortfall = self.shares[leaf].ledger[counter].shortfall();
            self.charge(tree, leaf, counter, -1, &shortfall);
        }
    }

    /// Brings the order of service up to date after a change in a leaf.
    pub fn rank(&mut self, tree: &Tree, leaf: QueueId) {
        self.rank_with(tree, leaf, self.shares[leaf].asks.floor());
    }

    /// Leaves a leaf out of searches until it next changes.
    pub fn set_aside(&mut self, tree: &Tree, leaf: QueueId) {
        self.rank_with(tree, leaf, None);
    }

    pub fn rank_all(&mut self, tree: &Tree) {
        if std::mem::take(&mut self.unranked) {
            for leaf in 0..self.shares.len() {
                if self.shares[leaf].asks.floor().is_some() {
                    self.rank(tree, leaf);
                }
            }
        }
    }

    fn rank_with(&mut self, tree: &Tree, leaf: QueueId, mut floor: Option<Extent>) {
        for queue in tree.lineage(leaf) {
            let admitted = floor.filter(|floor| self.may_admit(queue, *floor, self.headroom(queue)));
            let new = admitted.map(|floor| (self.rank_of(tree, queue), floor));
            let old = std::mem::replace(&mut self.shares[queue].listing, new.clone());
            let Some(parent) = tree[queue].parent else { return };
            let parent = &mut self.shares[parent];
            let old_floor = old.map(|(rank, floor)| {
                parent.contenders.remove(&rank);
                floor
            });
            parent.contenders.extend(new.map(|(rank, _)| rank));
            if old_floor != admitted {
                admitted.into_iter().for_each(|floor| parent.contenders_floor.insert(floor));
                old_floor.into_iter().for_each(|floor| parent.contenders_floor.remove(floor));
            }
            floor = parent.contenders_floor.get();
        }
    }

    fn rank_of(&self, tree: &Tree, queue: QueueId) -> Rank {
        let unguaranteed = self.shares[queue].abs_capacity.is_zero();
        // Siblings have the parent's factor in common, so their own capacities order them as the absolute ones do.
        let capacity = if unguaranteed { Exact::ONE } else { self.shares[queue].entitlement.capacity.into() };
        let served = self.used_share(queue).over(&capacity);
        Rank { unguaranteed, served, capacity: Reverse(capacity), added: tree[queue].added, queue }
    }
}
