//! Takes work on and ends it on request.

use serde::{Deserialize, Serialize};

use super::Capacity;
use super::ledger::{Counter, Tally, overflow};
use super::steps::{AppState, FinishApp};
use super::tree::{QueueId, ROOT};
use super::work::{App, AppId, Batch, Phase, TaskId, Work};
use crate::steps::work::{KillTask, LaunchTask};
use crate::{Amount, Driver, Name, Refusal, Request, Resources};

/// Who submits a task that names nobody.
pub const DEFAULT_USER: Name = Name::new_static("default");

const MOST_TASKS: u32 = 1_000_000;

/// A `launch_task` that was accepted.
#[derive(Serialize, Deserialize)]
pub struct Submission {
    /// One past the last application if it makes a new one.
    pub app: AppId,
    pub queue: Name,
    /// What each task is given, with its volume's disk.
    pub size: Resources,
    pub request: LaunchTask,
}

impl Capacity {
    pub(super) fn launch_task(&mut self, request: &LaunchTask, driver: &mut dyn Driver) -> Result<(), Refusal> {
        let open = request.app.as_ref().and_then(|name| self.find_open_app(name).ok());
        let leaf = match (&request.queue, open) {
            (Some(queue), _) => self.tree.find_leaf(queue)?,
            (None, Some(app)) => self.apps[app].queue,
            (None, None) => return Err(Refusal::new("unknown-queue", "a new application needs a `queue`")),
        };
        self.tree[leaf].check_label(request.label.as_ref())?;
        let size = self.size_for(request)?;
        open.map_or(Ok(()), |app| self.check_joins(app, leaf, request))?;
        let count = request.count.unwrap_or(1);
        if !(1..=MOST_TASKS).contains(&count) {
            return Err(Refusal::new("bad-count", format!("count is {count}, outside 1 to {MOST_TASKS}")));
        }
        let names = request.tasks();
        if let Some(name) = names.iter().find(|name| self.find_live_task(name).is_some()) {
            return Err(Refusal::new("duplicate-task", format!("a task named `{name}` has not ended yet")));
        }
        let partition = self.partition_for(request.label.as_ref());
        let pending = &self.partitions[partition].shares[ROOT].ledger[Counter::Pending];
        pending.check_room_for(count.into(), &Tally::from(&size))?;

        let (app, queue) = (open.unwrap_or(self.apps.len()), self.tree[leaf].path.clone());
        let submission = Submission { app, queue, size, request: request.clone() };
        self.save_submission(&submission, driver);
        self.admit(leaf, submission, names);
        self.activation_due.insert(leaf);
        self.activate_due(driver);
        Ok(())
    }

    fn size_for(&self, request: &LaunchTask) -> Result<Resources, Refusal> {
        let bad = |cause| Err(Refusal::new("bad-resource", format!("`{}` asks for {cause}", request.name)));
        let volume = request.volume.unwrap_or_default().0;
        if request.resources.is_negative() || volume < Amount::ZERO {
            return bad("a negative amount");
        }
        if request.resources.gpus.milli() % 1000 != 0 {
            return bad("a part of a GPU");
        }
        let mut size = self.rules.normalise(&request.resources)?;
        size.disk = size.disk.checked_add(volume).ok_or_else(overflow)?;
        if size.is_empty() { bad("no resources") } else { Ok(size) }
    }

    fn check_joins(&self, app: AppId, leaf: QueueId, request: &LaunchTask) -> Result<(), Refusal> {
        let (queue, user) = (self.apps[app].queue, self.user_name(app));
        let cause = if queue != leaf {
            format!("is in the queue `{}`", self.tree[queue].path)
        } else if request.user.as_ref().is_some_and(|named| named != user) {
            format!("belongs to `{user}`")
        } else if request.master {
            "has begun, and a master is the first task".to_owned()
        } else {
            return Ok(());
        };
        let name = self.apps[app].name.as_deref().unwrap_or_default();
        Err(Refusal::new("application-mismatch", format!("the application `{name}` {cause}")))
    }

    /// Puts a submission on the books, with every task pending.
    pub(super) fn admit(&mut self, leaf: QueueId, submission: Submission, names: Vec<Name>) {
        let Submission { app, size, request, .. } = submission;
        let tasks = self.tasks.len()..self.tasks.len() + names.len();
        let is_new = app == self.apps.len();
        if is_new {
            let user = self.users.entry((leaf, request.user.unwrap_or(DEFAULT_USER)));
            self.app_names.extend(request.app.clone().map(|name| (name, app)));
            self.apps.push(App {
                name: request.app,
                queue: leaf,
                user: user.index(),
                // The state that has nothing on the books.
                state: AppState::Finished,
                master: request.master.then_some(tasks.start),
                tasks: Vec::new(),
                pending: Default::default(),
                launched: 0,
                asks: Vec::new(),
            });
            user.or_default();
        }
        let (batch, partition) = (self.batches.len(), self.partition_for(request.label.as_ref()));
        self.batches.push(Batch {
            app,
            partition,
            size: Tally::from(&size),
            unreserved: size.clone().into(),
            shape: self.shapes.insert_full(size).0,
            volume: request.volume.unwrap_or_default().0,
            reserve: request.reserve || request.volume.is_some(),
            env: request.env,
        });
        self.tasks.reserve(names.len());
        self.task_names.reserve(names.len());
        for (task, name) in tasks.clone().zip(names) {
            self.task_names.insert(name.clone(), task);
            self.tasks.push(Work { name, batch, phase: Phase::Ended, attempt: 0, chase_at: None });
            self.set_phase(task, Phase::Pending);
        }
        self.apps[app].tasks.push(tasks);
        if is_new {
            self.set_app_state(app, if request.master { AppState::Waiting } else { AppState::Active });
        }
        self.line_up(app);
        self.changed.insert(partition);
    }

    pub(super) fn kill_task(&mut self, request: &KillTask, driver: &mut dyn Driver) -> Result<(), Refusal> {
        let unknown = || Refusal::new("unknown-task", format!("no task `{}` is pending or running", request.task));
        let task = self.find_live_task(&request.task).ok_or_else(unknown)?;
        match self.tasks[task].phase.is_launched() {
            true => self.kill(task, driver),
            false => self.transition(task, Phase::Ended, driver),
        }
        Ok(())
    }

    pub(super) fn finish_app(&mut self, request: &FinishApp, driver: &mut dyn Driver) -> Result<(), Refusal> {
        let app = self.find_open_app(&request.app)?;
        self.close(app, driver);
        self.apps[app].tasks().for_each(|task| self.kill(task, driver));
        Ok(())
    }

    /// Finishes an application. One write does it: its tasks' own records yield to that.
    pub(super) fn close(&mut self, app: AppId, driver: &mut dyn Driver) {
        self.apps[app].pending.iter().for_each(|(_, task)| driver.withdraw(&self.tasks[*task].name));
        self.wind_up(app);
        self.save_app(app, driver);
        self.activation_due.insert(self.apps[app].queue);
        self.activate_due(driver);
    }

    /// Takes an application off the books, but for its launched tasks.
    pub(super) fn wind_up(&mut self, app: AppId) {
        self.set_app_state(app, AppState::Finished);
        while let Some(&(partition, _)) = self.apps[app].pending.first() {
            while let Some((_, task)) = self.apps[app].next_from(partition).filter(|next| next.0 == partition) {
                self.set_phase(task, Phase::Ended);
            }
            self.leaf_changed(partition, self.apps[app].queue);
        }
    }

    pub(super) fn user_name(&self, app: AppId) -> &Name {
        let ((_, name), _) = self.users.get_index(self.apps[app].user).expect("users are never removed");
        name
    }

    pub(super) fn find_live_task(&self, name: &str) -> Option<TaskId> {
        self.task_names.get(name).copied().filter(|task| self.tasks[*task].phase.is_live())
    }

    /// The latest application of this name.
    pub(super) fn find_app(&self, name: &str) -> Result<AppId, Refusal> {
        let unknown = || Refusal::new("unknown-application", format!("there is no application `{name}`"));
        self.app_names.get(name).copied().ok_or_else(unknown)
    }

    fn find_open_app(&self, name: &str) -> Result<AppId, Refusal> {
        let app = self.find_app(name)?;
        if self.apps[app].state == AppState::Finished {
            return Err(Refusal::new("unknown-application", format!("the application `{name}` has finished")));
        }
        Ok(app)
    }
}
