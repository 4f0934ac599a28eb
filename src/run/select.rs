//! Choosing which of a suite's cases to run.

use super::Suite;
use crate::spec::Diagnostic;

#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    /// A case runs if its id holds any of these.
    pub filters: Vec<String>,
}

impl Selection {
    /// Drops the other cases. A selection that matches nothing is an error.
    pub(crate) fn apply(&self, suite: &mut Suite) {
        for filter in self.filters.iter().filter(|filter| !suite.cases.iter().any(|case| case.id.contains(*filter))) {
            suite.errors.push(Diagnostic::new(format!("the filter `{filter}` matches no case")));
        }
        suite
            .cases
            .retain(|case| self.filters.is_empty() || self.filters.iter().any(|filter| case.id.contains(filter)));
    }
}
