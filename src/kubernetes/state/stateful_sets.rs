//! The StatefulSet controller.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::workloads::{REVISION_HASH, hash_label, revision};
use super::{Reference, Removal, State};
use crate::kubernetes::objects::{Fields, Key, Kind, key, merge};

fn ordinal(pod: &str) -> usize {
    pod.rsplit('-').next().and_then(|it| it.parse().ok()).unwrap_or(usize::MAX)
}

impl State {
    pub(super) fn sync_stateful_set(&mut self, set: &Reference) {
        let spec = self.store.at(set.0, &set.1)["spec"].clone();
        let first = spec["ordinals"]["start"].count_or(0);
        let wanted = first..first + spec["replicas"].count_or(1);
        self.retire_unreplaced(set, |_, task| wanted.contains(&ordinal(task)));
        self.workload(set).awaits_readiness = true;
        let pods: BTreeMap<_, Key> =
            self.workloads[set].members.iter().map(|key| (ordinal(key), key.clone())).collect();
        let is_healthy =
            |state: &Self, key: &Key| state.pods.get(key).is_some_and(|pod| pod.is_available && !pod.is_terminating);
        let is_ordered = spec["podManagementPolicy"] != "Parallel";
        let partition = first + spec["updateStrategy"]["rollingUpdate"]["partition"].count_or(0);
        for number in wanted.clone() {
            let template = if number < partition {
                self.workloads[set].settled_template.clone()
            } else {
                spec["template"].clone()
            };
            let goes_on = match pods.get(&number) {
                Some(pod) => !is_ordered || is_healthy(self, pod),
                None => self.create_stateful_pod(set, &template, number) && !is_ordered,
            };
            if !goes_on {
                return;
            }
        }
        let surplus: Vec<_> =
            pods.iter().rev().filter(|(number, _)| !wanted.contains(number)).map(|(_, key)| key).collect();
        if let (true, [highest, lower @ ..]) = (is_ordered, surplus.as_slice()) {
            // Of several that are unhealthy, it would wait for all but the lowest.
            if is_healthy(self, highest) || lower.iter().all(|pod| is_healthy(self, pod)) {
                self.delete_pod(highest, Removal::ForGood);
            }
            return;
        }
        surplus.iter().for_each(|pod| self.delete_pod(pod, Removal::ForGood));
        let latest = revision(&spec["template"]);
        for number in (partition..wanted.end).rev().filter(|_| spec["updateStrategy"]["type"] != "OnDelete") {
            match pods.get(&number) {
                Some(pod) if self.pods[pod].revision != latest => return self.delete_pod(pod, Removal::Disruption),
                Some(pod) if is_healthy(self, pod) => {}
                _ => return,
            }
        }
        if self.workloads[set].members.iter().all(|pod| self.pods[pod].revision == latest) {
            self.workload(set).settled_template = spec["template"].clone();
        }
    }

    fn create_stateful_pod(&mut self, set: &Reference, template: &Json, number: usize) -> bool {
        let object = self.store.at(set.0, &set.1).clone();
        let name = format!("{}-{number}", object.name());
        let labels = json!({
            REVISION_HASH: format!("{}-{}", object.name(), hash_label(template)),
            "statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": number.to_string(),
        });
        let (mut pod, mut record) = self.pod_from(set, template, &name, labels);
        record.revision = revision(template);
        for claim in object["spec"]["volumeClaimTemplates"].items() {
            let claim_name = format!("{}-{name}", claim.name());
            pod["spec"]
                .get_mut("volumes")
                .and_then(Json::as_array_mut)
                .into_iter()
                .for_each(|it| it.retain(|it| it["name"] != claim.name()));
            pod["spec"]
                .append("volumes", json!({"name": claim.name(), "persistentVolumeClaim": {"claimName": claim_name}}));
            if self.store.get(Kind::PersistentVolumeClaim, &key(object.namespace(), &claim_name)).is_none() {
                let mut claim = json!({"metadata": claim["metadata"], "spec": claim["spec"]});
                merge(&mut claim["metadata"], &json!({"name": claim_name, "namespace": object.namespace()}));
                self.apply_storage(Kind::PersistentVolumeClaim, claim);
            }
        }
        let task = crate::kubernetes::objects::task_name(&pod.key());
        self.workload(set).unreplaced.retain(|earlier| *earlier != task);
        self.create_member(set, (pod, record))
    }
}
