//! The forms in which people keep Hadoop's keys. XML is left to Hadoop's own reader.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::PREFIX;
use crate::model::Name;
use crate::spec::{self, Diagnostic, Node, Span, path_named_by};

/// The files of a folder that a ResourceManager reads, in its order. Without `.xml`, they are EMR's classifications.
const FILES: [&str; 4] = ["core-site.xml", "yarn-site.xml", "resource-types.xml", "capacity-scheduler.xml"];
/// What Dataproc calls each of those.
const LINE_PREFIXES: [&str; 4] = ["core", "yarn", "resource-types", "capacity-scheduler"];

type Pairs = Vec<(Name, Name)>;

/// A file, or the part of one that stands for one of Hadoop's files.
#[derive(Clone)]
pub(crate) struct Source {
    pub path: PathBuf,
    /// What Hadoop calls it. For XML that is its path, against which includes are found.
    pub name: String,
    pairs: Option<Pairs>,
    named_by: Span,
}

impl Source {
    pub(super) fn to_json(&self) -> Json {
        let pairs = self
            .pairs
            .as_ref()
            .map(|pairs| pairs.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect::<Json>());
        json!({"name": self.name, "pairs": pairs})
    }

    /// Where a key last stands in the file, or else where the file is named.
    pub(super) fn place_of(&self, key: &str) -> Span {
        self.places_of(key).pop().unwrap_or_else(|| self.named_by.clone())
    }

    /// Each place where the file sets a key. A comment or a description may mention it too.
    pub(super) fn places_of(&self, key: &str) -> Vec<Span> {
        let Ok(file) = spec::Source::read(&self.path) else { return Vec::new() };
        let is_setting = |start: &usize| {
            let (before, after) = (&file.text[..*start], &file.text[start + key.len()..]);
            let is_in_comment = before.rfind("<!--") > before.rfind("-->")
                || before.rsplit(['\n', '\r']).next().is_some_and(|line| line.trim_start().starts_with('#'));
            let is_name = ["<name>", "\"", "'"].iter().any(|mark| before.trim_end().ends_with(mark));
            let is_whole = !after.starts_with(|c: char| c.is_alphanumeric() || "._-".contains(c));
            is_whole && !is_in_comment && (is_name || self.pairs.is_some())
        };
        let starts = file.text.match_indices(key).map(|(start, _)| start).filter(is_setting);
        starts.map(|start| Span::new(file, start..start + key.len())).collect()
    }
}

/// What a path names: a file in any form, or a folder of Hadoop's XML files.
pub(super) fn sources(written: &Node) -> Result<Vec<Source>, Diagnostic> {
    let path = path_named_by(written)?;
    if !path.is_dir() {
        return of_file(&path, written);
    } else if !path.join(FILES[3]).exists() {
        return Err(written.error(format!("{} has no {}", path.display(), FILES[3])));
    }
    let files = FILES.iter().map(|name| path.join(name)).filter(|file| file.symlink_metadata().is_ok());
    Ok(files.map(|file| of_file(&file, written)).collect::<Result<Vec<_>, _>>()?.concat())
}

fn of_file(path: &Path, written: &Node) -> Result<Vec<Source>, Diagnostic> {
    let unreadable = |cause: String| written.error(format!("cannot read {}: {cause}", path.display()));
    let source = |name, pairs| Source { path: path.into(), name, pairs, named_by: written.span.clone() };
    // XML may be in any encoding that it declares, so only its start is looked at here.
    let mut start = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(8 << 10).read_to_end(&mut start))
        .map_err(|error| unreadable(error.to_string()))?;
    let first = start.iter().copied().find(u8::is_ascii_graphic);
    if String::from_utf8_lossy(&start).contains("<allocations") {
        return Err(written.error(format!(
            "{} is a file of the FairScheduler, and only the CapacityScheduler is supported",
            path.display()
        )));
    } else if first == Some(b'<') {
        return Ok(vec![source(path.to_string_lossy().into(), None)]);
    }
    let (file, mut parts) = (spec::Source::read(path).map_err(unreadable)?, <[Pairs; 4]>::default());
    if matches!(first, Some(b'[' | b'{')) {
        spec::parse(file)?.iter().try_for_each(|document| read_json(document, None, &mut parts))?;
    } else {
        read_lines(file, &mut parts)?;
    }
    if parts.iter().all(Vec::is_empty) {
        return Err(written.error(format!("{} holds no setting of YARN's", path.display())));
    }
    let parts = FILES.iter().zip(parts).filter(|(_, pairs)| !pairs.is_empty());
    Ok(parts.map(|(name, pairs)| source(format!("{} ({name})", path.display()), Some(pairs))).collect())
}

/// The file that a key belongs in, when nothing says.
fn usual_file(key: &str) -> usize {
    if key.starts_with(PREFIX) { 3 } else { 1 }
}

/// Reads EMR's classifications, and the lists or maps of properties that the REST APIs give.
fn read_json(node: &Node, file: Option<usize>, parts: &mut [Pairs; 4]) -> Result<(), Diagnostic> {
    if let Some(items) = node.items() {
        return items.iter().try_for_each(|item| read_json(item, file, parts));
    }
    let entries = node.expect_entries("a map")?;
    let get = |names: &[&str]| {
        entries.iter().find(|(key, _)| names.iter().any(|it| it.eq_ignore_ascii_case(key.text()))).map(|(_, it)| it)
    };
    let file = match get(&["classification"])
        .map(|name| FILES.iter().position(|file| file.strip_suffix(".xml") == Some(name.text())))
    {
        Some(None) => return Ok(()),
        named => named.flatten().or(file),
    };
    let pairs = match (get(&["name", "key"]).zip(get(&["value"])), get(&["properties", "property", "configurations"])) {
        (Some(pair), _) => vec![pair],
        (_, Some(list)) if list.items().is_some() && get(&["classification"]).is_none() => {
            return read_json(list, file, parts);
        }
        (_, Some(_)) => {
            get(&["properties"]).and_then(Node::entries).unwrap_or_default().iter().map(|(key, it)| (key, it)).collect()
        }
        _ => {
            return Err(
                node.error("expected one of EMR's classifications, or properties as YARN's REST API gives them")
            );
        }
    };
    for (key, value) in pairs.into_iter().filter(|(_, value)| !value.is_null()) {
        parts[file.unwrap_or(usual_file(key.text()))]
            .push((key.text().trim().into(), value.expect_scalar("a single value")?.clone()));
    }
    Ok(())
}

/// Reads `FILE:KEY=VALUE` or `KEY=VALUE` on each line.
fn read_lines(file: &'static spec::Source, parts: &mut [Pairs; 4]) -> Result<(), Diagnostic> {
    let mut start = 0;
    for line in file.text.split_inclusive(['\n', '\r']) {
        let (text, span) = (line.trim_end_matches(['\n', '\r']), Span::new(file, start..start + line.len()));
        start += line.len();
        if text.trim().is_empty() || text.trim_start().starts_with('#') {
            continue;
        }
        let malformed =
            || Diagnostic::new("expected XML, JSON, or lines such as `capacity-scheduler:KEY=VALUE`").at(&span);
        let (key, value) = text.split_once('=').ok_or_else(malformed)?;
        let (part, key) = match key.trim().split_once(':') {
            Some((prefix, key)) => (LINE_PREFIXES.iter().position(|known| *known == prefix), key.trim()),
            None => (Some(usual_file(key.trim())), key.trim()),
        };
        match part {
            // In an ACL, a leading space says that groups follow.
            Some(part) => parts[part].push((key.into(), if key.contains("acl") { value } else { value.trim() }.into())),
            None if key.starts_with(PREFIX) => return Err(malformed()),
            None => {}
        }
    }
    Ok(())
}
