//! The schedulers that come with schedspec.

use crate::engine::Schedulers;
use crate::schedulers::{capacity, scripted, service};

impl Schedulers {
    /// `capacity`, `service` and `scripted`, and with the `adapters` feature, `process` and `mesos`.
    pub fn built_in() -> Self {
        let references =
            Self::new().with(capacity::definition()).with(service::definition()).with(scripted::definition());
        #[cfg(feature = "adapters")]
        let references = references.with(crate::adapters::schedulers());
        references
    }
}
