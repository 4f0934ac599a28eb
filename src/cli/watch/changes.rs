//! Waiting for files to change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::users::{Users, identity, place};
use crate::play::Options;
use crate::report::printable;
use crate::run::is_yaml;

/// An editor's save is several events, which this much silence ends.
const QUIET: Duration = Duration::from_millis(25);
/// A file that changes during so many runs in a row is taken to be written by them, as a log is.
const RUNS_TO_BE_OUTPUT: usize = 3;

pub(super) struct Changes {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    /// The files and folders that the run was given.
    roots: Vec<PathBuf>,
    /// Those of them that are watched with all that is below them.
    folders: Vec<PathBuf>,
    /// For each file that changed during the last run, during how many in a row it did.
    restless: BTreeMap<PathBuf, usize>,
}

impl Changes {
    pub(super) fn under(paths: &[PathBuf]) -> notify::Result<Self> {
        let (sender, events) = mpsc::channel();
        // Without this, each file that a run reads is an event.
        let watcher = RecommendedWatcher::new(sender, Config::default().with_event_kinds(EventKindMask::CORE))?;
        let roots: Vec<_> = paths.iter().map(|path| identity(path)).collect();
        let mut changes =
            Self { watcher, events, roots: roots.clone(), folders: Vec::new(), restless: BTreeMap::new() };
        for root in roots {
            // A folder's parent tells when it is replaced whole, as a change of branch may do.
            changes.follow(&root);
            if !root.is_file() {
                changes.watcher.watch(&root, RecursiveMode::Recursive)?;
                changes.folders.push(root);
            }
        }
        Ok(changes)
    }

    /// Watches a file's folder, since editors replace a file when they save it.
    pub(super) fn follow(&mut self, file: &Path) {
        let folder = file.ancestors().skip(1).find(|folder| folder.is_dir());
        if let Some(folder) = folder.filter(|folder| !self.folders.iter().any(|root| folder.starts_with(root)))
            && let Err(cause) = self.watcher.watch(folder, RecursiveMode::NonRecursive)
        {
            eprintln!("warning: cannot watch {}: {cause}", printable(&folder.to_string_lossy()));
        }
    }

    /// Waits for changes that may matter, or for an interrupt.
    pub(super) fn next(&mut self, options: &Options, users: &Users) -> Option<BTreeSet<PathBuf>> {
        let mut changed = self.burst(options, users);
        self.leave_out_output(&mut changed, users);
        while changed.is_empty() && !options.is_interrupted() {
            changed = self.burst(options, users);
        }
        for folder in self.folders.iter().filter(|folder| changed.contains(*folder)) {
            // If it is not back yet, its return is another change.
            let _ = self.watcher.watch(folder, RecursiveMode::Recursive);
        }
        (!options.is_interrupted()).then_some(changed)
    }

    /// What changes until there is a silence. Other files may be written all the while.
    fn burst(&self, options: &Options, users: &Users) -> BTreeSet<PathBuf> {
        let may_be_folder = |path: &Path| path.is_dir() || !path.exists();
        let matters = |path: &PathBuf| is_yaml(path) || users.has(path) || may_be_folder(path);
        let (mut changed, mut end) = (BTreeSet::new(), Instant::now() + QUIET);
        while let Ok(event) = self.events.recv_timeout(end.saturating_duration_since(Instant::now())) {
            let paths: Vec<_> = match event {
                Ok(event) if !event.need_rescan() => {
                    event.paths.iter().flat_map(|path| [place(path), identity(path)]).filter(matters).collect()
                }
                // Events were lost, so anything may have changed.
                _ => users.files().chain(&self.roots).cloned().collect(),
            };
            if options.is_interrupted() {
                break;
            } else if !paths.is_empty() {
                end = Instant::now() + QUIET;
                changed.extend(paths);
            }
        }
        changed
    }

    /// A file that a scheduler's command names and writes would start run after run.
    fn leave_out_output(&mut self, during_the_run: &mut BTreeSet<PathBuf>, users: &Users) {
        let named = during_the_run.iter().filter(|path| !is_yaml(path) && users.has(path));
        self.restless = named.map(|path| (path.clone(), self.restless.get(path).map_or(1, |runs| runs + 1))).collect();
        for (path, _) in self.restless.iter().filter(|(_, runs)| **runs >= RUNS_TO_BE_OUTPUT) {
            during_the_run.remove(path);
            let path = path.to_string_lossy();
            eprintln!("warning: {} changes during every run, so it does not start another", printable(&path));
        }
    }
}
