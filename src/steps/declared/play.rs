//! Making a request, and asking a question.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{Ask, Check, Parsed, Repeated};
use crate::cluster::OfferTerms;
use crate::model::{Name, Pattern};
use crate::spec::yaml::Yaml;
use crate::steps::queues::{ExpectQueue, QueueReading};
use crate::steps::{Action, Expectation, Failure, FailureKind, Memory, OfferFrom, Outcome, Stage, Window};
use crate::world::Fault;

impl Repeated {
    /// A task that has ended matches only `with_ended`.
    fn expand(&self, stage: &mut Stage, with_ended: bool) -> Result<Vec<(Name, Parsed)>, Failure> {
        let (selector, cluster) = (&self.selector, stage.cluster());
        let names: Vec<Name> = match self.key {
            "agent" => {
                selector.some_agents(cluster)?.iter().map(|agent| cluster.agents()[*agent].info.name.clone()).collect()
            }
            "task" => {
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
                let queues = stage.world.queues()?.ok_or_else(unlisted)?;
                let matches = |queue: &&Name| {
                    selector.pattern.matches(queue) || selector.pattern.matches(&format!("root.{queue}"))
                };
                let names: Vec<_> = queues.iter().filter(matches).cloned().collect();
                if names.is_empty() {
                    return Err(selector.nothing("no queue", &queues));
                }
                names
            }
        };
        let parse = |name: Name| {
            let parsed = (self.parse)(&self.node.replacing(self.key, selector.node.with_text(name.clone())));
            Ok((name, parsed.map_err(|error| Failure::of(FailureKind::Impossible, error))?))
        };
        names.into_iter().map(parse).collect()
    }
}

impl Ask {
    fn make(&self, parsed: &Parsed, stage: &mut Stage) -> Outcome {
        stage.request(&self.call.name, parsed.arguments.as_ref(), &self.tasks, self.origin)?;
        if let Some(from) = parsed.then_offer.as_ref().filter(|_| stage.world.window.refusal.is_none()) {
            let cluster = stage.cluster_mut();
            let agents = match from {
                OfferFrom::All => 0..cluster.agents().len(),
                OfferFrom::Agent(name) => cluster.agent_named(name).map_or(0..0, |agent| agent..agent + 1),
            };
            let terms = OfferTerms { force: true, ..OfferTerms::default() };
            let offer = |agent| cluster.next_offer(agent, &terms).ok().map(|offer| cluster.make_offer(agent, offer));
            let offers = agents.filter_map(offer).collect();
            cluster.send_offers(offers);
        }
        stage.settle(|_| format!("`{}`", self.call.name))
    }
}

impl Action for Arc<Ask> {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let outcome = self.make_each(stage);
        let is_recognised = super::optional::unknown_kind(&outcome, stage).is_none();
        stage.recognised.extend(self.optional.filter(|_| is_recognised));
        outcome
    }
}

impl Ask {
    pub(super) fn make_each(&self, stage: &mut Stage) -> Outcome {
        let Some(repeated) = &self.call.repeated else { return self.make(&self.call.parsed, stage) };
        let mut accepted = None;
        for (name, parsed) in repeated.expand(stage, false)? {
            let earlier = stage.world.window.refusal.take();
            self.make(&parsed, stage)?;
            let refusal = &mut stage.world.window.refusal;
            accepted = accepted.or(refusal.is_none().then_some(name));
            *refusal = earlier.or(refusal.take());
        }
        // One refusal must not stand for all, or `expect_refused` would pass although some requests went through.
        match accepted.filter(|_| stage.world.window.refusal.is_some()) {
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
    fn ask(&self, matched: Option<&Name>, parsed: &Parsed, covers_pending: bool, stage: &mut Stage) -> Outcome {
        let mut answer = stage.world.ask(&self.call.name, parsed.arguments.as_ref()).map_err(|fault| match fault {
            Fault::Refused(refusal) => Failure::unmet(format!("the scheduler refused the question with {refusal}")),
            broken => broken.into(),
        })?;
        if parsed.arguments.is::<ExpectQueue>() {
            QueueReading::blank_uncounted(&mut answer);
        }
        if stage.world.window.recording.answer_keys {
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
            let queue = matched.filter(|_| self.call.repeated.as_ref().is_some_and(|it| it.key == "queue"));
            return self.partition.as_ref().map_or(Ok(()), |partition| partition.check(queue, stage));
        }
        let subject = matched.map(|name| format!(" of {name}")).unwrap_or_default();
        let actual = self.expected.observed(&answer);
        let actual: Yaml = self.short.as_ref().map_or_else(|| actual.clone(), |field| actual[field.as_str()].clone());
        Err(Failure::differs(format_args!("`{}` does not hold{subject}", self.call.name), &self.written, actual))
    }

    fn ask_each(&self, covers_pending: bool, stage: &mut Stage) -> Outcome {
        let Some(repeated) = &self.call.repeated else {
            return self.ask(None, &self.call.parsed, covers_pending, stage);
        };
        let each =
            repeated.expand(stage, true).map_err(|failure| Failure { kind: FailureKind::Unmatched, ..failure })?;
        each.iter().try_for_each(|(name, parsed)| self.ask(Some(name), parsed, covers_pending, stage))
    }
}

fn note_keys(answer: &Json, stage: &mut Stage) {
    for (key, value) in answer.as_object().into_iter().flatten() {
        if !stage.answer_keys.contains(key.as_str()) {
            stage.answer_keys.insert(key.into());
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
