//! Reservations, tasks, executors and operations, as a spec writes them.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Executor, Labels, Lot, Name, Operation, Pool, Refusal, Reservation, Resources, Task, Volume};

/// What a part takes from its offer and the profile unless it says otherwise.
pub(super) struct Defaults {
    pub agent: Option<Name>,
    pub role: Name,
    pub principal: Option<Name>,
}

/// Reserved resources, or a volume.
#[derive(Deserialize, JsonSchema)]
pub(super) struct LotSpec {
    resources: Resources,
    /// The role that they are reserved for. Default: the offer's.
    role: Option<Name>,
    /// Who reserved them. Default: the profile's principal.
    principal: Option<Name>,
    /// The reservation's labels.
    #[serde(default)]
    labels: Labels,
    /// Default: `dynamic`.
    #[serde(default)]
    kind: Kind,
    /// The role of the static reservation that this one narrows.
    refines: Option<Name>,
    /// The id of the volume that this disk is.
    volume: Option<Name>,
    /// Who created the volume. Default: as `principal`.
    creator: Option<Name>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    #[default]
    Dynamic,
    Static,
    Unreserved,
}

impl LotSpec {
    fn build(&self, defaults: &Defaults) -> Lot {
        let principal = self.principal.clone().or(defaults.principal.clone());
        let fixed = |role: &Name| Reservation { is_static: true, ..Reservation::new(role.clone()) };
        let role = self.role.as_ref().unwrap_or(&defaults.role);
        let reservation = match self.kind {
            Kind::Unreserved => None,
            Kind::Static => Some(fixed(role)),
            Kind::Dynamic => Some(Reservation {
                principal: principal.clone(),
                labels: self.labels.clone(),
                refines: self.refines.as_ref().map(fixed).map(Arc::new),
                ..Reservation::new(role.clone())
            }),
        };
        let volume = |id| Volume { principal: self.creator.clone().or(principal), ..Volume::new(id, "data") };
        Lot {
            resources: self.resources.clone(),
            reservation: reservation.map(Arc::new),
            volume: self.volume.clone().map(volume).map(Arc::new),
        }
    }
}

fn pool(unreserved: &Resources, reserved: &[LotSpec], defaults: &Defaults) -> Result<Pool, Refusal> {
    let mut pool = Pool::from(unreserved.clone());
    for lot in reserved.iter().map(|lot| lot.build(defaults)) {
        let alike = pool.lots().iter().find(|it| it.reservation == lot.reservation && it.volume == lot.volume);
        if alike.is_some_and(|alike| alike.resources.checked_add(&lot.resources).is_none()) {
            return Err(Refusal::new("too-large", format!("{lot} cannot be added to the rest")));
        }
        pool.add(lot);
    }
    Ok(pool)
}

/// An executor. The resources written in place are unreserved.
#[derive(Deserialize, JsonSchema)]
struct ExecutorSpec {
    /// Its id.
    id: Name,
    resources: Resources,
    /// The reservations and volumes that it takes.
    #[serde(default)]
    reserved: Vec<LotSpec>,
    /// What a custom executor runs. Without it, this is the default executor.
    command: Option<Name>,
}

impl ExecutorSpec {
    fn build(&self, defaults: &Defaults) -> Result<Arc<Executor>, Refusal> {
        let resources = pool(&self.resources, &self.reserved, defaults)?;
        Ok(Arc::new(Executor { command: self.command.clone(), ..Executor::new(self.id.clone(), resources) }))
    }
}

/// A task. The resources written in place are unreserved.
#[derive(Deserialize, JsonSchema)]
pub(super) struct TaskSpec {
    /// Its name.
    name: Name,
    /// Its id. Default: its name.
    id: Option<Name>,
    /// Makes so many tasks, named `NAME-0`, `NAME-1` and so on.
    count: Option<u16>,
    /// Its agent. In an accept, the default is the first offer's.
    pub agent: Option<Name>,
    resources: Resources,
    /// The reservations and volumes that it takes.
    #[serde(default)]
    reserved: Vec<LotSpec>,
    /// A custom executor to run it.
    executor: Option<ExecutorSpec>,
    /// Whether it has a command. Default: true, unless it has an executor.
    has_command: Option<bool>,
    /// Its environment variables.
    #[serde(default)]
    env: Labels,
    /// Whether it has a readiness check.
    #[serde(default)]
    readiness_check: bool,
}

impl TaskSpec {
    fn numbered(&self, stem: &Name) -> Vec<Name> {
        match self.count {
            None => vec![stem.clone()],
            Some(count) => (0..count).map(|index| format!("{stem}-{index}").into()).collect(),
        }
    }

    pub(super) fn names(&self) -> Vec<Name> {
        self.numbered(&self.name)
    }

    pub(super) fn build(&self, defaults: &Defaults) -> Result<Vec<Task>, Refusal> {
        let unplaced = || Refusal::new("unknown-agent", format!("give task {} an `agent`", self.name));
        let agent = self.agent.clone().or(defaults.agent.clone()).ok_or_else(unplaced)?;
        let mut template = Task::new("", agent, pool(&self.resources, &self.reserved, defaults)?);
        template.executor = self.executor.as_ref().map(|executor| executor.build(defaults)).transpose()?;
        template.command = self.has_command.unwrap_or(self.executor.is_none()).then(Name::default);
        template.env = self.env.clone();
        template.readiness_check = self.readiness_check;
        let task = |(name, id)| {
            let mut task = template.clone().with_id(id);
            task.name = name;
            task
        };
        Ok(self.names().into_iter().zip(self.numbered(self.id.as_ref().unwrap_or(&self.name))).map(task).collect())
    }
}

pub(super) fn build_tasks(tasks: &[TaskSpec], defaults: &Defaults) -> Result<Vec<Task>, Refusal> {
    Ok(tasks.iter().map(|task| task.build(defaults)).collect::<Result<Vec<_>, _>>()?.concat())
}

#[derive(Deserialize, JsonSchema)]
struct GroupSpec {
    /// The executor, new or already running there.
    executor: ExecutorSpec,
    /// The group.
    tasks: Vec<TaskSpec>,
}

#[derive(Deserialize, JsonSchema)]
struct MalformedSpec {
    /// What is wrong with it.
    cause: String,
    /// The ids of the tasks that it would have launched.
    #[serde(default)]
    tasks: Vec<Name>,
}

/// An operation: one of these keys, and optionally `id`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct OperationSpec {
    /// Launches tasks, each checked by itself.
    launch: Option<Vec<TaskSpec>>,
    /// Launches tasks under one executor, all or none.
    launch_group: Option<GroupSpec>,
    /// Reserves resources, listed in their reserved form.
    reserve: Option<Vec<LotSpec>>,
    /// Undoes reservations.
    unreserve: Option<Vec<LotSpec>>,
    /// Makes volumes of reserved disk.
    create: Option<Vec<LotSpec>>,
    /// Destroys volumes.
    destroy: Option<Vec<LotSpec>>,
    /// An operation that fails the master's first validation, as only a wire format can express.
    malformed: Option<MalformedSpec>,
    /// Asks for its outcome to be reported under this id.
    id: Option<Name>,
}

impl OperationSpec {
    pub(super) fn names(&self) -> impl Iterator<Item = Name> {
        let grouped = self.launch_group.iter().map(|group| &group.tasks);
        self.launch.iter().chain(grouped).flatten().flat_map(TaskSpec::names)
    }

    pub(super) fn build(&self, defaults: &Defaults) -> Result<Operation, Refusal> {
        let on_lots = |lots: &Option<Vec<LotSpec>>, operation: fn(Vec<Lot>) -> Operation| {
            Some(Ok(operation(lots.as_ref()?.iter().map(|lot| lot.build(defaults)).collect())))
        };
        let group = |GroupSpec { executor, tasks }: &GroupSpec| {
            Ok(Operation::LaunchGroup { executor: executor.build(defaults)?, tasks: build_tasks(tasks, defaults)? })
        };
        let malformed = |it: &MalformedSpec| Operation::Malformed { cause: it.cause.clone(), tasks: it.tasks.clone() };
        let choices = [
            self.launch.as_ref().map(|tasks| build_tasks(tasks, defaults).map(Operation::Launch)),
            self.launch_group.as_ref().map(group),
            on_lots(&self.reserve, Operation::Reserve),
            on_lots(&self.unreserve, Operation::Unreserve),
            on_lots(&self.create, Operation::Create),
            on_lots(&self.destroy, Operation::Destroy),
            self.malformed.as_ref().map(malformed).map(Ok),
        ];
        let mut given = choices.into_iter().flatten();
        let (Some(operation), None) = (given.next(), given.next()) else {
            return Err(Refusal::new("unknown-operation", "an item of `operations` has exactly one key besides `id`"));
        };
        match self.id.clone() {
            Some(id) => Ok(Operation::Tracked { id, operation: Box::new(operation?) }),
            None => operation,
        }
    }
}
