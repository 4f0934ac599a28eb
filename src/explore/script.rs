//! Writing a run as an ordinary spec that needs no other file.

use std::path::Path;

use super::attempt::{Broken, Phase};
use super::findings::Counterexample;
use crate::engine::{FailureKind, Move, if_possible};
use crate::play::{Case, Exploration, FOLDER, Listed, Plan};
use crate::spec::escape_parameters;
use crate::spec::yaml::{Mapping, Yaml, flow, outline};

/// The way from one folder to another, if they have more than the root in common.
fn relative(from: &Path, to: &Path) -> Option<String> {
    let (from, to) = (from.canonicalize().ok()?, to.canonicalize().ok()?);
    let mut shared = from.ancestors().filter(|above| above.parent().is_some()).enumerate();
    let (up, down) = shared.find_map(|(up, above)| Some((up, to.strip_prefix(above).ok()?)))?;
    let parts: Vec<_> =
        std::iter::repeat_n("..".into(), up).chain(down.iter().map(|it| it.to_string_lossy())).collect();
    Some(if parts.is_empty() { ".".into() } else { parts.join("/") })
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
                // The parameters that are left in a replay are its table's columns.
                let inner = |key: &Yaml, it: &Yaml| if key == "replay" { it.clone() } else { self.value(it) };
                Yaml::Mapping(entries.iter().map(|(key, it)| (self.value(key), inner(key, it))).collect())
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
    steps.extend(broken.is_holding.then(|| if_possible("release".into())));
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
