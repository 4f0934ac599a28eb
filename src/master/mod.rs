//! The back end that follows an Apache Mesos master. Rust schedulers and the `process` and `mesos` adapters run on it.

mod concurrent;
mod definition;
mod instance;
mod link;
mod moves;
mod rules;
mod steps;

use std::any::Any;
use std::sync::Arc;

pub use concurrent::{Busy, Handle};
pub use definition::Definition;
pub(crate) use instance::{Instance, Launcher};
#[cfg(test)]
pub(crate) use rules::{Heard, Master};
pub(crate) use rules::{check_id, check_roles};

use crate::engine::{BackEnd, Configured, ControlPlane, Declared, Fault, SchedulerError, Setup};
use crate::model::{Driver, Name, Profile, Refusal};
use crate::spec::{Diagnostic, Node};
use crate::steps::queues;

pub(crate) static MASTER: BackEnd = BackEnd {
    title: "On the mock master",
    summary: "Offers, restarts and trouble on the way, for every scheduler that runs on the mock Mesos master.",
    steps: [&crate::steps::SHARED, &steps::OWN],
    check_step: |step, node| if step == "change_agent" { refuse_node_keys(node) } else { Ok(()) },
    complete_agent: |_, node| refuse_node_keys(node),
    group_name: None,
};

fn refuse_node_keys(agent: &Node) -> Result<(), Diagnostic> {
    match ["taints", "pods"].into_iter().find_map(|key| agent.entry(key)) {
        Some((key, _)) => {
            Err(key.error(format!("only the scheduler `kubernetes` can see an agent's `{}`", key.text())))
        }
        None => Ok(()),
    }
}

/// A configured scheduler that runs on this back end.
pub(crate) struct Hosted(Arc<dyn Launcher>);

impl Hosted {
    pub(crate) fn configured(launcher: impl Launcher + 'static) -> Arc<dyn Configured> {
        Arc::new(Self(Arc::new(launcher)))
    }

    fn launcher_of(scheduler: &dyn Configured) -> Arc<dyn Launcher> {
        let hosted: &Self = (scheduler as &dyn Any).downcast_ref().expect("a restart keeps the kind of scheduler");
        Arc::clone(&hosted.0)
    }
}

impl Configured for Hosted {
    fn plane(&self, setup: &Setup) -> Box<dyn ControlPlane> {
        Box::new(link::Link::new(Arc::clone(&self.0), setup))
    }

    fn steps(&self) -> &[Declared] {
        self.0.steps()
    }

    fn tasks(&self) -> Vec<Name> {
        self.0.tasks()
    }

    fn files(&self) -> Vec<std::path::PathBuf> {
        self.0.files()
    }

    fn takes_offers(&self) -> bool {
        self.0.profile().takes_offers
    }

    fn runs_on_real_time(&self) -> bool {
        self.0.is_framework()
    }

    fn allows_virtual_time(&self) -> bool {
        self.0.allows_virtual_time()
    }

    fn reasons(&self) -> Option<Vec<Name>> {
        self.0.reasons()
    }

    fn usual_faults(&self) -> Vec<Fault> {
        moves::USUAL_FAULTS.into_iter().filter(|fault| self.takes_offers() || *fault != Fault::OfferRescinded).collect()
    }

    fn check_overrides(&self, deployed: &Node, overrides: &Node) -> Option<Arc<dyn Configured>> {
        let refusal = queues::check_overrides(deployed, overrides).err()?;
        Some(Self::configured(Refusing { scheduler: Arc::clone(&self.0), refusal }))
    }
}

/// A scheduler whose configuration is refused before it starts.
struct Refusing {
    scheduler: Arc<dyn Launcher>,
    refusal: Refusal,
}

impl Launcher for Refusing {
    fn start(&self, _: &mut dyn Driver) -> Result<Box<dyn Instance>, SchedulerError> {
        Err(self.refusal.clone().into())
    }

    fn profile(&self) -> &Profile {
        self.scheduler.profile()
    }

    fn steps(&self) -> &[Declared] {
        self.scheduler.steps()
    }
}
