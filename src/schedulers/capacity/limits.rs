//! The limits inside a leaf: on each user, and on application masters.

use super::Capacity;
use super::exact::Exact;
use super::ledger::{Counter, Pair, moved, pair};
use super::partition::Partition;
use super::steps::AppState;
use super::tree::{QueueId, Tree};
use super::work::AppId;
use crate::Driver;

fn at_least_one(count: usize) -> Exact {
    Exact::from(count.max(1) as i128)
}

impl Partition {
    /// A user who holds no more than this gets another task. `uncharged` is what an asking user's task
    /// holds by a reservation, if it is that task which is tested.
    pub fn user_limit(&self, tree: &Tree, leaf: QueueId, uncharged: Pair) -> Pair {
        let settings = &tree[leaf].settings;
        let used = moved(self.counter(leaf, Counter::Used), -1, uncharged);
        let used_by_asking = moved(self.shares[leaf].used_by_asking, -1, uncharged);
        self.rules.bound(|resource| {
            let min = self.rules.min[resource];
            let (base, ceiling) =
                (self.guarantee(leaf, resource).max(min.into()), self.user_ceiling(tree, leaf, resource));
            let consumed = Exact::from(used[resource]).up(min);
            let current = if consumed < base { base } else { consumed.plus(&min.into()) };
            let even = Exact::from(used_by_asking[resource] + min).over(&at_least_one(tree[leaf].asking_users));
            even.max(current.times(&settings.min_user_share.into())).min(ceiling).up(min)
        })
    }

    /// The most that the user limit can come to, however much the leaf grows.
    pub fn user_ceiling(&self, tree: &Tree, leaf: QueueId, resource: usize) -> Exact {
        let guarantee = self.guarantee(leaf, resource);
        match tree[leaf].settings.user_limit_factor {
            Some(factor) if !guarantee.is_zero() => {
                guarantee.max(self.rules.min[resource].into()).times(&factor.into())
            }
            _ => self.limit(leaf, resource),
        }
    }

    pub fn am_limit(&self, tree: &Tree, leaf: QueueId) -> Pair {
        self.rules.bound(|resource| {
            let guarantee = self.guarantee(leaf, resource);
            let base = if self.is_default { guarantee.max(self.limit(leaf, resource)) } else { guarantee };
            base.times(&tree[leaf].settings.max_am_share.into()).up(self.rules.min[resource])
        })
    }

    /// The limit on each user's masters: the leaf's own unless it has a `user_limit_factor`.
    pub fn user_am_limit(&self, tree: &Tree, leaf: QueueId) -> Pair {
        let (settings, of_leaf) = (&tree[leaf].settings, self.am_limit(tree, leaf));
        let Some(factor) = settings.user_limit_factor else { return of_leaf };
        let share = Exact::from(settings.min_user_share).max(Exact::ONE.over(&at_least_one(tree[leaf].users)));
        let share = share.times(&settings.max_am_share.into()).times(&factor.into());
        self.rules.bound(|resource| {
            self.guarantee(leaf, resource).times(&share).up(self.rules.min[resource]).min(of_leaf[resource].into())
        })
    }

    /// The first waiting application from `start` on whose master the limits admit.
    fn next_to_activate(&self, tree: &Tree, leaf: QueueId, start: AppId) -> Option<AppId> {
        let waiting = &self.shares[leaf].waiting;
        let floor = waiting.floor()?;
        let am_used = self.counter(leaf, Counter::AmUsed);
        if self.rules.fits(am_used, Pair::default()) {
            return waiting.fronts(start).next().map(|(app, _)| app);
        }
        let room = moved(self.am_limit(tree, leaf), -1, am_used);
        if !self.rules.fits(pair(floor), room) {
            return None;
        }
        let user_limit = self.user_am_limit(tree, leaf);
        let admitted = waiting.fronts(start).find(|(_, ask)| {
            let size = pair(ask.extent);
            self.rules.fits(size, room)
                && ask.user.is_none_or(|user| self.rules.fits(moved(self.user(user).am_used, 1, size), user_limit))
        });
        admitted.map(|(app, _)| app)
    }
}

impl Capacity {
    /// Activates what the master limits now admit, in the leaves where they may have changed.
    pub(super) fn activate_due(&mut self, driver: &mut dyn Driver) {
        while let Some(leaf) = self.activation_due.pop_first() {
            for partition in 0..self.partitions.len() {
                let mut start = 0;
                while let Some(app) = self.partitions[partition].next_to_activate(&self.tree, leaf, start) {
                    self.set_app_state(app, AppState::Active);
                    self.save_app(app, driver);
                    start = app + 1;
                }
            }
        }
    }
}
