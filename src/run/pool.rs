//! Running cases on threads that can be abandoned, since safe Rust cannot stop one that spins.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::case::{abandoned, run_case};
use super::{Case, CaseOutcome, CaseRecord, Plan};
use crate::explore;
use crate::world::Pulse;

/// How often results are passed on and the watchdog looks. Waking for each case would cost more than a case does.
const PATROL: Duration = Duration::from_millis(3);

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub jobs: usize,
    pub fail_fast: bool,
    /// Loads and checks each case, and starts nothing.
    pub check_only: bool,
    /// Runs cases in spite of `skip`.
    pub run_skipped: bool,
    /// Records what a timeline needs.
    pub trace: bool,
    /// For `--update`: plays on past expectations that do not hold, lists them as `mismatches`, and does not explore.
    pub survey: bool,
    /// How long one callback may take.
    pub watchdog: Duration,
    /// Once set, no more cases or explored runs begin.
    pub interrupt: Arc<AtomicBool>,
    pub explore: explore::Settings,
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
            trace: false,
            survey: false,
            watchdog: Duration::from_secs(10),
            interrupt: Arc::default(),
            explore: explore::Settings::default(),
        }
    }
}

impl Options {
    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.load(Relaxed)
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What one worker shows of its work.
#[derive(Default)]
pub(crate) struct Desk {
    pub pulse: Arc<Pulse>,
    plan: Mutex<Option<Arc<Plan>>>,
    case: AtomicUsize,
    /// Set under the lock on the results, so that a case gets one record and a worker ends once.
    released: AtomicBool,
}

impl Desk {
    pub(super) fn set_plan(&self, plan: Option<Arc<Plan>>) {
        *locked(&self.plan) = plan;
    }
}

struct Shared {
    cases: Vec<Case>,
    options: Options,
    next: AtomicUsize,
    stopping: AtomicBool,
    results: Mutex<Results>,
    all_done: Condvar,
}

#[derive(Default)]
struct Results {
    records: BTreeMap<usize, CaseRecord>,
    workers: usize,
}

impl Shared {
    fn work(&self, desk: &Desk) {
        while !self.stopping.load(Relaxed) && !self.options.is_interrupted() {
            let index = self.next.fetch_add(1, Relaxed);
            let Some(case) = self.cases.get(index) else { break };
            desk.case.store(index, Relaxed);
            let record = run_case(case, &self.options, desk);
            let mut results = locked(&self.results);
            if desk.released.load(Relaxed) {
                return;
            }
            self.file(&mut results, index, record);
        }
        let mut results = locked(&self.results);
        desk.released.store(true, Relaxed);
        results.workers -= 1;
        self.all_done.notify_one();
    }

    fn file(&self, results: &mut Results, index: usize, mut record: CaseRecord) {
        // Ctrl-C reaches the children too, and their deaths are not the scheduler's fault.
        if self.options.is_interrupted()
            && record.failure().is_some_and(|it| it.kind == crate::steps::FailureKind::Scheduler)
        {
            record = CaseRecord::new(&self.cases[index], CaseOutcome::NotRun);
        }
        self.stopping.fetch_or(self.options.fail_fast && record.outcome.is_bad(), Relaxed);
        results.records.insert(index, record);
    }
}

/// Starts a thread whose stack is as large as a main thread's usually is, and more.
pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> std::io::Result<std::thread::JoinHandle<()>> {
    std::thread::Builder::new().name("schedspec".into()).stack_size(16 << 20).spawn(work)
}

/// Tells when a thread has been inside one callback for too long.
#[derive(Default)]
pub(crate) struct Watchdog(Option<(u64, Instant)>);

impl Watchdog {
    pub(crate) fn barks(&mut self, pulse: &Pulse, limit: Duration) -> bool {
        self.0 = pulse
            .callback()
            .map(|callback| self.0.filter(|(seen, _)| *seen == callback).unwrap_or((callback, Instant::now())));
        self.0.is_some_and(|(_, since)| since.elapsed() >= limit)
    }
}

fn hire(shared: &Arc<Shared>, results: &mut Results) -> Option<(Arc<Desk>, Watchdog)> {
    let desk = Arc::new(Desk::default());
    let (shared, its_desk) = (Arc::clone(shared), Arc::clone(&desk));
    spawn(move || shared.work(&its_desk)).ok()?;
    results.workers += 1;
    Some((desk, Watchdog::default()))
}

/// One record for each case, in order, whatever the number of jobs.
pub(crate) fn run_cases(
    cases: Vec<Case>,
    options: &Options,
    mut progress: impl FnMut(&[CaseRecord]),
) -> Vec<CaseRecord> {
    let (count, results) = (cases.len(), Mutex::default());
    let (next, stopping, all_done) = Default::default();
    let shared = Arc::new(Shared { cases, options: options.clone(), next, stopping, results, all_done });
    let mut results = locked(&shared.results);
    let mut desks: Vec<_> =
        (0..options.jobs.clamp(1, count.max(1))).filter_map(|_| hire(&shared, &mut results)).collect();
    let (mut records, mut has_failed) = (Vec::with_capacity(count), false);
    loop {
        results = shared
            .all_done
            .wait_timeout_while(results, PATROL, |it| it.workers > 0)
            .unwrap_or_else(PoisonError::into_inner)
            .0;
        for at in 0..desks.len() {
            let (desk, watchdog) = &mut desks[at];
            let is_stuck = !desk.released.load(Relaxed) && watchdog.barks(&desk.pulse, options.watchdog);
            let Some(plan) = is_stuck.then(|| locked(&desk.plan).take()).flatten() else { continue };
            desk.released.store(true, Relaxed);
            results.workers -= 1;
            let index = desk.case.load(Relaxed);
            shared.file(&mut results, index, abandoned(&shared.cases[index], &plan, desk.pulse.step(), options));
            desks.extend(hire(&shared, &mut results));
        }
        let (is_over, reported) = (results.workers == 0, records.len());
        while records.len() < count && (is_over || results.records.contains_key(&records.len())) {
            // Under fail-fast, what other jobs happened to finish after the failure is left out.
            let record = results.records.remove(&records.len()).filter(|_| !has_failed);
            has_failed |= options.fail_fast && record.as_ref().is_some_and(|record| record.outcome.is_bad());
            records.push(record.unwrap_or_else(|| CaseRecord::new(&shared.cases[records.len()], CaseOutcome::NotRun)));
        }
        drop(results);
        progress(&records[reported..]);
        if is_over {
            return records;
        }
        results = locked(&shared.results);
    }
}
