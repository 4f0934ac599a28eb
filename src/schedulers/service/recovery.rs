//! Gives instances with failed tasks a place in the recovery plan.

use super::Service;
use super::agenda::RECOVERY;
use super::config::Goal;
use super::plan::{Action, Job, Phase, Progress, Purpose, Step};
use super::planning::step_name;
use super::pods::{InstanceId, Launch};
use crate::{Driver, TaskState};

impl Service {
    /// Has the next cycle look at an instance and at its steps.
    pub(super) fn touch(&mut self, instance: InstanceId) {
        self.touched.insert(instance);
        self.agenda.review(instance);
    }

    /// Marks an instance's tasks as failed for good, and its footprint as one to release.
    pub(super) fn give_up(&mut self, id: InstanceId, driver: &mut dyn Driver) {
        let Some(record) = self.pods[id].record.as_mut().filter(|record| !record.given_up) else { return };
        record.given_up = true;
        record.tasks.values_mut().flatten().for_each(|launch| launch.given_up = true);
        self.ledger.retire(record.footprint);
        self.pods[id].save(driver);
        self.touch(id);
    }

    pub(super) fn extend_recovery(&mut self) {
        for instance in std::mem::take(&mut self.touched) {
            if let Some(job) = self.recovery_job(instance).filter(|job| self.may_recover(job)) {
                self.agenda.drop_recoveries(&job, |_| true);
                self.agenda.add_phase(RECOVERY, self.recovery_phase(job));
            }
        }
    }

    fn recovery_job(&self, id: InstanceId) -> Option<Job> {
        let instance = &self.pods[id];
        if instance.leaving || self.head.uninstalling {
            return None;
        }
        let lasting = || {
            instance.launches().filter_map(|(task, launch)| {
                let definition = self.configs.get(launch.config).task(&instance.pod, task)?;
                let is_kept_up = definition.goal == Goal::Running && self.configs.target.launches(&instance.pod, task);
                is_kept_up.then_some((task, launch, definition.essential))
            })
        };
        let whole_pod = lasting().filter(|(_, launch, _)| has_failed(launch)).map(|(.., essential)| essential).max()?;
        let tasks = lasting().filter(|(_, launch, _)| whole_pod || has_failed(launch));
        let purpose = if lasting().any(|(_, launch, _)| launch.given_up) { Purpose::Replace } else { Purpose::Restart };
        Some(Job { instance: id, tasks: tasks.map(|(task, ..)| task.clone()).collect(), purpose })
    }

    fn may_recover(&self, job: &Job) -> bool {
        let supersedes = |old: &Job| job.purpose == Purpose::Replace && old.purpose == Purpose::Restart;
        let under_way = self.agenda.overlapping(job).any(|(id, step)| {
            id.plan == RECOVERY && step.progress != Progress::Complete && !step.job().is_some_and(supersedes)
        });
        !under_way && !self.agenda.must_yield(self.agenda.next_phase(RECOVERY), job)
    }

    fn recovery_phase(&self, job: Job) -> Phase {
        let instance = &self.pods[job.instance];
        let (phase, step) = match &self.configs.target.pods[&instance.pod].replacement_phase {
            Some(phase) if job.purpose == Purpose::Replace => (phase.clone(), instance.name.clone()),
            _ => {
                let name = step_name(instance, &job.tasks);
                (name.clone(), name)
            }
        };
        Phase::new(phase, vec![Step::new(step, Action::Launch(job), false)], false)
    }
}

fn has_failed(launch: &Launch) -> bool {
    launch.given_up || launch.state.is_terminal() || matches!(launch.state, TaskState::Lost | TaskState::Unreachable)
}
