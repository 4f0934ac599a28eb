//! The one handler of Ctrl-C, which a process can install only once.

use std::sync::{Mutex, Once, PoisonError};

use super::group;

const INTERRUPTED: i32 = 130;

static CALLBACKS: Mutex<Vec<Box<dyn Fn() + Send>>> = Mutex::new(Vec::new());

/// Runs `callback` on SIGINT or SIGTERM, before every child is ended. It is then for the caller to end the
/// program, unless a second signal comes.
pub(crate) fn on_interrupt(callback: impl Fn() + Send + 'static) {
    CALLBACKS.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(callback));
    install();
}

pub(super) fn install() {
    static INSTALLED: Once = Once::new();
    let mut is_second = false;
    let handler = move || {
        let callbacks = CALLBACKS.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut is_second, true) || callbacks.is_empty() {
            group::end_all(|| std::process::exit(INTERRUPTED));
        }
        callbacks.iter().for_each(|callback| callback());
        group::end_all(|| ());
    };
    // This fails only if the program that embeds the library has a handler of its own, which then decides.
    INSTALLED.call_once(|| drop(ctrlc::set_handler(handler)));
}
