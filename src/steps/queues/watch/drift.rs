//! `usage-drift`: what a queue says that it uses, against the tasks that the cluster has for it.

use super::{Baseline, QueueWatch, amount, ask, describe};
use crate::engine::{ControlPlane, Invariant, SchedulerError};
use crate::model::{Amount, Resources};
use crate::steps::queues::{ExpectQueue, ExpectUsage, Usage};

/// Up to so many queues are all checked after each action. Of more, those whose tasks changed and one other are,
/// and all at the end.
const FEW_QUEUES: usize = 16;
/// An answer costs as much as its custom resources, so an unchanged queue sits out one check for each so many.
const RESOURCES_A_TURN: usize = 16;

impl QueueWatch {
    pub(crate) fn check_drift(&mut self, plane: &mut dyn ControlPlane, all: bool) -> Result<(), SchedulerError> {
        if !self.asks_usage || self.accounts.is_empty() || !plane.is_running() {
            return Ok(());
        }
        let count = self.accounts.len();
        for _ in 0..if all || count <= FEW_QUEUES { count } else { 1 } {
            self.next_spot_check = (self.next_spot_check + 1) % count;
            match &mut self.accounts[self.next_spot_check].turns_off {
                turns @ 1.. if !all => *turns -= 1,
                _ => drop(self.changed.insert(self.next_spot_check)),
            }
        }
        for account in std::mem::take(&mut self.changed) {
            self.check_account(plane, account)?;
        }
        Ok(())
    }

    fn check_account(&mut self, plane: &mut dyn ControlPlane, account: usize) -> Result<(), SchedulerError> {
        let account = &mut self.accounts[account];
        let (queue, label) = account.key.clone();
        if self.counted.is_none() && self.asks_queue {
            self.counted = ask(plane, ExpectQueue { queue: queue.clone(), label: label.clone() })?.map(|it| it.counted);
        }
        let Some(usage) = ask(plane, ExpectUsage { queue, label })? else { return Ok(()) };
        account.turns_off = (usage.used.custom.len() + usage.pending.custom.len()) / RESOURCES_A_TURN;
        let steps = |resources: &Resources, name: &str| resources.get(name).steps();
        if std::mem::take(&mut account.needs_new_baseline) {
            account.baseline =
                Baseline { usage: usage.clone(), sure: account.sure.clone(), unsure: account.unsure.clone() };
        }
        let (used, baseline) = (&usage.used, &account.baseline);
        let running = |usage: &Usage, name: &str| steps(&usage.used, name) - steps(&usage.reserved, name);
        let counted = self.counted.as_deref().unwrap_or_default();
        // A scheduler need not track every resource, but it must track those that it counts, and some.
        let tracks = |name: &str| {
            !used.get(name).is_zero() || counted.iter().any(|it| it == name) || (counted.is_empty() && used.is_empty())
        };
        for (name, _) in used.scalars().chain(account.sure.scalars()).filter(|(name, _)| tracks(name)) {
            let by_hand = running(&baseline.usage, name) - steps(&baseline.sure, name);
            let claimed = running(&usage, name) - by_hand;
            let (sure, unsure) = (steps(&account.sure, name), steps(&account.unsure, name));
            // A counter that a spec lowered below what its tasks hold may stop at zero as they end.
            let may_be_clamped = by_hand < 0 && claimed > sure;
            if !may_be_clamped && !(sure - steps(&baseline.unsure, name)..=sure + unsure).contains(&claimed) {
                let shown = |steps| amount(name, Amount::from_steps(steps).unwrap_or(Amount::MAX));
                let (key, held) = (describe(&account.key), shown(if claimed < sure { sure } else { sure + unsure }));
                let cause =
                    format!("{key} says that its tasks use {}, but on the cluster they hold {held}", shown(claimed));
                let help = "charge a queue at each launch, and release the charge once, however the task ends";
                plane.transcript_mut().note_violation(Invariant::UsageDrift.broken(cause, help));
                break;
            }
        }
        Ok(())
    }
}
