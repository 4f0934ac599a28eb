//! The `service` scheduler.
