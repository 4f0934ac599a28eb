//! The mutants of a scheduler's behaviour. A back end shows each call here before it records it.
//!
//! A mutant is known by the sentence that describes it. With none active, the same code lists those that a case reaches.

use std::fmt::Arguments;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::Activity;
use crate::cluster::Cluster;
use crate::model::{Amount, Lot, Name, Resources, Task};

/// Names from a trace may have nothing in common, so the rest of a case's tasks make one family.
const MOST_FAMILIES: usize = 40;
/// A full cluster has no other agent to take, and looking for one at every launch would cost more than the case.
const MOST_SEARCHES: usize = 50;

type AmountOf = fn(&mut Resources) -> &mut Amount;

/// A name with a `*` for each number in it.
pub(crate) fn family(name: &str) -> Name {
    let mut family = String::new();
    for letter in name.chars().map(|letter| if letter.is_ascii_digit() { '*' } else { letter }) {
        family.extend((letter != '*' || !family.ends_with('*')).then_some(letter));
    }
    family.into()
}

#[derive(Default)]
pub(crate) struct Mutator {
    active: Option<Name>,
    from_step: Option<usize>,
    pub moves: u64,
    /// Each mutant that could have changed something, with the step at which it first could.
    pub reached: IndexMap<Name, Option<usize>>,
    has_struck: bool,
    searches: HashMap<String, usize>,
    pub has_altered_answer: bool,
    /// The answers of the present window, as expectations, if the case is played for its facts.
    pub answers: Vec<String>,
    families: HashSet<Name>,
    /// The ids that kills have named.
    killed: HashSet<Name>,
    activity: Arc<Activity>,
}

impl Mutator {
    /// How many agents or tasks are looked at for another to take.
    pub(crate) const SAMPLE: usize = 256;

    pub(crate) fn new(active: Option<Name>, from_step: Option<usize>, activity: &Arc<Activity>) -> Self {
        Self { active, from_step, activity: Arc::clone(activity), ..Self::default() }
    }

    /// Whether this mutant is the active one. It strikes every time.
    pub(crate) fn applies(&mut self, mutant: Arguments) -> bool {
        let mutant = Name::from(mutant.to_string());
        if self.active.is_none() {
            self.reached.entry(mutant).or_insert(self.activity.step());
            return false;
        }
        self.active == Some(mutant) && self.activity.step() >= self.from_step
    }

    /// What `find` finds, if this mutant is the active one and has not struck yet.
    fn applies_once<T>(&mut self, mutant: Arguments, find: impl FnOnce() -> Option<T>) -> Option<T> {
        let text = mutant.to_string();
        let is_wanted = match &self.active {
            Some(active) => *active == text && !self.has_struck,
            None => !self.reached.contains_key(text.as_str()),
        };
        if !is_wanted || self.activity.step() < self.from_step {
            return None;
        }
        let searches = self.searches.entry(text).and_modify(|count| *count += 1).or_insert(1);
        let found = (*searches <= MOST_SEARCHES).then(find).flatten().filter(|_| self.applies(mutant));
        self.has_struck |= found.is_some();
        found
    }

    fn family(&mut self, name: &str) -> Name {
        let family = family(name);
        self.families.extend((self.families.len() < MOST_FAMILIES).then(|| family.clone()));
        if self.families.contains(&family) { family } else { "another task".into() }
    }

    pub(crate) fn keeps_launch(&mut self, name: &str, cluster: &Cluster) -> bool {
        let (family, is_relaunch) = (self.family(name), cluster.task_names().contains_key(name));
        !(self.applies(format_args!("any launch of {family} is left out"))
            || (is_relaunch && self.applies(format_args!("any relaunch of {family} is left out"))))
    }

    /// Makes a task smaller, which is always legal, or takes its variables away.
    pub(crate) fn alter_task(&mut self, task: &mut Task) {
        let amounts: [(_, AmountOf); 3] =
            [("cpus", |it| &mut it.cpus), ("mem", |it| &mut it.mem), ("gpus", |it| &mut it.gpus)];
        for (name, amount) in amounts {
            let unit = if name == "gpus" { Amount::whole(1) } else { Amount::from_milli(1) }.steps();
            if task.resources.total().get(name).steps() > unit
                && self.applies(format_args!("any launch takes half its {name}"))
            {
                let halved = |mut lot: Lot| {
                    let amount = amount(&mut lot.resources);
                    *amount = Amount::from_steps(amount.steps() / 2 / unit * unit).unwrap_or(*amount);
                    lot
                };
                task.resources = task.resources.lots().iter().cloned().map(halved).collect();
            }
        }
        if !task.env.is_empty() && self.applies(format_args!("any launch leaves out its environment")) {
            task.env.clear();
        }
    }

    /// The agent that a launch takes in place of its own.
    pub(crate) fn other_agent(&mut self, name: &str, find: impl FnOnce() -> Option<Name>) -> Option<Name> {
        let family = self.family(name);
        self.applies_once(format_args!("a launch of {family} takes another agent"), find)
    }

    /// The agent of a second copy of a task.
    pub(crate) fn agent_of_copy(&mut self, name: &str, find: impl FnOnce() -> Option<Name>) -> Option<Name> {
        let family = self.family(name);
        self.applies_once(format_args!("a launch of {family} is made twice"), find)
    }

    fn family_of_id(&mut self, id: &str, cluster: &Cluster) -> Name {
        self.family(cluster.task_with_id(id).map_or(id, |task| &cluster.tasks()[task].name))
    }

    pub(crate) fn keeps_kill(&mut self, id: &Name, cluster: &Cluster) -> bool {
        let (family, is_repeat) = (self.family_of_id(id, cluster), !self.killed.insert(id.clone()));
        !(self.applies(format_args!("any kill of {family} is left out"))
            || (is_repeat && self.applies(format_args!("a kill of {family} is never repeated"))))
    }

    /// The id of the task that a kill takes in place of its own.
    pub(crate) fn other_victim(&mut self, id: &str, cluster: &Cluster) -> Option<Name> {
        let family = self.family_of_id(id, cluster);
        let find = || {
            let latest = cluster.tasks().iter().rev().take(Self::SAMPLE);
            let others = latest.filter(|task| task.is_active() && !task.is_being_killed() && task.id != id);
            // One of another family is the worse mistake.
            others.min_by_key(|task| self::family(&task.name) == family).map(|task| task.id.clone())
        };
        self.applies_once(format_args!("a kill of {family} takes another task"), find)
    }

    /// Whether a task that has just been reported as running is killed for no reason.
    pub(crate) fn adds_kill(&mut self, id: &str, cluster: &Cluster) -> bool {
        let family = self.family_of_id(id, cluster);
        self.applies_once(format_args!("a running {family} is killed unasked"), || Some(())).is_some()
    }
}

#[cfg(test)]
#[test]
fn a_family_has_one_star_for_each_number() {
    assert_eq!(["web-12", "hello-0-server", "db", "a1b22"].map(family), ["web-*", "hello-*-server", "db", "a*b*"]);
}
