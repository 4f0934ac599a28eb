//! Damaged copies of valid messages, for the tests that no input makes an adapter panic.

use chacha20::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const SCRAPS: [&str; 14] = [
    "null",
    "-1",
    "0",
    "1e308",
    "1e-9",
    "18446744073709551615",
    "\"NaN\"",
    "\"inf\"",
    "\"\"",
    "\"é\"",
    "[]",
    "{}",
    "true",
    "[[1,2]]",
];

/// Some have a byte changed or a part cut out. The others are still JSON, with a value replaced, and so get further.
pub(super) fn of(samples: &[String], count: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    (0..count).map(move |_| {
        let sample = samples.choose(&mut random).unwrap();
        match random.random_ratio(1, 3) {
            true => damage(sample.as_bytes(), &mut random),
            false => {
                let mut json: serde_json::Value = serde_json::from_str(sample).unwrap();
                let mut part = &mut json;
                while random.random_ratio(9, 10) && has_parts(part) {
                    let mut parts: Vec<_> = match part {
                        serde_json::Value::Array(items) => items.iter_mut().collect(),
                        other => other.as_object_mut().unwrap().values_mut().collect(),
                    };
                    part = parts.swap_remove(random.random_range(0..parts.len()));
                }
                *part = serde_json::from_str(SCRAPS.choose(&mut random).unwrap()).unwrap();
                json.to_string().into_bytes()
            }
        }
    })
}

/// Copies of any bytes, each with a byte changed or a part cut out.
pub(super) fn of_bytes(sample: &[u8], count: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    (0..count).map(move |_| damage(sample, &mut random))
}

fn damage(sample: &[u8], random: &mut ChaCha8Rng) -> Vec<u8> {
    let (mut bytes, at) = (sample.to_vec(), random.random_range(0..sample.len()));
    match random.random() {
        true => bytes[at] = random.random(),
        false => drop(bytes.drain(at..random.random_range(at..sample.len()))),
    }
    bytes
}

fn has_parts(value: &serde_json::Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty()) || value.as_object().is_some_and(|it| !it.is_empty())
}

/// Plays a call on a cluster that has made one offer.
pub(super) fn play(call: &crate::model::Call) {
    use crate::engine::AgentSetup;
    use crate::master::{Heard, Master};
    use crate::model::{Agent, Amount, Resources, Subscription};

    let total = Resources { disk: Amount::whole(4096), ports: "80-89".parse().unwrap(), ..Resources::new(4, 4096) };
    let info = Agent { name: "a1".into(), total: total.clone(), ..Agent::default() };
    let mut master = Master::new(&[AgentSetup { info, resources: total.into(), ..AgentSetup::default() }], 0);
    master.subscribe(&Subscription::default());
    assert!(master.allocate());
    assert!(master.receive(call, Heard { sent: 2, confirmed: 2 }));
    assert!(!call.to_string().is_empty());
    master.close_connection();
}
