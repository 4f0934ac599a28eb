//! Names with wildcards.

use std::fmt;

use wildmatch::WildMatchPattern;

use super::Name;

/// A name in which `*` stands for any text.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    text: Name,
    wild: Option<WildMatchPattern<'*', '\0'>>,
}

impl Pattern {
    pub(crate) fn new(text: impl Into<Name>) -> Self {
        let text = text.into();
        Self { wild: text.contains('*').then(|| WildMatchPattern::new(&text)), text }
    }

    pub(crate) fn text(&self) -> &Name {
        &self.text
    }

    pub(crate) fn is_wild(&self) -> bool {
        self.wild.is_some()
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        self.wild.as_ref().map_or_else(|| self.text == name, |wild| wild.matches(name))
    }

    /// The entries that match, found without visiting those that start differently.
    pub(crate) fn select<'a, V>(
        &'a self,
        sorted: &'a std::collections::BTreeMap<Name, V>,
    ) -> impl Iterator<Item = (&'a Name, &'a V)> {
        use std::ops::Bound::{Included, Unbounded};
        let prefix = self.text.split('*').next().unwrap_or_default();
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
