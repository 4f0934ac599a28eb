//! The steps that a scheduler declares: requests that it serves and questions that it answers.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::Name;

/// An action that asks something of the scheduler. The type holds the step's arguments.
///
/// Its doc comment and those of its fields become the step reference and the editor's help. A field
/// named `resources` is written in place, as `cpus`, `mem` and so on. A pattern under the key `task`,
/// `agent` or `queue` repeats the request for each match.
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

    /// The tasks that it asks for, if not just the one under its key `name`. A spec may then say that they have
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

/// The agents of [`Request::then_offer`].
#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// A struct with a field for each thing that a spec can check.
    type Answer: Serialize + JsonSchema;
}
