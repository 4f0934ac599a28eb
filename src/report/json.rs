//! The report for programs. `docs/reports.md` describes it.

use std::borrow::Cow;
use std::io::{self, Write};

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use super::{Counts, faults, seconds, step_word};
use crate::engine::{Failure, FailureKind};
use crate::explore::Findings;
use crate::model::Name;
use crate::play::Evidence;
use crate::run::{CaseOutcome, CaseRecord, Run, StepRecord, Verdict};
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Span};

/// Goes up when a field is removed or changes its meaning.
const FORMAT_VERSION: u32 = 1;

pub(super) fn write(run: &Run, out: &mut impl Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Report<'a> {
        #[serde(flatten)]
        head: Head<'a>,
        #[serde(serialize_with = "one_at_a_time")]
        cases: &'a [CaseRecord],
        #[serde(skip_serializing_if = "Option::is_none")]
        mutation: Option<serde_json::Value>,
    }
    fn one_at_a_time<S: Serializer>(cases: &[CaseRecord], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(cases.iter().map(Case::of))
    }
    let mutation = run.grade.as_deref().map(super::grade::json::of);
    serde_json::to_writer(&mut *out, &Report { head: Head::of(run), cases: &run.cases, mutation })?;
    writeln!(out)
}

/// All but the cases.
#[derive(Serialize)]
pub(super) struct Head<'a> {
    format_version: u32,
    verdict: &'static str,
    exit_status: u8,
    interrupted: bool,
    elapsed: f64,
    counts: Counts,
    errors: Vec<Error<'a>>,
}

impl<'a> Head<'a> {
    pub(super) fn of(run: &'a Run) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            verdict: match run.verdict() {
                Verdict::Passed => "passed",
                Verdict::Failed => "failed",
                Verdict::Invalid => "invalid",
                Verdict::Interrupted => "interrupted",
            },
            exit_status: run.verdict() as u8,
            interrupted: run.interrupted,
            elapsed: seconds(run.elapsed),
            counts: Counts::of(run),
            errors: run.errors.iter().map(Error::of).collect(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Place<'a> {
    file: Cow<'a, str>,
    line: usize,
    column: usize,
}

impl<'a> Place<'a> {
    pub(super) fn of(span: &'a Span) -> Self {
        Self { file: span.path().to_string_lossy(), line: span.line(), column: span.column() }
    }
}

#[derive(Serialize)]
pub(super) struct Error<'a> {
    message: &'a str,
    place: Option<Place<'a>>,
    related: Vec<Related<'a>>,
    notes: &'a [String],
    help: Option<&'a str>,
}

#[derive(Serialize)]
struct Related<'a> {
    place: Place<'a>,
    message: &'a str,
}

impl<'a> Error<'a> {
    pub(super) fn of(error: &'a Diagnostic) -> Self {
        Self {
            message: &error.message,
            place: error.span.as_ref().map(Place::of),
            related: error.related.iter().map(|(span, message)| Related { place: Place::of(span), message }).collect(),
            notes: &error.notes,
            help: error.help.as_deref(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Case<'a> {
    id: &'a str,
    place: Place<'a>,
    tags: &'a [Name],
    outcome: &'static str,
    elapsed: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    skip_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    known_failure: Option<&'a str>,
    errors: Vec<Error<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    log: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<Error<'a>>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    figures: IndexMap<String, Option<f64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Error<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Failed<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exploration: Option<Exploration<'a>>,
    steps: Vec<Step<'a>>,
}

impl<'a> Case<'a> {
    pub(super) fn of(case: &'a CaseRecord) -> Self {
        let (outcome, skip_reason) = match &case.outcome {
            CaseOutcome::Passed => ("passed", None),
            CaseOutcome::Failed(_) => ("failed", None),
            CaseOutcome::KnownFailure(..) => ("known_failure", None),
            CaseOutcome::Invalid(_) => ("invalid", None),
            CaseOutcome::Skipped(reason) => ("skipped", Some(reason.as_str())),
            CaseOutcome::NotRun => ("not_run", None),
        };
        let notices =
            |warns| case.notices.iter().filter(|it| it.is_warning == warns).map(|it| Error::of(&it.text)).collect();
        Self {
            figures: super::figures::of_case(case).into_iter().map(|(name, (value, _))| (name, value)).collect(),
            warnings: notices(true),
            notes: notices(false),
            id: &case.id,
            place: Place::of(&case.span),
            tags: &case.tags,
            outcome,
            elapsed: seconds(case.elapsed),
            skip_reason,
            known_failure: if let CaseOutcome::KnownFailure(reason, _) = &case.outcome { Some(reason) } else { None },
            log: &case.start_log,
            errors: faults(case).map(Error::of).collect(),
            failure: case.failure().map(|failure| Failed::of(failure, case.evidence.as_deref())),
            exploration: case.findings.as_deref().map(Exploration::of),
            steps: case.steps.iter().map(Step::of).collect(),
        }
    }
}

#[derive(Serialize)]
struct Step<'a> {
    text: &'a str,
    place: Place<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    included_from: Vec<Place<'a>>,
    outcome: &'static str,
    time: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    log: &'a [String],
}

impl<'a> Step<'a> {
    fn of(step: &'a StepRecord) -> Self {
        Self {
            text: &step.text,
            place: Place::of(&step.span),
            included_from: step.chain.iter().map(Place::of).collect(),
            outcome: step_word(step.outcome),
            time: seconds(step.time),
            note: step.note.as_deref(),
            log: &step.log,
        }
    }
}

#[derive(Serialize)]
struct Failed<'a> {
    kind: String,
    invariant: Option<&'a str>,
    expected: Option<Yaml>,
    actual: Option<&'a Yaml>,
    window: Vec<Message<'a>>,
    output: Option<&'a str>,
}

#[derive(Serialize)]
struct Message<'a> {
    time: f64,
    kind: &'static str,
    text: &'a str,
}

impl<'a> Failed<'a> {
    fn of(failure: &'a Failure, evidence: Option<&'a Evidence>) -> Self {
        let messages = evidence.into_iter().flat_map(|evidence| &evidence.messages);
        let kind = |is_call: &bool| if *is_call { "call" } else { "event" };
        Self {
            kind: failure.kind.to_string(),
            invariant: if let FailureKind::Violation(name) = &failure.kind { Some(name) } else { None },
            expected: failure.difference.as_ref().map(|difference| difference.expected.to_yaml()),
            actual: failure.difference.as_ref().map(|difference| &difference.actual),
            window: messages
                .map(|(time, call, text)| Message { time: seconds(*time), kind: kind(call), text })
                .collect(),
            output: evidence.and_then(|evidence| evidence.output.as_deref()),
        }
    }
}

#[derive(Serialize)]
struct Exploration<'a> {
    /// As text, since many readers of JSON round a large number.
    seed: String,
    runs: u64,
    moves: Vec<Move<'a>>,
    never_possible: &'a [String],
    counterexample: Option<&'a str>,
}

#[derive(Serialize)]
struct Move<'a> {
    name: &'a str,
    count: u64,
}

impl<'a> Exploration<'a> {
    fn of(findings: &'a Findings) -> Self {
        Self {
            seed: findings.seed.to_string(),
            runs: findings.runs,
            moves: findings.moves.iter().map(|(name, count)| Move { name, count: *count }).collect(),
            never_possible: &findings.never_possible,
            counterexample: findings.counterexample.as_ref().map(|found| found.spec.as_str()),
        }
    }
}
