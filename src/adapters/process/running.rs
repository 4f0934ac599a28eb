//! A program in play. Each line to it begins a turn, which its `done` ends.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::runtime::Runtime;

use super::calls::{self, Done};
use super::{Prepared, answer, events};
use crate::adapters::child::{self, Child, excerpt};
use crate::adapters::program::Program;
use crate::engine::{Arguments, SchedulerError};
use crate::master::Instance;
use crate::model::{Driver, Event, Name, Period};

const PROTOCOL: u32 = 1;
/// A line takes many times its length once it is parsed.
const LONGEST_LINE: u64 = 16 << 20;
const MOST_LINES_A_TURN: usize = 1_000_000;
const MOST_BYTES_A_TURN: usize = 256 << 20;

/// The answer to `start`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Handshake {
    #[expect(dead_code, reason = "it is checked first, since another version has other fields")]
    protocol: u32,
    #[serde(default)]
    steps: BTreeSet<Name>,
    takes_offers: Option<bool>,
    #[serde(default)]
    lists_queues: bool,
    #[serde(default)]
    explains: bool,
    #[serde(default)]
    starts_again: bool,
}

/// A child, and the pipes to it.
pub(super) struct Connection {
    child: Child,
    lines: Lines,
    runtime: Runtime,
}

impl Connection {
    pub(super) fn open(program: &Program) -> Result<Self, SchedulerError> {
        let runtime = child::runtime()?;
        let spawn = || {
            let _entered = runtime.enter();
            let ((stdin, input), (stdout, output)) = (child::pipe_in()?, child::pipe_out()?);
            let child = Child::start(program.command(), stdin.into(), Some(stdout))?;
            Ok((child, Lines { input, output: BufReader::with_capacity(64 << 10, output), turn: 0, calls: 0 }))
        };
        let (child, lines) = spawn().map_err(|error| child::cannot_start(program, &error))?;
        Ok(Self { child, lines, runtime })
    }
}

pub(super) struct Running {
    connection: Connection,
    prepared: Arc<Prepared>,
    lists_queues: bool,
    explains: bool,
    /// Kept for the next turn, when there is an instance whose output the report can show.
    failed_start: Option<SchedulerError>,
    /// Whether it has said so, and has kept to the protocol since.
    starts_again: bool,
    has_stopped: bool,
}

struct Lines {
    input: Sender,
    output: BufReader<Receiver>,
    turn: u64,
    /// How many lines came before the `done` of the last turn.
    calls: usize,
}

fn broken<T>(cause: impl std::fmt::Display) -> Result<T, SchedulerError> {
    Err(SchedulerError::Broken(format!("the program {cause}")))
}

impl Lines {
    /// Plays a turn. `None` means that the program has closed its output.
    async fn turn(&mut self, message: &[u8], driver: &mut dyn Driver) -> Result<Option<Done>, SchedulerError> {
        // A program that has closed its input may have left a line that says why.
        let _ = self.input.write_all(message).await;
        let (mut line, mut bytes) = (Vec::new(), 0);
        for calls in 0..=MOST_LINES_A_TURN {
            self.calls = calls;
            line.clear();
            match (&mut self.output).take(LONGEST_LINE + 1).read_until(b'\n', &mut line).await {
                Ok(0) | Err(_) => return Ok(None),
                Ok(count) if count as u64 > LONGEST_LINE => return broken("wrote a line past the limit of 16 MiB"),
                Ok(count) => bytes += count,
            }
            match calls::apply(&line, driver) {
                Ok(None) if bytes > MOST_BYTES_A_TURN => break,
                Ok(None) => {}
                Ok(Some(done)) if done.turn == self.turn => return self.check_silence().map(|()| Some(done)),
                Ok(Some(Done { turn, .. })) => return broken(format!("ended turn {turn} during turn {}", self.turn)),
                Err(cause) => return broken(format!("wrote a line that is not valid: {cause}: {}", excerpt(&line))),
            }
        }
        broken("wrote more than the limit of 1,000,000 lines or 256 MiB in one turn")
    }

    /// A call that comes between turns would land in whichever step happened to be next.
    fn check_silence(&self) -> Result<(), SchedulerError> {
        let mut unread = [0; 256];
        let count = nix::unistd::read(self.output.get_ref(), &mut unread).unwrap_or(0);
        match [self.output.buffer(), &unread[..count]].concat() {
            late if late.is_empty() => Ok(()),
            late => broken(format!("wrote after it had said `done`: {}", excerpt(&late))),
        }
    }
}

impl Running {
    pub(super) fn start(
        prepared: &Arc<Prepared>,
        connection: Connection,
        driver: &mut dyn Driver,
    ) -> Result<Box<dyn Instance>, SchedulerError> {
        let (prepared, (lists_queues, explains, starts_again, has_stopped)) =
            (Arc::clone(prepared), Default::default());
        let mut running =
            Self { connection, prepared, lists_queues, explains, failed_start: None, starts_again, has_stopped };
        match running.shake_hands(driver) {
            Err(refused @ SchedulerError::Refused(_)) => return Err(refused),
            outcome => running.failed_start = outcome.err(),
        }
        Ok(Box::new(running))
    }

    fn shake_hands(&mut self, driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        let store: Json = driver.keys("").into_iter().map(|key| (key.clone(), driver.load(&key))).collect();
        let start = json!({"protocol": PROTOCOL, "config": self.prepared.config, "store": store});
        let answer = self.turn("start", start, driver)?.unwrap_or_default();
        if let Some(version) = answer["protocol"].as_u64().filter(|version| *version != u64::from(PROTOCOL)) {
            return broken(format!("speaks protocol {version}, and schedspec speaks {PROTOCOL}"));
        }
        let said = Handshake::deserialize(&answer)
            .or_else(|cause| broken(format!("did not answer `start` with `{{protocol, steps}}`: {cause}")))?;
        let declared = self.prepared.steps.iter().map(|step| step.name.clone()).collect();
        if let Some(step) = said.steps.symmetric_difference(&declared).next() {
            return match declared.contains(step) {
                true => broken(format!("does not list the step `{step}`, which `declares` has")),
                false => broken(format!("lists the step `{step}`, which `declares` lacks")),
            };
        }
        let takes_offers = said.takes_offers.unwrap_or(true);
        if takes_offers != self.prepared.profile.takes_offers {
            return broken(format!("says `takes_offers: {takes_offers}`, and the spec's `profile` does not"));
        }
        (self.lists_queues, self.explains, self.starts_again) = (said.lists_queues, said.explains, said.starts_again);
        Ok(())
    }

    /// Sends a line, passes the program's lines to the driver, and returns the answer in its `done`.
    fn turn(&mut self, kind: &str, mut message: Json, driver: &mut dyn Driver) -> Result<Option<Json>, SchedulerError> {
        self.failed_start.clone().map_or(Ok(()), Err)?;
        let Connection { child, lines, runtime } = &mut self.connection;
        let starts_again = std::mem::take(&mut self.starts_again);
        if lines.turn > 0 {
            lines.check_silence()?;
        }
        lines.turn += 1;
        message["turn"] = lines.turn.into();
        message["time"] = driver.now().as_secs_f64().into();
        message["type"] = kind.into();
        let mut line = message.to_string();
        line.push('\n');
        let (subject, timeout) = (message["step"].as_str().unwrap_or(kind), self.prepared.timeout);
        let done = runtime.block_on(async {
            // If it has closed its output, its exit status is about to tell why.
            let turn = async { lines.turn(line.as_bytes(), driver).await.transpose() };
            tokio::select! {
                biased;
                Some(done) = turn => done,
                status = child.watch("the program") => broken(format!("ended during `{subject}` ({})", status?)),
                () = tokio::time::sleep(timeout) => broken(format!(
                    "did not say `done` to `{subject}` within {} of real time: it hangs, or does not flush its output",
                    Period(timeout)
                )),
            }
        })?;
        self.starts_again = starts_again;
        done.refusal.map_or(Ok(done.answer), |refusal| Err(refusal.into()))
    }

    fn step(&mut self, step: &str, arguments: &Arguments, driver: &mut dyn Driver) -> Result<Json, SchedulerError> {
        let prepared = Arc::clone(&self.prepared);
        let codec = prepared.steps.iter().zip(&prepared.codecs).find(|(known, _)| known.name == step);
        let Some((codec, arguments)) = codec.and_then(|(_, codec)| Some((codec, (codec.arguments)(arguments)?))) else {
            return broken(format!("does not declare `{step}`"));
        };
        let message = json!({"step": step, "arguments": arguments});
        let Some(shape) = &codec.answer else { return self.turn("request", message, driver).map(|_| Json::Null) };
        let answer = self.question("question", message, driver)?;
        answer::conform(shape, &answer).or_else(|cause| broken(format!("gave a wrong answer to `{step}`: {cause}")))
    }

    fn question(&mut self, kind: &str, message: Json, driver: &mut dyn Driver) -> Result<Json, SchedulerError> {
        let answer = self.turn_without_calls(kind, message, driver)?;
        answer.map_or_else(|| broken(format!("said `done` to a `{kind}` with no `answer`")), Ok)
    }

    fn turn_without_calls(
        &mut self,
        kind: &str,
        message: Json,
        driver: &mut dyn Driver,
    ) -> Result<Option<Json>, SchedulerError> {
        let answer = self.turn(kind, message, driver)?;
        if self.connection.lines.calls > 0 {
            broken(format!("made a call during a `{kind}`, which must change nothing"))
        } else {
            Ok(answer)
        }
    }
}

impl Instance for Running {
    fn deliver(&mut self, event: &Event, driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        let (kind, message) = events::message(event);
        match self.turn(kind, message, driver) {
            Err(SchedulerError::Refused(refusal)) => broken(format!("refused the event `{kind}` with {refusal}")),
            outcome => outcome.map(drop),
        }
    }

    fn request(&mut self, step: &str, arguments: &Arguments, driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.step(step, arguments, driver).map(drop)
    }

    fn ask(&mut self, step: &str, arguments: &Arguments, driver: &mut dyn Driver) -> Result<Json, SchedulerError> {
        self.step(step, arguments, driver)
    }

    fn queues(&mut self, driver: &mut dyn Driver) -> Result<Option<Vec<Name>>, SchedulerError> {
        if !self.lists_queues {
            return Ok(None);
        }
        let answer = self.question("queues", json!({}), driver)?;
        serde_json::from_value(answer).or_else(|cause| broken(format!("gave a wrong answer to `queues`: {cause}")))
    }

    fn why(&mut self, task: &str, driver: &mut dyn Driver) -> Result<Option<String>, SchedulerError> {
        if !self.explains {
            return Ok(None);
        }
        let answer = self.turn_without_calls("why", json!({"task": task}), driver)?.unwrap_or_default();
        serde_json::from_value(answer).or_else(|cause| broken(format!("gave a wrong answer to `why`: {cause}")))
    }

    /// Only another turn can show that it has not ended or written since its last `done`.
    fn check_last(&mut self, driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.has_stopped = true;
        match self.turn("stop", json!({}), driver) {
            Err(broken @ SchedulerError::Broken(_)) => Err(broken),
            _ if self.connection.lines.calls > 0 => broken("wrote after its last `done`, or made a call during `stop`"),
            _ => Ok(()),
        }
    }

    fn end_step(&mut self) -> Option<String> {
        self.connection.child.end_step();
        None
    }

    fn take_printed(&mut self) -> Option<String> {
        self.connection.child.take_printed()
    }

    fn end(mut self: Box<Self>, driver: &mut dyn Driver) {
        // After a failure or a crash, it has not been stopped yet.
        if self.starts_again && (self.has_stopped || self.check_last(driver).is_ok()) {
            let Self { mut connection, prepared, starts_again, .. } = *self;
            connection.child.forget_printed();
            connection.lines.turn = 0;
            if starts_again && connection.lines.calls == 0 {
                prepared.idle.give_back(prepared.identity(), connection);
            }
        }
    }

    fn output(&mut self) -> Option<String> {
        self.connection.child.output()
    }
}
