//! Agents join, change, drop out, come back and go for good (M45 to M48).

use std::time::Duration;

use super::Master;
use super::agent::Host;
use super::timeouts::Timeout;
use crate::cluster::{AgentIndex, Change, Presence, Report, TaskIndex};
use crate::engine::AgentSetup;
use crate::model::{Agent, Event, TaskState};

/// Five missed pings of 15 s.
const PING_TIMEOUT: Duration = Duration::from_secs(75);
const REREGISTRATION_TIMEOUT: Duration = Duration::from_secs(600);

impl Master {
    pub(crate) fn add_agent(&mut self, setup: &AgentSetup) -> Result<(), String> {
        let agent = self.cluster.add_agent(setup.info.clone())?;
        self.hosts.push(Host::new(setup));
        self.emit(Event::AgentAdded(setup.info.clone()));
        self.consider_offering(agent);
        Ok(())
    }

    /// What is reserved stays, and so do tasks that no longer fit (M55).
    pub(crate) fn change_agent(&mut self, agent: AgentIndex, info: Agent) -> Result<(), String> {
        self.cluster.require(agent, |presence| presence == Presence::Up)?;
        let earlier = self.cluster.replace_agent(agent, info.clone());
        if !info.total.contains(&earlier.total) || info.attributes != earlier.attributes {
            self.rescind_offers_of(agent);
        }
        self.hosts[agent].excess.add(earlier.total.without(&info.total).into());
        self.hosts[agent].change_notice = self.events_sent + 1;
        self.release(agent, info.total.without(&earlier.total).into());
        self.emit(Event::AgentChanged(info));
        Ok(())
    }

    /// Makes an agent unreachable at once.
    pub(crate) fn lose_agent(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.cluster.require(agent, Presence::is_member)?;
        self.make_unreachable(agent);
        Ok(())
    }

    /// Breaks an agent's connection. It becomes unreachable when the master's pings run out.
    pub(crate) fn disconnect_agent(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.cluster.require(agent, |presence| presence == Presence::Up)?;
        self.set_presence(agent, Presence::Disconnected, Some(PING_TIMEOUT));
        self.rescind_offers_of(agent);
        if !self.profile().checkpoint {
            self.end_everything_on(agent, TaskState::Lost, "agent_disconnected");
        }
        Ok(())
    }

    /// Leaves an agent out when the others register with a new master.
    pub(crate) fn delay_reregistration(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.cluster.require(agent, Presence::is_member)?;
        if !self.frameworks.awaited_by_new_master {
            return Err("the master has not failed over, so no agent has to register again".into());
        }
        self.set_presence(agent, Presence::Recovering, Some(REREGISTRATION_TIMEOUT));
        Ok(())
    }

    pub(super) fn make_unreachable(&mut self, agent: AgentIndex) {
        self.set_presence(agent, Presence::Unreachable, None);
        self.forget_waiting_kills(agent);
        if self.profile().tasks_die_with_agent {
            self.end_everything_on(agent, TaskState::Gone, "agent_removed");
        }
        for task in self.tasks_on(agent) {
            self.cluster.log(Change::Task(task));
            if self.records[task].forwarded_report().state.is_active() {
                self.tell_of(task, TaskState::Unreachable.into(), "agent_removed");
            }
        }
        self.announce_loss(agent);
    }

    pub(crate) fn return_agent(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.cluster.require(agent, |presence| !matches!(presence, Presence::Up | Presence::Gone))?;
        let was_unreachable = self.cluster.agents()[agent].presence == Presence::Unreachable;
        self.set_presence(agent, Presence::Up, None);
        for task in self.tasks_on(agent) {
            self.cluster.log(Change::Task(task));
            let record = &self.cluster.tasks()[task];
            if was_unreachable {
                let report = Report { ready: record.ready, healthy: record.healthy, ..record.state.into() };
                self.tell_of(task, report, "agent_reregistered");
            }
            if std::mem::take(&mut self.records[task].kill_waits) {
                self.pass_on_kill(task);
            }
            self.resume_updates(task);
            self.cluster.plan_report(task);
        }
        if was_unreachable {
            self.emit(Event::AgentAdded(self.cluster.agents()[agent].info.clone()));
        }
        self.consider_offering(agent);
        Ok(())
    }

    /// Removes an agent for good: it shuts down `cleanly`, or an operator marks it gone.
    pub(crate) fn remove_agent(&mut self, agent: AgentIndex, cleanly: bool) -> Result<(), String> {
        self.cluster.require(agent, |presence| presence == Presence::Up || (!cleanly && presence != Presence::Gone))?;
        let was_member = self.cluster.agents()[agent].presence.is_member();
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
        self.hosts[agent].tasks.iter().for_each(|task| self.records[*task].kill_waits = false);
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
        self.hosts[agent].loss_notice = self.events_sent + 1;
        self.emit(Event::AgentLost(self.cluster.agents()[agent].info.name.clone()));
    }

    pub(super) fn tasks_on(&self, agent: AgentIndex) -> Vec<TaskIndex> {
        self.hosts[agent].tasks.iter().copied().collect()
    }

    fn set_presence(&mut self, agent: AgentIndex, presence: Presence, give_up_after: Option<Duration>) {
        self.frameworks.recovering_agents -= usize::from(self.cluster.agents()[agent].presence == Presence::Recovering);
        self.frameworks.recovering_agents += usize::from(presence == Presence::Recovering);
        self.cluster.set_presence(agent, presence);
        let give_up =
            give_up_after.map(|delay| self.timeouts.set(self.cluster.now() + delay, Timeout::Unreachable(agent)));
        if let Some(earlier) = std::mem::replace(&mut self.hosts[agent].give_up, give_up) {
            self.timeouts.cancel(earlier);
        }
    }
}
