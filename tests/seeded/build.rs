//! Copies the reference schedulers, and patches the bugs of `bugs/*.yaml` into the copy.

use std::error::Error;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use walkdir::WalkDir;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bug {
    name: String,
    about: String,
    edits: Vec<Edit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    file: String,
    find: String,
    replace: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    let (original, out) = (Path::new("../../src/schedulers"), std::env::var("OUT_DIR")?);
    let copy = Path::new(&out).join("schedulers");
    println!("cargo::rerun-if-changed=bugs\ncargo::rerun-if-changed={}", original.display());
    for entry in WalkDir::new(original) {
        let entry = entry?;
        let target = copy.join(entry.path().strip_prefix(original)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?
        } else {
            fs::copy(entry.path(), target).map(drop)?
        }
    }
    let example = "../../examples/gpu_batch/scheduler.rs";
    println!("cargo::rerun-if-changed={example}");
    fs::copy(example, copy.join("gpu_batch.rs"))?;
    fs::write(copy.join("mod.rs"), fs::read_to_string(original.join("mod.rs"))? + "pub mod gpu_batch;")?;
    let mut names = Vec::new();
    for list in WalkDir::new("bugs").min_depth(1).sort_by_file_name() {
        let list = list?.into_path();
        for Bug { name, about, edits } in serde_yaml::from_str::<Vec<Bug>>(&fs::read_to_string(&list)?)? {
            for Edit { file, find, replace } in edits {
                let text = fs::read_to_string(copy.join(&file))?;
                let count = text.matches(&find).count();
                if count != 1 {
                    return Err(format!("bug {name} ({about}): {file} has {count} of `{find}`, not 1").into());
                }
                fs::write(
                    copy.join(&file),
                    text.replace(&find, &replace.replace("BUG", &format!("crate::is_on({})", names.len()))),
                )?;
            }
            names.push((name, list.file_stem().unwrap_or_default().to_string_lossy().into_owned()));
        }
    }
    let module = format!(
        "#[path = {:?}]\npub mod schedulers;\npub const BUGS: &[(&str, &str)] = &{names:?};",
        copy.join("mod.rs")
    );
    Ok(fs::write(Path::new(&out).join("copy.rs"), module)?)
}
