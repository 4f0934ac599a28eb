//! `over-entitlement`: a launch that takes a queue or an ancestor past its maximum.

use std::collections::BTreeMap;

use num_rational::Ratio;

use super::{Account, QueueWatch, amount, ask, describe};
use crate::cluster::{Cluster, TaskIndex};
use crate::engine::{ControlPlane, Invariant, SchedulerError};
use crate::model::{Name, Resources};
use crate::steps::queues::{ExpectQueue, QueueReading};

impl QueueWatch {
    pub(super) fn check_entitlements(
        &mut self,
        plane: &mut dyn ControlPlane,
        launched: &[(TaskIndex, usize)],
    ) -> Result<(), SchedulerError> {
        // For each queue: a launch that it had to admit, what those took, and what was admitted earlier.
        let mut grown = BTreeMap::<usize, (Option<TaskIndex>, Resources, Resources)>::new();
        for &(task, leaf) in launched {
            let record = &plane.cluster().tasks()[task];
            for account in std::iter::successors(Some(leaf), |at| self.accounts[*at].parent) {
                let (last, admitted, exempt) = grown.entry(account).or_default();
                *(if record.admitted_earlier { exempt } else { admitted }) += &record.resources.total();
                *last = if record.admitted_earlier { *last } else { Some(task) };
            }
        }
        for (account, (task, admitted, exempt)) in grown {
            let (Some(task), Account { key, sure, .. }) = (task, &self.accounts[account]) else { continue };
            let Some(QueueReading { absolute_max_capacity: Some(share), counted, .. }) =
                ask(plane, ExpectQueue { queue: key.0.clone(), label: key.1.clone() })?
            else {
                continue;
            };
            let total =
                self.totals.get_or_insert_with(|| partition_totals(plane.cluster())).entry(key.1.clone()).or_default();
            let used = |resource: &str| sure.get(resource) - exempt.get(resource);
            let is_over = |resource: &&Name| {
                let (used, total) = (used(resource).steps(), total.get(resource).steps());
                !admitted.get(resource).is_zero()
                    && if total == 0 { used > 0 } else { Ratio::new_raw(used, total) > share.0 }
            };
            if let Some(resource) = counted.iter().find(is_over) {
                let cause = format!(
                    "launching {} took {} to {}, past its maximum of {share} of {}",
                    plane.cluster().tasks()[task].name,
                    describe(key),
                    amount(resource, used(resource)),
                    amount(resource, total.get(resource)),
                );
                let help =
                    "before a launch, check that the task fits within the maximum of its queue and of every ancestor";
                plane.transcript_mut().note_violation(Invariant::OverEntitlement.broken(cause, help));
            }
        }
        Ok(())
    }
}

fn partition_totals(cluster: &Cluster) -> BTreeMap<Option<Name>, Resources> {
    let mut totals = BTreeMap::<_, Resources>::new();
    for agent in cluster.agents().iter().filter(|agent| agent.presence.is_member()) {
        *totals.entry(agent.info.label.clone()).or_default() += &agent.info.total;
    }
    totals
}
