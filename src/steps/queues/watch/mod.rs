//! The cluster's own books for each queue, against which a scheduler that answers the queue questions is checked.

mod drift;
mod entitlement;
mod partition;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::de::DeserializeOwned;

use crate::cluster::{Change, Cluster, Presence, TaskIndex};
use crate::engine::{
    Arguments, Asked, Configured, ControlPlane, News, Outcome, Question, SchedulerError, Stage, Watcher,
};
use crate::model::queue::{ROOT, below_root, lineage};
use crate::model::{Amount, Name, Resources, Size, TaskState};
use crate::steps::queues::{DecUsage, ExpectQueue, ExpectUsage, IncUsage, QueueReading, RemoveQueue, SetUsage, Usage};
use crate::steps::work::LaunchTask;

/// A queue's path and a partition.
type Key = (Name, Option<Name>);

/// What the cluster has for one queue in one partition, its descendants included.
#[derive(Default)]
struct Account {
    key: Key,
    parent: Option<usize>,
    /// What the scheduler must count.
    sure: Resources,
    /// What it may count or not, because news of it is on the way or it has given the task up.
    unsure: Resources,
    baseline: Baseline,
    needs_new_baseline: bool,
    /// How many more turns it sits out while its tasks do not change.
    turns_off: usize,
}

/// Both sides as they stood after a spec last changed the counters by hand. Only later changes are compared.
#[derive(Default)]
struct Baseline {
    usage: Usage,
    sure: Resources,
    unsure: Resources,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Charge {
    #[default]
    None,
    Sure,
    Unsure,
}

#[derive(Clone, Default)]
struct TaskCharge {
    account: Option<usize>,
    charge: Charge,
    told_of_end: bool,
    given_up: bool,
    /// A new instance has not heard of it yet.
    unconfirmed: bool,
}

#[derive(Default)]
pub(crate) struct QueueWatch {
    asks_usage: bool,
    asks_queue: bool,
    counted: Option<Vec<Name>>,
    /// The queue of each `launch_task`, by the name that it gave.
    requested: HashMap<Name, Name>,
    keys: BTreeMap<Key, usize>,
    accounts: Vec<Account>,
    changed: BTreeSet<usize>,
    next_spot_check: usize,
    touched_by_hand: BTreeSet<Key>,
    tasks: Vec<TaskCharge>,
    not_arrived: HashMap<Name, (usize, Resources)>,
    totals: Option<BTreeMap<Option<Name>, Resources>>,
    was_holding: bool,
}

fn describe((queue, label): &Key) -> String {
    label.as_ref().map_or_else(|| format!("queue {queue}"), |label| format!("queue {queue} in partition {label}"))
}

fn amount(resource: &str, amount: Amount) -> String {
    if matches!(resource, "mem" | "disk") {
        format!("{} of {resource}", Size(amount))
    } else {
        format!("{amount} {resource}")
    }
}

/// The answer to a question, or `None` if the scheduler refuses it, as it does for a queue that it has removed.
pub(crate) fn ask<Q: Question<Answer: DeserializeOwned>>(
    plane: &mut dyn ControlPlane,
    question: Q,
) -> Result<Option<Q::Answer>, SchedulerError> {
    match plane.ask(Q::NAME, &question) {
        Ok(answer) => Ok(serde_json::from_value(answer).ok()),
        Err(SchedulerError::Refused(_)) => Ok(None),
        Err(broken) => Err(broken),
    }
}

impl QueueWatch {
    pub(crate) fn for_scheduler(scheduler: &dyn Configured) -> Option<Self> {
        let asks_usage = scheduler.steps().iter().any(|step| step.takes::<ExpectUsage>());
        let asks_queue = scheduler.steps().iter().any(|step| step.takes::<ExpectQueue>());
        (asks_usage || asks_queue).then(|| Self { asks_usage, asks_queue, ..Self::default() })
    }

    fn prepare_request(&mut self, plane: &mut dyn ControlPlane, arguments: &Arguments) -> Result<(), SchedulerError> {
        let by_hand = (arguments.downcast_ref().map(|IncUsage(change)| change))
            .or(arguments.downcast_ref().map(|SetUsage(change)| change))
            .or(arguments.downcast_ref().map(|DecUsage(change)| change));
        if let Some(change) = by_hand {
            for queue in lineage(&change.queue) {
                let key = (queue.into(), change.label.clone());
                if let Some(&account) = self.keys.get(&key) {
                    self.accounts[account].needs_new_baseline = true;
                    self.changed.insert(account);
                }
                self.touched_by_hand.insert(key);
            }
        } else if let Some(RemoveQueue { queue }) = arguments.downcast_ref() {
            // What was put in by hand may go with it.
            let is_affected = |key: &&Key| lineage(queue).any(|queue| key.0 == queue);
            for account in self.touched_by_hand.iter().filter(is_affected).filter_map(|key| self.keys.get(key)) {
                self.accounts[*account].needs_new_baseline = true;
            }
        } else if let Some(LaunchTask { queue: Some(queue), label, .. }) = arguments.downcast_ref()
            // No path passes the root, so its account would lack what is below it.
            && queue != ROOT
        {
            let accounts = self.accounts.len();
            self.account(queue, label);
            if self.accounts[accounts..].iter().any(|new| new.needs_new_baseline) {
                self.check_drift(plane, false)?;
            }
        }
        Ok(())
    }

    fn account(&mut self, queue: &str, label: &Option<Name>) -> usize {
        let key = (Name::from(below_root(queue)), label.clone());
        if let Some(&known) = self.keys.get(&key) {
            return known;
        }
        let mut parent = None;
        for queue in lineage(queue).collect::<Vec<_>>().into_iter().rev() {
            let key = (Name::from(queue), label.clone());
            let account = *self.keys.entry(key.clone()).or_insert(self.accounts.len());
            if account == self.accounts.len() {
                let needs_new_baseline = self.touched_by_hand.contains(&key);
                self.accounts.push(Account { key, parent, needs_new_baseline, ..Account::default() });
                self.changed.insert(account);
            }
            parent = Some(account);
        }
        parent.unwrap_or_default()
    }

    fn account_of(&mut self, name: &str, queue: Option<&Name>, label: &Option<Name>) -> Option<usize> {
        let requested = || self.requested.get(name).or_else(|| self.requested.get(name.rsplit_once('-')?.0));
        let queue = queue.or_else(requested)?.clone();
        Some(self.account(&queue, label))
    }

    fn post(&mut self, account: usize, resources: &Resources, from: Charge, to: Charge) {
        let mut next = Some(account);
        while let Some(at) = next {
            let account = &mut self.accounts[at];
            match from {
                Charge::Sure => account.sure -= resources,
                Charge::Unsure => account.unsure -= resources,
                Charge::None => {}
            }
            match to {
                Charge::Sure => account.sure += resources,
                Charge::Unsure => account.unsure += resources,
                Charge::None => {}
            }
            next = account.parent;
            self.changed.insert(at);
        }
    }

    /// Changes what is known of a task, and charges it accordingly.
    fn review(&mut self, cluster: &Cluster, task: TaskIndex, change: impl FnOnce(&mut TaskCharge)) {
        let (record, known) = (&cluster.tasks()[task], &mut self.tasks[task]);
        change(known);
        known.given_up |= record.is_being_killed() || cluster.agents()[record.agent].presence == Presence::Unreachable;
        let charge = match record.is_active() {
            true if !known.given_up && !known.unconfirmed => Charge::Sure,
            false if known.told_of_end => Charge::None,
            _ => Charge::Unsure,
        };
        let before = std::mem::replace(&mut known.charge, charge);
        if let Some(account) = known.account.filter(|_| before != charge) {
            self.post(account, &record.resources.total(), before, charge);
        }
    }

    fn forget_not_arrived(&mut self, id: &str) {
        if let Some((account, resources)) = self.not_arrived.remove(id) {
            self.post(account, &resources, Charge::Unsure, Charge::None);
        }
    }

    fn read_move(&mut self, Stage { plane, changes, .. }: &mut Stage) -> Result<(), SchedulerError> {
        let (news, cluster) = (plane.take_news(), plane.cluster());
        self.tasks.resize(cluster.tasks().len(), TaskCharge::default());
        let (mut launched, mut agents_changed) = (Vec::new(), false);
        for change in &changes.list {
            match *change {
                Change::Launched(task) => {
                    let record = &cluster.tasks()[task];
                    self.forget_not_arrived(&record.id);
                    let label = &cluster.agents()[record.agent].info.label;
                    let account = self.account_of(&record.name, record.queue.as_ref(), label);
                    self.review(cluster, task, |known| known.account = account);
                    launched.extend(account.map(|account| (task, account)));
                }
                Change::Task(task) => self.review(cluster, task, |_| {}),
                Change::Agent(_) => (self.totals, agents_changed) = (None, true),
                _ => {}
            }
        }
        news.into_iter().for_each(|news| self.hear(cluster, news));
        // A launch that crossed a change of the totals, or that waited on the wire, was right when it was made.
        let is_holding = plane.held_since().is_some();
        let raced = std::mem::replace(&mut self.was_holding, is_holding) || is_holding || agents_changed;
        if raced || !self.asks_queue || !plane.is_running() {
            Ok(())
        } else {
            self.check_entitlements(plane.as_mut(), &launched)
        }
    }

    fn hear(&mut self, cluster: &Cluster, news: News) {
        match news {
            News::LaunchNotArrived(task) => {
                let label =
                    cluster.agent_named(&task.agent).and_then(|agent| cluster.agents()[agent].info.label.clone());
                let could_fit = |agent: usize| cluster.agents()[agent].info.total.contains(&task.resources.total());
                if let Some(account) = self.account_of(&task.name, task.queue.as_ref(), &label)
                    && cluster.agent_named(&task.agent).is_some_and(could_fit)
                {
                    self.forget_not_arrived(&task.id);
                    self.post(account, &task.resources.total(), Charge::None, Charge::Unsure);
                    self.not_arrived.insert(task.id, (account, task.resources.total()));
                }
            }
            News::KillAsked(id) => {
                cluster
                    .task_with_id(&id)
                    .into_iter()
                    .for_each(|task| self.review(cluster, task, |it| it.given_up = true));
            }
            News::Told(id, state) => {
                // After `unreachable` or `unknown` the task may still run, so it may be counted or not.
                let says_ended = !state.is_active() && !matches!(state, TaskState::Unreachable | TaskState::Unknown);
                if says_ended {
                    self.forget_not_arrived(&id);
                }
                let Some(task) = cluster.task_with_id(&id) else { return };
                let has_ended = !cluster.tasks()[task].is_active();
                self.review(cluster, task, |known| {
                    known.unconfirmed = false;
                    known.given_up |= !state.is_active();
                    known.told_of_end |= has_ended && says_ended;
                });
            }
            News::Restarted => {
                for task in 0..self.tasks.len() {
                    self.review(cluster, task, |known| known.unconfirmed = true);
                }
                for account in self.touched_by_hand.iter().filter_map(|key| self.keys.get(key)) {
                    self.accounts[*account].needs_new_baseline = true;
                }
            }
        }
    }
}

impl Watcher for QueueWatch {
    fn after_move(&mut self, stage: &mut Stage) -> Outcome {
        Ok(self.read_move(stage)?)
    }

    fn after_action(&mut self, stage: &mut Stage, is_last: bool) -> Outcome {
        Ok(self.check_drift(stage.plane.as_mut(), is_last)?)
    }

    fn before_request(&mut self, stage: &mut Stage, arguments: &Arguments) -> Outcome {
        Ok(self.prepare_request(stage.plane.as_mut(), arguments)?)
    }

    fn after_accepted_request(&mut self, arguments: &Arguments) {
        if let Some(LaunchTask { name, queue: Some(queue), .. }) = arguments.downcast_ref() {
            self.requested.insert(name.clone(), queue.clone());
        }
    }

    fn after_question(&mut self, stage: &mut Stage, asked: &Asked, answer: &mut serde_json::Value) -> Outcome {
        if asked.step.takes::<ExpectQueue>() {
            QueueReading::blank_uncounted(answer);
        }
        if self.asks_usage { partition::check(asked, stage) } else { Ok(()) }
    }
}
