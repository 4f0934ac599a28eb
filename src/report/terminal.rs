//! The report for people. It reads as well without colour.

use std::fmt::{self, Display};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{Counts, diagnostic, difference, figures, printable};
use crate::engine::{Failure, Notice};
use crate::explore::Findings;
use crate::model::Period;
use crate::play::Evidence;
use crate::run::{CaseOutcome, CaseRecord, Run, StepOutcome, StepRecord};
use crate::spec::Diagnostic;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const IDLE: Style = AnsiColor::Yellow.on_default();
pub(super) const DIM: Style = Style::new().dimmed();

pub(crate) struct Terminal<W> {
    pub out: W,
    /// Whether passing cases show their steps too.
    pub all_steps: bool,
    /// Whether an exploration shows how often each move happened.
    pub all_moves: bool,
    colour: bool,
    /// Load errors and notices that have been shown, which every case of a matrix may repeat.
    shown: foldhash::HashSet<String>,
}

/// What a terminal would show, without colour.
pub(crate) fn plain(write: impl FnOnce(&mut Terminal<Vec<u8>>) -> io::Result<()>) -> String {
    let mut terminal = Terminal::new(Vec::new(), false);
    // Writing to memory cannot fail.
    let _ = write(&mut terminal);
    String::from_utf8_lossy(&terminal.out).trim_matches('\n').to_owned()
}

/// `1 run` or `2 runs`.
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

impl<W: Write> Terminal<W> {
    pub(crate) fn new(out: W, colour: bool) -> Self {
        Self { out, all_steps: false, all_moves: false, colour, shown: Default::default() }
    }

    pub(crate) fn paint<T: Display>(&self, style: Style, text: T) -> impl Display + use<W, T> {
        let colour = self.colour;
        fmt::from_fn(move |f| if colour { write!(f, "{style}{text}{style:#}") } else { text.fmt(f) })
    }

    pub(crate) fn errors(&mut self, errors: &[Diagnostic]) -> io::Result<()> {
        for error in errors {
            if self.shown.insert(error.to_string()) {
                writeln!(self.out, "{}\n", diagnostic::render(error, self.colour))?;
            }
        }
        Ok(())
    }

    pub(super) fn notice(&mut self, notice: &Notice) -> io::Result<()> {
        if self.shown.insert(notice.text.to_string()) {
            writeln!(self.out, "{}\n", diagnostic::render_notice(notice, self.colour))?;
        }
        Ok(())
    }

    pub(crate) fn case(&mut self, case: &CaseRecord) -> io::Result<()> {
        let (style, word) = match &case.outcome {
            CaseOutcome::Passed => (GOOD, "PASS"),
            CaseOutcome::Failed(_) => (BAD, "FAIL"),
            CaseOutcome::KnownFailure(..) => (IDLE, "KNOWN"),
            CaseOutcome::Invalid(_) => (BAD, "INVALID"),
            CaseOutcome::Skipped(_) => (IDLE, "SKIP"),
            CaseOutcome::NotRun if case.findings.is_some() => (IDLE, "STOPPED"),
            CaseOutcome::NotRun => return Ok(()),
        };
        write!(self.out, "{} {}", self.paint(style, word), printable(&case.id))?;
        if let CaseOutcome::Skipped(reason) | CaseOutcome::KnownFailure(reason, _) = &case.outcome {
            write!(self.out, " ({})", printable(reason))?;
        }
        writeln!(self.out)?;
        self.details(case)
    }

    /// A case's steps, if they are wanted, and its explanation.
    pub(crate) fn details(&mut self, case: &CaseRecord) -> io::Result<()> {
        if self.all_steps || case.outcome.is_bad() {
            self.log(&case.start_log)?;
            // The explanation ends with what a program printed last.
            let has_output = case.evidence.as_ref().is_some_and(|evidence| evidence.output.is_some());
            let last = case.steps.iter().rposition(|step| !step.log.is_empty());
            for (at, step) in case.steps.iter().enumerate() {
                self.step(step)?;
                self.log(if has_output && step.outcome == StepOutcome::Failed && last == Some(at) {
                    &[]
                } else {
                    &step.log
                })?;
            }
        } else if matches!(case.outcome, CaseOutcome::KnownFailure(..)) {
            return Ok(());
        }
        self.explanation(case)
    }

    /// What went wrong in a case, and what its exploration found.
    pub(super) fn explanation(&mut self, case: &CaseRecord) -> io::Result<()> {
        case.notices.iter().try_for_each(|notice| self.notice(notice))?;
        case.findings.iter().try_for_each(|findings| self.findings(findings))?;
        match &case.outcome {
            CaseOutcome::Invalid(errors) => self.errors(errors),
            CaseOutcome::Failed(failure) | CaseOutcome::KnownFailure(_, failure) => {
                [failure].into_iter().chain(&case.also_wrong).try_for_each(|failure| self.failure(failure))?;
                case.evidence.iter().try_for_each(|evidence| self.evidence(evidence))?;
                if let Some(found) = case.findings.as_ref().and_then(|findings| findings.counterexample.as_ref()) {
                    let steps = counted(found.steps, "step");
                    writeln!(self.out, "  this spec fails in the same way, {steps} after the original's own:\n")?;
                    found.spec.lines().try_for_each(|line| writeln!(self.out, "    {}", printable(line)))?;
                }
                writeln!(self.out)
            }
            _ => Ok(()),
        }
    }

    fn failure(&mut self, failure: &Failure) -> io::Result<()> {
        writeln!(self.out, "\n{}", diagnostic::render(&failure.diagnostic, self.colour))?;
        let Some(difference) = &failure.difference else { return Ok(()) };
        writeln!(self.out, "  difference (< expected, > actual):")?;
        difference::render(difference, self.colour).iter().try_for_each(|line| writeln!(self.out, "    {line}"))
    }

    fn log(&mut self, lines: &[String]) -> io::Result<()> {
        lines.iter().try_for_each(|line| {
            writeln!(self.out, "          {}", self.paint(DIM, format_args!("| {}", printable(line))))
        })
    }

    fn step(&mut self, step: &StepRecord) -> io::Result<()> {
        let (style, word) = match step.outcome {
            StepOutcome::Passed => (GOOD, "  passed  "),
            StepOutcome::Failed => (BAD, "  FAILED  "),
            StepOutcome::Skipped => (IDLE, "  skipped "),
        };
        write!(self.out, "{}{}", self.paint(style, word), printable(&step.text))?;
        if let Some(note) = &step.note {
            write!(self.out, "  {}", self.paint(DIM, format_args!("({})", printable(note))))?;
        }
        self.out.write_all(b"\n")
    }

    fn findings(&mut self, findings: &Findings) -> io::Result<()> {
        writeln!(self.out, "  explored {} with seed {}", counted(findings.runs, "run"), findings.seed)?;
        for (name, count) in findings.moves.iter().filter(|_| self.all_moves) {
            writeln!(self.out, "  {count:>11} {}", printable(name))?;
        }
        if !findings.never_possible.is_empty() {
            let never = findings.never_possible.join(", ");
            writeln!(self.out, "  {} {}", self.paint(IDLE, "never could happen:"), printable(&never))?;
        }
        Ok(())
    }

    fn evidence(&mut self, evidence: &Evidence) -> io::Result<()> {
        if evidence.omitted == 0 && !evidence.messages.iter().any(|(_, is_call, _)| *is_call) {
            writeln!(self.out, "  in this window, the scheduler made no call")?;
        } else {
            writeln!(self.out, "  in this window:")?;
        }
        if evidence.omitted > 0 {
            let omitted = format_args!("({} other events and calls)", evidence.omitted);
            writeln!(self.out, "    {}", self.paint(DIM, omitted))?;
        }
        for (time, is_call, text) in &evidence.messages {
            let (style, sort) = if *is_call { (Style::new(), "call ") } else { (DIM, "event") };
            let line = format_args!("{:>7} {sort} {}", Period(*time).to_string(), printable(text));
            writeln!(self.out, "    {}", self.paint(style, line))?;
        }
        if let Some(output) = evidence.output.as_ref().filter(|output| !output.trim().is_empty()) {
            writeln!(self.out, "  the program printed:")?;
            output.lines().try_for_each(|line| writeln!(self.out, "    | {}", printable(line)))?;
        }
        Ok(())
    }

    /// A table for each spec that measures.
    pub(crate) fn figures(&mut self, run: &Run) -> io::Result<()> {
        for figures::Table { title, rows } in figures::tables(run) {
            writeln!(self.out, "\n{}", printable(&title))?;
            let width =
                |column: usize| rows.iter().map(|row| printable(&row[column]).chars().count()).max().unwrap_or(0);
            let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
            for row in &rows {
                write!(self.out, "  {:1$}", printable(&row[0]), widths[0].min(200))?;
                row.iter()
                    .zip(&widths)
                    .skip(1)
                    .try_for_each(|(cell, width)| write!(self.out, "  {:>1$}", printable(cell), (*width).min(200)))?;
                writeln!(self.out)?;
            }
        }
        Ok(())
    }

    /// The closing line.
    pub(crate) fn summary(&mut self, run: &Run) -> io::Result<()> {
        let Counts { passed, failed, invalid, skipped, not_run, known_failure } = Counts::of(run);
        write!(self.out, "\n{}", self.paint(GOOD, format_args!("{passed} {}", run.good_word())))?;
        let rest = [
            (failed, "failed", BAD),
            (invalid, "invalid", BAD),
            (known_failure, "known to fail", IDLE),
            (skipped, "skipped", IDLE),
            (not_run, "not run", IDLE),
        ];
        for (count, word, style) in rest.into_iter().filter(|(count, ..)| *count > 0) {
            write!(self.out, ", {}", self.paint(style, format_args!("{count} {word}")))?;
        }
        let interrupted = if run.interrupted { ", interrupted" } else { "" };
        writeln!(self.out, "{interrupted} in {:.2}s", run.elapsed.as_secs_f64())?;
        self.out.flush()
    }
}
