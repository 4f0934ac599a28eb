//! Finding an expectation that would catch a survivor, and checking it in its place in the spec.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;

use super::trials::{Tried, failed_places};
use super::{Grader, Mutant};
use crate::play::{Case, Fact, Options, Trial};
use crate::run::{CaseOutcome, CaseRecord, MutantOutcome, Suggestion, run_cases};
use crate::spec::{Edit, Node, Source, escape_parameters, parse};

/// How many cases are looked into for a survivor, and how many expectations are tried in each.
const MOST_CASES: usize = 4;
const MOST_CANDIDATES: usize = 6;

fn facts(record: &CaseRecord) -> &[Fact] {
    record.observed.as_ref().map_or(&[], |observed| &observed.facts)
}

fn written_steps(case: &Case) -> Option<&Node> {
    case.document.root.get("steps")
}

/// The index of the written step that a fact is to follow.
fn written_before(fact: &Fact, written: &[Node], record: &CaseRecord) -> Option<usize> {
    if fact.before == record.steps.len() {
        return written.len().checked_sub(1);
    }
    let step = &record.steps[fact.before.checked_sub(1)?];
    written.iter().position(|node| node.span.holds(step.chain.iter().last().unwrap_or(&step.span)))
}

/// The lowest says most directly what the mutant has changed.
fn rank(fact: &Fact, mutant: &Mutant) -> u8 {
    let states_share = |edit: &Edit| {
        let of_queue = fact.text.strip_prefix("expect_queue: {queue: ").and_then(|rest| rest.split_once(", "));
        of_queue.is_some_and(|(queue, field)| {
            let leaf = queue.rsplit('.').next().unwrap_or(queue);
            edit.key.split('.').any(|part| part == leaf) && field.trim_start_matches("max_").starts_with("capacity:")
        })
    };
    match fact {
        _ if mutant.edit.as_ref().is_some_and(states_share) => 0,
        _ if fact.text.starts_with("expect_time") => 3,
        Fact { is_answer, .. } => 1 + u8::from(*is_answer),
    }
}

impl Grader<'_> {
    pub(super) fn suggest(&self, mutants: &[Mutant], results: &mut [Tried]) {
        let is_wanted = |result: &Tried| result.outcome.is_survivor() && !result.changed.is_empty();
        let for_facts = Trial { wants_facts: true, ..Trial::default() };
        // A survey plays only the first seed, and does not explore.
        let once = Options { survey: true, ..self.options.clone() };
        let (done, mut real) = (Arc::<AtomicU64>::default(), HashMap::default());
        let _progress = (self.show)(&done, results.iter().filter(|it| is_wanted(it)).count() as u64, "survivors");
        for (mutant, result) in mutants.iter().zip(results).filter(|(_, result)| is_wanted(result)) {
            // What is added to a spec of one case holds for all of them.
            let mut cases = result.changed.clone();
            cases.sort_by_key(|at| self.cases[*at].0.document.case_count() > 1);
            let mut best = None::<(usize, Suggestion)>;
            for at in cases.into_iter().take(MOST_CASES) {
                let with = |mutant| run_cases(vec![self.trial(at, mutant, for_facts.clone())], &once, |_| {}).remove(0);
                let found =
                    self.suggest_in(at, mutant, real.entry(at).or_insert_with(|| with(None)), &with(Some(mutant)));
                best = found.filter(|it| it.only_for.is_none() || best.is_none()).map(|it| (at, it)).or(best);
                if best.as_ref().is_some_and(|(_, suggestion)| suggestion.only_for.is_none()) {
                    break;
                }
            }
            if let Some((at, suggestion)) = best {
                let (case, record) = self.cases[at];
                result.outcome = MutantOutcome::Survived { case: Some(case.id.clone()), suggestion: Some(suggestion) };
                result.place = mutant.place_in(record);
            }
            done.fetch_add(1, Relaxed);
        }
    }

    fn play(&self, cases: Vec<Case>) -> Vec<CaseRecord> {
        run_cases(cases, &self.options, |_| {})
    }

    fn suggest_in(&self, at: usize, mutant: &Mutant, real: &CaseRecord, mutated: &CaseRecord) -> Option<Suggestion> {
        let (case, mut surplus) = (self.cases[at].0, HashMap::<_, isize>::default());
        // They are counted, since what a queue was asked for is stated a second time, as it is before any mutant.
        facts(real).iter().for_each(|fact| *surplus.entry(fact).or_default() += 1);
        facts(mutated).iter().for_each(|fact| *surplus.entry(fact).or_default() -= 1);
        let written = written_steps(case)?.one_or_many();
        let mut candidates: Vec<_> = facts(real).iter().filter(|fact| surplus.remove(fact) > Some(0)).collect();
        // The end is the best place, since an expectation there leaves the windows of the others as they are.
        candidates.sort_by_cached_key(|fact| (rank(fact, mutant), fact.before < real.steps.len()));
        let mut for_one_case = None;
        for fact in candidates.into_iter().take(MOST_CANDIDATES) {
            let step = escape_parameters(&fact.text, &[]);
            let node = parse(Source::new("suggestion", &step)).ok().and_then(|mut documents| documents.pop());
            let Some((node, after)) = node.zip(written_before(fact, written, real)) else { continue };
            let with_step = |case: &Case| Case {
                document: Arc::new(case.document.with_step(after + 1, node.clone())),
                ..case.clone()
            };
            let records =
                self.play([None, Some(mutant)].map(|it| with_step(&self.trial(at, it, Trial::default()))).into());
            if !matches!(records[0].outcome, CaseOutcome::Passed) || !failed_places(&records[1]).contains(&node.span) {
                continue;
            }
            let suggestion = Suggestion { step, after: written[after].span.clone(), only_for: None };
            let others = self.sharing_steps(case).iter().map(with_step).collect();
            if self.play(others).iter().all(|record| !record.outcome.is_bad()) {
                return Some(suggestion);
            }
            for_one_case.get_or_insert(Suggestion { only_for: Some(case.id.clone()), ..suggestion });
        }
        for_one_case
    }

    /// The other cases that play the same written steps, selected or not.
    fn sharing_steps(&self, case: &Case) -> Vec<Case> {
        let place = |case: &Case| written_steps(case).map(|steps| steps.span.clone());
        let mut documents: Vec<_> =
            self.cases.iter().filter(|(other, _)| place(other) == place(case)).map(|(it, _)| &it.document).collect();
        documents.dedup_by(|one, other| Arc::ptr_eq(one, other));
        let all = documents.into_iter().flat_map(|it| (0..it.case_count()).map(move |index| (it, index)));
        let others = all.filter(|(document, index)| !Arc::ptr_eq(document, &case.document) || *index != case.index);
        others.filter_map(|(document, index)| Case::new(&self.library, document, index).ok()).collect()
    }
}
