//! Agents join, drop out, come back and go for good (M45 to M48).

use std::time::Duration;

use super::task::Kill;
use super::timeouts::Timeout;
use super::{AgentIndex, AgentSetup, AgentState, Change, Cluster, Presence, Report, TaskIndex};
use crate::model::{Event, TaskState};

/// Five missed pings of 15 s.
const PING_TIMEOUT: Duration = Duration::from_secs(75);
const REREGISTRATION_TIMEOUT: Duration = Duration::from_secs(600);

impl Cluster {
    pub(crate) fn add_agent(&mut self, setup: AgentSetup) -> Result<(), String> {
        let (agent, name) = (self.agents.len(), &setup.info.name);
        if self.agent_names.contains_key(name) {
            return Err(format!("the cluster has had an agent {name}, and a name is never used twice"));
        }
        self.agent_names.insert(name.clone(), agent);
        self.partitions.insert(setup.info.label.clone());
        self.agents.push(AgentState::new(setup));
        // The agents that a spec starts with are no news.
        if self.frameworks.current().is_some() {
            self.changed(Change::Agent(agent));
            self.emit(Event::AgentAdded(self.agents[agent].info.clone()));
            self.consider_offering(agent);
        }
        Ok(())
    }

    /// Makes an agent unreachable at once.
    pub(crate) fn lose_agent(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.require(agent, Presence::is_member)?;
        self.make_unreachable(agent);
        Ok(())
    }

    /// Breaks an agent's connection. It becomes unreachable when the master's pings run out.
    pub(crate) fn disconnect_agent(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.require(agent, |presence| presence == Presence::Up)?;
        self.set_presence(agent, Presence::Disconnected, Some(PING_TIMEOUT));
        self.rescind_offers_of(agent);
        if !self.profile().checkpoint {
            self.end_everything_on(agent, TaskState::Lost, "agent_disconnected");
        }
        Ok(())
    }

    /// Leaves an agent out when the others register with a new master.
    pub(crate) fn delay_reregistration(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.require(agent, Presence::is_member)?;
        if !self.frameworks.awaited_by_new_master {
            return Err("the master has not failed over, so no agent has to register again".into());
        }
        self.set_presence(agent, Presence::Recovering, Some(REREGISTRATION_TIMEOUT));
        Ok(())
    }

    pub(super) fn make_unreachable(&mut self, agent: AgentIndex) {
        self.set_presence(agent, Presence::Unreachable, None);
        self.forget_waiting_kills(agent);
        for task in self.tasks_on(agent) {
            self.changes.push(Change::Task(task));
            if self.tasks[task].forwarded_report().state.is_active() {
                self.tell_of(task, TaskState::Unreachable.into(), "agent_removed");
            }
        }
        self.announce_loss(agent);
    }

    pub(crate) fn return_agent(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.require(agent, |presence| !matches!(presence, Presence::Up | Presence::Gone))?;
        let was_unreachable = self.agents[agent].presence == Presence::Unreachable;
        self.set_presence(agent, Presence::Up, None);
        for task in self.tasks_on(agent) {
            self.changes.push(Change::Task(task));
            let record = &self.tasks[task];
            if was_unreachable {
                let report = Report { ready: record.ready, healthy: record.healthy, ..record.state.into() };
                self.tell_of(task, report, "agent_reregistered");
            }
            if self.tasks[task].kill == Kill::Waiting {
                self.pass_on_kill(task, Kill::Delivered);
            }
            self.resume_updates(task);
            self.stir(task);
        }
        if was_unreachable {
            self.emit(Event::AgentAdded(self.agents[agent].info.clone()));
        }
        self.consider_offering(agent);
        Ok(())
    }

    /// Removes an agent for good: it shuts down `cleanly`, or an operator marks it gone.
    pub(crate) fn remove_agent(&mut self, agent: AgentIndex, cleanly: bool) -> Result<(), String> {
        self.require(agent, |presence| presence == Presence::Up || (!cleanly && presence != Presence::Gone))?;
        let was_member = self.agents[agent].presence.is_member();
        self.set_presence(agent, Presence::Gone, None);
        match cleanly {
            true => self.end_everything_on(agent, TaskState::Lost, "agent_removed"),
            false => self.end_everything_on(agent, TaskState::GoneByOperator, "agent_removed_by_operator"),
        }
        if was_member {
            self.announce_loss(agent);
        }
        Ok(())
    }

    pub(super) fn forget_waiting_kills(&mut self, agent: AgentIndex) {
        for task in &self.agents[agent].tasks {
            if self.tasks[*task].kill == Kill::Waiting {
                self.tasks[*task].kill = Kill::None;
            }
        }
    }

    fn end_everything_on(&mut self, agent: AgentIndex, state: TaskState, reason: &'static str) {
        for task in self.tasks_on(agent) {
            self.end_at_master(task, state, Some(reason));
        }
        self.remove_executors(agent, None);
    }

    fn announce_loss(&mut self, agent: AgentIndex) {
        self.rescind_offers_of(agent);
        // If the scheduler is away, its next event is the registration, which leaves the agent out.
        self.agents[agent].loss_notice = self.events_sent + 1;
        self.emit(Event::AgentLost(self.agents[agent].info.name.clone()));
    }

    pub(super) fn tasks_on(&self, agent: AgentIndex) -> Vec<TaskIndex> {
        self.agents[agent].tasks.iter().copied().collect()
    }

    fn set_presence(&mut self, agent: AgentIndex, presence: Presence, give_up_after: Option<Duration>) {
        let state = &mut self.agents[agent];
        self.frameworks.recovering_agents -= usize::from(state.presence == Presence::Recovering);
        self.frameworks.recovering_agents += usize::from(presence == Presence::Recovering);
        state.presence = presence;
        let give_up = give_up_after.map(|delay| self.timeouts.set(self.now + delay, Timeout::Unreachable(agent)));
        if let Some(earlier) = std::mem::replace(&mut state.give_up, give_up) {
            self.timeouts.cancel(earlier);
        }
        self.changed(Change::Agent(agent));
    }

    fn require(&self, agent: AgentIndex, allowed: impl Fn(Presence) -> bool) -> Result<(), String> {
        let AgentState { info, presence, .. } = &self.agents[agent];
        if allowed(*presence) { Ok(()) } else { Err(format!("agent {} is {}", info.name, presence.describe())) }
    }
}
