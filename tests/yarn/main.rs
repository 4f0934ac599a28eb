//! The YARN back end. The ignored tests need a JDK, and SCHEDSPEC_YARN_CLASSPATH: `.ci/hadoop` fetches the jars.

#![cfg(all(feature = "cli", feature = "yarn"))]

#[path = "../support/mod.rs"]
mod support;
mod translation;

#[test]
fn dump() {
    for file in support::files_in("specs/capacity", "yaml") {
        let name = file.file_name().unwrap().to_str().unwrap();
        let text = if name.starts_with('_') {
            std::fs::read_to_string(&file).unwrap()
        } else {
            translation::translated(&file)
        };
        std::fs::create_dir_all("/tmp/both").unwrap();
        std::fs::write(format!("/tmp/both/{name}"), text).unwrap();
    }
}
