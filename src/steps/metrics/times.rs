//! Lengths of time of which some are still growing, and their statistics.

use std::time::Duration;

#[derive(Default)]
pub(super) struct Times {
    /// The lengths of those that are over, and the starts of the others. Each is in order once `is_sorted`.
    lists: [Vec<Duration>; 2],
    sums: [u128; 2],
    is_sorted: bool,
}

fn place(start: Duration, end: Option<Duration>) -> (usize, Duration) {
    end.map_or((1, start), |end| (0, end.saturating_sub(start)))
}

impl Times {
    pub(super) fn add(&mut self, start: Duration, end: Option<Duration>) {
        let (list, time) = place(start, end);
        let at =
            if self.is_sorted { self.lists[list].partition_point(|it| *it <= time) } else { self.lists[list].len() };
        self.lists[list].insert(at, time);
        self.sums[list] += time.as_nanos();
    }

    pub(super) fn remove(&mut self, start: Duration, end: Option<Duration>) {
        let (list, time) = place(start, end);
        self.sort();
        self.lists[list].remove(self.lists[list].partition_point(|it| *it <= time) - 1);
        self.sums[list] -= time.as_nanos();
    }

    fn sort(&mut self) {
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.lists.iter_mut().for_each(|list| list.sort_unstable());
        }
    }

    fn len(&self) -> usize {
        self.lists[0].len() + self.lists[1].len()
    }

    /// To the millisecond.
    pub(super) fn mean(&self, now: Duration) -> Duration {
        let sum = self.sums[0] + now.as_nanos() * self.lists[1].len() as u128 - self.sums[1];
        Duration::from_millis(((sum / self.len().max(1) as u128 + 500_000) / 1_000_000) as u64)
    }

    /// By nearest rank: the shortest that so many in a hundred are no longer than.
    pub(super) fn percentile(&mut self, percent: usize, now: Duration) -> Duration {
        self.sort();
        let ([lengths, starts], rank) = (&self.lists, (self.len() * percent).div_ceil(100).max(1));
        let growing = |start: &Duration| now - *start;
        let is_enough = |length: Duration| {
            lengths.partition_point(|it| *it <= length) + starts.len()
                - starts.partition_point(|it| growing(it) > length)
                >= rank
        };
        let of_lengths = lengths.get(lengths.partition_point(|it| !is_enough(*it))).copied();
        let of_starts = starts[..starts.partition_point(|it| is_enough(growing(it)))].last().map(growing);
        of_lengths.into_iter().chain(of_starts).min().unwrap_or_default()
    }
}

#[test]
fn percentiles_agree_with_one_sorted_list() {
    let mut dice = crate::engine::Dice::new(17, 0);
    for _ in 0..300 {
        let (mut times, mut all, now) = (Times::default(), Vec::new(), Duration::from_secs(20));
        for _ in 0..=dice.below(30) {
            let start = Duration::from_secs(dice.below(10) as u64);
            let end = dice.chance(50).then(|| start + Duration::from_secs(dice.below(11) as u64));
            times.add(start, None);
            times.remove(start, None);
            times.add(start, end);
            all.push(end.unwrap_or(now) - start);
        }
        all.sort();
        for percent in [1, 50, 95, 100] {
            assert_eq!(times.percentile(percent, now), all[(all.len() * percent).div_ceil(100) - 1]);
        }
    }
}
