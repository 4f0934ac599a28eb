//! What a service is made of, as a spec writes it.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::format_smolstr;

use crate::{Labels, Name, Resources, Size};

const MOST_TASKS: usize = 1_000_000;

/// A service of long-running pods.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ServiceConfig")]
pub struct Config {
    /// What its task and executor ids start with, with `.` for `/`. Default: `service`.
    pub(super) name: Option<Name>,
    /// The pod types, in the order of their deployment.
    pub(super) pods: IndexMap<Name, PodConfig>,
    /// `deploy` stands in for the default plan, and `update` for that once the service has been deployed.
    /// Any other plan waits for `start_plan`.
    #[serde(default)]
    pub(super) plans: IndexMap<Name, PlanConfig>,
}

/// A type of pod: tasks that share an agent and an executor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PodConfig {
    /// How many instances there are, named `POD-0`, `POD-1` and so on.
    pub count: u32,
    /// The tasks of each instance, named `POD-INDEX-TASK`.
    pub tasks: IndexMap<Name, TaskConfig>,
    /// The size of a persistent volume that the executor holds, at the path `data`.
    pub volume: Option<Size>,
    /// More of the executor's volumes: path to size.
    #[serde(default)]
    pub volumes: BTreeMap<Name, Size>,
    /// `FIELD:UNIQUE` or `FIELD:MAX_PER:N`, where the field is `hostname` or an attribute of the agents.
    pub placement: Option<Name>,
    /// Lets a later configuration lower the count or remove the pod.
    #[serde(default)]
    pub allow_decommission: bool,
    /// Rejects a later configuration that starts or stops placing the pod by `zone`.
    #[serde(default)]
    pub fixed_zoning: bool,
    /// The name of the recovery phase that replaces an instance. Its step is named after the instance.
    pub replacement_phase: Option<Name>,
}

/// One task of a pod.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TaskConfig {
    /// What it takes, beside its volumes.
    pub resources: Resources,
    /// The size of a persistent volume at the path `data`.
    pub volume: Option<Size>,
    /// More volumes: path to size.
    #[serde(default)]
    pub volumes: BTreeMap<Name, Size>,
    /// What it must achieve. Default: `running`.
    #[serde(default)]
    pub goal: Goal,
    /// Whether its failure restarts the whole instance. Default: true.
    #[serde(default = "yes")]
    pub essential: bool,
    /// Whether its step waits for a readiness check to pass.
    #[serde(default)]
    pub readiness_check: bool,
    /// Its environment variables.
    #[serde(default)]
    pub env: Labels,
}

fn yes() -> bool {
    true
}

/// What a task must achieve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// Stay up.
    #[default]
    Running,
    /// Finish one time, under any configuration.
    Once,
    /// Finish under each new configuration of its pod.
    Finish,
}

/// An order in which to launch tasks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlanConfig {
    /// How its phases follow each other. Default: `serial`.
    #[serde(default)]
    pub strategy: Strategy,
    /// Its phases, in order.
    pub phases: IndexMap<Name, PhaseConfig>,
}

/// The part of a plan that launches one type of pod.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PhaseConfig {
    /// The type of pod.
    pub pod: Name,
    /// How its instances follow each other. Default: `serial`.
    #[serde(default)]
    pub strategy: Strategy,
    /// Groups of tasks, which each instance launches one after the other. Default: all tasks at once.
    pub steps: Option<Vec<Vec<Name>>>,
}

/// How the parts of a plan or phase follow each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// Each waits until those before it are complete.
    #[default]
    Serial,
    /// None waits.
    Parallel,
}

impl Config {
    pub(super) fn id_prefix(&self) -> Name {
        self.name.as_ref().map_or("service".into(), |name| name.trim_start_matches('/').replace('/', ".").into())
    }

    pub(super) fn task_names(&self) -> impl Iterator<Item = Name> {
        let pods = self.pods.iter().filter(|(_, pod)| !pod.tasks.is_empty());
        let instances = pods.flat_map(|(name, pod)| (0..pod.count).map(move |index| (name, index, pod)));
        let names = instances
            .flat_map(|(name, index, pod)| pod.tasks.keys().map(move |task| format_smolstr!("{name}-{index}-{task}")));
        // One too many is enough for the loader to refuse the spec.
        names.take(MOST_TASKS + 1)
    }

    pub(super) fn task(&self, pod: &str, task: &str) -> Option<&TaskConfig> {
        self.pods.get(pod)?.tasks.get(task)
    }

    /// Whether any plan has a step for this task.
    pub(super) fn launches(&self, pod: &str, task: &Name) -> bool {
        let names_it = |phase: &PhaseConfig| {
            phase.pod == pod
                && phase.steps.as_ref().is_none_or(|groups| groups.iter().any(|group| group.contains(task)))
        };
        self.task(pod, task).is_some()
            && (!self.plans.contains_key("deploy")
                || self.plans.values().flat_map(|plan| plan.phases.values()).any(names_it))
    }

    pub(super) fn default_plan(&self) -> PlanConfig {
        let phase =
            |pod: &Name| (pod.clone(), PhaseConfig { pod: pod.clone(), strategy: Strategy::Serial, steps: None });
        PlanConfig { strategy: Strategy::Serial, phases: self.pods.keys().map(phase).collect() }
    }
}

impl PodConfig {
    /// Whether an instance that runs under `other` has no reason to restart under this definition.
    pub(super) fn runs_like(&self, other: &Self) -> bool {
        self.tasks == other.tasks && self.all_volumes().eq(other.all_volumes())
    }

    pub(super) fn all_volumes(&self) -> impl Iterator<Item = (&str, Size)> {
        all_volumes(self.volume, &self.volumes)
    }
}

impl TaskConfig {
    pub(super) fn all_volumes(&self) -> impl Iterator<Item = (&str, Size)> {
        all_volumes(self.volume, &self.volumes)
    }
}

impl PhaseConfig {
    pub(super) fn groups(&self, pod: &PodConfig) -> Vec<Vec<Name>> {
        self.steps.clone().unwrap_or_else(|| vec![pod.tasks.keys().cloned().collect()])
    }
}

fn all_volumes(first: Option<Size>, more: &BTreeMap<Name, Size>) -> impl Iterator<Item = (&str, Size)> {
    first.map(|size| ("data", size)).into_iter().chain(more.iter().map(|(path, size)| (path.as_str(), *size)))
}
