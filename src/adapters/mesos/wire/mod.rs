//! The two encodings of the API. One description checks a call in either, and gives it in one form.

mod description;
mod json;

use prost_reflect::DynamicMessage;
use prost_reflect::prost::Message;
use serde_json::Value as Json;

pub(super) use description::{message, reasons};
pub(super) use json::BASE64;

use crate::model::Name;

/// The error is the cause of a 400.
pub(super) type Parsed<T> = Result<T, String>;

/// What parses, but a master's validation may refuse.
pub(super) type Checked<T> = Result<T, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Json,
    Protobuf,
}

impl Encoding {
    /// In the order in which a master prefers them.
    pub(super) const ALL: [Self; 2] = [Self::Json, Self::Protobuf];

    pub(super) fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Protobuf => "application/x-protobuf",
        }
    }

    /// The message of this name, in which every member has its type and every required one is there.
    pub(super) fn decode(self, name: &str, bytes: &[u8]) -> Parsed<Json> {
        let message = match self {
            Self::Json => {
                let body = serde_json::from_slice(bytes).map_err(|error| format!("the body is not JSON: {error}"))?;
                json::read(&message(name), &body, "")?
            }
            Self::Protobuf => DynamicMessage::decode(message(name), bytes)
                .map_err(|error| format!("the body is not valid protobuf: {error}"))?,
        };
        json::write(&message, "")
    }

    /// JSON is in ASCII and on one line, which some clients depend on.
    pub(super) fn encode(self, name: &str, value: &Json) -> Parsed<Vec<u8>> {
        let message = json::read(&message(name), value, "")?;
        if self == Self::Protobuf {
            return Ok(message.encode_to_vec());
        }
        let mut text = String::new();
        for c in json::write(&message, "")?.to_string().chars() {
            match c.is_ascii() {
                true => text.push(c),
                false => text.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
            }
        }
        Ok(text.into())
    }
}

/// The members of a decoded message. One that is absent is null.
pub(super) trait Members {
    fn given(&self) -> Option<&Self>;

    fn has(&self, key: &str) -> bool;

    fn items(&self) -> &[Json];

    fn text(&self) -> Option<Name>;

    /// The text of `{"value": "..."}`, which is empty if that is absent.
    fn id(&self) -> Name;

    fn number(&self) -> Option<f64>;
}

impl Members for Json {
    fn given(&self) -> Option<&Self> {
        (!self.is_null()).then_some(self)
    }

    fn has(&self, key: &str) -> bool {
        !self[key].is_null()
    }

    fn items(&self) -> &[Json] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn text(&self) -> Option<Name> {
        self.as_str().map(Name::from)
    }

    fn id(&self) -> Name {
        self["value"].text().unwrap_or_default()
    }

    fn number(&self) -> Option<f64> {
        self.as_f64().or_else(|| self.as_str()?.parse().ok())
    }
}

/// Fails with the first cause whose condition holds.
pub(super) fn refuse_if<const N: usize>(flaws: [(bool, &str); N]) -> Checked<()> {
    flaws.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, cause)| Err(cause.into()))
}
