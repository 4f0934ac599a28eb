//! What the scheduler did in the window: launches, kills, declines, reconciliation, and calls of any kind.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde_json::json;

use super::task_view;
use crate::cluster::{Marks, Target};
use crate::model::CallKind;
use crate::spec::yaml::{Yaml, flow, to_yaml};
use crate::spec::{Diagnostic, Node};
use crate::steps::matcher::{Expected, Repeats, RunningTally, Shape, Tally, Unit};
use crate::steps::{
    Body, Claims, Context, Expectation, Failure, Memory, Names, Outcome, Stage, StepKind, Syntax, Unclaimed, Window,
};

/// An expectation on all that happened of one kind in the window.
struct Happened {
    kind: CallKind,
    /// What happened, in the plural.
    subject: &'static str,
    tally: Tally,
    written: Node,
    /// What happened in a stretch, less so many of the first.
    items: fn(&Stage, &Marks, usize) -> Vec<Target>,
}

/// Whether calls of this kind launch, kill or release.
fn starts_or_ends(kind: CallKind) -> bool {
    use CallKind::*;
    matches!(kind, Launch | Kill | Shutdown | Teardown | Unreserve | Destroy)
}

fn describer(stage: &Stage) -> impl Fn(&Target, &Expected) -> serde_json::Value {
    |item, expected| task_view::describe(stage.cluster(), item, expected, None)
}

impl Expectation for Happened {
    fn check(&self, stage: &mut Stage, window: &Window) -> Outcome {
        let (stage, mut notes) = (&*stage, Vec::new());
        let describe = describer(stage);
        if let Some(actual) = self.tally.compare(&(self.items)(stage, &window.marks, 0), &describe, &mut notes) {
            return Err(
                Failure::differs(format_args!("{} differ", self.subject), &self.written, actual).with_notes(notes)
            );
        }
        for (group, limit) in
            self.tally.upper_limits().filter(|_| starts_or_ends(self.kind) && !window.before_wait.is_empty())
        {
            let counts = |item: &&Target| {
                group.is_none_or(|group| group.selector.names(item) && group.describes(item, &describe))
            };
            let subject =
                group.map_or(self.subject.into(), |group| format!("{} for `{}`", self.subject, group.selector));
            window.check_limit(&subject, limit, |marks| {
                (self.items)(stage, marks, 0).iter().filter(|item| counts(item)).count()
            })?;
        }
        Ok(())
    }

    fn check_as_rule(&self, stage: &mut Stage, window: &Window, memory: &mut Memory) -> Outcome {
        let running = memory.get::<RunningTally>();
        let holds = self.tally.keys().all(task_view::is_fixed)
            && running.add(&self.tally, &(self.items)(stage, &window.marks, running.items_seen), &describer(stage));
        if holds { Ok(()) } else { self.check(stage, window) }
    }

    fn claim(&self, claims: &mut Claims) {
        let denies = starts_or_ends(self.kind) && self.tally.upper_limits().any(|(_, limit)| limit == 0);
        claims.denied.extend(denies.then_some(self.kind));
    }

    fn cover(&self, stage: &Stage, unclaimed: &mut Unclaimed) {
        match self.kind {
            CallKind::Launch => self.tally.cover(&mut unclaimed.launched, &describer(stage)),
            CallKind::Kill => self.tally.cover(&mut unclaimed.killed, &describer(stage)),
            _ => {}
        }
    }

    fn reads_window(&self) -> bool {
        true
    }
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
            kind: CallKind::Launch,
            subject: "the launched tasks",
            tally: Tally::new(node, task_view::fields(), Repeats::Count, &mut context.names, Names::task)?,
            written: node.clone(),
            items: |stage, marks, seen| {
                let cluster = stage.cluster();
                cluster.launches.within(marks)[seen..].iter().map(|(_, task)| cluster.launch_target(*task)).collect()
            },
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
            kind: CallKind::Kill,
            subject: "the kills",
            tally: Tally::new(node, &[], Repeats::Count, &mut context.names, Names::task)?,
            written: node.clone(),
            items: |stage, marks, seen| {
                stage.cluster().kills.within(marks)[seen..].iter().map(|(_, it)| it.clone()).collect()
            },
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
        context.recording.declines = true;
        Body::expectation(Happened {
            kind: CallKind::Decline,
            subject: "the declined offers",
            tally: Tally::new(node, &[], Repeats::Collapse, &mut context.names, Names::agent)?,
            written: node.clone(),
            items: |stage, marks, seen| {
                let window = &stage.world.window;
                let first = if marks.start == window.start { window.first_offer } else { Default::default() };
                let declined = window.declined.within(marks)[seen..].iter().filter(|(_, (offer, _))| *offer >= first);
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
                stage.world.window.reconciled.within(marks)[seen..].iter().map(|(_, it)| it.clone()).collect()
            },
        });
        Body::expectation(Self { explicit })
    }
}

impl Expectation for Reconciled {
    fn check(&self, stage: &mut Stage, window: &Window) -> Outcome {
        let implicitly = stage.world.window.reconciled_all.within(&window.marks) > 0;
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
        context.recording.declines |= counts.iter().any(|(kind, _)| *kind == CallKind::Decline);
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
    fn check(&self, stage: &mut Stage, window: &Window) -> Outcome {
        let count = |kind: CallKind, marks: &Marks| stage.world.window.count(kind, marks);
        let made = |kind: &CallKind| count(*kind, &window.marks).into();
        if self.counts.iter().all(|(kind, count)| count.holds(&made(kind))) {
            return self.upper_limits().filter(|_| !window.before_wait.is_empty()).try_for_each(|(kind, limit)| {
                window.check_limit(&format!("the `{}` calls", flow(&to_yaml(kind))), limit, |marks| count(kind, marks))
            });
        }
        let keys = self.written.entries().unwrap_or_default().iter().map(|(key, _)| key.text().into());
        let actual = keys.zip(self.counts.iter().map(|(kind, count)| count.observed(&made(kind))));
        Err(Failure::differs("the calls differ", &self.written, Yaml::Mapping(actual.collect())))
    }

    fn claim(&self, claims: &mut Claims) {
        claims.denied.extend(self.upper_limits().filter(|(_, limit)| *limit == 0).map(|(kind, _)| kind));
    }

    fn cover(&self, _: &Stage, unclaimed: &mut Unclaimed) {
        self.counts.iter().for_each(|(kind, _)| unclaimed.cover(*kind));
    }

    fn reads_window(&self) -> bool {
        true
    }
}

impl Calls {
    /// Its limits on launches, kills and releases.
    fn upper_limits(&self) -> impl Iterator<Item = (CallKind, usize)> {
        self.counts
            .iter()
            .filter(|(kind, _)| starts_or_ends(*kind))
            .filter_map(|(kind, count)| Some((*kind, count.upper_limit()?)))
    }
}
