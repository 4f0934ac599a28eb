//! Writing a run as an ordinary spec that needs no other file.

use std::borrow::Cow;
use std::path::Path;

use super::Exploration;
use super::attempt::{Broken, Phase};
use super::config::Listed;
use super::findings::Counterexample;
use super::moves::Move;
use crate::run::{Case, Plan};
use crate::spec::yaml::{Mapping, Yaml, flow, outline};
use crate::spec::{Node, escape_parameters};
use crate::steps::{Context, FailureKind, effective_argument};

/// A spec up to its last step, with fragments, parameters and configuration files put in.
#[derive(Clone)]
pub(crate) struct Portable {
    header: Mapping,
    steps: Vec<Yaml>,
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
const FOLDER: Yaml = Yaml::Null;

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

/// The way from one folder to another, if they have more than the root in common.
fn relative(from: &Path, to: &Path) -> Option<String> {
    let (from, to) = (from.canonicalize().ok()?, to.canonicalize().ok()?);
    let mut shared = from.ancestors().filter(|above| above.parent().is_some()).enumerate();
    let (up, down) = shared.find_map(|(up, above)| Some((up, to.strip_prefix(above).ok()?)))?;
    let parts: Vec<_> =
        std::iter::repeat_n("..".into(), up).chain(down.iter().map(|it| it.to_string_lossy())).collect();
    Some(if parts.is_empty() { ".".into() } else { parts.join("/") })
}

fn rewrite(step: &Node, context: &Context, is_written_whole: &dyn Fn(&Node) -> bool) -> Yaml {
    let Some([(name, argument)]) = step.entries() else { return step.to_yaml_as_written() };
    let argument = &*effective_argument(name, Some(argument));
    let is_configuration = |key: &str| matches!(key, "config" | "from" | "change");
    let reconfigures = || argument.entries().unwrap_or_default().iter().any(|(key, _)| is_configuration(key.text()));
    let argument = match name.text() {
        "if_possible" => rewrite(argument, context, is_written_whole),
        "always" => argument.one_or_many().iter().map(|rule| rewrite(rule, context, is_written_whole)).collect(),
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

/// Settles a run's values for the file that they go in.
struct Writer<'a> {
    late_parameters: &'static [&'static str],
    tmp: Option<&'a Path>,
    saved_in: Option<&'a Path>,
}

impl Writer<'_> {
    /// Makes a text read back as it is, but for the built-in parameters.
    fn text(&self, text: &str) -> String {
        self.without_tmp(&escape_parameters(text, self.late_parameters))
    }

    fn without_tmp(&self, text: &str) -> String {
        self.tmp.map_or_else(|| text.to_owned(), |folder| text.replace(&*folder.to_string_lossy(), "<tmp>"))
    }

    fn value(&self, value: &Yaml) -> Yaml {
        if let Some(folder) = value.get(FOLDER).and_then(Yaml::as_str) {
            let way = self.saved_in.and_then(|from| relative(from, folder.as_ref()));
            return self.text(way.as_deref().unwrap_or(folder)).into();
        }
        match value {
            Yaml::String(text) => self.text(text).into(),
            Yaml::Sequence(items) => items.iter().map(|item| self.value(item)).collect(),
            Yaml::Mapping(entries) => {
                Yaml::Mapping(entries.iter().map(|(key, it)| (self.value(key), self.value(it))).collect())
            }
            other => other.clone(),
        }
    }
}

/// The steps after the spec's own.
fn tail(exploration: &Exploration, broken: &Broken) -> Vec<Yaml> {
    let written = |each: &Move| {
        if let Move::Listed(index) = each { exploration.actions[*index].written.clone() } else { each.written() }
    };
    let is_in = |rules: &&Listed| broken.failure.diagnostic.span.as_ref().is_some_and(|it| rules.step.span.holds(it));
    let mut steps = Vec::from_iter(exploration.always.iter().find(is_in).map(|rules| rules.written.clone()));
    steps.extend(broken.moves.iter().chain(&broken.healing).map(written));
    steps.extend((broken.phase >= Phase::Stabilizing).then(|| exploration.stabilize.written.clone()));
    let actions = broken.moves.len() + broken.healing.len() + 1;
    steps.push(match broken.phase {
        Phase::Eventually(index) => match &exploration.eventually[index] {
            Listed { step, written } if step.expectation().is_some_and(|it| it.reads_window()) => {
                let argument = [("actions".into(), actions.into()), ("expect".into(), vec![written.clone()].into())];
                Mapping::from_iter([("so_far".into(), Mapping::from_iter(argument).into())]).into()
            }
            listed => listed.written.clone(),
        },
        _ => "expect_no_violation".into(),
    });
    // Once the bug is mended, the spec must be able to end.
    steps.extend(broken.is_holding.then(|| Move::Release.written()));
    steps
}

pub(super) fn write(
    case: &Case,
    plan: &Plan,
    exploration: &Exploration,
    broken: &Broken,
    (seed, run): (u64, u64),
    saved_in: Option<&Path>,
) -> Counterexample {
    let tmp = plan.tmp.as_ref().map(|folder| folder.path());
    let writer = Writer { late_parameters: exploration.context.late_parameters(), tmp, saved_in };
    let line = |step: &Yaml| {
        let text = flow(&writer.value(step));
        format!("  - {}\n", if step.is_mapping() { &text[1..text.len() - 1] } else { &text })
    };
    let what = match &broken.failure.kind {
        FailureKind::Violation(invariant) => invariant.clone(),
        kind => kind.to_string(),
    };
    let origin = case.span().path().file_stem().unwrap_or_default().to_string_lossy();
    let comment = |text: &str| text.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ");
    let mut header =
        Mapping::from_iter([("name".into(), format!("{origin} under faults, seed {seed}, run {run}").into())]);
    header.extend(exploration.start.header.clone());
    let tail = tail(exploration, broken);
    let spec = format!(
        "# Shrunk from run {run} of an exploration with seed {seed}. What broke:\n# {}\n{}steps:\n{}  # The run:\n{}",
        comment(&writer.without_tmp(&broken.failure.diagnostic.message)),
        writer.value(&header.into()).as_mapping().map(|header| outline(header, 0)).unwrap_or_default(),
        exploration.start.steps.iter().map(line).collect::<String>(),
        tail.iter().map(line).collect::<String>(),
    );
    Counterexample { stem: format!("{origin}-{what}-{seed}-{run}"), spec, steps: tail.len() }
}
