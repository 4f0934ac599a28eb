//! A GPU batch scheduler that takes no offers: it watches agents and launches straight onto them.
//!
//! A job is a gang of workers that start together, spread over racks. A job that does not fit evicts preemptible
//! jobs of lower priority, after a grace period. An evicted or broken gang is stopped whole and waits again.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use schedspec::steps::queues::{ExpectUsage, Usage};
use schedspec::{Agent, Definition, Driver, Event, Name, Period, Profile, Refusal, Request, Resources};
use schedspec::{Scheduler, Status, Task, TaskRef, TaskState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const RETRY: Duration = Duration::from_secs(10);

#[derive(Clone, Deserialize)]
pub struct Config {
    /// How long a job goes on running after it is chosen for eviction.
    grace: Period,
    /// The most workers of one job in one rack.
    max_per_rack: usize,
    queues: BTreeMap<Name, Queue>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Queue {
    priority: u32,
    #[serde(default)]
    preemptible: bool,
}

/// Submits a gang of workers, named `NAME-0`, `NAME-1` and so on.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SubmitJob {
    name: Name,
    queue: Name,
    workers: u16,
    /// What each worker takes.
    resources: Resources,
}

impl Request for SubmitJob {
    const NAME: &str = "submit_job";

    fn tasks(&self) -> Vec<Name> {
        (0..self.workers).map(|index| format!("{}-{index}", self.name).into()).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Phase {
    Waiting,
    Running,
    /// Still running, until this time.
    Doomed(Duration),
    Stopping,
    Done,
}

#[derive(Serialize, Deserialize)]
struct Job {
    request: SubmitJob,
    phase: Phase,
    attempt: u32,
    /// A gang whose launch was dropped waits, since its agent may be failing.
    not_before: Duration,
}

/// A launch that may still hold resources.
#[derive(Serialize, Deserialize)]
struct Worker {
    job: usize,
    attempt: u32,
    agent: Name,
    /// Whether the cluster has said that it runs.
    #[serde(skip)]
    confirmed: bool,
}

/// What outlives a restart.
#[derive(Default, Serialize, Deserialize)]
struct State {
    jobs: Vec<Job>,
    workers: BTreeMap<Name, Worker>,
}

pub struct GpuBatch {
    config: Config,
    state: State,
    agents: BTreeMap<Name, Agent>,
}

impl GpuBatch {
    fn start(config: &Config, driver: &mut dyn Driver) -> Result<Self, Refusal> {
        let stored = driver.load("state").map(|json| serde_json::from_str(&json)).transpose();
        let state = stored.map_err(|error| Refusal::new("bad-store", error.to_string()))?.unwrap_or_default();
        Ok(Self { config: config.clone(), state, agents: BTreeMap::new() })
    }

    fn submit(&mut self, request: &SubmitJob, driver: &mut dyn Driver) -> Result<(), Refusal> {
        self.require_queue(&request.queue)?;
        if request.workers == 0 || request.resources.is_empty() || request.resources.is_negative() {
            return Err(Refusal::new("bad-job", "a job needs workers and resources"));
        } else if self.state.jobs.iter().any(|job| job.request.name == request.name) {
            return Err(Refusal::new("duplicate-job", format!("there is already a job {}", request.name)));
        }
        self.state.jobs.push(Job {
            request: request.clone(),
            phase: Phase::Waiting,
            attempt: 0,
            not_before: Duration::ZERO,
        });
        self.schedule(driver);
        Ok(())
    }

    fn usage(&self, asked: &ExpectUsage) -> Result<Usage, Refusal> {
        self.require_queue(&asked.queue)?;
        let (mut usage, jobs) = (Usage::default(), &self.state.jobs);
        let holding = self.state.workers.values().filter(|worker| self.agents.contains_key(&worker.agent));
        for request in holding.map(|worker| &jobs[worker.job].request).filter(|it| it.queue == asked.queue) {
            usage.used += &request.resources;
        }
        for job in jobs.iter().filter(|job| job.phase == Phase::Waiting && job.request.queue == asked.queue) {
            (0..job.request.workers).for_each(|_| usage.pending += &job.request.resources);
        }
        Ok(usage)
    }

    fn require_queue(&self, name: &Name) -> Result<(), Refusal> {
        self.config.queues.get(name).map(drop).ok_or_else(|| Refusal::new("unknown-queue", format!("no queue {name}")))
    }

    fn queue_of(&self, job: usize) -> Queue {
        self.config.queues.get(&self.state.jobs[job].request.queue).copied().unwrap_or_default()
    }

    /// An agent for each worker of a job, were the `victims` gone: on the emptiest rack, then the first by name.
    fn place(&self, job: usize, victims: &[usize]) -> Option<Vec<Name>> {
        let mut free: BTreeMap<_, _> = self.agents.iter().map(|(name, agent)| (name, agent.total.clone())).collect();
        for worker in self.state.workers.values().filter(|worker| !victims.contains(&worker.job)) {
            free.entry(&worker.agent).and_modify(|left| *left -= &self.state.jobs[worker.job].request.resources);
        }
        let SubmitJob { workers, resources, .. } = &self.state.jobs[job].request;
        let rack = |agent: &Name| self.agents[agent].attributes.get("rack");
        let mut hosts: Vec<Name> = Vec::new();
        for _ in 0..*workers {
            let in_rack = |agent: &Name| hosts.iter().filter(|host| rack(host) == rack(agent)).count();
            let fitting = free.iter_mut().filter(|(_, left)| left.contains(resources));
            let allowed = fitting.filter(|(agent, _)| in_rack(agent) < self.config.max_per_rack);
            let (agent, left) = allowed.min_by_key(|(agent, _)| in_rack(agent))?;
            *left -= resources;
            hosts.push(Name::clone(agent));
        }
        Some(hosts)
    }

    /// The jobs to evict so that one fits, lowest priority and newest first, or none if that would not help.
    fn victims_for(&self, job: usize) -> Vec<usize> {
        let may_go = |other: &usize| {
            let holds = !matches!(self.state.jobs[*other].phase, Phase::Waiting | Phase::Done);
            holds && self.queue_of(*other).preemptible && self.queue_of(*other).priority < self.queue_of(job).priority
        };
        let mut candidates: Vec<_> = (0..self.state.jobs.len()).filter(may_go).collect();
        candidates.sort_by_key(|other| (self.queue_of(*other).priority, Reverse(*other)));
        let enough = (1..=candidates.len()).find(|count| self.place(job, &candidates[..*count]).is_some());
        candidates.truncate(enough.unwrap_or(0));
        candidates
    }

    fn schedule(&mut self, driver: &mut dyn Driver) {
        self.requeue_stopped();
        let is_due = |job: &Job| job.phase == Phase::Waiting && job.not_before <= driver.now();
        let mut waiting: Vec<_> = (0..self.state.jobs.len()).filter(|job| is_due(&self.state.jobs[*job])).collect();
        waiting.sort_by_key(|job| Reverse(self.queue_of(*job).priority));
        let (mut launches, mut victims) = (Vec::new(), Vec::new());
        // Jobs pass one that cannot run at all, but not one that is making room for itself.
        for job in waiting {
            match self.place(job, &[]) {
                Some(hosts) => launches.extend(self.begin(job, hosts)),
                None => victims = self.victims_for(job),
            }
            if !victims.is_empty() {
                break;
            }
        }
        self.doom(&victims, driver);
        // Written first, so that a crash loses a launch and never the record of one.
        driver.save("state", serde_json::to_string(&self.state).expect("the state is plain data"));
        launches.into_iter().for_each(|task| driver.launch(task));
    }

    fn begin(&mut self, job: usize, hosts: Vec<Name>) -> Vec<Task> {
        let Job { request, phase, attempt, .. } = &mut self.state.jobs[job];
        (*phase, *attempt) = (Phase::Running, *attempt + 1);
        let task = |(name, agent): (Name, Name)| {
            let id = Name::from(format!("{name}.{attempt}"));
            self.state
                .workers
                .insert(id.clone(), Worker { job, attempt: *attempt, agent: agent.clone(), confirmed: false });
            let mut task = Task::new(name, agent, request.resources.clone()).with_id(id);
            task.queue = Some(request.queue.clone());
            task
        };
        request.tasks().into_iter().zip(hosts).map(task).collect()
    }

    /// Starts the grace of new victims, ends it for old ones, and spares jobs that are no longer in the way.
    fn doom(&mut self, victims: &[usize], driver: &mut dyn Driver) {
        let now = driver.now();
        for (index, job) in self.state.jobs.iter_mut().enumerate() {
            job.phase = match (job.phase, victims.contains(&index)) {
                (Phase::Running, true) => {
                    driver.set_timer(&job.request.name, self.config.grace.0);
                    Phase::Doomed(now + self.config.grace.0)
                }
                (Phase::Doomed(end), true) if end <= now => Phase::Stopping,
                (Phase::Doomed(_), false) => Phase::Running,
                (phase, _) => phase,
            };
        }
    }

    fn requeue_stopped(&mut self) {
        for (index, job) in self.state.jobs.iter_mut().enumerate() {
            let mut own =
                self.state.workers.values().filter(|worker| worker.job == index && worker.attempt == job.attempt);
            match job.phase {
                Phase::Stopping if !own.any(|worker| self.agents.contains_key(&worker.agent)) => {
                    job.phase = Phase::Waiting
                }
                Phase::Running | Phase::Doomed(_) if own.next().is_none() => job.phase = Phase::Done,
                _ => {}
            }
        }
    }

    fn on_status(&mut self, status: &Status, now: Duration) {
        let Some(worker) = self.state.workers.get_mut(&status.task) else { return };
        let job = &mut self.state.jobs[worker.job];
        worker.confirmed = status.state.is_active();
        let breaks_gang = !status.state.is_active() && status.state != TaskState::Finished;
        if breaks_gang && worker.attempt == job.attempt && job.phase != Phase::Waiting {
            job.phase = Phase::Stopping;
            if status.state == TaskState::Dropped {
                job.not_before = now + RETRY;
            }
        }
        match status.state {
            TaskState::Unreachable => drop(self.agents.remove(&worker.agent)),
            // The answer to a kill that crossed the loss of the agent, where the worker may still run.
            TaskState::Unknown => {}
            state if !state.is_active() => drop(self.state.workers.remove(&status.task)),
            _ => {}
        }
    }

    /// The workers that should not be running, on agents that can be reached.
    fn unwanted(&self) -> Vec<Name> {
        let is_unwanted = |worker: &Worker| {
            let job = &self.state.jobs[worker.job];
            self.agents.contains_key(&worker.agent)
                && (worker.attempt != job.attempt || matches!(job.phase, Phase::Stopping | Phase::Waiting))
        };
        self.state.workers.iter().filter(|(_, worker)| is_unwanted(worker)).map(|(id, _)| id.clone()).collect()
    }
}

impl Scheduler for GpuBatch {
    fn on_event(&mut self, event: &Event, driver: &mut dyn Driver) {
        let mut already_killed = self.unwanted();
        match event {
            Event::Registered { agents, .. } => {
                self.agents = agents.iter().map(|agent| (agent.name.clone(), agent.clone())).collect();
                self.state.workers.values_mut().for_each(|worker| worker.confirmed = false);
                driver.set_timer("retry", Duration::ZERO);
            }
            Event::AgentAdded(agent) | Event::AgentChanged(agent) => {
                drop(self.agents.insert(agent.name.clone(), agent.clone()))
            }
            Event::AgentLost(agent) => drop(self.agents.remove(agent)),
            Event::Status(status) => self.on_status(status, driver.now()),
            // Any call can be lost, so kills are repeated and silent launches are asked after.
            Event::Timer(name) if name == "retry" => {
                already_killed.clear();
                let silent = self.state.workers.iter().filter(|(_, worker)| !worker.confirmed);
                let silent: Vec<_> =
                    silent.map(|(id, it)| TaskRef { task: id.clone(), agent: Some(it.agent.clone()) }).collect();
                if !silent.is_empty() {
                    driver.reconcile(silent);
                }
                driver.set_timer("retry", RETRY);
            }
            _ => {}
        }
        if !self.agents.is_empty() {
            self.schedule(driver);
        }
        self.unwanted().iter().filter(|id| !already_killed.contains(id)).for_each(|id| driver.kill(id));
    }
}

pub fn definition() -> Definition<GpuBatch, Config> {
    Definition::new("gpu_batch", GpuBatch::start)
        .profile(|_| Profile::without_offers())
        .request(GpuBatch::submit)
        .question(GpuBatch::usage)
        .queues(|scheduler| scheduler.config.queues.keys().cloned().collect())
}
