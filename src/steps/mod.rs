//! The steps that schedulers can share. Declare them with [`Definition::request`] and [`Definition::question`].

mod actions;
pub(crate) mod catalog;
mod declared;
mod definition;
mod engine;
mod expectations;
pub(crate) mod matcher;
pub mod queues;
mod registry;
mod traits;
pub mod work;

pub(crate) use declared::{Declared, OptionalRequest, Parsed};
#[doc(hidden)]
pub use definition::Definition;
pub(crate) use engine::*;
#[doc(hidden)]
pub use engine::{Failure, FailureKind};
#[doc(hidden)]
pub use registry::Schedulers;
pub(crate) use registry::{Configured, Manual, SchedulerKind};
#[doc(hidden)]
pub use traits::{OfferFrom, Question, Request};
