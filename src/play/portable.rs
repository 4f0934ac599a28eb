//! A spec written so that it needs no other file, for a shrunk spec to begin with.

use std::borrow::Cow;
use std::path::Path;

use crate::engine::{Context, effective_argument};
use crate::spec::Node;
use crate::spec::yaml::{Mapping, Yaml};

/// A spec up to its last step, with fragments, parameters and configuration files put in.
#[derive(Clone)]
pub(crate) struct Portable {
    pub header: Mapping,
    pub steps: Vec<Yaml>,
}

impl Portable {
    /// `header` is the spec's keys with their parameters replaced, and `context` is as yet untouched by its steps.
    pub(crate) fn new(header: &Node, context: &Context) -> Self {
        let scheduler = Mapping::from_iter([(context.scheduler_name().into(), configuration(context))]);
        let kept = ["cluster", "allow", "clock"]
            .into_iter()
            .filter_map(|key| Some((key.into(), header.get(key)?.to_yaml_as_written())));
        Self { header: [("scheduler".into(), scheduler.into())].into_iter().chain(kept).collect(), steps: Vec::new() }
    }

    /// Adds a step that `context` has just compiled.
    pub(crate) fn push(&mut self, step: &Node, context: &Context) {
        let written = rewrite(step, context, &|restart| {
            let mut names_file = false;
            restart.each_scalar(&mut |text| names_file |= text == "from");
            names_file || matches!(restart.without_removed(), Cow::Owned(_))
        });
        // Its call may have come in other runs alone, or only because of the bug.
        let awaits_call =
            step.get("drop_calls").or_else(|| step.get("restart_scheduler")?.get("crash_after")).is_some();
        self.steps.push(if awaits_call {
            Mapping::from_iter([("if_possible".into(), written)]).into()
        } else {
            written
        });
    }

    /// A step that may come at any moment, so that a new configuration must be written out whole.
    pub(super) fn step(step: &Node, context: &Context) -> Yaml {
        rewrite(step, context, &|_| true)
    }
}

/// The only key of a map that stands for a folder until it is known where the spec goes. A spec's own keys are text.
pub(crate) const FOLDER: Yaml = Yaml::Null;

fn configuration(context: &Context) -> Yaml {
    mark_folder(context.portable_configuration(), &context.configuration().0)
}

/// Marks a command's `dir` if it is in full only because it was made portable.
fn mark_folder(mut portable: Yaml, given: &Node) -> Yaml {
    let as_given = given.get("dir").map(Node::to_yaml_as_written);
    let was_in_full = given.get("dir").is_some_and(|folder| Path::new(folder.text()).is_absolute());
    if let Some(folder) = portable.get_mut("dir").filter(|folder| !was_in_full && as_given.as_ref() != Some(folder)) {
        *folder = Mapping::from_iter([(FOLDER, folder.clone())]).into();
    }
    portable
}

fn rewrite(step: &Node, context: &Context, is_written_whole: &dyn Fn(&Node) -> bool) -> Yaml {
    let Some([(name, argument)]) = step.entries() else { return step.to_yaml_as_written() };
    let argument = &*effective_argument(name, Some(argument));
    let is_configuration = |key: &str| matches!(key, "config" | "from" | "change");
    let reconfigures = || argument.entries().unwrap_or_default().iter().any(|(key, _)| is_configuration(key.text()));
    let argument = match name.text() {
        "if_possible" => rewrite(argument, context, is_written_whole),
        "always" => argument.one_or_many().iter().map(|rule| rewrite(rule, context, is_written_whole)).collect(),
        "replay" => {
            let mut replay = argument.to_yaml_as_written();
            let file =
                crate::spec::path_named_by(argument.nearest("file")).ok().and_then(|it| std::path::absolute(it).ok());
            file.into_iter().for_each(|file| replay["file"] = file.to_string_lossy().into());
            replay
        }
        "restart_scheduler" if reconfigures() && is_written_whole(argument) => {
            let mut restart = argument.keeping(|key| !is_configuration(key)).to_yaml_as_written();
            restart["config"] = configuration(context);
            restart
        }
        name => context
            .portable_step(name, argument)
            .map_or_else(|| argument.to_yaml_as_written(), |it| mark_folder(it, argument)),
    };
    Mapping::from_iter([(name.text().into(), argument)]).into()
}
