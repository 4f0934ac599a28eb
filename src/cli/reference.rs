//! `schedspec steps`: the step reference, from the definitions that the parser uses.

use std::path::PathBuf;

use serde_json::Value as Json;

use super::configured::{self, Steps};
use super::keywords::{alternatives, description, in_place, required, types};
use crate::engine::{Manual, SchedulerKind, Schedulers, StepKind, Syntax};
use crate::spec::{Diagnostic, IN_PLACE};

const INTRODUCTION: &str = "\
# Steps

`schedspec steps --markdown` writes this page from the steps' definitions, and `schedspec steps NAME` shows one step.
[language.md](language.md) says how steps are played, how values are written, and which bounds and patterns an
expected value may have. `resources…` stands for `cpus`, `mem`, `disk`, `gpus`, `ports` and `custom`, written in place.
An example that has no `scheduler` is the `steps` of a spec that begins as its section says.
";

/// The steps of one scheduler, or of all.
struct Section<'a> {
    name: &'a str,
    manual: Manual,
    steps: Vec<Syntax>,
}

fn sections<'a>(schedulers: &'a Schedulers, configured: &Steps) -> Vec<Section<'a>> {
    let section = |name, summary, steps: &[StepKind]| {
        // The examples run under the first scheduler that has these steps.
        let has_them = |kind: &&dyn SchedulerKind| kind.back_end().steps.iter().any(|own| std::ptr::eq(*own, steps));
        let example_setup = schedulers.iter().find(has_them).map_or("", |kind| kind.manual().example_setup);
        let manual = Manual { summary, example_setup, configuration: None };
        Section { name, manual, steps: steps.iter().map(StepKind::syntax).collect() }
    };
    let shared = section("Every scheduler", "Actions on the cluster, and expectations of it.", &crate::steps::SHARED);
    let back_ends = schedulers.back_ends().map(|it| section(it.title, it.summary, it.steps[1]));
    let own =
        schedulers.iter().map(|kind| Section { name: kind.name(), manual: kind.manual(), steps: configured.of(kind) });
    [shared].into_iter().chain(back_ends).chain(own).collect()
}

/// The choices that a value has, if it is one of a few words.
fn choices(schema: &Json) -> String {
    let each = alternatives(schema).into_iter().flat_map(|it| [it].into_iter().chain(alternatives(&it["items"])));
    let words = each.flat_map(|it| it["enum"].as_array().into_iter().flatten().chain(it.get("const")));
    let words: Vec<_> = words.filter_map(Json::as_str).map(|word| format!("`{word}`")).collect();
    if words.is_empty() { String::new() } else { format!("Values: {}.", words.join(", ")) }
}

/// Each key of a map with what it means, then the keys below it.
fn keys(schema: &Json, path: &str, rows: &mut Vec<(String, String)>) {
    for schema in alternatives(schema) {
        let properties = schema["properties"].as_object().into_iter().flatten();
        let is_form = |name: &str| matches!(name, "min" | "max" | "in_order" | "contains");
        let mut properties: Vec<_> =
            properties.filter(|(name, it)| !is_form(name) || it.get("description").is_some()).collect();
        let has_all_resources = crate::model::Resources::KEYS.iter().all(|key| schema["properties"].get(key).is_some());
        if has_all_resources {
            properties.retain(|(name, _)| !crate::model::Resources::KEYS.contains(&name.as_str()));
        }
        properties.sort_by_key(|(name, _)| !required(schema).contains(&name.as_str()));
        // A value that is nothing but resources needs no row below its own.
        if has_all_resources && (!properties.is_empty() || path.is_empty()) {
            rows.push((format!("{path}resources…"), "Each one given is checked.".into()));
        }
        for (name, property) in properties {
            if name == IN_PLACE && in_place(schema).is_some() {
                rows.push((format!("{path}resources…"), description(property)));
                continue;
            }
            let need = if required(schema).contains(&name.as_str()) { "Required." } else { "" };
            let meaning = [need, &description(property).replace("\n\n", " "), &choices(property)].join(" ");
            rows.push((format!("{path}{name}"), meaning.trim().to_owned()));
            keys(property, &format!("{path}{name}."), rows);
        }
        if schema["additionalProperties"].is_object() {
            keys(&schema["additionalProperties"], &format!("{path}NAME."), rows);
        } else if types(schema).contains(&"array") {
            keys(&schema["items"], path, rows);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Markdown,
    Plain,
}

impl Style {
    fn table(self, schema: &Json) -> String {
        let mut rows = Vec::new();
        keys(schema, "", &mut rows);
        let mut seen = foldhash::HashSet::default();
        rows.retain(|(key, _)| seen.insert(key.clone()));
        // Keys that explain themselves share a row.
        let joint = if self == Self::Markdown { "`, `" } else { ", " };
        rows.dedup_by(|(key, meaning), (keys, none)| {
            let is_alike = meaning.is_empty() && none.is_empty();
            keys.extend([joint, key].into_iter().filter(|_| is_alike));
            is_alike
        });
        let width = rows
            .iter()
            .filter(|(_, meaning)| !meaning.is_empty())
            .map(|(key, _)| key.chars().count())
            .max()
            .unwrap_or(0);
        let row = |(key, meaning): &(String, String)| match self {
            Self::Markdown => format!("| `{key}` | {} |\n", meaning.replace('|', "\\|")),
            Self::Plain => format!("  {key:width$}  {meaning}").trim_end().to_owned() + "\n",
        };
        let head = if self == Self::Markdown && !rows.is_empty() { "| Key | Meaning |\n|---|---|\n" } else { "" };
        head.to_owned() + &rows.iter().map(row).collect::<String>()
    }

    fn code(self, yaml: &str) -> String {
        match (self, yaml.trim_matches('\n')) {
            (_, "") => String::new(),
            (Self::Markdown, yaml) => format!("```yaml\n{yaml}\n```"),
            (Self::Plain, yaml) => yaml.lines().map(|line| format!("    {line}\n")).collect(),
        }
    }

    fn step(self, title: String, step: &Syntax) -> String {
        let short = step.short.as_ref().map(|key| format!("`{}: X` is short for `{0}: {{{key}: X}}`.", step.name));
        let (short, values) = (short.unwrap_or_default(), choices(&step.schema));
        paragraphs([title, description(&step.schema), values, self.table(&step.schema), short, self.code(step.example)])
    }

    fn scheduler(self, title: String, manual: Manual) -> String {
        let table = manual.configuration.map(|schema| self.table(&schema())).unwrap_or_default();
        paragraphs([title, manual.summary.to_owned(), table, self.code(manual.example_setup)])
    }
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).map(|it| it.trim_end().to_owned()).collect();
    parts.join("\n\n") + "\n"
}

pub(super) fn markdown(schedulers: &Schedulers) -> String {
    let (mut contents, mut parts) = ("| Scheduler | Steps |\n|---|---|\n".to_owned(), Vec::new());
    // A step that reads the same in two sections stands once. Headings that repeat are numbered in their anchors.
    let (mut anchors, mut headings) = (foldhash::HashMap::default(), foldhash::HashMap::<_, usize>::default());
    for Section { name, manual, steps } in sections(schedulers, &Steps::default()) {
        parts.push(Style::Markdown.scheduler(format!("## {name}"), manual));
        let link = |step: &Syntax| {
            let anchor =
                anchors.entry(Style::Markdown.step(format!("### {}", step.name), step)).or_insert_with_key(|text| {
                    parts.push(text.clone());
                    match *headings.entry(step.name.clone()).and_modify(|earlier| *earlier += 1).or_default() {
                        0 => step.name.to_string(),
                        earlier => format!("{}-{earlier}", step.name),
                    }
                });
            format!("[`{}`](#{anchor})", step.name)
        };
        let links: Vec<_> = steps.iter().map(link).collect();
        contents += &format!("| [{name}](#{}) | {} |\n", name.to_lowercase().replace(' ', "-"), links.join(", "));
    }
    parts.splice(..0, [INTRODUCTION.to_owned(), contents]);
    paragraphs(parts)
}

/// A line for each step, or all about the step or scheduler of one name.
pub(super) fn plain(schedulers: &Schedulers, name: Option<&str>, paths: Vec<PathBuf>) -> Result<String, Diagnostic> {
    let configured = if name.is_some_and(|name| schedulers.back_ends().any(|it| it.step(name).is_some())) {
        Steps::default()
    } else {
        configured::steps(schedulers, paths)?
    };
    let sections = sections(schedulers, &configured);
    let steps = || sections.iter().flat_map(|section| section.steps.iter().map(move |step| (section.name, step)));
    let width = steps().map(|(_, step)| step.name.len()).max().unwrap_or(0);
    let list = |section: &Section| -> String {
        let line = |step: &Syntax| {
            let text = description(&step.schema);
            let first = text.lines().next().and_then(|line| line.split_inclusive(". ").next()).unwrap_or_default();
            format!("  {:width$}  {}", step.name, first).trim_end().to_owned() + "\n"
        };
        section.steps.iter().map(line).collect()
    };
    let Some(name) = name else {
        let section = |it: &Section| format!("{}: {}\n{}", it.name, it.manual.summary, list(it));
        let hint = "`steps NAME` explains a step or a scheduler.".to_owned();
        return Ok(paragraphs(sections.iter().map(section).chain([hint])));
    };
    let named = steps().filter(|(_, step)| step.name == name);
    let mut found: Vec<_> = named.map(|(of, step)| Style::Plain.step(format!("{name} ({of})"), step)).collect();
    for section in sections.iter().filter(|section| section.name == name) {
        found.extend([Style::Plain.scheduler(name.to_owned(), section.manual), list(section)]);
    }
    if found.is_empty() {
        let known = steps().map(|(_, step)| step.name.as_str()).chain(schedulers.iter().map(|kind| kind.name()));
        let open = schedulers.iter().filter(|kind| kind.has_open_steps());
        return Err(open.fold(Diagnostic::unknown("step", name, known), |error, kind| {
            error.with_note(format!(
                "a `{}` scheduler has the steps under `declares` in its configuration: \
                 `steps {name} PATH` reads the specs in PATH, by default `specs`",
                kind.name()
            ))
        }));
    }
    Ok(paragraphs(found))
}
