//! What the API server turns down. An error has the server's own words.

use serde_json::{Value as Json, json};

use super::admission::containers;
use super::quantity::amount;
use super::{Fields, Kind, matching, scaled};

/// Whether a text is letters and digits with these marks between them, and no longer than `most`.
fn is_word(text: &str, marks: &str, most: usize) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.len() <= most
        && text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || marks.contains(c))
}

fn check_name(name: &str, marks: &str, most: usize, path: &str) -> Result<(), String> {
    match is_word(name, marks, most) && !name.contains(char::is_uppercase) {
        true => Ok(()),
        false => Err(format!(
            "{path}: Invalid value: \"{name}\": must be a lowercase RFC 1123 name of at most {most} characters"
        )),
    }
}

fn check_labels(labels: &Json, path: &str) -> Result<(), String> {
    for (key, value) in labels.entries() {
        let words = [key.rsplit_once('/').map_or(key.as_str(), |(_, name)| name), value.text()];
        if let Some(word) = words.iter().find(|word| !word.is_empty() && !is_word(word, "-_.", 63)) {
            return Err(format!(
                "{path}: Invalid value: \"{word}\": must be at most 63 letters, digits, '-', '_' or '.', and begin and end with a letter or a digit"
            ));
        }
    }
    Ok(())
}

pub(crate) fn validate_metadata(kind: Kind, object: &Json) -> Result<(), String> {
    match kind {
        Kind::Namespace | Kind::Service => check_name(object.name(), "-", 63, "metadata.name")?,
        Kind::CSIDriver => {}
        _ => check_name(object.name(), "-.", 253, "metadata.name")?,
    }
    check_labels(object.labels(), "metadata.labels")
}

/// `claims` are the templates of a StatefulSet's claims, which its pods mount as volumes.
fn check_containers(spec: &Json, claims: &[Json], path: &str) -> Result<(), String> {
    let volumes = spec["volumes"].items().iter().map(|it| it["name"].text()).chain(claims.iter().map(Json::name));
    let mut names = std::collections::BTreeSet::new();
    for container in containers(spec) {
        let (name, mut mounts) = (container["name"].text(), container["volumeMounts"].items().iter());
        check_name(name, "-", 63, &format!("{path}.containers.name"))?;
        let cause = match mounts.find(|mount| !volumes.clone().any(|volume| mount["name"] == volume)) {
            _ if !names.insert(name) => "name: Duplicate value".into(),
            _ if container["image"].text().is_empty() => "image: Required value".into(),
            Some(mount) => format!("volumeMounts.name: Not found: {}", mount["name"]),
            None => continue,
        };
        return Err(format!("{path}: container \"{name}\": {cause}"));
    }
    check_labels(&spec["nodeSelector"], &format!("{path}.nodeSelector"))
}

/// The fields that have a few values, of which a misspelt one would be ignored or would upset the scheduler.
const CHOICES: [(&str, &[&str]); 7] = [
    ("effect", &["", "NoSchedule", "PreferNoSchedule", "NoExecute"]),
    ("nodeAffinityPolicy", &["Honor", "Ignore"]),
    ("nodeTaintsPolicy", &["Honor", "Ignore"]),
    ("operator", &["", "Equal", "Exists", "In", "NotIn", "DoesNotExist", "Gt", "Lt"]),
    ("whenUnsatisfiable", &["DoNotSchedule", "ScheduleAnyway"]),
    ("volumeBindingMode", &["Immediate", "WaitForFirstConsumer"]),
    ("podManagementPolicy", &["OrderedReady", "Parallel"]),
];

fn check_choices(value: &Json, path: &str) -> Result<(), String> {
    for (key, part) in value
        .entries()
        .filter(|(key, _)| !["matchLabels", "nodeSelector", "metadata", "parameters"].contains(&key.as_str()))
    {
        match CHOICES.iter().find(|(field, _)| field == key) {
            Some((_, known)) if !known.contains(&part.text()) => {
                return Err(format!(
                    "{path}.{key}: Unsupported value: {part}: supported values: {}",
                    known.join(", ").trim_start_matches(", ")
                ));
            }
            _ if key == "topologyKey" && part == "" => return Err(format!("{path}.{key}: Required value")),
            _ if key == "maxSkew" && part.count_or(0) == 0 => {
                return Err(format!("{path}.{key}: Invalid value: {part}: must be greater than zero"));
            }
            _ if part.is_object() || part.is_array() => check_choices(part, &format!("{path}.{key}"))?,
            _ => {}
        }
        for (at, expression) in part.items().iter().enumerate().filter(|_| key == "matchExpressions") {
            check_expression(expression, &format!("{path}.{key}[{at}]"))?;
        }
    }
    value.items().iter().enumerate().try_for_each(|(at, item)| check_choices(item, &format!("{path}[{at}]")))
}

fn check_toleration(toleration: &Json, path: &str) -> Result<(), String> {
    let [key, operator, value, effect] = ["key", "operator", "value", "effect"].map(|field| toleration[field].text());
    let cause = match operator {
        _ if !["", "Equal", "Exists"].contains(&operator) => {
            format!("operator: Unsupported value: \"{operator}\": supported values: Equal, Exists")
        }
        "Exists" if !value.is_empty() => {
            "operator: Invalid value: value must be empty when `operator` is 'Exists'".into()
        }
        "" | "Equal" if key.is_empty() => "operator: Invalid value: operator must be Exists when `key` is empty".into(),
        _ if !toleration["tolerationSeconds"].is_null() && effect != "NoExecute" => {
            "effect: Invalid value: effect must be 'NoExecute' when `tolerationSeconds` is set".into()
        }
        _ => return Ok(()),
    };
    Err(format!("{path}.{cause}"))
}

/// Checks an expression of a selector, whose operator is one that is known.
fn check_expression(expression: &Json, path: &str) -> Result<(), String> {
    let cause = match (expression["operator"].text(), expression["values"].items().len()) {
        (operator @ ("" | "Equal"), _) => {
            format!("operator: Invalid value: \"{operator}\": not a valid selector operator")
        }
        ("In" | "NotIn", 0) => "values: Required value: must be specified when `operator` is 'In' or 'NotIn'".into(),
        ("Exists" | "DoesNotExist", 1..) => {
            "values: Forbidden: may not be specified when `operator` is 'Exists' or 'DoesNotExist'".into()
        }
        ("Gt" | "Lt", 0 | 2..) => {
            "values: Required value: must be a single value when `operator` is 'Lt' or 'Gt'".into()
        }
        _ => return Ok(()),
    };
    Err(format!("{path}.{cause}"))
}

pub(super) fn validate_pod(spec: &Json, claims: &[Json], path: &str) -> Result<(), String> {
    if spec["containers"].items().is_empty() {
        return Err(format!("{path}.containers: Required value"));
    }
    check_containers(spec, claims, path)?;
    for (at, toleration) in spec["tolerations"].items().iter().enumerate() {
        check_toleration(toleration, &format!("{path}.tolerations[{at}]"))?;
    }
    for holder in containers(spec).chain([spec]) {
        for (name, request) in holder["resources"]["requests"].entries() {
            let (limit, is_extended) =
                (&holder["resources"]["limits"][name], name.contains('/') || name.starts_with("hugepages-"));
            let cause = match amount(request) {
                _ if !is_extended && !["cpu", "memory", "ephemeral-storage"].contains(&name.as_str()) => {
                    "must be a standard resource type or fully qualified".into()
                }
                ..0 => "must be greater than or equal to 0".into(),
                _ if limit.is_null() && is_extended => "Limit must be set for non overcommitable resources".into(),
                milli if is_extended && milli % 1000 != 0 => "must be an integer".into(),
                milli if is_extended && milli != amount(limit) => {
                    format!("must be equal to {name} limit of {}", limit.text())
                }
                milli if !limit.is_null() && milli > amount(limit) => {
                    format!("must be less than or equal to {name} limit of {}", limit.text())
                }
                _ => continue,
            };
            return Err(format!(
                "{path}: container {}: resources.requests[{name}]: Invalid value: {request}: {cause}",
                holder["name"]
            ));
        }
    }
    ["affinity", "tolerations", "topologySpreadConstraints"]
        .iter()
        .try_for_each(|key| check_choices(&spec[key], &format!("{path}.{key}")))
}

/// Checks an object other than a pod, beside what it replaces.
pub(crate) fn validate(kind: Kind, object: &Json, earlier: Option<&Json>) -> Result<(), String> {
    let (spec, template) = (&object["spec"], &object["spec"]["template"]);
    let fixed: &[&str] = match kind {
        Kind::Job => &["/spec/template", "/spec/completionMode"],
        Kind::StatefulSet => &["/spec/selector", "/spec/podManagementPolicy", "/spec/serviceName"],
        Kind::Deployment | Kind::ReplicaSet | Kind::DaemonSet => &["/spec/selector"],
        Kind::PriorityClass => &["/value"],
        _ => &[],
    };
    // A cluster has filled in defaults that a manifest leaves out.
    let is_changed = |field: &&&str| {
        earlier.is_some_and(|it| object.pointer(field).is_some_and(|new| it.pointer(field) != Some(new)))
    };
    if let Some(field) = fixed.iter().find(is_changed) {
        return Err(format!("{}: Invalid value: field is immutable", field[1..].replace('/', ".")));
    }
    let limits = ["maxSurge", "maxUnavailable"].map(|key| scaled(&spec["strategy"]["rollingUpdate"][key], 100, true));
    let strategy = [&spec["strategy"]["type"], &spec["updateStrategy"]["type"]].map(Json::text).concat();
    match kind {
        _ if !kind.is_workload() && kind != Kind::PodDisruptionBudget => return check_choices(object, ""),
        Kind::PodDisruptionBudget if !spec["minAvailable"].is_null() && !spec["maxUnavailable"].is_null() => {
            return Err("spec: Invalid value: minAvailable and maxUnavailable cannot be both set".into());
        }
        Kind::PodDisruptionBudget => return check_choices(spec, "spec"),
        _ if kind != Kind::Job && !matching::selects(&spec["selector"], template.labels()) => {
            return Err(
                "spec.template.metadata.labels: Invalid value: `selector` does not match template `labels`".into()
            );
        }
        _ if spec["replicas"].as_i64().is_some_and(|it| it < 0) => {
            return Err("spec.replicas: Invalid value: must be greater than or equal to 0".into());
        }
        _ if !["", "RollingUpdate", if kind == Kind::Deployment { "Recreate" } else { "OnDelete" }]
            .contains(&strategy.as_str()) =>
        {
            return Err(format!("spec.strategy: Unsupported value: \"{strategy}\""));
        }
        _ if limits == [Some(0); 2] => {
            return Err(
                "spec.strategy.rollingUpdate.maxUnavailable: Invalid value: may not be 0 when `maxSurge` is 0".into()
            );
        }
        Kind::Job if !["Never", "OnFailure"].contains(&template["spec"]["restartPolicy"].text()) => {
            return Err(
                "spec.template.spec.restartPolicy: Required value: valid values: \"OnFailure\", \"Never\"".into()
            );
        }
        _ if kind != Kind::Job && !["", "Always"].contains(&template["spec"]["restartPolicy"].text()) => {
            return Err("spec.template.spec.restartPolicy: Unsupported value: supported values: \"Always\"".into());
        }
        _ => {}
    }
    check_choices(&json!({"podManagementPolicy": spec["podManagementPolicy"].as_str().unwrap_or("Parallel")}), "spec")?;
    check_labels(template.labels(), "spec.template.labels")?;
    validate_pod(&template["spec"], spec["volumeClaimTemplates"].items(), "spec.template.spec")
}

#[cfg(test)]
#[test]
fn a_toleration_or_an_expression_that_contradicts_itself_is_refused() {
    let check = |more: &str| {
        let pod = format!("{{containers: [{{name: c, image: c}}], {more}}}");
        validate_pod(&crate::spec::yaml::from_text(&pod).unwrap(), &[], "spec")
    };
    let toleration = |keys: &str| check(&format!("tolerations: [{{{keys}}}]"));
    let expression = |keys: &str| {
        check(&format!("topologySpreadConstraints: [{{labelSelector: {{matchExpressions: [{{{keys}}}]}}}}]"))
    };
    for valid in ["operator: Exists", "key: a, value: b", "key: a, effect: NoExecute, tolerationSeconds: 5"] {
        assert_eq!(toleration(valid), Ok(()));
    }
    for invalid in
        ["key: a, operator: Exists, value: b", "value: b", "key: a, operator: In", "key: a, tolerationSeconds: 5"]
    {
        assert!(toleration(invalid).is_err(), "{invalid}");
    }
    assert_eq!(expression("key: a, operator: In, values: [b]").and(expression("key: a, operator: Exists")), Ok(()));
    for invalid in ["operator: In", "operator: Exists, values: [b]", "operator: Equal, values: [b]", "operator: Gt"] {
        assert!(expression(&format!("key: a, {invalid}")).is_err(), "{invalid}");
    }
}
