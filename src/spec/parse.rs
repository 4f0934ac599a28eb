//! Text to tree, in one pass over the parser's events.

use std::sync::Arc;

use foldhash::HashMap;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError};

use super::node::{Entry, check_unique};
use super::{Diagnostic, Kind, Node, Source, Span, surrogates};
use crate::model::text::decimal_comma;
use crate::model::{Name, memory};

const DEEPEST: usize = 64;
const MOST_NODES: usize = 10_000_000;
const MOST_CHILDREN: usize = 2_000_000;
const NODES_BETWEEN_MEMORY_CHECKS: usize = 200_000;

/// The documents of a file, less those that hold nothing.
pub(crate) fn parse(source: &'static Source) -> Result<Vec<Node>, Diagnostic> {
    let mut builder = Builder::new(source);
    let text = surrogates::joined(&source.text);
    // The parser's own input for a text grows a buffer for each scalar, which makes it the slower one.
    for event in Parser::new_from_iter(text.chars()) {
        match event {
            Ok((event, span)) => builder.take(event, span)?,
            Err(error) => return Err(builder.explain(&error)),
        }
    }
    builder.done.retain(|document| !matches!(document.kind, Kind::Empty));
    Ok(builder.done)
}

/// How large a node would be with its aliases written out.
#[derive(Clone, Copy, Default)]
struct Extent {
    nodes: usize,
    depth: usize,
}

struct Open {
    start: usize,
    first_child: usize,
    anchor: usize,
    extent: Extent,
}

struct Builder {
    source: &'static Source,
    is_ascii: bool,
    /// Whether a `<` is in the text, or an escape that may stand for one.
    may_be_templated: bool,
    /// A character's index and its byte, since the parser counts characters.
    cursor: (usize, usize),
    /// Finished nodes whose parents are still open, after the finished documents.
    done: Vec<Node>,
    open: Vec<Open>,
    anchors: HashMap<usize, (Node, Extent)>,
    /// The nodes so far, with aliases written out.
    nodes: usize,
    next_memory_check: usize,
}

impl Builder {
    fn new(source: &'static Source) -> Self {
        let (done, open, anchors) = (Vec::with_capacity(64), Vec::new(), HashMap::default());
        let (is_ascii, may_be_templated) =
            (source.text.is_ascii(), source.text.contains('<') || source.text.contains('\\'));
        Self {
            source,
            is_ascii,
            may_be_templated,
            cursor: (0, 0),
            done,
            open,
            anchors,
            nodes: 0,
            next_memory_check: NODES_BETWEEN_MEMORY_CHECKS,
        }
    }

    fn node(&self, kind: Kind, span: Span) -> Node {
        if self.may_be_templated {
            Node::new(kind, span)
        } else {
            Node { kind, span, templated: false, removes: false }
        }
    }

    fn byte(&mut self, marker: Marker) -> usize {
        let (text, index) = (&self.source.text, marker.index());
        if self.is_ascii {
            return index.min(text.len());
        }
        let (known, byte) = self.cursor;
        let found = match index.checked_sub(known) {
            Some(ahead) => text[byte..].char_indices().nth(ahead).map(|(offset, _)| byte + offset),
            None => text[..byte].char_indices().nth_back(known - index - 1).map(|(offset, _)| offset),
        };
        found.inspect(|found| self.cursor = (index, *found)).unwrap_or(text.len())
    }

    fn take(&mut self, event: Event, place: saphyr_parser::Span) -> Result<(), Diagnostic> {
        let bytes = self.byte(place.start)..self.byte(place.end);
        let source = self.source;
        let here = || Span::new(source, bytes.clone());
        self.nodes +=
            usize::from(matches!(event, Event::Scalar(..) | Event::SequenceStart(..) | Event::MappingStart(..)));
        match event {
            Event::Scalar(.., Some(tag)) | Event::SequenceStart(_, Some(tag)) | Event::MappingStart(_, Some(tag))
                if !tag.is_yaml_core_schema() =>
            {
                return Err(Diagnostic::new(format!("the YAML tag `{tag}` has no meaning here")).at(&here()));
            }
            Event::Scalar(text, style, anchor, tag) => {
                let written = &source.text[bytes.clone()];
                let name = || {
                    if written == text {
                        Name::new_static(written)
                    } else {
                        surrogates::restored(&text, written, style == ScalarStyle::DoubleQuoted).into()
                    }
                };
                let kind = match style {
                    ScalarStyle::Plain if tag.is_some_and(|tag| tag.suffix == "str") => Kind::Quoted(name()),
                    ScalarStyle::Plain if text.is_empty() => Kind::Empty,
                    ScalarStyle::Plain => Kind::Plain(name()),
                    _ => Kind::Quoted(name()),
                };
                let span = Span::new(source, bytes.start..bytes.start + scalar_length(written, style));
                self.finish(self.node(kind, span), anchor, Extent { nodes: 1, depth: 0 });
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if self.open.len() == DEEPEST {
                    return Err(too_deep().at(&here()));
                }
                self.open.push(Open {
                    start: bytes.start,
                    first_child: self.done.len(),
                    anchor,
                    extent: Extent::default(),
                });
            }
            Event::SequenceEnd | Event::MappingEnd => self.close(event == Event::MappingEnd, bytes.start)?,
            Event::Alias(anchor) => {
                let Some((node, extent)) = self.anchors.get(&anchor).cloned() else {
                    return Err(Diagnostic::new("an alias cannot be used inside what it names").at(&here()));
                };
                self.nodes += extent.nodes;
                if self.open.len() + extent.depth > DEEPEST {
                    return Err(too_deep().at(&here()));
                }
                self.finish(Node { span: here(), ..node }, 0, extent);
            }
            _ => {}
        }
        let too_large = if self.nodes > MOST_NODES {
            "the file, with its aliases written out, is past the limit of 10,000,000 values"
        } else if self.open.last().is_some_and(|parent| self.done.len() - parent.first_child > MOST_CHILDREN) {
            "a list or a map is past the limit of 2,000,000 values"
        } else if self.nodes >= self.next_memory_check {
            self.next_memory_check = self.nodes + NODES_BETWEEN_MEMORY_CHECKS;
            // The open lists may be moved as they grow, and are copied when they end.
            let nodes = NODES_BETWEEN_MEMORY_CHECKS + 3 * self.done.len();
            return memory::check_room_for(nodes * size_of::<Node>()).map_err(|it| Diagnostic::new(it).at(&here()));
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(too_large).at(&here()))
    }

    fn close(&mut self, is_map: bool, closer: usize) -> Result<(), Diagnostic> {
        let Some(Open { start, first_child, anchor, extent }) = self.open.pop() else { return Ok(()) };
        let is_flow = matches!(self.source.text.as_bytes().get(start), Some(b'[' | b'{'));
        let last_child = self.done[first_child..].iter().rfind(|child| !matches!(child.kind, Kind::Empty));
        let end = if is_flow {
            self.source.text.ceil_char_boundary(closer + 1)
        } else {
            last_child.map_or(start, |child| child.span.bytes().end)
        };
        let mut children = self.done.drain(first_child..);
        let kind = match is_map {
            // A range has an exact length, so the entries go straight into their final allocation.
            true => Kind::Map(checked((0..children.len() / 2).map(|_| pair(&mut children)).collect())?),
            false => Kind::List(children.by_ref().collect()),
        };
        drop(children);
        let extent = Extent { nodes: extent.nodes + 1, depth: extent.depth + 1 };
        self.finish(self.node(kind, Span::new(self.source, start..end)), anchor, extent);
        Ok(())
    }

    fn finish(&mut self, node: Node, anchor: usize, extent: Extent) {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), extent));
        }
        if let Some(parent) = self.open.last_mut() {
            parent.extent.nodes += extent.nodes;
            parent.extent.depth = parent.extent.depth.max(extent.depth);
        }
        self.done.push(node);
    }

    fn explain(&mut self, error: &ScanError) -> Diagnostic {
        let (text, at) = (&self.source.text, self.byte(*error.marker()));
        let span = Span::new(self.source, at..text.ceil_char_boundary(at + 1));
        let line = text[self.source.line_of(at).1..].lines().next().unwrap_or_default();
        let invalid = Diagnostic::new(format!("invalid YAML: {}", error.info())).at(&span);
        if error.info().contains("recursion") || error.info().contains("depth") {
            too_deep().at(&span)
        } else if line[..line.len() - line.trim_start().len()].contains('\t') {
            Diagnostic::new("the line is indented with a tab").at(&span).with_help("YAML is indented with spaces")
        } else if let Some(space) = text[..self.source.line_of(at).1 + line.len()].rfind('\u{a0}') {
            invalid.with_help(format!(
                "line {} has a non-breaking space: use ordinary spaces",
                self.source.line_of(space).0
            ))
        } else if line.contains("${") {
            invalid.with_help("a parameter is written `<name>`")
        } else if text[at..].starts_with('*') {
            invalid.with_help("put quotes around a pattern that starts with `*`")
        } else {
            invalid.suggesting(line, [""; 0])
        }
    }
}

/// The parser's span of a quoted scalar runs on over the blanks and the comment after it.
fn scalar_length(written: &str, style: ScalarStyle) -> usize {
    let (quote, escape) = match style {
        ScalarStyle::SingleQuoted => (b'\'', b'\''),
        ScalarStyle::DoubleQuoted => (b'"', b'\\'),
        _ => return written.len(),
    };
    let (bytes, mut at) = (written.as_bytes(), 1);
    while let Some(&byte) = bytes.get(at) {
        let escapes = byte == escape && (escape != quote || bytes.get(at + 1) == Some(&quote));
        if byte == quote && !escapes {
            return at + 1;
        }
        at += if escapes { 2 } else { 1 };
    }
    written.len()
}

fn too_deep() -> Diagnostic {
    Diagnostic::new("lists and maps are nested past the limit of 64 deep")
}

fn pair(children: &mut impl Iterator<Item = Node>) -> Entry {
    children.next().zip(children.next()).expect("the parser gives every key a value")
}

/// Checks a map's keys, places its empty values, and applies its merge key.
fn checked(mut entries: Arc<[Entry]>) -> Result<Arc<[Entry]>, Diagnostic> {
    for at in 0..entries.len() {
        let (key, value) = &entries[at];
        key.expect_scalar("a name as a key")?;
        if matches!(value.kind, Kind::Empty) {
            if let Some(before) = at.checked_sub(1).map(|before| &entries[before].1) {
                check_decimal_comma(before, key)?;
            }
            // The parser puts an empty value at the next token, which may be lines away.
            let (key, value) = &mut Arc::make_mut(&mut entries)[at];
            value.span = key.span.clone();
        }
    }
    check_unique(&entries)?;
    let is_merge = |key: &Node| matches!(&key.kind, Kind::Plain(text) if text == "<<");
    let Some((_, bases)) = entries.iter().find(|(key, _)| is_merge(key)) else { return Ok(entries) };
    let mut merged: indexmap::IndexMap<&str, &Entry> = indexmap::IndexMap::new();
    for base in bases.one_or_many() {
        for entry in base.expect_entries("a map to merge")? {
            merged.entry(entry.0.text()).or_insert(entry);
        }
    }
    merged.extend(entries.iter().filter(|(key, _)| !is_merge(key)).map(|entry| (entry.0.text(), entry)));
    Ok(merged.into_values().cloned().collect())
}

/// In `{cpus: 0,5}`, YAML reads `5` as a key with no value.
fn check_decimal_comma(before: &Node, key: &Node) -> Result<(), Diagnostic> {
    let digit = |c: char| c.is_ascii_digit();
    if before.text().ends_with(digit)
        && key.text().starts_with(digit)
        && before.span.bytes().end + 1 == key.span.bytes().start
    {
        let span = Span::new(key.span.source, before.span.bytes().start..key.span.bytes().end);
        return Err(Diagnostic::new(decimal_comma(span.text())).at(&span));
    }
    Ok(())
}
