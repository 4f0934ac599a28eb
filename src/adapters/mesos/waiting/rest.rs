//! The waits that catch what a framework does outside its callbacks.

use std::time::{Duration, Instant};

use super::{
    BETWEEN_LOOKS, BETWEEN_RETRIES, Interruption, Rest, SessionState, Threads, Waited, Waiter, changes_the_cluster,
};
use crate::engine::SchedulerError;

impl Waiter {
    pub(super) async fn sleep(&mut self) -> Waited {
        if self.rest < Rest::Asleep {
            self.all_asleep().await?;
            self.rest = Rest::Asleep;
        }
        Ok(())
    }

    fn threads(&self) -> Threads {
        if self.waits.watch_threads {
            Threads::of(self.link.child.id(), self.waits.patience.max(self.waits.linger))
        } else {
            Threads::default()
        }
    }

    /// Lets each thread that may be putting off a reaction wake once, and each new timer run out.
    async fn delays(&mut self) -> Waited {
        let start = Instant::now();
        let delaying = self.settled.as_ref().map(|earlier| self.threads().delaying_since(earlier)).unwrap_or_default();
        loop {
            let now = self.all_asleep().await?;
            let has_new_timer = self.settled.as_ref().is_some_and(|earlier| now.have_set_a_timer_since(earlier));
            if !(has_new_timer || delaying.sleep_on_in(&now)) || start.elapsed() >= self.waits.patience {
                self.settled = Some(now);
                return Ok(());
            }
            self.remark("waited on real time for a thread to wake");
            self.serve_for(BETWEEN_RETRIES).await?;
        }
    }

    /// Returns its threads as they then are.
    pub(super) async fn all_asleep(&mut self) -> Result<Threads, Interruption> {
        let start = Instant::now();
        loop {
            let before = self.threads();
            // A framework that waits for an answer is asleep too, but then its request is found here.
            self.serve_for(Duration::ZERO).await?;
            if self.link.ended.is_some() || (before.are_at_rest() && before == self.threads()) {
                self.settled.get_or_insert_with(|| before.clone());
                return Ok(before);
            } else if start.elapsed() > self.waits.timeout {
                let help = ": if one of its threads spins by design, set `watch_threads: false`";
                return Err(self.too_slow("did not come to rest", help));
            }
            self.serve_for(BETWEEN_LOOKS).await?;
        }
    }

    pub(super) async fn silence(&mut self) -> Waited {
        if self.rest == Rest::Silent {
            return Ok(());
        }
        if self.awaits_silence_since.get_or_insert_with(Instant::now).elapsed() > self.waits.patience + self.waits.quiet
        {
            self.remark("waited on real time for silence, but the framework went on calling");
            self.settled = None;
        } else {
            self.sleep().await?;
            if !self.waits.quiet.is_zero() && self.link.ended.is_none() {
                self.remark("waited on real time for silence");
                self.serve_for(self.waits.quiet).await?;
                self.all_asleep().await?;
                self.delays().await?;
            }
        }
        (self.rest, self.awaits_silence_since) = (Rest::Silent, None);
        Ok(())
    }

    /// Before it is ended, listens for a call that the expectations which were last checked should have seen.
    pub(in crate::adapters::mesos) async fn linger(&mut self) -> Result<(), SchedulerError> {
        let end = Instant::now() + self.waits.linger;
        let has_left = matches!(self.link.session.state, SessionState::Leaving | SessionState::Rejected);
        while self.is_checked && !has_left && Instant::now() < end {
            match self.timers(end).await {
                Ok(()) => break,
                Err(Interruption::Failed(fault)) => return Err(fault),
                Err(Interruption::Called(call)) if changes_the_cluster(&call) => {
                    return Err(SchedulerError::Broken(format!(
                        "the framework called `{call}` after the last expectations had been checked: \
                         expect that call, or set `quiet` above its delay"
                    )));
                }
                Err(Interruption::Called(_) | Interruption::AskAgain) => {}
            }
        }
        Ok(())
    }

    /// Serves it for as long as a timer may wake it, up to `end`.
    async fn timers(&mut self, end: Instant) -> Waited {
        while !self.all_asleep().await?.have_no_timer() && self.link.ended.is_none() && Instant::now() < end {
            self.serve_for(BETWEEN_RETRIES).await?;
        }
        Ok(())
    }
}
