//! A pod from its creation to its removal, and the task that it is on the cluster.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{Reference, State, Timer, Weight, timestamp};
use crate::cluster::{AgentIndex, Change, Origin, Presence, Report, TaskIndex, TaskRecord};
use crate::kubernetes::objects::manifest::is_from_snapshot;
use crate::kubernetes::objects::{Fields, Key, Kind, admission, pod_key, quantity, task_name};
use crate::model::{Event, Name, Status, Task, TaskState};

/// What the controllers know of a pod besides its object.
#[derive(Default)]
pub(super) struct Pod {
    /// Its place in the order of creation.
    pub number: u64,
    pub owner: Option<Reference>,
    /// The revision of its owner's template that it was made from.
    pub revision: u64,
    /// Its node, or the one that a DaemonSet made it for.
    pub node: Option<AgentIndex>,
    pub launch: Option<TaskIndex>,
    pub ready_since: Option<Duration>,
    /// Whether it has been ready for its owner's `minReadySeconds`.
    pub is_available: bool,
    pub is_terminating: bool,
}

/// Why a pod is deleted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Removal {
    /// It is not wanted any more, so it leaves all patterns.
    ForGood,
    /// It was preempted or evicted, and stays in patterns until it is replaced.
    Disruption,
}

impl State {
    pub(super) fn apply_pod(&mut self, mut pod: Json) -> Result<(), String> {
        let key = pod.key();
        if self.pods.contains_key(&key) {
            return self.change_pod(&key, pod);
        } else if is_from_snapshot(&pod) {
            return self.adopt_pod(pod);
        }
        pod.remove("status");
        self.create_pod(pod, Pod::default())
    }

    fn admit(&self, pod: &mut Json) -> Result<(), String> {
        let namespace = pod.namespace().to_owned();
        admission::admit_pod(pod, &|kind| self.store.within(kind, &namespace).map(|(_, object)| object).collect())
    }

    pub(super) fn create_pod(&mut self, mut pod: Json, record: Pod) -> Result<(), String> {
        if self.pods.contains_key(&pod.key()) {
            return Err(format!("pods \"{}\" already exists", pod.name()));
        } else if !self.cluster.has_room_for(self.cluster.pending_count() + 1) {
            return Err("the case has passed the limit of 1,000,000 tasks".into());
        }
        self.admit(&mut pod)?;
        self.node_named(pod["spec"]["nodeName"].text()).map_or(Ok(()), |node| self.check_fit(node, &pod["spec"]))?;
        pod["metadata"]["creationTimestamp"] = timestamp(self.pods_made);
        pod["status"] = json!({"phase": "Pending"});
        self.add_pod(pod, record).map(drop)
    }

    /// Takes in a pod that is admitted. One that names its node is put there, which is no launch of the scheduler's.
    pub(super) fn add_pod(&mut self, pod: Json, record: Pod) -> Result<Key, String> {
        let node = Some(pod["spec"]["nodeName"].text()).filter(|name| !name.is_empty());
        let node = node
            .map(|name| self.node_named(name).ok_or(format!("its node {name} is not in the cluster")))
            .transpose()?;
        let tolerations = pod["spec"]["tolerations"].items().iter().map(|it| it["tolerationSeconds"].count_or(0));
        let wait = pod["spec"]["terminationGracePeriodSeconds"].count_or(0) + tolerations.max().unwrap_or(0);
        self.longest_wait = self.longest_wait.max(Duration::from_secs(wait.min(u32::MAX as usize) as u64));
        let key = self.store.put(Kind::Pod, pod);
        let is_replacement = record.owner.as_ref().is_some_and(|owner| self.workloads[owner].has_lost_a_pod);
        self.pods_made += 1;
        self.note_member(&key, &record);
        let owners =
            std::iter::successors(record.owner.clone(), |(kind, key)| self.owner_of(self.store.at(*kind, key)));
        owners.take(2).for_each(|(kind, owner)| self.groups.add(&kind.describe(&owner), &task_name(&key)));
        self.pods.insert(key.clone(), Pod { number: self.pods_made, ..record });
        self.cluster.request(&[task_name(&key)].into(), Origin::Step { number: 0, may_be_job: false }, usize::MAX);
        if is_replacement {
            self.cluster.mark_as_replacement(&task_name(&key));
        }
        self.make_ephemeral_claims(&key);
        if let Some(node) = node {
            let task = self.place(&key, node);
            self.cluster.changed(Change::Task(task));
            self.cluster.plan_report(task);
        }
        Ok(key)
    }

    /// Of a pod that exists, only some fields can change.
    fn change_pod(&mut self, key: &Key, mut new: Json) -> Result<(), String> {
        let old = self.store.at(Kind::Pod, key);
        if !is_from_snapshot(&new) {
            self.admit(&mut new)?;
        }
        let placement = |pod: &Json| {
            (
                quantity::of_pod(&pod["spec"], "requests"),
                ["nodeSelector", "affinity", "priority"].map(|it| pod["spec"][it].clone()),
            )
        };
        let is_gated = !old["spec"]["schedulingGates"].items().is_empty();
        if placement(old) != placement(&new) && !is_gated {
            return Err(
                "spec: Forbidden: pod updates may not change fields other than images, tolerations and gates".into()
            );
        }
        self.store.edit(Kind::Pod, key, Weight::Significant, |pod| {
            for (part, field) in [
                ("metadata", "labels"),
                ("metadata", "annotations"),
                ("spec", "tolerations"),
                ("spec", "schedulingGates"),
                ("spec", "nodeSelector"),
                ("spec", "affinity"),
            ] {
                pod[part].remove(field);
                new[part].remove(field).into_iter().for_each(|value| pod[part][field] = value);
            }
        });
        self.plan_eviction(key);
        Ok(())
    }

    /// Puts a pod on a node, and records its task.
    pub(super) fn place(&mut self, key: &Key, node: AgentIndex) -> TaskIndex {
        let (host, started) =
            (self.cluster.agents()[node].info.name.clone(), timestamp(self.cluster.tasks().len() as u64));
        self.store.edit(Kind::Pod, key, Weight::Routine, |pod| {
            pod["spec"]["nodeName"] = host.as_str().into();
            // Of two victims that are otherwise equal the scheduler takes the younger, and without this either.
            pod["status"].or_set("startTime", started);
            pod["status"].remove("conditions");
            pod["status"].remove("nominatedNodeName");
        });
        let spec = &self.store.at(Kind::Pod, key)["spec"];
        let mut task = Task::new(task_name(key), host, quantity::to_resources(&quantity::of_pod(spec, "requests")));
        let containers = || spec["containers"].items().iter();
        task.env = containers()
            .flat_map(|it| it["env"].items())
            .map(|it| (it["name"].text().into(), it["value"].text().into()))
            .collect();
        task.readiness_check = containers().any(|it| !it["readinessProbe"].is_null());
        let grace = Duration::from_secs(spec["terminationGracePeriodSeconds"].count_or(30) as u64);
        let mut record = TaskRecord::new(&task, node, self.cluster.now());
        record.details.get_or_insert_default().stops_within = Some(grace);
        let (task, _) = self.cluster.record(record);
        self.hosts[node].used += &self.cluster.tasks()[task].resources.total();
        self.hosts[node].pods.insert(key.clone());
        self.pods.entry(key.clone()).and_modify(|pod| (pod.node, pod.launch) = (Some(node), Some(task)));
        self.plan_eviction(key);
        self.attach_volumes(key);
        task
    }

    /// Applies what a kubelet reports.
    pub(crate) fn report(&mut self, task: TaskIndex, mut report: Report) {
        self.cluster.merge_checks(task, &mut report);
        let (name, agent) = (self.cluster.tasks()[task].name.clone(), self.cluster.agent_of(task).info.name.clone());
        let Report { state, reason, ready, healthy } = report;
        let key = pod_key(&name);
        self.log(Event::Status(Status { agent: Some(agent), reason, ready, healthy, ..Status::new(name, state) }));
        if self.cluster.set_state(task, state) {
            self.remove_pod(&key, state == TaskState::Finished);
        } else if state == TaskState::Killing {
            self.delete_pod(&key, Removal::Disruption);
        } else {
            if state == TaskState::Running {
                self.store.edit(Kind::Pod, &key, Weight::Routine, |pod| pod["status"]["phase"] = "Running".into());
            }
            self.review_readiness(&key);
        }
    }

    pub(super) fn review_readiness(&mut self, key: &Key) {
        let Some(pod @ Pod { launch: Some(task), .. }) = self.pods.get(key) else { return };
        let is_ready =
            self.cluster.state_of(*task) == TaskState::Running && self.cluster.tasks()[*task].ready != Some(false);
        if is_ready != pod.ready_since.is_some() {
            let wait = pod
                .owner
                .as_ref()
                .map_or(0, |(kind, key)| self.store.at(*kind, key)["spec"]["minReadySeconds"].count_or(0));
            let since = is_ready.then(|| self.cluster.now());
            self.timers.set(
                Timer::Available(key.clone()),
                since.filter(|_| wait > 0).map(|now| now + Duration::from_secs(wait as u64)),
            );
            self.update_pod(key, |pod| (pod.ready_since, pod.is_available) = (since, is_ready && wait == 0));
        }
    }

    /// A pod that is not bound goes at once. Any other terminates first.
    pub(crate) fn delete_pod(&mut self, key: &Key, removal: Removal) {
        let Some(pod) = self.pods.get(key) else { return };
        let (launch, was_terminating) = (pod.launch, pod.is_terminating);
        if removal == Removal::ForGood {
            self.cluster.retire(&task_name(key));
        }
        if !was_terminating {
            self.note_departure(key, removal, false);
            self.update_pod(key, |pod| pod.is_terminating = true);
        }
        match launch {
            None => self.remove_pod(key, false),
            Some(_) if was_terminating => {}
            Some(task) => {
                let now = timestamp(self.cluster.now().as_secs());
                self.store.edit(Kind::Pod, key, Weight::Significant, |pod| pod["metadata"]["deletionTimestamp"] = now);
                self.timers.set(Timer::Eviction(key.clone()), None);
                self.cluster.set_state(task, TaskState::Killing);
                self.cluster.begin_kill(task);
            }
        }
    }

    fn remove_pod(&mut self, key: &Key, has_succeeded: bool) {
        if self.pods.get(key).is_some_and(|pod| !pod.is_terminating) {
            self.note_departure(key, Removal::Disruption, has_succeeded);
            self.update_pod(key, |pod| pod.is_terminating = true);
        }
        let Some(pod) = self.pods.remove(key) else { return };
        self.forget_member(key, &pod);
        [Timer::Eviction, Timer::Available].into_iter().for_each(|timer| self.timers.set(timer(key.clone()), None));
        match pod.launch.map(|task| &self.cluster.tasks()[task]) {
            Some(task) => {
                self.hosts[task.agent].used -= &task.resources.total();
                self.hosts[task.agent].pods.remove(key);
            }
            None => self.cluster.withdraw_request(&task_name(key)),
        }
        if let Some(object) = self.store.remove(Kind::Pod, key) {
            self.detach_volumes(&object);
            self.delete_ephemeral_claims(&object);
        }
    }

    /// The place of a pod that is not bound in the order in which the scheduler is given them.
    pub(crate) fn turn_of(&self, key: &Key) -> Option<(i64, u64)> {
        let pod = self.pods.get(key).filter(|pod| pod.launch.is_none())?;
        Some((-self.store.at(Kind::Pod, key)["spec"]["priority"].as_i64().unwrap_or(0), pod.number))
    }

    pub(crate) fn is_live(&self, key: &Key) -> bool {
        self.pods.get(key).is_some_and(|pod| !pod.is_terminating)
    }

    /// The scheduler's latest word on a pod that waits.
    pub(crate) fn why(&self, task: &str) -> Option<String> {
        let pod = self.store.get(Kind::Pod, &pod_key(task))?;
        if !pod["spec"]["schedulingGates"].items().is_empty() {
            return Some("Scheduling is blocked due to non-empty scheduling gates".into());
        }
        let condition = pod["status"]["conditions"].items().iter().find(|it| it["type"] == "PodScheduled")?;
        condition["message"].as_str().map(Into::into)
    }

    /// The launches on a node that a drain must move.
    pub(crate) fn pods_to_drain(&self, node: AgentIndex) -> Vec<(Name, TaskIndex)> {
        let is_up = self.cluster.agents()[node].presence == Presence::Up;
        let stays = |key: &Key, pod: &Pod| {
            let object = self.store.at(Kind::Pod, key);
            let is_mirror = !object["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_null();
            is_mirror
                || crate::kubernetes::objects::controller_of(object)["kind"] == "DaemonSet"
                || (pod.is_terminating && !is_up)
        };
        let pods = self.hosts[node].pods.iter().map(|key| (key, &self.pods[key]));
        pods.filter(|(key, pod)| !stays(key, pod)).filter_map(|(key, pod)| Some((key.clone(), pod.launch?))).collect()
    }
}
