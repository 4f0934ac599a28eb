//! `schedspec explore`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::arguments::ExploreArguments;
use super::screen::Progress;
use super::session::Session;
use crate::play::{Case, Settings};
use crate::report::printable;
use crate::run::{Verdict, all_skipped};
use crate::spec::Diagnostic;

pub(super) fn explore(mut session: Session, arguments: &ExploreArguments) -> Verdict {
    // The shard and the jobs divide the runs of each case, and not the cases.
    let settings = Settings {
        runs: arguments.runs.map(Into::into),
        time: arguments.time,
        seed: arguments.seed,
        shard: session.selection.shard.take().map(|shard| (shard.number, shard.count)),
        jobs: std::mem::replace(&mut session.options.jobs, 1),
        saved_in: arguments.save.clone(),
        ..Settings::default()
    };
    let mut suite = session.load();
    session.selection.apply(&mut suite);
    suite.cases.retain(|case| case.document.root.get("explore").is_some());
    if suite.cases.is_empty() && suite.errors.is_empty() {
        let error = Diagnostic::new("no selected spec has an `explore` key");
        suite.errors.push(error.with_help("add `explore: {}` to a spec, to explore from where its steps end"));
    }
    if suite.errors.is_empty() {
        suite.errors.extend(all_skipped(suite.cases.iter()));
    }
    let unwritable = session.reports.prepare(&suite);
    suite.errors.extend(unwritable);
    // Found out now, and not after an hour of exploring.
    let folder = arguments.save.as_deref().filter(|folder| {
        fs::create_dir_all(folder).map_err(|cause| suite.errors.push(unsaved(folder, &cause))).is_ok()
    });

    let progress = Progress::start(&settings.runs_played, planned_runs(&suite.cases, &settings), "runs");
    session.options.explore = settings;
    session.output.all_moves = true;
    let mut run = session.play_under(suite, &progress, &Default::default());
    drop(progress);

    let found = run.cases.iter().filter_map(|case| case.findings.as_ref()?.counterexample.as_ref());
    for (found, folder) in found.zip(folder.iter().cycle()) {
        match save(folder, &found.stem, &found.spec) {
            Ok(path) => drop(writeln!(session.output.out, "saved {}", printable(&path.to_string_lossy()))),
            Err(cause) => run.errors.push(unsaved(folder, &cause)),
        }
    }
    session.conclude(&mut run)
}

/// The length of the progress bar, if it can be told beforehand.
fn planned_runs(cases: &[Case], settings: &Settings) -> Option<u64> {
    let own = |case: &Case| case.document.root.get("explore")?.get("runs")?.parse::<u64>().ok();
    let runs = |case: &Case| settings.runs.or_else(|| own(case).filter(|_| settings.time.is_none()));
    let shards = settings.shard.map_or(1, |(_, count)| count);
    let mut played = cases.iter().filter(|case| case.skip.is_none());
    played.try_fold(0, |sum: u64, case| sum.checked_add(runs(case)?.div_ceil(shards)))
}

/// Under the first name that is free, unless the same spec is there already.
fn save(folder: &Path, stem: &str, spec: &str) -> io::Result<PathBuf> {
    let mut path = folder.join(format!("{stem}.yaml"));
    for number in 2_u64.. {
        match File::create_new(&path) {
            Ok(mut file) => file.write_all(spec.as_bytes())?,
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause),
            Err(_) if fs::read(&path).is_ok_and(|bytes| bytes == spec.as_bytes()) => {}
            Err(_) => {
                path = folder.join(format!("{stem}-{number}.yaml"));
                continue;
            }
        }
        break;
    }
    Ok(path)
}

fn unsaved(folder: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot save in {}: {cause}", folder.display()))
}
