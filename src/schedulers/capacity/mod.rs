//! The `capacity` scheduler.
