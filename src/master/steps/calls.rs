//! What a framework did with its offers and asked of the master: declines, reconciliation and suppression.

use schemars::JsonSchema;
use serde_json::json;

use super::link;
use crate::cluster::Target;
use crate::engine::matcher::{Expected, Repeats, Shape, Tally};
use crate::engine::{Body, Context, Expectation, Failure, Names, Outcome, Stage, StepKind, Syntax, Window};
use crate::model::CallKind;
use crate::spec::{Diagnostic, Node};
use crate::steps::expectations::calls::Happened;
use crate::steps::expectations::state::Reading;

pub(crate) const EXPECT_DECLINED_OFFERS: StepKind = StepKind {
    name: "expect_declined_offers",
    short: None,
    example: "
- send_offer: [a1, a2]
- expect_declined_offers: []
- advance: 5s
- expect_declined_offers: [a1, a2]",
    schema: || Syntax::described_by::<Declined>(Tally::schema(&[])),
    compile: |node, context| {
        context.require_offers(node)?;
        context.recording.declines = true;
        Body::expectation(Happened {
            kind: CallKind::Decline,
            subject: "the declined offers",
            tally: Tally::new(node, &[], Repeats::Collapse, &mut context.names, Names::agent)?,
            written: node.clone(),
            items: |stage, marks, seen| {
                let calls = &link(stage).calls;
                let first = if marks.start == calls.first_offer.0 { calls.first_offer.1 } else { Default::default() };
                let declined = calls.declined.within(marks)[seen..].iter().filter(|(_, (offer, _))| *offer >= first);
                declined.map(|(_, (_, agent))| Target::unlaunched(agent)).collect()
            },
        })
    },
};

/// The scheduler declined offers of exactly these agents in the window; after `send_offer`, only offers that this
/// step delivered count. A count, a map of agents to counts, or a list that repeats an agent counts the offers.
#[derive(JsonSchema)]
struct Declined;

pub(crate) const EXPECT_RECONCILED: StepKind = StepKind {
    name: "expect_reconciled",
    short: None,
    example: "
scheduler:
  service: {pods: {hello: {count: 1, tasks: {server: {cpus: 1, mem: 256}}}}}
cluster:
  agents: {a1: {cpus: 4, mem: 8GiB, disk: 10GiB}}
steps:
  - expect_reconciled: implicit
  - stabilize
  - restart_scheduler
  - expect_reconciled: [hello-0-server]",
    schema: || Syntax::described_by::<Reconciled>(Tally::schema(&[])),
    compile: Reconciled::compile,
};

/// With `implicit`, the scheduler asked about all its tasks in the window. With a list, it asked by id about exactly
/// these. `[]` means that it did neither.
#[derive(JsonSchema)]
struct Reconciled {
    #[schemars(skip)]
    explicit: Option<Happened>,
}

impl Reconciled {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        if node.text() == "implicit" {
            return Body::expectation(Self { explicit: None });
        }
        context.recording.reconciliations = true;
        let explicit = Some(Happened {
            kind: CallKind::Reconcile,
            subject: "the reconciled tasks",
            tally: Tally::new(node, &[], Repeats::Collapse, &mut context.names, Names::task)?,
            written: node.clone(),
            items: |stage, marks, seen| {
                link(stage).calls.reconciled.within(marks)[seen..].iter().map(|(_, it)| it.clone()).collect()
            },
        });
        Body::expectation(Self { explicit })
    }
}

impl Expectation for Reconciled {
    fn check(&self, stage: &mut Stage, window: &Window) -> Outcome {
        let implicitly = link(stage).calls.reconciled_all.within(&window.marks) > 0;
        match &self.explicit {
            None if implicitly => Ok(()),
            None => Err(Failure::unmet("the scheduler did not ask for implicit reconciliation")),
            Some(Happened { written, .. }) if implicitly && written.items().is_some_and(<[_]>::is_empty) => {
                Err(Failure::differs("the scheduler asked about all its tasks", written, "implicit".into()))
            }
            Some(explicit) => explicit.check(stage, window),
        }
    }

    fn reads_window(&self) -> bool {
        true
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
        let read = |stage: &Stage| link(stage).master.is_suppressed().into();
        Body::expectation(Reading { subject: "whether offers are suppressed", expected, written: node.clone(), read })
    },
};

/// Whether offers are suppressed now, for every role of the scheduler.
#[derive(JsonSchema)]
struct Suppressed;
