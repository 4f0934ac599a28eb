//! All plans together: whose turn it is, who owns a task, and which steps the next cycle must look at.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::plan::{Action, Job, Phase, Plan, Progress, Step};
use super::pods::InstanceId;
use crate::Name;

pub(super) const DEPLOY: usize = 0;
pub(super) const RECOVERY: usize = 1;

/// Steps are served in the order of their ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StepId {
    pub(super) plan: usize,
    pub(super) phase: usize,
    step: usize,
}

#[derive(Default)]
pub(super) struct Agenda {
    pub(super) plans: Vec<Plan>,
    /// The steps that something has changed for. A cycle looks at no others.
    pub(super) due: BTreeSet<StepId>,
    by_instance: HashMap<InstanceId, Vec<StepId>>,
    by_claim: HashMap<Name, StepId>,
    prepared: usize,
}

impl Agenda {
    /// Adds a plan that has not been started, and returns its index.
    pub(super) fn add_plan(&mut self, name: &str, phases: Vec<Phase>) -> usize {
        let plan = self.plans.len();
        self.plans.push(Plan { name: name.into(), ..Plan::default() });
        phases.into_iter().for_each(|phase| self.add_phase(plan, phase));
        plan
    }

    pub(super) fn add_phase(&mut self, plan: usize, phase: Phase) {
        let key = self.next_phase(plan).phase;
        for (at, step) in phase.steps.iter().enumerate() {
            let id = StepId { plan, phase: key, step: at };
            match &step.action {
                Action::Launch(job) => self.by_instance.entry(job.instance).or_default().push(id),
                Action::Unreserve(claim) => self.by_claim.extend([(claim.clone(), id)]),
                _ => {}
            }
        }
        self.plans[plan].phases.insert(key, phase);
        self.open_phases(plan);
    }

    /// The id that the first step of a phase would get if it were added now.
    pub(super) fn next_phase(&self, plan: usize) -> StepId {
        let Plan { phases, opened, .. } = &self.plans[plan];
        StepId { plan, phase: phases.last_key_value().map_or(0, |(key, _)| key + 1).max(*opened), step: 0 }
    }

    /// Removes the recovery phases that share a task with this job and that `which` picks.
    pub(super) fn drop_recoveries(&mut self, job: &Job, which: impl Fn(&Step) -> bool) {
        let old = self.overlapping(job).filter(|(id, step)| id.plan == RECOVERY && which(step));
        for id in old.map(|(id, _)| id).collect::<Vec<_>>() {
            self.set_progress(id, Progress::Complete);
            self.plans[RECOVERY].phases.remove(&id.phase);
            self.by_instance.entry(job.instance).or_default().retain(|other| *other != id);
        }
    }

    pub(super) fn start(&mut self, plan: usize) {
        self.plans[plan].started = true;
        self.open_phases(plan);
    }

    /// Makes every step of a complete plan pending again.
    pub(super) fn rewind(&mut self, plan: usize) {
        self.plans[plan].opened = 0;
        for phase in self.plans[plan].phases.values_mut() {
            phase.steps_left = phase.steps.len();
            for step in &mut phase.steps {
                (step.progress, step.announced) = (Progress::Pending, false);
            }
        }
    }

    fn open_phases(&mut self, index: usize) {
        let plan = &mut self.plans[index];
        for (&key, phase) in plan.phases.range_mut(plan.opened..) {
            if !plan.started || (phase.waits && plan.phases_left > 0) {
                break;
            }
            plan.opened = key + 1;
            plan.phases_left += usize::from(phase.steps_left > 0);
            for step in 0..phase.steps.len() {
                if step == 0 || !phase.steps[step].follows {
                    self.due.extend(open_step(phase, StepId { plan: index, phase: key, step }));
                }
            }
        }
    }

    pub(super) fn get(&self, id: StepId) -> Option<&Step> {
        self.plans.get(id.plan)?.phases.get(&id.phase)?.steps.get(id.step)
    }

    pub(super) fn get_mut(&mut self, id: StepId) -> Option<&mut Step> {
        self.plans.get_mut(id.plan)?.phases.get_mut(&id.phase)?.steps.get_mut(id.step)
    }

    /// The job of a step that waits for an offer.
    pub(super) fn prepared_job(&self, id: StepId) -> Option<&Job> {
        self.get(id).filter(|step| step.progress == Progress::Prepared)?.job()
    }

    pub(super) fn any_prepared(&self) -> bool {
        self.prepared > 0
    }

    /// Moves a step on. One that is complete stays so.
    pub(super) fn set_progress(&mut self, id: StepId, progress: Progress) {
        let plan = &mut self.plans[id.plan];
        let Some(phase) = plan.phases.get_mut(&id.phase) else { return };
        let step = &mut phase.steps[id.step];
        if step.progress == Progress::Complete {
            return;
        }
        self.prepared -= usize::from(step.progress == Progress::Prepared);
        self.prepared += usize::from(progress == Progress::Prepared);
        step.progress = progress;
        if matches!(progress, Progress::Prepared | Progress::Complete) {
            step.launched.clear();
        }
        if progress == Progress::Complete {
            phase.steps_left -= 1;
            if std::mem::take(&mut step.is_candidate) {
                self.due.extend(open_step(phase, id));
            }
            if phase.steps_left == 0 && id.phase < plan.opened {
                plan.phases_left -= 1;
                self.open_phases(id.plan);
            }
        }
    }

    pub(super) fn complete_unreserve(&mut self, claim: &str) {
        if let Some(id) = self.by_claim.remove(claim) {
            self.set_progress(id, Progress::Complete);
        }
    }

    /// The steps that launch tasks of this instance.
    pub(super) fn steps_of(&self, instance: InstanceId) -> &[StepId] {
        self.by_instance.get(&instance).map_or(&[], Vec::as_slice)
    }

    pub(super) fn review(&mut self, instance: InstanceId) {
        self.due.extend(self.by_instance.get(&instance).into_iter().flatten());
    }

    pub(super) fn overlapping(&self, job: &Job) -> impl Iterator<Item = (StepId, &Step)> {
        let steps = self.steps_of(job.instance).iter().filter_map(|&id| Some((id, self.get(id)?)));
        steps.filter(|(_, step)| step.job().is_some_and(|other| other.overlaps(job)))
    }

    /// Whether another plan owns a task that the step `id` would launch.
    pub(super) fn must_yield(&self, id: StepId, job: &Job) -> bool {
        let rivals = || self.overlapping(job).filter(|(rival, _)| rival.plan != id.plan);
        rivals().any(|(_, step)| matches!(step.progress, Progress::Prepared | Progress::Starting))
            || rivals().any(|(rival, _)| rival < id && self.may_act(rival))
    }

    /// Whether it is this step's turn, and it does not have to yield.
    pub(super) fn may_act(&self, id: StepId) -> bool {
        self.get(id).is_some_and(|step| {
            step.is_candidate
                && (step.progress != Progress::Pending || step.job().is_none_or(|job| !self.must_yield(id, job)))
        })
    }
}

/// Gives the turn to the first incomplete step among `from` and those that follow it.
fn open_step(phase: &mut Phase, from: StepId) -> Option<StepId> {
    let lane = phase.steps[from.step..].iter_mut().enumerate().take_while(|(at, step)| *at == 0 || step.follows);
    let (at, step) = lane.into_iter().find(|(_, step)| step.progress != Progress::Complete)?;
    step.is_candidate = true;
    Some(StepId { step: from.step + at, ..from })
}
