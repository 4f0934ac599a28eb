//! Expectations over a longer stretch than one window: `always` and `so_far`.

use std::num::NonZeroUsize;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::engine::matcher::schema_of;
use crate::engine::{Body, Claims, Context, Expectation, Outcome, Stage, Step, StepKind, Syntax, Unclaimed, Window};
use crate::spec::{Chain, Diagnostic, Node};

pub(crate) const ALWAYS: StepKind = StepKind {
    name: "always",
    short: None,
    example: "
- set_entitlement: {queue: b, max_capacity: 50%}
- always:
    - expect_usage: {queue: b, used: {mem: {max: 16GiB}}}
- launch_task: {name: low, count: 20, queue: b, cpus: 500m, mem: 2GiB}
- stabilize",
    schema: || {
        Syntax::described_by::<Always>(json!({"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/step"}}))
    },
    compile: |node, context| Body::expectation(Always(expectations(node, "a rule that always holds", context)?)),
};

/// These expectations hold now and after every later move, inside `stabilize` too. Launches and calls count from
/// this step on. A failure points at the rule, and names the move and the virtual time.
#[derive(JsonSchema)]
struct Always(#[schemars(with = "()")] Vec<Arc<Step>>);

/// Compiles a list of expectations that stand apart from any one action.
fn expectations(node: &Node, role: &str, context: &mut Context) -> Result<Vec<Arc<Step>>, Diagnostic> {
    let mut steps = Vec::new();
    for written in node.expect_items("a list of expectations")? {
        let step = context.compile(written, &Chain::default())?;
        if !Claims::is_plain(&step) {
            return Err(written.error(format!("`{}` cannot be {role}", step.name)));
        }
        steps.push(Arc::new(step));
    }
    if steps.is_empty() { Err(node.error("this expectation checks nothing")) } else { Ok(steps) }
}

impl Expectation for Always {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        stage.add_rules(&self.0)
    }
}

pub(crate) const SO_FAR: StepKind = StepKind {
    name: "so_far",
    short: Some("expect"),
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- send_offer: a1
- launch_task: {name: web, queue: b, cpus: 1, mem: 1GiB}
- stabilize
- so_far: [{expect_launched_tasks: [db, web]}, {expect_killed_tasks: []}]
- so_far: {actions: 2, expect: [{expect_launched_tasks: [web]}]}",
    schema: || {
        let mut schema = schema_of::<SoFarArguments>();
        schema["properties"]["expect"]["items"] = json!({"$ref": "#/definitions/step"});
        schema
    },
    compile: |node, context| {
        let SoFarArguments { actions, .. } = node.parse()?;
        Body::expectation(SoFar { actions, steps: expectations(node.nearest("expect"), "under `so_far`", context)? })
    },
};

/// These expectations hold, with the whole case until now as their window.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the expectations are compiled from the node")]
struct SoFarArguments {
    /// The expectations.
    #[schemars(with = "Vec<serde_json::Value>")]
    expect: IgnoredAny,
    /// Takes only so many of the latest actions as the window.
    actions: Option<NonZeroUsize>,
}

struct SoFar {
    actions: Option<NonZeroUsize>,
    steps: Vec<Arc<Step>>,
}

impl Expectation for SoFar {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let first = self.actions.and_then(|count| stage.actions.iter().nth_back(count.get() - 1));
        let window = Window::since(first.map(|(start, _)| *start).unwrap_or_default());
        let check = |step: &Arc<Step>| {
            step.expectation()?.check(stage, &window).err().map(|it| it.and(|error| step.place(error)))
        };
        self.steps.iter().find_map(check).map_or(Ok(()), Err)
    }

    fn claim(&self, claims: &mut Claims) {
        self.steps.iter().filter_map(|step| step.expectation()).for_each(|it| it.claim(claims));
    }

    fn cover(&self, stage: &Stage, unclaimed: &mut Unclaimed) {
        self.steps.iter().filter_map(|step| step.expectation()).for_each(|it| it.cover(stage, unclaimed));
    }
}
