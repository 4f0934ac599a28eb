//! Expecting what would otherwise fail an action: a violation or a refusal.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine::matcher::schema_of;
use crate::engine::{Body, Claims, Expectation, Failure, Invariant, Outcome, Stage, StepKind, Window};
use crate::model::{Name, Pattern};
use crate::spec::Node;

pub(crate) const EXPECT_VIOLATION: StepKind = StepKind {
    name: "expect_violation",
    short: Some("invariant"),
    example: "
scheduler: scripted
cluster:
  agents: {a1: {cpus: 4, mem: 8GiB}}
steps:
  - send_offer: a1
  - advance: 30s
  - expect_violation: offer-hoarding",
    schema: schema_of::<Violated>,
    compile: |node, _| Body::expectation(node.parse::<Violated>()?),
};

/// The action before it broke this invariant.
#[derive(Deserialize, JsonSchema)]
struct Violated {
    /// The invariant's name.
    invariant: Invariant,
    /// The words of its cause, or a pattern. A violation with another cause then still fails the action.
    cause: Option<Name>,
}

impl Violated {
    fn cause(&self) -> Pattern {
        Pattern::new(self.cause.clone().unwrap_or("*".into()))
    }
}

impl Expectation for Violated {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let wanted = self.cause();
        let broken = stage.transcript().violations.iter().filter(|violation| violation.invariant == self.invariant);
        let mut causes = broken.map(|violation| &violation.cause);
        if let Some(cause) = causes.clone().find(|cause| wanted.matches(cause)) {
            stage.remarks.note = Some(cause.clone());
            return Ok(());
        }
        Err(Failure::unmet(match causes.next() {
            Some(cause) => format!("`{}` was violated with another cause: {cause}", self.invariant),
            None => format!("`{}` was not violated", self.invariant),
        }))
    }

    fn claim(&self, claims: &mut Claims) {
        claims.violations.push((self.invariant, self.cause()));
    }
}

pub(crate) const EXPECT_NO_VIOLATION: StepKind = StepKind {
    name: "expect_no_violation",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
- stabilize
- expect_no_violation",
    schema: schema_of::<NoViolation>,
    compile: |node, _| Body::expectation(node.parse::<NoViolation>()?),
};

/// No invariant was broken in the window, other than those under `allow`. It is the expectation of a spec that
/// relies on the invariants alone.
#[derive(Deserialize, JsonSchema)]
struct NoViolation;

impl Expectation for NoViolation {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let broken = stage
            .transcript()
            .violations
            .iter()
            .find(|violation| !stage.tolerated.allowed.contains(&violation.invariant));
        broken.map_or(Ok(()), |violation| Err(violation.into()))
    }
}

pub(crate) const EXPECT_REFUSED: StepKind = StepKind {
    name: "expect_refused",
    short: Some("code"),
    example: "
- set_entitlement: {queue: a, capacity: 1.1}
- expect_refused: bad-capacity",
    schema: schema_of::<RefusedArguments>,
    compile: |node, _| {
        let code = node.parse::<RefusedArguments>()?.code;
        Body::expectation(Refused { code, written: node.nearest("code").clone() })
    },
};

/// The scheduler refused the request before it, or as the first step or after a restart, its configuration.
#[derive(Deserialize, JsonSchema)]
struct RefusedArguments {
    /// The refusal's whole code. Without it, any code will do but one that starts with `unknown-`.
    code: Option<Name>,
}

struct Refused {
    code: Option<Name>,
    written: Node,
}

impl Expectation for Refused {
    fn check(&self, stage: &mut Stage, _: &Window) -> Outcome {
        let Some(refusal) = &stage.transcript().refusal else {
            return Err(Failure::unmet("the scheduler refused nothing"));
        };
        match &self.code {
            Some(code) if *code != refusal.code => {
                let failure = Failure::differs("the refusal differs", &self.written, refusal.code.as_str().into());
                Err(failure.with_notes([format!("the scheduler refused with {refusal}")]))
            }
            None if refusal.code.starts_with("unknown-") => {
                let help = format!("that may be a typo; if it is meant, write `expect_refused: {}`", refusal.code);
                Err(Failure::unmet(format!("the scheduler refused with {refusal}")).with_help(help))
            }
            _ => {
                stage.remarks.note = Some(refusal.to_string());
                Ok(())
            }
        }
    }

    fn claim(&self, claims: &mut Claims) {
        claims.refusal = true;
    }
}
