//! Sums of resources, wide enough that no number of tasks overflows them.

use std::collections::BTreeMap;

use crate::{Amount, Name, Refusal, Resources};

/// Where memory is in a [`Pair`] or an [`Extent`].
pub const MEM: usize = 0;

/// Memory and cpus in an amount's smallest steps: all that enters shares and limits.
pub type Pair = [i128; 2];

/// Memory, cpus, disk and gpus in an amount's smallest steps: enough to rule most misfits out quickly.
pub type Extent = [i128; 4];

pub fn extent(resources: &Resources) -> Extent {
    [resources.mem, resources.cpus, resources.disk, resources.gpus].map(Amount::steps)
}

pub fn pair(extent: Extent) -> Pair {
    [extent[0], extent[1]]
}

pub fn covers(space: Extent, size: Extent) -> bool {
    space.iter().zip(size).all(|(space, size)| size <= *space)
}

/// `base` + `times` x `step`.
pub fn moved(base: Pair, times: i128, step: Pair) -> Pair {
    [base[0] + times * step[0], base[1] + times * step[1]]
}

pub fn overflow() -> Refusal {
    Refusal::new("overflow", format!("an amount would pass the limit of {}", Amount::MAX))
}

/// Signed amounts of every resource but ports, whose numbers do not add up over agents.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    common: [i128; 4],
    custom: BTreeMap<Name, i128>,
}

impl Tally {
    pub fn pair(&self) -> Pair {
        [self.common[0], self.common[1]]
    }

    /// Adds `other` so many times.
    pub fn add(&mut self, times: i128, other: &Self) {
        for (ours, theirs) in self.common.iter_mut().zip(other.common) {
            *ours += times * theirs;
        }
        for (name, amount) in &other.custom {
            *self.custom.entry(name.clone()).or_default() += times * amount;
        }
    }

    pub fn with(&self, times: i128, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.add(times, other);
        sum
    }

    /// Refuses to add `other` so many times if a sum would be too large. It reads only the resources that `other` has.
    pub fn check_room_for(&self, times: i128, other: &Self) -> Result<(), Refusal> {
        let custom = other.custom.iter().map(|(name, more)| (self.custom.get(name).copied().unwrap_or(0), *more));
        let mut sums = self.common.into_iter().zip(other.common).chain(custom).map(|(now, more)| now + times * more);
        if sums.all(|sum| Amount::from_steps(sum).is_some()) { Ok(()) } else { Err(overflow()) }
    }

    pub fn is_negative(&self) -> bool {
        self.common.iter().chain(self.custom.values()).any(|amount| *amount < 0)
    }

    /// The same, but of its custom resources it reads only those that `other` has.
    pub fn is_negative_in(&self, other: &Self) -> bool {
        self.common.iter().chain(other.custom.keys().filter_map(|name| self.custom.get(name))).any(|amount| *amount < 0)
    }

    /// Only the amounts that are below zero.
    pub fn shortfall(&self) -> Self {
        let custom = self.custom.iter().map(|(name, amount)| (name.clone(), *amount.min(&0))).collect();
        Self { common: self.common.map(|amount| amount.min(0)), custom }
    }

    pub fn resources(&self) -> Result<Resources, Refusal> {
        let narrow = |wide: i128| Amount::from_steps(wide).ok_or_else(overflow);
        let [mem, cpus, disk, gpus] = self.common;
        let mut resources = Resources::default();
        (resources.mem, resources.cpus) = (narrow(mem)?, narrow(cpus)?);
        (resources.disk, resources.gpus) = (narrow(disk)?, narrow(gpus)?);
        for (name, amount) in self.custom.iter().filter(|(_, amount)| **amount != 0) {
            resources.custom.insert(name.clone(), narrow(*amount)?);
        }
        Ok(resources)
    }
}

impl From<&Resources> for Tally {
    fn from(resources: &Resources) -> Self {
        let mut tally = Self { common: extent(resources), custom: BTreeMap::new() };
        tally.custom.extend(resources.custom.iter().map(|(name, amount)| (name.clone(), amount.steps())));
        tally
    }
}

impl From<Pair> for Tally {
    fn from([mem, cpus]: Pair) -> Self {
        Self { common: [mem, cpus, 0, 0], custom: BTreeMap::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Used,
    Pending,
    Reserved,
    AmUsed,
}

impl Counter {
    pub const ALL: [Self; 4] = [Self::Used, Self::Pending, Self::Reserved, Self::AmUsed];

    pub fn name(self) -> &'static str {
        ["used", "pending", "reserved", "am_used"][self as usize]
    }
}

/// A queue's four counters in one partition.
#[derive(Clone, Debug, Default)]
pub struct Ledger([Tally; 4]);

impl std::ops::Index<Counter> for Ledger {
    type Output = Tally;

    fn index(&self, counter: Counter) -> &Tally {
        &self.0[counter as usize]
    }
}

impl std::ops::IndexMut<Counter> for Ledger {
    fn index_mut(&mut self, counter: Counter) -> &mut Tally {
        &mut self.0[counter as usize]
    }
}
