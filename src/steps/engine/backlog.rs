//! Tasks that were asked for and never launched, so that "all of them run" cannot hold of the few that were.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::cluster::Cluster;
use crate::model::{Name, Pattern};
use crate::steps::Configured;

type Waiting = BTreeMap<Name, ()>;

/// Nothing is sorted until it is needed, and by then most tasks have been launched.
pub(crate) struct Backlog {
    scheduler: Arc<dyn Configured>,
    configured: Option<Waiting>,
    requested: Waiting,
    unsorted: Vec<Arc<[Name]>>,
}

fn unlaunched<'a>(names: impl Iterator<Item = &'a Name>, cluster: &Cluster) -> impl Iterator<Item = (Name, ())> {
    names.filter(|name| !cluster.task_names().contains_key(*name)).map(|name| (name.clone(), ()))
}

impl Backlog {
    pub(super) fn new(scheduler: &Arc<dyn Configured>) -> Self {
        Self { scheduler: Arc::clone(scheduler), configured: None, requested: Waiting::new(), unsorted: Vec::new() }
    }

    pub(crate) fn reconfigure(&mut self, scheduler: &Arc<dyn Configured>) {
        (self.scheduler, self.configured) = (Arc::clone(scheduler), None);
    }

    /// Notes the tasks of a request that the scheduler has accepted.
    pub(crate) fn request(&mut self, tasks: &Arc<[Name]>) {
        self.unsorted.extend((!tasks.is_empty()).then(|| Arc::clone(tasks)));
    }

    pub(crate) fn withdraw(&mut self, task: &str, cluster: &Cluster) {
        if !cluster.task_names().contains_key(task) {
            self.sort(cluster);
            self.requested.remove(task);
        }
    }

    fn sort(&mut self, cluster: &Cluster) {
        self.unsorted.drain(..).for_each(|tasks| self.requested.extend(unlaunched(tasks.iter(), cluster)));
    }

    pub(crate) fn matching(&mut self, pattern: &Pattern, cluster: &Cluster) -> Vec<Name> {
        self.sort(cluster);
        let configured =
            self.configured.get_or_insert_with(|| unlaunched(self.scheduler.tasks().iter(), cluster).collect());
        let names = pattern.select(configured).chain(pattern.select(&self.requested)).map(|(name, ())| name);
        unlaunched(names, cluster).map(|(name, ())| name).collect()
    }
}
