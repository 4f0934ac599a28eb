//! Checking a replay's rows on loading, and playing them.
//!
//! A row is compiled again, on another thread, shortly before its time comes, since compiled steps would take many times the memory of their cells.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::mpsc;
use std::time::Duration;

use jiff::SignedDuration;

use super::Written;
use super::table::{Table, is_swf};
use super::times::{self, Form};
use crate::engine::{Action, Body, Context, Failure, FailureKind, Notice, Outcome, Stage, StatusLine, catch_panic};
use crate::model::{Name, Period};
use crate::spec::{Diagnostic, Node, Template, path_named_by};
use crate::steps::actions::clock::play_until_done;

const ROWS_BETWEEN_REPORTS: usize = 64;
const ROWS_A_BATCH: usize = 1024;
/// So few rows are not worth a thread.
const FEW_ROWS: usize = 2000;

/// A row's action, and how long its tasks run.
type Row = (Box<dyn Action>, Option<Duration>);
type Batch = Vec<Result<Row, Diagnostic>>;

struct Replay {
    table: Table,
    /// The step's name, and its argument.
    step: (Node, Option<Template>),
    runs_for: Option<Template>,
    /// Each row's time from the start and its number, in the order of playing.
    order: Vec<(Duration, u32)>,
    /// By row, if the replay has `until`.
    ends: Vec<Option<Duration>>,
    /// The step that takes back a task that waits, and its key for that.
    withdrawal: Option<(Node, Node)>,
    context: Context,
}

pub(super) fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
    let Written { at, runs_for, until, .. } = node.parse()?;
    let (file, step) = (node.nearest("file"), node.nearest("step"));
    let path = path_named_by(file)?;
    context.require_virtual_clock(node)?;
    context.files().note_use(path.clone(), file);
    let (name, argument) = match step.entries() {
        _ if context.names.is_in_replay => return Err(node.error("a replay cannot be the step of another")),
        _ if runs_for.is_some() && until.is_some() => return Err(node.error("give `runs_for` or `until`, not both")),
        _ if until.is_some() && at.is_none() && !is_swf(&path) => {
            return Err(node.nearest("until").error("`until` is on the scale of `at`, which is missing"));
        }
        Some([(name, argument)]) => (name.clone(), Some(argument)),
        _ => (step.expect_scalar("a step: a name, or a map with one key").map(|_| step.clone())?, None),
    };
    let mut columns = Vec::new();
    let mut template = |key: &str, of_swf: Option<&str>| {
        let supplied = of_swf.filter(|_| is_swf(&path)).map(|text| file.with_text(text));
        node.get(key)
            .filter(|it| !it.is_null())
            .or(supplied.as_ref())
            .map(|written| Template::new(written, &mut columns))
    };
    let (at, until) = (template("at", Some("<submit>s")), template("until", None));
    let runs_for = template("runs_for", until.is_none().then_some("<run_time>s"));
    let step = (name, argument.map(|argument| Template::new(argument, &mut columns)));
    let table = Table::read(&path, file, &columns)?;
    let (order, ends) = timetable(&table, at.as_ref(), until.as_ref())?;
    let declared =
        context.scheduler.steps().iter().find_map(|step| Some((step.name.as_str(), step.withdrawing_key()?)));
    let withdrawal = declared.or(context.has_step("kill_task").then_some(("kill_task", "task")));
    let withdrawal = withdrawal.map(|(step, key)| (file.with_text(step), file.with_text(key)));
    let replay = Replay { table, step, runs_for, order, ends, withdrawal, context: context.for_replaying() };
    context.has_running_times |= replay.runs_for.is_some() || until.is_some();
    let (tasks, outcome) = (context.names.task_count(), replay.check_rows(context));
    (context.names.is_in_replay, context.names.is_of_a_later_row) = (false, false);
    context.names.replayed_tasks += context.names.task_count() - tasks;
    outcome.and_then(|()| Body::action(replay))
}

type Timetable = (Vec<(Duration, u32)>, Vec<Option<Duration>>);

fn timetable(table: &Table, at: Option<&Template>, until: Option<&Template>) -> Result<Timetable, Diagnostic> {
    let Some(at) = at else {
        return Ok(((0..table.len() as u32).map(|row| (Duration::ZERO, row)).collect(), Vec::new()));
    };
    let text = |template: &Template, row: usize| template.text(&|column| table.cell(row, column));
    let start_of = |row: usize| text(at, row).ok_or_else(|| table.blame(row, at.empty()));
    // Each form that fits all rows so far, with its readings of their starts and ends.
    let mut readings: Vec<_> = Form::all_for(&start_of(0)?)
        .into_iter()
        .map(|form| (form, Vec::with_capacity(table.len()), Vec::new()))
        .collect();
    for row in 0..table.len() {
        let (start, end) = (start_of(row)?, until.map(|until| text(until, row)));
        readings.retain_mut(|(form, starts, _)| form.read(&start).map(|time| starts.push(time)).is_some());
        if readings.is_empty() {
            return Err(table.blame(row, at.error(times::unreadable(&start))));
        }
        let (Some(until), Some(end)) = (until, end) else { continue };
        readings.retain_mut(|(form, _, ends)| {
            end.as_ref().map_or(Some(None), |end| form.read(end).map(Some)).map(|time| ends.push(time)).is_some()
        });
        if readings.is_empty() {
            return Err(table.blame(row, until.error(times::unreadable(&end.unwrap_or_default()))));
        }
    }
    let mut timetables = readings.into_iter().map(|(_, starts, ends)| {
        let first = starts.iter().copied().min().unwrap_or_default();
        let from_first = |time: SignedDuration| (time - first).unsigned_abs();
        if let Some(row) = ends.iter().zip(&starts).position(|(end, start)| end.is_some_and(|end| end < *start)) {
            return Err(table.blame(row, until.unwrap_or(at).error("the row ends before it begins")));
        }
        let mut order: Vec<_> = starts.into_iter().map(from_first).zip(0..).collect();
        order.sort_unstable();
        Ok((order, ends.into_iter().map(|end| end.map(from_first)).collect()))
    });
    let first = timetables.next().unwrap_or_else(|| Err(at.empty()));
    match timetables.any(|other| other.ok().as_ref() != first.as_ref().ok()) {
        true => Err(table.blame(
            0,
            at.error("the dates could have the day first or the month first").with_help("write them as 2024-03-01"),
        )),
        false => first,
    }
}

impl Replay {
    fn playing_context(&self) -> Context {
        let mut context = self.context.for_replaying();
        (context.names.is_in_replay, context.names.is_of_a_later_row) = (true, true);
        context
    }

    /// Compiles the rows in order, in batches, for as long as they are taken.
    fn compile_ahead(&self, batches: &mpsc::SyncSender<Batch>, played: &mpsc::Receiver<Batch>) {
        let mut context = self.playing_context();
        for rows in self.order.chunks(ROWS_A_BATCH) {
            context.names.forget_row();
            // Memory is freed much faster by the thread that took it.
            let mut batch = played.try_recv().unwrap_or_default();
            batch.clear();
            batch.extend(rows.iter().map(|(_, row)| self.compile_row(*row as usize, &mut context)));
            if batches.send(batch).is_err() {
                return;
            }
        }
    }

    fn compile_row(&self, row: usize, context: &mut Context) -> Result<Row, Diagnostic> {
        let (cells, (name, argument)) = (|column| self.table.cell(row, column), &self.step);
        let length = |it: &Template| {
            times::duration(&it.text(&cells).ok_or_else(|| it.empty())?).map_err(|cause| it.error(cause))
        };
        let argument = argument.as_ref().map(|it| it.fill(&cells)?.ok_or_else(|| it.empty())).transpose()?;
        match context.compile_body(name, argument.as_ref())? {
            Body::Action(action) => Ok((action, self.runs_for.as_ref().map(length).transpose()?)),
            Body::Expectation(_) => Err(name.error("`step` takes an action, and this is an expectation")),
        }
    }

    /// Checks every row. Many requests are shared among the cores, since none depends on another.
    fn check_rows(&self, context: &mut Context) -> Result<(), Diagnostic> {
        let (status, (first, rest)) = (StatusLine, self.order.split_at(1));
        context.names.is_in_replay = true;
        self.check_share(first, context, |_| {})?;
        context.names.is_of_a_later_row = true;
        let is_request = context.scheduler.steps().iter().any(|step| step.name == self.step.0.text());
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if is_request && rest.len() > FEW_ROWS { cores().min(rest.len() / FEW_ROWS + 1) } else { 1 };
        let mut shares = rest.chunks(rest.len().div_ceil(threads).max(1));
        let own = shares.next().unwrap_or_default();
        std::thread::scope(|scope| {
            let spawn = |share| {
                let mut copy = context.for_replaying();
                copy.names = context.names.for_more_rows();
                let check = move || self.check_share(share, &mut copy, |_| {}).ok().map(|()| copy.names);
                (share, std::thread::Builder::new().spawn_scoped(scope, || catch_panic(check).ok()?))
            };
            let others: Vec<_> = shares.map(spawn).collect();
            let show = |at| status.show(format!("checking row {} of {}", at * threads, self.order.len()));
            self.check_share(own, context, show)?;
            for (share, thread) in others {
                // A share in which anything went wrong is checked again, for the error that comes first in order.
                let names = thread.ok().and_then(|thread| thread.join().ok()?);
                if names.is_none_or(|names| context.names.absorb(names, &self.step.0).is_err()) {
                    self.check_share(share, context, |_| {})?;
                }
            }
            Ok(())
        })
    }

    fn check_share(
        &self,
        rows: &[(Duration, u32)],
        context: &mut Context,
        show: impl Fn(usize),
    ) -> Result<(), Diagnostic> {
        for (at, (_, row)) in rows.iter().enumerate() {
            if at % (64 * ROWS_BETWEEN_REPORTS) == 0 {
                show(at);
            }
            self.compile_row(*row as usize, context).map_err(|error| self.table.blame(*row as usize, error))?;
        }
        Ok(())
    }
}

/// A replay in play.
struct Playing<'a> {
    replay: &'a Replay,
    stage: &'a mut Stage,
    context: Context,
    /// The tasks whose `until` is to come, with that time.
    deadlines: BinaryHeap<Reverse<(Duration, Name)>>,
    last_step: Duration,
    skipped: usize,
}

fn impossible(error: Diagnostic) -> Failure {
    Failure::of(FailureKind::Impossible, error)
}

impl Playing<'_> {
    /// Lets all happen that is due until then, and at that instant.
    fn play_cluster(&mut self, time: Duration) -> Outcome {
        while self.stage.play_one_useful_move(time, self.last_step)? {}
        if self.stage.now() < time { self.stage.tick(time) } else { Ok(()) }
    }

    fn play_until(&mut self, time: Duration) -> Outcome {
        while let Some(Reverse((due, task))) = self.deadlines.peek().filter(|next| next.0.0 <= time).cloned() {
            self.deadlines.pop();
            self.play_cluster(due)?;
            self.end(&task)?;
        }
        self.play_cluster(time)
    }

    fn end(&mut self, task: &Name) -> Outcome {
        let waits = self.stage.cluster().open_request(task).is_some_and(|request| !request.withdrawn);
        let Some((step, key)) = self.replay.withdrawal.as_ref().filter(|_| waits) else {
            self.stage.plane_mut().cluster_mut().finish_now(task);
            return Ok(());
        };
        let argument = step.with_entries([(key.clone(), step.with_text(task.clone()))]);
        match self.context.compile_body(step, Some(&argument)).map_err(impossible)? {
            Body::Action(action) => self.act(action.as_ref()),
            Body::Expectation(_) => Ok(()),
        }
    }

    fn act(&mut self, action: &dyn Action) -> Outcome {
        self.context.names.forget_row();
        self.last_step = self.stage.now();
        self.stage.play_and_settle(action, |_| "a row was played".into())?;
        self.stage
            .check_not_refused()
            .map_err(|failure| failure.with_help("to go on past such rows, put the step under `if_possible`"))
    }

    fn play_row(&mut self, row: usize, (action, runs_for): &Row, start: Duration) -> Outcome {
        let (end, terms) = (self.replay.ends.get(row).copied().flatten(), &mut self.stage.plane.cluster_mut().terms);
        (terms.runs_for, terms.names) = (*runs_for, end.map(|_| Vec::new()));
        let outcome = self.act(action.as_ref());
        let names = std::mem::take(&mut self.stage.plane.cluster_mut().terms).names.unwrap_or_default();
        self.deadlines
            .extend(names.into_iter().zip(end.iter().cycle()).map(|(task, end)| Reverse((start + *end, task))));
        self.skipped += usize::from(std::mem::take(&mut self.stage.remarks.skipped));
        outcome
    }
}

impl Action for Replay {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let (start, status, context, rows) = (stage.now(), StatusLine, self.playing_context(), self.order.len());
        let requests = stage.cluster().requests_made();
        let mut playing =
            Playing { replay: self, stage, context, deadlines: BinaryHeap::new(), last_step: start, skipped: 0 };
        std::thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel(4);
            let (spent, played) = mpsc::channel();
            scope.spawn(move || self.compile_ahead(&sender, &played));
            let mut order = self.order.iter().enumerate();
            for batch in batches {
                for (compiled, (at, (time, row))) in batch.iter().zip(&mut order) {
                    if at % ROWS_BETWEEN_REPORTS == 0 {
                        status.show(format!("replaying row {at} of {rows}"));
                    }
                    playing.play_until(start + *time)?;
                    let compiled = compiled.as_ref().map_err(|error| impossible(error.clone()));
                    let outcome = compiled.and_then(|it| playing.play_row(*row as usize, it, start));
                    outcome.map_err(|failure| failure.and(|error| self.table.blame(*row as usize, error)))?;
                }
                drop(spent.send(batch));
            }
            Outcome::Ok(())
        })?;
        status.show(format!("replayed {rows} rows, and their tasks run on"));
        let last = playing.deadlines.iter().map(|Reverse((due, _))| *due).max();
        playing.play_until(last.unwrap_or(playing.stage.now()))?;
        let Playing { stage, skipped, .. } = playing;
        if skipped == rows {
            let notes = stage.remarks.note.take();
            return Err(Failure::new(FailureKind::Unmatched, "no row was possible, so the replay did nothing")
                .with_notes(notes));
        } else if (self.runs_for.is_some() || !self.ends.is_empty()) && stage.cluster().requests_made() == requests {
            return Err(Failure::new(
                FailureKind::Unmatched,
                "no row asked for a task, so the running times apply to nothing",
            ));
        }
        play_until_done(stage)?;
        let others = [(self.table.passed_over, "passed over"), (skipped, "not possible")]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        let others: String = others.map(|(count, fate)| format!(", {count} {fate}")).collect();
        stage.remarks.note =
            Some(format!("{} rows played{others}, took {}", rows - skipped, Period(stage.now() - start)));
        if !others.is_empty() {
            let text = self.step.0.error(format!("{} rows of the replay were played{others}", rows - skipped));
            stage.plane.transcript_mut().notices.push(Notice { is_warning: false, text });
        }
        Ok(())
    }
}
