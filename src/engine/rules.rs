//! The expectations under `always`, which are checked after every move.

use std::any::Any;
use std::sync::Arc;

use super::{Outcome, Stage, Step, Window};
use crate::cluster::Cluster;
use crate::model::Period;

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

pub(super) struct Rule {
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
        if self.rules.iter().rev().any(|rule| steps.last().is_some_and(|step| Arc::ptr_eq(step, &rule.step))) {
            return Ok(());
        }
        let window = Window::since(self.plane.cluster_mut().new_mark());
        let rule =
            |step: &Arc<Step>| Rule { step: Arc::clone(step), window: window.clone(), memory: Memory::default() };
        let mut rules: Vec<_> = steps.iter().map(rule).collect();
        self.check_each(&mut rules, |_| "the steps before it".into())?;
        self.rules.extend(rules);
        Ok(())
    }

    pub(crate) fn end_rules(&mut self) {
        self.rules.clear();
    }

    pub(super) fn check_rules(&mut self, describe_move: impl FnOnce(&Cluster) -> String) -> Outcome {
        let mut rules = std::mem::take(&mut self.rules);
        let outcome = self.check_each(&mut rules, describe_move);
        self.rules = rules;
        outcome
    }

    fn check_each(&mut self, rules: &mut [Rule], describe_move: impl FnOnce(&Cluster) -> String) -> Outcome {
        let Some((mut failure, rule)) = rules.iter_mut().find_map(|rule| Some((rule.check(self).err()?, rule))) else {
            return Ok(());
        };
        let note =
            format!("this `always` rule broke at {}, after {}", Period(self.now()), describe_move(self.cluster()));
        failure.diagnostic.notes.insert(0, note);
        Err(failure.and(|error| rule.step.place(error)))
    }
}
