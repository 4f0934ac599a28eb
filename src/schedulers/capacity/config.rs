//! The configuration as a spec writes it, and the rules that follow from it.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::exact::Exact;
use super::ledger::{Pair, Tally, extent, pair};
use crate::{Amount, Cpus, Fraction, Name, Period, Refusal, Resources, Size};

/// The configuration of the `capacity` scheduler.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "CapacityConfig")]
pub struct Config {
    /// The queues below the root, by name.
    pub(super) queues: IndexMap<Name, QueueConfig>,
    /// Which resources enter shares and limits. Default: `memory`.
    #[serde(default)]
    pub(super) calculator: Calculator,
    /// The smallest task. Sizes and limits are rounded to a multiple of it. Default: no rounding.
    #[serde(default)]
    pub(super) min_allocation: Allocation,
    /// The largest task. Default: none is too large.
    #[serde(default)]
    pub(super) max_allocation: Allocation,
    /// Whether a task that does not fit a node yet may reserve it. Default: false.
    #[serde(default)]
    pub(super) reservations: bool,
    /// Turns preemption on; `{}` does so with the default settings.
    pub(super) preemption: Option<Preemption>,
    /// The `min_user_share` of queues that set none. Default: 1.
    pub(super) min_user_share: Option<Fraction>,
    /// The `user_limit_factor` of queues that set none. Default: unset.
    pub(super) user_limit_factor: Option<Fraction>,
    /// The `max_am_share` of queues that set none. Default: 0.1.
    pub(super) max_am_share: Option<Fraction>,
}

/// One queue. It takes from its parent the user and master settings and the accessible labels that it leaves out.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QueueConfig {
    /// The share of its parent that it is guaranteed. Default: 0.
    pub capacity: Option<Fraction>,
    /// The share of its parent that it may grow to. Default: 1.
    pub max_capacity: Option<Fraction>,
    /// Its children. With this key, even an empty one, it is a parent and takes no tasks.
    pub queues: Option<IndexMap<Name, QueueConfig>>,
    /// The labels whose agents it may use, beside the unlabelled ones. The root may use all.
    pub accessible_labels: Option<Vec<Name>>,
    /// Its entitlement among the agents of each label.
    #[serde(default)]
    pub labels: IndexMap<Name, LabelConfig>,
    /// The share of the queue that a user may reach however many others wait.
    pub min_user_share: Option<Fraction>,
    /// How many times the queue's guarantee one user may reach.
    pub user_limit_factor: Option<Fraction>,
    /// The share of the queue that application masters may take.
    pub max_am_share: Option<Fraction>,
}

/// A queue's entitlement among the agents of one label.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LabelConfig {
    /// The share of its parent that it is guaranteed. Default: 0.
    pub capacity: Option<Fraction>,
    /// The share of its parent that it may grow to. Default: 1.
    pub max_capacity: Option<Fraction>,
}

/// Which resources enter shares and limits. A task must fit its agent in every resource under either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Calculator {
    /// Memory alone.
    #[default]
    Memory,
    /// Memory and cpus. A queue's share is the larger of its two.
    Dominant,
}

/// A bound on the size of one task. A resource that is left out has none.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Allocation {
    /// Cores.
    pub cpus: Option<Cpus>,
    /// Memory.
    pub mem: Option<Size>,
}

/// How memory is taken back from queues that hold more than their due.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Preemption {
    /// A round runs at each multiple of this. Default: 3s.
    pub interval: Period,
    /// How long a task stays marked before it is killed. Default: 15s.
    pub wait: Period,
    /// How far above its guarantee a queue is left alone, as a share of that. Default: 0.1.
    pub dead_zone: Fraction,
    /// The largest share of a partition that one round treats as excess. Default: 0.1.
    pub per_round: Fraction,
    /// The share of the excess that one round picks. Default: 0.2.
    pub damping: Fraction,
}

impl Default for Preemption {
    fn default() -> Self {
        let tenth = Fraction::new(1, 10);
        let (interval, wait) = (Period::seconds(3), Period::seconds(15));
        Self { interval, wait, dead_zone: tenth, per_round: tenth, damping: Fraction::new(1, 5) }
    }
}

pub(super) fn is_share(fraction: Fraction) -> bool {
    (0..=fraction.denominator()).contains(&fraction.numerator())
}

pub(super) fn check_setting(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::new("bad-setting", complaint())) }
}

/// The settings that hold for every queue.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    /// How many of memory and cpus, in that order, are counted.
    pub counted: usize,
    /// 0 where there is no minimum.
    pub min: Pair,
    max: [Option<Amount>; 2],
    pub reservations: bool,
    pub preemption: Option<Preemption>,
}

impl Rules {
    pub fn new(config: &Config) -> Result<Self, Refusal> {
        let amounts = |bound: Allocation| [bound.mem.map(|mem| mem.0), bound.cpus.map(|cpus| cpus.0)];
        let min = amounts(config.min_allocation).map(Option::unwrap_or_default);
        let max = amounts(config.max_allocation);
        for (min, max) in min.into_iter().zip(max) {
            check_setting(min >= Amount::ZERO, || "min_allocation is negative".into())?;
            check_setting(max.is_none_or(|max| min <= max), || "max_allocation is below min_allocation".into())?;
        }
        if let Some(Preemption { interval, dead_zone, per_round, damping, .. }) = config.preemption {
            check_setting(!interval.0.is_zero(), || "the preemption interval is 0".into())?;
            check_setting(dead_zone >= Fraction::ZERO, || format!("dead_zone is {dead_zone}, below 0"))?;
            check_setting(is_share(per_round), || format!("per_round is {per_round}, outside 0 to 1"))?;
            check_setting(is_share(damping), || format!("damping is {damping}, outside 0 to 1"))?;
        }
        Ok(Self {
            counted: if config.calculator == Calculator::Dominant { 2 } else { 1 },
            min: min.map(Amount::steps),
            max,
            reservations: config.reservations,
            preemption: config.preemption,
        })
    }

    pub fn fits(&self, size: Pair, room: Pair) -> bool {
        (0..self.counted).all(|resource| size[resource] <= room[resource])
    }

    /// A bound in each counted resource, and 0 in the other.
    pub fn bound(&self, of: impl Fn(usize) -> Exact) -> Pair {
        std::array::from_fn(|resource| if resource < self.counted { of(resource).floor() } else { 0 })
    }

    /// What a task that asks for so much is given.
    pub fn normalise(&self, ask: &Resources) -> Result<Resources, Refusal> {
        let mut size = pair(extent(ask));
        for (resource, name) in ["mem", "cpus"].into_iter().enumerate() {
            let (min, max) = (self.min[resource], self.max[resource]);
            if let Some(max) = max.filter(|max| ask.get(name) > *max) {
                let cause = format!("the task asks for {} of {name}, and max_allocation is {max}", ask.get(name));
                return Err(Refusal::new("above-max-allocation", cause));
            }
            let rounded = Exact::from(size[resource].max(min)).up(min).floor();
            size[resource] = max.map_or(rounded, |max| rounded.min(max.steps()));
        }
        let Resources { mem, cpus, .. } = Tally::from(size).resources()?;
        Ok(Resources { mem, cpus, ..ask.clone() })
    }
}
