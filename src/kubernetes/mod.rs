//! The back end that follows Kubernetes: an unmodified kube-scheduler against a mock API server.

mod objects;
mod plane;
mod scheduler;
mod state;
mod steps;

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use objects::matching;
use scheduler::{Launch, Spares};

use crate::engine::{AgentSetup, BackEnd, Configured, ControlPlane, Declared, Fault, Manual, SchedulerKind, Setup};
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Files, Node};

static BACK_END: BackEnd = BackEnd {
    title: "On Kubernetes",
    summary: "What kubectl does, for the scheduler `kubernetes`. [kubernetes.md](kubernetes.md) describes it.",
    steps: [&crate::steps::SHARED, &steps::OWN],
    check_step,
    complete_agent,
    group_name: Some(|text| {
        objects::reference(text).filter(|(kind, _)| kind.is_workload()).map(|(kind, key)| kind.describe(&key).into())
    }),
};

fn check_node_keys(node: &Node) -> Result<(), Diagnostic> {
    node.refuse_keys("Kubernetes", |key| matches!(key, "ports" | "label"))?;
    let mut taints = node.get("taints").into_iter().flat_map(Node::one_or_many).filter(|it| !it.is_null());
    taints.try_for_each(|taint| matching::taint(taint.text()).map(drop).map_err(|cause| taint.error(cause)))
}

fn check_step(step: &str, node: &Node) -> Result<(), Diagnostic> {
    match step {
        "change_agent" => check_node_keys(node),
        "send_status" => node.refuse_keys("Kubernetes", |key| key == "force"),
        "expect_calls" => node.refuse_keys("Kubernetes", |key| !matches!(key, "launch" | "kill")),
        _ => Ok(()),
    }
}

fn complete_agent(agent: &mut AgentSetup, node: &Node) -> Result<(), Diagnostic> {
    let name = agent.info.name.clone();
    for (label, value) in [("hostname", name.as_str()), ("os", "linux"), ("arch", "amd64")] {
        agent.info.attributes.entry(format!("kubernetes.io/{label}").into()).or_insert_with(|| value.into());
    }
    check_node_keys(node)
}

#[derive(Default)]
pub(crate) struct Kubernetes(Arc<Spares>);

impl SchedulerKind for Kubernetes {
    fn name(&self) -> &str {
        "kubernetes"
    }

    fn manual(&self) -> Manual {
        let summary = "An unmodified kube-scheduler, or a program built on it, against a mock API server.";
        Manual { summary, example_setup: "", configuration: Some(Launch::schema) }
    }

    fn back_end(&self) -> &'static BackEnd {
        &BACK_END
    }

    fn steps(&self) -> &[Declared] {
        &[]
    }

    fn runs_program(&self) -> bool {
        true
    }

    fn configure(&self, configuration: &Node, files: &Files) -> Result<Arc<dyn Configured>, Diagnostic> {
        Ok(Arc::new(KubeScheduler {
            launch: Arc::new(Launch::read(configuration, files)?),
            spares: Arc::clone(&self.0),
        }))
    }

    fn portable(&self, configuration: &Node) -> Yaml {
        Launch::portable(configuration)
    }

    fn portable_step(&self, name: &str, argument: &Node) -> Option<Yaml> {
        (name == "apply").then(|| steps::portable_apply(argument)).flatten()
    }

    fn end_run(&self) {
        self.0.end_all();
    }
}

#[derive(Clone)]
struct KubeScheduler {
    launch: Arc<Launch>,
    spares: Arc<Spares>,
}

impl KubeScheduler {
    fn of(scheduler: &dyn Configured) -> &Self {
        (scheduler as &dyn Any).downcast_ref().expect("a step is compiled only for its own back end")
    }
}

impl Configured for KubeScheduler {
    fn plane(&self, setup: &Setup) -> Box<dyn ControlPlane> {
        Box::new(plane::Plane::new(self.clone(), setup))
    }

    fn steps(&self) -> &[Declared] {
        &[]
    }

    fn files(&self) -> Vec<PathBuf> {
        self.launch.files.clone()
    }

    fn refuser(&self) -> &'static str {
        "Kubernetes"
    }

    fn seeds(&self) -> usize {
        self.launch.seeds
    }

    fn usual_faults(&self) -> Vec<Fault> {
        vec![Fault::TaskFailed, Fault::AgentLost, Fault::SchedulerRestarted]
    }
}
