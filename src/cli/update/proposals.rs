//! Which failing expectations can be rewritten, going by every case that plays them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::engine::{Failure, FailureKind};
use crate::master::MASTER;
use crate::run::{CaseRecord, StepOutcome, StepRecord};
use crate::spec::Span;
use crate::spec::edit::{self, Edit};
use crate::spec::yaml::Yaml;

/// A step's canonical file, and the byte at which it starts there.
pub(super) type Place = (PathBuf, usize);

pub(super) struct Proposal {
    pub step: Span,
    /// The case that first asked for it.
    case: String,
    /// The edits, or why the step is left alone.
    pub edits: Result<Vec<Edit>, String>,
}

#[derive(Default)]
pub(super) struct Proposals {
    pub by_place: BTreeMap<Place, Proposal>,
    canonical: HashMap<PathBuf, PathBuf>,
}

impl Proposals {
    /// From the records of a survey.
    pub(super) fn of(records: &[CaseRecord]) -> Self {
        let mut all = Self::default();
        for case in records {
            for (index, failure) in &case.mismatches {
                let step = &case.steps[*index];
                let (edits, place) = (edits_for(step, failure).map_err(str::to_owned), all.place(&step.span));
                let first = || Proposal { step: step.span.clone(), case: case.id.clone(), edits: edits.clone() };
                let known = all.by_place.entry(place).or_insert_with(first);
                if known.edits.is_ok() && known.edits != edits {
                    known.edits = edits.and(Err(disagreement(&known.case, &case.id)));
                }
            }
        }
        for case in records {
            let mut mismatches = case.mismatches.iter().map(|(index, _)| *index).peekable();
            for (_, step) in case.steps.iter().enumerate().filter(|(at, _)| mismatches.next_if_eq(at).is_none()) {
                all.veto(&step.span, |first| match step.outcome {
                    StepOutcome::Passed => disagreement(first, &case.id),
                    _ => format!("`{}` shares the line, and did not get that far", case.id),
                });
            }
        }
        all
    }

    pub(super) fn file(&mut self, path: &Path) -> &PathBuf {
        if !self.canonical.contains_key(path) {
            self.canonical.insert(path.to_owned(), path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        }
        &self.canonical[path]
    }

    fn place(&mut self, step: &Span) -> Place {
        (self.file(step.path()).clone(), step.bytes().start)
    }

    /// Leaves a step alone, and says whether it was to be rewritten. `why` is given the case that asked for that.
    pub(super) fn veto(&mut self, step: &Span, why: impl FnOnce(&str) -> String) -> bool {
        let place = self.place(step);
        let proposal = self.by_place.get_mut(&place).filter(|proposal| proposal.edits.is_ok());
        proposal.map(|proposal| proposal.edits = Err(why(&proposal.case))).is_some()
    }

    /// Leaves alone every other file that an invalid spec may name, since it cannot say what it needs of them.
    pub(super) fn veto_files_named_in(&mut self, spec: &Span) {
        let is_named =
            |file: &Path| file.file_name().is_some_and(|name| spec.source.text.contains(&*name.to_string_lossy()));
        for proposal in self
            .by_place
            .values_mut()
            .filter(|it| it.edits.is_ok() && it.step.path() != spec.path() && is_named(it.step.path()))
        {
            proposal.edits = Err(format!("{} may share the line, and is invalid", spec.path().display()));
        }
    }

    /// The steps that are to be rewritten, by file and in order.
    pub(super) fn accepted(&self) -> BTreeMap<&Path, Vec<(&Span, &[Edit])>> {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for ((file, _), proposal) in &self.by_place {
            if let Ok(edits) = &proposal.edits {
                files.entry(file.as_path()).or_default().push((&proposal.step, edits.as_slice()));
            }
        }
        files
    }
}

fn disagreement(first: &str, second: &str) -> String {
    match first == second {
        true => format!("`{first}` plays the line several times, and they disagree"),
        false => format!("`{first}` and `{second}` share the line, and disagree"),
    }
}

fn edits_for(step: &StepRecord, failure: &Failure) -> Result<Vec<Edit>, edit::Reason> {
    let name = step.text.split(':').next().unwrap_or_default();
    let difference = failure.difference.as_ref().ok_or("no value in it says what happened")?;
    let (expected, actual) = (&difference.expected, &difference.actual);
    difference.not_recorded.map_or(Ok(()), Err)?;
    let edits = match name {
        "always" => Err("a rule is a decision, and no recording"),
        "so_far" => Err("it stands for several expectations"),
        "expect_refused" if actual.as_str().is_some_and(|code| code.starts_with("unknown-")) => {
            Err("that refusal may come from a typo")
        }
        // A map of names that has lost its last is written as an empty list.
        _ if MASTER.step(name).is_some() && actual.as_mapping().is_some_and(|map| map.is_empty()) => {
            edit::rewrite(&step.span, expected, &Yaml::Sequence(Vec::new()))
        }
        _ => edit::rewrite(&step.span, expected, actual),
    }?;
    // A name that matches nothing may give way to one that does, but must not just vanish.
    let is_replaced = expected.items().zip(actual.as_sequence()).is_some_and(|(old, new)| new.len() >= old.len());
    if failure.kind == FailureKind::Unmatched && !is_replaced {
        return Err("it has a name that matches nothing, which may be a typo");
    }
    Some(edits).filter(|edits| !edits.is_empty()).ok_or("no value in it says what happened")
}
