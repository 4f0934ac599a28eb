//! A name or a pattern, and the tasks or agents that it stands for.

use std::fmt;

use super::{Failure, FailureKind};
use crate::cluster::{AgentIndex, Cluster, Target, TaskIndex};
use crate::model::{Name, Pattern};
use crate::spec::{Diagnostic, Node};

/// A name or a pattern in a spec. For a task it may also be an id, or `launch#3` for the third launch.
#[derive(Clone, Debug)]
pub(crate) struct Selector {
    pub node: Node,
    pub pattern: Pattern,
    launch: Option<TaskIndex>,
}

impl Selector {
    pub(crate) fn new(node: &Node) -> Result<Self, Diagnostic> {
        node.expect_scalar("a name")?;
        let text: Name = node.parse()?;
        let launch = text.strip_prefix("launch#").map(|number| match number.parse::<usize>() {
            Ok(number @ 1..) if Self::of_launch(number - 1) == text => Ok(number - 1),
            _ => Err(node.error("launches are counted from 1, as in `launch#1`")),
        });
        Ok(Self { node: node.clone(), launch: launch.transpose()?, pattern: Pattern::new(text) })
    }

    pub(crate) fn is_wild(&self) -> bool {
        self.pattern.is_wild()
    }

    /// The one name or id that it is, if it is no pattern.
    pub(crate) fn plain_name(&self) -> Option<&Name> {
        (!self.is_wild() && self.launch.is_none()).then(|| self.pattern.text())
    }

    /// How a spec names a launch by its order.
    pub(crate) fn of_launch(task: TaskIndex) -> Name {
        smol_str::format_smolstr!("launch#{}", task + 1)
    }

    /// The latest launch of each name that matches, in the order of launching.
    pub(crate) fn tasks(&self, cluster: &Cluster) -> Vec<TaskIndex> {
        if let Some(launch) = self.launch {
            return Vec::from_iter((launch < cluster.tasks().len()).then_some(launch));
        }
        let mut tasks: Vec<_> = cluster.task_names().matching(&self.pattern).map(|(_, task)| *task).collect();
        if self.is_wild() {
            tasks.retain(|task| !cluster.tasks()[*task].retired);
        } else if tasks.is_empty() {
            tasks.extend(cluster.task_with_id(self.pattern.text()));
        }
        tasks.sort_unstable();
        tasks
    }

    /// The tasks that match, with those that wait for their launch. One that was withdrawn matches only its own name.
    pub(crate) fn targets<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = Target> {
        let unlaunched: Vec<_> = match self.is_wild() {
            true => cluster.pending(&self.pattern).collect(),
            false => cluster.open_request(self.pattern.text()).map(|_| self.pattern.text()).into_iter().collect(),
        };
        let mut launched = self.tasks(cluster);
        launched.retain(|task| unlaunched.binary_search(&&cluster.tasks()[*task].name).is_err());
        launched
            .into_iter()
            .map(|task| cluster.launch_target(task))
            .chain(unlaunched.into_iter().map(Target::unlaunched))
    }

    /// Whether it names what a call was about.
    pub(crate) fn names(&self, target: &Target) -> bool {
        self.pattern.matches(&target.label)
            || target.id == *self.pattern.text()
            || (self.launch.is_some() && self.launch == target.task)
    }

    /// The latest launches, for an action, which cannot be played on no task.
    pub(crate) fn some_tasks(&self, cluster: &Cluster) -> Result<Vec<TaskIndex>, Failure> {
        let tasks = self.tasks(cluster);
        match tasks.is_empty() {
            true => Err(self.nothing("no task that has been launched", cluster.task_names().keys())),
            false => Ok(tasks),
        }
    }

    /// The agents that match, in the order of joining.
    pub(crate) fn some_agents(&self, cluster: &Cluster) -> Result<Vec<AgentIndex>, Failure> {
        let mut agents: Vec<_> = cluster.agent_names().matching(&self.pattern).map(|(_, agent)| *agent).collect();
        agents.sort_unstable();
        if agents.is_empty() { Err(self.nothing("no agent", cluster.agent_names().keys())) } else { Ok(agents) }
    }

    pub(crate) fn nothing<'a>(&self, what: &str, known: impl IntoIterator<Item = &'a Name>) -> Failure {
        let error = self.node.error(format!("`{self}` matches {what}"));
        Failure::of(FailureKind::Impossible, error.suggesting(self.pattern.text(), known.into_iter().take(10_000)))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.pattern.fmt(f)
    }
}
