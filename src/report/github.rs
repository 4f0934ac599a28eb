//! GitHub Actions: an annotation on each failing line, and the job's summary.

use std::env;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::figures::Table;
use super::terminal::plain;
use super::{faults, grade, plain_errors, printable, step_list};
use crate::run::{CaseOutcome, Run, Verdict};
use crate::spec::Diagnostic;

/// GitHub keeps no more annotations of one level than this for a step.
const MOST_ANNOTATIONS: usize = 10;
const MOST_FAULTS: usize = 50;
/// So that the summary stays under GitHub's limit of 1 MiB.
const LONGEST_TEXT: usize = 8_000;
const MOST_ROWS: usize = 50;

pub(super) fn is_present() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escaped_property(text: &str) -> String {
    escaped(&printable(text)).replace(':', "%3A").replace(',', "%2C")
}

/// GitHub wants a path from the repository's root, wherever in it the job runs.
fn in_workspace(path: &Path) -> PathBuf {
    let within = || {
        let workspace = Path::new(&env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
        Some(path.canonicalize().ok()?.strip_prefix(workspace).ok()?.to_owned())
    };
    within().unwrap_or_else(|| path.to_owned())
}

pub(super) fn annotate(run: &Run, out: &mut impl Write) -> io::Result<()> {
    let bad = run.cases.iter().filter(|case| case.outcome.is_bad());
    let of_cases = bad.flat_map(|case| faults(case).map(|error| (case.id.as_str(), error)));
    let too_low = grade::too_low(run);
    let errors = run.errors.iter().chain(&too_low).map(|error| ("schedspec", error)).chain(of_cases);
    annotate_as("error", errors, out)?;
    let warnings = run.cases.iter().flat_map(|case| &case.notices).filter(|notice| notice.is_warning);
    let survivors = run.grade.as_deref().map(grade::survivors).unwrap_or_default();
    let outdated = run.grade.iter().flat_map(|grade| &grade.warnings);
    let warnings = survivors.iter().chain(outdated).chain(warnings.map(|notice| &notice.text));
    annotate_as("warning", warnings.map(|warning| ("schedspec", warning)), out)?;
    let known = run.cases.iter().filter_map(|case| match &case.outcome {
        CaseOutcome::KnownFailure(reason, _) => {
            Some((&case.id, Diagnostic::new(format!("known failure: {reason}")).at(&case.span)))
        }
        _ => None,
    });
    annotate_as("notice", known.collect::<Vec<_>>().iter().map(|(id, notice)| (id.as_str(), notice)), out)?;
    if run.verdict() == Verdict::Interrupted {
        writeln!(out, "::error title=schedspec::the run was interrupted")?;
    }
    out.flush()
}

fn annotate_as<'a>(
    level: &str,
    all: impl Iterator<Item = (&'a str, &'a Diagnostic)>,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut seen = foldhash::HashSet::default();
    let mut all: Vec<_> = all.filter(|(_, error)| seen.insert(error.to_string())).collect();
    let left_out = all.len().saturating_sub(MOST_ANNOTATIONS);
    if left_out > 0 {
        // Each file gets one before any gets two, and each line likewise.
        let mut counts = foldhash::HashMap::<_, usize>::default();
        let mut count = |key| *counts.entry(key).and_modify(|count| *count += 1).or_default();
        let mut ranked = Vec::new();
        for (title, error) in all {
            let (file, line) = error.span.as_ref().map(|span| (span.path(), span.line())).unzip();
            let on_line = count((file, line, None));
            ranked.push(((on_line, count((file, None, Some(on_line)))), (title, error)));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        all = ranked.into_iter().map(|(_, annotation)| annotation).take(MOST_ANNOTATIONS).collect();
    }
    for (at, (title, error)) in all.into_iter().enumerate() {
        write!(out, "::{level} ")?;
        if let Some(span) = &error.span {
            let file = in_workspace(span.path()).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            write!(out, "file={},line={},col={},", escaped_property(&file), span.line(), span.column())?;
        }
        let lines = [&error.message].into_iter().chain(&error.notes).chain(&error.help).flat_map(|text| text.lines());
        let more =
            (left_out > 0 && at == 0).then(|| format!("The log has {left_out} more that are not annotated.").into());
        let message = lines.map(printable).chain(more).collect::<Vec<_>>().join("\n");
        writeln!(out, "title={}::{}", escaped_property(title), escaped(&message))?;
    }
    Ok(())
}

/// A code block that nothing in the text can close.
fn fenced(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    let cut = if shown.len() < text.len() { "\n(cut short)" } else { "" };
    let longest = shown.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("\n{fence}text\n{}{cut}\n{fence}\n", shown.trim_end())
}

fn markdown(Table { title, rows }: Table) -> String {
    // An entity is never markup.
    let escape = |c: char| {
        if c.is_ascii_punctuation() && !".,=%-()".contains(c) { format!("&#{};", u32::from(c)) } else { c.into() }
    };
    let text = |cell: &String| printable(cell).chars().take(200).map(escape).collect::<String>();
    let line = |row: &Vec<String>| format!("| {} |\n", row.iter().map(text).collect::<Vec<_>>().join(" | "));
    let body: String = rows[1..].iter().take(MOST_ROWS).map(line).collect();
    let cut = if rows.len() - 1 > MOST_ROWS { "\nThe log has more rows.\n" } else { "" };
    format!("\n{}\n\n{}|---|{}\n{body}{cut}", text(&title), line(&rows[0]), "--:|".repeat(rows[0].len() - 1))
}

pub(super) fn summarize(run: &Run) -> io::Result<()> {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return Ok(()) };
    let mut text = format!("### schedspec: {}\n", plain(|terminal| terminal.summary(run)));
    let error = |error: &Diagnostic| fenced(&plain_errors(std::slice::from_ref(error)));
    let bad = run.cases.iter().filter(|case| case.outcome.is_bad());
    let cases = bad.clone().map(|case| {
        let explanation = fenced(&format!("{}\n\n{}", printable(&case.id), plain(|it| it.explanation(case))));
        match case.steps.is_empty() {
            true => explanation,
            false => {
                format!("{explanation}\n<details><summary>Steps</summary>\n{}\n</details>\n", fenced(&step_list(case)))
            }
        }
    });
    if let Some(grade) = &run.grade {
        text += &format!("\nMutation: {}.\n{}", grade::headline(grade), fenced(&plain(|it| it.grade(grade))));
    }
    text.extend(super::figures::tables(run).take(MOST_FAULTS).map(markdown));
    text.extend(run.errors.iter().map(error).chain(cases).take(MOST_FAULTS));
    if let Some(more @ 1..) = (run.errors.len() + bad.count()).checked_sub(MOST_FAULTS) {
        text += &format!("\nThe log has {more} more.\n");
    }
    // One write, since several processes may append at once.
    OpenOptions::new().create(true).append(true).open(path)?.write_all((text + "\n").as_bytes())
}
