//! A grade for programs. `docs/mutation.md` describes it.

use serde_json::{Value as Json, json};

use crate::model::Fraction;
use crate::report::json::{Error, Place};
use crate::run::{Grade, Graded, Line, MutantOutcome, Suggestion};

fn share(Fraction(share): Fraction) -> f64 {
    *share.numer() as f64 / *share.denom() as f64
}

fn mutant(Graded { id, place, edit, outcome }: &Graded) -> Json {
    let kind = if edit.is_some() { "file" } else { "behaviour" };
    let mut mutant = json!({"id": id, "kind": kind, "outcome": outcome.word(), "place": Place::of(place)});
    match outcome {
        MutantOutcome::Caught { case, step } => {
            (mutant["case"], mutant["caught_at"]) = (json!(case), json!(Place::of(step)))
        }
        MutantOutcome::Survived { case, suggestion } => {
            let described = |Suggestion { step, after, only_for }: &Suggestion| json!({"step": step, "after": Place::of(after), "only_for": only_for});
            (mutant["case"], mutant["suggestion"]) = (json!(case), json!(suggestion.as_ref().map(described)));
        }
        MutantOutcome::Accepted(reason) => mutant["reason"] = json!(reason),
        MutantOutcome::Refused | MutantOutcome::NoEffect | MutantOutcome::TooLong => {}
    }
    mutant
}

fn line(line: &Line) -> Json {
    let survivors = line.mutants.iter().filter(|mutant| mutant.outcome.is_survivor()).map(|mutant| mutant.id.as_str());
    json!({
        "line": line.number,
        "text": line.text,
        "guard": line.guard(),
        "guarded_by": line.guarded_by(),
        "survivors": survivors.collect::<Json>(),
    })
}

pub(crate) fn of(grade: &Grade) -> Json {
    let file = |(path, lines): (&std::path::Path, Vec<Line>)| json!({"file": path.to_string_lossy(), "lines": lines.iter().map(line).collect::<Json>()});
    json!({
        "score": grade.score().map(share),
        "min": grade.min.map(share),
        "caught": grade.count(MutantOutcome::is_caught),
        "survived": grade.count(MutantOutcome::is_survivor),
        "mutants": grade.mutants.iter().map(mutant).collect::<Json>(),
        "files": grade.files().into_iter().map(file).collect::<Json>(),
        "never_tried": grade.untried,
        "never_failed": grade.never_failed.as_ref().map(|steps| steps.iter().map(Place::of).collect::<Vec<_>>()),
        "warnings": grade.warnings.iter().map(Error::of).collect::<Vec<_>>(),
    })
}
