//! A JVM that runs the bridge. Each command is a line of JSON, and so is its reply.

mod install;

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::runtime::Runtime;

use super::config::Config;
use crate::adapters::child::{self, Child};
use crate::engine::SchedulerError;
use crate::model::Period;

pub(super) struct Jvm {
    child: Child,
    input: Sender,
    output: BufReader<Receiver>,
    runtime: Runtime,
}

impl Jvm {
    pub(super) fn start(config: &Config) -> Result<Self, SchedulerError> {
        let (command, runtime) =
            (install::bridge(&config.classpath).map_err(SchedulerError::Broken)?, child::runtime()?);
        let spawn = || {
            let _entered = runtime.enter();
            let ((stdin, input), (stdout, output)) = (child::pipe_in()?, child::pipe_out()?);
            std::io::Result::Ok((Child::start(command, stdin.into(), Some(stdout))?, input, BufReader::new(output)))
        };
        let (child, input, output) =
            spawn().map_err(|error| SchedulerError::Broken(format!("cannot start Java: {error}")))?;
        Ok(Self { child, input, output, runtime })
    }

    /// After an error, it is of no more use.
    pub(super) fn call<T: DeserializeOwned>(&mut self, command: &Json, timeout: Duration) -> Result<T, String> {
        let (Self { child, input, output, runtime }, kind) = (self, command["type"].as_str().unwrap_or_default());
        let exchange = async {
            input.write_all(format!("{command}\n").as_bytes()).await.ok()?;
            let mut line = Vec::new();
            // The JVM prints its own warnings on the same stream.
            while !line.starts_with(b"{") {
                line.clear();
                output.read_until(b'\n', &mut line).await.ok().filter(|count| *count > 0)?;
            }
            Some(line)
        };
        child.end_step();
        let line = runtime.block_on(async {
            tokio::select! {
                biased;
                Some(line) = exchange => Ok(line),
                status = child.watch("the JVM") => Err(format!("the JVM ended during `{kind}`{}", status.map(|it| format!(" ({it})")).unwrap_or_default())),
                () = tokio::time::sleep(timeout) => Err(format!("Hadoop did not answer `{kind}` within {} of real time", Period(timeout))),
            }
        })?;
        serde_json::from_slice(&line)
            .map_err(|cause| format!("the reply to `{kind}` is not valid: {cause}: {}", child::excerpt(&line)))
    }

    pub(super) fn output(&mut self) -> Option<String> {
        self.child.output()
    }
}
