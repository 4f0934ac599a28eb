//! JSON as a master reads it, which is not protobuf's own JSON: unknown fields are ignored, null is absent, a number or a
//! flag may be a string, and a single value may stand for a list.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use prost_reflect::{Cardinality, DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, ReflectMessage, Value};
use serde_json::{Value as Json, json};

use crate::adapters::child::excerpt;

pub(in crate::adapters::mesos) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

fn wrong(path: &str, wanted: &str, json: &Json) -> String {
    let subject = if path.is_empty() { "the body".into() } else { format!("`{path}`") };
    format!("{subject} must be {wanted}, but is {}", excerpt(json.to_string().as_bytes()))
}

fn below(path: &str, field: &FieldDescriptor) -> String {
    if path.is_empty() { field.name().into() } else { format!("{path}.{}", field.name()) }
}

pub(super) fn read(description: &MessageDescriptor, json: &Json, path: &str) -> Result<DynamicMessage, String> {
    let members = json.as_object().ok_or_else(|| wrong(path, "an object", json))?;
    let mut message = DynamicMessage::new(description.clone());
    for (key, given) in members.iter().filter(|(_, given)| !given.is_null()) {
        let Some(field) = description.get_field_by_name(key) else { continue };
        let path = below(path, &field);
        let value = if field.is_list() { Some(list(&field, given, &path)?) } else { one(&field, given, &path)? };
        value.into_iter().for_each(|value| message.set_field(&field, value));
    }
    Ok(message)
}

fn list(field: &FieldDescriptor, json: &Json, path: &str) -> Result<Value, String> {
    let is_map = field.kind().as_message().is_some_and(|entry| entry.name().ends_with("Entry"));
    let entries: Vec<_>;
    let items = match json {
        Json::Array(items) => items,
        Json::Object(map) if is_map => {
            entries = map.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
            &entries
        }
        single => std::slice::from_ref(single),
    };
    let given = items.iter().enumerate().filter(|(_, item)| !item.is_null());
    let values = given.filter_map(|(at, item)| one(field, item, &format!("{path}[{at}]")).transpose());
    values.collect::<Result<_, _>>().map(Value::List)
}

/// `None` for a name that an optional enum lacks, which a newer framework may send.
fn one(field: &FieldDescriptor, json: &Json, path: &str) -> Result<Option<Value>, String> {
    let text = json.as_str();
    let number = || json.as_f64().or_else(|| text?.parse().ok());
    let exact = || json.as_number().and_then(serde_json::Number::as_i128).or_else(|| text?.parse().ok());
    let whole = || exact().or_else(|| number().filter(|it| it.is_finite()).map(|it| it as i128));
    let (value, wanted) = match field.kind() {
        Kind::Message(inner) => return read(&inner, json, path).map(|message| Some(Value::Message(message))),
        Kind::Enum(values) => {
            return match text.map(|text| values.get_value_by_name(text)) {
                Some(Some(value)) => Ok(Some(Value::EnumNumber(value.number()))),
                Some(None) if field.cardinality() != Cardinality::Required => Ok(None),
                _ => Err(wrong(
                    path,
                    &values.values().map(|it| it.name().to_owned()).collect::<Vec<_>>().join(" or "),
                    json,
                )),
            };
        }
        Kind::String => (text.map(|text| Value::String(text.into())), "a string"),
        Kind::Bytes => {
            (text.and_then(|text| BASE64.decode(text.trim()).ok()).map(|it| Value::Bytes(it.into())), "base64")
        }
        Kind::Bool => (json.as_bool().or_else(|| text?.parse().ok()).map(Value::Bool), "true or false"),
        Kind::Double => (number().map(Value::F64), "a number"),
        Kind::Int32 => (whole().and_then(|it| it.try_into().ok()).map(Value::I32), "a whole number"),
        Kind::Int64 => (whole().and_then(|it| it.try_into().ok()).map(Value::I64), "a whole number"),
        Kind::Uint32 => (whole().and_then(|it| it.try_into().ok()).map(Value::U32), "a whole number from 0"),
        _ => (whole().and_then(|it| it.try_into().ok()).map(Value::U64), "a whole number from 0"),
    };
    value.map(Some).ok_or_else(|| wrong(path, wanted, json))
}

/// The one spelling of a message, in which a map is a list of entries. Fails if a required field is missing.
pub(super) fn write(message: &DynamicMessage, path: &str) -> Result<Json, String> {
    let mut members = serde_json::Map::new();
    for field in message.descriptor().fields() {
        let value = message.has_field(&field).then(|| value(&field, &message.get_field(&field), &below(path, &field)));
        match value.transpose()?.filter(|value| !value.is_null()) {
            Some(value) => drop(members.insert(field.name().into(), value)),
            None if field.cardinality() == Cardinality::Required => {
                return Err(format!("`{}` is missing", below(path, &field)));
            }
            None => {}
        }
    }
    Ok(members.into())
}

/// Null for a number that an enum lacks.
fn value(field: &FieldDescriptor, given: &Value, path: &str) -> Result<Json, String> {
    Ok(match given {
        Value::Message(message) => write(message, path)?,
        Value::List(items) => {
            let items = items.iter().enumerate().map(|(at, item)| value(field, item, &format!("{path}[{at}]")));
            items.filter(|item| item != &Ok(Json::Null)).collect::<Result<_, _>>()?
        }
        Value::EnumNumber(number) => {
            field.kind().as_enum().and_then(|values| values.get_value(*number)).map(|it| it.name().to_owned()).into()
        }
        Value::String(text) => text.as_str().into(),
        Value::Bytes(bytes) => BASE64.encode(bytes).into(),
        Value::Bool(flag) => (*flag).into(),
        Value::F64(number) if !number.is_finite() => number.to_string().into(),
        Value::F64(number) => (*number).into(),
        Value::I32(number) => (*number).into(),
        Value::I64(number) => (*number).into(),
        Value::U32(number) => (*number).into(),
        Value::U64(number) => (*number).into(),
        Value::F32(_) | Value::Map(_) => Json::Null,
    })
}
