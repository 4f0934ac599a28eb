//! Amounts of everything that an agent has.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{AddAssign, SubAssign};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Amount, Cpus, Name, Ports, Size};

/// Amounts of cpus, memory, disk and the rest. What is not given is zero.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("format" = "resources"))]
pub struct Resources {
    /// Cores: `0.5` or `500m`.
    #[serde(deserialize_with = "cpus", skip_serializing_if = "Amount::is_zero")]
    #[schemars(with = "Cpus")]
    pub cpus: Amount,
    /// Memory in MiB: `512` or `4GiB`.
    #[serde(deserialize_with = "size", skip_serializing_if = "Amount::is_zero")]
    #[schemars(with = "Size")]
    pub mem: Amount,
    /// Disk in MiB: `512` or `4GiB`.
    #[serde(deserialize_with = "size", skip_serializing_if = "Amount::is_zero")]
    #[schemars(with = "Size")]
    pub disk: Amount,
    /// GPUs.
    #[serde(skip_serializing_if = "Amount::is_zero")]
    pub gpus: Amount,
    /// Ports: `8080`, `31000-31009` or a list of those.
    #[serde(skip_serializing_if = "Ports::is_empty")]
    pub ports: Ports,
    /// Any other resource, by name: `{fpga: 2}`.
    #[serde(deserialize_with = "without_zeros", skip_serializing_if = "BTreeMap::is_empty")]
    pub custom: BTreeMap<Name, Amount>,
}

fn cpus<'de, D: Deserializer<'de>>(from: D) -> Result<Amount, D::Error> {
    Ok(Cpus::deserialize(from)?.0)
}

fn size<'de, D: Deserializer<'de>>(from: D) -> Result<Amount, D::Error> {
    Ok(Size::deserialize(from)?.0)
}

fn without_zeros<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<Name, Amount>, D::Error> {
    let mut custom = BTreeMap::<Name, Amount>::deserialize(from)?;
    custom.retain(|_, amount| !amount.is_zero());
    Ok(custom)
}

impl Resources {
    /// The keys under which a spec writes resources.
    pub(crate) const KEYS: [&str; 6] = ["cpus", "mem", "disk", "gpus", "ports", "custom"];

    /// Whole cpus and MiB of memory.
    pub fn new(cpus: i32, mem: i32) -> Self {
        Self { cpus: Amount::whole(cpus), mem: Amount::whole(mem), ..Self::default() }
    }

    /// Whether there is nothing.
    pub fn is_empty(&self) -> bool {
        [self.cpus, self.mem, self.disk, self.gpus] == [Amount::ZERO; 4]
            && self.ports.is_empty()
            && self.custom.values().all(Amount::is_zero)
    }

    /// Whether any amount is below zero.
    pub fn is_negative(&self) -> bool {
        self.scalars().any(|(_, amount)| amount < Amount::ZERO)
    }

    /// Whether `other` fits in these, in every resource.
    pub fn contains(&self, other: &Self) -> bool {
        other.cpus <= self.cpus
            && other.mem <= self.mem
            && other.disk <= self.disk
            && other.gpus <= self.gpus
            && self.ports.contains(&other.ports)
            && other.custom.iter().all(|(name, amount)| *amount <= self.get(name))
    }

    /// The amount of `cpus`, `mem`, `disk`, `gpus` or a custom resource.
    pub fn get(&self, name: &str) -> Amount {
        match name {
            "cpus" => self.cpus,
            "mem" => self.mem,
            "disk" => self.disk,
            "gpus" => self.gpus,
            _ => self.custom.get(name).copied().unwrap_or_default(),
        }
    }

    /// Every resource but ports, by name.
    pub fn scalars(&self) -> impl Iterator<Item = (&str, Amount)> {
        let common = [("cpus", self.cpus), ("mem", self.mem), ("disk", self.disk), ("gpus", self.gpus)];
        common.into_iter().chain(self.custom.iter().map(|(name, amount)| (name.as_str(), *amount)))
    }

    /// The sum, or `None` on overflow.
    pub fn checked_add(&self, other: &Self) -> Option<Self> {
        let fits = other.scalars().all(|(name, amount)| self.get(name).checked_add(amount).is_some());
        fits.then(|| {
            let mut sum = self.clone();
            sum += other;
            sum
        })
    }

    /// Adds `other`, stopping at the largest amount.
    pub(crate) fn saturating_add(&mut self, other: &Self) {
        self.combine(other, Amount::saturating_add);
        self.ports.add(&other.ports);
    }

    /// What is left without as much of `taken` as there is.
    pub(crate) fn without(&self, taken: &Self) -> Self {
        let mut left = self.clone();
        left.combine(taken, |ours, theirs| Amount::ZERO.max(ours - theirs));
        left.ports.remove(&taken.ports);
        left
    }

    /// Sets the resource under one of a spec's keys, or a custom one, to nothing.
    pub(crate) fn clear(&mut self, name: &str) {
        match name {
            "cpus" => self.cpus = Amount::ZERO,
            "mem" => self.mem = Amount::ZERO,
            "disk" => self.disk = Amount::ZERO,
            "gpus" => self.gpus = Amount::ZERO,
            "ports" => self.ports = Ports::default(),
            _ => drop(self.custom.remove(name)),
        }
    }

    /// Changes each amount, but not the ports.
    pub(crate) fn combine(&mut self, other: &Self, apply: fn(Amount, Amount) -> Amount) {
        self.cpus = apply(self.cpus, other.cpus);
        self.mem = apply(self.mem, other.mem);
        self.disk = apply(self.disk, other.disk);
        self.gpus = apply(self.gpus, other.gpus);
        for (name, amount) in &other.custom {
            match apply(self.custom.get(name).copied().unwrap_or_default(), *amount) {
                Amount::ZERO => self.custom.remove(name),
                result => self.custom.insert(name.clone(), result),
            };
        }
    }
}

impl AddAssign<&Self> for Resources {
    fn add_assign(&mut self, other: &Self) {
        self.combine(other, |ours, theirs| ours + theirs);
        self.ports.add(&other.ports);
    }
}

impl SubAssign<&Self> for Resources {
    fn sub_assign(&mut self, other: &Self) {
        self.combine(other, |ours, theirs| ours - theirs);
        self.ports.remove(&other.ports);
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let scalar = |(name, amount)| match name {
            "mem" | "disk" => format!("{name}: {}", Size(amount)),
            _ => format!("{name}: {amount}"),
        };
        let mut parts: Vec<_> = self.scalars().filter(|(_, amount)| !amount.is_zero()).map(scalar).collect();
        if !self.ports.is_empty() {
            parts.push(format!("ports: [{}]", self.ports));
        }
        write!(f, "{{{}}}", parts.join(", "))
    }
}

impl fmt::Debug for Resources {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
