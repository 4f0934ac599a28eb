//! Calls that a master refuses, and ones that it takes.

use super::translation::operation;
use super::*;
use crate::adapters::mesos::Naming;
use crate::adapters::mesos::calls::{self, Body};
use crate::adapters::mesos::wire::Encoding;

fn with(mut base: Json, more: &Json) -> Json {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn lone(more: &Json) -> Json {
    accept(json!({"type": "LAUNCH", "launch": {"task_infos": [with(task(scalar("cpus", 1.into())), more)]}}))
}

fn in_group(more: &Json) -> Json {
    let mut call = group(default_executor());
    let task = &mut call["accept"]["operations"][0]["launch_group"]["task_group"]["tasks"][0];
    *task = with(task.take(), more);
    call
}

fn custom(more: Json) -> Json {
    json!({"command": null, "executor": with(json!({"executor_id": {"value": "e"}, "command": {"value": "run"}}), &more)})
}

fn variable(variable: Json) -> Json {
    json!({"command": {"environment": {"variables": [with(json!({"name": "A"}), &variable)]}}})
}

fn read(call: &Json) -> Result<Body, String> {
    calls::read(call.to_string().as_bytes(), Encoding::Json, Naming::Name)
}

#[test]
fn a_wrong_type_is_a_bad_request_that_names_its_place() {
    for (more, cause) in [
        (json!({"labels": [{"key": "a"}]}), "task_infos[0].labels` must be an object"),
        (json!({"command": {"uris": ["x"]}}), "command.uris[0]` must be an object"),
        (json!({"container": {"type": "docker"}}), "container.type` must be DOCKER or MESOS"),
        (json!({"container": {"type": "DOCKER", "docker": {}}}), "docker.image` is missing"),
        (json!({"data": "not base64!"}), "data` must be base64"),
        (json!({"discovery": {"visibility": 1}}), "visibility` must be FRAMEWORK"),
        (json!({"health_check": {"http": {"port": -1}}}), "port` must be a whole number from 0"),
        (variable(json!({"value": 1})), "value` must be a string"),
    ] {
        let error = read(&lone(&more)).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_task_that_a_master_refuses_is_malformed() {
    let mesos = |more: Json| json!({"container": with(json!({"type": "MESOS"}), &more)});
    let volume = |more: Json| mesos(json!({"volumes": [with(json!({"mode": "RW", "container_path": "v"}), &more)]}));
    let (negative, secret) = (json!({"nanoseconds": -1}), json!({"type": "VALUE", "value": {"data": "AA"}}));
    let named = json!({"type": "DOCKER", "docker": {"image": "i", "parameters": [{"key": "name", "value": "n"}]}});
    let alone = [
        (json!({"container": {"type": "DOCKER"}}), "has no `docker`"),
        (json!({"container": named}), "the parameter `name`"),
        (volume(json!({"host_path": "/", "source": {}})), "more than one"),
        (volume(json!({"source": {"type": "HOST_PATH"}})), "without the member"),
        (mesos(json!({"linux_info": {"share_cgroups": false}})), "only a task in a group"),
        (variable(json!({})), "has no value"),
        (variable(json!({"type": "UNKNOWN"})), "the type UNKNOWN"),
        (variable(json!({"value": "", "secret": {}})), "not the type SECRET"),
        (variable(json!({"type": "SECRET"})), "must have a secret"),
        (variable(json!({"type": "SECRET", "secret": secret})), "null byte"),
        (variable(json!({"type": "SECRET", "secret": {"type": "REFERENCE"}})), "just the member"),
        (json!({"limits": {"cpus": {"value": 0.5}}}), "below the request"),
        (json!({"limits": {"mem": {"value": 64}}}), "no request"),
        (json!({"limits": {"disk": {"value": 64}}}), "not on cpus or mem"),
        (json!({"max_completion_time": negative}), "is negative"),
        (json!({"kill_policy": {"grace_period": negative}}), "negative grace"),
        (json!({"check": {}}), "check has no type"),
        (json!({"check": {"type": "TCP"}}), "lacks the member"),
        (json!({"check": {"type": "COMMAND", "command": {"command": {}}}}), "no value"),
        (json!({"health_check": {"http": {"port": 1, "path": "ok"}}}), "does not start with"),
        (json!({"health_check": {"http": {"port": 1, "scheme": "ftp"}}}), "scheme"),
        (json!({"health_check": {"http": {"port": 1}, "delay_seconds": -1}}), "negative time"),
        (custom(json!({"framework_id": {"value": "g"}})), "another framework"),
        (custom(json!({"type": "DEFAULT"})), "must be CUSTOM"),
        (custom(json!({"shutdown_grace_period": negative})), "is negative"),
        (custom(mesos(json!({"linux_info": {"share_cgroups": true}}))), "may not set"),
        (custom(variable(json!({}))), "in the executor"),
    ];
    let networked = with(mesos(json!({"network_infos": [{}]})), &json!({"health_check": {"http": {"port": 1}}}));
    let grouped = [
        (json!({"executor": with(default_executor(), &json!({"name": "n"}))}), "`name` is \"n\" in place of absent"),
        (json!({"limits": {"cpus": {"value": 2}}}), "need `share_cgroups`"),
        (networked, "a network of its own"),
    ];
    let calls = alone
        .map(|(more, flaw)| (lone(&more), flaw))
        .into_iter()
        .chain(grouped.map(|(more, flaw)| (in_group(&more), flaw)));
    for (call, flaw) in calls {
        let Operation::Malformed { cause, tasks } = operation(&call) else { panic!("{flaw}") };
        assert!(cause.contains(flaw) && tasks == ["web.1"], "{cause}");
    }
}

#[test]
fn valid_calls_are_not_blamed() {
    for call in [
        in_group(&json!({"executor": default_executor()})),
        lone(&json!({"data": "YQ"})),
        lone(&json!({"limits": {"cpus": {"value": "Infinity"}}})),
        lone(&json!({"limits": [{"key": "cpus", "value": {"value": 1}}]})),
        lone(&json!({"health_check": {"command": {"value": "true"}}})),
        lone(&json!({"container": {"type": "DOCKER", "docker": {"image": "i", "network": "NEWFANGLED"}}})),
        lone(&custom(json!({}))),
        lone(&variable(json!({"value": ""}))),
    ] {
        assert!(matches!(operation(&call), Operation::Launch(_) | Operation::LaunchGroup { .. }), "{call}");
    }
    let one_sided = with(subscribe(json!({})), &json!({"framework_id": {"value": ""}}));
    assert!(matches!(read(&one_sided), Ok(Body::Subscribe { framework: None, terms: Ok(_) })));
}

#[test]
fn executors_differ_in_their_contents_and_not_in_their_spelling() {
    let executor = |command: Json| match operation(&lone(&custom(json!({"command": command})))) {
        Operation::Launch(mut tasks) => tasks.remove(0).executor,
        other => panic!("{other:?}"),
    };
    let plain = executor(json!({"uris": [{"value": "a"}, {"value": "b"}]}));
    assert_eq!(plain, executor(json!({"uris": [{"value": "b"}, {"value": "a"}], "shell": true})));
    assert_ne!(plain, executor(json!({"uris": [{"value": "a"}, {"value": "c"}]})));
}

#[test]
fn offer_constraints_choose_among_agents() {
    let attributes = [("rack".into(), "r1".into()), ("level".into(), "3".into())].into();
    let agent = Agent { name: "a1".into(), attributes, ..Agent::default() };
    let allows = |role: &str, selector: Json, predicate: Json| {
        let groups = json!({"groups": [{"attribute_constraints": [{"selector": selector, "predicate": predicate}]}]});
        let mut call = subscribe(json!({}));
        call["subscribe"]["offer_constraints"] = json!({"role_constraints": {role: groups}});
        let Ok(Body::Subscribe { terms, .. }) = read(&call) else { panic!("{call}") };
        terms.ok().map(|terms| terms.profile.offer_constraints.allow("*", &agent))
    };
    for (name, predicate, expected) in [
        ("rack", json!({"exists": {}}), Some(true)),
        ("rack", json!({"not_exists": {}}), Some(false)),
        ("rack", json!({"text_equals": {"value": "r2"}}), Some(false)),
        ("rack", json!({"text_matches": {"regex": "r"}}), Some(false)),
        ("rack", json!({"text_matches": {"regex": "r[0-9]"}}), Some(true)),
        ("zone", json!({"text_not_equals": {"value": "z"}}), Some(true)),
        ("level", json!({"text_equals": {"value": "4"}}), Some(true)),
        ("rack", json!({"text_matches": {"regex": "("}}), None),
        ("rack", json!({}), None),
    ] {
        assert_eq!(allows("*", json!({"attribute_name": name}), predicate.clone()), expected, "{name} {predicate}");
    }
    let (host, other) = (json!({"pseudoattribute_type": "HOSTNAME"}), json!({"text_not_equals": {"value": "a1"}}));
    assert_eq!((allows("*", host.clone(), other.clone()), allows("batch", host, other)), (Some(false), None));
}
