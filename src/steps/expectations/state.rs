//! Single values of the cluster as it is now: suppression and the clock.

use schemars::JsonSchema;
use serde_json::json;

use crate::cluster::Cluster;
use crate::model::Period;
use crate::spec::Node;
use crate::steps::matcher::{Expected, Shape, Unit};
use crate::steps::{Body, Expectation, Failure, Outcome, Stage, StepKind, Syntax, Window};

/// An expectation on one value of the cluster.
struct Reading {
    subject: &'static str,
    expected: Expected,
    written: Node,
    read: fn(&Cluster) -> serde_json::Value,
}

impl Expectation for Reading {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let actual = (self.read)(stage.cluster());
        match self.expected.holds(&actual) {
            true => Ok(()),
            false => Err(Failure::differs(self.subject, &self.written, self.expected.observed(&actual))),
        }
    }
}

pub(crate) const EXPECT_SUPPRESSED: StepKind = StepKind {
    name: "expect_suppressed",
    short: None,
    example: "
- stabilize
- expect_suppressed: false",
    schema: || Syntax::described_by::<Suppressed>(json!({"type": "boolean"})),
    compile: |node, context| {
        context.require_offers(node)?;
        node.parse::<bool>()?;
        let expected = Expected::new(node, &Shape::Bool, &mut context.names)?;
        let read = |cluster: &Cluster| cluster.is_suppressed().into();
        Body::expectation(Reading { subject: "whether offers are suppressed", expected, written: node.clone(), read })
    },
};

/// Whether offers are suppressed now, for every role of the scheduler.
#[derive(JsonSchema)]
struct Suppressed;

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
        let read = |cluster: &Cluster| json!(Period(cluster.now()));
        Body::expectation(Reading { subject: "the virtual time differs", expected, written: node.clone(), read })
    },
};

/// So much virtual time has passed since the spec began.
#[derive(JsonSchema)]
struct Time;
