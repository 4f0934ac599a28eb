//! The names that a spec uses, so that a typo never reads as "nothing".

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::{Failure, FailureKind, Selector};
use crate::cluster::{Cluster, MAX_TASKS};
use crate::model::{Agent, Name, Pattern};
use crate::spec::{Diagnostic, Node};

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
    /// Each of those with its place among them, gathered when a pattern first needs that.
    sorted_tasks: OnceLock<BTreeMap<Name, usize>>,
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

    pub(crate) fn task_count(&self) -> usize {
        self.tasks.len()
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
        if let Some(sorted) = self.sorted_tasks.get_mut() {
            sorted.extend(tasks.iter().cloned().zip(self.tasks.len()..));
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

    fn sorted_tasks(&self) -> &BTreeMap<Name, usize> {
        self.sorted_tasks.get_or_init(|| self.tasks.iter().cloned().zip(0..).collect())
    }

    /// The tasks that match among those asked for so far, in the order of asking.
    pub(crate) fn requested_tasks(&self, pattern: &Pattern) -> Vec<Name> {
        let mut matching: Vec<_> = pattern.select(self.sorted_tasks()).collect();
        matching.sort_unstable_by_key(|(_, place)| **place);
        matching.into_iter().map(|(name, _)| name.clone()).collect()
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

    /// The mentions that have matched nothing by the end of the case: the number and the step of each.
    pub(crate) fn unmatched(&self, cluster: &Cluster) -> impl Iterator<Item = (usize, Option<usize>)> {
        self.mentions.iter().enumerate().filter_map(move |(mention, (sort, selector, step))| {
            let pattern = &selector.pattern;
            let launched = || pattern.occurs_in(cluster.task_names()) || !selector.tasks(cluster).is_empty();
            let is_defined = |keys: &[&str]| {
                let word = pattern.text();
                self.words.contains(word) || self.configurations.iter().any(|node| is_listed(word, node, keys, false))
            };
            let has_matched = match sort {
                Sort::Task => launched() || pattern.occurs_in(self.sorted_tasks()),
                Sort::LaunchedTask => launched(),
                Sort::Agent => pattern.occurs_in(cluster.agent_names()),
                Sort::Label => is_defined(&["label", "partition"]),
                Sort::Resource => is_defined(&["custom", "resource"]),
            };
            (!has_matched).then_some((mention, *step))
        })
    }

    /// The failure for a mention that has matched nothing.
    pub(crate) fn explain(&self, mention: usize, cluster: &Cluster) -> Failure {
        let ((sort, selector, _), launched) = (&self.mentions[mention], cluster.task_names().keys());
        let failure = match sort {
            Sort::Task => {
                let known: BTreeSet<_> = launched.chain(&self.tasks).collect();
                selector.nothing("no task that was configured, requested or launched", known)
            }
            Sort::LaunchedTask => selector.nothing("no task that was launched, so the rule checked nothing", launched),
            Sort::Agent => selector.nothing("no agent", self.agents.keys()),
            Sort::Label => selector.nothing("no label of an agent, the configuration or a request", &self.words),
            Sort::Resource => {
                selector.nothing("no custom resource of an agent, the configuration or a request", &self.words)
            }
        };
        Failure { kind: FailureKind::Unmatched, ..failure }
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
            pattern.occurs_in(known)
                || pattern.occurs_in(cluster.task_names())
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
