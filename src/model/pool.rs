//! Resources with an identity: unreserved, reserved, or made into a volume.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::lots::Lots;
use super::text::brief_list;
use super::{Labels, Name, Resources};

/// Whose resources are. Two reservations are the same only if every field agrees.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reservation {
    /// The role that the resources are kept for.
    pub role: Name,
    /// Whether it comes from the agent's configuration, so that no scheduler can undo it.
    #[serde(rename = "static")]
    pub is_static: bool,
    /// Who made it.
    pub principal: Option<Name>,
    /// What tells it from the role's other reservations.
    pub labels: Labels,
    /// The reservation for a parent role that this one narrows.
    pub refines: Option<Arc<Reservation>>,
}

impl Reservation {
    /// A dynamic reservation for a role, with no labels.
    pub fn new(role: impl Into<Name>) -> Self {
        Self { role: role.into(), ..Self::default() }
    }

    /// Adds a label.
    pub fn with_label(mut self, key: impl Into<Name>, value: impl Into<Name>) -> Self {
        self.labels.insert(key.into(), value.into());
        self
    }
}

/// A persistent volume on reserved disk.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Volume {
    /// Unique among a role's volumes on one agent.
    pub id: Name,
    /// Where a task sees it.
    pub path: Name,
    /// Who created it.
    pub principal: Option<Name>,
}

impl Volume {
    /// A volume that tasks see at `path`.
    pub fn new(id: impl Into<Name>, path: impl Into<Name>) -> Self {
        Self { id: id.into(), path: path.into(), principal: None }
    }
}

/// Resources that share one reservation and one volume, or have none.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lot {
    /// How much.
    pub resources: Resources,
    /// `None` if unreserved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reservation: Option<Arc<Reservation>>,
    /// The volume that this disk is. A volume can only be taken whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volume: Option<Arc<Volume>>,
}

impl Lot {
    /// Reserved resources.
    pub fn reserved(resources: Resources, reservation: impl Into<Arc<Reservation>>) -> Self {
        Self { resources, reservation: Some(reservation.into()), volume: None }
    }

    /// This disk as a volume.
    pub fn with_volume(self, volume: impl Into<Arc<Volume>>) -> Self {
        Self { volume: Some(volume.into()), ..self }
    }

    /// This volume as plain reserved disk: what destroying it leaves.
    pub fn without_volume(&self) -> Self {
        Self { volume: None, ..self.clone() }
    }

    /// These resources less their last reservation: what unreserving them leaves.
    pub(crate) fn without_reservation(&self) -> Self {
        let reservation = self.reservation.as_ref().and_then(|last| last.refines.clone());
        Self { resources: self.resources.clone(), reservation, volume: None }
    }

    /// Whether a scheduler or an operator reserved this, and so could unreserve it.
    pub fn is_dynamic(&self) -> bool {
        self.reservation.as_ref().is_some_and(|reservation| !reservation.is_static)
    }

    pub(super) fn covers(&self, part: &Self) -> bool {
        match self.volume {
            Some(_) => self.resources == part.resources,
            None => self.resources.contains(&part.resources),
        }
    }
}

impl From<Resources> for Lot {
    fn from(resources: Resources) -> Self {
        Self { resources, ..Self::default() }
    }
}

impl fmt::Display for Lot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.resources)?;
        if let Some(volume) = &self.volume {
            write!(f, " as volume {}", volume.id)?;
        }
        if let Some(reservation) = &self.reservation {
            let how = if reservation.is_static { "statically " } else { "" };
            write!(f, " {how}reserved for {}", reservation.role)?;
            let principal = reservation.principal.iter().map(|name| format!("by {name}"));
            let labels = reservation.labels.iter().map(|(key, value)| format!("{key}={value}"));
            let details = brief_list(principal.chain(labels));
            if !details.is_empty() {
                write!(f, " ({details})")?;
            }
        }
        Ok(())
    }
}

/// Lots that add and subtract as a master's resources do: unreserved never stands in for reserved. A clone is
/// cheap, since it shares its lots until either pool changes.
///
/// ```
/// use schedspec::{Lot, Pool, Reservation, Resources};
///
/// let mut pool = Pool::from(Resources::new(4, 1024));
/// assert!(!pool.take(&Lot::reserved(Resources::new(1, 0), Reservation::new("test"))));
/// assert!(pool.take(&Resources::new(1, 0).into()));
/// assert_eq!(pool.unreserved(), Resources::new(3, 1024));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Lot>")]
pub struct Pool(Lots);

impl Pool {
    /// Whether there is nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The lots, in order of their reservations and volumes, which no two have the same. What is unreserved comes first.
    pub fn lots(&self) -> &[Lot] {
        self.0.as_slice()
    }

    /// The part that is reserved for nobody.
    pub fn unreserved(&self) -> Resources {
        let unreserved = self.lots().first().filter(|lot| lot.reservation.is_none() && lot.volume.is_none());
        unreserved.map(|lot| lot.resources.clone()).unwrap_or_default()
    }

    /// The sum of its lots that are reserved.
    pub(crate) fn reserved(&self) -> Resources {
        let mut reserved = Resources::default();
        self.lots().iter().filter(|lot| lot.reservation.is_some()).for_each(|lot| reserved += &lot.resources);
        reserved
    }

    /// Everything, whatever it is reserved for. A sum too large to hold stops at the largest amount.
    pub fn total(&self) -> Resources {
        let mut total = self.lots().first().map(|lot| lot.resources.clone()).unwrap_or_default();
        self.lots().iter().skip(1).for_each(|lot| total.saturating_add(&lot.resources));
        total
    }

    /// Adds a lot.
    pub fn add(&mut self, lot: Lot) {
        if !lot.resources.is_empty() {
            self.0.add(&lot);
        }
    }

    /// Adds all of `other`.
    pub(crate) fn merge(&mut self, other: Self) {
        if self.is_empty() { *self = other } else { self.add_all(&other) }
    }

    /// Adds a copy of `other`.
    pub(crate) fn add_all(&mut self, other: &Self) {
        other.lots().iter().for_each(|lot| self.0.add(lot));
    }

    /// Whether the lot could be taken.
    pub fn has(&self, lot: &Lot) -> bool {
        lot.resources.is_empty() || self.like(lot).is_some_and(|ours| ours.covers(lot))
    }

    /// Whether all of `other` could be taken.
    pub fn contains(&self, other: &Self) -> bool {
        self.0.is_shared_with(&other.0) || other.lots().iter().all(|lot| self.has(lot))
    }

    /// Removes the lot if all of it is there, and says whether it was.
    pub fn take(&mut self, lot: &Lot) -> bool {
        self.0.take(lot) || lot.resources.is_empty()
    }

    /// Removes `other` if all of it is there, and says whether it was.
    pub(crate) fn take_all(&mut self, other: &Self) -> bool {
        if self.0.is_shared_with(&other.0) {
            *self = Self::default();
            return true;
        }
        self.contains(other) && other.lots().iter().all(|lot| self.take(lot))
    }

    /// What is left without as much of `taken` as there is.
    pub(crate) fn without(&self, taken: &Self) -> Self {
        let less = |lot: &Lot| match taken.like(lot) {
            Some(other) => Lot { resources: lot.resources.without(&other.resources), ..lot.clone() },
            None => lot.clone(),
        };
        self.lots().iter().map(less).collect()
    }

    /// Its lot with the same reservation and volume as this one.
    pub(crate) fn like(&self, lot: &Lot) -> Option<&Lot> {
        self.0.like(lot)
    }
}

impl Extend<Lot> for Pool {
    fn extend<I: IntoIterator<Item = Lot>>(&mut self, lots: I) {
        lots.into_iter().for_each(|lot| self.add(lot));
    }
}

impl FromIterator<Lot> for Pool {
    fn from_iter<I: IntoIterator<Item = Lot>>(lots: I) -> Self {
        let mut pool = Self::default();
        pool.extend(lots);
        pool
    }
}

impl IntoIterator for Pool {
    type Item = Lot;
    type IntoIter = std::vec::IntoIter<Lot>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from(self.lots()).into_iter()
    }
}

impl From<Vec<Lot>> for Pool {
    fn from(lots: Vec<Lot>) -> Self {
        lots.into_iter().collect()
    }
}

impl From<Lot> for Pool {
    fn from(lot: Lot) -> Self {
        Self::from_iter([lot])
    }
}

impl From<Resources> for Pool {
    fn from(resources: Resources) -> Self {
        Lot::from(resources).into()
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.is_empty() {
            true => f.write_str("nothing"),
            false => f.write_str(&brief_list(self.lots())),
        }
    }
}
