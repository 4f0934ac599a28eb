//! The steps that a scheduler declares: requests that it serves and questions that it answers.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::Name;

/// An action that asks something of the scheduler. The type holds the step's arguments.
///
/// Its doc comment and those of its fields become the step reference and the editor's help. A field
/// named `resources` is written in place, as `cpus`, `mem` and so on.
///
/// ```
/// use schedspec::{Name, Request, Resources};
///
/// /// Queues a job.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Submit {
///     name: Name,
///     resources: Resources,
/// }
///
/// impl Request for Submit {
///     const NAME: &str = "submit"; // - submit: {name: db, cpus: 2, mem: 4GiB}
/// }
/// ```
pub trait Request: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// The step's name, which must not start with `expect_`.
    const NAME: &'static str;
    /// The field that a short argument fills: with `Some("task")`, `kill_task: db` is `kill_task: {task: db}`.
    const SHORT: Option<&'static str> = None;
    /// A few steps in YAML that show it at work, for the step reference.
    const EXAMPLE: &'static str = "";
    /// What its keys name. An empty list says that none names anything that schedspec knows.
    const KEYS: &'static [(&'static str, Refers)] = Refers::USUAL;

    /// The tasks that it asks for, if not just the one under its [`Refers::NewTask`] key. A spec may then say that they have
    /// not been launched, which of an unknown name would be taken for a typo.
    fn tasks(&self) -> Vec<Name> {
        Vec::new()
    }

    /// Agents whose free resources are offered right after the request, whatever filters say, in one
    /// [`Event::Offers`](crate::Event::Offers) that comes even if it is empty.
    fn then_offer(&self) -> Option<OfferFrom> {
        None
    }
}

/// What the value under a key of a request or a question names.
///
/// ```
/// use schedspec::{Name, Refers, Request};
///
/// /// Takes a job out of the queue.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Cancel {
///     job: Name,
/// }
///
/// impl Request for Cancel {
///     const NAME: &str = "cancel"; // - cancel: {job: train-*}
///     const KEYS: &[(&str, Refers)] = &[("job", Refers::WithdrawnTask)];
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refers {
    /// A task that the request asks for, or a job whose tasks are named after it.
    NewTask,
    /// How many tasks the request asks for. [`Request::tasks`] then names them.
    TaskCount,
    /// A task of the case. A pattern repeats the step for each match.
    Task,
    /// Likewise, and if it is `pending`, the request takes it back.
    WithdrawnTask,
    /// An agent of the case. A pattern repeats the step for each match.
    Agent,
    /// A queue. A pattern repeats the step for each match.
    Queue,
    /// The label of a partition.
    Label,
    /// The user that the request's tasks belong to.
    User,
    /// An application. Its later tasks have the queue and the user of its first.
    Application,
}

impl Refers {
    /// The keys of a step that does not list its own.
    pub const USUAL: &[(&str, Self)] = &[
        ("name", Self::NewTask),
        ("count", Self::TaskCount),
        ("task", Self::Task),
        ("agent", Self::Agent),
        ("queue", Self::Queue),
        ("label", Self::Label),
        ("user", Self::User),
        ("app", Self::Application),
    ];

    pub(crate) fn is_task(self) -> bool {
        matches!(self, Self::Task | Self::WithdrawnTask)
    }
}

/// The agents of [`Request::then_offer`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OfferFrom {
    /// The agent of this name.
    Agent(Name),
    /// Every agent.
    All,
}

/// An expectation that asks the scheduler about itself. The type holds what is asked about; the step's
/// other keys are compared with the fields of the answer, with bounds and patterns as in any other step.
///
/// ```
/// use schedspec::{Name, Question};
///
/// /// How a job is doing.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct ExpectJob {
///     job: Name,
/// }
///
/// #[derive(serde::Serialize, schemars::JsonSchema)]
/// struct Job {
///     attempts: u32,
/// }
///
/// impl Question for ExpectJob {
///     const NAME: &str = "expect_job"; // - expect_job: {job: db, attempts: {max: 3}}
///     type Answer = Job;
/// }
/// ```
pub trait Question: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// The step's name, which must start with `expect_`.
    const NAME: &'static str;
    /// The field, of the question or of the answer, that a short argument fills.
    const SHORT: Option<&'static str> = None;
    /// A few steps in YAML that show it at work, for the step reference.
    const EXAMPLE: &'static str = "";
    /// What its keys name. An empty list says that none names anything that schedspec knows.
    const KEYS: &'static [(&'static str, Refers)] = Refers::USUAL;
    /// A struct with a field for each thing that a spec can check.
    type Answer: Serialize + JsonSchema;
}
