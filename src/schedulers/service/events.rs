//! What the service does about each event.

use super::offered::released_by;
use super::pods::{Instance, InstanceId};
use super::{Service, demand, kills, reconcile};
use crate::{Agent, Driver, Event, Name, Scheduler, Status, TaskState};

impl Scheduler for Service {
    fn on_event(&mut self, event: &Event, driver: &mut dyn Driver) {
        match event {
            Event::Registered { framework, agents } => self.register(framework, agents, driver),
            Event::Disconnected | Event::Error(_) => self.kills.connected = false,
            _ if !self.kills.connected => {}
            Event::Offers(offers) => self.cycle(offers, driver),
            Event::Timer(name) if name == demand::TIMER => self.cycle(&[], driver),
            Event::Timer(name) if name == kills::TIMER => self.kills.repeat(driver),
            Event::Timer(name) if name == reconcile::TIMER => reconcile::ask_about_all(driver),
            Event::Status(status) => self.hear(status, driver),
            Event::OperationStatus { id, error: None, .. } => {
                released_by(id).into_iter().for_each(|claim| self.ledger.end_release(claim, driver));
                self.note_releases();
            }
            Event::AgentAdded(agent) => {
                self.ledger.set_reachable(&agent.name, true);
                self.evict_squatters(agent, driver);
                self.activity.wake(driver);
            }
            Event::AgentLost(agent) => self.ledger.set_reachable(agent, false),
            // Every offer is answered at once, so a rescinded one is never still in hand.
            _ => {}
        }
    }
}

impl Service {
    fn register(&mut self, framework: &Name, agents: &[Agent], driver: &mut dyn Driver) {
        self.framework = framework.clone();
        self.kills.connected = true;
        self.kills.repeat(driver);
        self.ledger.register(agents);
        agents.iter().for_each(|agent| self.evict_squatters(agent, driver));
        let mut in_doubt = Vec::new();
        for (_, instance) in self.pods.iter() {
            for (task, launch) in instance.launches().filter(|(_, launch)| !launch.state.is_terminal()) {
                if self.is_obsolete(instance, task) {
                    self.kills.ensure(launch.target(), driver);
                }
                in_doubt.push(launch.target());
            }
        }
        self.reconciler.begin(in_doubt.into_iter(), driver);
        // A subscription starts unsuppressed.
        self.demand.suppressed = false;
        self.activity.restart(driver);
    }

    /// Whether no plan would launch this task again, nor decommission it.
    fn is_obsolete(&self, instance: &Instance, task: &Name) -> bool {
        !instance.leaving && !self.configs.target.launches(&instance.pod, task)
    }

    fn evict_squatters(&mut self, agent: &Agent, driver: &mut dyn Driver) {
        self.ledger.squatters(&agent.name).for_each(|target| self.kills.ensure(target, driver));
    }

    fn hear(&mut self, status: &Status, driver: &mut dyn Driver) {
        let is_active = status.state.is_active();
        let answers_kill = !is_active && self.kills.settle(&status.task, driver);
        let is_tenant = self.ledger.hear(status, driver);
        self.reconciler.hear(status);
        match self.pods.find(&status.task) {
            Some((instance, task)) => self.update(instance, &task, status, driver),
            // The master answers a kill of an unknown task with an update, so killing again would never end.
            None if answers_kill => {}
            None if is_tenant && !is_active => {}
            None => self.kills.kill(status.task.clone().into(), driver),
        }
        self.note_releases();
        if status.update.is_some() {
            driver.acknowledge(status);
        }
    }

    fn update(&mut self, instance: InstanceId, task: &Name, status: &Status, driver: &mut dyn Driver) {
        let is_obsolete = self.is_obsolete(&self.pods[instance], task);
        let Some(launch) = self.pods[instance].launch_mut(task) else { return };
        if status.state.is_active() && (is_obsolete || launch.given_up) {
            self.kills.ensure(launch.target(), driver);
        }
        let agent_is_gone = status.state == TaskState::GoneByOperator && !launch.given_up;
        let ready = status.ready != Some(false);
        let is_news = !launch.state.is_terminal() && (launch.state, launch.ready) != (status.state, ready);
        if is_news {
            (launch.state, launch.ready) = (status.state, ready);
        }
        if agent_is_gone {
            self.give_up(instance, driver);
        } else if is_news {
            self.pods[instance].save(driver);
        } else {
            return;
        }
        for id in self.agenda.steps_of(instance).to_vec() {
            let step = self.agenda.get_mut(id).filter(|_| is_news);
            if let Some(progress) = step.and_then(|step| step.follow(&status.task, status.state, ready)) {
                self.agenda.set_progress(id, progress);
            }
        }
        self.touch(instance);
        self.activity.wake(driver);
    }
}
