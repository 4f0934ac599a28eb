//! Rewriting an expected value in a file's text, and nothing around it.

use std::ops::Range;

use foldhash::HashMap;

use super::yaml::{Mapping, Yaml, flow};
use super::{Kind, Node, Span};

/// Why a value is left as it is.
pub(crate) type Reason = &'static str;

const BOUND: Reason = "a bound or a choice is a decision, and no recording";
const PATTERN: Reason = "a pattern is a decision, and no recording";
const PARAMETER: Reason = "the value comes from a parameter";
const ANCHOR: Reason = "it is shared through an anchor";
const COMMENT: Reason = "a comment would be lost";
const LAYOUT: Reason = "its layout cannot be kept";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
}

/// The text with these edits, which are in order and do not overlap.
pub(crate) fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        edited.extend([&text[done..edit.bytes.start.max(done)], &edit.text]);
        done = done.max(edit.bytes.end);
    }
    edited + &text[done..]
}

/// The edits, in order, that make a step's argument say `actual`.
pub(crate) fn rewrite(step: &Span, argument: &Node, actual: &Yaml) -> Result<Vec<Edit>, Reason> {
    let (text, start) = (step.source.text.as_str(), step.bytes().start);
    let before = text[..start].trim_end().rsplit([' ', '\n', '[', ',']).take(1);
    let is_anchor = |word: &str| word.len() > 1 && word.starts_with('&');
    if step.text().split([' ', '\n', '[', '{', ',']).chain(before).any(is_anchor) || step.text().starts_with('*') {
        return Err(ANCHOR);
    }
    let mut editor = Editor { step, text, edits: Vec::new() };
    editor.value(argument, actual, step.text().find(':').map(|colon| start + colon))?;
    editor.edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
    Ok(editor.edits)
}

/// An item of a list or an entry of a map, as it is written.
struct Slot {
    bytes: Range<usize>,
    is_kept: bool,
}

struct Editor<'a> {
    step: &'a Span,
    text: &'a str,
    edits: Vec<Edit>,
}

fn is_bound(node: &Node) -> bool {
    let entries = node.entries().unwrap_or_default();
    !entries.is_empty() && entries.iter().all(|(key, _)| matches!(key.text(), "min" | "max" | "contains"))
}

fn has_fields_of(new: &Yaml, old: &Node) -> bool {
    old.entries().unwrap_or_default().iter().all(|(key, _)| new.get(key.text()).is_some())
}

fn is_pattern(node: &Node) -> bool {
    node.text().contains('*')
}

/// Whether a map's values are about the things that a pattern names.
fn has_pattern_subject(node: &Node) -> bool {
    ["queue", "task", "tasks", "agent"]
        .iter()
        .filter_map(|key| node.get(key))
        .flat_map(Node::one_or_many)
        .any(is_pattern)
}

impl Editor<'_> {
    /// `colon` is the place of the one before the value, if it has a key.
    fn value(&mut self, old: &Node, new: &Yaml, colon: Option<usize>) -> Result<(), Reason> {
        if old.to_yaml() == *new {
            return Ok(());
        }
        self.check_own(old)?;
        match (&old.kind, new) {
            // Where a map happened, `max` is one of its fields.
            _ if is_bound(old) && !has_fields_of(new, old) => Err(BOUND),
            _ if has_pattern_subject(old) => Err(PATTERN),
            (_, Yaml::Null) => Err("what it names is absent, which may be a typo"),
            (Kind::Map(_), Yaml::Mapping(new)) => self.map(old, new, colon),
            (Kind::List(_), Yaml::Sequence(new)) => self.list(old, new, colon),
            // A list where one value happened is a choice among values.
            (Kind::List(items), _) if !items.is_empty() => Err(BOUND),
            _ => self.replace(old, new, colon),
        }
    }

    /// Refuses a node that is not written where it stands.
    fn check_own(&self, node: &Node) -> Result<(), Reason> {
        let written = node.span.text();
        let is_whole_parameter = written.trim_start_matches(['"', '\'']).starts_with('<') && !written.contains(':');
        if is_whole_parameter || node.scalar().is_some() && written.contains('<') && written.contains('>') {
            Err(PARAMETER)
        } else if !self.step.holds(&node.span) || written.starts_with('*') {
            Err(ANCHOR)
        } else {
            Ok(())
        }
    }

    /// Refuses to take away anything but plain values.
    fn check_disposable(&self, node: &Node) -> Result<(), Reason> {
        self.check_own(node)?;
        if is_bound(node) {
            return Err(BOUND);
        } else if is_pattern(node) {
            return Err(PATTERN);
        }
        let entries = node.entries().unwrap_or_default().iter().flat_map(|(key, value)| [key, value]);
        entries.chain(node.items().unwrap_or_default()).try_for_each(|part| self.check_disposable(part))
    }

    fn put(&mut self, bytes: Range<usize>, text: String) -> Result<(), Reason> {
        if self.text[bytes.clone()].contains(" #") || self.text[bytes.clone()].contains("\n#") {
            return Err(COMMENT);
        }
        self.edits.push(Edit { bytes, text });
        Ok(())
    }

    /// A new value as it is written, unless it would be read as something wider.
    fn written(new: &Yaml) -> Result<String, Reason> {
        Some(flow(new)).filter(|text| !text.contains('*')).ok_or("what happened would be read as a pattern")
    }

    fn replace(&mut self, old: &Node, new: &Yaml, colon: Option<usize>) -> Result<(), Reason> {
        self.check_disposable(old)?;
        let (bytes, text) = (old.span.bytes(), Self::written(new)?);
        match (old.span.text().chars().next(), new, colon) {
            (Some('"'), Yaml::String(new), _) => self.put(bytes, serde_json::Value::from(new.as_str()).to_string()),
            (Some('\''), Yaml::String(new), _) if text == *new => self.put(bytes, format!("'{new}'")),
            (Some('[' | '{'), ..) | (.., None) => self.put(bytes, text),
            _ if old.scalar().is_some() => self.put(bytes, text),
            (.., Some(colon)) => self.put(colon + 1..bytes.end, format!(" {text}")),
        }
    }

    fn map(&mut self, old: &Node, new: &Mapping, colon: Option<usize>) -> Result<(), Reason> {
        let entries = old.entries().unwrap_or_default();
        let known: foldhash::HashSet<_> = entries.iter().map(|(key, _)| key.text()).collect();
        let added = new.iter().filter(|(key, _)| !known.contains(key.as_str().unwrap_or_default()));
        let entry = |(key, value)| Ok::<_, Reason>(format!("{}: {}", Self::written(key)?, Self::written(value)?));
        let added = added.map(entry).collect::<Result<Vec<_>, _>>()?;
        if !added.is_empty() && entries.iter().any(|(key, _)| is_pattern(key)) {
            return Err(PATTERN);
        }
        let (mut added, mut slots) = (added.into_iter(), Vec::new());
        for (key, value) in entries {
            let mut slot = Slot { bytes: key.span.bytes().start..value.span.bytes().end, is_kept: true };
            match new.get(key.text()) {
                Some(new) if value.to_yaml() == *new => {}
                Some(_) if is_pattern(key) => return Err(PATTERN),
                Some(new) => {
                    let after = key.span.bytes().end;
                    self.value(value, new, self.text.get(after..).and_then(|rest| Some(after + rest.find(':')?)))?;
                }
                None => {
                    [key, value].into_iter().try_for_each(|part| self.check_disposable(part))?;
                    match added.next() {
                        Some(text) => self.put(slot.bytes.clone(), text)?,
                        None => slot.is_kept = false,
                    }
                }
            }
            slots.extend(self.step.holds(&key.span).then_some(slot));
        }
        self.reshape(old, &slots, added.collect(), colon)
    }

    fn list(&mut self, old: &Node, new: &[Yaml], colon: Option<usize>) -> Result<(), Reason> {
        fn counts(items: &[Yaml]) -> HashMap<&Yaml, usize> {
            let mut counts = HashMap::default();
            items.iter().for_each(|item| *counts.entry(item).or_default() += 1);
            counts
        }
        let items = old.items().unwrap_or_default();
        let values: Vec<_> = items.iter().map(Node::to_yaml).collect();
        let (mut old_left, mut new_left) = (counts(&values), counts(new));
        let (mut new, mut slots) = (new.iter().peekable(), Vec::new());
        for (item, value) in items.iter().zip(&values) {
            old_left.entry(value).and_modify(|count| *count -= 1);
            let is_left = |counts: &HashMap<_, usize>, value| counts.get(value).is_some_and(|count| *count > 0);
            // An item that is gone makes way for a later one that stays.
            let next = new.next_if(|next| is_left(&new_left, value) || !is_left(&old_left, next));
            match next {
                Some(next) => {
                    new_left.entry(next).and_modify(|count| *count -= 1);
                    self.value(item, next, None)?;
                }
                None => self.check_disposable(item)?,
            }
            slots.push(Slot { bytes: item.span.bytes(), is_kept: next.is_some() });
        }
        if new.peek().is_some() && items.iter().any(is_pattern) {
            return Err(PATTERN);
        }
        self.reshape(old, &slots, new.map(Self::written).collect::<Result<_, _>>()?, colon)
    }

    /// Removes the slots that are not kept, and adds after the last one, which is kept if anything is added.
    fn reshape(&mut self, old: &Node, slots: &[Slot], added: Vec<String>, colon: Option<usize>) -> Result<(), Reason> {
        let bytes = old.span.bytes();
        let is_flow =
            old.span.text().starts_with(['[', '{']) && slots.first().is_none_or(|it| it.bytes.start > bytes.start);
        match slots.last() {
            _ if added.is_empty() && slots.iter().all(|slot| slot.is_kept) => Ok(()),
            None if is_flow && old.span.text().len() == 2 => self.put(bytes.end - 1..bytes.end - 1, added.join(", ")),
            None => Err(LAYOUT),
            Some(_) if is_flow => self.reshape_flow(slots, &added),
            Some(_) => self.reshape_block(old, slots, &added, colon),
        }
    }

    fn reshape_flow(&mut self, slots: &[Slot], added: &[String]) -> Result<(), Reason> {
        let text = self.text;
        let comma_after = |slot: &Slot| {
            let rest = text[slot.bytes.end..].trim_start_matches(' ').strip_prefix(',')?;
            Some(text.len() - rest.len())
        };
        let spaces_after = |at: usize| text.len() - text[at..].trim_start_matches(' ').len();
        let (last, last_kept) = (&slots[slots.len() - 1], slots.iter().rposition(|slot| slot.is_kept));
        for (at, slot) in slots.iter().enumerate().filter(|(_, slot)| !slot.is_kept) {
            let end = comma_after(slot).unwrap_or(slot.bytes.end);
            if self.begins_line(slot.bytes.start) && self.ends_line(end) {
                self.remove_lines(slot.bytes.start..end)?;
            } else if last_kept.is_some_and(|kept| kept < at) && !self.begins_line(slot.bytes.start) {
                self.put(text[..slot.bytes.start].trim_end_matches(' ').len()..end, String::new())?;
            } else {
                self.put(slot.bytes.start..if self.ends_line(end) { end } else { spaces_after(end) }, String::new())?;
            }
        }
        if let Some(kept) = last_kept.map(|at| &slots[at]).filter(|_| !last.is_kept && comma_after(last).is_none()) {
            self.put(kept.bytes.end..comma_after(kept).ok_or(LAYOUT)?, String::new())?;
        }
        self.put(last.bytes.end..last.bytes.end, added.iter().flat_map(|item| [", ", item]).collect())
    }

    fn reshape_block(
        &mut self,
        old: &Node,
        slots: &[Slot],
        added: &[String],
        colon: Option<usize>,
    ) -> Result<(), Reason> {
        let (text, is_list) = (self.text, old.items().is_some());
        let start_of = |slot: &Slot| match is_list {
            true => text[..slot.bytes.start].trim_end().strip_suffix('-').map(str::len).ok_or(LAYOUT),
            false => Ok(slot.bytes.start),
        };
        for slot in slots.iter().filter(|slot| !slot.is_kept) {
            let start = Some(start_of(slot)?).filter(|start| self.begins_line(*start)).ok_or(LAYOUT)?;
            self.remove_lines(start..slot.bytes.end)?;
        }
        if slots.iter().all(|slot| !slot.is_kept) {
            let after = colon.ok_or(LAYOUT)? + 1;
            return self.put(after..after, if is_list { " []" } else { " {}" }.into());
        }
        let last = &slots[slots.len() - 1];
        let start = start_of(last)?;
        let (line, end) = (self.line_start(start), self.line_end(last.bytes.end));
        let (indent, dash) = (" ".repeat(text[line..start].chars().count()), if is_list { "- " } else { "" });
        let newline = &text[self.previous_line_end(line)..line];
        self.put(end..end, added.iter().flat_map(|item| [newline, &indent, dash, item]).collect())
    }

    /// Removes what has its lines to itself. A comment after it stays, on a line of its own.
    fn remove_lines(&mut self, bytes: Range<usize>) -> Result<(), Reason> {
        let end = self.line_end(bytes.end);
        match self.text[bytes.end..end].find('#') {
            Some(comment) => self.put(bytes.start..bytes.end + comment, String::new()),
            None => self.put(self.previous_line_end(self.line_start(bytes.start))..end, String::new()),
        }
    }

    fn line_start(&self, at: usize) -> usize {
        self.step.source.line_of(at).1
    }

    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find(['\r', '\n']).map_or(self.text.len(), |end| at + end)
    }

    fn previous_line_end(&self, line_start: usize) -> usize {
        let before = &self.text[..line_start];
        before.strip_suffix("\r\n").or(before.strip_suffix(['\r', '\n'])).unwrap_or(before).len()
    }

    fn begins_line(&self, at: usize) -> bool {
        self.text[..at].trim_end_matches(' ').ends_with(['\r', '\n'])
    }

    /// Whether nothing but a comment follows.
    fn ends_line(&self, at: usize) -> bool {
        self.text[at..].trim_start_matches(' ').starts_with(['\r', '\n', '#'])
    }
}
