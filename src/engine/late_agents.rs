//! `{hosting: TASK}` and `{attributes: {...}}` in an expectation, which stand for agents that are known only in play.
//!
//! The expectation is compiled again with their names put in, so that no step has to know of these forms.

use super::{
    Agents, Body, Claims, Context, Expectation, Failure, FailureKind, Memory, Outcome, Stage, Unclaimed, Window,
};
use crate::cluster::{AgentIndex, Cluster};
use crate::model::Name;
use crate::spec::{Diagnostic, Node};

struct LateAgents {
    name: Node,
    argument: Node,
    /// In the order in which [`replace`] meets them.
    agents: Vec<Agents>,
    /// The expectation with `*` in their places, which says what sort it is.
    outline: Box<dyn Expectation>,
    context: Context,
}

/// Puts names in place of each map that stands for agents. `is_agent` says whether this node is in such a place.
fn replace(node: &Node, is_agent: bool, names_for: &mut dyn FnMut(&Node) -> Vec<Name>) -> Node {
    let is_form = |node: &Node| matches!(node.entries(), Some([(key, _)]) if Agents::KEYS[1..].contains(&key.text()));
    if is_agent && is_form(node) {
        return match names_for(node).as_slice() {
            [only] => node.with_text(only.clone()),
            names => node.with_items(names.iter().map(|name| node.with_text(name.clone()))),
        };
    }
    match (node.entries(), node.items()) {
        (Some(entries), _) => node.with_entries(
            entries.iter().map(|(key, value)| (key.clone(), replace(value, key.text() == "agent", names_for))),
        ),
        (_, Some(items)) => node.with_items(items.iter().flat_map(|item| match replace(item, is_agent, names_for) {
            names if is_agent && is_form(item) => names.one_or_many().to_vec(),
            other => vec![other],
        })),
        _ => node.clone(),
    }
}

/// `None` if the step is not such an expectation.
pub(super) fn compile(name: &Node, argument: &Node, context: &mut Context) -> Option<Result<Body, Diagnostic>> {
    let mut may_have_form = false;
    if name.text().starts_with("expect_") {
        argument.each_scalar(&mut |word| may_have_form |= Agents::KEYS[1..].contains(&word.as_str()));
    }
    let mut forms = Vec::new();
    let outline = may_have_form.then(|| {
        replace(argument, lists_agents(name), &mut |form| {
            forms.push(form.clone());
            vec!["*".into()]
        })
    })?;
    (!forms.is_empty()).then(|| {
        let agents = forms.iter().map(|form| Agents::new(form, &mut context.names)).collect::<Result<_, _>>()?;
        // As a rule, it would otherwise hold for a task that is never launched.
        for task in forms.iter().filter_map(|form| form.get("hosting")).flat_map(Node::one_or_many) {
            context.names.launched_task(task)?;
        }
        let Body::Expectation(outline) = context.compile_named(name, &outline)? else {
            return Err(name.mismatch("an expectation"));
        };
        let (name, argument, context) = (name.clone(), argument.clone(), context.for_replaying());
        Body::expectation(LateAgents { name, argument, agents, outline, context })
    })
}

/// Whether a step's whole argument is agents.
fn lists_agents(step: &Node) -> bool {
    step.text().ends_with("_offers")
}

impl LateAgents {
    fn names(&self, cluster: &Cluster) -> Result<Vec<Vec<Name>>, Failure> {
        let name = |agent: AgentIndex| cluster.agents()[agent].info.name.clone();
        let each = self.agents.iter().map(|agents| Ok(agents.resolve(cluster)?.into_iter().map(name).collect()));
        each.collect::<Result<_, Failure>>().map_err(|failure| Failure { kind: FailureKind::Unmatched, ..failure })
    }

    fn with_names(&self, names: Vec<Vec<Name>>) -> Result<Box<dyn Expectation>, Failure> {
        let mut names = names.into_iter();
        let argument = replace(&self.argument, lists_agents(&self.name), &mut |_| names.next().unwrap_or_default());
        match self.context.for_replaying().compile_named(&self.name, &argument) {
            Ok(Body::Expectation(expectation)) => Ok(expectation),
            Ok(Body::Action(_)) => Err(Failure::impossible("the step is no expectation")),
            Err(error) => Err(Failure::of(FailureKind::Impossible, error)),
        }
    }
}

impl Expectation for LateAgents {
    fn check(&self, stage: &mut Stage, window: &Window) -> Outcome {
        self.with_names(self.names(stage.cluster())?)?.check(stage, window).map_err(|mut failure| {
            failure.difference.iter_mut().for_each(|it| it.not_recorded = Some("it does not name its agents itself"));
            failure
        })
    }

    fn check_as_rule(&self, stage: &mut Stage, window: &Window, memory: &mut Memory) -> Outcome {
        let Ok(names) = self.names(stage.cluster()) else {
            *memory = Memory::default();
            return Ok(());
        };
        let kept = memory.get::<Option<(Vec<Vec<Name>>, Box<dyn Expectation>, Memory)>>();
        let (_, rule, memory) = match kept.take().filter(|(earlier, ..)| *earlier == names) {
            Some(same) => kept.insert(same),
            None => kept.insert((names.clone(), self.with_names(names)?, Memory::default())),
        };
        rule.check_as_rule(stage, window, memory)
    }

    fn claim(&self, claims: &mut Claims) {
        self.outline.claim(claims);
    }

    fn cover(&self, stage: &Stage, unclaimed: &mut Unclaimed) {
        let named = self.names(stage.cluster()).and_then(|names| self.with_names(names));
        named.into_iter().for_each(|expectation| expectation.cover(stage, unclaimed));
    }

    fn reads_window(&self) -> bool {
        self.outline.reads_window()
    }
}
