//! `evict`, `launch_task` and `kill_task`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{allowing_refusal, example, state};
use crate::engine::matcher::schema_of;
use crate::engine::{
    Body, Context, Failure, NameList, Names, Request, Selector, Stage, StepKind, check_amounts, selectors,
};
use crate::kubernetes::KubeScheduler;
use crate::kubernetes::objects::admission::DEFAULT_SCHEDULER;
use crate::kubernetes::objects::{Fields, Key, Kind, pod_key, quantity};
use crate::kubernetes::state::Removal;
use crate::model::{Labels, Name, Resources};
use crate::spec::{Diagnostic, Node};
use crate::steps::work;

/// The pods that match and are not terminating.
fn live_pods(selectors: &[Selector], stage: &mut Stage) -> Result<indexmap::IndexSet<Key>, Failure> {
    let (state, mut pods) = (&*state(stage), indexmap::IndexSet::new());
    for selector in selectors {
        let matching = selector.targets(&state.cluster).map(|target| pod_key(&target.label));
        let live: Vec<_> = matching.filter(|pod| state.is_live(pod)).collect();
        if live.is_empty() {
            return Err(selector.nothing("no pod that is waiting or active", state.cluster.task_names().keys()));
        }
        pods.extend(live);
    }
    Ok(pods)
}

pub(super) const EVICT: StepKind = StepKind {
    name: "evict",
    short: Some("task"),
    example: example!(
        "
  - evict: web-0
  - expect_launched_tasks: [web-2]"
    ),
    schema: schema_of::<Evict>,
    compile: |node, context| {
        node.parse::<Evict>()?;
        let tasks = selectors(node.nearest("task"), &mut context.names, Names::task)?;
        Body::playing(move |stage| {
            let pods = live_pods(&tasks, stage)?;
            let refusals: Vec<_> = pods.iter().filter_map(|pod| state(stage).evict(pod).err()).collect();
            allowing_refusal(stage, refusals.first().cloned().map_or(Ok(()), Err))?;
            // One refusal must not stand for all, or `expect_refused` would pass although some pods went.
            let help = "other pods were evicted: name the two cases in steps of their own";
            if (1..pods.len()).contains(&refusals.len()) {
                stage.check_not_refused().map_err(|it| it.with_help(help))
            } else {
                Ok(())
            }
        })
    },
};

/// Asks the eviction API to remove pods, once. What a budget forbids is refused as `disruption-budget`.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct Evict {
    /// A task, a pattern or a list.
    task: NameList,
}

pub(super) const KILL_TASK: StepKind = StepKind {
    name: "kill_task",
    short: Some("task"),
    example: example!(
        "
  - kill_task: web-0
  - stabilize
  - expect_tasks: {web-0: killed, web-*: {state: running, count: 2}}"
    ),
    schema: schema_of::<KillTask>,
    compile: |node, context| {
        node.parse::<KillTask>()?;
        let tasks = selectors(node.nearest("task"), &mut context.names, Names::task)?;
        Body::playing(move |stage| {
            live_pods(&tasks, stage)?.iter().for_each(|pod| state(stage).delete_pod(pod, Removal::ForGood));
            Ok(())
        })
    },
};

/// Deletes pods. No budget stands in the way.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct KillTask {
    /// A task, a pattern or a list.
    task: NameList,
}

pub(super) const LAUNCH_TASK: StepKind = StepKind {
    name: "launch_task",
    short: None,
    example: example!(
        "
  - launch_task: {name: big, cpus: 3}
  - expect_tasks: {big: {state: pending, why: \"*Insufficient cpu*\"}}"
    ),
    schema: schema_of::<LaunchTask>,
    compile: launch,
};

/// Creates bare pods, which nothing replaces.
#[derive(Deserialize, JsonSchema)]
struct LaunchTask {
    /// The pod's name, after `NAMESPACE/` if that is not `default`.
    name: Name,
    /// What each pod requests.
    resources: Resources,
    /// Makes so many pods, named `NAME-0`, `NAME-1` and so on.
    count: Option<u32>,
    /// The name of a PriorityClass.
    priority_class: Option<Name>,
    /// Its environment variables.
    #[serde(default)]
    env: Labels,
}

fn launch(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
    let LaunchTask { name, resources, count, priority_class, env } = node.parse()?;
    node.refuse_keys("Kubernetes", |key| key == "ports")?;
    check_amounts(&resources, node)?;
    context.names.check_room_for(count.unwrap_or(1) as usize, node)?;
    let tasks = work::LaunchTask { name, count, ..Default::default() }.tasks();
    context.names.define_tasks(tasks.clone(), node)?;
    let requests = quantity::from_resources(&resources);
    let is_extended = |name: &str| name.contains('/') || name.starts_with("hugepages-");
    let limits: Json =
        requests.entries().filter(|(name, _)| is_extended(name)).map(|(name, it)| (name, it.clone())).collect();
    let env: Json = env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let container =
        json!({"name": "main", "image": "none", "env": env, "resources": {"requests": requests, "limits": limits}});
    let profiles = &KubeScheduler::of(context.scheduler.as_ref()).launch.profiles;
    let profile = profiles.iter().find(|it| *it == DEFAULT_SCHEDULER).unwrap_or(&profiles[0]);
    let mut spec = json!({"containers": [container], "schedulerName": profile});
    priority_class.into_iter().for_each(|class| spec["priorityClassName"] = class.as_str().into());
    Body::playing(move |stage| {
        let outcome = tasks.iter().try_for_each(|task| {
            let (key, state) = (pod_key(task), state(stage));
            if state.store.get(Kind::Pod, &key).is_some() {
                return Err(crate::kubernetes::state::invalid(Kind::Pod, &key, "it exists already"));
            }
            let (namespace, name) = key.split_once('/').unwrap_or_default();
            state.apply(Kind::Pod, json!({"metadata": {"name": name, "namespace": namespace}, "spec": spec}))
        });
        allowing_refusal(stage, outcome)
    })
}
