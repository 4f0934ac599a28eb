//! Builds the accept for a node's placements, and gives back what ended tasks had reserved.

use std::sync::Arc;
use std::time::Duration;

use super::Capacity;
use super::nodes::NodeId;
use super::placement::Visit;
use super::work::TaskId;
use crate::{Driver, Lot, Name, Operation, Pool, Reservation, Resources, Task, Volume};

const ROLE: &str = "test";

/// The label that ties a reservation to one launch. With it, an offer alone shows what is to be released.
const OWNER: &str = "capacity-task";

impl Capacity {
    /// The id of a task's current launch: `db#7`, and `db#7.1` if the first never reached its agent.
    pub(super) fn launch_id(&self, task: TaskId) -> Name {
        let work = &self.tasks[task];
        // A master takes fewer ids than a spec takes names.
        let fit = work.name.len() <= 200 && !work.name.contains(|c: char| c.is_control() || c == '/' || c == '\\');
        let stem = if fit { &work.name } else { "task" };
        match work.attempt {
            0 => Name::from_iter([stem, "#", itoa::Buffer::new().format(task)]),
            attempt => format!("{stem}#{task}.{attempt}").into(),
        }
    }

    /// The task whose current launch has this id.
    pub(super) fn task_of(&self, id: &str) -> Option<TaskId> {
        let (_, numbers) = id.rsplit_once('#')?;
        let (task, attempt) = numbers.split_once('.').unwrap_or((numbers, "0"));
        let task: TaskId = task.parse().ok()?;
        (self.tasks.get(task)?.attempt == attempt.parse::<u32>().ok()?).then_some(task)
    }

    /// The reserved resources in a node's held offers whose launch is over.
    pub(super) fn abandoned(&self, node: NodeId) -> impl Iterator<Item = &Lot> {
        self.nodes.all[node].offers.iter().flat_map(|held| held.resources.lots()).filter(|lot| {
            let owner = lot.reservation.as_ref().and_then(|reservation| reservation.labels.get(OWNER));
            owner.is_some_and(|id| self.task_of(id).is_none_or(|task| !self.tasks[task].phase.is_launched()))
        })
    }

    /// Uses a node's held offers if there is anything to launch or release, and says whether there was.
    pub(super) fn accept(&mut self, visit: &Visit, refuse: Option<Duration>, driver: &mut dyn Driver) -> bool {
        let abandoned = || self.abandoned(visit.node);
        let destroy: Vec<_> = abandoned().filter(|lot| lot.volume.is_some()).cloned().collect();
        let unreserve: Vec<_> = abandoned().map(Lot::without_volume).collect::<Pool>().into_iter().collect();
        if unreserve.is_empty() && visit.placed.is_empty() {
            return false;
        }
        let (mut reserve, mut create) = (Vec::new(), Vec::new());
        let mut tasks = Vec::with_capacity(visit.placed.len());
        for &(id, admitted_earlier) in &visit.placed {
            let (batch, launch_id) = (self.batch(id), self.launch_id(id));
            let resources = if batch.reserve {
                let mut size = self.shapes[batch.shape].clone();
                let reservation = Arc::new(Reservation::new(ROLE).with_label(OWNER, launch_id.clone()));
                reserve.push(Lot::reserved(size.clone(), reservation.clone()));
                size.disk -= batch.volume;
                let disk = Resources { disk: batch.volume, ..Resources::default() };
                let volume =
                    Lot::reserved(disk, reservation.clone()).with_volume(Volume::new(launch_id.clone(), "data"));
                create.extend((!batch.volume.is_zero()).then(|| volume.clone()));
                Pool::from_iter([Lot::reserved(size, reservation), volume])
            } else {
                batch.unreserved.clone()
            };
            let agent = self.nodes.all[visit.node].name.clone();
            let mut task = Task::new(self.tasks[id].name.clone(), agent, resources).with_id(launch_id);
            task.env = batch.env.clone();
            task.queue = Some(self.tree[self.app_of(id).queue].path.clone());
            task.admitted_earlier = admitted_earlier;
            tasks.push(task);
        }
        let unless_empty = |make: fn(Vec<Lot>) -> Operation, lots: Vec<Lot>| (!lots.is_empty()).then(|| make(lots));
        let operations = [
            unless_empty(Operation::Destroy, destroy),
            unless_empty(Operation::Unreserve, unreserve),
            unless_empty(Operation::Reserve, reserve),
            unless_empty(Operation::Create, create),
            (!tasks.is_empty()).then_some(Operation::Launch(tasks)),
        ];
        driver.accept(self.take_offers(visit.node), operations.into_iter().flatten().collect(), refuse);
        self.await_word(visit.placed.iter().map(|(task, _)| *task), driver);
        true
    }
}
