//! The Job controller.

use std::time::Duration;

use serde_json::json;

use super::{Reference, Removal, State, Timer};
use crate::kubernetes::objects::Fields;

const FIRST_BACK_OFF: Duration = Duration::from_secs(10);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(600);

impl State {
    pub(super) fn note_job_failure(&mut self, job: &Reference) {
        let now = self.cluster.now();
        let job = self.workload(job);
        job.not_before = now + LONGEST_BACK_OFF.min(FIRST_BACK_OFF * (1 << job.failed.min(10)));
        job.failed += 1;
    }

    pub(super) fn sync_job(&mut self, job: &Reference) {
        let (object, now, counts) = (self.store.at(job.0, &job.1).clone(), self.cluster.now(), &self.workloads[job]);
        let spec = &object["spec"];
        let deadline =
            spec["activeDeadlineSeconds"].as_u64().map(|it| counts.created.saturating_add(Duration::from_secs(it)));
        let had_ended = object["status"]["conditions"]
            .items()
            .iter()
            .any(|it| it["status"] == "True" && (it["type"] == "Complete" || it["type"] == "Failed"));
        let is_over =
            had_ended || counts.failed > spec["backoffLimit"].count_or(6) || deadline.is_some_and(|it| it <= now);
        let (parallelism, active) = (spec["parallelism"].count_or(1), counts.active);
        let wanted = match spec["completions"].as_u64() {
            _ if is_over || spec["suspend"] == true => 0,
            Some(completions) => parallelism.min((completions as usize).saturating_sub(counts.succeeded)),
            // With no number to reach, the first success ends the making of pods.
            None if counts.succeeded > 0 => active,
            None => parallelism,
        };
        let awaits_removal = spec["podReplacementPolicy"] == "Failed" || !spec["podFailurePolicy"].is_null();
        let (missing, not_before) =
            (wanted.saturating_sub(if awaits_removal { counts.members.len() } else { active }), counts.not_before);
        let retry = (missing > 0 && not_before > now).then_some(not_before);
        self.timers.set(Timer::Job(job.1.clone()), retry.into_iter().chain(deadline.filter(|_| wanted > 0)).min());
        if active > wanted {
            // A Job that has failed does not scale its pods away: they stay in patterns, as `killed`.
            let removal = if is_over { Removal::Disruption } else { Removal::ForGood };
            self.in_order_of_deletion(job, None)[..active - wanted]
                .iter()
                .for_each(|pod| self.delete_pod(pod, removal));
        }
        let (name, uid) = (object.name(), &object["metadata"]["uid"]);
        let labels = json!({"job-name": name, "batch.kubernetes.io/job-name": name, "controller-uid": uid, "batch.kubernetes.io/controller-uid": uid});
        for _ in (0..missing).filter(|_| retry.is_none()) {
            let pod = self.next_name(object.namespace(), name);
            if !self.create_member(job, self.pod_from(job, &spec["template"], &pod, labels.clone())) {
                return self.give_back_name(object.namespace(), name);
            }
            self.workload(job).unreplaced.pop().into_iter().for_each(|replaced| self.cluster.retire(&replaced));
        }
    }
}
