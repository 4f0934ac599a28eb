//! `schedspec mutate`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use super::arguments::MutateArguments;
use super::screen::Progress;
use super::session::Session;
use crate::mutate::{self, Accepted, Choice};
use crate::run::{CaseRecord, Verdict};
use crate::spec::Diagnostic;

pub(super) fn mutate(mut session: Session, arguments: &MutateArguments) -> Verdict {
    // A mutant is caught by any case, so the shard divides the mutants and not the cases.
    let (started, choice) = (Instant::now(), Choice { shard: session.selection.shard.take(), only: arguments.only });
    let mut suite = session.load();
    let cases_left_out = session.selection.apply(&mut suite).len();
    let unwritable = session.reports.prepare(&suite);
    suite.errors.extend(unwritable);
    let mut accepted =
        Accepted::read(&session.paths, &suite.cases).map_err(|error| suite.errors.push(error)).unwrap_or_default();
    accepted.is_whole_suite = cases_left_out == 0 && session.paths.iter().all(|path| path.is_dir());

    suite.cases.iter_mut().for_each(mutate::observe);
    let (cases, done) = (suite.cases.clone(), Arc::<AtomicU64>::default());
    (session.options.is_whole_run, session.options.trace) = (false, false);
    let progress = Progress::start(&done, Some(cases.len() as u64), "cases");
    let mut run = suite.run(&session.options, |records| {
        done.fetch_add(records.len() as u64, Relaxed);
        let has_warning = |record: &CaseRecord| record.notices.iter().any(|notice| notice.is_warning);
        let mut bad = records.iter().filter(|record| record.outcome.is_bad() || has_warning(record));
        progress.print(&mut session.output, |output| bad.try_for_each(|record| output.case(record)));
    });
    drop(progress);

    if run.verdict() == Verdict::Passed {
        let show = |done: &Arc<AtomicU64>, total, unit: &str| Box::new(Progress::start(done, Some(total), unit)) as _;
        let mut grade = mutate::grade((&cases, &run.cases), &accepted, &choice, &session.options, &show);
        (grade.min, run.interrupted) = (arguments.min, session.options.is_interrupted());
        grade.cases_left_out = cases_left_out;
        let has_nothing = grade.score().is_none() && grade.count(|it| it.is_accepted()) + grade.in_other_shards == 0;
        if has_nothing && !run.interrupted {
            let error = Diagnostic::new("no mutant changes anything in these specs, so there is nothing to grade");
            run.errors
                .push(error.with_help("select a spec that deploys a file, or in which the scheduler launches a task"));
        }
        run.grade = (!run.interrupted).then(|| Box::new(grade));
    } else if run.cases.iter().any(|case| case.outcome.is_bad()) {
        let error = Diagnostic::new("the suite is not green, so a failure would say nothing of a mutant");
        run.errors.push(error.with_help("fix the cases above, mark them with `known_failure`, or select others"));
    }
    session.schedulers.end_run();
    run.elapsed = started.elapsed();
    session.conclude(&mut run)
}
