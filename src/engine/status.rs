//! A line on what a long step is doing, for a terminal to show.

use std::sync::Mutex;

use crate::lock::locked;

static LINE: Mutex<String> = Mutex::new(String::new());

/// The latest line of any case, or nothing.
pub(crate) fn status_line() -> String {
    locked(&LINE).clone()
}

/// Shows lines until it is dropped.
pub(crate) struct StatusLine;

impl StatusLine {
    pub(crate) fn show(&self, line: String) {
        *locked(&LINE) = line;
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.show(String::new());
    }
}
