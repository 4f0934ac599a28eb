//! Counts of the tasks that match a pattern, kept up to date from move to move, so that a rule under `always` costs
//! time for the tasks that changed and not for all.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Selector, Stage};
use crate::cluster::{Cluster, TaskIndex};
use crate::model::Name;

/// The classes of a pattern's tasks, and how many are in each.
pub(crate) type Counts = BTreeMap<Name, usize>;

#[derive(Default)]
pub(super) struct Census {
    /// The class of each name's latest launch, if it has one.
    classes: HashMap<Name, Name>,
    counts: Counts,
    launches_seen: usize,
}

impl Census {
    fn review(&mut self, name: &Name, class: Option<Name>) {
        let before = match class {
            Some(class) => {
                *self.counts.entry(class.clone()).or_default() += 1;
                self.classes.insert(name.clone(), class)
            }
            None => self.classes.remove(name),
        };
        if let Some(std::collections::btree_map::Entry::Occupied(mut count)) = before.map(|it| self.counts.entry(it)) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

impl Stage {
    /// Counts the tasks of a wild pattern by class. It must be called after every move, with the same selector.
    pub(crate) fn census(
        &mut self,
        tasks: &Selector,
        classify: impl Fn(&Cluster, TaskIndex) -> Option<Name>,
    ) -> &Counts {
        let (cluster, census) =
            (&self.world.cluster, self.censuses.entry(std::ptr::from_ref(tasks).addr()).or_default());
        let launched = std::mem::replace(&mut census.launches_seen, cluster.tasks().len())..cluster.tasks().len();
        for name in launched.chain(self.changed_tasks.iter().copied()).map(|task| &cluster.tasks()[task].name) {
            if tasks.pattern.matches(name) {
                census.review(name, classify(cluster, cluster.task_names()[name]));
            }
        }
        // Every debug run checks the shortcut against a full count, where that is cheap.
        if cfg!(debug_assertions) && cluster.tasks().len() < 100 {
            let mut full = Counts::new();
            tasks
                .tasks(cluster)
                .into_iter()
                .filter_map(|task| classify(cluster, task))
                .for_each(|it| *full.entry(it).or_default() += 1);
            assert_eq!(census.counts, full, "a change to a task went unreported");
        }
        &census.counts
    }
}
