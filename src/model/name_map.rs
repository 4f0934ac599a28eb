//! Values by name, which patterns can search.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Bound::{Included, Unbounded};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::{Name, Pattern};

/// Keeping names in order costs about as much as reading them all so many times.
const SCANS_BEFORE_SORTING: usize = 16;
/// So few names are read as fast as they are searched.
const FEW_NAMES: usize = 32;

/// A hash map that also keeps its names in order, but only once it has often been searched by prefix.
///
/// Entries stay where they were put, since those of one moment tend to be used together again.
#[derive(Debug)]
pub(crate) struct NameMap<V> {
    entries: Vec<Option<(Name, V)>>,
    /// The places of entries that were removed.
    gaps: Vec<u32>,
    table: HashTable<Slot>,
    hasher: RandomState,
    sorted: OnceLock<BTreeSet<Name>>,
    scans: AtomicUsize,
}

/// An entry's place and its hash, with which the table grows without reading any name.
#[derive(Clone, Copy, Debug)]
struct Slot {
    place: u32,
    hash: u32,
}

/// The table reads both ends of a hash.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn holds<V>(entries: &[Option<(Name, V)>], slot: &Slot, (name, hash): (&str, u32)) -> bool {
    slot.hash == hash && entries[slot.place as usize].as_ref().is_some_and(|(known, _)| known == name)
}

impl<V> NameMap<V> {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { entries: Vec::with_capacity(capacity), table: HashTable::with_capacity(capacity), ..Self::default() }
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.entries.reserve(more.saturating_sub(self.gaps.len()));
        self.table.reserve(more, |slot| widened(slot.hash));
    }

    pub(crate) fn len(&self) -> usize {
        self.table.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&V> {
        self.entry(name).map(|(_, value)| value)
    }

    pub(crate) fn get_mut(&mut self, name: &str) -> Option<&mut V> {
        let place = self.place_of(name)?;
        self.entries[place].as_mut().map(|(_, value)| value)
    }

    pub(crate) fn contains_key(&self, name: &str) -> bool {
        self.place_of(name).is_some()
    }

    pub(crate) fn insert(&mut self, name: Name, value: V) -> Option<V> {
        let hash = self.hash(&name);
        let is_it = |slot: &Slot| holds(&self.entries, slot, (&name, hash));
        let place = match self.table.entry(widened(hash), is_it, |slot| widened(slot.hash)) {
            Entry::Occupied(slot) => slot.get().place,
            Entry::Vacant(slot) => {
                self.sorted.get_mut().map(|sorted| sorted.insert(name.clone()));
                let place = self.gaps.pop().unwrap_or_else(|| {
                    self.entries.push(None);
                    self.entries.len() as u32 - 1
                });
                slot.insert(Slot { place, hash }).get().place
            }
        };
        self.entries[place as usize].replace((name, value)).map(|(_, earlier)| earlier)
    }

    pub(crate) fn remove(&mut self, name: &str) -> Option<V> {
        let hash = self.hash(name);
        let found = self.table.find_entry(widened(hash), |slot| holds(&self.entries, slot, (name, hash)));
        let (Slot { place, .. }, _) = found.ok()?.remove();
        let (_, value) = self.entries[place as usize].take()?;
        self.gaps.push(place);
        self.sorted.get_mut().map(|sorted| sorted.remove(name));
        // A large map that has run empty gives its memory back.
        if self.is_empty() && self.entries.len() > FEW_NAMES {
            *self = Self::default();
        }
        Some(value)
    }

    /// Every entry, in no particular order.
    pub(crate) fn unordered(&self) -> impl DoubleEndedIterator<Item = (&Name, &V)> {
        self.entries.iter().flatten().map(|(name, value)| (name, value))
    }

    /// Every entry, in order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Name, &V)> {
        self.keys().map(|name| (name, &self[name]))
    }

    /// Every name, in order.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &Name> {
        std::iter::once(self).flat_map(Self::sorted)
    }

    /// The entries that start with a prefix and pass a test, in order.
    pub(crate) fn starting_with<'a>(
        &'a self,
        prefix: &'a str,
        keep: impl Fn(&Name) -> bool + Copy,
    ) -> impl Iterator<Item = (&'a Name, &'a V)> {
        // Sorting what one scan finds costs several more.
        let sorted = self.sorted_if_worthwhile(4);
        let mut scanned = Vec::new();
        if sorted.is_none() {
            scanned.extend(self.scan(prefix).filter(|(name, _)| keep(name)));
            scanned.sort_unstable_by_key(|(name, _)| *name);
        }
        let searched = sorted.into_iter().flat_map(move |sorted| self.search(sorted, prefix));
        searched.filter(move |(name, _)| keep(name)).chain(scanned)
    }

    /// The entries that match, in order.
    pub(crate) fn select<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = (&'a Name, &'a V)> {
        let wild = pattern.is_wild().then(|| self.starting_with(pattern.prefix(), |name| pattern.matches(name)));
        self.named_by(pattern).into_iter().chain(wild.into_iter().flatten())
    }

    /// The entries that match, in no particular order.
    pub(crate) fn matching<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = (&'a Name, &'a V)> {
        let (sorted, is_scanned) = match pattern.is_wild().then(|| self.sorted_if_worthwhile(1)) {
            Some(sorted) => (sorted, sorted.is_none()),
            None => (None, false),
        };
        let searched = sorted.into_iter().flat_map(|sorted| self.search(sorted, pattern.prefix()));
        let scanned = is_scanned.then(|| self.scan(pattern.prefix())).into_iter().flatten();
        self.named_by(pattern).into_iter().chain(searched.chain(scanned).filter(|(name, _)| pattern.matches(name)))
    }

    pub(crate) fn has_match(&self, pattern: &Pattern) -> bool {
        self.matching(pattern).next().is_some()
    }

    /// The last name in order whose entry passes a test.
    pub(crate) fn last(&self, keep: impl Fn(&Name, &V) -> bool) -> Option<&Name> {
        match self.sorted_if_worthwhile(1) {
            Some(sorted) => sorted.iter().rfind(|name| keep(name, &self[*name])),
            None => self.unordered().rev().fold(None, |last, (name, value)| {
                if Some(name) > last && keep(name, value) { Some(name) } else { last }
            }),
        }
    }

    fn hash(&self, name: &str) -> u32 {
        self.hasher.hash_one(name) as u32
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        let hash = (!self.is_empty()).then(|| self.hash(name))?;
        let slot = self.table.find(widened(hash), |slot| holds(&self.entries, slot, (name, hash)))?;
        Some(slot.place as usize)
    }

    fn entry(&self, name: &str) -> Option<(&Name, &V)> {
        self.entries[self.place_of(name)?].as_ref().map(|(name, value)| (name, value))
    }

    fn named_by(&self, pattern: &Pattern) -> Option<(&Name, &V)> {
        if pattern.is_wild() { None } else { self.entry(pattern.text()) }
    }

    fn scan<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a Name, &'a V)> {
        self.unordered().filter(move |(name, _)| name.starts_with(prefix))
    }

    fn search<'a>(&'a self, sorted: &'a BTreeSet<Name>, prefix: &'a str) -> impl Iterator<Item = (&'a Name, &'a V)> {
        let from = sorted.range::<str, _>((Included(prefix), Unbounded));
        from.take_while(move |name| name.starts_with(prefix)).map(|name| (name, &self[name]))
    }

    fn sorted(&self) -> &BTreeSet<Name> {
        self.sorted.get_or_init(|| self.unordered().map(|(name, _)| name.clone()).collect())
    }

    /// `None` while scans have cost less than sorting would. The caller then makes so many more.
    fn sorted_if_worthwhile(&self, scans: usize) -> Option<&BTreeSet<Name>> {
        let is_due = || self.entries.len() > FEW_NAMES && self.scans.fetch_add(scans, Relaxed) >= SCANS_BEFORE_SORTING;
        self.sorted.get().or_else(|| is_due().then(|| self.sorted()))
    }
}

impl<V> Default for NameMap<V> {
    fn default() -> Self {
        let (entries, gaps, table, hasher, sorted, scans) = Default::default();
        Self { entries, gaps, table, hasher, sorted, scans }
    }
}

impl<V: Clone> Clone for NameMap<V> {
    fn clone(&self) -> Self {
        let (entries, gaps, table) = (self.entries.clone(), self.gaps.clone(), self.table.clone());
        Self { entries, gaps, table, hasher: self.hasher.clone(), ..Self::default() }
    }
}

impl FromIterator<Name> for NameMap<()> {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        let names = names.into_iter();
        let mut map = Self::with_capacity(names.size_hint().0);
        names.for_each(|name| _ = map.insert(name, ()));
        map
    }
}

impl<V> std::ops::Index<&Name> for NameMap<V> {
    type Output = V;

    fn index(&self, name: &Name) -> &V {
        self.get(name).expect("the name is in the map")
    }
}

#[test]
fn searches_agree_with_a_sorted_list_before_and_after_the_names_are_sorted() {
    let (mut map, mut list) = (NameMap::default(), BTreeSet::new());
    for turn in 0..300 {
        let [added, removed] = [turn * 37 % 211, turn * 11 % 53].map(|number| Name::from(format!("t-{number}")));
        assert_eq!(map.insert(added.clone(), ()).is_none(), list.insert(added));
        assert_eq!(map.remove(&removed).is_some(), list.remove(&removed));
        for pattern in ["t-1*", "*7", "t-74", "t-", "u*"].map(Pattern::new) {
            let expected: Vec<_> = list.iter().filter(|name| pattern.matches(name)).collect();
            assert!(map.select(&pattern).map(|(name, ())| name).eq(expected.iter().copied()));
            let mut unordered: Vec<_> = map.matching(&pattern).map(|(name, ())| name).collect();
            unordered.sort();
            assert_eq!(unordered, expected);
            assert_eq!(map.last(|name, ()| pattern.matches(name)), expected.last().copied());
        }
    }
    assert!(map.sorted.get().is_some());
}
