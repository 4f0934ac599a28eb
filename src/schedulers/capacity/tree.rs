//! The queues' names, parents and settings: what is the same in every partition.

use std::sync::Arc;

use foldhash::HashMap;

use super::config::{Config, check_setting, is_share};
use super::partition::Entitlement;
use crate::{Fraction, Name, Refusal};

pub type QueueId = usize;

pub const ROOT: QueueId = 0;

/// What a queue takes from its parent unless it says otherwise.
#[derive(Clone)]
pub struct Settings {
    pub min_user_share: Fraction,
    pub user_limit_factor: Option<Fraction>,
    pub max_am_share: Fraction,
    /// `None` for all labels.
    pub accessible_labels: Option<Arc<[Name]>>,
}

impl Settings {
    pub fn limits_users(&self) -> bool {
        self.user_limit_factor.is_some() || self.min_user_share.numerator() != self.min_user_share.denominator()
    }

    pub fn check(&self, queue: &str) -> Result<(), Refusal> {
        for (name, share) in [("min_user_share", self.min_user_share), ("max_am_share", self.max_am_share)] {
            check_setting(is_share(share), || format!("{name} of `{queue}` is {share}, outside 0 to 1"))?;
        }
        let positive = self.user_limit_factor.is_none_or(|factor| factor.numerator() > 0);
        check_setting(positive, || format!("user_limit_factor of `{queue}` is not above 0"))
    }
}

pub struct Queue {
    /// Its path below the root, or `root`.
    pub path: Name,
    pub parent: Option<QueueId>,
    /// `None` for a leaf.
    pub children: Option<Vec<QueueId>>,
    pub settings: Settings,
    /// Its entitlement in the configuration, if it is there.
    pub configured: Option<Entitlement>,
    /// Its place among the queues that `add_queue` made.
    pub added: Option<usize>,
    /// A removed queue keeps its books, since a task of it can still come back with a lost agent.
    pub removed: bool,
    /// Its applications that wait or are active.
    pub applications: usize,
    /// Its tasks on the cluster.
    pub launched: usize,
    /// The users who have an application in it.
    pub users: usize,
    /// The users who have an active application with a pending task in it.
    pub asking_users: usize,
}

impl Queue {
    pub fn new(path: Name, parent: Option<QueueId>, settings: Settings) -> Self {
        Self {
            path,
            parent,
            children: None,
            settings,
            configured: None,
            added: None,
            removed: false,
            applications: 0,
            launched: 0,
            users: 0,
            asking_users: 0,
        }
    }

    pub fn children(&self) -> &[QueueId] {
        self.children.as_deref().unwrap_or_default()
    }

    pub fn check_label(&self, label: Option<&Name>) -> Result<(), Refusal> {
        match (label, &self.settings.accessible_labels) {
            (Some(label), Some(accessible)) if !accessible.contains(label) => {
                Err(Refusal::new("label-not-accessible", format!("`{}` may not use the label `{label}`", self.path)))
            }
            _ => Ok(()),
        }
    }
}

/// Every queue, each after its parent.
pub struct Tree {
    pub queues: Vec<Queue>,
    /// All but the root, removed ones included.
    pub by_path: HashMap<Name, QueueId>,
    /// How many queues `add_queue` has made.
    pub additions: usize,
}

impl Tree {
    pub fn with_root(config: &Config) -> Self {
        let settings = Settings {
            min_user_share: config.min_user_share.unwrap_or(Fraction::ONE),
            user_limit_factor: config.user_limit_factor,
            max_am_share: config.max_am_share.unwrap_or_else(|| Fraction::new(1, 10)),
            accessible_labels: None,
        };
        let mut queues = Vec::with_capacity(1 + config.queues.len());
        queues.push(Queue { children: Some(Vec::new()), ..Queue::new("root".into(), None, settings) });
        Self { queues, by_path: Default::default(), additions: 0 }
    }

    /// The queue that a step names.
    pub fn find(&self, name: &str) -> Result<QueueId, Refusal> {
        let found = if name == "root" { Some(ROOT) } else { self.at(below_root(name)) };
        found.ok_or_else(|| Refusal::new("unknown-queue", format!("there is no queue `{name}`")))
    }

    pub fn find_leaf(&self, name: &str) -> Result<QueueId, Refusal> {
        let queue = self.find(name)?;
        match self[queue].children {
            None => Ok(queue),
            Some(_) => Err(Refusal::new("not-a-leaf", format!("`{name}` is a parent queue"))),
        }
    }

    /// The queue at a path below the root.
    pub fn at(&self, path: &str) -> Option<QueueId> {
        self.by_path.get(path).copied().filter(|queue| !self[*queue].removed)
    }

    /// The parent that a queue at this path would have.
    pub fn parent_for(&self, path: &str) -> Result<QueueId, Refusal> {
        let Some((above, _)) = path.rsplit_once('.') else { return Ok(ROOT) };
        match self.at(above) {
            None => Err(Refusal::new("unknown-queue", format!("there is no queue `{above}`"))),
            Some(parent) if self[parent].children.is_none() => {
                Err(Refusal::new("not-a-parent", format!("`{above}` is a leaf: a parent has a `queues` key")))
            }
            Some(parent) => Ok(parent),
        }
    }

    /// The queue and then its ancestors.
    pub fn lineage(&self, queue: QueueId) -> impl Iterator<Item = QueueId> {
        std::iter::successors(Some(queue), |queue| self[*queue].parent)
    }

    /// The queue and its descendants, each after its parent.
    pub fn subtree(&self, top: QueueId) -> Vec<QueueId> {
        let mut found = vec![top];
        let mut next = 0;
        while let Some(&queue) = found.get(next) {
            found.extend(self[queue].children());
            next += 1;
        }
        found
    }

    pub fn paths(&self) -> Vec<Name> {
        self.queues.iter().skip(1).filter(|queue| !queue.removed).map(|queue| queue.path.clone()).collect()
    }
}

pub fn below_root(name: &str) -> &str {
    name.strip_prefix("root.").unwrap_or(name)
}

impl std::ops::Index<QueueId> for Tree {
    type Output = Queue;

    fn index(&self, queue: QueueId) -> &Queue {
        &self.queues[queue]
    }
}

impl std::ops::IndexMut<QueueId> for Tree {
    fn index_mut(&mut self, queue: QueueId) -> &mut Queue {
        &mut self.queues[queue]
    }
}
