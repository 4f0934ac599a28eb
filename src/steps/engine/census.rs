//! What a rule under `always` keeps from move to move, so that it costs time for the tasks and agents that changed and
//! not for all.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Selector, Stage};
use crate::cluster::{AgentIndex, Cluster, TaskIndex};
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
    let before = counts.remove(&key).unwrap_or_default();
    let after = before.saturating_add_signed(by);
    counts.extend((after > 0).then_some((key, after)));
    [before, after]
}

impl Counts {
    fn count(&mut self, class: Name, by: isize) {
        for (size, by) in adjust(&mut self.by_class, class, by).into_iter().zip([-1, 1]).filter(|(size, _)| *size > 0) {
            adjust(&mut self.sizes, size, by);
        }
    }

    /// Counts from scratch.
    pub(crate) fn of(
        cluster: &Cluster,
        tasks: &Selector,
        classify: impl Fn(&Cluster, TaskIndex) -> Option<Name>,
    ) -> Self {
        let mut counts = Self::default();
        let classes = tasks.tasks(cluster).into_iter().filter_map(|task| classify(cluster, task));
        classes.for_each(|class| *counts.by_class.entry(class).or_default() += 1);
        counts.by_class.values().for_each(|size| *counts.sizes.entry(*size).or_default() += 1);
        counts
    }
}

#[derive(Default)]
pub(super) struct Census {
    /// The class of each name's latest launch, if it has one.
    classes: HashMap<Name, Name>,
    counts: Counts,
    launches_seen: usize,
    /// A figure of the agents, and how many changes to them it has seen.
    of_agents: Option<(usize, u64)>,
}

impl Census {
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
}

fn key(tasks: &Selector) -> usize {
    std::ptr::from_ref(tasks).addr()
}

impl Stage {
    /// Counts the tasks of a wild pattern by class. It must be called after every move, with the same selector.
    pub(crate) fn census(
        &mut self,
        tasks: &Selector,
        classify: impl Fn(&Cluster, TaskIndex) -> Option<Name>,
    ) -> &Counts {
        let (cluster, census) = (&self.world.cluster, self.censuses.entry(key(tasks)).or_default());
        let launched = std::mem::replace(&mut census.launches_seen, cluster.tasks().len())..cluster.tasks().len();
        for name in launched.chain(self.changed_tasks.iter().copied()).map(|task| &cluster.tasks()[task].name) {
            if tasks.pattern.matches(name) {
                census.review(name, classify(cluster, cluster.task_names()[name]));
            }
        }
        // Every debug run checks the shortcut against a full count, where that is cheap.
        if cfg!(debug_assertions) && cluster.tasks().len() < 100 {
            assert_eq!(census.counts, Counts::of(cluster, tasks, classify), "a change to a task went unreported");
        }
        &census.counts
    }

    /// The agents of a wild pattern that a rule must look at: all at first, and then those that the move has changed.
    /// It must be called after every move, with the same selector.
    pub(crate) fn agents_to_review(&mut self, agents: &Selector) -> Vec<AgentIndex> {
        let cluster = &self.world.cluster;
        let mut review = match self.censuses.insert(key(agents), Census::default()) {
            None => Vec::from_iter(0..cluster.agents().len()),
            Some(_) => self.changed_agents.clone(),
        };
        review.retain(|agent| agents.pattern.matches(&cluster.agents()[*agent].info.name));
        review.sort_unstable();
        review.dedup();
        review
    }

    /// A figure of the agents for the rule that has this selector, worked out again only when one has changed.
    pub(crate) fn agent_census(&mut self, tasks: &Selector, figure: impl FnOnce(&Cluster) -> usize) -> usize {
        let (cluster, known) = (&self.world.cluster, &mut self.censuses.entry(key(tasks)).or_default().of_agents);
        known.take_if(|(_, seen)| *seen != self.agent_changes);
        known.get_or_insert_with(|| (figure(cluster), self.agent_changes)).0
    }
}
