//! Every step: its arguments, its documentation and its effect.

mod declared;
mod definition;
pub mod queues;
pub mod work;

pub use declared::{OfferFrom, Question, Request};
pub use definition::Definition;
