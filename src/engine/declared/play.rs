//! Making a request, and asking a question.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{Ask, Check, Invocation, Repeated};
use crate::engine::{
    Action, Asked, Expectation, Failure, FailureKind, Memory, Outcome, Parsed, Refers, SchedulerError, Stage, Window,
};
use crate::model::{Name, Pattern, queue};
use crate::spec::Node;
use crate::spec::yaml::Yaml;

impl Repeated {
    /// A task that has ended matches only `with_ended`.
    fn expand(
        &self,
        call: &Invocation,
        stage: &mut Stage,
        with_ended: bool,
    ) -> Result<Vec<(Name, Node, Parsed)>, Failure> {
        let (selector, cluster) = (&self.selector, stage.cluster());
        let names: Vec<Name> = match self.refers {
            Refers::Agent => {
                selector.some_agents(cluster)?.iter().map(|agent| cluster.agents()[*agent].info.name.clone()).collect()
            }
            Refers::Task | Refers::WithdrawnTask => {
                let launched = selector.tasks(cluster).into_iter().map(|task| &cluster.tasks()[task]);
                let launched = launched.filter(|task| with_ended || task.is_active()).map(|task| &task.name);
                let mut waiting: Vec<_> = cluster.pending(&selector.pattern).collect();
                waiting.sort_by_key(|name| cluster.open_request(name).map(|request| request.number));
                let names: Vec<_> =
                    launched.chain(waiting).collect::<indexmap::IndexSet<_>>().into_iter().cloned().collect();
                if names.is_empty() {
                    return Err(selector.nothing("no task that is waiting or active", cluster.task_names().keys()));
                }
                names
            }
            _ => {
                let unlisted =
                    || Failure::impossible("the scheduler does not list its queues, so a pattern cannot name them");
                let queues = stage.plane.queues()?.ok_or_else(unlisted)?;
                let names: Vec<_> =
                    queues.iter().filter(|queue| queue::matches(&selector.pattern, queue)).cloned().collect();
                if names.is_empty() {
                    return Err(selector.nothing("no queue", &queues));
                }
                names
            }
        };
        let parse = |name: Name| {
            let node = call.node.replacing(self.key, selector.node.with_text(name.clone()));
            let parsed = (call.step().parse)(&node).map_err(|error| Failure::of(FailureKind::Impossible, error))?;
            Ok((name, node, parsed))
        };
        names.into_iter().map(parse).collect()
    }
}

impl Ask {
    fn make(&self, node: &Node, parsed: &Parsed, stage: &mut Stage) -> Outcome {
        let (step, first_launch) = (self.call.step(), stage.cluster().tasks().len());
        if stage.request(&step.name, parsed)? {
            if let Some(task) = self.tasks.first().filter(|_| stage.transcript().recording.owners) {
                let named = |wanted| step.named(node, |it| it == wanted).and_then(Node::scalar);
                let written = || (named(Refers::Queue).cloned(), named(Refers::User).cloned());
                let owner = stage.plane.owner_of(task).unwrap_or_else(written);
                stage.plane.cluster_mut().set_owner(owner, named(Refers::Application));
            }
            let cluster = stage.plane.cluster_mut();
            if !self.tasks.is_empty() {
                cluster.request(&self.tasks, self.origin, first_launch);
                cluster.terms.owner = 0;
            }
            let withdrawn = step.named(node, |it| it == Refers::WithdrawnTask).and_then(Node::scalar);
            withdrawn.into_iter().for_each(|task| cluster.withdraw_request(task));
        }
        stage.settle(|_| format!("`{}`", self.call.step().name))
    }
}

impl Action for Arc<Ask> {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let outcome = self.make_each(stage);
        let is_recognised = super::optional::unknown_kind(&outcome, stage).is_none();
        stage.known.requests.extend(self.optional.filter(|_| is_recognised));
        outcome
    }
}

impl Ask {
    pub(super) fn make_each(&self, stage: &mut Stage) -> Outcome {
        let Some(repeated) = &self.call.repeated else { return self.make(&self.call.node, &self.call.parsed, stage) };
        let mut accepted = None;
        for (name, node, parsed) in repeated.expand(&self.call, stage, false)? {
            let earlier = stage.plane.transcript_mut().refusal.take();
            self.make(&node, &parsed, stage)?;
            let refusal = &mut stage.plane.transcript_mut().refusal;
            accepted = accepted.or(refusal.is_none().then_some(name));
            *refusal = earlier.or(refusal.take());
        }
        // One refusal must not stand for all, or `expect_refused` would pass although some requests went through.
        match accepted.filter(|_| stage.transcript().refusal.is_some()) {
            Some(name) => stage.check_not_refused().map_err(|failure| {
                failure
                    .with_help(format!("it accepted the request for {name}: name the two cases in steps of their own"))
            }),
            None => Ok(()),
        }
    }
}

impl Check {
    /// With `covers_pending`, a pattern among an answer's keys stands for the tasks that wait too.
    fn ask(
        &self,
        matched: Option<&Name>,
        subject: &Node,
        parsed: &Parsed,
        covers_pending: bool,
        stage: &mut Stage,
    ) -> Outcome {
        let mut answer =
            stage.plane.ask(&self.call.step().name, parsed.arguments.as_ref()).map_err(|fault| match fault {
                SchedulerError::Refused(refusal) => {
                    Failure::unmet(format!("the scheduler refused the question with {refusal}"))
                }
                broken => broken.into(),
            })?;
        let asked = Asked { step: self.call.step(), subject, expected: &self.expected };
        stage.watch(|watcher, stage| watcher.after_question(stage, &asked, &mut answer))?;
        if stage.transcript().recording.answer_keys {
            note_keys(&answer, stage);
        }
        if covers_pending {
            let cluster = stage.cluster();
            self.expected.add_missing_keys(&mut answer, &|pattern: &Pattern, entries| {
                let is_task = |key: &String| {
                    cluster.task_names().contains_key(key.as_str()) || cluster.open_request(key).is_some()
                };
                let is_of_tasks = entries.keys().filter(|key| pattern.matches(key)).all(is_task);
                cluster.pending(pattern).filter(|_| is_of_tasks).cloned().collect()
            });
        }
        if self.expected.holds(&answer) {
            return Ok(());
        }
        let subject = matched.map(|name| format!(" of {name}")).unwrap_or_default();
        let actual = self.expected.observed(&answer);
        let actual: Yaml = self.short.as_ref().map_or_else(|| actual.clone(), |field| actual[field.as_str()].clone());
        Err(Failure::differs(format_args!("`{}` does not hold{subject}", self.call.step().name), &self.written, actual))
    }

    fn ask_each(&self, covers_pending: bool, stage: &mut Stage) -> Outcome {
        let Some(repeated) = &self.call.repeated else {
            return self.ask(None, &self.call.node, &self.call.parsed, covers_pending, stage);
        };
        let each = repeated
            .expand(&self.call, stage, true)
            .map_err(|failure| Failure { kind: FailureKind::Unmatched, ..failure })?;
        each.iter().try_for_each(|(name, node, parsed)| self.ask(Some(name), node, parsed, covers_pending, stage))
    }
}

fn note_keys(answer: &Json, stage: &mut Stage) {
    for (key, value) in answer.as_object().into_iter().flatten() {
        if !stage.known.answer_keys.contains(key.as_str()) {
            stage.known.answer_keys.insert(key.into());
        }
        note_keys(value, stage);
    }
    answer.as_array().into_iter().flatten().for_each(|item| note_keys(item, stage));
}

impl Expectation for Check {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        self.ask_each(true, stage)
    }

    fn check_as_rule(&self, stage: &mut Stage, _: &Window, _: &mut Memory) -> Outcome {
        self.ask_each(false, stage)
    }
}
