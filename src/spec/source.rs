//! A file's text, and places in it.

use std::fmt;
use std::hash::BuildHasher;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, OnceLock};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::encoding::Encoding;
use crate::lock::locked;

const LARGEST_FILE: u64 = 32 << 20;
/// Characters are counted once in blocks of so many bytes, since a generated spec may be one very long line.
const BLOCK: usize = 256;

/// A file as it was read.
#[derive(Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub text: String,
    pub encoding: Encoding,
    line_starts: OnceLock<Vec<u32>>,
    chars_before_block: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> &'static Self {
        Self::keep(path.into(), text.into(), Encoding::Utf8)
    }

    /// Each version of each file is kept once, until the program ends. Every node has a place in its source, and
    /// threads that share a spec would otherwise contend for its reference count.
    fn keep(path: PathBuf, text: String, encoding: Encoding) -> &'static Self {
        static KEPT: LazyLock<Mutex<HashMap<u64, &'static Source>>> = LazyLock::new(Mutex::default);
        let hash = FixedState::default().hash_one((path.as_os_str(), &text, encoding));
        let mut kept = locked(&KEPT);
        if let Some(same) = kept.get(&hash).filter(|it| (&it.path, &it.text, it.encoding) == (&path, &text, encoding)) {
            return same;
        }
        let (line_starts, chars_before_block) = Default::default();
        let source = &*Box::leak(Box::new(Self { path, text, encoding, line_starts, chars_before_block }));
        kept.insert(hash, source);
        source
    }

    /// Reads UTF-8, or UTF-16 that has a byte-order mark. The error is a cause that does not name the file.
    pub(crate) fn read(path: &Path) -> Result<&'static Self, String> {
        let file = std::fs::File::open(path).map_err(|error| error.to_string())?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        let mut bytes = Vec::with_capacity(size.min(LARGEST_FILE) as usize + 1);
        file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        if bytes.len() as u64 > LARGEST_FILE {
            return Err("it is larger than the limit of 32 MiB a file".into());
        }
        let (text, encoding) = Encoding::decode(bytes);
        if let Some(at) = text.find('\0') {
            let line = text[..at].matches('\n').count() + 1;
            return Err(format!("line {line} is not valid {}: save the file as UTF-8", encoding.name()));
        }
        Ok(Self::keep(path.into(), text, encoding))
    }

    /// The folder that paths in this file are relative to.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The line that holds a byte, counted from 1, and the byte at which that line starts.
    pub(crate) fn line_of(&self, byte: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line =
                |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain((0..bytes.len()).filter(ends_line).map(|at| at as u32 + 1)).collect()
        });
        let line = starts.partition_point(|start| *start as usize <= byte);
        (line, starts[line - 1] as usize)
    }

    fn chars_in(&self, bytes: Range<usize>) -> usize {
        let count = |bytes: Range<usize>| self.text[bytes].chars().count();
        if bytes.len() < BLOCK {
            return count(bytes);
        }
        let start_of = |block: usize| self.text.floor_char_boundary(block * BLOCK);
        let totals = self.chars_before_block.get_or_init(|| {
            let mut totals = vec![0];
            (0..self.text.len() / BLOCK).for_each(|at| totals.push(totals[at] + count(start_of(at)..start_of(at + 1))));
            totals
        });
        let before = |byte: usize| totals[byte / BLOCK] + count(start_of(byte / BLOCK)..byte);
        before(bytes.end) - before(bytes.start)
    }
}

/// A place in a spec file.
#[derive(Clone)]
pub struct Span {
    pub(crate) source: &'static Source,
    start: u32,
    end: u32,
}

impl Span {
    pub(crate) fn new(source: &'static Source, bytes: Range<usize>) -> Self {
        Self { source, start: bytes.start as u32, end: bytes.end.max(bytes.start) as u32 }
    }

    pub(crate) fn bytes(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether another place lies within this one.
    pub(crate) fn holds(&self, inner: &Self) -> bool {
        std::ptr::eq(self.source, inner.source) && self.start <= inner.start && inner.end <= self.end
    }

    /// The file, as it was named.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// The line on which it starts, counted from 1.
    pub fn line(&self) -> usize {
        self.source.line_of(self.start as usize).0
    }

    /// The column at which it starts, in characters, counted from 1.
    pub fn column(&self) -> usize {
        let (_, line_start) = self.source.line_of(self.start as usize);
        self.source.chars_in(line_start..self.start as usize) + 1
    }

    /// The text there.
    pub fn text(&self) -> &str {
        &self.source.text[self.bytes()]
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes() && self.path() == other.path()
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path().display(), self.line(), self.column())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
