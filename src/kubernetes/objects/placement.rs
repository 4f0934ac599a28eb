//! Which fields of a manifest bear on what runs where, and so are edited by `mutate`.

use super::Kind;
use crate::spec::IsEditable;

/// These, with all that is under them, in a pod or in what makes pods.
const OF_PODS: [&str; 20] = [
    "affinity",
    "completions",
    "hostPort",
    "limits",
    "minReadySeconds",
    "nodeName",
    "nodeSelector",
    "parallelism",
    "podManagementPolicy",
    "preemptionPolicy",
    "priorityClassName",
    "replicas",
    "requests",
    "runtimeClassName",
    "schedulerName",
    "schedulingGates",
    "strategy",
    "tolerations",
    "topologySpreadConstraints",
    "updateStrategy",
];

pub(super) fn fields_of(kind: Kind) -> IsEditable {
    if kind == Kind::Pod || kind.is_workload() {
        |keys| keys[0] == "spec" && keys.iter().any(|key| OF_PODS.contains(key))
    } else if kind == Kind::Node {
        |keys| {
            matches!(
                keys,
                ["metadata", "labels", _] | ["spec", "taints" | "unschedulable", ..] | ["status", "allocatable", _]
            )
        }
    } else {
        |keys| {
            matches!(
                keys,
                ["value" | "globalDefault" | "preemptionPolicy" | "volumeBindingMode"]
                    | ["allowedTopologies" | "scheduling" | "overhead", ..]
                    | ["spec", "minAvailable" | "maxUnavailable" | "limits" | "nodeAffinity" | "storageClassName", ..]
            )
        }
    }
}
