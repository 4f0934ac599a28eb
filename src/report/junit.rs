//! JUnit XML: a suite for each file, and a test case for each case.

use std::io::{self, Write};

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::terminal::plain;
use super::{faults, plain_errors, printable, step_list};
use crate::run::{CaseOutcome, CaseRecord, Run, Verdict};
use crate::spec::{Diagnostic, Span};

/// The suite of faults that are in no file.
const NO_FILE: &str = "schedspec";

pub(super) fn write(run: &Run, out: &mut impl Write) -> io::Result<()> {
    // Without this, a run that was cut short would read as green.
    let cut_short = (run.verdict() == Verdict::Interrupted).then(|| Diagnostic::new("the run was interrupted"));
    let errors = run.errors.iter().chain(&cut_short).map(|error| (error.span.as_ref(), error_case(error)));
    let mut suites = IndexMap::<String, TestSuite>::new();
    for (span, mut test) in errors.chain(run.cases.iter().map(|case| (Some(&case.span), test_case(case)))) {
        let file = span.map_or(NO_FILE.into(), |span| printable(&span.path().to_string_lossy()).into_owned());
        test.set_classname(file.as_str());
        if let Some(line) = span.map(Span::line) {
            test.extra.extend([("file".into(), file.as_str().into()), ("line".into(), line.to_string().into())]);
        }
        let suite = suites.entry(file).or_insert_with_key(|file| TestSuite::new(file.as_str()));
        suite.set_time(suite.time.unwrap_or_default() + test.time.unwrap_or_default()).add_test_case(test);
    }
    let mut report = Report::new("schedspec");
    report.set_time(run.elapsed).add_test_suites(suites.into_values());
    report.serialize(out).map_err(io::Error::other)
}

/// Keeps line ends, which [`printable`] would spell out.
fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

fn bad(kind: NonSuccessKind, sort: &str, message: &str, description: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(sort).set_message(&*printable(message)).set_description(printable_lines(description));
    status
}

fn error_case(error: &Diagnostic) -> TestCase {
    let description = plain_errors(std::slice::from_ref(error));
    TestCase::new(&*printable(&error.to_string()), bad(NonSuccessKind::Error, "invalid", &error.message, &description))
}

fn test_case(case: &CaseRecord) -> TestCase {
    let explanation = plain(|terminal| terminal.explanation(case));
    let message = faults(case).first().map(ToString::to_string).unwrap_or_default();
    let skipped = |reason: &str| {
        let mut status = TestCaseStatus::skipped();
        status.set_message(&*printable(reason));
        status
    };
    let status = match &case.outcome {
        CaseOutcome::Passed => TestCaseStatus::success(),
        CaseOutcome::Failed(failure) => bad(NonSuccessKind::Failure, &failure.kind.to_string(), &message, &explanation),
        CaseOutcome::Invalid(_) => bad(NonSuccessKind::Error, "invalid", &message, &explanation),
        CaseOutcome::Skipped(reason) => skipped(reason),
        CaseOutcome::NotRun => skipped("not run"),
    };
    let mut test = TestCase::new(&*printable(&case.id), status);
    let findings = if case.outcome.is_bad() { "" } else { explanation.trim_start() };
    test.set_time(case.elapsed).set_system_out(step_list(case) + findings);
    test
}
