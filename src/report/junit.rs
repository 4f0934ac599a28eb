//! JUnit XML: a suite for each file, and a test case for each case.

use std::io::{self, Write};
use std::time::Duration;

use indexmap::IndexMap;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::terminal::plain;
use super::{faults, plain_errors, printable, step_list};
use crate::run::{CaseOutcome, CaseRecord, Run, Verdict};
use crate::spec::{Diagnostic, Span};

/// The suite of faults that are in no file.
const NO_FILE: &str = "schedspec";

#[derive(Default)]
struct Test<'a> {
    name: String,
    span: Option<&'a Span>,
    time: Option<Duration>,
    /// Unless it passed: the element, its `type`, its `message` and its text.
    status: Option<(&'static str, String, String, String)>,
    output: String,
}

pub(super) fn write(run: &Run, out: &mut impl Write) -> io::Result<()> {
    // Without this, a run that was cut short would read as green.
    let cut_short = (run.verdict() == Verdict::Interrupted).then(|| Diagnostic::new("the run was interrupted"));
    let too_low = super::grade::too_low(run);
    let mut suites = IndexMap::<String, Vec<Test>>::new();
    for test in
        run.errors.iter().chain(&cut_short).chain(&too_low).map(error_test).chain(run.cases.iter().map(case_test))
    {
        suites
            .entry(test.span.map_or(NO_FILE.into(), |span| span.path().to_string_lossy().into()))
            .or_default()
            .push(test);
    }
    let mut xml = Writer::new_with_indent(out, b' ', 4);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = totals("schedspec", suites.values().flatten(), run.elapsed);
    element(&mut xml, "testsuites", &all).write_inner_content(|xml| {
        suites.iter().try_for_each(|(file, tests)| {
            let suite = totals(file, tests.iter(), tests.iter().filter_map(|test| test.time).sum());
            let cases = |xml: &mut Writer<_>| tests.iter().try_for_each(|test| write_test(xml, file, test));
            element(xml, "testsuite", &suite).write_inner_content(cases).map(drop)
        })
    })?;
    writeln!(xml.get_mut())
}

/// Attributes with no value are left out.
fn element<'a, W>(
    xml: &'a mut Writer<W>,
    name: &'a str,
    attributes: &[(&str, String)],
) -> quick_xml::ElementWriter<'a, W> {
    let given = attributes.iter().filter(|(_, value)| !value.is_empty());
    given.fold(xml.create_element(name), |element, (key, value)| element.with_attribute((*key, &*printable(value))))
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

fn totals<'a>(
    name: &str,
    tests: impl Iterator<Item = &'a Test<'a>> + Clone,
    time: Duration,
) -> Vec<(&'static str, String)> {
    let count =
        |name| tests.clone().filter(|test| test.status.as_ref().is_some_and(|it| it.0 == name)).count().to_string();
    let counts = [("skipped", count("skipped")), ("failures", count("failure")), ("errors", count("error"))];
    [&[("name", name.into()), ("tests", tests.clone().count().to_string())][..], &counts, &[("time", seconds(time))]]
        .concat()
}

/// `specs/a.b.yaml` as `specs.a_b`, since Jenkins takes what follows the last dot for the class.
fn class_name(file: &str) -> String {
    let path = std::path::Path::new(file).with_extension("");
    let parts = path.components().filter(|part| matches!(part, std::path::Component::Normal(_)));
    parts.map(|part| part.as_os_str().to_string_lossy().replace('.', "_")).collect::<Vec<_>>().join(".")
}

fn write_test<W: Write>(xml: &mut Writer<W>, file: &str, test: &Test) -> io::Result<()> {
    let mut attributes = vec![("name", test.name.clone()), ("classname", class_name(file))];
    attributes.extend(test.time.map(|time| ("time", seconds(time))));
    attributes
        .extend(test.span.into_iter().flat_map(|span| [("file", file.into()), ("line", span.line().to_string())]));
    // `printable` would spell out the line ends too.
    let text = |text: &str| BytesText::new(&text.lines().map(printable).collect::<Vec<_>>().join("\n")).into_owned();
    let children = |xml: &mut Writer<W>| {
        if let Some((name, sort, message, description)) = &test.status {
            element(xml, name, &[("message", message.clone()), ("type", sort.clone())])
                .write_text_content(text(description))?;
        }
        element(xml, "system-out", &[]).write_text_content(text(&test.output)).map(drop)
    };
    element(xml, "testcase", &attributes).write_inner_content(children).map(drop)
}

fn error_test(error: &Diagnostic) -> Test<'_> {
    let status = ("error", "invalid".into(), error.message.clone(), plain_errors(std::slice::from_ref(error)));
    Test { name: error.to_string(), span: error.span.as_ref(), status: Some(status), ..Test::default() }
}

fn case_test(case: &CaseRecord) -> Test<'_> {
    let explanation = plain(|terminal| terminal.explanation(case));
    let output = step_list(case) + if case.outcome.is_bad() { "" } else { explanation.trim_start() };
    let message = faults(case).next().map(ToString::to_string).unwrap_or_default();
    let skipped = |reason: &str| Some(("skipped", String::new(), reason.into(), String::new()));
    let status = match &case.outcome {
        CaseOutcome::Passed => None,
        CaseOutcome::Failed(failure) => Some(("failure", failure.kind.to_string(), message, explanation)),
        CaseOutcome::Invalid(_) => Some(("error", "invalid".into(), message, explanation)),
        CaseOutcome::Skipped(reason) => skipped(reason),
        CaseOutcome::KnownFailure(reason, _) => skipped(&format!("known failure: {reason}")),
        CaseOutcome::NotRun => skipped("not run"),
    };
    Test { name: case.id.clone(), span: Some(&case.span), time: Some(case.elapsed), status, output }
}
