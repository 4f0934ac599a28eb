//! The Deployment controller: rolling updates, Recreate, and scaling in the middle of either.

use serde_json::{Value as Json, json};

use super::workloads::{TEMPLATE_HASH, hash_label, owner_reference};
use super::{Reference, State, Weight};
use crate::kubernetes::objects::{Fields, Key, Kind, scaled};

/// The Deployment's replicas when a ReplicaSet was last scaled, and the most pods that it then allowed.
const DESIRED: &str = "deployment.kubernetes.io/desired-replicas";
const MOST: &str = "deployment.kubernetes.io/max-replicas";

struct Set {
    key: Key,
    replicas: usize,
    available: usize,
    has_pods: bool,
    is_new: bool,
    /// The values of [`DESIRED`] and [`MOST`].
    scaled_for: [Option<usize>; 2],
}

struct Bounds {
    wanted: usize,
    surge: usize,
    unavailable: usize,
}

impl Bounds {
    fn of(spec: &Json) -> Self {
        let wanted = spec["replicas"].count_or(1);
        let bound = |key, rounds_up| {
            scaled(spec["strategy"]["rollingUpdate"].get(key).unwrap_or(&json!("25%")), wanted, rounds_up).unwrap_or(0)
        };
        let (surge, unavailable) = match (bound("maxSurge", true), bound("maxUnavailable", false)) {
            _ if spec["strategy"]["type"] == "Recreate" => (0, 0),
            (0, 0) => (0, 1),
            given => given,
        };
        Self { wanted, surge, unavailable: unavailable.min(wanted) }
    }

    fn annotations(&self) -> Json {
        json!({DESIRED: self.wanted.to_string(), MOST: (self.wanted + self.surge).to_string()})
    }
}

fn is_same_template(of_set: &Json, template: &Json) -> bool {
    let labels = of_set.labels().entries().filter(|(key, _)| *key != TEMPLATE_HASH);
    of_set["spec"] == template["spec"]
        && of_set["metadata"]["annotations"] == template["metadata"]["annotations"]
        && labels.eq(template.labels().entries())
}

impl State {
    /// Its ReplicaSets, oldest first.
    fn sets_of(&self, deployment: &Reference) -> Vec<Set> {
        let template = &self.store.at(deployment.0, &deployment.1)["spec"]["template"];
        let mut keys: Vec<_> =
            self.workloads[deployment].members.iter().map(|key| (Kind::ReplicaSet, key.clone())).collect();
        keys.sort_by_key(|set| {
            (
                self.store.at(set.0, &set.1)["metadata"]["creationTimestamp"].as_str().unwrap_or("~"),
                self.workloads[set].number,
            )
        });
        let mut has_new = false;
        let read = |set: Reference| {
            let (object, workload) = (self.store.at(set.0, &set.1), &self.workloads[&set]);
            let is_new = !has_new && is_same_template(&object["spec"]["template"], template);
            has_new |= is_new;
            let scaled_for = [DESIRED, MOST].map(|key| object["metadata"]["annotations"][key].text().parse().ok());
            let (replicas, has_pods) = (object["spec"]["replicas"].count_or(1), !workload.members.is_empty());
            Set { key: set.1, replicas, available: workload.available, has_pods, is_new, scaled_for }
        };
        keys.into_iter().map(read).collect()
    }

    pub(super) fn put_replica_set(&mut self, deployment: &Reference, hash: &str, replicas: usize, uid: &Json) {
        let object = self.store.at(deployment.0, &deployment.1);
        let [mut template, mut selector] = ["template", "selector"].map(|key| object["spec"][key].clone());
        template["metadata"]["labels"][TEMPLATE_HASH] = hash.into();
        selector["matchLabels"][TEMPLATE_HASH] = hash.into();
        let metadata = json!({
            "name": format!("{}-{hash}", object.name()), "namespace": object.namespace(), "uid": uid, "labels": template.labels(),
            "annotations": Bounds::of(&object["spec"]).annotations(), "ownerReferences": owner_reference(object),
        });
        let spec = json!({"replicas": replicas, "selector": selector, "template": template, "minReadySeconds": object["spec"]["minReadySeconds"]});
        // Only the rollout of a DaemonSet can be refused.
        let _ = self.apply_workload(Kind::ReplicaSet, json!({"metadata": metadata, "spec": spec}));
    }

    fn scale_set(&mut self, set: &Set, replicas: usize, bounds: &Bounds) {
        if set.replicas != replicas || (replicas > 0 && set.scaled_for[0] != Some(bounds.wanted)) {
            self.store.edit(Kind::ReplicaSet, &set.key, Weight::Routine, |object| {
                object["spec"]["replicas"] = replicas.into();
                crate::kubernetes::objects::merge(&mut object["metadata"]["annotations"], &bounds.annotations());
            });
            self.stale.insert((Kind::ReplicaSet, set.key.clone()));
        }
    }

    /// Takes one step. A ReplicaSet that it has scaled makes it stale again.
    pub(super) fn sync_deployment(&mut self, deployment: &Reference) {
        let spec = &self.store.at(deployment.0, &deployment.1)["spec"];
        let (sets, bounds, recreates) =
            (self.sets_of(deployment), Bounds::of(spec), spec["strategy"]["type"] == "Recreate");
        if spec["paused"] == true
            || sets.iter().any(|set| set.replicas > 0 && set.scaled_for[0].is_some_and(|it| it != bounds.wanted))
        {
            return self.scale_in_proportion(&sets, &bounds);
        }
        let (new, total) = (sets.iter().find(|set| set.is_new), sets.iter().map(|set| set.replicas).sum::<usize>());
        let old = || sets.iter().filter(|set| !set.is_new);
        if recreates && old().any(|set| set.replicas > 0 || set.has_pods) {
            return old().for_each(|set| self.scale_set(set, 0, &bounds));
        }
        let grown =
            |replicas: usize| bounds.wanted.min(replicas + (bounds.wanted + bounds.surge).saturating_sub(total));
        let Some(new) = new else {
            return self.put_replica_set(deployment, &hash_label(&spec["template"]), grown(0), &Json::Null);
        };
        if grown(new.replicas) != new.replicas {
            return self.scale_set(new, grown(new.replicas), &bounds);
        }
        let needed = bounds.wanted - bounds.unavailable;
        let mut unhealthy = total.saturating_sub(needed + new.replicas.saturating_sub(new.available));
        let mut spare =
            if unhealthy == 0 { 0 } else { sets.iter().map(|set| set.available).sum::<usize>().saturating_sub(needed) };
        let take = |budget: &mut usize, most: usize| std::mem::replace(budget, budget.saturating_sub(most)).min(most);
        for set in old() {
            let left = set.replicas - take(&mut unhealthy, set.replicas.saturating_sub(set.available));
            self.scale_set(set, left - take(&mut spare, left), &bounds);
        }
    }

    fn scale_in_proportion(&mut self, sets: &[Set], bounds: &Bounds) {
        let mut active: Vec<_> = sets.iter().filter(|set| set.replicas > 0).collect();
        let latest = sets.iter().find(|set| set.is_new).or(sets.last());
        if let (..=1, Some(only)) = (active.len(), active.first().copied().or(latest)) {
            return self.scale_set(only, bounds.wanted, bounds);
        }
        let allowed = if bounds.wanted == 0 { 0 } else { bounds.wanted + bounds.surge } as i64;
        let total: i64 = active.iter().map(|set| set.replicas as i64).sum();
        let mut left = allowed - total;
        if left > 0 {
            active.reverse();
        }
        active.sort_by_key(|set| std::cmp::Reverse(set.replicas));
        let is_growing = left > 0;
        let resized = |set: &&Set| {
            let before = set.scaled_for[1].filter(|most| *most > 0).map_or(total, |most| most as i64);
            let share = (set.replicas as f64 * allowed as f64 / before as f64).round() as i64 - set.replicas as i64;
            let change = if left == 0 {
                0
            } else if is_growing {
                share.min(left)
            } else {
                share.max(left)
            };
            left -= change;
            set.replicas as i64 + change
        };
        let mut sizes: Vec<_> = active.iter().map(resized).collect();
        sizes.first_mut().into_iter().for_each(|largest| *largest += left);
        active.into_iter().zip(sizes).for_each(|(set, size)| self.scale_set(set, size.max(0) as usize, bounds));
    }
}
