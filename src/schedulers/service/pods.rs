//! The instances of the pods, each with its stored record.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use smol_str::format_smolstr;

use super::config::Goal;
use super::ledger::FootprintId;
use super::placement::Placement;
use super::store::{self, ConfigId, Configs, PODS};
use crate::schedulers::records;
use crate::{Driver, Labels, Name, Refusal, TaskRef, TaskState};

pub(super) type InstanceId = usize;

pub(super) struct Instance {
    pub(super) name: Name,
    pub(super) pod: Name,
    pub(super) index: u32,
    /// The target has no place for it, so it is due for decommission.
    pub(super) leaving: bool,
    pub(super) record: Option<Record>,
}

/// What is stored of an instance from its first launch on.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) pod: Name,
    pub(super) index: u32,
    pub(super) agent: Name,
    pub(super) attributes: Labels,
    pub(super) footprint: FootprintId,
    /// It has failed for good or is on its way out: its footprint is to be released.
    pub(super) given_up: bool,
    /// Each task's latest launch; `None` if it has only been reserved for.
    pub(super) tasks: IndexMap<Name, Option<Launch>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Launch {
    pub(super) id: Name,
    pub(super) agent: Name,
    pub(super) executor: Name,
    pub(super) config: ConfigId,
    pub(super) state: TaskState,
    pub(super) ready: bool,
    /// It was launched on a footprint that has been given up since.
    pub(super) given_up: bool,
}

impl Launch {
    pub(super) fn target(&self) -> TaskRef {
        TaskRef { task: self.id.clone(), agent: Some(self.agent.clone()) }
    }
}

impl Instance {
    pub(super) fn launch(&self, task: &str) -> Option<&Launch> {
        self.record.as_ref()?.tasks.get(task)?.as_ref()
    }

    pub(super) fn launch_mut(&mut self, task: &str) -> Option<&mut Launch> {
        self.record.as_mut()?.tasks.get_mut(task)?.as_mut()
    }

    pub(super) fn launches(&self) -> impl Iterator<Item = (&Name, &Launch)> {
        let tasks = self.record.iter().flat_map(|record| &record.tasks);
        tasks.filter_map(|(task, launch)| Some((task, launch.as_ref()?)))
    }

    /// The tasks that are thought to hold resources of its present footprint.
    pub(super) fn active_tasks(&self) -> impl Iterator<Item = &Name> {
        self.launches().filter(|(_, launch)| launch.state.is_active() && !launch.given_up).map(|(task, _)| task)
    }

    pub(super) fn stored_tasks(&self) -> impl Iterator<Item = &Name> {
        self.record.iter().flat_map(|record| record.tasks.keys())
    }

    pub(super) fn footprint(&self) -> Option<FootprintId> {
        self.record.as_ref().filter(|record| !record.given_up).map(|record| record.footprint)
    }

    pub(super) fn task_name(&self, task: &str) -> Name {
        format_smolstr!("{}-{task}", self.name)
    }

    pub(super) fn save(&self, driver: &mut dyn Driver) {
        let key = store::key(PODS, &self.name);
        match &self.record {
            Some(record) => records::write(driver, &key, record),
            None => driver.erase(&key),
        }
    }

    /// Moves to the target the tasks that need no restart for it, and says whether there were any.
    fn follow_target(&mut self, configs: &Configs) -> bool {
        let (Some(record), Some(pod)) = (&mut self.record, configs.target.pods.get(&self.pod)) else { return false };
        let mut moved = false;
        for (task, launch) in &mut record.tasks {
            let Some(launch) = launch.as_mut().filter(|launch| launch.config != configs.target_id) else { continue };
            let unchanged = configs.get(launch.config).pods.get(&self.pod).is_some_and(|old| old.runs_like(pod));
            let relaunched = launch.given_up && pod.tasks.get(task).is_some_and(|task| task.goal == Goal::Running);
            if unchanged || relaunched {
                launch.config = configs.target_id;
                moved = true;
            }
        }
        moved
    }
}

pub(super) struct Pods {
    instances: Vec<Instance>,
    by_name: HashMap<Name, InstanceId>,
    by_task_id: HashMap<Name, (InstanceId, Name)>,
    pub(super) placement: Placement,
}

impl Pods {
    /// The target's instances in order, and then those that only the store has.
    pub(super) fn load(configs: &mut Configs, driver: &mut dyn Driver) -> Result<Self, Refusal> {
        let mut pods = Self {
            instances: Vec::new(),
            by_name: HashMap::default(),
            by_task_id: HashMap::default(),
            placement: Placement::new(&configs.target),
        };
        for (pod, definition) in &configs.target.pods {
            for index in 0..definition.count {
                pods.add(pod, index, false);
            }
        }
        let mut used = BTreeSet::new();
        for record in store::read_all::<Record>(driver, PODS)? {
            let id = pods.add(&record.pod, record.index, true);
            pods.put_record(id, record);
            if pods[id].follow_target(configs) {
                pods[id].save(driver);
            }
            used.extend(pods[id].launches().map(|(_, launch)| launch.config));
        }
        configs.forget_all_but(&used, driver);
        Ok(pods)
    }

    fn add(&mut self, pod: &Name, index: u32, leaving: bool) -> InstanceId {
        *self.by_name.entry(format_smolstr!("{pod}-{index}")).or_insert_with_key(|name| {
            self.instances.push(Instance { name: name.clone(), pod: pod.clone(), index, leaving, record: None });
            self.instances.len() - 1
        })
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (InstanceId, &Instance)> {
        self.instances.iter().enumerate()
    }

    pub(super) fn named(&self, name: &str) -> Option<InstanceId> {
        self.by_name.get(name).copied()
    }

    /// The instance and task whose latest launch has this id.
    pub(super) fn find(&self, task_id: &str) -> Option<(InstanceId, Name)> {
        self.by_task_id.get(task_id).cloned()
    }

    /// Takes a record out of the indexes, to be changed and put back.
    pub(super) fn take_record(&mut self, id: InstanceId) -> Option<Record> {
        let record = self.instances[id].record.take()?;
        self.placement.remove(id, &record);
        for launch in record.tasks.values().flatten() {
            self.by_task_id.remove(&launch.id);
        }
        Some(record)
    }

    pub(super) fn put_record(&mut self, id: InstanceId, record: Record) {
        self.placement.add(id, &record);
        self.instances[id].record = Some(record);
        let launches = self.instances[id].launches();
        self.by_task_id.extend(launches.map(|(task, launch)| (launch.id.clone(), (id, task.clone()))));
    }

    pub(super) fn forget_all(&mut self) {
        for id in 0..self.instances.len() {
            self.take_record(id);
        }
    }

    pub(super) fn erase_task(&mut self, id: InstanceId, task: &str, driver: &mut dyn Driver) {
        let Some(mut record) = self.take_record(id) else { return };
        record.tasks.shift_remove(task);
        if !record.tasks.is_empty() {
            self.put_record(id, record);
        }
        self[id].save(driver);
    }
}

impl Index<InstanceId> for Pods {
    type Output = Instance;

    fn index(&self, id: InstanceId) -> &Instance {
        &self.instances[id]
    }
}

impl IndexMut<InstanceId> for Pods {
    fn index_mut(&mut self, id: InstanceId) -> &mut Instance {
        &mut self.instances[id]
    }
}
