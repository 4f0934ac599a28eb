//! Queues with entitlements. `docs/capacity.md` states its rules.

mod by_hand;
mod config;
mod deadlines;
mod demand;
mod exact;
mod launch;
mod ledger;
mod limits;
mod nodes;
mod offers;
mod order;
mod partition;
mod placement;
mod preemption;
mod queues;
mod readings;
pub(crate) mod steps;
mod store;
mod submit;
mod tree;
mod updates;
mod vacancies;
mod why;
mod work;

use std::collections::BTreeSet;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use self::by_hand::ByHand;
pub use self::config::Config;
use self::deadlines::Deadlines;
use self::offers::OfferUse;
use self::partition::{Partition, PartitionId};
use self::steps::{Heartbeat, Settle};
use self::tree::{QueueId, ROOT, Tree};
use self::work::{App, AppId, Batch, TaskId, User, Work};
use crate::steps::queues::{DecUsage, IncUsage, SetUsage};
use crate::{Definition, Driver, Event, Name, Refusal, Resources, Scheduler};

type OrderedMap<K, V> = IndexMap<K, V, RandomState>;

const EXAMPLE_SETUP: &str = "
scheduler:
  capacity:
    queues:
      a: {capacity: 50%}
      b: {capacity: 50%}
cluster:
  agents:
    a1: {cpus: 8, mem: 16GiB, disk: 100GiB}
    a2: {cpus: 8, mem: 16GiB, disk: 100GiB}
";

/// The scheduler under the name `capacity`, with its steps.
pub fn definition() -> Definition<Capacity, Config> {
    Definition::new("capacity", Capacity::start)
        .request(then_retry(Capacity::launch_task))
        .request(then_retry(Capacity::kill_task))
        .request(then_retry(Capacity::finish_app))
        .request(then_retry(Capacity::set_entitlement))
        .request(then_retry(Capacity::add_queue))
        .request(then_retry(Capacity::remove_queue))
        .request(then_retry(|it, IncUsage(change), _| it.change_usage(ByHand::Inc, change)))
        .request(then_retry(|it, SetUsage(change), _| it.change_usage(ByHand::Set, change)))
        .request(then_retry(|it, DecUsage(change), _| it.change_usage(ByHand::Dec, change)))
        .request(|it, Heartbeat { agent }, _| {
            it.nodes.find(agent).map(|node| it.expect_offers(OfferUse::Heartbeat(node)))
        })
        .request(|it, Settle {}, _| {
            it.expect_offers(OfferUse::Settle);
            Ok(())
        })
        .question(Capacity::read_queue)
        .question(Capacity::read_usage)
        .question(Capacity::read_user)
        .question(Capacity::read_app)
        .question(Capacity::read_node)
        .question(Capacity::read_placements)
        .question(Capacity::read_marks)
        .question(Capacity::read_preemption)
        .queues(|it| it.tree.paths())
        .why(Capacity::why)
        .idle(|it| it.rounds.is_idle() && it.silences.are_all_void(|end, task| it.tasks[*task].chase_at != Some(end)))
        .documented("Queues with entitlements, user limits, labels and preemption, by rules of its own.", EXAMPLE_SETUP)
}

/// Serves a request, and then tries the held offers again.
fn then_retry<R>(
    serve: impl Fn(&mut Capacity, &R, &mut dyn Driver) -> Result<(), Refusal>,
) -> impl Fn(&mut Capacity, &R, &mut dyn Driver) -> Result<(), Refusal> {
    move |scheduler, request, driver| serve(scheduler, request, driver).map(|()| scheduler.retry_offers(driver))
}

/// A scheduler that shares a cluster among a tree of queues.
pub struct Capacity {
    rules: config::Rules,
    tree: Tree,
    /// By label, the default one first.
    partitions: OrderedMap<Option<Name>, Partition>,
    nodes: nodes::Nodes,
    offers: offers::Offers,
    users: OrderedMap<(QueueId, Name), User>,
    apps: Vec<App>,
    app_names: HashMap<Name, AppId>,
    batches: Vec<Batch>,
    /// The distinct sizes of tasks.
    shapes: IndexSet<Resources, RandomState>,
    tasks: Vec<Work>,
    task_names: HashMap<Name, TaskId>,
    /// The number of the next placement or reservation.
    next_order: u64,
    /// The partitions that have changed since their held offers were tried.
    changed: BTreeSet<PartitionId>,
    /// The leaves where a waiting application may now be within the master limits.
    activation_due: BTreeSet<QueueId>,
    /// The tasks that the cluster owes word of.
    silences: Deadlines<TaskId>,
    rounds: preemption::Rounds,
    connected: bool,
}

impl Capacity {
    pub(super) fn start(config: &Config, driver: &mut dyn Driver) -> Result<Self, Refusal> {
        let rules = config::Rules::new(config)?;
        let mut scheduler = Self {
            rules,
            tree: Tree::with_root(config),
            partitions: OrderedMap::from_iter([(None, Partition::new(rules, true, 1))]),
            nodes: Default::default(),
            offers: Default::default(),
            users: Default::default(),
            apps: Vec::new(),
            app_names: Default::default(),
            batches: Vec::new(),
            shapes: Default::default(),
            tasks: Vec::new(),
            task_names: Default::default(),
            next_order: 0,
            changed: BTreeSet::new(),
            activation_due: BTreeSet::new(),
            silences: Deadlines::new(updates::TIMER, updates::PATIENCE),
            rounds: Default::default(),
            connected: false,
        };
        scheduler.load_queues(ROOT, &config.queues)?;
        scheduler.check_tree()?;
        scheduler.restore(driver)?;
        Ok(scheduler)
    }

    fn expect_offers(&mut self, offer_use: OfferUse) {
        self.offers.uses.extend(self.connected.then_some(offer_use));
    }
}

impl Scheduler for Capacity {
    fn on_event(&mut self, event: &Event, driver: &mut dyn Driver) {
        match event {
            Event::Registered { agents, .. } => self.registered(agents, driver),
            Event::Disconnected => {
                self.connected = false;
                self.forget_offers();
            }
            Event::AgentAdded(agent) => self.agent_added(agent, driver),
            Event::AgentChanged(agent) => self.agent_changed(agent, driver),
            Event::AgentLost(agent) => self.agent_lost(agent, driver),
            Event::Offers(offers) => self.offered(offers, driver),
            Event::Rescinded(offer) => {
                self.let_go(*offer);
                return;
            }
            Event::Status(status) => {
                self.status(status, driver);
                // The agent's loss comes next. Until then the totals are too high to place anything by.
                if status.reason.as_deref().is_some_and(|reason| reason.starts_with("agent_removed")) {
                    return;
                }
            }
            Event::Timer(name) => match name.as_str() {
                offers::TIMER => self.decline_expired(driver),
                updates::TIMER => self.chase_silent(driver),
                preemption::TIMER => self.run_round(driver),
                _ => {}
            },
            _ => {}
        }
        self.retry_offers(driver);
    }
}
