//! Writing a rewritten spec back.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::spec::Source;

/// Writes over a file in the encoding that it had. A new file in its place would have another owner and no hard links.
pub(super) fn store(file: &Path, source: &Source, text: &str) -> io::Result<()> {
    let on_disk = &Source::read(file).map_err(io::Error::other)?.text;
    if on_disk == text {
        // Another name of the same file has been updated.
        return Ok(());
    } else if fs::metadata(file)?.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    } else if *on_disk != source.text {
        return Err(io::Error::other("it was changed during the run"));
    }
    let bytes = source.encoding.encode(text);
    let mut target = fs::OpenOptions::new().write(true).open(file)?;
    let mut backup = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(Path::new(".")))?;
    backup.write_all(&fs::read(file)?)?;
    backup.as_file().sync_all()?;
    let written =
        target.write_all(&bytes).and_then(|()| target.set_len(bytes.len() as u64)).and_then(|()| target.sync_all());
    written.or_else(|cause| {
        let (_, kept) = backup.keep()?;
        Err(io::Error::other(format!("{cause}; its old text is in {}", kept.display())))
    })
}
