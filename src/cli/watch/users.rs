//! Which files depend on which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// One name for a file however it is reached, even if it does not exist now.
pub(super) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| place(path))
}

/// Likewise, but a symbolic link stands for itself.
pub(super) fn place(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    path.parent().zip(path.file_name()).map(|(folder, name)| identity(folder).join(name)).unwrap_or(path)
}

/// Whether the way to a file may pass a symbolic link.
pub(super) fn is_indirect(path: &Path) -> bool {
    std::path::absolute(path).is_ok_and(|path| path != identity(&path))
}

/// For each file, the files that name it. A use that is gone from the text only costs a needless rerun.
#[derive(Default)]
pub(super) struct Users(BTreeMap<PathBuf, BTreeSet<PathBuf>>);

impl Users {
    pub(super) fn add(&mut self, file: &Path, user: &Path) {
        let user = identity(user);
        // Each symbolic link on the way may come to lead elsewhere.
        let links = file.ancestors().filter(|path| path.is_symlink()).map(place);
        for used in links.chain([identity(file)]) {
            self.0.entry(used).or_default().insert(user.clone());
        }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }

    pub(super) fn has(&self, file: &Path) -> bool {
        self.0.contains_key(file)
    }

    /// These files and folders, and all that use anything in them, at any remove.
    pub(super) fn affected_by(&self, changed: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let mut pending: Vec<_> = self.files().filter(|file| is_among(file, changed)).collect();
        let mut affected = changed.clone();
        while let Some(file) = pending.pop() {
            pending.extend(self.0.get(file).into_iter().flatten().filter(|user| affected.insert((*user).clone())));
        }
        affected
    }
}

/// Whether a file is one of these paths or below one, since a whole folder may have been replaced.
pub(super) fn is_among(file: &Path, paths: &BTreeSet<PathBuf>) -> bool {
    file.ancestors().any(|path| paths.contains(path))
}
