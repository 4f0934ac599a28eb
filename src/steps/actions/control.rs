//! Steps over other steps: `if_possible` and `include`.

use schemars::JsonSchema;
use serde_json::json;

use crate::spec::Chain;
use crate::steps::matcher::schema_of;
use crate::steps::{Action, Body, FailureKind, Outcome, Stage, StepKind, Syntax};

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
        stage.now_or_never = true;
        let outcome = self.0.play(stage);
        stage.now_or_never = false;
        let obstacle = match outcome {
            Err(failure) if failure.kind == FailureKind::Impossible => Some(failure.diagnostic.message.clone()),
            Err(failure) => return Err(failure),
            Ok(()) if stage.world.is_running() => {
                stage.world.window.refusal.take().map(|refusal| format!("refused with {refusal}"))
            }
            Ok(()) => None,
        };
        if obstacle.is_some() {
            (stage.skipped, stage.note) = (true, obstacle);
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
