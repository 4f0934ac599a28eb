//! The agents, and whether each can be reached.

use std::time::Duration;

use super::{AgentIndex, Change, Cluster};
use crate::model::{Agent, NameMap, Resources};

/// Whether the control plane can reach an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Presence {
    Up,
    /// Its connection broke, and the master has not given up yet.
    Disconnected,
    /// It has not registered with the master that took over.
    Recovering,
    Unreachable,
    Gone,
}

impl Presence {
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::Disconnected => "disconnected",
            Self::Recovering => "not registered with the new master",
            Self::Unreachable => "unreachable",
            Self::Gone => "gone",
        }
    }

    /// Whether the master still counts it, and the scheduler has not been told otherwise.
    pub(crate) fn is_member(self) -> bool {
        !matches!(self, Self::Unreachable | Self::Gone)
    }
}

#[derive(Debug)]
pub(crate) struct AgentState {
    pub info: Agent,
    pub presence: Presence,
}

impl Cluster {
    pub(crate) fn agents(&self) -> &[AgentState] {
        &self.agents
    }

    pub(crate) fn agent_names(&self) -> &NameMap<AgentIndex> {
        &self.agent_names
    }

    pub(crate) fn agent_named(&self, name: &str) -> Option<AgentIndex> {
        self.agent_names.get(name).copied()
    }

    pub(crate) fn add_agent(&mut self, info: Agent) -> Result<AgentIndex, String> {
        let agent = self.agents.len();
        if self.agent_names.contains_key(&info.name) {
            return Err(format!("the cluster has had an agent {}, and a name is never used twice", info.name));
        }
        self.agent_names.insert(info.name.clone(), agent);
        self.partitions.insert(info.label.clone());
        self.agents.push(AgentState { info, presence: Presence::Up });
        self.count_in_total(agent, true);
        self.changed(Change::Agent(agent));
        Ok(agent)
    }

    /// Gives an agent other resources or attributes, and returns what it was.
    pub(crate) fn replace_agent(&mut self, agent: AgentIndex, info: Agent) -> Agent {
        self.changed(Change::Agent(agent));
        self.count_in_total(agent, false);
        let earlier = std::mem::replace(&mut self.agents[agent].info, info);
        self.count_in_total(agent, true);
        earlier
    }

    pub(crate) fn set_presence(&mut self, agent: AgentIndex, presence: Presence) {
        self.count_in_total(agent, false);
        self.agents[agent].presence = presence;
        self.count_in_total(agent, true);
        self.changed(Change::Agent(agent));
    }

    fn count_in_total(&mut self, agent: AgentIndex, is_added: bool) {
        let (AgentState { info, presence }, now) = (&self.agents[agent], self.now);
        if self.totals.last().is_none_or(|(since, _)| *since < now) {
            self.totals.push((now, self.totals.last().map(|(_, total)| total.clone()).unwrap_or_default()));
        }
        if let Some((_, total)) = self.totals.last_mut().filter(|_| presence.is_member()) {
            total.combine(&info.total, if is_added { |sum, more| sum + more } else { |sum, less| sum - less });
        }
    }

    /// What the agents that can be reached have in all, from each of these times on.
    pub(crate) fn totals(&self) -> &[(Duration, Resources)] {
        &self.totals
    }

    /// Says how an agent is, if that is not as a step needs it.
    pub(crate) fn require(&self, agent: AgentIndex, allowed: impl Fn(Presence) -> bool) -> Result<(), String> {
        let AgentState { info, presence } = &self.agents[agent];
        if allowed(*presence) { Ok(()) } else { Err(format!("agent {} is {}", info.name, presence.describe())) }
    }
}
