//! `schedspec run --watch`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::session::Session;
use crate::run::{Case, CaseOutcome, CaseRecord, Suite, Verdict};
use crate::spec::{Diagnostic, Files};

/// An editor's save is several events, which this much silence ends.
const QUIET: Duration = Duration::from_millis(60);

pub(super) fn watch(mut session: Session) -> Verdict {
    let mut changes = match Changes::under(&session.paths) {
        Ok(changes) => changes,
        Err(cause) => return session.run_once(vec![Diagnostic::new(format!("cannot watch the specs: {cause}"))]),
    };
    let (mut users, mut changed) = (Users::default(), BTreeSet::new());
    let (mut records, mut errors) = (HashMap::<String, CaseRecord>::default(), None);
    let (mut verdict, mut unwritable) = (Verdict::Interrupted, Vec::new());
    loop {
        let library = session.library(Files::default());
        let mut suite = Suite::load_from(&library, &session.paths);
        session.selection.apply(&mut suite);
        let ids: Vec<_> = suite.cases.iter().map(|case| case.id.clone()).collect();
        let is_affected = users.affected_by(std::mem::take(&mut changed));
        let was_played =
            |case: &Case| records.get(&case.id).is_some_and(|it| !matches!(it.outcome, CaseOutcome::NotRun));
        let mut affected = HashMap::default();
        suite.cases.retain(|case| {
            let file = case.span().path();
            !was_played(case) || *affected.entry(file.to_owned()).or_insert_with(|| is_affected(&identity(file)))
        });
        let errors_differ = errors.replace(suite.errors.clone()).as_ref() != Some(&suite.errors);
        if !suite.cases.is_empty() || errors_differ || ids.len() != records.len() {
            suite
                .cases
                .iter()
                .map(|case| case.span().path())
                .filter(|spec| spec.is_symlink())
                .for_each(|spec| users.add(spec, spec));
            session.output = super::screen::output();
            unwritable.extend(session.reports.prepare(&suite));
            suite.errors.extend(unwritable.iter().cloned());
            let mut run = session.play(suite);
            // The closing line and the reports cover the whole suite, so that a green rerun hides no other failure.
            records.extend(run.cases.drain(..).map(|record| (record.id.clone(), record)));
            run.cases.extend(ids.iter().filter_map(|id| records.remove(id)));
            verdict = session.conclude(&mut run);
            records = run.cases.into_iter().map(|record| (record.id.clone(), record)).collect();
            library.files.links().iter().for_each(|(file, user)| users.add(file, user));
            users.0.keys().for_each(|file| changes.follow(file));
            let _ = writeln!(session.output.out, "waiting for changes; Ctrl-C ends\n");
            let _ = session.output.out.flush();
        }
        match changes.next(&session, &users) {
            Some(paths) => changed = paths,
            None => return verdict,
        }
    }
}

/// One name for a file however it is reached, even if it does not exist now.
fn identity(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_folder = || Some(identity(path.parent()?).join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path)
}

/// For each file, the files that name it. A link that is gone from the text only costs a needless rerun.
#[derive(Default)]
struct Users(BTreeMap<PathBuf, BTreeSet<PathBuf>>);

impl Users {
    fn add(&mut self, file: &Path, user: &Path) {
        self.0.entry(identity(file)).or_default().insert(identity(user));
    }

    fn affected_by(&self, changed: BTreeSet<PathBuf>) -> impl Fn(&Path) -> bool + use<> {
        // A whole folder may have been replaced.
        let is_changed = move |file: &Path| file.ancestors().any(|path| changed.contains(path));
        let mut pending: Vec<_> = self.0.keys().filter(|file| is_changed(file)).collect();
        let mut affected = HashSet::default();
        while let Some(file) = pending.pop() {
            pending.extend(self.0.get(file).into_iter().flatten().filter(|user| affected.insert((*user).clone())));
        }
        move |file| affected.contains(file) || is_changed(file)
    }
}

struct Changes {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    /// Folders that are watched with all that is below them.
    roots: Vec<PathBuf>,
}

impl Changes {
    fn under(paths: &[PathBuf]) -> notify::Result<Self> {
        let (sender, events) = mpsc::channel();
        let mut changes = Self { watcher: notify::recommended_watcher(sender)?, events, roots: Vec::new() };
        for path in paths.iter().map(|path| identity(path)) {
            match path.parent().filter(|_| path.is_file()) {
                Some(_) => changes.follow(&path),
                None => {
                    changes.watcher.watch(&path, RecursiveMode::Recursive)?;
                    // Its parent tells when the whole folder is replaced, as a change of branch may do.
                    changes.follow(&path);
                    changes.roots.push(path);
                }
            }
        }
        Ok(changes)
    }

    /// Watches a file's folder, since editors replace a file when they save it.
    fn follow(&mut self, file: &Path) {
        let folder = file.ancestors().skip(1).find(|folder| folder.is_dir());
        if let Some(folder) = folder.filter(|folder| !self.roots.iter().any(|root| folder.starts_with(root)))
            && let Err(cause) = self.watcher.watch(folder, RecursiveMode::NonRecursive)
        {
            eprintln!("warning: cannot watch {}: {cause}", folder.display());
        }
    }

    /// Waits for changes that may matter, or for an interrupt.
    fn next(&mut self, session: &Session, users: &Users) -> Option<BTreeSet<PathBuf>> {
        let is_yaml = |path: &Path| {
            path.extension().is_some_and(|it| it.eq_ignore_ascii_case("yaml") || it.eq_ignore_ascii_case("yml"))
        };
        let may_be_folder = |path: &Path| path.is_dir() || !path.exists();
        let matters = |path: &PathBuf| is_yaml(path) || users.0.contains_key(path) || may_be_folder(path);
        let mut changed = BTreeSet::new();
        while !session.options.is_interrupted() {
            match self.events.recv_timeout(QUIET) {
                Ok(Ok(event)) if event.kind.is_access() => {}
                Ok(Ok(event)) if !event.need_rescan() => {
                    changed.extend(event.paths.iter().map(|path| identity(path)).filter(matters));
                }
                // Events were lost, so anything may have changed.
                Ok(_) => changed.extend(users.0.keys().cloned().chain(session.paths.iter().map(|it| identity(it)))),
                Err(_) if changed.is_empty() => {}
                Err(_) => {
                    for root in self.roots.iter().filter(|root| changed.contains(*root)) {
                        // If it is not back yet, its return is another change.
                        let _ = self.watcher.watch(root, RecursiveMode::Recursive);
                    }
                    return Some(changed);
                }
            }
        }
        None
    }
}
