//! Running counts of a pattern's tasks, for a rule.

use std::collections::btree_map::{BTreeMap, Entry};

use foldhash::HashMap;

use super::{Selector, Stage};
use crate::cluster::{Change, Cluster, Target};
use crate::model::Name;

/// How many of a pattern's tasks are in each class.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Counts {
    pub by_class: BTreeMap<Name, usize>,
    /// How many classes are of each size.
    pub sizes: BTreeMap<usize, usize>,
}

/// Counts one more or one less of a key, and returns the counts before and after.
fn adjust<K: Ord>(counts: &mut BTreeMap<K, usize>, key: K, by: isize) -> [usize; 2] {
    let mut entry = match counts.entry(key) {
        Entry::Occupied(entry) => entry,
        Entry::Vacant(entry) => entry.insert_entry(0),
    };
    let (before, after) = (*entry.get(), entry.get().saturating_add_signed(by));
    if after > 0 {
        entry.insert(after)
    } else {
        entry.remove()
    };
    [before, after]
}

impl Counts {
    fn count(&mut self, class: Name, by: isize) {
        for (size, by) in adjust(&mut self.by_class, class, by).into_iter().zip([-1, 1]).filter(|(size, _)| *size > 0) {
            adjust(&mut self.sizes, size, by);
        }
    }

    /// Counts from scratch.
    pub(crate) fn of(cluster: &Cluster, tasks: &Selector, classify: impl Fn(&Target) -> Option<Name>) -> Self {
        let mut counts = Self::default();
        let classes = tasks.targets(cluster).filter_map(|task| classify(&task));
        classes.for_each(|class| *counts.by_class.entry(class).or_default() += 1);
        counts.by_class.values().for_each(|size| *counts.sizes.entry(*size).or_default() += 1);
        counts
    }
}

#[derive(Default)]
pub(crate) struct RunningCounts {
    /// The class of each name, if it has one.
    classes: HashMap<Name, Name>,
    counts: Counts,
    /// `None` before the first count.
    launches_seen: Option<usize>,
    changes_seen: usize,
}

impl RunningCounts {
    fn review(&mut self, name: &Name, class: Option<Name>) {
        let before = match &class {
            Some(class) => self.classes.insert(name.clone(), class.clone()),
            None => self.classes.remove(name),
        };
        if before != class {
            before.into_iter().for_each(|class| self.counts.count(class, -1));
            class.into_iter().for_each(|class| self.counts.count(class, 1));
        }
    }

    /// Counts the tasks of a wild pattern by class. The stage must keep a journal, and the selector must stay the same.
    pub(crate) fn update(
        &mut self,
        stage: &Stage,
        tasks: &Selector,
        classify: impl Fn(&Target) -> Option<Name>,
    ) -> &Counts {
        let (cluster, journal) = (stage.cluster(), stage.journal.as_deref().unwrap_or_default());
        let changes = &journal[std::mem::replace(&mut self.changes_seen, journal.len())..];
        let Some(seen) = self.launches_seen.replace(cluster.tasks().len()) else {
            tasks.targets(cluster).for_each(|task| self.review(&task.label, classify(&task)));
            return &self.counts;
        };
        // A launch that the cluster refused is no change, so new tasks are found by their number.
        let changed =
            changes.iter().filter_map(|change| if let Change::Task(task) = change { Some(*task) } else { None });
        for task in (seen..cluster.tasks().len()).chain(changed) {
            let record = &cluster.tasks()[task];
            // Only a task that has ended can have been asked for again.
            match record.has_its_name && tasks.pattern.matches(&record.name) {
                true if record.is_active() && !record.retired => {
                    self.review(&record.name, classify(&cluster.launch_target(task)))
                }
                true => self.review(&record.name, cluster.in_patterns(&record.name).and_then(|task| classify(&task))),
                false => {}
            }
        }
        let requested =
            changes.iter().flat_map(|change| if let Change::Requested(names) = change { &names[..] } else { &[] });
        for name in requested.filter(|name| tasks.pattern.matches(name)) {
            self.review(name, cluster.in_patterns(name).and_then(|task| classify(&task)));
        }
        &self.counts
    }
}
