//! The expectations under `always`, which are checked after every move.

use std::any::Any;
use std::sync::Arc;

use super::{Outcome, Stage, Step, Window};
use crate::cluster::{Change, Cluster};
use crate::model::{Name, Period};

/// What a rule keeps from move to move, so that a check costs time for what changed and not for the whole cluster.
#[derive(Default)]
pub(crate) struct Memory(Option<Box<dyn Any>>);

impl Memory {
    /// It begins as the default of its type, which must always be the same.
    pub(crate) fn get<T: Any + Default>(&mut self) -> &mut T {
        let kept = self.0.get_or_insert_with(|| Box::new(T::default()));
        kept.downcast_mut().expect("a rule keeps one type of memory")
    }
}

#[derive(Default)]
pub(super) struct Rules {
    all: Vec<Rule>,
    /// Those that any move may break, and for each name or id, those that only a change of that task can.
    general: Vec<usize>,
    by_task: foldhash::HashMap<Name, Vec<usize>>,
    launches_seen: usize,
}

impl Rules {
    fn add(&mut self, rule: Rule) {
        match rule.step.expectation().and_then(|it| it.only_tasks()) {
            Some(tasks) => {
                tasks.into_iter().for_each(|task| self.by_task.entry(task).or_default().push(self.all.len()))
            }
            None => self.general.push(self.all.len()),
        }
        self.all.push(rule);
    }

    /// The rules that the latest move may have broken, in order.
    fn concerned(&mut self, stage: &Stage) -> Vec<usize> {
        let (tasks, mut concerned) = (stage.cluster().tasks(), self.general.clone());
        let seen = std::mem::replace(&mut self.launches_seen, tasks.len());
        if !self.by_task.is_empty() {
            let mut note = |name: &Name| concerned.extend(self.by_task.get(name).into_iter().flatten());
            tasks[seen..].iter().flat_map(|task| [&task.name, &task.id]).for_each(&mut note);
            for change in &stage.changes.list {
                match change {
                    Change::Task(task) => [&tasks[*task].name, &tasks[*task].id].into_iter().for_each(&mut note),
                    Change::Requested(names) => names.iter().for_each(&mut note),
                    Change::Agent(_) => return (0..self.all.len()).collect(),
                    _ => {}
                }
            }
            concerned.sort_unstable();
            concerned.dedup();
        }
        concerned
    }
}

struct Rule {
    step: Arc<Step>,
    window: Window,
    memory: Memory,
}

impl Rule {
    fn check(&mut self, stage: &mut Stage) -> Outcome {
        self.step.expectation().map_or(Ok(()), |it| it.check_as_rule(stage, &self.window, &mut self.memory))
    }
}

impl Stage {
    /// Checks rules now, and keeps them if they hold. They count calls from here on.
    pub(crate) fn add_rules(&mut self, steps: &[Arc<Step>]) -> Outcome {
        // On real time a step may be checked twice, and its rules have then been checked after every move since.
        if self.scheduler.runs_on_real_time()
            && self.rules.all.iter().rev().any(|rule| steps.last().is_some_and(|step| Arc::ptr_eq(step, &rule.step)))
        {
            return Ok(());
        }
        let window = Window::since(self.plane.cluster_mut().new_mark());
        let rule =
            |step: &Arc<Step>| Rule { step: Arc::clone(step), window: window.clone(), memory: Memory::default() };
        let mut rules: Vec<_> = steps.iter().map(rule).collect();
        self.journal.get_or_insert_default();
        self.check_each(&mut rules, 0..steps.len(), |_| "the steps before it".into())?;
        rules.into_iter().for_each(|rule| self.rules.add(rule));
        Ok(())
    }

    pub(crate) fn end_rules(&mut self) {
        self.rules = Rules::default();
    }

    pub(super) fn check_rules(&mut self, describe_move: impl FnOnce(&Cluster) -> String) -> Outcome {
        if self.rules.all.is_empty() {
            return Ok(());
        }
        let mut rules = std::mem::take(&mut self.rules);
        let concerned = rules.concerned(self);
        let outcome = self.check_each(&mut rules.all, concerned.into_iter(), describe_move);
        self.rules = rules;
        outcome
    }

    fn check_each(
        &mut self,
        rules: &mut [Rule],
        mut which: impl Iterator<Item = usize>,
        describe_move: impl FnOnce(&Cluster) -> String,
    ) -> Outcome {
        let Some((mut failure, at)) = which.find_map(|at| Some((rules[at].check(self).err()?, at))) else {
            return Ok(());
        };
        let note =
            format!("this `always` rule broke at {}, after {}", Period(self.now()), describe_move(self.cluster()));
        failure.diagnostic.notes.insert(0, note);
        Err(failure.and(|error| rules[at].step.place(error)))
    }
}
