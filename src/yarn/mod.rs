//! The back end that runs Hadoop's own CapacityScheduler, in a JVM, on the virtual clock.

mod apps;
mod config;
mod jvm;
mod plane;
mod queues;
mod readings;
mod refusals;
mod requests;
mod steps;
mod timing;
mod units;

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use crate::adapters::pool::Pool;
use crate::engine::{AgentSetup, BackEnd, Configured, ControlPlane, Declared, Fault, Manual, SchedulerKind, Setup};
use crate::schedulers::capacity::steps as capacity;
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Files, Node};
use crate::steps::{queues as shared, work};

static BACK_END: BackEnd = BackEnd {
    title: "On YARN",
    summary: "Heartbeats and refreshes, for the scheduler `yarn`. [yarn.md](yarn.md) describes it.",
    steps: [&crate::steps::SHARED, &steps::OWN],
    check_step,
    complete_agent,
    group_name: None,
};

static DECLARED: LazyLock<[Declared; 17]> = LazyLock::new(|| {
    [
        Declared::request::<requests::Submit>(),
        Declared::request::<work::KillTask>(),
        Declared::request::<capacity::FinishApp>(),
        Declared::request::<requests::SetEntitlements>(),
        Declared::request::<shared::AddQueue>(),
        Declared::request::<shared::RemoveQueue>(),
        Declared::request::<shared::IncUsage>(),
        Declared::request::<shared::SetUsage>(),
        Declared::request::<shared::DecUsage>(),
        Declared::question::<shared::ExpectQueue>(),
        Declared::question::<shared::ExpectUsage>(),
        Declared::question::<capacity::ExpectUser>(),
        Declared::question::<capacity::ExpectApp>(),
        Declared::question::<capacity::ExpectNode>(),
        Declared::question::<capacity::ExpectPlacements>(),
        Declared::question::<capacity::ExpectMarkedTasks>(),
        Declared::question::<capacity::ExpectPreemption>(),
    ]
});

const EXAMPLE_SETUP: &str = "
scheduler:
  yarn:
    set:
      yarn.scheduler.capacity.root.queues: a,b
      yarn.scheduler.capacity.root.a.capacity: 50
      yarn.scheduler.capacity.root.b.capacity: 50
cluster:
  agents:
    a1: {cpus: 8, mem: 16GiB}
    a2: {cpus: 8, mem: 16GiB}";

fn check_step(step: &str, node: &Node) -> Result<(), Diagnostic> {
    match step {
        "change_agent" => node.refuse_keys("YARN", |key| key == "taints"),
        "send_status" => node.refuse_keys("YARN", |key| key == "force"),
        "expect_calls" => node.refuse_keys("YARN", |key| !matches!(key, "launch" | "kill")),
        _ => Ok(()),
    }
}

fn complete_agent(agent: &mut AgentSetup, node: &Node) -> Result<(), Diagnostic> {
    node.refuse_keys("YARN", |key| matches!(key, "taints" | "pods"))?;
    match units::of_node(&agent.info.total).values().any(|amount| *amount > i64::from(i32::MAX)) {
        true => Err(node.error("a node on YARN has at most 2,147,483,647 of each resource")),
        false => Ok(()),
    }
}

#[derive(Default)]
pub(crate) struct Yarn(Arc<Pool<jvm::Jvm>>);

impl SchedulerKind for Yarn {
    fn name(&self) -> &str {
        "yarn"
    }

    fn manual(&self) -> Manual {
        let summary = "Hadoop's own CapacityScheduler, from your jars, on your files.";
        Manual { summary, example_setup: EXAMPLE_SETUP, configuration: Some(config::Config::schema) }
    }

    fn back_end(&self) -> &'static BackEnd {
        &BACK_END
    }

    fn steps(&self) -> &[Declared] {
        &*DECLARED
    }

    fn runs_program(&self) -> bool {
        true
    }

    fn configure(&self, configuration: &Node, files: &Files) -> Result<Arc<dyn Configured>, Diagnostic> {
        Ok(Arc::new(CapacityScheduler {
            config: Arc::new(config::Config::read(configuration, files)?),
            jvms: Arc::clone(&self.0),
        }))
    }

    fn portable(&self, configuration: &Node) -> Yaml {
        config::with_absolute_paths(configuration)
    }

    fn portable_step(&self, name: &str, argument: &Node) -> Option<Yaml> {
        (name == "refresh_queues")
            .then(|| config::with_absolute_paths(&crate::engine::long_form(argument, Some("config"))))
    }

    fn end_run(&self) {
        self.0.end_all();
    }
}

#[derive(Clone)]
struct CapacityScheduler {
    config: Arc<config::Config>,
    jvms: Arc<Pool<jvm::Jvm>>,
}

impl Configured for CapacityScheduler {
    fn plane(&self, setup: &Setup) -> Box<dyn ControlPlane> {
        Box::new(plane::Plane::new(self.clone(), setup))
    }

    fn steps(&self) -> &[Declared] {
        &*DECLARED
    }

    fn files(&self) -> Vec<PathBuf> {
        self.config.layers.files()
    }

    fn refuser(&self) -> &'static str {
        "YARN"
    }

    fn usual_faults(&self) -> Vec<Fault> {
        vec![Fault::TaskFailed, Fault::AgentLost]
    }
}
