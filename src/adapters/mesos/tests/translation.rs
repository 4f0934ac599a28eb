//! Calls and events, from and to JSON.

use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::adapters::mesos::Naming;
use crate::adapters::mesos::calls::{self, Body, Meaning};
use crate::adapters::mesos::events::{self, Audience};
use crate::adapters::mesos::ids::Series;
use crate::adapters::mesos::resources::{self, Format};
use crate::adapters::mesos::wire::Encoding;

fn read(call: &Json) -> Call {
    match calls::read(call.to_string().as_bytes(), Encoding::Json, Naming::Name) {
        Ok(Body::Other { meaning: Meaning::Call(call), .. }) => call,
        other => panic!("{call}: {:?}", other.err()),
    }
}

pub(super) fn operation(call: &Json) -> Operation {
    let Call::Accept { mut operations, .. } = read(call) else { panic!("{call}") };
    operations.remove(0)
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
        assert_eq!(resources::read(&written.into()), Ok(pool));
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
    let record = events::record(&audience.write(&Event::Status(status), Duration::ZERO).unwrap(), Encoding::Json);
    let record = String::from_utf8(record).unwrap();
    let (length, text) = record.split_once('\n').unwrap();
    assert!(text.is_ascii() && !text.contains('\n') && !text.contains("null") && length == text.len().to_string());
    let status = &serde_json::from_str::<Json>(text).unwrap()["update"]["status"];
    assert_eq!((&status["task_id"]["value"], &status["state"]), (&"é\n😀".into(), &"TASK_RUNNING".into()));
    assert_eq!(
        (&status["reason"], &status["check_status"]["command"]["exit_code"]),
        (&"REASON_RECONCILIATION".into(), &1.into())
    );
}
