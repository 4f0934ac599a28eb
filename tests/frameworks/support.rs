//! What the tests of both adapters share.

use std::path::{Path, PathBuf};
use std::process::Command;

use schedspec::{CaseOutcome, Failure, FailureKind, Run, Schedulers};
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A spec in a folder of its own. `ROOT` in its text stands for the project's folder.
pub struct Spec(TempDir);

impl Spec {
    pub fn new(text: &str) -> Self {
        let spec = Self(TempDir::new().unwrap());
        std::fs::write(spec.file("spec.yaml"), text.replace("ROOT", ROOT)).unwrap();
        spec
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn run(&self) -> Run {
        run(self.file("spec.yaml"))
    }

    #[track_caller]
    pub fn passes(&self) -> Run {
        all_passed(self.run())
    }

    /// Returns the message, which must hold `cause`.
    #[track_caller]
    pub fn fails(&self, kind: FailureKind, cause: &str) -> String {
        self.failure(kind, cause).diagnostic.message.clone()
    }

    /// Likewise, and the failure must point at this step.
    #[track_caller]
    pub fn fails_at(&self, step: &str, kind: FailureKind, cause: &str) {
        let place = self.failure(kind, cause).diagnostic.span.clone();
        assert_eq!(place.as_ref().map(schedspec::Span::text), Some(step));
    }

    #[track_caller]
    fn failure(&self, kind: FailureKind, cause: &str) -> Failure {
        let run = self.run();
        let failure = run.cases[0].failure().unwrap_or_else(|| panic!("`{cause}`: {:?}", run.cases[0].outcome));
        assert!(failure.kind == kind && failure.diagnostic.message.contains(cause), "`{cause}`: {failure:?}");
        failure.clone()
    }

    #[track_caller]
    pub fn is_invalid(&self, cause: &str) {
        let outcome = &self.run().cases[0].outcome;
        assert!(
            matches!(outcome, CaseOutcome::Invalid(errors) if errors[0].message.contains(cause)),
            "`{cause}`: {outcome:?}"
        );
    }

    /// The `schedspec` command, in the spec's folder.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_schedspec"));
        command.current_dir(self.0.path()).env_remove("GITHUB_ACTIONS").args(arguments);
        command
    }

    /// What `schedspec run` prints of a spec that fails.
    pub fn report(&self) -> String {
        let output = self.command(&["run", "spec.yaml"]).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Explores, saves the shrunk spec in another folder, and returns how that fails there.
    pub fn shrunk_failure(&self) -> FailureKind {
        let elsewhere = TempDir::new().unwrap();
        let output = self.command(&["explore", "spec.yaml", "--save"]).arg(elsewhere.path()).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        let replay = run(elsewhere.path());
        replay.cases.first().and_then(|case| case.failure()).unwrap_or_else(|| panic!("{replay:?}")).kind.clone()
    }
}

pub fn run(path: impl AsRef<Path>) -> Run {
    schedspec::run(Schedulers::built_in(), [Path::new(ROOT).join(path)])
}

#[track_caller]
pub fn all_passed(run: Run) -> Run {
    assert!(run.errors.is_empty() && !run.cases.is_empty(), "{:?}", run.errors);
    for case in &run.cases {
        assert!(matches!(case.outcome, CaseOutcome::Passed), "{}: {:?}", case.id, case.outcome);
    }
    run
}

pub fn violation(invariant: &str) -> FailureKind {
    FailureKind::Violation(invariant.into())
}
