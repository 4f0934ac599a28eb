//! The DaemonSet controller.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::workloads::{REVISION_HASH, hash_label, revision};
use super::{Reference, Removal, State};
use crate::kubernetes::objects::admission::{NOT_READY, UNREACHABLE};
use crate::kubernetes::objects::matching::{self, NO_EXECUTE, NO_SCHEDULE};
use crate::kubernetes::objects::{Fields, Key, Kind, scaled, task_name};

/// Where in a pod's spec the name of its one node stands.
pub(super) const PINNED_NODE: &str =
    "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields/0/values/0";

fn with_daemon_tolerations(mut template: Json) -> Json {
    let spec = &mut template["spec"];
    let conditions = ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"].into_iter();
    let conditions = conditions.chain((spec["hostNetwork"] == true).then_some("network-unavailable"));
    let taints = [NOT_READY, UNREACHABLE].map(|key| (key.to_owned(), NO_EXECUTE)).into_iter();
    for (key, effect) in taints.chain(conditions.map(|it| (format!("node.kubernetes.io/{it}"), NO_SCHEDULE))) {
        let toleration = json!({"key": key, "operator": "Exists", "effect": effect});
        let is_alike =
            |it: &&mut Json| ["key", "operator", "effect"].iter().all(|field| it[field] == toleration[field]);
        match spec["tolerations"].as_array_mut().into_iter().flatten().find(is_alike) {
            Some(alike) => *alike = toleration,
            None => spec.append("tolerations", toleration),
        }
    }
    template
}

/// Whether a pod may be on a node, minding the taints that have these effects.
fn may_be_on(spec: &Json, node: &Json, effects: &[&str]) -> bool {
    let mut taints = node["spec"]["taints"].items().iter().filter(|taint| effects.contains(&taint["effect"].text()));
    !node.is_null()
        && matching::allows_node(spec, node)
        && taints.all(|taint| matching::toleration(spec, taint).is_some())
}

impl State {
    pub(super) fn sync_daemon_set(&mut self, set: &Reference) {
        let object = self.store.at(set.0, &set.1).clone();
        let (spec, latest) = (&object["spec"], revision(&object["spec"]["template"]));
        let (template, hash) = (with_daemon_tolerations(spec["template"].clone()), hash_label(&spec["template"]));
        let pods: BTreeMap<_, Key> =
            self.workloads[set].members.iter().map(|key| (self.pods[key].node, key.clone())).collect();
        let (mut wanted, mut unavailable, mut outdated, mut awaited) = (0, 0, Vec::new(), foldhash::HashSet::default());
        for agent in 0..self.cluster.agents().len() {
            let node = self.store.at(Kind::Node, &self.cluster.agents()[agent].info.name);
            let may_start = may_be_on(&template["spec"], node, &[NO_SCHEDULE, NO_EXECUTE]);
            let (host, may_stay) =
                (node.name().to_owned(), may_start || may_be_on(&template["spec"], node, &[NO_EXECUTE]));
            wanted += usize::from(may_start);
            match pods.get(&Some(agent)).map(|key| (key, &self.pods[key])) {
                Some((key, _)) if !may_stay => self.delete_pod(key, Removal::ForGood),
                Some((key, pod)) => {
                    awaited.extend((pod.is_terminating && may_start).then(|| task_name(key)));
                    unavailable += usize::from(may_start && (pod.is_terminating || !pod.is_available));
                    outdated.extend(
                        (may_start && !pod.is_terminating && pod.revision != latest).then_some((key, pod.is_available)),
                    );
                }
                None if may_start => {
                    unavailable += 1;
                    let (mut pod, mut record) = self.pod_from(
                        set,
                        &template,
                        &format!("{}-{host}", object.name()),
                        json!({REVISION_HASH: hash}),
                    );
                    let term = json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [host]}]});
                    pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                        json!({"nodeSelectorTerms": [term]});
                    (record.revision, record.node) = (latest, Some(agent));
                    // The name is its new pod's from here on.
                    let task = task_name(&pod.key());
                    self.workload(set).unreplaced.retain(|earlier| *earlier != task);
                    self.create_member(set, (pod, record));
                }
                None => {}
            }
        }
        self.retire_unreplaced(set, |_, task| awaited.contains(task));
        outdated.retain(|_| spec["updateStrategy"]["type"] != "OnDelete");
        self.workload(set).awaits_readiness = !outdated.is_empty();
        let most = scaled(&spec["updateStrategy"]["rollingUpdate"]["maxUnavailable"], wanted, true).unwrap_or(1).max(1);
        let (available, broken): (Vec<_>, Vec<_>) = outdated.into_iter().partition(|(_, is_available)| *is_available);
        for (pod, _) in broken.into_iter().chain(available.into_iter().take(most.saturating_sub(unavailable))) {
            self.delete_pod(pod, Removal::Disruption);
        }
    }
}
