//! A definition's resources, cut into the pieces that are reserved one by one.

use smol_str::format_smolstr;

use super::config::{PodConfig, TaskConfig};
use crate::{Amount, Name, Resources, Size};

/// What one reservation holds: one kind of resource, or one volume.
pub(super) struct Need {
    pub(super) name: Name,
    pub(super) resources: Resources,
    /// Set for a volume.
    pub(super) path: Option<Name>,
}

pub(super) fn of_executor(pod: &PodConfig) -> Vec<Need> {
    let overhead = Resources { cpus: Amount::from_milli(100), disk: Amount::whole(256), ..Resources::new(0, 32) };
    split(&overhead, pod.all_volumes())
}

pub(super) fn of_task(task: &TaskConfig) -> Vec<Need> {
    split(&task.resources, task.all_volumes())
}

/// All that one instance reserves, or `None` if the sum overflows.
pub(super) fn total<'a>(pod: &PodConfig, tasks: impl Iterator<Item = &'a TaskConfig>) -> Option<Resources> {
    let mut needs = of_executor(pod).into_iter().chain(tasks.flat_map(of_task));
    needs.try_fold(Resources::default(), |sum, need| sum.checked_add(&need.resources))
}

fn split<'a>(all: &Resources, volumes: impl Iterator<Item = (&'a str, Size)>) -> Vec<Need> {
    let none = Resources::default;
    let common = [
        ("cpus", Resources { cpus: all.cpus, ..none() }),
        ("mem", Resources { mem: all.mem, ..none() }),
        ("disk", Resources { disk: all.disk, ..none() }),
        ("gpus", Resources { gpus: all.gpus, ..none() }),
        ("ports", Resources { ports: all.ports.clone(), ..none() }),
    ];
    let custom = all.custom.iter().map(|(name, amount)| {
        (format_smolstr!("custom-{name}"), Resources { custom: [(name.clone(), *amount)].into(), ..none() })
    });
    let plain = common.into_iter().map(|(name, resources)| (Name::new_static(name), resources)).chain(custom);
    let plain = plain.filter(|(_, resources)| !resources.is_empty());
    let volumes = volumes.enumerate().map(|(at, (path, size))| Need {
        name: format_smolstr!("volume{at}"),
        resources: Resources { disk: size.0, ..none() },
        path: Some(path.into()),
    });
    plain.map(|(name, resources)| Need { name, resources, path: None }).chain(volumes).collect()
}
