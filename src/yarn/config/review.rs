//! Which of a user's settings Hadoop gets. A production file names servers and scripts, so only known keys are passed on.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::keys::{self, Mistake};
use super::{Layers, PREFIX, Settings};
use crate::engine::Notice;
use crate::model::Refusal;
use crate::spec::{Diagnostic, Node};

/// The beginnings of the keys that bear on who gets what.
const PASSED_ON: [&str; 18] = [
    PREFIX,
    "hadoop.user.group.static.mapping.overrides",
    "yarn.acl.enable",
    "yarn.admin.acl",
    "yarn.cluster.max-application-priority",
    "yarn.nm.liveness-monitor.expiry-interval-ms",
    "yarn.node-labels.enabled",
    "yarn.node-labels.exclusive-enforced-partitions",
    "yarn.resource-types",
    "yarn.resourcemanager.monitor.capacity.",
    "yarn.resourcemanager.node-labels.am.",
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms",
    "yarn.resourcemanager.scheduler.class",
    "yarn.resourcemanager.scheduler.monitor.",
    "yarn.scheduler.include-port-in-node-name",
    "yarn.scheduler.maximum-allocation-",
    "yarn.scheduler.minimum-allocation-",
    "yarn.scheduler.queue-placement-rules",
];

/// Settings that need real time, threads or other machines, each with the value that holds here.
const OVERRIDDEN: [(&str, &str); 16] = [
    ("yarn.scheduler.capacity.schedule-asynchronously.enable", "false"),
    ("yarn.scheduler.capacity.multi-node-placement-enabled", "false"),
    ("hadoop.security.authentication", "simple"),
    ("hadoop.security.group.mapping", ""),
    ("net.topology.script.file.name", ""),
    ("yarn.authorization-provider", ""),
    ("yarn.federation.enabled", "false"),
    ("yarn.node-labels.configuration-type", "centralized"),
    ("yarn.node-labels.fs-store.root-dir", ""),
    ("yarn.resourcemanager.ha.enabled", "false"),
    ("yarn.resourcemanager.nodes.exclude-path", ""),
    ("yarn.resourcemanager.nodes.include-path", ""),
    ("yarn.resourcemanager.recovery.enabled", "false"),
    ("yarn.resourcemanager.reservation-system.enable", "false"),
    ("yarn.scheduler.configuration.store.class", "file"),
    ("yarn.timeline-service.enabled", "false"),
];

/// A setting as Hadoop's reader gives it.
#[derive(Deserialize)]
pub(crate) struct Given {
    pub(super) value: String,
    /// The name of a source, or `set`.
    pub source: String,
}

pub(super) fn is_passed_on(key: &str) -> bool {
    PASSED_ON.iter().any(|start| key.starts_with(start)) && OVERRIDDEN.iter().all(|(known, _)| *known != key)
}

pub(super) fn check_can_be_set(key: &Node) -> Result<(), Diagnostic> {
    let error = key.error(format!("`{}` would have no effect, since it is not passed on to the scheduler", key.text()));
    match key.text() {
        known if is_passed_on(known) => Ok(()),
        short if short.starts_with("root.") => Err(error.with_help(format!("did you mean `{PREFIX}{short}`?"))),
        other => Err(error.suggesting(other, keys::OF_YARN_SITE)),
    }
}

/// The settings that Hadoop gets. A mistake in a file is a warning, and one under `set` is refused.
pub(crate) fn review(
    layers: &Layers,
    given: &BTreeMap<String, Given>,
    notices: &mut Vec<Notice>,
) -> Result<Settings, Refusal> {
    let passed_on = given.iter().filter(|(key, _)| is_passed_on(key));
    let mut settings: Settings = passed_on.map(|(key, given)| (key.clone(), given.value.clone())).collect();
    if let Some(class) =
        settings.get("yarn.resourcemanager.scheduler.class").filter(|it| it.trim().ends_with("FairScheduler"))
    {
        return Err(Refusal::new(
            "fair-scheduler",
            format!("the configuration names {class}, and only the CapacityScheduler is supported"),
        ));
    }
    let mut note = |notice| notices.extend((!notices.contains(&notice)).then_some(notice));
    let queues = keys::declared_queues(&settings);
    for (key, Given { source, .. }) in given {
        // The files were looked at before a step could remove any of their queues.
        if !layers.edits.is_empty() && !layers.set.iter().any(|(written, _)| written.text() == key) {
            continue;
        }
        let Some(mistake) = keys::mistake_in(key, &queues, &settings) else { continue };
        match layers.sources.iter().find(|it| it.name == *source).or(layers.sources.first().filter(|_| source != "set"))
        {
            Some(source) => note(Notice {
                is_warning: true,
                text: Diagnostic::new(mistake.describe(key)).at(&source.place_of(key)),
            }),
            None if matches!(mistake, Mistake::NoQueue(_)) => {
                return Err(Refusal::new("unknown-queue", mistake.describe(key)));
            }
            None => return Err(Refusal::new("bad-setting", mistake.describe(key))),
        }
    }
    let differs =
        |(key, value): &&(&str, &str)| given.get(*key).is_some_and(|it| !it.value.trim().eq_ignore_ascii_case(value));
    let line = |(key, value): &(&str, &str)| {
        if value.is_empty() { format!("{key} is not used") } else { format!("{key} is {value}") }
    };
    let mut text = Diagnostic::new("these settings are overridden, since they need real time or other machines");
    text.notes.extend(OVERRIDDEN.iter().filter(differs).map(line));
    if !text.notes.is_empty() {
        note(Notice { is_warning: false, text });
    }
    settings.extend(
        OVERRIDDEN
            .iter()
            .filter(|(key, _)| key.starts_with(PREFIX))
            .map(|(key, value)| ((*key).into(), (*value).into())),
    );
    // Most specs name only the scheduler's file, and with no labelled agent this changes nothing.
    settings.entry("yarn.node-labels.enabled".into()).or_insert("true".into());
    Ok(settings)
}
