//! The one matcher behind every expectation: exact values, bounds, patterns, and lists in any order.

mod expected;
mod number;
mod pairing;
mod shape;
mod tally;

pub(crate) use expected::Expected;
pub(crate) use shape::{Field, Shape, Unit, schema_of};
pub(crate) use tally::{Group, Repeats, RunningTally, Tally};
