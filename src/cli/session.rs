//! What every command that plays specs does: load, select, run and report.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::arguments::Common;
use super::screen::{self, Output, Progress};
use crate::engine::{Library, Schedulers};
use crate::play::Options;
use crate::report::Destinations;
use crate::run::{Run, Selection, Suite, Verdict};
use crate::spec::{Assignment, Diagnostic, Files};

pub(super) struct Session {
    pub schedulers: Schedulers,
    pub paths: Vec<PathBuf>,
    pub selection: Selection,
    assignments: Vec<Assignment>,
    pub options: Options,
    pub reports: Destinations,
    pub output: Output,
    /// Whether passing cases show their steps even if there are several.
    pub all_steps: bool,
}

impl Session {
    pub(super) fn new(schedulers: Schedulers, arguments: &Common) -> Self {
        let options = arguments.options();
        crate::adapters::on_interrupt(&options.interrupt);
        let (paths, selection, reports) = (arguments.paths.clone(), arguments.selection(), arguments.reports());
        let assignments = arguments.set.clone();
        Self { schedulers, paths, selection, assignments, options, reports, output: screen::output(), all_steps: false }
    }

    pub(super) fn library(&self, files: Files) -> Arc<Library> {
        Arc::new(Library { files, assignments: self.assignments.clone(), ..Library::new(self.schedulers.clone()) })
    }

    pub(super) fn load(&self) -> Suite {
        Suite::load_from(&self.library(Files::default()), &self.paths)
    }

    /// The whole of a plain run. `errors` are those of whatever came before it.
    pub(super) fn run_once(mut self, errors: Vec<Diagnostic>) -> Verdict {
        let mut suite = self.load();
        self.selection.apply(&mut suite);
        let unwritable = self.reports.prepare(&suite);
        suite.errors.extend(errors.into_iter().chain(unwritable));
        // The process is about to end, and freeing every tree and record would take a good part of its time.
        std::mem::forget(suite.cases.iter().map(|case| Arc::clone(&case.document)).collect::<Vec<_>>());
        let mut run = std::mem::ManuallyDrop::new(self.play(suite));
        self.conclude(&mut run)
    }

    /// Runs a suite, and prints each case as it ends.
    pub(super) fn play(&mut self, suite: Suite) -> Run {
        let done = Arc::default();
        let progress = Progress::start(&done, Some(suite.cases.len() as u64), "cases");
        self.play_under(suite, &progress, &done)
    }

    pub(super) fn play_under(&mut self, suite: Suite, progress: &Progress, cases_done: &AtomicU64) -> Run {
        let (output, check_only) = (&mut self.output, self.options.check_only);
        output.all_steps = !check_only && (self.all_steps || suite.cases.len() == 1);
        progress.print(output, |output| output.errors(&suite.errors));
        suite.run(&self.options, |cases| {
            cases_done.fetch_add(cases.len() as u64, Relaxed);
            let mut shown = cases.iter().filter(|case| !check_only || case.outcome.is_bad()).peekable();
            if shown.peek().is_some() {
                progress.print(output, |output| shown.try_for_each(|case| output.case(case)));
            }
        })
    }

    /// Writes the reports and the closing line.
    pub(super) fn conclude(&mut self, run: &mut Run) -> Verdict {
        let _ = self.output.out.flush();
        self.reports.write(run);
        // Those that were shown before are not shown again.
        let _ = self.output.errors(&run.errors);
        Destinations::tell_github(run, &mut self.output.out);
        let _ = match &run.grade {
            Some(grade) => self.output.grade(grade),
            None => self.output.figures(run),
        };
        let _ = self.output.summary(run);
        run.verdict()
    }
}
