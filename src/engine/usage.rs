//! Which steps and configurations a case uses, for the list of what a suite never tries.

use std::collections::BTreeSet;

use super::Fault;
use crate::model::Name;
use crate::spec::Node;

#[derive(Default)]
pub(crate) struct Usage {
    pub steps: BTreeSet<Name>,
    pub faults: BTreeSet<Fault>,
    pub configurations: Vec<Node>,
}

impl Usage {
    pub(super) fn note_step(&mut self, name: &str, argument: &Node) {
        self.steps.insert(name.into());
        let state = argument.nearest("state").text().parse::<crate::model::TaskState>();
        self.faults.extend(match name {
            "send_status" => {
                state.ok().filter(|it| matches!(it.name(), "failed" | "lost" | "gone")).map(|_| Fault::TaskFailed)
            }
            "lose_agent" => Some(Fault::AgentLost),
            "rescind_offer" => Some(Fault::OfferRescinded),
            "restart_scheduler" if argument.get("crash_after").is_some() => Some(Fault::SchedulerCrashed),
            "restart_scheduler" => Some(Fault::SchedulerRestarted),
            "drop_calls" => Some(Fault::CallDropped),
            "disconnect" => Some(Fault::MasterFailover),
            "hold" => Some(Fault::MessageDelayed),
            "repeat_status" => Some(Fault::MessageRepeated),
            _ => None,
        });
    }
}
