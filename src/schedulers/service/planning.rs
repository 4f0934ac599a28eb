//! Builds the plans from the configuration and the store.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use smol_str::format_smolstr;

use super::Service;
use super::agenda::{Agenda, DEPLOY};
use super::config::{Goal, PhaseConfig, PlanConfig, Strategy};
use super::footprint::Footprint;
use super::plan::{Action, Job, Phase, Progress, Purpose, Step};
use super::pods::{Instance, InstanceId};
use crate::{Name, Refusal, TaskState};

impl Service {
    pub(super) fn service_plans(&self, objections: Vec<Refusal>) -> Agenda {
        let target = &self.configs.target;
        let update = target.plans.get("update").filter(|_| self.head.deployed);
        let deploy = match update.or(target.plans.get("deploy")) {
            Some(declared) => self.launch_phases(declared),
            None => self.launch_phases(&target.default_plan()),
        };
        let decommission = Some(self.decommission_phases()).filter(|phases| !phases.is_empty());
        let mut agenda = Agenda::default();
        let own = [("deploy", deploy), ("recovery", Vec::new())];
        for (name, phases) in own.into_iter().chain(decommission.map(|phases| ("decommission", phases))) {
            let plan = agenda.add_plan(name, phases);
            agenda.start(plan);
        }
        agenda.plans[DEPLOY].errors = objections.into_iter().map(|objection| objection.message).collect();
        for (name, plan) in target.plans.iter().filter(|(name, _)| *name != "deploy" && *name != "update") {
            agenda.add_plan(name, self.launch_phases(plan));
        }
        agenda
    }

    pub(super) fn uninstall_plan(&self) -> Agenda {
        let kills = self.pods.iter().flat_map(|(id, instance)| kill_steps(id, instance, false));
        let mut phases = vec![Phase::new("kill-tasks".into(), kills.collect(), false)];
        let mut by_agent = BTreeMap::<_, Vec<_>>::new();
        for footprint in self.ledger.iter() {
            by_agent.entry(&footprint.agent).or_default().extend(unreserve_steps(footprint, false));
        }
        for (agent, steps) in by_agent {
            phases.push(Phase::new(format_smolstr!("unreserve-resources-{agent}"), steps, false));
        }
        let deregister = Step::new("deregister".into(), Action::Deregister, false);
        phases.push(Phase::new("deregister-service".into(), vec![deregister], true));
        let mut agenda = Agenda::default();
        let plan = agenda.add_plan("deploy", phases);
        agenda.start(plan);
        agenda
    }

    fn launch_phases(&self, plan: &PlanConfig) -> Vec<Phase> {
        let waits = plan.strategy == Strategy::Serial;
        plan.phases.iter().map(|(name, phase)| Phase::new(name.clone(), self.launch_steps(phase), waits)).collect()
    }

    fn launch_steps(&self, phase: &PhaseConfig) -> Vec<Step> {
        let pod = &self.configs.target.pods[&phase.pod];
        let groups = phase.groups(pod);
        let Some(first) = self.pods.named(&format_smolstr!("{}-0", phase.pod)) else { return Vec::new() };
        let mut steps = Vec::new();
        for id in (first..).take(pod.count as usize) {
            let instance = &self.pods[id];
            for (at, tasks) in groups.iter().enumerate() {
                let job = Job { instance: id, tasks: tasks.clone(), purpose: Purpose::Deploy };
                let follows = at > 0 || phase.strategy == Strategy::Serial;
                let mut step = Step::new(step_name(instance, tasks), Action::Launch(job), follows);
                if tasks.iter().all(|task| self.is_deployed(instance, task, pod.tasks[task].goal)) {
                    step.progress = Progress::Complete;
                }
                steps.push(step);
            }
        }
        steps
    }

    /// Whether a stored task has met its goal, or is left to recovery.
    fn is_deployed(&self, instance: &Instance, task: &str, goal: Goal) -> bool {
        let Some(launch) = instance.launch(task) else { return false };
        let on_target = launch.config == self.configs.target_id;
        match goal {
            Goal::Running => launch.given_up || (launch.state == TaskState::Running && launch.ready && on_target),
            Goal::Finish => launch.state == TaskState::Finished && on_target,
            Goal::Once => launch.state == TaskState::Finished,
        }
    }

    fn decommission_phases(&self) -> Vec<Phase> {
        let mut leaving: Vec<_> = self.pods.iter().filter(|(_, instance)| instance.leaving).collect();
        let position = |pod| self.configs.target.pods.get_index_of(pod).unwrap_or(usize::MAX);
        leaving.sort_by_key(|&(_, instance)| Reverse((position(&instance.pod), &instance.pod, instance.index)));
        let phase = |(id, instance): (InstanceId, &Instance)| {
            let footprint = instance.record.as_ref().and_then(|record| self.ledger.get(record.footprint));
            let unreserve = footprint.into_iter().flat_map(|footprint| unreserve_steps(footprint, true));
            let erase = instance.stored_tasks().map(|task| {
                Step::new(format_smolstr!("erase-{}", instance.task_name(task)), Action::Erase(id, task.clone()), true)
            });
            let steps = kill_steps(id, instance, true).chain(unreserve).chain(erase);
            Phase::new(instance.name.clone(), steps.collect(), true)
        };
        leaving.into_iter().map(phase).collect()
    }
}

pub(super) fn step_name(instance: &Instance, tasks: &[Name]) -> Name {
    format_smolstr!("{}:[{}]", instance.name, tasks.join(", "))
}

fn kill_steps(id: InstanceId, instance: &Instance, serial: bool) -> impl Iterator<Item = Step> {
    instance.stored_tasks().map(move |task| {
        Step::new(format_smolstr!("kill-{}", instance.task_name(task)), Action::Kill(id, task.clone()), serial)
    })
}

fn unreserve_steps(footprint: &Footprint, serial: bool) -> impl Iterator<Item = Step> {
    let ids = footprint.claims.iter().map(|claim| &claim.id);
    ids.map(move |id| Step::new(format_smolstr!("unreserve-{id}"), Action::Unreserve(id.clone()), serial))
}
