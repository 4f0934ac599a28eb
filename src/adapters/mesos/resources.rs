//! Resources on the wire, in both formats.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::wire::{Checked, Members};
use crate::adapters::numbers::{pool, rounded};
use crate::model::{Amount, Labels, Lot, Name, Pool, Ports, Reservation, Resources, Volume};

/// What a framework's capabilities make of the resources that it is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Format {
    pub multi_role: bool,
    pub refinement: bool,
}

pub(super) fn write(resources: &Pool, role: &str, format: Format) -> Vec<Json> {
    let mut written = Vec::new();
    for lot in resources.lots() {
        let scalars = lot.resources.scalars().filter(|(_, amount)| !amount.is_zero()).map(|(name, amount)| {
            json!({"name": name, "type": "SCALAR", "scalar": {"value": amount.milli() as f64 / 1000.0}})
        });
        let ranges: Vec<_> =
            lot.resources.ports.ranges().map(|it| json!({"begin": it.start(), "end": it.end()})).collect();
        let ports =
            (!ranges.is_empty()).then(|| json!({"name": "ports", "type": "RANGES", "ranges": {"range": ranges}}));
        for mut resource in scalars.chain(ports) {
            write_reservation(&mut resource, lot.reservation.as_deref(), format);
            if format.multi_role {
                resource["allocation_info"] = json!({"role": role});
            }
            if let Some(Volume { id, path, principal }) = lot.volume.as_deref() {
                let volume = json!({"container_path": path, "mode": "RW"});
                resource["disk"] = json!({"persistence": {"id": id, "principal": principal}, "volume": volume});
            }
            written.push(resource);
        }
    }
    written
}

fn write_reservation(resource: &mut Json, last: Option<&Reservation>, format: Format) {
    let details = |Reservation { principal, labels, .. }: &Reservation| {
        let labels: Vec<_> = labels.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
        json!({"principal": principal, "labels": (!labels.is_empty()).then(|| json!({"labels": labels}))})
    };
    if !format.refinement {
        resource["role"] = last.map_or("*", |last| &last.role).into();
        resource["reservation"] = last.filter(|last| !last.is_static).map(details).into();
        return;
    }
    let stack = std::iter::successors(last, |each| each.refines.as_deref()).map(|reservation| {
        let mut written = details(reservation);
        written["type"] = if reservation.is_static { "STATIC" } else { "DYNAMIC" }.into();
        written["role"] = reservation.role.as_str().into();
        written
    });
    resource["reservations"] = stack.collect::<Vec<_>>().into_iter().rev().collect();
}

pub(super) fn read(resources: &Json) -> Checked<Pool> {
    resources.items().iter().map(read_lot).collect::<Checked<_>>().and_then(pool)
}

fn read_lot(resource: &Json) -> Checked<Lot> {
    let name = resource["name"].text().unwrap_or_default();
    let lot = || match resource["disk"].given() {
        _ if name.is_empty() => Err("has no name".into()),
        _ if ["revocable", "shared", "provider_id"].iter().any(|key| resource.has(key)) => {
            Err("is revocable, shared or of a provider, and no offer has such".into())
        }
        Some(_) if name != "disk" => Err("has disk info".into()),
        disk => Ok(Lot {
            resources: read_amount(resource, &name)?,
            reservation: read_reservation(resource)?,
            volume: disk.map(read_volume).transpose()?,
        }),
    };
    lot().map_err(|cause: String| format!("the resource `{name}` {cause}"))
}

fn read_amount(resource: &Json, name: &Name) -> Checked<Resources> {
    let kind = resource["type"].as_str().unwrap_or_default();
    let range = |range: &Json| Some(range["begin"].as_u64()?..=range["end"].as_u64()?);
    match (kind, resource["scalar"]["value"].number(), resource["ranges"].given(), resource.has("set")) {
        ("SCALAR", Some(value), None, false) => scalar_named(name, value),
        ("RANGES", None, Some(ranges), false) if name == "ports" => {
            let ranges = ranges["range"].items().iter().filter_map(range).collect();
            ports(ranges).map(|ports| Resources { ports, ..Resources::default() })
        }
        ("RANGES", None, Some(_), false) | ("SET", None, None, true) => Err(format!("is in no offer as {kind}")),
        _ => Err(format!("is of the type {kind}, and does not have just the value of that type")),
    }
}

fn scalar_named(name: &Name, value: f64) -> Checked<Resources> {
    let amount = rounded(value).map_err(|cause| format!("is wrong: {cause}"))?;
    let mut resources = Resources::default();
    match name.as_str() {
        _ if value < 0.0 => return Err(format!("has the negative amount {value}")),
        _ if value == 0.0 => {}
        _ if amount == Amount::ZERO => return Err(format!("has the amount {value}, which rounds to 0")),
        "cpus" => resources.cpus = amount,
        "mem" => resources.mem = amount,
        "disk" => resources.disk = amount,
        "gpus" => resources.gpus = amount,
        _ => drop(resources.custom.insert(name.clone(), amount)),
    }
    Ok(resources)
}

fn ports(mut ranges: Vec<std::ops::RangeInclusive<u64>>) -> Checked<Ports> {
    ranges.sort_unstable_by_key(|range| *range.start());
    if ranges.iter().any(|range| range.is_empty()) {
        Err("has a range that ends before it begins".into())
    } else if ranges.windows(2).any(|pair| pair[1].start() <= pair[0].end()) {
        Err("has ranges that overlap".into())
    } else {
        Ok(ranges.into_iter().collect())
    }
}

fn read_reservation(resource: &Json) -> Checked<Option<Arc<Reservation>>> {
    const DEEPEST: usize = 64;
    let details = |info: &Json, role: Name, is_static| {
        let (principal, labels) = (info["principal"].text(), pairs(&info["labels"]["labels"], "key"));
        Reservation { role, is_static, principal, labels, refines: None }
    };
    let refined = |info: &Json| match (info["type"].as_str(), info["role"].text()) {
        (Some(kind @ ("STATIC" | "DYNAMIC")), Some(role)) => Ok(details(info, role, kind == "STATIC")),
        _ => Err("has a reservation with no type or no role"),
    };
    let mut stack = resource["reservations"].items().iter().map(refined).collect::<Result<Vec<_>, _>>()?;
    if stack.is_empty() {
        let role = resource["role"].text().unwrap_or("*".into());
        let dynamic = resource["reservation"].given().map(|info| details(info, role.clone(), false));
        stack.extend(dynamic.or((role != "*").then(|| Reservation { is_static: true, ..Reservation::new(role) })));
    }
    if stack.iter().any(|reservation| reservation.role == "*") {
        Err("is reserved for the role `*`".into())
    } else if stack.len() > DEEPEST {
        Err(format!("has more than the limit of {DEEPEST} reservations"))
    } else {
        Ok(stack.into_iter().fold(None, |refines, next| Some(Arc::new(Reservation { refines, ..next }))))
    }
}

/// Labels or environment variables, each of which has its name under this key.
pub(super) fn pairs(list: &Json, key: &str) -> Labels {
    list.items().iter().map(|pair| (pair[key].text().unwrap_or_default(), pair.id())).collect()
}

fn read_volume(disk: &Json) -> Checked<Arc<Volume>> {
    let (persistence, volume) = (&disk["persistence"], &disk["volume"]);
    match (persistence["id"].text(), volume["container_path"].text()) {
        _ if disk.has("source") => Err("has a disk source, and no offer has such".into()),
        (Some(id), Some(path)) if volume["mode"] == "RW" && !volume.has("host_path") => {
            Ok(Arc::new(Volume { id, path, principal: persistence["principal"].text() }))
        }
        _ => Err("needs both `persistence` and a `volume` with the mode RW and no `host_path`".into()),
    }
}
