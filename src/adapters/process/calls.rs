//! The lines that a program writes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::adapters::numbers::{pool, rounded, rounded_size, seconds};
use crate::model::{
    Amount, Call, Driver, Executor, Labels, Lot, Name, OfferId, Operation, Pool, Ports, Refusal, Reservation,
    Resources, Task, TaskRef, UpdateId, Volume,
};

// A variant without members has braces, since serde would otherwise let it take any key.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum Line {
    Done(Done),
    Accept { offers: Vec<OfferId>, operations: Vec<Part>, refuse: Option<Seconds> },
    Decline { offers: Vec<OfferId>, refuse: Option<Seconds> },
    Launch { task: Box<NewTask> },
    Kill { task: Name },
    Acknowledge { task: Name, update: UpdateId },
    Reconcile { tasks: Option<Vec<Name>> },
    Suppress { roles: Option<Vec<Name>> },
    Revive { roles: Option<Vec<Name>> },
    Shutdown { agent: Name, executor: Name },
    Teardown {},
    SetTimer { name: Name, after: Seconds },
    CancelTimer { name: Name },
    Save { key: Name, value: String },
    Erase { key: Name },
    Announce { task: Name },
    Withdraw { task: Name },
}

/// The end of the program's turn.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Done {
    pub turn: u64,
    pub answer: Option<Json>,
    pub refusal: Option<Refusal>,
}

/// Passes a line to the driver, unless it ends the turn.
pub(super) fn apply(line: &[u8], driver: &mut dyn Driver) -> Result<Option<Done>, String> {
    match serde_json::from_slice(line).map_err(|error| error.to_string())? {
        Line::Done(done) => return Ok(Some(done)),
        Line::Accept { offers, operations, refuse } => {
            let operations = operations.into_iter().map(Part::operation).collect::<Result<_, _>>()?;
            driver.accept(offers, operations, refuse.map(|time| time.0));
        }
        Line::Decline { offers, refuse } => driver.decline(offers, refuse.map(|time| time.0)),
        Line::Launch { task } => driver.launch(task.task()?),
        Line::Kill { task } => driver.kill(&task),
        Line::Acknowledge { task, update } => driver.send(Call::Acknowledge { task, update }),
        Line::Reconcile { tasks } => driver.reconcile(tasks.into_iter().flatten().map(TaskRef::from).collect()),
        Line::Suppress { roles } => driver.send(Call::Suppress(roles.unwrap_or_default())),
        Line::Revive { roles } => driver.send(Call::Revive(roles.unwrap_or_default())),
        Line::Shutdown { agent, executor } => driver.send(Call::Shutdown { agent, executor }),
        Line::Teardown {} => driver.teardown(),
        Line::SetTimer { name, after } => driver.set_timer(&name, after.0),
        Line::CancelTimer { name } => driver.cancel_timer(&name),
        Line::Save { key, value } => driver.save(&key, value),
        Line::Announce { task } => driver.announce(&task),
        Line::Withdraw { task } => driver.withdraw(&task),
        Line::Erase { key } => driver.erase(&key),
    }
    Ok(None)
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Seconds(Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        seconds(value).map(Self).ok_or_else(|| format!("{value} seconds is a negative time"))
    }
}

#[derive(Default, Deserialize)]
#[serde(try_from = "f64")]
struct Rounded<const IS_SIZE: bool = false>(Amount);

impl<const IS_SIZE: bool> TryFrom<f64> for Rounded<IS_SIZE> {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if IS_SIZE { rounded_size(value) } else { rounded(value) }.map(Self)
    }
}

/// [`Resources`], from a program whose sums are not exact.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Amounts {
    cpus: Rounded,
    mem: Rounded<true>,
    disk: Rounded<true>,
    gpus: Rounded,
    ports: Ports,
    custom: BTreeMap<Name, Rounded>,
}

impl From<Amounts> for Resources {
    fn from(Amounts { cpus, mem, disk, gpus, ports, custom }: Amounts) -> Self {
        let custom = custom.into_iter().map(|(name, it)| (name, it.0)).filter(|(_, it)| !it.is_zero()).collect();
        Self { cpus: cpus.0, mem: mem.0, disk: disk.0, gpus: gpus.0, ports, custom }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewLot {
    resources: Amounts,
    reservation: Option<Arc<Reservation>>,
    volume: Option<Arc<Volume>>,
}

fn pool_of(unreserved: Amounts, reserved: Vec<NewLot>) -> Result<Pool, String> {
    let lot = |NewLot { resources, reservation, volume }| Lot { resources: resources.into(), reservation, volume };
    pool([Resources::from(unreserved).into()].into_iter().chain(reserved.into_iter().map(lot)).collect())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewTask {
    name: Name,
    id: Option<Name>,
    agent: Name,
    #[serde(default)]
    resources: Amounts,
    #[serde(default)]
    reserved: Vec<NewLot>,
    executor: Option<NewExecutor>,
    #[serde(default)]
    env: Labels,
    #[serde(default)]
    readiness_check: bool,
    queue: Option<Name>,
    #[serde(default)]
    admitted_earlier: bool,
}

impl NewTask {
    fn task(self) -> Result<Task, String> {
        let Self { name, id, agent, resources, reserved, executor, env, readiness_check, queue, admitted_earlier } =
            self;
        let task = Task::new(name.clone(), agent, pool_of(resources, reserved)?).with_id(id.unwrap_or(name));
        let task = Task { env, readiness_check, queue, admitted_earlier, ..task };
        Ok(match executor {
            Some(executor) => task.with_executor(executor.executor()?),
            None => task,
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewExecutor {
    id: Name,
    #[serde(default)]
    resources: Amounts,
    #[serde(default)]
    reserved: Vec<NewLot>,
    command: Option<Name>,
}

impl NewExecutor {
    fn executor(self) -> Result<Executor, String> {
        Ok(Executor { command: self.command, ..Executor::new(self.id, pool_of(self.resources, self.reserved)?) })
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum Part {
    Launch { tasks: Vec<NewTask> },
    LaunchGroup { executor: Box<NewExecutor>, tasks: Vec<NewTask> },
    Reserve(Conversion),
    Unreserve(Conversion),
    Create(Conversion),
    Destroy(Conversion),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Conversion {
    lots: Vec<NewLot>,
    id: Option<Name>,
}

impl Part {
    fn operation(self) -> Result<Operation, String> {
        let all = |tasks: Vec<NewTask>| tasks.into_iter().map(NewTask::task).collect::<Result<_, _>>();
        let (make, Conversion { lots, id }): (fn(_) -> _, _) = match self {
            Self::Launch { tasks } => return Ok(Operation::Launch(all(tasks)?)),
            Self::LaunchGroup { executor, tasks } => {
                return Ok(Operation::LaunchGroup { executor: executor.executor()?.into(), tasks: all(tasks)? });
            }
            Self::Reserve(conversion) => (Operation::Reserve, conversion),
            Self::Unreserve(conversion) => (Operation::Unreserve, conversion),
            Self::Create(conversion) => (Operation::Create, conversion),
            Self::Destroy(conversion) => (Operation::Destroy, conversion),
        };
        let operation = make(pool_of(Amounts::default(), lots)?.into_iter().collect());
        Ok(match id {
            Some(id) => Operation::Tracked { id, operation: Box::new(operation) },
            None => operation,
        })
    }
}
