//! What agents do when the cluster plays by itself: tasks start, become ready, finish and stop.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use super::{Cluster, Presence, Report, TaskIndex};
use crate::model::{Name, Pattern, PatternMap, TaskState};

/// A stretch of a task's life whose length a spec can give.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// From when it starts running until it finishes.
    Running,
    /// From when its agent is told to kill it until it has stopped.
    Stopping,
}

#[derive(Default)]
struct Timetable {
    lengths: PatternMap<Duration>,
    ends: BTreeSet<(Duration, TaskIndex)>,
}

#[derive(Default)]
pub(crate) struct Progress {
    /// Whether agents report `killing` before `killed`.
    pub reports_killing: bool,
    /// Tasks whose agents may have something to report now.
    due: VecDeque<TaskIndex>,
    /// One for each phase.
    timetables: [Timetable; 2],
}

const PHASES: [Phase; 2] = [Phase::Running, Phase::Stopping];

impl Cluster {
    /// What the task's agent would report next if left alone, now.
    pub(crate) fn natural_report(&self, task: TaskIndex) -> Option<Report> {
        use TaskState::*;
        let record = &self.tasks[task];
        if !record.is_active() || self.agents[record.agent].presence != Presence::Up {
            return None;
        }
        let is_over = |phase| self.end_of(phase, task).map(|time| time <= self.now);
        let is_stopping = record.is_being_killed() || record.state == Killing;
        match record.state {
            Running if is_stopping && self.progress.reports_killing => Some(Killing.into()),
            _ if is_stopping && is_over(Phase::Stopping) != Some(false) => Some(Killed.into()),
            Staging | Starting if !is_stopping && !record.stalled => Some(Running.into()),
            Running if record.ready == Some(false) && !is_stopping && !record.stalled => {
                Some(Report { ready: Some(true), ..Running.into() })
            }
            _ => (is_over(Phase::Running) == Some(true)).then(|| Finished.into()),
        }
    }

    /// Notes that a task may have something to report.
    pub(crate) fn plan_report(&mut self, task: TaskIndex) {
        if self.natural_report(task).is_some() {
            self.progress.due.push_back(task);
        }
    }

    /// The next report that is due now, on any agent.
    pub(crate) fn next_report(&mut self) -> Option<(TaskIndex, Report)> {
        for Timetable { ends, .. } in &mut self.progress.timetables {
            while ends.first().is_some_and(|(time, _)| *time <= self.now) {
                self.progress.due.extend(ends.pop_first().map(|(_, task)| task));
            }
        }
        while let Some(task) = self.progress.due.pop_front() {
            if let Some(report) = self.natural_report(task) {
                return Some((task, report));
            }
        }
        None
    }

    /// When this phase next ends for some task.
    pub(crate) fn next_end(&self, phase: Phase) -> Option<Duration> {
        self.progress.timetables[phase as usize].ends.first().map(|(time, _)| *time)
    }

    /// Says how long a phase takes for matching tasks. Of several patterns that match, the last one given counts.
    pub(crate) fn set_length(&mut self, phase: Phase, tasks: Pattern, length: Duration) {
        let launched = self.task_names.matching(&tasks).map(|(_, task)| *task);
        let active: Vec<_> = launched.filter(|task| self.tasks[*task].is_active()).collect();
        active.iter().for_each(|task| self.cancel_timed_reports(*task));
        self.progress.timetables[phase as usize].lengths.insert(tasks, length);
        active.into_iter().for_each(|task| self.plan_timed_reports(task));
    }

    pub(super) fn plan_timed_reports(&mut self, task: TaskIndex) {
        for phase in PHASES {
            let end = self.end_of(phase, task);
            self.progress.timetables[phase as usize].ends.extend(end.map(|time| (time, task)));
        }
    }

    pub(super) fn cancel_timed_reports(&mut self, task: TaskIndex) {
        for phase in PHASES {
            self.end_of(phase, task).map(|time| self.progress.timetables[phase as usize].ends.remove(&(time, task)));
        }
    }

    fn end_of(&self, phase: Phase, task: TaskIndex) -> Option<Duration> {
        let record = &self.tasks[task];
        let start = if phase == Phase::Running { record.running_since } else { record.details().killed_at };
        let start = start?;
        let own = record.request.runs_for.filter(|_| phase == Phase::Running);
        let given = own.or_else(|| self.progress.timetables[phase as usize].lengths.get(&record.name).copied());
        Some(start.saturating_add(
            given.into_iter().chain(record.details().stops_within.filter(|_| phase == Phase::Stopping)).min()?,
        ))
    }

    /// Whether the task of this name has a running time, and is waiting or active.
    pub(crate) fn is_unfinished(&self, name: &Name) -> bool {
        let request = match self.in_patterns(name).map(|target| target.task.map(|task| &self.tasks[task])) {
            Some(Some(launch)) => Some(&launch.request).filter(|_| launch.is_active()),
            Some(None) => self.open_request(name),
            None => None,
        };
        let lengths = &self.progress.timetables[Phase::Running as usize].lengths;
        request.is_some_and(|request| request.runs_for.is_some() || lengths.get(name).is_some())
    }

    /// Ends the running time of a task, or of the tasks of a job. One that waits will finish as soon as it starts.
    #[cfg(feature = "replay")]
    pub(crate) fn finish_now(&mut self, name: &Name) {
        self.requests
            .get_mut(name)
            .into_iter()
            .chain(self.jobs.get_mut(name))
            .for_each(|it| it.runs_for = Some(Duration::ZERO));
        let of_job = self.jobs.contains_key(name).then(|| self.tasks_of_job(name).collect::<Vec<_>>());
        for task in of_job.into_iter().flatten().chain(self.task_names.get(name).copied()) {
            self.cancel_timed_reports(task);
            self.tasks[task].request.runs_for = Some(Duration::ZERO);
            self.plan_report(task);
        }
    }

    /// The last such task by name, which tends to be the last to finish.
    pub(crate) fn unfinished_task(&self) -> Option<&Name> {
        let active = || self.task_names.last(|name, task| self.tasks[*task].is_active() && self.is_unfinished(name));
        self.requests.last(|name, _| self.is_unfinished(name)).or_else(active)
    }
}
