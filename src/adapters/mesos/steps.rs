//! The steps that hand a framework work and look at what it has done with it.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tokio::io::AsyncReadExt;

use crate::adapters::child::{self, Child};
use crate::adapters::program::{self, Program};
use crate::engine::matcher::schema_of;
use crate::engine::{Declared, Parsed, Request, SchedulerError, long_form};
use crate::model::{Period, Refusal};
use crate::spec::Node;
use crate::spec::yaml::Yaml;

const RUN_COMMAND: &str = "run_command";
const EXPECT_OUTPUT: &str = "expect_output";
const LARGEST_OUTPUT: u64 = 16 << 20;

/// Its framework is the one that `schedspec init --scheduler mesos` writes.
pub(super) const EXAMPLE_SETUP: &str = "
scheduler:
  mesos:
    command: [python3, ../framework.py, <tmp>/state.json]
cluster:
  agents:
    a1: {cpus: 8, mem: 8GiB}
";
const RUN_COMMAND_EXAMPLE: &str = "
- send_line: run web 2 1024
- run_command: [grep, web, <tmp>/state.json]
- run_command: [grep, db, <tmp>/state.json]
- expect_refused: exit-1";
const EXPECT_OUTPUT_EXAMPLE: &str = "
- send_line: run web 2 1024
- expect_output: {command: [cat, <tmp>/state.json], json: {waiting: {web: {cpus: 2}}}}";

pub(super) static STEPS: LazyLock<[Declared; 3]> = LazyLock::new(|| {
    [
        Declared::request::<SendLine>(),
        command_step::<RunCommand>(RUN_COMMAND, RUN_COMMAND_EXAMPLE, || None),
        command_step::<ExpectOutput>(EXPECT_OUTPUT, EXPECT_OUTPUT_EXAMPLE, || Some(schema_of::<Printed>())),
    ]
});

/// Writes a line to the framework's standard input, and waits until it has read it and reacted.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SendLine {
    /// The text, without its line end.
    pub line: String,
}

impl Request for SendLine {
    const NAME: &str = "send_line";
    const SHORT: Option<&str> = Some("line");
    const EXAMPLE: &str = "
- send_line: run web 2 1024
- send_offer: a1
- expect_launched_tasks: {web: {cpus: 2}}";
}

/// Runs a command to its end, such as the framework's own client. An exit status of N is the refusal `exit-N`.
#[derive(Deserialize, JsonSchema)]
struct RunCommand {}

/// Checks what a command prints on its standard output. The command must succeed.
#[derive(Deserialize, JsonSchema)]
struct ExpectOutput {}

#[derive(Serialize, JsonSchema)]
pub(super) struct Printed {
    /// All of it, without the last line end.
    text: String,
    /// Its lines.
    lines: Vec<String>,
    /// All of it, read as JSON. It is absent if the text is not JSON.
    json: Json,
}

fn command_step<T: DeserializeOwned + JsonSchema>(
    name: &str,
    example: &'static str,
    answer: fn() -> Option<Json>,
) -> Declared {
    let parse = |node: &Node| {
        let (program, _) = Program::read::<T>(node)?;
        Ok(Parsed::plain(program))
    };
    let short = answer().is_none().then_some("command");
    let mut step = Declared::new(name, short, parse, move || (program::schema::<T>(), answer()));
    step.example = example;
    step
}

/// The argument of a step that runs a command, written so that it runs in the same folder from a file anywhere.
pub(super) fn portable(step: &str, argument: &Node) -> Option<Yaml> {
    [RUN_COMMAND, EXPECT_OUTPUT].contains(&step).then(|| program::portable(&long_form(argument, Some("command"))))
}

pub(super) async fn run(program: Program, timeout: Duration) -> Result<Printed, SchedulerError> {
    let start = || {
        let (stdout, ours) = child::pipe_out()?;
        Ok((Child::start(program.command(), Stdio::null(), Some(stdout))?, ours))
    };
    let (mut child, stdout) = start().map_err(|error| child::cannot_start(&program, &error))?;
    let (who, mut bytes) = (format!("`{}`", program.name()), Vec::new());
    let mut stdout = stdout.take(LARGEST_OUTPUT + 1);
    // A daemon that it starts may hold the output open, so the end of the output is no sign.
    let wait = async {
        let mut watch = std::pin::pin!(child.watch(&who));
        while bytes.len() as u64 <= LARGEST_OUTPUT {
            tokio::select! {
                status = &mut watch => return status.map(Some),
                Ok(1..) = stdout.read_buf(&mut bytes) => {}
            }
        }
        Ok(None)
    };
    let ended = tokio::time::timeout(timeout, wait).await;
    // This read ends with an error once the pipe is empty.
    let rest = stdout.limit();
    drop(stdout.into_inner().into_nonblocking_fd().and_then(|it| File::from(it).take(rest).read_to_end(&mut bytes)));
    let errors = child.output().map(|output| format!("; it printed: {output}")).unwrap_or_default();
    let hung = |_| SchedulerError::Broken(format!("{who} did not end within {} of real time{errors}", Period(timeout)));
    let too_much = || SchedulerError::Broken(format!("{who} printed more than the limit of 16 MiB"));
    let status = ended.map_err(hung)??.filter(|_| bytes.len() as u64 <= LARGEST_OUTPUT).ok_or_else(too_much)?;
    match status.code() {
        Some(0) => {}
        Some(code) => return Err(Refusal::new(format!("exit-{code}"), format!("{who} failed{errors}")).into()),
        None => return Err(SchedulerError::Broken(format!("{who} ended ({status}){errors}"))),
    }
    let lines: Vec<_> = String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect();
    Ok(Printed { text: lines.join("\n"), lines, json: serde_json::from_slice(&bytes).unwrap_or_default() })
}
