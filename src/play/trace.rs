//! What a timeline shows of a case, recorded only when one is asked for.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;
use smol_str::ToSmolStr;

use crate::cluster::{AgentIndex, Change, Cluster, TaskIndex};
use crate::engine::{Configured, Declared, FEW_MESSAGES, Message, Outcome, Stage, Watcher};
use crate::model::{Fraction, Name, Period, Resources, TaskState};
use crate::steps::queues::{ExpectQueue, ExpectUsage, ask};

// What is past these is left out, and the page says so.
const MOST_AGENTS: usize = 100;
const MOST_TASKS: usize = 500;
const MOST_QUEUES: usize = 24;
const MOST_TICKS: usize = 1_000;
const MOST_MESSAGES: usize = 5_000;

/// A value from each of these ticks on.
type Track<T> = Vec<(usize, T)>;

/// A change on the cluster.
struct Moment {
    time: Duration,
    change: Change,
    /// The state of the task that it is about, at that time.
    state: Option<TaskState>,
}

/// The moments of the step that is being played.
#[derive(Clone, Default)]
pub(crate) struct History(Rc<RefCell<Vec<Moment>>>);

impl Watcher for History {
    fn after_move(&mut self, stage: &mut Stage) -> Outcome {
        let moment = |change: &Change| {
            let state = match change {
                Change::Requested(_) => return None,
                Change::Launched(task) | Change::Task(task) => Some(stage.cluster().state_of(*task)),
                _ => None,
            };
            Some(Moment { time: stage.now(), change: change.clone(), state })
        };
        self.0.borrow_mut().extend(stage.changes.list.iter().filter_map(moment));
        Ok(())
    }
}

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
    #[serde(skip)]
    has_queues: bool,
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
    pub(crate) fn start(stage: &mut Stage, scheduler: &dyn Configured) -> (Self, History) {
        let (history, steps) = (History::default(), scheduler.steps());
        stage.watchers.insert(0, Box::new(history.clone()));
        let has_queues =
            steps.iter().any(Declared::takes::<ExpectQueue>) && steps.iter().any(Declared::takes::<ExpectUsage>);
        let mut trace =
            Self { ticks: vec![(None, Period(Duration::ZERO).to_smolstr())], has_queues, ..Self::default() };
        trace.sample_agents(stage);
        (trace, history)
    }

    /// Called after each step, or with `None` after the registration. An action has opened a new window.
    pub(super) fn record_step(&mut self, history: &History, stage: &mut Stage, step: Option<usize>, is_action: bool) {
        self.record_traffic(stage, is_action);
        let known_agents = self.agents.len();
        for moment in history.0.take() {
            if self.tick(step, moment.time, false) {
                self.sample_new_agents(stage);
                self.record(&moment, step, stage.cluster(), known_agents);
            }
        }
        if self.tick(step, stage.now(), false) && is_action {
            self.sample_agents(stage);
            self.sample_queues(stage);
        }
    }

    fn record_traffic(&mut self, stage: &Stage, is_action: bool) {
        let (messages, omitted) = stage.transcript().messages(stage.transcript().start);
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
        let (agent, lot, is_added) = match &moment.change {
            Change::Launched(task) | Change::Task(task) => return self.record_task(*task, moment, step, cluster),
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

    fn sample_queues(&mut self, stage: &mut Stage) {
        if !self.has_queues {
            return;
        }
        let mut names = stage.plane.queues().ok().flatten().unwrap_or_default();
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
    let reading = ask(stage.plane.as_mut(), ExpectQueue { queue: queue.clone(), label: None }).ok()??;
    let used = ask(stage.plane.as_mut(), ExpectUsage { queue: queue.clone(), label: None }).ok()??.used;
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
    let total = |name| members.clone().map(|agent| agent.info.total.get(name).to_float()).sum::<f64>();
    let shares = used.scalars().filter(|(_, it)| !it.is_zero()).map(|(name, it)| it.to_float() / total(name));
    shares.filter(|share| share.is_finite()).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Agent;

    #[test]
    fn the_dominant_share_is_of_the_agents_that_have_no_label() {
        let mut cluster = Cluster::default();
        for (name, label) in [("a1", None), ("a2", None), ("a3", Some("gpu".into()))] {
            let info = Agent { name: name.into(), total: Resources::new(4, 1024), label, ..Agent::default() };
            cluster.add_agent(info).unwrap();
        }
        assert_eq!(dominant_share(&Resources::new(2, 1024), &cluster), 0.5);
    }
}
