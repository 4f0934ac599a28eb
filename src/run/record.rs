//! The one record of a run, from which every report and the exit status come.

use std::time::Duration;

use crate::engine::{Failure, Measurement, Notice, Step, Stop};
use crate::explore::Findings;
use crate::model::Name;
use crate::play::{Case, Evidence, Observed, Plan, Played, Trace};
use crate::spec::{Chain, Diagnostic, Span};

/// What happened in a run.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Run {
    /// Every case that was selected, in order.
    pub cases: Vec<CaseRecord>,
    /// Faults that belong to no one case, such as a file that does not parse.
    pub errors: Vec<Diagnostic>,
    /// Whether it was cut short by Ctrl-C.
    pub interrupted: bool,
    /// The real time that it took.
    pub elapsed: Duration,
    /// Whether its cases were only checked, and not played.
    pub(crate) check_only: bool,
    /// What `mutate` made of the suite.
    pub(crate) grade: Option<Box<super::Grade>>,
}

/// The result of a whole run. As a number, it is the command's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every case passed, was skipped, or is a known failure.
    Passed = 0,
    /// A step failed.
    Failed = 1,
    /// A spec or the call is invalid, or nothing was selected.
    Invalid = 2,
    /// The run was interrupted before anything went wrong.
    Interrupted = 130,
}

impl From<Verdict> for std::process::ExitCode {
    fn from(verdict: Verdict) -> Self {
        Self::from(verdict as u8)
    }
}

impl Run {
    /// The word for a case that nothing is wrong with.
    pub(crate) fn good_word(&self) -> &'static str {
        if self.check_only { "valid" } else { "passed" }
    }

    /// The worst that happened.
    pub fn verdict(&self) -> Verdict {
        let any = |test: fn(&CaseOutcome) -> bool| self.cases.iter().any(|case| test(&case.outcome));
        if !self.errors.is_empty() || any(|outcome| matches!(outcome, CaseOutcome::Invalid(_))) {
            Verdict::Invalid
        } else if any(CaseOutcome::is_bad) || self.grade.as_ref().is_some_and(|grade| grade.is_too_low()) {
            Verdict::Failed
        } else if self.interrupted || any(|outcome| matches!(outcome, CaseOutcome::NotRun)) {
            Verdict::Interrupted
        } else {
            Verdict::Passed
        }
    }
}

/// What happened in one case.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaseRecord {
    /// `FILE::NAME [PARAMETER=VALUE, ...]`, less what the spec does not have. It is stable and unique.
    pub id: String,
    /// Where its spec begins.
    pub span: Span,
    /// Its tags.
    pub tags: Vec<Name>,
    /// How it ended.
    pub outcome: CaseOutcome,
    /// Its steps, with includes in place. An invalid case has none.
    pub steps: Vec<StepRecord>,
    /// The real time that it took.
    pub elapsed: Duration,
    /// The other expectations of the failing window that do not hold.
    pub(crate) also_wrong: Vec<Failure>,
    /// What the scheduler logged before the first step.
    pub(crate) start_log: Vec<String>,
    pub(crate) measurements: Vec<Measurement>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) evidence: Option<Box<Evidence>>,
    pub(crate) trace: Option<Box<Trace>>,
    pub(crate) findings: Option<Box<Findings>>,
    pub(crate) observed: Option<Box<Observed>>,
    /// Under `Options::survey`, the expectations that did not hold, by step.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) mismatches: Vec<(usize, Failure)>,
}

/// How a case ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum CaseOutcome {
    /// Every step passed. Under `schedspec check`, the case is valid.
    Passed,
    /// It failed: at the step whose outcome says so, or else at registration or in exploration.
    Failed(Failure),
    /// It failed, as its spec's `known_failure` says that it must, for this reason.
    KnownFailure(Name, Failure),
    /// It was refused before it ran.
    Invalid(Vec<Diagnostic>),
    /// Its spec has `skip`, with this reason.
    Skipped(Name),
    /// The run stopped before it, through `--fail-fast` or an interrupt.
    NotRun,
}

impl CaseOutcome {
    /// Whether it failed or is invalid.
    pub fn is_bad(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Invalid(_))
    }
}

/// What happened at one step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepRecord {
    /// The step on one line, with its parameters replaced.
    pub text: String,
    /// Where it is written.
    pub span: Span,
    /// How it ended.
    pub outcome: StepOutcome,
    /// The virtual time at its end.
    pub time: Duration,
    /// Anything more to say, such as how long it waited.
    pub note: Option<Box<str>>,
    /// The last lines that the scheduler logged during it.
    pub log: Box<[String]>,
    pub(crate) chain: Chain,
}

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepOutcome {
    /// It was played, or it holds.
    Passed,
    /// The case's failure is here, or it is another wrong expectation of the same window.
    Failed,
    /// It comes after a failure, or `if_possible` found it impossible.
    Skipped,
}

impl CaseRecord {
    pub(super) fn new(case: &Case, outcome: CaseOutcome) -> Self {
        let (id, span, tags) = (case.id.clone(), case.span().clone(), case.tags.clone());
        Self {
            id,
            span,
            tags,
            outcome,
            steps: Vec::new(),
            elapsed: Duration::ZERO,
            also_wrong: Vec::new(),
            start_log: Vec::new(),
            measurements: Vec::new(),
            notices: Vec::new(),
            evidence: None,
            trace: None,
            findings: None,
            observed: None,
            mismatches: Vec::new(),
        }
    }

    /// The record of a plan of which these steps were played, and which stopped so.
    pub(super) fn of_play(case: &Case, plan: &Plan, played: Vec<Played>, stop: Option<Stop>) -> Self {
        let failed = stop.as_ref().and_then(|(step, _)| *step);
        let (mut played, mut time) = (played.into_iter(), Duration::ZERO);
        let record = |(index, step): (usize, &Step)| {
            let played = played.next();
            time = played.as_ref().map_or(time, |played| played.time);
            let outcome = match &played {
                _ if failed == Some(index) => StepOutcome::Failed,
                Some(Played { skipped: false, .. }) => StepOutcome::Passed,
                _ => StepOutcome::Skipped,
            };
            let Played { note, log, .. } = played.unwrap_or_default();
            StepRecord {
                text: step.text.clone(),
                span: step.span.clone(),
                outcome,
                time,
                note: note.map(Into::into),
                log: log.into(),
                chain: step.chain.clone(),
            }
        };
        let steps = plan.steps.iter().enumerate().map(record).collect();
        let place = |error: Diagnostic| match (failed.map(|index| &plan.steps[index]), &error.span) {
            (None, _) => error.at(&plan.origin),
            (Some(step), Some(span)) if !step.span.holds(span) => {
                step.chain.explain(error.with_related(&step.span, "during this step"))
            }
            (Some(step), _) => step.place(error),
        };
        let outcome = stop.map_or(CaseOutcome::Passed, |(_, failure)| CaseOutcome::Failed(failure.and(place)));
        Self { steps, ..Self::new(case, outcome) }
    }

    /// Writes `<tmp>` for the case's folder, whose name differs from run to run.
    pub(super) fn hide_tmp(&mut self, folder: &str) {
        let failure = if let CaseOutcome::Failed(failure) = &mut self.outcome { Some(failure) } else { None };
        let mut texts = Evidence::texts(failure, self.evidence.as_deref_mut());
        texts.extend(self.also_wrong.iter_mut().flat_map(|failure| Evidence::texts(Some(failure), None)));
        texts.extend(self.steps.iter_mut().flat_map(|step| step.log.iter_mut().chain([&mut step.text])));
        texts.extend(&mut self.start_log);
        texts.into_iter().for_each(|text| *text = text.replace(folder, "<tmp>"));
    }

    /// The step at which it failed.
    pub fn failed_step(&self) -> Option<&StepRecord> {
        self.steps.iter().find(|step| step.outcome == StepOutcome::Failed)
    }

    /// The ordinary spec that a failing exploration shrank to.
    pub fn counterexample(&self) -> Option<&str> {
        Some(&self.findings.as_ref()?.counterexample.as_ref()?.spec)
    }

    /// Why it failed, even if that is known.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            CaseOutcome::Failed(failure) | CaseOutcome::KnownFailure(_, failure) => Some(failure),
            _ => None,
        }
    }
}
