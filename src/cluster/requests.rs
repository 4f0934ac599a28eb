//! Tasks that were asked for and have not been launched.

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
    /// Its place in the order of asking. A relaunch has that of the launch before it.
    pub number: u32,
    pub origin: Origin,
    /// It was taken back before its launch.
    pub withdrawn: bool,
    /// It stands in for a task that was disrupted.
    pub is_replacement: bool,
    /// The number of its queue and its user.
    pub owner: u32,
    /// How long it runs, if that is its own and not a pattern's.
    pub runs_for: Option<Duration>,
}

/// A task's queue and user, as far as they are known.
pub(crate) type Owner = (Option<Name>, Option<Name>);

/// What holds for the tasks that are asked for next.
#[derive(Default)]
pub(crate) struct Terms {
    pub owner: u32,
    pub runs_for: Option<Duration>,
    /// If `Some`, their names are put here.
    pub names: Option<Vec<Name>>,
}

/// A request that was taken back before its launch.
pub(crate) struct Withdrawal {
    pub name: Name,
    pub request: TaskRequest,
    pub time: Duration,
}

impl Cluster {
    /// Notes tasks that the scheduler has taken on. It has made the launches from `first_launch` on since it was asked.
    pub(crate) fn request(&mut self, names: &Arc<[Name]>, origin: Origin, first_launch: TaskIndex) {
        let may_be_job = origin.may_be_job();
        self.may_have_jobs |= may_be_job;
        let (owner, runs_for) = (self.terms.owner, self.terms.runs_for);
        self.requests.reserve(names.len());
        self.terms.names.iter_mut().for_each(|noted| noted.extend_from_slice(names));
        for name in names.iter() {
            let request = TaskRequest {
                time: self.now,
                number: self.requests_made,
                origin,
                owner,
                runs_for,
                ..TaskRequest::default()
            };
            self.requests_made = self.requests_made.wrapping_add(1);
            match self.task_names.get(name).map(|task| (*task, &self.tasks[*task])) {
                Some((task, launch)) if task >= first_launch => {
                    self.made_up_tasks -=
                        usize::from(launch.request.origin == Origin::Scheduler && self.made_up_tasks > 0);
                    self.tasks[task].request = request;
                }
                // Another step that names a task, such as one that cancels it, does not ask for it again.
                Some((_, launch)) if launch.is_active() || launch.request.origin != origin => {}
                Some(_) if origin == Origin::Configuration => {}
                _ if self.requests.get(name).is_some_and(|it| !it.withdrawn || it.origin != origin) => {}
                _ if may_be_job && self.made_up_tasks > 0 && self.tasks_of_job(name).next().is_some() => {}
                _ => {
                    self.requests.insert(name.clone(), request);
                    self.pending_count += 1;
                }
            }
        }
        self.log(Change::Requested(Arc::clone(names)));
    }

    /// Takes the tasks of a new configuration, and withdraws those that only an earlier one asked for.
    pub(crate) fn configure(&mut self, names: Vec<Name>) {
        let kept: foldhash::HashSet<_> = names.iter().filter(|_| !self.requests.is_empty()).collect();
        let configured = self.requests.unordered().filter(|(_, request)| request.origin == Origin::Configuration);
        let mut dropped: Vec<_> =
            configured.map(|(name, _)| name).filter(|name| !kept.contains(name)).cloned().collect();
        dropped.sort_unstable();
        dropped.iter().for_each(|name| self.withdraw_request(name));
        if !names.is_empty() {
            self.request(&names.into(), Origin::Configuration, self.tasks.len());
        }
    }

    /// Notes a task that the scheduler has made up, or means to launch again, unless it is waiting or active already.
    pub(crate) fn announce(&mut self, name: &Name) {
        let is_active = self.task_names.get(name).is_some_and(|task| self.tasks[*task].is_active());
        if is_active || self.open_request(name).is_some_and(|request| !request.withdrawn) {
            return;
        }
        let request = TaskRequest { time: self.now, ..self.answer_request(name) };
        self.requests.insert(name.clone(), request);
        self.pending_count += 1;
        self.log(Change::Requested([name.clone()].into()));
    }

    /// Does nothing if the task is not waiting for its launch.
    pub(crate) fn withdraw_request(&mut self, name: &Name) {
        if let Some(request) = self.requests.get_mut(name).filter(|request| !request.withdrawn) {
            request.withdrawn = true;
            self.pending_count -= 1;
            self.withdrawals.push(Withdrawal { name: name.clone(), request: *request, time: self.now });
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
        self.requests.has_match(pattern)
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
        self.requests.select(pattern).filter(|(_, request)| !request.withdrawn).map(|(name, _)| name)
    }

    /// Takes the request that a launch answers. For a task that the scheduler made up, that may be its job's.
    pub(super) fn answer_request(&mut self, name: &Name) -> TaskRequest {
        if let Some(request) = self.take_request(name) {
            return TaskRequest { withdrawn: false, ..request };
        } else if let Some(earlier) = self.task_names.get(name) {
            return self.tasks[*earlier].request;
        }
        let mut request = TaskRequest { time: self.now, ..TaskRequest::default() };
        let ends = self.may_have_jobs.then(|| name.match_indices(JOB_SEPARATORS)).into_iter().flatten();
        for job in ends.map(|(end, _)| &name[..end]) {
            if self.requests.get(job).is_some_and(|request| request.origin.may_be_job()) {
                let taken = self.take_request(job).unwrap_or_default();
                self.jobs.insert(job.into(), taken);
                self.changes.list.push(Change::Requested([job.into()].into()));
            }
            if let Some(&TaskRequest { time, owner, runs_for, .. }) = self.jobs.get(job) {
                request = TaskRequest { time, owner, runs_for, ..request };
            }
        }
        request.number = self.requests_made;
        self.made_up_tasks += 1;
        self.requests_made = self.requests_made.wrapping_add(1);
        request
    }

    fn take_request(&mut self, name: &str) -> Option<TaskRequest> {
        self.requests.remove(name).inspect(|request| self.pending_count -= usize::from(!request.withdrawn))
    }

    #[cfg(feature = "replay")]
    pub(crate) fn requests_made(&self) -> u32 {
        self.requests_made
    }

    pub(crate) fn pending_count(&self) -> usize {
        self.pending_count
    }

    /// Every request that no launch has answered, in no particular order.
    pub(crate) fn open_requests(&self) -> impl Iterator<Item = (&Name, &TaskRequest)> {
        self.requests.unordered().filter(|(_, request)| !request.withdrawn)
    }

    /// Gives the tasks that are asked for next this queue and user. Those of an application stay as they first were.
    pub(crate) fn set_owner(&mut self, (queue, user): Owner, application: Option<&Name>) {
        let (earlier_queue, earlier_user) =
            application.and_then(|it| self.applications.get(it)).cloned().unwrap_or_default();
        let owner = (queue.or(earlier_queue), user.or(earlier_user));
        self.applications.extend(application.map(|name| (name.clone(), owner.clone())));
        self.terms.owner = self.owners.insert_full(owner).0 as u32 + 1;
    }

    pub(crate) fn owner_of(&self, request: &TaskRequest) -> &Owner {
        (request.owner as usize).checked_sub(1).map_or(&(None, None), |at| &self.owners[at])
    }

    pub(crate) fn owners(&self) -> impl Iterator<Item = &Owner> {
        self.owners.iter()
    }

    /// The launches that the scheduler has made up and named after a job.
    pub(super) fn tasks_of_job<'a>(&'a self, job: &'a str) -> impl Iterator<Item = TaskIndex> {
        let of_separator = move |separator: char| {
            let start = smol_str::format_smolstr!("{job}{separator}");
            let named = self.task_names.starting_with(&start, |name| name.len() > start.len());
            let tasks = named.map(|(_, task)| *task);
            tasks.filter(|task| self.tasks[*task].request.origin == Origin::Scheduler).collect::<Vec<_>>()
        };
        JOB_SEPARATORS.into_iter().flat_map(of_separator)
    }
}
