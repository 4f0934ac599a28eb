//! How an exploration is steered from outside, and what it found.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

/// What the command line changes of a spec's `explore` key.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub runs: Option<u64>,
    /// Real time for each case, after which no run begins. Without `runs`, there is no other limit.
    pub time: Option<Duration>,
    pub seed: Option<u64>,
    /// Which of how many shares of the runs to play, counted from 1.
    pub shard: Option<(u64, u64)>,
    /// Threads for the runs of one case; 0 means 1.
    pub jobs: usize,
    /// The folder, which exists, that shrunk specs will be saved in. They name a command's folder from there.
    pub saved_in: Option<PathBuf>,
    /// Counts the runs that have been played, over all cases.
    pub runs_played: Arc<AtomicU64>,
}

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
