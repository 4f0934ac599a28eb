//! Events as a master writes them.

use std::time::{Duration, SystemTime};

use serde_json::{Value as Json, json};

use super::attributes;
use super::ids::{PROBE, Series};
use super::resources::{self, Format};
use super::wire::Encoding;
use crate::model::{Event, Maintenance, Name, Offer, Source, Status, TaskState};

pub(super) const VERSION: &str = "1.11.0";

/// The subscription that events are written for.
pub(super) struct Audience {
    pub framework: Name,
    pub format: Format,
    pub port: u16,
    pub operations: u64,
}

fn id(value: impl ToString) -> Json {
    json!({"value": value.to_string()})
}

fn event(kind: &str, member: Json) -> Json {
    json!({"type": kind, kind.to_ascii_lowercase(): member})
}

pub(super) fn heartbeat() -> Json {
    json!({"type": "HEARTBEAT"})
}

pub(super) fn error(message: &str) -> Json {
    event("ERROR", json!({"message": message}))
}

/// An update that few frameworks act on, and that all must acknowledge.
pub(super) fn probe(number: u64) -> Json {
    let mut probe = update(&Status { agent: Some(PROBE.into()), ..Status::new(PROBE, TaskState::Starting) });
    probe["update"]["status"]["uuid"] = Series::Probe.uuid(number).into();
    probe
}

fn real_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

impl Audience {
    /// `None` for what a master does not tell. `now` is the virtual time.
    pub(super) fn write(&mut self, what: &Event, now: Duration) -> Option<Json> {
        Some(match what {
            Event::Registered { framework, .. } => {
                let ip = u32::from_le_bytes(std::net::Ipv4Addr::LOCALHOST.octets());
                let master = json!({
                    "id": "master",
                    "ip": ip,
                    "port": self.port,
                    "pid": format!("master@127.0.0.1:{}", self.port),
                    "hostname": "127.0.0.1",
                    "address": self.address("127.0.0.1"),
                    "version": VERSION,
                });
                let member =
                    json!({"framework_id": id(framework), "heartbeat_interval_seconds": 15.0, "master_info": master});
                event("SUBSCRIBED", member)
            }
            Event::Offers(offers) => {
                event("OFFERS", json!({"offers": offers.iter().map(|offer| self.offer(offer, now)).collect::<Json>()}))
            }
            Event::Rescinded(offer) => event("RESCIND", json!({"offer_id": id(offer)})),
            Event::Status(status) => update(status),
            Event::OperationStatus { id: operation, agent, error } => {
                self.operations += 1;
                let status = json!({
                    "operation_id": id(operation),
                    "state": if error.is_some() { "OPERATION_ERROR" } else { "OPERATION_FINISHED" },
                    "message": error,
                    "uuid": error.is_none().then(|| id(Series::Operation.uuid(self.operations))),
                    "agent_id": agent.as_ref().map(id),
                });
                event("UPDATE_OPERATION_STATUS", json!({"status": status}))
            }
            Event::AgentLost(agent) => event("FAILURE", json!({"agent_id": id(agent)})),
            Event::ExecutorExited { agent, executor } => {
                event("FAILURE", json!({"agent_id": id(agent), "executor_id": id(executor), "status": 0}))
            }
            Event::Error(message) => error(message),
            Event::Disconnected | Event::AgentAdded(_) | Event::AgentChanged(_) | Event::Timer(_) => return None,
        })
    }

    fn address(&self, hostname: &str) -> Json {
        json!({"hostname": hostname, "ip": "127.0.0.1", "port": self.port})
    }

    fn offer(&self, offer: &Offer, now: Duration) -> Json {
        let nanoseconds = |time: Duration| json!({"nanoseconds": i64::try_from(time.as_nanos()).unwrap_or(i64::MAX)});
        // The framework compares it with its own clock, so it is as far from the real time as from the virtual.
        let unavailability = |Maintenance { start, duration }| {
            let start = (real_time() + start.0).saturating_sub(now);
            json!({"start": nanoseconds(start), "duration": duration.map(|time| nanoseconds(time.0))})
        };
        json!({
            "id": id(offer.id),
            "framework_id": id(&self.framework),
            "agent_id": id(&offer.agent),
            "hostname": offer.agent,
            // A framework that follows it reaches only the mock.
            "url": {"scheme": "http", "address": self.address(&offer.agent), "path": "/slave(1)"},
            "resources": resources::write(&offer.resources, &offer.role, self.format),
            "attributes": offer.attributes.iter().map(|(name, value)| attributes::write(name, value)).collect::<Json>(),
            "executor_ids": offer.executors.iter().map(id).collect::<Json>(),
            "allocation_info": self.format.multi_role.then(|| json!({"role": offer.role})),
            "unavailability": offer.maintenance.map(unavailability),
        })
    }
}

fn update(status: &Status) -> Json {
    let named = |prefix: &str, name: &str| {
        let name = name.to_ascii_uppercase();
        format!("{prefix}{}", name.strip_prefix(prefix).unwrap_or(&name))
    };
    let check = |ready: bool| json!({"type": "COMMAND", "command": {"exit_code": i32::from(!ready)}});
    let unreachable =
        (status.state == TaskState::Unreachable).then(|| json!({"nanoseconds": real_time().as_nanos() as u64}));
    let status = json!({
        "task_id": id(&status.task),
        "state": named("TASK_", status.state.name()),
        "agent_id": status.agent.as_ref().map(id),
        "source": if status.source == Source::Master { "SOURCE_MASTER" } else { "SOURCE_EXECUTOR" },
        "reason": status.reason.as_ref().map(|reason| named("REASON_", reason)),
        "message": status.message,
        "timestamp": real_time().as_secs_f64(),
        "uuid": status.update.map(|update| Series::Update.uuid(update.0)),
        "healthy": status.healthy,
        "check_status": status.ready.map(check),
        "unreachable_time": unreachable,
    });
    event("UPDATE", json!({"status": status}))
}

/// An event as a RecordIO record.
pub(super) fn record(event: &Json, encoding: Encoding) -> Vec<u8> {
    let bytes = encoding.encode("Event", event).expect("the events that are written here fit the description");
    [format!("{}\n", bytes.len()).into_bytes(), bytes].concat()
}
