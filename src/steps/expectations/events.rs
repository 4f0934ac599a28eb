//! `expect_events`: what the scheduler was told.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::cluster::Cluster;
use crate::engine::matcher::{Expected, Shape};
use crate::engine::{Body, Expectation, Failure, Message, Outcome, Stage, StepKind, Syntax, Window};
use crate::model::{Event, Labels, Maintenance, Name, Offer, Resources, Source, TaskState};
use crate::spec::Node;

pub(crate) const EXPECT_EVENTS: StepKind = StepKind {
    name: "expect_events",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- send_offer: a1
- expect_events: [{event: offer, agent: a1, cpus: 8}]
- lose_agent: a1
- expect_events:
    contains: [{event: status, task: db, state: unreachable}, {event: agent_lost}]",
    schema: || Syntax::described_by::<Events>(EVENTS.expected_schema()),
    compile: |node, context| {
        context.recording.events = true;
        Body::expectation(Events { expected: Expected::new(node, &EVENTS, &mut context.names)?, written: node.clone() })
    },
};

/// The cluster told the scheduler exactly this in the window: a list of events, each with the fields to check, or
/// `{in_order: [...]}`, `{contains: [...]}` or a count. Each offer is an event; timers are not.
#[derive(JsonSchema)]
#[schemars(with = "()")]
struct Events {
    expected: Expected,
    written: Node,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Sort {
    Registered,
    Disconnected,
    AgentAdded,
    AgentChanged,
    AgentLost,
    Offer,
    Rescinded,
    Status,
    OperationStatus,
    ExecutorExited,
    Error,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "each event has only some of these, which `view` fills in")]
struct EventView {
    /// What sort of event it is.
    event: Sort,
    /// The agent that it is about.
    agent: Name,
    /// The name of a status's task, or its id if the cluster does not know it.
    task: Name,
    /// The id of the framework, offer, task, operation or executor.
    id: Name,
    /// A status's state.
    state: TaskState,
    /// A status's reason.
    reason: Name,
    /// Who reported a status.
    source: Source,
    /// A status's readiness.
    ready: bool,
    /// A status's health.
    healthy: bool,
    /// Whether a status must be acknowledged.
    needs_acknowledgement: bool,
    /// The words of an error, a status or a failed operation, or a pattern.
    message: Name,
    resources: Resources,
    /// The part of an offer that is reserved.
    reserved: Resources,
    /// The ids of the volumes in an offer.
    volumes: Vec<Name>,
    /// The executors that an offer lists.
    executors: Vec<Name>,
    /// The attributes of an offer's agent, or of one that was added or changed.
    attributes: Labels,
    /// The agents that a registration lists.
    agents: Vec<Name>,
    /// An offer's role.
    role: Name,
    /// An offer's maintenance window.
    maintenance: Maintenance,
}

static EVENTS: LazyLock<Shape> = LazyLock::new(Shape::of::<Vec<EventView>>);

fn offer_view(offer: &Offer) -> serde_json::Value {
    let volumes: Vec<_> = offer.resources.lots().iter().filter_map(|lot| Some(&lot.volume.as_ref()?.id)).collect();
    json!({
        "event": Sort::Offer, "agent": offer.agent, "role": offer.role, "resources": offer.resources.total(),
        "reserved": offer.resources.reserved(), "volumes": volumes, "executors": offer.executors,
        "maintenance": offer.maintenance, "id": offer.id.to_string(), "attributes": offer.attributes,
    })
}

fn views(event: &Event, cluster: &Cluster) -> Vec<serde_json::Value> {
    let mut view = match event {
        Event::Timer(_) => return Vec::new(),
        Event::Offers(offers) => return offers.iter().map(offer_view).collect(),
        Event::Registered { framework, agents } => {
            let agents: Vec<_> = agents.iter().map(|agent| &agent.name).collect();
            json!({"event": Sort::Registered, "id": framework, "agents": agents})
        }
        Event::Disconnected => json!({"event": Sort::Disconnected}),
        Event::AgentAdded(agent) | Event::AgentChanged(agent) => {
            let sort = if matches!(event, Event::AgentAdded(_)) { Sort::AgentAdded } else { Sort::AgentChanged };
            json!({"event": sort, "agent": agent.name, "resources": agent.total, "attributes": agent.attributes})
        }
        Event::AgentLost(agent) => json!({"event": Sort::AgentLost, "agent": agent}),
        Event::Rescinded(offer) => json!({"event": Sort::Rescinded, "id": offer.to_string()}),
        Event::Status(status) => json!({
            "event": Sort::Status, "id": status.task, "state": status.state, "agent": status.agent,
            "task": cluster.task_with_id(&status.task).map_or(&status.task, |task| &cluster.tasks()[task].name),
            "reason": status.reason, "source": status.source, "ready": status.ready, "healthy": status.healthy,
            "needs_acknowledgement": status.update.is_some(), "message": status.message,
        }),
        Event::OperationStatus { id, agent, error } => {
            json!({"event": Sort::OperationStatus, "id": id, "agent": agent, "message": error})
        }
        Event::ExecutorExited { agent, executor } => {
            json!({"event": Sort::ExecutorExited, "agent": agent, "id": executor})
        }
        Event::Error(message) => json!({"event": Sort::Error, "message": message}),
    };
    view.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    vec![view]
}

impl Expectation for Events {
    fn check(&self, stage: &mut Stage, window: &Window) -> Outcome {
        let (messages, omitted) = stage.transcript().messages(window.marks.start);
        if omitted > 0 {
            return Err(Failure::unmet(
                "the window has more than the limit of 10,000 events and calls that can be checked",
            ));
        }
        let events = messages.flat_map(|(_, message)| match message {
            Message::Event(event) => views(event, stage.cluster()),
            Message::Call(..) => Vec::new(),
        });
        let actual = events.collect();
        match self.expected.holds(&actual) {
            true => Ok(()),
            false => Err(Failure::differs("the events differ", &self.written, self.expected.observed(&actual))),
        }
    }

    fn reads_window(&self) -> bool {
        true
    }
}
