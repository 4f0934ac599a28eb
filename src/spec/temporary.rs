//! A folder that lasts as long as its case.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) struct TempDir(PathBuf);

impl TempDir {
    /// A new folder that only this user can open, under a name that nobody can guess.
    pub(crate) fn new() -> io::Result<Self> {
        let name = format!("schedspec-{:016x}", RandomState::new().hash_one(std::process::id()));
        let (path, mut builder) = (std::path::absolute(std::env::temp_dir())?.join(name), fs::DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(false).create(&path).map(|()| Self(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TempDir {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
