//! A first-fit scheduler: each offer goes to the oldest waiting jobs that fit in it.

use schedspec::{Definition, Driver, Event, Name, Offer, Operation, Refusal, Request, Resources, Scheduler, Task};
use schemars::JsonSchema;
use serde::Deserialize;

/// Queues a job, which runs once.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Submit {
    /// The name of the job and of its task.
    pub name: Name,
    /// What it needs, written in place: `cpus`, `mem` and so on.
    pub resources: Resources,
}

impl Request for Submit {
    const NAME: &str = "submit";
}

#[derive(Default)]
pub struct FirstFit {
    waiting: Vec<Submit>,
}

impl FirstFit {
    pub fn submit(&mut self, job: &Submit, driver: &mut dyn Driver) -> Result<(), Refusal> {
        if job.resources.is_empty() || job.resources.is_negative() {
            return Err(Refusal::new("bad-resources", format!("{} must ask for something", job.name)));
        }
        self.waiting.push(job.clone());
        // Offers that were declined earlier may fit this job.
        driver.revive();
        Ok(())
    }

    fn fill(&mut self, offer: &Offer, driver: &mut dyn Driver) {
        let mut left = offer.resources.clone();
        let placed = self.waiting.extract_if(.., |job| left.take(&job.resources.clone().into()));
        let tasks: Vec<_> = placed.map(|job| Task::new(job.name, offer.agent.clone(), job.resources)).collect();
        if tasks.is_empty() {
            driver.decline(vec![offer.id], None);
        } else {
            driver.accept(vec![offer.id], vec![Operation::Launch(tasks)], None);
        }
    }
}

impl Scheduler for FirstFit {
    fn on_event(&mut self, event: &Event, driver: &mut dyn Driver) {
        if let Event::Offers(offers) = event {
            offers.iter().for_each(|offer| self.fill(offer, driver));
        }
    }
}

/// What specs call it, how it starts, and the steps that it has.
pub fn definition() -> Definition<FirstFit, ()> {
    Definition::new("first_fit", |_, _| Ok(FirstFit::default())).request(FirstFit::submit)
}
