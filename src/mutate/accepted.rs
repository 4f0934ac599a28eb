//! The survivors that a user has decided to live with.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use super::Mutant;
use crate::model::Name;
use crate::play::Case;
use crate::run::{Graded, MutantOutcome};
use crate::spec::{Diagnostic, Source, Span, parse};

const FILES: [&str; 2] = ["_mutants.yaml", "_mutants.yml"];

#[derive(Deserialize)]
struct Entry {
    mutant: Name,
    reason: Name,
}

#[derive(Default)]
pub(crate) struct Accepted {
    reasons: IndexMap<Name, (Name, Span)>,
    /// Whether every case is selected, so that an entry which names none is a mistake.
    pub is_whole_suite: bool,
}

impl Accepted {
    /// Reads the lists in the folders that were given, and in those from there down to each spec.
    pub(crate) fn read(paths: &[PathBuf], cases: &[Case]) -> Result<Self, Diagnostic> {
        let mut folders = IndexSet::<&Path>::new();
        for file in cases.iter().map(|case| case.span().path()) {
            let is_given = |folder: &&Path| {
                let mut given = paths.iter().map(|path| path.strip_prefix(".").unwrap_or(path));
                given.any(|path| path.is_absolute() == folder.is_absolute() && folder.starts_with(path))
            };
            folders.extend(file.parent().into_iter().chain(file.ancestors().skip(1).filter(is_given)));
        }
        let mut accepted = Self::default();
        for file in folders.iter().flat_map(|folder| FILES.map(|file| folder.join(file))).filter(|file| file.exists()) {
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

    /// A warning for each entry that names none of the mutants.
    pub(super) fn unknown(&self, mutants: &[Mutant]) -> Vec<Diagnostic> {
        let ids: IndexSet<_> = mutants.iter().map(|mutant| mutant.id.as_str()).collect();
        let warning = |(id, (_, place)): (&Name, &(Name, Span))| {
            let likeness = |known: &&&str| strsim::sorensen_dice(known, id) + f64::from(known.ends_with(id.as_str()));
            let nearest = ids.iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
            let warning = Diagnostic::new("there is no such mutant").at(place);
            nearest.iter().fold(warning, |warning, nearest| warning.with_help(format!("did you mean `{nearest}`?")))
        };
        self.reasons.iter().filter(|(id, _)| self.is_whole_suite && !ids.contains(id.as_str())).map(warning).collect()
    }

    /// A warning if the mutant has an entry, and is caught.
    pub(super) fn outdated(&self, mutant: &Graded) -> Option<Diagnostic> {
        let MutantOutcome::Caught { case, .. } = &mutant.outcome else { return None };
        let (_, place) = self.reasons.get(mutant.id.as_str())?;
        Some(Diagnostic::new(format!("this mutant is caught, by {case}")).with_help("remove the entry").at(place))
    }
}
