//! Steps over other steps: `if_possible` and `include`.

use schemars::JsonSchema;
use serde_json::json;

use crate::engine::matcher::schema_of;
use crate::engine::{Action, Body, FailureKind, Outcome, Stage, StepKind, Syntax};
use crate::spec::Chain;

pub(crate) const IF_POSSIBLE: StepKind = StepKind {
    name: "if_possible",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- if_possible: {send_status: {task: db, state: failed}}
- stabilize
- expect_tasks: {db: running}",
    schema: || Syntax::described_by::<IfPossible>(json!({"$ref": "#/definitions/step"})),
    compile: |node, context| {
        let outer = std::mem::replace(&mut context.may_skip, true);
        let step = context.compile(node, &Chain::default());
        context.may_skip = outer;
        match step?.body {
            Body::Action(action) => Body::action(IfPossible(action)),
            Body::Expectation(_) => Err(node.error("`if_possible` takes an action, and this is an expectation")),
        }
    },
};

/// Plays an action, or reports it as skipped if it cannot happen now or the scheduler refuses it. A name that
/// stands for nothing anywhere in the case still fails it. Shrunk specs use it.
#[derive(JsonSchema)]
struct IfPossible(#[schemars(with = "()")] Box<dyn Action>);

impl Action for IfPossible {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let obstacle = match self.0.play(stage) {
            Err(failure) if failure.kind == FailureKind::Impossible => Some(failure.diagnostic.message.clone()),
            Err(failure) => return Err(failure),
            Ok(()) if stage.plane.is_running() => {
                stage.plane.transcript_mut().refusal.take().map(|refusal| format!("refused with {refusal}"))
            }
            Ok(()) => None,
        };
        if obstacle.is_some() {
            (stage.remarks.skipped, stage.remarks.note) = (true, obstacle);
        }
        Ok(())
    }

    fn is_wait(&self) -> bool {
        self.0.is_wait()
    }
}

pub(crate) const INCLUDE: StepKind = StepKind {
    name: "include",
    short: Some("file"),
    example: "",
    schema: schema_of::<Include>,
    // The loader has put every include of a list of steps in place, so this one stands where none can.
    compile: |node, _| Err(node.error("`include` needs a file, and can stand only directly under `steps`")),
};

/// Plays a fragment's steps in place. The fragment sees the parameters of the spec that includes it.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "the loader reads includes; this type documents them")]
struct Include {
    /// The fragment, relative to this file.
    file: String,
    /// Further parameters for it, each of which it must use.
    with: Option<serde_json::Map<String, serde_json::Value>>,
}
