//! Whether a program is asleep, as Linux tells it. Silence alone cannot tell a program that has nothing to say
//! from one that is working, or waiting for a core.

use std::fs::{read_dir, read_to_string};

/// How often each thread of a process and its descendants has gone to sleep, or `None` if one is awake.
///
/// If two of these are equal, all were asleep at once. Without `/proc` there is no thread to see.
pub(super) fn asleep(process: u32) -> Option<Vec<String>> {
    let (mut sleeps, mut processes) = (Vec::new(), vec![process.to_string()]);
    while let Some(process) = processes.pop() {
        for thread in read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
            let read = |file| read_to_string(thread.path().join(file)).unwrap_or_default();
            for line in read("status").lines() {
                match line.split_once(':') {
                    Some(("State", state)) if state.trim_start().starts_with(['R', 'D']) => return None,
                    Some(("Pid" | "voluntary_ctxt_switches", number)) => sleeps.push(number.to_owned()),
                    _ => {}
                }
            }
            processes.extend(read("children").split_whitespace().map(str::to_owned));
        }
    }
    Some(sleeps)
}
