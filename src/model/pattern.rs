//! Names with wildcards.

use std::fmt;
use std::sync::{Arc, RwLock};

use wildmatch::WildMatchPattern;

use super::Name;

/// A name in which `*` stands for any text.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    text: Name,
    /// The length of the text before its first `*`.
    stem: usize,
    /// Set if anything follows that `*`.
    wild: Option<Box<WildMatchPattern<'*', '\0'>>>,
    group: Option<Members>,
}

/// The names in a group, which grows while a case is played.
pub(crate) type Members = Arc<RwLock<foldhash::HashSet<Name>>>;

impl Pattern {
    pub(crate) fn new(text: impl Into<Name>) -> Self {
        let text = text.into();
        let stem = text.bytes().position(|byte| byte == b'*').unwrap_or(text.len());
        Self { stem, wild: (stem + 1 < text.len()).then(|| Box::new(WildMatchPattern::new(&text))), text, group: None }
    }

    /// Makes a name stand for the members of a group too.
    pub(crate) fn add_group(&mut self, members: Members) {
        self.group = Some(members);
    }

    pub(crate) fn text(&self) -> &Name {
        &self.text
    }

    pub(crate) fn is_wild(&self) -> bool {
        self.stem < self.text.len() || self.group.is_some()
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        let fits_text = match &self.wild {
            Some(wild) => wild.matches(name),
            None if self.stem < self.text.len() => name.starts_with(&self.text[..self.stem]),
            None => self.text == name,
        };
        fits_text || self.group.as_ref().is_some_and(|members| members.read().is_ok_and(|it| it.contains(name)))
    }

    /// What every name that it matches starts with.
    pub(crate) fn prefix(&self) -> &str {
        if self.group.is_none() { &self.text[..self.stem] } else { "" }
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
