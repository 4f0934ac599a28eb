//! The mutants of a suite, each with the cases that reach it.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::Grader;
use crate::engine::Library;
use crate::model::Name;
use crate::play::{Case, Trial};
use crate::run::CaseRecord;
use crate::spec::{Edit, Editor, Files, Span};

/// What a mutant may take beyond ten times the moves of the real run. A `stabilize` that fails needs fewer.
const SPARE_MOVES: u64 = 20_000;

pub(super) struct Mutant {
    pub id: String,
    pub place: Span,
    /// It is one of these two.
    pub behaviour: Option<Name>,
    pub edit: Option<Edit>,
    /// Indexes of the grader's cases, the quickest first.
    pub cases: Vec<usize>,
}

impl Mutant {
    /// The step of a case at which it first strikes.
    pub(super) fn place_in(&self, record: &CaseRecord) -> Option<Span> {
        first_strike(self.behaviour.as_ref()?, record)
    }
}

fn first_strike(behaviour: &Name, record: &CaseRecord) -> Option<Span> {
    let step = record.observed.as_ref()?.reached.get(behaviour)?;
    Some(step.and_then(|step| record.steps.get(step)).map_or(&record.span, |step| &step.span).clone())
}

/// The scheduler's name, and its program if it has one, so that two programs do not share their mutants.
pub(super) fn scheduler_of(case: &Case) -> String {
    let mut words = Vec::new();
    if let Ok((kind, _)) = case.library.schedulers.named_by(&case.document.root) {
        words.push(kind.name().to_owned());
    }
    case.library.with_usage(|usage| {
        let command = usage.configurations.first().and_then(|configuration| configuration.get("command"));
        words.extend(command.map(|command| command.summary(200)));
    });
    words.join(" ")
}

/// An edit is known by its file's name, which is the same in any checkout, with as many folders as tell it from others.
fn name_edits(edits: &mut IndexMap<Edit, Mutant>) {
    let files: IndexSet<_> = edits.keys().map(|edit| edit.file.clone()).collect();
    let name = |file: &PathBuf| {
        let tails = file.ancestors().skip(1).filter_map(|folder| file.strip_prefix(folder).ok());
        let mut tails = tails.skip_while(|tail| files.iter().any(|other| other != file && other.ends_with(tail)));
        tails.next().unwrap_or(file).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    };
    let names: IndexMap<_, _> = files.iter().map(|file| (file, name(file))).collect();
    for (Edit { file, key, change }, mutant) in edits {
        mutant.id = format!("{}: {key} {change}", names[file]);
    }
}

impl Grader<'_> {
    pub(super) fn find_mutants(&self) -> Vec<Mutant> {
        let (mut behaviours, mut edits) = (IndexMap::<_, Mutant>::new(), IndexMap::<_, Mutant>::new());
        let schedulers: Vec<_> = self.cases.iter().map(|(case, _)| scheduler_of(case)).collect();
        for (at, (case, record)) in self.cases.iter().enumerate() {
            for behaviour in record.observed.iter().flat_map(|observed| observed.reached.keys()) {
                let mutant = behaviours.entry((&schedulers[at], behaviour)).or_insert_with(|| Mutant {
                    id: format!("{}: {behaviour}", schedulers[at]),
                    place: first_strike(behaviour, record).unwrap_or_else(|| record.span.clone()),
                    behaviour: Some(behaviour.clone()),
                    edit: None,
                    cases: Vec::new(),
                });
                mutant.cases.push(at);
            }
            for (edit, place) in case.library.files.editor.iter().flat_map(|editor| editor.found()) {
                let (id, key) = (String::new(), edit.clone());
                let new = Mutant { id, place, behaviour: None, edit: Some(edit), cases: Vec::new() };
                edits.entry(key).or_insert(new).cases.push(at);
            }
        }
        // An exploration may reach a mutant that its written steps do not.
        for (at, _) in self.cases.iter().enumerate().filter(|(_, (_, record))| record.findings.is_some()) {
            let of_scheduler = behaviours.iter_mut().filter(|((scheduler, _), _)| **scheduler == schedulers[at]);
            of_scheduler.for_each(|(_, mutant)| mutant.cases.push(at));
        }
        let mut mutants: Vec<_> = behaviours.into_values().collect();
        mutants.sort_by(|one, other| one.id.cmp(&other.id));
        name_edits(&mut edits);
        mutants.extend(edits.into_values());
        for mutant in &mut mutants {
            mutant.cases.sort_by_key(|at| (self.cases[*at].1.findings.is_some(), self.cases[*at].1.steps.len(), *at));
            mutant.cases.dedup();
        }
        mutants
    }

    /// A case as it is played with a mutant, or with none.
    pub(super) fn trial(&self, at: usize, mutant: Option<&Mutant>, trial: Trial) -> Case {
        let ((case, real), behaviour) = (self.cases[at], mutant.and_then(|mutant| mutant.behaviour.clone()));
        let most_moves = SPARE_MOVES + 10 * real.observed.as_ref().map_or(0, |observed| observed.moves);
        let trial = Some(Arc::new(Trial { is_mutant: mutant.is_some(), behaviour, most_moves, ..trial }));
        let editing = |edit: &Edit| {
            let files = Files::with_editor(Arc::new(Editor::Making(edit.clone())));
            Arc::new(Library { files, ..Library::new(self.library.schedulers.clone()) })
        };
        let library = mutant.and_then(|mutant| mutant.edit.as_ref()).map_or_else(|| Arc::clone(&self.library), editing);
        Case { library, trial, ..case.clone() }
    }
}
