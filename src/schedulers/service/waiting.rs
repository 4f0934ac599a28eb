//! Files the prepared steps by what they wait for, so that an offer is tried only on those that it could fit.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::Service;
use super::agenda::StepId;
use super::offered::Offered;
use super::placement::Welcome;
use super::plan::Job;
use crate::{Name, Resources};

/// An entry stays after its step has stopped waiting, until an offer comes across it.
#[derive(Default)]
pub(super) struct Waiting {
    for_agent: HashMap<Name, BTreeSet<StepId>>,
    /// By type of pod and size.
    for_room: BTreeMap<(Name, Resources), BTreeSet<StepId>>,
}

impl Service {
    pub(super) fn file(&mut self, id: StepId, job: &Job) {
        let instance = &self.pods[job.instance];
        if let Some(record) = instance.record.as_ref().filter(|record| !record.given_up) {
            self.waiting.for_agent.entry(record.agent.clone()).or_default().insert(id);
        }
        if self.is_homeless(job.instance)
            && let Some(size) = self.size(job)
        {
            self.waiting.for_room.entry((instance.pod.clone(), size)).or_default().insert(id);
        }
    }

    /// The steps to try an offer on, in order.
    pub(super) fn suitors(&mut self, offered: &Offered) -> Vec<StepId> {
        let mut waiting = std::mem::take(&mut self.waiting);
        let instance = |id: &StepId| self.agenda.prepared_job(*id).map(|job| job.instance);
        let wants_room = |id: &StepId| instance(id).is_some_and(|instance| self.is_homeless(instance));
        let mut suitors = Vec::new();
        if let Some(steps) = waiting.for_agent.get_mut(&offered.offer.agent) {
            steps.retain(|id| instance(id).is_some());
            suitors.extend(steps.iter().filter(|id| !wants_room(id)));
        }
        waiting.for_room.retain(|(pod, size), steps| {
            while steps.first().is_some_and(|id| !wants_room(id)) {
                steps.pop_first();
            }
            if offered.unreserved.contains(size) {
                match self.pods.placement.welcome(pod, offered.offer) {
                    Welcome::All => suitors.extend(steps.first()),
                    Welcome::Only(there) => {
                        let theirs = there.iter().flat_map(|instance| self.agenda.steps_of(*instance));
                        suitors.extend(theirs.filter(|id| steps.contains(id)));
                    }
                    Welcome::None => {}
                }
            }
            !steps.is_empty()
        });
        self.waiting = waiting;
        suitors.sort_unstable();
        suitors
    }
}
