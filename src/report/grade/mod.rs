//! What every report says of a graded suite.

#[cfg(feature = "reports")]
pub(super) mod html;
pub(super) mod json;
mod terminal;

use super::terminal::counted;
use crate::model::Fraction;
use crate::run::{Grade, Graded, Guard, Line, MutantOutcome, Run, Suggestion, Untried};
use crate::spec::Diagnostic;

const NO_CASE_CHANGES: &str =
    "add a case in which the setting matters, or accept the edit if it only restores a default";

/// Rounded down, so that a score under the minimum never reads as the minimum.
fn percent(Fraction(share): Fraction) -> String {
    format!("{}%", crate::model::text::exact((share * 1000).floor() / 10))
}

/// The score in a sentence.
pub(super) fn headline(grade: &Grade) -> String {
    let (caught, survived) = (grade.count(MutantOutcome::is_caught), grade.count(MutantOutcome::is_survivor));
    let Some(score) = grade.score() else { return "no mutant counts, so there is no score".into() };
    let bar =
        grade.min.filter(|_| grade.is_too_low()).map(|min| format!(", which is under the minimum of {}", percent(min)));
    let all = counted(caught + survived, "mutant");
    let specs = match grade.cases_left_out {
        0 => "the specs".into(),
        count => format!("without {} that the selection leaves out, the specs", counted(count, "case")),
    };
    format!("{specs} catch {caught} of {all}: {}{}", percent(score), bar.unwrap_or_default())
}

/// The error of a run whose score is under the minimum.
pub(super) fn too_low(run: &Run) -> Option<Diagnostic> {
    run.grade.as_deref().filter(|grade| grade.is_too_low()).map(|grade| Diagnostic::new(headline(grade)))
}

/// The mutants that are not part of the score.
fn not_counted(grade: &Grade) -> Option<String> {
    let sorts = [
        ("accepted", "accepted"),
        ("no_effect", "with no effect"),
        ("refused", "refused"),
        ("too_long", "stopped for running too long"),
    ];
    let counts = sorts.into_iter().map(|(word, sort)| (grade.count(|outcome| outcome.word() == word), sort));
    let counts: Vec<_> =
        counts.filter(|(count, _)| *count > 0).map(|(count, sort)| format!("{count} {sort}")).collect();
    (!counts.is_empty()).then(|| format!("not counted: {}", counts.join(", ")))
}

fn advice(Suggestion { step, after, only_for }: &Suggestion) -> String {
    let only = only_for.as_ref().map(|case| format!(", with the value as a parameter (this one is for {case})"));
    format!("after the step at {}:{}, add{}: - {step}", after.path().display(), after.line(), only.unwrap_or_default())
}

/// A survivor as a warning at its place.
fn warning(mutant: &Graded) -> Option<Diagnostic> {
    let MutantOutcome::Survived { case, suggestion } = &mutant.outcome else { return None };
    let warning = Diagnostic::new(format!("no spec fails if {}", mutant.id)).at(&mutant.place);
    let warning = case.iter().fold(warning, |warning, case| warning.with_note(format!("it changes {case}")));
    Some(warning.with_help(match (case, suggestion) {
        (_, Some(suggestion)) => advice(suggestion),
        (Some(_), None) => "no simple expectation tells the two runs apart: write one for that case".into(),
        (None, None) => NO_CASE_CHANGES.into(),
    }))
}

/// Those that come with an expectation are first.
pub(super) fn survivors(grade: &Grade) -> Vec<Diagnostic> {
    let mut mutants: Vec<_> = grade.mutants.iter().collect();
    mutants.sort_by_key(|mutant| !matches!(mutant.outcome, MutantOutcome::Survived { suggestion: Some(_), .. }));
    mutants.into_iter().filter_map(warning).collect()
}

fn guard_word(guard: Guard) -> &'static str {
    match guard {
        Guard::Guarded => "guarded",
        Guard::Partly => "partly",
        Guard::Unguarded => "UNGUARDED",
        Guard::Accepted => "accepted",
        Guard::Refused => "refused",
    }
}

/// Which cases guard a line, and which of its edits get through.
fn remarks(line: &Line) -> Vec<String> {
    // The keys of a line are shown from where they part.
    let keys = line.mutants.iter().filter_map(|mutant| Some(mutant.edit.as_ref()?.key.as_str()));
    let shortest = keys.min_by_key(|key| key.len()).unwrap_or_default();
    let parent = &shortest[..shortest.rfind(['.', ' ']).map_or(0, |at| at + 1)];
    let edits = |test: fn(&MutantOutcome) -> bool| {
        let edits = line.mutants.iter().filter(move |it| test(&it.outcome)).filter_map(|it| it.edit.as_ref());
        edits.map(|edit| format!("{} {}", edit.key.strip_prefix(parent).unwrap_or(&edit.key), edit.change))
    };
    let caught = edits(MutantOutcome::is_caught).reduce(|all, next| all + "; " + &next);
    let guards = line.guarded_by().into_iter().map(|case| format!("by {case}"));
    let through = edits(MutantOutcome::is_survivor).map(|edit| format!("gets through: {edit}"));
    guards.chain(caught.map(|edits| format!("caught: {edits}"))).chain(through).collect()
}

/// Each list that is not empty, under its title.
fn never_tried(Untried { steps, faults, keys, .. }: &Untried) -> impl Iterator<Item = (&'static str, String)> {
    let faults: Vec<_> = faults.iter().map(ToString::to_string).collect();
    let lists = [("steps", steps.join(", ")), ("faults", faults.join(", ")), ("configuration keys", keys.join(", "))];
    lists.into_iter().filter(|(_, list)| !list.is_empty())
}
