//! The `scripted` scheduler.
