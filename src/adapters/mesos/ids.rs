//! The cluster's ids on the wire. They need no table, and so stay valid over a restart.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::json::{Field, Parsed};
use crate::model::{OfferId, UpdateId};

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
        BASE64_STANDARD.encode((self.base() | u128::from(number)).to_be_bytes())
    }

    /// The number in a uuid, or 0, which none has, if it is not of this series.
    pub(super) fn number(self, uuid: &Field) -> Parsed<u64> {
        let bytes = BASE64_STANDARD.decode(uuid.text()?).ok().and_then(|bytes| bytes.try_into().ok());
        let uuid = u128::from_be_bytes(bytes.ok_or("the `uuid` is not 16 bytes in base64")?);
        Ok((uuid ^ self.base()).try_into().unwrap_or(0))
    }
}

pub(super) fn update(uuid: &Field) -> Parsed<UpdateId> {
    Series::Update.number(uuid).map(UpdateId)
}

/// An id that was never issued is offer 0.
pub(super) fn offer(field: &Field) -> Parsed<OfferId> {
    let text = field.id()?;
    let id = text.rsplit('-').next().and_then(|number| number.parse().ok()).map(OfferId);
    Ok(id.filter(|id| id.to_string() == text).unwrap_or_default())
}
