//! One-to-one matching, where first fit would miss answers.

use std::ops::Range;

use crate::model::Pattern;

/// Like [`pair_up`], but a pattern tries only the names that start as it does.
pub(super) fn pair_names(wanted: &[&Pattern], found: &[&str]) -> Vec<Option<usize>> {
    let mut sorted: Vec<_> = found.iter().copied().zip(0..).collect();
    sorted.sort_unstable();
    let candidates = |pattern: &&Pattern| {
        let prefix = pattern.prefix();
        let is_candidate = |name: &str| if pattern.is_wild() { name.starts_with(prefix) } else { name == prefix };
        let first = sorted.partition_point(|(name, _)| *name < prefix);
        first..first + sorted[first..].partition_point(|(name, _)| is_candidate(name))
    };
    let ranges: Vec<_> = wanted.iter().map(candidates).collect();
    let mut serves = vec![None; found.len()];
    let pairs = pair_up(&ranges, found.len(), |want, at| wanted[want].matches(sorted[at].0));
    sorted.iter().zip(pairs).for_each(|((_, at), want)| serves[*at] = want);
    serves
}

/// Pairs as many wanted things as possible with `found` things that `fit` them. Each wanted thing is given as the
/// range outside which nothing fits it. Returns, for each found thing, the wanted one that it serves.
pub(super) fn pair_up(wanted: &[Range<usize>], found: usize, fit: impl Fn(usize, usize) -> bool) -> Vec<Option<usize>> {
    let mut serves = vec![None; found];
    let mut unserved = Vec::new();
    // Lists mostly come in the same order, so a search that starts after the last hit is short.
    let mut last_hit = 0;
    for (want, range) in wanted.iter().enumerate() {
        let start = last_hit.clamp(range.start, range.end);
        match (start..range.end).chain(range.start..start).find(|&at| serves[at].is_none() && fit(want, at)) {
            Some(at) => (serves[at], last_hit) = (Some(want), at),
            None => unserved.push(want),
        }
    }
    // What a failed search has reached leads nowhere for the next one either, so it is kept.
    let mut reached_from = Trail::default();
    for want in unserved {
        if reassign(want, wanted, &mut serves, &mut reached_from, &fit) {
            reached_from = Trail::default();
        }
    }
    serves
}

/// For a found thing: the wanted one that would take it, and what that one would give up.
type Trail = foldhash::HashMap<usize, (usize, Option<usize>)>;

/// Looks for a chain of swaps that frees something for `want`, and says whether there was one.
fn reassign(
    want: usize,
    wanted: &[Range<usize>],
    serves: &mut [Option<usize>],
    reached_from: &mut Trail,
    fit: &impl Fn(usize, usize) -> bool,
) -> bool {
    let mut frontier = vec![(want, None)];
    while let Some((seeker, holding)) = frontier.pop() {
        for at in wanted[seeker].clone() {
            if reached_from.contains_key(&at) || !fit(seeker, at) {
                continue;
            }
            reached_from.insert(at, (seeker, holding));
            if let Some(displaced) = serves[at] {
                frontier.push((displaced, Some(at)));
                continue;
            }
            let mut next = Some(at);
            while let Some((at, (seeker, holding))) = next.map(|at| (at, reached_from[&at])) {
                (serves[at], next) = (Some(seeker), holding);
            }
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loose_item_gives_way_to_a_strict_one() {
        let fits = [[true, true, false], [false, true, true], [true, false, false]];
        assert_eq!(pair_up(&[0..3, 0..3, 0..3], 3, |want, at| fits[want][at]), [Some(2), Some(0), Some(1)]);
    }

    #[test]
    fn no_pairing_of_four_with_four_is_larger() {
        fn most(want: usize, taken: u32, fit: &impl Fn(usize, usize) -> bool) -> usize {
            let free = (0..4).filter(|at| want < 4 && taken >> at & 1 == 0 && fit(want, *at));
            let served = free.map(|at| 1 + most(want + 1, taken | 1 << at, fit)).max().unwrap_or(0);
            if want < 4 { served.max(most(want + 1, taken, fit)) } else { 0 }
        }
        for table in 0..1u32 << 16 {
            let fit = |want: usize, at: usize| table >> (4 * want + at) & 1 == 1;
            let serves = pair_up(&[0..4, 0..4, 0..4, 0..4], 4, fit);
            let served: foldhash::HashSet<_> = serves.iter().flatten().collect();
            assert!(serves.iter().enumerate().all(|(at, want)| want.is_none_or(|want| fit(want, at))));
            assert_eq!([served.len(), serves.iter().flatten().count()], [most(0, 0, &fit); 2], "{table:016b}");
        }
    }

    #[test]
    fn one_item_never_serves_two() {
        assert_eq!(pair_up(&[0..2, 0..2], 2, |_, at| at == 0), [Some(0), None]);
    }
}
