//! The Kubernetes back end. The ignored tests need kube-scheduler on PATH: `.ci/kubernetes` installs it.

#![cfg(all(feature = "cli", feature = "kubernetes"))]

mod support;

use support::{Project, ROOT};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: c}]}}";
const WEB: &str = include_str!("../examples/kubernetes/deploy/web.yaml");

fn project(scheduler: &str, steps: &str) -> Project {
    let agents = "{n: {count: 2, cpus: 2, mem: 8Gi, attributes: {topology.kubernetes.io/zone: a}}}";
    let spec = format!("scheduler: {{kubernetes: {{{scheduler}}}}}\ncluster: {{agents: {agents}}}\nsteps: [{steps}]\n");
    Project::with(&[("spec.yaml", &spec), ("_web.yaml", WEB)])
}

#[test]
fn the_specs_load_with_no_scheduler_installed() {
    let folders = ["tests/kubernetes", "examples/kubernetes/specs"].map(|folder| format!("{ROOT}/{folder}"));
    Project::empty().run(&["check", &folders[0], &folders[1]]).exits(0);
}

#[test]
fn a_configuration_that_could_reach_another_machine_is_invalid() {
    for (scheduler, cause) in [
        ("config: {extenders: [{urlPrefix: 'http://extender.invalid/'}]}", "not on loopback"),
        ("config: {profiles: [{pluginConfig: [{name: A, args: {watcherAddress: 'a.invalid:1'}}]}]}", "not on loopback"),
        ("config: {profiles: [{pluginConfig: [{name: A, args: {kubeConfigPath: /k}}]}]}", "own kubeconfig"),
        ("command: [kube-scheduler, --kubeconfig=/k]", "sets `--kubeconfig` itself"),
        ("command: [kube-scheduler, --master, a.invalid]", "sets `--master` itself"),
        ("config: _web.yaml", "one document"),
        ("seeds: 0", "from 1"),
    ] {
        project(scheduler, "expect_no_violation").run(&["check"]).exits(2).says(cause);
    }
}

#[test]
fn what_is_misspelt_or_not_imitated_is_invalid() {
    let pod = |field: &str| format!("{{apply: {}}}", POD.replace("spec: {", &format!("spec: {{{field}, ")));
    for (step, cause) in [
        (pod("nodeSelecter: {a: b}"), "nodeSelector"),
        (pod("overhead: {memory: 1GB}"), "1GB"),
        (pod("nodeSelector: {ssd: yes}"), "reads this as a boolean"),
        (pod("nodeSelector: {generation: 2}"), "reads this as a number"),
        (pod("priority: '2'"), "take the quotes away"),
        ("{apply: {files: _web.yaml, skip: [CronJobs]}}".into(), "did you mean `CronJob`"),
        (pod("schedulerName: other"), "no profile serves"),
        (pod("resourceClaims: [{name: a}]"), "claims of devices"),
        ("{apply: {apiVersion: batch/v1, kind: CronJob, metadata: {name: a}}}".into(), "skip: [CronJob]"),
        (
            "{apply: {apiVersion: a.example/v1, kind: Rollout, spec: {template: {spec: {containers: []}}}}}".into(),
            "pod template",
        ),
        ("{apply: _web.yaml}, {if_possible: {delete: deployment/wbe}}".into(), "deployment/web"),
        ("{apply: _web.yaml}, {patch: {object: deploy/web, merge: {spec: {replica: 2}}}}".into(), "replicas"),
        ("{change_agent: {agent: n-0, taints: ['a:Never']}}".into(), "NoSchedule"),
        ("{expect_calls: {decline: 0}}".into(), "no meaning on Kubernetes"),
    ] {
        project("", &format!("{step}, expect_no_violation")).run(&["check"]).exits(2).says(cause);
    }
}

#[test]
fn taints_are_invalid_where_no_scheduler_could_see_them() {
    let spec = "scheduler: scripted\ncluster: {agents: {a: {cpus: 1, taints: ['a:NoSchedule']}}}\nsteps: [expect_no_violation]";
    Project::with(&[("spec.yaml", spec)]).run(&["check"]).exits(2).says("only the scheduler `kubernetes`");
}

#[test]
#[cfg(target_os = "linux")]
fn a_scheduler_that_is_missing_or_ends_fails_the_case() {
    project("command: [no-such-scheduler]", "expect_no_violation").run(&["run"]).exits(1).says("kubernetes-server");
    let ends = project("command: [sh, -c, 'echo out of luck >&2; exit 3']", "expect_no_violation");
    ends.run(&["run"]).exits(1).says("out of luck");
}

#[test]
#[cfg(target_os = "linux")]
fn the_scheduler_gets_nothing_of_the_users_cluster() {
    let scheduler = "command: [sh, -c, '(env; cat $2 $KUBECONFIG) >> seen', sh], seeds: 1, env: {HTTP_PROXY: users}, \
        config: {clientConnection: {kubeconfig: /users}}";
    let project = project(scheduler, "expect_no_violation");
    let mut command = project.command(&["run"]);
    support::Output::of(command.env("KUBECONFIG", "/users").env("KUBERNETES_SERVICE_HOST", "users.invalid")).exits(1);
    let seen = project.read("specs/seen");
    assert!(seen.contains("http://127.0.0.1:") && !seen.contains("users"), "{seen}");
}

#[test]
#[ignore = "needs kube-scheduler"]
fn the_specs_and_the_example_pass() {
    let project = Project::empty();
    project.run(&["run", &format!("{ROOT}/tests/kubernetes")]).exits(0);
    project.run(&["init", "--scheduler", "kubernetes"]).exits(0);
    project.run(&["run"]).exits(0);
    project.write("deploy/web.yaml", WEB.replace("Honor", "Ignore"));
    project.write("deploy/scheduler.yaml", "kind: KubeSchedulerConfiguration");
    project.run(&["run"]).exits(1).says("2 failed");
}

#[test]
#[ignore = "needs kube-scheduler"]
fn what_does_not_hold_fails() {
    let unfiltered = "config: {profiles: [{plugins: {multiPoint: {disabled: [{name: NodeResourcesFit}]}}}]}";
    let web = "{apply: _web.yaml}, stabilize";
    for (scheduler, steps, cause) in [
        ("", "{launch_task: {name: a, cpus: 3}}, stabilize, {expect_tasks: {a: running}}".into(), "Insufficient cpu"),
        ("", format!("{{apply: {POD}}}, stabilize, {{drain: n-*}}, {{expect_tasks: {{p*: running}}}}"), "killed"),
        ("", format!("{web}, {{drain: n-*}}, expect_no_violation"), "disruption-budget"),
        ("", format!("{web}, {{evict: web-*}}, {{expect_refused: disruption-budget}}"), "other pods were evicted"),
        ("", format!("{web}, {{expect_tasks: {{deployment/wbe: {{count: 0}}}}}}"), "matches no task"),
        (
            "",
            format!("{web}, {{always: [{{expect_tasks: {{web-*: {{state: running, count: 4}}}}}}]}}, {{evict: web-0}}"),
            "rule broke",
        ),
        (
            "",
            format!(
                "{web}, {{always: [{{expect_tasks: {{web-*: running}}}}]}}, {{change_agent: {{agent: n-*, taints: ['a:NoExecute']}}}}"
            ),
            "rule broke",
        ),
        (unfiltered, "{launch_task: {name: a, cpus: 3}}, expect_no_violation".into(), "overcommit"),
        ("config: {profils: []}", "expect_no_violation".into(), "profils"),
    ] {
        project(scheduler, &steps).run(&["run"]).exits(1).says(cause);
    }
}

#[test]
#[ignore = "needs kube-scheduler"]
fn a_spec_that_depends_on_a_tie_fails_under_some_seed() {
    for node in ["n-0", "n-1"] {
        let steps = format!("{{apply: {POD}}}, {{expect_tasks: {{p: {{agent: {node}}}}}}}");
        project("seeds: 12", &steps).run(&["run"]).exits(1);
    }
}

#[test]
#[ignore = "needs kube-scheduler"]
fn a_shrunk_spec_needs_no_manifest_and_fails_too() {
    let project = project("seeds: 1", "{apply: _web.yaml}, stabilize");
    let explore =
        "explore: {runs: 5, faults: [task_failed], always: [{expect_tasks: {web-*: {state: running, count: 4}}}]}";
    project.write("specs/spec.yaml", project.read("specs/spec.yaml") + explore);
    project.run(&["explore", "--runs", "5", "--seed", "1", "--save", "found"]).exits(1);
    project.write("specs/_web.yaml", "");
    project.run(&["run", "found"]).exits(1).says("rule broke");
}

#[test]
#[ignore = "needs kube-scheduler"]
fn a_binding_and_a_preemption_can_be_mutated() {
    let steps = |last: &str| {
        format!(
            "{{launch_task: {{name: low, cpus: 2}}}}, stabilize, \
             {{launch_task: {{name: high, count: 2, cpus: 2, priority_class: system-cluster-critical}}}}, stabilize, {last}"
        )
    };
    let graded = |last| project("seeds: 1", &steps(last)).run(&["mutate"]).exits(0).text;
    let (weak, strong) = (graded("expect_no_violation"), graded("{expect_tasks: {low: killed, high-*: running}}"));
    for mutant in ["any launch of high-* is left out", "any kill of low is left out"] {
        assert!(weak.contains(mutant) && !strong.contains(mutant), "{mutant}\n{weak}\n{strong}");
    }
    assert!(weak.contains("a launch of low takes another agent"), "{weak}");
}
