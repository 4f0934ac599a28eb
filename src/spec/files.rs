//! Fragments and configuration files, each read and parsed once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::{HashMap, HashSet};

use super::{Diagnostic, Editor, IsEditable, Node, Source, parse};
use crate::lock::locked;

/// A file that a spec names.
pub(crate) struct Fragment {
    /// Its one document.
    pub root: Node,
    /// Its canonical path.
    pub identity: PathBuf,
}

type Slot = Arc<OnceLock<Result<Arc<Fragment>, Diagnostic>>>;

/// The files that have been read in one run.
#[derive(Default)]
pub(crate) struct Files {
    /// By the path as it is written, each with the files that name it.
    named: Mutex<HashMap<PathBuf, (Slot, HashSet<PathBuf>)>>,
    /// Texts that stand in for what is on disk, by canonical path.
    drafts: HashMap<PathBuf, String>,
    /// Under `mutate`, what the deployed files go through.
    pub editor: Option<Arc<Editor>>,
}

/// The path that a node names, relative to the file that it is in.
pub(crate) fn path_named_by(node: &Node) -> Result<PathBuf, Diagnostic> {
    let mut path = node.span.source.folder().to_owned();
    for part in Path::new(node.expect_scalar("a file's path")?.as_str()).components() {
        // `a/b/../c` is shown and cached as `a/c`, unless `b` is a link and that would be another file.
        let steps_back = part == std::path::Component::ParentDir && path.file_name().is_some() && !path.is_symlink();
        if steps_back {
            path.pop();
        } else {
            path.push(part);
        }
    }
    Ok(path)
}

impl Files {
    /// Reads these texts in place of the files that have these canonical paths.
    #[cfg(feature = "cli")]
    pub(crate) fn with_drafts(drafts: HashMap<PathBuf, String>) -> Self {
        Self { drafts, ..Self::default() }
    }

    pub(crate) fn with_editor(editor: Arc<Editor>) -> Self {
        Self { editor: Some(editor), ..Self::default() }
    }

    /// A document of a file that the user deploys, as the scheduler is to get it.
    pub(crate) fn deployed(&self, document: &Node, title: &str, is_editable: IsEditable) -> Node {
        self.editor.as_ref().map_or_else(|| document.clone(), |editor| editor.edited(document, title, is_editable))
    }

    /// A file's text. The error has no place.
    pub(crate) fn source(&self, path: &Path) -> Result<&'static Source, Diagnostic> {
        let draft = || self.drafts.get(&path.canonicalize().ok()?);
        match (!self.drafts.is_empty()).then(draft).flatten() {
            Some(text) => Ok(Source::new(path, text)),
            None => Source::read(path).map_err(|cause| unreadable(path, cause)),
        }
    }

    /// The file that a node names.
    pub(crate) fn open(&self, named_by: &Node) -> Result<Arc<Fragment>, Diagnostic> {
        let as_written = named_by.span.source.folder().join(named_by.expect_scalar("a file's path")?.as_str());
        let slot = self.link(as_written, named_by);
        slot.get_or_init(|| self.read(&path_named_by(named_by)?)).clone().map_err(|error| match error.span {
            Some(_) => error.with_related(&named_by.span, "named here"),
            None => error.at(&named_by.span),
        })
    }

    /// Notes that a scheduler's program, which this node configures, may read a file.
    pub(crate) fn note_use(&self, file: PathBuf, named_by: &Node) {
        self.link(file, named_by);
    }

    fn link(&self, file: PathBuf, named_by: &Node) -> Slot {
        let mut named = locked(&self.named);
        let (slot, users) = named.entry(file).or_default();
        if !users.contains(named_by.span.path()) {
            users.insert(named_by.span.path().to_owned());
        }
        Arc::clone(slot)
    }

    /// Each file that was asked for, found or not, with a file that names it. They come in no order.
    pub(crate) fn links(&self) -> Vec<(PathBuf, PathBuf)> {
        let named = locked(&self.named);
        named.iter().flat_map(|(file, (_, users))| users.iter().map(|user| (file.clone(), user.clone()))).collect()
    }

    fn read(&self, path: &Path) -> Result<Arc<Fragment>, Diagnostic> {
        let source = self.source(path)?;
        if ["<?xml", "<configuration", "<!--"].iter().any(|start| source.text.trim_start().starts_with(start)) {
            let error = Diagnostic::new(format!("{} is XML, and only YAML and JSON are read here", path.display()));
            return Err(error.with_help("to run Hadoop's own files, write `scheduler: {yarn: {config: FILE}}`"));
        }
        let identity = path.canonicalize().map_err(|cause| unreadable(path, cause))?;
        match parse(source)?.as_slice() {
            [root] => Ok(Arc::new(Fragment { root: root.clone(), identity })),
            [] => Err(Diagnostic::new(format!("{} is empty", path.display()))),
            [_, second, ..] => {
                Err(second.error("a file that a spec names must hold one document, and this is a second"))
            }
        }
    }
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot read {}: {cause}", path.display()))
}

/// Refuses a fragment that is already among those that led to it, or one too many.
pub(super) fn check_chain<'a>(
    chain: impl Iterator<Item = &'a Fragment> + Clone,
    next: &Fragment,
    named_by: &Node,
) -> Result<(), Diagnostic> {
    if chain.clone().any(|earlier| earlier.identity == next.identity) {
        let cycle = chain.skip_while(|earlier| earlier.identity != next.identity);
        let mut names: Vec<_> = cycle.map(|earlier| earlier.root.span.path().display().to_string()).collect();
        names.push(next.root.span.path().display().to_string());
        return Err(named_by.error(format!("these files form a cycle: {}", names.join(" -> "))));
    } else if chain.count() >= 32 {
        return Err(named_by.error("fragments are nested past the limit of 32 deep"));
    }
    Ok(())
}
