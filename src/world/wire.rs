//! The way between the scheduler and the cluster, on which messages can be held or lost.

use std::collections::VecDeque;

use super::debts::Owed;
use super::window::{Fate, Message};
use super::{Fault, Habitat, World};
use crate::cluster::Heard;
use crate::model::{Call, Event, Name, Task, TaskState};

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

impl Wire {
    pub(crate) fn is_holding(&self) -> bool {
        self.holds_calls.or(self.holds_events).is_some()
    }
}

/// What each side has been told of a task, for checks that must allow for news on its way.
#[derive(Clone, Debug)]
pub(crate) enum News {
    /// The scheduler made a launch that has not arrived.
    LaunchAstray(Box<Task>),
    /// A new instance began, which knows only what is in the store.
    Restarted,
    /// The scheduler asked to kill the task with this id.
    KillAsked(Name),
    /// The scheduler was told of a task with this id.
    Told(Name, TaskState),
}

impl World {
    /// Sends on what the scheduler has just called.
    pub(super) fn collect_calls(&mut self) {
        if self.desk.borrow().calls.is_empty() {
            return;
        }
        let calls = std::mem::take(&mut self.desk.borrow_mut().calls);
        for call in calls {
            let fate = self.send(&call);
            self.window.log(&self.cluster, Message::Call(call, fate));
        }
    }

    fn send(&mut self, call: &Call) -> Fate {
        self.calls_made += 1;
        self.window.note_call(call, &mut self.cluster);
        self.pay_debts(call);
        let fate = if self.traps().drops(call) {
            self.cluster.lose(call);
            Fate::Lost
        } else if self.wire.holds_calls.is_some() {
            self.wire.delays += u64::from(self.wire.calls.is_empty());
            self.wire.calls.push_back((call.clone(), self.wire.heard));
            Fate::Held
        } else if self.cluster.receive(call, self.wire.heard) {
            Fate::Arrived
        } else {
            Fate::Lost
        };
        if self.keeps_news {
            if let Call::Kill(target) = call {
                self.news.push(News::KillAsked(target.task.clone()));
            }
            let arrived =
                |id: &str| self.cluster.task_with_id(id).is_some_and(|at| self.cluster.tasks()[at].is_active());
            let astray = call.tasks().filter(|task| !arrived(&task.id));
            self.news.extend(astray.map(|task| News::LaunchAstray(Box::new(task.clone()))));
        }
        self.absorb();
        fate
    }

    fn pay_debts(&mut self, call: &Call) {
        let declines = matches!(call, Call::Decline { .. }) || call.kinds().count() == 1;
        for offer in call.offers() {
            if let Some(agent) = self.debts.pay(Owed::Offer(*offer))
                && declines
                && self.window.recording.declines
            {
                self.window.declined.push(self.cluster.mark(), (*offer, agent));
            }
        }
        match call {
            Call::Acknowledge { update, .. } => drop(self.debts.pay(Owed::Update(*update))),
            Call::Teardown => self.debts.clear(),
            _ => {}
        }
    }

    /// Lets held calls arrive.
    pub(super) fn flush_calls(&mut self) {
        while let Some((call, heard)) = self.wire.calls.pop_front() {
            self.cluster.receive(&call, heard);
        }
    }

    /// Delivers an event of the cluster's, which has a number, or a timer, which has none.
    pub(super) fn deliver(&mut self, number: Option<u64>, mut event: Event) -> Result<(), Fault> {
        if let Some(number) = number {
            self.wire.heard.sent = number;
            if self.habitat() != Habitat::RealTime {
                self.wire.heard.confirmed = number;
            }
        }
        // A Mesos master tells a framework of agents only through offers.
        match &mut event {
            Event::AgentAdded(_) if self.habitat() == Habitat::RealTime => return Ok(()),
            Event::Registered { agents, .. } if self.habitat() == Habitat::RealTime => agents.clear(),
            _ => {}
        }
        let (now, step) = (self.cluster.now(), self.step());
        let mut acknowledgement = None;
        match &event {
            Event::Offers(offers) => {
                offers.iter().for_each(|offer| self.debts.incur(Owed::Offer(offer.id), &offer.agent, now, step));
            }
            Event::Rescinded(offer) => drop(self.debts.pay(Owed::Offer(*offer))),
            Event::Registered { .. } | Event::Disconnected | Event::Error(_) => self.debts.clear(),
            Event::Status(status) => {
                match (status.update, self.cluster.profile().acknowledges) {
                    (Some(update), true) => self.debts.incur(Owed::Update(update), &status.task, now, step),
                    (Some(update), false) => {
                        acknowledgement = Some(Call::Acknowledge { task: status.task.clone(), update })
                    }
                    (None, _) => {}
                }
                self.news.extend(self.keeps_news.then(|| News::Told(status.task.clone(), status.state)));
            }
            _ => {}
        }
        let outcome = self.enter(|instance, driver| instance.deliver(&event, driver));
        self.window.log(&self.cluster, Message::Event(event));
        self.collect_calls();
        if let Some(call) = acknowledgement.filter(|_| !self.desk.borrow().crashed) {
            self.send(&call);
        }
        outcome.map(drop)
    }
}
