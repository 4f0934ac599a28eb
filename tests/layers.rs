//! Imports point one way, and the core knows no one back end.

use std::fs;

use walkdir::WalkDir;

/// Each module of `src` may use only those on earlier lines. Those on one line do not use each other.
const LAYERS: [&[&str]; 14] = [
    &["model", "lock"],
    &["spec", "cluster"],
    &["engine"],
    &["steps"],
    &["master", "play"],
    &["adapters", "explore"],
    &["schedulers"],
    &["kubernetes", "yarn"],
    &["built_in"],
    &["run"],
    &["report", "mutate"],
    &["harness"],
    &["cli"],
    &["main"],
];

/// The path and the code of each file of a module, without its comments and its tests.
fn sources(module: &str) -> Vec<(String, String)> {
    let files = WalkDir::new("src").into_iter().map(|entry| entry.unwrap().path().to_string_lossy().replace('\\', "/"));
    let is_test = |path: &String| path.contains("tests") || path.contains("templates");
    let files = files
        .filter(|path| path.ends_with(".rs") && path[4..].split(['/', '.']).next() == Some(module) && !is_test(path));
    let code = |path: &String| {
        let text = fs::read_to_string(path).unwrap();
        text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
    };
    let sources: Vec<_> = files.map(|path| (path.clone(), code(&path))).collect();
    assert!(!sources.is_empty(), "there is no module {module}");
    sources
}

#[test]
fn every_module_has_a_layer() {
    for entry in fs::read_dir("src").unwrap() {
        let module = entry.unwrap().path().file_stem().unwrap().to_string_lossy().into_owned();
        assert!(module == "lib" || LAYERS.concat().contains(&module.as_str()), "{module} has no layer");
    }
}

#[test]
fn imports_point_down() {
    for (level, modules) in LAYERS.iter().enumerate() {
        for module in *modules {
            for (path, code) in sources(module) {
                let mut groups = code.split("crate::{").skip(1).filter_map(|rest| rest.split(';').next());
                assert!(!groups.any(|group| group.contains("::")), "{path} groups modules, which hides their layers");
                for above in LAYERS[level..].concat().into_iter().filter(|other| other != module) {
                    assert!(!code.contains(&format!("crate::{above}:")), "{path} uses {above}");
                }
            }
        }
    }
}

#[test]
fn the_cluster_has_no_word_of_one_master() {
    for (path, _) in sources("cluster") {
        let text = fs::read_to_string(&path).unwrap().to_lowercase();
        for word in ["offer", "framework", "executor", "acknowledge"] {
            assert!(!text.contains(word), "{path} speaks of {word}");
        }
    }
}
