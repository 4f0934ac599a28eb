//! The ResourceManager and its nodes as the engine sees them.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::apps::{Apps, ContainerChange};
use super::config::{Layers, Settings};
use super::jvm::Jvm;
use super::requests::{SetEntitlements, Submit};
use super::timing::{Expiry, Timers};
use super::{CapacityScheduler, refusals, steps, units};
use crate::cluster::{AgentIndex, Cluster, Owner, Presence, Report, TaskIndex};
use crate::engine::{
    AgentSetup, Arguments, ClusterControl, ControlPlane, Dice, Explorable, Ledger, Message, Move, News, Parsed,
    SchedulerControl, SchedulerError, Setup, Transcript,
};
use crate::model::{Agent, Event, Name, Refusal, Resources, TaskState, queue};
use crate::schedulers::capacity::steps::FinishApp;
use crate::steps::queues::{AddQueue, DecUsage, IncUsage, RemoveQueue, SetUsage};
use crate::steps::work::KillTask;

pub(super) type Answer<T = ()> = Result<T, SchedulerError>;

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    answer: Json,
    refusal: Option<HadoopRefusal>,
    error: Option<String>,
    news: Option<SessionNews>,
}

#[derive(Deserialize)]
struct HadoopRefusal {
    code: Option<Name>,
    message: String,
}

#[derive(Deserialize)]
struct SessionNews {
    changes: Vec<ContainerChange>,
    has_marks: bool,
    has_reservations: bool,
}

#[derive(Default)]
pub(super) struct Host {
    pub tasks: std::collections::BTreeSet<TaskIndex>,
    pub used: Resources,
    /// The part of that which YARN has taken back, and gives to others while its tasks are still stopping.
    pub stopping: Resources,
}

pub(super) struct Plane {
    pub scheduler: CapacityScheduler,
    pub cluster: Cluster,
    pub transcript: Transcript,
    pub news: Vec<News>,
    pub hosts: Vec<Host>,
    pub apps: Apps,
    pub timers: Timers,
    pub layers: Layers,
    pub settings: Settings,
    /// Commands that follow from changes to the cluster, and go out before any other.
    pub unsent: VecDeque<Json>,
    jvm: Option<Jvm>,
    has_session: bool,
    last_output: Option<String>,
}

impl Plane {
    pub(super) fn new(scheduler: CapacityScheduler, setup: &Setup) -> Self {
        let cluster = Cluster::new(setup.agents.iter().map(|agent| agent.info.clone()), setup.tasks);
        let (hosts, layers) = (setup.agents.iter().map(|_| Host::default()).collect(), scheduler.config.layers.clone());
        let (transcript, news, apps, timers, settings, unsent, jvm, has_session, last_output) = Default::default();
        Self {
            scheduler,
            cluster,
            transcript,
            news,
            hosts,
            apps,
            timers,
            layers,
            settings,
            unsent,
            jvm,
            has_session,
            last_output,
        }
    }

    /// Sends a command that changes nothing.
    pub(super) fn read<T: DeserializeOwned>(&mut self, kind: &str, mut command: Json) -> Answer<T> {
        self.flush()?;
        command["type"] = kind.into();
        let answer = self.exchange(command)?;
        T::deserialize(answer)
            .map_err(|cause| SchedulerError::Broken(format!("the answer to `{kind}` is not valid: {cause}")))
    }

    pub(super) fn change<T: DeserializeOwned>(&mut self, kind: &str, command: Json) -> Answer<T> {
        self.note_change();
        let answer = self.read(kind, command);
        self.flush().and(answer)
    }

    pub(super) fn change_later(&mut self, kind: &str, mut command: Json) {
        self.note_change();
        command["type"] = kind.into();
        self.unsent.push_back(command);
    }

    pub(super) fn note_change(&mut self) {
        self.timers.note_change(self.cluster.now());
        self.apps.explanations.clear();
    }

    fn flush(&mut self) -> Answer {
        while let Some(command) = self.unsent.pop_front() {
            self.exchange(command)?;
        }
        Ok(())
    }

    fn exchange(&mut self, mut command: Json) -> Answer<Json> {
        command["time"] = (self.cluster.now().as_millis() as u64).into();
        let absent = || SchedulerError::Broken("the scheduler is not running".into());
        let jvm = self
            .jvm
            .as_mut()
            .filter(|_| self.has_session || command["type"] == "read" || command["type"] == "start")
            .ok_or_else(absent)?;
        let reply = jvm.call::<Reply>(&command, self.scheduler.config.timeout);
        let reply =
            reply.and_then(|mut it| it.error.take().map_or(Ok(it), |error| Err(format!("Hadoop failed with {error}"))));
        let Reply { answer, refusal, news, .. } = reply.map_err(|cause| {
            (self.last_output, self.has_session) = (self.jvm.take().and_then(|mut jvm| jvm.output()), false);
            SchedulerError::Broken(cause)
        })?;
        self.has_session = news.is_some();
        if let Some(SessionNews { changes, has_marks, has_reservations }) = news {
            (self.timers.has_marks, self.timers.has_reservations) = (has_marks, has_reservations);
            changes.into_iter().for_each(|change| self.hear(change));
        }
        match refusal {
            Some(HadoopRefusal { code: Some(code), message }) => Err(Refusal::new(code, message).into()),
            Some(HadoopRefusal { message, .. }) => Err(refusals::coded(&message).into()),
            None => Ok(answer),
        }
    }

    fn jvm_identity(&self) -> String {
        format!("{:?}", self.scheduler.config.classpath)
    }

    pub(super) fn up_nodes(&self) -> Vec<AgentIndex> {
        (0..self.hosts.len()).filter(|agent| self.cluster.agents()[*agent].presence == Presence::Up).collect()
    }

    /// Gives each agent one heartbeat, and says whether any placed or reserved a container.
    pub(super) fn heartbeats(&mut self, agents: &[AgentIndex]) -> Answer<bool> {
        let has_changed = self.read("heartbeats", json!({"nodes": agents}))?;
        if has_changed {
            self.note_change();
        }
        Ok(has_changed)
    }

    pub(super) fn log(&mut self, event: Event) {
        self.transcript.log(&self.cluster, Message::Event(event));
    }

    fn tell_of_node(&mut self, kind: &str, agent: AgentIndex) {
        let Agent { total, label, .. } = &self.cluster.agents()[agent].info;
        self.change_later(kind, json!({"node": agent, "total": units::of_node(total), "label": label}));
    }

    fn set_presence(&mut self, agent: AgentIndex, presence: Presence, fate: TaskState) {
        let (before, info) = (self.cluster.agents()[agent].presence, self.cluster.agents()[agent].info.clone());
        self.timers.expiries.retain(|(_, expiry)| *expiry != Expiry::Node(agent));
        self.cluster.set_presence(agent, presence);
        self.note_change();
        if before.is_member() && !presence.is_member() {
            self.log(Event::AgentLost(info.name));
            self.tell_of_node("remove_node", agent);
            self.hosts[agent].tasks.clone().into_iter().for_each(|task| self.report(task, fate.into()));
        } else if presence.is_member() && !before.is_member() {
            self.log(Event::AgentAdded(info));
            self.tell_of_node("add_node", agent);
        }
        self.hosts[agent].tasks.iter().for_each(|task| self.cluster.plan_report(*task));
    }
}

impl Drop for Plane {
    fn drop(&mut self) {
        drop(self.stop());
    }
}

impl ControlPlane for Plane {
    fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    fn cluster_mut(&mut self) -> &mut Cluster {
        &mut self.cluster
    }

    fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    fn transcript_mut(&mut self) -> &mut Transcript {
        &mut self.transcript
    }

    fn owner_of(&self, task: &str) -> Option<Owner> {
        self.apps.owner_of(task)
    }

    fn take_news(&mut self) -> Vec<News> {
        std::mem::take(&mut self.news)
    }
}

impl Explorable for Plane {
    fn round(&self, dice: &mut Dice) -> Option<Move> {
        let up = dice
            .sample(self.hosts.len())
            .map(|agent| &self.cluster.agents()[agent])
            .find(|it| it.presence == Presence::Up);
        up.map(|agent| steps::Beat(agent.info.name.clone()).into())
    }
}

impl SchedulerControl for Plane {
    fn start(&mut self) -> Answer {
        let idle = self.scheduler.jvms.take(&self.jvm_identity());
        self.jvm = Some(idle.map_or_else(|| Jvm::start(&self.scheduler.config), Ok)?);
        self.settings = self.settings_of(&self.layers.clone())?;
        let command =
            json!({"settings": self.settings, "non_exclusive_labels": self.scheduler.config.non_exclusive_labels});
        self.timers.intervals = self.change("start", command)?;
        (0..self.hosts.len()).for_each(|agent| self.tell_of_node("add_node", agent));
        Ok(())
    }

    fn is_running(&self) -> bool {
        self.has_session
    }

    fn settle(&mut self) -> Answer {
        let now = self.cluster.now();
        while let Some(expiry) = self.timers.expiries.first().copied().filter(|(time, _)| *time <= now) {
            self.timers.expiries.remove(&expiry);
            match expiry.1 {
                Expiry::Node(agent) => self.set_presence(agent, Presence::Unreachable, TaskState::Lost),
                Expiry::App(app) => self.end_app(app),
            }
        }
        if self.timers.next_monitor().is_some_and(|due| due <= now) {
            self.timers.last_monitor = now;
            self.read::<()>("monitor", json!({}))?;
            // A monitor may have changed entitlements or dropped reservations.
            self.timers.idle_rounds = 0;
            self.apps.explanations.clear();
        }
        if std::mem::take(&mut self.timers.is_round_due) && !self.heartbeats(&self.up_nodes())? {
            self.timers.idle_rounds += 1;
        }
        self.flush()
    }

    fn request(&mut self, step: &str, parsed: &Parsed) -> Answer {
        let arguments = parsed.arguments.as_ref();
        if let Some(submit) = arguments.downcast_ref::<Submit>() {
            self.submit(submit)
        } else if let Some(KillTask { task }) = arguments.downcast_ref() {
            self.kill_task(task)
        } else if let Some(FinishApp { app }) = arguments.downcast_ref() {
            self.finish_app(app)
        } else if let Some(entitlements) = arguments.downcast_ref::<SetEntitlements>() {
            self.set_entitlements(entitlements)
        } else if let Some(queue) = arguments.downcast_ref::<AddQueue>() {
            self.add_queue(queue)
        } else if let Some(RemoveQueue { queue }) = arguments.downcast_ref() {
            self.remove_queue(queue)
        } else if let Some(IncUsage(change)) = arguments.downcast_ref() {
            self.change_usage("inc", change)
        } else if let Some(SetUsage(change)) = arguments.downcast_ref() {
            self.change_usage("set", change)
        } else if let Some(DecUsage(change)) = arguments.downcast_ref() {
            self.change_usage("dec", change)
        } else {
            Err(SchedulerError::undeclared(step))
        }
    }

    fn ask(&mut self, step: &str, arguments: &Arguments) -> Answer<Json> {
        self.answer(step, arguments)
    }

    fn queues(&mut self) -> Answer<Option<Vec<Name>>> {
        let paths: Vec<Name> = self.read("queues", json!({}))?;
        Ok(Some(paths.iter().map(|path| queue::below_root(path).into()).collect()))
    }

    fn why(&mut self, task: &str) -> Answer<Option<String>> {
        self.explain(task)
    }

    fn end_step(&mut self) -> Option<String> {
        None
    }

    /// What a JVM that works has printed may be of earlier cases.
    fn output(&mut self) -> Option<String> {
        self.last_output.clone()
    }

    fn check_last(&mut self) -> Answer {
        Ok(())
    }

    fn stop(&mut self) -> Answer {
        self.unsent.clear();
        if self.has_session {
            self.exchange(json!({"type": "stop"}))?;
        }
        self.jvm.take().into_iter().for_each(|jvm| self.scheduler.jvms.give_back(self.jvm_identity(), jvm));
        Ok(())
    }
}

impl ClusterControl for Plane {
    fn add_agent(&mut self, agent: &AgentSetup) -> Result<(), String> {
        let index = self.cluster.add_agent(agent.info.clone())?;
        self.hosts.push(Host::default());
        self.log(Event::AgentAdded(agent.info.clone()));
        self.tell_of_node("add_node", index);
        Ok(())
    }

    fn change_agent(&mut self, agent: AgentIndex, changed: Agent, _: Option<&[Name]>) -> Result<(), String> {
        self.cluster.require(agent, |presence| presence != Presence::Gone)?;
        self.cluster.replace_agent(agent, changed.clone());
        if self.cluster.agents()[agent].presence.is_member() {
            self.log(Event::AgentChanged(changed));
            self.tell_of_node("resize_node", agent);
        }
        Ok(())
    }

    fn lose_agent(&mut self, agent: AgentIndex, gradually: bool) -> Result<(), String> {
        self.cluster.require(agent, |presence| presence == Presence::Up || (presence.is_member() && !gradually))?;
        self.set_presence(
            agent,
            if gradually { Presence::Disconnected } else { Presence::Unreachable },
            TaskState::Lost,
        );
        let expires = self.cluster.now() + Duration::from_millis(self.timers.intervals.node_expiry);
        self.timers.expiries.extend(gradually.then_some((expires, Expiry::Node(agent))));
        Ok(())
    }

    fn return_agent(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.cluster.require(agent, |presence| !matches!(presence, Presence::Up | Presence::Gone))?;
        self.set_presence(agent, Presence::Up, TaskState::Lost);
        Ok(())
    }

    fn remove_agent(&mut self, agent: AgentIndex, cleanly: bool) -> Result<(), String> {
        self.cluster.require(agent, |presence| presence != Presence::Gone)?;
        self.set_presence(agent, Presence::Gone, if cleanly { TaskState::Lost } else { TaskState::GoneByOperator });
        Ok(())
    }

    fn report(&mut self, task: TaskIndex, report: Report) {
        self.apply_report(task, report);
    }

    fn force_report(&mut self, _: Name, _: Option<AgentIndex>, _: Report) {
        unreachable!("`force` is refused when a spec for YARN is loaded");
    }

    fn ledger(&self, agent: AgentIndex) -> Ledger {
        Ledger::without_offers(&self.cluster.agents()[agent].info.total, &self.hosts[agent].used)
    }
}
