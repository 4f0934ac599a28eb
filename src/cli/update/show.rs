//! Saying what was rewritten, and what was left.

use std::io::{self, Write};

use super::proposals::Proposals;
use crate::cli::screen::Output;
use crate::report::printable;
use crate::report::terminal::{BAD, GOOD, IDLE, counted};
use crate::spec::Span;
use crate::spec::edit::{self, Edit};

/// The lines of a step before and after.
pub(super) fn show(output: &mut Output, step: &Span, edits: &[Edit]) -> io::Result<()> {
    // Thousands of steps may share one line.
    const CONTEXT: usize = 200;
    let (text, bytes) = (&step.source.text, step.bytes());
    let start = step.source.line_of(bytes.start).1.max(text.floor_char_boundary(bytes.start.saturating_sub(CONTEXT)));
    let end = edits.iter().fold(bytes.end, |end, edit| end.max(edit.bytes.end));
    let rest = &text[end..text.floor_char_boundary(end + CONTEXT)];
    let old = &text[start..end + rest.find(['\r', '\n']).unwrap_or(rest.len())];
    let shifted =
        |edit: &Edit| Edit { bytes: edit.bytes.start - start..edit.bytes.end - start, text: edit.text.clone() };
    let new = edit::apply(old, &edits.iter().map(shifted).collect::<Vec<_>>());
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let before = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let after = old[before..].iter().rev().zip(new[before..].iter().rev()).take_while(|(old, new)| old == new).count();

    writeln!(output.out, "{} {}", output.paint(GOOD, "UPDATED"), printable(&step.to_string()))?;
    for (style, sign, lines) in [(BAD, '-', old), (GOOD, '+', new)] {
        for line in &lines[before..lines.len() - after] {
            writeln!(output.out, "{}", output.paint(style, format_args!("{sign} {}", printable(line))))?;
        }
    }
    Ok(())
}

pub(super) fn show_rest(output: &mut Output, proposals: &Proposals, updated: usize) -> io::Result<()> {
    let left: Vec<_> =
        proposals.by_place.values().filter_map(|it| Some((&it.step, it.edits.as_ref().err()?))).collect();
    for (step, why) in &left {
        writeln!(output.out, "{} {}", output.paint(IDLE, "LEFT"), printable(&format!("{step}: {why}")))?;
    }
    writeln!(output.out, "{} updated, {} left alone\n", counted(updated, "expectation"), left.len())
}
