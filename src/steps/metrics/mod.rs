//! `expect_metrics` and `measure`: how long tasks wait, and how full the cluster is.

mod plots;
mod tally;
mod times;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use self::tally::{Filter, Tally};
use crate::engine::matcher::{Expected, Field, Shape, Unit, schema_of};
use crate::engine::{
    Body, Context, Expectation, Failure, FailureKind, Figure, Measurement, Memory, NameList, Outcome, Stage, StepKind,
    Syntax, Window,
};
use crate::model::{Fraction, Name, Period};
use crate::spec::{Diagnostic, Node};

const RESOURCES: [&str; 4] = ["cpus", "mem", "disk", "gpus"];

/// Figures over the whole case so far. A task that still waits counts with its time until now.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct Of {
    /// Only the tasks in or below this queue.
    queue: Option<Name>,
    /// Only the tasks of this user.
    user: Option<Name>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "the tally fills in only the fields that a step names")]
struct Figures {
    /// A name or a pattern, to take only those tasks. As a number or a bound, how many tasks there are.
    tasks: u64,
    /// How many have finished.
    finished: u64,
    /// How many wait for their first launch.
    pending: u64,
    /// How many were killed, or withdrawn while they waited.
    killed: u64,
    /// From a task's request to its first launch: `mean`, `p50`, `p95`, `p99` and `max`, by nearest rank.
    wait: Distribution,
    /// From its request to its end, likewise.
    turnaround: Distribution,
    /// From the first request to the last end, or to now while a task has not ended.
    makespan: Period,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only describes what a spec can write")]
struct Distribution {
    mean: Period,
    p50: Period,
    p95: Period,
    p99: Period,
    max: Period,
}

static FIELDS: LazyLock<Vec<Field>> = LazyLock::new(|| {
    let field = |name: &str, shape| Field { name: name.into(), shape, description: None, in_place: false };
    // Tasks that stay on an agent which shrinks can hold more than there is, but a bound above 1 is a missing `%`.
    let share = Shape::Number(Unit::Share);
    let shares = RESOURCES
        .iter()
        .map(|name| field(name, share.clone()))
        .chain([field("custom", Shape::Map(Box::new(share.clone())))]);
    let description =
        Some("For each resource, what the tasks held during the makespan, as a share of the cluster.".into());
    let utilization = Field { description, ..field("utilization", Shape::Fields(shares.collect())) };
    Shape::of::<Figures>().fields().iter().cloned().chain([utilization]).collect()
});

/// Whether the value of `tasks` is a name or a pattern, and not a count.
fn names_tasks(value: &Node) -> bool {
    value.scalar().is_some() && value.parse::<f64>().is_err()
}

fn filter(node: &Node, context: &mut Context) -> Result<Filter, Diagnostic> {
    let (given, names) = (|key| node.get(key).filter(|it| !it.is_null()), &mut context.names);
    let filter = Filter {
        tasks: given("tasks").filter(|it| names_tasks(it)).map(|it| names.task(it)).transpose()?,
        queue: given("queue").map(|it| names.queue_of_tasks(it)).transpose()?,
        user: given("user").map(|it| names.user(it)).transpose()?,
    };
    context.recording.owners |= filter.queue.is_some() || filter.user.is_some();
    Ok(filter)
}

/// The path of each figure that an expectation names, such as `wait`, `p95`.
fn paths(node: &Node, fields: &[Field]) -> Vec<Vec<Name>> {
    let of_entry = |(key, value): &(Node, Node)| {
        let inner = match &fields.iter().find(|field| field.name == key.text())?.shape {
            Shape::Fields(fields) => paths(value, fields),
            Shape::Map(_) => value.entries()?.iter().map(|(key, _)| vec![key.text().into()]).collect(),
            _ => vec![Vec::new()],
        };
        Some(inner.into_iter().map(|rest| [vec![key.text().into()], rest].concat()).collect::<Vec<_>>())
    };
    node.entries().unwrap_or_default().iter().filter_map(of_entry).flatten().collect()
}

fn no_task(filter: &Filter) -> Failure {
    let of = Some(filter.to_string()).filter(|of| !of.is_empty()).map(|of| format!(" with {of}")).unwrap_or_default();
    Failure::new(FailureKind::Unmatched, format!("there is no task{of}, so there are no figures"))
}

pub(super) const EXPECT_METRICS: StepKind = StepKind {
    name: "expect_metrics",
    short: None,
    example: "
- finish_after: {job-*: 10m}
- launch_task: {name: job, count: 4, queue: a, cpus: 8, mem: 1GiB}
- stabilize: {until: done}
- expect_metrics: {queue: a, finished: 4, wait: {p95: {max: 11m}}, utilization: {cpus: {min: 95%}}}",
    schema: || {
        let mut schema = Syntax::schema_with::<Of>(&FIELDS);
        schema["properties"]["tasks"]["anyOf"][0] = json!({"type": ["integer", "string"]});
        schema
    },
    compile: |node, context| {
        node.expect_entries("a map")?;
        node.check_keys(["queue", "user"].into_iter().chain(FIELDS.iter().map(|field| field.name.as_str())))?;
        let filter = filter(node, context)?;
        let is_filter = |key: &str| matches!(key, "queue" | "user") || (key == "tasks" && filter.tasks.is_some());
        let expected = Expected::of_fields(node, &FIELDS, is_filter, &mut context.names)?;
        Body::expectation(ExpectMetrics {
            paths: paths(&node.keeping(|key| !is_filter(key)), &FIELDS),
            filter,
            expected,
            written: node.clone(),
        })
    },
};

struct ExpectMetrics {
    filter: Filter,
    paths: Vec<Vec<Name>>,
    expected: Expected,
    written: Node,
}

impl ExpectMetrics {
    fn compare(&self, tally: &mut Tally, stage: &Stage) -> Outcome {
        let mut actual = json!({});
        for path in &self.paths {
            *path.iter().fold(&mut actual, |within, key| &mut within[key.as_str()]) =
                tally.figure(path, stage.cluster()).to_json();
        }
        if self.expected.holds(&actual) {
            return Ok(());
        }
        let waiting = stage
            .cluster()
            .open_requests()
            .filter(|(name, request)| self.filter.takes(name, request, None, stage.cluster()));
        let longest = waiting.min_by_key(|(_, request)| request.number);
        let note = longest.map(|(name, request)| format!("{name} has been waiting since {}", Period(request.time)));
        Err(Failure::differs("the figures differ", &self.written, self.expected.observed(&actual)).with_notes(note))
    }
}

impl Expectation for ExpectMetrics {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let mut tally = Tally::of(stage.cluster(), &self.filter, &self.paths);
        if tally.is_empty() { Err(no_task(&self.filter)) } else { self.compare(&mut tally, stage) }
    }

    fn check_as_rule(&self, stage: &mut Stage, _: &Window, memory: &mut Memory) -> Outcome {
        let tally = match memory.get::<Option<Tally>>() {
            Some(tally) => {
                tally.update(stage.cluster(), &self.filter, &stage.changes.list);
                tally
            }
            none => none.insert(Tally::of(stage.cluster(), &self.filter, &self.paths)),
        };
        if tally.is_empty() || tally.lacks_a_span(&self.paths, stage.cluster()) {
            Ok(())
        } else {
            self.compare(tally, stage)
        }
    }
}

pub(super) const MEASURE: StepKind = StepKind {
    name: "measure",
    short: Some("figures"),
    example: "
- finish_after: {job-*: 10m}
- launch_task: {name: job, count: 4, queue: a, cpus: 8, mem: 1GiB}
- stabilize: {until: done}
- measure: [wait.mean, wait.p95, makespan, utilization.cpus]
- expect_metrics: {finished: 4}",
    schema: schema_of::<MeasureArguments>,
    compile: |node, context| {
        node.parse::<MeasureArguments>()?;
        let known = all_paths(&FIELDS);
        let mut path = |figure: &Node| match figure.expect_scalar("a figure")?.strip_prefix("utilization.custom.") {
            Some(resource) => {
                context.names.custom_resource(&figure.with_text(resource));
                Ok(vec!["utilization".into(), "custom".into(), resource.into()])
            }
            None if known.iter().any(|it| it == figure.text()) => {
                Ok(figure.text().split('.').map(Name::from).collect())
            }
            None => Err(Diagnostic::unknown("figure", figure.text(), &known).at(&figure.span)),
        };
        let paths: Vec<_> = node.nearest("figures").one_or_many().iter().map(&mut path).collect::<Result<_, _>>()?;
        if paths.is_empty() {
            Err(node.error("the step names no figure"))
        } else {
            Body::expectation(Measure { paths, filter: filter(node, context)? })
        }
    },
};

fn all_paths(fields: &[Field]) -> Vec<String> {
    let of_field = |field: &Field| match &field.shape {
        Shape::Fields(inner) => all_paths(inner).iter().map(|rest| format!("{}.{rest}", field.name)).collect(),
        Shape::Map(_) => Vec::new(),
        _ => vec![field.name.to_string()],
    };
    fields.iter().flat_map(of_field).collect()
}

/// Records figures of `expect_metrics`, and expects nothing. The report sets a spec's cases side by side in one table.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct MeasureArguments {
    /// Such as `finished`, `wait.p95`, `makespan` or `utilization.cpus`.
    figures: NameList,
    /// Only the tasks of this name or pattern.
    tasks: Option<Name>,
    /// Only the tasks in or below this queue.
    queue: Option<Name>,
    /// Only the tasks of this user.
    user: Option<Name>,
}

struct Measure {
    filter: Filter,
    paths: Vec<Vec<Name>>,
}

impl Expectation for Measure {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let is_plotted = stage.transcript().recording.plots;
        let with_waits: Vec<_> = self.paths.iter().cloned().chain(is_plotted.then(|| vec!["wait".into()])).collect();
        let (cluster, mut tally) = (stage.cluster(), Tally::of(stage.cluster(), &self.filter, &with_waits));
        if tally.is_empty() {
            return Err(no_task(&self.filter));
        }
        let figures = self.paths.iter().map(|path| tally.figure(path, cluster).named(path.join("."))).collect();
        let plots = if is_plotted { plots::of(&mut tally, cluster, &self.filter) } else { Default::default() };
        stage.measurements.push(Measurement { of: self.filter.to_string(), figures, plots });
        Ok(())
    }

    fn only_records(&self) -> bool {
        true
    }
}

enum Value {
    Count(usize),
    Time(std::time::Duration),
    /// `None` of a resource that the cluster lacks, or over no time.
    Share(Option<f64>),
}

impl Value {
    fn to_json(&self) -> Json {
        match *self {
            Self::Count(count) => count.into(),
            Self::Time(time) => json!(Period(time)),
            Self::Share(share) => json!(share.map(|share| Fraction::new((share * 1e6).round() as i128, 1_000_000))),
        }
    }

    fn named(&self, name: String) -> Figure {
        let (value, text) = match *self {
            Self::Count(count) => (Some(count as f64), count.to_string()),
            Self::Time(time) => (Some(time.as_secs_f64()), brief(time.as_secs_f64())),
            Self::Share(share) => (share, share.map_or("none".into(), |share| format!("{:.1}%", share * 100.0))),
        };
        Figure { name, value, text }
    }
}

/// A time in its two largest units.
fn brief(seconds: f64) -> String {
    let units = [(86_400, "d", 3600, "h"), (3600, "h", 60, "m"), (60, "m", 1, "s")];
    match units.into_iter().find(|(size, ..)| seconds as u64 >= *size) {
        Some((size, unit, part, small)) => {
            format!("{}{unit} {}{small}", seconds as u64 / size, seconds as u64 % size / part)
        }
        None => format!("{}s", (seconds * 1000.0).round() / 1000.0),
    }
}
