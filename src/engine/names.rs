//! The names that a spec uses, so that a typo never reads as "nothing".

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::{Failure, FailureKind, Groups, Selector, Stage};
use crate::cluster::{Cluster, MAX_REPLAYED, MAX_TASKS};
use crate::model::{Agent, Name, NameMap, Pattern, memory, queue};
use crate::spec::{Diagnostic, Node, Span};

/// About what playing takes for each, under the reference schedulers.
const BYTES_AN_AGENT: usize = 3000;
const BYTES_A_TASK: usize = 900;
const BYTES_A_REPLAYED_TASK: usize = 500;
const BYTES_A_STEP: usize = 180;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    /// Enough that a configuration or a request asks for it.
    Task,
    LaunchedTask,
    Agent,
    Label,
    Resource,
    /// The queue of some task.
    Queue,
    User,
    /// A key of a map in an answer, where its absence would pass.
    Key,
}

#[derive(Clone, Debug)]
pub(crate) struct WrittenRequest {
    pub step: Name,
    pub arguments: Node,
    pub is_optional: bool,
}

/// What a case defines, and what it mentions that must turn out to exist.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    /// The step that is being compiled.
    pub step: Option<usize>,
    pub groups: Groups,
    /// What the back end's own steps have made, under the names that later steps use.
    pub objects: BTreeSet<Name>,
    agents: NameMap<()>,
    /// Each attribute with the values that agents have for it.
    attributes: BTreeMap<Name, NameMap<()>>,
    /// The labels and custom resources of agents and requests.
    words: BTreeSet<Name>,
    configurations: Vec<Node>,
    tasks: Vec<Name>,
    /// The same, gathered when a pattern first needs that.
    searchable_tasks: OnceLock<NameMap<()>>,
    /// Each request that the spec makes.
    pub requests: Vec<WrittenRequest>,
    mentions: Vec<(Sort, Selector, Option<usize>)>,
    /// Whether it takes any agent or attribute as known.
    is_trusting: bool,
    /// Whether the step is a row of a replay, whose tasks have a limit of their own.
    pub is_in_replay: bool,
    /// Whether an earlier row has left all that must be kept of the step as written.
    pub is_of_a_later_row: bool,
    pub replayed_tasks: usize,
}

impl Names {
    pub(super) fn trusting(&self) -> Self {
        Self { is_trusting: true, groups: self.groups.clone(), ..Self::default() }
    }

    /// The tasks that a step names, or that are named within a span.
    pub(crate) fn tasks_named(&self, step: Option<usize>, span: Option<&Span>) -> impl Iterator<Item = &Selector> {
        let is_meant = move |(sort, selector, at): &&(Sort, Selector, Option<usize>)| {
            matches!(sort, Sort::Task | Sort::LaunchedTask)
                && ((step.is_some() && *at == step) || span.is_some_and(|span| span.holds(&selector.node.span)))
        };
        self.mentions.iter().filter(is_meant).map(|(_, selector, _)| selector)
    }

    /// Returns false if there is such an agent already.
    pub(crate) fn define_agent(&mut self, agent: &Agent) -> bool {
        self.describe_agent(agent);
        self.agents.insert(agent.name.clone(), ()).is_none()
    }

    /// Takes the attributes, the label and the custom resources that some agent has.
    pub(crate) fn describe_agent(&mut self, agent: &Agent) {
        for (key, value) in &agent.attributes {
            self.attributes.entry(key.clone()).or_default().insert(value.clone(), ());
        }
        self.words.extend(agent.label.iter().chain(agent.total.custom.keys()).cloned());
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
        self.add_tasks(tasks);
        self.check_room_for(0, at)
    }

    fn add_tasks(&mut self, tasks: Vec<Name>) {
        if let Some(searchable) = self.searchable_tasks.get_mut() {
            tasks.iter().for_each(|task| _ = searchable.insert(task.clone(), ()));
        }
        self.tasks.extend(tasks);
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
        match self.tasks.len().saturating_add(tasks) {
            all if self.is_in_replay && all > MAX_REPLAYED => {
                Err(at.error("the spec asks for more than the limit of 6,000,000 tasks with its replays"))
            }
            all if !self.is_in_replay && all - self.replayed_tasks > MAX_TASKS => {
                Err(at.error("the spec asks for more than the limit of 1,000,000 tasks"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a case whose agents and tasks would not fit in the memory that the process can get.
    pub(crate) fn check_memory(&self, steps: usize, at: &Span) -> Result<(), Diagnostic> {
        let tasks =
            BYTES_A_TASK * (self.tasks.len() - self.replayed_tasks) + BYTES_A_REPLAYED_TASK * self.replayed_tasks;
        let bytes = BYTES_AN_AGENT * self.agents.len() + tasks + BYTES_A_STEP * steps;
        memory::check_room_for(bytes).map_err(|cause| Diagnostic::new(cause).at(at))
    }

    /// Whether the spec asks anywhere for a task that matches.
    pub(crate) fn asks_for(&self, pattern: &Pattern) -> bool {
        self.searchable_tasks.get_or_init(|| self.tasks.iter().cloned().collect()).has_match(pattern)
    }

    fn mention(&mut self, sort: Sort, node: &Node) -> Result<Selector, Diagnostic> {
        let mut selector = Selector::new(node)?;
        if sort != Sort::Agent {
            self.groups.widen(&mut selector.pattern);
        }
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
        } else if self.is_trusting || self.agents.contains_key(node.text()) {
            Ok(selector)
        } else {
            Err(Diagnostic::unknown("agent", node.text(), self.agents.keys()).at(&node.span))
        }
    }

    pub(crate) fn attribute(&self, node: &Node) -> Result<(), Diagnostic> {
        let unknown = || Diagnostic::unknown("attribute", node.text(), self.attributes.keys()).at(&node.span);
        (self.is_trusting || self.attributes.contains_key(node.text())).then_some(()).ok_or_else(unknown)
    }

    pub(crate) fn attribute_value(&self, attribute: &str, node: &Node) -> Result<Selector, Diagnostic> {
        let selector = Selector::new(node)?;
        match self.attributes.get(attribute).filter(|values| !values.has_match(&selector.pattern)) {
            Some(values) => Err(Diagnostic::unknown(attribute, node.text(), values.keys()).at(&node.span)),
            None => Ok(selector),
        }
    }

    pub(crate) fn label(&mut self, node: &Node) {
        self.word(Sort::Label, node);
    }

    pub(crate) fn custom_resource(&mut self, node: &Node) {
        self.word(Sort::Resource, node);
    }

    /// A queue that must turn out to have a task.
    pub(crate) fn queue_of_tasks(&mut self, node: &Node) -> Result<Selector, Diagnostic> {
        self.mention(Sort::Queue, node)
    }

    pub(crate) fn user(&mut self, node: &Node) -> Result<Selector, Diagnostic> {
        self.mention(Sort::User, node)
    }

    /// Drops what a row has defined, in a context that only plays rows which were checked on loading.
    #[cfg(feature = "replay")]
    pub(crate) fn forget_row(&mut self) {
        self.tasks.clear();
        self.mentions.clear();
    }

    /// A copy in which to compile later rows of a replay, for [`Self::absorb`].
    #[cfg(feature = "replay")]
    pub(crate) fn for_more_rows(&self) -> Self {
        let (agents, words) = (self.agents.clone(), self.words.clone());
        Self {
            step: self.step,
            agents,
            words,
            is_trusting: self.is_trusting,
            is_in_replay: true,
            is_of_a_later_row: true,
            ..self.trusting()
        }
    }

    /// Takes what requests have defined and mentioned in such a copy, unless their tasks would pass the limit.
    #[cfg(feature = "replay")]
    pub(crate) fn absorb(&mut self, Self { tasks, words, mentions, .. }: Self, at: &Node) -> Result<(), Diagnostic> {
        self.check_room_for(tasks.len(), at)?;
        self.words.extend(words);
        self.mentions.extend(mentions);
        self.add_tasks(tasks);
        Ok(())
    }

    pub(crate) fn key(&mut self, node: &Node) {
        self.mentions.extend(Selector::new(node).map(|selector| (Sort::Key, selector, self.step)));
    }

    pub(crate) fn mentions_keys(&self) -> bool {
        self.mentions.iter().any(|(sort, ..)| *sort == Sort::Key)
    }

    /// Every key and word of the configurations and requests, of the tasks' environments, and of the answers.
    fn keys_in_case(&self, stage: Option<&Stage>) -> NameMap<()> {
        let mut keys: BTreeSet<_> = self.attributes.keys().cloned().collect();
        let written = self.configurations.iter().chain(self.requests.iter().map(|request| &request.arguments));
        written.for_each(|node| node.each_scalar(&mut |word| _ = keys.insert(word.clone())));
        if let Some(stage) = stage {
            keys.extend(
                stage
                    .cluster()
                    .tasks()
                    .iter()
                    .flat_map(|task| task.details().env.keys())
                    .chain(&stage.known.answer_keys)
                    .cloned(),
            );
        }
        keys.into_iter().collect()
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
    pub(crate) fn unmatched(&self, stage: &Stage) -> impl Iterator<Item = (usize, Option<usize>)> {
        let (cluster, keys) = (stage.cluster(), OnceCell::new());
        self.mentions.iter().enumerate().filter_map(move |(mention, (sort, selector, step))| {
            let pattern = &selector.pattern;
            let launched = || cluster.task_names().has_match(pattern) || !selector.tasks(cluster).is_empty();
            let is_defined = |keys: &[&str]| {
                let word = pattern.text();
                self.words.contains(word) || self.configurations.iter().any(|node| is_listed(word, node, keys, false))
            };
            let has_matched = match sort {
                Sort::Task => launched() || cluster.has_request(pattern) || self.asks_for(pattern),
                Sort::LaunchedTask => launched(),
                Sort::Agent => cluster.agent_names().has_match(pattern),
                Sort::Queue => queues_of_tasks(cluster).any(|it| queue::is_within(pattern, it)),
                Sort::User => cluster.owners().filter_map(|(_, user)| user.as_ref()).any(|it| pattern.matches(it)),
                Sort::Label => is_defined(&["label", "partition"]),
                Sort::Resource => is_defined(&["custom", "resource"]),
                Sort::Key => meant_key(pattern, keys.get_or_init(|| self.keys_in_case(Some(stage)))).is_none(),
            };
            (!has_matched).then_some((mention, *step))
        })
    }

    /// The failure for a mention that has matched nothing.
    pub(crate) fn explain(&self, mention: usize, stage: Option<&Stage>) -> Failure {
        let (sort, selector, _) = &self.mentions[mention];
        let launched = stage.into_iter().flat_map(|stage| stage.cluster().task_names().keys());
        let failure = match sort {
            Sort::Task => {
                let known: BTreeSet<_> = launched.chain(&self.tasks).collect();
                selector.nothing("no task that was configured, requested or launched", known)
            }
            Sort::LaunchedTask => selector.nothing("no task that was launched, so the rule checked nothing", launched),
            Sort::Agent => selector.nothing("no agent", self.agents.keys()),
            Sort::Queue => {
                let known: BTreeSet<_> = stage.into_iter().flat_map(|stage| queues_of_tasks(stage.cluster())).collect();
                selector.nothing("the queue of no task", known)
            }
            Sort::User => {
                let owners = stage.into_iter().flat_map(|stage| stage.cluster().owners());
                selector.nothing(
                    "the user of no task",
                    owners.filter_map(|(_, user)| user.as_ref()).collect::<BTreeSet<_>>(),
                )
            }
            Sort::Label => selector.nothing("no label of an agent, the configuration or a request", &self.words),
            Sort::Resource => {
                selector.nothing("no custom resource of an agent, the configuration or a request", &self.words)
            }
            Sort::Key => {
                let keys = self.keys_in_case(stage);
                let near = meant_key(&selector.pattern, &keys).map(|key| format!("did you mean `{key}`? "));
                let help = format!("{}If it is meant, write `{selector}: {{absent: true}}`", near.unwrap_or_default());
                selector.nothing("no key anywhere in the case, but nearly matches one", []).with_help(help)
            }
        };
        Failure { kind: FailureKind::Unmatched, ..failure }
    }
}

fn queues_of_tasks(cluster: &Cluster) -> impl Iterator<Item = &Name> {
    cluster
        .owners()
        .filter_map(|(queue, _)| queue.as_ref())
        .chain(cluster.tasks().iter().filter_map(|task| task.queue.as_ref()))
}

/// The key of which this one seems a typo. Keys that differ only in their numbers, as `w-1` and `w-2` do, are none.
fn meant_key<'a>(written: &Pattern, keys: &'a NameMap<()>) -> Option<&'a Name> {
    let letters = |text: &str| text.chars().filter(|c| !c.is_ascii_digit() && *c != '*').take(64).collect::<String>();
    let own = letters(written.text());
    let most_slips = [3, 8].iter().filter(|length| own.len() >= **length).count();
    let distance = |key: &Name| {
        let other =
            Some(letters(key)).filter(|other| *other != own && other.len().abs_diff(own.len()) <= most_slips)?;
        Some(strsim::damerau_levenshtein(&own.to_lowercase(), &other.to_lowercase()))
            .filter(|slips| *slips <= most_slips)
    };
    let near = keys.keys().filter_map(|key| Some((distance(key)?, key)));
    (!keys.has_match(written)).then(|| near.min()).flatten().map(|(_, key)| key)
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
