//! Files as people save them, files that are no YAML, paths, and the limits.

use std::fs;

use pretty_assertions::assert_eq;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use schedspec::{CaseOutcome, Diagnostic, Run, Schedulers, Verdict};

const HEAD: &str = "scheduler: {capacity: {queues: {a: {capacity: 1}}}}\n";

/// Runs the first file of a folder that holds these.
fn run(files: &[(&str, &[u8])]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    schedspec::run(Schedulers::built_in(), [folder.path().join(files[0].0)])
}

fn first_error(run: Run) -> Diagnostic {
    assert_eq!(run.verdict(), Verdict::Invalid);
    let of_cases = run
        .cases
        .into_iter()
        .filter_map(|case| if let CaseOutcome::Invalid(errors) = case.outcome { Some(errors) } else { None });
    run.errors.into_iter().chain(of_cases.flatten()).next().unwrap()
}

fn refusal(spec: &str) -> Diagnostic {
    first_error(run(&[("spec.yaml", spec.as_bytes())]))
}

/// `FILE:LINE:COLUMN`, without the folder.
fn place(span: &schedspec::Span) -> String {
    format!("{}:{}:{}", span.path().file_name().unwrap().display(), span.line(), span.column())
}

#[test]
fn a_file_gives_the_same_result_however_it_was_saved() {
    let clean = format!(
        "name: caf\u{e9} \u{1f680}\n{HEAD}steps:\n  - advance: 1s\n  - expect_queue: {{queue: a, capacity: 0}}\n"
    );
    let utf16 =
        |order: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect::<Vec<_>>();
    let forms = [
        clean.clone().into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace('\n', "  \t\n").into_bytes(),
        clean.trim_end().into(),
        format!("\u{feff}{clean}").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in forms {
        let run = run(&[("spec.yaml", &bytes)]);
        let error = &run.cases[0].failure().unwrap().diagnostic;
        assert!(run.cases[0].id.ends_with("::caf\u{e9} \u{1f680}"));
        assert_eq!(error.message, "`expect_queue` does not hold: capacity: expected 0, actual 1");
        assert_eq!(place(error.span.as_ref().unwrap()), "spec.yaml:5:5");
    }
}

#[test]
fn a_slip_of_the_keyboard_is_named() {
    let slips = [
        ("\t- stabilize", "indented with a tab"),
        ("  - send_offer: \u{201c}a1\u{201d}", "curly quotes"),
        ("  - launch_task: {name: \u{2018}db\u{2019}}", "curly quotes"),
        ("  - advance: \u{201c}1s\u{201d}", "curly quotes"),
        ("  - launch_task: {name: db, cpus: 0,5}", "`0,5` has a comma"),
        ("  - launch_task:\n      name: db\n      mem: 1,5GiB", "`1,5GiB` has a comma"),
        ("  - expect_queue: {queue: a, capacity: 12,5%}", "`12,5%` has a comma"),
        ("  - advance: 1,5s", "has a comma"),
        ("  - expect_tasks: {*-0: running}", "put quotes around a pattern"),
        ("  - launch_task: {name: ${name}}", "a parameter is written `<name>`"),
        ("  - advance: !duration 1s", "the YAML tag `!duration`"),
    ];
    for (line, cause) in slips {
        let error = refusal(&format!("{HEAD}steps:\n{line}\n  - expect_no_violation\n"));
        assert!(format!("{} {:?}", error.message, error.help).contains(cause), "{line}: {error:?}");
    }
    assert!(
        first_error(run(&[("spec.yaml", b"#\nname: caf\xe9\n")]))
            .message
            .ends_with("line 2 is not valid UTF-8: save the file as UTF-8")
    );
    assert_eq!(refusal("# nothing\n").message, "the file holds no spec");
}

#[test]
fn a_repeated_key_shows_both_places() {
    let error = refusal("scheduler: {process: {config: {\u{e9}: 1, cpus: 1, cpus: 2}}}\n");
    assert_eq!(error.message, "the key `cpus` is repeated");
    assert_eq!([place(error.span.as_ref().unwrap()), place(&error.related[0].0)], ["spec.yaml:1:47", "spec.yaml:1:38"]);
}

#[test]
fn a_bad_value_at_the_end_of_a_long_list_has_its_own_place() {
    let error = refusal(&format!(
        "{HEAD}steps:\n{}  - expect_queue: {{queue: a, capacity: most}}\n",
        "  - advance: 1s\n".repeat(500)
    ));
    assert_eq!(place(error.span.as_ref().unwrap()), "spec.yaml:503:40");
}

#[test]
fn a_column_counts_characters_however_long_the_line() {
    let steps = "add_queue: \u{e9}\u{1f680}, ".repeat(500);
    let error = refusal(&format!("# \u{e9}\n{HEAD}steps: [{steps}nap]"));
    assert_eq!(place(error.span.as_ref().unwrap()), "spec.yaml:3:7509");
}

#[test]
fn a_text_may_span_lines_and_spell_a_parameter_with_escapes() {
    let spec = format!("name: two\n  lines\n{HEAD}matrix: {{t: [1s]}}\nsteps: [advance: \"\\x3ct>\", expect_time: 1s]");
    let run = run(&[("spec.yaml", spec.as_bytes())]);
    assert_eq!(run.verdict(), Verdict::Passed);
    assert!(run.cases[0].id.ends_with("::two lines [t=1s]"));
    assert!(refusal(&format!("{HEAD}steps:\n- two\n  lines")).message.contains("`two lines`"));
}

#[test]
fn an_error_in_another_file_points_into_it() {
    let spec = format!("{HEAD}steps: [include: _outer.yaml, expect_no_violation]");
    let files: [(_, &[u8]); 3] = [
        ("spec.yaml", spec.as_bytes()),
        ("_outer.yaml", b"steps:\n- include: _inner.yaml"),
        ("_inner.yaml", b"steps: [nap]"),
    ];
    let error = first_error(run(&files));
    let places: Vec<_> = error.span.iter().chain(error.related.iter().map(|(span, _)| span)).map(place).collect();
    assert_eq!(places, ["_inner.yaml:1:9", "_outer.yaml:2:3", "spec.yaml:2:9"]);

    let spec = b"scheduler: {capacity: {from: queues.json}}\nsteps: [expect_no_violation]";
    let error = first_error(run(&[
        ("spec.yaml", spec),
        ("queues.json", b"{\n  \"queues\": {\"a\": {\"capacity\": \"lots\"}}\n}"),
    ]));
    assert_eq!(place(error.span.as_ref().unwrap()), "queues.json:2:32");
}

#[test]
fn a_cycle_is_shown_whole() {
    for (start, link) in
        [("steps: [include: _a.yaml]", "steps: [include: NEXT]"), ("extends: _a.yaml", "extends: NEXT")]
    {
        let (spec, a, b) =
            (format!("{HEAD}{start}"), link.replace("NEXT", "_b.yaml"), link.replace("NEXT", "./_a.yaml"));
        let error =
            first_error(run(&[("spec.yaml", spec.as_bytes()), ("_a.yaml", a.as_bytes()), ("_b.yaml", b.as_bytes())]));
        let names: Vec<_> = error.message.split(" -> ").map(|path| path.rsplit('/').next().unwrap()).collect();
        assert_eq!(names, ["_a.yaml", "_b.yaml", "_a.yaml"]);
    }
}

#[test]
fn an_included_fragment_cannot_hold_what_would_be_ignored() {
    let spec = format!("{HEAD}steps: [include: _a.yaml]");
    let error =
        first_error(run(&[("spec.yaml", spec.as_bytes()), ("_a.yaml", b"strict: true\nsteps: [expect_no_violation]")]));
    assert!(error.message.contains("`strict` would have no effect"));
}

#[test]
fn each_path_must_hold_a_spec() {
    for paths in
        [["tests/fixtures/pass", "typo"], ["typo", "tests/fixtures/pass"], ["tests/fixtures/pass", "src/model"]]
    {
        let run = schedspec::run(Schedulers::built_in(), paths);
        assert_eq!((run.verdict(), run.errors.len()), (Verdict::Invalid, 1));
    }
    let only_a_fragment = schedspec::run(Schedulers::built_in(), ["tests/fixtures/_cluster.yaml"]);
    assert_eq!(first_error(only_a_fragment).message, "found no spec in tests/fixtures/_cluster.yaml");
    let count = |paths: &[&str]| schedspec::run(Schedulers::built_in(), paths).cases.len();
    assert_eq!(count(&["tests/fixtures/pass", "./tests/fixtures/pass/matching.yaml"]), count(&["tests/fixtures/pass"]));
}

#[test]
fn cases_with_the_same_name_get_ids_of_their_own() {
    let spec =
        ["x", "x", "x #2"].map(|name| format!("name: '{name}'\n{HEAD}steps: [expect_no_violation]\n")).join("---\n");
    let ids: Vec<_> = run(&[("spec.yaml", spec.as_bytes())])
        .cases
        .iter()
        .map(|case| case.id.split("::").nth(1).unwrap().to_owned())
        .collect();
    assert_eq!(ids, ["x", "x #2", "x #2 #2"]);
}

#[test]
fn each_limit_names_itself() {
    let steps = "steps: [expect_no_violation]\n";
    let aliases: String = (1..9).map(|n| format!("  - &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10))).collect();
    let matrix: String = (0..6).map(|n| format!("  p{n}: [0, 1, 2, 3, 4, 5, 6]\n")).collect();
    let limits = [
        (format!("#{}", " ".repeat(32 << 20)), "limit of 32 MiB"),
        (format!("steps: {}", "[".repeat(200_000)), "limit of 64 deep"),
        (format!("steps:\n{}", "- ".repeat(64)), "limit of 64 deep"),
        (format!("steps:\n  - &a0 x\n{aliases}"), "limit of 10,000,000 values"),
        (format!("{HEAD}{steps}matrix:\n{matrix}"), "limit of 100,000 cases"),
        (format!("{HEAD}{steps}cluster: {{agents: {{n: {{count: 100001, cpus: 1}}}}}}"), "limit of 100,000 agents"),
        (format!("{HEAD}{steps}cluster: {{agents: {{n: {{cpus: 10000000001}}}}}}"), "limit of 10,000,000,000"),
        (format!("{HEAD}steps: [launch_task: {{name: w, count: 4000000000}}]"), "limit of 1,000,000 tasks"),
        (format!("{HEAD}steps: [launch_task: {{name: w, count: 4_000_000_000}}]"), "limit of 1,000,000 tasks"),
        (
            format!("{steps}scheduler: {{service: {{pods: {{p: {{count: 4000000000, tasks: {{t: {{cpus: 1}}}}}}}}}}}}"),
            "limit of 1,000,000 tasks",
        ),
        (format!("steps: [{}]", "a,".repeat(2_000_001)), "limit of 2,000,000 values"),
        (format!("{HEAD}steps: [advance: 1001 years]"), "limit is 1000 years"),
    ];
    for (spec, limit) in limits {
        assert!(refusal(&spec).message.contains(limit), "{limit}: {}", refusal(&spec));
    }
}

#[test]
fn the_most_agents_are_taken() {
    let cluster = "cluster: {agents: {n: {count: 100000, cpus: 1}}}";
    let spec = format!("{HEAD}skip: only loaded\n{cluster}\nsteps: [expect_no_violation]");
    let spec = format!("{spec}\n---\n{HEAD}steps: [expect_no_violation]");
    assert_eq!(run(&[("spec.yaml", spec.as_bytes())]).verdict(), Verdict::Passed);
}

/// A spec over a chain of fragments, each of which includes the next as `includes` says.
fn chain(length: usize, includes: &str) -> Run {
    let link = |n: usize| {
        (format!("_{n}.yaml"), format!("steps: [{}]", includes.replace("NEXT", &format!("_{}.yaml", n + 1))))
    };
    let first = ("spec.yaml".into(), format!("{HEAD}steps: [include: {{file: _1.yaml, with: {{p: x}}}}]"));
    let last = (format!("_{length}.yaml"), "steps: [expect_killed_tasks: [], add_queue: <p>]".into());
    let files: Vec<(String, String)> = [first].into_iter().chain((1..length).map(link)).chain([last]).collect();
    run(&files.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect::<Vec<_>>())
}

#[test]
fn includes_that_nest_or_multiply_are_refused() {
    assert_eq!(chain(32, "include: NEXT").verdict(), Verdict::Passed);
    assert!(first_error(chain(33, "include: NEXT")).message.contains("limit of 32 deep"));
    assert!(first_error(chain(30, "include: NEXT, include: NEXT")).message.contains("limit of 1,000,000 steps"));
    assert!(first_error(chain(30, "include: {file: NEXT, with: {p: <p><p>}}")).message.contains("limit of 1 MiB"));
    assert!(
        first_error(chain(30, "include: {file: NEXT, with: {p: [<p>, <p>]}}")).message.contains("limit of 10,000,000")
    );
}

const PIECES: [&str; 24] = [
    "",
    " ",
    "\n",
    "\t",
    "-",
    ": ",
    ",",
    "[",
    "]",
    "{",
    "}",
    "*",
    "&a ",
    "*a",
    "<<: ",
    "<x>",
    "null",
    "---\n",
    "\"",
    "\u{e9}",
    "-1",
    "99999999999999999999",
    "0",
    "? ",
];

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_mutated_spec_never_panics(
        file in proptest::sample::select(&["pass/language.yaml", "pass/matching.yaml", "fail/expectations.yaml", "fail/strict.yaml"]),
        document: proptest::sample::Index,
        edits in proptest::collection::vec((any::<proptest::sample::Index>(), 0..4usize, proptest::sample::select(&PIECES)), 1..4),
    ) {
        let fixtures = format!("{}/tests/fixtures/", env!("CARGO_MANIFEST_DIR"));
        let text = fs::read_to_string(format!("{fixtures}{file}")).unwrap();
        let mut text = document.get(&text.split("---\n").collect::<Vec<_>>()).to_string();
        for (at, length, piece) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), piece);
        }
        let run = run(&[("spec.yaml", text.replace("../", &fixtures).as_bytes())]);
        prop_assert!(!run.cases.is_empty() || !run.errors.is_empty());
        for failure in run.cases.iter().filter_map(|case| case.failure()) {
            prop_assert!(!failure.diagnostic.message.contains("panicked"), "{}", failure.diagnostic);
        }
    }
}
