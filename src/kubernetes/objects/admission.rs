//! What the API server adds to a pod before it checks it. An error has the server's own words.

use serde_json::{Value as Json, json};

use super::matching::NO_EXECUTE;
use super::quantity::{self, amount};
use super::{Fields, Kind, items_mut, validation};

pub(crate) const DEFAULT_SCHEDULER: &str = "default-scheduler";
pub(crate) const NOT_READY: &str = "node.kubernetes.io/not-ready";
pub(crate) const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
const CONTAINERS: [&str; 2] = ["/initContainers", "/containers"];
const LOWER_PRIORITY: &str = "PreemptLowerPriority";

/// The objects of a kind in the pod's namespace, or in the cluster.
pub(crate) type Lookup<'a> = &'a dyn Fn(Kind) -> Vec<&'a Json>;

pub(super) fn containers(spec: &Json) -> impl Iterator<Item = &Json> {
    spec["initContainers"].items().iter().chain(spec["containers"].items())
}

fn fill(resources: &mut Json, side: &str, defaults: &Json) {
    defaults.entries().for_each(|(name, quantity)| resources[side].or_set(name, quantity.clone()));
}

pub(crate) fn admit_pod(pod: &mut Json, lookup: Lookup) -> Result<(), String> {
    let (labels, spec) = (pod.labels().clone(), &mut pod["spec"]);
    set_defaults(spec);
    let ranges = lookup(Kind::LimitRange);
    let ranges = || ranges.iter().flat_map(|range| range["spec"]["limits"].items());
    ranges().filter(|range| range["type"] == "Container").for_each(|range| fill_from_range(spec, range));
    set_priority(spec, &lookup(Kind::PriorityClass))?;
    for key in [NOT_READY, UNREACHABLE] {
        let covers =
            |it: &Json| [key, ""].contains(&it["key"].text()) && [NO_EXECUTE, ""].contains(&it["effect"].text());
        if !spec["tolerations"].items().iter().any(covers) {
            spec.append(
                "tolerations",
                json!({"key": key, "operator": "Exists", "effect": NO_EXECUTE, "tolerationSeconds": 300}),
            );
        }
    }
    add_runtime_class(spec, &lookup(Kind::RuntimeClass))?;
    merge_label_keys(spec, &labels);
    validation::validate_pod(spec, &[], "spec")?;
    ranges().try_for_each(|range| check_range(spec, range))
}

fn set_defaults(spec: &mut Json) {
    spec.or_set("schedulerName", DEFAULT_SCHEDULER);
    spec.or_set("terminationGracePeriodSeconds", 30);
    let is_on_host = spec["hostNetwork"] == true;
    for list in CONTAINERS {
        for container in items_mut(spec, list) {
            let limits = container["resources"]["limits"].clone();
            fill(&mut container["resources"], "requests", &limits);
            for port in items_mut(container, "/ports") {
                port.or_set("protocol", "TCP");
                if is_on_host && port["hostPort"].count_or(0) == 0 {
                    port["hostPort"] = port["containerPort"].clone();
                }
            }
        }
    }
    // A pod that has limits of its own requests what its containers do, or else those limits.
    if spec["resources"]["limits"].entries().next().is_some() {
        let mut own = spec.remove("resources").unwrap_or_default();
        let sums = quantity::of_pod(spec, "requests").into_iter().filter(|(name, _)| name == "cpu" || name == "memory");
        fill(&mut own, "requests", &sums.map(|(name, milli)| (name, format!("{milli}m"))).collect());
        let limits = own["limits"].clone();
        fill(&mut own, "requests", &limits);
        spec["resources"] = own;
    }
}

fn fill_from_range(spec: &mut Json, range: &Json) {
    for list in CONTAINERS {
        for container in items_mut(spec, list) {
            for (side, sources) in
                [("limits", &["default", "max"][..]), ("requests", &["defaultRequest", "default", "max", "min"])]
            {
                sources.iter().for_each(|source| fill(&mut container["resources"], side, &range[source]));
            }
        }
    }
}

fn check_range(spec: &Json, range: &Json) -> Result<(), String> {
    let (sides, sort) = (["requests", "limits"], range["type"].text());
    let holders: Vec<_> = match sort {
        "Container" => {
            containers(spec).map(|it| sides.map(|side| quantity::quantities(&it["resources"][side]))).collect()
        }
        "Pod" => vec![sides.map(|side| quantity::of_pod(spec, side))],
        _ => Vec::new(),
    };
    for [requests, limits] in holders {
        for (field, words) in
            [("min", "minimum"), ("max", "maximum"), ("maxLimitRequestRatio", "max limit to request ratio of")]
        {
            for (name, written) in range[field].entries() {
                let (request, limit, bound) = (requests.get(name).copied(), limits.get(name).copied(), amount(written));
                let is_kept = match field {
                    "min" => request.is_some_and(|it| it >= bound) && limit.is_none_or(|it| it >= bound),
                    "max" => limit.is_some_and(|it| it <= bound) && request.is_none_or(|it| it <= bound),
                    _ => request
                        .zip(limit)
                        .is_some_and(|(request, limit)| limit as f64 * 1000.0 <= request as f64 * bound as f64),
                };
                if !is_kept {
                    return Err(format!("{words} {name} usage per {sort} is {}", written.text()));
                }
            }
        }
    }
    Ok(())
}

fn set_priority(spec: &mut Json, classes: &[&Json]) -> Result<(), String> {
    let class = match spec["priorityClassName"].text() {
        "" => classes.iter().filter(|it| it["globalDefault"] == true).min_by_key(|it| it["value"].as_i64()),
        name => Some(
            classes
                .iter()
                .find(|it| it.name() == name)
                .ok_or(format!("no PriorityClass with name {name} was found"))?,
        ),
    };
    let class = class.copied().unwrap_or(&Json::Null);
    let policy = class["preemptionPolicy"].as_str().unwrap_or(LOWER_PRIORITY);
    for (field, value) in
        [("priority", json!(class["value"].as_i64().unwrap_or(0))), ("preemptionPolicy", policy.into())]
    {
        if !spec[field].is_null() && spec[field] != value {
            return Err(format!(
                "the value of {field} ({}) must not be provided in pod spec; the priority class gives {value}",
                spec[field]
            ));
        }
        spec[field] = value;
    }
    if !class.is_null() {
        spec["priorityClassName"] = class.name().into();
    }
    Ok(())
}

fn add_runtime_class(spec: &mut Json, classes: &[&Json]) -> Result<(), String> {
    let Some(name) = spec["runtimeClassName"].as_str() else { return Ok(()) };
    let class = classes
        .iter()
        .find(|it| it.name() == name)
        .ok_or(format!("pod rejected: RuntimeClass \"{name}\" not found"))?;
    fill(spec, "overhead", &class["overhead"]["podFixed"]);
    for (key, value) in class["scheduling"]["nodeSelector"].entries() {
        spec["nodeSelector"].or_set(key, value.clone());
        if spec["nodeSelector"][key] != *value {
            return Err(format!("conflict: runtimeClass.scheduling.nodeSelector[{key}] = {}", value.text()));
        }
    }
    for toleration in class["scheduling"]["tolerations"].items() {
        if !spec["tolerations"].items().contains(toleration) {
            spec.append("tolerations", toleration.clone());
        }
    }
    Ok(())
}

/// Writes the values of `matchLabelKeys` and `mismatchLabelKeys` into the selectors beside them.
fn merge_label_keys(spec: &mut Json, labels: &Json) {
    let merge = |term: &mut Json| {
        for (field, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
            for key in term.get(field).cloned().unwrap_or_default().items() {
                if let (Some(value), Some(selector)) = (labels.get(key.text()), term.get_mut("labelSelector")) {
                    selector.append("matchExpressions", json!({"key": key, "operator": operator, "values": [value]}));
                }
            }
        }
    };
    items_mut(spec, "/topologySpreadConstraints").for_each(merge);
    for affinity in ["podAffinity", "podAntiAffinity"] {
        items_mut(spec, &format!("/affinity/{affinity}/requiredDuringSchedulingIgnoredDuringExecution"))
            .for_each(merge);
        let preferred =
            items_mut(spec, &format!("/affinity/{affinity}/preferredDuringSchedulingIgnoredDuringExecution"));
        preferred.filter_map(|term| term.get_mut("podAffinityTerm")).for_each(merge);
    }
}
