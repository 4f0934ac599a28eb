//! One-to-one matching, where first fit would miss answers.

/// Pairs as many of `wanted` things as possible with `found` things that `fit` them. Returns, for each
/// found thing, the wanted one that it serves.
pub(super) fn pair_up(wanted: usize, found: usize, fit: impl Fn(usize, usize) -> bool) -> Vec<Option<usize>> {
    let mut serves = vec![None; found];
    let mut unserved = Vec::new();
    // Lists mostly come in the same order, so a search that starts after the last hit is short.
    let mut start = 0;
    for want in 0..wanted {
        match (start..found).chain(0..start).find(|&at| serves[at].is_none() && fit(want, at)) {
            Some(at) => (serves[at], start) = (Some(want), at),
            None => unserved.push(want),
        }
    }
    for want in unserved {
        reassign(want, &mut serves, &fit);
    }
    serves
}

/// Looks for a chain of swaps that frees something for `want`.
fn reassign(want: usize, serves: &mut [Option<usize>], fit: &impl Fn(usize, usize) -> bool) {
    let mut reached_from: Vec<Option<(usize, Option<usize>)>> = vec![None; serves.len()];
    let mut frontier = vec![(want, None)];
    while let Some((seeker, holding)) = frontier.pop() {
        for at in 0..serves.len() {
            if reached_from[at].is_some() || !fit(seeker, at) {
                continue;
            }
            reached_from[at] = Some((seeker, holding));
            if let Some(displaced) = serves[at] {
                frontier.push((displaced, Some(at)));
                continue;
            }
            let mut next = Some(at);
            while let Some((at, (seeker, holding))) = next.and_then(|at| Some((at, reached_from[at]?))) {
                (serves[at], next) = (Some(seeker), holding);
            }
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loose_item_gives_way_to_a_strict_one() {
        let fits = [[true, true, false], [false, true, true], [true, false, false]];
        assert_eq!(pair_up(3, 3, |want, at| fits[want][at]), [Some(2), Some(0), Some(1)]);
    }

    #[test]
    fn one_item_never_serves_two() {
        assert_eq!(pair_up(2, 2, |_, at| at == 0), [Some(0), None]);
    }
}
