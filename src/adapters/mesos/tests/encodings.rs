//! JSON and protobuf say the same.

use std::time::Duration;

use chacha20::ChaCha8Rng;
use pretty_assertions::assert_eq;
use prost_reflect::{Cardinality, Kind, MessageDescriptor};
use rand::prelude::*;

use super::*;
use crate::adapters::mesos::Naming;
use crate::adapters::mesos::calls::{self, Body, Meaning};
use crate::adapters::mesos::events::Audience;
use crate::adapters::mesos::ids::Series;
use crate::adapters::mesos::resources::Format;
use crate::adapters::mesos::wire::{self, Encoding};
use crate::adapters::mutations;

/// Any message that has its required fields.
fn any(description: &MessageDescriptor, random: &mut ChaCha8Rng) -> Json {
    let mut message = json!({});
    for field in description.fields() {
        if field.cardinality() != Cardinality::Required && random.random_ratio(1, 3) {
            continue;
        }
        let count = random.random_range(1..3);
        let mut one = || match field.kind() {
            Kind::Message(inner) => any(&inner, random),
            Kind::Enum(values) => values.values().choose(random).unwrap().name().into(),
            Kind::String => (*["f", "cpus", "é\n", ""].choose(random).unwrap()).into(),
            Kind::Bytes => Series::Update.uuid(random.random_range(0..9)).into(),
            Kind::Bool => random.random::<bool>().into(),
            Kind::Double => (*[0.0, 0.1, -1.0, 1e300].choose(random).unwrap()).into(),
            Kind::Int64 => random.random::<i64>().into(),
            Kind::Uint64 => random.random::<u64>().into(),
            _ => random.random_range(0..70_000).into(),
        };
        message[field.name()] = if field.is_list() { (0..count).map(|_| one()).collect() } else { one() };
    }
    message
}

fn read(bytes: &[u8], encoding: Encoding) -> Result<Body, String> {
    calls::read(bytes, encoding, Naming::Name)
}

#[test]
fn a_call_means_the_same_in_both_encodings_and_no_damage_to_one_panics() {
    let (mut random, mut valid) = (ChaCha8Rng::seed_from_u64(1), 0);
    for _ in 0..300 {
        let call = any(&wire::message("Call"), &mut random);
        let (text, binary) = (call.to_string(), Encoding::Protobuf.encode("Call", &call).unwrap());
        assert_eq!(Encoding::Protobuf.decode("Call", &binary), Ok(call));
        let meant = read(&binary, Encoding::Protobuf);
        assert_eq!(format!("{meant:?}"), format!("{:?}", read(text.as_bytes(), Encoding::Json)));
        valid += usize::from(meant.is_ok());
    }
    assert!((50..250).contains(&valid), "{valid}");
    for call in [launch(scalar("cpus", 1.into())), group(default_executor()), subscribe(json!({}))] {
        let binary = Encoding::Protobuf.encode("Call", &call).unwrap();
        let outcomes: Vec<_> =
            mutations::of_bytes(&binary, 1_500).map(|bytes| read(&bytes, Encoding::Protobuf)).collect();
        assert!(outcomes.iter().any(Result::is_ok) && outcomes.iter().any(Result::is_err));
        for outcome in outcomes {
            if let Ok(Body::Other { meaning: Meaning::Call(call), .. }) = outcome {
                mutations::play(&call);
            }
        }
    }
}

#[test]
fn protobuf_has_the_field_numbers_of_mesos() {
    let kill = b"\x0a\x03\x0a\x01f\x10\x06\x32\x05\x0a\x03\x0a\x01t";
    let meaning = Meaning::Call(Call::Kill("t".into()));
    assert_eq!(read(kill, Encoding::Protobuf), Ok(Body::Other { framework: "f".into(), meaning }));
    assert_eq!(read(b"\x0a\x03\x0a\x01f\x10\x06\x32\x00", Encoding::Protobuf), Err("`kill.task_id` is missing".into()));
}

#[test]
fn an_offer_has_a_url_and_typed_attributes() {
    let mut audience = Audience { framework: "f".into(), format: Format::default(), port: 1, operations: 0 };
    let attributes =
        [("level", "3"), ("rack", "r1"), ("slots", "[1-4, 7-7]")].map(|(key, value)| (key.into(), value.into()));
    let offer =
        Offer { agent: "a1".into(), resources: every_kind_of_lot(), attributes: attributes.into(), ..Offer::default() };
    let event = audience.write(&Event::Offers(vec![offer]), Duration::ZERO).unwrap();
    for encoding in Encoding::ALL {
        let offer =
            &encoding.decode("Event", &encoding.encode("Event", &event).unwrap()).unwrap()["offers"]["offers"][0];
        assert_eq!(offer["url"]["address"], json!({"hostname": "a1", "ip": "127.0.0.1", "port": 1}));
        assert_eq!([0, 1, 2].map(|at| &offer["attributes"][at]["type"]), ["SCALAR", "TEXT", "RANGES"]);
    }
}
