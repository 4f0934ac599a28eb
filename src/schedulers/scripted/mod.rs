//! The `scripted` scheduler.

use crate::{Definition, Driver, Event, Scheduler};

/// Makes the calls that a spec dictates.
pub struct Scripted;

impl Scheduler for Scripted {
    fn on_event(&mut self, _: &Event, _: &mut dyn Driver) {}
}

/// The scheduler under the name `scripted`.
pub fn definition() -> Definition<Scripted, ()> {
    Definition::new("scripted", |_, _| Ok(Scripted))
}
