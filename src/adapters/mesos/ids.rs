//! The cluster's ids on the wire. They need no table, and so stay valid over a restart.

use base64::Engine;
use serde_json::Value as Json;

use super::wire::{BASE64, Parsed};
use crate::model::OfferId;

/// The task and the agent that a probe is about, neither of which exists.
pub(super) const PROBE: &str = "schedspec-probe";

/// What a uuid is of.
#[derive(Clone, Copy)]
pub(super) enum Series {
    Update = 1,
    Operation = 2,
    Probe = 3,
}

impl Series {
    /// The bits that make a uuid of version 4, under which 62 are left for a number.
    fn base(self) -> u128 {
        (self as u128) << 96 | 4 << 76 | 2 << 62
    }

    pub(super) fn uuid(self, number: u64) -> String {
        BASE64.encode((self.base() | u128::from(number)).to_be_bytes())
    }

    /// The number in a uuid, or 0, which none has, if it is not of this series.
    pub(super) fn number(self, uuid: &Json) -> Parsed<u64> {
        let bytes = uuid.as_str().and_then(|text| BASE64.decode(text).ok()?.try_into().ok());
        let uuid = u128::from_be_bytes(bytes.ok_or("the `uuid` is not 16 bytes")?);
        Ok((uuid ^ self.base()).try_into().unwrap_or(0))
    }
}

/// An id that was never issued is offer 0.
pub(super) fn offer(text: &str) -> OfferId {
    let id = text.rsplit('-').next().and_then(|number| number.parse().ok()).map(OfferId);
    id.filter(|id| id.to_string() == text).unwrap_or_default()
}
