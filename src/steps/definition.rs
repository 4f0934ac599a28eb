//! How a Rust scheduler is described to the runner.
#![allow(unused)]
use super::{Question, Request};
use crate::model::{Driver, Name, Profile, Refusal, Scheduler};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

/// A scheduler `S` with its configuration type `C`, under the name that specs use.
pub struct Definition<S, C>(std::marker::PhantomData<fn() -> (S, C)>);

impl<S: Scheduler, C: DeserializeOwned + Send + Sync + 'static> Definition<S, C> {
    /// `start` builds each instance, with the driver at hand to read the store. It may refuse the configuration.
    pub fn new(name: &str, start: impl Fn(&C, &mut dyn Driver) -> Result<S, Refusal> + Send + Sync + 'static) -> Self {
        Self(Default::default())
    }
    /// What it says of itself, if not the defaults.
    pub fn profile(self, profile: impl Fn(&C) -> Profile + Send + Sync + 'static) -> Self {
        self
    }
    /// Declares a request.
    pub fn request<R: Request>(
        self,
        serve: impl Fn(&mut S, &R, &mut dyn Driver) -> Result<(), Refusal> + Send + Sync + 'static,
    ) -> Self {
        self
    }
    /// Declares a question.
    pub fn question<Q: Question>(
        self,
        answer: impl Fn(&S, &Q) -> Result<Q::Answer, Refusal> + Send + Sync + 'static,
    ) -> Self {
        self
    }
    /// The names of the tasks that a configuration asks for.
    pub fn tasks(self, tasks: impl Fn(&C) -> Vec<Name> + Send + Sync + 'static) -> Self {
        self
    }
    /// The paths of its queues now, for patterns.
    pub fn queues(self, queues: impl Fn(&S) -> Vec<Name> + Send + Sync + 'static) -> Self {
        self
    }
    /// One line on what it is, and the `scheduler` and `cluster` keys (YAML) that its steps' examples run under.
    pub fn documented(self, summary: &'static str, example_setup: &'static str) -> Self
    where
        C: JsonSchema,
    {
        self
    }
}
