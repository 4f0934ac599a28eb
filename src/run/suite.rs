//! The cases of some spec files, each with a stable and unique id.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;
use rayon::prelude::*;

use super::{CaseRecord, Options, Run, discover, run_cases};
use crate::model::Name;
use crate::spec::{BuiltIn, Diagnostic, Document, Files, Node, Scope, Source, Span, parse};
use crate::steps::{Library, Schedulers};

/// Under `skip`, these are answers and not reasons, and most mean that the spec is to run.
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
}

pub(crate) struct Suite {
    pub cases: Vec<Case>,
    /// Faults that belong to no one case.
    pub errors: Vec<Diagnostic>,
    library: Arc<Library>,
    started: Instant,
}

impl Suite {
    pub(crate) fn load(schedulers: Schedulers, paths: &[PathBuf]) -> Self {
        Self::load_from(&Arc::new(Library { schedulers, files: Files::default() }), paths)
    }

    pub(crate) fn load_from(library: &Arc<Library>, paths: &[PathBuf]) -> Self {
        let mut suite = Self::empty(library);
        let files = discover::find_files(paths, &mut suite.errors);
        let load = |path: &PathBuf| {
            library.files.source(path).map_or_else(|error| vec![Err(error)], |source| cases_of(source, library))
        };
        let loaded: Vec<_> =
            if files.len() > 1 { files.par_iter().map(load).collect() } else { files.iter().map(load).collect() };
        suite.extend(loaded.into_iter().flatten());
        suite
    }

    /// The specs in a text, as if it were the file at `path`.
    #[cfg(test)]
    pub(crate) fn of_text(schedulers: Schedulers, path: &std::path::Path, text: &str) -> Self {
        let library = &Arc::new(Library { schedulers, files: Files::default() });
        let mut suite = Self::empty(library);
        suite.extend(cases_of(Source::new(path, text), library));
        suite
    }

    fn empty(library: &Arc<Library>) -> Self {
        Self { cases: Vec::new(), errors: Vec::new(), library: Arc::clone(library), started: Instant::now() }
    }

    fn extend(&mut self, loaded: impl IntoIterator<Item = Result<Case, Diagnostic>>) {
        for case in loaded {
            match case {
                Ok(case) => self.cases.push(case),
                Err(error) => self.errors.push(error),
            }
        }
    }

    /// Whether any case reads the file that has this canonical path.
    pub(crate) fn reads(&self, file: &std::path::Path) -> bool {
        self.cases.iter().for_each(|case| drop(super::Plan::new(case)));
        self.library.files.links().iter().any(|(named, _)| named.canonicalize().is_ok_and(|named| named == file))
    }

    /// Runs every case, and shows the records to `progress` in batches, in order, soon after they are ready.
    pub(crate) fn run(self, options: &Options, progress: impl FnMut(&[CaseRecord])) -> Run {
        let cases = run_cases(self.cases, options, progress);
        let (interrupted, check_only) = (options.is_interrupted(), options.check_only);
        Run { cases, errors: self.errors, interrupted, elapsed: self.started.elapsed(), check_only }
    }
}

fn cases_of(source: &'static Source, library: &Arc<Library>) -> Vec<Result<Case, Diagnostic>> {
    let documents = match parse(source) {
        Ok(documents) if documents.is_empty() => {
            return vec![Err(Diagnostic::new("the file holds no spec").at(&Span::new(source, 0..0)))];
        }
        Ok(documents) => documents,
        Err(error) => return vec![Err(error)],
    };
    let (mut cases, mut ids) = (Vec::new(), HashMap::<String, usize>::default());
    let is_alone = documents.len() == 1;
    for written in documents {
        let document = Document::new(written, &library.files).map(Arc::new);
        let each = document.and_then(|it| {
            (0..it.case_count()).map(|index| Case::new(library, &it, index)).collect::<Result<Vec<_>, _>>()
        });
        match each {
            Ok(each) if is_alone && each.len() == 1 => cases.extend(each.into_iter().map(Ok)),
            Ok(each) => cases.extend(each.into_iter().map(|case| Ok(case.numbered(&mut ids)))),
            Err(error) => cases.push(Err(error)),
        }
    }
    cases
}

/// Whether `--tag` would read this as one tag.
pub(super) fn is_tag(text: &str) -> bool {
    !matches!(text, "" | "and" | "or" | "not") && !text.contains(|c: char| c.is_whitespace() || "(),".contains(c))
}

fn tag(node: &Node) -> Result<Name, Diagnostic> {
    let help = "a tag is one word other than `and`, `or` and `not`, with no comma or bracket: write several as `[smoke, slow]`";
    let tag: Name = node.parse()?;
    if is_tag(&tag) { Ok(tag) } else { Err(node.error(format!("`--tag` cannot name the tag `{tag}`")).with_help(help)) }
}

/// The error for a selection of which nothing would run.
pub(crate) fn all_skipped<'a>(mut selected: impl Iterator<Item = &'a Case>) -> Option<Diagnostic> {
    let first = selected.next().filter(|case| case.skip.is_some())?;
    let error = Diagnostic::new("every selected case is skipped, so nothing would be checked").at(first.span());
    selected.all(|case| case.skip.is_some()).then(|| error.with_help("select a case that runs too, or remove a `skip`"))
}

impl Case {
    fn new(library: &Arc<Library>, document: &Arc<Document>, index: usize) -> Result<Self, Diagnostic> {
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
        let skip = match field("skip")? {
            Some(reason) if NO_REASONS.iter().any(|word| word.eq_ignore_ascii_case(reason.text().trim())) => {
                return Err(reason.mismatch("the reason for skipping").with_help("to run the spec, leave `skip` out"));
            }
            reason => reason.map(|reason| reason.parse()).transpose()?,
        };
        Ok(Self { library: Arc::clone(library), document: Arc::clone(document), index, id, tags, skip })
    }

    /// Tells it from earlier cases of its file that have the same id.
    fn numbered(mut self, ids: &mut HashMap<String, usize>) -> Self {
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
