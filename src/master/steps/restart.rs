//! `restart_scheduler`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{link, link_mut};
use crate::engine::matcher::schema_of;
use crate::engine::{Action, Body, Configured, Context, Outcome, Stage, StepKind};
use crate::master::Hosted;
use crate::master::link::CrashPoint;
use crate::model::{CallKind, Name};
use crate::spec::{Diagnostic, Node};

pub(crate) const RESTART_SCHEDULER: StepKind = StepKind {
    name: "restart_scheduler",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- restart_scheduler: {crash_after: accept}
- send_offer: a1
- stabilize
- expect_tasks: {db: running}
- restart_scheduler: {change: {max_allocation: {cpus: 4, mem: 4GiB}}}
- launch_task: {name: big, queue: a, cpus: 1, mem: 8GiB}
- expect_refused: above-max-allocation",
    schema: schema_of::<RestartArguments>,
    compile: Restart::compile,
};

/// Ends the scheduler and starts a new instance that has only its persisted state. Events on their way to the
/// old one are lost.
#[derive(Deserialize, JsonSchema)]
struct RestartArguments {
    /// A whole new configuration.
    #[schemars(with = "Option<serde_json::Value>")]
    config: Option<IgnoredAny>,
    /// A file to read the new configuration from.
    from: Option<Name>,
    /// Changes to the configuration: maps merge key by key, and anything else is replaced.
    #[schemars(with = "Option<serde_json::Value>")]
    change: Option<IgnoredAny>,
    /// Restarts nothing now, but arms a crash just after its next call of this kind, or of `any`. Its later
    /// calls and writes are lost, and it starts again at once. `never` disarms it. The case fails if no such
    /// call comes, unless the crash was disarmed or the step is under `if_possible`.
    crash_after: Option<Name>,
    /// The master goes on suppressing what the old instance suppressed, as Mesos did before it had `suppressed_roles`.
    #[serde(default)]
    stay_suppressed: bool,
}

enum Restart {
    Now {
        configured: Option<Arc<dyn Configured>>,
        stay_suppressed: bool,
    },
    /// Under `if_possible`, the crash need not come.
    Arm {
        point: Option<CrashPoint>,
        is_optional: bool,
    },
}

impl Restart {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let RestartArguments { config, from, change, crash_after, stay_suppressed } = node.parse()?;
        let given = [config.is_some(), from.is_some(), change.is_some(), crash_after.is_some()];
        if given.iter().filter(|given| **given).count() > 1 || (crash_after.is_some() && stay_suppressed) {
            return Err(node.error("give only one of `config`, `from` and `change`, or else `crash_after` alone"));
        }
        let configured = match (crash_after.as_deref(), given) {
            (Some("never"), _) => return Body::action(Self::Arm { point: None, is_optional: context.may_skip }),
            (Some("any"), _) => {
                return Body::action(Self::Arm { point: Some(CrashPoint::AnyCall), is_optional: context.may_skip });
            }
            (Some(_), _) => {
                let kind: CallKind = node.nearest("crash_after").parse()?;
                return Body::action(Self::Arm { point: Some(CrashPoint::After(kind)), is_optional: context.may_skip });
            }
            (_, [true, ..]) => Some(context.reconfigure(node.nearest("config"), false)?),
            (_, [_, true, ..]) => Some(context.reconfigure(&node.keeping(|key| key == "from"), false)?),
            (_, [_, _, true, _]) => Some(context.reconfigure(node.nearest("change"), true)?),
            _ => None,
        };
        Body::action(Self::Now { configured, stay_suppressed })
    }
}

impl Action for Restart {
    fn play(&self, stage: &mut Stage) -> Outcome {
        match self {
            Self::Now { configured, stay_suppressed } => {
                let link = link_mut(stage);
                if let Some(configured) = configured {
                    link.master.cluster.configure(configured.tasks());
                    link.launcher = Hosted::launcher_of(configured.as_ref());
                }
                let outcome = link.restart(*stay_suppressed);
                stage.allowing_refusal(outcome)
            }
            Self::Arm { point, is_optional } => {
                link(stage).armed().arm_crash(*point, stage.step().filter(|_| !is_optional));
                Ok(())
            }
        }
    }
}
