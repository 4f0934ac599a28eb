//! Finding the expectations that no mutant makes fail.
//!
//! A mutant stops at its first catch, so each expectation that has not failed yet meets the other mutants here.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::trials::{Tried, failed_places};
use super::{Grader, Mutant};
use crate::play::{Options, Trial};
use crate::run::run_cases;
use crate::spec::Span;

/// So that the work grows with the suite, and not with the square of a long case.
const MOST_WINDOWS: usize = 20;

/// A file and a byte in it. The cases of a spec share their expectations.
type Place<'a> = (&'a Path, usize);

fn place(step: &Span) -> Place<'_> {
    (step.path(), step.bytes().start)
}

/// Expectations of one case, and the mutants that they have yet to meet.
struct Search<'a> {
    case: usize,
    from_step: Option<usize>,
    expectations: Vec<Place<'a>>,
    mutants: Vec<&'a Mutant>,
}

struct Unfailed<'a>(BTreeMap<Place<'a>, &'a Span>);

impl Unfailed<'_> {
    fn remove(&mut self, failed: &Span) {
        let around = self.0.range(..=(failed.source.path.as_path(), failed.bytes().start)).next_back();
        around.filter(|(_, step)| step.holds(failed)).map(|(key, _)| *key).map(|key| self.0.remove(&key));
    }
}

impl Grader<'_> {
    pub(super) fn never_failed(&self, mutants: &[Mutant], results: &[Tried]) -> Vec<Span> {
        let checks = |case: usize| {
            let record = self.cases[case].1;
            record.observed.iter().flat_map(|it| &it.checks).map(|(at, action)| (&record.steps[*at].span, *action))
        };
        let mut left = Unfailed((0..self.cases.len()).flat_map(checks).map(|(step, _)| (place(step), step)).collect());
        results.iter().flat_map(|result| &result.failed).for_each(|failed| left.remove(failed));
        let mut reaching = vec![Vec::new(); self.cases.len()];
        for (mutant, _) in mutants.iter().zip(results).filter(|(_, result)| result.outcome.is_caught()) {
            mutant.cases.iter().for_each(|case| reaching[*case].push(mutant));
        }
        let whole = |(case, mutants): (usize, &Vec<_>)| {
            let expectations = checks(case).map(|(step, _)| place(step)).collect();
            Search { case, from_step: None, expectations, mutants: mutants.clone() }
        };
        self.search(reaching.iter().enumerate().map(whole).collect(), &mut left);

        // An action that cannot happen ends a case, so the mutants of calls now lie idle until the window in question.
        let mut searches = Vec::new();
        for (case, mutants) in reaching.iter().enumerate() {
            let mutants: Vec<_> = mutants.iter().copied().filter(|mutant| mutant.behaviour.is_some()).collect();
            let late = checks(case).filter(|(step, action)| action.is_some() && left.0.contains_key(&place(step)));
            searches.extend(late.take(MOST_WINDOWS).map(|(step, from_step)| Search {
                case,
                from_step,
                expectations: vec![place(step)],
                mutants: mutants.clone(),
            }));
        }
        self.search(searches, &mut left);
        left.0.into_values().cloned().collect()
    }

    fn search(&self, mut searches: Vec<Search>, left: &mut Unfailed) {
        let (options, done) = (Options { survey: true, ..self.options.clone() }, Arc::<AtomicU64>::default());
        let total = searches.len();
        let _progress = (self.show)(&done, total as u64, "groups of expectations");
        while !searches.is_empty() && !options.is_interrupted() {
            searches.retain(|it| !it.mutants.is_empty() && it.expectations.iter().any(|at| left.0.contains_key(at)));
            done.store((total - searches.len()) as u64, Relaxed);
            let next = |search: &mut Search| {
                self.trial(search.case, search.mutants.pop(), Trial { from_step: search.from_step, ..Trial::default() })
            };
            run_cases(searches.iter_mut().map(next).collect(), &options, |records| {
                records.iter().flat_map(failed_places).for_each(|failed| left.remove(&failed));
            });
        }
    }
}
