//! Declarative scenario tests for cluster schedulers.

mod cluster;
mod model;
pub mod schedulers;
mod spec;
pub mod steps;
mod world;

pub use model::*;
pub use steps::{Definition, Failure, FailureKind, OfferFrom, Question, Request, Schedulers};
