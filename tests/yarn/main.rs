//! The YARN back end. The ignored tests need a JDK, and SCHEDSPEC_YARN_CLASSPATH: `.ci/hadoop` fetches the jars.

#![cfg(all(feature = "cli", feature = "yarn"))]

mod against_capacity;
#[path = "../support/mod.rs"]
mod support;
mod translation;

use std::net::TcpListener;

use pretty_assertions::assert_eq;
use support::{Output, Project, ROOT};

const QUEUES: [(&str, &str); 3] = [
    ("yarn.scheduler.capacity.root.queues", "a,b"),
    ("yarn.scheduler.capacity.root.a.capacity", "30"),
    ("yarn.scheduler.capacity.root.b.capacity", "70"),
];

fn xml(more: &[(&str, &str)]) -> String {
    let property =
        |(name, value): &(&str, &str)| format!("<property><name>{name}</name><value>{value}</value></property>\n");
    format!("<configuration>\n{}</configuration>", QUEUES.iter().chain(more).map(property).collect::<String>())
}

/// A spec that holds under [`QUEUES`], and its file.
fn project(keys: &str, file: impl AsRef<[u8]>) -> Project {
    let spec = format!(
        "scheduler: {{yarn: {{config: ../queues, {keys}}}}}\nsteps: [{{expect_queue: {{queue: a, capacity: 30%}}}}]"
    );
    let project = Project::with(&[("spec.yaml", &spec)]);
    project.write("queues", file);
    project
}

#[test]
fn what_could_have_no_effect_is_invalid_with_no_java_at_hand() {
    Project::empty()
        .run(&["check", &format!("{ROOT}/tests/yarn/specs"), &format!("{ROOT}/examples/queue_gate/specs")])
        .exits(0);
    for (keys, file, cause) in [
        ("set: {root.a.capacity: 1}", "<configuration/>", "did you mean `yarn.scheduler.capacity.root.a.capacity`"),
        ("set: {yarn.resourcemanager.ha.enabled: true}", "<configuration/>", "no effect"),
        ("", "<?xml version='1.0'?><allocations/>", "FairScheduler"),
        ("", "queues: [a]", "expected XML, JSON, or lines"),
        ("", "[{\"Classification\": \"spark\", \"Properties\": {}}]", "holds no setting"),
        ("", "", "holds no setting"),
    ] {
        project(keys, file).run(&["check"]).exits(2).says(cause);
    }
    let project = Project::with(&[
        ("spec.yaml", "scheduler: {capacity: {from: q.xml}}\nsteps: [expect_no_violation]"),
        ("q.xml", &xml(&[])),
    ]);
    project.run(&["check"]).exits(2).says("scheduler: {yarn:");
}

#[test]
fn with_no_java_or_no_jars_the_error_says_what_to_install() {
    let project = project("classpath: nowhere", xml(&[]));
    Output::of(project.command(&["run"]).env("PATH", "").env_remove("JAVA_HOME")).exits(1).says("install a JDK");
    project.write("jdk/bin/java", "");
    Output::of(project.command(&["run"]).env("JAVA_HOME", project.path("jdk")))
        .exits(1)
        .says("mvn dependency:copy-dependencies");
}

#[test]
#[ignore = "needs Hadoop"]
fn the_specs_and_the_example_pass() {
    let project = Project::empty();
    project.run(&["run", &format!("{ROOT}/tests/yarn/specs")]).exits(0);
    project.run(&["init", "--scheduler", "yarn"]).exits(0);
    project.run(&["run"]).exits(0);
}

#[test]
#[ignore = "needs Hadoop"]
fn the_changes_in_the_guide_to_policies_have_its_results() {
    let queues = "conf/capacity-scheduler.xml";
    for (file, changes, status, words) in [
        (queues, &[(">30<", ">25<"), (">60<", ">65<")][..], 0, "3 passed"),
        (queues, &[(">30<", ">50<"), (">60<", ">40<")], 1, "expected {min: 500GiB}"),
        ("conf/yarn-site.xml", &[("true", "false")], 1, "actual 0"),
        (queues, &[("sandbox", "play")], 1, "unknown-queue"),
    ] {
        let project = Project::empty();
        project.run(&["init", "--scheduler", "yarn"]).exits(0);
        project.write(file, changes.iter().fold(project.read(file), |text, (old, new)| text.replace(old, new)));
        project.run(&["run", "--jobs", "1"]).exits(status).says(words);
    }
}

#[test]
#[ignore = "needs Hadoop"]
fn every_form_of_a_configuration_means_the_same() {
    let each = |form: fn(&str, &str) -> String, between| QUEUES.map(|(name, value)| form(name, value)).join(between);
    let utf16 = |text: String| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (map, lines) = (
        each(|name, value| format!("{name:?}: {value:?}"), ","),
        each(|name, value| format!("capacity-scheduler:{name}={value}"), "\r\n"),
    );
    let forms: [Vec<u8>; 8] = [
        xml(&[]).replace(">30<", ">${share}<").replace("</conf", "<property name='share' value='30'/></conf").into(),
        format!("\u{feff}{}", xml(&[])).into(),
        [b"<?xml version='1.0' encoding='ISO-8859-1'?><!-- caf\xe9 -->", xml(&[]).as_bytes()].concat(),
        "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'><xi:include href='included.xml'/></configuration>"
            .into(),
        format!(r#"[{{"Classification": "capacity-scheduler", "Properties": {{{map}}}}}]"#).into(),
        format!(
            r#"{{"property": [{}]}}"#,
            each(|name, value| format!(r#"{{"name": {name:?}, "value": {value:?}}}"#), ",")
        )
        .into(),
        format!("# Saved on Windows\r\nspark:a=b\r\n{lines}").into(),
        utf16(lines),
    ];
    let project = project("", "");
    project.write("included.xml", xml(&[]));
    project.write(
        "specs/spec.yaml",
        project.read("specs/spec.yaml").replace("queues", "<n>") + "\nmatrix: {n: [0, 1, 2, 3, 4, 5, 6, 7]}",
    );
    forms.iter().enumerate().for_each(|(at, form)| project.write(&at.to_string(), form));
    project.run(&["run", "--jobs", "1"]).exits(0).says("8 passed");
}

#[test]
#[ignore = "needs Hadoop"]
fn nothing_that_a_configuration_names_is_contacted_or_run() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, project) = (listener.local_addr().unwrap().to_string(), project("", ""));
    let (url, script) = (|scheme| format!("{scheme}://{address}/x"), project.path("script").display().to_string());
    project.write("script", "#!/bin/sh\ntouch \"$0.ran\"");
    assert!(project.program("chmod").args(["+x", "script"]).status().unwrap().success());
    let settings = [
        ("yarn.resourcemanager.ha.enabled", "true"),
        ("yarn.resourcemanager.recovery.enabled", "true"),
        ("hadoop.zk.address", &address),
        ("fs.defaultFS", &url("hdfs")),
        ("yarn.node-labels.fs-store.root-dir", &url("hdfs")),
        ("hadoop.security.group.mapping", "org.apache.hadoop.security.LdapGroupsMapping"),
        ("hadoop.security.group.mapping.ldap.url", &url("ldap")),
        ("net.topology.script.file.name", &script),
    ];
    project.write("queues", xml(&settings));
    let spec = project.read("specs/spec.yaml").replace("steps: [", "cluster: {agents: {n: {cpus: 8, mem: 8GiB}}}\nsteps: [{launch_task: {name: t, queue: a, mem: 1GiB}}, stabilize, ");
    project.write("specs/spec.yaml", spec);
    project.run(&["run"]).exits(0).says("yarn.resourcemanager.ha.enabled is false");
    let include = format!(
        "<i:include xmlns:i='http://www.w3.org/2001/XInclude' href='{}'><i:fallback/></i:include></conf",
        url("http")
    );
    for file in
        [xml(&[]).replace("</conf", &include), format!("<!DOCTYPE configuration SYSTEM '{}'>{}", url("http"), xml(&[]))]
    {
        project.write("queues", file);
        project.run(&["run"]).exits(1).says("fetches no URL");
    }
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err() && !project.path("script.ran").exists());
}

#[test]
#[ignore = "needs Hadoop"]
fn a_key_that_hadoop_ignores_is_a_warning_in_a_file_and_refused_in_a_spec() {
    let key = "yarn.scheduler.capacity.root.c.maximum-capacity";
    let warned = project("", xml(&[(key, "5")]));
    warned.run(&["run", "--json", "run.json"]).exits(0).says("there is no queue `root.c`");
    assert_eq!(warned.json("run.json")["cases"][0]["warnings"][0]["place"]["line"], 5);
    project(&format!("set: {{{key}: 5}}"), xml(&[])).run(&["run"]).exits(1).says("unknown-queue");
    let fair = [(
        "yarn.resourcemanager.scheduler.class",
        "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
    )];
    project("", xml(&fair)).run(&["run"]).exits(1).says("`fair-scheduler`");
}

#[test]
#[ignore = "needs Hadoop"]
fn a_jvm_that_dies_or_hangs_fails_its_own_case() {
    for (fault, words) in [("exit 3", "the JVM ended"), ("sleep 600", "did not answer")] {
        let project = project("", xml(&[]));
        project.write("specs/a.yaml", project.read("specs/spec.yaml").replace("queues,", "queues, timeout: 1s"));
        let script =
            format!("#!/bin/sh\ncase \"$*\" in *schedspec.Bridge) mkdir once && {fault};; esac\nexec java \"$@\"");
        project.write("jdk/bin/java", script);
        assert!(project.program("chmod").args(["+x", "jdk/bin/java"]).status().unwrap().success());
        let mut command = project.command(&["run", "--jobs", "1"]);
        command.env("JAVA_HOME", project.path("jdk")).env("XDG_CACHE_HOME", project.path("cache"));
        Output::of(&mut command).exits(1).says(words).says("1 passed, 1 failed");
    }
}

#[test]
#[ignore = "needs a JDK and Hadoop's jars"]
fn a_launch_and_a_line_of_the_file_can_be_mutated() {
    let setting = |key: &str, value: &str| {
        format!("<property><name>yarn.scheduler.capacity.root.{key}</name><value>{value}</value></property>\n")
    };
    let file = [setting("queues", "a"), setting("a.capacity", "100"), setting("a.maximum-applications", "5")].concat();
    let project = Project::with(&[(
        "spec.yaml",
        "scheduler: {yarn: {config: queues.xml}}\ncluster: {agents: {n: {cpus: 8, mem: 16GiB}}}\n\
         steps: [{launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}}, stabilize, expect_no_violation]",
    )]);
    let remark = "<!-- <name>yarn.scheduler.capacity.root.a.maximum-applications</name> was 3 -->";
    project.write("specs/queues.xml", format!("<configuration>\n{file}{remark}\n</configuration>"));
    let output = project.run(&["mutate"]).exits(0).says("any launch of db is left out");
    output.says("add: - expect_tasks: {db: running}").says("    3 refused").says("    4 UNGUARDED");
}
