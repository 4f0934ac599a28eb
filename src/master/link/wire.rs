//! The way between the scheduler and the cluster, on which messages can be held or lost.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;

use super::Link;
use super::unanswered::Awaited;
use crate::cluster::{Counter, Log, Mark, Target};
use crate::engine::{Fate, Message, News, SchedulerError};
use crate::master::rules::Heard;
use crate::model::{Call, Event, Name, OfferId};

#[derive(Default)]
pub(crate) struct Wire {
    /// While calls are held, the step that asked for that, if one did.
    pub holds_calls: Option<Option<usize>>,
    pub holds_events: Option<Option<usize>>,
    /// How often something has been kept back.
    pub delays: u64,
    pub(super) calls: VecDeque<(Call, Heard)>,
    pub(super) heard: Heard,
}

/// What the steps of this back end read of the scheduler's calls.
#[derive(Default)]
pub(crate) struct CallLog {
    pub reconciled: Log<Target>,
    pub reconciled_all: Counter,
    /// Each declined offer, with its agent.
    pub declined: Log<(OfferId, Name)>,
    /// The window of the latest `send_offer`, and its first offer. Declines of earlier offers do not count in it.
    pub first_offer: (Mark, OfferId),
    /// For each task whose latest launch was lost or held on the way, when it was sent.
    pub(super) launches_not_arrived: HashMap<Name, (Duration, Fate)>,
}

impl Link {
    /// Sends on what the scheduler has just called.
    pub(super) fn collect_calls(&mut self) {
        if self.state.borrow().calls.is_empty() {
            return;
        }
        let calls = std::mem::take(&mut self.state.borrow_mut().calls);
        match self.transcript.mutator {
            Some(_) => self.send_mutated(calls),
            None => calls.into_iter().for_each(|call| self.send_and_log(call)),
        }
    }

    pub(super) fn send_and_log(&mut self, call: Call) {
        let fate = self.send(&call);
        self.transcript.log(&self.master.cluster, Message::Call(call, fate));
    }

    fn send(&mut self, call: &Call) -> Fate {
        self.transcript.count_call(call, &mut self.master.cluster);
        self.note_reconciliation(call);
        self.note_answers(call);
        let fate = if self.armed().drops(call) {
            self.master.lose(call);
            Fate::Lost
        } else if self.wire.holds_calls.is_some() {
            self.wire.delays += u64::from(self.wire.calls.is_empty());
            self.wire.calls.push_back((call.clone(), self.wire.heard));
            Fate::Held
        } else if self.master.receive(call, self.wire.heard) {
            Fate::Arrived
        } else {
            Fate::Lost
        };
        for task in call.tasks().filter(|_| fate != Fate::Arrived) {
            self.calls.launches_not_arrived.insert(task.name.clone(), (self.master.cluster.now(), fate));
        }
        if self.transcript.recording.news {
            if let Call::Kill(target) = call {
                self.news.push(News::KillAsked(target.task.clone()));
            }
            let arrived = |id: &str| {
                self.master.cluster.task_with_id(id).is_some_and(|at| self.master.cluster.tasks()[at].is_active())
            };
            let not_arrived = call.tasks().filter(|task| !arrived(&task.id));
            self.news.extend(not_arrived.map(|task| News::LaunchNotArrived(Box::new(task.clone()))));
        }
        self.collect_violations();
        fate
    }

    fn note_reconciliation(&mut self, call: &Call) {
        let (Call::Reconcile(named), cluster) = (call, &self.master.cluster) else { return };
        if named.is_empty() {
            self.calls.reconciled_all.count(cluster.mark());
        } else if self.transcript.recording.reconciliations {
            named.iter().for_each(|each| self.calls.reconciled.push(cluster.mark(), cluster.target(&each.task)));
        }
    }

    fn note_answers(&mut self, call: &Call) {
        let declines = matches!(call, Call::Decline { .. }) || call.kinds().count() == 1;
        for offer in call.offers() {
            if let Some(agent) = self.unanswered.answer(Awaited::Offer(*offer))
                && declines
                && self.transcript.recording.declines
            {
                self.calls.declined.push(self.master.cluster.mark(), (*offer, agent));
            }
        }
        match call {
            Call::Acknowledge { update, .. } => drop(self.unanswered.answer(Awaited::Update(*update))),
            Call::Teardown => self.unanswered.clear(),
            _ => {}
        }
    }

    /// Lets held calls arrive.
    pub(super) fn flush_calls(&mut self) {
        while let Some((call, heard)) = self.wire.calls.pop_front() {
            self.master.receive(&call, heard);
        }
    }

    /// Delivers an event of the cluster's, which has a number, or a timer, which has none.
    pub(super) fn deliver(&mut self, number: Option<u64>, mut event: Event) -> Result<(), SchedulerError> {
        if let Some(number) = number {
            self.wire.heard.sent = number;
            if !self.launcher.is_framework() {
                self.wire.heard.confirmed = number;
            }
        }
        // A Mesos master tells a framework of agents only through offers.
        match &mut event {
            Event::AgentAdded(_) | Event::AgentChanged(_) if self.launcher.is_framework() => return Ok(()),
            Event::Registered { agents, .. } if self.launcher.is_framework() => agents.clear(),
            _ => {}
        }
        let (now, step) = (self.master.cluster.now(), self.activity.step());
        let mut acknowledgement = None;
        match &event {
            Event::Offers(offers) => {
                offers
                    .iter()
                    .for_each(|offer| self.unanswered.expect(Awaited::Offer(offer.id), &offer.agent, now, step));
            }
            Event::Rescinded(offer) => drop(self.unanswered.answer(Awaited::Offer(*offer))),
            Event::Registered { .. } | Event::Disconnected | Event::Error(_) => self.unanswered.clear(),
            Event::Status(status) => {
                match (status.update, self.master.profile().acknowledges) {
                    (Some(update), true) => self.unanswered.expect(Awaited::Update(update), &status.task, now, step),
                    (Some(update), false) => {
                        acknowledgement = Some(Call::Acknowledge { task: status.task.clone(), update })
                    }
                    (None, _) => {}
                }
                self.news.extend(self.transcript.recording.news.then(|| News::Told(status.task.clone(), status.state)));
            }
            _ => {}
        }
        let outcome = self.enter(|instance, driver| instance.deliver(&event, driver));
        let added = self.added_kill(&event);
        self.transcript.log(&self.master.cluster, Message::Event(event));
        self.collect_calls();
        added.into_iter().for_each(|call| self.send_and_log(call));
        if let Some(call) = acknowledgement.filter(|_| !self.state.borrow().crashed) {
            self.send(&call);
        }
        outcome.map(drop)
    }
}
