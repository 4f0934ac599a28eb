//! Writing a rewritten spec back.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::spec::Source;

/// Replaces a file all at once, in the encoding that it had.
pub(super) fn store(file: &Path, source: &Source, text: &str) -> io::Result<()> {
    let permissions = fs::metadata(file)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    } else if Source::read(file).map_err(io::Error::other)?.text != source.text {
        return Err(io::Error::other("it was changed during the run"));
    }
    let (encoding, has_mark) = source.encoding;
    let text = if has_mark { format!("\u{feff}{text}") } else { text.to_owned() };
    // encoding_rs reads UTF-16, and does not write it.
    let bytes = match encoding.name() {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(Path::new(".")))?;
    draft.write_all(&bytes)?;
    draft.as_file().set_permissions(permissions)?;
    draft.as_file().sync_all()?;
    draft.persist(file).map(drop).map_err(Into::into)
}
