//! The master and its scheduler as the engine sees them.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value as Json;

use super::Link;
use crate::cluster::{AgentIndex, Cluster, Marks, Report, TaskIndex, TaskRecord};
use crate::engine::{
    AgentSetup, Arguments, ClusterControl, ControlPlane, Fate, Ledger, News, OfferFrom, Parsed, Recording,
    SchedulerControl, SchedulerError, Timing, Transcript, Unclaimed, Wait,
};
use crate::master::rules::OfferTerms;
use crate::model::{Agent, Name, Period, Pool};

impl ControlPlane for Link {
    fn cluster(&self) -> &Cluster {
        &self.master.cluster
    }

    fn cluster_mut(&mut self) -> &mut Cluster {
        &mut self.master.cluster
    }

    fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    fn transcript_mut(&mut self) -> &mut Transcript {
        &mut self.transcript
    }

    fn take_news(&mut self) -> Vec<News> {
        std::mem::take(&mut self.news)
    }

    fn add_unclaimed(&self, marks: &Marks, unclaimed: &mut Unclaimed) {
        let (master, mut reserved) = (&self.master, BTreeMap::<_, Pool>::new());
        master.reserved.iter(marks).for_each(|(agent, lot)| reserved.entry(*agent).or_default().add(lot.clone()));
        let mut executors = foldhash::HashSet::default();
        for &task in master.cluster.launches.iter(marks) {
            let TaskRecord { agent, resources, .. } = &master.cluster.tasks()[task];
            let Some(pool) = reserved.get_mut(agent) else { continue };
            let executor = master.executor_of(task).filter(|executor| executors.insert((agent, &executor.id)));
            let lots = resources.lots().iter().chain(executor.into_iter().flat_map(|it| it.resources.lots()));
            // A volume was first reserved as plain disk.
            let used = lots
                .flat_map(|lot| [lot.without_volume()].into_iter().chain(lot.volume.is_some().then(|| lot.clone())));
            *pool = pool.without(&used.collect());
        }
        unclaimed.reserved =
            reserved.into_iter().flat_map(|(agent, pool)| pool.into_iter().map(move |lot| (agent, lot))).collect();
        unclaimed.stopped = master.stopped.iter(marks).copied().collect();
        unclaimed.released = master.released.iter(marks).cloned().collect();
    }

    fn facts(&self) -> Vec<String> {
        let suppressed = format!("expect_suppressed: {}", self.master.is_suppressed());
        self.master.profile().takes_offers.then_some(suppressed).into_iter().collect()
    }

    fn obstacles(&self, task: &str) -> Vec<String> {
        let launch = self.calls.launches_not_arrived.get(task).and_then(|(time, fate)| match fate {
            Fate::Held if self.wire.holds_calls.is_none() => None,
            Fate::Held => Some(format!("a launch was sent at {}, and is held on the way", Period(*time))),
            _ => Some(format!("a launch was sent at {}, and lost on the way", Period(*time))),
        });
        let connection = match &self.master {
            master if !master.is_connected() => Some("the scheduler is not connected"),
            master if master.profile().takes_offers && master.is_suppressed() => {
                Some("the scheduler has suppressed offers")
            }
            _ => None,
        };
        launch.into_iter().chain(connection.map(Into::into)).collect()
    }
}

impl SchedulerControl for Link {
    fn start(&mut self) -> Result<(), SchedulerError> {
        self.restart(false)
    }

    fn is_running(&self) -> bool {
        self.instance.is_some()
    }

    fn settle(&mut self) -> Result<(), SchedulerError> {
        self.run_until_quiet()
    }

    fn wait(&mut self, why: Wait) -> Result<bool, SchedulerError> {
        if !self.launcher.is_framework() {
            return Ok(false);
        }
        let called = self.enter(|instance, driver| instance.wait(why, driver));
        self.collect_calls();
        Ok(called?.unwrap_or_default())
    }

    fn held_since(&self) -> Option<Option<usize>> {
        self.wire.holds_calls.or(self.wire.holds_events)
    }

    fn request(&mut self, step: &str, parsed: &Parsed) -> Result<(), SchedulerError> {
        self.require_instance()?;
        let outcome = self.enter(|instance, driver| instance.request(step, parsed.arguments.as_ref(), driver));
        self.collect_calls();
        outcome?;
        let master = &mut self.master;
        let agents = match &parsed.then_offer {
            None => return Ok(()),
            Some(OfferFrom::All) => 0..master.cluster.agents().len(),
            Some(OfferFrom::Agent(name)) => master.cluster.agent_named(name).map_or(0..0, |agent| agent..agent + 1),
        };
        let terms = OfferTerms { force: true, ..OfferTerms::default() };
        let offer = |agent| master.next_offer(agent, &terms).ok().map(|offer| master.make_offer(agent, offer));
        let offers = agents.filter_map(offer).collect();
        master.send_offers(offers);
        Ok(())
    }

    fn ask(&mut self, step: &str, arguments: &Arguments) -> Result<Json, SchedulerError> {
        self.require_instance()?;
        Ok(self.enter(|instance, driver| instance.ask(step, arguments, driver))?.unwrap_or_default())
    }

    fn queues(&mut self) -> Result<Option<Vec<Name>>, SchedulerError> {
        self.require_instance()?;
        Ok(self.enter(|instance, driver| instance.queues(driver))?.flatten())
    }

    fn why(&mut self, task: &str) -> Result<Option<String>, SchedulerError> {
        Ok(self.enter(|instance, driver| instance.why(task, driver))?.flatten())
    }

    fn end_step(&mut self) -> Option<String> {
        self.instance.as_mut()?.end_step()
    }

    fn take_log(&mut self) -> Vec<String> {
        self.collect_printed();
        self.state.borrow_mut().log.take()
    }

    fn has_reused_child(&self) -> bool {
        self.has_reused_child
    }

    fn output(&mut self) -> Option<String> {
        self.instance.as_mut()?.output()
    }

    fn check_last(&mut self) -> Result<(), SchedulerError> {
        self.enter(|instance, driver| instance.check_last(driver)).map(drop)
    }

    fn stop(&mut self) -> Result<(), SchedulerError> {
        self.collect_printed();
        // Its destructor is the scheduler's code too.
        let instance = self.instance.take();
        self.guarded(|link| {
            instance.into_iter().for_each(|instance| instance.end(&mut link.driver));
            Ok(())
        })
    }
}

impl ClusterControl for Link {
    fn add_agent(&mut self, agent: &AgentSetup) -> Result<(), String> {
        self.master.add_agent(agent)
    }

    fn change_agent(&mut self, agent: AgentIndex, changed: Agent, _: Option<&[Name]>) -> Result<(), String> {
        self.master.change_agent(agent, changed)
    }

    fn lose_agent(&mut self, agent: AgentIndex, gradually: bool) -> Result<(), String> {
        if gradually { self.master.disconnect_agent(agent) } else { self.master.lose_agent(agent) }
    }

    fn return_agent(&mut self, agent: AgentIndex) -> Result<(), String> {
        self.master.return_agent(agent)
    }

    fn remove_agent(&mut self, agent: AgentIndex, cleanly: bool) -> Result<(), String> {
        self.master.remove_agent(agent, cleanly)
    }

    fn report(&mut self, task: TaskIndex, report: Report) {
        self.master.report(task, report);
    }

    fn force_report(&mut self, id: Name, agent: Option<AgentIndex>, report: Report) {
        self.master.force_update(id, agent, report);
    }

    fn ledger(&self, agent: AgentIndex) -> Ledger {
        self.master.ledger(agent)
    }

    fn executor_of(&self, task: TaskIndex) -> Option<&Name> {
        Some(&self.master.executor_of(task)?.id)
    }
}

impl Timing for Link {
    fn next_due(&self) -> Option<Duration> {
        let deadline = self.next_deadline().map(|(time, _)| time);
        [self.master.next_timeout(), self.state.borrow().next_timer(), deadline].into_iter().flatten().min()
    }

    fn set_time(&mut self, time: Duration) {
        self.master.cluster.set_time(time);
        self.state.borrow_mut().now = self.master.cluster.now();
    }

    fn has_hidden_timers(&self) -> bool {
        self.instance.as_ref().is_some_and(|instance| instance.has_hidden_timers())
    }

    fn run_hidden_timers(&mut self, until: Duration) -> Result<Duration, SchedulerError> {
        if !self.has_hidden_timers() {
            return Ok(until);
        }
        self.is_behind = true;
        Ok(self.enter(|instance, _| Ok(instance.run_hidden_timers(until)))?.unwrap_or(until))
    }

    fn has_timeout_pending(&self) -> bool {
        self.master.has_timeout_pending()
    }

    fn next_round(&self) -> Option<Duration> {
        self.master.next_allocation()
    }

    fn start_round(&mut self) -> bool {
        self.master.allocate()
    }

    fn are_rounds_idle(&mut self) -> Result<bool, SchedulerError> {
        let Recording { declines, events, .. } = self.transcript.recording;
        Ok(!declines && !events && self.enter(|instance, _| Ok(instance.is_idle()))?.unwrap_or_default())
    }

    fn timers_set(&self) -> u64 {
        self.state.borrow().timers_set
    }

    fn next_timer_among(&self, first: u64) -> Option<Duration> {
        self.state.borrow().next_timer_among(first)
    }

    fn check_stable(&mut self) {
        self.master.check_for_leaks();
        self.collect_violations();
    }

    fn next_deadline(&self) -> Option<(Duration, Option<usize>)> {
        self.unanswered.next()
    }
}
