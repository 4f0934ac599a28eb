//! Selectors and tolerations, as far as the controllers need them. The scheduler has its own.

use serde_json::{Value as Json, json};

use super::Fields;

pub(crate) const NO_EXECUTE: &str = "NoExecute";
pub(crate) const NO_SCHEDULE: &str = "NoSchedule";
pub(crate) const REQUIRED_NODES: &str = "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution";

fn meets(requirement: &Json, value: &Json) -> bool {
    let (values, number) = (requirement["values"].items(), |it: &Json| it.text().parse::<i64>().ok());
    let numbers = number(value).zip(values.first().and_then(number));
    match requirement["operator"].text() {
        "In" => values.contains(value),
        "NotIn" => !values.contains(value),
        "Exists" => !value.is_null(),
        "DoesNotExist" => value.is_null(),
        "Gt" => numbers.is_some_and(|(value, bound)| value > bound),
        "Lt" => numbers.is_some_and(|(value, bound)| value < bound),
        _ => false,
    }
}

/// An empty selector selects everything, and an absent one nothing.
pub(crate) fn selects(selector: &Json, labels: &Json) -> bool {
    !selector.is_null()
        && selector["matchLabels"].entries().all(|(key, value)| labels[key] == *value)
        && selector["matchExpressions"].items().iter().all(|it| meets(it, &labels[it["key"].text()]))
}

/// Whether a pod's `nodeName`, `nodeSelector` and required node affinity allow a node.
pub(crate) fn allows_node(spec: &Json, node: &Json) -> bool {
    let holds = |term: &Json| {
        selects(term, node.labels())
            && term["matchFields"].items().iter().all(|it| meets(it, &node["metadata"]["name"]))
    };
    [node.name(), ""].contains(&spec["nodeName"].text())
        && spec["nodeSelector"].entries().all(|(key, value)| node.labels()[key] == *value)
        && spec.pointer(REQUIRED_NODES).is_none_or(|required| required["nodeSelectorTerms"].items().iter().any(holds))
}

/// The first of a pod's tolerations that covers a taint.
pub(crate) fn toleration<'a>(spec: &'a Json, taint: &Json) -> Option<&'a Json> {
    spec["tolerations"].items().iter().find(|it| {
        ["effect", "key"].iter().all(|field| it[field].text().is_empty() || it[field] == taint[field])
            && (it["operator"] == "Exists" || it["value"].text() == taint["value"].text())
    })
}

/// Reads a taint as kubectl writes it: `KEY=VALUE:EFFECT`, or `KEY:EFFECT`.
pub(crate) fn taint(text: &str) -> Result<Json, String> {
    let effects = [NO_SCHEDULE, "PreferNoSchedule", NO_EXECUTE];
    let parts = text.rsplit_once(':').filter(|(pair, effect)| !pair.is_empty() && effects.contains(effect));
    let (pair, effect) = parts.ok_or_else(|| {
        format!(
            "`{text}` is not a taint: write `KEY=VALUE:EFFECT` or `KEY:EFFECT`, with the effect {}",
            effects.join(", ")
        )
    })?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    Ok(json!({"key": key, "value": value, "effect": effect}))
}
