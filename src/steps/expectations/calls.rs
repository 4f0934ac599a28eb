//! What the scheduler did in the window: launches, kills, and calls of any kind.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde_json::json;

use super::task_view;
use crate::cluster::{Cluster, Marks, Target};
use crate::engine::matcher::{Expected, Repeats, RunningTally, Shape, Tally, Unit};
use crate::engine::{
    Body, Claims, Expectation, Failure, Memory, Names, Outcome, Stage, StepKind, Syntax, Unclaimed, Window,
};
use crate::model::CallKind;
use crate::model::text::brief_list;
use crate::spec::Node;
use crate::spec::yaml::{Yaml, flow, to_yaml};

/// An expectation on all that happened of one kind in the window.
pub(crate) struct Happened {
    pub kind: CallKind,
    /// What happened, in the plural.
    pub subject: &'static str,
    pub tally: Tally,
    pub written: Node,
    /// What happened in a stretch, less so many of the first.
    pub items: fn(&Stage, &Marks, usize) -> Vec<Target>,
}

/// Whether calls of this kind launch, kill or release.
fn starts_or_ends(kind: CallKind) -> bool {
    use CallKind::*;
    matches!(kind, Accept | Launch | Kill | Shutdown | Teardown | Unreserve | Destroy)
}

fn describer(stage: &Stage) -> impl Fn(&Target, &Expected) -> serde_json::Value {
    |item, expected| task_view::describe(stage, item, expected, None)
}

impl Happened {
    /// Fails if a pattern describes all its tasks as launched, while one of them is still pending.
    fn check_none_waits(&self, cluster: &Cluster) -> Outcome {
        for pattern in self.tally.patterns_for_all().filter(|_| self.kind == CallKind::Launch) {
            let waiting = brief_list(cluster.pending(pattern));
            if !waiting.is_empty() {
                let cause = format!("`{pattern}` also matches tasks that were asked for and never launched: {waiting}");
                return Err(
                    Failure::unmet(cause).with_help("if that is right, say how many were launched with `count`")
                );
            }
        }
        Ok(())
    }

    fn compare(&self, stage: &Stage, window: &Window) -> Outcome {
        let mut notes = Vec::new();
        let describe = describer(stage);
        let items = (self.items)(stage, &window.marks, 0);
        if let Some(actual) = self.tally.compare(&items, &describe, &mut notes) {
            let failure = Failure::differs(format_args!("{} differ", self.subject), &self.written, actual);
            let missing = self.tally.missing(&items);
            return Err(window.note_earlier(failure.with_notes(notes), stage, |marks| {
                let earlier = (self.items)(stage, marks, 0);
                brief_list(
                    earlier
                        .iter()
                        .filter(|item| missing(item))
                        .map(|item| &item.label)
                        .collect::<indexmap::IndexSet<_>>(),
                )
            }));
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
}

impl Expectation for Happened {
    fn check(&self, stage: &mut Stage, window: &Window) -> Outcome {
        self.compare(stage, window).and_then(|()| self.check_none_waits(stage.cluster()))
    }

    fn check_as_rule(&self, stage: &mut Stage, window: &Window, memory: &mut Memory) -> Outcome {
        let running = memory.get::<RunningTally>();
        let holds = self.tally.keys().all(task_view::is_fixed)
            && running.add(&self.tally, &(self.items)(stage, &window.marks, running.items_seen), &describer(stage));
        if holds { Ok(()) } else { self.compare(stage, window) }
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
        let count = |kind: CallKind, marks: &Marks| stage.transcript().count(kind, marks);
        let made = |kind: &CallKind| serde_json::Value::from(count(*kind, &window.marks));
        if self.counts.iter().all(|(kind, count)| count.holds(&made(kind))) {
            return self.upper_limits().filter(|_| !window.before_wait.is_empty()).try_for_each(|(kind, limit)| {
                window.check_limit(&format!("the `{}` calls", flow(&to_yaml(kind))), limit, |marks| count(kind, marks))
            });
        }
        let keys = self.written.entries().unwrap_or_default().iter().map(|(key, _)| key.text().into());
        let actual = keys.zip(self.counts.iter().map(|(kind, count)| count.observed(&made(kind))));
        let failure = Failure::differs("the calls differ", &self.written, Yaml::Mapping(actual.collect()));
        let missing = self.counts.iter().filter(|(kind, wanted)| made(kind) == 0 && !wanted.holds(&0.into()));
        Err(window.note_earlier(failure, stage, |marks| {
            let made = missing.clone().filter(|(kind, _)| count(*kind, marks) > 0);
            brief_list(made.map(|(kind, _)| format!("`{}`", flow(&to_yaml(kind)))))
        }))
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
