//! Why a task has not been launched, worked out only when a spec or a failure asks.

use super::Service;
use super::agenda::DEPLOY;
use super::plan::{Job, Progress};

impl Service {
    pub(super) fn why(&self, name: &str) -> Option<String> {
        let mut splits = name.match_indices('-').map(|(at, _)| (&name[..at], &name[at + 1..]));
        let (instance, task) = splits.find_map(|(instance, task)| Some((self.pods.named(instance)?, task)))?;
        let steps = self.agenda.steps_of(instance).iter().filter_map(|id| Some((*id, self.agenda.get(*id)?)));
        let steps = steps
            .filter_map(|(id, step)| Some((id, step, step.job().filter(|job| job.tasks.iter().any(|it| it == task))?)));
        let Some((id, step, job)) = steps.min_by_key(|(_, step, _)| !step.is_candidate) else {
            let cause = self.agenda.plans[DEPLOY]
                .errors
                .first()
                .map(|error| format!("the configuration was rejected: {error}"));
            return Some(cause.unwrap_or("no plan has a step that launches it".into()));
        };
        let plan = &self.agenda.plans[id.plan];
        Some(match step.progress {
            _ if !plan.started => format!("the plan {} has not been started", plan.name),
            Progress::Pending if !step.is_candidate => {
                format!("the plan {} has earlier steps that are not complete", plan.name)
            }
            Progress::Pending if !self.agenda.may_act(id) => "another plan is working on its pod".into(),
            Progress::Pending | Progress::Prepared if !self.reconciler.is_done() => {
                "reconciliation has not ended".into()
            }
            Progress::Pending | Progress::Prepared => self.offer_awaited(job),
            _ => "it was sent for launch, and no word of that has come".into(),
        })
    }

    fn offer_awaited(&self, job: &Job) -> String {
        if let Some(home) = self.home(job.instance) {
            return format!("it waits for an offer of its pod's reservations on {}", home.agent);
        }
        let (size, pod) = (self.size(job).unwrap_or_default(), &self.pods[job.instance].pod);
        let rule = self.configs.target.pods[pod].placement.as_ref().map(|rule| {
            format!(
                ", at a place that the rule `{rule}` allows (places full: {})",
                self.pods.placement.full_places(pod)
            )
        });
        format!("no offer has had {size} unreserved{}", rule.unwrap_or_default())
    }
}
