//! A command as a spec names it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::engine::matcher::schema_of;
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Node};

const KEYS: [&str; 3] = ["command", "env", "dir"];

#[derive(Deserialize, JsonSchema)]
struct Written {
    /// The program and its arguments.
    #[schemars(with = "Vec<Json>")]
    command: Vec<String>,
    /// More environment variables.
    #[schemars(with = "Option<BTreeMap<String, Json>>")]
    env: Option<BTreeMap<String, String>>,
    /// The folder to run it in. Default: that of the file that names the command.
    dir: Option<String>,
}

/// The schema of a map that names a command, and has the keys of `T` beside it.
pub(crate) fn schema<T: JsonSchema>() -> Json {
    let (mut whole, own) = (schema_of::<Written>(), schema_of::<T>());
    for (key, property) in own["properties"].as_object().into_iter().flatten() {
        whole["properties"][key] = property.clone();
    }
    whole["description"] = own["description"].clone();
    whole
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    name: String,
    arguments: Vec<String>,
    env: BTreeMap<String, String>,
    folder: PathBuf,
}

impl Program {
    /// Reads a map that names a command, and its other keys as a `T`. Serde's `flatten` would lose their places.
    pub(crate) fn read<T: DeserializeOwned + JsonSchema>(node: &Node) -> Result<(Self, T), Diagnostic> {
        node.expect_entries("a map")?;
        let rest = node.keeping(|key| !KEYS.contains(&key)).parse().or_else(|error| {
            // So that a misspelt key is compared with all that are valid.
            let schema = schema::<T>();
            node.check_keys(
                schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key).collect::<Vec<_>>(),
            )?;
            Err(error)
        })?;
        Ok((Self::named_by(node)?, rest))
    }

    fn named_by(node: &Node) -> Result<Self, Diagnostic> {
        let written = node.nearest("command");
        if written.scalar().is_some() {
            let help = "no shell splits it: write the program and its arguments as `[python3, main.py]`";
            return Err(written.mismatch("a list").with_help(help));
        }
        let Written { command, env, dir } = node.keeping(|key| KEYS.contains(&key)).parse()?;
        let mut words = command.into_iter();
        let name = words.next().ok_or_else(|| written.error("the command names no program"))?;
        let origin = if dir.is_some() { node.nearest("dir") } else { written };
        let folder = std::path::absolute(origin.span.source.folder().join(dir.as_deref().unwrap_or(".")))
            .map_err(|error| origin.error(format!("cannot find the folder to run the command in: {error}")))?;
        Ok(Self { name, arguments: words.collect(), env: env.unwrap_or_default(), folder })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.components().as_path()
    }

    /// Each word of the command that may be a file in or near its folder.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let words = [&self.name].into_iter().chain(&self.arguments);
        let may_be_file = |word: &&String| {
            Path::new(word).is_relative() && word.len() < 256 && !word.is_empty() && !word.starts_with('-')
        };
        words.filter(may_be_file).map(|word| self.folder.join(word)).filter(|path| !path.is_dir()).collect()
    }

    /// The same with `<master>` replaced, and the address in `MESOS_MASTER`.
    pub(crate) fn with_master(&self, address: &str) -> Self {
        let mut program = self.clone();
        let texts = program.arguments.iter_mut().chain(program.env.values_mut());
        texts.for_each(|text| *text = with_master(text, address));
        program.env.entry("MESOS_MASTER".into()).or_insert_with(|| address.into());
        program
    }

    pub(crate) fn command(&self) -> Command {
        let path = if self.name.contains('/') { self.folder.join(&self.name) } else { PathBuf::from(&self.name) };
        let mut command = Command::new(path);
        command.args(&self.arguments).envs(&self.env).current_dir(&self.folder);
        command
    }
}

/// A map that names a command, written so that it runs in the same folder from a file anywhere.
pub(crate) fn portable(node: &Node) -> Yaml {
    let mut written = node.to_yaml_as_written();
    if let (Some(map), Ok(program)) = (written.as_mapping_mut(), Program::named_by(node)) {
        map.insert("dir".into(), program.folder().to_string_lossy().into());
    }
    written
}

pub(crate) fn with_master(text: &str, address: &str) -> String {
    text.replace("<master>", address)
}
