//! `schedspec schema`: the JSON Schema of a spec file, from the definitions that the parser uses.

mod loosen;

use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::{Map, Value as Json, json};

use super::configured::{self, Steps};
use super::keywords::{description, required, types};
use crate::engine::matcher::schema_of;
use crate::engine::{BackEnd, ClusterSpec, Invariant, Schedulers, StepKind, Syntax};
use crate::spec::{Diagnostic, KEYS};
use loosen::{Loosener, PARAMETER, STEP};

/// The schema, with the steps that the configurations in these specs declare.
pub(super) fn for_specs(schedulers: &Schedulers, paths: Vec<PathBuf>) -> Result<String, Diagnostic> {
    Ok(format!("{:#}\n", schema(schedulers, &configured::steps(schedulers, paths)?)))
}

fn schema(schedulers: &Schedulers, configured: &Steps) -> Json {
    let mut loosener = Loosener::default();
    let declared = schedulers.iter().flat_map(|kind| configured.of(kind));
    let step =
        step(schedulers.back_ends().flat_map(BackEnd::steps).map(StepKind::syntax).chain(declared), &mut loosener);
    let property = |key: &str| (key.to_owned(), top_level(key, schedulers, &mut loosener));
    let properties: Map<_, _> = KEYS.into_iter().map(property).collect();
    loosener.definitions.insert("step".into(), step);
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "schedspec spec",
        "description": "What happens to a scheduler, and what it must do about it.",
        "type": "object",
        "properties": properties,
        "additionalProperties": false,
        "definitions": loosener.definitions,
    })
}

fn top_level(key: &str, schedulers: &Schedulers, loosener: &mut Loosener) -> Json {
    let text = json!({"type": ["string", "null"]});
    let one_or_many = |one: Json| json!({"anyOf": [{"type": "array", "items": one}, one]});
    let (description, mut schema) = match key {
        "name" => ("The spec's name in reports. Default: the file's.", text),
        "description" => ("Anything more to say of it.", text),
        "tags" => ("Words that `--tag` selects by.", one_or_many(text)),
        "scheduler" => return scheduler(schedulers, loosener),
        "cluster" => ("The cluster that the spec starts with.", schema_of::<ClusterSpec>()),
        "steps" => {
            ("What happens, and what is expected.", json!({"type": "array", "minItems": 1, "items": {"$ref": STEP}}))
        }
        "extends" => ("A fragment that supplies defaults for the other keys.", text),
        "matrix" => (
            "Parameters, each with a list of values. Every combination runs.",
            json!({"type": "object", "additionalProperties": {"type": "array", "minItems": 1}}),
        ),
        "cases" => (
            "Maps of parameters, each of which runs.",
            json!({"type": "array", "minItems": 1, "items": {"type": "object", "additionalProperties": true}}),
        ),
        "strict" => {
            ("Fails a launch, kill, reservation or release that no expectation covers.", json!({"type": "boolean"}))
        }
        "allow" => ("Invariants that this spec waives.", one_or_many(schema_of::<Invariant>())),
        "skip" => ("The reason why the spec is not run.", text),
        "known_failure" => ("The reason why the spec fails. It must then fail, which does not fail the run.", text),
        "explore" => return loosener.root(key, &crate::play::exploration_schema(), true),
        "clock" => ("Lets a spec move time under a Mesos framework.", json!({"enum": ["master_only"]})),
        _ => return true.into(),
    };
    schema["description"] = description.into();
    loosener.root(key, &schema, true)
}

/// A bare name, or a map with one of these keys.
fn one_of(mut bare: Vec<Json>, keys: Map<String, Json>) -> Json {
    bare.push(json!({"type": "string", "pattern": PARAMETER}));
    json!({
        "type": ["object", "string"],
        "minProperties": 1,
        "maxProperties": 1,
        "properties": keys,
        "patternProperties": {PARAMETER: true},
        "additionalProperties": false,
        "anyOf": [{"type": "object"}, {"anyOf": bare}],
    })
}

fn scheduler(schedulers: &Schedulers, loosener: &mut Loosener) -> Json {
    let (mut bare, mut keys) = (Vec::new(), Map::new());
    for kind in schedulers.iter() {
        let (name, manual) = (kind.name(), kind.manual());
        let mut schema = manual.configuration.map_or(json!({}), |schema| as_map(schema()));
        if schema.get("properties").is_some() {
            let description = "A YAML or JSON file to read the configuration from. Other keys go over the file's.";
            schema["properties"]["from"] = json!({"type": "string", "description": description});
        }
        schema["description"] = manual.summary.into();
        bare.push(json!({"const": name, "description": manual.summary}));
        keys.insert(name.into(), loosener.root(&format!("scheduler-{name}"), &schema, true));
    }
    let mut schema = one_of(bare, keys);
    schema["description"] = "The scheduler's name over its configuration, or the bare name.".into();
    schema
}

/// A type with no fields is written as `{}`.
fn as_map(mut schema: Json) -> Json {
    if types(&schema) == ["null"] {
        schema["type"] = json!(["object", "null"]);
    }
    schema
}

fn step(all: impl Iterator<Item = Syntax>, loosener: &mut Loosener) -> Json {
    // Schedulers may each mean their own by one name.
    let mut by_name = IndexMap::<_, Vec<Syntax>>::new();
    for syntax in all {
        let known = by_name.entry(syntax.name.clone()).or_default();
        if !known.iter().any(|other| other.schema == syntax.schema && other.short == syntax.short) {
            known.push(syntax);
        }
    }
    let (mut bare, mut keys) = (Vec::new(), Map::new());
    for (name, meanings) in by_name {
        let description = description(&meanings[0].schema);
        if meanings.iter().any(|syntax| may_be_bare(&syntax.schema)) {
            bare.push(json!({"const": name, "description": description}));
        }
        let mut forms = Vec::new();
        for (at, Syntax { schema, short, .. }) in meanings.into_iter().enumerate() {
            let long = loosener.root(&format!("{name}-{at}"), &as_map(schema), false);
            let short = short.and_then(|key| long["properties"].get(key.as_str()).cloned());
            forms.extend([long].into_iter().chain(short));
        }
        keys.insert(name.into(), json!({"description": description, "anyOf": forms}));
    }
    one_of(bare, keys)
}

fn may_be_bare(schema: &Json) -> bool {
    let takes_a_map = types(schema).iter().any(|kind| matches!(*kind, "object" | "null"));
    let takes_anything =
        schema.as_object().is_some_and(|it| it.keys().all(|key| key == "description" || key == "title"));
    takes_anything || takes_a_map && required(schema).is_empty() && schema.get("minProperties").is_none()
}
