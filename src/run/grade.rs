//! The record of `mutate`: what became of each mutant, and what the suite never tries.

use std::collections::BTreeMap;
use std::path::Path;

use crate::engine::Fault;
use crate::model::{Fraction, Name};
use crate::spec::{Diagnostic, Edit, Span};

#[derive(Debug, Default)]
pub(crate) struct Grade {
    pub mutants: Vec<Graded>,
    pub untried: Vec<Untried>,
    /// The expectations that no mutant made fail. It takes all the mutants to tell.
    pub never_failed: Option<Vec<Span>>,
    pub warnings: Vec<Diagnostic>,
    pub min: Option<Fraction>,
    pub in_other_shards: usize,
    /// How many cases the selection leaves out.
    pub cases_left_out: usize,
}

#[derive(Debug)]
pub(crate) struct Graded {
    /// A sentence that describes it, and stays the same when lines move.
    pub id: String,
    /// The line of a deployed file, or the step at which a call is first altered.
    pub place: Span,
    pub edit: Option<Edit>,
    pub outcome: MutantOutcome,
}

#[derive(Debug)]
pub(crate) enum MutantOutcome {
    Caught {
        case: String,
        step: Span,
    },
    /// `case` is one that goes otherwise with it, if any does.
    Survived {
        case: Option<String>,
        suggestion: Option<Suggestion>,
    },
    /// It survived, and the user has given this reason.
    Accepted(Name),
    /// The scheduler would not load the file, or the master would not take the calls that followed.
    Refused,
    /// Every case ended as it does without it.
    NoEffect,
    /// A case was stopped, since it took many times its usual moves, and no other case tells.
    TooLong,
}

/// An expectation that has passed on the real run, and failed on the mutant.
#[derive(Debug)]
pub(crate) struct Suggestion {
    pub step: String,
    /// The written step that it is to follow.
    pub after: Span,
    /// The one case that it was checked on, if others that share the steps do not pass with it.
    pub only_for: Option<String>,
}

/// What a scheduler has, and no spec uses.
#[derive(Debug, serde::Serialize)]
pub(crate) struct Untried {
    pub scheduler: Name,
    pub steps: Vec<Name>,
    pub faults: Vec<Fault>,
    pub keys: Vec<String>,
}

/// A line of a deployed file, with the mutants that edit it.
pub(crate) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    pub mutants: Vec<&'a Graded>,
}

/// How many of a line's edits the specs notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Guard {
    Guarded,
    Partly,
    Unguarded,
    /// All that get through are accepted.
    Accepted,
    /// The scheduler refuses every edit.
    Refused,
}

impl MutantOutcome {
    pub(crate) fn is_caught(&self) -> bool {
        matches!(self, Self::Caught { .. })
    }

    pub(crate) fn is_survivor(&self) -> bool {
        matches!(self, Self::Survived { .. })
    }

    pub(crate) fn is_accepted(&self) -> bool {
        matches!(self, Self::Accepted(_))
    }

    pub(crate) fn word(&self) -> &'static str {
        match self {
            Self::Caught { .. } => "caught",
            Self::Survived { .. } => "survived",
            Self::Accepted(_) => "accepted",
            Self::Refused => "refused",
            Self::NoEffect => "no_effect",
            Self::TooLong => "too_long",
        }
    }
}

impl Line<'_> {
    pub(crate) fn guard(&self) -> Guard {
        let any = |test: fn(&MutantOutcome) -> bool| self.mutants.iter().any(|mutant| test(&mutant.outcome));
        match (any(MutantOutcome::is_caught), any(MutantOutcome::is_survivor)) {
            (true, true) => Guard::Partly,
            (false, true) => Guard::Unguarded,
            _ if any(MutantOutcome::is_accepted) => Guard::Accepted,
            (true, false) => Guard::Guarded,
            (false, false) => Guard::Refused,
        }
    }

    /// The cases that catch an edit of it.
    pub(crate) fn guarded_by(&self) -> Vec<&str> {
        let cases = self.mutants.iter().filter_map(|mutant| match &mutant.outcome {
            MutantOutcome::Caught { case, .. } => Some(case.as_str()),
            _ => None,
        });
        cases.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }
}

impl Grade {
    pub(crate) fn count(&self, test: impl Fn(&MutantOutcome) -> bool) -> usize {
        self.mutants.iter().filter(|mutant| test(&mutant.outcome)).count()
    }

    /// The share that is caught, of those that are caught or survive. There is none if no mutant counts.
    pub(crate) fn score(&self) -> Option<Fraction> {
        let (caught, survived) =
            (self.count(MutantOutcome::is_caught) as i128, self.count(MutantOutcome::is_survivor) as i128);
        (caught + survived > 0).then(|| Fraction((caught, caught + survived).into()))
    }

    pub(crate) fn is_too_low(&self) -> bool {
        self.score().zip(self.min).is_some_and(|(score, min)| score < min)
    }

    /// Each deployed file as it was first named, with its lines that have a mutant.
    pub(crate) fn files(&self) -> Vec<(&Path, Vec<Line<'_>>)> {
        let mut files = indexmap::IndexMap::<_, (_, BTreeMap<_, _>)>::new();
        for (mutant, edit) in self.mutants.iter().filter_map(|mutant| Some((mutant, mutant.edit.as_ref()?))) {
            let (source, lines) = (mutant.place.source, BTreeMap::new());
            let (number, start) = source.line_of(mutant.place.bytes().start);
            let text = source.text[start..].split(['\r', '\n']).next().unwrap_or_default();
            // A file may be one very long line.
            let line = || Line { number, text: &text[..text.floor_char_boundary(300)], mutants: Vec::new() };
            let (_, lines) = files.entry(&edit.file).or_insert((mutant.place.path(), lines));
            lines.entry(number).or_insert_with(line).mutants.push(mutant);
        }
        files.into_values().map(|(path, lines)| (path, lines.into_values().collect())).collect()
    }
}
