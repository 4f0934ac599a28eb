//! One play of a case under `mutate`, and what is seen of it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::facts::{Fact, answered, facts, queue_facts};
use super::{Plan, Play};
use crate::engine::{Activity, Asked, Claims, Failure, FailureKind, Invariant, Mutator, Outcome, Stage, Step, Watcher};
use crate::model::Name;
use crate::spec::IN_PLACE;

/// Past so many, only the facts of the last window are added.
const MOST_FACTS: usize = 20_000;

#[derive(Clone, Default)]
pub(crate) struct Trial {
    /// Whether the scheduler or one of its files is changed.
    pub is_mutant: bool,
    /// The mutant of behaviour, if it is one.
    pub behaviour: Option<Name>,
    /// The step before which it lies idle, so that an earlier step does not fail first.
    pub from_step: Option<usize>,
    /// A mutant may keep a scheduler busy through years of virtual time that are idle without it.
    pub most_moves: u64,
    pub wants_facts: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Observed {
    /// The mutants of behaviour that the case reaches, each with the step at which it first does.
    pub reached: IndexMap<Name, Option<usize>>,
    /// The expectations that a mutant could make fail, each with the action of its window.
    pub checks: Vec<(usize, Option<usize>)>,
    pub moves: u64,
    /// Digests of how things stand after the last step, and of that with the time of each launch and end.
    pub outcome: u64,
    pub history: u64,
    pub facts: Vec<Fact>,
}

impl Trial {
    pub(crate) const TOO_LONG: &str = "the mutant keeps the scheduler busy for much longer than the real run";

    pub(super) fn prepare(&self, stage: &mut Stage, activity: &Arc<Activity>) {
        stage.watchers.push(Box::new(Moves { left: if self.is_mutant { self.most_moves } else { u64::MAX } }));
        if self.is_mutant && self.behaviour.is_none() {
            return;
        }
        stage.plane.transcript_mut().mutator =
            Some(Box::new(Mutator::new(self.behaviour.clone(), self.from_step, activity)));
        stage.watchers.push(Box::new(Answers { wants_facts: self.wants_facts }));
        // The scheduler counts the call that it made, and one that really had the bug would count the altered one.
        stage.tolerated.allowed.extend(self.is_mutant.then_some(Invariant::UsageDrift));
    }
}

impl Play<'_> {
    /// Notes what holds at the end of a window, whose last step is the one before `end`.
    pub(super) fn observe(&mut self, end: usize) {
        let (Plan { trial: Some(trial), steps, .. }, stage) = (self.plan, &mut self.stage) else { return };
        let (observed, is_last) = (self.observed.get_or_insert_default(), end == steps.len());
        let answers = stage.plane.transcript_mut().mutator.iter_mut().flat_map(|it| it.answers.drain(..));
        observed.facts.extend(answers.map(|text| Fact { before: end, text, is_answer: true }));
        if trial.wants_facts && (is_last || observed.facts.len() < MOST_FACTS) {
            observed.facts.extend(facts(stage).into_iter().map(|text| Fact { before: end, text, is_answer: false }));
        }
        if is_last {
            (observed.outcome, observed.history) = digests(stage);
            observed.checks = checks(steps);
            if let Some(mutator) = &mut stage.plane.transcript_mut().mutator {
                (observed.reached, observed.moves) = (std::mem::take(&mut mutator.reached), mutator.moves);
            }
        }
    }
}

/// No mutant is aimed at a refusal or a violation, or adds a call at a chosen moment, so those that claim one or deny
/// one are left out.
fn checks(steps: &[Step]) -> Vec<(usize, Option<usize>)> {
    let (mut checks, mut action) = (Vec::new(), None);
    for (at, step) in steps.iter().enumerate() {
        let mut claims = Claims::default();
        match step.expectation() {
            Some(expectation) => expectation.claim(&mut claims),
            None => action = Some(at),
        }
        let is_claim = claims.refusal || !claims.violations.is_empty() || step.name == "expect_no_violation";
        checks.extend((step.is_check() && !is_claim && claims.denied.is_empty()).then_some((at, action)));
    }
    checks
}

struct Moves {
    left: u64,
}

impl Watcher for Moves {
    fn after_move(&mut self, stage: &mut Stage) -> Outcome {
        stage.plane.transcript_mut().mutator.iter_mut().for_each(|mutator| mutator.moves += 1);
        self.left = self.left.checked_sub(1).ok_or_else(|| Failure::new(FailureKind::Scheduler, Trial::TOO_LONG))?;
        Ok(())
    }
}

fn digests(stage: &mut Stage) -> (u64, u64) {
    let (mut outcome, mut history) = (DefaultHasher::new(), DefaultHasher::new());
    let has_altered_answer = stage.transcript().mutator.as_ref().is_some_and(|it| it.has_altered_answer);
    (queue_facts(stage), stage.plane.facts(), has_altered_answer).hash(&mut outcome);
    let cluster = stage.cluster();
    // A launch that is made again comes later and under another id, and is the same outcome.
    let mut tasks: Vec<_> = cluster.tasks().iter().filter(|task| task.started).collect();
    tasks.sort_by_key(|task| &task.name);
    for task in tasks {
        // A spec may report a task as killed although no kill arrived.
        let was_killed = task.is_being_killed();
        (&task.name, task.agent, task.state, was_killed, task.resources.total(), &task.details().env)
            .hash(&mut outcome);
        (task.launched_at, task.ended_at).hash(&mut history);
    }
    for ledger in (0..cluster.agents().len()).map(|agent| stage.plane.ledger(agent)) {
        (super::facts::reserved(&ledger), ledger.volumes.len()).hash(&mut outcome);
    }
    outcome.finish().hash(&mut history);
    (outcome.finish(), history.finish())
}

/// Alters one field of the answers to one question.
struct Answers {
    wants_facts: bool,
}

impl Watcher for Answers {
    fn after_move(&mut self, _: &mut Stage) -> Outcome {
        Ok(())
    }

    fn after_question(&mut self, stage: &mut Stage, asked: &Asked, answer: &mut Json) -> Outcome {
        let Some(mutator) = &mut stage.plane.transcript_mut().mutator else { return Ok(()) };
        let step = &asked.step.name;
        let fields: Vec<_> = match (answer, asked.step.answer_fields()) {
            (Json::Object(entries), Some(fields)) => {
                let is_checkable =
                    |key: &str| fields.iter().any(|it| it.name == key || (it.in_place && key == IN_PLACE));
                entries
                    .iter_mut()
                    .filter(|(key, _)| is_checkable(key))
                    .map(|(key, it)| (Some(key.as_str()), it))
                    .collect()
            }
            (whole, _) => vec![(None, whole)],
        };
        for (field, value) in fields {
            let Some(wrong) = altered(value) else { continue };
            let of = field.map(|field| format!("{field} in ")).unwrap_or_default();
            if mutator.applies(format_args!("{of}any answer to {step} is wrong")) {
                (*value, mutator.has_altered_answer) = (wrong, true);
            }
            mutator.answers.extend(self.wants_facts.then(|| answered(step, asked.subject, field, value)));
        }
        Ok(())
    }
}

/// Another value of the same kind, if there is anything in it to change.
fn altered(value: &Json) -> Option<Json> {
    match value {
        Json::Null => None,
        Json::Bool(truth) => Some((!truth).into()),
        Json::Number(number) => Some(match number.as_i64() {
            Some(whole) => whole.wrapping_add(1).into(),
            None => number.as_f64().map(|it| if it == 0.0 { 1.0 } else { it / 2.0 }).into(),
        }),
        // A leading digit keeps the form of a share, a size or a time.
        Json::String(text) if text.starts_with(|c: char| c.is_ascii_digit()) => Some(format!("1{text}").into()),
        Json::String(_) => Some("altered".into()),
        Json::Array(items) => Some(items.split_last().map_or_else(|| json!(["altered"]), |(_, rest)| rest.into())),
        Json::Object(entries) if entries.values().all(Json::is_null) => Some(json!({"cpus": 1})),
        Json::Object(entries) => {
            let entry = |(key, value): (&String, &Json)| (key.clone(), altered(value).unwrap_or_else(|| value.clone()));
            Some(Json::Object(entries.iter().map(entry).collect())).filter(|wrong| wrong != value)
        }
    }
}
