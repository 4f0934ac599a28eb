//! Playing runs on several threads, with findings that do not depend on how many.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::attempt::{Broken, Mover, Phase, Runner};
use super::chooser::Chooser;
use crate::engine::{Activity, ControlPlane, Failure, Fault, Move, Stage};
use crate::lock::locked;
use crate::play::{Case, Exploration, Options, Plan, Watchdog, hang, spawn};

/// What a stretch of runs came to.
#[derive(Default)]
pub(super) struct Tally {
    pub runs: u64,
    /// How often each ordinary move, each fault and each listed action happened, in that order.
    pub counts: Vec<u64>,
    /// The names that no run has matched, if any run has ended well.
    pub unmatched: Option<Vec<usize>>,
    /// If every run ended with a fault of the spec's own steps still waiting for its call: that step and fault.
    pub unstruck: Option<(usize, Failure)>,
    /// For each fault that is first armed and then waits for its chance, how often it struck.
    pub strikes: [Option<u64>; Fault::COUNT],
    /// The first reason why each listed action could not happen.
    pub obstacles: BTreeMap<usize, String>,
    /// The requests under `if_possible` whose names the scheduler has known.
    pub recognised: BTreeSet<usize>,
    /// The first run that failed.
    pub broken: Option<(u64, Box<Broken>)>,
}

impl Tally {
    fn new(exploration: &Exploration) -> Self {
        Self { counts: vec![0; Move::ORDINARY.len() + Fault::COUNT + exploration.actions.len()], ..Self::default() }
    }

    fn add(&mut self, later: Self) {
        self.unstruck = match self.runs {
            0 => later.unstruck,
            _ => self
                .unstruck
                .take()
                .zip(later.unstruck)
                .map(|(one, other)| std::cmp::max_by_key(one, other, |(step, _)| *step)),
        };
        self.runs += later.runs;
        self.counts.iter_mut().zip(later.counts).for_each(|(count, more)| *count += more);
        if let Some(also) = later.unmatched {
            self.unmatched.get_or_insert_with(|| also.clone()).retain(|name| also.contains(name));
        }
        for (count, more) in self.strikes.iter_mut().zip(later.strikes) {
            *count = more.map(|more| more + count.unwrap_or(0)).or(*count);
        }
        later.obstacles.into_iter().for_each(|(action, why)| _ = self.obstacles.entry(action).or_insert(why));
        self.recognised.extend(later.recognised);
        self.broken = later.broken;
    }
}

struct Search {
    case: Case,
    plan: Arc<Plan>,
    options: Options,
    seed: u64,
    deadline: Option<Instant>,
    /// This shard's runs are numbered from 0 here. `end` falls to just past one that fails.
    next: AtomicU64,
    end: AtomicU64,
    /// Runs that have ended before earlier ones, and the sum of all before those.
    results: Mutex<(BTreeMap<u64, Tally>, Tally)>,
}

/// What one thread shows of its run, in case it never returns.
#[derive(Default)]
struct Progress {
    activity: Arc<Activity>,
    turn: AtomicU64,
    moves: Mutex<Vec<Move>>,
}

struct RandomMover<'a> {
    chooser: Chooser,
    moves_left: usize,
    /// What the last move counts as.
    counted: Option<usize>,
    tally: Tally,
    progress: &'a Progress,
    /// The names that this thread's runs have not matched yet.
    unmatched: &'a mut Option<Vec<usize>>,
}

impl Mover for RandomMover<'_> {
    fn next(&mut self, plane: &dyn ControlPlane) -> Option<Move> {
        self.moves_left = self.moves_left.checked_sub(1)?;
        let (next, fault) = self.chooser.next(plane);
        self.counted = match (&next, fault) {
            (Move::Listed(index), _) => Some(Move::ORDINARY.len() + Fault::COUNT + index),
            (_, Some(fault)) => Some(Move::ORDINARY.len() + fault as usize),
            _ => next.ordinary(),
        };
        locked(&self.progress.moves).push(next.clone());
        Some(next)
    }

    fn begin(&mut self, plane: &dyn ControlPlane) {
        self.chooser.faults.iter().for_each(|fault| self.tally.strikes[*fault as usize] = plane.strikes(*fault));
    }

    fn played(&mut self, obstacle: Option<&str>) {
        let Some(at) = self.counted.take() else { return };
        match (obstacle, at.checked_sub(Move::ORDINARY.len() + Fault::COUNT)) {
            (None, _) => self.tally.counts[at] += 1,
            (Some(why), Some(action)) => _ = self.tally.obstacles.entry(action).or_insert_with(|| why.into()),
            _ => {}
        }
    }

    fn healing(&mut self, plane: &dyn ControlPlane, moves: &[Move]) {
        for fault in self.chooser.faults.iter().collect::<BTreeSet<_>>() {
            let count = &mut self.tally.strikes[*fault as usize];
            *count = plane.strikes(*fault).zip(*count).map(|(now, before)| now - before);
        }
        self.tally.unstruck = plane.unstruck();
        locked(&self.progress.moves).extend_from_slice(moves);
    }

    fn finished(&mut self, plan: &Plan, stage: &Stage) {
        self.tally.recognised.clone_from(&stage.known.requests);
        if self.unmatched.as_ref().is_none_or(|names| !names.is_empty()) {
            *self.unmatched = Some(plan.names.unmatched(stage).map(|(mention, _)| mention).collect());
        }
        self.tally.unmatched.clone_from(self.unmatched);
    }
}

impl Search {
    fn run_number(&self, turn: u64) -> u64 {
        let (shard, shards) = self.options.explore.shard.unwrap_or((1, 1));
        turn * shards + shard
    }

    fn work(&self, progress: &Progress, _alive: &Sender<()>) {
        let Some(exploration) = &self.plan.exploration else { return };
        let (mut runner, mut unmatched) = (Runner::new(&self.case, &self.plan, exploration, &progress.activity), None);
        let is_late = |turn: u64| turn > 0 && self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        while !self.options.is_interrupted() && !is_late(self.next.load(Relaxed)) {
            let turn = self.next.fetch_add(1, Relaxed);
            if turn >= self.end.load(Relaxed) {
                break;
            }
            progress.turn.store(turn, Relaxed);
            locked(&progress.moves).clear();
            let mut chooser = Chooser::new(exploration, self.seed, self.run_number(turn));
            // Short runs end, and so heal, in the middle of things.
            let moves_left = exploration.moves
                - chooser.dice.below(exploration.moves).min(chooser.dice.below(exploration.moves * 2));
            let tally = Tally::new(exploration);
            let mut mover =
                RandomMover { chooser, moves_left, counted: None, tally, progress, unmatched: &mut unmatched };
            let broken = runner.run(&mut mover);
            mover.played(None);
            self.file(turn, mover.tally, broken);
        }
    }

    fn file(&self, turn: u64, tally: Tally, broken: Option<Box<Broken>>) {
        if broken.is_some() {
            self.end.fetch_min(turn + 1, Relaxed);
        }
        self.options.explore.runs_played.fetch_add(1, Relaxed);
        let (waiting, sum) = &mut *locked(&self.results);
        let broken = broken.map(|broken| (self.run_number(turn), broken));
        // A run that was given up as stuck may yet return, and has failed all the same.
        waiting.entry(turn).or_insert(Tally { runs: 1, broken, ..tally });
        while let Some(next) = waiting.remove(&sum.runs).filter(|_| sum.broken.is_none()) {
            sum.add(next);
        }
    }
}

/// Plays runs until they are all done, one fails, the time is up or the user interrupts.
pub(super) fn search(case: &Case, plan: &Arc<Plan>, exploration: &Exploration, options: &Options, seed: u64) -> Tally {
    let settings = &options.explore;
    let runs = settings.runs.unwrap_or(if settings.time.is_some() { u64::MAX } else { exploration.runs });
    let (shard, shards) = settings.shard.unwrap_or((1, 1));
    let search = Arc::new(Search {
        case: case.clone(),
        plan: Arc::clone(plan),
        options: options.clone(),
        seed,
        deadline: settings.time.and_then(|time| Instant::now().checked_add(time)),
        next: AtomicU64::new(0),
        end: AtomicU64::new(runs.saturating_sub(shard - 1).div_ceil(shards)),
        results: Mutex::new((BTreeMap::new(), Tally::new(exploration))),
    });
    let start = |_| {
        let (progress, (alive, ended)) = (Arc::new(Progress::default()), mpsc::channel());
        let (search, its_progress) = (Arc::clone(&search), Arc::clone(&progress));
        spawn(move || search.work(&its_progress, &alive)).ok().map(|_| (progress, ended, Watchdog::default()))
    };
    let mut threads: Vec<_> = (0..settings.jobs.max(1)).filter_map(start).collect();
    assert!(!threads.is_empty(), "no thread could be started for the runs");
    while let Some((_, ended, _)) = threads.last() {
        if ended.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Disconnected) {
            threads.pop();
        }
        for (progress, ..) in
            threads.extract_if(.., |(progress, _, watchdog)| watchdog.has_expired(&progress.activity, options.watchdog))
        {
            let (failure, moves) = (hang(options), locked(&progress.moves).clone());
            let stuck = Broken {
                failure,
                evidence: Default::default(),
                moves,
                healing: Vec::new(),
                phase: Phase::Stuck,
                is_holding: exploration.context.has_step("release"),
                has_reused_child: false,
            };
            search.file(progress.turn.load(Relaxed), Tally::new(exploration), Some(Box::new(stuck)));
        }
    }
    std::mem::take(&mut locked(&search.results).1)
}
