//! Tasks, their executors and their states.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::{Labels, Name, Pool};

/// A task to launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Task {
    /// What specs call it. The name stands for its latest launch.
    pub name: Name,
    /// What the cluster calls it. No two live tasks have the same.
    pub id: Name,
    /// Where it runs.
    pub agent: Name,
    /// What it takes there.
    pub resources: Pool,
    /// What it runs, which the cluster never does. A plain launch has this or an executor, not both.
    pub command: Option<Name>,
    /// The executor that runs it, outside a task group.
    pub executor: Option<Arc<Executor>>,
    /// Its environment variables.
    pub env: Labels,
    /// Whether it has a readiness check, so that it runs for a moment before it is ready.
    pub readiness_check: bool,
    /// The queue that it is charged to, if that is not the one which its `launch_task` named.
    pub queue: Option<Name>,
    /// Whether it was charged to its queue earlier, when it reserved a node, so that the queue's limit no longer applies.
    pub admitted_earlier: bool,
}

impl Task {
    /// A task whose id is its name.
    pub fn new(name: impl Into<Name>, agent: impl Into<Name>, resources: impl Into<Pool>) -> Self {
        let name = name.into();
        Self {
            id: name.clone(),
            name,
            agent: agent.into(),
            resources: resources.into(),
            command: Some(Name::default()),
            executor: None,
            env: Labels::new(),
            readiness_check: false,
            queue: None,
            admitted_earlier: false,
        }
    }

    /// Gives it an id of its own, as a relaunch needs.
    pub fn with_id(self, id: impl Into<Name>) -> Self {
        Self { id: id.into(), ..self }
    }

    /// Runs it under a custom executor in place of a command.
    pub fn with_executor(self, executor: impl Into<Arc<Executor>>) -> Self {
        Self { executor: Some(executor.into()), command: None, ..self }
    }
}

/// A process on an agent that runs tasks. Its resources are taken once, however many tasks name it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Executor {
    /// Unique on its agent.
    pub id: Name,
    /// What it takes beside its tasks.
    pub resources: Pool,
    /// `None` for the default executor, which exits with its last task. A custom one stays until it is shut down.
    pub command: Option<Name>,
    /// Anything else that describes it, which a later launch on it must repeat.
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub details: Labels,
}

impl Executor {
    /// The default executor, which runs task groups.
    pub fn new(id: impl Into<Name>, resources: impl Into<Pool>) -> Self {
        Self { id: id.into(), resources: resources.into(), command: None, details: Labels::new() }
    }

    /// What it has in place of what the other has.
    pub(crate) fn differences_from(&self, other: &Self) -> String {
        let parts = |it: &Self| {
            let own = [
                ("id", Some(it.id.clone())),
                ("resources", Some(it.resources.to_string().into())),
                ("command", it.command.clone()),
            ];
            own.into_iter()
                .filter_map(|(key, value)| Some((key.into(), value?)))
                .chain(it.details.clone())
                .collect::<Labels>()
        };
        let (ours, theirs) = (parts(self), parts(other));
        let keys = ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key)));
        let shown = |parts: &Labels, key: &Name| parts.get(key).cloned().unwrap_or("absent".into());
        let different = keys.filter(|key| ours.get(*key) != theirs.get(*key));
        super::text::brief_list(
            different.map(|key| format!("`{key}` is {} in place of {}", shown(&ours, key), shown(&theirs, key))),
        )
    }
}

/// A task's state, named as in Mesos without `TASK_`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    /// Launched, with no word from its agent yet.
    Staging,
    /// Its agent is starting it.
    Starting,
    /// It runs.
    Running,
    /// Its agent is killing it.
    Killing,
    /// It ended well.
    Finished,
    /// It ended badly.
    Failed,
    /// It was killed.
    Killed,
    /// Its launch was invalid.
    Error,
    /// Its launch did not reach the agent.
    Dropped,
    /// Its agent no longer has it.
    Gone,
    /// An operator declared its agent gone.
    GoneByOperator,
    /// Dropped, gone, unreachable or unknown, as a scheduler that is not partition-aware is told.
    Lost,
    /// Its agent cannot be reached. It may still run.
    Unreachable,
    /// The master has no record of it.
    Unknown,
}

impl TaskState {
    const NAMES: [(Self, &str); 14] = [
        (Self::Staging, "staging"),
        (Self::Starting, "starting"),
        (Self::Running, "running"),
        (Self::Killing, "killing"),
        (Self::Finished, "finished"),
        (Self::Failed, "failed"),
        (Self::Killed, "killed"),
        (Self::Error, "error"),
        (Self::Dropped, "dropped"),
        (Self::Gone, "gone"),
        (Self::GoneByOperator, "gone_by_operator"),
        (Self::Lost, "lost"),
        (Self::Unreachable, "unreachable"),
        (Self::Unknown, "unknown"),
    ];

    /// The name that specs use.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// Whether it is staging, starting, running or being killed, and so holds resources.
    pub fn is_active(self) -> bool {
        self <= Self::Killing
    }

    /// Whether it has certainly ended: finished, failed, killed, error, dropped or gone.
    pub fn is_terminal(self) -> bool {
        (Self::Finished..=Self::Gone).contains(&self)
    }
}

impl fmt::Display for TaskState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for TaskState {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_ascii_lowercase();
        let bare = lower.strip_prefix("task_").unwrap_or(&lower);
        let known = Self::NAMES.iter().find(|(_, name)| *name == bare);
        known.map(|(state, _)| *state).ok_or_else(|| {
            let names = Self::NAMES.map(|(_, name)| name).join(", ");
            format!("unknown task state `{text}`: expected one of {names}")
        })
    }
}

impl<'de> Deserialize<'de> for TaskState {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Name::deserialize(from)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for TaskState {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "TaskState".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "task-state", "enum": Self::NAMES.map(|(_, name)| name)})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_state_reads_back_in_either_spelling() {
        for (state, name) in TaskState::NAMES {
            assert_eq!(state.name(), name);
            assert_eq!(format!("TASK_{}", name.to_uppercase()).parse(), Ok(state));
        }
    }
}
