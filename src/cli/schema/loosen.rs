//! From the schema of a Rust type to the schema of how a spec writes it.

use serde_json::{Map, Value as Json, json};

use crate::cli::keywords::{in_place, required, types, unwrapped};

/// Text with a parameter in it.
pub(super) const PARAMETER: &str = "<[^<> ]+>";
pub(super) const STEP: &str = "#/definitions/step";
const LONGEST_IN_PLACE: usize = 40;

/// Collects definitions. Those of recursive types get a prefix, since each root schema has names of its own.
#[derive(Default)]
pub(super) struct Loosener {
    pub definitions: Map<String, Json>,
    parts: indexmap::IndexSet<String>,
    prefix: String,
    /// Whether a fragment or a deployed file may supply what is missing.
    is_partial: bool,
    refers_to_root: bool,
}

impl Loosener {
    pub(super) fn root(&mut self, name: &str, schema: &Json, is_partial: bool) -> Json {
        self.prefix = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        self.is_partial = is_partial;
        for (name, definition) in schema["definitions"].as_object().into_iter().flatten() {
            let definition = self.loosen(definition);
            self.definitions.insert(format!("{}.{name}", self.prefix), definition);
        }
        let loose = self.loosen(schema);
        if std::mem::take(&mut self.refers_to_root) {
            self.definitions.insert(format!("{}.", self.prefix), loose.clone());
        }
        loose
    }

    /// A schema within another. All but the smallest are defined once, since resources and bounds recur everywhere.
    fn part(&mut self, schema: &Json) -> Json {
        let mut loose = self.loosen(schema);
        let description = loose.as_object_mut().and_then(|keywords| keywords.remove("description"));
        let text = loose.to_string();
        if text.len() > LONGEST_IN_PLACE {
            let name = format!("part-{}", self.parts.insert_full(text).0);
            let reference = json!({"$ref": format!("#/definitions/{name}")});
            self.definitions.insert(name, std::mem::replace(&mut loose, reference));
        }
        description.into_iter().for_each(|text| loose["description"] = text);
        loose
    }

    fn loosen(&mut self, schema: &Json) -> Json {
        let Some(keywords) = schema.as_object() else { return schema.clone() };
        let mut loose = json!({});
        for (key, value) in keywords {
            let key = if key == "oneOf" { "anyOf" } else { key };
            loose[key] = match (key, value) {
                ("anyOf" | "allOf" | "items", Json::Array(parts)) => parts.iter().map(|it| self.part(it)).collect(),
                ("items" | "additionalProperties", _) => self.part(value),
                ("properties" | "patternProperties", Json::Object(parts)) => {
                    parts.iter().map(|(name, part)| (name.clone(), self.part(part))).collect()
                }
                ("$ref", Json::String(target)) if target != STEP => {
                    self.refers_to_root |= target == "#";
                    format!("#/definitions/{}.{}", self.prefix, target.strip_prefix("#/definitions/").unwrap_or(""))
                        .into()
                }
                ("description", Json::String(text)) => unwrapped(text).into(),
                ("format" | "title" | "default" | "definitions" | "required" | "pattern", _) | (_, Json::Null) => {
                    continue;
                }
                _ => value.clone(),
            };
        }
        if schema.get("properties").is_some() || types(schema).contains(&"object") {
            self.loosen_object(schema, &mut loose);
        }
        loosen_scalar(schema, loose)
    }

    fn loosen_object(&mut self, schema: &Json, loose: &mut Json) {
        for (name, resource) in in_place(schema).and_then(|it| it["properties"].as_object()).into_iter().flatten() {
            if loose["properties"].get(name).is_none() {
                loose["properties"][name] = self.part(resource);
            }
        }
        if schema.get("additionalProperties").is_none() {
            loose["additionalProperties"] = false.into();
        }
        if loose["additionalProperties"] == false {
            loose["patternProperties"][PARAMETER] = true.into();
        }
        if !self.is_partial && !required(schema).is_empty() {
            // A key that is a parameter may stand for any of them.
            loose["if"] = json!({"propertyNames": {"not": {"pattern": PARAMETER}}});
            loose["then"] = json!({"required": required(schema)});
        }
    }
}

fn any_case(word: &str) -> String {
    let letter = |c: char| match c {
        'a'..='z' | 'A'..='Z' => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        _ if "\\^$.|?*+()[]{}/".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    word.chars().map(letter).collect()
}

/// Lets a parameter stand for any value, a name look like a number, and a choice be in any letter case.
fn loosen_scalar(schema: &Json, mut loose: Json) -> Json {
    let choices: Vec<_> = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const")).collect();
    let mut kinds = types(schema);
    if choices.iter().any(|choice| choice.is_string()) {
        let words: Vec<_> = choices.iter().filter_map(|choice| choice.as_str()).map(any_case).collect();
        let prefix =
            if words.contains(&any_case("running")) { format!("({})?", any_case("task_")) } else { String::new() };
        let pattern = format!("^{prefix}({})$|{PARAMETER}", words.join("|"));
        let mut either = json!({"anyOf": [{"enum": choices}, {"type": "string", "pattern": pattern}]});
        loose.get("description").into_iter().for_each(|text| either["description"] = text.clone());
        return either;
    } else if kinds == ["string"] || kinds == ["string", "null"] {
        kinds.extend(["number", "boolean"]);
    } else if !kinds.is_empty() && !kinds.contains(&"string") {
        kinds.push("string");
        loose["pattern"] = PARAMETER.into();
    }
    if !kinds.is_empty() {
        loose["type"] = kinds.into();
    }
    loose
}
