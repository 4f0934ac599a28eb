//! Running the scheduler until it is quiet, with its pods handed over one at a time so that a run repeats.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use hyper::StatusCode;
use serde_json::json;

use super::api::{Api, Routed, status};
use super::launch::{BACKOFF_GATE, Launch};
use super::log::Place;
use super::process::Process;
use crate::adapters::http::Arrival;
use crate::engine::{AgentSetup, SchedulerError};
use crate::kubernetes::objects::{Key, Kind, task_name};
use crate::kubernetes::state::{State, Weight, Write};
use crate::model::{Agent, Resources};

const LONGEST_WAIT: Duration = Duration::from_secs(30);
const BETWEEN_LOOKS: Duration = Duration::from_micros(100);

pub(crate) struct Session {
    process: Process,
    api: Api,
    /// The pods that it has not been given yet, in the order in which it will be.
    unsent: BTreeSet<((i64, u64), Key)>,
    /// Counts the changes that could let a waiting pod in.
    generation: u64,
    /// The generation in which each waiting pod was last handed over. Another try in the same one is of no use.
    tried: HashMap<Key, u64>,
    /// The weightiest change that it may not have taken in yet.
    unheard: Option<Weight>,
    are_budgets_stale: bool,
}

impl Session {
    /// Starts a scheduler, and lets it place throw-away pods: that shows it to work, and moves its random choices on to
    /// those of the seed.
    pub(super) fn start(launch: &Launch, seed: usize, is_cancelled: &AtomicBool) -> Result<Self, SchedulerError> {
        match Self::start_with(launch, seed, true, is_cancelled) {
            Err(SchedulerError::Broken(cause)) if cause.contains(BACKOFF_GATE) => {
                Self::start_with(launch, seed, false, is_cancelled)
            }
            outcome => outcome,
        }
    }

    fn start_with(
        launch: &Launch,
        seed: usize,
        has_backoff_gate: bool,
        is_cancelled: &AtomicBool,
    ) -> Result<Self, SchedulerError> {
        let (process, (api, unsent, generation, tried, unheard)) =
            (Process::start(launch, has_backoff_gate)?, Default::default());
        let mut session = Self { process, api, unsent, generation, tried, unheard, are_budgets_stale: true };
        let node = |number| {
            let info =
                Agent { name: format!("warm-up-{number}").into(), total: Resources::default(), ..Agent::default() };
            AgentSetup { info, pods: Some(u32::from(u16::MAX)), ..AgentSetup::default() }
        };
        let mut state = State::new(&[node(0), node(1), node(2)], 0);
        let pod = |number| {
            let spec = json!({"schedulerName": launch.profiles[0], "containers": [{"name": "main", "image": "none"}]});
            json!({"metadata": {"name": format!("warm-up-{number}"), "namespace": "default"}, "spec": spec})
        };
        state.apply(Kind::Pod, pod(0))?;
        session.publish(&mut state);
        session.unsent.pop_first().into_iter().for_each(|(_, pod)| session.hand_over(&mut state, &pod));
        let started = Instant::now();
        while !session.process.log.has_shown_an_attempt {
            session.serve(&mut state, true)?;
            session.process.check_running()?;
            if started.elapsed() > LONGEST_WAIT || is_cancelled.load(Relaxed) {
                let request =
                    session.api.unserved.as_ref().map(|it| format!("; it asked for `{it}`, which is not served"));
                let cause = "the scheduler's log did not show `Attempting to schedule pod` within 30s of its start";
                return Err(session.process.broken(format!("{cause}{}", request.unwrap_or_default())));
            }
        }
        session.wait(&mut state, false)?;
        (1..=seed).try_for_each(|number| state.apply(Kind::Pod, pod(number)))?;
        session.settle(&mut state)?;
        session.process.log.pods = Default::default();
        for kind in [Kind::Pod, Kind::Node] {
            session.api.remove_all(kind);
            session.wait(&mut state, false)?;
        }
        session.api.remove_all(Kind::Namespace);
        Ok(session)
    }

    pub(crate) fn complaints(&self) -> Option<String> {
        self.process.log.complaints()
    }

    pub(crate) fn check_running(&mut self) -> Result<(), SchedulerError> {
        self.process.check_running()
    }

    /// Runs the controllers and the scheduler in turn, until neither has anything left to do.
    pub(crate) fn settle(&mut self, state: &mut State) -> Result<(), SchedulerError> {
        self.are_budgets_stale = true;
        loop {
            state.run_controllers();
            self.publish(state);
            let has_waiting_pods = !self.process.log.pods.is_empty();
            if self.unsent.is_empty() && !has_waiting_pods {
                return Ok(());
            }
            // A routine change could only wake a pod to no purpose, but the next attempt must not race with that.
            if self.unheard == Some(Weight::Significant)
                || (self.unheard.is_some() && has_waiting_pods && !self.unsent.is_empty())
            {
                self.wait(state, false)?;
                continue;
            }
            self.queue_woken_pods(state);
            let Some(next) = self.unsent.first().cloned() else { return Ok(()) };
            if std::mem::take(&mut self.are_budgets_stale) {
                state.update_budgets();
                continue;
            }
            self.unsent.remove(&next);
            // A pod that was deleted before its turn has left its entry behind.
            if state.turn_of(&next.1) == Some(next.0) {
                self.hand_over(state, &next.1);
                self.wait(state, true)?;
            }
        }
    }

    fn queue_woken_pods(&mut self, state: &State) {
        let is_due = |pod: &&Key| self.tried.get(*pod) != Some(&self.generation);
        for pod in self.process.log.pods.at(Place::Backoff).iter().filter(is_due).cloned().collect::<Vec<_>>() {
            self.process.log.pods.put(&pod, Place::Due);
            self.unsent.extend(state.turn_of(&pod).map(|turn| (turn, pod)));
        }
    }

    /// Sends a pod as a new one, which takes it out of any back-off.
    fn hand_over(&mut self, state: &mut State, pod: &Key) {
        self.api.remove(Kind::Pod, pod);
        self.send(state, Kind::Pod, pod);
        self.process.log.pods.put(pod, Place::Sent);
        self.tried.insert(pod.clone(), self.generation);
    }

    fn send(&mut self, state: &mut State, kind: Kind, key: &Key) {
        let object = state.store.stamp(kind, key, self.api.next_version());
        object.into_iter().for_each(|object| self.api.put(kind, key, object));
    }

    /// Tells the scheduler what has changed, but keeps back the new pods that it is to place.
    fn publish(&mut self, state: &mut State) {
        for ((kind, key), weight) in state.store.take_changes() {
            let uid = state.store.get(kind, &key).map(|object| &object["metadata"]["uid"]);
            let (known, turn) = (self.api.uid(kind, &key), state.turn_of(&key).filter(|_| kind == Kind::Pod));
            let (is_replaced, is_known) = (known.is_some() && known != uid, known.is_some() && known == uid);
            if is_replaced {
                self.api.remove(kind, &key);
            }
            if kind == Kind::Pod && (is_replaced || turn.is_none()) && self.process.log.pods.take(&key).is_some() {
                self.tried.remove(&key);
                self.generation += 1;
            }
            match turn.filter(|_| !is_known) {
                Some(turn) => drop(self.unsent.insert((turn, key))),
                None => self.send(state, kind, &key),
            }
            if is_replaced || is_known || turn.is_none() {
                self.unheard = self.unheard.max(Some(weight));
                self.generation += u64::from(weight == Weight::Significant);
                self.are_budgets_stale |= kind == Kind::Pod && weight == Weight::Significant;
            }
        }
    }

    /// Answers one request, and says whether there was one.
    fn serve(&mut self, state: &mut State, waits: bool) -> Result<bool, SchedulerError> {
        let (request, reply) = match self.process.next_request(waits) {
            None => return Ok(false),
            Some(Arrival::Garbage(cause)) => return Err(SchedulerError::Broken(cause)),
            Some(Arrival::Request(request, reply)) => (request, reply),
        };
        let answer = match self.api.route(&request) {
            Routed::Answered(answer) => answer,
            Routed::Write(kind, key, write) => {
                let wants_object = matches!(write, Write::Patch(_) | Write::Replace(_));
                let outcome = state.write(kind, &key, write);
                self.publish(state);
                match outcome {
                    Ok(()) if wants_object => self.api.object(kind, &key),
                    outcome => status(outcome.err().unwrap_or(StatusCode::OK)),
                }
            }
        };
        drop(reply.send(answer));
        Ok(true)
    }

    /// Serves it until it is quiet. With `until_bound` it is enough that no pod is left to place.
    ///
    /// It is quiet if its log shows no pod in an attempt, and all its threads slept through a moment in which there was
    /// nothing to send to it and nothing to read from it.
    fn wait(&mut self, state: &mut State, until_bound: bool) -> Result<(), SchedulerError> {
        let (started, mut at_rest) = (Instant::now(), None);
        // Most pods are answered soon, and looking at threads meanwhile would only take time from the scheduler.
        let mut expects_request = until_bound;
        while started.elapsed() < LONGEST_WAIT {
            let has_served = self.serve(state, expects_request)?;
            let log = &self.process.log;
            if until_bound && log.pods.is_empty() {
                return Ok(());
            }
            let is_in = |place| !log.pods.at(place).is_empty();
            expects_request = is_in(Place::Active) || (has_served && expects_request && is_in(Place::Sent));
            if has_served || expects_request {
                at_rest = None;
                self.process.check_running()?;
                continue;
            }
            let threads = self.process.threads();
            if at_rest.as_ref() == Some(&threads) {
                self.unheard = None;
                return self.process.check_running();
            }
            at_rest = threads.are_at_rest().then_some(threads);
            if at_rest.is_none() {
                std::thread::sleep(BETWEEN_LOOKS);
            }
        }
        let attempt = self
            .process
            .log
            .pods
            .at(Place::Active)
            .first()
            .map(|pod| format!(": it was still placing {}", task_name(pod)));
        Err(self.process.broken(format!("the scheduler was not quiet after 30s{}", attempt.unwrap_or_default())))
    }
}
