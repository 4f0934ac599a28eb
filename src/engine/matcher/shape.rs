//! The type of an answer, which says how to read what a spec expects of it.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value as Json, json};

use super::number::Number;
use crate::model::{Amount, Cpus, Fraction, Name, Period, Size};
use crate::spec::IN_PLACE;

/// The JSON Schema of a type, with everything that is not recursive written in place.
pub(crate) fn schema_of<T: JsonSchema>() -> Json {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Count,
    /// A whole number that may be negative.
    Integer,
    Plain,
    /// An `f32`, which serde widens to digits that it never had.
    Single,
    /// So many of a resource that has no unit.
    Devices,
    Cpus,
    Size,
    Fraction,
    /// A fraction that is not negative.
    Ratio,
    /// A fraction from 0 to 1.
    Share,
    Period,
}

impl Unit {
    pub(super) fn read(self, text: &str) -> Result<Number, String> {
        match self {
            Self::Count | Self::Integer => match Number::read(text)? {
                number if number.is_whole() => Ok(number),
                _ => Err(format!("`{text}` is not a whole number")),
            },
            Self::Plain | Self::Single | Self::Devices => Number::read(text),
            Self::Cpus => Ok(Number::Exact(text.parse::<Cpus>()?.0.ratio())),
            Self::Size => Ok(Number::Exact(text.parse::<Size>()?.0.ratio())),
            Self::Fraction | Self::Ratio | Self::Share => Ok(Number::Exact(text.parse::<Fraction>()?.0)),
            Self::Period => Ok((text.parse::<Period>()?.0.as_nanos() as i128).into()),
        }
    }

    pub(super) fn of_answer(self, answer: &Json) -> Option<Number> {
        match answer {
            Json::Number(number) => match number.as_i128() {
                Some(whole) => Some(whole.into()),
                None if self == Self::Size => self.read(&format!("{:e}", number.as_f64()?)).ok(),
                None if self == Self::Single => Number::read(&format!("{:e}", number.as_f64()? as f32)).ok(),
                None => Number::read(&format!("{:e}", number.as_f64()?)).ok(),
            },
            // The clock may pass the limit on what a spec writes.
            Json::String(text) if self == Self::Period => {
                Some((humantime::parse_duration(text).ok()?.as_nanos() as i128).into())
            }
            // An amount is text only if it has too many digits for a float.
            Json::String(text) if self == Self::Plain && text.len() <= 15 => None,
            Json::String(text) => self.read(text).ok(),
            _ => None,
        }
    }

    /// The least and the most that a value can be.
    pub(super) fn range(self) -> [Option<Number>; 2] {
        let is_signed = matches!(self, Self::Integer | Self::Plain | Self::Single | Self::Fraction);
        [(!is_signed).then_some(0.into()), (self == Self::Share).then_some(1.into())]
    }

    /// A size with its unit, as people read it.
    pub(super) fn show(self, answer: &Json) -> Json {
        match serde_json::from_value::<Amount>(answer.clone()) {
            Ok(amount) if self == Self::Size && !amount.is_zero() => Size(amount).to_string().into(),
            _ => answer.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// Not known, so the expected value is read by its looks.
    Any,
    Bool,
    Number(Unit),
    Text,
    Choice(Vec<Name>),
    Ports,
    Resources,
    List(Box<Shape>),
    Tuple(Vec<Shape>),
    Map(Box<Shape>),
    Fields(Vec<Field>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub name: Name,
    pub shape: Shape,
    pub description: Option<String>,
    /// Whether it is one of the answer's `resources`, which a spec writes in place.
    pub in_place: bool,
}

impl Shape {
    pub(crate) fn of<T: JsonSchema>() -> Self {
        Self::from_schema(&schema_of::<T>())
    }

    pub(crate) fn from_schema(schema: &Json) -> Self {
        let words = |list: &[Json]| list.iter().filter_map(Json::as_str).map(Name::from).collect();
        if let Some(choices) = ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array()) {
            let is_null = |choice: &&Json| choice["type"] == "null";
            let mut shapes: Vec<_> = choices.iter().filter(|choice| !is_null(choice)).map(Self::from_schema).collect();
            let names = |shape: &Self| if let Self::Choice(names) = shape { Some(names.clone()) } else { None };
            return match shapes.iter().map(names).collect::<Option<Vec<_>>>() {
                Some(names) => Self::Choice(names.concat()),
                None if shapes.len() == 1 => shapes.remove(0),
                None => Self::Any,
            };
        }
        let kind = schema["type"].as_array().and_then(|kinds| kinds.first()).unwrap_or(&schema["type"]);
        match (schema["format"].as_str().unwrap_or_default(), kind.as_str().unwrap_or_default()) {
            ("resources", _) => Self::Resources,
            ("ports", _) => Self::Ports,
            ("cpus", _) => Self::Number(Unit::Cpus),
            ("size", _) => Self::Number(Unit::Size),
            ("fraction", _) if schema["minimum"] == 0 => Self::Number(Unit::Ratio),
            ("fraction", _) => Self::Number(Unit::Fraction),
            ("share", _) => Self::Number(Unit::Share),
            ("period", _) => Self::Number(Unit::Period),
            ("float", _) => Self::Number(Unit::Single),
            (_, "integer") if schema["minimum"].as_u64().is_some() => Self::Number(Unit::Count),
            (_, "integer") => Self::Number(Unit::Integer),
            (_, "number") => Self::Number(Unit::Plain),
            (_, "boolean") => Self::Bool,
            (_, "string") => match (schema["enum"].as_array(), schema.get("const")) {
                (Some(names), _) => Self::Choice(words(names)),
                (_, Some(name)) => Self::Choice(words(std::slice::from_ref(name))),
                _ => Self::Text,
            },
            (_, "array") => match &schema["items"] {
                Json::Array(items) => Self::Tuple(items.iter().map(Self::from_schema).collect()),
                item => Self::List(Box::new(Self::from_schema(item))),
            },
            (_, "object") if schema["additionalProperties"].is_object() => {
                Self::Map(Box::new(Self::from_schema(&schema["additionalProperties"])))
            }
            (_, "object") if schema["additionalProperties"] != true => Self::Fields(Self::fields_in(schema, false)),
            _ => Self::Any,
        }
    }

    fn fields_in(schema: &Json, in_place: bool) -> Vec<Field> {
        let field = |(name, property): (&String, &Json)| match Self::from_schema(property) {
            Self::Resources if name == IN_PLACE => {
                Self::resource_fields().iter().map(|it| Field { in_place: true, ..it.clone() }).collect()
            }
            shape => {
                let description = property["description"].as_str().map(str::to_owned);
                vec![Field { name: name.into(), shape, description, in_place }]
            }
        };
        schema["properties"].as_object().into_iter().flatten().flat_map(field).collect()
    }

    pub(crate) fn resource_fields() -> &'static [Field] {
        static FIELDS: std::sync::OnceLock<Vec<Field>> = std::sync::OnceLock::new();
        FIELDS.get_or_init(|| {
            let mut fields = Self::fields_in(&schema_of::<crate::model::Resources>(), false);
            for field in &mut fields {
                match &mut field.shape {
                    Self::Number(unit @ Unit::Plain) => *unit = Unit::Devices,
                    Self::Map(amount) => **amount = Self::Number(Unit::Devices),
                    _ => {}
                }
            }
            fields
        })
    }

    pub(crate) fn fields(&self) -> &[Field] {
        match self {
            Self::Fields(fields) => fields,
            Self::Resources => Self::resource_fields(),
            _ => &[],
        }
    }

    /// The JSON Schema of what a spec may expect of this shape.
    pub(crate) fn expected_schema(&self) -> Json {
        let number = json!({"type": ["number", "string"]});
        let bound = json!({"type": "object", "properties": {"min": number, "max": number}, "additionalProperties": false, "minProperties": 1});
        match self {
            Self::Any => json!({}),
            Self::Bool => json!({"type": ["boolean", "null"]}),
            Self::Number(_) => json!({"anyOf": [number, bound, {"type": "array", "minItems": 1}, {"type": "null"}]}),
            Self::Text => json!({"type": ["string", "number", "boolean", "array", "null"]}),
            Self::Choice(names) => json!({"anyOf": [{"type": "string", "enum": names}, {"type": ["array", "null"]}]}),
            Self::Ports => json!({"type": ["string", "integer", "array"]}),
            Self::List(item) => {
                let list = json!({"type": "array", "items": item.expected_schema()});
                let forms = json!({"type": "object", "properties": {"in_order": list, "contains": list}, "additionalProperties": false});
                json!({"anyOf": [list, forms, {"type": "integer"}, bound]})
            }
            Self::Tuple(items) => {
                json!({"type": "array", "items": items.iter().map(Self::expected_schema).collect::<Vec<_>>()})
            }
            Self::Map(value) => {
                let absent = json!({"const": {"absent": true}});
                json!({"type": "object", "additionalProperties": {"anyOf": [value.expected_schema(), absent]}})
            }
            Self::Fields(_) | Self::Resources => {
                let property = |field: &Field| {
                    let mut schema = field.shape.expected_schema();
                    if field.name == "agent" {
                        schema = json!({"anyOf": [schema, crate::engine::AgentList::indirect_schema()]});
                    }
                    field.description.iter().for_each(|text| schema["description"] = text.as_str().into());
                    (field.name.to_string(), schema)
                };
                let properties: serde_json::Map<_, _> = self.fields().iter().map(property).collect();
                json!({"type": "object", "properties": properties, "additionalProperties": false})
            }
        }
    }
}
