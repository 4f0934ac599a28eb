//! The lots of a pool, in order of their reservations and volumes.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use ecow::EcoVec;

use super::{Lot, Reservation, Volume};

/// A list becomes a tree when a change would move more of its lots than this.
const MOST_MOVED: usize = 64;

/// What no two lots of a pool have in common.
pub(crate) type Identity = (Option<Arc<Reservation>>, Option<Arc<Volume>>);

impl Lot {
    pub(crate) fn identity(&self) -> Identity {
        (self.reservation.clone(), self.volume.clone())
    }
}

/// A clone shares its lots until either changes.
#[derive(Clone)]
pub(super) enum Lots {
    List(EcoVec<Lot>),
    /// It is never empty.
    Tree(Arc<Tree>),
}

pub(super) struct Tree {
    lots: BTreeMap<Identity, Lot>,
    /// The same lots, if they have been read in a row since the last change.
    list: OnceLock<Vec<Lot>>,
}

/// A tree is cloned only to be changed, so its list is left behind.
impl Clone for Tree {
    fn clone(&self) -> Self {
        Self { lots: self.lots.clone(), list: OnceLock::new() }
    }
}

impl Default for Lots {
    fn default() -> Self {
        Self::List(EcoVec::new())
    }
}

fn position(list: &[Lot], lot: &Lot) -> Result<usize, usize> {
    // Lots that are alike mostly share one allocation, which saves comparing their labels.
    fn compare<T: Ord>(ours: &Option<Arc<T>>, theirs: &Option<Arc<T>>) -> Ordering {
        if ours.as_ref().map(Arc::as_ptr) == theirs.as_ref().map(Arc::as_ptr) {
            Ordering::Equal
        } else {
            ours.cmp(theirs)
        }
    }
    list.binary_search_by(|ours| {
        compare(&ours.reservation, &lot.reservation).then_with(|| compare(&ours.volume, &lot.volume))
    })
}

impl Lots {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Self::List(list) if list.is_empty())
    }

    #[inline]
    pub(super) fn as_slice(&self) -> &[Lot] {
        match self {
            Self::List(list) => list,
            Self::Tree(tree) => tree.list.get_or_init(|| tree.lots.values().cloned().collect()),
        }
    }

    /// Whether `other` is an unchanged clone, as an offer that comes back is.
    pub(super) fn is_shared_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(ours), Self::List(theirs)) => std::ptr::eq(ours.as_slice(), theirs.as_slice()),
            (Self::Tree(ours), Self::Tree(theirs)) => Arc::ptr_eq(ours, theirs),
            _ => false,
        }
    }

    /// The lot with the same reservation and volume as this one.
    pub(super) fn like(&self, lot: &Lot) -> Option<&Lot> {
        match self {
            Self::List(list) => position(list, lot).ok().map(|at| &list[at]),
            Self::Tree(tree) => tree.lots.get(&lot.identity()),
        }
    }

    pub(super) fn add(&mut self, lot: &Lot) {
        if let Self::List(list) = self {
            match position(list, lot) {
                Ok(at) => return list.make_mut()[at].resources += &lot.resources,
                // Most pools hold one lot, and a large cluster holds very many pools.
                Err(_) if list.capacity() == 0 => return *list = [lot.clone()].into(),
                Err(at) if list.len() - at <= MOST_MOVED => return list.insert(at, lot.clone()),
                Err(_) => {}
            }
        }
        let entry = self.tree_mut().entry(lot.identity());
        entry.and_modify(|ours| ours.resources += &lot.resources).or_insert_with(|| lot.clone());
    }

    /// Removes the lot if all of it is there, and says whether it was.
    pub(super) fn take(&mut self, lot: &Lot) -> bool {
        if let Self::List(list) = self {
            let Some(at) = position(list, lot).ok().filter(|at| list[*at].covers(lot)) else { return false };
            if list.len() - at <= MOST_MOVED || list[at].resources != lot.resources {
                let left = &mut list.make_mut()[at].resources;
                *left -= &lot.resources;
                if left.is_empty() {
                    list.remove(at);
                }
                return true;
            }
        } else if !self.like(lot).is_some_and(|ours| ours.covers(lot)) {
            return false;
        }
        let tree = self.tree_mut();
        if let std::collections::btree_map::Entry::Occupied(mut ours) = tree.entry(lot.identity()) {
            ours.get_mut().resources -= &lot.resources;
            if ours.get().resources.is_empty() {
                ours.remove();
            }
        }
        if tree.is_empty() {
            *self = Self::default();
        }
        true
    }

    #[cold]
    fn tree_mut(&mut self) -> &mut BTreeMap<Identity, Lot> {
        match self {
            Self::List(list) => {
                let lots = list.iter().map(|lot| (lot.identity(), lot.clone())).collect();
                *self = Self::Tree(Arc::new(Tree { lots, list: OnceLock::new() }));
                self.tree_mut()
            }
            Self::Tree(tree) => {
                let tree = Arc::make_mut(tree);
                tree.list.take();
                &mut tree.lots
            }
        }
    }
}

impl PartialEq for Lots {
    fn eq(&self, other: &Self) -> bool {
        self.as_slice() == other.as_slice()
    }
}

impl Eq for Lots {}

impl std::fmt::Debug for Lots {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.as_slice().fmt(f)
    }
}

impl serde::Serialize for Lots {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.as_slice().serialize(to)
    }
}

#[test]
fn a_tree_holds_what_a_list_does() {
    let lot =
        |number: usize, cpus| Lot::reserved(super::Resources::new(cpus, 0), Reservation::new(format!("{number:03}")));
    let (mut list, mut tree) = (Lots::default(), Lots::default());
    (0..200).for_each(|number| list.add(&lot(number, 2)));
    (0..400).rev().for_each(|number| tree.add(&lot(number % 200, 1)));
    assert!(matches!((&list, &tree), (Lots::List(_), Lots::Tree(_))));
    let before = tree.clone();
    for number in 0..200 {
        assert_eq!(list, tree);
        for lots in [&mut list, &mut tree] {
            assert_eq!([3, 1, 1, 1].map(|cpus| lots.take(&lot(number, cpus))), [false, true, true, false]);
        }
    }
    assert!(list.is_empty() && tree.is_empty());
    assert_eq!(before.as_slice().len(), 200);
}
