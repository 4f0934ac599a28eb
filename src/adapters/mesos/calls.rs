//! The body of a request.

use std::time::Duration;

use super::ids::{self, PROBE, Series};
use super::json::{Field, Parsed};
use super::resources::{Checked, Format};
use super::{Naming, operations};
use crate::adapters::numbers::seconds;
use crate::model::{Call, Name, Period, Profile, TaskRef};

const LONGEST_FILTER: Duration = Duration::from_secs(365 * 24 * 3600);

pub(super) enum Body {
    Subscribe { framework: Option<Name>, terms: Checked<(Profile, Format)> },
    Other { framework: Name, meaning: Meaning },
}

pub(super) enum Meaning {
    Call(Call),
    UpdateFramework(Checked<(Profile, Format)>),
    /// The probe of this number was acknowledged.
    Probe(u64),
    /// It is valid, and changes nothing on the cluster.
    Nothing,
    /// A master would act on a call of this type, and the cluster does not.
    NotModelled(Name),
    Unknown,
}

pub(super) fn read(bytes: &[u8], naming: Naming) -> Parsed<Body> {
    let json = serde_json::from_slice(bytes).map_err(|error| format!("the body is not JSON: {error}"))?;
    let call = Field::root(&json);
    let kind = call.required("type")?.text()?;
    if kind != "SUBSCRIBE" {
        return Ok(Body::Other {
            meaning: meaning(&call, kind, naming)?,
            framework: call.required("framework_id")?.id()?,
        });
    }
    let subscribe = call.required("subscribe")?;
    let framework = subscribe.required("framework_info")?.maybe("id", Field::id)?;
    if framework != call.maybe("framework_id", Field::id)? {
        return Err("`framework_id` differs from `subscribe.framework_info.id`: give both or neither".into());
    }
    Ok(Body::Subscribe { framework: framework.filter(|id| !id.is_empty()), terms: terms(&subscribe)? })
}

fn meaning(call: &Field, kind: Name, naming: Naming) -> Parsed<Meaning> {
    let key = kind.to_ascii_lowercase();
    let member = || call.required(&key);
    let roles = || Parsed::Ok(call.maybe(&key, |member| member.each("roles", Field::text))?.unwrap_or_default());
    Ok(Meaning::Call(match kind.as_str() {
        "ACCEPT" => {
            let accept = member()?;
            let operations = accept.each("operations", |operation| operations::read(operation, naming))?;
            Call::Accept { offers: accept.each("offer_ids", ids::offer)?, operations, refuse: refuse(&accept)? }
        }
        "DECLINE" => Call::Decline { offers: member()?.each("offer_ids", ids::offer)?, refuse: refuse(&member()?)? },
        "KILL" => match task(&member()?)? {
            target if target.task == PROBE => return Ok(Meaning::Nothing),
            target => Call::Kill(target),
        },
        "ACKNOWLEDGE" => {
            let acknowledge = member()?;
            acknowledge.required("agent_id")?.id()?;
            match (acknowledge.required("task_id")?.id()?, acknowledge.required("uuid")?) {
                (task, uuid) if task == PROBE => return Series::Probe.number(&uuid).map(Meaning::Probe),
                (task, uuid) => Call::Acknowledge { task, update: ids::update(&uuid)? },
            }
        }
        "RECONCILE" => {
            let (probes, tasks): (Vec<_>, _) =
                member()?.each("tasks", task)?.into_iter().partition(|it| it.task == PROBE);
            if tasks.is_empty() && !probes.is_empty() {
                return Ok(Meaning::Nothing);
            }
            Call::Reconcile(tasks)
        }
        "SUPPRESS" => Call::Suppress(roles()?),
        "REVIVE" => Call::Revive(roles()?),
        "SHUTDOWN" => {
            let id = |key| member()?.required(key)?.id();
            Call::Shutdown { agent: id("agent_id")?, executor: id("executor_id")? }
        }
        "TEARDOWN" => Call::Teardown,
        "UPDATE_FRAMEWORK" => return terms(&member()?).map(Meaning::UpdateFramework),
        "ACKNOWLEDGE_OPERATION_STATUS" => {
            member()?.required("operation_id")?.id()?;
            return Series::Operation.number(&member()?.required("uuid")?).map(|_| Meaning::Nothing);
        }
        "REQUEST" | "ACCEPT_INVERSE_OFFERS" | "DECLINE_INVERSE_OFFERS" => return member().map(|_| Meaning::Nothing),
        "MESSAGE" | "RECONCILE_OPERATIONS" => return member().map(|_| Meaning::NotModelled(kind)),
        "UNKNOWN" => return Ok(Meaning::Unknown),
        _ => return Err(format!("`{kind}` is not a type of call")),
    }))
}

fn task(field: &Field) -> Parsed<TaskRef> {
    Ok(TaskRef { task: field.required("task_id")?.id()?, agent: field.maybe("agent_id", Field::id)? })
}

fn refuse(member: &Field) -> Parsed<Option<Duration>> {
    let given = member.maybe("filters", |filters| filters.maybe("refuse_seconds", Field::number))?;
    Ok(given.flatten().and_then(seconds).map(|time| time.min(LONGEST_FILTER)))
}

/// What a SUBSCRIBE or an UPDATE_FRAMEWORK says of the framework.
fn terms(member: &Field) -> Parsed<Checked<(Profile, Format)>> {
    let info = member.required("framework_info")?;
    for key in ["user", "name"] {
        info.required(key)?.text()?;
    }
    let capabilities = info.each("capabilities", |capability| capability.maybe("type", Field::text))?;
    let can = |name| capabilities.iter().any(|capability| capability.as_deref() == Some(name));
    let format = Format { multi_role: can("MULTI_ROLE"), refinement: can("RESERVATION_REFINEMENT") };
    let roles = match (format.multi_role, info.maybe("role", Field::text)?, info.each("roles", Field::text)?) {
        (true, None, roles) => roles,
        (true, Some(_), _) => return Ok(Err("`role` must not be set with the MULTI_ROLE capability".into())),
        (false, role, roles) if roles.is_empty() => vec![role.unwrap_or("*".into())],
        (false, ..) => return Ok(Err("`roles` needs the MULTI_ROLE capability".into())),
    };
    let profile = Profile {
        takes_offers: true,
        roles,
        suppressed_roles: member.each("suppressed_roles", Field::text)?,
        principal: info.maybe("principal", Field::text)?,
        checkpoint: info.maybe("checkpoint", Field::flag)?.unwrap_or(false),
        partition_aware: can("PARTITION_AWARE"),
        gpus: can("GPU_RESOURCES"),
        killing_state: can("TASK_KILLING_STATE"),
        acknowledges: true,
        failover_timeout: Some(Period(
            info.maybe("failover_timeout", Field::number)?.and_then(seconds).unwrap_or_default(),
        )),
        ..Profile::default()
    };
    Ok(Ok((profile, format)))
}
