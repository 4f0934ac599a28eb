//! What stands in for the adapters on a system that has no process groups or Unix pipes.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::SIGINT;

use crate::engine::{BackEnd, Configured, Declared, Manual, SchedulerKind, Schedulers};
use crate::master::MASTER;
use crate::spec::{Diagnostic, Files, Node};

/// Sets the flag on Ctrl-C. A second one exits at once.
pub(crate) fn on_interrupt(flag: &Arc<AtomicBool>) {
    // Without a handler, Ctrl-C still ends the run.
    let _ = signal_hook::flag::register_conditional_shutdown(SIGINT, 130, Arc::clone(flag));
    let _ = signal_hook::flag::register(SIGINT, Arc::clone(flag));
}

pub(crate) fn schedulers() -> Schedulers {
    let names = ["process", "mesos", "kubernetes", "yarn"];
    names.map(|name| Schedulers::of(Unavailable(name))).into_iter().fold(Schedulers::new(), Schedulers::with)
}

struct Unavailable(&'static str);

impl SchedulerKind for Unavailable {
    fn name(&self) -> &str {
        self.0
    }

    fn manual(&self) -> Manual {
        Manual { summary: "Not available on this system.", ..Manual::default() }
    }

    fn back_end(&self) -> &'static BackEnd {
        &MASTER
    }

    fn steps(&self) -> &[Declared] {
        &[]
    }

    fn configure(&self, configuration: &Node, _: &Files) -> Result<Arc<dyn Configured>, Diagnostic> {
        let needed = if self.0 == "kubernetes" { "Linux" } else { "Linux or macOS" };
        let error =
            configuration.error(format!("the scheduler `{}` runs another program, which needs {needed}", self.0));
        Err(error.with_help("on Windows, run schedspec under WSL or in a container"))
    }
}
