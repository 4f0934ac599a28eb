//! Kubernetes' quantities, and what a pod needs in all.

use std::collections::BTreeMap;

use num_rational::Ratio;
use num_traits::CheckedMul;
use serde_json::Value as Json;

use super::Fields;
use crate::model::text::number_and_unit;
use crate::model::{Amount, Resources};

const GPUS: &str = "nvidia.com/gpu";
const DISK: &str = "ephemeral-storage";
/// In thousandths: more than any machine has of bytes, and little enough to add up.
const LARGEST: i128 = 9_000_000_000_000_000_000_000;

/// Thousandths of each resource, by its name in Kubernetes.
pub(crate) type Quantities = BTreeMap<String, i128>;

/// A quantity in thousandths, rounded up as Kubernetes does.
pub(crate) fn thousandths(text: &str) -> Result<i128, String> {
    let invalid = || format!("`{text}` is not a Kubernetes quantity, such as `500m`, `1.5`, `128Mi` or `1G`");
    let (number, unit) = number_and_unit(text).ok().filter(|_| !text.contains([' ', '_'])).ok_or_else(invalid)?;
    let place = |units: &[&str]| units.iter().position(|known| *known == unit).map(|place| place as i32);
    let decimal =
        place(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]).map(|it| Ratio::from_integer(1000i128).pow(it - 2));
    let binary =
        place(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|it| Ratio::from_integer(1024i128).pow(it + 1) * 1000);
    let amount = number.checked_mul(&decimal.or(binary).ok_or_else(invalid)?).map(|it| it.ceil().to_integer());
    amount.filter(|it| it.abs() <= LARGEST).ok_or_else(|| format!("`{text}` is too large"))
}

/// A quantity that has been checked, or zero.
pub(crate) fn amount(quantity: &Json) -> i128 {
    thousandths(quantity.text()).unwrap_or_default()
}

pub(crate) fn quantities(map: &Json) -> Quantities {
    map.entries().map(|(name, quantity)| (name.clone(), amount(quantity))).collect()
}

fn combine(all: &mut Quantities, more: &Quantities, apply: fn(i128, i128) -> i128) {
    for (name, amount) in more {
        let ours = all.entry(name.clone()).or_default();
        *ours = apply(*ours, *amount);
    }
}

/// The greater of a pod's containers with its sidecars, and each init container with the sidecars before it.
/// `side` is `requests` or `limits`.
pub(crate) fn of_pod(spec: &Json, side: &str) -> Quantities {
    let of = |holder: &Json| quantities(&holder["resources"][side]);
    let (mut running, mut peak, sum) = (Quantities::new(), Quantities::new(), |a, b| a + b);
    for container in spec["initContainers"].items() {
        let mut during = running.clone();
        combine(&mut during, &of(container), sum);
        combine(&mut peak, &during, i128::max);
        if container["restartPolicy"] == "Always" {
            running = during;
        }
    }
    spec["containers"].items().iter().for_each(|container| combine(&mut running, &of(container), sum));
    combine(&mut running, &peak, i128::max);
    running.extend(of(spec));
    combine(&mut running, &quantities(&spec["overhead"]), sum);
    running
}

pub(crate) fn to_resources(quantities: &Quantities) -> Resources {
    let narrow = |wide: i128| wide.clamp(0, i128::from(i64::MAX >> 8)) as i64;
    let mut resources = Resources::default();
    for (name, milli) in quantities.iter().filter(|(_, milli)| **milli > 0) {
        let (plain, size) = (Amount::from_milli(narrow(*milli)), Amount::from_bytes(narrow((milli + 999) / 1000)));
        match name.as_str() {
            "cpu" => resources.cpus = plain,
            "memory" => resources.mem = size,
            DISK => resources.disk = size,
            GPUS => resources.gpus = plain,
            "pods" => {}
            other => drop(resources.custom.insert(other.into(), plain)),
        }
    }
    resources
}

pub(crate) fn from_resources(resources: &Resources) -> Json {
    let bytes = |size: Amount| (size.steps() as u128).div_ceil(Amount::from_bytes(1).steps() as u128).to_string();
    let entry = |(name, amount): (&str, Amount)| match name {
        "cpus" => ("cpu".to_owned(), amount.to_string()),
        "mem" => ("memory".into(), bytes(amount)),
        "disk" => (DISK.into(), bytes(amount)),
        "gpus" => (GPUS.into(), amount.to_string()),
        other => (other.into(), amount.to_string()),
    };
    resources.scalars().filter(|(_, amount)| *amount > Amount::ZERO).map(entry).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn units_are_those_of_kubernetes_and_tell_case() {
        let valid = [
            ("1G", 1_000_000_000_000),
            ("1Ki", 1_024_000),
            ("1k", 1_000_000),
            ("129e6", 129_000_000_000),
            ("100m", 100),
            ("0.0001", 1),
        ];
        valid.into_iter().for_each(|(text, milli)| assert_eq!(thousandths(text), Ok(milli), "{text}"));
        for text in ["1GB", "1GiB", "1gi", "1K", "1 Gi", "1_000", "", "lots", "99Ei"] {
            assert!(thousandths(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_init_container_runs_beside_the_sidecars_before_it() {
        let cpus = |amount: &str| json!({"requests": {"cpu": amount}});
        let init = json!([{"resources": cpus("1"), "restartPolicy": "Always"}, {"resources": cpus("2.5")}]);
        let spec = json!({"initContainers": init, "containers": [{"resources": cpus("1")}], "overhead": {"cpu": "1m"}});
        assert_eq!(of_pod(&spec, "requests")["cpu"], 3501);
    }
}
