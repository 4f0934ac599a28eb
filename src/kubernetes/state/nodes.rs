//! Nodes: joining, changing, being lost, and the taints that push pods off them.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{Removal, State, Timer, Weight};
use crate::cluster::{AgentIndex, Change, Presence};
use crate::engine::{AgentSetup, Ledger};
use crate::kubernetes::objects::admission::{NOT_READY, UNREACHABLE};
use crate::kubernetes::objects::matching::{self, NO_EXECUTE, NO_SCHEDULE};
use crate::kubernetes::objects::{Fields, Key, Kind, quantity};
use crate::model::{Agent, Event, Name, Resources, TaskState};

/// How long a node may be silent before it counts as unreachable.
const MONITOR_GRACE: Duration = Duration::from_secs(50);
const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";

#[derive(Default)]
pub(super) struct Host {
    pub pods: BTreeSet<Key>,
    pub used: Resources,
}

fn taints(written: &[Name]) -> Json {
    written.iter().filter_map(|it| matching::taint(it).ok()).collect()
}

pub(super) fn node_for(agent: &AgentSetup) -> Json {
    let mut allocatable = quantity::from_resources(&agent.info.total);
    allocatable["pods"] = agent.pods.unwrap_or(110).to_string().into();
    let metadata = json!({"name": agent.info.name, "labels": agent.info.attributes});
    json!({"metadata": metadata, "spec": {"taints": taints(&agent.taints)}, "status": {"capacity": allocatable, "allocatable": allocatable}})
}

/// The agent that a Node object is.
pub(crate) fn agent_for(node: &Json) -> Agent {
    let allocatable = node["status"].get("allocatable").unwrap_or(&node["status"]["capacity"]);
    let attributes = node.labels().entries().map(|(key, value)| (key.into(), value.text().into())).collect();
    Agent {
        name: node.name().into(),
        total: quantity::to_resources(&quantity::quantities(allocatable)),
        label: None,
        attributes,
    }
}

/// Turns a node's `Ready` condition into the taints that follow from it, and says whether the node is unreachable.
fn take_readiness(node: &mut Json) -> bool {
    let conditions = node["status"].remove("conditions").unwrap_or_default();
    let ready = conditions.items().iter().find(|it| it["type"] == "Ready").map(|it| it["status"].text());
    let has_taint = |node: &Json, key: &str| node["spec"]["taints"].items().iter().any(|taint| taint["key"] == key);
    if ready == Some("False") && !has_taint(node, NOT_READY) {
        for effect in [NO_SCHEDULE, NO_EXECUTE] {
            node["spec"].append("taints", json!({"key": NOT_READY, "effect": effect}));
        }
    }
    ready == Some("Unknown") || has_taint(node, UNREACHABLE)
}

impl State {
    /// A node that has not been removed.
    pub(super) fn node_named(&self, name: &str) -> Option<AgentIndex> {
        self.store.get(Kind::Node, name).and(self.cluster.agent_named(name))
    }

    /// Stores the node of the agent that the cluster has just taken in.
    pub(super) fn register_node(&mut self, mut node: Json) {
        let presence = if take_readiness(&mut node) { Presence::Unreachable } else { Presence::Up };
        self.store.put(Kind::Node, node);
        self.hosts.push(Host::default());
        if presence == Presence::Up {
            self.edit_node(self.hosts.len() - 1, |_| {});
        } else {
            self.set_presence(self.hosts.len() - 1, presence);
        }
    }

    pub(crate) fn add_node(&mut self, agent: &AgentSetup) -> Result<(), String> {
        self.apply_node(node_for(agent))
    }

    pub(super) fn apply_node(&mut self, mut node: Json) -> Result<(), String> {
        let Some(agent) = self.node_named(node.name()) else {
            let capacity = node["status"]["capacity"].clone();
            node["status"].or_set("allocatable", capacity);
            if node["status"]["allocatable"]["pods"].is_null() {
                return Err("its `status.allocatable` or `status.capacity` has no `pods`, so no pod would fit".into());
            }
            let info = agent_for(&node);
            self.cluster.add_agent(info.clone())?;
            self.log(Event::AgentAdded(info));
            self.register_node(node);
            return Ok(());
        };
        let earlier = self.store.at(Kind::Node, node.name())["status"]["allocatable"].clone();
        node["status"].or_set("allocatable", earlier);
        let info = agent_for(&node);
        self.cluster.replace_agent(agent, info.clone());
        self.log(Event::AgentChanged(info));
        let is_unreachable = take_readiness(&mut node);
        self.edit_node(agent, |old| *old = node);
        if is_unreachable && self.cluster.agents()[agent].presence.is_member() {
            self.make_unreachable(agent);
        }
        Ok(())
    }

    pub(crate) fn change_node(
        &mut self,
        agent: AgentIndex,
        info: Agent,
        new_taints: Option<&[Name]>,
    ) -> Result<(), String> {
        self.cluster.require(agent, |presence| presence != Presence::Gone)?;
        let mut node = self.store.at(Kind::Node, &info.name).clone();
        let mut allocatable = quantity::from_resources(&info.total);
        allocatable["pods"] = node["status"]["allocatable"]["pods"].take();
        (node["status"]["allocatable"], node["metadata"]["labels"]) = (allocatable, json!(info.attributes));
        new_taints.into_iter().for_each(|written| node["spec"]["taints"] = taints(written));
        self.apply_node(node)
    }

    pub(crate) fn cordon(&mut self, agent: AgentIndex, is_cordoned: bool) -> Result<(), String> {
        self.cluster.require(agent, |presence| presence != Presence::Gone)?;
        self.edit_node(agent, |node| node["spec"]["unschedulable"] = is_cordoned.into());
        Ok(())
    }

    /// Changes a node, gives it the taints that follow from its state, and lets its pods and the DaemonSets react.
    fn edit_node(&mut self, agent: AgentIndex, change: impl FnOnce(&mut Json)) {
        let (name, presence) = (self.cluster.agents()[agent].info.name.clone(), self.cluster.agents()[agent].presence);
        self.store.edit(Kind::Node, &name, Weight::Significant, |node| {
            change(node);
            let (is_lost, is_cordoned) = (presence == Presence::Unreachable, node["spec"]["unschedulable"] == true);
            let is_derived = |taint: &Json| taint["key"] == UNSCHEDULABLE || taint["key"] == UNREACHABLE;
            let own = node["spec"]["taints"].items().iter().filter(|taint| !is_derived(taint)).cloned();
            let derived = [
                (is_cordoned, UNSCHEDULABLE, NO_SCHEDULE),
                (is_lost, UNREACHABLE, NO_SCHEDULE),
                (is_lost, UNREACHABLE, NO_EXECUTE),
            ];
            let derived =
                derived.into_iter().filter(|it| it.0).map(|(_, key, effect)| json!({"key": key, "effect": effect}));
            node["spec"]["taints"] = own.chain(derived).collect();
        });
        for pod in self.hosts[agent].pods.clone() {
            self.plan_eviction(&pod);
            self.review_readiness(&pod);
        }
        self.stale.extend(self.store.all(Kind::DaemonSet).map(|(key, _)| (Kind::DaemonSet, key.clone())));
    }

    /// Sets the time at which a pod must leave its node's NoExecute taints, if it must.
    pub(super) fn plan_eviction(&mut self, key: &Key) {
        let (spec, timer) = (&self.store.at(Kind::Pod, key)["spec"], Timer::Eviction(key.clone()));
        let taints = self.store.at(Kind::Node, spec["nodeName"].text())["spec"]["taints"].items().iter();
        let seconds = taints.filter(|taint| taint["effect"] == NO_EXECUTE && self.is_live(key)).filter_map(|taint| {
            matching::toleration(spec, taint).map_or(Some(0), |it| it["tolerationSeconds"].as_i64())
        });
        let due = seconds.min().map(|it| self.cluster.now().saturating_add(Duration::from_secs(it.max(0) as u64)));
        self.timers.set(timer.clone(), due.map(|due| self.timers.times.get(&timer).map_or(due, |set| due.min(*set))));
    }

    pub(crate) fn lose_node(&mut self, agent: AgentIndex, gradually: bool) -> Result<(), String> {
        self.cluster.require(agent, |presence| presence == Presence::Up || (presence.is_member() && !gradually))?;
        if gradually {
            self.cluster.set_presence(agent, Presence::Disconnected);
            self.timers.set(Timer::Unreachable(agent), Some(self.cluster.now() + MONITOR_GRACE));
        } else {
            self.make_unreachable(agent);
        }
        Ok(())
    }

    pub(super) fn make_unreachable(&mut self, agent: AgentIndex) {
        self.log(Event::AgentLost(self.cluster.agents()[agent].info.name.clone()));
        self.set_presence(agent, Presence::Unreachable);
    }

    pub(crate) fn return_node(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.cluster.require(agent, |presence| !matches!(presence, Presence::Up | Presence::Gone))?;
        self.log(Event::AgentAdded(self.cluster.agents()[agent].info.clone()));
        self.set_presence(agent, Presence::Up);
        Ok(())
    }

    fn set_presence(&mut self, agent: AgentIndex, presence: Presence) {
        self.timers.set(Timer::Unreachable(agent), None);
        self.cluster.set_presence(agent, presence);
        for task in self.hosts[agent].pods.iter().filter_map(|pod| self.pods[pod].launch) {
            self.cluster.log(Change::Task(task));
            self.cluster.plan_report(task);
        }
        self.edit_node(agent, |_| {});
    }

    /// Deletes a node, and its pods with it.
    pub(crate) fn remove_node(&mut self, agent: AgentIndex, cleanly: bool) -> Result<(), String> {
        self.cluster.require(agent, |presence| presence != Presence::Gone)?;
        let name = self.cluster.agents()[agent].info.name.clone();
        self.set_presence(agent, Presence::Gone);
        for pod in self.hosts[agent].pods.clone() {
            self.delete_pod(&pod, Removal::Disruption);
            let state = if cleanly { TaskState::Lost } else { TaskState::GoneByOperator };
            self.pods[&pod].launch.into_iter().for_each(|task| self.report(task, state.into()));
        }
        self.store.remove(Kind::Node, &name);
        self.log(Event::AgentLost(name));
        Ok(())
    }

    /// Why a node's kubelet would reject a pod that names the node, and so passes no scheduler.
    pub(super) fn check_fit(&self, agent: AgentIndex, spec: &Json) -> Result<(), String> {
        let (info, host) = (&self.cluster.agents()[agent].info, &self.hosts[agent]);
        let (node, needs) = (self.store.at(Kind::Node, &info.name), quantity::of_pod(spec, "requests"));
        let room = quantity::amount(&node["status"]["allocatable"]["pods"]) / 1000;
        let free = info.total.without(&host.used);
        let cause = match quantity::to_resources(&needs) {
            _ if !matching::allows_node(spec, node) => "NodeAffinity".into(),
            _ if host.pods.len() as i128 >= room => "OutOfpods".into(),
            needs if !free.contains(&needs) => format!("it requests {needs}, and {free} is free"),
            _ => return Ok(()),
        };
        Err(format!("the kubelet of {} would reject it: {cause}", info.name))
    }

    pub(crate) fn ledger(&self, agent: AgentIndex) -> Ledger {
        Ledger::without_offers(&self.cluster.agents()[agent].info.total, &self.hosts[agent].used)
    }
}
