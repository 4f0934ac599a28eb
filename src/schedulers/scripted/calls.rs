//! The steps for the calls that use no resources.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Scripted;
use crate::{Call, Driver, Name, Profile, Refusal, Request, Subscription, TaskRef, UpdateId};

pub(super) type Done = Result<(), Refusal>;

/// Asks the master to kill a task.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Kill {
    /// A task, a pattern, or any id.
    task: Name,
    /// The agent to name in the call, which need not exist.
    agent_id: Option<Name>,
}

impl Request for Kill {
    const NAME: &str = "kill";
    const SHORT: Option<&str> = Some("task");
    const EXAMPLE: &str = "
- kill: stranger
- expect_events: [{event: status, task: stranger, state: unknown}]";
}

/// Acknowledges an update. That is done for it unless its profile says `acknowledges`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Acknowledge {
    /// A task, a pattern, or any id.
    task: Name,
    /// The update, counted from 1 over all tasks. Default: the task's latest.
    update: Option<u64>,
}

impl Request for Acknowledge {
    const NAME: &str = "acknowledge";
    const SHORT: Option<&str> = Some("task");
    const EXAMPLE: &str = "
- update_framework: {acknowledges: true}
- send_offer: a1
- launch: {name: db, cpus: 1}
- send_status: {task: db, state: running}
- send_status: {task: db, state: finished}
- acknowledge: db
- expect_events: [{event: status, state: finished}]
- acknowledge: db";
}

/// Asks for the state of tasks: bare, of all that the master holds.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Reconcile {
    /// Tasks, or any ids.
    #[serde(default)]
    tasks: Vec<Name>,
    /// The agent to name for each, which need not exist.
    agent_id: Option<Name>,
}

impl Request for Reconcile {
    const NAME: &str = "reconcile";
    const SHORT: Option<&str> = Some("tasks");
    const EXAMPLE: &str = "
- reconcile: {tasks: [stranger], agent_id: a1}
- expect_events: [{event: status, task: stranger, state: gone}]";
}

/// Stops offers.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Suppress {
    /// Default: all of its roles.
    #[serde(default)]
    roles: Vec<Name>,
}

impl Request for Suppress {
    const NAME: &str = "suppress";
    const SHORT: Option<&str> = Some("roles");
    const EXAMPLE: &str = "
- suppress
- expect_suppressed: true";
}

/// Resumes offers and clears filters.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Revive {
    /// Default: all of its roles.
    #[serde(default)]
    roles: Vec<Name>,
}

impl Request for Revive {
    const NAME: &str = "revive";
    const SHORT: Option<&str> = Some("roles");
    const EXAMPLE: &str = "
- suppress
- revive: [test]
- expect_suppressed: false";
}

/// Stops an executor and its tasks.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Shutdown {
    /// Where it runs.
    agent: Name,
    /// Its id.
    executor: Name,
}

impl Request for Shutdown {
    const NAME: &str = "shutdown";
    const EXAMPLE: &str = "
- send_offer: a1
- launch: {name: db, cpus: 1, executor: {id: e, command: run, cpus: 1}}
- shutdown: {agent: a1, executor: e}
- expect_tasks: {db: killed}";
}

/// Subscribes again, on a new connection.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Subscribe {
    /// The framework's id, or `new` to give none. Default: the one that it last registered under.
    framework: Option<Name>,
    /// A whole new profile.
    profile: Option<Profile>,
}

impl Request for Subscribe {
    const NAME: &str = "subscribe";
    const SHORT: Option<&str> = Some("framework");
    const EXAMPLE: &str = "
- subscribe: new
- expect_events: [{event: registered, id: framework-2}]";
}

/// Replaces its profile, on the same connection.
#[derive(Deserialize, JsonSchema)]
pub(super) struct UpdateFramework(Profile);

impl Request for UpdateFramework {
    const NAME: &str = "update_framework";
    const EXAMPLE: &str = "
- send_offer: a1
- update_framework: {roles: [web]}
- expect_events: [{event: rescinded}]";
}

/// Kills every task and removes the framework for good.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Teardown;

impl Request for Teardown {
    const NAME: &str = "teardown";
    const EXAMPLE: &str = "
- teardown
- expect_events: [{event: disconnected}]";
}

impl Scripted {
    pub(super) fn kill(&mut self, step: &Kill, driver: &mut dyn Driver) -> Done {
        driver.send(Call::Kill(TaskRef { task: self.id_of(&step.task), agent: step.agent_id.clone() }));
        Ok(())
    }

    pub(super) fn acknowledge(&mut self, step: &Acknowledge, driver: &mut dyn Driver) -> Done {
        let task = self.id_of(&step.task);
        let none = || Refusal::new("unknown-update", format!("no update of {task} has asked to be acknowledged"));
        let update = step.update.map(UpdateId).or(self.updates.get(&task).copied()).ok_or_else(none)?;
        driver.send(Call::Acknowledge { task, update });
        Ok(())
    }

    pub(super) fn reconcile(&mut self, step: &Reconcile, driver: &mut dyn Driver) -> Done {
        let target = |task| TaskRef { task: self.id_of(task), agent: step.agent_id.clone() };
        driver.reconcile(step.tasks.iter().map(target).collect());
        Ok(())
    }

    pub(super) fn suppress(&mut self, step: &Suppress, driver: &mut dyn Driver) -> Done {
        driver.send(Call::Suppress(step.roles.clone()));
        Ok(())
    }

    pub(super) fn revive(&mut self, step: &Revive, driver: &mut dyn Driver) -> Done {
        driver.send(Call::Revive(step.roles.clone()));
        Ok(())
    }

    pub(super) fn shutdown(&mut self, step: &Shutdown, driver: &mut dyn Driver) -> Done {
        driver.send(Call::Shutdown { agent: step.agent.clone(), executor: step.executor.clone() });
        Ok(())
    }

    pub(super) fn subscribe(&mut self, step: &Subscribe, driver: &mut dyn Driver) -> Done {
        if let Some(profile) = &step.profile {
            self.config.profile = profile.clone();
        }
        let framework = step.framework.clone().or(self.framework.clone()).filter(|id| id != "new");
        driver.send(Call::Subscribe(Box::new(Subscription { framework, profile: self.config.profile.clone() })));
        Ok(())
    }

    pub(super) fn update_framework(&mut self, step: &UpdateFramework, driver: &mut dyn Driver) -> Done {
        self.config.profile = step.0.clone();
        driver.send(Call::UpdateFramework(Box::new(step.0.clone())));
        Ok(())
    }

    pub(super) fn teardown(&mut self, _: &Teardown, driver: &mut dyn Driver) -> Done {
        driver.teardown();
        Ok(())
    }
}
