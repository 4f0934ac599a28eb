//! Choosing which of a suite's cases to run.

use std::iter::Peekable;
use std::str::{FromStr, SplitWhitespace};

use super::Suite;
use super::all_skipped;
use crate::model::Name;
use crate::play::Case;
use crate::play::is_tag;
use crate::spec::Diagnostic;

const DEEPEST: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    /// A case runs if its id holds any of these.
    pub filters: Vec<String>,
    /// A case runs if its tags satisfy any of these.
    pub tags: Vec<Tags>,
    pub shard: Option<Shard>,
    /// Whether a skipped case counts as selected, as it does for `check`.
    pub counts_skipped: bool,
}

impl Selection {
    /// Takes the other cases out, and returns them. Matching nothing is an error, though a shard may be empty.
    pub(crate) fn apply(&self, suite: &mut Suite) -> Vec<Case> {
        let mut errors = self.typos(&suite.cases);
        if errors.is_empty() && !suite.cases.is_empty() && !suite.cases.iter().any(|case| self.matches(case)) {
            errors.push(Diagnostic::new("the selection matches no case"));
        }
        if errors.is_empty() && suite.errors.is_empty() && !self.counts_skipped {
            errors.extend(all_skipped(suite.cases.iter().filter(|case| self.matches(case))));
        }
        errors.extend(suite.idle_assignments(|case| self.matches(case)));
        suite.errors.extend(errors);
        let is_selected = |case: &Case| self.matches(case) && self.shard.is_none_or(|shard| shard.holds(case));
        suite.cases.extract_if(.., |case| !is_selected(case)).collect()
    }

    fn matches(&self, case: &Case) -> bool {
        (self.filters.is_empty() || self.filters.iter().any(|filter| case.id.contains(filter)))
            && (self.tags.is_empty() || self.tags.iter().any(|tags| tags.hold(&case.tags)))
    }

    /// Filters and tags that ask for cases and find none, which a match beside them would hide.
    fn typos(&self, cases: &[Case]) -> Vec<Diagnostic> {
        let idle = self.filters.iter().filter(|filter| !cases.iter().any(|case| case.id.contains(*filter)));
        let mut errors: Vec<_> =
            idle.map(|filter| Diagnostic::new(format!("the filter `{filter}` matches no case"))).collect();
        for tag in self.tags.iter().flat_map(|tags| tags.wanted(true)) {
            if !cases.iter().any(|case| case.tags.contains(tag)) {
                let known: std::collections::BTreeSet<_> = cases.iter().flat_map(|case| &case.tags).collect();
                errors.push(Diagnostic::new(format!("the tag `{tag}` matches no case")).suggesting(tag, known));
            }
        }
        errors
    }
}

/// One of several shares of the work, counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    pub number: u64,
    pub count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = parts.map(|(number, count)| Self { number, count });
        shard.filter(|it| (1..=it.count).contains(&it.number)).ok_or("expected NUMBER/COUNT, such as 1/4 to 4/4")
    }
}

impl Shard {
    /// Goes by the id less its folder, so that neither other cases nor the checkout's place move a case.
    fn holds(self, case: &Case) -> bool {
        let path = case.span().path();
        let folder = path.to_string_lossy().len() - path.file_name().unwrap_or_default().to_string_lossy().len();
        self.holds_id(&case.id[folder..])
    }

    pub(crate) fn holds_id(self, id: &str) -> bool {
        stable_hash(id) % self.count == self.number - 1
    }
}

/// FNV-1a, which unlike the standard library's hash is the same in every release. Its low bits mix poorly.
fn stable_hash(text: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().chain([0; 4]).fold(0xcbf2_9ce4_8422_2325, step) >> 32
}

/// A condition on a case's tags, such as `smoke and not (slow or flaky)`.
#[derive(Clone, Debug)]
pub(crate) enum Tags {
    Has(Name),
    Not(Box<Tags>),
    All(Vec<Tags>),
    Any(Vec<Tags>),
}

type Words<'a> = Peekable<SplitWhitespace<'a>>;

impl FromStr for Tags {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let spaced = text.replace('(', " ( ").replace(')', " ) ");
        let mut words = spaced.split_whitespace().peekable();
        let tags = Self::any(&mut words, 0)?;
        words.next().map_or(Ok(tags), |word| Err(format!("expected `and` or `or`, found `{word}`")))
    }
}

impl Tags {
    fn any(words: &mut Words, depth: usize) -> Result<Self, String> {
        let all = |words: &mut Words| Self::joined(words, "and", |words| Self::one(words, depth)).map(Self::All);
        Self::joined(words, "or", all).map(Self::Any)
    }

    fn joined(
        words: &mut Words,
        joint: &str,
        part: impl Fn(&mut Words) -> Result<Self, String>,
    ) -> Result<Vec<Self>, String> {
        let mut parts = vec![part(words)?];
        while words.next_if_eq(&joint).is_some() {
            parts.push(part(words)?);
        }
        Ok(parts)
    }

    fn one(words: &mut Words, depth: usize) -> Result<Self, String> {
        match words.next() {
            _ if depth > DEEPEST => Err(format!("it is nested past the limit of {DEEPEST} deep")),
            None => Err("a tag is missing at the end".into()),
            Some("not") => Ok(Self::Not(Box::new(Self::one(words, depth + 1)?))),
            Some("(") => {
                let inner = Self::any(words, depth + 1)?;
                words.next_if_eq(&")").map(|_| inner).ok_or_else(|| "a `)` is missing".into())
            }
            Some(tag) if is_tag(tag) => Ok(Self::Has(tag.into())),
            Some(word) => Err(format!("expected a tag, found `{word}`")),
        }
    }

    fn hold(&self, tags: &[Name]) -> bool {
        match self {
            Self::Has(tag) => tags.contains(tag),
            Self::Not(inner) => !inner.hold(tags),
            Self::All(parts) => parts.iter().all(|part| part.hold(tags)),
            Self::Any(parts) => parts.iter().any(|part| part.hold(tags)),
        }
    }

    /// The tags that let cases in. A misspelt one that only keeps cases out makes more of them run, not fewer.
    fn wanted(&self, is_positive: bool) -> Vec<&Name> {
        match self {
            Self::Has(tag) => is_positive.then_some(tag).into_iter().collect(),
            Self::Not(inner) => inner.wanted(!is_positive),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(|part| part.wanted(is_positive)).collect(),
        }
    }
}
