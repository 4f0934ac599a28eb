//! Specs that must pass, fail or be refused. A line marked `# here "WORDS"` is where an error must point, and the
//! error must hold those words. There must be no other error.

use std::fs;

use pretty_assertions::assert_eq;
use schedspec::{CaseOutcome, Diagnostic, Run, Schedulers, StepOutcome, Verdict};

fn run(path: &str) -> Run {
    schedspec::run(Schedulers::built_in(), [format!("tests/fixtures/{path}")])
}

fn diagnostics(run: &Run) -> Vec<&Diagnostic> {
    let of_cases = run.cases.iter().flat_map(|case| match &case.outcome {
        CaseOutcome::Failed(failure) => std::slice::from_ref(&failure.diagnostic),
        CaseOutcome::Invalid(errors) => errors,
        _ => &[],
    });
    run.errors.iter().chain(of_cases).collect()
}

fn behaves_as_marked(path: &str, verdict: Verdict) {
    let (run, text) = (run(path), fs::read_to_string(format!("tests/fixtures/{path}")).unwrap());
    let marks: Vec<_> = (1..)
        .zip(text.lines())
        .filter_map(|(at, line)| Some((at, line.split_once("# here \"")?.1.strip_suffix('"')?)))
        .collect();
    let found = |error: &&Diagnostic| {
        let line = error.span.as_ref().map_or(0, |span| span.line());
        let words = [&error.message]
            .into_iter()
            .chain(&error.notes)
            .chain(&error.help)
            .cloned()
            .collect::<Vec<_>>()
            .join(" | ");
        let marked = marks.iter().find(|(at, wanted)| *at == line && words.contains(wanted));
        (line, marked.map_or(words, |(_, wanted)| wanted.to_string()))
    };
    let mut found: Vec<_> = diagnostics(&run).iter().map(found).collect();
    found.sort();
    assert_eq!(found, marks.iter().map(|(at, words)| (*at, words.to_string())).collect::<Vec<_>>());
    assert_eq!(run.verdict(), verdict);
    assert!(run.cases.iter().all(|case| case.outcome.is_bad() == (verdict != Verdict::Passed)));
}

#[test]
fn the_language_works() {
    behaves_as_marked("pass/language.yaml", Verdict::Passed);
}

#[test]
fn the_matcher_allows_what_it_should() {
    behaves_as_marked("pass/matching.yaml", Verdict::Passed);
}

#[test]
fn a_name_that_matches_nothing_is_a_failure_of_its_own_kind() {
    let run = run("fail/typos.yaml");
    let skipped =
        run.cases.iter().filter_map(|case| case.failure()).filter(|it| it.diagnostic.message.contains("no name"));
    assert_eq!(skipped.map(|failure| failure.kind.to_string()).collect::<Vec<_>>(), ["unmatched"; 2]);
}

#[test]
fn every_expectation_can_fail() {
    behaves_as_marked("fail/expectations.yaml", Verdict::Failed);
}

#[test]
fn a_strict_spec_fails_on_what_it_does_not_expect() {
    behaves_as_marked("fail/strict.yaml", Verdict::Failed);
}

#[test]
fn a_misspelt_name_never_reads_as_nothing() {
    behaves_as_marked("fail/typos.yaml", Verdict::Failed);
}

#[test]
fn a_fault_that_never_strikes_fails_its_step() {
    behaves_as_marked("fail/idle_faults.yaml", Verdict::Failed);
    behaves_as_marked("pass/idle_faults.yaml", Verdict::Passed);
}

/// Each of these kinds of false pass has specs that must not pass, and near misses that must.
macro_rules! kinds {
    ($($test:ident: $file:literal, $($folder:literal => $verdict:ident),*;)*) => {$(
        #[test]
        fn $test() {
            $(behaves_as_marked(concat!($folder, "/", $file, ".yaml"), Verdict::$verdict);)*
        }
    )*};
}

kinds! {
    a_pattern_covers_every_task_that_was_asked_for: "patterns", "fail" => Failed, "pass" => Passed;
    what_a_spec_sets_up_must_take_effect: "effects", "fail" => Failed, "invalid" => Invalid, "pass" => Passed;
    nothing_that_was_written_is_dropped: "inheritance", "fail" => Failed, "invalid" => Invalid, "pass" => Passed;
    a_typo_or_an_empty_bound_never_reads_as_none: "absence", "fail" => Failed, "invalid" => Invalid, "pass" => Passed;
    a_window_hides_nothing: "windows", "fail" => Failed, "pass" => Passed;
    values_arrive_as_written: "values", "invalid" => Invalid, "pass" => Passed;
    tasks_wait_and_failures_say_why: "core", "fail" => Failed, "invalid" => Invalid, "pass" => Passed;
}

#[test]
fn tags_add_up_under_extends() {
    assert_eq!(run("pass/inheritance.yaml").cases[0].tags, ["inherited", "own"]);
}

#[test]
fn a_rule_misses_no_change() {
    behaves_as_marked("fail/rules.yaml", Verdict::Failed);
}

#[test]
fn a_faulty_step_is_refused() {
    behaves_as_marked("invalid/steps.yaml", Verdict::Invalid);
}

#[test]
fn a_faulty_spec_is_refused() {
    behaves_as_marked("invalid/specs.yaml", Verdict::Invalid);
}

#[test]
fn steps_after_a_failure_are_skipped() {
    let run = run("fail/expectations.yaml");
    let case =
        run.cases.iter().find(|case| case.id.ends_with("a claim of one violation does not cover another")).unwrap();
    let outcomes: Vec<_> = case.steps.iter().map(|step| step.outcome).collect();
    assert_eq!(outcomes, [StepOutcome::Passed, StepOutcome::Failed, StepOutcome::Skipped]);
}

#[test]
fn a_case_is_named_after_its_file_its_name_and_its_parameters() {
    let ids: Vec<_> = run("pass/language.yaml").cases.into_iter().map(|case| case.id).collect();
    assert_eq!(ids[5], "tests/fixtures/pass/language.yaml::the name 1.10 stays as written");
    assert!(ids[8].ends_with("[label=null, extra=null, check=null, used={cpus: 2, mem: 2GiB}]"), "{}", ids[8]);
}

#[test]
fn a_failure_points_at_its_step_as_well_only_if_it_is_elsewhere() {
    let (typos, rules) = (run("fail/typos.yaml"), run("fail/expectations.yaml"));
    assert_eq!(typos.cases[0].failure().unwrap().diagnostic.related, []);
    let case = rules.cases.iter().find(|case| case.id.ends_with("a rule is checked inside stabilize")).unwrap();
    assert_eq!(case.failure().unwrap().diagnostic.related[0].0.text(), "stabilize");
}
