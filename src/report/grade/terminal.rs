//! A grade for people.

use std::io::{self, Write};

use super::{NO_CASE_CHANGES, guard_word, headline, never_tried, not_counted, remarks, warning};
use crate::engine::Notice;
use crate::report::printable;
use crate::report::terminal::{BAD, DIM, GOOD, IDLE, Terminal};
use crate::run::{Grade, Graded, Guard, MutantOutcome};

const MOST_EXPECTATIONS: usize = 20;

impl<W: Write> Terminal<W> {
    pub(crate) fn grade(&mut self, grade: &Grade) -> io::Result<()> {
        let telling = grade
            .mutants
            .iter()
            .filter(|mutant| matches!(mutant.outcome, MutantOutcome::Survived { case: Some(_), .. }));
        for text in telling.filter_map(warning).chain(grade.warnings.iter().cloned()) {
            self.notice(&Notice { is_warning: true, text })?;
        }
        self.deployed_files(grade)?;
        let is_idle = |it: &&Graded| matches!(it.outcome, MutantOutcome::Survived { case: None, .. });
        if grade.mutants.iter().any(|mutant| is_idle(&mutant)) {
            writeln!(self.out, "these edits change no case: {NO_CASE_CHANGES}")?;
            grade.mutants.iter().filter(is_idle).try_for_each(|it| writeln!(self.out, "  {}", printable(&it.id)))?;
            writeln!(self.out)?;
        }
        for untried in grade.untried.iter().filter(|untried| never_tried(untried).next().is_some()) {
            writeln!(self.out, "never tried on {}", printable(&untried.scheduler))?;
            never_tried(untried).try_for_each(|(title, list)| writeln!(self.out, "  {title}: {}", printable(&list)))?;
            writeln!(self.out)?;
        }
        if let Some(steps) = grade.never_failed.as_ref().filter(|steps| !steps.is_empty()) {
            writeln!(
                self.out,
                "no mutant made these expectations fail: each checks nothing, or what no mutant touches"
            )?;
            for step in steps.iter().take(MOST_EXPECTATIONS) {
                let line = format!("{step}: {}", step.text().lines().next().unwrap_or_default());
                writeln!(self.out, "  {}", printable(&line[..line.floor_char_boundary(300)]))?;
            }
            if let Some(more @ 1..) = steps.len().checked_sub(MOST_EXPECTATIONS) {
                writeln!(self.out, "  and {more} more, which --json and --html list")?;
            }
            writeln!(self.out)?;
        }
        writeln!(self.out, "{}", self.paint(if grade.is_too_low() { BAD } else { GOOD }, headline(grade)))?;
        not_counted(grade).iter().try_for_each(|line| writeln!(self.out, "{line}; --json and --html name them"))
    }

    fn deployed_files(&mut self, grade: &Grade) -> io::Result<()> {
        for (path, lines) in grade.files() {
            writeln!(self.out, "{}", printable(&path.to_string_lossy()))?;
            for line in lines {
                let style = match line.guard() {
                    Guard::Guarded => GOOD,
                    Guard::Unguarded => BAD,
                    Guard::Partly => IDLE,
                    Guard::Accepted | Guard::Refused => DIM,
                };
                let word = self.paint(style, format!("{:9}", guard_word(line.guard())));
                writeln!(self.out, "{:5} {word} {}", line.number, printable(line.text.trim()))?;
                for remark in remarks(&line) {
                    writeln!(self.out, "{:18}{}", "", self.paint(DIM, printable(&remark)))?;
                }
            }
            writeln!(self.out)?;
        }
        Ok(())
    }
}
