//! First come, first served, with EASY backfilling as an option.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use schedspec::{Amount, Definition, Driver, Event, Name, Period, Profile, Request, Resources, Scheduler, Task};

#[derive(Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// A job that does not fit holds up all that came after it.
    InOrder,
    /// A later job may start first if it will have ended by the time that the oldest can start.
    Backfilling,
}

/// Queues a job.
#[derive(Clone, serde::Deserialize, schemars::JsonSchema)]
struct Submit {
    name: Name,
    resources: Resources,
    /// The longest that it will run.
    limit: Option<Period>,
}

impl Request for Submit {
    const NAME: &str = "submit";
}

struct Job {
    name: Name,
    cpus: Amount,
    limit: Duration,
}

pub struct Batch {
    policy: Policy,
    machine: Name,
    free: Amount,
    waiting: VecDeque<Job>,
    /// The time by which each job will have ended, and its cpus.
    running: HashMap<Name, (Duration, Amount)>,
}

pub fn definition() -> Definition<Batch, Policy> {
    let start = |policy| Batch {
        policy,
        machine: Name::default(),
        free: Amount::ZERO,
        waiting: VecDeque::new(),
        running: HashMap::default(),
    };
    Definition::new("batch", move |policy: &Policy, _| Ok(start(*policy)))
        .profile(|_| Profile::without_offers())
        .request(|batch, job: &Submit, driver| {
            let limit = job.limit.map_or(Duration::MAX, |limit| limit.0);
            batch.waiting.push_back(Job { name: job.name.clone(), cpus: job.resources.cpus, limit });
            batch.schedule(driver);
            Ok(())
        })
}

impl Batch {
    fn schedule(&mut self, driver: &mut dyn Driver) {
        while let Some(job) = self.waiting.pop_front_if(|job| job.cpus <= self.free) {
            self.start(job, driver);
        }
        if self.policy == Policy::Backfilling && !self.waiting.is_empty() {
            let room = self.start_of_oldest().saturating_sub(driver.now());
            while let Some(at) = self.waiting.iter().position(|job| job.cpus <= self.free && job.limit <= room) {
                self.waiting.remove(at).into_iter().for_each(|job| self.start(job, driver));
            }
        }
    }

    /// When enough cpus will be free for the oldest job, at the latest.
    fn start_of_oldest(&self) -> Duration {
        let (mut ends, mut free): (Vec<_>, _) = (self.running.values().collect(), self.free);
        ends.sort();
        let is_enough = |(_, cpus): &&(Duration, Amount)| {
            free += *cpus;
            free >= self.waiting[0].cpus
        };
        ends.into_iter().find(is_enough).map_or(Duration::MAX, |(end, _)| *end)
    }

    fn start(&mut self, Job { name, cpus, limit }: Job, driver: &mut dyn Driver) {
        self.free -= cpus;
        self.running.insert(name.clone(), (driver.now().saturating_add(limit), cpus));
        driver.launch(Task::new(name, self.machine.clone(), Resources { cpus, ..Resources::default() }));
    }
}

impl Scheduler for Batch {
    fn on_event(&mut self, event: &Event, driver: &mut dyn Driver) {
        match event {
            Event::Registered { agents, .. } => {
                agents.iter().take(1).for_each(|it| (self.machine, self.free) = (it.name.clone(), it.total.cpus))
            }
            Event::Status(status) if status.state.is_terminal() => {
                self.free += self.running.remove(&status.task).map_or(Amount::ZERO, |(_, cpus)| cpus);
                self.schedule(driver);
            }
            _ => {}
        }
    }
}
