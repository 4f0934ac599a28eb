//! The subscription's stream, and the status of each request.

use std::time::Duration;

use http_body_util::Either;
use hyper::body::Bytes;
use hyper::{Request, StatusCode};
use tokio::sync::oneshot;

use super::*;
use crate::adapters::http::Answer;
use crate::adapters::mesos::Naming;
use crate::adapters::mesos::session::{Heard, Session};

const JSON: (&str, &str) = ("content-type", "application/json");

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
pub(super) fn subscribed(session: &mut Session) -> (String, Answer) {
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
    let of_no_agent = json!({"operation_id": {"value": "op"}, "uuid": "AAAAAAAAAAAAAAAAAAAAAA"});
    let update = |key: &str, value: Json| {
        let mut member = subscribe(json!({"id": {"value": "f"}}))["subscribe"].take();
        member["framework_info"][key] = value;
        call("UPDATE_FRAMEWORK", member)
    };
    for (method, headers, body, status) in [
        ("POST", &[JSON, stream][..], &revive, 202),
        (
            "POST",
            &[JSON, stream],
            &call("UPDATE_FRAMEWORK", subscribe(json!({"id": {"value": "f"}}))["subscribe"].take()),
            200,
        ),
        ("POST", &[JSON, stream], &update("id", json!({"value": "g"})), 400),
        ("POST", &[JSON, stream], &update("user", "nobody".into()), 400),
        ("POST", &[JSON, stream], &update("principal", "other".into()), 400),
        ("POST", &[JSON, stream], &update("checkpoint", true.into()), 400),
        ("POST", &[JSON, stream], &update("role", "a b".into()), 400),
        ("POST", &[JSON, stream], &update("name", "renamed".into()), 200),
        ("POST", &[JSON, stream], &call("ACKNOWLEDGE_OPERATION_STATUS", of_no_agent), 400),
        ("POST", &[JSON, stream], &call("REQUEST", json!({})), 202),
        ("GET", &[JSON, stream], &revive, 405),
        ("POST", &[stream], &revive, 400),
        ("POST", &[("content-type", "application/json; charset=utf-8"), stream], &revive, 415),
        ("POST", &[("content-type", "application/x-protobuf"), stream], &revive, 400),
        ("POST", &[JSON, stream], &json!([]), 400),
        ("POST", &[JSON, stream], &call("RECONCILE", Json::Null), 400),
        ("POST", &[JSON, stream], &call("ACKNOWLEDGE", short_uuid), 400),
        ("POST", &[JSON, stream], &json!({"type": "REVIVE"}), 400),
        ("POST", &[JSON, stream], &json!({"type": "REVIVE", "framework_id": {"value": "other"}}), 400),
        ("POST", &[JSON], &revive, 400),
        ("POST", &[JSON, ("mesos-stream-id", "made-up")], &revive, 400),
        ("POST", &[JSON], &two_ids, 400),
        ("POST", &[JSON, stream], &subscribe(json!({})), 400),
        ("POST", &[JSON, ("accept", "text/html")], &subscribe(json!({})), 406),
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
    for info in [
        json!({"roles": ["a"]}),
        json!({"role": "a", "capabilities": capabilities}),
        json!({"id": {"value": "a/b"}}),
        json!({"failover_timeout": 1e10}),
        json!({"offer_filters": {"*": {"min_allocatable_resources": {"quantities": [{}]}}}}),
    ] {
        let (_, mut answer) = send(&mut session, "POST", &[JSON], &subscribe(info));
        assert_eq!(events_in(&mut answer.try_recv().unwrap()), (vec!["ERROR".into()], true));
    }
}
