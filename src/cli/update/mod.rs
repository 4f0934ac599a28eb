//! `schedspec run --update`: survey the cases, try the rewritten files in memory, and only then write them.

mod proposals;
mod show;
mod store;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::screen::Progress;
use super::session::Session;
use crate::play::{Case, Options};
use crate::run::{CaseOutcome, CaseRecord, Suite, Verdict, run_cases};
use crate::spec::edit::{self, Edit};
use crate::spec::{Diagnostic, Files, Span};
use proposals::Proposals;
use show::{show, show_rest};
use store::store;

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
