//! What a scheduler sees and says: resources, events, calls, and the two traits that join them.

mod amount;
mod call;
mod driver;
mod event;
mod fraction;
mod lots;
pub(crate) mod memory;
mod name_map;
mod pattern;
mod period;
mod pool;
mod ports;
pub(crate) mod queue;
mod resources;
mod scheduler;
mod task;
pub(crate) mod text;

pub use amount::{Amount, Cpus, Size};
pub(crate) use call::CallKind;
pub use call::{Call, Operation, Subscription, TaskRef};
pub use driver::{Driver, MockDriver};
pub use event::{Agent, Event, Maintenance, Offer, OfferId, Source, Status, UpdateId};
pub use fraction::Fraction;
pub(crate) use lots::Identity;
pub(crate) use name_map::NameMap;
pub(crate) use pattern::{Members, Pattern, PatternMap};
pub use period::Period;
pub use pool::{Lot, Pool, Reservation, Volume};
pub use ports::Ports;
pub use resources::Resources;
pub use scheduler::{OfferConstraints, Profile, Refusal, Scheduler};
pub use task::{Executor, Task, TaskState};

/// A name or an id: a string that is cheap to clone. Make one with `"db".into()`.
pub type Name = smol_str::SmolStr;

/// Labels, attributes or environment variables.
pub type Labels = std::collections::BTreeMap<Name, Name>;
