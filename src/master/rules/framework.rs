//! The scheduler's subscription: registering, failing over and tearing down (M49 to M54).

use smol_str::format_smolstr;

use super::invalid;
use super::timeouts::{Timeout, TimeoutKey};
use super::{Heard, Master};
use crate::cluster::TaskIds;
use crate::model::{CallKind, Event, Name, Profile, Subscription, TaskState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FrameworkState {
    Active,
    TimedOut,
    TornDown,
}

pub(super) struct Framework {
    id: Name,
    /// Its tasks by id, while it is not the current one. Those of the current one are the cluster's.
    task_ids: TaskIds,
    principal: Option<Name>,
    checkpoint: bool,
    state: FrameworkState,
    failover: Option<TimeoutKey>,
}

/// Every framework that the scheduler has been. It is a new one each time that it subscribes without an id.
#[derive(Default)]
pub(super) struct Frameworks {
    all: Vec<Framework>,
    current: usize,
    profile: Profile,
    /// While connected, the number of the event that began the connection.
    connected_since: Option<u64>,
    pub recovering_agents: usize,
    /// Whether the master has failed over since the scheduler last subscribed.
    pub awaited_by_new_master: bool,
}

impl Frameworks {
    pub(super) fn index(&self) -> usize {
        self.current
    }

    pub(super) fn is(&self, framework: usize) -> bool {
        self.current == framework
    }

    pub(super) fn current(&self) -> Option<&Framework> {
        self.all.get(self.current)
    }

    /// Whether a call was made on the connection that is open now.
    pub(super) fn is_current(&self, heard: Heard) -> bool {
        self.connected_since.is_some_and(|since| heard.sent >= since)
    }

    /// A scheduler may have made up an id that looks like one of the master's.
    fn unused_id(&self) -> Name {
        let mut ids = (self.all.len() + 1..).map(|number| format_smolstr!("framework-{number}"));
        ids.find(|id| self.all.iter().all(|known| known.id != *id)).unwrap_or_default()
    }
}

pub(crate) fn check_roles(profile: &Profile) -> Result<(), String> {
    let bad_part = |part: &str| {
        matches!(part, "" | "." | ".." | "*")
            || part.starts_with('-')
            || part.contains(|c: char| c <= ' ' || c == '\x7f')
    };
    if let Some(role) = profile.roles.iter().find(|role| *role != "*" && role.split('/').any(bad_part)) {
        return Err(format!("{role:?} is not a valid role"));
    }
    let mut seen = foldhash::HashSet::default();
    if let Some(role) = profile.roles.iter().find(|role| !seen.insert(*role)) {
        return Err(format!("the role `{role}` is listed twice"));
    }
    match profile.suppressed_roles.iter().find(|role| !profile.roles.contains(role)) {
        Some(role) => Err(format!("the suppressed role `{role}` is not one of the framework's")),
        None => Ok(()),
    }
}

impl Master {
    pub(crate) fn profile(&self) -> &Profile {
        &self.frameworks.profile
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.frameworks.connected_since.is_some()
    }

    /// The id that the scheduler has subscribed under, unless it has torn that framework down.
    pub(crate) fn framework_id(&self) -> Option<Name> {
        self.frameworks.current().filter(|known| known.state != FrameworkState::TornDown).map(|known| known.id.clone())
    }

    pub(crate) fn is_torn_down(&self) -> bool {
        self.frameworks.current().is_some_and(|known| known.state == FrameworkState::TornDown)
    }

    pub(crate) fn subscribe(&mut self, Subscription { framework, profile }: &Subscription) {
        let known = self.frameworks.all.iter().position(|each| Some(&each.id) == framework.as_ref());
        let earlier = known.map(|index| &self.frameworks.all[index]);
        const REMOVED: &str = "Framework has been removed";
        let refusal = match earlier.map(|earlier| (earlier.state, &earlier.principal)) {
            Some((FrameworkState::TimedOut, _)) => return self.emit_regardless(Event::Error(REMOVED.into())),
            Some((FrameworkState::TornDown, _)) => Err(invalid(REMOVED, "after a teardown, subscribe without an id")),
            Some((_, principal)) if *principal != profile.principal => {
                Err(invalid("Changing the framework's principal is not allowed", "subscribe with the same principal"))
            }
            _ => check_roles(profile).map_err(|cause| invalid(cause, "subscribe with valid roles")),
        };
        if let Err(violation) = refusal {
            self.emit_regardless(Event::Error(violation.cause.clone()));
            return self.violate(violation);
        }
        self.close_connection();
        let frameworks = &mut self.frameworks;
        let is_another = known != Some(frameworks.current);
        if let Some(earlier) = frameworks.all.get_mut(frameworks.current).filter(|_| is_another) {
            earlier.task_ids = self.cluster.replace_ids(TaskIds::default());
        }
        frameworks.current = known.unwrap_or_else(|| {
            let id = framework.clone().unwrap_or_else(|| frameworks.unused_id());
            let (principal, checkpoint) = (profile.principal.clone(), profile.checkpoint);
            let task_ids = TaskIds::default();
            frameworks.all.push(Framework {
                id,
                task_ids,
                principal,
                checkpoint,
                state: FrameworkState::Active,
                failover: None,
            });
            frameworks.all.len() - 1
        });
        let current = &mut frameworks.all[frameworks.current];
        if is_another {
            self.cluster.replace_ids(std::mem::take(&mut current.task_ids));
        }
        if let Some(key) = current.failover.take() {
            self.timeouts.cancel(key);
        }
        let framework = current.id.clone();
        frameworks.connected_since = Some(self.events_sent + 1);
        frameworks.awaited_by_new_master = false;
        self.adopt_profile(profile);
        let members = self.cluster.agents().iter().filter(|agent| agent.presence.is_member());
        self.emit(Event::Registered { framework, agents: members.map(|agent| agent.info.clone()).collect() });
        for task in self.timeouts.unacknowledged_tasks() {
            self.resume_updates(task);
        }
    }

    pub(super) fn update_framework(&mut self, profile: &Profile) {
        let same_principal = profile.principal == self.profile().principal;
        let checked = if same_principal { check_roles(profile) } else { Err("the principal cannot change".into()) };
        if let Err(cause) = checked {
            return self.violate(invalid(cause, "update only the roles, the capabilities and what is suppressed"));
        }
        for offer in self.offers.in_order(|offer| !profile.roles.contains(&offer.role)) {
            self.rescind(offer);
        }
        self.adopt_profile(profile);
    }

    fn adopt_profile(&mut self, profile: &Profile) {
        let checkpoint = self.frameworks.current().is_some_and(|first| first.checkpoint);
        self.frameworks.profile = Profile { checkpoint, ..profile.clone() };
        self.cluster.progress.reports_killing = profile.killing_state;
        self.offers.suppressed.clone_from(&profile.suppressed_roles);
        self.consider_offering_all();
    }

    /// Ends the subscription with no word to the scheduler, as when its process dies.
    pub(crate) fn close_connection(&mut self) {
        if self.frameworks.connected_since.take().is_none() {
            return;
        }
        self.lose_events();
        self.reset_offers();
        let current = self.frameworks.current;
        if let Some(timeout) = self.profile().failover_timeout {
            self.frameworks.all[current].failover =
                Some(self.timeouts.set(self.cluster.now().saturating_add(timeout.0), Timeout::Failover(current)));
        }
    }

    /// Breaks the connection. If the master fails over, it also forgets the kills that it held for agents.
    pub(crate) fn disconnect(&mut self, master_fails_over: bool) {
        self.close_connection();
        self.emit_regardless(Event::Disconnected);
        if master_fails_over {
            self.frameworks.awaited_by_new_master = true;
            (0..self.cluster.agents().len()).for_each(|agent| self.forget_waiting_kills(agent));
            // A new master knows of no framework until it subscribes, so it has no timeout to run.
            if let Some(key) = self.frameworks.all.get_mut(self.frameworks.current).and_then(|it| it.failover.take()) {
                self.timeouts.cancel(key);
            }
        }
    }

    pub(super) fn teardown(&mut self) {
        self.check_nothing_is_reserved();
        self.close_connection();
        let current = self.frameworks.current;
        self.remove_framework(current);
        self.frameworks.all[current].state = FrameworkState::TornDown;
        self.emit_regardless(Event::Disconnected);
    }

    pub(super) fn remove_framework(&mut self, framework: usize) {
        let record = &mut self.frameworks.all[framework];
        record.state = FrameworkState::TimedOut;
        if let Some(key) = record.failover.take() {
            self.timeouts.cancel(key);
        }
        for agent in 0..self.cluster.agents().len() {
            for task in self.tasks_on(agent) {
                if self.records[task].framework == framework {
                    if self.cluster.tasks()[task].is_active() {
                        self.stopped.push(self.cluster.mark(), (task, CallKind::Teardown));
                    }
                    self.end_at_master(task, TaskState::Killed, None);
                }
            }
            self.remove_executors(agent, Some(framework));
        }
    }
}
