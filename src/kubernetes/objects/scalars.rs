//! The types of a manifest's scalars. kubectl reads YAML 1.1, and the API server converts no type to another.

use serde_json::Value as Json;

use super::quantity;
use crate::spec::{Diagnostic, Kind, Node};

/// The keys of quantities, or of maps of them.
const QUANTITY_KEYS: [&str; 14] = [
    "allocatable",
    "capacity",
    "default",
    "defaultRequest",
    "divisor",
    "limits",
    "max",
    "maxLimitRequestRatio",
    "maximumVolumeSize",
    "min",
    "overhead",
    "podFixed",
    "requests",
    "sizeLimit",
];

/// The keys of maps whose own keys are the user's words.
const FREE_MAPS: [&str; 7] =
    ["matchLabels", "metadata", "nodeSelector", "options", "parameters", "selector", "volumeAttributes"];

fn boolean(text: &str) -> Option<&'static str> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Some("true"),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Some("false"),
        _ => None,
    }
}

/// A node with YAML 1.1's booleans, and without the server's bookkeeping or the keys that Helm leaves empty. Among
/// labels, an empty value is an empty text.
pub(super) fn as_kubectl_reads(node: &Node, are_labels: bool) -> Node {
    let entry = |(key, value): &(Node, Node)| match (key.text(), &value.kind) {
        (_, Kind::Empty) => are_labels.then(|| (key.clone(), value.with_text(""))),
        ("managedFields", _) => None,
        (name, _) => {
            Some((key.clone(), as_kubectl_reads(value, ["labels", "matchLabels", "nodeSelector"].contains(&name))))
        }
    };
    match &node.kind {
        Kind::Map(entries) => node.with_entries(entries.iter().filter_map(entry)),
        Kind::List(items) => node.with_items(items.iter().map(|item| as_kubectl_reads(item, false))),
        Kind::Plain(text) => {
            boolean(text).map_or_else(|| node.clone(), |it| Node::new(Kind::Plain(it.into()), node.span.clone()))
        }
        _ => node.clone(),
    }
}

/// What the values under a key are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    Fields,
    Quantities,
    FreeMap,
}

/// Compares what was written with `typed`, which is the same with the API's types.
pub(super) fn check_types(node: &Node, typed: &Json, within: Within) -> Result<(), Diagnostic> {
    let is_number = |text: &str| text.parse::<f64>().is_ok_and(f64::is_finite);
    match &node.kind {
        _ if node.is_null() => Ok(()),
        Kind::Map(entries) => entries.iter().try_for_each(|(key, value)| {
            let within = match within {
                Within::Fields if FREE_MAPS.contains(&key.text()) => Within::FreeMap,
                Within::Fields if QUANTITY_KEYS.contains(&key.text()) => Within::Quantities,
                same => same,
            };
            check_types(value, &typed[key.text()], within)
        }),
        Kind::List(items) => {
            let within = if within == Within::Quantities { Within::Fields } else { within };
            items.iter().enumerate().try_for_each(|(at, item)| check_types(item, &typed[at], within))
        }
        _ if within == Within::Quantities => {
            quantity::thousandths(node.text()).map(drop).map_err(|cause| node.error(cause))
        }
        Kind::Plain(text) if typed.is_string() && (boolean(text).is_some() || is_number(text)) => {
            let sort = if is_number(text) { "a number" } else { "a boolean" };
            Err(node
                .error(format!("kubectl reads this as {sort}, and the API takes only text here"))
                .with_help("put it in quotes"))
        }
        Kind::Quoted(_) if typed.is_number() || typed.is_boolean() => {
            Err(node.error("this is text, and the API takes no text here").with_help("take the quotes away"))
        }
        _ => Ok(()),
    }
}
