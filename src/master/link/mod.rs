//! One master and one scheduler, and the events and calls between them.

mod armed;
mod driver;
mod log;
mod mutation;
mod plane;
mod unanswered;
mod wire;

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;

pub(super) use armed::CrashPoint;

use super::rules::Master;
use super::{Instance, Launcher};
use crate::engine::{
    Activity, Invariant, News, Reuse, SchedulerControl, SchedulerError, Setup, Transcript, Wait, catch_panic,
};
use crate::model::text::brief_list;
use crate::model::{Driver, Event, MockDriver, Name, Profile, Subscription};

/// How many messages one instant may hold, beyond a few for each task and agent, before it is a livelock.
const SPARE_MESSAGES: u64 = 10_000;

pub(super) struct Link {
    pub master: Master,
    pub wire: wire::Wire,
    pub calls: wire::CallLog,
    /// What the next instance is started from.
    pub launcher: Arc<dyn Launcher>,
    transcript: Transcript,
    news: Vec<News>,
    instance: Option<Box<dyn Instance>>,
    driver: MockDriver,
    state: Rc<RefCell<driver::DriverState>>,
    unanswered: unanswered::Unanswered,
    activity: Arc<Activity>,
    reuse: Reuse,
    has_reused_child: bool,
    /// Whether hidden timers have fired, and what they led to has not been collected.
    is_behind: bool,
}

impl Link {
    pub(super) fn new(launcher: Arc<dyn Launcher>, setup: &Setup) -> Self {
        let (state, wire, calls, transcript, news) = Default::default();
        Self {
            master: Master::new(setup.agents, setup.tasks),
            wire,
            calls,
            launcher,
            transcript,
            news,
            instance: None,
            driver: driver::wired_driver(&state),
            state,
            unanswered: unanswered::Unanswered::new(setup.answer_within),
            activity: Arc::clone(setup.activity),
            reuse: setup.reuse,
            has_reused_child: false,
            is_behind: false,
        }
    }

    /// Ends the running instance, if there is one, and starts another that has only the store.
    pub(crate) fn restart(&mut self, stay_suppressed: bool) -> Result<(), SchedulerError> {
        if !self.state.borrow().crashed {
            self.check_last()?;
        }
        // What it sent before it died still arrives.
        self.flush_calls();
        self.stop()?;
        self.master.close_connection();
        self.master.lose_events();
        while self.master.fire_timeout().is_some() {}
        self.state.borrow_mut().clear_instance();
        self.unanswered.clear();
        let unsent = std::mem::take(&mut self.state.borrow_mut().unsent);
        if self.transcript.recording.news {
            self.news.extend(unsent.into_iter().map(|task| News::LaunchNotArrived(Box::new(task))));
            self.news.push(News::Restarted);
        }
        let launcher = Arc::clone(&self.launcher);
        self.instance = Some(self.guarded(|link| {
            let again = (link.reuse != Reuse::Never).then(|| launcher.start_again(&mut link.driver)).flatten();
            link.has_reused_child |= again.is_some();
            if link.reuse == Reuse::AtFirstStart {
                link.reuse = Reuse::Never;
            }
            again.unwrap_or_else(|| launcher.start(&mut link.driver))
        })?);
        self.collect_calls();
        self.subscribe(stay_suppressed);
        Ok(())
    }

    /// Lets the scheduler reach the master again after a disconnection.
    pub(crate) fn reconnect(&mut self) -> Result<(), SchedulerError> {
        self.subscribe(false);
        self.enter(|instance, driver| instance.reconnect(driver))?;
        self.collect_calls();
        Ok(())
    }

    /// Subscribes for the scheduler, unless it does that itself.
    fn subscribe(&mut self, stay_suppressed: bool) {
        if !self.launcher.is_framework() {
            let mut profile = Profile::clone(self.launcher.profile());
            if stay_suppressed {
                profile.suppressed_roles = self.master.suppressed_roles().to_vec();
            }
            self.master.subscribe(&Subscription { framework: self.master.framework_id(), profile });
        }
    }

    pub(crate) fn armed(&self) -> RefMut<'_, armed::ArmedFaults> {
        RefMut::map(self.state.borrow_mut(), |state| &mut state.armed)
    }

    fn require_instance(&self) -> Result<(), SchedulerError> {
        let absent = || SchedulerError::Broken("the scheduler is not running: it refused its configuration".into());
        self.instance.as_ref().map(drop).ok_or_else(absent)
    }

    /// Runs the scheduler until it is quiet, at this instant.
    fn run_until_quiet(&mut self) -> Result<(), SchedulerError> {
        let traffic = |link: &Self| link.transcript.calls_made + link.master.events_sent();
        let before = traffic(self);
        let mut timers = 0;
        if std::mem::take(&mut self.is_behind) {
            let outcome = self.enter(|instance, driver| instance.catch_up(driver));
            self.collect_calls();
            outcome?;
        }
        loop {
            if self.wire.holds_calls.is_none() {
                self.flush_calls();
            }
            let allowed =
                SPARE_MESSAGES + 8 * (self.master.cluster.launches.len() + self.master.cluster.agents().len()) as u64;
            if traffic(self) - before + timers > allowed {
                self.break_livelock();
                break;
            }
            if self.state.borrow().crashed {
                self.restart(false)?;
            } else if let Some((number, event)) =
                self.wire.holds_events.is_none().then(|| self.master.take_event()).flatten()
            {
                self.deliver(Some(number), event)?;
            } else if self.master.fire_timeout().is_some() {
                self.collect_violations();
            } else if let Some(timer) = self.take_due_timer() {
                timers += 1;
                self.deliver(None, Event::Timer(timer))?;
            } else if !self.wait(Wait::Quiet { owes_answer: !self.unanswered.is_empty() })? {
                break;
            }
        }
        // This comes last, since a request may withdraw the very task that it asks for.
        for (task, will_launch) in self.state.borrow_mut().intentions.drain(..) {
            if will_launch { self.master.cluster.announce(&task) } else { self.master.cluster.withdraw_request(&task) }
        }
        self.wire.delays += u64::from(self.master.has_events());
        self.wire.heard.confirmed = self.wire.heard.sent;
        while let Some(violation) = self.unanswered.take_overdue(self.master.cluster.now()) {
            self.transcript.note_violation(violation);
        }
        self.collect_violations();
        Ok(())
    }

    fn collect_printed(&mut self) {
        if let Some(text) = self.instance.as_mut().and_then(|instance| instance.take_printed()) {
            self.state.borrow_mut().log.write(&text);
        }
    }

    fn take_due_timer(&mut self) -> Option<Name> {
        self.state.borrow_mut().take_due_timer()
    }

    fn break_livelock(&mut self) {
        let last = self.transcript.messages(self.transcript.start).0.rev().take(4).rev().map(|(_, message)| message);
        let cause = format!("the scheduler never became quiet; it ended with: {}", brief_list(last));
        let help = "do not answer an event with a call or a timer that brings the same event back at once";
        self.transcript.note_violation(Invariant::Livelock.broken(cause, help));
        self.master.lose_events();
        while self.take_due_timer().is_some() {}
    }

    fn collect_violations(&mut self) {
        self.master.take_violations().for_each(|violation| self.transcript.note_violation(violation));
    }

    /// Runs code of the instance's, if there is an instance and that code does not end in its armed crash.
    fn enter<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Instance, &mut dyn Driver) -> Result<T, SchedulerError>,
    ) -> Result<Option<T>, SchedulerError> {
        let outcome = self.guarded(|link| match &mut link.instance {
            Some(instance) => work(instance.as_mut(), &mut link.driver).map(Some),
            None => Ok(None),
        });
        if self.state.borrow().crashed { Ok(None) } else { outcome }
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, SchedulerError>) -> Result<T, SchedulerError> {
        let watched = !self.launcher.runs_in_child();
        if watched {
            self.activity.toggle_callback();
        }
        let outcome = catch_panic(|| work(self));
        if watched {
            self.activity.toggle_callback();
        }
        outcome.unwrap_or_else(|panic| Err(SchedulerError::Broken(format!("the scheduler {panic}"))))
    }
}
