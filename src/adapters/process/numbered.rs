//! The `tasks` key of a declared step: tasks that are made from a name and a count.

use serde::Deserialize;
use serde_json::Value as Json;
use smol_str::format_smolstr;

use super::types::Type;
use crate::cluster::MAX_TASKS;
use crate::model::Name;
use crate::spec::{Diagnostic, Node};

#[derive(Deserialize)]
pub(super) struct Numbered {
    /// The arguments that hold the name and the count.
    name: Name,
    count: Name,
    separator: Option<Name>,
    #[serde(default)]
    first: u32,
}

impl Numbered {
    pub(super) fn new(node: &Node, arguments: &Type) -> Result<Self, Diagnostic> {
        let numbered: Self = node.parse()?;
        for (key, field, wanted) in [("name", &numbered.name, "text"), ("count", &numbered.count, "integer")] {
            if arguments.type_of(field) != Some(wanted) {
                let error = node.nearest(key).error(format!("`{field}` is not an argument of the type `{wanted}`"));
                return Err(
                    error.suggesting(field, arguments.keys().filter(|key| arguments.type_of(key) == Some(wanted)))
                );
            }
        }
        Ok(numbered)
    }

    /// With no count, the name stands alone.
    pub(super) fn tasks(&self, arguments: &Json, written: &Node) -> Result<Vec<Name>, Diagnostic> {
        let Some(name) = arguments[self.name.as_str()].as_str() else { return Ok(Vec::new()) };
        let Some(count) = arguments[self.count.as_str()].as_i64() else { return Ok(vec![name.into()]) };
        if count < 0 {
            return Err(written.nearest(&self.count).error("a count of tasks is zero or more"));
        } else if count > MAX_TASKS as i64 {
            return Err(written.nearest(&self.count).error("the spec asks for more than the limit of 1,000,000 tasks"));
        }
        let separator = self.separator.as_deref().unwrap_or("-");
        Ok((0..count).map(|index| format_smolstr!("{name}{separator}{}", index + i64::from(self.first))).collect())
    }
}
