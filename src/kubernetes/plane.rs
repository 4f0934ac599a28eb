//! The Kubernetes cluster and its scheduler as the engine sees them.

use std::time::Duration;

use serde_json::Value as Json;

use super::KubeScheduler;
use super::scheduler::Session;
use super::state::State;
use crate::cluster::{AgentIndex, Cluster, Report, TaskIndex};
use crate::engine::{
    AgentSetup, Arguments, ClusterControl, ControlPlane, Explorable, Ledger, Parsed, SchedulerControl, SchedulerError,
    Setup, Timing, Transcript,
};
use crate::model::{Agent, Name};

pub(super) struct Plane {
    pub state: State,
    pub scheduler: KubeScheduler,
    session: Option<Session>,
    seed: usize,
}

impl Plane {
    pub(super) fn new(scheduler: KubeScheduler, setup: &Setup) -> Self {
        let mut state = State::new(setup.agents, setup.tasks);
        state.groups = setup.groups.clone();
        Self { state, scheduler, session: None, seed: setup.seed }
    }
}

impl ControlPlane for Plane {
    fn cluster(&self) -> &Cluster {
        &self.state.cluster
    }

    fn cluster_mut(&mut self) -> &mut Cluster {
        &mut self.state.cluster
    }

    fn transcript(&self) -> &Transcript {
        &self.state.transcript
    }

    fn transcript_mut(&mut self) -> &mut Transcript {
        &mut self.state.transcript
    }
}

impl Explorable for Plane {}

impl SchedulerControl for Plane {
    fn start(&mut self) -> Result<(), SchedulerError> {
        self.check_last()?;
        self.session = None;
        self.session = Some(self.scheduler.spares.take(&self.scheduler.launch, self.seed)?);
        self.state.store.note_all();
        Ok(())
    }

    fn is_running(&self) -> bool {
        self.session.is_some()
    }

    fn settle(&mut self) -> Result<(), SchedulerError> {
        self.session.as_mut().map_or(Ok(()), |session| session.settle(&mut self.state))
    }

    fn request(&mut self, step: &str, _: &Parsed) -> Result<(), SchedulerError> {
        Err(SchedulerError::undeclared(step))
    }

    fn ask(&mut self, step: &str, _: &Arguments) -> Result<Json, SchedulerError> {
        Err(SchedulerError::undeclared(step))
    }

    fn why(&mut self, task: &str) -> Result<Option<String>, SchedulerError> {
        Ok(self.state.why(task))
    }

    fn end_step(&mut self) -> Option<String> {
        None
    }

    fn output(&mut self) -> Option<String> {
        self.session.as_ref()?.complaints()
    }

    fn check_last(&mut self) -> Result<(), SchedulerError> {
        self.session.as_mut().map_or(Ok(()), Session::check_running)
    }

    fn stop(&mut self) -> Result<(), SchedulerError> {
        self.session = None;
        Ok(())
    }
}

impl ClusterControl for Plane {
    fn add_agent(&mut self, agent: &AgentSetup) -> Result<(), String> {
        self.state.add_node(agent)
    }

    fn change_agent(&mut self, agent: AgentIndex, changed: Agent, taints: Option<&[Name]>) -> Result<(), String> {
        self.state.change_node(agent, changed, taints)
    }

    fn lose_agent(&mut self, agent: AgentIndex, gradually: bool) -> Result<(), String> {
        self.state.lose_node(agent, gradually)
    }

    fn return_agent(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.state.return_node(agent)
    }

    fn remove_agent(&mut self, agent: AgentIndex, cleanly: bool) -> Result<(), String> {
        self.state.remove_node(agent, cleanly)
    }

    fn report(&mut self, task: TaskIndex, report: Report) {
        self.state.report(task, report);
    }

    fn force_report(&mut self, _: Name, _: Option<AgentIndex>, _: Report) {
        unreachable!("`force` is refused when a spec for Kubernetes is loaded");
    }

    fn ledger(&self, agent: AgentIndex) -> Ledger {
        self.state.ledger(agent)
    }
}

impl Timing for Plane {
    fn next_due(&self) -> Option<Duration> {
        self.state.next_timer()
    }

    fn set_time(&mut self, time: Duration) {
        self.state.cluster.set_time(time);
    }

    fn longest_wait(&self) -> Duration {
        self.state.longest_wait
    }

    fn has_timeout_pending(&self) -> bool {
        self.state.is_waiting()
    }
}
