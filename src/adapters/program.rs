//! A command as a spec names it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::model::Labels;
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Node};

#[derive(Clone, Debug)]
pub(super) struct Program {
    name: String,
    arguments: Vec<String>,
    env: BTreeMap<String, String>,
    folder: PathBuf,
}

impl Program {
    /// Reads the keys `command`, `env` and `dir` of a map.
    pub(super) fn named_by(node: &Node) -> Result<Self, Diagnostic> {
        let command = node.nearest("command");
        let words = command.parse::<Vec<String>>().map_err(|error| match command.scalar() {
            Some(_) => {
                error.with_help("no shell splits it: write the program and its arguments as `[python3, main.py]`")
            }
            None => error,
        })?;
        let Some((name, arguments)) = words.split_first() else {
            return Err(command.error("the command names no program"));
        };
        let env: Labels = node.get("env").map(Node::parse).transpose()?.unwrap_or_default();
        let env = env.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Ok(Self { name: name.clone(), arguments: arguments.to_vec(), env, folder: folder(node)? })
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.components().as_path()
    }

    /// Each word of the command that may be a file in or near its folder.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        let words = [&self.name].into_iter().chain(&self.arguments);
        let may_be_file = |word: &&String| {
            Path::new(word).is_relative() && word.len() < 256 && !word.is_empty() && !word.starts_with('-')
        };
        words.filter(may_be_file).map(|word| self.folder.join(word)).filter(|path| !path.is_dir()).collect()
    }

    /// The same with `<master>` replaced, and the address in `MESOS_MASTER`.
    pub(super) fn with_master(&self, address: &str) -> Self {
        let mut program = self.clone();
        let texts = program.arguments.iter_mut().chain(program.env.values_mut());
        texts.for_each(|text| *text = with_master(text, address));
        program.env.entry("MESOS_MASTER".into()).or_insert_with(|| address.into());
        program
    }

    pub(super) fn command(&self) -> Command {
        let path = if self.name.contains('/') { self.folder.join(&self.name) } else { PathBuf::from(&self.name) };
        let mut command = Command::new(path);
        command.args(&self.arguments).envs(&self.env).current_dir(&self.folder);
        command
    }
}

fn folder(node: &Node) -> Result<PathBuf, Diagnostic> {
    let dir = node.get("dir").map(Node::parse::<Option<String>>).transpose()?.flatten();
    let named_by = node.nearest(if dir.is_some() { "dir" } else { "command" });
    std::path::absolute(named_by.span.source.folder().join(dir.as_deref().unwrap_or(".")))
        .map_err(|error| named_by.error(format!("cannot find the folder to run the command in: {error}")))
}

/// A map that names a command, written so that it runs in the same folder from a file anywhere.
pub(super) fn portable(node: &Node) -> Yaml {
    let mut written = node.to_yaml();
    if let (Some(map), Ok(folder)) = (written.as_mapping_mut(), folder(node)) {
        map.insert("dir".into(), folder.components().as_path().to_string_lossy().into());
    }
    written
}

pub(super) fn with_master(text: &str, address: &str) -> String {
    text.replace("<master>", address)
}
