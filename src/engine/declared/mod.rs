//! Compiling the steps that a scheduler declares.

mod optional;
mod play;

use std::any::TypeId;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use serde_json::Value as Json;

pub(crate) use optional::OptionalRequest;

use super::matcher::{Expected, Field, Shape, schema_of};
use super::{
    Arguments, Body, Configured, Context, OfferFrom, Question, Refers, Request, Selector, Syntax, WrittenRequest,
    long_form,
};
use crate::cluster::Origin;
use crate::model::Name;
use crate::spec::{Diagnostic, Node};

/// A step's arguments, with what the runner must know of them.
pub(crate) struct Parsed {
    pub arguments: Box<Arguments>,
    pub tasks: Vec<Name>,
    /// The agents and the other tasks that it names, besides those under the step's keys.
    pub mentions: Vec<(Refers, Node)>,
    pub then_offer: Option<OfferFrom>,
}

impl Parsed {
    pub(crate) fn plain(arguments: impl Send + Sync + 'static) -> Self {
        Self { arguments: Box::new(arguments), tasks: Vec::new(), mentions: Vec::new(), then_offer: None }
    }
}

type Parse = dyn Fn(&Node) -> Result<Parsed, Diagnostic> + Send + Sync;

/// The JSON Schemas of a step's arguments and, for a question, of its answer.
pub(crate) type Schemas = (Json, Option<Json>);

/// A request or a question.
#[derive(Clone)]
pub(crate) struct Declared {
    pub name: Name,
    short: Option<Name>,
    pub example: &'static str,
    keys: &'static [(&'static str, Refers)],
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
            keys: Refers::USUAL,
            type_id,
            parse: Arc::new(parse),
            schemas: Arc::new(schemas),
            shapes: Arc::default(),
        }
    }

    pub(crate) fn request<R: Request>() -> Self {
        let parse = |node: &Node| {
            let request: R = node.parse()?;
            Ok(Parsed { tasks: request.tasks(), then_offer: request.then_offer(), ..Parsed::plain(request) })
        };
        Self {
            example: R::EXAMPLE,
            keys: R::KEYS,
            type_id: TypeId::of::<R>(),
            ..Self::new(R::NAME, R::SHORT, parse, || (schema_of::<R>(), None))
        }
    }

    pub(crate) fn question<Q: Question>() -> Self {
        let parse = |node: &Node| Ok(Parsed::plain(node.parse::<Q>()?));
        let schemas = || (schema_of::<Q>(), Some(schema_of::<Q::Answer>()));
        Self {
            example: Q::EXAMPLE,
            keys: Q::KEYS,
            type_id: TypeId::of::<Q>(),
            ..Self::new(Q::NAME, Q::SHORT, parse, schemas)
        }
    }

    /// Whether its arguments are of this type.
    pub(crate) fn takes<T: 'static>(&self) -> bool {
        self.type_id == TypeId::of::<T>()
    }

    /// What a key names.
    fn refers(&self, key: &str) -> Option<Refers> {
        self.keys.iter().find(|(known, _)| *known == key).map(|(_, refers)| *refers)
    }

    /// The value among these arguments that names such a thing, if it is one word.
    pub(crate) fn named<'a>(&self, arguments: &'a Node, wanted: impl Fn(Refers) -> bool) -> Option<&'a Node> {
        let word = |key| arguments.get(key).filter(|value| value.scalar().is_some() && !value.is_null());
        self.keys.iter().find_map(|(key, refers)| if wanted(*refers) { word(key) } else { None })
    }

    /// Its key for a task that it takes back, if it has one.
    #[cfg(feature = "replay")]
    pub(crate) fn withdrawing_key(&self) -> Option<&'static str> {
        self.keys
            .iter()
            .find(|(key, refers)| *refers == Refers::WithdrawnTask && self.has_key(key))
            .map(|(key, _)| *key)
    }

    /// Whether it has a key for such a thing.
    pub(crate) fn can_name(&self, wanted: Refers) -> bool {
        self.keys.iter().any(|(key, refers)| *refers == wanted && self.has_key(key))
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
        let [name, count, label] =
            [Refers::NewTask, Refers::TaskCount, Refers::Label].map(|wanted| self.named(&long, |it| it == wanted));
        if let Some(count) = count.filter(|_| name.is_some()) {
            context.names.check_room_for(count.parse().unwrap_or(0), count)?;
        }
        let mut call = self.invocation(&long, context)?;
        let mut named = std::mem::take(&mut call.parsed.tasks);
        // A bare `name` may be a job's, whose tasks have names of their own.
        let may_be_job = named.is_empty();
        if may_be_job && count.is_none() {
            named.extend(name.and_then(Node::scalar).cloned());
        }
        let (tasks, origin) = (named.as_slice().into(), Origin::Step { number: call.number, may_be_job });
        context.names.define_tasks(named, argument)?;
        match label {
            Some(label) if context.may_skip => context.names.label(label),
            _ => label.iter().for_each(|label| context.names.define_word(label.text())),
        }
        define_custom_resources(&long, context);
        if call.parsed.then_offer.is_some() {
            context.require_offers(argument)?;
        }
        if context.may_skip
            && let Some(task) = self.named(&long, Refers::is_task)
        {
            context.names.task(task)?;
        }
        if context.names.is_of_a_later_row {
            return Body::action(Arc::new(Ask { call, tasks, origin, optional: None }));
        }
        let (arguments, is_optional) = (long.into_owned(), context.may_skip && !context.names.is_in_replay);
        let ask = Arc::new(Ask { call, tasks, origin, optional: is_optional.then_some(context.names.requests.len()) });
        context
            .optional_requests
            .extend(is_optional.then(|| OptionalRequest { ask: Arc::clone(&ask), step: context.names.step }));
        context.names.requests.push(WrittenRequest { step: self.name.clone(), arguments, is_optional });
        Body::action(ask)
    }

    /// The fields that a spec can check of its answer, if that is a struct.
    pub(crate) fn answer_fields(&self) -> Option<&[Field]> {
        if let Shape::Fields(fields) = &self.shapes().1 { Some(fields) } else { None }
    }

    pub(super) fn has_key(&self, key: &str) -> bool {
        self.shapes().0.fields().iter().any(|field| field.name == key)
    }

    fn compile_question(&self, written: &Node, mut long: Cow<Node>, context: &mut Context) -> Result<Body, Diagnostic> {
        let (subject, answer) = self.shapes();
        let is_subject = |key: &str| subject.fields().iter().any(|field| field.name == key);
        let (asked, expected) = if let Shape::Fields(fields) = answer {
            if let Some(short) = self.short.as_deref().filter(|_| Expected::is_form(written)) {
                long = Cow::Owned(written.with_entries([(written.with_text(short), written.clone())]));
            }
            long.expect_entries("a map")?;
            long.check_keys(subject.fields().iter().chain(fields).map(|field| &field.name))?;
            (long.keeping(is_subject), Expected::of_fields(&long, fields, is_subject, &mut context.names)?)
        } else {
            long = Cow::Owned(written.with_entries([]));
            (written.with_entries([]), Expected::new(written, answer, &mut context.names)?)
        };
        if let Some(label) = self.named(&asked, |it| it == Refers::Label) {
            context.names.label(label);
        }
        if let Some(task) = self.named(&asked, Refers::is_task) {
            context.names.task(task)?;
        }
        let is_short = long.entries().is_some_and(|entries| entries.iter().any(|(key, _)| key.span == written.span));
        let short = self.short.clone().filter(|_| is_short);
        let call = self.invocation(&asked, context)?;
        Body::expectation(Check { call, expected, written: written.clone(), short })
    }

    fn invocation(&self, node: &Node, context: &mut Context) -> Result<Invocation, Diagnostic> {
        let mut parsed = (self.parse)(node)?;
        let repeats = |refers: &Refers| refers.is_task() || matches!(refers, Refers::Agent | Refers::Queue);
        let wild = |&(key, refers): &(&'static str, Refers)| {
            let pattern = node.get(key).filter(|value| repeats(&refers) && value.text().contains('*'))?;
            Some(Selector::new(pattern).map(|selector| Box::new(Repeated { key, refers, selector })))
        };
        let has_star =
            node.entries().unwrap_or_default().iter().any(|(_, it)| it.text().bytes().any(|byte| byte == b'*'));
        let repeated = has_star.then(|| self.keys.iter().find_map(wild)).flatten().transpose()?;
        let of_agents =
            self.keys.iter().filter(|(_, refers)| *refers == Refers::Agent).filter_map(|(key, _)| node.get(key));
        for agent in of_agents.flat_map(Node::one_or_many).filter(|it| it.scalar().is_some() && !it.is_null()) {
            parsed.mentions.push((Refers::Agent, agent.clone()));
        }
        for (refers, name) in std::mem::take(&mut parsed.mentions) {
            let selector =
                if refers == Refers::Agent { context.names.agent(&name) } else { context.names.task(&name) }?;
            if selector.is_wild() && repeated.as_ref().is_none_or(|it| it.selector.node.span != name.span) {
                return Err(name
                    .error("the scheduler would get this pattern as it is")
                    .with_help("write the names out"));
            }
        }
        Ok(Invocation {
            scheduler: Arc::clone(&context.scheduler),
            number: self.number(context),
            node: node.clone(),
            parsed,
            repeated,
        })
    }

    /// Its place among the scheduler's steps.
    fn number(&self, context: &Context) -> u16 {
        context.scheduler.steps().iter().position(|step| step.name == self.name).unwrap_or_default() as u16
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
    scheduler: Arc<dyn Configured>,
    number: u16,
    node: Node,
    parsed: Parsed,
    repeated: Option<Box<Repeated>>,
}

impl Invocation {
    fn step(&self) -> &Declared {
        &self.scheduler.steps()[usize::from(self.number)]
    }
}

/// A pattern among the arguments, for each of whose matches the step is made again.
struct Repeated {
    key: &'static str,
    refers: Refers,
    selector: Selector,
}

struct Ask {
    call: Invocation,
    tasks: Arc<[Name]>,
    origin: Origin,
    /// Under `if_possible`, its number among the spec's requests.
    optional: Option<usize>,
}

struct Check {
    call: Invocation,
    expected: Expected,
    written: Node,
    /// The field that the argument stands for, if it was written short.
    short: Option<Name>,
}
