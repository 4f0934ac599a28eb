//! An error with its place and its cause.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::Span;
use crate::model::text::brief_list;

/// Why a spec was refused or failed, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Details>);

/// The parts of a [`Diagnostic`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Details {
    /// The cause, in one line.
    pub message: String,
    /// The place; `None` if it is in no file.
    pub span: Option<Span>,
    /// Other places that bear on it, such as the includes that led there, each with a word on why.
    pub related: Vec<(Span, String)>,
    /// Further facts.
    pub notes: Vec<String>,
    /// How to put it right.
    pub help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    /// Sets the place, unless a more exact one is known.
    pub(crate) fn at(mut self, span: &Span) -> Self {
        self.span.get_or_insert_with(|| span.clone());
        self
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub(crate) fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn with_related(mut self, span: &Span, why: impl Into<String>) -> Self {
        self.related.push((span.clone(), why.into()));
        self
    }

    /// Names the likely cause of an error on loading, if that is something in the text which is easily overlooked.
    pub(crate) fn with_textual_cause(self) -> Self {
        let Some(span) = &self.span else { return self };
        let (text, start) = (&span.source.text, span.source.line_of(span.bytes().start).1);
        let line = text[start..text.floor_char_boundary(start + 2000)].lines().next().unwrap_or_default();
        let is_action = |rest: &str| {
            let rest = rest.trim_start_matches(['-', ' ']);
            rest.starts_with(['.', '$', '/'])
                || ["if ", "include ", "range ", "with ", "end", "toYaml "].iter().any(|it| rest.starts_with(it))
        };
        let earlier =
            text[..start + line.len()].rsplit('\n').take(if self.message.starts_with("invalid YAML") { 20 } else { 1 });
        let is_template = earlier.into_iter().any(|line| line.split("{{").skip(1).any(is_action));
        match line.chars().position(|c| matches!(c, '\u{a0}' | '\u{2007}' | '\u{202f}' | '\u{200b}')) {
            _ if is_template => {
                self.with_help("`{{ ... }}` is a template, as in a Helm chart: render it first, with `helm template`")
            }
            Some(at) => {
                self.with_help(format!("column {} has a non-breaking or invisible space: use ordinary spaces", at + 1))
            }
            None => self,
        }
    }

    /// An error for a name that is none of the valid ones, which suggests the nearest.
    pub(crate) fn unknown<T: AsRef<str>>(what: &str, name: &str, valid: impl IntoIterator<Item = T>) -> Self {
        Self::new(format!("unknown {what} `{name}`")).suggesting(name, valid)
    }

    pub(crate) fn suggesting<T: AsRef<str>>(self, name: &str, valid: impl IntoIterator<Item = T>) -> Self {
        // Hundreds of callers each get a copy of this function, so the work is in one that is not generic.
        let mut names = Vec::new();
        valid.into_iter().for_each(|name| names.push(name.as_ref().to_owned()));
        self.suggesting_among(name, &names)
    }

    #[inline(never)]
    fn suggesting_among(self, name: &str, valid: &[String]) -> Self {
        if name.contains(['\u{201c}', '\u{201d}', '\u{2018}', '\u{2019}']) {
            return self.with_help("it has curly quotes, which YAML reads as letters: use straight ones");
        }
        if name.contains('\u{a0}') {
            return self.with_help("it has a non-breaking space: use ordinary spaces");
        }
        // Comparing costs the product of the lengths, and a typo shows in the first few dozen letters.
        let folded = |text: &str| text.chars().take(64).flat_map(char::to_lowercase).collect::<String>();
        let name = folded(name);
        let likeness = |other: &String| {
            let other = folded(other);
            strsim::normalized_damerau_levenshtein(&name, &other).max(strsim::jaro_winkler(&name, &other) - 0.35)
        };
        let nearest = valid.iter().rev().map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0));
        match nearest {
            Some((likeness, other)) if likeness >= 0.5 => self.with_help(format!("did you mean `{other}`?")),
            Some(_) => {
                let names = valid.iter().map(|other| format!("`{other}`"));
                let names = if valid.len() <= 20 { names.collect::<Vec<_>>().join(", ") } else { brief_list(names) };
                self.with_help(format!("expected one of {names}"))
            }
            None => self,
        }
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.span.iter().try_for_each(|span| write!(f, "{span}: "))?;
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}
