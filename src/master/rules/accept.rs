//! Accepting offers: which may be used together, and the order of operations (M3 to M8, M19, M27).

use std::time::Duration;

use foldhash::HashSet;

use super::invalid;
use super::{Heard, Master};
use crate::cluster::AgentIndex;
use crate::engine::{Invariant, Violation};
use crate::model::{Identity, Lot, Name, OfferId, Operation, Pool, TaskState};

/// The resources of one agent that operations draw on.
pub(super) struct Allocation {
    pub agent: AgentIndex,
    pub role: Name,
    pub pool: Pool,
    /// The executors that the offers listed as running.
    pub executors: Vec<Name>,
    pub heard: Heard,
    /// The reservations and volumes that operations have drawn on, to tell too much of one from a wrong one.
    drawn_on: HashSet<Identity>,
}

impl Allocation {
    pub(super) fn new(agent: AgentIndex, role: Name, pool: Pool, heard: Heard) -> Self {
        Self { agent, role, pool, executors: Vec::new(), heard, drawn_on: HashSet::default() }
    }

    /// Takes all of the lots, or none. `what` names the taker in the violation.
    pub(super) fn take<'a>(
        &mut self,
        lots: impl Iterator<Item = &'a Lot> + Clone,
        what: impl Fn() -> String,
    ) -> Result<(), Violation> {
        let Some((taken, missing)) = lots.clone().enumerate().find(|(_, lot)| !self.pool.take(lot)) else {
            self.drawn_on.extend(lots.filter(|lot| lot.reservation.is_some()).map(Lot::identity));
            return Ok(());
        };
        let is_plain = missing.reservation.is_none() && missing.volume.is_none();
        let cause = format!("{} needs {missing}, but what is left is {}", what(), self.pool);
        let is_reserved = is_plain && self.pool.total().contains(&missing.resources);
        self.pool.extend(lots.take(taken).cloned());
        let exists = is_plain || self.drawn_on.contains(&missing.identity()) || self.pool.like(missing).is_some();
        Err(match exists {
            true if missing.volume.is_some() => invalid(cause, "a volume can only be taken whole, and once"),
            true if is_reserved => {
                Invariant::Overcommit.broken(cause, "what is left is reserved: repeat its role and reservation")
            }
            true => Invariant::Overcommit.broken(cause, "subtract what each task and operation takes before the next"),
            false => invalid(cause, "repeat the role, principal, labels and volume exactly as they were offered"),
        })
    }
}

impl Master {
    pub(super) fn accept(&mut self, ids: &[OfferId], operations: &[Operation], refuse: Option<Duration>, heard: Heard) {
        let checked = self.check_offers(ids, heard);
        let offers: Vec<_> = ids.iter().filter_map(|id| self.close_offer(*id)).collect();
        let (Ok(()), Some(first)) = (&checked, offers.first()) else {
            self.violations.extend(checked.err().flatten());
            offers.into_iter().for_each(|offer| self.release(offer.agent, offer.resources));
            return self.void(operations);
        };
        let (agent, role) = (first.agent, first.role.clone());
        let executors = offers.iter().flat_map(|offer| offer.executors.iter().cloned()).collect();
        let mut offered = Pool::default();
        offers.into_iter().for_each(|offer| offered.merge(offer.resources));
        let mut allocation = Allocation { executors, ..Allocation::new(agent, role, offered.clone(), heard) };
        for operation in operations {
            let outcome = self.apply(operation, &mut allocation);
            self.report_operation(
                operation,
                Some(agent),
                outcome.as_ref().err().map(|violation| violation.cause.clone()),
            );
            self.violations.extend(outcome.err());
        }
        // What the call converted and did not launch on goes back unfiltered (M8).
        let Allocation { role, pool: left, .. } = allocation;
        let unconverted = if offered.contains(&left) { left.clone() } else { left.without(&left.without(&offered)) };
        self.refuse(agent, role, unconverted, refuse);
        self.release(agent, left);
    }

    /// Fails with no violation if the only flaw is one that the scheduler could not have known of.
    fn check_offers(&self, ids: &[OfferId], heard: Heard) -> Result<(), Option<Violation>> {
        let reuse = |cause: String, help| Err(Some(Invariant::OfferReuse.broken(cause, help)));
        let mut outcome = Ok(());
        let mut named = HashSet::default();
        for id in ids {
            if ids.len() > 1 && !named.insert(id) {
                return reuse(format!("the accept names {id} twice"), "name each offer once");
            }
            match self.offers.withdrawn.get(id) {
                _ if self.offers.open.contains_key(id) => {}
                Some(notice) if *notice > heard.confirmed => outcome = Err(None),
                Some(_) => {
                    let help = "forget an offer when it is rescinded, and all offers on disconnection or registration";
                    return reuse(format!("{id} was used after the scheduler was told that it had ended"), help);
                }
                None if id.0 == 0 || id.0 > self.offers.made => {
                    return reuse(format!("{id} was never made"), "accept only the ids that came in offers");
                }
                None => {
                    let help = "an offer serves one accept or decline: put all its operations in one call";
                    return reuse(format!("{id} was already accepted or declined"), help);
                }
            }
        }
        let mut open = ids.iter().filter_map(|id| self.offers.open.get(id));
        let cause = match open.next() {
            None if ids.is_empty() => "the accept names no offer",
            Some(first) if open.clone().any(|other| other.agent != first.agent) => "the offers are of different agents",
            Some(first) if open.any(|other| other.role != first.role) => "the offers are for different roles",
            _ => return outcome,
        };
        Err(Some(invalid(cause, "send one accept for each agent and role, with at least one offer")))
    }

    fn void(&mut self, operations: &[Operation]) {
        for operation in operations {
            self.report_operation(operation, None, Some("the accept names an invalid offer".into()));
            for task in operation.tasks() {
                self.reject(task, TaskState::Dropped, "invalid_offers", None);
            }
            if let Operation::Malformed { tasks, .. } = operation {
                tasks
                    .iter()
                    .for_each(|id| self.tell(id.clone(), None, TaskState::Dropped.into(), "invalid_offers", None));
            }
        }
    }

    /// Applies one operation. A launch reports its own violations, since it can have several.
    fn apply(&mut self, operation: &Operation, from: &mut Allocation) -> Result<(), Violation> {
        match operation {
            Operation::Launch(tasks) => self.launch_each(tasks, from),
            Operation::LaunchGroup { executor, tasks } => self.launch_group(executor, tasks, from),
            Operation::Reserve(lots) => self.reserve(lots, from)?,
            Operation::Unreserve(lots) => self.unreserve(lots, from)?,
            Operation::Create(lots) => self.create(lots, from)?,
            Operation::Destroy(lots) => self.destroy(lots, from)?,
            Operation::Tracked { operation, .. } if operation.tasks().is_empty() => self.apply(operation, from)?,
            Operation::Tracked { id, operation } => {
                let violation = invalid(format!("a launch has the operation id {id}"), "leave the id off a launch");
                for task in operation.tasks() {
                    self.reject(task, TaskState::Error, "task_invalid", Some(&violation.cause));
                }
                return Err(violation);
            }
            Operation::Malformed { cause, tasks } => {
                let agent = &self.cluster.agents()[from.agent].info.name.clone();
                for task in tasks {
                    self.tell(task.clone(), Some(agent.clone()), TaskState::Error.into(), "task_invalid", Some(cause));
                }
                return Err(invalid(cause.clone(), "send only what the master's validation accepts"));
            }
        }
        Ok(())
    }
}
