//! Records of what happened, from which a stretch of the case can be read back.

use std::ops::Range;

/// A point in a case. Each action begins at a new one, and so does each rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark(u64);

/// A stretch of a case.
pub(crate) type Marks = Range<Mark>;

impl Mark {
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// All from this mark on.
    pub(crate) fn onwards(self) -> Marks {
        self..Self(u64::MAX)
    }
}

/// Entries in order, each with the latest mark before it.
#[derive(Debug)]
pub(crate) struct Log<T>(Vec<(Mark, T)>);

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Log<T> {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    pub(crate) fn push(&mut self, mark: Mark, entry: T) {
        self.0.push((mark, entry));
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    fn before(&self, mark: Mark) -> usize {
        self.0.partition_point(|(at, _)| *at < mark)
    }

    pub(crate) fn within(&self, marks: &Marks) -> &[(Mark, T)] {
        &self.0[self.before(marks.start)..self.before(marks.end)]
    }

    pub(crate) fn iter(&self, marks: &Marks) -> impl DoubleEndedIterator<Item = &T> + Clone + use<'_, T> {
        self.within(marks).iter().map(|(_, entry)| entry)
    }
}

/// How often something happened. It keeps one running total for each mark.
#[derive(Debug, Default)]
pub(crate) struct Counter(Log<usize>);

impl Counter {
    pub(crate) fn count(&mut self, mark: Mark) {
        match self.0.0.last_mut() {
            Some((at, total)) if *at == mark => *total += 1,
            last => {
                let total = last.map_or(0, |(_, total)| *total);
                self.0.push(mark, total + 1);
            }
        }
    }

    pub(crate) fn within(&self, marks: &Marks) -> usize {
        let before = |mark| self.0.before(mark).checked_sub(1).map_or(0, |at| self.0.0[at].1);
        before(marks.end) - before(marks.start)
    }
}
