//! Declarative scenario tests for cluster schedulers.

mod model;
pub mod schedulers;
pub mod steps;

pub use model::*;
pub use steps::{Definition, OfferFrom, Question, Request};
