//! The report for people. It is written with colour, and reads as well without.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{diagnostic, difference, printable};
use crate::model::Period;
use crate::run::{CaseOutcome, CaseRecord, Evidence, Run, StepOutcome, StepRecord};
use crate::spec::Diagnostic;

const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default().bold();
const IDLE: Style = AnsiColor::Yellow.on_default();
const DIM: Style = Style::new().dimmed();

pub(crate) struct Terminal<W> {
    out: W,
    /// Whether passing cases show their steps too.
    all_steps: bool,
    /// Load errors that have been shown, which every case of a matrix may repeat.
    shown: foldhash::HashSet<String>,
}

impl<W: Write> Terminal<W> {
    pub(crate) fn new(out: W, all_steps: bool) -> Self {
        Self { out, all_steps, shown: Default::default() }
    }

    pub(crate) fn errors(&mut self, errors: &[Diagnostic]) -> io::Result<()> {
        for error in errors {
            if self.shown.insert(error.to_string()) {
                writeln!(self.out, "{}\n", diagnostic::render(error))?;
            }
        }
        Ok(())
    }

    pub(crate) fn case(&mut self, case: &CaseRecord) -> io::Result<()> {
        let id = printable(&case.id);
        match &case.outcome {
            CaseOutcome::Passed => writeln!(self.out, "{GOOD}PASS{GOOD:#} {id}")?,
            CaseOutcome::Failed(_) => writeln!(self.out, "{BAD}FAIL{BAD:#} {id}")?,
            CaseOutcome::Invalid(_) => writeln!(self.out, "{BAD}INVALID{BAD:#} {id}")?,
            CaseOutcome::Skipped(reason) => writeln!(self.out, "{IDLE}SKIP{IDLE:#} {id} ({})", printable(reason))?,
            CaseOutcome::NotRun => return Ok(()),
        }
        self.details(case)
    }

    /// A case's steps, if they are wanted, and what went wrong.
    pub(crate) fn details(&mut self, case: &CaseRecord) -> io::Result<()> {
        if self.all_steps || case.outcome.is_bad() {
            case.steps.iter().try_for_each(|step| self.step(step))?;
        }
        match &case.outcome {
            CaseOutcome::Invalid(errors) => self.errors(errors),
            CaseOutcome::Failed(failure) => {
                writeln!(self.out, "\n{}", diagnostic::render(&failure.diagnostic))?;
                if let Some(difference) = &failure.difference {
                    writeln!(self.out, "  difference (< expected, > actual):")?;
                    difference::render(difference).iter().try_for_each(|line| writeln!(self.out, "    {line}"))?;
                }
                case.evidence.iter().try_for_each(|evidence| self.evidence(evidence))?;
                writeln!(self.out)
            }
            _ => Ok(()),
        }
    }

    fn step(&mut self, step: &StepRecord) -> io::Result<()> {
        let (style, word) = match step.outcome {
            StepOutcome::Passed => (GOOD, "passed "),
            StepOutcome::Failed => (BAD, "FAILED "),
            StepOutcome::Skipped => (IDLE, "skipped"),
        };
        write!(self.out, "  {style}{word}{style:#} {}", printable(&step.text))?;
        step.note.iter().try_for_each(|note| write!(self.out, "  {DIM}({}){DIM:#}", printable(note)))?;
        writeln!(self.out)
    }

    fn evidence(&mut self, evidence: &Evidence) -> io::Result<()> {
        if evidence.omitted == 0 && !evidence.messages.iter().any(|(_, is_call, _)| *is_call) {
            writeln!(self.out, "  in this window, the scheduler made no call")?;
        } else {
            writeln!(self.out, "  in this window:")?;
        }
        if evidence.omitted > 0 {
            writeln!(self.out, "    {DIM}({} earlier events and calls){DIM:#}", evidence.omitted)?;
        }
        for (time, is_call, text) in &evidence.messages {
            let (style, sort) = if *is_call { (Style::new(), "call ") } else { (DIM, "event") };
            writeln!(self.out, "    {style}{:>7} {sort} {}{style:#}", Period(*time).to_string(), printable(text))?;
        }
        if let Some(output) = evidence.output.as_ref().filter(|output| !output.trim().is_empty()) {
            writeln!(self.out, "  the program printed:")?;
            output.lines().try_for_each(|line| writeln!(self.out, "    | {}", printable(line)))?;
        }
        Ok(())
    }

    /// The closing line. `good` is the word for a case that nothing is wrong with.
    pub(crate) fn summary(&mut self, run: &Run, good: &str) -> io::Result<()> {
        let count = |test: fn(&CaseOutcome) -> bool| run.cases.iter().filter(|case| test(&case.outcome)).count();
        let counts = [
            (count(|outcome| matches!(outcome, CaseOutcome::Passed)), good, GOOD),
            (count(|outcome| matches!(outcome, CaseOutcome::Failed(_))), "failed", BAD),
            (count(|outcome| matches!(outcome, CaseOutcome::Invalid(_))) + run.errors.len(), "invalid", BAD),
            (count(|outcome| matches!(outcome, CaseOutcome::Skipped(_))), "skipped", IDLE),
            (count(|outcome| matches!(outcome, CaseOutcome::NotRun)), "not run", IDLE),
        ];
        let parts = counts.iter().filter(|(count, word, _)| *count > 0 || *word == good);
        let parts: Vec<_> = parts.map(|(count, word, style)| format!("{style}{count} {word}{style:#}")).collect();
        let interrupted = if run.interrupted { ", interrupted" } else { "" };
        writeln!(self.out, "\n{}{interrupted} in {:.2}s", parts.join(", "), run.elapsed.as_secs_f64())?;
        self.out.flush()
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
