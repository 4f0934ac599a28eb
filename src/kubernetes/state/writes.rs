//! What the scheduler writes to the API: bindings, conditions, preemptions and its choice of volumes.

use hyper::StatusCode;
use serde_json::Value as Json;

use super::{Removal, State, Weight};
use crate::cluster::{AgentState, Presence};
use crate::engine::{Invariant, Mutator};
use crate::kubernetes::objects::{Fields, Key, Kind, key, merge, quantity, task_name};
use crate::model::{Call, Name, Task};

pub(crate) enum Write {
    Bind {
        node: String,
    },
    /// A strategic merge patch or a merge patch.
    Patch(Json),
    Replace(Json),
    Delete,
}

/// Merges conditions by their type, and takes no notice of the directives of a strategic merge patch.
fn patch(object: &mut Json, mut patch: Json) {
    if let Some(status) = patch.get_mut("status").filter(|status| status.is_object()) {
        status.remove("$setElementOrder/conditions");
        for changed in status.remove("conditions").unwrap_or_default().items() {
            match object["status"]["conditions"]
                .as_array_mut()
                .into_iter()
                .flatten()
                .find(|it| it["type"] == changed["type"])
            {
                Some(known) => merge(known, changed),
                None => object["status"].append("conditions", changed.clone()),
            }
        }
    }
    merge(object, &patch);
}

impl State {
    pub(crate) fn write(&mut self, kind: Kind, object: &Key, write: Write) -> Result<(), StatusCode> {
        self.store.get(kind, object).ok_or(StatusCode::NOT_FOUND)?;
        // The scheduler would wait to see a write that was taken, so one that a mutant leaves out is turned down.
        let write = self.mutated(kind, object, write).ok_or(StatusCode::FORBIDDEN)?;
        match (kind, write) {
            (Kind::Pod, Write::Bind { node }) => return self.bind(object, &node),
            (Kind::Pod, Write::Delete) if self.is_live(object) => {
                self.transcript.log_call(Call::Kill(task_name(object).as_str().into()), &mut self.cluster);
                self.delete_pod(object, Removal::Disruption);
            }
            (Kind::Pod, Write::Delete) => {}
            (Kind::Pod, Write::Patch(changes)) if changes.is_object() => {
                self.store.edit(kind, object, Weight::Routine, |pod| patch(pod, changes))
            }
            (Kind::PersistentVolume | Kind::PersistentVolumeClaim, Write::Replace(new)) if new.key() == *object => {
                let reference = &new["spec"]["claimRef"];
                let claim = if kind == Kind::PersistentVolume {
                    key(reference["namespace"].text(), reference["name"].text())
                } else {
                    object.clone()
                };
                self.store.put(kind, new);
                // The scheduler is waiting for this, in the middle of its attempt.
                self.bind_claim(&claim);
            }
            _ => return Err(StatusCode::METHOD_NOT_ALLOWED),
        }
        Ok(())
    }

    /// The write as the active mutant would have made it, if at all.
    fn mutated(&mut self, kind: Kind, object: &Key, write: Write) -> Option<Write> {
        let Some(mutator) = self.transcript.mutator.as_mut().filter(|_| kind == Kind::Pod) else { return Some(write) };
        let (name, cluster) = (Name::from(task_name(object)), &self.cluster);
        let Write::Bind { node } = write else {
            return (!matches!(write, Write::Delete) || mutator.keeps_kill(&name, cluster)).then_some(write);
        };
        let find = || {
            let needs = quantity::to_resources(&quantity::of_pod(&self.store.get(kind, object)?["spec"], "requests"));
            let has_room = |(agent, host): &(&AgentState, &super::nodes::Host)| {
                agent.presence == Presence::Up && agent.info.total.without(&host.used).contains(&needs)
            };
            let nodes = cluster.agents().iter().zip(&self.hosts).take(Mutator::SAMPLE);
            nodes.filter(has_room).map(|(agent, _)| agent.info.name.clone()).find(|other| *other != node)
        };
        let other = mutator.other_agent(&name, find);
        if other.is_some() {
            // The scheduler must learn where the pod really is before it places the next.
            self.store.edit(kind, object, Weight::Significant, |_| {});
        }
        let node = other.map_or(node, Into::into);
        mutator.keeps_launch(&name, cluster).then_some(Write::Bind { node })
    }

    fn bind(&mut self, pod: &Key, node: &str) -> Result<(), StatusCode> {
        let name = task_name(pod);
        if self.pods[pod].launch.is_some() {
            let violation =
                Invariant::DuplicateTask.broken(format!("{name} was bound a second time"), "bind each pod once");
            self.transcript.note_violation(violation);
            return Err(StatusCode::CONFLICT);
        }
        let Some(agent) = self.node_named(node) else {
            let cause = format!("{name} was bound to {node}, which is not a node");
            self.transcript
                .note_violation(Invariant::InvalidOperation.broken(cause, "bind only to nodes that the API lists"));
            return Err(StatusCode::NOT_FOUND);
        };
        let task = self.place(pod, agent);
        self.cluster.note_launch(task);
        let (needs, used, total) = (
            self.cluster.tasks()[task].resources.total(),
            &self.hosts[agent].used,
            &self.cluster.agents()[agent].info.total,
        );
        // A configuration may tell the scheduler to ignore an extended resource.
        if ["cpus", "mem", "disk"].iter().any(|it| !needs.get(it).is_zero() && used.get(it) > total.get(it)) {
            let cause = format!("binding {name} took {node} to {used}, and it has {total}");
            let help = "a kubelet would refuse the pod: keep the NodeResourcesFit filter on";
            self.transcript.note_violation(Invariant::Overcommit.broken(cause, help));
        }
        self.transcript.log_call(Call::Launch(Box::new(Task::new(name, node, needs))), &mut self.cluster);
        Ok(())
    }
}
