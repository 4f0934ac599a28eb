//! The one handler of the signals that end a run.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::group;
use crate::lock::locked;

const INTERRUPTED: i32 = 130;

static FLAGS: Mutex<Vec<Arc<AtomicBool>>> = Mutex::new(Vec::new());

/// Sets the flag on SIGINT, SIGTERM or SIGHUP, before every child is ended. It is then for the caller to end the
/// program, unless a second signal comes.
pub(crate) fn on_interrupt(flag: &Arc<AtomicBool>) {
    locked(&FLAGS).push(Arc::clone(flag));
    install();
}

pub(super) fn install() {
    static INSTALLED: Once = Once::new();
    // Without a pipe or a thread to spare, the run is about to fail anyway.
    INSTALLED.call_once(|| {
        let hang_up = (!is_hang_up_ignored()).then_some(SIGHUP);
        if let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hang_up)) {
            let listen =
                move || signals.forever().enumerate().for_each(|(earlier, signal)| handle(signal, earlier > 0));
            drop(std::thread::Builder::new().spawn(listen));
        }
    });
}

/// Whether the run is under `nohup`. Asking for a signal's action is `unsafe`, so only Linux can tell.
fn is_hang_up_ignored() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 1)
}

fn handle(signal: std::ffi::c_int, is_second: bool) {
    let flags = locked(&FLAGS);
    if signal == SIGQUIT {
        group::end_all(|| drop(emulate_default_handler(signal)));
    } else if is_second || flags.is_empty() {
        group::end_all(|| std::process::exit(INTERRUPTED));
    }
    flags.iter().for_each(|flag| flag.store(true, Relaxed));
    group::end_all(|| ());
}
