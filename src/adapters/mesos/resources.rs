//! Resources on the wire, in both formats.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::json::{Field, Parsed};
use crate::adapters::numbers::{pool, rounded};
use crate::model::{Amount, Labels, Lot, Name, Pool, Ports, Reservation, Resources, Volume};

/// What a framework's capabilities make of the resources that it is sent.
#[derive(Clone, Copy, Default)]
pub(super) struct Format {
    pub multi_role: bool,
    pub refinement: bool,
}

/// What parses, but a master's validation may refuse.
pub(super) type Checked<T> = Result<T, String>;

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

pub(super) fn read(owner: &Field, key: &str) -> Parsed<Checked<Pool>> {
    Ok(owner.each(key, read_lot)?.into_iter().collect::<Checked<_>>().and_then(pool))
}

fn read_lot(field: &Field) -> Parsed<Checked<Lot>> {
    let name = field.required("name")?.text()?;
    let (amount, reservation) = (read_amount(field, &name)?, read_reservation(field)?);
    let volume = field.maybe("disk", read_volume)?;
    let unmodelled = [field.has("revocable")?, field.has("shared")?, field.has("provider_id")?].contains(&true);
    let lot = || match volume {
        _ if name.is_empty() => Err("has no name".into()),
        _ if unmodelled => Err("is revocable, shared or of a provider, and no offer has such".into()),
        Some(_) if name != "disk" => Err("has disk info".into()),
        _ => Ok(Lot { resources: amount?, reservation: reservation?, volume: volume.transpose()?.flatten() }),
    };
    Ok(lot().map_err(|cause: String| format!("the resource `{name}` {cause}")))
}

fn read_amount(field: &Field, name: &Name) -> Parsed<Checked<Resources>> {
    let kind = field.required("type")?.one_of(&["SCALAR", "RANGES", "SET", "TEXT"])?;
    let scalar = field.maybe("scalar", |scalar| scalar.required("value")?.number())?;
    let range = |range: &Field| Ok(range.required("begin")?.whole()?..=range.required("end")?.whole()?);
    let ranges = field.maybe("ranges", |ranges| ranges.each("range", range))?;
    Ok(match (kind, scalar, ranges, field.has("set")?) {
        ("SCALAR", Some(value), None, false) => scalar_named(name, value),
        ("RANGES", None, Some(ranges), false) if name == "ports" => {
            ports(ranges).map(|ports| Resources { ports, ..Resources::default() })
        }
        ("RANGES", None, Some(_), false) | ("SET", None, None, true) => Err(format!("is in no offer as {kind}")),
        _ => Err(format!("is of the type {kind}, and does not have just the value of that type")),
    })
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

fn read_reservation(field: &Field) -> Parsed<Checked<Option<Arc<Reservation>>>> {
    const DEEPEST: usize = 64;
    let details = |info: &Field, role: Name, is_static| {
        let (principal, labels) = (info.maybe("principal", Field::text)?, pairs(info, ["labels", "labels", "key"])?);
        Ok(Reservation { role, is_static, principal, labels, refines: None })
    };
    let mut stack = field.each("reservations", |info| {
        let is_static = info.required("type")?.one_of(&["STATIC", "DYNAMIC"])? == "STATIC";
        details(info, info.required("role")?.text()?, is_static)
    })?;
    if stack.is_empty() {
        let role = field.maybe("role", Field::text)?.unwrap_or("*".into());
        let dynamic = field.maybe("reservation", |info| details(info, role.clone(), false))?;
        stack.extend(dynamic.or((role != "*").then(|| Reservation { is_static: true, ..Reservation::new(role) })));
    }
    Ok(if stack.iter().any(|reservation| reservation.role == "*") {
        Err("is reserved for the role `*`".into())
    } else if stack.len() > DEEPEST {
        Err(format!("has more than the limit of {DEEPEST} reservations"))
    } else {
        Ok(stack.into_iter().fold(None, |refines, next| Some(Arc::new(Reservation { refines, ..next }))))
    })
}

/// Labels or environment variables, given the keys of their holder, their list and each one's name.
pub(super) fn pairs(owner: &Field, [holder, list, name]: [&str; 3]) -> Parsed<Labels> {
    let pair = |pair: &Field| Ok((pair.required(name)?.text()?, pair.maybe("value", Field::text)?.unwrap_or_default()));
    Ok(owner.maybe(holder, |holder| holder.each(list, pair))?.into_iter().flatten().collect())
}

fn read_volume(disk: &Field) -> Parsed<Checked<Option<Arc<Volume>>>> {
    let persistence =
        disk.maybe("persistence", |it| Ok((it.required("id")?.text()?, it.maybe("principal", Field::text)?)))?;
    let volume = disk.maybe("volume", |volume| {
        let is_plain = volume.required("mode")?.one_of(&["RW", "RO"])? == "RW" && !volume.has("host_path")?;
        Ok((volume.required("container_path")?.text()?, is_plain))
    })?;
    Ok(match (persistence, volume) {
        _ if disk.has("source")? => Err("has a disk source, and no offer has such".into()),
        (None, None) => Ok(None),
        (Some((id, principal)), Some((path, true))) => Ok(Some(Arc::new(Volume { id, path, principal }))),
        _ => Err("needs both `persistence` and a `volume` with the mode RW and no `host_path`".into()),
    })
}
