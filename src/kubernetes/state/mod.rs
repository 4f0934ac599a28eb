//! A Kubernetes cluster without its scheduler: the objects, the controllers and the kubelets, on the virtual clock.

mod attachments;
mod budgets;
mod daemon_sets;
mod deployments;
mod jobs;
mod nodes;
mod pods;
mod replica_sets;
mod stateful_sets;
mod store;
mod volumes;
mod workloads;
mod writes;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use foldhash::{HashMap, HashSet};
use serde_json::{Value as Json, json};

pub(super) use nodes::agent_for;
pub(super) use pods::Removal;
pub(super) use store::Weight;
pub(super) use writes::Write;

use super::objects::manifest::is_from_snapshot;
use super::objects::{DEFAULT_NAMESPACE, Fields, Key, Kind, validation};
use crate::cluster::{AgentIndex, Cluster};
use crate::engine::{AgentSetup, Groups, Message, Transcript};
use crate::model::{Event, Refusal};

/// An object's kind and key.
pub(super) type Reference = (Kind, Key);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Timer {
    /// A pod's toleration of a taint runs out.
    Eviction(Key),
    /// A pod has been ready for its `minReadySeconds`.
    Available(Key),
    /// A node has been silent for too long.
    Unreachable(AgentIndex),
    /// A Job's back-off or deadline ends.
    Job(Key),
}

#[derive(Default)]
struct Timers {
    due: BTreeSet<(Duration, Timer)>,
    times: HashMap<Timer, Duration>,
}

impl Timers {
    /// Sets a timer in place of the same one, or with `None` cancels it.
    fn set(&mut self, timer: Timer, time: Option<Duration>) {
        if let Some(earlier) = self.times.remove(&timer) {
            self.due.remove(&(earlier, timer.clone()));
        }
        if let Some(time) = time {
            self.times.insert(timer.clone(), time);
            self.due.insert((time, timer));
        }
    }
}

#[derive(Default)]
pub(super) struct State {
    pub cluster: Cluster,
    pub transcript: Transcript,
    pub store: store::Store,
    pub groups: Groups,
    pods: BTreeMap<Key, pods::Pod>,
    pods_made: u64,
    /// One for each of the cluster's agents.
    hosts: Vec<nodes::Host>,
    workloads: HashMap<Reference, workloads::Workload>,
    /// The workloads whose controllers have something to look at.
    stale: BTreeSet<Reference>,
    /// For each stem of pods' names, the number to try next.
    next_numbers: HashMap<Key, usize>,
    timers: Timers,
    are_claims_stale: bool,
    /// The bound pods of each claim that only one node can mount, the first of which decides the node.
    claim_users: HashMap<Key, Vec<Key>>,
    /// The longest that any pod may tolerate a taint and then take to terminate.
    pub longest_wait: Duration,
    /// What controllers could not do, which is told once.
    complaints: HashSet<String>,
}

pub(super) fn invalid(kind: Kind, key: &str, cause: impl std::fmt::Display) -> Refusal {
    Refusal::new("invalid-object", format!("{}: {cause}", kind.describe(key)))
}

/// A time so many seconds after one that is later than all in a snapshot.
fn timestamp(seconds: u64) -> Json {
    const START: u64 = 4_102_444_800;
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_secs(START + seconds)).to_string().into()
}

impl State {
    pub(super) fn new(agents: &[AgentSetup], tasks: usize) -> Self {
        let cluster = Cluster::new(agents.iter().map(|agent| agent.info.clone()), tasks);
        let mut state = Self { cluster, ..Self::default() };
        state.cluster.progress.reports_killing = true;
        state.ensure_namespace(DEFAULT_NAMESPACE);
        for (name, value) in [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)] {
            state.store.put(Kind::PriorityClass, json!({"metadata": {"name": name}, "value": value}));
        }
        agents.iter().for_each(|agent| state.register_node(nodes::node_for(agent)));
        state
    }

    fn log(&mut self, event: Event) {
        self.transcript.log(&self.cluster, Message::Event(event));
    }

    /// Keeps a refusal for the window, unless it has one.
    pub(super) fn refuse(&mut self, refusal: Refusal) {
        self.transcript.refusal.get_or_insert(refusal);
    }

    fn ensure_namespace(&mut self, name: &str) {
        if !name.is_empty() && self.store.get(Kind::Namespace, name).is_none() {
            self.put_namespace(json!({"metadata": {"name": name}}));
        }
    }

    fn put_namespace(&mut self, mut namespace: Json) {
        namespace["metadata"]["labels"]["kubernetes.io/metadata.name"] = namespace.name().into();
        self.store.put(Kind::Namespace, namespace);
    }

    /// Creates an object, or updates the one of its name.
    pub(super) fn apply(&mut self, kind: Kind, mut object: Json) -> Result<(), Refusal> {
        let key = object.key();
        validation::validate_metadata(kind, &object).map_err(|cause| invalid(kind, &key, cause))?;
        self.ensure_namespace(object.namespace());
        if kind == Kind::Pod {
            return self.apply_pod(object).map_err(|cause| invalid(kind, &key, cause));
        }
        let earlier = self.store.get(kind, &key);
        validation::validate(kind, &object, earlier).map_err(|cause| invalid(kind, &key, cause))?;
        match earlier {
            Some(earlier) => object["metadata"]["uid"] = earlier["metadata"]["uid"].clone(),
            // The server takes no status from a manifest, but a node has no other way to say what it has.
            None if !is_from_snapshot(&object) && kind != Kind::Node => drop(object.remove("status")),
            None => {}
        }
        match kind {
            Kind::Namespace => self.put_namespace(object),
            Kind::Node => self.apply_node(object).map_err(|cause| invalid(kind, &key, cause))?,
            Kind::PersistentVolume | Kind::PersistentVolumeClaim | Kind::StorageClass => {
                self.apply_storage(kind, object)
            }
            _ if kind.is_workload() => self.apply_workload(kind, object)?,
            _ => {
                self.store.put(kind, object);
                self.retry_refused_pods();
            }
        }
        Ok(())
    }

    /// Deletes an object with all that it owns.
    pub(super) fn delete(&mut self, kind: Kind, key: &Key) -> Result<(), String> {
        match kind {
            _ if self.store.get(kind, key).is_none() => return Err(format!("there is no {}", kind.describe(key))),
            Kind::Pod => self.delete_pod(key, Removal::ForGood),
            Kind::Node => self.remove_node(self.cluster.agent_named(key).unwrap_or_default(), false)?,
            Kind::PersistentVolumeClaim => self.delete_claim(key)?,
            _ if kind.is_workload() => self.delete_workload(&(kind, key.clone())),
            _ => drop(self.store.remove(kind, key)),
        }
        for inner in Kind::ALL.into_iter().rev().filter(|inner| kind == Kind::Namespace && inner.is_namespaced()) {
            for key in self.store.within(inner, key).map(|(key, _)| key.clone()).collect::<Vec<_>>() {
                // What another deletion has taken, or a terminating pod still uses, is no obstacle.
                let _ = self.delete(inner, &key);
            }
        }
        self.retry_refused_pods();
        Ok(())
    }

    /// Fires the timers that are due, and runs the controllers until they have nothing left to do.
    pub(super) fn run_controllers(&mut self) {
        while let Some((_, timer)) = self.timers.due.first().filter(|(time, _)| *time <= self.cluster.now()).cloned() {
            self.timers.set(timer.clone(), None);
            match timer {
                Timer::Eviction(pod) => self.delete_pod(&pod, Removal::Disruption),
                Timer::Available(pod) => self.update_pod(&pod, |pod| pod.is_available = true),
                Timer::Unreachable(agent) => self.make_unreachable(agent),
                Timer::Job(job) => drop(self.stale.insert((Kind::Job, job))),
            }
        }
        // A ReplicaSet must have caught up before its Deployment reads its counts.
        let of_replica_set = |state: &Self| state.stale.range((Kind::ReplicaSet, Key::default())..).next().cloned();
        while let Some(next) =
            of_replica_set(self).filter(|it| it.0 == Kind::ReplicaSet).or_else(|| self.stale.first().cloned())
        {
            self.stale.remove(&next);
            self.sync(&next);
        }
        self.bind_claims();
    }

    pub(super) fn next_timer(&self) -> Option<Duration> {
        self.timers.due.first().map(|(time, _)| *time)
    }

    /// Whether it waits for something that a stable cluster has behind it. A Job's deadline is no such thing.
    pub(super) fn is_waiting(&self) -> bool {
        self.timers.due.iter().any(|(time, timer)| match timer {
            Timer::Job(job) => self.workloads.get(&(Kind::Job, job.clone())).is_some_and(|job| job.not_before == *time),
            _ => true,
        })
    }
}
