//! The `cargo test` way in: one test for each case, found at run time.

use std::collections::BTreeMap;
use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use libtest_mimic::{Arguments, Completion, Trial};

use crate::engine::{Library, Schedulers};
use crate::lock::locked;
use crate::play::{Case, Options};
use crate::report::terminal::plain;
use crate::report::{Destinations, Format, plain_errors, printable};
use crate::run::{CaseOutcome, CaseRecord, Run, Suite, Verdict, all_skipped, run_cases};
use crate::spec::Diagnostic;

/// The whole `main` of a `harness = false` test target: runs each case of the specs in these files and folders
/// as a test. It takes libtest's arguments, so `cargo test` and `cargo nextest run` both work. Finding no spec fails.
///
/// The environment variables `SCHEDSPEC_JSON`, `SCHEDSPEC_JUNIT` and `SCHEDSPEC_HTML` each name a file for that report.
/// `SCHEDSPEC_STEPS=1` shows the steps of passing cases, and `SCHEDSPEC_SET='a=1;b=2'` gives parameters one value each.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     schedspec::harness(schedspec::Schedulers::built_in(), ["specs"])
/// }
/// ```
pub fn harness(schedulers: impl Into<Schedulers>, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> ExitCode {
    let ((arguments, filters), started, schedulers) = (read_arguments(), Instant::now(), schedulers.into());
    let paths: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
    let (mut suite, mut faults) = load(schedulers.clone(), &arguments, &filters, paths);
    let nextest_test = arguments.filter.as_deref().filter(|_| env::var_os("NEXTEST").is_some());
    let mut reports = if arguments.list { Destinations::default() } else { asked_reports(nextest_test) };
    let mut report_errors = reports.prepare(&suite);
    let shared = Arc::new(Shared::new(&reports));

    faults.extend(nothing_runs(&arguments, &suite));
    // A test shows them in nextest's list too, but a filter would leave that test out.
    let is_filtered = arguments.filter.is_some() || !arguments.skip.is_empty();
    if is_filtered { &mut report_errors } else { &mut suite.errors }.extend(faults);
    let mut trials = shared.invalid_trials(suite.errors);
    // This only validates them: a skipped spec that is invalid must fail.
    let skipped: Vec<_> = suite.cases.iter().filter(|case| case.skip.is_some()).cloned().collect();
    let mut skipped =
        if skipped.is_empty() { Vec::new() } else { run_cases(skipped, &shared.options, |_| {}) }.into_iter();
    for (index, case) in suite.cases.into_iter().enumerate() {
        let skip = case.skip.as_ref().and_then(|_| skipped.next()).filter(|record| !record.outcome.is_bad());
        let trial = shared.trial(index, case).with_ignored_flag(skip.is_some());
        if arguments.is_ignored(&trial) && !arguments.is_filtered_out(&trial) {
            locked(&shared.records).extend(skip.map(|record| (index, record)));
        }
        trials.push(trial);
    }
    let conclusion = libtest_mimic::run(&arguments, trials);
    schedulers.end_run();
    if arguments.list {
        return conclusion.exit_code();
    }

    let mut run = Run { interrupted: shared.options.is_interrupted(), elapsed: started.elapsed(), ..Run::default() };
    run.cases.extend(std::mem::take(&mut *locked(&shared.records)).into_values());
    run.errors.extend(std::mem::take(&mut *locked(&shared.errors)).into_values().flatten());
    let shown = run.errors.len();
    run.errors.extend(report_errors);
    reports.write(&mut run);
    print_what_libtest_cannot(&run, &run.errors[shown..]);
    // Under nextest, each passing test would add a summary of its own.
    if nextest_test.is_none() || run.verdict() != Verdict::Passed {
        Destinations::tell_github(&run, &mut std::io::stdout());
    }
    if run.verdict() == Verdict::Passed { conclusion.exit_code() } else { run.verdict().into() }
}

/// libtest-mimic takes one filter, and only the older name of `--no-capture`. Several filters are returned apart.
fn read_arguments() -> (Arguments, Vec<String>) {
    const WITH_VALUE: [&str; 6] = ["--color", "--format", "--logfile", "--skip", "--test-threads", "-Z"];
    let (mut options, mut filters) = (Vec::<String>::new(), Vec::new());
    for word in env::args_os().map(|word| word.to_string_lossy().into_owned()) {
        match options.last() {
            Some(last) if !word.starts_with('-') && !WITH_VALUE.contains(&last.as_str()) => filters.push(word),
            _ => options.push(if word == "--no-capture" { "--nocapture".into() } else { word }),
        }
    }
    let only = if filters.len() == 1 { filters.pop() } else { None };
    (Arguments::from_iter(options.into_iter().chain(only)), filters)
}

/// The cases that several filters leave, and what is wrong with the parameters that are set.
fn load(
    schedulers: Schedulers,
    arguments: &Arguments,
    filters: &[String],
    paths: Vec<PathBuf>,
) -> (Suite, Vec<Diagnostic>) {
    let (mut library, mut errors) = (Library::new(schedulers), Vec::new());
    for text in env::var("SCHEDSPEC_SET").unwrap_or_default().split(';').filter(|text| !text.trim().is_empty()) {
        match text.parse() {
            Ok(assignment) => library.assignments.push(assignment),
            Err(cause) => errors.push(Diagnostic::new(format!("SCHEDSPEC_SET: {cause}"))),
        }
    }
    // A parameter that is set may be another file's.
    let file = only_file(arguments, &paths).filter(|_| library.assignments.is_empty());
    let mut suite = Suite::load_from(&Arc::new(library), &file.map_or(paths, |file| vec![file]));
    let is_named = |id: &str, filter: &String| if arguments.exact { id == filter } else { id.contains(filter) };
    suite.cases.retain(|case| filters.is_empty() || filters.iter().any(|filter| is_named(&case.id, filter)));
    errors.extend(suite.idle_assignments(|case| arguments.exact || is_selected(arguments, case)));
    (suite, errors)
}

fn is_selected(arguments: &Arguments, case: &Case) -> bool {
    !arguments.is_filtered_out(&Trial::test(case.id.as_str(), || Ok(())))
}

fn shows_all_steps() -> bool {
    env::var_os("SCHEDSPEC_STEPS").is_some_and(|value| !value.is_empty() && value != "0")
}

fn nothing_runs(arguments: &Arguments, suite: &Suite) -> Option<Diagnostic> {
    let leaves_ignored = !arguments.ignored && !arguments.include_ignored && suite.errors.is_empty();
    let mut error =
        all_skipped(suite.cases.iter().filter(|case| is_selected(arguments, case))).filter(|_| leaves_ignored)?;
    error.span = None;
    Some(error)
}

fn has_more_to_say(case: &CaseRecord) -> bool {
    shows_all_steps() || case.findings.is_some() || !case.notices.is_empty() || !case.measurements.is_empty()
}

fn print_what_libtest_cannot(run: &Run, errors: &[Diagnostic]) {
    let mut passed = run.cases.iter().filter(|case| has_more_to_say(case) && !case.outcome.is_bad());
    let text = plain(|terminal| {
        terminal.all_steps = shows_all_steps();
        passed.try_for_each(|case| terminal.case(case)).and_then(|()| terminal.figures(run))
    });
    if !text.is_empty() {
        eprintln!("{text}");
    }
    if !errors.is_empty() {
        eprintln!("{}", plain_errors(errors));
    }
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

/// nextest's processes would overwrite one another's `out/report.xml`, so each writes `out/report/TEST.xml`.
fn asked_reports(nextest_test: Option<&str>) -> Destinations {
    let of_test = |path: &Path, test: &str| {
        let mut hasher = DefaultHasher::new();
        test.hash(&mut hasher);
        let words: String = test.chars().take(120).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        let name = format!("{words}-{:016x}", hasher.finish());
        path.with_extension("").join(name).with_extension(path.extension().unwrap_or_default())
    };
    let variables =
        [(Format::Json, "SCHEDSPEC_JSON"), (Format::Junit, "SCHEDSPEC_JUNIT"), (Format::Html, "SCHEDSPEC_HTML")];
    Destinations::new(variables.map(|(format, variable)| {
        let path = env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        (format, path.map(|path| nextest_test.map_or(path.clone(), |test| of_test(&path, test))))
    }))
}

/// What the tests that ran found, by their place in the suite.
struct Shared {
    options: Options,
    /// Whether a report needs the records of cases that there is nothing to say of.
    keeps_all: bool,
    records: Mutex<BTreeMap<usize, CaseRecord>>,
    errors: Mutex<BTreeMap<usize, Vec<Diagnostic>>>,
}

impl Shared {
    fn new(reports: &Destinations) -> Self {
        let options = Options { jobs: 1, is_whole_run: false, trace: reports.wants_trace(), ..Options::default() };
        #[cfg(feature = "adapters")]
        if reports.wants_record() {
            crate::adapters::on_interrupt(&options.interrupt);
        }
        Self { options, keeps_all: reports.wants_record(), records: Mutex::default(), errors: Mutex::default() }
    }

    fn trial(self: &Arc<Self>, index: usize, case: Case) -> Trial {
        let shared = Arc::clone(self);
        Trial::ignorable_test(case.id.clone(), move || {
            // libtest runs an ignored test only when asked to.
            let options = Options { run_skipped: true, ..shared.options.clone() };
            let record = run_cases(vec![case], &options, |_| {}).pop().ok_or("the case left no record")?;
            let completion = match &record.outcome {
                CaseOutcome::Passed => Ok(Completion::Completed),
                CaseOutcome::KnownFailure(reason, _) => {
                    Ok(Completion::ignored_with(format!("known failure: {}", printable(reason))))
                }
                CaseOutcome::NotRun if options.is_interrupted() => Ok(Completion::ignored_with("interrupted")),
                _ => Err(format!("\n{}", plain(|terminal| terminal.details(&record))).into()),
            };
            if shared.keeps_all || completion.is_err() || has_more_to_say(&record) {
                locked(&shared.records).insert(index, record);
            }
            completion
        })
    }

    /// A failing test for each file that does not load, under a name that stays the same when only that file is read.
    fn invalid_trials(self: &Arc<Self>, errors: Vec<Diagnostic>) -> Vec<Trial> {
        let mut by_name = indexmap::IndexMap::<_, Vec<_>>::new();
        for error in errors {
            let outermost = error.related.last().map(|(span, _)| span).or(error.span.as_ref());
            let name = outermost
                .map_or("(finding the specs)".into(), |span| format!("{}::(does not load)", span.path().display()));
            by_name.entry(name).or_default().push(error);
        }
        let trial = |(index, (name, errors)): (usize, (String, Vec<Diagnostic>))| {
            let shared = Arc::clone(self);
            Trial::test(name, move || {
                let text = format!("\n{}", plain_errors(&errors));
                locked(&shared.errors).insert(index, errors);
                Err(text.into())
            })
        };
        by_name.into_iter().enumerate().map(trial).collect()
    }
}
