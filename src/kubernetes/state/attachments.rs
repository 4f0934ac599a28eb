//! Volumes that only one node can mount. The scheduler takes no notice of that, and a pod on a second node cannot start.

use serde_json::Value as Json;

use super::State;
use crate::kubernetes::objects::{Fields, Key, Kind, key};

/// The sources of a volume that need no attaching.
const UNATTACHED: [&str; 3] = ["hostPath", "local", "nfs"];

impl State {
    /// A pod's claims whose volumes can be attached to one node only.
    fn exclusive_claims(&self, pod: &Json) -> Vec<Key> {
        let names =
            pod["spec"]["volumes"].items().iter().filter_map(|it| it["persistentVolumeClaim"]["claimName"].as_str());
        let is_exclusive = |claim: &Key| {
            let volume = self.store.at(Kind::PersistentVolumeClaim, claim)["spec"]["volumeName"].text();
            let volume = &self.store.at(Kind::PersistentVolume, volume)["spec"];
            let driver = self.store.at(Kind::CSIDriver, volume["csi"]["driver"].text());
            !volume.is_null()
                && !volume["accessModes"].items().iter().any(|mode| mode.text().ends_with("Many"))
                && UNATTACHED.iter().all(|source| volume[source].is_null())
                && driver["spec"]["attachRequired"] != false
        };
        names.map(|name| key(pod.namespace(), name)).filter(is_exclusive).collect()
    }

    pub(super) fn attach_volumes(&mut self, pod: &Key) {
        let claims = self.exclusive_claims(self.store.at(Kind::Pod, pod));
        claims.iter().for_each(|claim| self.claim_users.entry(claim.clone()).or_default().push(pod.clone()));
        if !claims.is_empty() {
            self.review_attachments(pod);
        }
    }

    /// Takes a pod that is gone.
    pub(super) fn detach_volumes(&mut self, pod: &Json) {
        let names =
            pod["spec"]["volumes"].items().iter().filter_map(|it| it["persistentVolumeClaim"]["claimName"].as_str());
        for claim in names.map(|name| key(pod.namespace(), name)) {
            self.claim_users.entry(claim).and_modify(|users| users.retain(|user| *user != pod.key()));
        }
        for claim in self.exclusive_claims(pod) {
            self.claim_users.get(&claim).cloned().iter().flatten().for_each(|user| self.review_attachments(user));
        }
    }

    fn review_attachments(&mut self, pod: &Key) {
        let claims = self.exclusive_claims(self.store.at(Kind::Pod, pod));
        let mut holders = claims.iter().filter_map(|claim| self.claim_users.get(claim)?.first());
        let is_held_elsewhere = holders.any(|holder| self.pods[holder].node != self.pods[pod].node);
        let starting = self.pods[pod].launch.filter(|task| self.cluster.tasks()[*task].running_since.is_none());
        starting.into_iter().for_each(|task| self.cluster.set_stalled(task, is_held_elsewhere));
    }
}
