//! A compiled step, and how a kind of step is described.

use schemars::JsonSchema;
use serde_json::Value as Json;

use super::matcher::{Field, Shape, schema_of};
use super::{Context, Invariant, Memory, Outcome, Stage, Unclaimed, Window};
use crate::model::{CallKind, Name, Pattern};
use crate::spec::{Chain, Diagnostic, Node, Span};

pub(crate) trait Action: Send + Sync {
    /// Changes the cluster or the scheduler. The caller settles it afterwards, so an action of one move need not.
    fn play(&self, stage: &mut Stage) -> Outcome;

    /// Whether it only lets time pass.
    fn is_wait(&self) -> bool {
        false
    }
}

pub(crate) trait Expectation: Send + Sync {
    fn check(&self, stage: &mut Stage, window: &Window) -> Outcome;

    /// Checks it under `always`, where it is called after every move and a pattern may match nothing for a while.
    fn check_as_rule(&self, stage: &mut Stage, window: &Window, _memory: &mut Memory) -> Outcome {
        self.check(stage, window)
    }

    /// Says what it expects of its action before that is played.
    fn claim(&self, _claims: &mut Claims) {}

    /// Takes out what it has matched, once it has held.
    fn cover(&self, _stage: &Stage, _unclaimed: &mut Unclaimed) {}

    /// The names or ids of some tasks, if its outcome can change only when one of those does.
    fn only_tasks(&self) -> Option<Vec<Name>> {
        None
    }

    /// Whether it stands among expectations and expects nothing.
    fn only_records(&self) -> bool {
        false
    }

    /// Whether it looks at its window, and not just at how things are now.
    fn reads_window(&self) -> bool {
        false
    }
}

/// What the expectations of a window say beforehand.
#[derive(Debug, Default)]
pub(crate) struct Claims {
    /// Each with the words of its cause.
    pub violations: Vec<(Invariant, Pattern)>,
    pub refusal: bool,
    /// The kinds of call of which they say that one was not made.
    pub denied: Vec<CallKind>,
}

impl Claims {
    /// Whether a step is an expectation that can stand outside a window of its own.
    pub(crate) fn is_plain(step: &Step) -> bool {
        let mut claims = Self::default();
        let is_expectation = step.expectation().inspect(|expectation| expectation.claim(&mut claims)).is_some();
        is_expectation && step.name != "always" && step.is_check() && !claims.refusal && claims.violations.is_empty()
    }
}

pub(crate) enum Body {
    Action(Box<dyn Action>),
    Expectation(Box<dyn Expectation>),
}

impl Body {
    pub(crate) fn action(action: impl Action + 'static) -> Result<Self, Diagnostic> {
        Ok(Self::Action(Box::new(action)))
    }

    /// An action that is just a function.
    pub(crate) fn playing(play: impl Fn(&mut Stage) -> Outcome + Send + Sync + 'static) -> Result<Self, Diagnostic> {
        struct Play<F>(F);
        impl<F: Fn(&mut Stage) -> Outcome + Send + Sync> Action for Play<F> {
            fn play(&self, stage: &mut Stage) -> Outcome {
                self.0(stage)
            }
        }
        Self::action(Play(play))
    }

    pub(crate) fn expectation(expectation: impl Expectation + 'static) -> Result<Self, Diagnostic> {
        Ok(Self::Expectation(Box::new(expectation)))
    }
}

pub(crate) struct Step {
    pub name: Name,
    /// The step on one line, with its parameters replaced.
    pub text: String,
    pub span: Span,
    pub chain: Chain,
    pub body: Body,
}

impl Step {
    pub(crate) fn expectation(&self) -> Option<&dyn Expectation> {
        if let Body::Expectation(expectation) = &self.body { Some(expectation.as_ref()) } else { None }
    }

    /// Whether it is an expectation that could fail.
    pub(crate) fn is_check(&self) -> bool {
        self.expectation().is_some_and(|expectation| !expectation.only_records())
    }

    /// Points an error at this step, unless it has a more exact place, and adds the includes that led here.
    pub(crate) fn place(&self, error: Diagnostic) -> Diagnostic {
        self.chain.explain(error.at(&self.span))
    }
}

/// A step that every scheduler of a back end has. The parser, the schema and the step reference all come from this.
pub(crate) struct StepKind {
    pub name: &'static str,
    /// The key that a short argument stands under.
    pub short: Option<&'static str>,
    pub example: &'static str,
    /// The JSON Schema of the long form, whose description is the step's.
    pub schema: fn() -> Json,
    /// Takes the long form; a bare step has an empty map.
    pub compile: fn(&Node, &mut Context) -> Result<Body, Diagnostic>,
}

impl StepKind {
    pub(crate) fn syntax(&self) -> Syntax {
        Syntax {
            name: self.name.into(),
            short: self.short.map(Into::into),
            example: self.example,
            schema: (self.schema)(),
        }
    }
}

/// How a step is written, for the schema and the step reference.
#[derive(Clone, Debug)]
pub(crate) struct Syntax {
    pub name: Name,
    pub short: Option<Name>,
    pub example: &'static str,
    pub schema: Json,
}

impl Syntax {
    /// The schema of a step that has the arguments `T`, and expects values for `fields`.
    pub(crate) fn schema_with<T: JsonSchema>(fields: &[Field]) -> Json {
        Self::add_fields(schema_of::<T>(), fields)
    }

    pub(crate) fn add_fields(mut schema: Json, fields: &[Field]) -> Json {
        schema["type"] = "object".into();
        let Json::Object(expected) = Shape::Fields(fields.to_vec()).expected_schema()["properties"].take() else {
            return schema;
        };
        for (name, property) in expected {
            if schema["properties"].get(&name).is_none() {
                schema["properties"][name] = property;
            }
        }
        schema
    }

    /// A schema that is written by hand, under the doc comment of `T`.
    pub(crate) fn described_by<T: JsonSchema>(mut schema: Json) -> Json {
        schema["description"] = schema_of::<T>()["description"].take();
        schema
    }
}
