//! The survivors that a user has decided to live with.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use crate::model::Name;
use crate::play::Case;
use crate::run::{Graded, MutantOutcome};
use crate::spec::{Diagnostic, Source, Span, parse};

const FILE: &str = "_mutants.yaml";

#[derive(Deserialize)]
struct Entry {
    mutant: Name,
    reason: Name,
}

#[derive(Default)]
pub(crate) struct Accepted {
    reasons: IndexMap<Name, (Name, Span)>,
    /// Whether every mutant is tried on every case, so that an entry which names none is a mistake.
    pub is_whole_suite: bool,
}

impl Accepted {
    /// Reads the lists in the folders that were given, and in those from there down to each spec.
    pub(crate) fn read(paths: &[PathBuf], cases: &[Case]) -> Result<Self, Diagnostic> {
        let mut folders = IndexSet::<&Path>::new();
        for file in cases.iter().map(|case| case.span().path()) {
            let is_given = |folder: &&Path| paths.iter().any(|path| folder.starts_with(path));
            folders.extend(file.parent().into_iter().chain(file.ancestors().skip(1).filter(is_given)));
        }
        let mut accepted = Self::default();
        for file in folders.iter().map(|folder| folder.join(FILE)).filter(|file| file.exists()) {
            let unreadable = |cause| Diagnostic::new(format!("cannot read {}: {cause}", file.display()));
            for list in parse(Source::read(&file).map_err(unreadable)?)? {
                for node in list.expect_items("a list of maps with `mutant` and `reason`")? {
                    let Entry { mutant, reason } = node.parse()?;
                    if reason.trim().is_empty() {
                        return Err(node.nearest("reason").error("the reason is empty"));
                    }
                    accepted.reasons.insert(mutant, (reason, node.nearest("mutant").span.clone()));
                }
            }
        }
        Ok(accepted)
    }

    pub(super) fn reason(&self, id: &str) -> Option<&Name> {
        self.reasons.get(id).map(|(reason, _)| reason)
    }

    /// A warning for each entry that accepts nothing.
    pub(super) fn outdated(&self, mutants: &[Graded]) -> Vec<Diagnostic> {
        let outcomes: foldhash::HashMap<_, _> =
            mutants.iter().map(|mutant| (mutant.id.as_str(), &mutant.outcome)).collect();
        let survivors = || mutants.iter().filter(|mutant| mutant.outcome.is_survivor()).map(|mutant| &mutant.id);
        let warning = |(id, (_, place)): (&Name, &(Name, Span))| match outcomes.get(id.as_str()) {
            Some(MutantOutcome::Caught { case, .. }) => Some(
                Diagnostic::new(format!("this mutant is caught, by {case}")).with_help("remove the entry").at(place),
            ),
            None if self.is_whole_suite => {
                Some(Diagnostic::new("there is no such mutant").suggesting(id, survivors()).at(place))
            }
            _ => None,
        };
        self.reasons.iter().filter_map(warning).collect()
    }
}
