//! Applications, and which task each of their containers is.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::json;

use super::plane::{Answer, Plane};
use super::requests::Submit;
use super::timing::Expiry;
use super::units::{self, Amounts};
use crate::cluster::{AgentIndex, Owner, Report, TaskIndex, TaskRecord};
use crate::engine::{Invariant, News, Request, SchedulerControl};
use crate::model::{Call, Event, Labels, Name, Refusal, Status, Task, TaskState, queue};

pub(super) const DEFAULT_USER: &str = "anonymous";
/// The number of the ask for an application's master.
const MASTER: usize = 0;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ContainerChange {
    Launched {
        container: Name,
        app: usize,
        ask: usize,
        node: AgentIndex,
        resources: Amounts,
        /// Whether the queue's maximum does not apply, as for a reservation that is fulfilled.
        is_exempt: bool,
    },
    Ended(Name),
    AppEnded(usize),
}

/// The tasks of one `launch_task`.
#[derive(Default)]
struct Ask {
    /// In order. Some may have been withdrawn since.
    tasks: VecDeque<Name>,
    count: usize,
    env: Labels,
}

#[derive(Default)]
pub(super) struct App {
    pub queue: Name,
    user: Name,
    asks: Vec<Ask>,
    pub waiting: usize,
    pub launched: usize,
    /// Whether it has no name, so that it ends with its last task.
    is_implicit: bool,
    pub has_ended: bool,
}

#[derive(Default)]
pub(super) struct Apps {
    pub all: Vec<App>,
    pub named: HashMap<Name, usize>,
    /// The application and the ask of each task that waits.
    waiting: HashMap<Name, (usize, usize)>,
    /// The task and the application of each container that YARN still counts.
    pub containers: HashMap<Name, (TaskIndex, usize)>,
    /// For each launch, its container.
    container_ids: Vec<Name>,
    /// By application and ask, since the last change.
    pub explanations: HashMap<(usize, usize), String>,
}

impl Apps {
    pub(super) fn has_waiting_tasks(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(super) fn owner_of(&self, task: &str) -> Option<Owner> {
        let App { queue, user, .. } = &self.all[self.waiting.get(task)?.0];
        Some((Some(queue.clone()), Some(user.clone())))
    }

    /// The task that an ask's next container will be.
    pub(super) fn next_task(&mut self, app: usize, ask: usize) -> Option<Name> {
        let tasks = &mut self.all[app].asks[ask].tasks;
        while tasks.pop_front_if(|task| self.waiting.get(task) != Some(&(app, ask))).is_some() {}
        tasks.front().cloned()
    }

    fn add_ask(&mut self, app: usize, tasks: &[Name], env: &Labels) {
        let ask = self.all[app].asks.len();
        self.waiting.extend(tasks.iter().map(|task| (task.clone(), (app, ask))));
        self.all[app].waiting += tasks.len();
        self.all[app].asks.push(Ask { tasks: tasks.iter().cloned().collect(), count: tasks.len(), env: env.clone() });
    }

    fn stop_waiting(&mut self, task: &str) -> Option<(usize, usize)> {
        let (app, ask) = self.waiting.remove(task)?;
        self.all[app].waiting -= 1;
        self.all[app].asks[ask].count -= 1;
        Some((app, ask))
    }
}

pub(super) fn refuse<T>(code: &str, cause: impl Into<String>) -> Answer<T> {
    Err(Refusal::new(code, cause).into())
}

impl Plane {
    fn active_task(&self, name: &str) -> Option<TaskIndex> {
        self.cluster.task_names().get(name).copied().filter(|task| self.cluster.tasks()[*task].is_active())
    }

    pub(super) fn submit(&mut self, step: &Submit) -> Answer {
        let (tasks, amounts) = (step.tasks(), units::of_request(&step.resources));
        if tasks.is_empty() {
            return refuse("bad-count", "`count` is 0");
        } else if !step.resources.ports.is_empty() || amounts.values().any(|amount| i32::try_from(*amount).is_err()) {
            return refuse("bad-resource", "a container has no ports, and at most 2,147,483,647 of each resource");
        } else if let Some(task) =
            tasks.iter().find(|it| self.apps.waiting.contains_key(*it) || self.active_task(it).is_some())
        {
            return refuse("duplicate-task", format!("{task} is pending or launched already"));
        }
        let running = step
            .app
            .as_ref()
            .and_then(|name| self.apps.named.get(name))
            .copied()
            .filter(|app| !self.apps.all[*app].has_ended);
        let app = match running {
            Some(app) => self.check_same_app(app, step).map(|()| app)?,
            None => self.submit_app(step, &amounts)?,
        };
        let (master, workers) = tasks.split_at(usize::from(step.master));
        if running.is_none() {
            self.apps.add_ask(app, master, &step.env);
        }
        let ask = json!({"app": app, "ask": self.apps.all[app].asks.len(), "count": workers.len(), "resources": amounts, "label": step.label});
        if let Err(refusal) = self.change::<()>("ask", ask) {
            running.is_none().then(|| self.end_app(app));
            return Err(refusal);
        }
        self.apps.add_ask(app, workers, &step.env);
        self.apps.named.extend(step.app.clone().map(|name| (name, app)));
        Ok(())
    }

    fn submit_app(&mut self, step: &Submit, amounts: &Amounts) -> Answer<usize> {
        #[derive(Deserialize)]
        struct Accepted {
            queue: Name,
            /// In seconds, if it is above zero.
            lifetime: i64,
        }
        let (app, user) = (self.apps.all.len(), step.user.clone().unwrap_or(DEFAULT_USER.into()));
        if user.trim().is_empty() {
            return refuse("refused-by-yarn", "the user has no name");
        }
        // One that is refused has used up its number too.
        self.apps.all.push(App { has_ended: true, ..App::default() });
        let Submit { queue, groups, priority, master, label, .. } = step;
        let Accepted { queue, lifetime } = self.change(
            "submit",
            json!({
                "app": app, "name": step.app.as_ref().unwrap_or(&step.name), "queue": queue, "user": user, "groups": groups,
                "priority": priority, "master": master, "resources": amounts, "label": label,
            }),
        )?;
        self.apps.all[app] =
            App { queue: queue::below_root(&queue).into(), user, is_implicit: step.app.is_none(), ..App::default() };
        let end = (lifetime > 0).then(|| self.cluster.now().saturating_add(Duration::from_secs(lifetime as u64)));
        self.timers.expiries.extend(end.map(|time| (time, Expiry::App(app))));
        Ok(app)
    }

    fn check_same_app(&self, app: usize, step: &Submit) -> Answer {
        let App { queue, user, .. } = &self.apps.all[app];
        let is_its_queue = |given: &Name| queue::below_root(given) == queue || queue.rsplit('.').next() == Some(given);
        if step.queue.iter().all(is_its_queue)
            && step.user.iter().all(|it| it == user)
            && !step.master
            && step.priority.is_none()
            && step.groups.is_none()
        {
            return Ok(());
        }
        refuse(
            "application-mismatch",
            format!("the application runs in {queue} for {user}, and has its master, priority and groups"),
        )
    }

    pub(super) fn kill_task(&mut self, task: &Name) -> Answer {
        match (self.apps.stop_waiting(task), self.active_task(task)) {
            (Some((app, MASTER)), _) => self.end_app(app),
            (Some((app, ask)), _) => {
                self.change_later(
                    "set_count",
                    json!({"app": app, "ask": ask, "count": self.apps.all[app].asks[ask].count}),
                );
                self.end_if_done(app);
            }
            (_, Some(task)) => self.change_later("end_container", json!({"container": self.apps.container_ids[task]})),
            _ => return refuse("unknown-task", format!("no task {task} is pending or launched")),
        }
        Ok(())
    }

    pub(super) fn finish_app(&mut self, name: &Name) -> Answer {
        match self.apps.named.get(name).copied().filter(|app| !self.apps.all[*app].has_ended) {
            Some(app) => self.change("end_app", json!({"app": app})),
            None => refuse("unknown-application", format!("no application {name} is running")),
        }
    }

    pub(super) fn end_app(&mut self, app: usize) {
        self.change_later("end_app", json!({"app": app}));
    }

    fn end_if_done(&mut self, app: usize) {
        if let App { is_implicit: true, waiting: 0, launched: 0, has_ended: false, .. } = self.apps.all[app] {
            self.end_app(app);
        }
    }

    pub(super) fn hear(&mut self, change: ContainerChange) {
        self.note_change();
        match change {
            ContainerChange::Launched { container, app, ask, node, resources, is_exempt } => {
                // YARN has been known to give a container more than was asked for, which a master hands back.
                let Some(name) = self.apps.next_task(app, ask) else {
                    return self.change_later("end_container", json!({"container": container}));
                };
                self.apps.stop_waiting(&name);
                let mut task =
                    Task::new(name, self.cluster.agents()[node].info.name.clone(), units::resources(&resources));
                let App { queue, asks, .. } = &self.apps.all[app];
                (task.queue, task.env, task.admitted_earlier) = (Some(queue.clone()), asks[ask].env.clone(), is_exempt);
                if let Some(mutator) = &mut self.transcript.mutator {
                    if !mutator.keeps_launch(&task.name, &self.cluster) {
                        return;
                    }
                    mutator.alter_task(&mut task);
                }
                self.launch(task, node, container, app);
            }
            ContainerChange::Ended(container) => {
                let Some((task, app)) = self.apps.containers.remove(&container) else { return };
                let record = &self.cluster.tasks()[task];
                if record.is_active() {
                    self.hosts[record.agent].stopping += &record.resources.total();
                    if self.transcript.mutator.as_mut().is_none_or(|it| it.keeps_kill(&record.id, &self.cluster)) {
                        self.transcript.log_call(Call::Kill(record.id.as_str().into()), &mut self.cluster);
                        self.cluster.begin_kill(task);
                    }
                }
                self.apps.all[app].launched -= 1;
                self.end_if_done(app);
            }
            ContainerChange::AppEnded(app) => {
                self.apps.all[app].has_ended = true;
                for ask in 0..self.apps.all[app].asks.len() {
                    while let Some(task) = self.apps.next_task(app, ask) {
                        self.apps.stop_waiting(&task);
                        self.cluster.withdraw_request(&task);
                    }
                }
            }
        }
    }

    fn launch(&mut self, task: Task, node: AgentIndex, container: Name, app: usize) {
        let (index, _) = self.cluster.record(TaskRecord::new(&task, node, self.cluster.now()));
        self.cluster.note_launch(index);
        self.apps.all[app].launched += 1;
        self.apps.containers.insert(container.clone(), (index, app));
        self.apps.container_ids.push(container);
        let (host, needs, total) =
            (&mut self.hosts[node], task.resources.total(), &self.cluster.agents()[node].info.total);
        host.tasks.insert(index);
        host.used += &needs;
        let mut counted = self.timers.intervals.counted.iter().map(|name| units::our_name(name));
        if counted.any(|it| !needs.get(&it).is_zero() && host.used.get(&it) - host.stopping.get(&it) > total.get(&it)) {
            let cause = format!("launching {} took {} to {}, and it has {total}", task.name, task.agent, host.used);
            self.transcript
                .note_violation(Invariant::Overcommit.broken(cause, "the scheduler must check the node's free room"));
        }
        self.transcript.log_call(Call::Launch(Box::new(task)), &mut self.cluster);
    }

    /// Applies what a NodeManager reports.
    pub(super) fn apply_report(&mut self, task: TaskIndex, mut report: Report) {
        self.cluster.merge_checks(task, &mut report);
        let (name, agent) = (self.cluster.tasks()[task].name.clone(), self.cluster.agent_of(task).info.name.clone());
        let Report { state, reason, ready, healthy } = report;
        self.log(Event::Status(Status {
            agent: Some(agent),
            reason,
            ready,
            healthy,
            ..Status::new(name.clone(), state)
        }));
        if !self.cluster.set_state(task, state) {
            return;
        }
        self.news.push(News::Told(name, TaskState::Finished));
        let record = &self.cluster.tasks()[task];
        let (host, held) = (&mut self.hosts[record.agent], record.resources.total());
        host.tasks.remove(&task);
        host.used -= &held;
        if record.is_being_killed() {
            host.stopping -= &held;
        } else {
            self.change_later("end_container", json!({"container": self.apps.container_ids[task]}));
        }
    }

    pub(super) fn explain(&mut self, task: &str) -> Answer<Option<String>> {
        let Some(&(app, ask)) = self.apps.waiting.get(task).filter(|_| self.is_running()) else { return Ok(None) };
        if !self.apps.explanations.contains_key(&(app, ask)) {
            let text = self.read("why", json!({"app": app, "ask": ask}))?;
            self.apps.explanations.insert((app, ask), text);
        }
        Ok(self.apps.explanations.get(&(app, ask)).cloned())
    }
}
