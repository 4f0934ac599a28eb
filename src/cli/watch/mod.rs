//! `schedspec run --watch`.

mod changes;
mod specs;
mod users;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use foldhash::HashMap;

use super::session::Session;
use crate::run::{CaseOutcome, CaseRecord, Suite, Verdict};
use crate::spec::{Diagnostic, Files};
use changes::Changes;
use specs::Specs;
use users::Users;

pub(super) fn watch(mut session: Session) -> Verdict {
    let mut changes = match Changes::under(&session.paths) {
        Ok(changes) => changes,
        Err(cause) => return session.run_once(vec![Diagnostic::new(format!("cannot watch the specs: {cause}"))]),
    };
    let (mut specs, mut users, mut shown) = (Specs::default(), Users::default(), Shown::new());
    let mut changed = BTreeSet::new();
    loop {
        let library = session.library(Files::default());
        let mut stale = specs.files_among(&users.affected_by(&changed));
        let unplayed = shown.records.values().filter(|record| matches!(record.outcome, CaseOutcome::NotRun));
        stale.extend(unplayed.map(|record| record.span.path().to_owned()));
        let suite = specs.reload(&library, &session.paths, &changed, &mut stale);
        let has_run = suite.is_some_and(|suite| shown.rerun(&mut session, suite, |file| stale.contains(file)));

        stale.iter().filter(|spec| users::is_indirect(spec)).for_each(|spec| users.add(spec, spec));
        library.files.links().iter().for_each(|(file, user)| users.add(file, user));
        users.files().for_each(|file| changes.follow(file));
        if has_run {
            let _ = writeln!(session.output.out, "waiting for changes; Ctrl-C ends\n");
            let _ = session.output.out.flush();
        }
        match changes.next(&session.options, &users) {
            Some(paths) => changed = paths,
            None => return shown.verdict,
        }
    }
}

/// What the last closing line covered.
struct Shown {
    records: HashMap<String, CaseRecord>,
    /// Those of loading; `None` before the first run.
    errors: Option<Vec<Diagnostic>>,
    /// A report that cannot be written is given up, and its error stays.
    unwritable: Vec<Diagnostic>,
    verdict: Verdict,
}

impl Shown {
    fn new() -> Self {
        Self { records: HashMap::default(), errors: None, unwritable: Vec::new(), verdict: Verdict::Interrupted }
    }

    /// Plays the selected cases that are new or in a stale file, unless there is nothing new to say.
    fn rerun(&mut self, session: &mut Session, mut suite: Suite, is_stale: impl Fn(&Path) -> bool) -> bool {
        session.selection.apply(&mut suite);
        let ids: Vec<_> = suite.cases.iter().map(|case| case.id.clone()).collect();
        suite.cases.retain(|case| is_stale(case.span().path()) || !self.records.contains_key(&case.id));
        let errors_differ = self.errors.replace(suite.errors.clone()).as_ref() != Some(&suite.errors);
        if suite.cases.is_empty() && !errors_differ && ids.len() == self.records.len() {
            return false;
        }
        session.output = super::screen::output();
        self.unwritable.extend(session.reports.prepare(&suite));
        suite.errors.extend(self.unwritable.iter().cloned());
        let mut run = session.play(suite);
        // The closing line and the reports cover the whole suite, so that a green rerun hides no other failure.
        self.records.extend(run.cases.drain(..).map(|record| (record.id.clone(), record)));
        run.cases.extend(ids.iter().filter_map(|id| self.records.remove(id)));
        self.verdict = session.conclude(&mut run);
        self.records = run.cases.into_iter().map(|record| (record.id.clone(), record)).collect();
        true
    }
}
