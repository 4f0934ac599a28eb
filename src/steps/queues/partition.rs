//! A reading of usage in a partition that has no agent, which is zero whatever the queue holds elsewhere.

use serde_json::Value as Json;

use super::ExpectUsage;
use crate::model::Name;
use crate::model::text::brief_list;
use crate::spec::Node;
use crate::steps::matcher::Expected;
use crate::steps::{Context, Declared, Failure, FailureKind, Outcome, Question, Stage};

/// The fields of answers that read usage, each with the counter of `expect_usage` behind it.
const READINGS: [(&str, &str); 6] = [
    ("used", "used"),
    ("pending", "pending"),
    ("reserved", "reserved"),
    ("am_used", "am_used"),
    ("used_capacity", "used"),
    ("absolute_used_capacity", "used"),
];

/// The usage that a question reads.
pub(crate) struct PartitionRead {
    queue: Name,
    label: Option<Name>,
    counters: Vec<&'static str>,
}

impl PartitionRead {
    pub(crate) fn of(step: &Declared, asked: &Node, expected: &Expected, context: &Context) -> Option<Self> {
        let queue = asked.get("queue")?.scalar()?.clone();
        let read = READINGS.iter().filter(|(field, _)| expected.keys().any(|key| key == *field));
        let counters: Vec<_> = read.map(|(_, counter)| *counter).collect();
        let label = asked.get("label").filter(|label| !label.is_null()).and_then(Node::scalar).cloned();
        let can_ask = context.scheduler.steps().iter().any(Declared::takes::<ExpectUsage>);
        (can_ask && step.has_key("label") && !counters.is_empty()).then_some(Self { queue, label, counters })
    }

    /// `matched` is the queue, if the question has a pattern.
    pub(crate) fn check(&self, matched: Option<&Name>, stage: &mut Stage) -> Outcome {
        let partitions = &stage.cluster().partitions;
        if partitions.is_empty() || partitions.contains(&self.label) {
            return Ok(());
        }
        let (partitions, queue) = (partitions.clone(), matched.unwrap_or(&self.queue));
        let mut uses = |label: &Option<Name>, counters: &[&str]| {
            let usage = stage.world.ask(ExpectUsage::NAME, &ExpectUsage { queue: queue.clone(), label: label.clone() });
            let is_zero =
                |amounts: &Json| amounts.as_object().into_iter().flatten().all(|(_, it)| it.is_null() || it == 0);
            usage.is_ok_and(|usage| counters.iter().any(|counter| !is_zero(&usage[counter])))
        };
        if uses(&self.label, &self.counters) {
            return Ok(());
        }
        let used: Vec<_> = partitions.iter().filter(|label| uses(label, &["used", "pending"])).collect();
        let Some(first) = used.first() else { return Ok(()) };
        let named = |label: &Option<Name>| {
            label.as_ref().map_or("the default partition".into(), |it| format!("the label `{it}`"))
        };
        let (read, used) = (named(&self.label), brief_list(used.iter().map(|label| named(label))));
        let help = first.as_ref().map_or("leave `label` out".into(), |label| format!("add `label: {label}`"));
        let cause = format!("{read} has no agent, so the usage of `{queue}` there says nothing: it uses {used}");
        Err(Failure::new(FailureKind::Unmatched, cause).with_help(help))
    }
}
