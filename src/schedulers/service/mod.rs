//! `service`: long-running pods on reserved resources, with plans to deploy, recover, update and remove them.
//!
//! It follows the scheduler of `mesosphere/dcos-commons`, and is described in `docs/service.md`.

mod agenda;
mod commands;
mod config;
mod cycle;
mod demand;
mod draft;
mod events;
mod footprint;
mod kills;
mod launch;
mod ledger;
mod needs;
mod offered;
mod placement;
mod plan;
mod planning;
mod pods;
mod questions;
mod reconcile;
mod recovery;
mod store;
mod validate;
mod waiting;
mod why;

use std::collections::BTreeSet;

pub use config::Config;

use crate::{Definition, Driver, Name, Profile, Refusal};

const EXAMPLE_SETUP: &str = "
scheduler:
  service:
    pods:
      hello: {count: 1, tasks: {server: {cpus: 1, mem: 256MiB, volume: 1GiB}}}
cluster:
  agents:
    a1: {cpus: 4, mem: 8GiB, disk: 100GiB}
    a2: {cpus: 4, mem: 8GiB, disk: 100GiB}";

/// The `service` scheduler with its steps.
pub fn definition() -> Definition<Service, Config> {
    Definition::new("service", Service::start)
        .profile(|_| Profile { acknowledges: true, ..Profile::default() })
        .tasks(|config| config.task_names().collect())
        .why(Service::why)
        .request(Service::replace_pod)
        .request(Service::restart_pod)
        .request(Service::start_plan)
        .request(Service::uninstall)
        .question(Service::plan_report)
        .question(Service::plans_report)
        .question(Service::store_report)
        .question(Service::pod_report)
        .documented("Long-running pods on reserved resources, deployed and recovered by plans.", EXAMPLE_SETUP)
}

/// A scheduler that keeps the pods of a [`Config`] running.
pub struct Service {
    // What the store holds.
    head: store::Head,
    configs: store::Configs,
    pods: pods::Pods,
    ledger: ledger::Ledger,

    // What each process works out anew.
    id_prefix: Name,
    framework: Name,
    agenda: agenda::Agenda,
    /// The instances that may have come to need recovery since the last cycle.
    touched: BTreeSet<pods::InstanceId>,
    waiting: waiting::Waiting,
    kills: kills::Kills,
    reconciler: reconcile::Reconciler,
    demand: demand::Demand,
    activity: demand::Activity,
}

impl Service {
    /// Starts on what the store holds, with `config` as the new target if it may follow the stored one.
    pub(super) fn start(config: &Config, driver: &mut dyn Driver) -> Result<Self, Refusal> {
        let (mut configs, objections) = store::Configs::adopt(config, driver)?;
        let pods = pods::Pods::load(&mut configs, driver)?;
        let mut service = Self {
            head: store::Head::load(driver)?,
            ledger: ledger::Ledger::load(&pods, driver)?,
            id_prefix: configs.target.id_prefix(),
            touched: pods.iter().filter(|(_, instance)| instance.record.is_some()).map(|(id, _)| id).collect(),
            configs,
            pods,
            framework: Name::default(),
            agenda: Default::default(),
            waiting: Default::default(),
            kills: Default::default(),
            reconciler: Default::default(),
            demand: Default::default(),
            activity: Default::default(),
        };
        service.agenda = match service.head.uninstalling {
            true => service.uninstall_plan(),
            false => service.service_plans(objections),
        };
        Ok(service)
    }
}
