//! Knowing when a framework has finished reacting.
//!
//! There are three signs, from the cheapest: it has acknowledged a probe that followed the events, so their
//! callbacks have returned; all its threads are asleep; and it has been silent for a while.

mod rest;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::link::Link;
use super::session::{Heard, SessionState};
use super::{Waits, events};
use crate::adapters::threads::Threads;
use crate::engine::{SchedulerError, Wait};
use crate::model::{Call, Event, Period, UpdateId};

const BETWEEN_LOOKS: Duration = Duration::from_millis(1);
const BETWEEN_RETRIES: Duration = Duration::from_millis(50);
const MOST_REMARKS: usize = 8;

/// Why a wait ends early. The master applies the call and waits again, so each wait can be taken up where it stopped.
pub(super) enum Interruption {
    Called(Call),
    /// What a command prints may have changed.
    AskAgain,
    Failed(SchedulerError),
}

impl From<SchedulerError> for Interruption {
    fn from(fault: SchedulerError) -> Self {
        Self::Failed(fault)
    }
}

type Waited = Result<(), Interruption>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rest {
    Unknown,
    Asleep,
    Silent,
}

pub(super) struct Waiter {
    pub link: Link,
    pub waits: Waits,
    rest: Rest,
    needs_probe: bool,
    probes_sent: u64,
    /// Since when the last probe has been awaited, if it is.
    probed: Option<Instant>,
    /// Whether it acknowledges probes; `None` until the first is answered or given up.
    acknowledges: Option<bool>,
    /// Whether it has called after a probe had been acknowledged.
    reacts_late: bool,
    has_new_work: bool,
    /// Whether expectations have been checked since it was last given anything.
    is_checked: bool,
    last_stimulus: Instant,
    /// When it was last sent something that needs an answer, or gave one.
    last_exchange: Instant,
    newest_update: UpdateId,
    /// Since when silence has been awaited.
    awaits_silence_since: Option<Instant>,
    /// Its threads at the end of the last silence, or when they were first at rest.
    settled: Option<Threads>,
    step: Step,
}

/// What is forgotten at the end of each step.
#[derive(Default)]
struct Step {
    patient_until: Option<Instant>,
    has_asked: bool,
    remarks: BTreeSet<String>,
}

/// Whether a call does more than a framework may repeat at any time, as it may reconcile or revive.
fn changes_the_cluster(call: &Call) -> bool {
    match call {
        Call::Accept { operations, .. } => !operations.is_empty(),
        _ => matches!(call, Call::Kill(_) | Call::Shutdown { .. } | Call::Teardown | Call::Malformed(_)),
    }
}

impl Waiter {
    pub(super) fn new(link: Link, waits: Waits) -> Self {
        Self {
            link,
            waits,
            rest: Rest::Unknown,
            needs_probe: false,
            probes_sent: 0,
            probed: None,
            acknowledges: (!waits.probe).then_some(false),
            reacts_late: false,
            has_new_work: false,
            is_checked: false,
            last_stimulus: Instant::now(),
            last_exchange: Instant::now(),
            newest_update: UpdateId(0),
            awaits_silence_since: None,
            settled: None,
            step: Step::default(),
        }
    }

    pub(super) fn note_event(&mut self, event: &Event) {
        self.note_stimulus();
        self.needs_probe = true;
        match event {
            Event::Offers(_) => self.last_exchange = self.last_stimulus,
            Event::Status(status) if status.update > Some(self.newest_update) => {
                (self.newest_update, self.last_exchange) =
                    (status.update.unwrap_or(self.newest_update), self.last_stimulus);
            }
            // A probe does not outlive its stream.
            Event::Registered { .. } => self.probed = None,
            _ => {}
        }
    }

    /// It has been given a line or a command.
    pub(super) fn note_work(&mut self) {
        self.note_stimulus();
        (self.has_new_work, self.step.patient_until) = (true, None);
    }

    fn note_stimulus(&mut self) {
        (self.rest, self.is_checked, self.last_stimulus) = (Rest::Unknown, false, Instant::now());
    }

    pub(super) fn note_question(&mut self) {
        self.step.has_asked = true;
    }

    pub(super) fn end_step(&mut self) -> Option<String> {
        std::mem::take(&mut self.step).remarks.into_iter().reduce(|all, next| all + "; " + &next)
    }

    fn remark(&mut self, remark: impl Into<String>) {
        if self.step.remarks.len() < MOST_REMARKS {
            self.step.remarks.insert(remark.into());
        }
    }

    /// Takes in what was heard, and returns it if it is for the cluster.
    pub(super) fn hear(&mut self, heard: Heard) -> Option<Call> {
        match heard {
            Heard::Call(call) => {
                if self.rest >= Rest::Asleep && changes_the_cluster(&call) {
                    self.remark(format!("`{call}` came after a pause, and may answer an earlier step"));
                }
                self.rest = Rest::Unknown;
                let is_own_time = self.probed.is_none() && !self.has_new_work && !matches!(call, Call::Subscribe(_));
                self.reacts_late |= is_own_time;
                if matches!(call, Call::Acknowledge { .. }) || !call.offers().is_empty() {
                    // A long batch of answers is progress, and no hang.
                    self.last_exchange = Instant::now();
                    (self.probed, self.awaits_silence_since) = (self.probed.map(|_| self.last_exchange), None);
                }
                return Some(call);
            }
            Heard::Probe(number) if number == self.probes_sent => (self.probed, self.acknowledges) = (None, Some(true)),
            Heard::Remark(remark) => self.remark(remark),
            Heard::Probe(_) | Heard::Nothing => {}
        }
        None
    }

    /// Serves it until the deadline or until `is_over`, and says whether it was over.
    async fn serve(&mut self, deadline: Instant, is_over: impl Fn(&Self) -> bool) -> Result<bool, Interruption> {
        while !is_over(self) && self.link.ended.is_none() {
            let heard = self.link.listen(deadline).await.map_err(|fault| self.explain(fault))?;
            let is_late = heard.is_none() || Instant::now() > deadline + self.waits.timeout;
            heard.and_then(|heard| self.hear(heard)).map_or(Ok(()), |call| Err(Interruption::Called(call)))?;
            if is_late {
                break;
            }
        }
        Ok(is_over(self) || self.link.ended.is_some())
    }

    async fn serve_for(&mut self, time: Duration) -> Waited {
        self.serve(Instant::now() + time, |_| false).await.map(drop)
    }

    fn explain(&self, fault: SchedulerError) -> SchedulerError {
        match fault {
            SchedulerError::Broken(cause) if self.probes_sent > 0 && self.acknowledges.is_none() => {
                SchedulerError::Broken(format!(
                    "{cause}; if the update of the unknown task `schedspec-probe` is the cause, set `probe: false`"
                ))
            }
            other => other,
        }
    }

    fn too_slow(&self, what: &str, help: &str) -> Interruption {
        SchedulerError::Broken(format!("the framework {what} within {} of real time{help}", Period(self.waits.timeout)))
            .into()
    }

    pub(super) async fn wait(&mut self, why: Wait) -> Waited {
        self.link.session.release_answer();
        self.subscription().await?;
        self.probe().await?;
        if self.has_new_work {
            self.reading().await?;
            self.silence().await?;
            // Some clients act on what they were given only when the next event comes.
            (self.has_new_work, self.needs_probe) = (false, true);
            if self.acknowledges != Some(true) {
                self.rest = Rest::Unknown;
            }
            self.probe().await?;
            self.all_asleep().await?;
        }
        match why {
            Wait::Quiet { owes_answer, .. } => {
                if owes_answer {
                    self.late_call(self.last_exchange + self.waits.patience, "an answer").await?;
                }
                if self.reacts_late || self.acknowledges != Some(true) {
                    self.silence().await
                } else {
                    self.sleep().await
                }
            }
            Wait::Silence => self.silence().await.map(|()| self.is_checked = true),
            Wait::Call => {
                let deadline = *self.step.patient_until.get_or_insert(Instant::now() + self.waits.patience);
                let again = Instant::now() + BETWEEN_RETRIES;
                if std::mem::take(&mut self.step.has_asked) && again < deadline {
                    self.remark("waited on real time for the output");
                    return self.serve(again, |_| false).await.and(Err(Interruption::AskAgain));
                }
                self.late_call(deadline, "a call").await
            }
        }?;
        // It may have closed its stream meanwhile.
        self.subscription().await
    }

    async fn subscription(&mut self) -> Waited {
        let is_over = |waiter: &Self| waiter.link.session.state != SessionState::Expected;
        match self.serve(Instant::now() + self.waits.timeout, is_over).await {
            Ok(true) => Ok(()),
            Ok(false) if self.link.session.has_subscribed() => Err(self.too_slow("did not subscribe again", "")),
            Ok(false) => {
                Err(self.too_slow("did not subscribe", ": give it the address in `MESOS_MASTER` or `<master>`"))
            }
            Err(Interruption::Called(Call::Malformed(cause))) if !self.link.session.has_subscribed() => {
                // So that it gets the answer, and what it prints of that is in the report.
                let _ = self.serve_for(self.waits.quiet).await;
                Err(SchedulerError::Broken(format!("the framework could not subscribe: {cause}")).into())
            }
            Err(cut) => Err(cut),
        }
    }

    async fn probe(&mut self) -> Waited {
        let is_over = |waiter: &Self| waiter.probed.is_none() || waiter.link.session.state != SessionState::Subscribed;
        loop {
            if let Some(since) = self.probed {
                let limit = if self.acknowledges.is_some() { self.waits.timeout } else { self.waits.patience };
                if !self.serve(since + limit, is_over).await? {
                    if self.acknowledges.is_some() {
                        return Err(self.too_slow("did not finish with its events", ": it has stopped acknowledging"));
                    }
                    self.acknowledges = Some(false);
                    self.remark("waited on real time for a probe, which the framework does not acknowledge");
                }
                self.probed = None;
            }
            if !std::mem::take(&mut self.needs_probe) || self.link.session.state != SessionState::Subscribed {
                return Ok(());
            }
            self.link.session.send(events::heartbeat());
            if self.acknowledges != Some(false) {
                self.probes_sent += 1;
                self.probed = Some(Instant::now());
                self.link.session.send(events::probe(self.probes_sent));
            }
            // Some clients take a record in only when the next one begins.
            self.link.session.send(events::heartbeat());
        }
    }

    async fn reading(&mut self) -> Waited {
        while self.link.has_unread_input() && self.link.ended.is_none() {
            if self.last_stimulus.elapsed() > self.waits.timeout {
                return Err(self.too_slow("did not read its input", ""));
            }
            self.serve_for(BETWEEN_LOOKS).await?;
        }
        Ok(())
    }

    /// Waits for a call that is due. If it comes, later silences must be longer than it took.
    async fn late_call(&mut self, deadline: Instant, what: &str) -> Waited {
        if Instant::now() >= deadline {
            return Ok(());
        }
        self.remark(format!("waited on real time for {what}"));
        let mut outcome = self.serve(deadline, |_| false).await.map(drop);
        if outcome.is_ok() {
            // It has not had its time if it is still at work.
            outcome = self.all_asleep().await.map(drop);
        }
        if let Err(Interruption::Called(_)) = outcome {
            self.waits.quiet = self.waits.quiet.max(self.waits.patience.min(2 * self.last_stimulus.elapsed()));
        }
        outcome
    }
}
