//! What the scheduler did in the window: launches, kills, declines, reconciliation, and calls of any kind.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde_json::json;

use super::task_view;
use crate::model::CallKind;
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Node};
use crate::steps::matcher::{Expected, Item, Repeats, Shape, Tally, Unit};
use crate::steps::{Body, Claims, Context, Expectation, Failure, Names, Outcome, Stage, StepKind, Syntax};
use crate::world::{Target, World};

/// An expectation on all that happened of one kind in the window.
struct Happened {
    subject: &'static str,
    tally: Tally,
    written: Node,
    items: fn(&World) -> Vec<Item>,
    covers: Option<CallKind>,
}

impl Expectation for Happened {
    fn check(&self, stage: &mut Stage) -> Outcome {
        let describe = |item: &Item, expected: &Expected| task_view::describe(stage.cluster(), item, expected);
        let mut notes = Vec::new();
        match self.tally.compare(&(self.items)(&stage.world), &describe, &mut notes) {
            Some(actual) => Err(Failure::differs(self.subject, &self.written, actual).with_notes(notes)),
            None => Ok(()),
        }
    }

    fn claim(&self, claims: &mut Claims) {
        claims.covered.extend(self.covers);
    }

    fn sees_only_calls(&self) -> bool {
        self.tally.keys().all(task_view::is_fixed)
    }
}

fn targets(counted: &BTreeMap<Target, usize>) -> Vec<Item> {
    let item = |(it, times): (&Target, &usize)| Item {
        label: it.label.clone(),
        id: it.id.clone(),
        task: it.task,
        times: *times,
    };
    counted.iter().map(item).collect()
}

pub(crate) const EXPECT_LAUNCHED_TASKS: StepKind = StepKind {
    name: "expect_launched_tasks",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB}
- launch_task: {name: web, count: 3, queue: b, cpus: 1, mem: 1GiB}
- send_offer: a1
- expect_launched_tasks: [db, web-0, web-1, web-2]
- expect_launched_tasks: 4
- expect_launched_tasks: {db: {agent: a1, cpus: 2}, web-*: {min: 2}}",
    schema: || Syntax::described_by::<Launched>(Tally::schema(task_view::fields())),
    compile: |node, context| {
        Body::expectation(Happened {
            subject: "the launched tasks differ",
            tally: Tally::new(node, task_view::fields(), Repeats::Count, &mut context.names, Names::task)?,
            written: node.clone(),
            items: |world| world.window.launched.iter().map(|task| task_view::item(&world.cluster, *task)).collect(),
            covers: Some(CallKind::Launch),
        })
    },
};

/// Exactly these tasks were launched in the window: a list, a count, or a map of names and patterns to a count or
/// to the fields of `expect_tasks`. A launch that the cluster refused or never got does not count.
#[derive(JsonSchema)]
struct Launched;

pub(crate) const EXPECT_KILLED_TASKS: StepKind = StepKind {
    name: "expect_killed_tasks",
    short: None,
    example: "
- launch_task: {name: low, count: 2, queue: a, cpus: 1, mem: 1GiB}
- launch_task: {name: prod, count: 2, queue: b, cpus: 1, mem: 1GiB}
- stabilize
- kill_task: low-*
- expect_killed_tasks: {low-*: 2, prod-*: 0}",
    schema: || Syntax::described_by::<Killed>(Tally::schema(&[])),
    compile: |node, context| {
        Body::expectation(Happened {
            subject: "the kills differ",
            tally: Tally::new(node, &[], Repeats::Count, &mut context.names, Names::task)?,
            written: node.clone(),
            items: |world| targets(&world.window.killed),
            covers: Some(CallKind::Kill),
        })
    },
};

/// The scheduler asked in the window to kill exactly these tasks, once per mention, whether or not the call
/// arrived: a list, a count, or a map of names and patterns to counts. An earlier launch of a name goes by its id.
#[derive(JsonSchema)]
struct Killed;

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
        Body::expectation(Happened {
            subject: "the declined offers differ",
            tally: Tally::new(node, &[], Repeats::Collapse, &mut context.names, Names::agent)?,
            written: node.clone(),
            items: |world| {
                let declined = world.window.declined.iter();
                declined
                    .map(|(agent, times)| Item { label: agent.clone(), id: agent.clone(), task: None, times: *times })
                    .collect()
            },
            covers: None,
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
        let explicit = Some(Happened {
            subject: "the reconciled tasks differ",
            tally: Tally::new(node, &[], Repeats::Collapse, &mut context.names, Names::task)?,
            written: node.clone(),
            items: |world| targets(&world.window.reconciled),
            covers: None,
        });
        Body::expectation(Self { explicit })
    }
}

impl Expectation for Reconciled {
    fn check(&self, stage: &mut Stage) -> Outcome {
        let implicitly = stage.world.window.reconciled_all;
        match &self.explicit {
            None if implicitly => Ok(()),
            None => Err(Failure::unmet("the scheduler did not ask for implicit reconciliation")),
            Some(Happened { written, .. }) if implicitly && written.items().is_some_and(<[_]>::is_empty) => {
                Err(Failure::differs("the scheduler asked about all its tasks", written, "implicit".into()))
            }
            Some(explicit) => explicit.check(stage),
        }
    }
}

pub(crate) const EXPECT_CALLS: StepKind = StepKind {
    name: "expect_calls",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB, volume: 1GiB}
- send_offer: a1
- expect_calls: {accept: 1, create: 1, suppress: 0}",
    schema: || {
        let count = Shape::Number(Unit::Count).expected_schema();
        let kinds = if let Shape::Choice(kinds) = Shape::of::<CallKind>() { kinds } else { Vec::new() };
        let properties: BTreeMap<_, _> = kinds.into_iter().map(|kind| (kind, &count)).collect();
        Syntax::described_by::<Calls>(json!({"type": "object", "minProperties": 1, "properties": properties}))
    },
    compile: |node, context| {
        let mut counts = Vec::new();
        for (kind, count) in node.expect_entries("a map of kinds of call to counts")? {
            counts.push((kind.parse()?, Expected::count(count, &mut context.names)?));
        }
        if counts.is_empty() {
            return Err(node.error("this expectation checks nothing"));
        }
        Body::expectation(Calls { counts, written: node.clone() })
    },
};

/// The scheduler made so many calls of each kind named in the window. `launch`, `reserve`, `unreserve`, `create` and
/// `destroy` count operations.
#[derive(JsonSchema)]
struct Calls {
    #[schemars(skip)]
    counts: Vec<(CallKind, Expected)>,
    #[schemars(skip)]
    written: Node,
}

impl Expectation for Calls {
    fn check(&self, stage: &mut Stage) -> Outcome {
        let made = |kind: &CallKind| stage.world.window.count(*kind).into();
        if self.counts.iter().all(|(kind, count)| count.holds(&made(kind))) {
            return Ok(());
        }
        let keys = self.written.entries().unwrap_or_default().iter().map(|(key, _)| key.text().into());
        let actual = keys.zip(self.counts.iter().map(|(kind, count)| count.observed(&made(kind))));
        Err(Failure::differs("the calls differ", &self.written, Yaml::Mapping(actual.collect())))
    }

    fn claim(&self, claims: &mut Claims) {
        claims.covered.extend(self.counts.iter().map(|(kind, _)| kind));
    }
}
