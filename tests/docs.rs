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

const JOBS: &str = "name,submitted,seconds,cores\nx,0,60,8\ny,10,60,8\nz,20,60,4\n";

/// The real program that a spec needs, if any.
fn needs(spec: &str) -> Option<&'static str> {
    let names = |name: &&str| {
        spec.lines().any(|line| line == format!("scheduler: {name}") || line.starts_with(&format!("  {name}:")))
    };
    ["kubernetes", "yarn"].into_iter().find(names)
}

#[test]
fn every_example_of_a_step_uses_it_and_passes() {
    check_step_examples(None);
}

#[test]
fn every_whole_spec_in_the_manual_passes() {
    check_whole_specs(None);
}

#[test]
#[ignore = "needs kube-scheduler"]
fn the_examples_on_kubernetes_pass() {
    check_step_examples(Some("kubernetes"));
    check_whole_specs(Some("kubernetes"));
}

#[test]
#[ignore = "needs Hadoop"]
fn the_examples_on_yarn_pass() {
    check_step_examples(Some("yarn"));
    check_whole_specs(Some("yarn"));
}

fn check_step_examples(program: Option<&str>) {
    let (project, reference, mut count) = (Project::empty(), reference(), 0);
    project.write("framework.py", include_str!("../examples/mesos/framework.py"));
    project.write("specs/jobs.csv", JOBS);
    let pod = "{metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}";
    let spec = format!("{{replicas: 2, selector: {{matchLabels: {{app: web}}}}, template: {pod}}}");
    project
        .write("web.yaml", format!("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {spec}}}"));
    for (number, section) in reference.split("\n## ").skip(1).enumerate() {
        let mut parts = section.split("\n### ");
        let setup = yaml_blocks(parts.next().unwrap()).next().unwrap_or_default();
        for (name, text) in parts.map(|part| part.split_once('\n').unwrap()) {
            for example in yaml_blocks(text) {
                assert!(example.contains(name), "the example of `{name}` does not use it");
                let spec =
                    if has_key(example, "scheduler") { example.into() } else { format!("{setup}steps:\n{example}") };
                if needs(&spec) == program {
                    project.write(&format!("specs/{number}-{name}.yaml"), spec.replace("web.yaml", "../web.yaml"));
                }
                count += 1;
            }
        }
    }
    assert!(count > 50);
    project.run(&["run"]).exits(0);
}

fn check_whole_specs(program: Option<&str>) {
    let project = Project::with(&[("_web.yaml", include_str!("../examples/kubernetes/deploy/web.yaml"))]);
    project.write("jobs.csv", JOBS);
    // The programs that the pages on the adapters start.
    for file in files_in("examples", "py") {
        project.write(file.file_name().unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
    }
    for file in files_in("examples/queue_gate/conf", "xml") {
        project.write(&format!("conf/{}", file.file_name().unwrap().display()), std::fs::read(&file).unwrap());
    }
    let pages = files_in("docs", "md").into_iter().chain(files_in("README.md", "md"));
    for page in pages.filter(|page| !page.ends_with("steps.md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let is_whole =
            |block: &&str| has_key(block, "scheduler") && (has_key(block, "steps") || has_key(block, "explore"));
        for (number, block) in yaml_blocks(&text).filter(is_whole).filter(|it| needs(it) == program).enumerate() {
            project.write(
                &format!("{}-{number}.yaml", page.file_stem().unwrap().display()),
                block.replace("deploy/web.yaml", "specs/_web.yaml").replace("../conf", "conf"),
            );
        }
    }
    project.run(&["run", "."]).exits(0);
}
