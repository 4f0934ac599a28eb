//! The commands, steps and paths that the manual mentions in passing exist.

use std::path::Path;

use serde_json::{Value as Json, json};

use crate::found_at_least;
use crate::manual::{Check, Page, read, written_pages};
use crate::support::{Project, ROOT};

/// Each code span and each line of a block that is not run, as its page and its words.
fn phrases() -> Vec<(String, Vec<String>)> {
    let mut phrases = Vec::new();
    for page in written_pages() {
        let not_run = page.blocks.iter().filter(|block| block.check() == Check::NotRun);
        for phrase in page.code_spans().chain(not_run.flat_map(|block| block.text.lines())) {
            let phrase = phrase.replace("cargo run -- ", "schedspec ");
            let words = phrase.split_whitespace().take_while(|word| *word != "#");
            phrases.push((page.path.clone(), words.map(|word| word.trim_matches(['\'', '(', ')']).into()).collect()));
        }
    }
    phrases
}

fn has_option(help: &str, option: &str) -> bool {
    help.split_whitespace().any(|word| word == option)
}

#[test]
fn every_command_and_its_options_exist() {
    let (project, mut count) = (Project::empty(), 0);
    for (page, words) in phrases() {
        let is_call = |pair: &[String]| {
            pair[0].rsplit('/').next() == Some("schedspec") && pair[1].starts_with(|c: char| c.is_ascii_lowercase())
        };
        let Some(at) = words.windows(2).rposition(is_call) else { continue };
        let help = project.run(&[&words[at + 1], "--help"]);
        assert_eq!(help.status, 0, "{page}: {words:?}");
        for option in words[at..].iter().filter(|word| word.starts_with("--")) {
            assert!(has_option(&help.text, option), "{page}: {words:?} has no {option}");
        }
        count += 1;
    }
    found_at_least(35, count, "mentions of a command");
}

#[test]
fn every_option_on_the_page_of_the_command_exists() {
    let project = Project::empty();
    let help = ["run", "explore", "mutate", "steps", "init"]
        .map(|command| project.run(&[command, "--help"]).exits(0).text)
        .concat();
    let mut count = 0;
    for (_, words) in phrases().iter().filter(|(page, words)| page == "docs/cli.md" && words[0].starts_with("--")) {
        assert!(has_option(&help, &words[0]), "there is no option {}", words[0]);
        count += 1;
    }
    found_at_least(15, count, "options");
}

#[test]
fn every_cargo_target_exists() {
    let (manifest, mut count) = (read("Cargo.toml"), 0);
    for (page, words) in phrases().iter().filter(|(_, words)| words.iter().any(|word| word == "cargo")) {
        for pair in words.windows(2).filter(|pair| pair[0] == "--test" || pair[0] == "--example") {
            let (kind, name) = (&pair[0][2..], &pair[1]);
            let files = [
                format!("{kind}s/{name}.rs"),
                format!("{kind}s/{name}/main.rs"),
                format!("tests/seeded/{kind}s/{name}.rs"),
            ];
            let is_declared = manifest.contains(&format!("[[{kind}]]\nname = \"{name}\""));
            assert!(is_declared || files.iter().any(|file| Path::new(ROOT).join(file).exists()), "{page}: {words:?}");
            count += 1;
        }
    }
    found_at_least(6, count, "mentions of a cargo target");
}

#[test]
fn every_step_in_the_prose_fits_the_schema() {
    let schema: Json = serde_json::from_str(&Project::empty().run(&["schema"]).exits(0).text).unwrap();
    let (validator, steps) = (jsonschema::draft7::new(&schema).unwrap(), &schema["definitions"]["step"]["properties"]);
    let (mut count, mut wrong) = (0, Vec::new());
    for page in written_pages() {
        for span in page.code_spans().filter(|span| *span != "expect_") {
            let name = span.split(':').next().unwrap();
            if steps.get(name).is_none() && !name.starts_with("expect_") {
                continue;
            }
            let fits = |step: Json| validator.is_valid(&json!({"steps": [step]}));
            if steps.get(name).is_none() || (span != name && !serde_yaml::from_str(span).is_ok_and(fits)) {
                wrong.push(format!("{}: {span}", page.path));
            }
            count += 1;
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    found_at_least(200, count, "mentions of a step");
}

#[test]
fn every_place_in_the_architecture_exists() {
    let page = Page::read(&Path::new(ROOT).join("docs/architecture.md"));
    let folders = ["src/", "tests/", "specs/", "harness/", ".ci/"];
    let places: Vec<_> = page.code_spans().filter(|span| folders.iter().any(|it| span.starts_with(it))).collect();
    places.iter().for_each(|place| assert!(Path::new(ROOT).join(place).exists(), "there is no {place}"));
    found_at_least(30, places.len(), "places");
}
