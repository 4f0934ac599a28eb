//! Tells the master when offers are wanted, and paces the cycles.

use std::time::Duration;

use crate::Driver;

pub(super) const TIMER: &str = "cycle";
const CYCLE_EVERY: Duration = Duration::from_secs(5);
const REVIVES_APART: Duration = Duration::from_secs(5);
/// A revive can be lost, and nothing tells of that.
const REVIVE_AGAIN: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Demand {
    /// Only an offer clears this, for only an offer proves that a revive arrived.
    pub(super) suppressed: bool,
    pub(super) has_new_work: bool,
    revived_at: Option<Duration>,
}

impl Demand {
    pub(super) fn rest(&mut self, driver: &mut dyn Driver) {
        self.has_new_work = false;
        if !std::mem::replace(&mut self.suppressed, true) {
            driver.suppress();
        }
    }

    /// Revives if that is due. `starved` says that something waits for an offer.
    pub(super) fn work(&mut self, starved: bool, now: Duration, driver: &mut dyn Driver) {
        let has_passed = |time| self.revived_at.is_none_or(|then| now >= then + time);
        let is_due = self.has_new_work || self.suppressed || (starved && has_passed(REVIVE_AGAIN));
        if is_due && has_passed(REVIVES_APART) {
            driver.revive();
            (self.has_new_work, self.revived_at) = (false, Some(now));
        }
    }
}

/// The timer for cycles without offers. It stops while they would do nothing, and picks up on the same beat.
#[derive(Default)]
pub(super) struct Activity {
    stopped_at: Option<Duration>,
}

impl Activity {
    pub(super) fn restart(&mut self, driver: &mut dyn Driver) {
        self.stopped_at = None;
        driver.set_timer(TIMER, CYCLE_EVERY);
    }

    pub(super) fn stop(&mut self, now: Duration, driver: &mut dyn Driver) {
        self.stopped_at = Some(now);
        driver.cancel_timer(TIMER);
    }

    pub(super) fn wake(&mut self, driver: &mut dyn Driver) {
        if let Some(then) = self.stopped_at.take() {
            let into_beat = (driver.now() - then).as_nanos() % CYCLE_EVERY.as_nanos();
            driver.set_timer(TIMER, CYCLE_EVERY - Duration::from_nanos(into_beat as u64));
        }
    }
}
