//! The ReplicaSet controller.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde_json::json;

use super::{Reference, Removal, State};
use crate::kubernetes::objects::{Fields, Key, Kind};
use crate::model::TaskState;

impl State {
    pub(super) fn sync_replica_set(&mut self, set: &Reference) {
        let object = self.store.at(set.0, &set.1);
        let (wanted, deployment) = (object["spec"]["replicas"].count_or(1), self.owner_of(object));
        let active = self.workloads[set].active;
        if active < wanted {
            let stem = deployment.as_ref().map_or(object, |(kind, key)| self.store.at(*kind, key)).name().to_owned();
            let (namespace, template) = (object.namespace().to_owned(), object["spec"]["template"].clone());
            for _ in active..wanted {
                let name = self.next_name(&namespace, &stem);
                if !self.create_member(set, self.pod_from(set, &template, &name, json!({}))) {
                    self.give_back_name(&namespace, &stem);
                    break;
                }
            }
        } else if active > wanted {
            let surplus = self.in_order_of_deletion(set, deployment.as_ref());
            surplus[..active - wanted].iter().for_each(|pod| self.delete_pod(pod, Removal::ForGood));
        }
        if self.workloads[set].active >= wanted {
            self.retire_unreplaced(set, |_, _| false);
        }
        self.stale.extend(deployment);
    }

    /// Unbound pods, then those that have not started, the unready, the cheapest, the most crowded and the newest.
    pub(super) fn in_order_of_deletion(&self, owner: &Reference, deployment: Option<&Reference>) -> Vec<Key> {
        let live = |owner: &Reference| {
            self.workloads[owner].members.iter().map(|key| (key, &self.pods[key])).filter(|it| !it.1.is_terminating)
        };
        let mut crowds = HashMap::<_, usize>::default();
        for set in deployment.iter().flat_map(|it| &self.workloads[*it].members) {
            live(&(Kind::ReplicaSet, set.clone())).for_each(|(_, pod)| *crowds.entry(pod.node).or_default() += 1);
        }
        let mut pods: Vec<_> = live(owner).collect();
        pods.sort_by_cached_key(|(key, pod)| {
            let cost =
                &self.store.at(Kind::Pod, key)["metadata"]["annotations"]["controller.kubernetes.io/pod-deletion-cost"];
            let has_started = pod.launch.map(|task| self.cluster.tasks()[task].state == TaskState::Running);
            let cost = cost.text().parse::<i64>().unwrap_or(0);
            (
                has_started,
                pod.ready_since.is_some(),
                cost,
                Reverse((crowds.get(&pod.node).copied(), pod.ready_since, pod.number)),
            )
        });
        pods.into_iter().map(|(key, _)| key.clone()).collect()
    }
}
