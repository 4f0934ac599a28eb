//! The kinds of object that are imitated.

use k8s_openapi::Resource;
use k8s_openapi::api::{apps, batch, core, node, policy, scheduling, storage};
use serde_json::Value as Json;

use crate::spec::{Diagnostic, Node};

macro_rules! kinds {
    ($($kind:ident in $group:ident, $namespaced:literal, $short:literal;)*) => {
        /// In the order in which they are applied: what others refer to comes first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Kind {
            $($kind),*
        }

        impl Kind {
            pub(crate) const ALL: [Self; [$($short),*].len()] = [$(Self::$kind),*];

            /// Its `apiVersion`, its `kind`, its name in a URL, kubectl's short name, and whether it has namespaces.
            fn row(self) -> (&'static str, &'static str, &'static str, &'static str, bool) {
                match self {
                    $(Self::$kind => {
                        use $group::v1::$kind as Typed;
                        (Typed::API_VERSION, Typed::KIND, Typed::URL_PATH_SEGMENT, $short, $namespaced)
                    })*
                }
            }

            /// Checks every field's name and type, and gives the object as the API would serve it.
            pub(crate) fn read(self, node: &Node) -> Result<Json, Diagnostic> {
                let json = match self {
                    $(Self::$kind => serde_json::to_value(node.parse::<$group::v1::$kind>()?)),*
                };
                json.map_err(|error| node.error(error.to_string()))
            }
        }
    };
}

kinds! {
    Namespace in core, false, "ns";
    PriorityClass in scheduling, false, "pc";
    RuntimeClass in node, false, "";
    StorageClass in storage, false, "sc";
    CSIDriver in storage, false, "";
    CSINode in storage, false, "";
    CSIStorageCapacity in storage, true, "";
    LimitRange in core, true, "limits";
    Node in core, false, "no";
    PersistentVolume in core, false, "pv";
    PersistentVolumeClaim in core, true, "pvc";
    Service in core, true, "svc";
    PodDisruptionBudget in policy, true, "pdb";
    DaemonSet in apps, true, "ds";
    StatefulSet in apps, true, "sts";
    Deployment in apps, true, "deploy";
    ReplicaSet in apps, true, "rs";
    Job in batch, true, "";
    Pod in core, true, "po";
}

impl Kind {
    pub(crate) fn api_version(self) -> &'static str {
        self.row().0
    }

    pub(crate) fn name(self) -> &'static str {
        self.row().1
    }

    /// Its name in a URL.
    pub(crate) fn resource(self) -> &'static str {
        self.row().2
    }

    pub(crate) fn is_namespaced(self) -> bool {
        self.row().4
    }

    /// Reads a kind as kubectl does: in any case, in the plural, short, or with its group.
    pub(crate) fn named(word: &str) -> Option<Self> {
        let word = word.split('.').next().filter(|word| !word.is_empty())?;
        let is_named =
            |kind: &Self| [kind.name(), kind.resource(), kind.row().3].iter().any(|it| it.eq_ignore_ascii_case(word));
        Self::ALL.into_iter().find(is_named)
    }

    /// Whether it makes pods from a template.
    pub(crate) fn is_workload(self) -> bool {
        (Self::DaemonSet..=Self::Job).contains(&self)
    }

    /// An object as a spec names it.
    pub(crate) fn describe(self, key: &str) -> String {
        format!("{}/{}", self.name().to_lowercase(), super::task_name(key))
    }
}
