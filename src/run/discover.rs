//! Finding the spec files under some paths.

use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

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
        let walk = WalkDir::new(path).follow_links(true).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        for entry in walk.into_iter().filter_entry(|entry| entry.depth() == 0 || !starts_with(entry.path(), '.')) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() || !is_spec(entry.path()) => {}
                Ok(entry) => files.push(entry.path().components().filter(|part| *part != Component::CurDir).collect()),
                // A link to a folder above hides nothing. An editor's lock file is a hidden link that leads nowhere.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) if error.depth() > 0 && error.path().is_some_and(|it| starts_with(it, '.')) => {}
                Err(error) if error.path().is_some_and(|it| it.is_symlink() && !it.exists()) => {
                    let link = error.path().unwrap_or(path).display();
                    let help = "it may stand for specs that would not run: mend it or remove it";
                    errors.push(Diagnostic::new(format!("cannot read {link}: the link is broken")).with_help(help));
                }
                Err(error) => {
                    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    errors.push(Diagnostic::new(format!(
                        "cannot read {}: {cause}",
                        error.path().unwrap_or(path).display()
                    )));
                }
            }
        }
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

fn no_spec(place: &str) -> Diagnostic {
    let help =
        "a spec's file ends in `.yaml` or `.yml`; one whose name starts with `_` is a fragment, and is never run";
    Diagnostic::new(format!("found no spec in {place}")).with_help(help)
}
