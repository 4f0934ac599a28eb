//! Schedulers that are started ahead of time, since a start takes longer than most cases.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::{Launch, Session};
use crate::engine::SchedulerError;
use crate::lock::locked;

const AHEAD: usize = 3;
const MOST_SPARES: usize = 8;

struct Spare {
    launch: Arc<Launch>,
    seed: usize,
    is_cancelled: Arc<AtomicBool>,
    thread: JoinHandle<Result<Session, SchedulerError>>,
}

impl Spare {
    fn start(launch: &Arc<Launch>, seed: usize) -> Option<Self> {
        let (launch, is_cancelled) = (Arc::clone(launch), Arc::<AtomicBool>::default());
        let given = (Arc::clone(&launch), Arc::clone(&is_cancelled));
        let thread = thread::Builder::new().spawn(move || Session::start(&given.0, seed, &given.1)).ok()?;
        Some(Self { launch, seed, is_cancelled, thread })
    }
}

fn end(spares: Vec<Spare>) {
    spares.iter().for_each(|spare| spare.is_cancelled.store(true, Relaxed));
    spares.into_iter().for_each(|spare| drop(spare.thread.join()));
}

/// Oldest first.
#[derive(Default)]
pub(crate) struct Spares(Mutex<Vec<Spare>>);

impl Spares {
    /// A scheduler that no case has used.
    pub(crate) fn take(&self, launch: &Arc<Launch>, seed: usize) -> Result<Session, SchedulerError> {
        let mut spares = locked(&self.0);
        let is_alike = |spare: &Spare| spare.launch.identity == launch.identity;
        let taken = spares.iter().position(|spare| is_alike(spare) && spare.seed == seed).map(|at| spares.remove(at));
        let mut present: Vec<_> = spares.iter().filter(|spare| is_alike(spare)).map(|spare| spare.seed).collect();
        // Until a spare has been of use, only the seeds of this case are sure to follow.
        let ahead = if taken.is_some() { AHEAD } else { (launch.seeds.saturating_sub(seed + 1)).clamp(1, AHEAD) };
        for next in (1..=ahead).map(|step| (seed + step) % launch.seeds) {
            match present.iter().position(|seed| *seed == next) {
                Some(at) => drop(present.swap_remove(at)),
                None => spares.extend(Spare::start(launch, next)),
            }
        }
        let surplus = spares.len().saturating_sub(MOST_SPARES);
        let oldest = spares.drain(..surplus).collect();
        drop(spares);
        end(oldest);
        taken
            .and_then(|spare| spare.thread.join().ok())
            .unwrap_or_else(|| Session::start(launch, seed, &AtomicBool::new(false)))
    }

    pub(crate) fn end_all(&self) {
        end(std::mem::take(&mut *locked(&self.0)));
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        self.end_all();
    }
}
