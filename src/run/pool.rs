//! Running cases on threads that can be abandoned, since safe Rust cannot stop one that spins.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::case::{abandoned, apply_known_failure, run_case};
use super::{CaseOutcome, CaseRecord};
use crate::engine::{Activity, FailureKind};
use crate::lock::locked;
use crate::play::{Case, Options, Plan, Watchdog, spawn};

/// How often results are passed on and the watchdog looks. Waking for each case would cost more than a case does.
const POLL_INTERVAL: Duration = Duration::from_millis(3);

/// What one worker shows of its work.
#[derive(Default)]
pub(super) struct Worker {
    pub activity: Arc<Activity>,
    plan: Mutex<Option<Arc<Plan>>>,
    case: AtomicUsize,
    /// Set under the lock on the results, so that a case gets one record and a worker ends once.
    released: AtomicBool,
}

impl Worker {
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
    fn work(&self, worker: &Worker) {
        while !self.stopping.load(Relaxed) && !self.options.is_interrupted() {
            let index = self.next.fetch_add(1, Relaxed);
            let Some(case) = self.cases.get(index) else { break };
            worker.case.store(index, Relaxed);
            let record = run_case(case, &self.options, worker);
            let mut results = locked(&self.results);
            if worker.released.load(Relaxed) {
                return;
            }
            self.file(&mut results, index, record);
        }
        let mut results = locked(&self.results);
        worker.released.store(true, Relaxed);
        results.workers -= 1;
        self.all_done.notify_one();
    }

    fn file(&self, results: &mut Results, index: usize, mut record: CaseRecord) {
        // Ctrl-C reaches the children too, and their deaths are not the scheduler's fault.
        if self.options.is_interrupted() && record.failure().is_some_and(|it| it.kind == FailureKind::Scheduler) {
            record = CaseRecord::new(&self.cases[index], CaseOutcome::NotRun);
        }
        if !self.options.check_only {
            apply_known_failure(&self.cases[index], &mut record);
        }
        self.stopping.fetch_or(self.options.fail_fast && record.outcome.is_bad(), Relaxed);
        results.records.insert(index, record);
    }
}

fn start_worker(shared: &Arc<Shared>, results: &mut Results) -> Option<(Arc<Worker>, Watchdog)> {
    let worker = Arc::new(Worker::default());
    let (shared, its_worker) = (Arc::clone(shared), Arc::clone(&worker));
    spawn(move || shared.work(&its_worker)).ok()?;
    results.workers += 1;
    Some((worker, Watchdog::default()))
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
    let mut workers: Vec<_> =
        (0..options.jobs.clamp(1, count.max(1))).filter_map(|_| start_worker(&shared, &mut results)).collect();
    let (mut records, mut has_failed) = (Vec::with_capacity(count), false);
    loop {
        results = shared
            .all_done
            .wait_timeout_while(results, POLL_INTERVAL, |it| it.workers > 0)
            .unwrap_or_else(PoisonError::into_inner)
            .0;
        for at in 0..workers.len() {
            let (worker, watchdog) = &mut workers[at];
            let is_stuck = !worker.released.load(Relaxed) && watchdog.has_expired(&worker.activity, options.watchdog);
            let Some(plan) = is_stuck.then(|| locked(&worker.plan).take()).flatten() else { continue };
            worker.released.store(true, Relaxed);
            results.workers -= 1;
            let index = worker.case.load(Relaxed);
            shared.file(&mut results, index, abandoned(&shared.cases[index], &plan, worker.activity.step(), options));
            workers.extend(start_worker(&shared, &mut results));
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
            shared.cases.iter().take(1).filter(|_| options.is_whole_run).for_each(|it| it.library.schedulers.end_run());
            return records;
        }
        results = locked(&shared.results);
    }
}

/// The results in the order of the items.
pub(super) fn map_on_all_cores<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let share = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        taken.map_while(|at| Some((at, work(items.get(at)?)))).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..Options::default().jobs.min(items.len())).map(|_| scope.spawn(share)).collect();
        let joined =
            helpers.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        share().into_iter().chain(joined).collect::<Vec<_>>()
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
