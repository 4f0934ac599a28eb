//! Finding the spec files under some paths.

use std::path::{Component, Path, PathBuf};

use crate::spec::Diagnostic;

fn starts_with(path: &Path, mark: char) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(mark))
}

pub(crate) fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("yaml") || it.eq_ignore_ascii_case("yml"))
}

pub(crate) fn is_spec(path: &Path) -> bool {
    is_yaml(path) && !starts_with(path, '_')
}

/// Each spec file once, in a stable order. Every path must have one, except a fragment that a shell's glob let in.
pub(super) fn find_files(paths: &[PathBuf], errors: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        let (found, failed) = (files.len(), errors.len());
        walk(path, &mut Vec::new(), &mut files, errors);
        let is_fragment = path.is_file() && starts_with(path, '_');
        if files.len() == found && errors.len() == failed && !is_fragment {
            errors.push(no_spec(&path.display().to_string()));
        }
    }
    if files.is_empty() && errors.is_empty() {
        errors.push(no_spec(&crate::model::text::brief_list(paths.iter().map(|path| path.display()))));
    }
    if paths.len() > 1 {
        let mut seen = foldhash::HashSet::default();
        files.retain(|file: &PathBuf| seen.insert(std::path::absolute(file).unwrap_or_else(|_| file.clone())));
    }
    files
}

/// Follows links, but not to one of the folders `above`. Hidden files, such as an editor's lock, are passed over.
fn walk(path: &Path, above: &mut Vec<PathBuf>, files: &mut Vec<PathBuf>, errors: &mut Vec<Diagnostic>) {
    let mut visit = || {
        if !path.metadata()?.is_dir() {
            files.extend(is_spec(path).then(|| path.components().filter(|part| *part != Component::CurDir).collect()));
        } else if let Some(real) = Some(path.canonicalize()?).filter(|real| !above.contains(real)) {
            let mut entries = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
            entries.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            above.push(real);
            entries.iter().filter(|it| !starts_with(it, '.')).for_each(|entry| walk(entry, above, files, errors));
            above.pop();
        }
        std::io::Result::Ok(())
    };
    let unreadable =
        |cause: &dyn std::fmt::Display| Diagnostic::new(format!("cannot read {}: {cause}", path.display()));
    match visit() {
        Err(_) if path.is_symlink() && !path.exists() => {
            let help = "it may stand for specs that would not run: mend it or remove it";
            errors.push(unreadable(&"the link is broken").with_help(help));
        }
        outcome => errors.extend(outcome.err().map(|cause| unreadable(&cause))),
    }
}

fn no_spec(place: &str) -> Diagnostic {
    let help =
        "a spec's file ends in `.yaml` or `.yml`; one whose name starts with `_` is a fragment, and is never run";
    Diagnostic::new(format!("found no spec in {place}")).with_help(help)
}
