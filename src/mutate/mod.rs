//! Grading a suite: its cases are played again with one thing changed, to see whether any of them fails.

mod accepted;
mod mutant;
mod never_failed;
mod suggest;
mod trials;
mod untried;

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

pub(crate) use accepted::Accepted;
use mutant::Mutant;

use crate::engine::Library;
use crate::play::{Case, Options, Trial};
use crate::run::{CaseOutcome, CaseRecord, Grade, Graded, MutantOutcome, Shard};
use crate::spec::{Editor, Files};

/// Makes a case note which mutants it reaches and what it uses, while it is played as it is.
pub(crate) fn observe(case: &mut Case) {
    let files = Files::with_editor(Arc::new(Editor::Finding(Mutex::default())));
    case.library =
        Arc::new(Library { files, usage: Some(Mutex::default()), ..Library::new(case.library.schedulers.clone()) });
    case.trial = Some(Arc::new(Trial::default()));
}

/// The two kinds of mutant.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Kind {
    /// Edits of the files that the specs deploy.
    Files,
    /// Changes to the scheduler's calls and answers.
    Behaviour,
}

/// Which of the mutants are tried.
pub(crate) struct Choice {
    pub shard: Option<Shard>,
    pub only: Option<Kind>,
}

impl Choice {
    pub(crate) fn is_all(&self) -> bool {
        self.shard.is_none() && self.only.is_none()
    }
}

/// Starts to show a part of the work, given its length and its unit. It is shown until what is returned is dropped.
pub(crate) type ShowProgress<'a> = &'a dyn Fn(&Arc<AtomicU64>, u64, &str) -> Box<dyn std::any::Any>;

/// The cases that have been observed and have passed, with their records.
struct Grader<'a> {
    cases: Vec<(&'a Case, &'a CaseRecord)>,
    /// What the cases read when no file is edited.
    library: Arc<Library>,
    options: Options,
    show: ShowProgress<'a>,
}

/// Grades a green run of cases that were observed. The result is incomplete if the run is interrupted.
pub(crate) fn grade(
    (cases, records): (&[Case], &[CaseRecord]),
    accepted: &Accepted,
    choice: &Choice,
    options: &Options,
    show: ShowProgress,
) -> Grade {
    let Some(first) = cases.first() else { return Grade::default() };
    let grader = Grader {
        cases: cases.iter().zip(records).filter(|(_, record)| matches!(record.outcome, CaseOutcome::Passed)).collect(),
        library: Arc::new(Library::new(first.library.schedulers.clone())),
        options: Options { fail_fast: false, trace: false, is_whole_run: false, ..options.clone() },
        show,
    };
    let mut mutants = grader.find_mutants();
    let mut warnings = accepted.unknown(&mutants);
    mutants.retain(|mutant| choice.only.is_none_or(|kind| (kind == Kind::Files) == mutant.edit.is_some()));
    let all = mutants.len();
    mutants.retain(|mutant| choice.shard.is_none_or(|shard| shard.holds_id(&mutant.id)));
    let in_other_shards = all - mutants.len();
    let mut results = grader.try_mutants(&mutants);
    let never_failed = choice.is_all().then(|| grader.never_failed(&mutants, &results));
    for (mutant, result) in mutants.iter().zip(&mut results).filter(|(_, result)| result.outcome.is_survivor()) {
        accepted
            .reason(&mutant.id)
            .into_iter()
            .for_each(|reason| result.outcome = MutantOutcome::Accepted(reason.clone()));
    }
    grader.suggest(&mutants, &mut results);
    let graded = |(mutant, result): (Mutant, trials::Tried)| Graded {
        place: result.place.unwrap_or(mutant.place),
        edit: mutant.edit,
        id: mutant.id,
        outcome: result.outcome,
    };
    let mutants: Vec<_> = mutants.into_iter().zip(results).map(graded).collect();
    warnings.extend(mutants.iter().filter_map(|mutant| accepted.outdated(mutant)));
    Grade { mutants, untried: grader.untried(), never_failed, warnings, in_other_shards, ..Grade::default() }
}
