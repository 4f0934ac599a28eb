//! The cluster's own books for each queue, against which a scheduler that answers the queue questions is checked.

mod drift;
mod entitlement;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::de::DeserializeOwned;

use crate::cluster::{Change, Cluster, Presence, TaskIndex};
use crate::model::{Amount, Name, Resources, Size, TaskState};
use crate::steps::queues::{DecUsage, ExpectQueue, ExpectUsage, IncUsage, RemoveQueue, SetUsage, Usage};
use crate::steps::work::LaunchTask;
use crate::steps::{Configured, Question};
use crate::world::{Arguments, Fault, News, World};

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
struct Standing {
    account: Option<usize>,
    charge: Charge,
    told_of_end: bool,
    given_up: bool,
    /// A new instance has not heard of it yet.
    unconfirmed: bool,
}

#[derive(Default)]
pub(super) struct QueueWatch {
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
    tasks: Vec<Standing>,
    astray: HashMap<Name, (usize, Resources)>,
    totals: Option<BTreeMap<Option<Name>, Resources>>,
    was_holding: bool,
}

fn path(queue: &str) -> &str {
    queue.strip_prefix("root.").unwrap_or(queue)
}

fn lineage(queue: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path(queue)), |queue| Some(queue.rsplit_once('.')?.0))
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
fn ask<Q: Question<Answer: DeserializeOwned>>(world: &mut World, question: Q) -> Result<Option<Q::Answer>, Fault> {
    match world.ask(Q::NAME, &question) {
        Ok(answer) => Ok(serde_json::from_value(answer).ok()),
        Err(Fault::Refused(_)) => Ok(None),
        Err(broken) => Err(broken),
    }
}

impl QueueWatch {
    pub(super) fn for_scheduler(scheduler: &dyn Configured) -> Option<Self> {
        let asks_usage = scheduler.steps().iter().any(|step| step.takes::<ExpectUsage>());
        let asks_queue = scheduler.steps().iter().any(|step| step.takes::<ExpectQueue>());
        (asks_usage || asks_queue).then(|| Self { asks_usage, asks_queue, ..Self::default() })
    }

    pub(super) fn asks_both(&self) -> bool {
        self.asks_usage && self.asks_queue
    }

    pub(super) fn before_request(&mut self, world: &mut World, arguments: &Arguments) -> Result<(), Fault> {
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
            && queue != "root"
        {
            let accounts = self.accounts.len();
            self.account(queue, label);
            if self.accounts[accounts..].iter().any(|new| new.needs_new_baseline) {
                self.check_drift(world, false)?;
            }
        }
        Ok(())
    }

    pub(super) fn after_accepted_request(&mut self, arguments: &Arguments) {
        if let Some(LaunchTask { name, queue: Some(queue), .. }) = arguments.downcast_ref() {
            self.requested.insert(name.clone(), queue.clone());
        }
    }

    fn account(&mut self, queue: &str, label: &Option<Name>) -> usize {
        let key = (Name::from(path(queue)), label.clone());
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
    fn review(&mut self, cluster: &Cluster, task: TaskIndex, change: impl FnOnce(&mut Standing)) {
        let (record, standing) = (&cluster.tasks()[task], &mut self.tasks[task]);
        change(standing);
        standing.given_up |=
            record.is_being_killed() || cluster.agents()[record.agent].presence == Presence::Unreachable;
        let charge = match record.is_active() {
            true if !standing.given_up && !standing.unconfirmed => Charge::Sure,
            false if standing.told_of_end => Charge::None,
            _ => Charge::Unsure,
        };
        let before = std::mem::replace(&mut standing.charge, charge);
        if let Some(account) = standing.account.filter(|_| before != charge) {
            self.post(account, &record.resources.total(), before, charge);
        }
    }

    fn settle_astray(&mut self, id: &str) {
        if let Some((account, resources)) = self.astray.remove(id) {
            self.post(account, &resources, Charge::Unsure, Charge::None);
        }
    }

    pub(super) fn after_move(&mut self, world: &mut World) -> Result<(), Fault> {
        let World { cluster, changes, news, .. } = world;
        self.tasks.resize(cluster.tasks().len(), Standing::default());
        let (mut launched, mut agents_changed) = (Vec::new(), false);
        for change in changes.iter() {
            match *change {
                Change::Launched(task) => {
                    let record = &cluster.tasks()[task];
                    self.settle_astray(&record.id);
                    let label = &cluster.agents()[record.agent].info.label;
                    let account = self.account_of(&record.name, record.queue.as_ref(), label);
                    self.review(cluster, task, |standing| standing.account = account);
                    launched.extend(account.map(|account| (task, account)));
                }
                Change::Task(task) => self.review(cluster, task, |_| {}),
                Change::Agent(_) => (self.totals, agents_changed) = (None, true),
                _ => {}
            }
        }
        news.drain(..).for_each(|news| self.hear(cluster, news));
        // A launch that crossed a change of the totals, or that waited on the wire, was right when it was made.
        let is_holding = world.wire.is_holding();
        let raced = std::mem::replace(&mut self.was_holding, is_holding) || is_holding || agents_changed;
        if raced || !self.asks_queue || !world.is_running() {
            Ok(())
        } else {
            self.check_entitlements(world, &launched)
        }
    }

    fn hear(&mut self, cluster: &Cluster, news: News) {
        match news {
            News::LaunchAstray(task) => {
                let label =
                    cluster.agent_named(&task.agent).and_then(|agent| cluster.agents()[agent].info.label.clone());
                let could_fit = |agent: usize| cluster.agents()[agent].info.total.contains(&task.resources.total());
                if let Some(account) = self.account_of(&task.name, task.queue.as_ref(), &label)
                    && cluster.agent_named(&task.agent).is_some_and(could_fit)
                {
                    self.settle_astray(&task.id);
                    self.post(account, &task.resources.total(), Charge::None, Charge::Unsure);
                    self.astray.insert(task.id, (account, task.resources.total()));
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
                    self.settle_astray(&id);
                }
                let Some(task) = cluster.task_with_id(&id) else { return };
                let has_ended = !cluster.tasks()[task].is_active();
                self.review(cluster, task, |standing| {
                    standing.unconfirmed = false;
                    standing.given_up |= !state.is_active();
                    standing.told_of_end |= has_ended && says_ended;
                });
            }
            News::Restarted => {
                for task in 0..self.tasks.len() {
                    self.review(cluster, task, |standing| standing.unconfirmed = true);
                }
                for account in self.touched_by_hand.iter().filter_map(|key| self.keys.get(key)) {
                    self.accounts[*account].needs_new_baseline = true;
                }
            }
        }
    }
}
