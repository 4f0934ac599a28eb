//! The names that a spec uses, so that a typo never reads as "nothing".

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::OnceLock;

use super::{Failure, FailureKind};
use crate::cluster::{AgentIndex, Cluster, MAX_TASKS, TaskIndex};
use crate::model::{Agent, Name, Pattern};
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

    /// How a spec names a launch by its order.
    pub(crate) fn of_launch(task: TaskIndex) -> Name {
        smol_str::format_smolstr!("launch#{}", task + 1)
    }

    /// The latest launch of each name that matches, in the order of launching.
    pub(crate) fn tasks(&self, cluster: &Cluster) -> Vec<TaskIndex> {
        if let Some(launch) = self.launch {
            return Vec::from_iter((launch < cluster.tasks().len()).then_some(launch));
        }
        let mut tasks: Vec<_> = self.pattern.select(cluster.task_names()).map(|(_, task)| *task).collect();
        if tasks.is_empty() && !self.is_wild() {
            tasks.extend(cluster.task_with_id(self.pattern.text()));
        }
        tasks.sort_unstable();
        tasks
    }

    /// The same, for an action, which cannot be played on no task.
    pub(crate) fn some_tasks(&self, cluster: &Cluster) -> Result<Vec<TaskIndex>, Failure> {
        let tasks = self.tasks(cluster);
        match tasks.is_empty() {
            true => Err(self.nothing("no task that has been launched", cluster.task_names().keys())),
            false => Ok(tasks),
        }
    }

    /// The agents that match, in the order of joining.
    pub(crate) fn some_agents(&self, cluster: &Cluster) -> Result<Vec<AgentIndex>, Failure> {
        let mut agents: Vec<_> = self.pattern.select(cluster.agent_names()).map(|(_, agent)| *agent).collect();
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    /// Enough that a configuration or a request asks for it.
    Task,
    LaunchedTask,
    Agent,
    Label,
    Resource,
}

/// What a case defines, and what it mentions that must turn out to exist.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    /// The step that is being compiled.
    pub step: Option<usize>,
    agents: BTreeMap<Name, ()>,
    attributes: BTreeSet<Name>,
    /// The labels and custom resources of agents and requests.
    words: BTreeSet<Name>,
    configurations: Vec<Node>,
    tasks: Vec<Name>,
    /// Each value of each request, with the step's name.
    requested_words: Vec<(Name, Name)>,
    /// The agents, the tasks and every word of the configuration, gathered when first needed.
    vocabulary: OnceLock<BTreeMap<Name, ()>>,
    mentions: Vec<(Sort, Selector, Option<usize>)>,
}

impl Names {
    /// Returns false if there is such an agent already.
    pub(crate) fn define_agent(&mut self, agent: &Agent) -> bool {
        self.attributes.extend(agent.attributes.keys().cloned());
        self.words.extend(agent.label.iter().chain(agent.total.custom.keys()).cloned());
        self.agents.insert(agent.name.clone(), ()).is_none()
    }

    pub(crate) fn agent_count(&self) -> usize {
        self.agents.len()
    }

    pub(crate) fn define_word(&mut self, word: &str) {
        self.words.insert(word.into());
    }

    pub(crate) fn define_configuration(&mut self, configuration: &Node) {
        self.configurations.push(configuration.clone());
    }

    pub(crate) fn define_tasks(&mut self, tasks: Vec<Name>, at: &Node) -> Result<(), Diagnostic> {
        if let Some(bad) = tasks.first().filter(|task| task.is_empty() || task.contains('*')) {
            return Err(at
                .nearest("name")
                .error(format!("`{bad}` cannot name a task: a name is not empty and has no `*`")));
        }
        self.tasks.extend(tasks);
        self.check_room_for(0, at)
    }

    /// A restart names mostly the same tasks again, and they count once.
    pub(crate) fn define_configured_tasks(&mut self, mut tasks: Vec<Name>, at: &Node) -> Result<(), Diagnostic> {
        if !tasks.is_empty() && !self.tasks.is_empty() {
            let known: foldhash::HashSet<_> = self.tasks.iter().collect();
            tasks.retain(|task| !known.contains(task));
        }
        self.define_tasks(tasks, at)
    }

    /// Refuses so many more tasks if they would pass the limit.
    pub(crate) fn check_room_for(&self, tasks: usize, at: &Node) -> Result<(), Diagnostic> {
        match self.tasks.len().saturating_add(tasks) > MAX_TASKS {
            true => Err(at.error("the spec asks for more than the limit of 1,000,000 tasks")),
            false => Ok(()),
        }
    }

    pub(crate) fn requested_tasks(&self) -> &[Name] {
        &self.tasks
    }

    fn mention(&mut self, sort: Sort, node: &Node) -> Result<Selector, Diagnostic> {
        let selector = Selector::new(node)?;
        self.mentions.push((sort, selector.clone(), self.step));
        Ok(selector)
    }

    pub(crate) fn task(&mut self, node: &Node) -> Result<Selector, Diagnostic> {
        self.mention(Sort::Task, node)
    }

    /// A task pattern under which a rule would hold for nothing if no such task were ever launched.
    pub(crate) fn launched_task(&mut self, node: &Node) -> Result<Selector, Diagnostic> {
        self.mention(Sort::LaunchedTask, node)
    }

    pub(crate) fn agent(&mut self, node: &Node) -> Result<Selector, Diagnostic> {
        let selector = Selector::new(node)?;
        if selector.is_wild() {
            self.mention(Sort::Agent, node)
        } else if self.agents.contains_key(node.text()) {
            Ok(selector)
        } else {
            Err(Diagnostic::unknown("agent", node.text(), self.agents.keys()).at(&node.span))
        }
    }

    pub(crate) fn attribute(&self, node: &Node) -> Result<(), Diagnostic> {
        let unknown = || Diagnostic::unknown("attribute", node.text(), &self.attributes).at(&node.span);
        self.attributes.contains(node.text()).then_some(()).ok_or_else(unknown)
    }

    pub(crate) fn label(&mut self, node: &Node) {
        self.word(Sort::Label, node);
    }

    pub(crate) fn custom_resource(&mut self, node: &Node) {
        self.word(Sort::Resource, node);
    }

    fn word(&mut self, sort: Sort, node: &Node) {
        if !self.words.contains(node.text()) {
            self.mentions.extend(Selector::new(node).map(|selector| (sort, selector, self.step)));
        }
    }

    pub(crate) fn forget_mentions(&mut self) {
        self.mentions.clear();
    }

    /// The failure for a mention that none of several clusters has matched.
    pub(crate) fn explain_unmatched(&self, mention: usize) -> Option<Failure> {
        self.unmatched(&Cluster::default()).find(|(index, ..)| *index == mention).map(|(.., failure)| failure)
    }

    /// The mentions that have matched nothing by the end of the case: the number and the step of each, and its failure.
    pub(crate) fn unmatched(&self, cluster: &Cluster) -> impl Iterator<Item = (usize, Option<usize>, Failure)> {
        let requested = LazyCell::new(|| self.tasks.iter().map(|task| (task.clone(), ())).collect::<BTreeMap<_, _>>());
        self.mentions.iter().enumerate().filter_map(move |(index, (sort, selector, step))| {
            let launched = || {
                selector.pattern.select(cluster.task_names()).next().is_some() || !selector.tasks(cluster).is_empty()
            };
            let is_defined = |keys: &[&str]| {
                let word = selector.pattern.text();
                self.words.contains(word) || self.configurations.iter().any(|node| is_listed(word, node, keys, false))
            };
            let failure = match sort {
                Sort::Task if launched() || selector.pattern.select(&requested).next().is_some() => return None,
                Sort::Task => {
                    let known: BTreeSet<_> = cluster.task_names().keys().chain(&self.tasks).collect();
                    selector.nothing("no task that was configured, requested or launched", known)
                }
                Sort::LaunchedTask if launched() => return None,
                Sort::LaunchedTask => selector
                    .nothing("no task that was launched, so the rule checked nothing", cluster.task_names().keys()),
                Sort::Agent => selector.some_agents(cluster).err()?,
                Sort::Label if is_defined(&["label", "partition"]) => return None,
                Sort::Label => selector.nothing("no label of an agent, the configuration or a request", &self.words),
                Sort::Resource if is_defined(&["custom", "resource"]) => return None,
                Sort::Resource => {
                    selector.nothing("no custom resource of an agent, the configuration or a request", &self.words)
                }
            };
            Some((index, *step, Failure { kind: FailureKind::Unmatched, ..failure }))
        })
    }

    /// Notes the names that a request uses.
    pub(crate) fn note_request(&mut self, step: &Name, arguments: &Node) {
        let values = arguments.entries().unwrap_or_default().iter().filter_map(|(_, value)| value.scalar());
        self.requested_words.extend(values.map(|word| (word.clone(), step.clone())));
    }

    /// A request was skipped because the scheduler did not know `subject`. That is a typo unless the spec has
    /// the name elsewhere: in the configuration, in the name of an agent or a task, or in a request of another kind.
    pub(crate) fn check_skipped(&self, step: &str, subject: &Selector, cluster: &Cluster) -> Result<(), Failure> {
        let known = self.vocabulary.get_or_init(|| {
            let mut words: BTreeMap<_, _> =
                self.tasks.iter().chain(self.agents.keys()).map(|word| (word.clone(), ())).collect();
            self.configurations
                .iter()
                .for_each(|node| node.each_scalar(&mut |word| words.extend([(word.clone(), ())])));
            words
        });
        let is_word = |pattern: Pattern| {
            pattern.select(known).next().is_some()
                || pattern.select(cluster.task_names()).next().is_some()
                || self.requested_words.iter().any(|(word, used_by)| used_by != step && pattern.matches(word))
        };
        let is_known =
            |text: &str| text == "root" || is_word(Pattern::new(text)) || is_word(Pattern::new(format!("{text}-*")));
        if is_known(subject.pattern.text()) || subject.pattern.text().split('.').all(is_known) {
            return Ok(());
        }
        Err(Failure {
            kind: FailureKind::Unmatched,
            ..subject.nothing("no name in the configuration, a request or a launch", known.keys())
        })
    }
}

/// Whether a configuration has a word directly under a key that has one of `keys` in its name.
fn is_listed(word: &str, node: &Node, keys: &[&str], is_under_key: bool) -> bool {
    let in_entry = |(key, value): &(Node, Node)| {
        (is_under_key && key.text() == word)
            || is_listed(word, value, keys, keys.iter().any(|it| key.text().contains(it)))
    };
    (is_under_key && node.text() == word)
        || node.items().unwrap_or_default().iter().any(|item| is_listed(word, item, keys, is_under_key))
        || node.entries().unwrap_or_default().iter().any(in_entry)
}
