//! Children that are kept between cases, because they are slow to start.

use std::sync::Mutex;

use crate::lock::locked;

/// Enough for every job of a run. Past it, the child that has been idle longest is ended.
const MOST_IDLE: usize = 64;

/// The children that no case is using, each with what it was started from. Dropping one ends it.
pub(crate) struct Pool<T>(Mutex<Vec<(String, T)>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Pool<T> {
    pub(crate) fn take(&self, identity: &str) -> Option<T> {
        let mut idle = locked(&self.0);
        idle.iter().rposition(|(known, _)| known == identity).map(|at| idle.remove(at).1)
    }

    pub(crate) fn give_back(&self, identity: String, child: T) {
        let mut idle = locked(&self.0);
        if idle.len() == MOST_IDLE {
            idle.remove(0);
        }
        idle.push((identity, child));
    }

    pub(crate) fn end_all(&self) {
        locked(&self.0).clear();
    }
}
