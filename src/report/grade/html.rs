//! A grade as a page, which needs no script.

use std::fmt::Display;
use std::io::{self, Write};

use super::{guard_word, headline, never_tried, not_counted, remarks, survivors};
use crate::report::html::STYLE;
use crate::report::{plain_errors, printable};
use crate::run::{Grade, MutantOutcome, Run};

const OPENING: &str = include_str!("page.html");

fn text(text: impl Display) -> String {
    let lines: Vec<_> = text.to_string().lines().map(|line| printable(line).into_owned()).collect();
    quick_xml::escape::escape(lines.join("\n")).into_owned()
}

/// A section with a table, unless it would have no row. Each row has a class and its cells.
fn table<const N: usize>(
    out: &mut impl Write,
    title: impl Display,
    heads: [&str; N],
    rows: impl IntoIterator<Item = (&'static str, [String; N])>,
) -> io::Result<()> {
    let mut rows = rows.into_iter().peekable();
    if rows.peek().is_none() {
        return Ok(());
    }
    writeln!(
        out,
        "<h2>{}</h2>\n<table><tr>{}</tr>",
        text(title),
        heads.map(|head| format!("<th>{head}</th>")).concat()
    )?;
    for (class, cells) in rows {
        writeln!(out, "<tr class=\"{class}\">{}</tr>", cells.map(|cell| format!("<td>{}</td>", text(cell))).concat())?;
    }
    writeln!(out, "</table>")
}

pub(crate) fn write(run: &Run, grade: &Grade, out: &mut impl Write) -> io::Result<()> {
    let (before, after) = OPENING.split_once("{headline}").unwrap_or_default();
    write!(out, "{before}{}{}", text(headline(grade)), after.replace("{style}", STYLE))?;
    not_counted(grade).iter().try_for_each(|line| writeln!(out, "<p class=\"dim\">{line}</p>"))?;
    if !run.errors.is_empty() {
        writeln!(out, "<pre class=\"invalid\">{}</pre>", text(plain_errors(&run.errors)))?;
    }
    for (path, lines) in grade.files() {
        let rows = lines.iter().map(|line| {
            let (word, remarks) = (guard_word(line.guard()), remarks(line).join("\n"));
            (word, [line.number.to_string(), word.into(), line.text.trim().into(), remarks])
        });
        table(out, path.display(), ["Line", "Guard", "Text", "Specs and edits"], rows)?;
    }
    for (title, warnings) in [("Survivors", &survivors(grade)), ("Warnings", &grade.warnings)] {
        let rows = warnings.iter().map(|warning| {
            let advice: Vec<_> = warning.notes.iter().chain(&warning.help).map(String::as_str).collect();
            let place = warning.span.as_ref().map(ToString::to_string).unwrap_or_default();
            ("", [warning.message.clone(), place, advice.join("\n")])
        });
        table(out, title, ["What", "Place", "What to do"], rows)?;
    }
    let untried = grade.untried.iter().flat_map(|untried| {
        never_tried(untried).map(|(title, list)| ("", [untried.scheduler.to_string(), title.into(), list]))
    });
    table(out, "Never tried", ["Scheduler", "What", "Names"], untried)?;
    let steps = grade.never_failed.iter().flatten().map(|step| ("", [step.to_string(), step.text().into()]));
    table(out, "Expectations that no mutant made fail", ["Place", "Step"], steps)?;
    let others = grade.mutants.iter().filter(|mutant| !mutant.outcome.is_survivor()).map(|mutant| {
        let detail = match &mutant.outcome {
            MutantOutcome::Caught { case, step } => format!("{case}\n{step}"),
            MutantOutcome::Accepted(reason) => reason.to_string(),
            _ => String::new(),
        };
        ("", [mutant.id.clone(), mutant.outcome.word().replace('_', " "), detail])
    });
    table(out, "The other mutants", ["Mutant", "Outcome", "Case or reason"], others)?;
    writeln!(out, "</main>")
}
