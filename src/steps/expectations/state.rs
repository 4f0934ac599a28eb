//! Single values of the cluster as it is now, such as the clock.

use schemars::JsonSchema;
use serde_json::json;

use crate::engine::matcher::{Expected, Shape, Unit};
use crate::engine::{Body, Expectation, Failure, Outcome, Stage, StepKind, Syntax, Window};
use crate::model::Period;
use crate::spec::Node;

/// An expectation on one value of the cluster.
pub(crate) struct Reading {
    pub subject: &'static str,
    pub expected: Expected,
    pub written: Node,
    pub read: fn(&Stage) -> serde_json::Value,
}

impl Expectation for Reading {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let actual = (self.read)(stage);
        match self.expected.holds(&actual) {
            true => Ok(()),
            false => Err(Failure::differs(self.subject, &self.written, self.expected.observed(&actual))),
        }
    }
}

pub(crate) const EXPECT_TIME: StepKind = StepKind {
    name: "expect_time",
    short: None,
    example: "
- send_offer: a1
- send_offer: a1
- expect_time: 10s",
    schema: || Syntax::described_by::<Time>(Shape::Number(Unit::Period).expected_schema()),
    compile: |node, context| {
        let expected = Expected::new(node, &Shape::Number(Unit::Period), &mut context.names)?;
        let read = |stage: &Stage| json!(Period(stage.now()));
        Body::expectation(Reading { subject: "the virtual time differs", expected, written: node.clone(), read })
    },
};

/// So much virtual time has passed since the spec began.
#[derive(JsonSchema)]
struct Time;
