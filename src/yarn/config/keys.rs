//! Finding keys that Hadoop would ignore in silence: those that are misspelt, and those of queues that do not exist.

use std::collections::BTreeSet;

use super::{PREFIX, Settings};

/// What may follow a queue's path. One that ends in a dot goes on with the user's own words.
const OF_QUEUES: &[&str] = &[
    "accessible-node-labels",
    "accessible-node-labels.",
    "acl_administer_queue",
    "acl_administer_reservations",
    "acl_application_max_priority",
    "acl_list_reservations",
    "acl_submit_applications",
    "acl_submit_reservations",
    "allow-zero-capacity-sum",
    "auto-create-child-queue.",
    "auto-queue-creation-v2.",
    "average-capacity",
    "capacity",
    "default-application-lifetime",
    "default-application-priority",
    "default-node-label-expression",
    "disable_preemption",
    "instantaneous-max-capacity",
    "intra-queue-preemption.disable_preemption",
    "leaf-queue-template.",
    "max-parallel-apps",
    "maximum-allocation",
    "maximum-allocation-mb",
    "maximum-allocation-vcores",
    "maximum-am-resource-percent",
    "maximum-application-lifetime",
    "maximum-applications",
    "maximum-capacity",
    "minimum-user-limit-percent",
    "multi-node-sorting.policy",
    "ordering-policy",
    "ordering-policy.",
    "priority",
    "queues",
    "reservable",
    "reservation-agent",
    "reservation-enforcement-window",
    "reservation-move-on-expiry",
    "reservation-planner",
    "reservation-policy",
    "reservation-window",
    "show-reservations-as-queues",
    "state",
    "user-limit-factor",
    "user-settings.",
];

/// What may follow the scheduler's prefix, other than a path.
const OF_THE_SCHEDULER: &[&str] = &[
    "application.fail-fast",
    "global-queue-max-application",
    "lazy-preemption-enabled",
    "legacy-queue-mode.enabled",
    "mapping-rule-format",
    "mapping-rule-json",
    "mapping-rule-json-file",
    "max-parallel-apps",
    "maximum-am-resource-percent",
    "maximum-applications",
    "minimum-user-limit-percent",
    "multi-node-placement-enabled",
    "node-locality-delay",
    "per-node-heartbeat.maximum-container-assignments",
    "per-node-heartbeat.maximum-offswitch-assignments",
    "per-node-heartbeat.multiple-assignments-enabled",
    "queue-mappings",
    "queue-mappings-override.enable",
    "rack-locality-additional-delay",
    "rack-locality-full-reset",
    "reservations-continue-look-all-nodes",
    "resource-calculator",
    "schedule-asynchronously.enable",
    "user-limit-factor",
    "user-metrics.enable",
    "user.max-parallel-apps",
    "workflow-priority-mappings",
    "workflow-priority-mappings-override.enable",
];

/// The keys outside that prefix that matter most.
pub(super) const OF_YARN_SITE: &[&str] = &[
    "yarn.acl.enable",
    "yarn.cluster.max-application-priority",
    "yarn.node-labels.enabled",
    "yarn.resourcemanager.scheduler.class",
    "yarn.resourcemanager.scheduler.monitor.enable",
    "yarn.resourcemanager.scheduler.monitor.policies",
    "yarn.scheduler.maximum-allocation-mb",
    "yarn.scheduler.maximum-allocation-vcores",
    "yarn.scheduler.minimum-allocation-mb",
    "yarn.scheduler.minimum-allocation-vcores",
    "yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled",
    "yarn.resourcemanager.monitor.capacity.preemption.max_ignored_over_capacity",
    "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill",
    "yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval",
    "yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor",
    "yarn.resourcemanager.monitor.capacity.preemption.observe_only",
    "yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round",
];

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Mistake {
    NoQueue(String),
    /// With the key that was probably meant.
    Misspelt(String),
}

impl Mistake {
    pub(super) fn describe(&self, key: &str) -> String {
        match self {
            Self::NoQueue(path) => format!("Hadoop ignores `{key}`, since there is no queue `{path}`"),
            Self::Misspelt(meant) => format!("Hadoop ignores `{key}`: did you mean `{meant}`?"),
        }
    }
}

/// The paths that the `queues` keys lead to from the root.
pub(super) fn declared_queues(settings: &Settings) -> BTreeSet<String> {
    let (mut declared, mut unread) = (BTreeSet::new(), vec!["root".to_owned()]);
    while let Some(path) = unread.pop() {
        let children = settings.get(&format!("{PREFIX}{path}.queues")).into_iter().flat_map(|list| list.split(','));
        if declared.insert(path.clone()) {
            unread.extend(children.map(|child| format!("{path}.{}", child.trim())));
        }
    }
    declared
}

fn is_of_a_queue(rest: &str) -> bool {
    OF_QUEUES.iter().any(|known| rest == *known || (known.ends_with('.') && rest.starts_with(known)))
}

/// A known key that this one is near to, and is not.
fn nearest(written: &str, known: &[&'static str]) -> Option<&'static str> {
    let plain = |key: &str| key.to_lowercase().replace('_', "-").replace("maximum", "max").replace("minimum", "min");
    let distances = known
        .iter()
        .filter(|it| !it.ends_with('.'))
        .map(|it| (strsim::damerau_levenshtein(&plain(written), &plain(it)), *it));
    distances.min().filter(|(distance, _)| *distance <= 2 && !known.contains(&written)).map(|(_, key)| key)
}

/// Each way to split a key into a path and the rest, longest path first.
fn splits(key: &str) -> impl Iterator<Item = (&str, &str)> + Clone {
    key.rmatch_indices('.').map(|(at, _)| (&key[..at], &key[at + 1..]))
}

pub(super) fn mistake_in(key: &str, queues: &BTreeSet<String>, settings: &Settings) -> Option<Mistake> {
    if key.len() > 1_000 {
        return None;
    }
    let Some(rest) = key.strip_prefix(PREFIX) else {
        let (start, rest) = key.split_once(".root.").unwrap_or((key, ""));
        let of_queue = nearest(start, &["yarn.scheduler.capacity"]).map(|start| format!("{start}.root.{rest}"));
        return of_queue.or(nearest(key, OF_YARN_SITE).map(Into::into)).map(Mistake::Misspelt);
    };
    let Some((queue, own)) = splits(rest).find(|(path, _)| queues.contains(*path)) else {
        let lacks_root = splits(rest).any(|(path, own)| queues.contains(&format!("root.{path}")) && is_of_a_queue(own));
        let meant =
            if lacks_root { Some(format!("root.{rest}")) } else { nearest(rest, OF_THE_SCHEDULER).map(Into::into) };
        return meant
            .filter(|_| !OF_THE_SCHEDULER.contains(&rest))
            .map(|meant| Mistake::Misspelt(format!("{PREFIX}{meant}")));
    };
    if let Some((label, own)) = own.strip_prefix("accessible-node-labels.").and_then(|rest| rest.split_once('.')) {
        return nearest(own, OF_QUEUES)
            .map(|meant| Mistake::Misspelt(format!("{PREFIX}{queue}.accessible-node-labels.{label}.{meant}")));
    }
    let is_on = |key: &&str| {
        settings.get(&format!("{PREFIX}{queue}.{key}")).is_some_and(|it| it.trim().eq_ignore_ascii_case("true"))
    };
    let makes_children =
        ["auto-create-child-queue.enabled", "auto-queue-creation-v2.enabled", "reservable"].iter().any(is_on);
    match splits(own).filter(|(_, rest)| is_of_a_queue(rest)).last() {
        _ if is_of_a_queue(own) => None,
        Some((child, _)) => {
            (!makes_children && !child.contains('*')).then(|| Mistake::NoQueue(format!("{queue}.{child}")))
        }
        None => nearest(own, OF_QUEUES).map(|meant| Mistake::Misspelt(format!("{PREFIX}{queue}.{meant}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mistake(key: &str) -> Option<Mistake> {
        let settings = [
            ("root.queues", "a, dynamic"),
            ("root.a.queues", "a1"),
            ("root.dynamic.auto-queue-creation-v2.enabled", "true"),
        ];
        let settings = settings.into_iter().map(|(key, value)| (format!("{PREFIX}{key}"), value.into())).collect();
        mistake_in(&key.replace('~', PREFIX), &declared_queues(&settings), &settings)
    }

    #[test]
    fn keys_that_hadoop_reads_are_no_mistake() {
        let of_queues = OF_QUEUES.iter().map(|key| format!("~root.a.a1.{key}"));
        let global = OF_THE_SCHEDULER.iter().map(|key| format!("~{key}"));
        let others = [
            "~root.a.user-settings.ann.weight",
            "~root.a.accessible-node-labels.gpu.capacity",
            "~root.dynamic.ann.capacity",
        ];
        for key in of_queues.chain(global).chain(OF_YARN_SITE.iter().chain(&others).map(|key| (*key).into())) {
            assert_eq!(mistake(&key), None, "{key}");
        }
    }

    #[test]
    fn a_key_that_hadoop_would_ignore_is_found() {
        assert_eq!(mistake("~root.a1.capacity"), Some(Mistake::NoQueue("root.a1".into())));
        assert_eq!(mistake("~root.b.accessible-node-labels.x.capacity"), Some(Mistake::NoQueue("root.b".into())));
        for (written, meant) in [
            ("~root.a.max-capacity", "~root.a.maximum-capacity"),
            ("~root.a.user_limit_factor", "~root.a.user-limit-factor"),
            ("~root.a.accessible-node-labels.x.capactiy", "~root.a.accessible-node-labels.x.capacity"),
            ("~a.a1.capacity", "~root.a.a1.capacity"),
            ("~queue-mapping", "~queue-mappings"),
            ("yarn.schedular.capacity.root.a.capacity", "~root.a.capacity"),
            ("yarn.acl.enabled", "yarn.acl.enable"),
        ] {
            assert_eq!(mistake(written), Some(Mistake::Misspelt(meant.replace('~', PREFIX))));
        }
    }
}
