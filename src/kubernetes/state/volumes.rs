//! Claims: binding them to volumes that exist, and provisioning others.

use serde_json::{Value as Json, json};

use super::workloads::owner_reference;
use super::{State, Weight};
use crate::kubernetes::objects::Kind::{PersistentVolume, PersistentVolumeClaim, StorageClass};
use crate::kubernetes::objects::matching::selects;
use crate::kubernetes::objects::quantity::amount;
use crate::kubernetes::objects::{Fields, Key, Kind, key, merge, task_name};

const ZONE: &str = "topology.kubernetes.io/zone";

fn is_meant_for(volume: &Json, claim: &Json) -> bool {
    let reference = &volume["spec"]["claimRef"];
    reference["name"] == claim.name()
        && reference["namespace"] == claim.namespace()
        && volume["status"]["phase"] != "Released"
}

fn could_serve(volume: &Json, claim: &Json) -> bool {
    let (has, wants) = (&volume["spec"], &claim["spec"]);
    has["claimRef"].is_null()
        && ["storageClassName", "volumeMode"].iter().all(|field| has[field].text() == wants[field].text())
        && amount(&has["capacity"]["storage"]) >= amount(&wants["resources"]["requests"]["storage"])
        && wants["accessModes"].items().iter().all(|mode| has["accessModes"].items().contains(mode))
        && (wants["selector"].is_null() || selects(&wants["selector"], volume.labels()))
}

/// The name of each claim that a pod's own ephemeral volumes need, with its template.
fn ephemeral_claims(pod: &Json) -> impl Iterator<Item = (String, &Json)> {
    let volumes = pod["spec"]["volumes"].items().iter();
    volumes.filter_map(|it| {
        Some((format!("{}-{}", pod.name(), it["name"].text()), it.get("ephemeral")?.get("volumeClaimTemplate")?))
    })
}

impl State {
    pub(super) fn apply_storage(&mut self, kind: Kind, mut object: Json) {
        // What the controllers have written, such as a binding, outlasts an update.
        let mut whole = self.store.get(kind, &object.key()).cloned().unwrap_or_default();
        merge(&mut whole, &object);
        object = whole;
        if kind == StorageClass {
            object.or_set("volumeBindingMode", "Immediate");
        } else {
            object["spec"].or_set("volumeMode", "Filesystem");
            object["status"].or_set("phase", if kind == PersistentVolume { "Available" } else { "Pending" });
        }
        self.store.put(kind, object);
        self.are_claims_stale = true;
    }

    pub(super) fn bind_claims(&mut self) {
        if std::mem::take(&mut self.are_claims_stale) {
            let unbound =
                self.store.all(PersistentVolumeClaim).filter(|(_, claim)| claim["status"]["phase"] != "Bound");
            unbound.map(|(key, _)| key.clone()).collect::<Vec<_>>().iter().for_each(|claim| self.bind_claim(claim));
        }
    }

    pub(super) fn bind_claim(&mut self, key: &Key) {
        let is_default =
            |class: &&Json| class["metadata"]["annotations"]["storageclass.kubernetes.io/is-default-class"] == "true";
        let default =
            self.store.all(StorageClass).map(|(_, class)| class).find(is_default).map(|class| class.name().to_owned());
        if let Some(name) =
            default.filter(|_| self.store.at(PersistentVolumeClaim, key)["spec"]["storageClassName"].is_null())
        {
            self.store.edit(PersistentVolumeClaim, key, Weight::Significant, |claim| {
                claim["spec"]["storageClassName"] = name.into()
            });
        }
        let claim = self.store.at(PersistentVolumeClaim, key).clone();
        let class = self.store.at(StorageClass, claim["spec"]["storageClassName"].text()).clone();
        let (named, is_immediate) =
            (claim["spec"]["volumeName"].text(), class["volumeBindingMode"] != "WaitForFirstConsumer");
        let is_offered = |volume: &&Json| {
            let may_choose = if named.is_empty() { is_immediate } else { named == volume.name() };
            is_meant_for(volume, &claim) || (may_choose && could_serve(volume, &claim))
        };
        let volumes = self.store.all(PersistentVolume).map(|(_, volume)| volume).filter(is_offered);
        let best = volumes.min_by_key(|it| (!is_meant_for(it, &claim), amount(&it["spec"]["capacity"]["storage"])));
        let node = claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].as_str();
        let provisions =
            named.is_empty() && !["", "kubernetes.io/no-provisioner"].contains(&class["provisioner"].text());
        let volume = match best {
            Some(volume) => volume.key(),
            None if provisions && (is_immediate || node.is_some()) => self.provision(&claim, &class, node),
            None => return,
        };
        self.store.edit(PersistentVolume, &volume, Weight::Significant, |volume| {
            volume["spec"]["claimRef"] =
                json!({"name": claim.name(), "namespace": claim.namespace(), "uid": claim["metadata"]["uid"]});
            volume["status"]["phase"] = "Bound".into();
        });
        self.store.edit(PersistentVolumeClaim, key, Weight::Significant, |claim| {
            let annotations = json!({"pv.kubernetes.io/bind-completed": "yes"});
            merge(claim, &json!({"metadata": {"annotations": annotations}, "spec": {"volumeName": volume}, "status": {"phase": "Bound"}}));
        });
    }

    /// Makes a volume in the zone of the chosen node, or with none chosen, in the first zone that the class allows.
    fn provision(&mut self, claim: &Json, class: &Json, node: Option<&str>) -> Key {
        let mut terms = class["allowedTopologies"].items().iter().flat_map(|it| it["matchLabelExpressions"].items());
        let allowed = terms.find(|it| it["key"] == ZONE).map(|it| &it["values"][0]);
        let any = || self.store.all(Kind::Node).find_map(|(_, node)| node.labels().get(ZONE));
        let zone = node.map_or_else(|| allowed.or_else(any), |name| self.store.at(Kind::Node, name).labels().get(ZONE));
        let (name, wants) = (format!("pvc-{}", claim["metadata"]["uid"].text()), &claim["spec"]);
        let in_zone = |zone| json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}]}});
        let spec = json!({
            "capacity": wants["resources"]["requests"], "accessModes": wants["accessModes"], "volumeMode": wants["volumeMode"],
            "storageClassName": class.name(), "csi": {"driver": class["provisioner"], "volumeHandle": name}, "nodeAffinity": zone.map(in_zone),
        });
        self.store.put(PersistentVolume, json!({"metadata": {"name": name}, "spec": spec}))
    }

    pub(super) fn delete_claim(&mut self, key: &Key) -> Result<(), String> {
        let claim = self.store.at(PersistentVolumeClaim, key);
        let uses = |pod: &Json| {
            pod["spec"]["volumes"].items().iter().any(|it| it["persistentVolumeClaim"]["claimName"] == claim.name())
        };
        let mut bound =
            self.store.within(Kind::Pod, claim.namespace()).filter(|(_, pod)| !pod["spec"]["nodeName"].is_null());
        if let Some((pod, _)) = bound.find(|(_, pod)| uses(pod)) {
            return Err(format!("{} is in use by {}", PersistentVolumeClaim.describe(key), task_name(pod)));
        }
        drop(bound);
        self.release_claim(key);
        Ok(())
    }

    fn release_claim(&mut self, key: &Key) {
        let volume =
            self.store.remove(PersistentVolumeClaim, key).unwrap_or_default()["spec"]["volumeName"].text().into();
        self.store.edit(PersistentVolume, &volume, Weight::Significant, |volume| {
            volume["status"]["phase"] = "Released".into()
        });
    }

    pub(super) fn make_ephemeral_claims(&mut self, pod: &Key) {
        let pod = self.store.at(Kind::Pod, pod);
        let claim = |(name, template): (String, &Json)| json!({"metadata": {"name": name, "namespace": pod.namespace(), "ownerReferences": owner_reference(pod)}, "spec": template["spec"]});
        for claim in ephemeral_claims(pod).map(claim).collect::<Vec<_>>() {
            self.apply_storage(PersistentVolumeClaim, claim);
        }
    }

    pub(super) fn delete_ephemeral_claims(&mut self, pod: &Json) {
        ephemeral_claims(pod).for_each(|(name, _)| self.release_claim(&key(pod.namespace(), &name)));
    }
}
