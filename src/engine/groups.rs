//! Names that stand for all the tasks of one owner, such as `deployment/web`.

use std::sync::{Arc, Mutex, PoisonError};

use crate::lock::locked;
use crate::model::{Members, Name, Pattern};

/// The groups that a case mentions. Its back end fills them as it makes tasks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Groups {
    /// The one spelling of a group's name, or `None` for any other name.
    spelling: Option<fn(&str) -> Option<Name>>,
    members: Arc<Mutex<foldhash::HashMap<Name, Members>>>,
}

impl Groups {
    pub(super) fn new(spelling: Option<fn(&str) -> Option<Name>>) -> Self {
        Self { spelling, ..Self::default() }
    }

    /// Makes a pattern that names a group stand for its members.
    pub(super) fn widen(&self, pattern: &mut Pattern) {
        if let Some(group) = self.spelling.filter(|_| !pattern.is_wild()).and_then(|spell| spell(pattern.text())) {
            let mut members = locked(&self.members);
            pattern.add_group(Arc::clone(members.entry(group).or_default()));
        }
    }

    #[cfg(feature = "kubernetes")]
    pub(crate) fn add(&self, group: &str, task: &Name) {
        if let Some(members) = locked(&self.members).get(group) {
            members.write().unwrap_or_else(PoisonError::into_inner).insert(task.clone());
        }
    }
}
