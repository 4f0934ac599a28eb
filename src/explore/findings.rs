//! What an exploration found.

#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    pub seed: u64,
    /// The runs that were played, up to and including one that failed.
    pub runs: u64,
    /// How often each move and fault happened in them, in a fixed order.
    pub moves: Vec<(String, u64)>,
    /// Listed faults and actions that never could happen.
    pub never_possible: Vec<String>,
    pub counterexample: Option<Counterexample>,
}

/// A failing run as an ordinary spec, which fails in the same way: in `Settings::saved_in`, or else anywhere.
#[derive(Clone, Debug)]
pub(crate) struct Counterexample {
    /// A file name for it, without folder or extension.
    pub stem: String,
    pub spec: String,
    /// How many steps it has after the spec's own.
    pub steps: usize,
}
