//! What a program's threads are doing, as Linux tells it. Silence alone cannot tell a program that has nothing to
//! say from one that is working, waiting for a core, or putting something off.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{read_dir, read_to_string};
use std::time::Duration;

/// The threads of a process and its descendants, by id. Without `/proc` there are none to see.
///
/// If two of these are equal and at rest, all the threads were asleep at once.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Threads(BTreeMap<OsString, Thread>);

#[derive(Clone, PartialEq)]
struct Thread {
    is_awake: bool,
    /// Whether it waits for nothing but time to pass.
    is_napping: bool,
    /// Whether it may wake by itself soon.
    has_timer: bool,
    times_asleep: String,
}

impl Threads {
    /// A timer that is known to be longer than `soon` counts as none.
    pub(crate) fn of(process: u32, soon: Duration) -> Self {
        Self::read(process, Some(soon))
    }

    /// A faster look, which tells only whether they are at rest and whether they have run.
    #[cfg(feature = "kubernetes")]
    pub(crate) fn without_timers(process: u32) -> Self {
        Self::read(process, None)
    }

    fn read(process: u32, soon: Option<Duration>) -> Self {
        let (mut threads, mut processes) = (BTreeMap::new(), vec![process.to_string()]);
        while let Some(process) = processes.pop() {
            for entry in read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
                let read = |file| read_to_string(entry.path().join(file)).unwrap_or_default();
                let status = read("status");
                let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().trim();
                let thread = Thread {
                    is_awake: field("State:").starts_with(['R', 'D']),
                    is_napping: soon.is_some() && read("wchan").contains("nanosleep"),
                    has_timer: !field("State:").starts_with('Z')
                        && soon.is_some_and(|soon| may_time_out(&read("syscall"), soon)),
                    times_asleep: field("voluntary_ctxt_switches:").into(),
                };
                threads.insert(entry.file_name(), thread);
                if soon.is_some() || entry.file_name() == *process {
                    processes.extend(read("children").split_whitespace().map(str::to_owned));
                }
            }
        }
        Self(threads)
    }

    pub(crate) fn are_at_rest(&self) -> bool {
        !self.0.values().any(|thread| thread.is_awake)
    }

    /// Whether they can be seen, and all wait for something other than time.
    pub(crate) fn have_no_timer(&self) -> bool {
        !self.0.is_empty() && !self.0.values().any(|thread| thread.has_timer)
    }

    /// Whether one that had no timer at the time of `earlier` has one now, as an event loop that puts something off.
    pub(crate) fn have_set_a_timer_since(&self, earlier: &Self) -> bool {
        self.0.iter().any(|(id, thread)| thread.has_timer && earlier.0.get(id).is_some_and(|before| !before.has_timer))
    }

    /// Those that may be putting something off: they have started since `earlier`, or have run and begun a nap.
    pub(crate) fn delaying_since(mut self, earlier: &Self) -> Self {
        self.0.retain(|id, thread| earlier.0.get(id).is_none_or(|before| thread.is_napping && before != thread));
        self
    }

    /// Whether any of these has neither woken nor ended by the time of `later`.
    pub(crate) fn sleep_on_in(&self, later: &Self) -> bool {
        self.0.iter().any(|(id, thread)| later.0.get(id) == Some(thread))
    }
}

/// Reads a thread's `syscall` file, which has the number of the call that it is in, and then the arguments.
/// What cannot be read may time out.
#[cfg(target_os = "linux")]
fn may_time_out(syscall: &str, soon: Duration) -> bool {
    use nix::libc;

    let mut words = syscall.split_whitespace();
    let Some(Ok(number)) = words.next().map(str::parse::<libc::c_long>) else { return true };
    let arguments: Vec<_> = words.map_while(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()).collect();
    // The length of such a timeout is in the program's own memory.
    let pointer = |at: usize| arguments.get(at) != Some(&0);
    // A C int, which is negative for none.
    let milliseconds =
        |at: usize| arguments.get(at).is_none_or(|it| (0..=soon.as_millis() as i128).contains(&(*it as i32).into()));
    match number {
        libc::SYS_nanosleep | libc::SYS_clock_nanosleep | libc::SYS_restart_syscall => true,
        libc::SYS_ppoll | libc::SYS_rt_sigtimedwait => pointer(2),
        libc::SYS_futex | libc::SYS_epoll_pwait2 => pointer(3),
        libc::SYS_pselect6 => pointer(4),
        libc::SYS_epoll_pwait => milliseconds(3),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_select => pointer(4),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => milliseconds(2),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => milliseconds(3),
        _ => false,
    }
}

#[cfg(not(target_os = "linux"))]
fn may_time_out(_: &str, _: Duration) -> bool {
    true
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use nix::libc::{SYS_epoll_pwait, SYS_futex, SYS_read};

    use super::*;

    #[test]
    fn a_wait_may_time_out_unless_it_is_known_to_be_long() {
        for (number, fourth, expected) in [
            (SYS_epoll_pwait, "0xbb8", true),
            (SYS_epoll_pwait, "0xbb9", false),
            (SYS_epoll_pwait, "0xffffffff", false),
            (SYS_epoll_pwait, "0xffffffffffffffff", false),
            (SYS_futex, "0x7faa4ebfe9f0", true),
            (SYS_futex, "0x0", false),
            (SYS_read, "0x1", false),
        ] {
            let line = format!("{number} 0x3 0x1 0x1 {fourth} 0x0 0x0 0x7ffd24a07f00 0x7faa4fb26f36\n");
            assert_eq!(may_time_out(&line, Duration::from_secs(3)), expected, "{line}");
        }
        assert!(may_time_out("", Duration::ZERO) && may_time_out("running\n", Duration::ZERO));
    }
}
