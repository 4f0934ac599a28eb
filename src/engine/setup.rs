//! What a spec starts with: its agents and its clock.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use smol_str::format_smolstr;

use super::Context;
use crate::cluster::MAX_AGENTS;
use crate::model::{Agent, Amount, Labels, Lot, Name, Period, Pool, Reservation, Resources, Volume};
use crate::spec::{Diagnostic, Node};

/// So that the sum over the most agents cannot overflow.
const LARGEST_AMOUNT: Amount = Amount::from_milli(10_000_000_000_000);

/// An agent as it joins.
#[derive(Clone, Debug, Default)]
pub(crate) struct AgentSetup {
    pub info: Agent,
    /// Its total, split into what is and is not reserved.
    pub resources: Pool,
    /// The reservations and volumes among those that belong to the scheduler under test.
    pub own: Vec<Lot>,
    pub taints: Vec<Name>,
    pub pods: Option<u32>,
}

/// The cluster that a spec starts with.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct ClusterSpec {
    /// The agents, by name.
    #[serde(default)]
    agents: IndexMap<Name, AgentSpec, foldhash::fast::RandomState>,
    /// How long an offer or an update may go unanswered. Default: 30s.
    answer_within: Option<Period>,
}

// The value of the key `clock`, which a spec or a framework's configuration may have.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Clock {
    MasterOnly,
}

/// An agent, or several alike.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct AgentSpec {
    resources: Resources,
    /// Makes so many agents, named `NAME-0`, `NAME-1` and so on.
    count: Option<usize>,
    /// Its rack, zone and the like.
    #[serde(default)]
    attributes: Labels,
    /// Its partition.
    label: Option<Name>,
    /// Reservations that exist beforehand, out of its resources.
    #[serde(default)]
    reserved: Vec<Reserved>,
    /// On Kubernetes, its taints, each as `KEY:EFFECT` or `KEY=VALUE:EFFECT`.
    #[serde(default)]
    taints: Vec<Name>,
    /// On Kubernetes, how many pods it takes. Default: 110.
    pods: Option<u32>,
}

/// A reservation that exists beforehand.
#[derive(Debug, Deserialize, JsonSchema)]
struct Reserved {
    resources: Resources,
    /// The role that it is for. Default: `test`.
    role: Option<Name>,
    /// Who made it. Default: `other` if it has a principal, labels or a volume, and otherwise `static`.
    owner: Option<Owner>,
    /// The principal that made it.
    principal: Option<Name>,
    /// Its labels.
    #[serde(default)]
    labels: Labels,
    /// The id of a volume on its disk. With `owner: static`, the volume is another framework's.
    volume: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Owner {
    /// The agent's configuration, so that no scheduler can undo it.
    Static,
    /// Another framework.
    Other,
    /// The scheduler under test, before the spec began.
    #[serde(rename = "self")]
    Own,
}

impl ClusterSpec {
    pub(crate) fn answer_within(&self) -> std::time::Duration {
        self.answer_within.unwrap_or(Period::seconds(30)).0
    }

    /// The agents, given the node that this was read from.
    pub(crate) fn agents(&self, node: &Node, context: &mut Context) -> Result<Vec<AgentSetup>, Diagnostic> {
        let mut agents = Vec::new();
        for ((name, spec), (_, node)) in self.agents.iter().zip(node.nearest("agents").entries().unwrap_or_default()) {
            agents.extend(spec.expand(name, node, context)?);
        }
        Ok(agents)
    }
}

impl AgentSpec {
    pub(crate) fn expand(
        &self,
        name: &Name,
        node: &Node,
        context: &mut Context,
    ) -> Result<Vec<AgentSetup>, Diagnostic> {
        if !self.reserved.is_empty() && !context.scheduler.takes_offers() {
            let cause = "a scheduler that takes no offers cannot see reservations, so it could not keep clear of these";
            return Err(node.nearest("reserved").error(cause).with_help("give the agent less instead"));
        }
        let (complete, names) = (context.back_end().complete_agent, &mut context.names);
        if names.agent_count().saturating_add(self.count.unwrap_or(1)) > MAX_AGENTS {
            return Err(node.nearest("count").error("the cluster has more than the limit of 100,000 agents"));
        } else if name.is_empty() || name.contains('*') {
            return Err(node.error(format!("`{name}` cannot name an agent: a name is not empty and has no `*`")));
        }
        let template = self.template(node)?;
        let named = |name: Name| {
            let mut agent = template.clone();
            agent.info.name = name;
            complete(&mut agent, node)?;
            match names.define_agent(&agent.info) {
                true => Ok(agent),
                false => Err(node.error(format!("there is already an agent `{}`", agent.info.name))),
            }
        };
        match self.count {
            None => [name.clone()].into_iter().map(named).collect(),
            Some(count) => (0..count).map(|index| format_smolstr!("{name}-{index}")).map(named).collect(),
        }
    }

    fn template(&self, node: &Node) -> Result<AgentSetup, Diagnostic> {
        check_amounts(&self.resources, node)?;
        if self.resources.is_empty() {
            return Err(node.error("the agent has no resources").with_help("give it `cpus`, `mem` or others"));
        }
        let (mut resources, mut own) = (Pool::from(self.resources.clone()), Vec::new());
        let mut volumes = Vec::new();
        for (reserved, node) in self.reserved.iter().zip(node.nearest("reserved").one_or_many()) {
            check_amounts(&reserved.resources, node)?;
            if !resources.take(&reserved.resources.clone().into()) {
                return Err(node.error(format!("the agent has only {} left to reserve", resources.unreserved())));
            } else if reserved.volume.is_some()
                && (reserved.resources.disk.is_zero() || volumes.contains(&&reserved.volume))
            {
                return Err(node.error("a volume needs `disk`, and an id of its own"));
            }
            volumes.push(&reserved.volume);
            let (owner, lots) = reserved.lots();
            own.extend(lots.iter().filter(|_| owner == Owner::Own).cloned());
            resources.extend(lots);
        }
        let (total, label, attributes) = (self.resources.clone(), self.label.clone(), self.attributes.clone());
        Ok(AgentSetup {
            info: Agent { name: Name::default(), total, label, attributes },
            resources,
            own,
            taints: self.taints.clone(),
            pods: self.pods,
        })
    }
}

impl Reserved {
    fn lots(&self) -> (Owner, Vec<Lot>) {
        let is_marked = self.principal.is_some() || !self.labels.is_empty() || self.volume.is_some();
        let owner = self.owner.unwrap_or(if is_marked { Owner::Other } else { Owner::Static });
        let mut lot = Lot::reserved(
            self.resources.clone(),
            Reservation {
                role: self.role.clone().unwrap_or("test".into()),
                is_static: owner == Owner::Static,
                principal: self.principal.clone(),
                labels: self.labels.clone(),
                refines: None,
            },
        );
        let volume = self.volume.as_ref().map(|id| {
            let disk = Resources { disk: std::mem::take(&mut lot.resources.disk), ..Resources::default() };
            let volume = Volume { id: id.clone(), path: "data".into(), principal: self.principal.clone() };
            Lot { resources: disk, ..lot.clone() }.with_volume(volume)
        });
        (owner, [lot].into_iter().chain(volume).collect())
    }
}

pub(crate) fn check_amounts(resources: &Resources, node: &Node) -> Result<(), Diagnostic> {
    match resources.scalars().find(|(_, amount)| !(Amount::ZERO..=LARGEST_AMOUNT).contains(amount)) {
        Some((name, _)) => {
            Err(node.nearest(name).error(format!("an agent's `{name}` is from 0 to the limit of 10,000,000,000")))
        }
        None => Ok(()),
    }
}
