//! The schedulers that come with schedspec.

use crate::engine::Schedulers;

impl Schedulers {
    /// With the feature `schedulers`: `capacity`, `service` and `scripted`. With `adapters`: `process` and `mesos`.
    /// With `kubernetes` and `yarn`: those of the same names.
    pub fn built_in() -> Self {
        let each: [Self; _] = [
            #[cfg(feature = "schedulers")]
            crate::schedulers::capacity::definition().into(),
            #[cfg(feature = "schedulers")]
            crate::schedulers::service::definition().into(),
            #[cfg(feature = "schedulers")]
            crate::schedulers::scripted::definition().into(),
            #[cfg(feature = "adapters")]
            crate::adapters::schedulers(),
            #[cfg(all(feature = "kubernetes", unix))]
            Self::of(crate::kubernetes::Kubernetes::default()),
            #[cfg(all(feature = "yarn", unix))]
            Self::of(crate::yarn::Yarn::default()),
        ];
        each.into_iter().fold(Self::new(), Self::with)
    }
}
