//! `always`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde_json::json;

use crate::spec::{Chain, Diagnostic, Node};
use crate::steps::{Body, Claims, Context, Expectation, Outcome, Stage, Step, StepKind, Syntax};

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
    compile: |node, context| Body::expectation(Always(rules(node, context)?)),
};

/// These expectations hold now and after every later move, inside `stabilize` too. One on the window sees as much of
/// it as has happened. A failure points at the rule, and names the move and the virtual time.
#[derive(JsonSchema)]
struct Always(#[schemars(with = "()")] Vec<Arc<Step>>);

/// Compiles expectations that are to be checked after every move.
fn rules(node: &Node, context: &mut Context) -> Result<Vec<Arc<Step>>, Diagnostic> {
    let mut rules = Vec::new();
    for rule in node.expect_items("a list of expectations")? {
        context.in_rule = true;
        let step = context.compile(rule, &Chain::default());
        context.in_rule = false;
        let step = step?;
        if !Claims::is_plain(&step) {
            return Err(rule.error(format!("`{}` cannot be a rule that always holds", step.name)));
        }
        rules.push(Arc::new(step));
    }
    if rules.is_empty() { Err(node.error("this expectation checks nothing")) } else { Ok(rules) }
}

impl Expectation for Always {
    fn check(&self, stage: &mut Stage) -> Outcome {
        // Checked again, its rules are there already and have been checked after every move since.
        if stage.rules.iter().any(|(rule, _)| Arc::ptr_eq(rule, &self.0[0])) {
            return Ok(());
        }
        let first = stage.rules.len();
        stage.rules.extend(self.0.iter().map(|rule| (Arc::clone(rule), None)));
        let outcome = stage.check_rules(first, |_| "the steps before it".into());
        outcome.inspect_err(|_| stage.rules.truncate(first))
    }
}
