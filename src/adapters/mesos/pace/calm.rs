//! The waits that catch what a framework does outside its callbacks.

use std::time::{Duration, Instant};

use super::{BETWEEN_LOOKS, BETWEEN_RETRIES, Calm, Pace, Threads, Waited};

impl Pace {
    pub(super) async fn sleep(&mut self) -> Waited {
        if self.calm < Calm::Asleep {
            self.all_asleep().await?;
            self.calm = Calm::Asleep;
        }
        Ok(())
    }

    fn threads(&self) -> Threads {
        if self.waits.watch_threads { Threads::of(self.link.child.id()) } else { Threads::default() }
    }

    /// Lets each thread that may be putting off a reaction wake once.
    async fn delays(&mut self) -> Waited {
        let (start, mut now) = (Instant::now(), self.threads());
        let delaying = self.settled.as_ref().map(|earlier| self.threads().delaying_since(earlier)).unwrap_or_default();
        if delaying.sleep_on_in(&now) {
            self.remark("waited on real time for a thread to wake");
            while delaying.sleep_on_in(&now) && start.elapsed() < self.waits.patience {
                self.serve_for(BETWEEN_RETRIES).await?;
                now = self.threads();
            }
        }
        self.all_asleep().await?;
        self.settled = Some(now);
        Ok(())
    }

    pub(super) async fn all_asleep(&mut self) -> Waited {
        let start = Instant::now();
        loop {
            let before = self.threads();
            // A framework that waits for an answer is asleep too, but then its request is found here.
            self.serve_for(Duration::ZERO).await?;
            if self.link.ended.is_some() || (before.are_at_rest() && before == self.threads()) {
                self.settled.get_or_insert(before);
                return Ok(());
            } else if start.elapsed() > self.waits.timeout {
                let help = ": if one of its threads spins by design, set `watch_threads: false`";
                return Err(self.too_slow("did not come to rest", help));
            }
            self.serve_for(BETWEEN_LOOKS).await?;
        }
    }

    pub(super) async fn silence(&mut self) -> Waited {
        if self.calm == Calm::Silent {
            return Ok(());
        }
        if self.restless.get_or_insert_with(Instant::now).elapsed() > self.waits.patience + self.waits.quiet {
            self.remark("waited on real time for silence, but the framework went on calling");
        } else {
            self.sleep().await?;
            if !self.waits.quiet.is_zero() && self.link.ended.is_none() {
                self.remark("waited on real time for silence");
                self.serve_for(self.waits.quiet).await?;
                self.all_asleep().await?;
                self.delays().await?;
            }
        }
        (self.calm, self.restless) = (Calm::Silent, None);
        Ok(())
    }
}
