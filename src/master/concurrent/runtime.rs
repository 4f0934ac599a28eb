//! A tokio runtime whose clock is paused, and which runs only while the case's thread lets it.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::time::Duration;

use tokio::time::Instant;

use super::handle::{Shared, State};
use crate::engine::has_last_panic;
use crate::lock::locked;

/// How often the clock may jump in one call, so that the watchdog does not take a long wait for a hang.
const MOST_JUMPS: usize = 10_000;
/// Within the range of tokio's timers.
const LONGEST_SLEEP: Duration = Duration::from_secs(365 * 24 * 3600);
/// A blocking task may itself wait for an async one, so those get their turn so often.
const BETWEEN_TURNS: Duration = Duration::from_millis(1);

/// What the runtime's thread does when no task can run. Unless it wakes the main future, tokio moves its clock to the
/// next timer.
#[derive(Default)]
struct Parking {
    main: Option<Waker>,
    jumps_left: usize,
    is_idle: bool,
}

pub(super) struct Runtime {
    tokio: Option<tokio::runtime::Runtime>,
    handle: tokio::runtime::Handle,
    parking: Arc<Mutex<Parking>>,
    /// The same moment on tokio's clock and on the virtual one.
    origin: (Instant, Duration),
}

impl Runtime {
    pub(super) fn new(shared: &Arc<Shared>) -> std::io::Result<Arc<Self>> {
        let (parking, mut builder) = (Arc::<Mutex<Parking>>::default(), tokio::runtime::Builder::new_current_thread());
        let [at_park, at_spawn, at_stop] = [(); 3].map(|()| Arc::clone(shared));
        let its_parking = Arc::clone(&parking);
        builder.enable_time().start_paused(true).on_thread_park(move || before_park(&at_park, &its_parking));
        // A thread of `spawn_blocking` is named on the thread that starts it, and ends as soon as it has no work.
        builder.thread_keep_alive(Duration::ZERO).thread_name_fn(move || {
            at_spawn.state().busy += 1;
            "blocking".into()
        });
        builder.on_thread_stop(move || at_stop.release(has_last_panic(), State::end_work));
        #[cfg(tokio_unstable)]
        builder.rng_seed(tokio::runtime::RngSeed::from_bytes(b"schedspec"));
        let tokio = builder.build()?;
        let handle = tokio.handle().clone();
        let origin = (tokio.block_on(async { Instant::now() }), shared.state().now);
        let runtime = Arc::new(Self { tokio: Some(tokio), handle, parking, origin });
        shared.runtime.get_or_init(|| Arc::downgrade(&runtime));
        Ok(runtime)
    }

    pub(super) fn enter(&self) -> tokio::runtime::EnterGuard<'_> {
        self.handle.enter()
    }

    /// The virtual time that its clock shows.
    pub(super) fn now(&self) -> Duration {
        let _entered = self.enter();
        self.origin.1 + (Instant::now() - self.origin.0)
    }

    /// Runs the tasks, with no time passing, until `future` is ready or none of them can run.
    pub(super) fn run_until_idle_or<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        self.run(future, 0)
    }

    /// Lets timers fire up to `time`, but stops after one that leads to a call. Returns the time that it has reached.
    pub(super) fn advance_towards(&self, time: Duration) -> Duration {
        let end = self.origin.0 + (time.min(self.now() + LONGEST_SLEEP) - self.origin.1);
        self.run(async { tokio::time::sleep_until(end).await }, MOST_JUMPS);
        // Its timers are rounded up to milliseconds.
        self.now().min(time)
    }

    fn run<T>(&self, future: impl Future<Output = T>, jumps_left: usize) -> Option<T> {
        let mut future = pin!(future);
        *locked(&self.parking) = Parking { jumps_left, ..Parking::default() };
        self.tokio.as_ref()?.block_on(poll_fn(|context| {
            if let Poll::Ready(output) = future.as_mut().poll(context) {
                return Poll::Ready(Some(output));
            }
            let mut parking = locked(&self.parking);
            parking.main = Some(context.waker().clone());
            if parking.is_idle { Poll::Ready(None) } else { Poll::Pending }
        }))
    }
}

fn before_park(shared: &Shared, parking: &Mutex<Parking>) {
    // Another thread may have woken a task just before its work ended, so idleness counts only from the next look.
    let (is_working, has_news) = {
        let mut state = shared.state();
        let has_worked = std::mem::take(&mut state.has_worked);
        ((state.busy > 0 || has_worked) && state.fault.is_none(), !state.deferred.is_empty() || state.fault.is_some())
    };
    if is_working {
        shared.wait(BETWEEN_TURNS, |state| state.busy == 0);
    }
    let mut parking = locked(parking);
    if !is_working && !has_news && parking.jumps_left > 0 {
        parking.jumps_left -= 1;
    } else {
        parking.is_idle = !is_working;
        parking.main.iter().for_each(Waker::wake_by_ref);
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        // Waiting for a blocking task that never ends would hang a case that has its verdict.
        self.tokio.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}
