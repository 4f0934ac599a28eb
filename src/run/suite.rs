//! The cases of some spec files, each with a stable and unique id.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;

use super::{CaseRecord, Run, discover, run_cases};
use crate::engine::{Library, Schedulers};
use crate::play::{Case, Options, Plan};
use crate::spec::{Diagnostic, Document, Source, Span, parse};

pub(crate) struct Suite {
    pub cases: Vec<Case>,
    /// Faults that belong to no one case.
    pub errors: Vec<Diagnostic>,
    library: Arc<Library>,
    started: Instant,
}

impl Suite {
    pub(crate) fn load(schedulers: Schedulers, paths: &[PathBuf]) -> Self {
        Self::load_from(&Arc::new(Library::new(schedulers)), paths)
    }

    pub(crate) fn load_from(library: &Arc<Library>, paths: &[PathBuf]) -> Self {
        let mut suite = Self::empty(library);
        let files = discover::find_files(paths, &mut suite.errors);
        let load = |path: &PathBuf| {
            library.files.source(path).map_or_else(|error| vec![Err(error)], |source| cases_of(source, library))
        };
        suite.extend(super::pool::map_on_all_cores(&files, load).into_iter().flatten());
        suite
    }

    /// The specs in a text, as if it were the file at `path`.
    #[cfg(test)]
    pub(crate) fn of_text(schedulers: Schedulers, path: &std::path::Path, text: &str) -> Self {
        let library = &Arc::new(Library::new(schedulers));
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
                Err(error) => self.errors.push(error.with_textual_cause()),
            }
        }
    }

    /// An error for each parameter that is set, and that none of the selected cases has.
    pub(crate) fn idle_assignments(&self, is_selected: impl Fn(&Case) -> bool) -> Vec<Diagnostic> {
        let selected = || self.cases.iter().filter(|case| is_selected(case));
        let names = self.library.assignments.iter().map(|assignment| &assignment.name);
        let idle = names.filter(|name| !selected().any(|case| case.document.has_parameter(name)));
        let error = |name: &crate::model::Name| {
            let known = selected().flat_map(|case| case.document.parameters(case.index)).map(|(key, _)| key.text());
            let known: std::collections::BTreeSet<_> = known.collect();
            Diagnostic::new(format!("no selected spec has the parameter `{name}`")).suggesting(name, known)
        };
        idle.map(error).collect()
    }

    /// Whether any case reads the file that has this canonical path.
    pub(crate) fn reads(&self, file: &std::path::Path) -> bool {
        self.cases.iter().for_each(|case| drop(Plan::new(case)));
        self.library.files.links().iter().any(|(named, _)| named.canonicalize().is_ok_and(|named| named == file))
    }

    /// Runs every case, and shows the records to `progress` in batches, in order, soon after they are ready.
    pub(crate) fn run(self, options: &Options, progress: impl FnMut(&[CaseRecord])) -> Run {
        let cases = run_cases(self.cases, options, progress);
        let (interrupted, check_only) = (options.is_interrupted(), options.check_only);
        Run { cases, errors: self.errors, interrupted, elapsed: self.started.elapsed(), check_only, grade: None }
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
        let document = Document::new(written, &library.files).map(|mut document| {
            library.assignments.iter().for_each(|assignment| document.set(assignment));
            Arc::new(document)
        });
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

/// The error for a selection of which nothing would run.
pub(crate) fn all_skipped<'a>(mut selected: impl Iterator<Item = &'a Case>) -> Option<Diagnostic> {
    let first = selected.next().filter(|case| case.skip.is_some())?;
    let error = Diagnostic::new("every selected case is skipped, so nothing would be checked").at(first.span());
    selected.all(|case| case.skip.is_some()).then(|| error.with_help("select a case that runs too, or remove a `skip`"))
}
