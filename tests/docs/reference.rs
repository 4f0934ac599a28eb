//! The step reference is up to date, and each of its examples passes.

use std::path::Path;

use crate::found_at_least;
use crate::manual::{Needs, STEPS, has_key, read};
use crate::support::{Project, ROOT};

const JOBS: &str = "name,submitted,seconds,cores\nx,0,60,8\ny,10,60,8\nz,20,60,4\n";

fn yaml_blocks(markdown: &str) -> impl Iterator<Item = &str> {
    markdown.split("```yaml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0)
}

fn reference() -> String {
    Project::empty().run(&["steps", "--markdown"]).exits(0).text
}

/// `SNAPSHOTS=overwrite cargo test --test docs` writes the page anew.
#[test]
fn the_step_reference_is_up_to_date() {
    let committed = snapbox::Data::read_from(&Path::new(ROOT).join(STEPS), None);
    snapbox::assert_data_eq!(reference(), committed.raw());
}

#[test]
fn every_example_of_a_step_uses_it_and_passes() {
    found_at_least(80, run_examples(Needs::Nothing), "examples of steps");
}

#[test]
#[ignore = "needs kube-scheduler"]
fn the_examples_on_kubernetes_pass() {
    found_at_least(12, run_examples(Needs::Kubernetes), "examples of steps on Kubernetes");
}

#[test]
#[ignore = "needs Hadoop"]
fn the_examples_on_yarn_pass() {
    found_at_least(6, run_examples(Needs::Yarn), "examples of steps on YARN");
}

/// Returns how many passed, which must be all.
fn run_examples(needs: Needs) -> usize {
    let (project, reference, mut count) = (Project::empty(), reference(), 0);
    project.write("framework.py", read("examples/mesos/framework.py"));
    project.write("specs/jobs.csv", JOBS);
    let pod = "{metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}";
    let spec = format!("{{replicas: 2, selector: {{matchLabels: {{app: web}}}}, template: {pod}}}");
    project
        .write("web.yaml", format!("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {spec}}}"));
    for section in reference.split("\n## ").skip(1) {
        let mut parts = section.split("\n### ");
        let setup = yaml_blocks(parts.next().unwrap()).next().unwrap_or_default();
        for (name, text) in parts.map(|part| part.split_once('\n').unwrap()) {
            for example in yaml_blocks(text) {
                assert!(example.contains(name), "the example of `{name}` does not use it");
                let spec =
                    if has_key(example, "scheduler") { example.into() } else { format!("{setup}steps:\n{example}") };
                if Needs::of(&spec) == needs {
                    project.write(&format!("specs/{count}-{name}.yaml"), spec.replace("web.yaml", "../web.yaml"));
                    count += 1;
                }
            }
        }
    }
    project.run(&["run", "--json", "run.json"]).exits(0);
    assert_eq!(project.json("run.json")["counts"]["passed"], count);
    count
}
