//! Compiling and playing the steps that a scheduler declares.

use std::any::TypeId;
use std::sync::{Arc, OnceLock};

use serde_json::Value as Json;

use super::engine::long_form;
use super::matcher::{Expected, Shape, schema_of};
use super::{Action, Body, Context, Expectation, Failure, FailureKind, OfferFrom, Outcome};
use super::{Question, Request, Selector, Stage, Syntax};
use crate::cluster::OfferTerms;
use crate::model::Name;
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Node};
use crate::world::{Arguments, Fault};

/// A step's arguments, with what the runner must know of them.
pub(crate) struct Parsed {
    pub arguments: Box<Arguments>,
    pub tasks: Vec<Name>,
    pub then_offer: Option<OfferFrom>,
}

type Parse = dyn Fn(&Node) -> Result<Parsed, Diagnostic> + Send + Sync;

/// The JSON Schemas of a step's arguments and, for a question, of its answer.
pub(crate) type Schemas = (Json, Option<Json>);

/// A request or a question.
#[derive(Clone)]
pub(crate) struct Declared {
    pub name: Name,
    short: Option<Name>,
    example: &'static str,
    type_id: TypeId,
    parse: Arc<Parse>,
    schemas: Arc<dyn Fn() -> Schemas + Send + Sync>,
    /// The same as shapes, made when a spec first asks the question.
    shapes: Arc<OnceLock<(Shape, Shape)>>,
}

impl Declared {
    pub(crate) fn new(
        name: &str,
        short: Option<&str>,
        parse: impl Fn(&Node) -> Result<Parsed, Diagnostic> + Send + Sync + 'static,
        schemas: impl Fn() -> Schemas + Send + Sync + 'static,
    ) -> Self {
        let (name, short, type_id) = (name.into(), short.map(Name::from), TypeId::of::<()>());
        Self {
            name,
            short,
            example: "",
            type_id,
            parse: Arc::new(parse),
            schemas: Arc::new(schemas),
            shapes: Arc::default(),
        }
    }

    pub(crate) fn request<R: Request>() -> Self {
        let parse = |node: &Node| {
            let request: R = node.parse()?;
            Ok(Parsed { tasks: request.tasks(), then_offer: request.then_offer(), arguments: Box::new(request) })
        };
        Self {
            example: R::EXAMPLE,
            type_id: TypeId::of::<R>(),
            ..Self::new(R::NAME, R::SHORT, parse, || (schema_of::<R>(), None))
        }
    }

    pub(crate) fn question<Q: Question>() -> Self {
        let parse =
            |node: &Node| Ok(Parsed { arguments: Box::new(node.parse::<Q>()?), tasks: Vec::new(), then_offer: None });
        let schemas = || (schema_of::<Q>(), Some(schema_of::<Q::Answer>()));
        Self { example: Q::EXAMPLE, type_id: TypeId::of::<Q>(), ..Self::new(Q::NAME, Q::SHORT, parse, schemas) }
    }

    /// Whether its arguments are of this type.
    pub(crate) fn takes<T: 'static>(&self) -> bool {
        self.type_id == TypeId::of::<T>()
    }

    fn shapes(&self) -> &(Shape, Shape) {
        self.shapes.get_or_init(|| {
            let (arguments, answer) = (self.schemas)();
            (Shape::from_schema(&arguments), Shape::from_schema(&answer.unwrap_or_default()))
        })
    }

    pub(crate) fn syntax(&self) -> Syntax {
        let (mut schema, answer) = (self.schemas)();
        match answer.map(|answer| Shape::from_schema(&answer)) {
            Some(Shape::Fields(fields)) => schema = Syntax::add_fields(schema, &fields),
            Some(whole) => {
                let description = schema["description"].take();
                schema = whole.expected_schema();
                schema["description"] = description;
            }
            None => {}
        }
        Syntax { name: self.name.clone(), short: self.short.clone(), example: self.example, schema }
    }

    pub(super) fn compile(&self, argument: &Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let long = long_form(argument, self.short.as_deref());
        if self.name.starts_with("expect_") {
            return self.compile_question(argument, long, context);
        }
        if let Some(count) = long.get("count").filter(|_| long.get("name").is_some()) {
            context.names.check_room_for(count.parse().unwrap_or(0), count)?;
        }
        let mut call = self.invocation(&long, context)?;
        context.names.define_tasks(std::mem::take(&mut call.parsed.tasks), argument)?;
        long.get("label").iter().for_each(|label| context.names.define_word(label.text()));
        define_custom_resources(&long, context);
        if call.parsed.then_offer.is_some() {
            context.require_offers(argument)?;
        }
        let requested_tasks = match call.repeated.as_deref() {
            Some(Repeated { key: "task", selector, .. }) => {
                context.names.requested_tasks().iter().filter(|task| selector.pattern.matches(task)).cloned().collect()
            }
            _ => Vec::new(),
        };
        Body::action(Ask { call, requested_tasks })
    }

    fn compile_question(&self, written: &Node, mut long: Node, context: &mut Context) -> Result<Body, Diagnostic> {
        let (subject, answer) = self.shapes();
        let is_subject = |key: &str| subject.fields().iter().any(|field| field.name == key);
        let (asked, expected) = if let Shape::Fields(fields) = answer {
            if let Some(short) = self.short.as_deref().filter(|_| Expected::is_form(written)) {
                long = written.with_entries([(written.with_text(short), written.clone())]);
            }
            long.expect_entries("a map")?;
            long.check_keys(subject.fields().iter().chain(fields).map(|field| &field.name))?;
            (long.keeping(is_subject), Expected::of_fields(&long, fields, is_subject, &mut context.names)?)
        } else {
            long = written.clone();
            (written.with_entries([]), Expected::new(written, answer, &mut context.names)?)
        };
        if let Some(label) = asked.get("label").filter(|label| !label.is_null()) {
            context.names.label(label);
        }
        let is_short = long.entries().is_some_and(|entries| entries.iter().any(|(key, _)| key.span == written.span));
        let short = self.short.clone().filter(|_| is_short);
        Body::expectation(Check { call: self.invocation(&asked, context)?, expected, written: written.clone(), short })
    }

    fn invocation(&self, node: &Node, context: &mut Context) -> Result<Invocation, Diagnostic> {
        let parsed = (self.parse)(node)?;
        if let Some(agent) = node.get("agent").filter(|agent| agent.scalar().is_some() && !agent.is_null()) {
            context.names.agent(agent)?;
        }
        let wild = |key: &'static str| Some((key, node.get(key).filter(|value| value.text().contains('*'))?));
        let repeated = ["task", "agent", "queue"].into_iter().find_map(wild).map(|(key, pattern)| {
            Selector::new(pattern).map(|selector| Repeated {
                key,
                selector,
                node: node.clone(),
                parse: Arc::clone(&self.parse),
            })
        });
        Ok(Invocation { name: self.name.clone(), parsed, repeated: repeated.transpose()?.map(Box::new) })
    }
}

fn define_custom_resources(node: &Node, context: &mut Context) {
    for (key, value) in node.entries().unwrap_or_default() {
        match key.text() {
            "custom" => {
                value.entries().unwrap_or_default().iter().for_each(|(name, _)| context.names.define_word(name.text()))
            }
            _ => define_custom_resources(value, context),
        }
    }
}

struct Invocation {
    name: Name,
    parsed: Parsed,
    repeated: Option<Box<Repeated>>,
}

/// A pattern among the arguments, for each of whose matches the step is made again.
struct Repeated {
    key: &'static str,
    selector: Selector,
    node: Node,
    parse: Arc<Parse>,
}

impl Repeated {
    fn expand(&self, stage: &mut Stage, requested_tasks: &[Name]) -> Result<Vec<(Name, Parsed)>, Failure> {
        let (selector, cluster) = (&self.selector, stage.cluster());
        let names: Vec<Name> = match self.key {
            "agent" => {
                selector.some_agents(cluster)?.iter().map(|agent| cluster.agents()[*agent].info.name.clone()).collect()
            }
            "task" => {
                let launched = selector.tasks(cluster).into_iter().map(|task| &cluster.tasks()[task]);
                let waiting = requested_tasks.iter().filter(|name| !cluster.task_names().contains_key(*name));
                let names: Vec<_> =
                    launched.filter(|task| task.is_active()).map(|task| &task.name).chain(waiting).cloned().collect();
                if names.is_empty() {
                    return Err(selector.nothing("no task that is waiting or active", cluster.task_names().keys()));
                }
                names
            }
            _ => {
                let unlisted =
                    || Failure::impossible("the scheduler does not list its queues, so a pattern cannot name them");
                let queues = stage.world.queues()?.ok_or_else(unlisted)?;
                let matches = |queue: &&Name| {
                    selector.pattern.matches(queue) || selector.pattern.matches(&format!("root.{queue}"))
                };
                let names: Vec<_> = queues.iter().filter(matches).cloned().collect();
                if names.is_empty() {
                    return Err(selector.nothing("no queue", &queues));
                }
                names
            }
        };
        let parse = |name: Name| {
            let parsed = (self.parse)(&self.node.replacing(self.key, selector.node.with_text(name.clone())));
            Ok((name, parsed.map_err(|error| Failure::of(FailureKind::Impossible, error))?))
        };
        names.into_iter().map(parse).collect()
    }
}

struct Ask {
    call: Invocation,
    /// The tasks that a pattern matches among those asked for so far, launched or not.
    requested_tasks: Vec<Name>,
}

impl Ask {
    fn make(&self, parsed: &Parsed, stage: &mut Stage) -> Outcome {
        stage.request(&self.call.name, parsed.arguments.as_ref())?;
        if let Some(from) = parsed.then_offer.as_ref().filter(|_| stage.world.window.refusal.is_none()) {
            let cluster = stage.cluster_mut();
            let agents = match from {
                OfferFrom::All => 0..cluster.agents().len(),
                OfferFrom::Agent(name) => cluster.agent_named(name).map_or(0..0, |agent| agent..agent + 1),
            };
            let terms = OfferTerms { force: true, ..OfferTerms::default() };
            let offer = |agent| cluster.next_offer(agent, &terms).ok().map(|offer| cluster.make_offer(agent, offer));
            let offers = agents.filter_map(offer).collect();
            cluster.send_offers(offers);
        }
        stage.settle(|_| format!("`{}`", self.call.name))
    }
}

impl Action for Ask {
    fn play(&self, stage: &mut Stage) -> Outcome {
        let Some(repeated) = &self.call.repeated else { return self.make(&self.call.parsed, stage) };
        let mut accepted = None;
        for (name, parsed) in repeated.expand(stage, &self.requested_tasks)? {
            let earlier = stage.world.window.refusal.take();
            self.make(&parsed, stage)?;
            let refusal = &mut stage.world.window.refusal;
            accepted = accepted.or(refusal.is_none().then_some(name));
            *refusal = earlier.or(refusal.take());
        }
        // One refusal must not stand for all, or `expect_refused` would pass although some requests went through.
        match accepted.filter(|_| stage.world.window.refusal.is_some()) {
            Some(name) => stage.check_not_refused().map_err(|failure| {
                failure
                    .with_help(format!("it accepted the request for {name}: name the two cases in steps of their own"))
            }),
            None => Ok(()),
        }
    }
}

struct Check {
    call: Invocation,
    expected: Expected,
    written: Node,
    /// The field that the argument stands for, if it was written short.
    short: Option<Name>,
}

impl Check {
    fn ask(&self, subject: &str, parsed: &Parsed, stage: &mut Stage) -> Outcome {
        let answer = stage.world.ask(&self.call.name, parsed.arguments.as_ref()).map_err(|fault| match fault {
            Fault::Refused(refusal) => Failure::unmet(format!("the scheduler refused the question with {refusal}")),
            broken => broken.into(),
        })?;
        if self.expected.holds(&answer) {
            return Ok(());
        }
        let actual = self.expected.observed(&answer);
        let actual: Yaml = self.short.as_ref().map_or_else(|| actual.clone(), |field| actual[field.as_str()].clone());
        Err(Failure::differs(format_args!("`{}` does not hold{subject}", self.call.name), &self.written, actual))
    }
}

impl Expectation for Check {
    fn check(&self, stage: &mut Stage) -> Outcome {
        let Some(repeated) = &self.call.repeated else { return self.ask("", &self.call.parsed, stage) };
        let each =
            repeated.expand(stage, &[]).map_err(|failure| Failure { kind: FailureKind::Unmatched, ..failure })?;
        each.iter().try_for_each(|(name, parsed)| self.ask(&format!(" of {name}"), parsed, stage))
    }
}
