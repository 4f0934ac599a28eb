//! `schedspec run --update`: survey the cases, try the rewritten files in memory, and only then write them.

mod proposals;

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::screen::{Output, Progress};
use super::session::Session;
use crate::report::printable;
use crate::report::terminal::{BAD, GOOD, IDLE, counted};
use crate::run::{Case, CaseOutcome, CaseRecord, Options, Suite, Verdict, run_cases};
use crate::spec::edit::{self, Edit};
use crate::spec::{Diagnostic, Files, Source, Span};
use proposals::Proposals;

type Rewrites<'a> = [(&'a Span, &'a [Edit])];

pub(super) fn update(mut session: Session) -> Verdict {
    let mut suite = Suite::load(session.schedulers.clone(), &session.paths);
    let unselected = session.selection.apply(&mut suite);
    let records = survey(&session, suite.cases, false);
    let mut proposals = Proposals::of(&records);
    if !proposals.accepted().is_empty() {
        let others = [neighbours(&session, &records, &unselected, &mut proposals), unselected].concat();
        let others = survey(&session, others, true);
        let invalid = records.iter().chain(&others).filter(|case| matches!(case.outcome, CaseOutcome::Invalid(_)));
        invalid
            .map(|case| &case.span)
            .chain(places(&suite.errors))
            .for_each(|spec| proposals.veto_files_named_in(spec));
        for case in others {
            for step in &case.steps {
                proposals.veto(&step.span, |_| format!("`{}` shares the line, and is not in this run", case.id));
            }
        }
    }
    while !session.options.is_interrupted() && veto_what_does_not_hold(&session, &records, &mut proposals) {}

    let (mut errors, mut updated) = (Vec::new(), 0);
    if !session.options.is_interrupted() {
        for (file, rewrites) in proposals.accepted() {
            let source = &rewrites[0].0.source;
            match store(file, source, &draft(&rewrites)) {
                Ok(()) => {
                    updated += rewrites.len();
                    let _ = rewrites.iter().try_for_each(|(step, edits)| show(&mut session.output, step, edits));
                }
                Err(cause) => errors.push(Diagnostic::new(format!("cannot update {}: {cause}", source.path.display()))),
            }
        }
        let _ = show_rest(&mut session.output, &proposals, updated);
    }
    session.run_once(errors)
}

fn survey(session: &Session, cases: Vec<Case>, check_only: bool) -> Vec<CaseRecord> {
    let options = Options { survey: true, check_only, fail_fast: false, trace: false, ..session.options.clone() };
    let done = Arc::default();
    let _progress = Progress::start(&done, Some(cases.len() as u64), "cases");
    run_cases(cases, &options, |cases| _ = done.fetch_add(cases.len() as u64, Relaxed))
}

fn places(errors: &[Diagnostic]) -> impl Iterator<Item = &Span> {
    errors.iter().flat_map(|error| error.span.iter().chain(error.related.iter().map(|(span, _)| span)))
}

/// The cases outside the run's paths that may use a fragment that would be rewritten: those in or below the
/// nearest folder that holds both it and a spec of the run.
fn neighbours(session: &Session, records: &[CaseRecord], unselected: &[Case], proposals: &mut Proposals) -> Vec<Case> {
    let specs = records.iter().map(|case| &case.span).chain(unselected.iter().map(Case::span));
    let known: BTreeSet<_> = specs.map(|span| proposals.file(span.path()).clone()).collect();
    let fragments = proposals.accepted().into_iter().filter(|(file, _)| !known.contains(*file));
    let holds_a_spec = |folder: &&Path| known.iter().any(|spec| spec.starts_with(folder));
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let shown = |folder: &Path| Path::new(".").join(folder.strip_prefix(&here).unwrap_or(folder));
    let folders: BTreeSet<_> =
        fragments.filter_map(|(file, _)| file.ancestors().find(holds_a_spec)).map(shown).collect();
    let Suite { mut cases, errors, .. } = Suite::load(session.schedulers.clone(), &Vec::from_iter(folders));
    places(&errors).for_each(|spec| proposals.veto_files_named_in(spec));
    cases.retain(|case| !known.contains(proposals.file(case.span().path())));
    cases
}

fn draft(rewrites: &Rewrites) -> String {
    edit::apply(&rewrites[0].0.source.text, rewrites.iter().flat_map(|(_, edits)| *edits))
}

/// Plays the drafts, takes back each rewrite that does not hold in them, and says whether there was one.
fn veto_what_does_not_hold(session: &Session, before: &[CaseRecord], proposals: &mut Proposals) -> bool {
    let drafts = proposals.accepted().into_iter().map(|(file, rewrites)| (file.to_owned(), draft(&rewrites)));
    let drafts: foldhash::HashMap<PathBuf, _> = drafts.collect();
    if drafts.is_empty() {
        return false;
    }
    let stale: foldhash::HashMap<_, _> =
        before.iter().filter(|case| !case.mismatches.is_empty()).map(|case| (case.id.as_str(), case)).collect();
    let mut cases = Suite::load_from(&session.library(Files::with_drafts(drafts)), &session.paths).cases;
    cases.retain(|case| stale.contains_key(case.id.as_str()));
    let after: foldhash::HashMap<_, _> =
        survey(session, cases, false).into_iter().map(|case| (case.id.clone(), case)).collect();

    let mut doubts = Vec::new();
    for case in before.iter().filter(|case| !case.mismatches.is_empty()) {
        let all = || case.mismatches.iter().map(|(index, _)| case.steps[*index].span.clone());
        match after.get(&case.id) {
            Some(CaseRecord { outcome: CaseOutcome::Invalid(errors), .. }) => {
                let why = format!("rewritten, it would be invalid: {}", errors[0].message);
                let culprit = errors[0].span.as_ref().and_then(|span| rewritten_at(span, proposals));
                let steps = culprit.map_or_else(|| all().collect(), |step| vec![step]);
                doubts.extend(steps.into_iter().map(|step| (step, why.clone())));
            }
            Some(again) if again.steps.len() == case.steps.len() => {
                let failing = again.mismatches.iter().map(|(index, _)| case.steps[*index].span.clone());
                doubts.extend(failing.map(|step| (step, "rewritten, it would still not hold".into())));
            }
            _ => doubts.extend(all().map(|step| (step, "rewritten, the file would not load".into()))),
        }
    }
    doubts.into_iter().filter(|(step, why)| proposals.veto(step, |_| why.clone())).count() > 0
}

/// The rewritten step that a place in a draft lies in.
fn rewritten_at(in_draft: &Span, proposals: &mut Proposals) -> Option<Span> {
    let (file, mut growth) = (proposals.file(in_draft.path()).clone(), 0);
    for (step, edits) in proposals.accepted().remove(file.as_path())? {
        let start = step.bytes().start.saturating_add_signed(growth);
        growth += edits.iter().map(|edit| edit.text.len() as isize - edit.bytes.len() as isize).sum::<isize>();
        if (start..=step.bytes().end.saturating_add_signed(growth)).contains(&in_draft.bytes().start) {
            return Some(step.clone());
        }
    }
    None
}

/// Replaces a file all at once, in the encoding that it had.
fn store(file: &Path, source: &Source, text: &str) -> io::Result<()> {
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

/// The lines of a step before and after.
fn show(output: &mut Output, step: &Span, edits: &[Edit]) -> io::Result<()> {
    // Thousands of steps may share one line.
    const CONTEXT: usize = 200;
    let (text, bytes) = (&step.source.text, step.bytes());
    let start = step.source.line_of(bytes.start).1.max(text.floor_char_boundary(bytes.start.saturating_sub(CONTEXT)));
    let end = edits.iter().fold(bytes.end, |end, edit| end.max(edit.bytes.end));
    let rest = &text[end..text.floor_char_boundary(end + CONTEXT)];
    let old = &text[start..end + rest.find(['\r', '\n']).unwrap_or(rest.len())];
    let shifted =
        |edit: &Edit| Edit { bytes: edit.bytes.start - start..edit.bytes.end - start, text: edit.text.clone() };
    let new = edit::apply(old, &edits.iter().map(shifted).collect::<Vec<_>>());
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let before = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let after = old[before..].iter().rev().zip(new[before..].iter().rev()).take_while(|(old, new)| old == new).count();

    writeln!(output.out, "{} {}", output.paint(GOOD, "UPDATED"), printable(&step.to_string()))?;
    for (style, sign, lines) in [(BAD, '-', old), (GOOD, '+', new)] {
        for line in &lines[before..lines.len() - after] {
            writeln!(output.out, "{}", output.paint(style, format_args!("{sign} {}", printable(line))))?;
        }
    }
    Ok(())
}

fn show_rest(output: &mut Output, proposals: &Proposals, updated: usize) -> io::Result<()> {
    let left: Vec<_> =
        proposals.by_place.values().filter_map(|it| Some((&it.step, it.edits.as_ref().err()?))).collect();
    for (step, why) in &left {
        writeln!(output.out, "{} {}", output.paint(IDLE, "LEFT"), printable(&format!("{step}: {why}")))?;
    }
    writeln!(output.out, "{} updated, {} left alone\n", counted(updated, "expectation"), left.len())
}
