//! The step reference is up to date, and every example in the manual runs.

#![cfg(feature = "cli")]

mod support;

use std::path::Path;

use support::{Project, ROOT, files_in};

fn yaml_blocks(markdown: &str) -> impl Iterator<Item = &str> {
    markdown.split("```yaml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0)
}

fn has_key(yaml: &str, key: &str) -> bool {
    yaml.lines().any(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')))
}

fn reference() -> String {
    Project::empty().run(&["steps", "--markdown"]).exits(0).text
}

/// `SNAPSHOTS=overwrite cargo test --test docs` writes the page anew.
#[test]
fn the_step_reference_is_up_to_date() {
    let committed = snapbox::Data::read_from(&Path::new(ROOT).join("docs/steps.md"), None);
    snapbox::assert_data_eq!(reference(), committed.raw());
}

#[test]
fn every_example_of_a_step_uses_it_and_passes() {
    let (project, reference, mut count) = (Project::empty(), reference(), 0);
    project.write("framework.py", include_str!("../examples/mesos/framework.py"));
    for (number, section) in reference.split("\n## ").skip(1).enumerate() {
        let mut parts = section.split("\n### ");
        let setup = yaml_blocks(parts.next().unwrap()).next().unwrap_or_default();
        for (name, text) in parts.map(|part| part.split_once('\n').unwrap()) {
            for example in yaml_blocks(text) {
                assert!(example.contains(name), "the example of `{name}` does not use it");
                let spec =
                    if has_key(example, "scheduler") { example.into() } else { format!("{setup}steps:\n{example}") };
                project.write(&format!("specs/{number}-{name}.yaml"), spec);
                count += 1;
            }
        }
    }
    assert!(count > 50);
    project.run(&["run"]).exits(0);
}

#[test]
fn every_whole_spec_in_the_manual_passes() {
    let project = Project::empty();
    // The programs that the pages on the adapters start.
    for program in files_in("examples", "py") {
        project.write(program.file_name().unwrap().to_str().unwrap(), std::fs::read(&program).unwrap());
    }
    let pages = files_in("docs", "md").into_iter().chain(files_in("README.md", "md"));
    for page in pages.filter(|page| !page.ends_with("steps.md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let is_whole =
            |block: &&str| has_key(block, "scheduler") && (has_key(block, "steps") || has_key(block, "explore"));
        for (number, block) in yaml_blocks(&text).filter(is_whole).enumerate() {
            project.write(&format!("{}-{number}.yaml", page.file_stem().unwrap().display()), block);
        }
    }
    project.run(&["run", "."]).exits(0);
}
