//! Reading the JSON Schema of a Rust type, for the step reference and for the schema of a spec.

use serde_json::Value as Json;

use crate::spec::IN_PLACE;

/// The alternatives of a schema, or the schema itself.
pub(super) fn alternatives(schema: &Json) -> Vec<&Json> {
    match ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array()) {
        Some(choices) => choices.iter().flat_map(alternatives).collect(),
        None => vec![schema],
    }
}

pub(super) fn types(schema: &Json) -> Vec<&str> {
    let listed = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    listed.iter().filter_map(Json::as_str).collect()
}

/// The schema of the resources that an object takes in place, if it does.
pub(super) fn in_place(schema: &Json) -> Option<&Json> {
    alternatives(&schema["properties"][IN_PLACE]).into_iter().find(|choice| choice["format"] == "resources")
}

/// The keys that must be written.
pub(super) fn required(schema: &Json) -> Vec<&str> {
    let keys = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
    keys.filter(|key| *key != IN_PLACE || in_place(schema).is_none()).collect()
}

/// A doc comment with each paragraph on one line, and its links to Rust items as plain code.
pub(super) fn unwrapped(text: &str) -> String {
    let paragraphs: Vec<_> = text.split("\n\n").map(|paragraph| paragraph.replace('\n', " ")).collect();
    paragraphs.join("\n\n").replace("[`", "`").replace("`]", "`")
}

pub(super) fn description(schema: &Json) -> String {
    unwrapped(schema["description"].as_str().unwrap_or_default())
}
