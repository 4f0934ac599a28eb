//! What a program's threads are doing, as Linux tells it. Silence alone cannot tell a program that has nothing to
//! say from one that is working, waiting for a core, or putting something off.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{read_dir, read_to_string};

/// The threads of a process and its descendants, by id. Without `/proc` there are none to see.
///
/// If two of these are equal and at rest, all the threads were asleep at once.
#[derive(Default, PartialEq)]
pub(super) struct Threads(BTreeMap<OsString, Thread>);

#[derive(Default, PartialEq)]
struct Thread {
    is_awake: bool,
    /// Whether it waits for nothing but time to pass.
    is_napping: bool,
    times_asleep: String,
}

impl Threads {
    pub(super) fn of(process: u32) -> Self {
        let (mut threads, mut processes) = (BTreeMap::new(), vec![process.to_string()]);
        while let Some(process) = processes.pop() {
            for entry in read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
                let read = |file| read_to_string(entry.path().join(file)).unwrap_or_default();
                let status = read("status");
                let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().trim();
                let thread = Thread {
                    is_awake: field("State:").starts_with(['R', 'D']),
                    is_napping: read("wchan").contains("nanosleep"),
                    times_asleep: field("voluntary_ctxt_switches:").into(),
                };
                threads.insert(entry.file_name(), thread);
                processes.extend(read("children").split_whitespace().map(str::to_owned));
            }
        }
        Self(threads)
    }

    pub(super) fn are_at_rest(&self) -> bool {
        !self.0.values().any(|thread| thread.is_awake)
    }

    /// Those that may be putting something off: they have started since `earlier`, or have run and begun a nap.
    pub(super) fn delaying_since(mut self, earlier: &Self) -> Self {
        self.0.retain(|id, thread| earlier.0.get(id).is_none_or(|before| thread.is_napping && before != thread));
        self
    }

    /// Whether any of these has neither woken nor ended by the time of `later`.
    pub(super) fn sleep_on_in(&self, later: &Self) -> bool {
        self.0.iter().any(|(id, thread)| later.0.get(id) == Some(thread))
    }
}
