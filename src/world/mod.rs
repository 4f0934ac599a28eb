//! One cluster and one scheduler, the queues of events and calls between them, and the window.

mod debts;
mod desk;
mod guard;
mod instance;
mod traps;
mod window;
mod wire;

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use guard::{Pulse, catch_panic};
pub(crate) use instance::{Arguments, Fault, Habitat, Instance, Launcher, Wait};
pub(crate) use traps::{CrashPoint, Trap};
pub(crate) use window::{FEW_MESSAGES, Message, Recording, Window};
pub(crate) use wire::News;

use crate::cluster::{Change, Cluster, Invariant};
use crate::model::text::brief_list;
use crate::model::{Driver, Event, MockDriver, Name, Profile, Subscription};

/// How many messages one instant may hold, beyond a few for each task and agent, before it is a livelock.
const SPARE_MESSAGES: u64 = 10_000;

pub(crate) struct World {
    pub cluster: Cluster,
    pub window: Window,
    pub wire: wire::Wire,
    /// What has changed on the cluster since the owner last emptied this.
    pub changes: Vec<Change>,
    /// Likewise, but filled only if `keeps_news` is set.
    pub news: Vec<News>,
    pub keeps_news: bool,
    launcher: Arc<dyn Launcher>,
    instance: Option<Box<dyn Instance>>,
    driver: MockDriver,
    desk: Rc<RefCell<desk::Desk>>,
    debts: debts::Debts,
    pulse: Arc<Pulse>,
    calls_made: u64,
    tasks_started: u64,
}

impl World {
    /// A world whose scheduler has not started. `patience` is how long an offer or an update may go unanswered.
    pub(crate) fn new(cluster: Cluster, launcher: Arc<dyn Launcher>, patience: Duration, pulse: Arc<Pulse>) -> Self {
        let desk = Rc::default();
        Self {
            cluster,
            window: Window::default(),
            wire: wire::Wire::default(),
            changes: Vec::new(),
            news: Vec::new(),
            keeps_news: false,
            launcher,
            instance: None,
            driver: desk::wired_driver(&desk),
            desk,
            debts: debts::Debts::new(patience),
            pulse,
            calls_made: 0,
            tasks_started: 0,
        }
    }

    pub(crate) fn open_window(&mut self) {
        self.window.reopen(self.cluster.new_mark());
    }

    pub(crate) fn habitat(&self) -> Habitat {
        self.launcher.habitat()
    }

    pub(crate) fn is_running(&self) -> bool {
        self.instance.is_some()
    }

    /// How many calls the scheduler has made in all.
    pub(crate) fn calls_made(&self) -> u64 {
        self.calls_made
    }

    /// Ends the running instance, if there is one, and starts another that has only the store.
    pub(crate) fn restart(&mut self, launcher: Option<Arc<dyn Launcher>>, stay_suppressed: bool) -> Result<(), Fault> {
        if !self.desk.borrow().crashed {
            self.retire()?;
        }
        // What it sent before it died still arrives.
        self.flush_calls();
        self.stop()?;
        self.cluster.close_connection();
        self.cluster.lose_events();
        while self.cluster.fire_timeout().is_some() {}
        self.desk.borrow_mut().clear_instance();
        self.debts.clear();
        let unsent = std::mem::take(&mut self.desk.borrow_mut().unsent);
        if self.keeps_news {
            self.news.extend(unsent.into_iter().map(|task| News::LaunchAstray(Box::new(task))));
            self.news.push(News::Restarted);
        }
        if let Some(launcher) = launcher {
            self.launcher = launcher;
        }
        let launcher = Arc::clone(&self.launcher);
        self.instance = Some(self.guarded(|world| launcher.start(&mut world.driver))?);
        self.collect_calls();
        self.subscribe(stay_suppressed);
        Ok(())
    }

    /// Has a last look at an instance that is about to be ended.
    pub(crate) fn retire(&mut self) -> Result<(), Fault> {
        self.enter(|instance, driver| instance.retire(driver)).map(drop)
    }

    /// Ends the instance. Its destructor is the scheduler's code too.
    pub(crate) fn stop(&mut self) -> Result<(), Fault> {
        let instance = self.instance.take();
        self.guarded(|_| {
            drop(instance);
            Ok(())
        })
    }

    /// Lets the scheduler reach the master again after a disconnection.
    pub(crate) fn reconnect(&mut self) -> Result<(), Fault> {
        self.subscribe(false);
        self.enter(|instance, driver| instance.reconnect(driver))?;
        self.collect_calls();
        Ok(())
    }

    /// Subscribes for the scheduler, unless it does that itself.
    fn subscribe(&mut self, stay_suppressed: bool) {
        if self.habitat() != Habitat::RealTime {
            let mut profile = Profile::clone(self.launcher.profile());
            if stay_suppressed {
                profile.suppressed_roles = self.cluster.suppressed_roles().to_vec();
            }
            self.cluster.subscribe(&Subscription { framework: self.cluster.framework_id(), profile });
        }
    }

    pub(crate) fn traps(&self) -> RefMut<'_, traps::Traps> {
        RefMut::map(self.desk.borrow_mut(), |desk| &mut desk.traps)
    }

    /// The step that is being played, unless it is the registration or a move of an exploration.
    pub(crate) fn step(&self) -> Option<usize> {
        self.pulse.step()
    }

    pub(crate) fn request(&mut self, step: &str, arguments: &Arguments) -> Result<(), Fault> {
        self.require_instance()?;
        let outcome = self.enter(|instance, driver| instance.request(step, arguments, driver));
        self.collect_calls();
        outcome.map(drop)
    }

    pub(crate) fn ask(&mut self, step: &str, arguments: &Arguments) -> Result<serde_json::Value, Fault> {
        self.require_instance()?;
        Ok(self.enter(|instance, driver| instance.ask(step, arguments, driver))?.unwrap_or_default())
    }

    pub(crate) fn queues(&mut self) -> Result<Option<Vec<Name>>, Fault> {
        self.require_instance()?;
        Ok(self.enter(|instance, driver| instance.queues(driver))?.flatten())
    }

    pub(crate) fn why(&mut self, task: &str) -> Result<Option<String>, Fault> {
        Ok(self.enter(|instance, driver| instance.why(task, driver))?.flatten())
    }

    fn require_instance(&self) -> Result<(), Fault> {
        let absent = || Fault::Broken("the scheduler is not running: it refused its configuration".into());
        self.instance.as_ref().map(drop).ok_or_else(absent)
    }

    pub(crate) fn end_step(&mut self) -> Option<String> {
        self.instance.as_mut()?.end_step()
    }

    pub(crate) fn output(&mut self) -> Option<String> {
        self.instance.as_mut()?.output()
    }

    /// Runs the scheduler until it is quiet, at this instant.
    pub(crate) fn settle(&mut self) -> Result<(), Fault> {
        let traffic = |world: &Self| world.calls_made + world.cluster.events_sent();
        let before = traffic(self);
        let mut timers = 0;
        loop {
            if self.wire.holds_calls.is_none() {
                self.flush_calls();
            }
            let allowed = SPARE_MESSAGES + 8 * (self.tasks_started + self.cluster.agents().len() as u64);
            if traffic(self) - before + timers > allowed {
                self.break_livelock();
                break;
            }
            if self.desk.borrow().crashed {
                self.restart(None, false)?;
            } else if let Some((number, event)) =
                self.wire.holds_events.is_none().then(|| self.cluster.take_event()).flatten()
            {
                self.deliver(Some(number), event)?;
            } else if self.cluster.fire_timeout().is_some() {
                self.absorb();
            } else if let Some(timer) = self.take_due_timer() {
                timers += 1;
                self.deliver(None, Event::Timer(timer))?;
            } else if !self.wait(Wait::Quiet { owes_answer: !self.debts.is_empty() })? {
                break;
            }
        }
        self.wire.delays += u64::from(self.cluster.has_events());
        self.wire.heard.confirmed = self.wire.heard.sent;
        while let Some(violation) = self.debts.take_overdue(self.cluster.now()) {
            self.window.note_violation(violation);
        }
        self.absorb();
        Ok(())
    }

    /// Gives a scheduler on real time the chance to call, and says whether it did.
    pub(crate) fn wait(&mut self, why: Wait) -> Result<bool, Fault> {
        if self.habitat() != Habitat::RealTime {
            return Ok(false);
        }
        let called = self.enter(|instance, driver| instance.wait(why, driver));
        self.collect_calls();
        Ok(called?.unwrap_or_default())
    }

    fn take_due_timer(&mut self) -> Option<Name> {
        self.desk.borrow_mut().take_due_timer()
    }

    fn break_livelock(&mut self) {
        let last = self.window.messages(self.window.start).0.rev().take(4).rev().map(|(_, message)| message);
        let cause = format!("the scheduler never became quiet; it ended with: {}", brief_list(last));
        let help = "do not answer an event with a call or a timer that brings the same event back at once";
        self.window.note_violation(Invariant::Livelock.broken(cause, help));
        self.cluster.lose_events();
        while self.take_due_timer().is_some() {}
    }

    /// Takes what the cluster has to say of the last calls into the window.
    pub(crate) fn absorb(&mut self) {
        let mark = self.cluster.mark();
        for change in self.cluster.take_changes() {
            self.tasks_started += u64::from(matches!(change, Change::Launched(_)));
            self.window.note_change(&change, mark);
            self.changes.push(change);
        }
        self.cluster.take_violations().for_each(|violation| self.window.note_violation(violation));
    }

    /// When the master, the scheduler or a deadline for an answer is next due.
    pub(crate) fn next_due(&self) -> Option<Duration> {
        let times = [self.cluster.next_timeout(), self.desk.borrow().next_timer(), self.next_debt().map(|debt| debt.0)];
        times.into_iter().flatten().min()
    }

    /// How many timers the scheduler has set in all.
    pub(crate) fn timers_set(&self) -> u64 {
        self.desk.borrow().timers_set
    }

    /// When the next of the first so many timers is due, of those that have not fired.
    pub(crate) fn next_timer_among(&self, first: u64) -> Option<Duration> {
        self.desk.borrow().next_timer_among(first)
    }

    /// Whether the scheduler says that offers are of no use to it until something else happens.
    pub(crate) fn is_idle(&mut self) -> Result<bool, Fault> {
        Ok(self.enter(|instance, _| Ok(instance.is_idle()))?.unwrap_or_default())
    }

    /// The earliest deadline for an answer, and the step that brought the offer or the update.
    pub(crate) fn next_debt(&self) -> Option<(Duration, Option<usize>)> {
        self.debts.next()
    }

    pub(crate) fn patience(&self) -> Duration {
        self.debts.patience()
    }

    /// Moves the clock, which must not pass [`Self::next_due`].
    pub(crate) fn set_time(&mut self, time: Duration) {
        self.cluster.set_time(time);
        self.desk.borrow_mut().now = self.cluster.now();
    }

    /// Runs code of the instance's, if there is an instance and that code does not end in its armed crash.
    fn enter<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Instance, &mut dyn Driver) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        let outcome = self.guarded(|world| match &mut world.instance {
            Some(instance) => work(instance.as_mut(), &mut world.driver).map(Some),
            None => Ok(None),
        });
        if self.desk.borrow().crashed { Ok(None) } else { outcome }
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        let watched = self.habitat() == Habitat::Thread;
        if watched {
            self.pulse.beat();
        }
        let outcome = catch_panic(|| work(self));
        if watched {
            self.pulse.beat();
        }
        outcome.unwrap_or_else(|panic| Err(Fault::Broken(format!("the scheduler {panic}"))))
    }
}
