//! Each expectation in `specs/` is altered in turn, and a case that plays it must then stop passing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::{CaseOutcome, Suite, run_cases};
use crate::Schedulers;
use crate::engine::Library;
use crate::play::Options;
use crate::spec::{Files, Node, Span, parse};

/// Bytes of a file, and what takes their place.
type Alteration = (Range<usize>, String);

fn is_expectation(node: &Node) -> bool {
    matches!(node.entries(), Some([(name, _)]) if name.text().starts_with("expect_"))
}

fn expectations<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
    if is_expectation(node) {
        return found.push(node);
    }
    let values = node.entries().unwrap_or_default().iter().map(|(_, value)| value);
    values.chain(node.items().unwrap_or_default()).for_each(|part| expectations(part, found));
}

/// A number one higher, the other truth value, another state, or a misspelt name.
fn other_value(text: &str) -> String {
    let digits = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
    match (text, text[..digits].parse::<u128>()) {
        (_, Ok(number)) => format!("{}{}", number + 1, &text[digits..]),
        ("true" | "false", _) => (text == "false").to_string(),
        ("running", _) => "failed".into(),
        _ if text.parse::<crate::TaskState>().is_ok() => "running".into(),
        ("complete", _) => "pending".into(),
        _ => serde_json::Value::from(format!("x{text}")).to_string(),
    }
}

/// The alterations within a value that is under this key. None of them only weakens the expectation.
fn alter(key: &str, node: &Node, step: &Span, found: &mut Vec<Alteration>) {
    let (bytes, written) = (node.span.bytes(), node.span.text());
    if !step.holds(&node.span) || written.starts_with('*') || node.text().contains('<') {
        return;
    }
    if node.scalar().is_some() {
        found.push((bytes, other_value(node.text())));
    } else if let Some(bound) = node.get("max").filter(|it| !it.text().contains('<')) {
        found.push((bytes, format!("{{min: {}}}", other_value(bound.text()))));
    } else if node.get("min").is_some() {
        found.push((bytes, "0".into()));
    } else if let Some(entries) = node.entries() {
        found.extend(entries.is_empty().then(|| (bytes, "{cpus: 1}".into())));
        for (name, value) in entries {
            if key.ends_with("_tasks") || matches!(key, "env" | "states" | "steps") {
                alter(key, name, step, found);
            }
            alter(name.text(), value, step, found);
        }
    } else if let Some(items) = node.items().filter(|_| !matches!(key, "state" | "count")) {
        for (at, item) in items.iter().enumerate() {
            alter(key, item, step, found);
            if key != "contains" && written.starts_with('[') && !item.text().contains('<') {
                let rest: Vec<_> =
                    items.iter().enumerate().filter(|(other, _)| *other != at).map(|(_, it)| it.span.text()).collect();
                found.push((bytes.clone(), format!("[{}]", rest.join(", "))));
            }
        }
    }
}

/// Whether every one of these cases passes with the file so altered.
fn survives(step: &Span, (bytes, text): &Alteration, cases: &BTreeMap<PathBuf, BTreeSet<String>>) -> bool {
    let mut draft = step.source.text.clone();
    draft.replace_range(bytes.clone(), text);
    let files = Files::with_drafts([(step.path().canonicalize().unwrap(), draft)].into_iter().collect());
    let library = Arc::new(Library { files, ..Library::new(Schedulers::built_in()) });
    cases.iter().all(|(spec, ids)| {
        let mut suite = Suite::load_from(&library, std::slice::from_ref(spec));
        assert_eq!(suite.errors, [], "`{text}` at {step} is not valid YAML");
        suite.cases.retain(|case| ids.contains(&case.id));
        let options = Options { jobs: 1, fail_fast: true, ..Options::default() };
        run_cases(suite.cases, &options, |_| {}).iter().all(|case| matches!(case.outcome, CaseOutcome::Passed))
    })
}

#[test]
fn no_expectation_in_the_specs_can_be_altered_unnoticed() {
    let mut suite = Suite::load(Schedulers::built_in(), &["specs".into()]);
    // An exploration's own steps are enough: its rules are tested on seeded bugs.
    let records = run_cases(std::mem::take(&mut suite.cases), &Options { survey: true, ..Options::default() }, |_| {});
    let mut players = BTreeMap::<_, (Span, BTreeMap<PathBuf, BTreeSet<String>>)>::new();
    for (case, step) in records.iter().flat_map(|case| case.steps.iter().map(move |step| (case, &step.span))) {
        let (_, cases) =
            players.entry((step.path().to_owned(), step.bytes().start)).or_insert((step.clone(), BTreeMap::new()));
        cases.entry(case.span.path().to_owned()).or_default().insert(case.id.clone());
    }
    let (mut trees, mut trials) = (BTreeMap::new(), Vec::new());
    for (step, cases) in players.values() {
        let (mut all, mut alterations) = (Vec::new(), Vec::new());
        trees
            .entry(step.path())
            .or_insert_with(|| parse(step.source).unwrap())
            .iter()
            .for_each(|it| expectations(it, &mut all));
        for (name, argument) in all.into_iter().filter(|it| step.holds(&it.span)).flat_map(|it| it.entries().unwrap()) {
            alter(name.text(), argument, step, &mut alterations);
        }
        trials.extend(alterations.into_iter().map(|alteration| (step, alteration, cases)));
    }
    assert!(trials.len() > 2000, "only {} alterations were found", trials.len());
    let survived =
        super::pool::map_on_all_cores(&trials, |(step, alteration, cases)| survives(step, alteration, cases));
    let survivors = trials.iter().zip(survived).filter_map(|(trial, survived)| survived.then_some(trial));
    let show = |(step, (bytes, text), _): &(&Span, Alteration, _)| {
        format!("{step}: `{}` to `{text}`", &step.source.text[bytes.clone()])
    };
    assert_eq!(survivors.map(show).collect::<Vec<_>>().join("\n"), "");
}
