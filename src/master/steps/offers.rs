//! `send_offer` and `rescind_offer`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{link, link_mut};
use crate::cluster::AgentIndex;
use crate::engine::matcher::schema_of;
use crate::engine::{
    Action, AgentList, Agents, Body, Context, Failure, FailureKind, NameList, Outcome, Stage, StepKind, Wait,
};
use crate::master::rules::{Master, NoOffer, OfferTerms};
use crate::model::{Labels, Maintenance, Name, Period, Resources};
use crate::spec::{Diagnostic, Node};

pub(crate) const SEND_OFFER: StepKind = StepKind {
    name: "send_offer",
    short: Some("agent"),
    example: "
- launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB}
- send_offer: {agent: a1, cpus: 1, mem: 16GiB}
- expect_launched_tasks: []
- send_offer: a2
- expect_launched_tasks: [db]",
    schema: schema_of::<SendOfferArguments>,
    compile: SendOffer::compile,
};

/// Sends the next offer that a real master would: the agent's free resources and this scheduler's idle
/// reservations. It waits on the virtual clock until the master would make one, and fails, naming the cause,
/// if none comes in time. Bare, it offers every agent that is up and not full. With resources, the offer has
/// just those of what is unreserved, so `cpus: 0` offers the reservations alone.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct SendOfferArguments {
    /// An agent, a pattern or a list.
    agent: Option<AgentList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
    /// Attributes that the agents have.
    attributes: Option<Labels>,
    resources: Resources,
    /// How long to wait for the master. Default: 1m.
    within: Option<Period>,
    /// Ignores suppression and filters, as an offer in flight does.
    #[serde(default)]
    force: bool,
    /// The role to allocate to, for a scheduler with several.
    role: Option<Name>,
    /// Schedules the agent's maintenance, which this and later offers carry.
    maintenance: Option<Maintenance>,
}

struct SendOffer {
    agents: Option<Agents>,
    terms: OfferTerms,
    within: Option<Period>,
    maintenance: Option<Maintenance>,
    /// Under `if_possible`, it does not wait for its chance.
    is_optional: bool,
}

impl SendOffer {
    fn compile(node: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        context.require_offers(node)?;
        let SendOfferArguments { resources, within, force, role, maintenance, .. } = node.parse()?;
        if resources.is_negative() {
            return Err(node.error("an offer cannot hold a negative amount"));
        }
        let unreserved = Resources::KEYS.iter().any(|key| node.get(key).is_some()).then_some(resources);
        let agents = Agents::optional(node, &mut context.names)?;
        Body::action(Self {
            agents,
            terms: OfferTerms { unreserved, role, force },
            within,
            maintenance,
            is_optional: context.may_skip,
        })
    }

    fn agents(&self, master: &Master) -> Result<Vec<AgentIndex>, Failure> {
        if let Some(agents) = &self.agents {
            return agents.resolve(&master.cluster);
        }
        let forced = OfferTerms { force: true, ..self.terms.clone() };
        let hopeful = |agent: &_| {
            !matches!(master.next_offer(*agent, &forced), Err(NoOffer::Absent(_) | NoOffer::Full | NoOffer::Gpus))
        };
        let agents: Vec<_> = (0..master.cluster.agents().len()).filter(hopeful).collect();
        if agents.is_empty() {
            Err(Failure::impossible("no agent is up and has anything to offer"))
        } else {
            Ok(agents)
        }
    }

    /// Offers those of the agents that can be offered now, and returns the rest with what is in their way.
    fn offer(&self, agents: Vec<AgentIndex>, stage: &mut Stage) -> Result<Vec<(AgentIndex, NoOffer)>, Failure> {
        let (master, mut offers, mut waiting) = (&mut link_mut(stage).master, Vec::new(), Vec::new());
        for agent in agents {
            match master.next_offer(agent, &self.terms) {
                Ok(offer) => offers.push(master.make_offer(agent, offer)),
                Err(obstacle) => waiting.push((agent, obstacle)),
            }
        }
        if offers.is_empty() {
            return Ok(waiting);
        }
        master.send_offers(offers);
        stage.settle(|_| "offers were sent".into())?;
        // The answer may have been a revive.
        if waiting.is_empty() {
            Ok(waiting)
        } else {
            self.offer(waiting.into_iter().map(|(agent, _)| agent).collect(), stage)
        }
    }
}

impl Action for SendOffer {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let (start, mut agents) = (stage.now(), self.agents(&link(stage).master)?);
        let within = self.within.unwrap_or(Period::seconds(if self.is_optional { 0 } else { 60 }));
        link_mut(stage).calls.first_offer = (stage.transcript().start, link(stage).master.next_offer_id());
        if let Some(window) = self.maintenance {
            agents.iter().for_each(|agent| link_mut(stage).master.schedule_maintenance(*agent, window));
        }
        loop {
            let waiting = self.offer(agents, stage)?;
            let Some((agent, obstacle)) = waiting.first() else { return Ok(()) };
            if *obstacle == NoOffer::UnknownRole && self.is_optional && self.terms.role.is_some() {
                return Err(Failure {
                    kind: FailureKind::Unmatched,
                    ..no_offer(&link(stage).master, *agent, obstacle, within)
                });
            }
            let expiry = |(_, obstacle): &(_, NoOffer)| {
                if let NoOffer::Filtered { until } = obstacle { Some(*until) } else { None }
            };
            let in_time = |time: &Duration| *time <= start + within.0;
            let filter_ends = waiting.iter().filter_map(expiry).filter(in_time).min();
            if filter_ends.is_none() && !self.is_optional && stage.plane.wait(Wait::Call)? {
                stage.settle(|_| "the framework called".into())?;
            } else if let Some(time) = filter_ends.into_iter().chain(stage.plane.next_due().filter(in_time)).min() {
                let cause = |stage: &Stage| {
                    format!("the step was waiting for an offer: {}", explain(&link(stage).master, *agent, obstacle).0)
                };
                stage.tick(time).map_err(|failure| failure.with_notes([cause(stage)]))?;
                stage.remarks.note = Some(format!("waited {} for the offer", Period(time - start)));
            } else {
                return Err(no_offer(&link(stage).master, *agent, obstacle, within));
            }
            agents = waiting.into_iter().map(|(agent, _)| agent).collect();
        }
    }
}

/// The cause, and a way round it.
fn explain(master: &Master, agent: AgentIndex, obstacle: &NoOffer) -> (String, Option<&'static str>) {
    const FORCE: &str = "`force: true` sends it anyway, as an offer in flight";
    match obstacle {
        NoOffer::Constrained => ("the scheduler's offer constraints rule the agent out".into(), Some(FORCE)),
        NoOffer::Suppressed => ("the scheduler has suppressed offers".into(), Some(FORCE)),
        NoOffer::Filtered { until } => (format!("the scheduler's filter lasts until {}", Period(*until)), Some(FORCE)),
        NoOffer::Held(offer) => (format!("the scheduler holds its resources in {offer}"), None),
        NoOffer::Full => (format!("the agent is too full for it, with {} idle", master.ledger(agent).idle), None),
        NoOffer::Absent(presence) => (format!("the agent is {}", presence.describe()), None),
        NoOffer::Disconnected if master.is_torn_down() => ("the framework has torn down".into(), None),
        NoOffer::Disconnected => ("the scheduler is not connected".into(), None),
        NoOffer::Gpus => ("the agent has GPUs, and the scheduler does not say that it may use them".into(), None),
        NoOffer::UnknownRole => ("the scheduler does not have that role".into(), None),
    }
}

fn no_offer(master: &Master, agent: AgentIndex, obstacle: &NoOffer, within: Period) -> Failure {
    let (cause, help) = explain(master, agent, obstacle);
    let name = &master.cluster.agents()[agent].info.name;
    let failure = Failure::impossible(format!("the master makes no offer of {name} within {within}: {cause}"));
    help.into_iter().fold(failure, Failure::with_help)
}

pub(crate) const RESCIND_OFFER: StepKind = StepKind {
    name: "rescind_offer",
    short: Some("agent"),
    example: "
- send_offer: a1
- rescind_offer: a1
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- expect_launched_tasks: []",
    schema: schema_of::<RescindOfferArguments>,
    compile: |node, context| {
        context.require_offers(node)?;
        node.parse::<RescindOfferArguments>()?;
        Body::action(RescindOffer(Agents::new(node, &mut context.names)?))
    },
};

/// Takes an agent's outstanding offers back. Fails if there are none.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the names are read from the node")]
struct RescindOfferArguments {
    /// An agent, a pattern or a list.
    agent: Option<AgentList>,
    /// Tasks whose agents are meant.
    hosting: Option<NameList>,
    /// Attributes that the agents have.
    attributes: Option<Labels>,
}

struct RescindOffer(Agents);

impl Action for RescindOffer {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let master = &mut link_mut(stage).master;
        let agents = self.0.resolve(&master.cluster)?;
        if agents.iter().all(|agent| master.open_offers(*agent).is_empty()) {
            let failure = Failure::impossible("there is no outstanding offer to rescind");
            return Err(
                failure.with_help("to rescind an offer that the scheduler answers at once, `hold: calls` before it")
            );
        }
        agents.into_iter().for_each(|agent| master.rescind_offers_of(agent));
        Ok(())
    }
}
