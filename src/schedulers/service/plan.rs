//! Plans, phases and steps, and the status that each derives from its parts.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::config::Goal;
use super::pods::InstanceId;
use crate::{Name, TaskState};

/// How far a plan, phase or step has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::enum_variant_names, reason = "specs write `in_progress`")]
pub enum Progress {
    /// The latest configuration was rejected.
    Error,
    /// The plan has not been started.
    Waiting,
    /// Its turn has not come, or its launch failed.
    Pending,
    /// The step waits for an offer that fits.
    Prepared,
    /// Its tasks are launched.
    Starting,
    /// Its tasks run, but are not ready or have not finished.
    Started,
    /// The plan or phase is under way.
    InProgress,
    /// It is done.
    Complete,
}

/// Why a step launches tasks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To bring them to the target configuration.
    Deploy,
    /// To bring them back where they were.
    Restart,
    /// To bring them back on a new footprint.
    Replace,
}

#[derive(Clone)]
pub(super) struct Job {
    pub(super) instance: InstanceId,
    pub(super) tasks: Vec<Name>,
    pub(super) purpose: Purpose,
}

#[derive(Clone)]
pub(super) enum Action {
    Launch(Job),
    Kill(InstanceId, Name),
    /// Waits for the reservation with this id to be released.
    Unreserve(Name),
    Erase(InstanceId, Name),
    Deregister,
}

pub(super) struct Step {
    pub(super) name: Name,
    pub(super) action: Action,
    pub(super) progress: Progress,
    /// It waits for the step before it, and for all that this one waits for.
    pub(super) follows: bool,
    /// Its turn has come, and it is not complete.
    pub(super) is_candidate: bool,
    /// It has been counted as new work.
    pub(super) announced: bool,
    pub(super) launched: Vec<Followed>,
}

/// A task that a step launched.
pub(super) struct Followed {
    pub(super) id: Name,
    pub(super) goal: Goal,
    pub(super) progress: Progress,
}

pub(super) struct Phase {
    pub(super) name: Name,
    pub(super) steps: Vec<Step>,
    /// It waits for all the phases before it.
    pub(super) waits: bool,
    pub(super) steps_left: usize,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) name: Name,
    pub(super) phases: BTreeMap<usize, Phase>,
    pub(super) errors: Vec<String>,
    pub(super) started: bool,
    /// The phases with a key below this have had their turn.
    pub(super) opened: usize,
    /// How many of those are incomplete.
    pub(super) phases_left: usize,
}

impl Job {
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.instance == other.instance && self.tasks.iter().any(|task| other.tasks.contains(task))
    }
}

impl Step {
    pub(super) fn new(name: Name, action: Action, follows: bool) -> Self {
        let progress = Progress::Pending;
        Self { name, action, progress, follows, is_candidate: false, announced: false, launched: Vec::new() }
    }

    pub(super) fn job(&self) -> Option<&Job> {
        if let Action::Launch(job) = &self.action { Some(job) } else { None }
    }

    /// The step's progress after an update, if that is for a task which it follows.
    pub(super) fn follow(&mut self, id: &str, state: TaskState, ready: bool) -> Option<Progress> {
        let task = self.launched.iter_mut().find(|task| task.id == id)?;
        task.progress = match state {
            TaskState::Staging | TaskState::Starting => Progress::Starting,
            TaskState::Running if task.goal == Goal::Running && ready => Progress::Complete,
            TaskState::Running => Progress::Started,
            TaskState::Finished if task.goal != Goal::Running => Progress::Complete,
            TaskState::Unknown => return None,
            _ => Progress::Pending,
        };
        self.launched.iter().map(|task| task.progress).min()
    }
}

impl Phase {
    pub(super) fn new(name: Name, steps: Vec<Step>, waits: bool) -> Self {
        let steps_left = steps.iter().filter(|step| step.progress != Progress::Complete).count();
        Self { name, steps, waits, steps_left }
    }

    fn progress(&self) -> Progress {
        let mut blocked = false;
        let parts = self.steps.iter().map(|step| {
            blocked &= step.follows;
            let in_turn = !blocked;
            blocked |= step.progress != Progress::Complete;
            (step.progress, in_turn)
        });
        summarize(&parts.collect::<Vec<_>>())
    }
}

impl Plan {
    pub(super) fn is_busy(&self) -> bool {
        self.phases_left > 0
    }

    pub(super) fn progress(&self) -> Progress {
        match progress_of(self.phases.values()) {
            _ if !self.errors.is_empty() => Progress::Error,
            progress if self.started || progress == Progress::Complete => progress,
            _ => Progress::Waiting,
        }
    }
}

pub(super) fn progress_of<'a>(phases: impl Iterator<Item = &'a Phase>) -> Progress {
    let mut blocked = false;
    let parts = phases.map(|phase| {
        let in_turn = !(blocked && phase.waits);
        blocked |= phase.steps_left > 0;
        (phase.progress(), in_turn)
    });
    summarize(&parts.collect::<Vec<_>>())
}

/// The progress of a whole, from that of each part and whether its turn has come.
fn summarize(parts: &[(Progress, bool)]) -> Progress {
    let any = |wanted| parts.iter().any(|(progress, _)| *progress == wanted);
    let in_turn = |wanted: &Progress| parts.contains(&(*wanted, true));
    if parts.iter().all(|(progress, _)| *progress == Progress::Complete) {
        Progress::Complete
    } else if any(Progress::Prepared) || any(Progress::Complete) || in_turn(&Progress::InProgress) {
        Progress::InProgress
    } else {
        [Progress::Pending, Progress::Starting].into_iter().find(in_turn).unwrap_or(Progress::Started)
    }
}
