//! `schedspec init`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value as Json;

use super::arguments::InitArguments;
use crate::engine::Schedulers;
use crate::spec::Diagnostic;

const SCHEMA: &str = "schedspec.schema.json";
const MANIFEST: &str = "Cargo.toml";

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Template {
    /// The built-in scheduler with queues.
    #[default]
    Capacity,
    /// The built-in scheduler of long-running pods.
    Service,
    /// Your own scheduler, as a Rust crate.
    Rust,
    /// Your own scheduler in any language, here Python.
    Process,
    /// Your own framework on the Mesos HTTP API, here in Python.
    Mesos,
    /// Your manifests and your scheduler configuration, on a real kube-scheduler.
    #[cfg(feature = "kubernetes")]
    Kubernetes,
    /// Your capacity-scheduler.xml, on Hadoop's own scheduler.
    #[cfg(feature = "yarn")]
    Yarn,
}

macro_rules! example {
    ($folder:literal, $path:literal) => {
        ($path, include_str!(concat!("../../examples/", $folder, "/", $path)))
    };
}

impl Template {
    fn files(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Capacity => &[("specs/reservation.yaml", include_str!("templates/capacity.yaml"))],
            Self::Service => &[("specs/recovery.yaml", include_str!("templates/service.yaml"))],
            Self::Rust => &[
                (MANIFEST, include_str!("templates/manifest.toml")),
                ("src/lib.rs", include_str!("../../examples/first_fit/scheduler.rs")),
                ("src/main.rs", include_str!("templates/command.rs")),
                ("tests/specs.rs", include_str!("templates/harness.rs")),
                example!("first_fit", "specs/_setup.yaml"),
                example!("first_fit", "specs/placement.yaml"),
            ],
            Self::Process => &[
                example!("python", "scheduler.py"),
                example!("python", "specs/_setup.yaml"),
                example!("python", "specs/waiting.yaml"),
            ],
            Self::Mesos => &[
                example!("mesos", "framework.py"),
                example!("mesos", "specs/_setup.yaml"),
                example!("mesos", "specs/lifecycle.yaml"),
            ],
            #[cfg(feature = "kubernetes")]
            Self::Kubernetes => &[
                example!("kubernetes", "deploy/web.yaml"),
                example!("kubernetes", "deploy/scheduler.yaml"),
                example!("kubernetes", "specs/_cluster.yaml"),
                example!("kubernetes", "specs/availability.yaml"),
                example!("kubernetes", "specs/packing.yaml"),
            ],
            #[cfg(feature = "yarn")]
            Self::Yarn => &[
                example!("queue_gate", "pom.xml"),
                example!("queue_gate", "conf/capacity-scheduler.xml"),
                example!("queue_gate", "conf/yarn-site.xml"),
                example!("queue_gate", "specs/_production.yaml"),
                example!("queue_gate", "specs/policies.yaml"),
            ],
        }
    }
}

pub(super) fn init(schedulers: &Schedulers, arguments: &InitArguments) -> Result<String, Diagnostic> {
    let (folder, is_rust) = (&arguments.folder, arguments.scheduler == Template::Rust);
    let mut files = Vec::new();
    for &(name, text) in arguments.scheduler.files() {
        files.push(match name {
            MANIFEST => (name, text.replace("SOURCE", &dependency(arguments.library.as_deref())?)),
            // This command cannot write the schema of a scheduler that is not yet compiled.
            _ if name.starts_with("specs/") && !is_rust => {
                (name, format!("# yaml-language-server: $schema=../{SCHEMA}\n{text}"))
            }
            _ => (name, text.to_owned()),
        });
    }
    let names: Vec<_> = files.iter().map(|(name, _)| *name).chain((!is_rust).then_some(SCHEMA)).collect();
    let taken: Vec<_> = names.iter().filter(|name| folder.join(name).symlink_metadata().is_ok()).copied().collect();
    if !taken.is_empty() {
        let error = Diagnostic::new(format!("nothing was written, since these exist already: {}", taken.join(", ")));
        return Err(error.with_help("give `init` a new folder, and copy what you need from there"));
    }

    files.iter().try_for_each(|(name, text)| create(&folder.join(name), text))?;
    if !is_rust {
        create(&folder.join(SCHEMA), &super::schema::for_specs(schedulers, vec![folder.join("specs")])?)?;
    }
    let written: String = names.iter().map(|name| format!("wrote {name}\n")).collect();
    let place = if folder == Path::new(".") { String::new() } else { format!(" in {}", folder.display()) };
    let next = match names.first() {
        Some(&MANIFEST) => "`cargo test`, or `cargo run -- run`",
        Some(&"pom.xml") => "`mvn dependency:copy-dependencies` if this machine has no Hadoop, then `schedspec run`",
        _ => "`schedspec run`",
    };
    Ok(format!("{written}\nNext{place}: {next}\n"))
}

fn create(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let write = || -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create_new(path)?.write_all(text.as_bytes())
    };
    write().map_err(|cause| Diagnostic::new(format!("cannot write {}: {cause}", path.display())))
}

/// How a manifest names the library: as it is told to, or else as this command was installed or built.
fn dependency(library: Option<&str>) -> Result<String, Diagnostic> {
    // JSON's strings are TOML's too.
    let quoted = |text: &str| Json::from(text).to_string();
    let checkout = match (library, installed_from_git()) {
        (Some(url), _) if url.contains("://") => return Ok(format!("{{ git = {} }}", quoted(url))),
        (Some(path), _) => path,
        (None, Some((url, commit))) => return Ok(format!("{{ git = {}, rev = {} }}", quoted(&url), quoted(&commit))),
        (None, None) => env!("CARGO_MANIFEST_DIR"),
    };
    let path = std::path::absolute(checkout).ok().filter(|path| path.join(MANIFEST).is_file()).ok_or_else(|| {
        let error = Diagnostic::new(format!("the schedspec library is not in {checkout}"));
        error.with_help("give `--library` the path of a checkout, or a git URL")
    })?;
    Ok(format!("{{ path = {} }}", quoted(&path.to_string_lossy())))
}

/// The URL and the commit, from the record that `cargo install` keeps beside its `bin` folder.
fn installed_from_git() -> Option<(String, String)> {
    let record = std::env::current_exe().ok()?.parent()?.parent()?.join(".crates2.json");
    let record: Json = serde_json::from_slice(&fs::read(record).ok()?).ok()?;
    let start = concat!("schedspec ", env!("CARGO_PKG_VERSION"), " (git+");
    let source = record["installs"].as_object()?.keys().find_map(|key| key.strip_prefix(start)?.strip_suffix(')'))?;
    let (url, commit) = source.rsplit_once('#')?;
    Some((url.split('?').next()?.to_owned(), commit.to_owned()))
}
