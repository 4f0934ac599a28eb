//! The invariants, and a breach of one.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A rule that holds after every step of every spec. The names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Invariant {
    OfferReuse,
    Overcommit,
    InvalidOperation,
    DuplicateTask,
    ForeignResource,
    OfferHoarding,
    UnacknowledgedStatus,
    ReservationLeak,
    Livelock,
    UsageDrift,
    OverEntitlement,
}

impl fmt::Display for Invariant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Violation {
    pub invariant: Invariant,
    pub cause: String,
    /// How to put it right.
    pub help: Cow<'static, str>,
    /// The call that broke the invariant, if one did.
    pub call: Option<String>,
}

impl Invariant {
    pub(crate) fn broken(self, cause: impl Into<String>, help: impl Into<Cow<'static, str>>) -> Violation {
        Violation { invariant: self, cause: cause.into(), help: help.into(), call: None }
    }
}
