//! The types that a program gives to the arguments and answers of its own steps.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::engine::Refers;
use crate::engine::matcher::schema_of;
use crate::model::{Amount, Cpus, Fraction, Name, Period, Ports, Resources, Size};
use crate::spec::{Diagnostic, IN_PLACE, Node};

#[derive(Clone, Copy)]
pub(super) struct Simple {
    name: &'static str,
    schema: fn() -> Json,
    read: fn(&Node) -> Result<Json, Diagnostic>,
}

const fn simple<T: DeserializeOwned + Serialize + JsonSchema>(name: &'static str) -> Simple {
    Simple { name, schema: schema_of::<T>, read: |node| Ok(json!(node.parse::<T>()?)) }
}

const SIMPLE: [Simple; 14] = [
    simple::<Name>("text"),
    simple::<Name>("task"),
    simple::<Name>("known_task"),
    simple::<Name>("agent"),
    simple::<bool>("bool"),
    simple::<i64>("integer"),
    Simple {
        read: |node| node.parse::<i64>().map(Json::from).or_else(|_| node.parse::<f64>().map(Json::from)),
        ..simple::<Amount>("number")
    },
    simple::<Cpus>("cpus"),
    simple::<Size>("size"),
    simple::<Fraction>("fraction"),
    Simple { read: |node| Ok(node.parse::<Period>()?.0.as_secs_f64().into()), ..simple::<Period>("duration") },
    simple::<Ports>("ports"),
    simple::<Resources>("resources"),
    simple::<Json>("any"),
];

pub(super) enum Type {
    Simple(Simple),
    Choice(Vec<Name>),
    List(Box<Type>),
    Map(Box<Type>),
    Fields(Vec<Field>),
}

pub(super) struct Field {
    name: Name,
    value: Type,
    is_optional: bool,
}

impl Field {
    fn is_in_place(&self) -> bool {
        self.name == IN_PLACE && matches!(self.value, Type::Simple(Simple { name: "resources", .. }))
    }
}

impl Type {
    pub(super) fn new(node: &Node) -> Result<Self, Diagnostic> {
        match (node.items(), node.entries()) {
            (Some([item]), _) => return Ok(Self::List(Box::new(Self::new(item)?))),
            (_, Some([(key, value)])) if key.text() == "*" => return Ok(Self::Map(Box::new(Self::new(value)?))),
            (_, Some(_)) => return Self::fields(node),
            _ => {}
        }
        let text = node.expect_scalar("a type, such as `text`, `[text]` or `low | high`")?;
        if text.contains('|') {
            return Ok(Self::Choice(text.split('|').map(|choice| choice.trim().into()).collect()));
        }
        let unknown = || Diagnostic::unknown("type", text, SIMPLE.map(|known| known.name)).at(&node.span);
        SIMPLE.into_iter().find(|known| known.name == text).map(Self::Simple).ok_or_else(unknown)
    }

    pub(super) fn fields(node: &Node) -> Result<Self, Diagnostic> {
        let field = |(key, value): &(Node, Node)| {
            let bare = key.text().strip_suffix('?');
            Ok(Field { name: bare.unwrap_or(key.text()).into(), value: Self::new(value)?, is_optional: bare.is_some() })
        };
        let fields = node.expect_entries("a map of names to types")?.iter().map(field);
        let all = Self::Fields(fields.collect::<Result<_, Diagnostic>>()?);
        let mut seen = foldhash::HashSet::default();
        let repeated = all.keys().map(Name::from).find(|key| !seen.insert(key.clone()));
        match repeated {
            Some(key) => Err(node.error(format!("two fields would be written as `{key}`"))),
            None => Ok(all),
        }
    }

    /// The keys under which a spec writes its fields.
    pub(super) fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        let fields = if let Self::Fields(fields) = self { fields.as_slice() } else { &[] };
        let in_place = Resources::KEYS.into_iter().filter(|_| fields.iter().any(Field::is_in_place));
        fields.iter().filter(|field| !field.is_in_place()).map(|field| field.name.as_str()).chain(in_place)
    }

    pub(super) fn schema(&self) -> Json {
        match self {
            Self::Simple(simple) => {
                let mut schema = (simple.schema)();
                schema["description"] = format!("Of the type `{}`.", simple.name).into();
                schema
            }
            Self::Choice(choices) => json!({"type": "string", "enum": choices}),
            Self::List(item) => json!({"type": "array", "items": item.schema()}),
            Self::Map(value) => json!({"type": "object", "additionalProperties": value.schema()}),
            Self::Fields(fields) => {
                let properties: Json = fields.iter().map(|field| (field.name.as_str(), field.value.schema())).collect();
                let required: Vec<_> = fields.iter().filter(|it| !it.is_optional).map(|it| &it.name).collect();
                json!({"type": "object", "properties": properties, "required": required})
            }
        }
    }

    /// The name of the simple type of a field.
    pub(super) fn type_of(&self, key: &str) -> Option<&'static str> {
        let Self::Fields(fields) = self else { return None };
        if let Self::Simple(simple) = fields.iter().find(|field| field.name == key)?.value {
            Some(simple.name)
        } else {
            None
        }
    }

    /// A value as the program gets it. Whatever in it names a task or an agent goes to `named`.
    pub(super) fn read(&self, node: &Node, named: &mut Vec<(Refers, Node)>) -> Result<Json, Diagnostic> {
        match self {
            Self::Simple(simple) => {
                let refers = match simple.name {
                    "task" => Some(Refers::NewTask),
                    "known_task" => Some(Refers::Task),
                    "agent" => Some(Refers::Agent),
                    _ => None,
                };
                named.extend(refers.map(|refers| (refers, node.clone())));
                (simple.read)(node)
            }
            Self::Choice(choices) => {
                let written = node.expect_scalar("one of the choices")?;
                let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(written));
                Ok(json!(choice.ok_or_else(|| Diagnostic::unknown("value", written, choices).at(&node.span))?))
            }
            Self::List(item) => node.expect_items("a list")?.iter().map(|each| item.read(each, named)).collect(),
            Self::Map(value) => {
                let entries = node.expect_entries("a map")?.iter();
                entries.map(|(key, each)| Ok((key.text(), value.read(each, named)?))).collect()
            }
            Self::Fields(fields) => {
                node.expect_entries("a map")?;
                node.check_keys(self.keys())?;
                let value = |field: &Field, named: &mut _| match node.get(&field.name).filter(|it| !it.is_null()) {
                    _ if field.is_in_place() => {
                        field.value.read(&node.keeping(|key| Resources::KEYS.contains(&key)), named)
                    }
                    Some(written) => field.value.read(written, named),
                    None if field.is_optional => Ok(Json::Null),
                    None => Err(node.error(format!("the key `{}` is missing", field.name))),
                };
                fields.iter().map(|field| Ok((field.name.as_str(), value(field, named)?))).collect()
            }
        }
    }
}
