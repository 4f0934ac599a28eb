//! The YAML that schedspec writes: differences, shrunk specs and updates.

pub(crate) use serde_yaml::{Mapping, Value as Yaml};

use serde_yaml::value::{Tag, TaggedValue};

use super::{Kind, Node};

/// Marks unquoted text that serde_yaml would quote or spell otherwise, such as `0.50`.
const UNQUOTED: &str = "unquoted";

impl Node {
    /// The node as a free-form value. A scalar is a number only if the number is written the same way.
    pub(crate) fn to_yaml(&self) -> Yaml {
        self.convert(|text| text.into())
    }

    /// The node as [`flow`] and [`outline`] must have it to write a file that means the same.
    pub(crate) fn to_yaml_as_written(&self) -> Yaml {
        self.convert(|text| Yaml::Tagged(Box::new(TaggedValue { tag: Tag::new(UNQUOTED), value: text.into() })))
    }

    fn convert(&self, respelt_number: fn(&str) -> Yaml) -> Yaml {
        match &self.kind {
            Kind::Empty => Yaml::Null,
            Kind::Quoted(text) => text.as_str().into(),
            Kind::Plain(text) => match self.parse() {
                Ok(Yaml::Number(number)) if number.to_string() != *text => respelt_number(text),
                value => value.unwrap_or_else(|_| text.as_str().into()),
            },
            Kind::List(items) => items.iter().map(|item| item.convert(respelt_number)).collect(),
            Kind::Map(entries) => {
                let entry = |(key, value): &(Self, Self)| (key.text().into(), value.convert(respelt_number));
                Yaml::Mapping(entries.iter().map(entry).collect())
            }
        }
    }
}

/// Any serde value as YAML.
pub(crate) fn to_yaml(value: impl serde::Serialize) -> Yaml {
    serde_yaml::to_value(value).unwrap_or_default()
}

/// A value in block style, ending in a newline.
pub(crate) fn block(value: &Yaml) -> String {
    serde_yaml::to_string(value).unwrap_or_default()
}

/// A map in block style, with each list on one line.
pub(crate) fn outline(map: &Mapping, indent: usize) -> String {
    let line = |(key, value): (&Yaml, &Yaml)| {
        let value = match value {
            Yaml::Mapping(inner) if !inner.is_empty() => format!("\n{}", outline(inner, indent + 2)),
            Yaml::String(text) if !text.contains(char::is_control) => format!(" {}", block(value)),
            _ => format!(" {}\n", flow(value)),
        };
        format!("{:indent$}{}:{value}", "", flow(key))
    };
    map.iter().map(line).collect()
}

/// A value on one line, valid wherever a value can stand.
pub(crate) fn flow(value: &Yaml) -> String {
    match value {
        Yaml::Sequence(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Yaml::Mapping(entries) => {
            let entry = |(key, value)| format!("{}: {}", flow(key), flow(value));
            format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        Yaml::Tagged(unquoted) if unquoted.tag == UNQUOTED => unquoted.value.as_str().unwrap_or_default().to_owned(),
        // serde_yaml quotes for block style alone, and JSON's strings are YAML's too.
        Yaml::String(text) if text.contains(|c: char| c.is_control() || ",[]{}".contains(c)) => {
            serde_json::Value::from(text.as_str()).to_string()
        }
        scalar => block(scalar).trim_end().to_owned(),
    }
}

/// Reads YAML that is part of the program, and so needs no places.
#[cfg(feature = "adapters")]
pub(crate) fn from_text<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde_yaml::Error> {
    serde_yaml::from_str(text)
}
