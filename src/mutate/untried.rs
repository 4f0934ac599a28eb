//! The steps, faults and configuration keys that a scheduler has, and that no spec uses.

use foldhash::HashSet;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::Grader;
use super::mutant::scheduler_of;
use crate::engine::Usage;
use crate::model::Name;
use crate::play::{Case, Plan};
use crate::run::Untried;
use crate::spec::{IN_PLACE, Node};

/// These arrange other steps or speak of the harness, so nothing is missed without them.
const NOT_OF_THE_SCHEDULER: [&str; 8] =
    ["include", "if_possible", "always", "so_far", "measure", "replay", "expect_violation", "expect_no_violation"];
const OF_OFFERS: [&str; 4] =
    ["rescind_offer", "expect_declined_offers", "expect_suppressed", "expect_unreserved_tasks"];

impl Grader<'_> {
    pub(super) fn untried(&self) -> Vec<Untried> {
        let mut schedulers = IndexMap::<_, (&Case, Usage)>::new();
        for (case, _) in &self.cases {
            let (_, all) = schedulers.entry(scheduler_of(case)).or_insert((case, Usage::default()));
            case.library.with_usage(|usage| {
                all.steps.extend(usage.steps.iter().cloned());
                all.faults.extend(&usage.faults);
                all.configurations.extend_from_slice(&usage.configurations);
            });
        }
        schedulers.into_iter().filter_map(|(name, (case, usage))| untried(name.into(), case, &usage)).collect()
    }
}

fn untried(scheduler: Name, case: &Case, usage: &Usage) -> Option<Untried> {
    let (kind, _) = case.library.schedulers.named_by(&case.document.root).ok()?;
    let configured = Plan::new(case).ok()?.scheduler;
    let is_of_offers = |name: &str| {
        OF_OFFERS.contains(&name) || (name == "send_offer" && kind.back_end().step(OF_OFFERS[0]).is_some())
    };
    let declared = configured.steps().iter().map(|step| step.name.clone());
    let all: indexmap::IndexSet<_> = declared.chain(kind.back_end().steps().map(|step| step.name.into())).collect();
    let is_missed = |name: &Name| {
        !usage.steps.contains(name)
            && !NOT_OF_THE_SCHEDULER.contains(&name.as_str())
            && (configured.takes_offers() || !is_of_offers(name))
    };
    let faults = configured.usual_faults().into_iter().filter(|fault| !usage.faults.contains(fault)).collect();
    let schema =
        kind.manual().configuration.filter(|_| !kind.runs_program()).map(|schema| schema()).unwrap_or_default();
    let mut keys = Keys { root: &schema, paths: IndexMap::new(), used: HashSet::default() };
    usage.configurations.iter().for_each(|configuration| keys.visit(&schema, configuration, ""));
    let unused = keys.paths.into_iter().filter(|(key, _)| !keys.used.contains(key)).map(|(_, path)| path);
    Some(Untried { scheduler, steps: all.into_iter().filter(is_missed).collect(), faults, keys: unused.collect() })
}

/// A key, with the keys beside it. A queue's key is then the same at any depth.
type Key<'a> = (&'a str, Vec<&'a str>);

struct Keys<'a> {
    root: &'a Json,
    /// The keys of the maps that the configurations have, each with the first path to it.
    paths: IndexMap<Key<'a>, String>,
    used: HashSet<Key<'a>>,
}

impl<'a> Keys<'a> {
    fn visit(&mut self, schema: &'a Json, node: &Node, path: &str) {
        let target = schema["$ref"].as_str().and_then(|to| self.root.pointer(to.trim_start_matches('#')));
        let choices = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        target.into_iter().chain(choices).for_each(|schema| self.visit(schema, node, path));
        node.items().unwrap_or_default().iter().for_each(|item| self.visit(&schema["items"], item, path));
        let Some(entries) = node.entries() else { return };
        let Some(properties) = schema["properties"].as_object() else {
            let each = Some(&schema["additionalProperties"]).filter(|each| each.is_object());
            return each.into_iter().for_each(|each| {
                entries.iter().for_each(|(_, value)| self.visit(each, value, &format!("{path}*.")));
            });
        };
        for (name, property) in properties.iter().filter(|(name, _)| *name != IN_PLACE) {
            let key = (name.as_str(), properties.keys().map(String::as_str).collect::<Vec<_>>());
            self.paths.entry(key.clone()).or_insert_with(|| format!("{path}{name}"));
            if let Some(value) = node.get(name) {
                self.used.insert(key);
                self.visit(property, value, &format!("{path}{name}."));
            }
        }
    }
}
