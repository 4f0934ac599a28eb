//! The command-line way in.

use std::io::BufWriter;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};

use crate::report::terminal::Terminal;
use crate::run::{Options, Selection, Suite};
use crate::steps::Schedulers;

/// Declarative scenario tests for cluster schedulers.
#[derive(Parser)]
#[command(name = "schedspec", version)]
enum Command {
    /// Run specs.
    Run(RunArguments),
    /// Check that specs are valid, and start nothing.
    Check(RunArguments),
}

#[derive(Args)]
struct RunArguments {
    /// Spec files, or folders to search.
    #[arg(default_value = "specs")]
    paths: Vec<PathBuf>,
    /// Run only cases whose id holds this text.
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Show the steps of passing cases too.
    #[arg(long)]
    steps: bool,
}

/// The whole `main` of a `schedspec` command that knows these schedulers.
pub fn cli(schedulers: impl Into<Schedulers>) -> ExitCode {
    let (arguments, check_only) = match Command::parse() {
        Command::Run(arguments) => (arguments, false),
        Command::Check(arguments) => (arguments, true),
    };
    let mut suite = Suite::load(schedulers.into(), &arguments.paths);
    Selection { filters: arguments.filter, ..Selection::default() }.apply(&mut suite);
    let all_steps = !check_only && (arguments.steps || suite.cases.len() == 1);
    let mut terminal = Terminal::new(BufWriter::new(anstream::stdout()), all_steps);
    // A closed pipe must not change the exit status.
    let _ = terminal.errors(&suite.errors);
    let run = suite.run(&Options { check_only, ..Options::default() }, |case| {
        if !check_only || case.outcome.is_bad() {
            let _ = terminal.case(case);
        }
    });
    let _ = terminal.summary(&run, if check_only { "valid" } else { "passed" });
    run.verdict().into()
}
