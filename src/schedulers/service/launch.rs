//! Launches a step's tasks on an offer: where they were, or on a new footprint.

use std::sync::Arc;

use smol_str::format_smolstr;

use super::Service;
use super::agenda::StepId;
use super::config::TaskConfig;
use super::draft::Draft;
use super::footprint::{Footprint, ReservationState, Tenant};
use super::needs;
use super::offered::Offered;
use super::plan::{Followed, Job, Progress, Purpose};
use super::pods::{InstanceId, Launch, Record};
use super::store::ConfigId;
use crate::{Driver, Executor, Name, Operation, Resources, Task, TaskState};

impl Service {
    /// The footprint that an instance is bound to. One that was never confirmed binds it to nothing.
    pub(super) fn home(&self, instance: InstanceId) -> Option<&Footprint> {
        self.ledger.get(self.pods[instance].footprint()?).filter(|footprint| footprint.is_confirmed())
    }

    /// Whether an instance is to take a new footprint.
    pub(super) fn is_homeless(&self, instance: InstanceId) -> bool {
        self.home(instance).is_none() && self.pods[instance].active_tasks().next().is_none()
    }

    /// What a new footprint for this job takes.
    pub(super) fn size(&self, job: &Job) -> Option<Resources> {
        needs::total(&self.configs.target.pods[&self.pods[job.instance].pod], self.definitions(job).map(|each| each.2))
    }

    /// Every task of the job's pod, with the configuration that it would be launched under.
    fn definitions(&self, job: &Job) -> impl Iterator<Item = (&Name, ConfigId, &TaskConfig)> {
        let instance = &self.pods[job.instance];
        let recovers = job.purpose != Purpose::Deploy;
        self.configs.target.pods[&instance.pod].tasks.iter().map(move |(task, target)| {
            let kept = instance.launch(task).filter(|_| recovers).and_then(|launch| {
                Some((task, launch.config, self.configs.get(launch.config).task(&instance.pod, task)?))
            });
            kept.unwrap_or((task, self.configs.target_id, target))
        })
    }

    /// Stores the launch and returns its operations, if the offer fits the step. Placement is the caller's to check.
    pub(super) fn launch(&mut self, id: StepId, offered: &Offered, driver: &mut dyn Driver) -> Option<Vec<Operation>> {
        let job = self.agenda.prepared_job(id)?;
        let Draft { footprint, operations, .. } = self.draft(job, offered)?;
        let job = job.clone();
        self.record_launch(id, &job, footprint, offered, driver);
        if job.purpose == Purpose::Deploy {
            self.agenda.drop_recoveries(&job, |step| step.progress != Progress::Complete);
        }
        self.agenda.set_progress(id, Progress::Starting);
        self.touch(job.instance);
        Some(operations)
    }

    fn draft<'a>(&self, job: &Job, offered: &'a Offered) -> Option<Draft<'a>> {
        let instance = &self.pods[job.instance];
        let number = self.head.next_launch();
        let home = self.home(job.instance);
        let joins = home.is_some_and(|home| offered.offer.executors.contains(&home.executor))
            && instance.active_tasks().any(|task| !job.tasks.contains(task));
        let footprint = match home {
            Some(home) => self.is_on_offer(home, job, joins, offered).then(|| home.clone())?,
            None => self.is_homeless(job.instance).then(|| Footprint::new(number, offered.offer.agent.clone()))?,
        };
        let mut draft = Draft::new(offered, footprint);
        let overhead = needs::of_executor(&self.configs.target.pods[&instance.pod]);
        let resources = if joins {
            draft.held(&instance.name, overhead)
        } else {
            draft.footprint.executor = format_smolstr!("{}__{}__{number}", self.id_prefix, instance.name);
            draft.provide(&instance.name, None, overhead)?
        };
        let executor = Arc::new(Executor::new(draft.footprint.executor.clone(), resources));
        for (task, _, definition) in self.definitions(job) {
            let launches = job.tasks.contains(task);
            if !launches && home.is_some() {
                continue;
            }
            let name = instance.task_name(task);
            let resources = draft.provide(&name, Some(task), needs::of_task(definition))?;
            if launches {
                let id = format_smolstr!("{}__{name}__{number}", self.id_prefix);
                draft.footprint.tenants.retain(|tenant| tenant.task != *task);
                draft.footprint.tenants.push(Tenant { task: task.clone(), id: id.clone(), ended: false });
                let mut member = Task::new(name, offered.offer.agent.clone(), resources).with_id(id);
                (member.env, member.readiness_check) = (definition.env.clone(), definition.readiness_check);
                draft.operations.push(Operation::LaunchGroup { executor: executor.clone(), tasks: vec![member] });
            }
        }
        Some(draft)
    }

    /// Whether the offer has all that the job is known to hold, and nothing else of the job's can be in use.
    fn is_on_offer(&self, home: &Footprint, job: &Job, joins: bool, offered: &Offered) -> bool {
        let is_active = |task| self.pods[job.instance].active_tasks().any(|active| active == task);
        let mut needed =
            home.claims.iter().filter(|claim| claim.task.as_ref().map_or(!joins, |task| job.tasks.contains(task)));
        home.agent == offered.offer.agent
            && needed.all(|claim| {
                let may_not_exist =
                    claim.state != ReservationState::Held && !claim.task.as_ref().is_some_and(is_active);
                may_not_exist || offered.lot(&claim.id).is_some()
            })
    }

    fn record_launch(
        &mut self,
        id: StepId,
        job: &Job,
        footprint: Footprint,
        offered: &Offered,
        driver: &mut dyn Driver,
    ) {
        if self.pods[job.instance].footprint() != Some(footprint.id) {
            self.give_up(job.instance, driver);
        }
        let old = self.pods[job.instance].launches().map(|(task, launch)| (task.clone(), launch.clone()));
        let instance = &self.pods[job.instance];
        let mut record = Record {
            pod: instance.pod.clone(),
            index: instance.index,
            agent: footprint.agent.clone(),
            attributes: offered.offer.attributes.clone(),
            footprint: footprint.id,
            given_up: false,
            tasks: footprint.claims.iter().filter_map(|claim| Some((claim.task.clone()?, None))).collect(),
        };
        record.tasks.extend(old.map(|(task, launch)| (task, Some(launch))));
        let mut followed = Vec::new();
        for (task, config, definition) in self.definitions(job).filter(|(task, ..)| job.tasks.contains(task)) {
            let Some(Tenant { id, .. }) = footprint.tenants.iter().find(|tenant| tenant.task == *task) else {
                continue;
            };
            let (agent, executor, state) = (footprint.agent.clone(), footprint.executor.clone(), TaskState::Staging);
            let launch = Launch { id: id.clone(), agent, executor, config, state, ready: false, given_up: false };
            followed.push((
                launch.target(),
                Followed { id: id.clone(), goal: definition.goal, progress: Progress::Starting },
            ));
            record.tasks.insert(task.clone(), Some(launch));
        }
        self.head.count_launch(driver);
        footprint.save(driver);
        self.ledger.put(footprint);
        self.pods.take_record(job.instance);
        self.pods.put_record(job.instance, record);
        self.pods[job.instance].save(driver);
        let (targets, followed): (Vec<_>, _) = followed.into_iter().unzip();
        self.reconciler.watch(targets, driver.now());
        if let Some(step) = self.agenda.get_mut(id) {
            step.launched = followed;
        }
    }
}
