//! The specs of `capacity`, with their configurations in Hadoop's keys.

use std::path::Path;

use serde::Deserialize;
use serde_yaml::{Mapping, Value as Yaml};

const PREFIX: &str = "yarn.scheduler.capacity.";
const PREEMPTION: &str = "yarn.resourcemanager.monitor.capacity.preemption.";

fn text(value: &Yaml) -> String {
    value.as_str().map_or_else(|| serde_json::to_string(value).unwrap(), Into::into)
}

fn entries(value: &Yaml) -> impl Iterator<Item = (String, &Yaml)> {
    value.as_mapping().into_iter().flatten().map(|(key, value)| (text(key), value))
}

fn merge(base: &mut Yaml, over: &Yaml) {
    match (base.is_mapping(), over.as_mapping()) {
        (true, Some(over)) => over.iter().for_each(|(key, value)| merge(&mut base[key], value)),
        _ => base.clone_from(over),
    }
}

fn extended(spec: Yaml, folder: &Path) -> Yaml {
    let Some(file) = spec["extends"].as_str() else { return spec };
    let mut base =
        extended(serde_yaml::from_str(&std::fs::read_to_string(folder.join(file)).unwrap()).unwrap(), folder);
    merge(&mut base, &spec);
    base.as_mapping_mut().unwrap().remove("extends");
    base
}

fn with_parameters(value: &Yaml, row: &Yaml) -> Yaml {
    let given =
        |written: &str| entries(row).find(|(name, _)| written == format!("<{name}>")).map(|(_, value)| value.clone());
    match value {
        Yaml::Mapping(map) => {
            map.iter().map(|(key, it)| (key.clone(), with_parameters(it, row))).collect::<Mapping>().into()
        }
        _ => value.as_str().and_then(given).unwrap_or(value.clone()),
    }
}

/// A share, a size in MiB or a duration in milliseconds.
fn number(value: &Yaml) -> f64 {
    let (written, units) =
        (text(value), [("%", 0.01), ("GiB", 1024.0), ("ms", 1.0), ("s", 1e3), ("m", 6e4), ("", 1.0)]);
    let plain =
        || units.iter().find_map(|(unit, factor)| Some(written.strip_suffix(unit)?.parse::<f64>().ok()? * factor));
    let ratio = || written.split_once('/').and_then(|(a, b)| Some(a.parse::<f64>().ok()? / b.parse::<f64>().ok()?));
    plain().or_else(ratio).unwrap_or_else(|| panic!("`{written}` is no number"))
}

fn add_keys(config: &Yaml, path: &str, set: &mut Mapping) {
    for (key, value) in entries(config).filter(|(_, value)| !value.is_null()) {
        let names = || entries(value).map(|(name, _)| name).collect::<Vec<_>>().join(",");
        let scaled = |factor: f64| ((number(value) * factor) as f32).to_string();
        let (key, written) = match key.as_str() {
            "capacity" => ("capacity", scaled(100.0)),
            "max_capacity" => ("maximum-capacity", scaled(100.0)),
            "min_user_share" => ("minimum-user-limit-percent", scaled(100.0)),
            "user_limit_factor" => ("user-limit-factor", scaled(1.0)),
            "max_am_share" => ("maximum-am-resource-percent", scaled(1.0)),
            "accessible_labels" => (
                "accessible-node-labels",
                value.as_sequence().unwrap().iter().map(text).collect::<Vec<_>>().join(",") + " ",
            ),
            "calculator" if value == "dominant" => {
                ("resource-calculator", "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator".into())
            }
            "labels" => {
                for (label, shares) in entries(value) {
                    set.insert(format!("{PREFIX}root.accessible-node-labels.{label}.capacity").into(), 100.into());
                    add_keys(shares, &format!("{path}accessible-node-labels.{label}."), set);
                }
                continue;
            }
            "queues" => {
                let path = if path.is_empty() { "root." } else { path };
                set.insert(format!("{PREFIX}{path}queues").into(), names().into());
                set.insert(format!("{PREFIX}{path}allow-zero-capacity-sum").into(), true.into());
                entries(value).for_each(|(name, queue)| add_keys(queue, &format!("{path}{name}."), set));
                continue;
            }
            _ => continue,
        };
        set.insert(format!("{PREFIX}{path}{key}").into(), written.into());
    }
}

/// Where `capacity` has no limit by default, YARN is given none.
fn keys_for(config: &Yaml, has_masters: bool) -> Mapping {
    let masters = ("maximum-am-resource-percent", if has_masters { "0.1" } else { "1000" });
    let unlimited = [("user-limit-factor", "-1"), ("global-queue-max-application", "10000"), masters];
    let mut set: Mapping =
        unlimited.into_iter().map(|(key, value)| (format!("{PREFIX}{key}").into(), value.into())).collect();
    for (bound, unset) in [("min", 1.0), ("max", 1e9)] {
        for (ours, theirs) in [("mem", "mb"), ("cpus", "vcores")] {
            let amount = config[format!("{bound}_allocation")].get(ours).map_or(unset, number);
            set.insert(format!("yarn.scheduler.{bound}imum-allocation-{theirs}").into(), (amount.ceil() as i64).into());
        }
    }
    set.insert("yarn.resourcemanager.scheduler.monitor.enable".into(), config["preemption"].is_mapping().into());
    let keys = [
        ("interval", "monitoring_interval"),
        ("wait", "max_wait_before_kill"),
        ("dead_zone", "max_ignored_over_capacity"),
        ("per_round", "total_preemption_per_round"),
        ("damping", "natural_termination_factor"),
    ];
    for (value, key) in keys.iter().filter_map(|(ours, theirs)| Some((config["preemption"].get(ours)?, theirs))) {
        set.insert(format!("{PREEMPTION}{key}").into(), number(value).to_string().into());
    }
    add_keys(config, "", &mut set);
    set
}

/// The specs of a file. Each case has its own `scheduler`, which may depend on its parameters.
pub fn translated(file: &Path) -> String {
    let (written, mut specs) = (std::fs::read_to_string(file).unwrap(), Vec::new());
    for document in serde_yaml::Deserializer::from_str(&written) {
        let mut spec = extended(Yaml::deserialize(document).unwrap(), file.parent().unwrap());
        let mut rows = spec["cases"].as_sequence().cloned().unwrap_or(vec![Mapping::new().into()]);
        for (name, values) in entries(&spec["matrix"]) {
            let with = |mut row: Yaml, value: &Yaml| (row[&name] = value.clone(), row).1;
            rows = rows
                .iter()
                .flat_map(|row| values.as_sequence().unwrap().iter().map(|value| with(row.clone(), value)))
                .collect();
        }
        let (config, used) = (
            spec["scheduler"]["capacity"].clone(),
            text(&spec["steps"]) + &text(&spec["cluster"]) + &text(&spec["name"]),
        );
        for row in &mut rows {
            row["keys"] = keys_for(&with_parameters(&config, row), used.contains("\"master\":")).into();
            row.as_mapping_mut()
                .unwrap()
                .retain(|name, _| name == "keys" || used.contains(&format!("<{}>", text(name))));
        }
        spec.as_mapping_mut().unwrap().remove("matrix");
        (spec["cases"], spec["scheduler"]) = (rows.into(), serde_yaml::from_str("yarn: {set: <keys>}").unwrap());
        specs.push(serde_yaml::to_string(&spec).unwrap());
    }
    specs.join("---\n")
}
