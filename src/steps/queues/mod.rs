//! Requests and questions for any scheduler that has queues.

mod watch;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use watch::{QueueWatch, ask};

use crate::engine::{Question, Request};
use crate::model::{Fraction, Name, Refusal, Resources};
use crate::spec::Node;

/// Refuses an override of a queue that the deployed file lacks. It would make a queue that has been renamed anew.
pub(crate) fn check_overrides(deployed: &Node, overrides: &Node) -> Result<(), Refusal> {
    for (key, value) in overrides.entries().unwrap_or_default() {
        let has = |queue: &Node| deployed.get("queues").is_some_and(|queues| queues.get(queue.text()).is_some());
        let queues = value.entries().filter(|_| key.text() == "queues").unwrap_or_default();
        if let Some((queue, _)) = queues.iter().find(|(queue, _)| !has(queue)) {
            let (file, name) = (deployed.span.path().display(), queue.text());
            return Err(Refusal::new(
                "unknown-queue",
                format!("{file} has no queue `{name}` for {} to change", queue.span),
            ));
        }
        deployed.get(key.text()).map_or(Ok(()), |deployed| check_overrides(deployed, value))?;
    }
    Ok(())
}

/// Changes a queue's share of its parent. What is not given stays as it is.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SetEntitlement {
    /// The queue's path below the root, such as `a.a1`.
    pub queue: Name,
    /// The share that it is guaranteed.
    pub capacity: Option<Fraction>,
    /// The share that it may grow to.
    pub max_capacity: Option<Fraction>,
}

impl Request for SetEntitlement {
    const NAME: &str = "set_entitlement";
    const EXAMPLE: &str = "
- set_entitlement: {queue: a, capacity: 25%, max_capacity: 50%}
- expect_queue: {queue: a, capacity: 0.25, max_capacity: 0.5}";
}

/// Adds a leaf queue.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AddQueue {
    /// The new queue's path below the root.
    pub queue: Name,
    /// The share that it is guaranteed.
    pub capacity: Option<Fraction>,
    /// The share that it may grow to.
    pub max_capacity: Option<Fraction>,
}

impl Request for AddQueue {
    const NAME: &str = "add_queue";
    const SHORT: Option<&str> = Some("queue");
    const EXAMPLE: &str = "
- add_queue: c
- expect_queue: {queue: c, capacity: 0, max_capacity: 1}";
}

/// Removes a leaf queue.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RemoveQueue {
    /// The queue's path below the root.
    pub queue: Name,
}

impl Request for RemoveQueue {
    const NAME: &str = "remove_queue";
    const SHORT: Option<&str> = Some("queue");
    const EXAMPLE: &str = "
- remove_queue: a
- expect_refused: nonzero-capacity";
}

/// Checks a queue's entitlement and the readings that follow from it. Each one given is equal.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExpectQueue {
    /// The queue's path below the root, or a pattern.
    pub queue: Name,
    /// The partition; the default one if absent.
    pub label: Option<Name>,
}

/// The answer to [`ExpectQueue`]. A scheduler leaves out the readings that it does not have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct QueueReading {
    /// The share of its parent that it is guaranteed.
    #[schemars(extend("format" = "share"))]
    pub capacity: Option<Fraction>,
    /// The share of its parent that it may grow to.
    #[schemars(extend("format" = "share"))]
    pub max_capacity: Option<Fraction>,
    /// The share of the partition that it is guaranteed.
    #[schemars(extend("format" = "share"))]
    pub absolute_capacity: Option<Fraction>,
    /// The share of the partition that it may grow to.
    #[schemars(extend("format" = "share"))]
    pub absolute_max_capacity: Option<Fraction>,
    /// What it uses, as a share of its guarantee.
    #[schemars(extend("minimum" = 0))]
    pub used_capacity: Option<Fraction>,
    /// What it uses, as a share of the partition.
    #[schemars(extend("minimum" = 0))]
    pub absolute_used_capacity: Option<Fraction>,
    /// What it is guaranteed, in the resources that are counted.
    pub guarantee: Option<Resources>,
    /// The most that it may use, in the resources that are counted.
    pub limit: Option<Resources>,
    /// The most that its application masters may use, in the resources that are counted.
    pub am_limit: Option<Resources>,
    /// The resources that the scheduler counts against the maximum, such as `mem` and `cpus`.
    pub counted: Vec<Name>,
}

/// Resources for an answer, with null for each that is neither counted nor there, since one left out reads as zero.
pub fn counted_only(resources: &Resources, counted: &[Name]) -> serde_json::Value {
    let mut amounts = serde_json::json!(resources);
    blank_uncounted(&mut amounts, counted);
    amounts
}

fn blank_uncounted(amounts: &mut serde_json::Value, counted: &[Name]) {
    let Some(amounts) = amounts.as_object_mut() else { return };
    for key in Resources::KEYS.into_iter().filter(|key| !counted.iter().any(|name| name == key)) {
        amounts.entry(key).or_insert(serde_json::Value::Null);
    }
}

impl QueueReading {
    /// Puts null in an answer for each resource that is not counted, which would otherwise read as a limit of zero.
    pub(super) fn blank_uncounted(answer: &mut serde_json::Value) {
        let counted: Vec<Name> = Deserialize::deserialize(&answer["counted"]).unwrap_or_default();
        for field in ["guarantee", "limit", "am_limit"].into_iter().filter(|_| !counted.is_empty()) {
            answer.get_mut(field).into_iter().for_each(|amounts| blank_uncounted(amounts, &counted));
        }
    }
}

impl Question for ExpectQueue {
    const NAME: &str = "expect_queue";
    const EXAMPLE: &str = "
- expect_queue: {queue: a, capacity: 50%, absolute_max_capacity: 1}";
    type Answer = QueueReading;
}

/// Checks a queue's usage counters. Each one given is equal as a whole, and `{}` is zero; a counter with
/// a bound in it is checked only in the resources that it names.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExpectUsage {
    /// The queue's path below the root, or a pattern.
    pub queue: Name,
    /// The partition; the default one if absent.
    pub label: Option<Name>,
}

/// The answer to [`ExpectUsage`]: a queue's counters in one partition.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    /// What its tasks hold, and what is `reserved`.
    pub used: Resources,
    /// What waits to be placed.
    pub pending: Resources,
    /// What is set aside on a node for a task that does not fit there yet.
    pub reserved: Resources,
    /// What the masters of its active applications take.
    pub am_used: Resources,
}

impl Question for ExpectUsage {
    const NAME: &str = "expect_usage";
    const EXAMPLE: &str = "
- launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB}
- expect_usage: {queue: a, used: {}, pending: {cpus: 2, mem: 4GiB}}";
    type Answer = Usage;
}

macro_rules! usage_step {
    ($(#[$doc:meta])* $type:ident, $name:literal, $example:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
        pub struct $type(pub UsageChange);

        impl Request for $type {
            const NAME: &str = $name;
            const EXAMPLE: &str = $example;
        }
    };
}

/// The arguments of the steps that change usage counters by hand.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UsageChange {
    /// The queue's path below the root.
    pub queue: Name,
    /// The partition; the default one if absent.
    pub label: Option<Name>,
    /// The amount for `used`.
    pub used: Option<Resources>,
    /// The amount for `pending`.
    pub pending: Option<Resources>,
    /// The amount for `reserved`.
    pub reserved: Option<Resources>,
    /// The amount for `am_used`.
    pub am_used: Option<Resources>,
}

usage_step!(
    /// Adds to a queue's usage counters.
    IncUsage,
    "inc_usage",
    "
- inc_usage: {queue: a, used: {cpus: 1, mem: 1GiB}}
- expect_usage: {queue: a, used: {cpus: 1, mem: 1GiB}}"
);

usage_step!(
    /// Replaces a queue's usage counters.
    SetUsage,
    "set_usage",
    "
- set_usage: {queue: a, pending: {cpus: 2}}
- expect_usage: {queue: a, pending: {cpus: 2}}"
);

usage_step!(
    /// Subtracts from a queue's usage counters.
    DecUsage,
    "dec_usage",
    "
- dec_usage: {queue: a, used: {cpus: 1}}
- expect_refused: underflow"
);
