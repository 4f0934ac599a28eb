//! The offers that it holds, and the steps that answer them or launch tasks.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;

use super::Scripted;
use super::calls::Done;
use super::parts::{Defaults, OperationSpec, TaskSpec, build_tasks};
use crate::{Call, Driver, Name, Offer, OfferId, Operation, Period, Refusal, Request};

#[derive(Default)]
pub(super) struct Book {
    /// The agent and the role of every offer that came.
    seen: BTreeMap<OfferId, (Name, Name)>,
    open: BTreeMap<Name, BTreeSet<OfferId>>,
}

impl Book {
    pub(super) fn open(&mut self, offer: &Offer) {
        self.seen.insert(offer.id, (offer.agent.clone(), offer.role.clone()));
        self.open.entry(offer.agent.clone()).or_default().insert(offer.id);
    }

    pub(super) fn close(&mut self, offer: OfferId) {
        if let Some(open) = self.seen.get(&offer).and_then(|(agent, _)| self.open.get_mut(agent)) {
            open.remove(&offer);
        }
    }

    pub(super) fn close_all(&mut self) {
        self.open.clear();
    }

    /// The offers that agents and ids stand for, or all that are open if nothing is named.
    fn select(&self, named: Option<&[Name]>) -> Result<Vec<OfferId>, Refusal> {
        let none_held = |of: &str| Refusal::new("unknown-offer", format!("it holds no offer{of}"));
        let Some(named) = named else {
            let all: Vec<_> = self.open.values().flatten().copied().collect();
            return if all.is_empty() { Err(none_held("")) } else { Ok(all) };
        };
        let mut offers = Vec::new();
        for name in named {
            let id = name.strip_prefix("offer-").and_then(|number| number.parse().ok());
            match self.open.get(name).filter(|open| !open.is_empty()) {
                Some(open) => offers.extend(open),
                None => offers.push(OfferId(id.ok_or_else(|| none_held(&format!(" of {name}")))?)),
            }
        }
        Ok(offers)
    }
}

/// Accepts offers, right or wrong.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Accept {
    /// Agents, each for all the offers that it holds of them, or ids such as `offer-1`, which may be stale or made
    /// up. Default: every offer that it holds.
    offers: Option<Vec<Name>>,
    /// Applied in order.
    #[serde(default)]
    operations: Vec<OperationSpec>,
    /// How long to go without what is left. Default: the master's 5s.
    refuse: Option<Period>,
}

impl Request for Accept {
    const NAME: &str = "accept";
    const SHORT: Option<&str> = Some("operations");
    const EXAMPLE: &str = "
- send_offer: a1
- accept:
    - reserve: [{cpus: 1, disk: 1GiB}]
    - {create: [{disk: 1GiB, volume: data}], id: first-volume}
    - launch: [{name: db, mem: 1GiB, reserved: [{cpus: 1}, {disk: 1GiB, volume: data}]}]
- expect_agent: {agent: a1, reserved: {cpus: 1, disk: 1GiB}, volumes: [data]}
- accept: {offers: [offer-1], operations: [{launch: [{name: web, cpus: 1}]}]}
- expect_violation: offer-reuse";

    fn tasks(&self) -> Vec<Name> {
        self.operations.iter().flat_map(OperationSpec::names).collect()
    }
}

/// Declines offers.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Decline {
    /// As in `accept`. Default: every offer that it holds.
    offers: Option<Vec<Name>>,
    /// How long to go without them. Default: the master's 5s.
    refuse: Option<Period>,
}

impl Request for Decline {
    const NAME: &str = "decline";
    const SHORT: Option<&str> = Some("offers");
    const EXAMPLE: &str = "
- send_offer: a1
- decline: {offers: [a1], refuse: 20s}
- send_offer: a1
- expect_time: 20s
- decline";
}

/// Launches a task on `agent`. It accepts the offers that it holds of that agent, with no filter on the rest, or if
/// its profile takes no offers, launches straight onto it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Launch(TaskSpec);

impl Request for Launch {
    const NAME: &str = "launch";
    const EXAMPLE: &str = "
- send_offer: a1
- launch: {name: db, agent: a1, cpus: 1, mem: 1GiB}
- expect_tasks: {db: staging}";

    fn tasks(&self) -> Vec<Name> {
        self.0.names()
    }
}

/// Launches tasks straight onto their agents, one call each, whatever its profile says and whether or not the
/// agents exist.
#[derive(Deserialize, JsonSchema)]
pub(super) struct LaunchDirectly {
    /// The tasks.
    tasks: Vec<TaskSpec>,
}

impl Request for LaunchDirectly {
    const NAME: &str = "launch_directly";
    const SHORT: Option<&str> = Some("tasks");
    const EXAMPLE: &str = "
- launch_directly: [{name: db, agent: a1, cpus: 1}]
- expect_violation: invalid-operation";

    fn tasks(&self) -> Vec<Name> {
        self.tasks.iter().flat_map(TaskSpec::names).collect()
    }
}

impl Scripted {
    pub(super) fn accept(&mut self, step: &Accept, driver: &mut dyn Driver) -> Done {
        let offers = self.offers.select(step.offers.as_deref())?;
        let defaults = self.defaults(&offers);
        let operations = step.operations.iter().map(|it| it.build(&defaults)).collect::<Result<_, _>>()?;
        self.send(Call::Accept { offers, operations, refuse: step.refuse.map(|time| time.0) }, driver);
        Ok(())
    }

    pub(super) fn decline(&mut self, step: &Decline, driver: &mut dyn Driver) -> Done {
        let offers = self.offers.select(step.offers.as_deref())?;
        self.send(Call::Decline { offers, refuse: step.refuse.map(|time| time.0) }, driver);
        Ok(())
    }

    pub(super) fn launch(&mut self, Launch(task): &Launch, driver: &mut dyn Driver) -> Done {
        if !self.config.profile.takes_offers {
            return self.launch_each(std::slice::from_ref(task), driver);
        }
        let offers = self.offers.select(task.agent.as_ref().map(std::slice::from_ref))?;
        let operations = vec![Operation::Launch(task.build(&self.defaults(&offers))?)];
        self.send(Call::Accept { offers, operations, refuse: Some(Default::default()) }, driver);
        Ok(())
    }

    pub(super) fn launch_directly(&mut self, step: &LaunchDirectly, driver: &mut dyn Driver) -> Done {
        self.launch_each(&step.tasks, driver)
    }

    fn launch_each(&mut self, tasks: &[TaskSpec], driver: &mut dyn Driver) -> Done {
        for task in build_tasks(tasks, &self.defaults(&[]))? {
            self.send(Call::Launch(Box::new(task)), driver);
        }
        Ok(())
    }

    fn defaults(&self, offers: &[OfferId]) -> Defaults {
        let (agent, role) = offers.iter().find_map(|offer| self.offers.seen.get(offer)).cloned().unzip();
        let profile = &self.config.profile;
        let role = role.or(profile.roles.first().cloned()).unwrap_or_default();
        Defaults { agent, role, principal: profile.principal.clone() }
    }

    fn send(&mut self, call: Call, driver: &mut dyn Driver) {
        call.offers().iter().for_each(|offer| self.offers.close(*offer));
        self.ids.extend(call.tasks().map(|task| (task.name.clone(), task.id.clone())));
        driver.send(call);
    }
}
