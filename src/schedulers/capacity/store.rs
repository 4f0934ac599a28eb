//! What outlives a restart. Every write is complete in itself and precedes the call that it explains, so
//! a crash between any two leaves a store that a new instance can go on from.

use serde::{Deserialize, Serialize};

use super::Capacity;
use super::partition::{DEFAULT, Entitlement};
use super::steps::AppState;
use super::submit::Submission;
use super::tree::{QueueId, ROOT};
use super::work::{AppId, Phase, TaskId};
use crate::schedulers::records::{read, write};
use crate::{Driver, Name, Refusal, Request};

const QUEUES: &str = "queue/";

/// How a queue has been changed since it was loaded.
#[derive(Serialize, Deserialize)]
struct QueueRecord {
    /// What the configuration said then. If it now says something else, it wins.
    configured: Option<Entitlement>,
    entitlement: Entitlement,
    added: Option<usize>,
    removed: bool,
}

/// `format!` would take several times as long, and there is a key for each task.
fn numbered(prefix: &str, number: usize) -> Name {
    Name::from_iter([prefix, itoa::Buffer::new().format(number)])
}

fn submission_key(batch: usize) -> Name {
    numbered("submission/", batch)
}

fn app_key(app: AppId) -> Name {
    numbered("app/", app)
}

fn task_key(task: TaskId) -> Name {
    numbered("task/", task)
}

impl Capacity {
    pub(super) fn save_queue(&self, id: QueueId, driver: &mut dyn Driver) {
        let (queue, entitlement) = (&self.tree[id], self.partitions[DEFAULT].shares[id].entitlement);
        let record =
            QueueRecord { configured: queue.configured, entitlement, added: queue.added, removed: queue.removed };
        write(driver, &format!("{QUEUES}{}", queue.path), &record);
    }

    pub(super) fn save_submission(&self, submission: &Submission, driver: &mut dyn Driver) {
        write(driver, &submission_key(self.batches.len()), submission);
    }

    pub(super) fn save_app(&self, app: AppId, driver: &mut dyn Driver) {
        write(driver, &app_key(app), &self.apps[app].state);
    }

    pub(super) fn save_task(&self, task: TaskId, driver: &mut dyn Driver) {
        write(driver, &task_key(task), &(self.tasks[task].attempt, &self.tasks[task].phase));
    }

    /// Goes on from where the last instance stopped. A refusal leaves the store as it is.
    pub(super) fn restore(&mut self, driver: &mut dyn Driver) -> Result<(), Refusal> {
        let overruled = self.restore_queues(driver)?;
        while let Some(submission) = read::<Submission>(driver, &submission_key(self.batches.len()))? {
            let (leaf, names) = (self.leaf_for_old_work(&submission.queue), submission.request.tasks());
            self.admit(leaf, submission, names);
        }
        for app in 0..self.apps.len() {
            self.restore_app(app, driver)?;
        }
        if let Some(queue) = self.tree.queues.iter().find(|queue| queue.removed && queue.applications > 0) {
            let cause = format!("`{}` has applications, and is no longer a leaf of the configuration", queue.path);
            return Err(Refusal::new("has-applications", cause));
        }
        overruled.iter().for_each(|key| driver.erase(key));
        Ok(())
    }

    /// Returns the keys of the changes that a new configuration overrules.
    fn restore_queues(&mut self, driver: &dyn Driver) -> Result<Vec<String>, Refusal> {
        let keys = driver.keys(QUEUES);
        if keys.is_empty() {
            return Ok(keys);
        }
        let mut overruled = Vec::new();
        for key in keys {
            let Some(record) = read(driver, &key)? else { continue };
            if self.restore_queue(&key[QUEUES.len()..], &record).is_none() {
                overruled.push(key);
            }
        }
        self.check_tree()?;
        Ok(overruled)
    }

    fn restore_queue(&mut self, path: &str, record: &QueueRecord) -> Option<()> {
        let mut queue = self.tree.at(path);
        if queue.and_then(|queue| self.tree[queue].configured) != record.configured {
            return None;
        }
        if let Some(configured) = queue.filter(|_| record.removed || record.added.is_some()) {
            self.tree[configured].children.is_none().then(|| self.detach(configured))?;
        }
        if record.removed {
            return Some(());
        }
        if let Some(added) = record.added {
            let id = self.attach(self.tree.parent_for(path).ok()?, path.into());
            self.tree[id].added = Some(added);
            self.tree.additions = self.tree.additions.max(added + 1);
            queue = Some(id);
        }
        self.partitions[DEFAULT].shares[queue?].entitlement = record.entitlement;
        Some(())
    }

    /// The leaf at a path, or a removed one in its stead.
    fn leaf_for_old_work(&mut self, path: &Name) -> QueueId {
        let known = self.tree.by_path.get(path).copied().filter(|queue| self.tree[*queue].children.is_none());
        known.unwrap_or_else(|| {
            let leaf = self.attach(self.tree.parent_for(path).unwrap_or(ROOT), path.clone());
            self.detach(leaf);
            leaf
        })
    }

    fn restore_app(&mut self, app: AppId, driver: &mut dyn Driver) -> Result<(), Refusal> {
        let state = read(driver, &app_key(app))?;
        for task in self.apps[app].tasks() {
            let Some((attempt, phase)) = read::<(u32, Phase)>(driver, &task_key(task))? else { continue };
            self.tasks[task].attempt = attempt;
            if let Phase::Reserving { order, .. } | Phase::Launched { order, .. } = phase {
                self.next_order = self.next_order.max(order + 1);
            }
            // The node that a finished application had reserved may be another task's by now.
            if !(phase.is_pending() && state == Some(AppState::Finished)) {
                self.set_phase(task, phase);
            }
        }
        match state {
            Some(AppState::Finished) => self.wind_up(app),
            _ if self.apps[app].is_spent() => self.wind_up(app),
            Some(state) => self.set_app_state(app, state),
            None => self.line_up(app),
        }
        Ok(())
    }
}
