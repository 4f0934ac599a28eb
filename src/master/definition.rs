//! How a Rust scheduler is described to the runner.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::concurrent::{Concurrency, Concurrent};
use super::{Handle, Hosted, Instance, Launcher, MASTER};
use crate::engine::matcher::schema_of;
use crate::engine::{
    Arguments, BackEnd, Configured, Declared, Manual, Question, Request, SchedulerError, SchedulerKind, Schedulers,
};
use crate::model::{Driver, Event, Name, Profile, Refusal, Scheduler};
use crate::spec::{Diagnostic, Files, Node};

type WithDriver<S, C> = dyn Fn(&C, &mut dyn Driver) -> Result<S, Refusal> + Send + Sync;
type WithHandle<S, C> = dyn Fn(&C, Handle) -> Result<S, Refusal> + Send + Sync;
type Explain<S> = dyn Fn(&S, &str) -> Option<String> + Send + Sync;
type Read<T, R> = Box<dyn Fn(&T) -> R + Send + Sync>;
type Handler<S> = dyn Fn(&mut S, &Arguments, &mut dyn Driver) -> Option<Result<Json, SchedulerError>> + Send + Sync;

enum Start<S, C> {
    Plain(Box<WithDriver<S, C>>),
    Concurrent(Concurrency, Box<WithHandle<S, C>>),
}

/// A scheduler `S` with its configuration type `C`, under the name that specs use.
///
/// ```
/// use schedspec::{Definition, Driver, Event, Scheduler};
///
/// struct Idle;
///
/// impl Scheduler for Idle {
///     fn on_event(&mut self, event: &Event, driver: &mut dyn Driver) {
///         if let Event::Registered { .. } = event {
///             driver.suppress();
///         }
///     }
/// }
///
/// let definition = Definition::new("idle", |_: &(), _| Ok(Idle));
/// ```
pub struct Definition<S, C> {
    name: Name,
    manual: Manual,
    start: Start<S, C>,
    profile: Read<C, Profile>,
    tasks: Read<C, Vec<Name>>,
    queues: Option<Read<S, Vec<Name>>>,
    idle: Read<S, bool>,
    why: Box<Explain<S>>,
    steps: Vec<Declared>,
    handlers: Vec<Box<Handler<S>>>,
}

impl<S: Scheduler, C: DeserializeOwned + Send + Sync + 'static> Definition<S, C> {
    /// `start` builds each instance, on the thread that runs the case. It can read the store through the
    /// driver, and can refuse the configuration. Use `()` for a scheduler that has none.
    pub fn new(name: &str, start: impl Fn(&C, &mut dyn Driver) -> Result<S, Refusal> + Send + Sync + 'static) -> Self {
        Self::starting(name, Start::Plain(Box::new(start)))
    }

    /// A scheduler that does its work on threads of its own, which `start` starts. They call through the [`Handle`], and
    /// a step ends when every [`Busy`](super::Busy) has been dropped.
    ///
    /// ```
    /// use std::sync::mpsc::{Sender, channel};
    ///
    /// use schedspec::{Busy, Definition, Driver, Event, Scheduler};
    ///
    /// struct Inbox(Sender<(Event, Busy)>, schedspec::Handle);
    ///
    /// impl Scheduler for Inbox {
    ///     fn on_event(&mut self, event: &Event, _: &mut dyn Driver) {
    ///         self.0.send((event.clone(), self.1.busy())).unwrap();
    ///     }
    /// }
    ///
    /// let definition = Definition::threaded("declining", |_: &(), handle| {
    ///     let (inbox, events) = channel::<(Event, Busy)>();
    ///     std::thread::spawn(move || {
    ///         for (event, mut driver) in events {
    ///             if let Event::Offers(offers) = event {
    ///                 driver.decline(offers.iter().map(|offer| offer.id).collect(), None);
    ///             }
    ///         }
    ///     });
    ///     Ok(Inbox(inbox, handle))
    /// });
    /// ```
    pub fn threaded(name: &str, start: impl Fn(&C, Handle) -> Result<S, Refusal> + Send + Sync + 'static) -> Self {
        Self::starting(name, Start::Concurrent(Concurrency::Threads, Box::new(start)))
    }

    /// A scheduler that is a set of tokio tasks. `start` and every callback run in a runtime whose clock is the virtual
    /// one, so they can call `tokio::spawn`. A step ends when no task can run.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use schedspec::{Definition, Driver, Event, Scheduler};
    ///
    /// struct Reconciler;
    ///
    /// impl Scheduler for Reconciler {
    ///     fn on_event(&mut self, _: &Event, _: &mut dyn Driver) {}
    /// }
    ///
    /// let definition = Definition::on_tokio("reconciler", |_: &(), mut handle| {
    ///     tokio::spawn(async move {
    ///         tokio::time::sleep(Duration::from_secs(60)).await;
    ///         handle.reconcile(Vec::new());
    ///     });
    ///     Ok(Reconciler)
    /// });
    /// ```
    #[cfg(feature = "tokio")]
    pub fn on_tokio(name: &str, start: impl Fn(&C, Handle) -> Result<S, Refusal> + Send + Sync + 'static) -> Self {
        Self::starting(name, Start::Concurrent(Concurrency::Tokio, Box::new(start)))
    }

    fn starting(name: &str, start: Start<S, C>) -> Self {
        Self {
            name: name.into(),
            manual: Manual::default(),
            start,
            profile: Box::new(|_| Profile::default()),
            tasks: Box::new(|_| Vec::new()),
            queues: None,
            idle: Box::new(|_| false),
            why: Box::new(|_, _| None),
            steps: Vec::new(),
            handlers: Vec::new(),
        }
    }

    /// What it says of itself, if not the defaults.
    pub fn profile(self, profile: impl Fn(&C) -> Profile + Send + Sync + 'static) -> Self {
        Self { profile: Box::new(profile), ..self }
    }

    /// Declares a request, and how it is served.
    ///
    /// # Panics
    /// If the name starts with `expect_` or is taken.
    pub fn request<R: Request>(
        self,
        serve: impl Fn(&mut S, &R, &mut dyn Driver) -> Result<(), Refusal> + Send + Sync + 'static,
    ) -> Self {
        assert!(!R::NAME.starts_with("expect_"), "the request `{}` is named like an expectation", R::NAME);
        self.declare(Declared::request::<R>(), move |scheduler, arguments, driver| {
            Some(serve(scheduler, arguments.downcast_ref()?, driver).map(|()| Json::Null).map_err(SchedulerError::from))
        })
    }

    /// Declares a question, and how it is answered.
    ///
    /// # Panics
    /// If the name does not start with `expect_`, or is taken.
    pub fn question<Q: Question>(
        self,
        answer: impl Fn(&S, &Q) -> Result<Q::Answer, Refusal> + Send + Sync + 'static,
    ) -> Self {
        assert!(Q::NAME.starts_with("expect_"), "the name of the question `{}` must start with `expect_`", Q::NAME);
        let unwritable =
            |error| SchedulerError::Broken(format!("the answer to `{}` cannot be serialized: {error}", Q::NAME));
        self.declare(Declared::question::<Q>(), move |scheduler, arguments, _| {
            let answer = answer(scheduler, arguments.downcast_ref()?).map_err(SchedulerError::from);
            Some(answer.and_then(|answer| serde_json::to_value(answer).map_err(unwritable)))
        })
    }

    /// The names of the tasks that a configuration asks for. A spec may then say that they have not been
    /// launched, which of an unknown name would be taken for a typo.
    pub fn tasks(self, tasks: impl Fn(&C) -> Vec<Name> + Send + Sync + 'static) -> Self {
        Self { tasks: Box::new(tasks), ..self }
    }

    /// The paths of its queues now, so that specs can name them by pattern.
    pub fn queues(self, queues: impl Fn(&S) -> Vec<Name> + Send + Sync + 'static) -> Self {
        Self { queues: Some(Box::new(queues)), ..self }
    }

    /// Why the `pending` task of a name waits, in words. It is asked only when a spec expects `why`, or a failure
    /// concerns that task.
    pub fn why(self, why: impl Fn(&S, &str) -> Option<String> + Send + Sync + 'static) -> Self {
        Self { why: Box::new(why), ..self }
    }

    /// Whether it would leave every offer unused until some other event comes. After an hour without a change, a long
    /// `stabilize` then makes no offers until its last minute, so that idle time costs nothing.
    pub fn idle(self, idle: impl Fn(&S) -> bool + Send + Sync + 'static) -> Self {
        Self { idle: Box::new(idle), ..self }
    }

    /// Puts it and its configuration in the schema and the step reference: one line on what it is, and the
    /// `scheduler` and `cluster` keys, in YAML, that its steps' examples run under.
    pub fn documented(self, summary: &'static str, example_setup: &'static str) -> Self
    where
        C: JsonSchema,
    {
        Self { manual: Manual { summary, example_setup, configuration: Some(schema_of::<C>) }, ..self }
    }

    fn declare(
        mut self,
        step: Declared,
        handler: impl Fn(&mut S, &Arguments, &mut dyn Driver) -> Option<Result<Json, SchedulerError>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let is_taken = MASTER.step(&step.name).is_some() || self.steps.iter().any(|known| known.name == step.name);
        assert!(!is_taken, "there is already a step named `{}`", step.name);
        self.steps.push(step);
        self.handlers.push(Box::new(handler));
        self
    }
}

impl<S: Scheduler, C: DeserializeOwned + Send + Sync + 'static> From<Definition<S, C>> for Schedulers {
    fn from(definition: Definition<S, C>) -> Self {
        Self::of(Arc::new(definition))
    }
}

impl<S: Scheduler, C: DeserializeOwned + Send + Sync + 'static> SchedulerKind for Arc<Definition<S, C>> {
    fn name(&self) -> &str {
        &self.name
    }

    fn back_end(&self) -> &'static BackEnd {
        &MASTER
    }

    fn manual(&self) -> Manual {
        self.manual
    }

    fn steps(&self) -> &[Declared] {
        &self.steps
    }

    fn configure(&self, configuration: &Node, _: &Files) -> Result<Arc<dyn Configured>, Diagnostic> {
        let configuration: C = configuration.parse()?;
        Ok(Hosted::configured(Prepared {
            profile: (self.profile)(&configuration),
            configuration,
            definition: Arc::clone(self),
        }))
    }
}

struct Prepared<S, C> {
    definition: Arc<Definition<S, C>>,
    configuration: C,
    profile: Profile,
}

impl<S: Scheduler, C: Send + Sync + 'static> Launcher for Prepared<S, C> {
    fn start(&self, driver: &mut dyn Driver) -> Result<Box<dyn Instance>, SchedulerError> {
        let running = |scheduler| Box::new(Running { scheduler, definition: Arc::clone(&self.definition) });
        Ok(match &self.definition.start {
            Start::Plain(start) => running(start(&self.configuration, driver)?),
            Start::Concurrent(concurrency, start) => Box::new(Concurrent::start(*concurrency, driver, |handle| {
                Ok(running(start(&self.configuration, handle)?))
            })?),
        })
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn steps(&self) -> &[Declared] {
        &self.definition.steps
    }

    fn tasks(&self) -> Vec<Name> {
        (self.definition.tasks)(&self.configuration)
    }
}

struct Running<S, C> {
    definition: Arc<Definition<S, C>>,
    scheduler: S,
}

impl<S: Scheduler, C> Instance for Running<S, C> {
    fn deliver(&mut self, event: &Event, driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.scheduler.on_event(event, driver);
        Ok(())
    }

    fn request(&mut self, step: &str, arguments: &Arguments, driver: &mut dyn Driver) -> Result<(), SchedulerError> {
        self.ask(step, arguments, driver).map(drop)
    }

    fn ask(&mut self, step: &str, arguments: &Arguments, driver: &mut dyn Driver) -> Result<Json, SchedulerError> {
        let at = self.definition.steps.iter().position(|declared| declared.name == step);
        at.and_then(|at| (self.definition.handlers[at])(&mut self.scheduler, arguments, driver))
            .unwrap_or_else(|| Err(SchedulerError::undeclared(step)))
    }

    fn why(&mut self, task: &str, _: &mut dyn Driver) -> Result<Option<String>, SchedulerError> {
        Ok((self.definition.why)(&self.scheduler, task))
    }

    fn is_idle(&self) -> bool {
        (self.definition.idle)(&self.scheduler)
    }

    fn queues(&mut self, _: &mut dyn Driver) -> Result<Option<Vec<Name>>, SchedulerError> {
        Ok(self.definition.queues.as_ref().map(|queues| queues(&self.scheduler)))
    }
}
