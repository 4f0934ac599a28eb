//! Sample requests, and the tests that need no child.

mod connection;
mod encodings;
mod mutated;
mod translation;
mod validation;

use serde_json::{Value as Json, json};

use crate::model::*;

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
