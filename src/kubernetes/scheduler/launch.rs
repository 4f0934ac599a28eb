//! The command and the configuration that a scheduler starts with, made safe and repeatable.

use std::io;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value as Json, json};

use crate::adapters::program::{self, Program};
use crate::kubernetes::objects::admission::DEFAULT_SCHEDULER;
use crate::kubernetes::objects::{Fields, merge};
use crate::model::Name;
use crate::spec::yaml::Yaml;
use crate::spec::{Diagnostic, Files, Node, path_named_by};

const KIND: &str = "KubeSchedulerConfiguration";
/// The keys of a configuration that get the same value whatever a file says.
const SET_HERE: [&str; 7] = [
    "apiVersion",
    "kind",
    "clientConnection",
    "leaderElection",
    "parallelism",
    "podInitialBackoffSeconds",
    "podMaxBackoffSeconds",
];
const MOST_SEEDS: usize = 1000;
/// With this gate on, a pod would leave its back-off whenever the scheduler is idle. It exists from 1.33.
pub(super) const BACKOFF_GATE: &str = "SchedulerPopFromBackoffQ";

/// Every key is optional, and `command` is `[kube-scheduler]` unless given.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the configuration is read from the node")]
struct Written {
    /// A KubeSchedulerConfiguration: a file, or written in place.
    #[schemars(with = "Option<Json>")]
    config: Option<IgnoredAny>,
    /// The case must pass under so many ways of breaking ties. Default: 3.
    seeds: Option<usize>,
}

pub(crate) struct Launch {
    pub(super) program: Program,
    configuration: Json,
    pub profiles: Vec<Name>,
    pub seeds: usize,
    pub files: Vec<PathBuf>,
    /// Equal for two that start the same process.
    pub(super) identity: String,
}

fn is_loopback(url: &str) -> bool {
    let Ok(url) = url.parse::<hyper::Uri>() else { return false };
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Refuses what would lead the scheduler off this machine. Kubernetes reads some keys in any case.
fn check_addresses(key: &str, node: &Node) -> Result<(), Diagnostic> {
    let (text, key) = (node.text(), key.to_lowercase());
    if !text.is_empty() && !node.is_null() && key.contains("kubeconfig") {
        return Err(node.error("a plugin's own kubeconfig could reach a real cluster").with_help("leave it out"));
    }
    let is_address = text.contains("://") || ["urlprefix", "address", "endpoint"].iter().any(|it| key.ends_with(it));
    if is_address && !text.is_empty() && !node.is_null() && !is_loopback(text) {
        let error = node.error(format!("the scheduler would call `{text}`, which is not on loopback"));
        return Err(error.with_help("run that service on 127.0.0.1 for the test, or leave it out"));
    }
    node.items().unwrap_or_default().iter().try_for_each(|item| check_addresses(&key, item))?;
    node.entries().unwrap_or_default().iter().try_for_each(|(key, value)| check_addresses(key.text(), value))
}

/// The KubeSchedulerConfiguration, from its file if it has one.
fn configuration(node: &Node, files: &Files) -> Result<Node, Diagnostic> {
    let is_editable = |keys: &[&str]| keys.first().is_some_and(|key| !SET_HERE.contains(key));
    let given = match node.get("config").filter(|it| !it.is_null()) {
        Some(file) if file.scalar().is_some() => files.deployed(&files.open(file)?.root, "", is_editable),
        Some(written) => written.clone(),
        None => node.with_entries([]),
    };
    given.expect_entries("a KubeSchedulerConfiguration")?;
    match given.get("kind").filter(|kind| kind.text() != KIND) {
        Some(kind) => Err(kind.mismatch(format_args!("`{KIND}`"))),
        None => Ok(given.keeping(|key| !matches!(key, "clientConnection" | "leaderElection"))),
    }
}

impl Launch {
    pub(crate) fn schema() -> Json {
        let mut schema = program::schema::<Written>();
        schema.remove("required");
        schema
    }

    pub(crate) fn read(node: &Node, files: &Files) -> Result<Self, Diagnostic> {
        let default = (node.with_text("command"), node.with_items([node.with_text("kube-scheduler")]));
        let entries = node.expect_entries("a map")?.iter().cloned();
        let node = node.with_entries(entries.chain(node.get("command").is_none().then_some(default)));
        let (program, Written { seeds, .. }) = Program::read(&node)?;
        let seeds = seeds.unwrap_or(3);
        if !(1..=MOST_SEEDS).contains(&seeds) {
            return Err(node.nearest("seeds").error("`seeds` is from 1 to the limit of 1,000"));
        }
        for word in node.nearest("command").one_or_many() {
            let flag = word.text().strip_prefix("--").and_then(|it| it.split('=').next()).unwrap_or_default();
            if flag.contains("kubeconfig") || matches!(flag, "master" | "config") {
                let error = word.error(format!("schedspec sets `--{flag}` itself, so that no real cluster is reached"));
                return Err(error.with_help("leave it out; a configuration goes under `config`"));
            }
        }
        let given = configuration(&node, files)?;
        check_addresses("", &given)?;
        let mut configuration =
            serde_json::to_value(given.to_yaml()).map_err(|error| given.error(error.to_string()))?;
        configuration.or_set("apiVersion", "kubescheduler.config.k8s.io/v1");
        let name = |profile: &Json| Name::from(profile["schedulerName"].as_str().unwrap_or(DEFAULT_SCHEDULER));
        let mut profiles: Vec<_> = configuration["profiles"].items().iter().map(name).collect();
        profiles.extend(profiles.is_empty().then(|| DEFAULT_SCHEDULER.into()));
        let file =
            node.get("config").filter(|it| it.scalar().is_some() && !it.is_null()).map(path_named_by).transpose()?;
        let files = program.files().into_iter().chain(file).collect();
        Ok(Self { identity: format!("{program:?}{configuration}"), program, configuration, profiles, seeds, files })
    }

    pub(crate) fn portable(node: &Node) -> Yaml {
        let mut written =
            if node.get("command").is_some() { program::portable(node) } else { node.to_yaml_as_written() };
        if let (Some(file), Ok(read)) = (written.get_mut("config"), configuration(node, &Files::default())) {
            *file = read.to_yaml_as_written();
        }
        written
    }

    /// Writes its files into a folder, and gives the command that uses them.
    pub(super) fn command(&self, folder: &Path, port: u16, has_backoff_gate: bool) -> io::Result<Command> {
        let (kubeconfig, file) = (folder.join("kubeconfig"), folder.join("config.json"));
        let cluster = json!({"name": "mock", "cluster": {"server": format!("http://127.0.0.1:{port}")}});
        let context = json!({"name": "mock", "context": {"cluster": "mock"}});
        let contents = json!({"apiVersion": "v1", "kind": "Config", "clusters": [cluster], "contexts": [context], "current-context": "mock"});
        std::fs::write(&kubeconfig, contents.to_string())?;
        let (mut configuration, format) = (self.configuration.clone(), "application/json");
        let overlay = json!({
            "kind": KIND,
            "clientConnection": {"kubeconfig": kubeconfig.to_string_lossy(), "contentType": format, "acceptContentTypes": format, "qps": -1},
            "leaderElection": {"leaderElect": false},
            // Its random choices repeat only if they are made in one order.
            "parallelism": 1,
            // A pod that is woken then waits until it is handed over again, in its turn.
            "podInitialBackoffSeconds": 86400,
            "podMaxBackoffSeconds": 86400,
        });
        merge(&mut configuration, &overlay);
        std::fs::write(&file, configuration.to_string())?;

        let mut command = self.program.command();
        let given = command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        let leads_elsewhere =
            |name: &str| name.starts_with("KUBECONFIG") || name.starts_with("KUBERNETES_") || name.ends_with("_PROXY");
        let given: Vec<_> =
            given.filter(|(name, _)| !leads_elsewhere(&name.to_string_lossy().to_uppercase())).collect();
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).envs(given);
        command.env("GODEBUG", "randautoseed=0").env("HOME", folder).env("KUBECONFIG", kubeconfig);
        command.arg("--config").arg(file).args(["--secure-port=0", "--leader-elect=false", "--logging-format=text"]);
        command.arg("--vmodule=scheduling_queue=5,active_queue=5,backoff_queue=5,schedule_one=3");
        command.args(has_backoff_gate.then(|| format!("--feature-gates={BACKOFF_GATE}=false")));
        Ok(command)
    }
}

#[cfg(test)]
mod tests {
    use super::is_loopback;

    #[test]
    fn only_this_machine_is_loopback() {
        for url in ["http://127.0.0.1:8888/x", "https://localhost", "http://[::1]:1", "127.0.0.2:80"] {
            assert!(is_loopback(url), "{url}");
        }
        for url in ["http://127.0.0.1.example", "http://localhost@a.example", "http://192.0.2.1", "/x", "a b"] {
            assert!(!is_loopback(url), "{url}");
        }
    }
}
