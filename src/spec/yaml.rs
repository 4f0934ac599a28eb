//! The YAML that schedspec writes: differences, shrunk specs and updates.

pub(crate) use serde_yaml::{Mapping, Value as Yaml};

use super::{Kind, Node};

impl Node {
    /// The node as a free-form value that is written back as it was given.
    pub(crate) fn to_yaml(&self) -> Yaml {
        match &self.kind {
            Kind::Empty => Yaml::Null,
            Kind::Plain(text) | Kind::Quoted(text) => {
                let is_exact = |value: &Yaml| value.as_f64().is_none() || !text.ends_with(".0") || value.is_f64();
                self.parse().ok().filter(is_exact).unwrap_or_else(|| text.as_str().into())
            }
            Kind::List(items) => items.iter().map(Self::to_yaml).collect(),
            Kind::Map(entries) => {
                Yaml::Mapping(entries.iter().map(|(key, value)| (key.text().into(), value.to_yaml())).collect())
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

/// A value on one line, valid wherever a value can stand.
pub(crate) fn flow(value: &Yaml) -> String {
    match value {
        Yaml::Sequence(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Yaml::Mapping(entries) => {
            let entry = |(key, value)| format!("{}: {}", flow(key), flow(value));
            format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        // serde_yaml quotes for block style alone, and JSON's strings are YAML's too.
        Yaml::String(text) if text.contains(|c: char| c.is_control() || ",[]{}".contains(c)) => {
            serde_json::Value::from(text.as_str()).to_string()
        }
        scalar => block(scalar).trim_end().to_owned(),
    }
}
