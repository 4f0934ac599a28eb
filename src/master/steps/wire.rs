//! Trouble between the scheduler and the master: `disconnect`, `reconnect`, `drop_calls`, `hold` and `release`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{link, link_mut};
use crate::engine::matcher::schema_of;
use crate::engine::{Action, Body, Failure, NameList, Names, Outcome, Selector, Stage, StepKind, selectors};
use crate::model::CallKind;

pub(crate) const DISCONNECT: StepKind = StepKind {
    name: "disconnect",
    short: None,
    example: "
- send_offer: a1
- disconnect
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- expect_launched_tasks: []
- reconnect
- stabilize
- expect_tasks: {db: running}",
    schema: schema_of::<Disconnect>,
    compile: |node, _| Body::action(node.parse::<Disconnect>()?),
};

/// The master fails over. Offers, filters and messages on their way are lost; tasks and reservations stay.
#[derive(Deserialize, JsonSchema)]
struct Disconnect {
    /// With `false`, only the connection breaks, and the scheduler's failover timeout runs. Default: true.
    failover: Option<bool>,
}

impl Action for Disconnect {
    fn play(&self, stage: &mut Stage) -> Outcome {
        if !link(stage).master.is_connected() {
            return Err(Failure::impossible("the scheduler is not connected"));
        }
        link_mut(stage).master.disconnect(self.failover.unwrap_or(true));
        Ok(())
    }
}

pub(crate) const RECONNECT: StepKind = StepKind {
    name: "reconnect",
    short: None,
    example: "
- disconnect
- reconnect: {without: a2}
- expect_agent: {agent: a2, state: recovering}
- advance: 10m
- expect_agent: {agent: a2, state: unreachable}",
    schema: schema_of::<ReconnectArguments>,
    compile: |node, context| {
        let late = node
            .parse::<ReconnectArguments>()?
            .without
            .map(|_| selectors(node.nearest("without"), &mut context.names, Names::agent));
        Body::action(Reconnect(late.transpose()?.unwrap_or_default()))
    },
};

/// The scheduler subscribes again after a `disconnect`.
#[derive(Deserialize, JsonSchema)]
struct ReconnectArguments {
    /// Agents that have not registered with the new master. It says nothing of their tasks until
    /// `return_agent`, and gives up on them after 10m.
    without: Option<NameList>,
}

struct Reconnect(Vec<Selector>);

impl Action for Reconnect {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let master = &mut link_mut(stage).master;
        if master.is_connected() || master.is_torn_down() {
            return Err(Failure::impossible("the scheduler is not waiting to reconnect"));
        }
        for selector in &self.0 {
            for agent in selector.some_agents(&master.cluster)? {
                master.delay_reregistration(agent).map_err(Failure::impossible)?;
            }
        }
        Ok(link_mut(stage).reconnect()?)
    }
}

pub(crate) const DROP_CALLS: StepKind = StepKind {
    name: "drop_calls",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- stabilize
- drop_calls: {kill: 1}
- kill_task: db
- stabilize
- expect_tasks: {db: killed}",
    schema: schema_of::<DropCalls>,
    compile: |node, context| match node.parse::<DropCalls>()? {
        DropCalls(kinds) if kinds.is_empty() => Err(node.error("the step names no kind of call")),
        DropCalls(kinds) => Body::action(LoseCalls { kinds, is_optional: context.may_skip }),
    },
};

/// So many of the next calls of each kind are lost on the way; 0 stops that. The kind of an operation, such as
/// `reserve`, means the accept that has it. An offer whose answer is lost is rescinded after 30 s. The case fails if no
/// call of a kind comes, unless the loss was stopped or the step is under `if_possible`.
#[derive(Deserialize, JsonSchema)]
struct DropCalls(BTreeMap<CallKind, u32>);

struct LoseCalls {
    kinds: BTreeMap<CallKind, u32>,
    is_optional: bool,
}

impl Action for LoseCalls {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let needed_by = stage.step().filter(|_| !self.is_optional);
        self.kinds.iter().for_each(|(kind, count)| link(stage).armed().drop_next(*kind, *count, needed_by));
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Messages {
    Calls,
    Events,
}

pub(crate) const HOLD: StepKind = StepKind {
    name: "hold",
    short: Some("messages"),
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- hold: calls
- send_offer: a1
- rescind_offer: a1
- release
- expect_events: {contains: [{event: status, task: db, state: dropped}]}",
    schema: schema_of::<Hold>,
    compile: |node, _| Body::action(node.parse::<Hold>()?),
};

/// Keeps messages in flight until `release`, to stage a race. The case fails if no `release` comes.
#[derive(Deserialize, JsonSchema)]
struct Hold {
    /// The scheduler's `calls`, or the cluster's `events`.
    messages: Messages,
}

impl Action for Hold {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let (step, wire) = (stage.step(), &mut link_mut(stage).wire);
        if self.messages == Messages::Calls { &mut wire.holds_calls } else { &mut wire.holds_events }
            .get_or_insert(step);
        Ok(())
    }
}

pub(crate) const RELEASE: StepKind = StepKind {
    name: "release",
    short: Some("messages"),
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- hold: events
- send_offer: a1
- expect_launched_tasks: []
- release
- expect_launched_tasks: [db]",
    schema: schema_of::<Release>,
    compile: |node, _| Body::action(node.parse::<Release>()?),
};

/// Lets held messages arrive, calls first, and holds no more. Fails if none are being held.
#[derive(Deserialize, JsonSchema)]
struct Release {
    /// Only the `calls`, or only the `events`.
    messages: Option<Messages>,
}

impl Action for Release {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let wire = &mut link_mut(stage).wire;
        let calls = self.messages != Some(Messages::Events) && wire.holds_calls.take().is_some();
        let events = self.messages != Some(Messages::Calls) && wire.holds_events.take().is_some();
        if calls || events { Ok(()) } else { Err(Failure::impossible("no such messages are being held")) }
    }
}
