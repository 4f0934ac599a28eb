//! Finding a launch by its id.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::{TaskIndex, TaskRecord};

/// The latest launch under each id. The ids stay in the tasks' records, which keeps the table small enough for a cache.
#[derive(Default)]
pub(crate) struct TaskIds {
    table: HashTable<u32>,
    hasher: RandomState,
}

impl TaskIds {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self { table: HashTable::with_capacity(capacity), hasher: RandomState::default() }
    }

    pub(super) fn get(&self, id: &str, tasks: &[TaskRecord]) -> Option<TaskIndex> {
        self.table.find(self.hasher.hash_one(id), |task| tasks[*task as usize].id == id).map(|task| *task as usize)
    }

    /// Gives a launch its id, and returns the one that had it.
    pub(super) fn insert(&mut self, task: TaskIndex, tasks: &[TaskRecord]) -> Option<TaskIndex> {
        let id_of = |task: &u32| tasks[*task as usize].id.as_str();
        let (id, hash) = (tasks[task].id.as_str(), |id: &str| self.hasher.hash_one(id));
        match self.table.entry(hash(id), |other| id_of(other) == id, |other| hash(id_of(other))) {
            Entry::Occupied(mut earlier) => Some(std::mem::replace(earlier.get_mut(), task as u32) as usize),
            Entry::Vacant(place) => {
                place.insert(task as u32);
                None
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    pub(super) fn tasks(&self) -> impl Iterator<Item = TaskIndex> {
        self.table.iter().map(|task| *task as usize)
    }
}
