//! The `declares` key: which steps the program serves.

use serde::Serialize;
use serde_json::Value as Json;

use super::numbered::Numbered;
use super::types::Type;
use crate::engine::matcher::Shape;
use crate::engine::{Arguments, Declared, Parsed, Question, Refers, Request};
use crate::master::MASTER;
use crate::model::Name;
use crate::spec::{Diagnostic, Node};
use crate::steps::queues::{
    AddQueue, DecUsage, ExpectQueue, ExpectUsage, IncUsage, RemoveQueue, SetEntitlement, SetUsage,
};
use crate::steps::work::{KillTask, LaunchTask};

/// How a step crosses to the program and back.
pub(super) struct Codec {
    pub arguments: fn(&Arguments) -> Option<Json>,
    /// `None` for a request.
    pub answer: Option<Shape>,
}

type Step = (Declared, Codec);
type Shared = (&'static str, fn() -> Step);

const SHARED: [Shared; 10] = [
    (LaunchTask::NAME, request::<LaunchTask>),
    (KillTask::NAME, request::<KillTask>),
    (SetEntitlement::NAME, request::<SetEntitlement>),
    (AddQueue::NAME, request::<AddQueue>),
    (RemoveQueue::NAME, request::<RemoveQueue>),
    (IncUsage::NAME, request::<IncUsage>),
    (SetUsage::NAME, request::<SetUsage>),
    (DecUsage::NAME, request::<DecUsage>),
    (ExpectQueue::NAME, question::<ExpectQueue>),
    (ExpectUsage::NAME, question::<ExpectUsage>),
];

fn to_json<T: Serialize + 'static>(arguments: &Arguments) -> Option<Json> {
    serde_json::to_value(arguments.downcast_ref::<T>()?).ok()
}

fn request<R: Request + Serialize>() -> Step {
    (Declared::request::<R>(), Codec { arguments: to_json::<R>, answer: None })
}

fn question<Q: Question + Serialize>() -> Step {
    (Declared::question::<Q>(), Codec { arguments: to_json::<Q>, answer: Some(Shape::of::<Q::Answer>()) })
}

pub(super) fn read(node: &Node) -> Result<(Vec<Declared>, Vec<Codec>), Diagnostic> {
    let mut steps = indexmap::IndexMap::new();
    for item in node.expect_items("a list of steps")? {
        let step = match item.entries() {
            Some([(name, declaration)]) => own(name, declaration)?,
            _ => shared(item)?,
        };
        if let Some((earlier, _)) = steps.insert(step.0.name.clone(), step) {
            return Err(item.error(format!("the step `{}` is declared twice", earlier.name)));
        }
    }
    Ok(steps.into_values().unzip())
}

fn shared(node: &Node) -> Result<Step, Diagnostic> {
    let name = node.expect_scalar("the name of a shared step, or a map with one key")?;
    SHARED.iter().find(|(known, _)| known == name).map(|(_, step)| step()).ok_or_else(|| {
        let error = Diagnostic::unknown("shared step", name, SHARED.map(|(known, _)| known)).at(&node.span);
        error.with_note(format!("a step of its own is declared as `{name}: {{arguments: {{...}}}}`"))
    })
}

fn own(key: &Node, node: &Node) -> Result<Step, Diagnostic> {
    let name = key.text();
    if MASTER.step(name).is_some() || SHARED.iter().any(|(known, _)| *known == name) {
        return Err(key.error(format!("there is already a step named `{name}`")));
    }
    node.expect_entries("`{arguments, answer, short}`")?;
    node.check_keys(["arguments", "answer", "short", "tasks"])?;
    let arguments = Type::fields(node.get("arguments").unwrap_or(&node.with_entries([])))?;
    let answer = node.get("answer").map(Type::new).transpose()?;
    match (name.starts_with("expect_"), &answer) {
        (true, None) => return Err(node.error("a question needs the type of its `answer`")),
        (false, Some(_)) => return Err(key.error("a step that has an `answer` is named `expect_...`")),
        (true, Some(answer)) if answer.keys().next().is_none() && arguments.keys().next().is_some() => {
            return Err(node.nearest("answer").error("the answer to a question that has arguments is a map of fields"));
        }
        _ => {}
    }
    let answered = || answer.iter().flat_map(Type::keys);
    if let Some(both) = answered().find(|key| arguments.keys().any(|other| other == *key)) {
        return Err(node.error(format!("`{both}` is both an argument and a field of the answer")));
    }
    let short: Option<Name> = node.get("short").map(Node::parse).transpose()?;
    if let Some(short) = short.as_deref().filter(|short| !arguments.keys().chain(answered()).any(|key| key == *short)) {
        let error = Diagnostic::unknown("field", short, arguments.keys().chain(answered()));
        return Err(error.at(&node.nearest("short").span));
    }
    let schemas = (arguments.schema(), answer.as_ref().map(Type::schema));
    let codec = Codec { arguments: to_json::<Json>, answer: schemas.1.as_ref().map(Shape::from_schema) };
    let numbered = node.get("tasks").map(|tasks| Numbered::new(tasks, &arguments)).transpose()?;
    if numbered.is_some() && answer.is_some() {
        return Err(node.nearest("tasks").error("a question asks for no tasks"));
    }
    let parse = move |node: &Node| {
        let mut mentions = Vec::new();
        let arguments = arguments.read(node, &mut mentions)?;
        let mut tasks = numbered.as_ref().map(|it| it.tasks(&arguments, node)).transpose()?.unwrap_or_default();
        let asked_for = mentions.extract_if(.., |(refers, _)| *refers == Refers::NewTask);
        tasks.extend(asked_for.filter_map(|(_, name)| name.scalar().cloned()));
        Ok(Parsed { tasks, mentions, ..Parsed::plain(arguments) })
    };
    Ok((Declared::new(name, short.as_deref(), parse, move || schemas.clone()), codec))
}
