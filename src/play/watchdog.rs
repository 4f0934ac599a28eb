//! Threads for cases, and telling when a scheduler is stuck on one.

use std::time::{Duration, Instant};

use super::Options;
use crate::engine::{Activity, Failure, FailureKind};

/// Starts a thread whose stack is as large as a main thread's usually is, and more.
pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> std::io::Result<std::thread::JoinHandle<()>> {
    std::thread::Builder::new().name("schedspec".into()).stack_size(16 << 20).spawn(work)
}

/// Tells when a thread has been inside one callback for too long.
#[derive(Default)]
pub(crate) struct Watchdog(Option<(u64, Instant)>);

impl Watchdog {
    pub(crate) fn has_expired(&mut self, activity: &Activity, limit: Duration) -> bool {
        self.0 = activity
            .callback()
            .map(|callback| self.0.filter(|(seen, _)| *seen == callback).unwrap_or((callback, Instant::now())));
        let is_late = self.0.is_some_and(|(_, since)| since.elapsed() >= limit);
        if is_late && is_debugged() {
            self.0 = None;
        }
        is_late && self.0.is_some()
    }
}

/// Only Linux says whether a debugger is attached, so there is a variable too.
fn is_debugged() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    has_tracer(&status) || std::env::var_os("SCHEDSPEC_WATCHDOG").is_some_and(|value| value == "off")
}

fn has_tracer(status: &str) -> bool {
    status.lines().filter_map(|line| line.strip_prefix("TracerPid:")).any(|id| id.trim() != "0")
}

pub(crate) fn hang(options: &Options) -> Failure {
    let cause = format!("the scheduler did not return within {} of real time", crate::model::Period(options.watchdog));

    Failure::new(FailureKind::Scheduler, cause).with_help("look for a loop that never ends, or a blocking call")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_tracer_is_seen_in_the_status() {
        assert!(super::has_tracer("PPid:\t0\nTracerPid:\t4120\n"));
        assert!(!super::has_tracer("PPid:\t7\nTracerPid:\t0\n"));
    }
}
