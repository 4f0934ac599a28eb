//! Time passes: `advance`, `stabilize` and `finish_after`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::model::{Pattern, Period};
use crate::spec::{Diagnostic, Node};
use crate::steps::matcher::schema_of;
use crate::steps::{Action, Body, Context, Failure, FailureKind, Outcome, Stage, StepKind, Syntax};
use crate::world::Wait;

/// Offers to a scheduler that says that it is idle pause after so long, and go on for so long before the step ends.
const IDLE_BEFORE_PAUSE: Duration = Duration::from_secs(3600);
const OFFERS_AFTER_PAUSE: Duration = Duration::from_secs(60);

pub(crate) const ADVANCE: StepKind = StepKind {
    name: "advance",
    short: Some("by"),
    example: "
- send_offer: a1
- advance: 5s
- expect_declined_offers: [a1]",
    schema: schema_of::<Advance>,
    compile: |node, context| {
        context.require_virtual_clock(node)?;
        Body::action(node.parse::<Advance>()?)
    },
};

/// Moves the clock and nothing else. Timers fire and filters expire in order, up to and including the end.
#[derive(Deserialize, JsonSchema)]
struct Advance {
    /// How far.
    by: Period,
}

impl Action for Advance {
    fn play(&self, stage: &mut Stage) -> Outcome {
        stage.advance_to(stage.now() + self.by.0)
    }

    fn is_wait(&self) -> bool {
        true
    }
}

pub(crate) const STABILIZE: StepKind = StepKind {
    name: "stabilize",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- stabilize
- expect_tasks: {db: running}
- stabilize: {for: 10m}
- expect_killed_tasks: []",
    schema: schema_of::<Stabilize>,
    compile: Stabilize::compile,
};

/// The cluster plays by itself: offers go out, tasks start and become ready, kills complete and time passes. It
/// stops when the master has no timeout pending, no task or reservation has changed for a while, and each timer that the
/// scheduler had at the last change has fired once, as far as `within` reaches.
#[derive(Deserialize, JsonSchema)]
struct Stabilize {
    /// How long nothing must change. Default: 1m.
    quiet: Option<Period>,
    /// How long that may take before the step fails. Default: 1h.
    within: Option<Period>,
    /// Plays for exactly so long instead: the way to show that nothing happens.
    #[serde(rename = "for")]
    length: Option<Period>,
}

impl Stabilize {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let step: Self = node.parse()?;
        if step.length.is_some() {
            context.require_virtual_clock(node)?;
            if step.quiet.or(step.within).is_some() {
                return Err(node.error("`for` plays for an exact time, so it takes neither `quiet` nor `within`"));
            }
        } else if step.quiet() > step.within().0 {
            return Err(node.error("`quiet` is longer than `within`, so the step could never pass"));
        }
        Body::action(step)
    }

    fn quiet(&self) -> Duration {
        self.quiet.unwrap_or(Period::seconds(60)).0
    }

    fn within(&self) -> Period {
        self.within.unwrap_or(Period::seconds(3600))
    }

    /// Plays one move. Before time jumps to `deadline`, a framework on real time gets the chance to call.
    fn play_until(deadline: Duration, start: Duration, stage: &mut Stage) -> Result<bool, Failure> {
        let (recording, world) = (stage.world.window.recording, &mut stage.world);
        let is_long_idle = world.cluster.now() > world.cluster.last_change().max(start) + IDLE_BEFORE_PAUSE;
        let pauses_offers = is_long_idle && !recording.declines && !recording.events && world.is_idle()?;
        let offers_from = if pauses_offers { deadline.saturating_sub(OFFERS_AFTER_PAUSE) } else { Duration::ZERO };
        if stage.play_one_move(deadline, offers_from)? {
            return Ok(true);
        }
        let called = stage.world.wait(Wait::Stillness)?;
        if called {
            stage.settle(|_| "the framework called".into())?;
        }
        Ok(called)
    }

    fn unstable(&self, stage: &Stage) -> Failure {
        let cluster = stage.cluster();
        let cause = match cluster.has_timeout_pending() {
            true => "the master still had a timeout pending".into(),
            false => format!("a task or a reservation changed as late as {}", Period(cluster.last_change())),
        };
        Failure::new(
            FailureKind::Expectation,
            format!("the cluster did not stabilize within {}: {cause}", self.within()),
        )
        .with_help("if the scheduler is making progress, raise `within`")
    }
}

impl Action for Stabilize {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let start = stage.now();
        let limit = start + self.length.unwrap_or(self.within()).0;
        let stable_at = |stage: &Stage| {
            let cluster = stage.cluster();
            (!cluster.has_timeout_pending()).then(|| cluster.last_change().max(start) + self.quiet())
        };
        // How many timers had been set at the last change, and the one of those that is awaited past the quiet time.
        let (mut timers, mut awaited, mut not_before) = (stage.world.timers_set(), None, start);
        let end = loop {
            let end = stable_at(stage)
                .filter(|_| self.length.is_none())
                .map_or(limit, |time| time.max(not_before).min(limit));
            let calls = stage.world.calls_made();
            if !Self::play_until(end, start, stage)? {
                awaited = stage.world.next_timer_among(timers).filter(|due| end < *due && *due <= limit);
                let Some(due) = awaited else { break end };
                not_before = due;
            } else if !stage.changes.is_empty() {
                timers = stage.world.timers_set();
            } else if awaited.take_if(|due| *due == stage.now()).is_some() && stage.world.calls_made() != calls {
                // What the timer has called for, such as offers, gets its time too.
                not_before += self.quiet();
            }
        };
        stage.tick(end)?;
        if stable_at(stage).is_some_and(|time| time <= stage.now()) {
            stage.world.cluster.check_for_leaks();
        } else if self.length.is_none() {
            return Err(self.unstable(stage));
        }
        stage.note = self.length.is_none().then(|| format!("took {}", Period(stage.now() - start)));
        Ok(())
    }

    fn is_wait(&self) -> bool {
        true
    }
}

pub(crate) const FINISH_AFTER: StepKind = StepKind {
    name: "finish_after",
    short: None,
    example: "
- finish_after: {job-*: 30m}
- launch_task: {name: job, count: 2, queue: a, cpus: 1, mem: 1GiB}
- stabilize: {for: 29m}
- expect_tasks: {job-*: running}
- stabilize: {for: 1m}
- expect_tasks: {job-*: finished}",
    schema: || {
        let schema = json!({"type": "object", "minProperties": 1, "additionalProperties": schema_of::<Period>()});
        Syntax::described_by::<FinishAfter>(schema)
    },
    compile: |node, context| {
        let mut lifetimes = Vec::new();
        for (tasks, time) in node.expect_entries("a map of task patterns to durations")? {
            lifetimes.push((context.names.task(tasks)?.pattern, time.parse()?));
        }
        if lifetimes.is_empty() {
            Err(node.error("the step names no task"))
        } else {
            Body::action(FinishAfter(lifetimes))
        }
    },
};

/// From here on, whenever the cluster plays by itself, it finishes the tasks of each name or pattern so long
/// after they start running. Of several patterns that match, the last counts. A bare `stabilize` does not wait
/// for that; use `stabilize: {for}`.
#[derive(JsonSchema)]
struct FinishAfter(#[schemars(with = "()")] Vec<(Pattern, Period)>);

impl Action for FinishAfter {
    fn play(&self, stage: &mut Stage) -> Outcome {
        self.0.iter().for_each(|(tasks, time)| stage.cluster_mut().finish_after(tasks.clone(), time.0));
        Ok(())
    }
}
