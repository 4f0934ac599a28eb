//! What a timeline shows of a case, recorded only when one is asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smol_str::ToSmolStr;

use crate::cluster::{AgentIndex, Change, Cluster, TaskIndex};
use crate::model::{Fraction, Name, Period, Resources, TaskState};
use crate::steps::queues::{ExpectQueue, ExpectUsage};
use crate::steps::{Moment, Question, Stage};
use crate::world::{FEW_MESSAGES, Message};

// What is past these is left out, and the page says so.
const MOST_AGENTS: usize = 100;
const MOST_TASKS: usize = 500;
const MOST_QUEUES: usize = 24;
const MOST_TICKS: usize = 1_000;
const MOST_MESSAGES: usize = 5_000;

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
    /// How many came before those.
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

/// A queue's shares of the default partition.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Shares {
    used: f64,
    guaranteed: Option<f64>,
    most: Option<f64>,
    resources: String,
}

fn set<T: PartialEq>(track: &mut Track<T>, tick: usize, value: T) {
    track.pop_if(|(last, _)| *last == tick);
    if track.last().is_none_or(|(_, last)| *last != value) {
        track.push((tick, value));
    }
}

impl Trace {
    pub(super) fn start(stage: &mut Stage) -> Self {
        stage.history = Some(Vec::new());
        let mut trace = Self { ticks: vec![(None, Period(Duration::ZERO).to_smolstr())], ..Self::default() };
        trace.sample_agents(stage.cluster());
        trace
    }

    /// Called after each step, or with `None` after the registration. An action has opened a new window.
    pub(super) fn record_step(&mut self, stage: &mut Stage, step: Option<usize>, is_action: bool) {
        self.record_traffic(stage, is_action);
        let history = stage.history.replace(Vec::new()).unwrap_or_default();
        let known_agents = self.agents.len();
        for moment in history.into_iter().filter(|moment| !matches!(moment.change, Change::Requested(_))) {
            if self.tick(step, moment.time, false) {
                self.sample_new_agents(stage.cluster());
                self.record(&moment, step, stage.cluster(), known_agents);
            }
        }
        if self.tick(step, stage.now(), false) && is_action {
            self.sample_agents(stage.cluster());
            self.sample_queues(stage);
        }
    }

    fn record_traffic(&mut self, stage: &Stage, is_action: bool) {
        let (messages, omitted) = stage.world.window.messages(stage.world.window.start);
        let total = omitted + messages.len();
        let new = total.saturating_sub(if is_action { 0 } else { self.messages_seen });
        let kept = new.min(FEW_MESSAGES).min(MOST_MESSAGES - self.messages_kept);
        let line = |(time, message): &(Duration, Message)| {
            (Period(*time).to_smolstr(), matches!(message, Message::Call(..)), message.to_string())
        };
        let messages = messages.skip(total - omitted - kept).map(line).collect();
        self.traffic.push(Traffic { messages, omitted: new - kept });
        (self.messages_seen, self.messages_kept) = (total, self.messages_kept + kept);
    }

    /// Makes the last tick this step's and this time's, unless the picture is full.
    fn tick(&mut self, step: Option<usize>, time: Duration, must_be_new: bool) -> bool {
        if self.ticks.len() == MOST_TICKS {
            self.left_out.insert("the end of the run");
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

    fn record(&mut self, moment: &Moment, step: Option<usize>, cluster: &Cluster, known_agents: usize) {
        let now = self.now();
        let (agent, lot, is_volume, is_added) = match &moment.change {
            Change::Launched(task) | Change::Task(task) => return self.record_task(*task, moment, step, cluster),
            Change::Agent(agent) => {
                let presence = cluster.agents()[*agent].presence.describe();
                return self.agents.get_mut(*agent).into_iter().for_each(|it| set(&mut it.presence, now, presence));
            }
            Change::Requested(_) => return,
            Change::Reserved(agent, lot) => (agent, lot, false, true),
            Change::Unreserved(agent, lot) => (agent, lot, false, false),
            Change::Created(agent, lot) => (agent, lot, true, true),
            Change::Destroyed(agent, lot) => (agent, lot, true, false),
        };
        // An agent that joined in this step was read as it stands at the step's end.
        let Some(agent) = self.agents[..known_agents].get_mut(*agent) else { return };
        let (reserved, volumes) = &mut agent.held;
        match (lot.volume.as_ref().filter(|_| is_volume), is_added) {
            (Some(volume), true) => volumes.push(volume.id.clone()),
            (Some(volume), false) => volumes.retain(|id| *id != volume.id),
            (None, _) if lot.reservation.as_ref().is_some_and(|it| it.refines.is_some()) => {}
            (None, true) => *reserved += &lot.resources,
            (None, false) => *reserved -= &lot.resources,
        }
        agent.show_held(now);
    }

    fn record_task(&mut self, task: TaskIndex, moment: &Moment, step: Option<usize>, cluster: &Cluster) {
        let (record, Some(state)) = (&cluster.tasks()[task], moment.state) else { return };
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
            self.tick(step, moment.time, true);
        }
        let now = self.now();
        set(&mut self.tasks[at].states, now, state);
    }

    fn sample_new_agents(&mut self, cluster: &Cluster) {
        for (index, agent) in cluster.agents().iter().enumerate().take(MOST_AGENTS).skip(self.agents.len()) {
            let ledger = cluster.ledger(index);
            let mut trace = AgentTrace {
                name: agent.info.name.clone(),
                total: agent.info.total.to_string(),
                ..AgentTrace::default()
            };
            let lots = [&ledger.idle, &ledger.offered, &ledger.used].into_iter().flat_map(|pool| pool.lots());
            lots.filter(|lot| lot.reservation.is_some()).for_each(|lot| trace.held.0 += &lot.resources);
            trace.held.1.extend(agent.volumes().filter_map(|lot| Some(lot.volume.as_ref()?.id.clone())));
            trace.show_held(self.now());
            self.agents.push(trace);
        }
        self.left_out.extend((cluster.agents().len() > MOST_AGENTS).then_some("some agents"));
    }

    fn sample_agents(&mut self, cluster: &Cluster) {
        self.sample_new_agents(cluster);
        let now = self.now();
        for (trace, agent) in self.agents.iter_mut().zip(cluster.agents()) {
            set(&mut trace.presence, now, agent.presence.describe());
        }
    }

    fn sample_queues(&mut self, stage: &mut Stage) {
        if !stage.reports_queues() {
            return;
        }
        let mut names = stage.world.queues().ok().flatten().unwrap_or_default();
        if names.is_empty() {
            names.extend(self.drawn_tasks.keys().filter_map(|task| stage.cluster().tasks()[*task].queue.clone()));
        }
        for name in names {
            if self.queues.len() < MOST_QUEUES {
                self.queues.entry(name).or_default();
            } else if !self.queues.contains_key(&name) {
                self.left_out.insert("some queues");
            }
        }
        let now = self.now();
        for (queue, track) in &mut self.queues {
            let removed = Shares { used: 0.0, guaranteed: None, most: None, resources: String::new() };
            set(track, now, shares(queue, stage).unwrap_or(removed));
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

fn shares(queue: &Name, stage: &mut Stage) -> Option<Shares> {
    fn ask<Q: Question<Answer: DeserializeOwned>>(stage: &mut Stage, question: Q) -> Option<Q::Answer> {
        serde_json::from_value(stage.world.ask(Q::NAME, &question).ok()?).ok()
    }
    let reading = ask(stage, ExpectQueue { queue: queue.clone(), label: None })?;
    let used = ask(stage, ExpectUsage { queue: queue.clone(), label: None })?.used;
    let share = |it: Fraction| it.numerator() as f64 / it.denominator() as f64;
    Some(Shares {
        used: reading.absolute_used_capacity.map_or_else(|| dominant_share(&used, stage.cluster()), share),
        guaranteed: reading.absolute_capacity.or(reading.capacity).map(share),
        most: reading.absolute_max_capacity.or(reading.max_capacity).map(share),
        resources: used.to_string(),
    })
}

/// For a scheduler that gives no share of its own: the largest of any resource.
fn dominant_share(used: &Resources, cluster: &Cluster) -> f64 {
    let members = cluster.agents().iter().filter(|agent| agent.presence.is_member() && agent.info.label.is_none());
    let total = |name| members.clone().map(|agent| agent.info.total.get(name).milli() as f64).sum::<f64>();
    let shares = used.scalars().filter(|(_, it)| !it.is_zero()).map(|(name, it)| it.milli() as f64 / total(name));
    shares.filter(|share| share.is_finite()).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::AgentSetup;
    use crate::model::Agent;

    #[test]
    fn the_dominant_share_is_of_the_agents_that_have_no_label() {
        let mut cluster = Cluster::default();
        for (name, label) in [("a1", None), ("a2", None), ("a3", Some("gpu".into()))] {
            let info = Agent { name: name.into(), total: Resources::new(4, 1024), label, ..Agent::default() };
            cluster.add_agent(AgentSetup { info, ..AgentSetup::default() }).unwrap();
        }
        assert_eq!(dominant_share(&Resources::new(2, 1024), &cluster), 0.5);
    }
}
