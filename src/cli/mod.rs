//! The command-line way in.

mod arguments;
mod configured;
mod explore;
mod init;
mod keywords;
mod mutate;
mod reference;
mod schema;
mod screen;
mod session;
mod update;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::engine::Schedulers;
use crate::report::terminal::Terminal;
use crate::run::Verdict;
use crate::spec::Diagnostic;
use arguments::Command;
use session::Session;

/// The whole `main` of a `schedspec` command that knows these schedulers. Its `steps` and `schema` cover their steps.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     schedspec::cli(schedspec::Schedulers::built_in())
/// }
/// ```
pub fn cli(schedulers: impl Into<Schedulers>) -> ExitCode {
    let schedulers = schedulers.into();
    let verdict = match Command::parse() {
        Command::Run(arguments) => {
            let mut session = Session::new(schedulers, &arguments.common);
            session.all_steps = arguments.steps;
            match (arguments.watch, arguments.update) {
                (true, _) => watch::watch(session),
                (_, true) => update::update(session),
                _ => session.run_once(Vec::new()),
            }
        }
        Command::Check(arguments) => {
            let mut session = Session::new(schedulers, &arguments);
            (session.options.check_only, session.selection.counts_skipped) = (true, true);
            session.run_once(Vec::new())
        }
        Command::Explore(arguments) => explore::explore(Session::new(schedulers, &arguments.common), &arguments),
        Command::Mutate(arguments) => mutate::mutate(Session::new(schedulers, &arguments.common), &arguments),
        Command::Steps { markdown: true, .. } => print(Ok(reference::markdown(&schedulers))),
        Command::Steps { name, paths, .. } => print(reference::plain(&schedulers, name.as_deref(), paths)),
        Command::Schema { paths } => print(schema::for_specs(&schedulers, paths)),
        Command::Init(arguments) => print(init::init(&schedulers, &arguments)),
        Command::Completions { shell } => print(Ok(completions(shell))),
    };
    verdict.into()
}

fn completions(shell: clap_complete::Shell) -> String {
    // A user's own command has its own name.
    let program = std::path::PathBuf::from(std::env::args_os().next().unwrap_or("schedspec".into()));
    let mut script = Vec::new();
    let name = program.file_stem().unwrap_or_default().to_string_lossy();
    clap_complete::generate(shell, &mut Command::command(), name, &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// Ends a command whose result is a text. That may be on its way to a file, so an error goes to the other stream.
fn print(outcome: Result<String, Diagnostic>) -> Verdict {
    let write = |text: String| match io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    };
    let Err(error) = outcome.and_then(write) else { return Verdict::Passed };
    let _ = Terminal::new(anstream::stderr(), true).errors(&[error]);
    Verdict::Invalid
}
