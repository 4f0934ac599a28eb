//! Disruption budgets, and the evictions that they guard.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::{Removal, State, Weight};
use crate::kubernetes::objects::matching::selects;
use crate::kubernetes::objects::{Fields, Key, Kind, scaled, task_name};
use crate::model::{Refusal, TaskState};

impl State {
    /// How many of a budget's pods are healthy, and how many must be; `None` if that cannot be worked out.
    fn health(&self, budget: &Json) -> (usize, Option<usize>) {
        let spec = &budget["spec"];
        let selected = self
            .store
            .within(Kind::Pod, budget.namespace())
            .filter(|(_, pod)| selects(&spec["selector"], pod.labels()));
        let pods: Vec<_> = selected.map(|(key, _)| &self.pods[key]).collect();
        let healthy = pods.iter().filter(|pod| pod.ready_since.is_some() && !pod.is_terminating).count();
        if spec["minAvailable"].is_number() {
            return (healthy, scaled(&spec["minAvailable"], 0, true));
        }
        let owners: BTreeSet<_> = pods.iter().filter_map(|pod| pod.owner.as_ref()).collect();
        let tops: BTreeSet<_> =
            owners.into_iter().map(|it| self.owner_of(self.store.at(it.0, &it.1)).unwrap_or(it.clone())).collect();
        let scale = |(kind, key): &(Kind, Key)| {
            (!matches!(kind, Kind::Job | Kind::DaemonSet))
                .then(|| self.store.at(*kind, key)["spec"]["replicas"].count_or(1))
        };
        let needed = |expected: usize| {
            scaled(&spec["maxUnavailable"], expected, true).map(|most| expected.saturating_sub(most)).or(scaled(
                &spec["minAvailable"],
                expected,
                true,
            ))
        };
        (healthy, tops.iter().map(scale).sum::<Option<usize>>().filter(|expected| *expected > 0).and_then(needed))
    }

    /// Writes into each budget what the scheduler reads before it preempts.
    pub(crate) fn update_budgets(&mut self) {
        for key in self.store.all(Kind::PodDisruptionBudget).map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            let budget = self.store.at(Kind::PodDisruptionBudget, &key);
            let (healthy, needed) = self.health(budget);
            let status = json!({"disruptionsAllowed": needed.map_or(0, |needed| healthy.saturating_sub(needed))});
            if budget["status"] != status {
                self.store
                    .edit(Kind::PodDisruptionBudget, &key, Weight::Significant, |budget| budget["status"] = status);
            }
        }
    }

    /// Deletes a pod as the eviction API does, if its budget allows.
    pub(crate) fn evict(&mut self, key: &Key) -> Result<(), Refusal> {
        let (Some(pod), object) = (self.pods.get(key), self.store.at(Kind::Pod, key)) else { return Ok(()) };
        let is_guarded = !pod.is_terminating
            && pod.launch.is_some_and(|task| self.cluster.tasks()[task].state == TaskState::Running);
        let budgets = self.store.within(Kind::PodDisruptionBudget, object.namespace());
        let budgets: Vec<_> =
            budgets.filter(|(_, it)| is_guarded && selects(&it["spec"]["selector"], object.labels())).collect();
        let cause = match budgets.as_slice() {
            [] => None,
            [(name, budget)] => {
                let (name, is_ready) = (Kind::PodDisruptionBudget.describe(name), pod.ready_since.is_some());
                match self.health(budget) {
                    _ if !is_ready && budget["spec"]["unhealthyPodEvictionPolicy"] == "AlwaysAllow" => None,
                    (healthy, Some(needed)) if healthy > needed || (!is_ready && healthy == needed && needed > 0) => {
                        None
                    }
                    (healthy, Some(needed)) => Some(format!("{name} needs {needed} healthy pods and has {healthy}")),
                    (_, None) => Some(format!("{name} allows no disruption, since it cannot count its pods' replicas")),
                }
            }
            _ => Some("it has more than one PodDisruptionBudget, which eviction does not support".into()),
        };
        match cause {
            Some(cause) => {
                return Err(Refusal::new("disruption-budget", format!("cannot evict {}: {cause}", task_name(key))));
            }
            None => self.delete_pod(key, Removal::Disruption),
        }
        Ok(())
    }
}
