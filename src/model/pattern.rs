//! Names with wildcards.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, RwLock};

use wildmatch::WildMatchPattern;

use super::Name;

/// A name in which `*` stands for any text.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    text: Name,
    wild: Option<WildMatchPattern<'*', '\0'>>,
    group: Option<Members>,
}

/// The names in a group, which grows while a case is played.
pub(crate) type Members = Arc<RwLock<foldhash::HashSet<Name>>>;

impl Pattern {
    pub(crate) fn new(text: impl Into<Name>) -> Self {
        let text = text.into();
        Self { wild: text.contains('*').then(|| WildMatchPattern::new(&text)), text, group: None }
    }

    /// Makes a name stand for the members of a group too.
    pub(crate) fn add_group(&mut self, members: Members) {
        self.group = Some(members);
    }

    pub(crate) fn text(&self) -> &Name {
        &self.text
    }

    pub(crate) fn is_wild(&self) -> bool {
        self.wild.is_some() || self.group.is_some()
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        self.wild.as_ref().map_or_else(|| self.text == name, |wild| wild.matches(name))
            || self.group.as_ref().is_some_and(|members| members.read().is_ok_and(|it| it.contains(name)))
    }

    /// What every name that it matches starts with.
    pub(crate) fn prefix(&self) -> &str {
        self.text.split('*').next().filter(|_| self.group.is_none()).unwrap_or_default()
    }

    pub(crate) fn occurs_in<V>(&self, sorted: &BTreeMap<Name, V>) -> bool {
        self.select(sorted).next().is_some()
    }

    /// The entries that match, found without visiting those that start differently.
    pub(crate) fn select<'a, V>(&'a self, sorted: &'a BTreeMap<Name, V>) -> impl Iterator<Item = (&'a Name, &'a V)> {
        use std::ops::Bound::{Included, Unbounded};
        let prefix = self.prefix();
        let end = if self.is_wild() { Unbounded } else { Included(prefix) };
        sorted
            .range::<str, _>((Included(prefix), end))
            .take_while(move |(name, _)| name.starts_with(prefix))
            .filter(|(name, _)| self.matches(name))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Patterns with a value each, in which a name finds its own without trying those that start differently.
#[derive(Debug)]
pub(crate) struct PatternMap<V> {
    /// Each with its place in the order of inserting.
    by_prefix: foldhash::HashMap<Name, Vec<(usize, Pattern, V)>>,
    inserted: usize,
}

impl<V> Default for PatternMap<V> {
    fn default() -> Self {
        Self { by_prefix: Default::default(), inserted: 0 }
    }
}

impl<V> PatternMap<V> {
    pub(crate) fn insert(&mut self, pattern: Pattern, value: V) {
        self.inserted += 1;
        self.by_prefix.entry(pattern.prefix().into()).or_default().push((self.inserted, pattern, value));
    }

    /// The value of the last pattern that matches.
    pub(crate) fn get(&self, name: &str) -> Option<&V> {
        if self.inserted == 0 {
            return None;
        }
        let alike = (0..=name.len()).filter_map(|end| self.by_prefix.get(name.get(..end)?));
        let matching = alike.filter_map(|alike| alike.iter().rfind(|(_, pattern, _)| pattern.matches(name)));
        matching.max_by_key(|(place, ..)| *place).map(|(.., value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_pattern_that_matches_wins_however_it_starts() {
        let mut map = PatternMap::default();
        for text in ["w-1", "*", "w-*", "w-2", "*-3", "\u{e9}*", "w-2*"] {
            map.insert(Pattern::new(text), text);
        }
        let found = ["w-1", "w-2", "w-3", "db", "\u{e9}-3"].map(|name| map.get(name).copied());
        assert_eq!(found, ["w-*", "w-2*", "*-3", "*", "\u{e9}*"].map(Some));
    }
}
