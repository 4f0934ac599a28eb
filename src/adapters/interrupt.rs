//! The one handler of the signals that end a run.

use std::sync::{Mutex, Once, PoisonError};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::group;

const INTERRUPTED: i32 = 130;

static CALLBACKS: Mutex<Vec<Box<dyn Fn() + Send>>> = Mutex::new(Vec::new());

/// Runs `callback` on SIGINT, SIGTERM or SIGHUP, before every child is ended. It is then for the caller to end the
/// program, unless a second signal comes.
pub(crate) fn on_interrupt(callback: impl Fn() + Send + 'static) {
    CALLBACKS.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(callback));
    install();
}

pub(super) fn install() {
    static INSTALLED: Once = Once::new();
    // Without a pipe or a thread to spare, the run is about to fail anyway.
    INSTALLED.call_once(|| {
        if let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT]) {
            let listen =
                move || signals.forever().enumerate().for_each(|(earlier, signal)| handle(signal, earlier > 0));
            drop(std::thread::Builder::new().spawn(listen));
        }
    });
}

fn handle(signal: std::ffi::c_int, is_second: bool) {
    let callbacks = CALLBACKS.lock().unwrap_or_else(PoisonError::into_inner);
    if signal == SIGQUIT {
        group::end_all(|| drop(emulate_default_handler(signal)));
    } else if is_second || callbacks.is_empty() {
        group::end_all(|| std::process::exit(INTERRUPTED));
    }
    callbacks.iter().for_each(|callback| callback());
    group::end_all(|| ());
}
