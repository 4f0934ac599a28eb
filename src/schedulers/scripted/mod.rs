//! The `scripted` scheduler: it makes the calls that a spec dictates, right or wrong, so that the cluster's own
//! rules can be tested as specs.

mod calls;
mod offers;
mod parts;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Definition, Driver, Event, Name, Period, Profile, Scheduler, UpdateId};

const EXAMPLE_SETUP: &str = "
scheduler: scripted
cluster:
  agents:
    a1: {cpus: 4, mem: 8GiB, disk: 10GiB}
    a2: {cpus: 4, mem: 8GiB, disk: 10GiB}";

/// The scheduler under the name `scripted`.
pub fn definition() -> Definition<Scripted, Config> {
    Definition::new("scripted", |config: &Config, _| Ok(Scripted { config: config.clone(), ..Scripted::default() }))
        .profile(|config| config.profile.clone())
        .request(Scripted::accept)
        .request(Scripted::decline)
        .request(Scripted::launch)
        .request(Scripted::launch_directly)
        .request(Scripted::kill)
        .request(Scripted::acknowledge)
        .request(Scripted::reconcile)
        .request(Scripted::suppress)
        .request(Scripted::revive)
        .request(Scripted::shutdown)
        .request(Scripted::subscribe)
        .request(Scripted::update_framework)
        .request(Scripted::teardown)
        .documented("Makes the calls that the spec dictates, and no others.", EXAMPLE_SETUP)
}

/// What the scheduler says of itself, and what it does unasked.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// What it subscribes with.
    profile: Profile,
    /// Declines each offer as it comes, with a filter this long. By default offers are left unanswered.
    decline_for: Option<Period>,
    /// Reconciles all tasks so long after the latest status.
    reconcile_after: Option<Period>,
}

/// A scheduler that makes the calls that a spec dictates.
#[derive(Default)]
pub struct Scripted {
    config: Config,
    framework: Option<Name>,
    offers: offers::Book,
    /// The id of each name's latest launch.
    ids: BTreeMap<Name, Name>,
    /// For each task id, the latest update that had to be acknowledged.
    updates: BTreeMap<Name, UpdateId>,
}

impl Scripted {
    /// The id of a name's latest launch. Anything else is taken for an id.
    fn id_of(&self, task: &Name) -> Name {
        self.ids.get(task).unwrap_or(task).clone()
    }
}

impl Scheduler for Scripted {
    fn on_event(&mut self, event: &Event, driver: &mut dyn Driver) {
        match event {
            Event::Registered { framework, .. } => {
                self.framework = Some(framework.clone());
                self.offers.close_all();
            }
            Event::Disconnected => self.offers.close_all(),
            Event::Offers(offers) => match self.config.decline_for {
                Some(time) => driver.decline(offers.iter().map(|offer| offer.id).collect(), Some(time.0)),
                None => offers.iter().for_each(|offer| self.offers.open(offer)),
            },
            Event::Rescinded(offer) => self.offers.close(*offer),
            Event::Status(status) => {
                self.updates.extend(status.update.map(|update| (status.task.clone(), update)));
                if let Some(delay) = self.config.reconcile_after {
                    driver.set_timer("reconcile", delay.0);
                }
            }
            Event::Timer(_) => driver.reconcile(Vec::new()),
            _ => {}
        }
    }
}
