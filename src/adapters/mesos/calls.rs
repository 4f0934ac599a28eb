//! What a request's body asks for.

use std::time::Duration;

use serde_json::Value as Json;

use super::ids::{self, PROBE, Series};
use super::resources::Format;
use super::wire::{Checked, Encoding, Members, Parsed, refuse_if};
use super::{Naming, attributes, operations};
use crate::adapters::numbers::seconds;
use crate::master::{check_id, check_roles};
use crate::model::{Call, Name, Period, Profile, TaskRef, UpdateId};

const LONGEST_FILTER: Duration = Duration::from_secs(365 * 24 * 3600);
/// A master counts time in 63 bits of nanoseconds.
const MOST_SECONDS: f64 = i64::MAX as f64 / 1e9;

#[derive(Debug, PartialEq)]
pub(super) enum Body {
    Subscribe { framework: Option<Name>, terms: Checked<Terms> },
    Other { framework: Name, meaning: Meaning },
}

/// What a SUBSCRIBE or an UPDATE_FRAMEWORK says of the framework.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Terms {
    pub profile: Profile,
    pub format: Format,
    user: Name,
}

impl Terms {
    pub(super) fn check_update(&self, earlier: &Self) -> Checked<()> {
        refuse_if([
            (self.user != earlier.user, "an update cannot change the framework's user"),
            (self.profile.principal != earlier.profile.principal, "an update cannot change the framework's principal"),
            (self.profile.checkpoint != earlier.profile.checkpoint, "an update cannot change `checkpoint`"),
        ])?;
        check_roles(&self.profile)
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Meaning {
    Call(Call),
    UpdateFramework(Checked<Terms>),
    /// The probe of this number was acknowledged.
    Probe(u64),
    /// It is valid, and changes nothing on the cluster.
    Nothing,
    /// A master would act on a call of this type, and the cluster does not.
    NotModelled(Name),
    Unknown,
}

pub(super) fn read(bytes: &[u8], encoding: Encoding, naming: Naming) -> Parsed<Body> {
    let call = encoding.decode("Call", bytes)?;
    let kind = call["type"].as_str().ok_or("`type` is missing, or is not a type of call")?;
    let (key, framework) = (kind.to_lowercase(), call["framework_id"].id());
    let member = &call[&key];
    if member.is_null() && !matches!(kind, "TEARDOWN" | "REVIVE" | "SUPPRESS" | "UNKNOWN") {
        Err(format!("`{key}` is missing"))
    } else if member.has("framework_info") && member["framework_info"]["id"].id() != framework {
        Err(format!("`framework_id` differs from `{key}.framework_info.id`: give the same in both"))
    } else if kind == "SUBSCRIBE" {
        Ok(Body::Subscribe { framework: Some(framework).filter(|id| !id.is_empty()), terms: terms(member) })
    } else if !call.has("framework_id") {
        Err("`framework_id` is missing".into())
    } else {
        Ok(Body::Other { meaning: meaning(kind, member, &framework, naming)?, framework })
    }
}

fn meaning(kind: &str, member: &Json, framework: &str, naming: Naming) -> Parsed<Meaning> {
    let offers = || member["offer_ids"].items().iter().map(|id| ids::offer(&id.id())).collect();
    let refuse = member["filters"]["refuse_seconds"].number().and_then(seconds).map(|time| time.min(LONGEST_FILTER));
    let is_probe = member["task_id"].id() == PROBE;
    Ok(Meaning::Call(match kind {
        "ACCEPT" => {
            let operations = member["operations"].items().iter().map(|it| operations::read(it, framework, naming));
            Call::Accept { offers: offers(), operations: operations.collect(), refuse }
        }
        "DECLINE" => Call::Decline { offers: offers(), refuse },
        "KILL" if is_probe => return Ok(Meaning::Nothing),
        "KILL" => Call::Kill(task(member)),
        "ACKNOWLEDGE" if is_probe => return Series::Probe.number(&member["uuid"]).map(Meaning::Probe),
        "ACKNOWLEDGE" => Call::Acknowledge {
            task: member["task_id"].id(),
            update: UpdateId(Series::Update.number(&member["uuid"])?),
        },
        "RECONCILE" => {
            let (probes, tasks): (Vec<_>, _) =
                member["tasks"].items().iter().map(task).partition(|it| it.task == PROBE);
            if tasks.is_empty() && !probes.is_empty() {
                return Ok(Meaning::Nothing);
            }
            Call::Reconcile(tasks)
        }
        "SUPPRESS" => Call::Suppress(texts(&member["roles"])),
        "REVIVE" => Call::Revive(texts(&member["roles"])),
        "SHUTDOWN" => Call::Shutdown { agent: member["agent_id"].id(), executor: member["executor_id"].id() },
        "TEARDOWN" => Call::Teardown,
        "UPDATE_FRAMEWORK" => return Ok(Meaning::UpdateFramework(terms(member))),
        "ACKNOWLEDGE_OPERATION_STATUS" if !member.has("agent_id") => {
            return Err("`acknowledge_operation_status.agent_id` is missing".into());
        }
        "ACKNOWLEDGE_OPERATION_STATUS" => return Series::Operation.number(&member["uuid"]).map(|_| Meaning::Nothing),
        "REQUEST" | "ACCEPT_INVERSE_OFFERS" | "DECLINE_INVERSE_OFFERS" => return Ok(Meaning::Nothing),
        "MESSAGE" | "RECONCILE_OPERATIONS" => return Ok(Meaning::NotModelled(kind.into())),
        _ => return Ok(Meaning::Unknown),
    }))
}

fn texts(list: &Json) -> Vec<Name> {
    list.items().iter().filter_map(Members::text).collect()
}

fn task(member: &Json) -> TaskRef {
    TaskRef { task: member["task_id"].id(), agent: member["agent_id"].given().map(Members::id) }
}

fn terms(member: &Json) -> Checked<Terms> {
    let info = &member["framework_info"];
    let can = |name| info["capabilities"].items().iter().any(|capability| capability["type"] == name);
    let format = Format { multi_role: can("MULTI_ROLE"), refinement: can("RESERVATION_REFINEMENT") };
    let (id, timeout) = (info["id"].id(), info["failover_timeout"].number().unwrap_or_default());
    let filters = info["offer_filters"].items().iter();
    let mut minimums = filters.flat_map(|entry| entry["value"]["min_allocatable_resources"]["quantities"].items());
    let is_amount = |entry: &Json| entry["value"]["value"].number().is_none_or(|it| it.is_finite() && it >= 0.0);
    refuse_if([
        (format.multi_role && info.has("role"), "`role` must not be set with the MULTI_ROLE capability"),
        (!format.multi_role && info.has("roles"), "`roles` needs the MULTI_ROLE capability"),
        (timeout.abs() > MOST_SECONDS, "the `failover_timeout` is more than a master can count"),
        (
            minimums.any(|it| !it.has("quantities") || !it["quantities"].items().iter().all(is_amount)),
            "an offer filter has no quantity, or one that is not an amount",
        ),
    ])?;
    if !id.is_empty() {
        check_id("framework", &id).map_err(|violation| violation.cause)?;
    }
    let roles = if format.multi_role { texts(&info["roles"]) } else { vec![info["role"].text().unwrap_or("*".into())] };
    let profile = Profile {
        offer_constraints: attributes::read_constraints(&member["offer_constraints"], &roles)?,
        roles,
        suppressed_roles: texts(&member["suppressed_roles"]),
        principal: info["principal"].text(),
        checkpoint: info["checkpoint"] == true,
        partition_aware: can("PARTITION_AWARE"),
        gpus: can("GPU_RESOURCES"),
        killing_state: can("TASK_KILLING_STATE"),
        acknowledges: true,
        failover_timeout: Some(Period(seconds(timeout).unwrap_or_default())),
        ..Profile::default()
    };
    Ok(Terms { profile, format, user: info["user"].text().unwrap_or_default() })
}
