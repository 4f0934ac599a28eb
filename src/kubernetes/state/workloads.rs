//! What all controllers of pods share: their counts, their pods' names, and taking over the pods of a snapshot.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::pods::Pod;
use super::{Reference, Removal, State, invalid};
use crate::kubernetes::objects::manifest::is_from_snapshot;
use crate::kubernetes::objects::{Fields, Key, Kind, controller_of, key, merge, scaled, task_name};
use crate::model::{Name, Refusal, TaskState};

pub(super) const TEMPLATE_HASH: &str = "pod-template-hash";
pub(super) const REVISION_HASH: &str = "controller-revision-hash";

#[derive(Default)]
pub(super) struct Workload {
    /// Its pods, terminating ones too; for a Deployment, its ReplicaSets.
    pub members: BTreeSet<Key>,
    /// How many of those pods are not terminating, and how many of these are available.
    pub active: usize,
    pub available: usize,
    /// The tasks of pods that were disrupted, and that nothing has taken the place of.
    pub unreplaced: Vec<Name>,
    /// Whether a pod of its was disrupted and awaits a successor, so that the next one is a replacement.
    pub has_lost_a_pod: bool,
    /// Its place in the order of creation.
    pub number: usize,
    pub created: Duration,
    /// Whether it waits for pods to become ready. Only then does their readiness make it stale.
    pub awaits_readiness: bool,
    /// The template that all of a StatefulSet's pods last had.
    pub settled_template: Json,
    pub succeeded: usize,
    pub failed: usize,
    /// A Job makes no pod before this.
    pub not_before: Duration,
}

pub(super) fn revision(template: &Json) -> u64 {
    foldhash::quality::FixedState::default().hash_one(template.to_string())
}

/// A revision as the value of a label.
pub(super) fn hash_label(template: &Json) -> String {
    format!("{:010x}", revision(template) >> 24)
}

pub(super) fn owner_reference(owner: &Json) -> Json {
    let uid = &owner["metadata"]["uid"];
    json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner.name(), "uid": uid, "controller": true}])
}

/// The kind and key of the workload that an object says owns it.
fn named_owner(object: &Json) -> Option<Reference> {
    let owner = controller_of(object);
    let kind = Kind::ALL
        .into_iter()
        .find(|kind| kind.is_workload() && owner["kind"] == kind.name() && owner["apiVersion"] == kind.api_version())?;
    Some((kind, key(object.namespace(), owner["name"].text())))
}

impl State {
    pub(super) fn apply_workload(&mut self, kind: Kind, mut object: Json) -> Result<(), Refusal> {
        let reference = (kind, object.key());
        if let Some(earlier) = self.store.get(kind, &reference.1) {
            // kubectl leaves alone what other commands have set.
            let restarted =
                &earlier["spec"]["template"]["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"];
            if !restarted.is_null() {
                object["spec"]["template"]["metadata"]["annotations"]
                    .or_set("kubectl.kubernetes.io/restartedAt", restarted.clone());
            }
            object["spec"].or_set("replicas", earlier["spec"]["replicas"].clone());
            let surge = scaled(&object["spec"]["updateStrategy"]["rollingUpdate"]["maxSurge"], 100, true);
            if surge > Some(0) && object["spec"]["template"] != earlier["spec"]["template"] {
                let cause =
                    format!("{}: a DaemonSet's rollout with `maxSurge` is not imitated", kind.describe(&reference.1));
                return Err(Refusal::new("not-imitated", cause));
            }
        }
        let (number, created, status) = (self.workloads.len(), self.cluster.now(), &object["status"]);
        self.workloads.entry(reference.clone()).or_insert_with(|| Workload {
            number,
            created,
            settled_template: object["spec"]["template"].clone(),
            succeeded: status["succeeded"].count_or(0),
            failed: status["failed"].count_or(0),
            ..Workload::default()
        });
        if let Some(deployment) = named_owner(&object).and_then(|owner| self.workloads.get_mut(&owner)) {
            deployment.members.insert(reference.1.clone());
        }
        self.store.put(kind, object);
        self.stale.insert(reference);
        Ok(())
    }

    /// The workload that owns an object, if the cluster has it.
    pub(super) fn owner_of(&self, object: &Json) -> Option<Reference> {
        named_owner(object).filter(|owner| self.workloads.contains_key(owner))
    }

    pub(super) fn delete_workload(&mut self, reference: &Reference) {
        let Some(workload) = self.workloads.remove(reference) else { return };
        workload.unreplaced.iter().for_each(|task| self.cluster.retire(task));
        for member in workload.members {
            if reference.0 == Kind::Deployment {
                self.delete_workload(&(Kind::ReplicaSet, member));
            } else {
                self.pods.entry(member.clone()).and_modify(|pod| pod.owner = None);
                self.delete_pod(&member, Removal::ForGood);
            }
        }
        let object = self.store.remove(reference.0, &reference.1).unwrap_or_default();
        if let Some(owner) = self.owner_of(&object) {
            self.workload(&owner).members.remove(&reference.1);
            self.stale.insert(owner);
        }
    }

    pub(super) fn workload(&mut self, reference: &Reference) -> &mut Workload {
        self.workloads.entry(reference.clone()).or_default()
    }

    pub(super) fn sync(&mut self, reference: &Reference) {
        match reference.0 {
            _ if !self.workloads.contains_key(reference) => {}
            Kind::Deployment => self.sync_deployment(reference),
            Kind::ReplicaSet => self.sync_replica_set(reference),
            Kind::StatefulSet => self.sync_stateful_set(reference),
            Kind::DaemonSet => self.sync_daemon_set(reference),
            _ => self.sync_job(reference),
        }
    }

    /// Has every controller try again, since what admission refused may now pass.
    pub(super) fn retry_refused_pods(&mut self) {
        if !self.complaints.is_empty() {
            self.stale.extend(self.workloads.keys().cloned());
        }
    }

    /// Changes what is known of a pod, and its owner's counts with it.
    pub(super) fn update_pod(&mut self, key: &Key, change: impl FnOnce(&mut Pod)) {
        let Some(pod) = self.pods.get_mut(key) else { return };
        let counts = |pod: &Pod| [!pod.is_terminating, !pod.is_terminating && pod.is_available].map(usize::from);
        let before = counts(pod);
        change(pod);
        let Some((owner, workload)) = pod.owner.as_ref().and_then(|it| Some((it, self.workloads.get_mut(it)?))) else {
            return;
        };
        let after = counts(pod);
        workload.active = workload.active + after[0] - before[0];
        workload.available = workload.available + after[1] - before[1];
        if workload.awaits_readiness || before[0] != after[0] || owner.0 == Kind::ReplicaSet {
            self.stale.insert(owner.clone());
        }
    }

    pub(super) fn note_member(&mut self, key: &Key, pod: &Pod) {
        if let Some(workload) = pod.owner.as_ref().and_then(|owner| self.workloads.get_mut(owner)) {
            workload.members.insert(key.clone());
            workload.active += 1;
        }
    }

    /// Tells a pod's owner that the pod is terminating or has ended.
    pub(super) fn note_departure(&mut self, key: &Key, removal: Removal, has_succeeded: bool) {
        let Some(owner) = self.pods[key].owner.clone() else { return };
        if owner.0 == Kind::Job && has_succeeded {
            self.workload(&owner).succeeded += 1;
        } else if removal == Removal::Disruption {
            self.workload(&owner).unreplaced.push(task_name(key));
            self.workload(&owner).has_lost_a_pod = true;
            if owner.0 == Kind::Job {
                self.note_job_failure(&owner);
            }
        }
    }

    pub(super) fn forget_member(&mut self, key: &Key, pod: &Pod) {
        if let Some(owner) = &pod.owner {
            self.workload(owner).members.remove(key);
            self.stale.insert(owner.clone());
        }
    }

    /// Takes out of all patterns those of a workload's disrupted tasks that it no longer `awaits` a pod for.
    pub(super) fn retire_unreplaced(&mut self, owner: &Reference, awaits: impl Fn(&Self, &Name) -> bool) {
        let (kept, retired): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.workload(owner).unreplaced).into_iter().partition(|it| awaits(self, it));
        retired.iter().for_each(|task| self.cluster.retire(task));
        self.workload(owner).has_lost_a_pod = !kept.is_empty();
        self.workload(owner).unreplaced = kept;
    }

    /// The next name of the form `STEM-0` that no pod has had.
    pub(super) fn next_name(&mut self, namespace: &str, stem: &str) -> String {
        let next = self.next_numbers.entry(key(namespace, stem)).or_default();
        // A StatefulSet of the same name has a claim on the first numbers.
        let set = self.store.get(Kind::StatefulSet, &key(namespace, stem));
        *next = (*next).max(set.map_or(0, |set| set["spec"]["replicas"].count_or(1)));
        loop {
            let name = format!("{stem}-{}", std::mem::replace(next, *next + 1));
            let task = task_name(&key(namespace, &name));
            if !self.cluster.task_names().contains_key(&task) && self.cluster.open_request(&task).is_none() {
                return name;
            }
        }
    }

    /// Undoes [`Self::next_name`] for a pod that was not made.
    pub(super) fn give_back_name(&mut self, namespace: &str, stem: &str) {
        self.next_numbers.entry(key(namespace, stem)).and_modify(|next| *next -= 1);
    }

    /// A pod from a template, with these further labels.
    pub(super) fn pod_from(&self, owner: &Reference, template: &Json, name: &str, labels: Json) -> (Json, Pod) {
        let (object, mut pod) = (self.store.at(owner.0, &owner.1), template.clone());
        let metadata = json!({"name": name, "namespace": object.namespace(), "labels": labels, "ownerReferences": owner_reference(object)});
        merge(&mut pod["metadata"], &metadata);
        (pod, Pod { owner: Some(owner.clone()), ..Pod::default() })
    }

    /// Says whether the pod was admitted. A real controller would only log that it was not, and a spec must not miss it.
    pub(super) fn create_member(&mut self, owner: &Reference, (pod, record): (Json, Pod)) -> bool {
        let Err(cause) = self.create_pod(pod, record) else { return true };
        let (kind, key) = self.owner_of(self.store.at(owner.0, &owner.1)).unwrap_or(owner.clone());
        let refusal = invalid(kind, &key, format_args!("its pods are forbidden: {cause}"));
        if self.complaints.insert(refusal.message.clone()) {
            self.refuse(refusal);
        }
        false
    }

    /// Takes in a pod of a snapshot as it is, with its node and its owner.
    pub(super) fn adopt_pod(&mut self, pod: Json) -> Result<(), String> {
        if ["Succeeded", "Failed"].contains(&pod["status"]["phase"].text()) {
            return Ok(());
        }
        self.infer_missing_objects(&pod);
        let owner = self.owner_of(&pod);
        let object = owner.as_ref().map_or(&Json::Null, |(kind, key)| self.store.at(*kind, key));
        let latest = &object["status"]["updateRevision"];
        let is_outdated = !latest.is_null() && pod.labels()[REVISION_HASH] != *latest;
        let pinned = pod["spec"].pointer(super::daemon_sets::PINNED_NODE).and_then(|name| self.node_named(name.text()));
        let record = Pod {
            revision: if is_outdated { 0 } else { revision(&object["spec"]["template"]) },
            owner,
            node: pinned,
            ..Pod::default()
        };
        let is_ready =
            pod["status"]["conditions"].items().iter().any(|it| it["type"] == "Ready" && it["status"] == "True");
        let (is_running, is_terminating) =
            (pod["status"]["phase"] == "Running", !pod["metadata"]["deletionTimestamp"].is_null());
        let containers = ["initContainerStatuses", "containerStatuses"].map(|list| pod["status"][list].items());
        let is_failing = containers
            .into_iter()
            .flatten()
            .map(|it| it["state"]["waiting"]["reason"].text())
            .any(|reason| reason.contains("BackOff") || reason.contains("Err"));
        let key = self.add_pod(pod, record)?;
        if let Some(task) = self.pods[&key].launch.filter(|_| is_failing || (is_running && !is_ready)) {
            self.cluster.set_stalled(task, true);
        }
        if let Some(task) = self.pods[&key].launch.filter(|_| is_running) {
            let has_check = self.cluster.tasks()[task].readiness_check;
            self.report(
                task,
                crate::cluster::Report {
                    ready: (has_check || !is_ready).then_some(is_ready),
                    ..TaskState::Running.into()
                },
            );
            self.update_pod(&key, |pod| pod.is_available = pod.ready_since.is_some());
        }
        if is_terminating {
            self.delete_pod(&key, Removal::ForGood);
        }
        Ok(())
    }

    /// Makes the priority class and the ReplicaSet that a pod shows to exist, if the snapshot left them out.
    fn infer_missing_objects(&mut self, pod: &Json) {
        let (spec, class) = (&pod["spec"], pod["spec"]["priorityClassName"].text());
        if !class.is_empty() && self.store.get(Kind::PriorityClass, class).is_none() {
            let class = json!({"metadata": {"name": class}, "value": spec["priority"], "preemptionPolicy": spec["preemptionPolicy"]});
            self.store.put(Kind::PriorityClass, class);
        }
        let Some((Kind::ReplicaSet, set)) = named_owner(pod) else { return };
        let hash = pod.labels()[TEMPLATE_HASH].text();
        let deployment = (
            Kind::Deployment,
            Key::from(set.strip_suffix(hash).and_then(|it| it.strip_suffix('-')).unwrap_or_default()),
        );
        if self.workloads.contains_key(&deployment)
            && self.store.get(Kind::ReplicaSet, &set).is_none_or(|it| !is_from_snapshot(it) || it["status"].is_null())
        {
            let replicas = self.workloads.get(&(Kind::ReplicaSet, set)).map_or(0, |it| it.active) + 1;
            self.put_replica_set(&deployment, hash, replicas, &controller_of(pod)["uid"]);
        }
    }
}
