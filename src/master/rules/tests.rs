//! Arbitrary calls and events, most of them wrong, must leave every agent's ledger in balance.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use chacha20::ChaCha8Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use super::{Heard, Master, OfferTerms};
use crate::cluster::{Change, Changes};
use crate::engine::AgentSetup;
use crate::model::*;

const ROLES: [&str; 2] = ["test", "test/sub"];

struct Player {
    master: Master,
    dice: ChaCha8Rng,
    heard: Heard,
    offers: Vec<Offer>,
    updates: Vec<Status>,
}

impl Player {
    fn new(seed: u64) -> Self {
        let (master, dice) = (Master::default(), ChaCha8Rng::seed_from_u64(seed));
        let mut player = Self { master, dice, heard: Heard::default(), offers: Vec::new(), updates: Vec::new() };
        player.add_agent();
        player.add_agent();
        let subscription = player.subscription();
        player.master.subscribe(&subscription);
        player
    }

    fn below(&mut self, end: usize) -> usize {
        self.dice.next_u32() as usize % end
    }

    fn one_in(&mut self, cases: usize) -> bool {
        self.below(cases) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn name(&mut self, stem: &str, among: usize) -> Name {
        format!("{stem}{}", self.below(among)).into()
    }

    fn several<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.pick(&[0, 1, 1, 1, 1, 2, 2, 3])).map(|_| make(self)).collect()
    }

    fn add_agent(&mut self) {
        let total = Resources {
            disk: Amount::whole(1000),
            ports: (1..=20u64).collect(),
            custom: [("fpga".into(), Amount::whole(8))].into(),
            ..Resources::new(16, 4096)
        };
        let mut resources = Pool::from(total.clone());
        let part = Resources { disk: Amount::whole(100), ..Resources::new(2, 256) };
        for is_static in [true, false] {
            assert!(resources.take(&part.clone().into()));
            resources.add(Lot::reserved(part.clone(), Reservation { is_static, ..Reservation::new("test") }));
        }
        let info = Agent { name: format!("a{}", self.master.cluster.agents().len()).into(), total, ..Agent::default() };
        self.master.add_agent(&AgentSetup { info, resources, ..AgentSetup::default() }).unwrap();
    }

    fn subscription(&mut self) -> Subscription {
        let profile = Profile {
            takes_offers: !self.one_in(5),
            roles: ROLES[..self.pick(&[1, 2])].iter().map(Name::new).collect(),
            checkpoint: !self.one_in(3),
            partition_aware: !self.one_in(3),
            killing_state: self.one_in(2),
            failover_timeout: self.pick(&[None, None, Some(Duration::ZERO), Some(Duration::MAX)]).map(Period),
            ..Profile::default()
        };
        Subscription { framework: self.master.framework_id().filter(|_| !self.one_in(5)), profile }
    }

    fn amount(&mut self, usual: i64) -> Amount {
        Amount::from_milli(if self.one_in(40) { self.pick(&[0, -1, 1, i64::MAX, i64::MIN]) } else { usual })
    }

    fn resources(&mut self) -> Resources {
        let (cpus, mem, disk) = (self.amount(500), self.amount(64_000), self.amount(10_000));
        let mut resources = Resources { cpus, mem, disk, ..Resources::default() };
        if self.one_in(4) {
            resources.ports = [self.pick(&[1, 2, 9, 20, u64::MAX])].into_iter().collect();
            resources.custom.insert("fpga".into(), self.amount(1000));
        }
        resources
    }

    /// A lot of the offer, whole or in part.
    fn lot(&mut self, offer: &Offer) -> Lot {
        let lot = if offer.resources.is_empty() { Lot::default() } else { self.pick(offer.resources.lots()) };
        if lot.volume.is_some() || self.one_in(5) { lot } else { Lot { resources: self.resources(), ..lot } }
    }

    fn pool(&mut self, offer: &Offer) -> Pool {
        let (first, second) = (self.lot(offer), self.lot(offer));
        let second = (Pool::from(first.clone()).like(&second).is_none() && self.one_in(2)).then_some(second);
        [first].into_iter().chain(second).collect()
    }

    fn executor(&mut self, offer: &Offer, custom: bool) -> Arc<Executor> {
        let usual = Resources { disk: Amount::whole(1), ..Resources::new(1, 32) };
        let resources = if self.one_in(4) { self.pool(offer) } else { usual.into() };
        Arc::new(Executor { command: custom.then(Name::default), ..Executor::new(self.name("e", 3), resources) })
    }

    fn task(&mut self, offer: &Offer) -> Task {
        let mut task = Task::new(self.name("t", 4), offer.agent.clone(), self.pool(offer)).with_id(self.name("id", 20));
        task.readiness_check = self.one_in(3);
        if self.one_in(5) { task.with_executor(self.executor(offer, true)) } else { task }
    }

    fn operation(&mut self, offer: &Offer) -> Operation {
        // Volumes are rare in offers, so one that is there is often destroyed.
        if let Some(volume) = offer.resources.lots().iter().find(|lot| lot.volume.is_some()).filter(|_| self.one_in(3))
        {
            return Operation::Destroy(vec![volume.clone()]);
        }
        match self.below(10) {
            0 | 1 => Operation::Launch(self.several(|it| it.task(offer))),
            2 => Operation::LaunchGroup {
                executor: self.executor(offer, false),
                tasks: self.several(|it| it.task(offer)),
            },
            3 | 4 => Operation::Reserve(self.several(|it| {
                let Lot { resources, reservation: refines, .. } = it.lot(offer);
                let reservation = Reservation { refines, ..Reservation::new(offer.role.clone()) };
                Lot::reserved(
                    resources,
                    if it.one_in(3) { reservation } else { reservation.with_label("k", it.name("", 3)) },
                )
            })),
            5 => Operation::Unreserve(self.several(|it| it.lot(offer))),
            6 => Operation::Create(self.several(|it| {
                let resources = Resources { disk: it.amount(10_000), ..Resources::default() };
                Lot { resources, ..it.lot(offer) }.with_volume(Volume::new(it.name("v", 4), "data"))
            })),
            7 => Operation::Destroy(self.several(|it| it.lot(offer))),
            8 => Operation::Tracked { id: "op".into(), operation: Box::new(self.operation(offer)) },
            _ => Operation::Malformed { cause: "no type".into(), tasks: self.several(|it| it.name("id", 20)) },
        }
    }

    fn offer(&mut self) -> Offer {
        let any = self.below(self.offers.len() + 1);
        let offer = if self.one_in(8) { self.offers.get(any).cloned() } else { self.offers.pop() };
        offer.unwrap_or_else(|| Offer { agent: self.name("a", 3), ..Offer::default() })
    }

    fn target(&mut self) -> TaskRef {
        TaskRef { task: self.name("id", 20), agent: self.one_in(3).then(|| self.name("a", 3)) }
    }

    fn call(&mut self) -> Call {
        let refuse = self.pick(&[None, Some(Duration::ZERO), Some(Duration::MAX)]);
        match self.below(40) {
            0..20 => {
                let offer = self.offer();
                if !self.master.profile().takes_offers && !self.one_in(5) {
                    return Call::Launch(Box::new(self.task(&offer)));
                }
                let offers = [offer.id].into_iter().chain(self.one_in(6).then(|| self.offer().id)).collect();
                Call::Accept { offers, operations: self.several(|it| it.operation(&offer)), refuse }
            }
            20..22 => Call::Decline { offers: self.several(|it| it.offer().id), refuse },
            22..25 => Call::Kill(self.target()),
            25..32 => {
                let status = self.updates.pop().unwrap_or_else(|| Status::new("id0", TaskState::Running));
                Call::Acknowledge { task: status.task, update: status.update.unwrap_or(UpdateId(3)) }
            }
            32 => Call::Reconcile(self.several(Self::target)),
            33 => Call::Suppress(self.several(|it| it.pick(&ROLES).into())),
            34 | 35 => Call::Revive(self.several(|it| it.pick(&ROLES).into())),
            36 => Call::Shutdown { agent: self.name("a", 3), executor: self.name("e", 3) },
            37 => Call::UpdateFramework(Box::new(self.subscription().profile)),
            38 if self.one_in(3) => Call::Teardown,
            _ => Call::Subscribe(Box::new(self.subscription())),
        }
    }

    /// An event that is impossible now is refused, which is as good a move as any.
    fn disturb_agent(&mut self, agent: usize) -> Result<(), String> {
        let coin = self.one_in(2);
        match self.below(12) {
            0 | 1 => self.master.lose_agent(agent),
            2 | 3 => self.master.disconnect_agent(agent),
            4 => {
                self.add_agent();
                self.master.remove_agent(agent, coin)
            }
            5 => {
                self.master.disconnect(coin);
                self.master.delay_reregistration(agent)
            }
            6 => {
                let mut info = self.master.cluster.agents()[agent].info.clone();
                info.total.mem = Amount::whole(self.pick(&[256, 1024, 4096, 8192]));
                self.master.change_agent(agent, info)
            }
            _ => self.master.return_agent(agent),
        }
    }

    fn disturb_task(&mut self, task: usize) -> Result<(), String> {
        use TaskState::*;
        let state = self.pick(&[Starting, Running, Killing, Finished, Failed, Killed, Lost, Gone, Unreachable]);
        match self.below(8) {
            0 => self.master.repeat_update(task),
            1 => self.master.end_executor_of(task, Failed),
            _ => self.master.cluster.check_report(task, state).map(|()| self.master.report(task, state.into())),
        }
    }

    fn play_one_move(&mut self) {
        let (agent, tasks) = (self.below(self.master.cluster.agents().len()), self.master.cluster.tasks().len());
        match self.below(30) {
            0 | 1 => drop(self.disturb_agent(agent)),
            2..5 if tasks > 0 => {
                let task = self.below(tasks);
                drop(self.disturb_task(task));
            }
            5 => self.master.rescind_offers_of(agent),
            6 => {
                let time = self.master.cluster.now() + Duration::from_secs(self.pick(&[1, 10, 100]));
                self.master.cluster.set_time(time);
                while self.master.fire_timeout().is_some() {}
                self.master.allocate();
                self.master.check_for_leaks();
            }
            7 => self
                .master
                .cluster
                .next_report()
                .into_iter()
                .for_each(|(task, report)| self.master.report(task, report)),
            8 => {
                let call = self.call();
                self.master.lose(&call);
            }
            9 if !self.master.is_connected() => {
                let subscription = self.subscription();
                self.master.subscribe(&subscription);
            }
            10..18 => {
                let unreserved = self.one_in(3).then(|| Resources::new(2, 256));
                if let Ok(offer) = self.master.next_offer(agent, &OfferTerms { unreserved, role: None, force: true }) {
                    let offer = self.master.make_offer(agent, offer);
                    self.master.send_offers(vec![offer]);
                }
            }
            _ => {
                let call = self.call();
                let earlier = self.master.violations.len();
                self.master.receive(&call, self.heard);
                for violation in &self.master.violations[earlier..] {
                    assert_eq!(violation.call, Some(call.to_string()));
                    assert!(!violation.help.is_empty(), "{violation:?} does not say how to put it right");
                }
            }
        }
        if !self.one_in(4) {
            self.listen();
        }
    }

    fn listen(&mut self) {
        while let Some((number, event)) = self.master.take_event() {
            self.heard = Heard { sent: number, confirmed: number };
            match event {
                Event::Offers(offers) => self.offers.extend(offers),
                Event::Status(status) if status.update.is_some() => self.updates.push(status),
                _ => {}
            }
        }
    }
}

fn assert_balanced(master: &Master, place: &str) {
    for (agent, state) in master.cluster.agents().iter().enumerate() {
        let (ledger, host) = (master.ledger(agent), &master.hosts[agent]);
        let lots = || [&ledger.idle, &ledger.offered, &ledger.used].into_iter().flat_map(Pool::lots);
        assert!(lots().chain(host.own.lots()).all(|lot| !lot.resources.is_negative()), "{place}: a negative amount");
        let all: Pool = lots().cloned().collect();
        let mut total = host.excess.total();
        total += &state.info.total;
        assert_eq!(all.total(), total, "{place}: free + offered + used");
        assert_eq!(lots().flat_map(|lot| lot.resources.ports.iter()).count(), 20, "{place}: a port is in two places");
        let volumes: BTreeSet<_> = all.lots().iter().filter(|lot| lot.volume.is_some()).collect();
        assert_eq!(volumes, host.volumes.values().map(|(lot, _)| lot).collect(), "{place}: volumes");
    }
}

#[test]
fn free_and_offered_and_used_are_always_the_total() {
    let (mut broken, mut changes) = (BTreeSet::new(), [0; 5]);
    for seed in 0..200 {
        let mut player = Player::new(seed);
        for turn in 0..250 {
            player.play_one_move();
            assert_balanced(&player.master, &format!("seed {seed}, move {turn}"));
        }
        broken.extend(player.master.take_violations().map(|violation| violation.invariant));
        let mut logged = Changes::default();
        player.master.cluster.take_changes(&mut logged);
        for change in logged.list {
            changes[match change {
                Change::Launched(_) => 0,
                Change::Reserved(_, lot) => 1 + usize::from(lot.volume.is_some()),
                Change::Released(_, lot) => 3 + usize::from(lot.volume.is_some()),
                _ => continue,
            }] += 1;
        }
    }
    // The balance would mean little if the moves never got past validation, or never failed it.
    assert!(changes.iter().all(|count| *count >= 5), "{changes:?}");
    use crate::engine::Invariant::*;
    assert_eq!(
        broken,
        [OfferReuse, Overcommit, InvalidOperation, DuplicateTask, ForeignResource, ReservationLeak].into()
    );
}

#[test]
fn a_batch_has_at_most_a_hundred_offers() {
    let mut player = Player::new(0);
    (2..150).for_each(|_| player.add_agent());
    player.master.subscribe(&Subscription::default());
    let mut batches = Vec::new();
    while player.master.allocate() {
        player.listen();
        batches.push(std::mem::take(&mut player.offers).len());
    }
    assert_eq!(batches, [100, 50]);
}
