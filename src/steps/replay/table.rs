//! The cells that a replay needs, from a file as a program or a spreadsheet saved it.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::cluster::MAX_REPLAYED;
use crate::model::memory;
use crate::spec::{Diagnostic, Encoding, Node, Source, Span};

const LARGEST_FILE: u64 = 2 << 30;
const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

#[derive(Default)]
pub(super) struct Table {
    path: PathBuf,
    width: usize,
    /// All cells, one after the other, and where each ends.
    text: String,
    ends: Vec<u32>,
    /// The byte at which each row starts in the file's text.
    starts: Vec<u32>,
    pub passed_over: usize,
}

/// Names that differ only in case, spaces and punctuation are one.
fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn text_of(path: &Path) -> Result<String, String> {
    let size = path.metadata().map_err(|error| error.to_string())?.len();
    if size > LARGEST_FILE {
        return Err("it is larger than the limit of 2 GiB a table".into());
    }
    // The text, and the cells that are kept of it.
    memory::check_room_for((size as usize).saturating_mul(3))?;
    match std::fs::read(path).map_err(|error| error.to_string())? {
        bytes if bytes.starts_with(b"PK\x03\x04") => Err("it is a workbook or an archive: save it as CSV".into()),
        bytes if bytes.starts_with(b"\x1f\x8b") => Err("it is compressed: unpack it first".into()),
        bytes => Ok(Encoding::decode(bytes).0),
    }
}

pub(super) fn is_swf(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("swf"))
}

/// Each line that is not blank, with the byte at which it starts.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    text.split(end)
        .map(move |line| (line.as_ptr() as usize - text.as_ptr() as usize, line.trim()))
        .filter(|(_, line)| !line.is_empty())
}

/// Where each wanted column is among these names.
pub(super) fn positions<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &[Node],
) -> Result<Vec<usize>, Diagnostic> {
    let find = |column: &Node| {
        let mut alike = names.clone().enumerate().filter(|(_, name)| plain(name) == plain(column.text()));
        match (alike.next(), alike.next()) {
            (Some((at, _)), None) => Ok(at),
            (Some(_), Some(_)) => Err(column.error(format!("the table has two columns `{}`", column.text()))),
            _ => Err(Diagnostic::unknown("column", column.text(), names.clone()).at(&column.span)),
        }
    };
    wanted.iter().map(find).collect()
}

impl Table {
    pub(super) fn read(path: &Path, file: &Node, columns: &[Node]) -> Result<Self, Diagnostic> {
        let text = text_of(path).map_err(|cause| file.error(format!("cannot read {}: {cause}", path.display())))?;
        if text.matches('\n').count() > 2 * MAX_REPLAYED + 1_000 {
            return Err(file.error(format!("{} has more than the limit of 6,000,000 rows", path.display())));
        }
        let mut table = Self { path: path.into(), width: columns.len(), ..Self::default() };
        match text.trim_start().bytes().next() {
            None => {}
            _ if is_swf(path) => super::swf::read(&text, columns, &mut table)?,
            Some(b'{') => table.read_json_lines(&text, columns)?,
            Some(b'[') if path.extension().is_some_and(|it| it == "json") => {
                return Err(table.error_at(0, "this is one JSON list: write JSON Lines, with an object on each line"));
            }
            _ => table.read_delimited(&text, columns)?,
        }
        if table.len() == 0 { Err(file.error(format!("{} has no row to play", path.display()))) } else { Ok(table) }
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len()
    }

    pub(super) fn cell(&self, row: usize, column: usize) -> &str {
        let at = row * self.width + column;
        &self.text[at.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[at] as usize]
    }

    pub(super) fn push_row(&mut self, start: usize, cells: impl Iterator<Item: AsRef<str>>) -> Result<(), Diagnostic> {
        let first = self.text.len();
        for cell in cells {
            self.text.push_str(cell.as_ref());
            self.ends.push(self.text.len() as u32);
        }
        self.starts.push(start as u32);
        match self.len() {
            _ if self.text[first..].contains('\0') => {
                Err(self.error_at(start, "the row is not valid UTF-8: save the file as that"))
            }
            rows if rows > MAX_REPLAYED => {
                Err(self.error_at(start, "the table has more than the limit of 6,000,000 rows"))
            }
            _ => Ok(()),
        }
    }

    /// The file's text is not kept, so this reads it again.
    fn span_at(&self, byte: usize) -> Span {
        let text = text_of(&self.path).unwrap_or_default().replace("\r\n", " \n").replace('\r', "\n");
        let rest = text[text.floor_char_boundary(byte)..].trim_start();
        let (number, line) =
            (text[..text.len() - rest.len()].matches('\n').count(), rest.lines().next().unwrap_or_default().trim_end());
        Span::new(Source::new(&self.path, "\n".repeat(number) + line), number..number + line.len())
    }

    pub(super) fn error_at(&self, byte: usize, cause: impl Into<String>) -> Diagnostic {
        Diagnostic::new(cause).at(&self.span_at(byte))
    }

    /// Moves an error to a row, and keeps its place in the spec beside that.
    pub(super) fn blame(&self, row: usize, mut error: Diagnostic) -> Diagnostic {
        let in_spec = error.span.replace(self.span_at(self.starts[row] as usize));
        error.related.extend(in_spec.map(|span| (span, "for this".into())));
        error
    }

    fn read_json_lines(&mut self, text: &str, columns: &[Node]) -> Result<(), Diagnostic> {
        let (wanted, mut keys): (Vec<_>, _) = (
            columns.iter().map(|it| plain(it.text())).collect(),
            indexmap::IndexMap::<_, _, foldhash::fast::RandomState>::default(),
        );
        for (start, line) in lines(text) {
            let row: serde_json::Map<String, Json> = serde_json::from_str(line)
                .map_err(|cause| self.error_at(start, format!("the line is not a JSON object: {cause}")))?;
            let mut cells = vec![String::new(); columns.len()];
            for (key, value) in row {
                let Some(column) =
                    *keys.entry(key).or_insert_with_key(|key: &String| wanted.iter().position(|it| *it == plain(key)))
                else {
                    continue;
                };
                cells[column] = match value {
                    Json::String(text) => text.trim().into(),
                    Json::Null => String::new(),
                    Json::Array(_) | Json::Object(_) => {
                        return Err(self.error_at(start, format!("`{}` is not a single value", columns[column].text())));
                    }
                    other => other.to_string(),
                };
            }
            self.push_row(start, cells.into_iter())?;
        }
        let missing = (0..columns.len())
            .find(|column| !keys.values().any(|found| *found == Some(*column)))
            .map(|at| &columns[at]);
        missing.map_or(Ok(()), |column| Err(Diagnostic::unknown("column", column.text(), keys.keys()).at(&column.span)))
    }

    fn read_delimited(&mut self, text: &str, columns: &[Node]) -> Result<(), Diagnostic> {
        // Excel may name its delimiter on a first line of its own.
        let (offset, header) = lines(text).find(|(_, line)| !line.starts_with("sep=")).unwrap_or_default();
        let reader = |delimiter| {
            csv::ReaderBuilder::new()
                .delimiter(delimiter)
                .flexible(true)
                .has_headers(false)
                .from_reader(&text.as_bytes()[offset..])
        };
        let width = |delimiter: &u8| reader(*delimiter).records().flatten().next().map_or(0, |names| names.len());
        let delimiter = DELIMITERS
            .into_iter()
            .rev()
            .filter(|it| header.contains(char::from(*it)))
            .max_by_key(width)
            .unwrap_or(b',');
        let (mut reader, mut record, mut header) = (reader(delimiter), csv::StringRecord::new(), None);
        while reader.read_record(&mut record).map_err(|cause| self.error_at(offset, cause.to_string()))? {
            let start = offset + record.position().map_or(0, |it| it.byte() as usize);
            let Some(used) = record.iter().collect::<Vec<_>>().iter().rposition(|cell| !cell.trim().is_empty()) else {
                continue;
            };
            let Some((width, positions)) = &header else {
                let names: Vec<_> = record.iter().map(str::trim).collect();
                header = Some((used + 1, positions(names.into_iter(), columns)?));
                continue;
            };
            if used >= *width || record.len() < *width {
                return Err(
                    self.error_at(start, format!("the row has {} cells, and the header has {width}", record.len()))
                );
            } else if record.as_slice().contains(['\n', '\r'])
                && !has_closed_quotes(&text[start..offset + reader.position().byte() as usize], delimiter)
            {
                return Err(self.error_at(start, "a quote in this row is never closed"));
            }
            let cells = positions.iter().map(|at| record[*at].trim());
            if delimiter == b',' {
                self.push_row(start, cells)?;
            } else {
                let cells = cells.map(|cell| with_decimal_point(cell, delimiter)).collect::<Result<Vec<_>, _>>();
                self.push_row(start, cells.map_err(|cause| self.error_at(start, cause))?.into_iter())?;
            }
        }
        Ok(())
    }
}

/// Whether each quote in a record of several lines is closed at the end of a cell. A stray one would swallow rows.
fn has_closed_quotes(record: &str, delimiter: u8) -> bool {
    let parts: Vec<_> = record.split('"').collect();
    parts.len() % 2 == 1
        && parts
            .iter()
            .step_by(2)
            .skip(1)
            .all(|after| after.bytes().next().is_none_or(|it| [delimiter, b'\n', b'\r'].contains(&it)))
}

/// A spreadsheet that separates cells with semicolons writes `0,5` for a half, and may write `1.000` for a thousand.
fn with_decimal_point(cell: &str, delimiter: u8) -> Result<std::borrow::Cow<'_, str>, String> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match cell.split_once([',', '.']).filter(|(whole, rest)| is_digits(whole) && is_digits(rest) && delimiter == b';') {
        Some((whole, rest)) if rest.len() == 3 && whole.len() <= 3 && !whole.starts_with('0') && cell.contains('.') => {
            Err(format!(
                "among semicolons, `{cell}` could be {whole}{rest} or {whole},{rest}: save the file with no thousands separators, or with commas between cells"
            ))
        }
        Some((whole, rest)) => Ok(format!("{whole}.{rest}").into()),
        None => Ok(cell.into()),
    }
}
