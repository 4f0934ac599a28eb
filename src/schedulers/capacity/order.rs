//! Applications in submission order, grouped so that a search tries each kind of ask once.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::ledger::Extent;
use super::work::{AppId, TaskId, UserId};

/// The least of some sizes in each resource: if that does not fit, none of them does.
#[derive(Default)]
pub struct Floor([BTreeMap<i128, usize>; 4]);

impl Floor {
    pub fn get(&self) -> Option<Extent> {
        let least = |resource: usize| self.0[resource].first_key_value().map(|(amount, _)| *amount);
        Some([least(0)?, least(1)?, least(2)?, least(3)?])
    }

    pub fn insert(&mut self, size: Extent) {
        for (counts, amount) in self.0.iter_mut().zip(size) {
            *counts.entry(amount).or_default() += 1;
        }
    }

    pub fn remove(&mut self, size: Extent) {
        for (counts, amount) in self.0.iter_mut().zip(size) {
            match counts.entry(amount) {
                Entry::Occupied(count) if *count.get() == 1 => drop(count.remove()),
                entry => drop(entry.and_modify(|count| *count -= 1)),
            }
        }
    }
}

/// All that decides whether a task is acceptable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ask {
    /// The size, as an index into the scheduler's distinct sizes.
    pub shape: usize,
    /// `None` in a queue where users have no limit.
    pub user: Option<UserId>,
    /// The task, if it has reserved a node and so is charged already.
    pub reserving: Option<TaskId>,
    pub extent: Extent,
}

#[derive(Default)]
pub struct ServiceOrder {
    members: BTreeSet<(Ask, AppId)>,
    /// The oldest application with each ask.
    fronts: BTreeMap<AppId, Ask>,
    floor: Floor,
}

impl ServiceOrder {
    pub fn floor(&self) -> Option<Extent> {
        self.floor.get()
    }

    /// The oldest application with each ask, oldest first, from `start` on.
    pub fn fronts(&self, start: AppId) -> impl Iterator<Item = (AppId, &Ask)> {
        self.fronts.range(start..).map(|(app, ask)| (*app, ask))
    }

    pub fn apps(&self) -> impl Iterator<Item = AppId> {
        self.members.iter().map(|(_, app)| *app)
    }

    pub fn insert(&mut self, app: AppId, ask: Ask) {
        let front = self.front(ask);
        self.members.insert((ask, app));
        match front {
            Some(front) if front < app => return,
            Some(front) => drop(self.fronts.remove(&front)),
            None => self.floor.insert(ask.extent),
        }
        self.fronts.insert(app, ask);
    }

    pub fn remove(&mut self, app: AppId, ask: Ask) {
        self.members.remove(&(ask, app));
        if self.fronts.remove(&app).is_some() {
            match self.front(ask) {
                Some(next) => drop(self.fronts.insert(next, ask)),
                None => self.floor.remove(ask.extent),
            }
        }
    }

    fn front(&self, ask: Ask) -> Option<AppId> {
        self.members.range((ask, 0)..=(ask, AppId::MAX)).next().map(|(_, app)| *app)
    }
}
