//! The `cargo test` way in: one test for each case, found at run time.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use crate::report::terminal::Terminal;
use crate::run::{Case, Options, Suite, run_cases};
use crate::spec::Diagnostic;
use crate::steps::Schedulers;

/// The whole `main` of a `harness = false` test target: runs each case of the specs in these files and folders
/// as a test. It takes libtest's arguments, so `cargo test` and `cargo nextest run` both work. Finding no spec fails.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     schedspec::harness(schedspec::Schedulers::built_in(), ["specs"])
/// }
/// ```
pub fn harness(schedulers: impl Into<Schedulers>, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> ExitCode {
    let arguments = Arguments::from_args();
    let paths: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
    let suite = Suite::load(schedulers.into(), &only_file(&arguments, &paths).map_or(paths, |file| vec![file]));
    let trials = invalid_trials(suite.errors).chain(suite.cases.into_iter().map(trial)).collect();
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// nextest starts a process for each test and names it exactly, so only the file in that name need be read.
fn only_file(arguments: &Arguments, paths: &[PathBuf]) -> Option<PathBuf> {
    let name = arguments.filter.as_deref().filter(|_| arguments.exact)?;
    let ends = ["::", " [", " #"].into_iter().flat_map(|mark| name.match_indices(mark)).map(|(at, _)| at);
    let is_ours = |file: &&Path| {
        paths.iter().any(|path| file.starts_with(path.strip_prefix(".").unwrap_or(path))) && file.is_file()
    };
    ends.chain([name.len()]).map(|end| Path::new(&name[..end])).find(is_ours).map(Path::to_owned)
}

fn text(write: impl FnOnce(&mut Terminal<&mut Vec<u8>>) -> std::io::Result<()>) -> String {
    let mut bytes = vec![b'\n'];
    let _ = write(&mut Terminal::new(&mut bytes, false));
    anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string()
}

fn trial(case: Case) -> Trial {
    let is_skipped = case.skip.is_some();
    let test = Trial::test(case.id.clone(), move || {
        // libtest runs an ignored test only when asked to.
        let records = run_cases(vec![case], &Options { run_skipped: true, jobs: 1, ..Options::default() }, |_| {});
        match records.iter().find(|record| !matches!(record.outcome, crate::run::CaseOutcome::Passed)) {
            Some(record) => Err(text(|terminal| terminal.details(record)).into()),
            None => Ok(()),
        }
    });
    test.with_ignored_flag(is_skipped)
}

/// A failing test for each file that does not load, under a name that stays the same when only that file is read.
fn invalid_trials(errors: Vec<Diagnostic>) -> impl Iterator<Item = Trial> {
    let mut by_name = indexmap::IndexMap::<_, Vec<_>>::new();
    for error in errors {
        let outermost = error.related.last().map(|(span, _)| span).or(error.span.as_ref());
        let name = outermost
            .map_or("(finding the specs)".into(), |span| format!("{}::(does not load)", span.path().display()));
        by_name.entry(name).or_default().push(error);
    }
    by_name
        .into_iter()
        .map(|(name, errors)| Trial::test(name, move || Err(text(|terminal| terminal.errors(&errors)).into())))
}
