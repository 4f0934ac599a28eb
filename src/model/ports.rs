//! Sets of ports.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::text::read_from_text;

/// A set of ports, written `8080`, `31000-31009` or `[80, 31000-31009]`. Adjacent ranges merge.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ports(Vec<(u64, u64)>);

impl Ports {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The ranges, lowest first.
    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<u64>> + '_ {
        self.0.iter().map(|&(first, last)| first..=last)
    }

    /// Every port, lowest first.
    pub fn iter(&self) -> impl Iterator<Item = u64> + '_ {
        self.ranges().flatten()
    }

    /// Whether every port of `other` is here.
    pub fn contains(&self, other: &Self) -> bool {
        other.0.iter().all(|inner| self.0.iter().any(|outer| outer.0 <= inner.0 && inner.1 <= outer.1))
    }

    /// Whether any port is in both.
    pub fn overlaps(&self, other: &Self) -> bool {
        other.0.iter().any(|theirs| self.0.iter().any(|ours| ours.0 <= theirs.1 && theirs.0 <= ours.1))
    }

    pub(crate) fn add(&mut self, other: &Self) {
        if !other.is_empty() {
            *self = self.ranges().chain(other.ranges()).collect();
        }
    }

    pub(crate) fn remove(&mut self, other: &Self) {
        for &(cut_first, cut_last) in &other.0 {
            let split = |(first, last): (u64, u64)| {
                let below = (first < cut_first).then(|| (first, last.min(cut_first - 1)));
                let above = (last > cut_last).then(|| (first.max(cut_last + 1), last));
                below.into_iter().chain(above)
            };
            self.0 = self.0.drain(..).flat_map(split).collect();
        }
    }
}

impl FromIterator<RangeInclusive<u64>> for Ports {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<u64>>>(ranges: I) -> Self {
        let ranges = ranges.into_iter().filter(|range| !range.is_empty());
        let mut ranges: Vec<_> = ranges.map(RangeInclusive::into_inner).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(ranges)
    }
}

impl FromIterator<u64> for Ports {
    fn from_iter<I: IntoIterator<Item = u64>>(ports: I) -> Self {
        ports.into_iter().map(|port| port..=port).collect()
    }
}

impl FromStr for Ports {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let list = text.trim().trim_start_matches('[').trim_end_matches(']');
        let mut ports = Self::default();
        for part in list.split(',').map(str::trim).filter(|part| !part.is_empty()) {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let range = match (first.trim().parse(), last.trim().parse()) {
                (Ok(first), Ok(last)) if first <= last => Self(vec![(first, last)]),
                (Ok(_), Ok(_)) => return Err(format!("the port range `{part}` ends before it begins")),
                _ => return Err(format!("`{part}` is not a port or a range such as 31000-31009")),
            };
            if ports.overlaps(&range) {
                return Err(format!("`{part}` repeats a port"));
            }
            ports.add(&range);
        }
        Ok(ports)
    }
}

impl fmt::Display for Ports {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let range = |&(first, last): &(u64, u64)| match first == last {
            true => first.to_string(),
            false => format!("{first}-{last}"),
        };
        f.write_str(&self.0.iter().map(range).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for Ports {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{self}]")
    }
}

impl Serialize for Ports {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

read_from_text!(Ports, "ports", "ports such as 31000-31009");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adjacent_ranges_merge_and_subtraction_splits() {
        let mut ports: Ports = "6-9, 1-5".parse().unwrap();
        assert_eq!(ports.to_string(), "1-9");
        ports.remove(&"1, 4-5, 9-20".parse().unwrap());
        assert_eq!(ports.to_string(), "2-3,6-8");
        assert!(ports.contains(&"2, 7-8".parse().unwrap()));
        assert!(!ports.contains(&"3-6".parse().unwrap()));
    }

    #[test]
    fn backward_and_overlapping_ranges_are_refused() {
        assert!("9-1".parse::<Ports>().is_err());
        assert!("1-5, 5-9".parse::<Ports>().is_err());
    }
}
