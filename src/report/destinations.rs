//! The reports that were asked for, and writing them to their files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use super::{github, json};
use crate::run::{Run, Suite, is_yaml};
use crate::spec::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    Junit,
    Html,
}

#[derive(Debug, Default)]
pub(crate) struct Destinations(Vec<(Format, PathBuf)>);

impl Destinations {
    pub(crate) fn new(asked: [(Format, Option<PathBuf>); 3]) -> Self {
        Self(asked.into_iter().filter_map(|(format, path)| Some((format, path?))).collect())
    }

    pub(crate) fn wants_trace(&self) -> bool {
        self.0.iter().any(|(format, _)| *format == Format::Html)
    }

    /// Whether anything will read the run's record, a GitHub job included.
    pub(crate) fn wants_record(&self) -> bool {
        !self.0.is_empty() || github::is_present()
    }

    /// Empties each file, so that a run that is killed leaves no stale report. Drops those that cannot be written.
    pub(crate) fn prepare(&mut self, suite: &Suite) -> Vec<Diagnostic> {
        let (mut errors, mut taken) = (Vec::new(), Vec::new());
        let mut prepare = |path: &Path| {
            check_name(path)?;
            // Opening a pipe would wait for its reader, and closing it would end that reader's input.
            if is_stream(path) {
                return Ok(());
            } else if path.is_file() && !is_report(&head(path)?) && suite.reads(&path.canonicalize()?) {
                return Err(io::Error::other("the specs read that file"));
            }
            create(path)?;
            let identity = path.canonicalize()?;
            if taken.contains(&identity) {
                return Err(io::Error::other("another report goes there too"));
            }
            taken.push(identity);
            Ok(())
        };
        self.0.retain(|(_, path)| prepare(path).map_err(|cause| errors.push(unwritable(path, &cause))).is_ok());
        errors
    }

    /// Writes every report. One that cannot be written makes the run invalid, and the others then say so.
    pub(crate) fn write(&self, run: &mut Run) {
        let write = |(format, path): &(Format, PathBuf), run: &Run| {
            let mut out = BufWriter::new(create(path)?);
            match format {
                Format::Json => json::write(run, &mut out)?,
                #[cfg(feature = "reports")]
                Format::Junit => super::junit::write(run, &mut out)?,
                #[cfg(feature = "reports")]
                Format::Html => super::html::write(run, &mut out)?,
                #[cfg(not(feature = "reports"))]
                _ => return Err(io::Error::other("it needs schedspec's `reports` feature")),
            }
            out.flush()
        };
        let mut written = Vec::new();
        // What goes to a stream cannot be written again, so it comes last.
        let (streams, files): (Vec<_>, Vec<_>) = self.0.iter().partition(|(_, path)| is_stream(path));
        for report in files.into_iter().chain(streams) {
            match write(report, run) {
                Ok(()) => written.push((report, run.errors.len())),
                Err(cause) => run.errors.push(unwritable(&report.1, &cause)),
            }
        }
        for (report, _) in
            written.into_iter().filter(|((_, path), errors)| *errors < run.errors.len() && !is_stream(path))
        {
            // The run is already invalid.
            let _ = write(report, run);
        }
    }

    /// In GitHub Actions, prints annotations and adds to the job's summary. Neither can change the verdict.
    pub(crate) fn tell_github(run: &Run, out: &mut impl Write) {
        if github::is_present() {
            let _ = github::annotate(run, out);
            if let Err(cause) = github::summarize(run) {
                let _ = writeln!(out, "warning: cannot write the job summary: {cause}");
            }
        }
    }
}

/// `run --json a.yaml` reads as if the option were a switch, and must not cost the user a spec.
fn check_name(path: &Path) -> io::Result<()> {
    if is_yaml(path) {
        Err(io::Error::other("it is named like a spec, and the option takes the report's own file"))
    } else if path == Path::new("-") {
        Err(io::Error::other("name a file: the standard output has the terminal report"))
    } else {
        Ok(())
    }
}

/// How each report begins, and what its start holds besides. A deployed file may be JSON, XML or HTML too.
const OPENINGS: [[&str; 2]; 3] = [
    [r#"{"format_version":"#, r#","exit_status":"#],
    ["<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"schedspec\"", ""],
    ["<!doctype html>", r#"<h1>schedspec <span id="verdict">"#],
];

fn is_report(head: &str) -> bool {
    OPENINGS.iter().any(|[opening, mark]| head.starts_with(opening) && head.contains(mark))
}

fn head(path: &Path) -> io::Result<String> {
    let mut head = Vec::new();
    File::open(path)?.take(1024).read_to_end(&mut head)?;
    Ok(String::from_utf8_lossy(&head).into_owned())
}

/// Whether it is a pipe or a device.
fn is_stream(path: &Path) -> bool {
    // These name what the shell has opened, which may be a file.
    let is_inherited = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
    is_inherited || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// Opens a report's file, unless that would lose anything but an earlier report.
fn create(path: &Path) -> io::Result<File> {
    if is_stream(path) {
        return File::options().append(true).open(path);
    } else if path.is_file() && head(path).map(|head| !head.is_empty() && !is_report(&head))? {
        return Err(io::Error::other("the file is not an earlier report: name another, or remove it first"));
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path)
}

fn unwritable(path: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write the report {}: {cause}", path.display()))
}

#[cfg(all(test, feature = "reports"))]
#[test]
fn an_earlier_report_is_known_by_its_opening() {
    for write in [json::write, super::junit::write, super::html::write] {
        let mut report = Vec::new();
        write(&Run::default(), &mut report).unwrap();
        assert!(is_report(&String::from_utf8_lossy(&report[..report.len().min(1024)])));
    }
    assert!(!is_report("<!doctype html>\n<title>schedspec</title>") && !is_report(r#"{"format_version":1}"#));
}
