//! The series that the page plots.

use std::time::Duration;

use super::RESOURCES;
use super::tally::{Filter, Tally, capacity};
use crate::cluster::Cluster;
use crate::engine::Plots;

const PARTS: usize = 120;

/// Amounts that hold for stretches of a span, summed over each of its equal parts.
struct Series {
    start: f64,
    part: f64,
    /// What begins to hold within each part, weighted by how much of the part is left, and what holds from the next on.
    within: [f64; PARTS + 1],
    after: [f64; PARTS + 1],
}

impl Series {
    fn add(&mut self, from: Duration, to: Duration, amount: f64) {
        for (time, amount) in [(from, amount), (to, -amount)] {
            let position = ((time.as_secs_f64() - self.start) / self.part).clamp(0.0, PARTS as f64);
            self.within[position as usize] += amount * (1.0 - position.fract());
            self.after[position as usize] += amount;
        }
    }

    /// The mean amount in each part.
    fn means(&self) -> impl Iterator<Item = f64> {
        (0..PARTS)
            .scan(0.0, |level, at| Some((std::mem::replace(level, *level + self.after[at]) + self.within[at]).max(0.0)))
    }
}

pub(super) fn of(tally: &mut Tally, cluster: &Cluster, filter: &Filter) -> Plots {
    let (now, span) = (cluster.now(), tally.span(cluster.now()));
    let waits = tally
        .waits
        .iter_mut()
        .flat_map(|waits| (0..=100).map(|percent| waits.percentile(percent, now).as_secs_f64()))
        .collect();
    let part = span.end.saturating_sub(span.start) / PARTS as u32;
    if part.is_zero() {
        return Plots { waits, ..Plots::default() };
    }
    let series =
        || Series { start: span.start.as_secs_f64(), part: part.as_secs_f64(), within: [0.0; _], after: [0.0; _] };
    let (mut waiting, mut held) = (series(), RESOURCES.map(|_| series()));
    tally.entries.iter().flatten().for_each(|it| waiting.add(it.requested, it.waited_until.unwrap_or(now), 1.0));
    for task in cluster.tasks().iter().filter(|task| filter.takes_launch(task, cluster)) {
        let amounts = task.resources.lots().iter().flat_map(|lot| lot.resources.scalars().zip(0..RESOURCES.len()));
        amounts
            .filter(|((_, it), _)| !it.is_zero())
            .for_each(|((_, it), at)| held[at].add(task.launched_at, task.ended_at.unwrap_or(now), it.to_float()));
    }
    let shares = |(resource, held): (&str, Series)| {
        let total = |at: u32| {
            capacity(cluster, resource, &(span.start + part * at..span.start + part * (at + 1))) / part.as_secs_f64()
        };
        let shares: Vec<_> = held
            .means()
            .zip((0..).map(total))
            .map(|(held, total)| if total > 0.0 { (held / total) as f32 } else { 0.0 })
            .collect();
        shares.iter().any(|share| *share > 0.0).then(|| (resource.to_owned(), shares))
    };
    let utilization = RESOURCES.into_iter().zip(held).filter_map(shares).collect();
    Plots {
        span: (span.end - span.start).as_secs_f64(),
        waiting: waiting.means().map(|it| it as f32).collect(),
        utilization,
        waits,
    }
}
