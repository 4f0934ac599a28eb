//! The answers to questions.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::apps::{DEFAULT_USER, refuse};
use super::plane::{Answer, Plane};
use super::units::{self, Amounts};
use crate::engine::{Arguments, SchedulerError};
use crate::model::{Name, Resources, queue};
use crate::schedulers::capacity::steps::{
    AppReading, AppState, ExpectApp, ExpectMarkedTasks, ExpectNode, ExpectPlacements, ExpectPreemption, ExpectUser,
    NodeReading, TaskList,
};
use crate::steps::queues::{ExpectQueue, ExpectUsage, counted_only};

type Readings = BTreeMap<String, Option<Amounts>>;

impl Plane {
    fn counted(&self) -> Vec<Name> {
        self.timers.intervals.counted.iter().map(|name| units::our_name(name)).collect()
    }

    /// Usage has every resource, and a limit only those that are counted.
    fn with_our_units(&self, readings: Readings) -> Json {
        let reading = |(field, amounts): (String, Option<Amounts>)| {
            let is_usage = ["used", "pending", "reserved", "am_used"].contains(&field.as_str());
            let value = amounts.map(|mut amounts| {
                amounts.retain(|name, _| is_usage || self.timers.intervals.counted.contains(name));
                let resources: Resources = units::resources(&amounts);
                if is_usage { json!(resources) } else { counted_only(&resources, &self.counted()) }
            });
            (field, value)
        };
        readings.into_iter().map(reading).collect()
    }

    fn amounts(&mut self, kind: &str, command: Json) -> Answer<Json> {
        self.read(kind, command).map(|readings| self.with_our_units(readings))
    }

    pub(super) fn answer(&mut self, step: &str, question: &Arguments) -> Answer<Json> {
        if let Some(ExpectQueue { queue, label }) = question.downcast_ref() {
            self.read_queue(json!({"queue": queue, "label": label}))
        } else if let Some(ExpectUsage { queue, label }) = question.downcast_ref() {
            self.amounts("usage", json!({"queue": queue, "label": label}))
        } else if let Some(ExpectUser { queue, user, label }) = question.downcast_ref() {
            self.amounts(
                "user",
                json!({"queue": queue, "label": label, "user": user.as_deref().unwrap_or(DEFAULT_USER)}),
            )
        } else if let Some(ExpectPreemption { queue, label }) = question.downcast_ref() {
            self.amounts("preemption", json!({"queue": queue, "label": label}))
        } else if let Some(ExpectApp { app }) = question.downcast_ref() {
            self.read_app(app)
        } else if let Some(ExpectNode { agent }) = question.downcast_ref() {
            self.read_node(agent)
        } else if question.is::<ExpectPlacements>() {
            Ok(self.task_list(self.apps.containers.values().map(|(task, _)| *task).collect()))
        } else if let Some(ExpectMarkedTasks { queue }) = question.downcast_ref() {
            self.read_marked(queue.as_deref().unwrap_or(queue::ROOT))
        } else {
            Err(SchedulerError::undeclared(step))
        }
    }

    fn read_queue(&mut self, command: Json) -> Answer<Json> {
        #[derive(Deserialize)]
        struct Capacities {
            /// A share of nothing is the text `NaN` or `Infinity`.
            shares: BTreeMap<String, Json>,
            amounts: Readings,
        }
        let Capacities { shares, amounts } = self.read("queue", command)?;
        let mut answer = self.with_our_units(amounts);
        shares.into_iter().for_each(|(field, share)| answer[field] = json!(share.as_f64().map(units::fraction)));
        answer["counted"] = json!(self.counted());
        Ok(answer)
    }

    fn read_app(&mut self, name: &Name) -> Answer<Json> {
        let Some(&app) = self.apps.named.get(name) else {
            return refuse("unknown-application", format!("there is no application {name}"));
        };
        let state = if self.apps.all[app].has_ended {
            AppState::Finished
        } else if self.read("is_active", json!({"app": app}))? {
            AppState::Active
        } else {
            AppState::Waiting
        };
        Ok(json!(AppReading { state, pending: self.apps.all[app].waiting, launched: self.apps.all[app].launched }))
    }

    fn read_node(&mut self, name: &Name) -> Answer<Json> {
        let Some(node) =
            self.cluster.agent_named(name).filter(|node| self.cluster.agents()[*node].presence.is_member())
        else {
            return refuse("unknown-node", format!("there is no node {name}"));
        };
        let reserved: Option<(usize, usize)> = self.read("reservation", json!({"node": node}))?;
        Ok(json!(NodeReading {
            reserved_for: reserved.and_then(|(app, ask)| self.apps.next_task(app, ask)).into_iter().collect()
        }))
    }

    fn read_marked(&mut self, queue: &str) -> Answer<Json> {
        let (path, marked) = (self.find_queue(queue)?.path, self.read::<Vec<Name>>("marked", json!({}))?);
        let is_within = |app: usize| {
            path == queue::ROOT || queue::lineage(&self.apps.all[app].queue).any(|it| it == queue::below_root(&path))
        };
        let live = marked.iter().filter_map(|container| self.apps.containers.get(container));
        Ok(self.task_list(live.filter(|(_, app)| is_within(*app)).map(|(task, _)| *task).collect()))
    }

    fn task_list(&self, mut tasks: Vec<usize>) -> Json {
        tasks.sort_unstable();
        json!(TaskList {
            count: tasks.len(),
            tasks: tasks.iter().map(|task| self.cluster.tasks()[*task].name.clone()).collect()
        })
    }
}
