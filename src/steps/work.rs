//! Requests for any scheduler that runs tasks on demand.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::{Refers, Request};
use crate::model::{Labels, Name, Resources, Size};

/// Asks the scheduler to run a task.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LaunchTask {
    /// The task's name.
    pub name: Name,
    /// The queue to charge it to.
    pub queue: Option<Name>,
    /// What each task takes.
    pub resources: Resources,
    /// Makes so many tasks, named `NAME-0`, `NAME-1` and so on.
    pub count: Option<u32>,
    /// The size of a persistent volume for each task. It implies `reserve`.
    pub volume: Option<Size>,
    /// Runs the task on reserved resources.
    #[serde(default)]
    pub reserve: bool,
    /// The partition to run in; the default one if absent.
    pub label: Option<Name>,
    /// Who submits it.
    pub user: Option<Name>,
    /// The application to add it to; one of its own if absent.
    pub app: Option<Name>,
    /// Makes the task the master of a new application.
    #[serde(default)]
    pub master: bool,
    /// Its environment variables.
    #[serde(default)]
    pub env: Labels,
}

impl Request for LaunchTask {
    const NAME: &str = "launch_task";
    const EXAMPLE: &str = "
- launch_task: {name: web, count: 2, queue: a, cpus: 500m, mem: 1GiB}
- send_offer: a1
- expect_launched_tasks: [web-0, web-1]";

    fn tasks(&self) -> Vec<Name> {
        match self.count {
            None => vec![self.name.clone()],
            Some(count) => {
                (0..count).map(|index| Name::from_iter([&self.name, "-", itoa::Buffer::new().format(index)])).collect()
            }
        }
    }
}

/// Asks the scheduler to stop a task.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct KillTask {
    /// The task's name, or a pattern.
    pub task: Name,
}

impl Request for KillTask {
    const NAME: &str = "kill_task";
    const SHORT: Option<&str> = Some("task");
    const KEYS: &[(&str, Refers)] = &[("task", Refers::WithdrawnTask)];
    const EXAMPLE: &str = "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- stabilize
- kill_task: db
- expect_killed_tasks: [db]";
}
