//! A reading of usage in a partition that has no agent, which is zero whatever the queue holds elsewhere.

use serde_json::Value as Json;

use crate::engine::{Asked, Failure, FailureKind, Outcome, Question, Refers, Stage};
use crate::model::Name;
use crate::model::text::brief_list;
use crate::spec::Node;
use crate::steps::queues::ExpectUsage;

/// The fields of answers that read usage, each with the counter of `expect_usage` behind it.
const READINGS: [(&str, &str); 8] = [
    ("ideal", "used"),
    ("target", "used"),
    ("used", "used"),
    ("pending", "pending"),
    ("reserved", "reserved"),
    ("am_used", "am_used"),
    ("used_capacity", "used"),
    ("absolute_used_capacity", "used"),
];

pub(super) fn check(Asked { step, subject, expected }: &Asked, stage: &mut Stage) -> Outcome {
    let named = |wanted| step.named(subject, |it| it == wanted).and_then(Node::scalar);
    let (label, partitions) = (named(Refers::Label).cloned(), &stage.cluster().partitions);
    if partitions.is_empty() || partitions.contains(&label) || !step.can_name(Refers::Label) {
        return Ok(());
    }
    let read = READINGS.iter().filter(|(field, _)| expected.keys().any(|key| key == *field));
    let (counters, partitions): (Vec<_>, _) = (read.map(|(_, counter)| *counter).collect(), partitions.clone());
    let Some(queue) = named(Refers::Queue).filter(|_| !counters.is_empty()) else { return Ok(()) };
    let mut uses = |label: &Option<Name>, counters: &[&str]| {
        let usage = stage.plane.ask(ExpectUsage::NAME, &ExpectUsage { queue: queue.clone(), label: label.clone() });
        let is_zero = |amounts: &Json| amounts.as_object().into_iter().flatten().all(|(_, it)| it.is_null() || it == 0);
        usage.is_ok_and(|usage| counters.iter().any(|counter| !is_zero(&usage[counter])))
    };
    if uses(&label, &counters) {
        return Ok(());
    }
    let used: Vec<_> = partitions.iter().filter(|label| uses(label, &["used", "pending"])).collect();
    let Some(first) = used.first() else { return Ok(()) };
    let named =
        |label: &Option<Name>| label.as_ref().map_or("the default partition".into(), |it| format!("the label `{it}`"));
    let (read, used) = (named(&label), brief_list(used.iter().map(|label| named(label))));
    let help = first.as_ref().map_or("leave `label` out".into(), |label| format!("add `label: {label}`"));
    let cause = format!("{read} has no agent, so the usage of `{queue}` there says nothing: it uses {used}");
    Err(Failure::new(FailureKind::Unmatched, cause).with_help(help))
}
