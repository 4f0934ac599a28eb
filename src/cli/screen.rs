//! The standard output, and the progress bar under it.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::report::terminal::Terminal;

/// A run that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(400);
const REFRESH: Duration = Duration::from_millis(100);

pub(super) type Output = Terminal<BufWriter<Box<dyn Write>>>;

pub(super) fn output() -> Output {
    let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let stream: Box<dyn Write> = if colour { Box::new(anstream::stdout()) } else { Box::new(io::stdout()) };
    Terminal::new(BufWriter::with_capacity(1 << 16, stream), colour)
}

/// A bar on a terminal that follows a counter, until it is dropped.
pub(super) struct Progress(Option<(ProgressBar, mpsc::Sender<()>, JoinHandle<()>)>);

impl Progress {
    pub(super) fn start(done: &Arc<AtomicU64>, total: Option<u64>, unit: &str) -> Self {
        if !io::stderr().is_terminal() {
            return Self(None);
        }
        let template = match total {
            Some(_) => format!("{{bar:30}} {{human_pos}}/{{human_len}} {unit}, {{elapsed}} {{wide_msg}}"),
            None => format!("{{spinner}} {{human_pos}} {unit}, {{elapsed}} {{wide_msg}}"),
        };
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
        ProgressStyle::with_template(&template).into_iter().for_each(|style| bar.set_style(style));
        let ((stop, stopped), done, shown) = (mpsc::channel(), Arc::clone(done), bar.clone());
        let follow = move || {
            let goes_on = |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if goes_on(DELAY) {
                shown.set_draw_target(ProgressDrawTarget::stderr());
                while goes_on(REFRESH) {
                    shown.set_position(done.load(Relaxed));
                    shown.set_message(crate::report::printable(&crate::engine::status_line()).into_owned());
                }
            }
        };
        Self(std::thread::Builder::new().spawn(follow).ok().map(|thread| (bar, stop, thread)))
    }

    /// Prints above the bar.
    pub(super) fn print(&self, output: &mut Output, write: impl FnOnce(&mut Output) -> io::Result<()>) {
        let print = || write(output).and_then(|()| output.out.flush());
        // A closed pipe must not change the exit status.
        let _ = match &self.0 {
            Some((bar, ..)) => bar.suspend(print),
            None => print(),
        };
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((bar, stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
            bar.finish_and_clear();
        }
    }
}
