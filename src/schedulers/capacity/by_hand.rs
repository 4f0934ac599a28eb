//! Changes a leaf's counters on request.

use super::Capacity;
use super::ledger::{Counter, Tally};
use super::tree::ROOT;
use crate::Refusal;
use crate::steps::queues::UsageChange;

/// How a step changes a counter by hand.
#[derive(Clone, Copy)]
pub enum ByHand {
    Inc,
    Set,
    Dec,
}

impl Capacity {
    pub(super) fn change_usage(&mut self, how: ByHand, change: &UsageChange) -> Result<(), Refusal> {
        let leaf = self.tree.find_leaf(&change.queue)?;
        let amounts = [&change.used, &change.pending, &change.reserved, &change.am_used];
        let given = || Counter::ALL.into_iter().zip(amounts).filter_map(|(counter, it)| Some((counter, it.as_ref()?)));
        if let Some((counter, _)) = given().find(|(_, amount)| amount.is_negative() || !amount.ports.is_empty()) {
            return Err(Refusal::new(
                "bad-resource",
                format!("{} takes no negative amount and no ports", counter.name()),
            ));
        }
        let id = self.partition_for(change.label.as_ref());
        let partition = &mut self.partitions[id];
        let difference = |now: &Tally, amount: Tally| match how {
            ByHand::Inc => amount,
            ByHand::Set => amount.with(-1, now),
            ByHand::Dec => Tally::default().with(-1, &amount),
        };
        for (counter, amount) in given() {
            let now = &partition.shares[leaf].ledger[counter];
            let difference = difference(now, amount.into());
            if now.with(1, &difference).is_negative() {
                let cause =
                    format!("{} of `{}` is {}, less than {amount}", counter.name(), change.queue, now.resources()?);
                return Err(Refusal::new("underflow", cause));
            }
            partition.shares[ROOT].ledger[counter].check_room_for(1, &difference)?;
        }
        for (counter, amount) in given() {
            let difference = difference(&partition.shares[leaf].ledger[counter], amount.into());
            partition.charge(&self.tree, leaf, counter, 1, &difference);
        }
        if partition.shares[leaf].waiting.floor().is_some() {
            self.activation_due.insert(leaf);
        }
        self.leaf_changed(id, leaf);
        Ok(())
    }
}
