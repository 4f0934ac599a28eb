//! `NAME=VALUE`, which gives a parameter one value for a run.

use std::path::Path;

use super::{Node, Source, parse};
use crate::model::Name;

#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    pub name: Name,
    pub value: Node,
}

impl std::str::FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || format!("expected NAME=VALUE, such as workers=4, found `{text}`");
        let (name, value) = text.split_once('=').map(|(name, value)| (name.trim(), value)).ok_or_else(wrong)?;
        let documents = parse(Source::new(Path::new(&format!("the value of {name}")), value));
        match documents.map_err(|error| error.message.clone())?.as_slice() {
            [value] if !name.is_empty() => Ok(Self { name: name.into(), value: value.clone() }),
            _ => Err(wrong()),
        }
    }
}
