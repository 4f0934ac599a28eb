//! Finding Java and Hadoop's jars, and compiling the bridge against them, once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs};

use crate::lock::locked;

macro_rules! sources {
    ($($class:literal),*) => {
        [$((concat!($class, ".java"), include_str!(concat!("../bridge/", $class, ".java")))),*]
    };
}

const SOURCES: &[(&str, &str)] = &sources!(
    "Bridge",
    "Command",
    "EventQueue",
    "Explanation",
    "Manager",
    "Members",
    "Nodes",
    "Queues",
    "Refusal",
    "Session",
    "Settings"
);

/// Logging is off, and no host's name is looked up.
const RESOURCES: [(&str, &str); 2] =
    [("log4j.properties", "log4j.threshold=OFF\n"), ("hosts", "127.0.0.1 localhost\n")];

/// Where `mvn dependency:copy-dependencies` puts jars.
const MAVEN_FOLDER: &str = "target/dependency";
const OLDEST_HADOOP: (u32, u32) = (3, 3);
const WHERE_TO_GET_JARS: &str = "name a folder of them under `classpath` or in SCHEDSPEC_YARN_CLASSPATH, or put `hadoop` on \
    PATH. `schedspec init --scheduler yarn` writes a pom.xml, with which `mvn dependency:copy-dependencies` fetches them";

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(Into::into)
}

fn tool(name: &str) -> Result<PathBuf, String> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = variable("JAVA_HOME").map(|home| home.join("bin")).into_iter().chain(env::split_paths(&path));
    let found = folders.map(|folder| folder.join(name)).find(|file| file.is_file());
    found.ok_or(format!("cannot find `{name}`: install a JDK, such as OpenJDK 17, and put it on PATH or in JAVA_HOME"))
}

/// What a command prints, or else the end of its errors.
fn printed_by(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| error.to_string())?;
    let errors = || String::from_utf8_lossy(&output.stderr).lines().take(12).collect::<Vec<_>>().join("\n");
    if output.status.success() { Ok(String::from_utf8_lossy(&output.stdout).into()) } else { Err(errors()) }
}

/// A folder stands for its jars alone, which keeps out the live configuration that `hadoop classpath` lists.
fn jars(written: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let of_hadoop = || printed_by(Command::new("hadoop").arg("classpath")).ok().map(|it| it.trim().into());
    let listed = || variable("SCHEDSPEC_YARN_CLASSPATH").or_else(of_hadoop).unwrap_or(MAVEN_FOLDER.into());
    let entries = if written.is_empty() { env::split_paths(&listed()).collect() } else { written.to_vec() };
    let expand = |entry: &PathBuf| {
        let folder = if entry.ends_with("*") { entry.parent().unwrap_or(entry) } else { entry };
        let mut files =
            folder.read_dir().map_or(vec![entry.clone()], |files| files.flatten().map(|file| file.path()).collect());
        files.sort();
        files
    };
    let is_jar = |file: &PathBuf| file.extension().is_some_and(|it| it == "jar") && file.is_file();
    let jars: Vec<_> =
        entries.iter().flat_map(expand).filter(is_jar).filter_map(|jar| std::path::absolute(jar).ok()).collect();
    let place = entries.first().map(|first| format!(" in {}", first.display())).unwrap_or_default();
    if jars.is_empty() { Err(format!("cannot find Hadoop's jars{place}: {WHERE_TO_GET_JARS}")) } else { Ok(jars) }
}

fn check_version(printed: &str) -> Result<(), String> {
    let version = printed.lines().find_map(|line| line.strip_prefix("Hadoop ")).unwrap_or_default();
    let mut numbers = version.split('.').map_while(|number| number.parse().ok());
    match numbers.next().zip(numbers.next()) {
        Some(found) if found < OLDEST_HADOOP => {
            Err(format!("these jars are Hadoop {version}, and schedspec needs 3.3 or later"))
        }
        _ => Ok(()),
    }
}

fn compile(java: &Path, jars: &[PathBuf], folder: &Path) -> Result<(), String> {
    let classpath = env::join_paths(jars).map_err(|error| error.to_string())?;
    let version = printed_by(Command::new(java).arg("-cp").arg(&classpath).arg("org.apache.hadoop.util.VersionInfo"));
    check_version(
        &version.map_err(|cause| format!("Hadoop does not load from its jars: {WHERE_TO_GET_JARS}\n{cause}"))?,
    )?;
    let unwritable = |error| {
        format!("cannot write the bridge to {}: {error}; XDG_CACHE_HOME can name another folder", folder.display())
    };
    let cache = folder.parent().unwrap_or(folder);
    let draft = fs::create_dir_all(cache).and_then(|()| tempfile::tempdir_in(cache)).map_err(unwritable)?;
    SOURCES
        .iter()
        .chain(&RESOURCES)
        .try_for_each(|(name, text)| fs::write(draft.path().join(name), text))
        .map_err(unwritable)?;
    let mut javac = Command::new(tool("javac")?);
    javac.args(["-proc:none", "-nowarn", "-d", ".", "-cp"]).arg(classpath).args(SOURCES.iter().map(|(name, _)| name));
    printed_by(javac.current_dir(draft.path())).map_err(|cause| {
        format!("the bridge does not compile against these jars, which must include the ResourceManager's:\n{cause}")
    })?;
    // Another run may have been faster.
    fs::rename(draft.path(), folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(unwritable(error)) })
}

/// The command that runs the bridge on these jars, or with none given, on those of the environment.
pub(super) fn bridge(classpath: &[PathBuf]) -> Result<Command, String> {
    static COMPILING: Mutex<()> = Mutex::new(());
    let (java, jars, mut hasher) = (tool("java")?, jars(classpath)?, DefaultHasher::new());
    (SOURCES, RESOURCES).hash(&mut hasher);
    for file in jars.iter().chain([&java]) {
        (file, file.metadata().ok().map(|it| (it.len(), it.modified().ok()))).hash(&mut hasher);
    }
    let cache = variable("XDG_CACHE_HOME")
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .ok_or("set HOME or XDG_CACHE_HOME")?;
    let folder = std::path::absolute(cache.join(format!("schedspec/yarn-{:016x}", hasher.finish())))
        .map_err(|error| error.to_string())?;
    let _alone = locked(&COMPILING);
    if !folder.is_dir() {
        compile(&java, &jars, &folder)?;
    }
    let mut command = Command::new(java);
    // A run is too short for the optimizing compiler to pay.
    command.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Duser.language=en"]);
    command.arg(format!("-Djdk.net.hosts.file={}", folder.join("hosts").display()));
    command
        .arg("-cp")
        .arg(env::join_paths([&folder].into_iter().chain(&jars)).map_err(|error| error.to_string())?)
        .arg("schedspec.Bridge");
    Ok(command)
}

#[test]
fn hadoop_before_3_3_is_refused_by_its_version() {
    assert!(check_version("Hadoop 3.2.4\nSource code").unwrap_err().contains("3.2.4"));
    assert!(check_version("Hadoop 2.10.2").is_err());
    assert_eq!(["Hadoop 3.3.6-amzn-1", "Hadoop 3.10.0"].map(check_version), [Ok(()), Ok(())]);
}
