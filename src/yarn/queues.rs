//! Changes to queues. An administrator edits the configuration and refreshes it, and so do these.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::apps::refuse;
use super::config::{Given, Layers, PREFIX, ROOT_QUEUES, Settings, review};
use super::plane::{Answer, Plane};
use super::requests::{Entitlement, SetEntitlements};
use super::units;
use crate::engine::SchedulerError;
use crate::model::{Fraction, Name, queue};
use crate::steps::queues::{AddQueue, UsageChange};

#[derive(Deserialize)]
pub(super) struct Queue {
    pub path: String,
    is_leaf: bool,
    is_plan: bool,
    /// Whether its parent made it, so that it is in no file.
    is_managed: bool,
}

fn set_shares(settings: &mut Settings, path: &str, Entitlement { capacity, max_capacity }: Entitlement) {
    for (key, share) in [("capacity", capacity), ("maximum-capacity", max_capacity)] {
        settings.extend(
            share.map(|share| (format!("{PREFIX}{path}.{key}"), ((units::float(share) * 100.0) as f32).to_string())),
        );
    }
}

impl Plane {
    fn given_by(&mut self, layers: &Layers) -> Answer<BTreeMap<String, Given>> {
        self.read("read", layers.to_json())
    }

    pub(super) fn settings_of(&mut self, layers: &Layers) -> Answer<Settings> {
        let mut given = self.given_by(layers)?;
        self.scheduler.config.editor.iter().for_each(|editor| super::config::edit(editor, layers, &mut given));
        Ok(review(layers, &given, &mut self.transcript.notices)?)
    }

    fn apply_settings(&mut self, settings: Settings) -> Answer {
        self.timers.intervals = self.change("refresh", json!({"settings": settings}))?;
        self.settings = settings;
        Ok(())
    }

    pub(super) fn refresh(&mut self, new: &Layers) -> Answer {
        let mut layers = self.layers.clone();
        let files_of = |layers: &Layers| Layers { sources: layers.sources.clone(), ..Layers::default() };
        let replaces_queues = self.given_by(&files_of(new))?.contains_key(ROOT_QUEUES);
        if replaces_queues {
            let replaced = self.given_by(&files_of(&layers))?.remove(ROOT_QUEUES).map(|given| given.source);
            layers.sources.retain(|source| Some(&source.name) != replaced.as_ref());
            layers.set.clone_from(&self.scheduler.config.layers.set);
        }
        layers.sources.extend(new.sources.iter().cloned());
        layers.set.extend(new.set.iter().cloned());
        layers.edits.retain(|key, _| !replaces_queues && new.set.iter().all(|(given, _)| given.text() != key));
        let settings = self.settings_of(&layers)?;
        self.apply_settings(settings)?;
        self.layers = layers;
        Ok(())
    }

    /// Refreshes the queues with some keys changed, which stay so until another file takes the place of the queues'.
    fn edit(&mut self, edits: Settings) -> Answer {
        self.apply_settings(self.settings.clone().into_iter().chain(edits.clone()).collect())?;
        self.layers.edits.extend(edits);
        Ok(())
    }

    pub(super) fn find_queue(&mut self, name: &str) -> Answer<Queue> {
        self.read("find_queue", json!({"queue": name}))
    }

    pub(super) fn set_entitlements(&mut self, step: &SetEntitlements) -> Answer {
        let single = Entitlement { capacity: step.capacity, max_capacity: step.max_capacity };
        let all: Vec<_> = step.queue.iter().map(|queue| (queue, &single)).chain(&step.queues).collect();
        let is_empty = |it: &Entitlement| it.capacity.or(it.max_capacity).is_none();
        if all.is_empty() || all.iter().any(|(_, it)| is_empty(it)) || (step.queue.is_none() && !is_empty(&single)) {
            return Err(SchedulerError::Broken(
                "`set_entitlement` needs a queue, and a `capacity` or a `max_capacity` for each".into(),
            ));
        }
        let mut edits = Settings::new();
        for (name, shares) in all {
            match self.find_queue(name)? {
                Queue { path, .. } if path == queue::ROOT => {
                    return refuse("is-root", "the root has the whole cluster");
                }
                Queue { path, is_managed: false, .. } => set_shares(&mut edits, &path, *shares),
                Queue { path, .. } => self.entitle(&path, *shares)?,
            }
        }
        if edits.is_empty() { Ok(()) } else { self.edit(edits) }
    }

    fn entitle(&mut self, path: &str, shares: Entitlement) -> Answer {
        let [capacity, max_capacity] = [shares.capacity, shares.max_capacity].map(|share| share.map(units::float));
        self.change("entitle", json!({"queue": path, "capacity": capacity, "max_capacity": max_capacity}))
    }

    fn children(&self, parent: &str) -> (String, Vec<String>) {
        let key = format!("{PREFIX}{parent}.queues");
        let names =
            self.settings.get(&key).into_iter().flat_map(|list| list.split(',')).map(|name| name.trim().to_owned());
        (key.clone(), names.filter(|name| !name.is_empty()).collect())
    }

    pub(super) fn add_queue(&mut self, AddQueue { queue, capacity, max_capacity }: &AddQueue) -> Answer {
        let (parent, name) =
            queue::below_root(queue).rsplit_once('.').unwrap_or((queue::ROOT, queue::below_root(queue)));
        let (parent, shares) = (
            self.find_queue(parent)?,
            Entitlement { capacity: capacity.or(Some(Fraction::ZERO)), max_capacity: *max_capacity },
        );
        let (path, (key, mut children)) = (format!("{}.{name}", parent.path), self.children(&parent.path));
        if parent.is_leaf {
            return refuse("not-a-parent", format!("{} is a leaf", parent.path));
        } else if name.is_empty() || name.contains([',', ' ']) || self.find_queue(&path).is_ok() {
            return refuse("bad-name", format!("`{name}` is taken, or cannot name a queue"));
        } else if parent.is_plan {
            self.change::<()>("add_reservation", json!({"queue": parent.path, "name": name}))?;
            return self
                .entitle(&path, shares)
                .inspect_err(|_| self.change_later("remove_managed", json!({"queue": path})));
        }
        children.push(name.into());
        let mut edits =
            Settings::from([(key, children.join(",")), (format!("{PREFIX}{path}.state"), "RUNNING".into())]);
        set_shares(&mut edits, &path, shares);
        self.edit(edits)
    }

    pub(super) fn remove_queue(&mut self, name: &Name) -> Answer {
        let Queue { path, is_leaf, is_managed, .. } = self.find_queue(name)?;
        if !is_leaf {
            return refuse("not-a-leaf", format!("{path} is not a leaf"));
        } else if is_managed {
            return self.change("remove_managed", json!({"queue": path}));
        }
        let (parent, name) = path.rsplit_once('.').unwrap_or_default();
        let ((key, mut children), before, state) =
            (self.children(parent), self.settings.clone(), format!("{PREFIX}{path}.state"));
        children.retain(|child| child != name);
        // Hadoop deletes only a queue that has stopped, which one with applications does not.
        self.apply_settings(before.clone().into_iter().chain([(state.clone(), "STOPPED".into())]).collect())?;
        self.settings.remove(&state);
        self.edit([(key, children.join(","))].into()).or_else(|refusal| {
            let restored = [(state, "RUNNING".into())].into_iter().chain(before).collect();
            self.apply_settings(restored).and(Err(refusal))
        })
    }

    pub(super) fn change_usage(&mut self, verb: &str, change: &UsageChange) -> Answer {
        let UsageChange { queue, label, used, pending, reserved, am_used } = change;
        let counters = [("Used", used), ("Pending", pending), ("Reserved", reserved), ("AMUsed", am_used)];
        counters
            .into_iter()
            .filter_map(|(counter, amount)| Some((counter, units::of_request(amount.as_ref()?))))
            .try_for_each(|(counter, amounts)| {
                self.change(
                    "change_usage",
                    json!({"queue": queue, "label": label, "verb": verb, "counter": counter, "resources": amounts}),
                )
            })
    }
}
