//! Why a task is pending, worked out only when a spec or a failure asks.

use super::Capacity;
use super::ledger::{Counter, Pair, Tally, moved};
use super::steps::AppState;
use super::tree::ROOT;
use super::work::{Phase, TaskId};

impl Capacity {
    pub(super) fn why(&self, name: &str) -> Option<String> {
        let task = self.find_live_task(name)?;
        match &self.tasks[task].phase {
            Phase::Reserving { node, .. } => Some(format!("it has reserved {node}, and waits for room there")),
            Phase::Launched { node, .. } => {
                Some(format!("it was placed on {node}, and no word of its launch has come"))
            }
            _ => Some(
                self.why_app_waits(task)
                    .or_else(|| self.limit_in_the_way(task))
                    .unwrap_or_else(|| self.why_no_node(task)),
            ),
        }
    }

    /// The counted resources of a pair, as a spec writes them.
    fn counted(&self, amounts: Pair) -> String {
        let counted = self.rules.bound(|resource| amounts[resource].into());
        Tally::from(counted).resources().unwrap_or_default().to_string()
    }

    /// The same of a limit in a task's partition.
    fn bound(&self, task: TaskId, limit: Pair) -> String {
        self.partitions[self.batch(task).partition].shown(limit).unwrap_or_default().to_string()
    }

    fn why_app_waits(&self, task: TaskId) -> Option<String> {
        let app = self.app_of(task);
        let master = app.master.filter(|master| self.tasks[*master].phase.is_pending());
        if let Some(master) = master.filter(|_| app.state == AppState::Waiting) {
            let (batch, queue) = (self.batch(master), &self.tree[app.queue].path);
            let (partition, size) = (&self.partitions[batch.partition], batch.size.pair());
            let of_leaf = (partition.counter(app.queue, Counter::AmUsed), partition.am_limit(&self.tree, app.queue));
            let (whose, (used, limit)) = match self.rules.fits(moved(of_leaf.0, 1, size), of_leaf.1) {
                false => (format!("queue {queue}"), of_leaf),
                true => (
                    format!("user {} in queue {queue}", self.user_name(batch.app)),
                    (partition.user(app.user).am_used, partition.user_am_limit(&self.tree, app.queue)),
                ),
            };
            let (used, limit, size) = (self.counted(used), self.bound(master, limit), self.counted(size));
            return Some(format!(
                "its application waits: the masters of {whose} use {used} of a limit of {limit}, and its own needs {size}"
            ));
        }
        master
            .filter(|master| *master != task)
            .map(|master| format!("it waits for its master, {}", self.tasks[master].name))
    }

    fn limit_in_the_way(&self, task: TaskId) -> Option<String> {
        let (app, batch) = (self.app_of(task), self.batch(task));
        let (partition, size) = (&self.partitions[batch.partition], batch.size.pair());
        let mut queues = self.tree.lineage(app.queue).filter(|queue| *queue != ROOT && self.can_ever_fit(task));
        if let Some(queue) = queues.find(|queue| !self.rules.fits(size, partition.headroom(*queue))) {
            let limit = self.bound(task, self.rules.bound(|resource| partition.limit(queue, resource)));
            let (path, used) = (&self.tree[queue].path, self.counted(partition.counter(queue, Counter::Used)));
            return Some(format!(
                "queue {path} uses {used} of its limit of {limit}, and the task needs {}",
                self.counted(size)
            ));
        }
        let (used, limit) =
            (partition.user(app.user).used, partition.user_limit(&self.tree, app.queue, Pair::default()));
        (self.tree[app.queue].settings.limits_users() && !self.rules.fits(used, limit)).then(|| {
            let (user, path) = (self.user_name(batch.app), &self.tree[app.queue].path);
            format!(
                "user {user} uses {} in queue {path}, above the user limit of {}",
                self.counted(used),
                self.bound(task, limit)
            )
        })
    }

    fn can_ever_fit(&self, task: TaskId) -> bool {
        let batch = self.batch(task);
        let mut nodes = self.nodes.all.values().filter(|node| node.present && node.partition == batch.partition);
        nodes.any(|node| node.total.contains(&self.shapes[batch.shape]))
    }

    fn why_no_node(&self, task: TaskId) -> String {
        let batch = self.batch(task);
        let (size, first) = (&self.shapes[batch.shape], self.app_of(task).next_from(batch.partition).map(|(_, it)| it));
        let label = self.partitions.get_index(batch.partition).and_then(|(label, _)| label.as_ref());
        let agent = label.map_or("agent".into(), |label| format!("agent with the label {label}"));
        match first.filter(|first| self.tasks[*first].batch != self.tasks[task].batch) {
            _ if !self.can_ever_fit(task) => format!("no {agent} is large enough for {size}"),
            Some(first) => format!("it waits behind {} of its application", self.tasks[first].name),
            None => format!("no {agent} has offered {size} free"),
        }
    }
}
