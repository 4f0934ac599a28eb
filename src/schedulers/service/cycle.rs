//! The offer cycle, in which plans move on.

use std::time::Duration;

use super::Service;
use super::agenda::{DEPLOY, StepId};
use super::offered::Offered;
use super::plan::{Action, Job, Plan, Progress};
use super::store;
use crate::{Driver, Offer, Operation};

const DECLINE_FOR: Duration = Duration::from_secs(3600);
const DECLINE_UNRECONCILED_FOR: Duration = Duration::from_secs(5);
const LEFTOVERS_FOR: Duration = Duration::from_secs(1);

impl Service {
    pub(super) fn cycle(&mut self, offers: &[Offer], driver: &mut dyn Driver) {
        let now = driver.now();
        let framework = self.framework.clone();
        let offers: Vec<_> = offers.iter().map(|offer| Offered::new(offer, &framework)).collect();
        self.demand.suppressed &= offers.is_empty();
        offers.iter().for_each(|offered| self.ledger.observe(offered, driver));
        self.note_releases();
        self.reconciler.chase(&self.ledger, now, driver);
        self.extend_recovery();
        let due = self.take_due_steps();

        let is_deployed = !self.agenda.plans[DEPLOY].is_busy() && self.agenda.plans[DEPLOY].errors.is_empty();
        if is_deployed && !self.head.deployed {
            self.head.deployed = true;
            self.head.save(driver);
        }
        let has_work = self.agenda.plans.iter().any(Plan::is_busy) || self.ledger.owes();
        let is_idle = is_deployed && !has_work && !self.head.uninstalling;
        if is_idle {
            self.demand.rest(driver);
        }
        match self.reconciler.is_done() {
            true => due.into_iter().for_each(|id| self.evaluate(id, driver)),
            false => self.agenda.due.extend(due),
        }
        self.answer(&offers, driver);

        if self.head.uninstalling && !self.agenda.plans[DEPLOY].is_busy() {
            // This comes again in each cycle until the master ends the connection.
            driver.teardown();
        } else if !is_idle {
            self.demand.work(self.agenda.any_prepared() || self.ledger.owes(), now, driver);
        }
        match is_idle && self.reconciler.is_done() {
            true => self.activity.stop(now, driver),
            false => self.activity.restart(driver),
        }
    }

    pub(super) fn note_releases(&mut self) {
        self.ledger.take_released().iter().for_each(|claim| self.agenda.complete_unreserve(claim));
    }

    /// The due steps that may act. One that could not in the cycle before is new work.
    fn take_due_steps(&mut self) -> Vec<StepId> {
        let due = std::mem::take(&mut self.agenda.due).into_iter();
        due.filter(|&id| {
            let may_act = self.agenda.may_act(id);
            if let Some(step) = self.agenda.get_mut(id) {
                self.demand.has_new_work |= may_act && !step.announced;
                step.announced = may_act;
            }
            may_act
        })
        .collect()
    }

    pub(super) fn evaluate(&mut self, id: StepId, driver: &mut dyn Driver) {
        let step = self.agenda.get(id).filter(|step| matches!(step.progress, Progress::Pending | Progress::Prepared));
        let Some(action) = step.map(|step| step.action.clone()) else { return };
        let progress = match action {
            Action::Launch(job) => {
                self.prepare(id, &job, driver);
                Progress::Prepared
            }
            Action::Unreserve(_) => Progress::Prepared,
            Action::Kill(instance, task) => {
                self.give_up(instance, driver);
                if let Some(launch) = self.pods[instance].launch(&task) {
                    self.kills.kill(launch.target(), driver);
                }
                Progress::Complete
            }
            Action::Erase(instance, task) => {
                self.pods.erase_task(instance, &task, driver);
                Progress::Complete
            }
            Action::Deregister => {
                self.pods.forget_all();
                store::wipe(driver);
                Progress::Complete
            }
        };
        self.agenda.set_progress(id, progress);
    }

    /// Kills what still runs of a job's tasks, in this cycle and in each until they have ended.
    fn prepare(&mut self, id: StepId, job: &Job, driver: &mut dyn Driver) {
        let launches = job.tasks.iter().filter_map(|task| self.pods[job.instance].launch(task));
        for launch in launches.filter(|launch| !launch.state.is_terminal()) {
            self.kills.kill(launch.target(), driver);
            self.agenda.due.insert(id);
        }
        self.file(id, job);
    }

    fn answer(&mut self, offers: &[Offered], driver: &mut dyn Driver) {
        let is_reconciled = self.reconciler.is_done();
        let (mut accepts, mut unused) = (Vec::new(), Vec::new());
        for offered in offers {
            let suitors = if is_reconciled && self.agenda.any_prepared() { self.suitors(offered) } else { Vec::new() };
            let launch = suitors.into_iter().find_map(|id| self.launch(id, offered, driver));
            match launch.or_else(|| self.clean(offered, driver)) {
                Some(operations) => accepts.push((offered.offer.id, operations)),
                None => unused.push(offered.offer.id),
            }
        }
        if !unused.is_empty() {
            driver.decline(unused, Some(if is_reconciled { DECLINE_FOR } else { DECLINE_UNRECONCILED_FOR }));
        }
        for (offer, operations) in accepts {
            driver.accept(vec![offer], operations, Some(LEFTOVERS_FOR));
        }
    }

    /// The operations that release the offer's unexpected reservations, if it has any.
    fn clean(&mut self, offered: &Offered, driver: &mut dyn Driver) -> Option<Vec<Operation>> {
        let unexpected: Vec<_> = offered.ours.iter().copied().filter(|(id, _)| !self.ledger.expects(id)).collect();
        if unexpected.is_empty() {
            return None;
        }
        self.ledger.start_release(unexpected.iter().map(|(id, _)| *id), driver);
        Some(offered.release(&unexpected))
    }
}
