//! An error as rustc prints one: the cause, the place and the source.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use super::printable;
use crate::engine::Notice;
use crate::spec::{Diagnostic, Span};

const MOST_LINES: usize = 6;
const MOST_BYTES: usize = 2000;

/// The lines that a span is on, so that a large file is never scanned.
fn excerpt<'a>(span: &'a Span, kind: AnnotationKind, label: Option<&'a str>) -> Snippet<'a, Annotation<'a>> {
    let (text, bytes) = (&span.source.text, span.bytes());
    let (line, start) = span.source.line_of(bytes.start);
    let marked = &text[bytes.start..text.floor_char_boundary(bytes.end.min(bytes.start + MOST_BYTES))];
    let marked = if marked.lines().count() > MOST_LINES { marked.lines().next().unwrap_or_default() } else { marked };
    let end = bytes.start + marked.trim_end().len();
    let rest = &text[end..text.floor_char_boundary(end + MOST_BYTES)];
    let shown = &text[start..end + rest.find(['\r', '\n']).unwrap_or(rest.len())];
    let path = printable(&span.path().to_string_lossy()).into_owned();
    Snippet::source(shown)
        .line_start(line)
        .path(path)
        .fold(false)
        .annotation(kind.span(bytes.start - start..end - start).label(label))
}

pub(super) fn render(error: &Diagnostic, colour: bool) -> String {
    render_as(Level::ERROR, error, colour)
}

pub(super) fn render_notice(notice: &Notice, colour: bool) -> String {
    render_as(if notice.is_warning { Level::WARNING } else { Level::NOTE }, &notice.text, colour)
}

fn render_as(level: Level, error: &Diagnostic, colour: bool) -> String {
    let mut lines = error.message.lines();
    let mut group = Group::with_title(level.primary_title(printable(lines.next().unwrap_or_default())));
    group = group.elements(error.span.iter().map(|span| excerpt(span, AnnotationKind::Primary, None)));
    group = group.elements(error.related.iter().map(|(span, why)| excerpt(span, AnnotationKind::Context, Some(why))));
    let notes = lines.chain(error.notes.iter().flat_map(|note| note.lines())).filter(|note| !note.trim().is_empty());
    group = group.elements(notes.map(|note| Level::NOTE.message(printable(note))));
    group = group.elements(error.help.iter().map(|help| Level::HELP.message(printable(help))));
    if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
}
