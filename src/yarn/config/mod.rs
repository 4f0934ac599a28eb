//! What a spec says of the scheduler: the files, the keys that go over them, and where Hadoop is.

mod edits;
mod formats;
mod keys;
mod review;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

pub(super) use edits::edit;
pub(super) use formats::Source;
pub(super) use review::{Given, review};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value as Json, json};

use crate::engine::NameList;
use crate::engine::matcher::schema_of;
use crate::model::{Name, Period};
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Editor, Files, Node, path_named_by};

/// What every key of the CapacityScheduler begins with.
pub(super) const PREFIX: &str = "yarn.scheduler.capacity.";
pub(super) const ROOT_QUEUES: &str = "yarn.scheduler.capacity.root.queues";

pub(super) type Settings = BTreeMap<String, String>;

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the paths and the keys are read from the node, which has their places")]
struct Written {
    /// Configuration files in order, or their folder.
    config: Option<NameList>,
    /// Hadoop's keys, with values that go over those of the files.
    #[schemars(with = "Option<BTreeMap<String, Json>>")]
    set: Option<IgnoredAny>,
    /// Hadoop's jars, or folders of them. Default: `SCHEDSPEC_YARN_CLASSPATH`, else what `hadoop classpath` prints, else
    /// `target/dependency`.
    classpath: Option<NameList>,
    /// The labels whose idle agents also take tasks that name no label.
    #[serde(default)]
    non_exclusive_labels: Vec<Name>,
    /// How much real time Hadoop may take to answer. Default: 1m.
    timeout: Option<Period>,
}

/// Files in order, and the keys that go over them.
#[derive(Clone, Default)]
pub(super) struct Layers {
    pub sources: Vec<Source>,
    pub set: Vec<(Node, Name)>,
    /// What steps such as `set_entitlement` have changed since.
    pub edits: Settings,
}

impl Layers {
    /// Reads the keys `config` and `set`.
    pub(super) fn read(node: &Node) -> Result<Self, Diagnostic> {
        let mut layers = Self::default();
        for path in node.get("config").into_iter().flat_map(Node::one_or_many) {
            layers.sources.extend(formats::sources(path)?);
        }
        for (key, value) in node.get("set").map_or(Ok(&[][..]), |set| set.expect_entries("a map of Hadoop's keys"))? {
            let help = "Hadoop's values are text: put one such as `[memory=4096,vcores=4]` in quotes";
            let text = value.expect_scalar("a single value").map_err(|error| error.with_help(help))?;
            review::check_can_be_set(key)?;
            layers.set.push((key.clone(), text.clone()));
        }
        match layers.sources.is_empty() && layers.set.is_empty() {
            true => Err(node
                .error("the configuration is missing")
                .with_help("name your capacity-scheduler.xml under `config`")),
            false => Ok(layers),
        }
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.sources.iter().map(|source| source.path.clone()).collect()
    }

    /// The arguments of the bridge's `read`.
    pub(super) fn to_json(&self) -> Json {
        let edits = self.edits.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let set: Json = self.set.iter().map(|(key, value)| (key.text(), value.as_str())).chain(edits).collect();
        json!({"sources": self.sources.iter().map(Source::to_json).collect::<Json>(), "set": set})
    }
}

pub(super) struct Config {
    pub layers: Layers,
    pub classpath: Vec<PathBuf>,
    pub non_exclusive_labels: Vec<Name>,
    pub timeout: Duration,
    pub editor: Option<std::sync::Arc<Editor>>,
}

impl Config {
    pub(super) fn schema() -> Json {
        schema_of::<Written>()
    }

    pub(super) fn read(node: &Node, files: &Files) -> Result<Self, Diagnostic> {
        let Written { non_exclusive_labels, timeout, .. } = node.parse()?;
        let classpath = node
            .get("classpath")
            .into_iter()
            .flat_map(Node::one_or_many)
            .map(path_named_by)
            .collect::<Result<_, _>>()?;
        let timeout = timeout.unwrap_or(Period::seconds(60)).0;
        Ok(Self { layers: Layers::read(node)?, classpath, non_exclusive_labels, timeout, editor: files.editor.clone() })
    }
}

pub(super) fn with_absolute_paths(node: &Node) -> Yaml {
    let absolute =
        |path: &Node| Some(Yaml::from(std::path::absolute(path_named_by(path).ok()?).ok()?.to_string_lossy()));
    let mut written = node.to_yaml_as_written();
    for (key, paths) in ["config", "classpath"].into_iter().filter_map(|key| Some((key, node.get(key)?))) {
        written[key] = paths.one_or_many().iter().filter_map(absolute).collect();
    }
    written
}
