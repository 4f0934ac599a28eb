//! The translation and the status codes, with no socket and no child.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::Either;
use hyper::body::Bytes;
use hyper::{Request, StatusCode};
use serde_json::{Value as Json, json};
use tokio::sync::oneshot;

use super::Naming;
use super::calls::{self, Body, Meaning};
use super::events::{self, Audience};
use super::http::Answer;
use super::ids::Series;
use super::json::Field;
use super::resources::{self, Format};
use super::session::{Heard, Session};
use crate::adapters::mutations;
use crate::model::*;

const JSON: (&str, &str) = ("content-type", "application/json");

fn subscribe(info: Json) -> Json {
    let mut call = json!({"type": "SUBSCRIBE", "framework_id": info["id"], "subscribe": {"framework_info": info}});
    call["subscribe"]["framework_info"]["user"] = "root".into();
    call["subscribe"]["framework_info"]["name"] = "test".into();
    call
}

fn call(kind: &str, member: Json) -> Json {
    json!({"type": kind, "framework_id": {"value": "f"}, kind.to_lowercase(): member})
}

fn accept(operation: Json) -> Json {
    call(
        "ACCEPT",
        json!({"offer_ids": [{"value": "offer-1"}], "operations": [operation], "filters": {"refuse_seconds": 1}}),
    )
}

fn scalar(name: &str, value: Json) -> Json {
    json!({"name": name, "type": "SCALAR", "scalar": {"value": value}})
}

fn task(resources: Json) -> Json {
    let command = json!({"value": "true", "environment": {"variables": [{"name": "A", "value": "b"}]}});
    json!({"name": "web", "task_id": {"value": "web.1"}, "agent_id": {"value": "a1"}, "command": command, "resources": resources})
}

fn launch(resources: Json) -> Json {
    accept(json!({"type": "LAUNCH", "launch": {"task_infos": [task(resources)]}}))
}

fn group(executor: Json) -> Json {
    let tasks = json!({"tasks": [task(scalar("cpus", 1.into()))]});
    accept(json!({"type": "LAUNCH_GROUP", "launch_group": {"executor": executor, "task_group": tasks}}))
}

fn default_executor() -> Json {
    let resources = ["cpus", "mem", "disk"].map(|name| scalar(name, if name == "mem" { 32 } else { 1 }.into()));
    json!({"type": "DEFAULT", "executor_id": {"value": "e"}, "framework_id": {"value": "f"}, "resources": resources})
}

fn read(call: &Json) -> Call {
    match calls::read(call.to_string().as_bytes(), Naming::Name) {
        Ok(Body::Other { meaning: Meaning::Call(call), .. }) => call,
        other => panic!("{call}: {:?}", other.err()),
    }
}

fn operation(call: &Json) -> Operation {
    let Call::Accept { mut operations, .. } = read(call) else { panic!("{call}") };
    operations.remove(0)
}

fn every_kind_of_lot() -> Pool {
    let mut plain = Resources { ports: "80-81,90".parse().unwrap(), ..Resources::new(1, 2) };
    plain.custom.insert("fpga".into(), Amount::from_milli(1_001));
    let dynamic = Reservation { principal: Some("p".into()), ..Reservation::new("test").with_label("k", "v") };
    let disk = Resources { disk: Amount::whole(5), ..Resources::default() };
    Pool::from(vec![
        plain.into(),
        Lot::reserved(Resources::new(2, 0), Reservation { is_static: true, ..Reservation::new("test") }),
        Lot::reserved(disk, dynamic).with_volume(Volume { principal: Some("p".into()), ..Volume::new("v", "data") }),
    ])
}

#[test]
fn resources_read_back_in_both_formats() {
    let parent = Arc::new(Reservation::new("a"));
    let refined = Lot::reserved(Resources::new(3, 0), Reservation { refines: Some(parent), ..Reservation::new("a/b") });
    for refinement in [false, true] {
        let pool: Pool = every_kind_of_lot().into_iter().chain(refinement.then(|| refined.clone())).collect();
        let written = resources::write(&pool, "test", Format { refinement, multi_role: refinement });
        for resource in &written {
            assert_eq!(resource["role"].is_string(), !refinement);
            assert_eq!(resource["allocation_info"]["role"] == "test", refinement);
        }
        assert_eq!(resources::read(&Field::root(&json!({"all": written})), "all"), Ok(Ok(pool)));
    }
}

#[test]
fn input_is_lenient_and_scalars_are_rounded() {
    let mut lenient = task(scalar("cpus", "0.30000000000000004".into()));
    (lenient["slave_id"], lenient["executor"]) = (1.into(), Json::Null);
    let expected = Task {
        command: Some("true".into()),
        env: [("A".into(), "b".into())].into(),
        ..Task::new("web", "a1", Resources { cpus: Amount::from_milli(300), ..Resources::default() }).with_id("web.1")
    };
    let operations = vec![Operation::Launch(vec![expected])];
    assert_eq!(
        read(&accept(json!({"type": "LAUNCH", "launch": {"task_infos": lenient}}))),
        Call::Accept { offers: vec![OfferId(1)], operations, refuse: Some(Duration::from_secs(1)) }
    );
}

#[test]
fn an_invalid_resource_makes_its_operation_malformed() {
    let ports = |ranges: Json| json!({"name": "ports", "type": "RANGES", "ranges": {"range": ranges}});
    for (resource, flaw) in [
        (scalar("cpus", (-1).into()), "negative"),
        (scalar("cpus", 0.0001.into()), "rounds to 0"),
        (scalar("cpus", "NaN".into()), "not an amount"),
        (scalar("", 1.into()), "no name"),
        (json!({"name": "cpus", "type": "SCALAR"}), "the value of that type"),
        (json!({"name": "mem", "type": "SCALAR", "scalar": {"value": 1}, "disk": {}}), "disk info"),
        (json!({"name": "mem", "type": "SCALAR", "scalar": {"value": 1}, "reservation": {}}), "the role `*`"),
        (json!({"name": "mem", "type": "SCALAR", "scalar": {"value": 1}, "revocable": {}}), "revocable"),
        (ports(json!([{"begin": 2, "end": 1}])), "ends before"),
        (ports(json!([{"begin": 1, "end": 5}, {"begin": 5, "end": 6}])), "overlap"),
    ] {
        let Operation::Malformed { cause, tasks } = operation(&launch(resource)) else { panic!("{flaw}") };
        assert!(cause.contains(flaw) && tasks == ["web.1"], "{cause}");
    }
}

#[test]
fn groups_and_tracked_operations_are_translated() {
    assert!(matches!(operation(&group(default_executor())), Operation::LaunchGroup { tasks, .. } if tasks.len() == 1));
    for (key, value) in [
        ("type", Json::Null),
        ("framework_id", Json::Null),
        ("command", json!({})),
        ("container", json!({"type": "DOCKER"})),
    ] {
        let mut executor = default_executor();
        executor[key] = value;
        assert!(matches!(operation(&group(executor)), Operation::Malformed { .. }), "{key}");
    }
    let lots = || vec![Lot::from(Resources::new(1, 0))];
    for (kind, key, expected) in [
        ("RESERVE", "resources", Operation::Reserve(lots())),
        ("UNRESERVE", "resources", Operation::Unreserve(lots())),
        ("CREATE", "volumes", Operation::Create(lots())),
        ("DESTROY", "volumes", Operation::Destroy(lots())),
    ] {
        let written =
            json!({"type": kind, "id": {"value": "op"}, kind.to_lowercase(): {key: [scalar("cpus", 1.into())]}});
        assert_eq!(operation(&accept(written)), Operation::Tracked { id: "op".into(), operation: Box::new(expected) });
    }
}

#[test]
fn the_other_calls_are_translated() {
    let (id, target) = (
        |value| json!({"value": value}),
        |agent: Option<&str>| TaskRef { task: "t".into(), agent: agent.map(Name::from) },
    );
    let acknowledge = |uuid| call("ACKNOWLEDGE", json!({"agent_id": id("a"), "task_id": id("t"), "uuid": uuid}));
    let decline =
        |offer, seconds| call("DECLINE", json!({"offer_ids": id(offer), "filters": {"refuse_seconds": seconds}}));
    let year = Some(Duration::from_secs(365 * 24 * 3600));
    for (written, expected) in [
        (decline("offer-7", -1.0), Call::Decline { offers: vec![OfferId(7)], refuse: None }),
        (decline("mine-7", 1e99), Call::Decline { offers: vec![OfferId(0)], refuse: year }),
        (acknowledge(Series::Update.uuid(5)), Call::Acknowledge { task: "t".into(), update: UpdateId(5) }),
        (acknowledge(Series::Probe.uuid(5)), Call::Acknowledge { task: "t".into(), update: UpdateId(0) }),
        (call("KILL", json!({"task_id": id("t"), "agent_id": id("a")})), Call::Kill(target(Some("a")))),
        (call("RECONCILE", json!({"tasks": [{"task_id": id("t")}]})), Call::Reconcile(vec![target(None)])),
        (call("RECONCILE", json!({})), Call::Reconcile(Vec::new())),
        (call("SUPPRESS", Json::Null), Call::Suppress(Vec::new())),
        (call("REVIVE", json!({"roles": ["r"]})), Call::Revive(vec!["r".into()])),
        (
            call("SHUTDOWN", json!({"agent_id": id("a"), "executor_id": id("e")})),
            Call::Shutdown { agent: "a".into(), executor: "e".into() },
        ),
    ] {
        assert_eq!(read(&written), expected);
    }
}

#[test]
fn a_record_is_ascii_on_one_line_and_leaves_out_what_is_absent() {
    let mut audience = Audience { framework: "f".into(), format: Format::default(), port: 1, operations: 0 };
    let status = Status {
        reason: Some("reconciliation".into()),
        ready: Some(false),
        ..Status::new("é\n😀", TaskState::Running)
    };
    let record = events::record(audience.write(&Event::Status(status), Duration::ZERO).unwrap());
    let (length, text) = record.split_once('\n').unwrap();
    assert!(text.is_ascii() && !text.contains('\n') && !text.contains("null") && length == text.len().to_string());
    let status = &serde_json::from_str::<Json>(text).unwrap()["update"]["status"];
    assert_eq!((&status["task_id"]["value"], &status["state"]), (&"é\n😀".into(), &"TASK_RUNNING".into()));
    assert_eq!(
        (&status["reason"], &status["check_status"]["command"]["exit_code"]),
        (&"REASON_RECONCILIATION".into(), &1.into())
    );
}

fn send(
    session: &mut Session,
    method: &str,
    headers: &[(&str, &str)],
    body: &Json,
) -> (Heard, oneshot::Receiver<Answer>) {
    let request = Request::builder().method(method).uri("/api/v1/scheduler");
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let (reply, answer) = oneshot::channel();
    let heard = session.receive(&request.body(Bytes::from(body.to_string())).unwrap(), reply);
    session.release_answer();
    (heard, answer)
}

/// Subscribes, and returns the stream's id and its answer.
fn subscribed(session: &mut Session) -> (String, Answer) {
    let (_, mut answer) = send(session, "POST", &[JSON], &subscribe(json!({"id": {"value": "f"}})));
    session.deliver(&Event::Registered { framework: "f".into(), agents: Vec::new() }, Duration::ZERO);
    let answer = answer.try_recv().unwrap();
    (answer.headers()["mesos-stream-id"].to_str().unwrap().into(), answer)
}

/// The types of the events so far, and whether the stream has ended.
fn events_in(answer: &mut Answer) -> (Vec<String>, bool) {
    let Either::Right(records) = answer.body_mut() else { panic!("no stream") };
    let kind = |record: Bytes| {
        let event: Json = serde_json::from_str(str::from_utf8(&record).unwrap().split_once('\n').unwrap().1).unwrap();
        event["type"].as_str().unwrap().to_owned()
    };
    (std::iter::from_fn(|| records.0.try_recv().ok()).map(kind).collect(), records.0.is_closed())
}

#[test]
fn each_fault_gets_the_status_that_a_master_gives() {
    let mut session = Session::new(1, Naming::Name);
    let (id, _stream) = subscribed(&mut session);
    let (stream, revive) = (("mesos-stream-id", id.as_str()), call("REVIVE", Json::Null));
    let short_uuid = json!({"agent_id": {"value": "a"}, "task_id": {"value": "t"}, "uuid": "AAAA"});
    let mut two_ids = subscribe(json!({}));
    two_ids["framework_id"] = json!({"value": "f"});
    for (method, headers, body, status) in [
        ("POST", &[JSON, stream][..], &revive, 202),
        ("POST", &[JSON, stream], &call("UPDATE_FRAMEWORK", subscribe(json!({}))["subscribe"].take()), 200),
        ("POST", &[JSON, stream], &call("REQUEST", json!({})), 202),
        ("GET", &[JSON, stream], &revive, 405),
        ("POST", &[stream], &revive, 400),
        ("POST", &[("content-type", "application/json; charset=utf-8"), stream], &revive, 415),
        ("POST", &[("content-type", "application/x-protobuf"), stream], &revive, 415),
        ("POST", &[JSON, stream], &json!([]), 400),
        ("POST", &[JSON, stream], &call("RECONCILE", Json::Null), 400),
        ("POST", &[JSON, stream], &call("ACKNOWLEDGE", short_uuid), 400),
        ("POST", &[JSON, stream], &json!({"type": "REVIVE"}), 400),
        ("POST", &[JSON, stream], &json!({"type": "REVIVE", "framework_id": {"value": "other"}}), 400),
        ("POST", &[JSON], &revive, 400),
        ("POST", &[JSON, ("mesos-stream-id", "made-up")], &revive, 400),
        ("POST", &[JSON], &two_ids, 400),
        ("POST", &[JSON, stream], &subscribe(json!({})), 400),
        ("POST", &[JSON, ("accept", "application/x-protobuf")], &subscribe(json!({})), 406),
        ("POST", &[JSON, stream], &call("UNKNOWN", Json::Null), 501),
    ] {
        let (heard, mut answer) = send(&mut session, method, headers, body);
        assert_eq!(answer.try_recv().unwrap().status(), status, "{method} {headers:?} {body}");
        assert_eq!(matches!(heard, Heard::Call(Call::Malformed(_))), status >= 400, "{body}");
    }
}

#[test]
fn a_refusal_that_a_correct_framework_can_meet_is_no_fault() {
    let mut session = Session::new(1, Naming::Name);
    let status = |session: &mut Session, id: &str, kind| {
        let (heard, mut answer) = send(session, "POST", &[JSON, ("mesos-stream-id", id)], &call(kind, Json::Null));
        assert!(!matches!(heard, Heard::Call(Call::Malformed(_))));
        answer.try_recv().unwrap().status()
    };
    let ((old, mut first), (new, mut second)) = (subscribed(&mut session), subscribed(&mut session));
    assert_eq!(events_in(&mut first), (["SUBSCRIBED", "HEARTBEAT", "ERROR"].map(String::from).into(), true));
    assert_eq!(status(&mut session, &old, "REVIVE"), StatusCode::BAD_REQUEST);
    session.deliver(&Event::Disconnected, Duration::ZERO);
    assert!(events_in(&mut second).1);
    assert_eq!(status(&mut session, &new, "REVIVE"), StatusCode::FORBIDDEN);
    session.reconnect();
    let (last, _stream) = subscribed(&mut session);
    assert_eq!(status(&mut session, &last, "TEARDOWN"), StatusCode::ACCEPTED);
    session.deliver(&Event::Disconnected, Duration::ZERO);
    assert_eq!(status(&mut session, &last, "REVIVE"), StatusCode::BAD_REQUEST);
}

#[test]
fn a_subscription_gives_the_profile_or_gets_one_error() {
    let mut session = Session::new(1, Naming::Name);
    let capabilities = ["MULTI_ROLE", "PARTITION_AWARE", "NEWFANGLED"].map(|name| json!({"type": name}));
    let info = json!({"roles": ["a", "b"], "checkpoint": "true", "capabilities": capabilities});
    let (heard, mut answer) = send(&mut session, "POST", &[JSON], &subscribe(info));
    let (roles, failover_timeout) = (vec!["a".into(), "b".into()], Some(Period::seconds(0)));
    let profile = Profile { roles, failover_timeout, gpus: false, acknowledges: true, ..Profile::default() };
    assert_eq!(heard, Heard::Call(Call::Subscribe(Box::new(Subscription { framework: None, profile }))));
    session.deliver(&Event::Error("no".into()), Duration::ZERO);
    assert_eq!(events_in(&mut answer.try_recv().unwrap()), (vec!["ERROR".into()], true));
    for info in [json!({"roles": ["a"]}), json!({"role": "a", "capabilities": capabilities})] {
        let (_, mut answer) = send(&mut session, "POST", &[JSON], &subscribe(info));
        assert_eq!(events_in(&mut answer.try_recv().unwrap()), (vec!["ERROR".into()], true));
    }
}

#[test]
fn mutated_requests_never_panic() {
    let lots = |refinement| {
        Json::from(resources::write(&every_kind_of_lot(), "test", Format { refinement, multi_role: true }))
    };
    let samples = [
        subscribe(json!({"failover_timeout": 1, "roles": ["a"], "capabilities": [{"type": "MULTI_ROLE"}]})),
        launch(lots(false)),
        launch(scalar("cpus", 1.into())),
        group(default_executor()),
        accept(json!({"type": "RESERVE", "id": {"value": "op"}, "reserve": {"resources": lots(true)}})),
        call(
            "ACKNOWLEDGE",
            json!({"agent_id": {"value": "a"}, "task_id": {"value": "t"}, "uuid": Series::Update.uuid(1)}),
        ),
        call("DECLINE", json!({"offer_ids": [{"value": "offer-1"}], "filters": {"refuse_seconds": 5}})),
    ];
    let is_valid = |bytes: &Vec<u8>| {
        let body = calls::read(bytes, Naming::Name);
        match &body {
            Ok(Body::Other { meaning: Meaning::Call(call), .. }) => mutations::play(call),
            Ok(Body::Subscribe { terms: Ok((profile, _)), .. }) => {
                mutations::play(&Call::Subscribe(Box::new(Subscription { framework: None, profile: profile.clone() })));
            }
            _ => {}
        }
        body.is_ok()
    };
    let valid = mutations::of(&samples.map(|sample| sample.to_string()), 5_000).filter(is_valid).count();
    assert!((100..4_900).contains(&valid), "{valid}");
}
