use serde_json::json;

use super::{answer, calls};
use crate::adapters::mutations;
use crate::engine::matcher::Shape;
use crate::model::{Call, MockDriver};
use crate::steps::queues::QueueReading;

#[test]
fn mutated_lines_never_panic() {
    let lot = json!({"resources": {"disk": 1.5}, "reservation": {"role": "test"}, "volume": {"id": "v", "path": "p"}});
    let resources = json!({"cpus": 0.5, "mem": 64, "disk": 1, "ports": [80, "82-83"], "custom": {"fpga": 0}});
    let task = json!({"name": "a", "agent": "a1", "resources": resources, "reserved": [lot], "env": {"A": "b"}});
    let group = json!({"type": "launch_group", "executor": {"id": "e", "resources": resources}, "tasks": [task]});
    let operations =
        json!([{"type": "reserve", "id": "op", "lots": [lot]}, {"type": "launch", "tasks": [task]}, group]);
    let reading = json!({"capacity": 0.5, "max_capacity": "1/3", "limit": resources, "counted": ["mem"]});
    let samples = [
        json!({"type": "accept", "offers": [1], "operations": operations, "refuse": 1}),
        json!({"type": "launch", "task": task}),
        json!({"type": "decline", "offers": [1], "refuse": 5}),
        json!({"type": "acknowledge", "task": "a", "update": 1}),
        json!({"type": "set_timer", "name": "t", "after": 0.5}),
        json!({"type": "done", "turn": 1, "answer": reading, "refusal": {"code": "no"}}),
    ];
    let mut driver = MockDriver::new();
    driver
        .expect_accept()
        .returning(|offers, operations, refuse| mutations::play(&Call::Accept { offers, operations, refuse }));
    driver.expect_decline().returning(|offers, refuse| mutations::play(&Call::Decline { offers, refuse }));
    driver.expect_launch().returning(|task| mutations::play(&Call::Launch(Box::new(task))));
    driver.expect_send().returning(|call| mutations::play(&call));
    driver.expect_set_timer().return_const(());
    let (samples, shape) = (samples.map(|sample| sample.to_string()), Shape::of::<QueueReading>());
    let mut is_valid = |line: &[u8]| match calls::apply(line, &mut driver) {
        Ok(Some(done)) => answer::conform(&shape, &done.answer.unwrap_or_default()).is_ok(),
        outcome => outcome.is_ok(),
    };
    assert!(samples.iter().all(|sample| is_valid(sample.as_bytes())));
    let valid = mutations::of(&samples, 5_000).filter(|line| is_valid(line)).count();
    assert!((100..4_900).contains(&valid), "{valid}");
}
