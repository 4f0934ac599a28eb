//! What a timeline shows of a case, recorded only when one is asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;
use smol_str::ToSmolStr;

use super::history::{History, MOST_TICKS, Moment, Shares};
use crate::cluster::{AgentIndex, Change, Cluster, TaskIndex};
use crate::engine::{Configured, Declared, FEW_MESSAGES, Message, Stage};
use crate::model::{Name, Period, Resources, TaskState};
use crate::steps::queues::{ExpectQueue, ExpectUsage};

// What is past these is left out, and the page says so.
const MOST_AGENTS: usize = 100;
const MOST_TASKS: usize = 500;
const MOST_MESSAGES: usize = 5_000;
const END: &str = "the end of the run";

/// A step, or none for the registration, and a virtual time.
type Instant = (Option<usize>, Duration);

/// A value from each of these ticks on.
type Track<T> = Vec<(usize, T)>;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Trace {
    /// The columns of the picture: the step, or none for the registration, and the virtual time.
    ticks: Vec<(Option<usize>, Name)>,
    /// The registration, then each step that was played.
    traffic: Vec<Traffic>,
    agents: Vec<AgentTrace>,
    tasks: Vec<TaskTrace>,
    queues: BTreeMap<Name, Track<Shares>>,
    left_out: BTreeSet<&'static str>,
    #[serde(skip)]
    drawn_tasks: BTreeMap<TaskIndex, usize>,
    #[serde(skip)]
    messages_kept: usize,
    /// How many of the window's messages belong to earlier steps.
    #[serde(skip)]
    messages_seen: usize,
}

#[derive(Clone, Debug, Serialize)]
struct Traffic {
    /// The time, whether it is a call, and the text.
    messages: Vec<(Name, bool, String)>,
    /// How many others there were.
    omitted: usize,
}

#[derive(Clone, Debug, Default, Serialize)]
struct AgentTrace {
    name: Name,
    total: String,
    presence: Track<&'static str>,
    reserved: Track<String>,
    volumes: Track<String>,
    #[serde(skip)]
    held: (Resources, Vec<Name>),
}

#[derive(Clone, Debug, Serialize)]
struct TaskTrace {
    name: Name,
    agent: AgentIndex,
    resources: String,
    /// Each state, and whether the task has ended in it.
    states: Track<(&'static str, bool)>,
}

fn set<T: PartialEq>(track: &mut Track<T>, tick: usize, value: T) {
    track.pop_if(|(last, _)| *last == tick);
    if track.last().is_none_or(|(_, last)| *last != value) {
        track.push((tick, value));
    }
}

impl Trace {
    pub(crate) fn start(stage: &mut Stage, scheduler: &dyn Configured) -> (Self, History) {
        let (history, steps) = (History::default(), scheduler.steps());
        stage.watchers.insert(0, Box::new(history.clone()));
        stage.plane.transcript_mut().let_go.1 = MOST_MESSAGES;
        stage.plane.transcript_mut().recording.plots = true;
        history.0.borrow_mut().has_queues =
            steps.iter().any(Declared::takes::<ExpectQueue>) && steps.iter().any(Declared::takes::<ExpectUsage>);
        let mut trace = Self { ticks: vec![(None, Period(Duration::ZERO).to_smolstr())], ..Self::default() };
        trace.sample_agents(stage);
        (trace, history)
    }

    /// Called after each step, or with `None` after the registration. An action has opened a new window.
    pub(super) fn record_step(&mut self, history: &History, stage: &mut Stage, step: Option<usize>, is_action: bool) {
        self.record_traffic(stage, is_action);
        let (known_agents, moments) = (self.agents.len(), &mut *history.0.borrow_mut());
        if is_action {
            moments.read_queues(stage);
        }
        let is_cut = moments.is_full();
        for (time, moment) in std::mem::take(&mut moments.list) {
            if !self.tick(step, time, false) {
                break;
            }
            self.sample_new_agents(stage);
            let now = self.now();
            match moment {
                Moment::Change(change, state) => {
                    self.record(&change, (step, time), state, stage.cluster(), known_agents)
                }
                Moment::Queues(queues) => {
                    queues.into_iter().for_each(|(name, it)| set(self.queues.entry(name).or_default(), now, it))
                }
            }
        }
        self.left_out.extend(moments.left_out.iter().copied().chain(is_cut.then_some(END)));
        if self.tick(step, stage.now(), false) && is_action {
            self.sample_agents(stage);
        }
    }

    /// Of a step with many messages it keeps all but the routine ones, such as offers that are declined.
    fn record_traffic(&mut self, stage: &mut Stage, is_action: bool) {
        let let_go = std::mem::take(&mut stage.plane.transcript_mut().let_go.0);
        let (messages, omitted) = stage.transcript().messages(stage.transcript().start);
        let total = omitted + messages.len();
        let new = total.saturating_sub(if is_action { 0 } else { self.messages_seen });
        let latest = messages
            .skip((total - omitted).saturating_sub(new))
            .filter(|(_, it)| new <= FEW_MESSAGES || !it.is_routine());
        let line = |(time, message): &(Duration, Message)| {
            (Period(*time).to_smolstr(), matches!(message, Message::Call(..)), message.to_string())
        };
        let messages: Vec<_> = let_go.iter().chain(latest).take(MOST_MESSAGES - self.messages_kept).map(line).collect();
        (self.messages_seen, self.messages_kept) = (total, self.messages_kept + messages.len());
        self.traffic.push(Traffic { omitted: new.saturating_sub(messages.len()), messages });
    }

    /// Makes the last tick this step's and this time's, unless the picture is full.
    fn tick(&mut self, step: Option<usize>, time: Duration, must_be_new: bool) -> bool {
        if self.ticks.len() == MOST_TICKS || self.left_out.contains(END) {
            self.left_out.insert(END);
            return false;
        }
        let tick = (step, Period(time).to_smolstr());
        if must_be_new || self.ticks.last() != Some(&tick) {
            self.ticks.push(tick);
        }
        true
    }

    fn now(&self) -> usize {
        self.ticks.len() - 1
    }

    fn record(
        &mut self,
        change: &Change,
        when: Instant,
        state: Option<TaskState>,
        cluster: &Cluster,
        known_agents: usize,
    ) {
        let now = self.now();
        let (agent, lot, is_added) = match change {
            Change::Launched(task) | Change::Task(task) => return self.record_task(*task, when, state, cluster),
            Change::Agent(agent) => {
                let presence = cluster.agents()[*agent].presence.describe();
                return self.agents.get_mut(*agent).into_iter().for_each(|it| set(&mut it.presence, now, presence));
            }
            Change::Requested(_) => return,
            Change::Reserved(agent, lot) => (agent, lot, true),
            Change::Released(agent, lot) => (agent, lot, false),
        };
        // An agent that joined in this step was read as it stands at the step's end.
        let Some(agent) = self.agents[..known_agents].get_mut(*agent) else { return };
        let (reserved, volumes) = &mut agent.held;
        match (&lot.volume, is_added) {
            (Some(volume), true) => volumes.push(volume.id.clone()),
            (Some(volume), false) => volumes.retain(|id| *id != volume.id),
            (None, _) if lot.reservation.as_ref().is_some_and(|it| it.refines.is_some()) => {}
            (None, true) => *reserved += &lot.resources,
            (None, false) => *reserved -= &lot.resources,
        }
        agent.show_held(now);
    }

    fn record_task(&mut self, task: TaskIndex, (step, time): Instant, state: Option<TaskState>, cluster: &Cluster) {
        let (record, Some(state)) = (&cluster.tasks()[task], state) else { return };
        if !self.drawn_tasks.contains_key(&task) {
            if record.agent >= self.agents.len() || self.tasks.len() == MOST_TASKS {
                self.left_out.insert("some tasks");
                return;
            }
            self.drawn_tasks.insert(task, self.tasks.len());
            let resources = record.resources.total().to_string();
            self.tasks.push(TaskTrace {
                name: record.name.clone(),
                agent: record.agent,
                resources,
                states: Vec::new(),
            });
        }
        let has_ended = state.is_terminal() || state == TaskState::GoneByOperator;
        let (at, state) = (self.drawn_tasks[&task], (state.name(), has_ended));
        // A state that lasts no time still gets a column.
        if self.tasks[at].states.last().is_some_and(|(tick, last)| *tick == self.now() && *last != state) {
            self.tick(step, time, true);
        }
        let now = self.now();
        set(&mut self.tasks[at].states, now, state);
    }

    fn sample_new_agents(&mut self, stage: &Stage) {
        let cluster = stage.cluster();
        for (index, agent) in cluster.agents().iter().enumerate().take(MOST_AGENTS).skip(self.agents.len()) {
            let ledger = stage.plane.ledger(index);
            let mut trace = AgentTrace {
                name: agent.info.name.clone(),
                total: agent.info.total.to_string(),
                ..AgentTrace::default()
            };
            let lots = [&ledger.idle, &ledger.offered, &ledger.used].into_iter().flat_map(|pool| pool.lots());
            lots.filter(|lot| lot.reservation.is_some()).for_each(|lot| trace.held.0 += &lot.resources);
            trace.held.1 = ledger.volumes;
            trace.show_held(self.now());
            self.agents.push(trace);
        }
        self.left_out.extend((cluster.agents().len() > MOST_AGENTS).then_some("some agents"));
    }

    fn sample_agents(&mut self, stage: &Stage) {
        let cluster = stage.cluster();
        self.sample_new_agents(stage);
        let now = self.now();
        for (trace, agent) in self.agents.iter_mut().zip(cluster.agents()) {
            set(&mut trace.presence, now, agent.presence.describe());
        }
    }
}

impl AgentTrace {
    fn show_held(&mut self, tick: usize) {
        let (reserved, volumes) = &self.held;
        set(&mut self.reserved, tick, if reserved.is_empty() { String::new() } else { reserved.to_string() });
        set(&mut self.volumes, tick, crate::model::text::brief_list(volumes));
    }
}
