//! Applications and their tasks, and what each state of theirs puts on the books.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Capacity;
use super::ledger::{Counter, MEM, Tally, extent, moved};
use super::order::Ask;
use super::partition::PartitionId;
use super::steps::AppState;
use super::tree::QueueId;
use crate::{Amount, Driver, Labels, Name, Pool};

/// Tasks, applications and users are numbered as they are submitted, and a number is never used again.
pub type TaskId = usize;
pub type AppId = usize;
pub type UserId = usize;

/// `order` counts reservations and placements together.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Pending,
    /// Still pending, with a node set aside for it.
    Reserving {
        node: Name,
        order: u64,
    },
    /// `seen` once the cluster has reported it; `doomed` once it is to be killed.
    Launched {
        node: Name,
        order: u64,
        seen: bool,
        doomed: bool,
    },
    /// Ended with its node, with which it may yet come back.
    Away {
        node: Name,
    },
    Ended,
}

impl Phase {
    pub fn is_pending(&self) -> bool {
        matches!(self, Self::Pending | Self::Reserving { .. })
    }

    pub fn is_launched(&self) -> bool {
        matches!(self, Self::Launched { .. })
    }

    pub fn is_live(&self) -> bool {
        self.is_pending() || self.is_launched()
    }

    pub fn node(&self) -> Option<&Name> {
        match self {
            Self::Reserving { node, .. } | Self::Launched { node, .. } | Self::Away { node } => Some(node),
            Self::Pending | Self::Ended => None,
        }
    }
}

pub struct Work {
    pub name: Name,
    pub batch: usize,
    pub phase: Phase,
    /// How many of its launches never reached an agent.
    pub attempt: u32,
    /// When to ask about it or kill it again, if no word has come by then.
    pub chase_at: Option<Duration>,
}

/// What the tasks of one `launch_task` have in common.
pub struct Batch {
    pub app: AppId,
    pub partition: PartitionId,
    /// The size with the volume's disk, as an index into the scheduler's distinct sizes.
    pub shape: usize,
    pub size: Tally,
    /// The same, for every launch on unreserved resources to share.
    pub unreserved: Pool,
    pub volume: Amount,
    pub reserve: bool,
    pub env: Labels,
}

pub struct App {
    pub name: Option<Name>,
    pub queue: QueueId,
    pub user: UserId,
    pub state: AppState,
    pub master: Option<TaskId>,
    pub tasks: Vec<Range<TaskId>>,
    pub pending: BTreeSet<(PartitionId, TaskId)>,
    pub launched: usize,
    /// What it stands in line for in each partition. Empty unless it is active and has a pending task.
    pub asks: Vec<(PartitionId, Ask)>,
}

impl App {
    pub fn tasks(&self) -> impl Iterator<Item = TaskId> + use<> {
        self.tasks.clone().into_iter().flatten()
    }

    /// Its oldest pending task in this partition or a later one.
    pub fn next_from(&self, partition: PartitionId) -> Option<(PartitionId, TaskId)> {
        self.pending.range((partition, 0)..).next().copied()
    }

    /// Whether it has no name to keep it open, and no task left.
    pub fn is_spent(&self) -> bool {
        self.name.is_none() && self.state != AppState::Finished && self.pending.is_empty() && self.launched == 0
    }
}

/// One user in one leaf.
#[derive(Default)]
pub struct User {
    applications: usize,
    asking: usize,
}

/// Counts one more or one less, and says whether the count left or reached zero.
fn step(count: &mut usize, sign: i128) -> bool {
    *count = if sign > 0 { *count + 1 } else { *count - 1 };
    *count == usize::from(sign > 0)
}

impl Capacity {
    pub(super) fn batch(&self, task: TaskId) -> &Batch {
        &self.batches[self.tasks[task].batch]
    }

    pub(super) fn app_of(&self, task: TaskId) -> &App {
        &self.apps[self.batch(task).app]
    }

    /// Moves a task to a phase, in the books and in the store.
    pub(super) fn transition(&mut self, task: TaskId, phase: Phase, driver: &mut dyn Driver) {
        self.set_phase(task, phase);
        self.save_task(task, driver);
        let Batch { app, partition, .. } = *self.batch(task);
        self.line_up(app);
        self.leaf_changed(partition, self.apps[app].queue);
        if self.apps[app].is_spent() {
            self.close(app, driver);
        }
    }

    /// Moves a task to a phase in the books. Its application is still to be lined up.
    pub(super) fn set_phase(&mut self, task: TaskId, phase: Phase) {
        self.book_task(task, -1);
        self.tasks[task].phase = phase;
        self.tasks[task].chase_at = None;
        self.book_task(task, 1);
    }

    /// Puts what a task's phase stands for on the books, or with a sign of -1 takes it off.
    fn book_task(&mut self, task: TaskId, sign: i128) {
        let Work { phase, batch, .. } = &self.tasks[task];
        let batch = &self.batches[*batch];
        let app = &mut self.apps[batch.app];
        let partition = &mut self.partitions[batch.partition];
        let counters: &[Counter] = match phase {
            Phase::Pending => &[Counter::Pending],
            Phase::Reserving { .. } => &[Counter::Pending, Counter::Used, Counter::Reserved],
            Phase::Launched { .. } => &[Counter::Used],
            Phase::Away { .. } | Phase::Ended => &[],
        };
        for &counter in counters {
            partition.charge(&self.tree, app.queue, counter, sign, &batch.size);
        }
        let share = &mut partition.shares[app.queue];
        if counters.contains(&Counter::Used) {
            let user = partition.users.entry(app.user).or_default();
            user.used = moved(user.used, sign, batch.size.pair());
            if self.users[app.user].asking > 0 {
                share.used_by_asking = moved(share.used_by_asking, sign, batch.size.pair());
            }
        }
        if phase.is_pending() {
            share.pending_memory += sign * batch.size.pair()[MEM];
            let key = (batch.partition, task);
            let _ = if sign > 0 { app.pending.insert(key) } else { app.pending.remove(&key) };
        }
        if let Phase::Launched { order, .. } = phase {
            step(&mut app.launched, sign);
            step(&mut self.tree[app.queue].launched, sign);
            if self.rules.preemption.is_some() && app.master != Some(task) {
                let key = (batch.app, *order);
                let _ = if sign > 0 { share.preemptible.insert(key, task) } else { share.preemptible.remove(&key) };
            }
        }
        if let Phase::Reserving { order, .. } = phase {
            let _ = if sign > 0 { share.reserving.insert(*order, task) } else { share.reserving.remove(order) };
        }
        self.nodes.book(task, phase, sign > 0, batch.reserve);
    }

    pub(super) fn set_app_state(&mut self, app: AppId, state: AppState) {
        self.book_app(app, -1);
        self.apps[app].state = state;
        self.book_app(app, 1);
        self.line_up(app);
    }

    /// Puts what an application's state stands for on the books, or with a sign of -1 takes it off.
    fn book_app(&mut self, id: AppId, sign: i128) {
        let App { queue, user, state, master, .. } = self.apps[id];
        if state == AppState::Finished {
            return;
        }
        step(&mut self.tree[queue].applications, sign);
        if step(&mut self.users[user].applications, sign) {
            step(&mut self.tree[queue].users, sign);
        }
        let Some(master) = master else { return };
        let limited = self.tree[queue].settings.user_limit_factor.is_some();
        let ask = Ask { user: limited.then_some(user), reserving: None, ..self.ask(master) };
        let batch = &self.batches[self.tasks[master].batch];
        let partition = &mut self.partitions[batch.partition];
        match state {
            AppState::Waiting if sign > 0 => partition.shares[queue].waiting.insert(id, ask),
            AppState::Waiting => partition.shares[queue].waiting.remove(id, ask),
            _ => {
                partition.charge(&self.tree, queue, Counter::AmUsed, sign, &batch.size);
                let user = partition.users.entry(user).or_default();
                user.am_used = moved(user.am_used, sign, batch.size.pair());
            }
        }
    }

    fn ask(&self, task: TaskId) -> Ask {
        let (app, shape) = (self.app_of(task), self.batch(task).shape);
        Ask {
            shape,
            user: self.tree[app.queue].settings.limits_users().then_some(app.user),
            reserving: matches!(self.tasks[task].phase, Phase::Reserving { .. }).then_some(task),
            extent: extent(&self.shapes[shape]),
        }
    }

    /// The task that an application offers in each partition: its master alone until that is placed.
    fn next_tasks(&self, app: &App) -> impl Iterator<Item = (PartitionId, TaskId)> {
        let master = app.master.filter(|master| self.tasks[*master].phase.is_pending());
        let first = master.map(|master| (self.batch(master).partition, master)).or_else(|| app.next_from(0));
        std::iter::successors(first.filter(|_| app.state == AppState::Active), move |(partition, _)| {
            app.next_from(partition + 1).filter(|_| master.is_none())
        })
    }

    /// Puts an application in line for what it asks for next.
    pub(super) fn line_up(&mut self, id: AppId) {
        let app = &self.apps[id];
        let asks = || self.next_tasks(app).map(|(partition, task)| (partition, self.ask(task)));
        if asks().eq(app.asks.iter().copied()) {
            return;
        }
        let (new, leaf, user) = (asks().collect::<Vec<_>>(), app.queue, app.user);
        let old = std::mem::take(&mut self.apps[id].asks);
        old.iter().for_each(|&(partition, ask)| self.partitions[partition].shares[leaf].asks.remove(id, ask));
        new.iter().for_each(|&(partition, ask)| self.partitions[partition].shares[leaf].asks.insert(id, ask));
        if old.is_empty() != new.is_empty() {
            self.book_asking(leaf, user, if old.is_empty() { 1 } else { -1 });
        }
        old.iter().chain(&new).for_each(|&(partition, _)| self.leaf_changed(partition, leaf));
        self.apps[id].asks = new;
    }

    /// Counts an application that begins or ceases to ask. Its user shares the leaf in every partition.
    fn book_asking(&mut self, leaf: QueueId, user: UserId, sign: i128) {
        if !step(&mut self.users[user].asking, sign) {
            return;
        }
        step(&mut self.tree[leaf].asking_users, sign);
        for id in 0..self.partitions.len() {
            let used = self.partitions[id].user(user).used;
            let share = &mut self.partitions[id].shares[leaf];
            share.used_by_asking = moved(share.used_by_asking, sign, used);
            if self.tree[leaf].settings.limits_users() {
                self.leaf_changed(id, leaf);
            }
        }
    }
}
