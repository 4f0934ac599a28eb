//! The reference schedulers. They use only the public API, so your own can do all that they do.

pub mod capacity;
mod records;
pub mod scripted;
pub mod service;
