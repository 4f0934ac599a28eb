//! One test, with its stable and unique id.

use std::sync::Arc;

use foldhash::HashMap;

use crate::engine::Library;
use crate::model::Name;
use crate::spec::{BuiltIn, Diagnostic, Document, Node, Scope, Span};

/// Under `skip` and `known_failure`, these are answers and not reasons, and most mean that the spec is to run.
const NO_REASONS: [&str; 9] = ["", "true", "false", "no", "n", "off", "none", "never", "0"];

/// One test: a spec under one set of parameters.
#[derive(Clone)]
pub(crate) struct Case {
    pub library: Arc<Library>,
    pub document: Arc<Document>,
    /// Which of the spec's cases it is.
    pub index: usize,
    /// `FILE::NAME [PARAMETER=VALUE, ...]`, less what the spec does not have.
    pub id: String,
    pub tags: Vec<Name>,
    pub skip: Option<Name>,
    pub known_failure: Option<Name>,
    pub trial: Option<Arc<super::Trial>>,
}

/// Whether `--tag` would read this as one tag.
pub(crate) fn is_tag(text: &str) -> bool {
    !matches!(text, "" | "and" | "or" | "not") && !text.contains(|c: char| c.is_whitespace() || "(),".contains(c))
}

fn tag(node: &Node) -> Result<Name, Diagnostic> {
    let help = "a tag is one word other than `and`, `or` and `not`, with no comma or bracket: write several as `[smoke, slow]`";
    let tag: Name = node.parse()?;
    if is_tag(&tag) { Ok(tag) } else { Err(node.error(format!("`--tag` cannot name the tag `{tag}`")).with_help(help)) }
}

impl Case {
    pub(crate) fn new(library: &Arc<Library>, document: &Arc<Document>, index: usize) -> Result<Self, Diagnostic> {
        let (built_in, parameters) = (BuiltIn::default(), document.parameters(index));
        let scope = Scope::empty(&built_in).with(parameters.iter().copied())?;
        let field = |key| {
            let given = document.root.get(key).map(|value| scope.apply(value)).transpose()?;
            Ok::<_, Diagnostic>(given.filter(|value| !value.is_null()))
        };
        let mut id = document.written.span.path().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if let Some(name) = field("name")? {
            id.extend(["::", &name.expect_scalar("a name")?.split_whitespace().collect::<Vec<_>>().join(" ")]);
        }
        // A parameter that is in the name need not be listed after it, and one of `cases` speaks for its whole row.
        let mut unnamed: Vec<_> = scope.unused().map(Node::text).collect();
        let is_of_row = |name: &str| document.root.get("matrix").is_none_or(|matrix| matrix.get(name).is_none());
        if parameters.iter().any(|(key, _)| is_of_row(key.text()) && !unnamed.contains(&key.text())) {
            unnamed.retain(|name| !is_of_row(name));
        }
        let mut separator = " [";
        for (key, value) in parameters.iter().filter(|(key, _)| unnamed.contains(&key.text())) {
            id.extend([std::mem::replace(&mut separator, ", "), key.text(), "="]);
            let width = id.len() + 60;
            value.write_flow(&mut id, width);
            if id.len() > width {
                id.replace_range(id.floor_char_boundary(width).., "...");
            }
        }
        id.push_str(if unnamed.is_empty() { "" } else { "]" });
        let tags =
            field("tags")?.iter().flat_map(Node::flattened).map(tag).collect::<Result<indexmap::IndexSet<_>, _>>()?;
        let tags = tags.into_iter().collect();
        let reason = |key, wanted| match field(key)? {
            Some(reason) if NO_REASONS.iter().any(|word| word.eq_ignore_ascii_case(reason.text().trim())) => {
                Err(reason.mismatch(wanted).with_help(format!("to run the spec, leave `{key}` out")))
            }
            reason => reason.map(|reason| reason.parse()).transpose(),
        };
        let (skip, known_failure) =
            (reason("skip", "the reason for skipping")?, reason("known_failure", "the reason why it fails")?);
        let (library, document) = (Arc::clone(library), Arc::clone(document));
        Ok(Self { library, document, index, id, tags, skip, known_failure, trial: None })
    }

    /// Tells it from earlier cases of its file that have the same id.
    pub(crate) fn numbered(mut self, ids: &mut HashMap<String, usize>) -> Self {
        while let Some(count) = ids.get_mut(&self.id) {
            *count += 1;
            self.id = format!("{} #{count}", self.id);
        }
        ids.insert(self.id.clone(), 1);
        self
    }

    /// Where its spec begins.
    pub(crate) fn span(&self) -> &Span {
        let written = &self.document.written;
        written.entries().and_then(<[_]>::first).map_or(&written.span, |(key, _)| &key.span)
    }
}
