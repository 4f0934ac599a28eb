//! The blocks that stand by themselves: whole specs, excerpts of the repository's files, and those that cannot be run.

use crate::found_at_least;
use crate::manual::{Check, Needs, has_key, read, written_blocks};
use crate::support::Project;

#[test]
fn every_block_has_a_check_and_few_are_not_run() {
    let blocks = written_blocks();
    let not_run: Vec<_> = blocks.iter().filter(|block| block.check() == Check::NotRun).map(|it| &it.place).collect();
    found_at_least(75, blocks.len(), "code blocks");
    assert!(not_run.len() <= 12, "too many blocks are not run: {not_run:#?}");
}

#[test]
fn what_is_not_run_is_well_formed() {
    let mut count = 0;
    for block in written_blocks().iter().filter(|block| block.check() == Check::NotRun) {
        let is_well_formed = match block.language.as_str() {
            "yaml" => serde_yaml::from_str::<serde_yaml::Value>(&block.text).is_ok(),
            "sh" => Project::empty().program("sh").args(["-n", "-c", &block.text]).status().unwrap().success(),
            other => panic!("{}: a block of `{other}` must be run", block.place),
        };
        assert!(is_well_formed, "{}", block.place);
        count += 1;
    }
    found_at_least(1, count, "blocks that are not run");
}

#[test]
fn every_excerpt_is_in_its_file() {
    let mut count = 0;
    for block in written_blocks() {
        if let Check::Excerpt(file) = block.check() {
            assert!(read(file).contains(&block.text), "{} is not in {file}", block.place);
            count += 1;
        }
    }
    found_at_least(7, count, "excerpts");
}

#[test]
fn every_whole_spec_passes() {
    found_at_least(9, run_specs(Needs::Nothing), "whole specs");
}

#[test]
#[ignore = "needs kube-scheduler"]
fn the_specs_on_kubernetes_pass() {
    found_at_least(2, run_specs(Needs::Kubernetes), "whole specs on Kubernetes");
}

#[test]
#[ignore = "needs Hadoop"]
fn the_specs_on_yarn_pass() {
    found_at_least(1, run_specs(Needs::Yarn), "whole specs on YARN");
}

fn run_specs(needs: Needs) -> usize {
    let project = Project::empty();
    for (name, example) in [
        ("specs/framework.py", "mesos/framework.py"),
        ("specs/deploy/web.yaml", "kubernetes/deploy/web.yaml"),
        ("scheduler.yaml", "kubernetes/deploy/scheduler.yaml"),
        ("conf/capacity-scheduler.xml", "queue_gate/conf/capacity-scheduler.xml"),
        ("conf/yarn-site.xml", "queue_gate/conf/yarn-site.xml"),
    ] {
        project.write(name, read(&format!("examples/{example}")));
    }
    let mut count = 0;
    for block in written_blocks().iter().filter(|it| it.check() == Check::Spec && Needs::of(&it.text) == needs) {
        let (command, steps) =
            if has_key(&block.text, "steps") { ("run", "") } else { ("check", "steps: [expect_no_violation]\n") };
        project.write("specs/example.yaml", format!("{}{steps}", block.text));
        let output = project.run(&[command, "specs/example.yaml"]);
        assert_eq!(output.status, 0, "{}:\n{}", block.place, output.text);
        count += 1;
    }
    count
}

#[test]
#[ignore = "needs Hadoop"]
fn each_change_to_the_yarn_queues_ends_as_the_guide_to_policies_says() {
    let queues = read("examples/queue_gate/conf/capacity-scheduler.xml");
    let site = read("examples/queue_gate/conf/yarn-site.xml");
    let shares = |prod: &str, research: &str| queues.replace(">60<", prod).replace(">30<", research);
    for (row, queues, site, status, words) in [
        ("Research gives 5 points to production | Passes", shares(">65<", ">25<"), site.clone(), 0, "1 passed"),
        (
            "Production gives 20 points to research | Fails",
            shares(">40<", ">50<"),
            site.clone(),
            1,
            "{min: 500GiB}, actual 350GiB",
        ),
        ("monitor is turned off | Fails", queues.clone(), site.replace(">true<", ">false<"), 1, "actual 0"),
        ("`sandbox` is renamed | Fails", queues.replace("sandbox", "play"), site.clone(), 1, "unknown-queue"),
    ] {
        assert!(read("docs/policies.md").contains(row), "the guide has no row `{row}`");
        let project = Project::empty();
        project.run(&["init", "--scheduler", "yarn"]).exits(0);
        project.write("conf/capacity-scheduler.xml", queues);
        project.write("conf/yarn-site.xml", site);
        project.run(&["run", "--filter", "gets half the cluster"]).exits(status).says(words);
    }
}
