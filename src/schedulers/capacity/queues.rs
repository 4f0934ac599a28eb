//! Loads the queues, and changes them on request.

use indexmap::IndexMap;

use super::Capacity;
use super::config::{QueueConfig, is_share};
use super::exact::Exact;
use super::ledger::Counter;
use super::partition::{DEFAULT, Entitlement, Partition, PartitionId, Share};
use super::tree::{Queue, QueueId, ROOT, Tree, below_root};
use crate::steps::queues::{AddQueue, RemoveQueue, SetEntitlement};
use crate::{Driver, Fraction, Name, Refusal};

impl Capacity {
    pub(super) fn load_queues(&mut self, parent: QueueId, queues: &IndexMap<Name, QueueConfig>) -> Result<(), Refusal> {
        self.partitions[DEFAULT].shares.reserve(queues.len());
        for (name, config) in queues {
            check_name(name)?;
            let path = if parent == ROOT { name.clone() } else { format!("{}.{name}", self.tree[parent].path).into() };
            let id = self.attach(parent, path);
            let entitlement = Entitlement::default().with(config.capacity, config.max_capacity);
            self.partitions[DEFAULT].shares[id].entitlement = entitlement;
            for (label, share) in &config.labels {
                let partition = self.partition_for(Some(label));
                self.partitions[partition].shares[id].entitlement =
                    Entitlement::default().with(share.capacity, share.max_capacity);
            }
            let Queue { settings, configured, children, .. } = &mut self.tree[id];
            *configured = Some(entitlement);
            settings.min_user_share = config.min_user_share.unwrap_or(settings.min_user_share);
            settings.user_limit_factor = config.user_limit_factor.or(settings.user_limit_factor);
            settings.max_am_share = config.max_am_share.unwrap_or(settings.max_am_share);
            if let Some(labels) = &config.accessible_labels {
                settings.accessible_labels = Some(labels.as_slice().into());
            }
            if let Some(below) = &config.queues {
                *children = Some(Vec::new());
                self.load_queues(id, below)?;
            }
        }
        Ok(())
    }

    /// Works out every absolute share, and refuses a tree that breaks a rule.
    pub(super) fn check_tree(&mut self) -> Result<(), Refusal> {
        let all = 0..self.tree.queues.len();
        for partition in self.partitions.values_mut() {
            all.clone().for_each(|queue| partition.derive(&self.tree, queue));
        }
        for check in [check_capacity, check_max, check_sum, check_max_covers_capacity] {
            for (label, partition) in &self.partitions {
                all.clone().try_for_each(|queue| check(&self.tree, partition, queue)).map_err(|mut refusal| {
                    refusal.message.extend(label.iter().map(|label| format!(" (label `{label}`)")));
                    refusal
                })?;
            }
        }
        for (label, partition) in &self.partitions {
            let mut entitled =
                all.clone().filter(|&queue| partition.shares[queue].entitlement.capacity.numerator() != 0);
            entitled.try_for_each(|queue| self.tree[queue].check_label(label.as_ref()))?;
        }
        self.tree.queues.iter().try_for_each(|queue| queue.settings.check(&queue.path))
    }

    /// The partition of a label, which begins empty.
    pub(super) fn partition_for(&mut self, label: Option<&Name>) -> PartitionId {
        self.find_partition(label).unwrap_or_else(|| {
            let partition = Partition::new(self.rules, false, self.tree.queues.len());
            self.partitions.insert_full(label.cloned(), partition).0
        })
    }

    pub(super) fn find_partition(&self, label: Option<&Name>) -> Option<PartitionId> {
        label.map_or(Some(DEFAULT), |label| self.partitions.get_index_of(&Some(label.clone())))
    }

    /// Makes a leaf with no capacity and its parent's settings, on the books of a removed one if there was one.
    pub(super) fn attach(&mut self, parent: QueueId, path: Name) -> QueueId {
        let settings = self.tree[parent].settings.clone();
        let id = match self.tree.by_path.get(&path) {
            Some(&id) if self.tree[id].removed => {
                (self.tree[id].removed, self.tree[id].settings) = (false, settings);
                id
            }
            _ => {
                self.tree.by_path.entry(path.clone()).or_insert(self.tree.queues.len());
                self.tree.queues.push(Queue::new(path, Some(parent), settings));
                self.partitions.values_mut().for_each(|partition| partition.shares.push(Share::default()));
                self.tree.queues.len() - 1
            }
        };
        self.tree[parent].children.get_or_insert_default().push(id);
        id
    }

    pub(super) fn detach(&mut self, leaf: QueueId) {
        self.tree[leaf].removed = true;
        if let Some(siblings) = self.tree[leaf].parent.and_then(|parent| self.tree[parent].children.as_mut()) {
            siblings.retain(|sibling| *sibling != leaf);
        }
        for partition in self.partitions.values_mut() {
            partition.shares[leaf].entitlement = Entitlement::default();
            partition.derive(&self.tree, leaf);
            for counter in Counter::ALL {
                let by_hand = partition.shares[leaf].ledger[counter].clone();
                partition.charge(&self.tree, leaf, counter, -1, &by_hand);
            }
        }
        self.changed.extend(0..self.partitions.len());
    }

    pub(super) fn set_entitlement(&mut self, request: &SetEntitlement, driver: &mut dyn Driver) -> Result<(), Refusal> {
        let queue = self.tree.find(&request.queue)?;
        let (tree, partition) = (&self.tree, &mut self.partitions[DEFAULT]);
        let parent = tree[queue].parent.ok_or_else(|| Refusal::new("is-root", "the root always has everything"))?;
        let subtree = tree.subtree(queue);
        let entitle = |partition: &mut Partition, entitlement| {
            partition.shares[queue].entitlement = entitlement;
            subtree.iter().for_each(|&queue| partition.derive(tree, queue));
        };
        let before = partition.shares[queue].entitlement;
        entitle(partition, before.with(request.capacity, request.max_capacity));
        check_capacity(tree, partition, queue)
            .and_then(|()| check_max(tree, partition, queue))
            .and_then(|()| check_sum(tree, partition, parent))
            .and_then(|()| subtree.iter().try_for_each(|&queue| check_max_covers_capacity(tree, partition, queue)))
            .inspect_err(|_| entitle(partition, before))?;
        self.save_queue(queue, driver);
        self.changed.insert(DEFAULT);
        self.activation_due.extend(subtree);
        self.activate_due(driver);
        Ok(())
    }

    pub(super) fn add_queue(&mut self, request: &AddQueue, driver: &mut dyn Driver) -> Result<(), Refusal> {
        let path = below_root(&request.queue);
        let parent = self.tree.parent_for(path)?;
        check_name(path.rsplit('.').next().unwrap_or(path))?;
        if self.tree.find(&request.queue).is_ok() {
            return Err(Refusal::new("bad-name", format!("there is already a queue `{path}`")));
        }
        let entitlement = Entitlement::default().with(request.capacity, request.max_capacity);
        if entitlement.capacity != Fraction::ZERO {
            return Err(Refusal::new(
                "nonzero-capacity",
                "a queue begins with no capacity: use `set_entitlement` next",
            ));
        }
        check_range("bad-max", "max_capacity", path, entitlement.max)?;
        let queue = self.attach(parent, path.into());
        self.tree[queue].added = Some(self.tree.additions);
        self.tree.additions += 1;
        self.partitions[DEFAULT].shares[queue].entitlement = entitlement;
        self.partitions.values_mut().for_each(|partition| partition.derive(&self.tree, queue));
        self.save_queue(queue, driver);
        Ok(())
    }

    pub(super) fn remove_queue(&mut self, request: &RemoveQueue, driver: &mut dyn Driver) -> Result<(), Refusal> {
        let leaf = self.tree.find_leaf(&request.queue)?;
        let Queue { path, applications, launched, .. } = &self.tree[leaf];
        if applications + launched > 0 {
            let what = if *applications > 0 { "applications" } else { "tasks that are being killed" };
            return Err(Refusal::new("has-applications", format!("`{path}` still has {what}")));
        }
        let capacity = self.partitions[DEFAULT].shares[leaf].entitlement.capacity;
        if capacity != Fraction::ZERO {
            return Err(Refusal::new("nonzero-capacity", format!("`{path}` still has a capacity of {capacity}")));
        }
        self.detach(leaf);
        self.save_queue(leaf, driver);
        Ok(())
    }

    pub(super) fn leaf_changed(&mut self, partition: PartitionId, leaf: QueueId) {
        self.partitions[partition].rank(&self.tree, leaf);
        self.changed.insert(partition);
    }
}

fn check_name(name: &str) -> Result<(), Refusal> {
    if name.is_empty() || name.contains('.') {
        return Err(Refusal::new("bad-name", format!("`{name}` is no name for a queue: it is empty or has a dot")));
    }
    Ok(())
}

fn check_range(code: &str, key: &str, path: &str, share: Fraction) -> Result<(), Refusal> {
    if is_share(share) {
        Ok(())
    } else {
        Err(Refusal::new(code, format!("{key} of `{path}` is {share}, outside 0 to 1")))
    }
}

fn check_capacity(tree: &Tree, partition: &Partition, queue: QueueId) -> Result<(), Refusal> {
    check_range("bad-capacity", "capacity", &tree[queue].path, partition.shares[queue].entitlement.capacity)
}

fn check_max(tree: &Tree, partition: &Partition, queue: QueueId) -> Result<(), Refusal> {
    check_range("bad-max", "max_capacity", &tree[queue].path, partition.shares[queue].entitlement.max)
}

fn check_sum(tree: &Tree, partition: &Partition, parent: QueueId) -> Result<(), Refusal> {
    let capacities = tree[parent].children().iter().map(|&child| partition.shares[child].entitlement.capacity.into());
    let sum: Exact = capacities.sum();
    if sum > Exact::ONE {
        let sum = sum.fraction().map_or_else(String::new, |sum| format!("{sum}, "));
        let cause = format!("the capacities below `{}` sum to {sum}more than 1", tree[parent].path);
        return Err(Refusal::new("bad-sum", cause));
    }
    Ok(())
}

fn check_max_covers_capacity(tree: &Tree, partition: &Partition, queue: QueueId) -> Result<(), Refusal> {
    if partition.shares[queue].abs_max < partition.shares[queue].abs_capacity {
        let cause = format!("the absolute maximum of `{}` is below its absolute capacity", tree[queue].path);
        return Err(Refusal::new("max-below-capacity", cause));
    }
    Ok(())
}
