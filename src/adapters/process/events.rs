//! Events as the program reads them.

use serde_json::{Value as Json, json};

use crate::model::{Event, Offer};

/// The `type` of an event's line, and its other members.
pub(super) fn message(event: &Event) -> (&'static str, Json) {
    match event {
        Event::Registered { framework, agents } => ("registered", json!({"framework": framework, "agents": agents})),
        Event::Disconnected => ("disconnected", json!({})),
        Event::AgentAdded(agent) => ("agent_added", json!({"agent": agent})),
        Event::AgentChanged(agent) => ("agent_changed", json!({"agent": agent})),
        Event::AgentLost(agent) => ("agent_lost", json!({"agent": agent})),
        Event::Offers(offers) => ("offers", json!({"offers": offers.iter().map(offer).collect::<Json>()})),
        Event::Rescinded(offer) => ("rescinded", json!({"offer": offer})),
        Event::Status(status) => ("status", json!(status)),
        Event::OperationStatus { id, agent, error } => {
            ("operation_status", json!({"operation": id, "agent": agent, "error": error}))
        }
        Event::ExecutorExited { agent, executor } => ("executor_exited", json!({"agent": agent, "executor": executor})),
        Event::Timer(name) => ("timer", json!({"name": name})),
        Event::Error(message) => ("error", json!({"message": message})),
    }
}

fn offer(Offer { id, agent, role, resources, attributes, executors, maintenance }: &Offer) -> Json {
    let reserved: Vec<_> = resources.lots().iter().filter(|lot| lot.reservation.is_some()).collect();
    let maintenance = maintenance.map(|window| {
        json!({"start": window.start.0.as_secs_f64(), "duration": window.duration.map(|it| it.0.as_secs_f64())})
    });
    json!({
        "id": id, "agent": agent, "role": role, "resources": resources.unreserved(), "reserved": reserved,
        "attributes": attributes, "executors": executors, "maintenance": maintenance,
    })
}
