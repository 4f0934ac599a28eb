//! The changes that `docs/policies.md` makes to the deployed file have the results that it gives.

use std::fs;

use pretty_assertions::assert_eq;
use schedspec::Schedulers;

/// The first failure after these replacements in the deployed file.
fn failure_after(changes: &[(&str, &str)]) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("specs")).unwrap();
    for file in ["queues.yaml", "specs/_production.yaml", "specs/policies.yaml"] {
        let text = fs::read_to_string(format!("examples/queue_gate/{file}")).unwrap();
        let changed =
            changes.iter().filter(|_| file == "queues.yaml").fold(text, |text, (old, new)| text.replace(old, new));
        fs::write(folder.path().join(file), changed).unwrap();
    }
    let run = schedspec::run(Schedulers::built_in(), [folder.path().join("specs")]);
    assert!(run.cases.len() == 3 && run.cases.iter().all(|case| !case.steps.is_empty()));
    run.cases.iter().find_map(|case| Some(case.failure()?.diagnostic.message.clone()))
}

#[test]
fn a_harmless_change_passes() {
    assert_eq!(failure_after(&[]), None);
    assert_eq!(failure_after(&[("30%", "25%")]), None);
}

#[test]
fn a_harmful_change_fails() {
    assert!(failure_after(&[("60%", "40%"), ("30%", "50%")]).unwrap().contains("expected {min: 500GiB}"));
    assert!(failure_after(&[("preemption: {}", "")]).unwrap().ends_with("actual 0"));
    assert!(failure_after(&[("sandbox", "play")]).unwrap().contains("unknown-queue"));
}
