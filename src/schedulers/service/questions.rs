//! What a spec can ask a service about itself.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Service;
use super::plan::{Progress, progress_of};
use super::pods::InstanceId;
use crate::{Name, Question, Refusal, TaskState};

/// How far a plan, or one of its phases, has come.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ExpectPlan {
    /// `deploy`, `recovery`, `decommission`, or a plan that the service declares.
    pub plan: Name,
    /// Narrows the answer to this phase.
    pub phase: Option<Name>,
}

/// The answer to [`ExpectPlan`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PlanReport {
    /// The status of the whole.
    pub status: Progress,
    /// The status of each step, by name: `{"hello-0:[server]": complete}`.
    pub steps: IndexMap<Name, Progress>,
    /// The status of each step, in the plan's order.
    pub statuses: Vec<Progress>,
    /// The name of each step, in the plan's order.
    pub step_names: Vec<Name>,
    /// The name of each phase, in the plan's order.
    pub phases: Vec<Name>,
    /// Why the latest configuration was rejected.
    pub errors: Vec<String>,
}

impl Question for ExpectPlan {
    const NAME: &str = "expect_plan";
    const EXAMPLE: &str = r#"
- send_offer: a1
- expect_plan: {plan: deploy, status: starting, steps: {"hello-0:[server]": starting}}"#;
    type Answer = PlanReport;
}

/// Which plans the service has, and which of them are not complete.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ExpectPlans {}

/// The answer to [`ExpectPlans`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PlansReport {
    /// The name of every plan.
    pub all: Vec<Name>,
    /// The names of those that are not complete.
    pub incomplete: Vec<Name>,
}

impl Question for ExpectPlans {
    const NAME: &str = "expect_plans";
    const EXAMPLE: &str = "
- stabilize
- expect_plans: {all: [deploy, recovery], incomplete: []}";
    type Answer = PlansReport;
}

/// What the service's store holds.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ExpectKnownTasks {}

/// The answer to [`ExpectKnownTasks`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct StoreReport {
    /// The names of the tasks that it has launched or reserved for.
    pub tasks: Vec<Name>,
    /// How many configurations it keeps: the target, and those that tasks ran under when the scheduler started.
    pub configurations: usize,
    /// Whether a cycle has ever found the deploy plan complete.
    pub deployed: bool,
}

impl Question for ExpectKnownTasks {
    const NAME: &str = "expect_known_tasks";
    const SHORT: Option<&str> = Some("tasks");
    const EXAMPLE: &str = "
- expect_known_tasks: []
- stabilize
- expect_known_tasks: {tasks: [hello-0-server], deployed: true}";
    type Answer = StoreReport;
}

/// What the service has stored about one instance.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ExpectPod {
    /// The instance, such as `hello-0`.
    pub pod: Name,
}

/// The answer to [`ExpectPod`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PodReport {
    /// The state of each task, by its name within the pod; null for one that has not been launched.
    pub states: IndexMap<Name, Option<TaskState>>,
    /// The id of each task's latest launch.
    pub ids: Vec<Name>,
    /// The ids of the executors of those launches, each once.
    pub executors: Vec<Name>,
    /// How many reservations its latest footprint still has.
    pub reservations: usize,
}

impl Question for ExpectPod {
    const NAME: &str = "expect_pod";
    const EXAMPLE: &str = "
- stabilize
- expect_pod: {pod: hello-0, states: {server: running}, executors: [service__hello-0__*], reservations: 6}";
    type Answer = PodReport;
}

impl Service {
    pub(super) fn plan_report(&self, question: &ExpectPlan) -> Result<PlanReport, Refusal> {
        let plan = &self.agenda.plans[self.plan_index(&question.plan)?];
        let phases =
            || plan.phases.values().filter(|phase| question.phase.as_ref().is_none_or(|name| phase.name == *name));
        let status = match &question.phase {
            None => plan.progress(),
            Some(_) if phases().next().is_some() => progress_of(phases()),
            Some(name) => {
                let known = plan.phases.values().map(|phase| &phase.name);
                return Err(unknown("phase", name, known));
            }
        };
        let steps = || phases().flat_map(|phase| &phase.steps);
        Ok(PlanReport {
            status,
            steps: steps().map(|step| (step.name.clone(), step.progress)).collect(),
            statuses: steps().map(|step| step.progress).collect(),
            step_names: steps().map(|step| step.name.clone()).collect(),
            phases: phases().map(|phase| phase.name.clone()).collect(),
            errors: plan.errors.clone(),
        })
    }

    pub(super) fn plans_report(&self, _: &ExpectPlans) -> Result<PlansReport, Refusal> {
        let plans = || self.agenda.plans.iter();
        let incomplete = plans().filter(|plan| plan.progress() != Progress::Complete);
        Ok(PlansReport {
            all: plans().map(|plan| plan.name.clone()).collect(),
            incomplete: incomplete.map(|plan| plan.name.clone()).collect(),
        })
    }

    pub(super) fn store_report(&self, _: &ExpectKnownTasks) -> Result<StoreReport, Refusal> {
        let tasks = self.pods.iter().flat_map(|(_, pod)| pod.stored_tasks().map(|task| pod.task_name(task)));
        Ok(StoreReport { tasks: tasks.collect(), configurations: self.configs.count(), deployed: self.head.deployed })
    }

    pub(super) fn pod_report(&self, question: &ExpectPod) -> Result<PodReport, Refusal> {
        let instance = &self.pods[self.instance_id(&question.pod)?];
        let executors: BTreeSet<_> = instance.launches().map(|(_, launch)| launch.executor.clone()).collect();
        let footprint = instance.record.as_ref().and_then(|record| self.ledger.get(record.footprint));
        let configured = self.configs.target.pods.get(&instance.pod).into_iter().flat_map(|pod| pod.tasks.keys());
        let launched = instance.launches().map(|(task, launch)| (task.clone(), Some(launch.state)));
        Ok(PodReport {
            states: configured.map(|task| (task.clone(), None)).chain(launched).collect(),
            ids: instance.launches().map(|(_, launch)| launch.id.clone()).collect(),
            executors: executors.into_iter().collect(),
            reservations: footprint.map_or(0, |footprint| footprint.claims.len()),
        })
    }

    pub(super) fn plan_index(&self, name: &str) -> Result<usize, Refusal> {
        let names = || self.agenda.plans.iter().map(|plan| &plan.name);
        names().position(|known| known == name).ok_or_else(|| unknown("plan", name, names()))
    }

    pub(super) fn instance_id(&self, name: &str) -> Result<InstanceId, Refusal> {
        self.pods.named(name).ok_or_else(|| unknown("pod", name, self.pods.iter().map(|(_, pod)| &pod.name)))
    }
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a Name>) -> Refusal {
    let nearest = known.min_by_key(|known| strsim::levenshtein(name, known));
    let hint = nearest.map(|nearest| format!("; the nearest is `{nearest}`")).unwrap_or_default();
    Refusal::new(format!("unknown-{kind}"), format!("there is no {kind} `{name}`{hint}"))
}
