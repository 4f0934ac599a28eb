//! The cases as they were last loaded, so that an edit needs only its own files to be read again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::users::{identity, is_among};
use crate::engine::Library;
use crate::play::Case;
use crate::run::{Suite, is_spec};

#[derive(Default)]
pub(super) struct Specs {
    files: Vec<File>,
    /// Whether every file loaded. One that did not has no cases to be known by.
    is_complete: bool,
}

struct File {
    /// As it was found.
    path: PathBuf,
    identity: PathBuf,
    cases: Vec<Case>,
}

fn by_file(cases: &[Case]) -> impl Iterator<Item = (&Path, &[Case])> {
    cases.chunk_by(|a, b| a.span().path() == b.span().path()).map(|cases| (cases[0].span().path(), cases))
}

impl Specs {
    /// The spec files that are, or are below, one of these identities.
    pub(super) fn files_among(&self, paths: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        self.files.iter().filter(|file| is_among(&file.identity, paths)).map(|file| file.path.clone()).collect()
    }

    /// The whole suite as it is now, or `None` if it is as it was. Files that are new to it are added to `stale`.
    pub(super) fn reload(
        &mut self,
        library: &Arc<Library>,
        roots: &[PathBuf],
        changed: &BTreeSet<PathBuf>,
        stale: &mut BTreeSet<PathBuf>,
    ) -> Option<Suite> {
        if self.is_complete && !self.may_have_more(changed) {
            if stale.is_empty() {
                return None;
            }
            let mut suite = Suite::load_from(library, &Vec::from_iter(stale.iter().cloned()));
            if suite.errors.is_empty() {
                let fresh: HashMap<_, _> = by_file(&suite.cases).collect();
                for file in self.files.iter_mut().filter(|file| stale.contains(&file.path)) {
                    file.cases = fresh.get(file.path.as_path()).copied().unwrap_or_default().to_vec();
                }
                suite.cases = self.files.iter().flat_map(|file| &file.cases).cloned().collect();
                return Some(suite);
            }
        }
        let suite = Suite::load_from(library, roots);
        let known: HashMap<_, _> = self.files.drain(..).map(|file| (file.path, file.identity)).collect();
        for (path, cases) in by_file(&suite.cases) {
            let file = File { path: path.to_owned(), identity: identity(path), cases: cases.to_vec() };
            stale.extend((known.get(path) != Some(&file.identity)).then(|| path.to_owned()));
            self.files.push(file);
        }
        self.is_complete = suite.errors.is_empty();
        Some(suite)
    }

    /// Whether a search of the folders may now find other files.
    fn may_have_more(&self, changed: &BTreeSet<PathBuf>) -> bool {
        let known: foldhash::HashSet<_> = self.files.iter().map(|file| file.identity.as_os_str()).collect();
        changed.iter().any(|path| path.is_dir() || is_spec(path) && !known.contains(path.as_os_str()))
    }
}
