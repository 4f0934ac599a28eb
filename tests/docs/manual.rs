//! The manual's pages, read into prose and code blocks.

use std::fs;
use std::path::Path;

use crate::support::{ROOT, files_in};

pub struct Page {
    /// From the root of the repository.
    pub path: String,
    /// The text outside code blocks.
    pub prose: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    /// `PAGE:LINE`.
    pub place: String,
    pub language: String,
    pub text: String,
    /// The HTML comment on the line before it, or nothing.
    pub mark: String,
}

/// How a block is checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Check<'a> {
    Commands,
    File(&'a str),
    Diff,
    Spec,
    Excerpt(&'a str),
    Doctest,
    NotRun,
}

/// What an example needs beside the command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Needs {
    Nothing,
    Cargo,
    Kubernetes,
    Yarn,
}

/// The page that `schedspec steps --markdown` writes. Its examples have a form and tests of their own.
pub const STEPS: &str = "docs/steps.md";

pub fn pages() -> Vec<Page> {
    let files = ["README.md", "CHANGELOG.md", "docs"].into_iter().flat_map(|place| files_in(place, "md"));
    files.map(|file| Page::read(&file)).collect()
}

pub fn written_pages() -> Vec<Page> {
    pages().into_iter().filter(|page| page.path != STEPS).collect()
}

pub fn written_blocks() -> Vec<Block> {
    written_pages().into_iter().flat_map(|page| page.blocks).collect()
}

impl Page {
    pub fn read(file: &Path) -> Self {
        let path = file.strip_prefix(ROOT).unwrap().to_str().unwrap().replace('\\', "/");
        let text = fs::read_to_string(file).unwrap();
        let (mut prose, mut blocks, mut mark) = (String::new(), Vec::new(), "");
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            if let Some(language) = line.trim_start().strip_prefix("```") {
                let inside = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
                let text = inside.flat_map(|line| [line, "\n"]).collect();
                blocks.push(Block {
                    place: format!("{path}:{number}"),
                    language: language.into(),
                    text,
                    mark: mark.into(),
                });
            } else {
                assert!(mark.is_empty(), "{path}:{number}: no block follows the mark `{mark}`");
                prose.extend([line, "\n"]);
            }
            mark = line.strip_prefix("<!-- ").and_then(|rest| rest.strip_suffix(" -->")).unwrap_or_default();
        }
        Self { path, prose, blocks }
    }

    /// What the prose has between backticks.
    pub fn code_spans(&self) -> impl Iterator<Item = &str> {
        self.prose.split('`').skip(1).step_by(2)
    }
}

impl Block {
    /// Panics if there is no way to check it.
    pub fn check(&self) -> Check<'_> {
        let first = self.text.lines().next().unwrap_or_default();
        let comment = first.strip_prefix("# ").or(first.strip_prefix("// "));
        let named = comment.filter(|name| name.contains('.') && !name.ends_with('.') && !name.contains(' '));
        if self.mark.starts_with("not run: ") {
            return Check::NotRun;
        }
        if let Some(file) = self.mark.strip_prefix("excerpt of ") {
            return Check::Excerpt(file);
        }
        if let Some(file) = self.mark.strip_prefix("saved as ").or(named) {
            return Check::File(file);
        }
        match self.language.as_str() {
            "sh" | "console" => Check::Commands,
            "diff" => Check::Diff,
            "yaml" if has_key(&self.text, "scheduler") => Check::Spec,
            "rust" if self.place.starts_with("README.md") => Check::Doctest,
            _ => panic!(
                "{}: nothing checks this block: see \"Examples in the manual\" in docs/architecture.md",
                self.place
            ),
        }
    }
}

impl Needs {
    pub fn of(spec: &str) -> Self {
        let names = |name: &str| {
            let forms = [format!("scheduler: {name}"), format!("scheduler: {{{name}:"), format!("  {name}:")];
            spec.lines().any(|line| forms.iter().any(|form| line.starts_with(form)))
        };
        match (names("kubernetes"), names("yarn")) {
            (true, _) => Self::Kubernetes,
            (_, true) => Self::Yarn,
            _ => Self::Nothing,
        }
    }
}

pub fn has_key(yaml: &str, key: &str) -> bool {
    yaml.lines().any(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')))
}

pub fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}
