//! Placement rules, and where the instances that they count are.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::config::{Config, PodConfig};
use super::pods::{InstanceId, Record};
use crate::{Labels, Name, Offer};

/// At most so many instances of a pod for each value of a field.
pub(super) struct Rule {
    pub(super) field: Name,
    most: usize,
}

impl Rule {
    /// The pod's rule, or its text if that does not parse.
    pub(super) fn of(pod: &PodConfig) -> Result<Option<Self>, &Name> {
        pod.placement.as_ref().map(|text| Self::parse(text).ok_or(text)).transpose()
    }

    fn parse(text: &str) -> Option<Self> {
        let (field, operator) = text.split_once(':')?;
        let most = if operator == "UNIQUE" { 1 } else { operator.strip_prefix("MAX_PER:")?.parse().ok()? };
        (!field.is_empty() && most > 0).then(|| Self { field: field.into(), most })
    }

    fn value<'a>(&self, agent: &'a Name, attributes: &'a Labels) -> Option<&'a Name> {
        if self.field == "hostname" { Some(agent) } else { attributes.get(&self.field) }
    }
}

/// For each pod with a rule, the instances at each value of the rule's field.
pub(super) struct Placement(HashMap<Name, (Rule, HashMap<Name, BTreeSet<InstanceId>>)>);

/// Which instances of a pod may take an offer.
pub(super) enum Welcome<'a> {
    All,
    /// The place is full, but those that fill it may start afresh there.
    Only(&'a BTreeSet<InstanceId>),
    None,
}

impl Placement {
    pub(super) fn new(config: &Config) -> Self {
        let rules = config.pods.iter().filter_map(|(name, pod)| Some((name.clone(), Rule::of(pod).ok()??)));
        Self(rules.map(|(name, rule)| (name, (rule, HashMap::default()))).collect())
    }

    pub(super) fn add(&mut self, instance: InstanceId, record: &Record) {
        if let Some(neighbours) = self.neighbours(record) {
            neighbours.insert(instance);
        }
    }

    pub(super) fn remove(&mut self, instance: InstanceId, record: &Record) {
        if let Some(neighbours) = self.neighbours(record) {
            neighbours.remove(&instance);
        }
    }

    pub(super) fn welcome(&self, pod: &str, offer: &Offer) -> Welcome<'_> {
        let Some((rule, places)) = self.0.get(pod) else { return Welcome::All };
        let Some(value) = rule.value(&offer.agent, &offer.attributes) else { return Welcome::None };
        match places.get(value) {
            Some(there) if there.len() > rule.most => Welcome::None,
            Some(there) if there.len() == rule.most => Welcome::Only(there),
            _ => Welcome::All,
        }
    }

    pub(super) fn full_places(&self, pod: &str) -> usize {
        self.0.get(pod).map_or(0, |(rule, places)| places.values().filter(|there| there.len() >= rule.most).count())
    }

    fn neighbours(&mut self, record: &Record) -> Option<&mut BTreeSet<InstanceId>> {
        let (rule, places) = self.0.get_mut(&record.pod)?;
        Some(places.entry(rule.value(&record.agent, &record.attributes)?.clone()).or_default())
    }
}
