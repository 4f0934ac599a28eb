//! Finding specs, playing their steps, and recording what happened.

#[cfg(all(test, feature = "cli"))]
mod alterations;
mod case;
mod discover;
mod grade;
mod pool;
mod record;
#[cfg(feature = "cli")]
mod select;
mod suite;
#[cfg(test)]
mod tests;

use std::path::Path;

pub(crate) use discover::{is_spec, is_yaml};
pub(crate) use grade::{Grade, Graded, Guard, Line, MutantOutcome, Suggestion, Untried};
pub(crate) use pool::run_cases;
pub use record::{CaseOutcome, CaseRecord, Run, StepOutcome, StepRecord, Verdict};
#[cfg(feature = "cli")]
pub(crate) use select::{Selection, Shard, Tags};
pub(crate) use suite::{Suite, all_skipped};

use crate::engine::Schedulers;
use crate::play::Options;

/// Runs the specs in these files and folders, on every core, and prints nothing.
///
/// ```
/// use schedspec::{Schedulers, Verdict};
///
/// let run = schedspec::run(Schedulers::built_in(), ["no/such/folder"]);
/// assert_eq!(run.verdict(), Verdict::Invalid);
/// ```
pub fn run(schedulers: impl Into<Schedulers>, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Run {
    let paths: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
    let mut suite = Suite::load(schedulers.into(), &paths);
    suite.errors.extend(all_skipped(suite.cases.iter()).filter(|_| suite.errors.is_empty()));
    suite.run(&Options::default(), |_| {})
}
