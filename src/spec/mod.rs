//! Text to tree, fragments, includes, parameters and positions: the only place that knows the YAML libraries.

mod assignment;
mod de;
mod diagnostic;
mod document;
#[cfg(feature = "cli")]
pub(crate) mod edit;
mod editor;
mod encoding;
mod files;
mod include;
mod node;
mod parameters;
mod parse;
mod source;
mod surrogates;
#[cfg(feature = "replay")]
mod template;
mod temporary;
pub(crate) mod yaml;

pub(crate) use assignment::Assignment;
pub(crate) use de::IN_PLACE;
pub use diagnostic::{Details, Diagnostic};
pub(crate) use document::{Document, KEYS, merged};
pub(crate) use editor::{Change, Edit, Editor, IsEditable};
#[cfg(feature = "replay")]
pub(crate) use encoding::Encoding;
pub(crate) use files::{Files, path_named_by};
pub(crate) use include::{Chain, Expansion};
pub(crate) use node::{Kind, Node};
pub(crate) use parameters::{BuiltIn, Scope, escape_parameters};
pub(crate) use parse::parse;
pub(crate) use source::Source;
pub use source::Span;
#[cfg(feature = "replay")]
pub(crate) use template::Template;
pub(crate) use temporary::TempDir;
