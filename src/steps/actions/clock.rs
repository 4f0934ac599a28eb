//! Time passes: `advance`, `stabilize`, `finish_after` and `stop_after`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::cluster::{Cluster, Phase};
use crate::engine::matcher::schema_of;
use crate::engine::{Action, Body, Context, Failure, FailureKind, Outcome, Stage, StepKind, Syntax, Wait};
use crate::model::{Name, Pattern, Period};
use crate::spec::{Diagnostic, Node};

/// Rounds that would change nothing pause after so long, and go on for so long before the step ends.
const IDLE_BEFORE_PAUSE: Duration = Duration::from_secs(3600);
const ROUNDS_AFTER_PAUSE: Duration = Duration::from_secs(60);

/// The longest duration that a spec can write.
const LONGEST_PLAY_SECONDS: u64 = 1000 * 365 * 24 * 3600;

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
    /// With `done`, plays on until every task with a `finish_after` has ended, or nothing more can happen. `within` then
    /// has no default.
    until: Option<Until>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Until {
    Done,
}

impl Stabilize {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let step: Self = node.parse()?;
        if step.length.is_some() {
            context.require_virtual_clock(node)?;
            if step.until.is_some() {
                return Err(node.error("give `for` or `until`, not both"));
            } else if step.quiet.or(step.within).is_some() {
                return Err(node.error("`for` plays for an exact time, so it takes neither `quiet` nor `within`"));
            }
        } else if step.quiet() > step.within().0 {
            return Err(node.error("`quiet` is longer than `within`, so the step could never pass"));
        } else if step.until.is_some() {
            context.require_virtual_clock(node)?;
            if !context.has_running_times {
                let error = node.nearest("until").error("no task has a running time, so there is nothing to wait for");
                return Err(error.with_help("put a `finish_after` before this step"));
            }
        }
        Body::action(step)
    }

    fn quiet(&self) -> Duration {
        self.quiet.unwrap_or(Period::seconds(60)).0
    }

    fn within(&self) -> Period {
        self.within.unwrap_or(Period::seconds(if self.until.is_some() { LONGEST_PLAY_SECONDS } else { 3600 }))
    }

    /// Plays one move. Before time jumps to `deadline`, a framework on real time gets the chance to call.
    fn play_until(&self, deadline: Duration, start: Duration, stage: &mut Stage) -> Result<bool, Failure> {
        let is_long_idle = stage.now() > stage.cluster().last_change().max(start) + IDLE_BEFORE_PAUSE;
        let rounds_from = match is_long_idle && self.until.is_none() && stage.plane.are_rounds_idle()? {
            true => stage
                .cluster()
                .next_end(Phase::Running)
                .unwrap_or(deadline)
                .min(deadline)
                .saturating_sub(ROUNDS_AFTER_PAUSE),
            false => Duration::ZERO,
        };
        let has_moved = match self.until {
            Some(Until::Done) => stage.play_one_useful_move(deadline, start)?,
            None => stage.play_one_move(deadline, rounds_from)?,
        };
        if has_moved {
            return Ok(true);
        }
        let called = stage.plane.wait(Wait::Silence)?;
        if called {
            stage.settle(|_| "the scheduler called".into())?;
        }
        Ok(called)
    }

    fn unstable(&self, stage: &Stage) -> Failure {
        let cluster = stage.cluster();
        let cause = match cluster.unfinished_task().filter(|_| self.until.is_some()) {
            Some(task) => format!("{task} had not ended"),
            None if cluster.next_end(Phase::Stopping).is_some() => "a task was still stopping".into(),
            None if stage.plane.has_timeout_pending() => "the master still had a timeout pending".into(),
            None => format!("a task or a reservation changed as late as {}", Period(cluster.last_change())),
        };
        Failure::new(
            FailureKind::Expectation,
            format!("the cluster did not stabilize within {}: {cause}", self.within()),
        )
        .with_help("if the scheduler is making progress, raise `within`")
    }
}

/// Plays as `stabilize: {until: done}` does.
#[cfg(feature = "replay")]
pub(crate) fn play_until_done(stage: &mut Stage) -> Outcome {
    Stabilize { quiet: None, within: None, length: None, until: Some(Until::Done) }.play(stage)
}

/// Whether every task with a running time has ended. `unfinished` keeps one that has not, to spare the next search.
fn is_done(cluster: &Cluster, unfinished: &mut Option<Name>) -> bool {
    if cluster.next_end(Phase::Running).is_some() || unfinished.as_ref().is_some_and(|it| cluster.is_unfinished(it)) {
        return false;
    }
    *unfinished = cluster.unfinished_task().cloned();
    unfinished.is_none()
}

impl Action for Stabilize {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let start = stage.now();
        let grace = if self.length.or(self.within).is_none() { stage.plane.longest_wait() } else { Duration::ZERO };
        let limit = start + self.length.unwrap_or(self.within()).0 + grace;
        let stable_at = |stage: &Stage| {
            let cluster = stage.cluster();
            let awaits = |phase| cluster.next_end(phase).is_some();
            let is_busy = stage.plane.has_timeout_pending()
                || awaits(Phase::Stopping)
                || (self.until.is_some() && awaits(Phase::Running));
            (!is_busy).then(|| cluster.last_change().max(start) + self.quiet())
        };
        // How many timers had been set at the last change, and the one of those that is awaited past the quiet time.
        let (mut timers, mut awaited, mut not_before) = (stage.plane.timers_set(), None, start);
        let mut unfinished = None;
        let end = loop {
            if self.until.is_some() && is_done(stage.cluster(), &mut unfinished) {
                stage.remarks.note = Some(format!("took {}", Period(stage.now() - start)));
                return Ok(());
            }
            let end = stable_at(stage)
                .filter(|_| self.length.is_none())
                .map_or(limit, |time| time.max(not_before).min(limit));
            let calls = stage.transcript().calls_made;
            if !self.play_until(end, start, stage)? {
                let is_in_reach = |due: &Duration| end < *due && *due <= limit;
                awaited = stage.plane.next_timer_among(timers).filter(is_in_reach).or_else(|| {
                    // A hidden timer may be due at any time.
                    let idle = stage.cluster().last_change().max(start) + IDLE_BEFORE_PAUSE;
                    let last = if self.until.is_some() { idle } else { limit };
                    stage.plane.has_hidden_timers().then_some(last).filter(is_in_reach)
                });
                let Some(due) = awaited else { break end };
                not_before = due;
            } else if !stage.changes.list.is_empty() {
                timers = stage.plane.timers_set();
            } else if awaited.take_if(|due| *due == stage.now()).is_some() && stage.transcript().calls_made != calls {
                // What the timer has called for, such as offers, gets its time too.
                not_before += self.quiet();
            }
        };
        stage.tick(end)?;
        if stable_at(stage).is_some_and(|time| time <= stage.now()) {
            stage.plane.check_stable();
        } else if self.length.is_none() {
            return Err(self.unstable(stage));
        }
        stage.remarks.note = self.length.is_none().then(|| format!("took {}", Period(stage.now() - start)));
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
    schema: lengths_schema::<FinishAfter>,
    compile: |node, context| {
        context.has_running_times = true;
        Lengths::compile(Phase::Running, node, context)
    },
};

/// From here on, whenever the cluster plays by itself, it finishes the tasks of each name or pattern so long
/// after they start running. Of several patterns that match, the last counts. A bare `stabilize` does not wait
/// for that; use `stabilize: {for}` or `stabilize: {until: done}`.
#[derive(JsonSchema)]
struct FinishAfter;

pub(crate) const STOP_AFTER: StepKind = StepKind {
    name: "stop_after",
    short: None,
    example: "
- stop_after: {db: 5m}
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- stabilize
- kill_task: db
- stabilize: {for: 4m}
- expect_tasks: {db: running}
- stabilize
- expect_tasks: {db: killed}",
    schema: lengths_schema::<StopAfter>,
    compile: |node, context| Lengths::compile(Phase::Stopping, node, context),
};

/// From here on, whenever the cluster plays by itself, the tasks of each name or pattern end so long after their agent
/// is told to kill them, and hold their resources until then. A bare `stabilize` waits for that.
#[derive(JsonSchema)]
struct StopAfter;

fn lengths_schema<T: JsonSchema>() -> serde_json::Value {
    Syntax::described_by::<T>(
        json!({"type": "object", "minProperties": 1, "additionalProperties": schema_of::<Period>()}),
    )
}

struct Lengths(Phase, Vec<(Pattern, Period)>);

impl Lengths {
    fn compile(phase: Phase, node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let mut lengths = Vec::new();
        for (tasks, time) in node.expect_entries("a map of task patterns to durations")? {
            lengths.push((context.names.task(tasks)?.pattern, time.parse()?));
        }
        if lengths.is_empty() { Err(node.error("the step names no task")) } else { Body::action(Self(phase, lengths)) }
    }
}

impl Action for Lengths {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let cluster = stage.plane_mut().cluster_mut();
        self.1.iter().for_each(|(tasks, time)| cluster.set_length(self.0, tasks.clone(), time.0));
        Ok(())
    }
}
