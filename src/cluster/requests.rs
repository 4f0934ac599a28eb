//! Tasks that were asked for and have not been launched.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::{Change, Cluster, Target, TaskIndex};
use crate::model::{Name, Pattern};

/// What asked for a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Nothing in the spec: the scheduler made it up.
    #[default]
    Scheduler,
    Configuration,
    /// The scheduler's step of this number. With `may_be_job`, the name may stand for tasks that are named after it.
    Step {
        number: u16,
        may_be_job: bool,
    },
}

impl Origin {
    fn may_be_job(self) -> bool {
        matches!(self, Self::Step { may_be_job: true, .. })
    }
}

/// What follows a job's name in those of its tasks, as in `train-0`.
const JOB_SEPARATORS: [char; 7] = ['-', '.', '_', '/', ':', '#', '['];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TaskRequest {
    pub time: Duration,
    /// Its place in the order of asking.
    pub number: u32,
    pub origin: Origin,
    /// It was taken back before its launch.
    pub withdrawn: bool,
    /// It stands in for a task that was disrupted.
    pub is_replacement: bool,
}

pub(super) type Requests = BTreeMap<Name, TaskRequest>;

impl Cluster {
    /// Notes tasks that the scheduler has taken on. It has made the launches from `first_launch` on since it was asked.
    pub(crate) fn request(&mut self, names: &Arc<[Name]>, origin: Origin, first_launch: TaskIndex) {
        let may_be_job = origin.may_be_job();
        self.may_have_jobs |= may_be_job;
        let mut waiting = Vec::with_capacity(names.len());
        for name in names.iter() {
            let request = TaskRequest { time: self.now, number: self.requests_made, origin, ..TaskRequest::default() };
            self.requests_made = self.requests_made.wrapping_add(1);
            match self.task_names.get(name).map(|task| (*task, &self.tasks[*task])) {
                Some((task, _)) if task >= first_launch => self.tasks[task].request = request,
                // Another step that names a task, such as one that cancels it, does not ask for it again.
                Some((_, launch)) if launch.is_active() || launch.request.origin != origin => {}
                Some(_) if origin == Origin::Configuration => {}
                _ if self.requests.get(name).is_some_and(|it| !it.withdrawn || it.origin != origin) => {}
                _ if may_be_job && self.has_launched_job(name) => {}
                _ => waiting.push((name.clone(), request)),
            }
        }
        // Building a map whole is much faster than inserting, but appending costs the size of both.
        match waiting.len() > self.requests.len() {
            true => self.requests.append(&mut waiting.into_iter().collect()),
            false => self.requests.extend(waiting),
        }
        self.log(Change::Requested(Arc::clone(names)));
    }

    /// Takes the tasks of a new configuration, and withdraws those that only an earlier one asked for.
    pub(crate) fn configure(&mut self, names: Vec<Name>) {
        let kept: foldhash::HashSet<_> = names.iter().filter(|_| !self.requests.is_empty()).collect();
        let configured = self.requests.iter().filter(|(_, request)| request.origin == Origin::Configuration);
        let dropped: Vec<_> = configured.map(|(name, _)| name).filter(|name| !kept.contains(name)).cloned().collect();
        dropped.iter().for_each(|name| self.withdraw_request(name));
        if !names.is_empty() {
            self.request(&names.into(), Origin::Configuration, self.tasks.len());
        }
    }

    /// Does nothing if the task is not waiting for its launch.
    pub(crate) fn withdraw_request(&mut self, name: &Name) {
        if let Some(request) = self.requests.get_mut(name).filter(|request| !request.withdrawn) {
            request.withdrawn = true;
            self.log(Change::Requested([name.clone()].into()));
        }
    }

    /// Takes a task out of all patterns.
    #[cfg(feature = "kubernetes")]
    pub(crate) fn retire(&mut self, name: &Name) {
        self.withdraw_request(name);
        if let Some(&task) = self.task_names.get(name) {
            self.tasks[task].retired = true;
            self.log(Change::Task(task));
        }
    }

    /// Whether a task that matches waits, or was withdrawn while it waited.
    pub(crate) fn has_request(&self, pattern: &Pattern) -> bool {
        pattern.occurs_in(&self.requests)
    }

    /// The request for a task, if no launch has answered it.
    pub(crate) fn open_request(&self, name: &str) -> Option<&TaskRequest> {
        self.requests.get(name)
    }

    #[cfg(feature = "kubernetes")]
    pub(crate) fn mark_as_replacement(&mut self, name: &str) {
        self.requests.get_mut(name).into_iter().for_each(|request| request.is_replacement = true);
    }

    /// What a pattern sees under a name: its request while that waits, or else its latest launch.
    pub(crate) fn in_patterns(&self, name: &Name) -> Option<Target> {
        match self.open_request(name) {
            Some(request) if !request.withdrawn => Some(Target::unlaunched(name)),
            _ => self
                .task_names
                .get(name)
                .filter(|task| !self.tasks[**task].retired)
                .map(|task| self.launch_target(*task)),
        }
    }

    /// The matching tasks that wait for their launch.
    pub(crate) fn pending<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = &'a Name> {
        pattern.select(&self.requests).filter(|(_, request)| !request.withdrawn).map(|(name, _)| name)
    }

    /// Takes the request that a launch answers. For a task that the scheduler made up, that may be its job's.
    pub(super) fn answer_request(&mut self, name: &Name) -> TaskRequest {
        if let Some(request) = self.requests.remove(name) {
            return request;
        }
        for job in name.match_indices(JOB_SEPARATORS).filter(|_| self.may_have_jobs).map(|(end, _)| &name[..end]) {
            if self.requests.get(job).is_some_and(|request| request.origin.may_be_job()) {
                self.changes
                    .list
                    .extend(self.requests.remove_entry(job).map(|(job, _)| Change::Requested([job].into())));
            }
        }
        let origin = self.task_names.get(name).map(|earlier| self.tasks[*earlier].request.origin).unwrap_or_default();
        TaskRequest { time: self.now, origin, ..TaskRequest::default() }
    }

    fn has_launched_job(&self, job: &str) -> bool {
        JOB_SEPARATORS.iter().any(|separator| {
            let tasks = Pattern::new(format!("{job}{separator}*"));
            tasks.select(&self.task_names).any(|(_, task)| self.tasks[*task].request.origin == Origin::Scheduler)
        })
    }
}
