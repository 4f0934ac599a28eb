# Bugs that were fixed in mesosphere/dcos-commons. Each `about` ends with the commit of its fix.
- name: leak-after-replace
  about: A replaced pod's reservations count as expected for as long as its record lists them (23592f92d).
  edits:
    - file: service/cycle.rs
      find: "!self.ledger.expects(id)"
      replace: >-
        !self.ledger.expects(id) && !(BUG && self.pods.iter().any(|(_, pod)| {
          pod.record.as_ref().is_some_and(|record| Some(record.footprint) == super::footprint::footprint_of(id))
        }))

- name: destroys-foreign-volume
  about: Cleanup takes any volume with an unknown id for its own (3d7b3c413).
  edits:
    - file: service/offered.rs
      find: reservation.labels.get(RESOURCE_ID).filter(|_| is_ours && lot.is_dynamic())
      replace: >-
        reservation.labels.get(RESOURCE_ID).filter(|_| is_ours && lot.is_dynamic())
          .or(lot.volume.as_ref().filter(|_| BUG).map(|volume| &volume.id))

- name: unreserves-static
  about: Uninstall releases every reserved resource, static ones included (d4109c55e).
  edits:
    - file: service/cycle.rs
      find: if unexpected.is_empty() {
      replace: >-
        let mut unexpected = unexpected;
        if BUG && self.head.uninstalling {
          let lots = offered.offer.resources.lots().iter().filter(|lot| !lot.is_dynamic());
          unexpected.extend(lots.filter_map(|lot| Some((&lot.reservation.as_ref()?.role, lot))));
        }
        if unexpected.is_empty() {

- name: early-double-kill
  about: Registration kills every task that is due for decommission, and its step kills it again (5a911612f).
  edits:
    - file: service/events.rs
      find: if self.is_obsolete(instance, task) {
      replace: if self.is_obsolete(instance, task) || (BUG && instance.leaving) {

- name: kill-loop
  about: The master's answer to the kill of an unknown task causes another kill (59edf83b1).
  edits:
    - file: service/events.rs
      find: None if answers_kill =>
      replace: None if answers_kill && !BUG =>

- name: kill-not-retried
  about: A kill is sent once, although it can be lost (3dbab505a).
  edits:
    - file: service/events.rs
      find: if name == kills::TIMER =>
      replace: if name == kills::TIMER && !BUG =>

- name: acts-before-reconcile
  about: Reconciliation holds back only the cycles that offers start, so the timer's act on stale state (6a253d054).
  edits:
    - file: service/cycle.rs
      find: match self.reconciler.is_done() {
      replace: match self.reconciler.is_done() || (BUG && offers.is_empty()) {

- name: lost-overwrites-terminal
  about: The master's word that it does not know a task replaces a stored terminal state (a253a9aef).
  edits:
    - file: service/events.rs
      find: let is_news = !launch.state.is_terminal()
      replace: >-
        let is_news = (!launch.state.is_terminal() || (BUG && matches!(status.state, TaskState::Lost | TaskState::Gone)))

- name: stuck-on-lost
  about: A step ignores `lost` and stays starting, which also keeps recovery away from the task (e85ea60f3).
  edits:
    - file: service/plan.rs
      find: TaskState::Unknown => return None,
      replace: >-
        TaskState::Unknown => return None,
        TaskState::Lost | TaskState::Dropped | TaskState::Gone | TaskState::Unreachable if BUG => return None,

- name: replace-ignored-in-recovery
  about: An incomplete recovery in place hides a replace, which also does nothing until a task fails (c50fd8422).
  edits:
    - file: service/recovery.rs
      find: job.purpose == Purpose::Replace && old.purpose == Purpose::Restart
      replace: "!BUG && job.purpose == Purpose::Replace && old.purpose == Purpose::Restart"
    - file: service/recovery.rs
      find: launch.given_up || launch.state.is_terminal()
      replace: (launch.given_up && !BUG) || launch.state.is_terminal()
    - file: service/launch.rs
      find: let number = self.head.next_launch();
      replace: >-
        if BUG && job.purpose == Purpose::Restart && instance.footprint().is_none() { return None; }
        let number = self.head.next_launch();

- name: recovery-takes-new-config
  about: Recovery launches the old definition, but stamps it with the target's id (762f0fa3b).
  edits:
    - file: service/launch.rs
      find: let launch = Launch {
      replace: >-
        let config = if BUG { self.configs.target_id } else { config };
        let launch = Launch {

- name: no-revive-on-register
  about: A new scheduler takes it that offers will come, unless a stored flag says "suppressed" (c2e89587e).
  edits:
    - file: service/demand.rs
      find: "revived_at: Option<Duration>,"
      replace: "revived_at: Option<Duration>, pub(super) counts_on_offers: bool,"
    - file: service/demand.rs
      find: driver.suppress();
      replace: >-
        if BUG { self.counts_on_offers = false; driver.save("suppressed", String::new()); }
        driver.suppress();
    - file: service/demand.rs
      find: driver.revive();
      replace: >-
        if self.counts_on_offers { return; }
        if BUG { driver.erase("suppressed"); }
        driver.revive();
    - file: service/events.rs
      find: self.demand.suppressed = false;
      replace: >-
        self.demand.suppressed = false;
        self.demand.counts_on_offers = BUG && driver.load("suppressed").is_none();
    - file: service/cycle.rs
      find: self.demand.suppressed &= offers.is_empty();
      replace: >-
        self.demand.suppressed &= offers.is_empty();
        self.demand.counts_on_offers &= offers.is_empty();

- name: no-suppress-when-waiting
  about: Any incomplete plan counts as work, even one that was never started (6eb13b6d2).
  edits:
    - file: service/cycle.rs
      find: any(Plan::is_busy)
      replace: any(|plan| Plan::is_busy(plan) || (BUG && plan.progress() != Progress::Complete))

- name: crash-on-rescind
  about: The process exits on any rescinded offer (2e507143f).
  edits:
    - file: service/events.rs
      find: Event::AgentLost(agent) =>
      replace: >-
        Event::Rescinded(offer) if BUG => panic!("{offer} was rescinded"),
        Event::AgentLost(agent) =>
