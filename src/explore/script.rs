//! Writing a run as an ordinary spec that needs no other file.

use super::Exploration;
use super::attempt::{Broken, Phase};
use super::findings::Counterexample;
use super::moves::Move;
use crate::run::{Case, Plan};
use crate::spec::yaml::{Mapping, Yaml, block, flow};
use crate::spec::{Node, escape_parameters};
use crate::steps::{Context, FailureKind};

/// A spec up to its last step, with fragments, parameters and configuration files put in.
#[derive(Clone)]
pub(crate) struct Portable {
    header: Mapping,
    steps: Vec<Yaml>,
}

impl Portable {
    /// `header` is the spec's keys with their parameters replaced, and `context` is as yet untouched by its steps.
    pub(crate) fn new(header: &Node, context: &Context) -> Self {
        let scheduler = Mapping::from_iter([(context.scheduler_name().into(), context.portable_configuration())]);
        let kept =
            ["cluster", "allow", "clock"].into_iter().filter_map(|key| Some((key.into(), header.get(key)?.to_yaml())));
        Self { header: [("scheduler".into(), scheduler.into())].into_iter().chain(kept).collect(), steps: Vec::new() }
    }

    /// Adds a step that `context` has just compiled.
    pub(crate) fn push(&mut self, step: &Node, context: &Context) {
        self.steps.push(rewrite(step, context, &|restart| {
            let mut names_file = false;
            restart.each_scalar(&mut |text| names_file |= text == "from");
            names_file
        }));
    }

    /// A step that may come at any moment, so that a new configuration must be written out whole.
    pub(super) fn step(step: &Node, context: &Context) -> Yaml {
        rewrite(step, context, &|_| true)
    }
}

fn rewrite(step: &Node, context: &Context, is_written_whole: &dyn Fn(&Node) -> bool) -> Yaml {
    let Some([(name, argument)]) = step.entries() else { return step.to_yaml() };
    let is_configuration = |key: &str| matches!(key, "config" | "from" | "change");
    let reconfigures = || argument.entries().unwrap_or_default().iter().any(|(key, _)| is_configuration(key.text()));
    let argument = match name.text() {
        "if_possible" => rewrite(argument, context, is_written_whole),
        "always" => argument.one_or_many().iter().map(|rule| rewrite(rule, context, is_written_whole)).collect(),
        "restart_scheduler" if reconfigures() && is_written_whole(argument) => {
            let mut restart = argument.keeping(|key| !is_configuration(key)).to_yaml();
            restart["config"] = context.portable_configuration();
            restart
        }
        name => context.portable_step(name, argument).unwrap_or_else(|| argument.to_yaml()),
    };
    Mapping::from_iter([(name.text().into(), argument)]).into()
}

/// Makes every text read back as it is, but for the built-in parameters.
fn protected(value: &Yaml, protect: &impl Fn(&str) -> String) -> Yaml {
    match value {
        Yaml::String(text) => protect(text).into(),
        Yaml::Sequence(items) => items.iter().map(|item| protected(item, protect)).collect(),
        Yaml::Mapping(entries) => {
            Yaml::Mapping(entries.iter().map(|(key, it)| (protected(key, protect), protected(it, protect))).collect())
        }
        other => other.clone(),
    }
}

/// The steps after the spec's own.
fn tail(exploration: &Exploration, broken: &Broken) -> Vec<Yaml> {
    let written = |each: &Move| {
        if let Move::Listed(index) = each { exploration.actions[*index].written.clone() } else { each.written() }
    };
    let is_in = |rules: &&super::config::Listed| {
        broken.failure.diagnostic.span.as_ref().is_some_and(|it| rules.step.span.holds(it))
    };
    let mut steps = Vec::from_iter(exploration.always.as_ref().filter(is_in).map(|rules| rules.written.clone()));
    steps.extend(broken.moves.iter().chain(&broken.healing).map(written));
    steps.extend((broken.phase >= Phase::Stabilizing).then(|| exploration.stabilize.written.clone()));
    steps.push(match broken.phase {
        Phase::Eventually(index) => exploration.eventually[index].written.clone(),
        _ => "expect_no_violation".into(),
    });
    steps
}

pub(super) fn write(
    case: &Case,
    plan: &Plan,
    exploration: &Exploration,
    broken: &Broken,
    (seed, run): (u64, u64),
) -> Counterexample {
    let tmp = plan.tmp.as_ref().map(|folder| folder.path().to_string_lossy());
    let protect = |text: &str| {
        let escaped = escape_parameters(text, exploration.context.late_parameters());
        tmp.as_ref().map_or_else(|| escaped.clone(), |folder| escaped.replace(folder.as_ref(), "<tmp>"))
    };
    let line = |step: &Yaml| {
        let text = flow(&protected(step, &protect));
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
        comment(&broken.failure.diagnostic.message),
        block(&protected(&header.into(), &protect)),
        exploration.start.steps.iter().map(line).collect::<String>(),
        tail.iter().map(line).collect::<String>(),
    );
    Counterexample { stem: format!("{origin}-{what}-{seed}-{run}"), spec, steps: tail.len() }
}
