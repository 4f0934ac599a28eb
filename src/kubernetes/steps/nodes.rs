//! `cordon`, `uncordon` and `drain`.

use std::time::Duration;

use schemars::JsonSchema;

use super::{allowing_refusal, example, state};
use crate::cluster::AgentIndex;
use crate::engine::matcher::schema_of;
use crate::engine::{Agents, Body, Context, Failure, OnlyAgents, Outcome, Stage, StepKind, Syntax};
use crate::spec::{Diagnostic, Node};

const LONGEST_DRAIN: Duration = Duration::from_secs(24 * 3600);

fn on_nodes(
    node: &Node,
    context: &mut Context,
    play: fn(&mut Stage, &[AgentIndex]) -> Outcome,
) -> Result<Body, Diagnostic> {
    node.parse::<OnlyAgents>()?;
    let agents = Agents::new(node, &mut context.names)?;
    Body::playing(move |stage| {
        let agents = agents.resolve(stage.cluster())?;
        play(stage, &agents)
    })
}

fn cordon(stage: &mut Stage, agents: &[AgentIndex], is_cordoned: bool) -> Outcome {
    agents.iter().try_for_each(|agent| state(stage).cordon(*agent, is_cordoned)).map_err(Failure::impossible)
}

/// Marks nodes as unschedulable. Their pods stay.
#[derive(JsonSchema)]
struct Cordon;

pub(super) const CORDON: StepKind = StepKind {
    name: "cordon",
    short: Some("agent"),
    example: example!(
        "
  - cordon: n-0
  - scale: {object: deployment/web, replicas: 3}
  - expect_tasks: {web-2: {agent: n-1}}"
    ),
    schema: || Syntax::described_by::<Cordon>(schema_of::<OnlyAgents>()),
    compile: |node, context| on_nodes(node, context, |stage, agents| cordon(stage, agents, true)),
};

/// Lets nodes take new pods again.
#[derive(JsonSchema)]
struct Uncordon;

pub(super) const UNCORDON: StepKind = StepKind {
    name: "uncordon",
    short: Some("agent"),
    example: example!(
        "
  - cordon: n-*
  - scale: {object: deployment/web, replicas: 3}
  - uncordon: n-0
  - expect_launched_tasks: [web-2]"
    ),
    schema: || Syntax::described_by::<Uncordon>(schema_of::<OnlyAgents>()),
    compile: |node, context| on_nodes(node, context, |stage, agents| cordon(stage, agents, false)),
};

/// As `kubectl drain --ignore-daemonsets --delete-emptydir-data --force`: cordons the nodes, then empties one after the
/// other. The cluster plays on meanwhile, and evictions are retried. What a budget still blocks when nothing more can
/// happen within a day is refused as `disruption-budget`.
#[derive(JsonSchema)]
struct Drain;

pub(super) const DRAIN: StepKind = StepKind {
    name: "drain",
    short: Some("agent"),
    example: example!(
        "
  - drain: n-0
  - stabilize
  - expect_tasks: {deployment/web: {state: running, agent: n-1, count: 2}}"
    ),
    schema: || Syntax::described_by::<Drain>(schema_of::<OnlyAgents>()),
    compile: |node, context| {
        on_nodes(node, context, |stage, agents| {
            cordon(stage, agents, true)?;
            stage.settle(|_| "the nodes were cordoned".into())?;
            agents.iter().try_for_each(|agent| drain(stage, *agent))
        })
    },
};

fn drain(stage: &mut Stage, agent: AgentIndex) -> Outcome {
    let (mut pods, deadline) = (state(stage).pods_to_drain(agent), stage.now() + LONGEST_DRAIN);
    loop {
        pods.retain(|(_, task)| stage.cluster().tasks()[*task].is_active());
        let mut outcome = Ok(());
        for (pod, task) in &pods {
            let record = &stage.cluster().tasks()[*task];
            if record.is_active() && !record.is_being_killed() {
                match state(stage).evict(pod) {
                    Ok(()) => stage.settle(|cluster| format!("{} was evicted", cluster.tasks()[*task].name))?,
                    Err(refusal) => outcome = outcome.and(Err(refusal)),
                }
            }
        }
        if pods.is_empty() || !stage.play_one_move(deadline, Duration::ZERO)? {
            return allowing_refusal(stage, outcome);
        }
    }
}
