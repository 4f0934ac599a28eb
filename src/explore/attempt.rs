//! One run: the spec's steps, then moves, then healing and the final checks.

use std::sync::Arc;

use super::compiler::Compiler;
use crate::cluster::Presence;
use crate::engine::{
    Activity, Body, ControlPlane, Failure, FailureKind, Move, Outcome, Reuse, Stage, Step, Window, catch_panic,
};
use crate::play::{Case, Evidence, Exploration, Listed, Plan, Play};
use crate::spec::{Span, TempDir};

/// Where the moves of a run come from: a chooser, or a list to replay.
pub(super) trait Mover {
    fn next(&mut self, plane: &dyn ControlPlane) -> Option<Move>;

    /// Sees the world after the spec's own steps.
    fn begin(&mut self, _plane: &dyn ControlPlane) {}

    /// Says why the last move could not happen, if it could not.
    fn played(&mut self, _obstacle: Option<&str>) {}

    /// Sees the world after the last move, and the moves that are about to heal it.
    fn healing(&mut self, _plane: &dyn ControlPlane, _moves: &[Move]) {}

    /// Sees the end of a run that passed.
    fn finished(&mut self, _plan: &Plan, _stage: &Stage) {}
}

impl Mover for std::slice::Iter<'_, Move> {
    fn next(&mut self, _: &dyn ControlPlane) -> Option<Move> {
        Iterator::next(self).cloned()
    }
}

/// How far a failing run got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    #[default]
    Moves,
    Healing,
    Stabilizing,
    /// The expectation of this index under `eventually`.
    Eventually(usize),
    /// The clock ran on for open offers and updates.
    End,
    /// A callback never returned.
    Stuck,
}

/// What a run has done so far.
#[derive(Default)]
struct Course {
    moves: Vec<Move>,
    healing: Vec<Move>,
    phase: Phase,
    evidence: Evidence,
    is_holding: bool,
    has_reused_child: bool,
}

/// A run that failed.
#[derive(Clone)]
pub(super) struct Broken {
    pub failure: Failure,
    pub evidence: Evidence,
    /// The moves that happened, up to the failure.
    pub moves: Vec<Move>,
    pub healing: Vec<Move>,
    pub phase: Phase,
    /// Whether messages may still have been held.
    pub is_holding: bool,
    pub has_reused_child: bool,
}

impl Broken {
    /// What must stay the same while a run is shrunk: the invariant, the expectation's place, or the panic's.
    pub(super) fn signature(&self) -> (&FailureKind, Option<&Span>, &str) {
        let Failure { kind, diagnostic, .. } = &self.failure;
        match kind {
            FailureKind::Violation(_) => (kind, None, ""),
            FailureKind::Scheduler => (kind, None, diagnostic.message.split(": ").next().unwrap_or_default()),
            _ => (kind, diagnostic.span.as_ref(), ""),
        }
    }

    /// Names one folder in place of another.
    fn rename(&mut self, from: &TempDir, to: &TempDir) {
        let (from, to) = (from.path().to_string_lossy(), to.path().to_string_lossy());
        let texts = Evidence::texts(Some(&mut self.failure), Some(&mut self.evidence)).into_iter();
        texts.for_each(|text| *text = text.replace(&*from, &to));
    }
}

/// Plays runs of one case on one thread.
pub(super) struct Runner<'a> {
    case: &'a Case,
    plan: &'a Plan,
    activity: &'a Arc<Activity>,
    compiler: Compiler,
    reuse: Reuse,
}

/// The moves that end every fault and bring lost agents back.
fn repairs(plane: &dyn ControlPlane) -> Vec<Move> {
    let lost = plane.cluster().agents().iter().filter(|agent| !matches!(agent.presence, Presence::Up | Presence::Gone));
    plane.healing().into_iter().chain(lost.map(|agent| Move::ReturnAgent(agent.info.name.clone()))).collect()
}

/// Plays a step as a spec would, and says why it could not happen if it could not. `run` is an expectation's window.
fn play(step: &Step, stage: &mut Stage, run: &Window) -> Result<Option<String>, Failure> {
    match &step.body {
        Body::Action(action) => {
            stage.act(Some(step), |stage| action.play(stage)).and_then(|()| stage.check_not_refused())?
        }
        Body::Expectation(expectation) => {
            stage.check(expectation.as_ref(), run).map_err(|it| it.and(|error| step.place(error)))?
        }
    }
    stage.plane.end_step();
    let note = stage.remarks.note.take();
    Ok(std::mem::take(&mut stage.remarks.skipped).then(|| note.unwrap_or_default()))
}

impl<'a> Runner<'a> {
    pub(super) fn new(case: &'a Case, plan: &'a Plan, exploration: &Exploration, activity: &'a Arc<Activity>) -> Self {
        Self { case, plan, activity, compiler: Compiler::new(&exploration.context), reuse: Reuse::Always }
    }

    /// Plays a failing run again in children that have served nothing else, and returns it if it fails in the same way.
    pub(super) fn confirm(&mut self, found: &Broken) -> Option<Box<Broken>> {
        self.reuse = Reuse::Never;
        let again = self.run(&mut found.moves.iter());
        self.reuse = Reuse::Always;
        again.filter(|again| again.signature() == found.signature())
    }

    pub(super) fn run(&mut self, mover: &mut dyn Mover) -> Option<Box<Broken>> {
        let (mut fresh, mut course) = (None, Course::default());
        // A step's own type is the user's code too, and a thread that died of it would report nothing.
        let outcome = catch_panic(|| {
            // Each run has a `<tmp>` of its own, and so a plan of its own.
            fresh = self.plan.tmp.as_ref().and_then(|_| Plan::new(self.case).ok());
            self.attempt(fresh.as_ref().unwrap_or(self.plan), mover, &mut course)
        });
        let panicked = |panic| Err(Failure::new(FailureKind::Scheduler, format!("the case {panic}")));
        let failure = outcome.unwrap_or_else(panicked).err()?;
        let Course { moves, healing, phase, evidence, is_holding, has_reused_child } = course;
        let mut broken = Box::new(Broken { failure, evidence, moves, healing, phase, is_holding, has_reused_child });
        // Only the case's own folder is shown as `<tmp>`.
        if let Some((from, to)) = fresh.and_then(|plan| plan.tmp).zip(self.plan.tmp.as_ref()) {
            broken.rename(&from, to);
        }
        Some(broken)
    }

    fn attempt(&mut self, plan: &Plan, mover: &mut dyn Mover, course: &mut Course) -> Outcome {
        let mut play = Play::new(plan, self.activity, 0, self.reuse);
        let mut outcome = self.play_through(plan, &mut play, mover, course);
        match &mut outcome {
            Ok(()) => mover.finished(plan, &play.stage),
            Err(failure) => {
                (course.evidence, course.is_holding) =
                    (play.explain(None, failure), play.stage.plane.held_since().is_some())
            }
        }
        course.has_reused_child = play.stage.plane.has_reused_child();
        outcome.and(play.stage.plane.stop().map_err(Failure::from))
    }

    fn play_through(&mut self, plan: &Plan, play: &mut Play, mover: &mut dyn Mover, course: &mut Course) -> Outcome {
        let Course { moves, healing, phase, .. } = course;
        let Some(exploration) = &plan.exploration else { return Ok(()) };
        play.steps().map_err(|(_, failure)| failure)?;
        self.activity.set_step(None);
        let stage = &mut play.stage;
        stage.tolerated.claimed.clear();
        let run = &Window::since(stage.plane.cluster_mut().new_mark());
        mover.begin(stage.plane.as_ref());
        exploration.always.iter().try_for_each(|Listed { step, .. }| self::play(step, stage, run).map(drop))?;
        while let Some(next) = mover.next(stage.plane.as_ref()) {
            moves.push(next);
            let obstacle = self.play_move(&moves[moves.len() - 1], exploration, stage, run)?;
            // A listed action may have reached the scheduler before it was refused, so a replay needs it too.
            let is_listed = matches!(moves.last(), Some(Move::Listed(_)));
            if obstacle.is_some() && !is_listed && stage.transcript().messages(stage.transcript().start).0.len() == 0 {
                moves.pop();
            }
            mover.played(obstacle.as_deref());
        }
        *phase = Phase::Healing;
        let repairs = repairs(stage.plane.as_ref());
        mover.healing(stage.plane.as_ref(), &repairs);
        for next in repairs {
            healing.push(next.clone());
            self.play_move(&next, exploration, stage, run)?;
        }
        *phase = Phase::Stabilizing;
        self::play(&exploration.stabilize.step, stage, run)?;
        stage.wait_for_silence()?;
        // A slow framework may call while one expectation waits, and so undo an earlier one.
        let mut checked_at = None;
        while checked_at.replace(stage.transcript().calls_made) != Some(stage.transcript().calls_made) {
            for (index, Listed { step, .. }) in exploration.eventually.iter().enumerate() {
                *phase = Phase::Eventually(index);
                self::play(step, stage, run)?;
            }
        }
        *phase = Phase::End;
        play.run_out().map_err(|(_, failure)| failure)
    }

    fn play_move(
        &mut self,
        next: &Move,
        exploration: &Exploration,
        stage: &mut Stage,
        run: &Window,
    ) -> Result<Option<String>, Failure> {
        match next {
            Move::Listed(index) => play(&exploration.actions[*index].step, stage, run),
            _ => {
                stage.open_window();
                self.compiler.step(next).map_or(Ok(Some(String::new())), |step| play(&step, stage, run))
            }
        }
    }
}
