//! What the scheduler did in a window that none of its expectations covers.

use super::{ControlPlane, Failure, FailureKind, Outcome};
use crate::cluster::{AgentIndex, Cluster, Marks, Target, TaskIndex};
use crate::model::text::brief_list;
use crate::model::{CallKind, Lot};

/// It begins with all that happened, and each expectation takes out what it matches.
#[derive(Default)]
pub(crate) struct Unclaimed {
    pub launched: Vec<Target>,
    pub killed: Vec<Target>,
    /// Tasks that ended through a shutdown, a teardown, or the kill of another in their group.
    pub stopped: Vec<(TaskIndex, CallKind)>,
    /// Reservations and volumes that were made, less those that the window's launches run on.
    pub reserved: Vec<(AgentIndex, Lot)>,
    pub released: Vec<(AgentIndex, Lot)>,
}

impl Unclaimed {
    pub(crate) fn within(plane: &dyn ControlPlane, marks: &Marks) -> Self {
        let cluster = plane.cluster();
        let launched = cluster.launches.iter(marks).map(|task| cluster.launch_target(*task)).collect();
        let mut unclaimed = Self { launched, killed: cluster.kills.iter(marks).cloned().collect(), ..Self::default() };
        plane.add_unclaimed(marks, &mut unclaimed);
        unclaimed
    }

    /// Takes out all that calls of this kind did.
    pub(crate) fn cover(&mut self, kind: CallKind) {
        match kind {
            CallKind::Launch => self.launched.clear(),
            CallKind::Kill => self.killed.clear(),
            CallKind::Reserve => self.reserved.retain(|(_, lot)| lot.volume.is_some()),
            CallKind::Create => self.reserved.retain(|(_, lot)| lot.volume.is_none()),
            CallKind::Unreserve => self.released.retain(|(_, lot)| lot.volume.is_some()),
            CallKind::Destroy => self.released.retain(|(_, lot)| lot.volume.is_none()),
            _ => self.stopped.retain(|(_, by)| *by != kind),
        }
    }

    /// Fails on the first thing that is left, of the kinds for which `why` gives a reason to mind.
    pub(crate) fn check(&self, cluster: &Cluster, why: impl Fn(CallKind) -> Option<String>) -> Outcome {
        let labels = |targets: &[Target]| {
            brief_list(targets.iter().map(|target| &target.label).collect::<indexmap::IndexSet<_>>())
        };
        let lots = |lots: &[(AgentIndex, Lot)], volumes: bool| {
            let lots = lots.iter().filter(|(_, lot)| lot.volume.is_some() == volumes);
            brief_list(lots.map(|(agent, lot)| format!("{lot} on {}", cluster.agents()[*agent].info.name)))
        };
        let stopped =
            |kind| brief_list(self.stopped.iter().filter(|it| it.1 == kind).map(|it| &cluster.tasks()[it.0].name));
        let found = [
            (CallKind::Launch, "launch of", labels(&self.launched), "`expect_launched_tasks`"),
            (CallKind::Kill, "kill of", labels(&self.killed), "`expect_killed_tasks`"),
            (
                CallKind::Kill,
                "shutdown that ended",
                stopped(CallKind::Shutdown),
                "`expect_tasks` with the state `killed`",
            ),
            (
                CallKind::Kill,
                "teardown that ended",
                stopped(CallKind::Teardown),
                "`expect_tasks` with the state `killed`",
            ),
            (
                CallKind::Kill,
                "kill in a group that also stops",
                stopped(CallKind::Kill),
                "`expect_tasks` with their state",
            ),
            (CallKind::Destroy, "release of", lots(&self.released, true), "`expect_unreserved_tasks`"),
            (CallKind::Unreserve, "release of", lots(&self.released, false), "`expect_unreserved_tasks`"),
            (
                CallKind::Reserve,
                "reservation of",
                lots(&self.reserved, false),
                "`expect_agent` with that resource under `reserved`",
            ),
            (CallKind::Create, "creation of", lots(&self.reserved, true), "`expect_agent` with `volumes`"),
        ];
        for (kind, what, things, step) in found.into_iter().filter(|(_, _, things, _)| !things.is_empty()) {
            if let Some(why) = why(kind) {
                let cause = format!("{why}, and no expectation covers the {what} {things}");
                return Err(Failure::new(FailureKind::Uncovered, cause)
                    .with_help(format!("if it is right, add {step} after this step")));
            }
        }
        Ok(())
    }
}
