//! What an operator can ask of a service.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Service;
use super::plan::{Action, Progress};
use super::pods::InstanceId;
use super::waiting::Waiting;
use crate::{Driver, Name, Refusal, Request};

/// Gives up an instance with its volumes: kills its tasks, releases its reservations and launches it afresh.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ReplacePod {
    /// The instance, such as `hello-0`.
    pub pod: Name,
}

impl Request for ReplacePod {
    const NAME: &str = "replace_pod";
    const SHORT: Option<&str> = Some("pod");
    const EXAMPLE: &str = "
- stabilize
- replace_pod: hello-0
- expect_killed_tasks: [hello-0-server]
- stabilize
- expect_unreserved_tasks: [hello-0-server]";
}

/// Kills an instance's tasks, which then recover in place with their volumes.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct RestartPod {
    /// The instance, such as `hello-0`.
    pub pod: Name,
}

impl Request for RestartPod {
    const NAME: &str = "restart_pod";
    const SHORT: Option<&str> = Some("pod");
    const EXAMPLE: &str = "
- stabilize
- restart_pod: hello-0
- stabilize
- expect_launched_tasks: [hello-0-server]
- expect_unreserved_tasks: []";
}

/// Starts a plan that the service declares, or runs a complete one again.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct StartPlan {
    /// The plan's name.
    pub plan: Name,
}

impl Request for StartPlan {
    const NAME: &str = "start_plan";
    const SHORT: Option<&str> = Some("plan");
    const EXAMPLE: &str = "
- stabilize
- start_plan: deploy
- stabilize
- expect_launched_tasks: [hello-0-server]";
}

/// Removes the service for good: kills every task, releases every reservation and then tears the framework down.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Uninstall {}

impl Request for Uninstall {
    const NAME: &str = "uninstall";
    const EXAMPLE: &str = "
- stabilize
- uninstall
- stabilize
- expect_unreserved_tasks: [hello-0-server]
- expect_calls: {teardown: 1}";
}

impl Service {
    pub(super) fn replace_pod(&mut self, request: &ReplacePod, driver: &mut dyn Driver) -> Result<(), Refusal> {
        let instance = self.launched_instance(&request.pod)?;
        self.give_up(instance, driver);
        self.kill_instance(instance, driver);
        Ok(())
    }

    pub(super) fn restart_pod(&mut self, request: &RestartPod, driver: &mut dyn Driver) -> Result<(), Refusal> {
        let instance = self.launched_instance(&request.pod)?;
        self.kill_instance(instance, driver);
        Ok(())
    }

    pub(super) fn start_plan(&mut self, request: &StartPlan, driver: &mut dyn Driver) -> Result<(), Refusal> {
        self.check_installed()?;
        let plan = self.plan_index(&request.plan)?;
        if request.plan == "recovery" || request.plan == "decommission" {
            return Err(Refusal::new("bad-plan", format!("the plan `{}` runs by itself", request.plan)));
        }
        if self.agenda.plans[plan].progress() == Progress::Complete {
            self.agenda.rewind(plan);
        }
        self.agenda.start(plan);
        self.activity.wake(driver);
        Ok(())
    }

    pub(super) fn uninstall(&mut self, _: &Uninstall, driver: &mut dyn Driver) -> Result<(), Refusal> {
        if std::mem::replace(&mut self.head.uninstalling, true) {
            return Ok(());
        }
        self.head.save(driver);
        (self.agenda, self.waiting) = (self.uninstall_plan(), Waiting::default());
        for id in self.agenda.due.clone() {
            if self.agenda.get(id).is_some_and(|step| matches!(step.action, Action::Kill(..))) {
                self.evaluate(id, driver);
            }
        }
        self.activity.wake(driver);
        Ok(())
    }

    fn kill_instance(&mut self, instance: InstanceId, driver: &mut dyn Driver) {
        self.pods[instance].launches().for_each(|(_, launch)| self.kills.kill(launch.target(), driver));
        self.activity.wake(driver);
    }

    fn launched_instance(&self, name: &str) -> Result<InstanceId, Refusal> {
        self.check_installed()?;
        let instance = self.instance_id(name)?;
        match self.pods[instance].record {
            Some(_) => Ok(instance),
            None => Err(Refusal::new("not-launched", format!("`{name}` has no tasks to kill"))),
        }
    }

    fn check_installed(&self) -> Result<(), Refusal> {
        match self.head.uninstalling {
            true => Err(Refusal::new("uninstalling", "the service is being uninstalled")),
            false => Ok(()),
        }
    }
}
