//! How cases are played, as the command line or the harness says.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub jobs: usize,
    pub fail_fast: bool,
    /// Loads and checks each case, and starts nothing.
    pub check_only: bool,
    /// Runs cases in spite of `skip`.
    pub run_skipped: bool,
    /// Whether no cases follow, so that children which are kept between cases can be ended.
    pub is_whole_run: bool,
    /// Records what a timeline needs.
    pub trace: bool,
    /// For `--update`: plays on past expectations that do not hold, lists them as `mismatches`, and does not explore.
    pub survey: bool,
    /// How long one callback may take.
    pub watchdog: Duration,
    /// Once set, no more cases or explored runs begin.
    pub interrupt: Arc<AtomicBool>,
    pub explore: Settings,
}

impl Default for Options {
    fn default() -> Self {
        // Asking reads several files, and the test harness makes options for each case.
        static CORES: std::sync::LazyLock<usize> =
            std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, Into::into));
        Self {
            jobs: *CORES,
            fail_fast: false,
            check_only: false,
            run_skipped: false,
            is_whole_run: true,
            trace: false,
            survey: false,
            watchdog: Duration::from_secs(10),
            interrupt: Arc::default(),
            explore: Settings::default(),
        }
    }
}

impl Options {
    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.load(Relaxed)
    }
}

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
