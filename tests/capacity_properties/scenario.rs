//! Writes a random spec, playing each action on the model to learn what to expect.

use chacha20::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::model::{App, Model, Node, Number, Queue, Size, State, Task};

const LABELS: [&str; 2] = ["", ", label: x"];

pub struct Scenario {
    pub model: Model,
    dice: ChaCha8Rng,
    pub text: String,
    /// The node whose offer the scheduler holds, and what is in that offer.
    held: Option<(usize, Size)>,
    /// The tasks that the latest action launched.
    launched: Vec<usize>,
}

fn written([mem, cpus]: Size) -> String {
    format!("mem: {mem}, cpus: {cpus}")
}

impl Scenario {
    pub fn new(seed: u64) -> Self {
        let dice = ChaCha8Rng::seed_from_u64(seed);
        let mut it = Self { model: Model::default(), dice, text: String::new(), held: None, launched: Vec::new() };
        (it.model.counted, it.model.min) = (it.pick(&[1, 2]), it.pick(&[[0, 0], [512, 1]]));
        it.model.reservations = it.pick(&[false, true]);
        it.grow_queue("root".into(), None, [1.into(); 2], 0);
        let Model { counted, min, reservations, .. } = it.model;
        it.text = format!(
            "name: seed {seed}\nscheduler:\n  capacity:\n    calculator: {}\n    reservations: {reservations}\n    \
             min_allocation: {{{}}}\n    queues: {}\ncluster:\n  agents:\n",
            ["memory", "dominant"][counted - 1],
            written(min),
            it.queues_below(0),
        );
        for (node, partition) in [0, 1, 0, it.pick(&[0, 1])].into_iter().enumerate() {
            let size = [it.pick(&[4096, 6000, 8192]), it.pick(&[4, 8, 16])];
            it.model.nodes.push(Node { partition, size, present: true });
            it.text += &format!("    n{node}: {{{}{}}}\n", written(size), LABELS[partition]);
        }
        it.text += "steps:\n";
        it
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.dice).unwrap()
    }

    fn pick_where(&mut self, count: usize, fits: impl Fn(&Model, usize) -> bool) -> Option<usize> {
        let choices: Vec<_> = (0..count).filter(|it| fits(&self.model, *it)).collect();
        (!choices.is_empty()).then(|| self.pick(&choices))
    }

    fn tenths(&mut self, choices: &[i128]) -> Number {
        Number::new(self.pick(choices), 10)
    }

    fn grow_queue(&mut self, path: String, parent: Option<usize>, capacity: [Number; 2], depth: usize) {
        let children = self.pick([&[2, 3][..], &[0, 0, 2], &[0]][depth]);
        let max = capacity.map(|capacity| capacity.max(self.tenths(&[3, 6, 10, 10])));
        let queue = Queue {
            path: path.clone(),
            parent,
            is_leaf: children == 0,
            capacity,
            max,
            min_user_share: self.tenths(&[10, 10, 5, 2]),
            user_limit_factor: self.pick(&[None, None, Some(1), Some(2)]).map(Number::from),
            max_am_share: self.tenths(&[1, 3, 10]),
        };
        let id = self.model.queues.len();
        self.model.queues.push(queue);
        let mut left = [Number::from(1); 2];
        for child in 0..children {
            let capacity = left.map(|left| left.min(self.tenths(&[0, 2, 3, 3, 5])));
            left = [left[0] - capacity[0], left[1] - capacity[1]];
            self.grow_queue(format!("{path}.q{child}"), Some(id), capacity, depth + 1);
        }
    }

    fn queues_below(&self, parent: usize) -> String {
        let each = self.model.children(parent).enumerate().map(|(place, id)| {
            let Queue { capacity, max, min_user_share, user_limit_factor, max_am_share, .. } = &self.model.queues[id];
            let shares =
                |partition: usize| format!("capacity: {}, max_capacity: {}", capacity[partition], max[partition]);
            let factor = user_limit_factor.map_or(String::new(), |factor| format!(", user_limit_factor: {factor}"));
            let rest = match self.model.queues[id].is_leaf {
                true => format!("min_user_share: {min_user_share}, max_am_share: {max_am_share}{factor}"),
                false => format!("queues: {}", self.queues_below(id)),
            };
            format!("q{place}: {{{}, labels: {{x: {{{}}}}}, {rest}}}", shares(0), shares(1))
        });
        format!("{{{}}}", each.collect::<Vec<_>>().join(", "))
    }

    fn step(&mut self, step: String) {
        self.text += &format!("  - {step}\n");
    }

    /// Writes an action that the model has played, and expects the launches that follow from it.
    fn act(&mut self, action: String) {
        self.step(action);
        self.model.activate();
        if let Some((node, mut free)) = self.held {
            while let Some(task) = self.beat(node, free).filter(|task| self.launched.contains(task)) {
                free = [0, 1].map(|resource| free[resource] - self.model.tasks[task].size[resource]);
                self.held = None;
            }
        }
        let launches = self.launched.drain(..).map(|task| match self.model.tasks[task].state {
            State::Running(node) => format!("t{task}: {{agent: n{node}}}"),
            state => panic!("a launched task is {state:?}"),
        });
        let launches = launches.collect::<Vec<_>>().join(", ");
        let launches = if launches.is_empty() { "[]".into() } else { format!("{{{launches}}}") };
        self.step(format!("expect_launched_tasks: {launches}"));
    }

    fn beat(&mut self, node: usize, free: Size) -> Option<usize> {
        let task = self.model.heartbeat(node, free)?;
        self.launched.extend((!self.model.tasks[task].is_pending()).then_some(task));
        Some(task)
    }

    fn present_node(&mut self) -> Option<usize> {
        self.pick_where(self.model.nodes.len(), |model, node| model.nodes[node].present)
    }

    fn leaf(&mut self) -> Option<usize> {
        self.pick_where(self.model.queues.len(), |model, queue| model.queues[queue].is_leaf)
    }

    fn open_app(&mut self) -> Option<usize> {
        self.pick_where(self.model.apps.len(), |model, app| !model.apps[app].finished)
    }

    pub fn submit(&mut self) -> Option<()> {
        let (task, partition) = (self.model.tasks.len(), self.pick(&[0, 0, 1]));
        let ask = [self.pick(&[500, 1024, 1024, 2048, 4096]), self.pick(&[1, 1, 2, 4])];
        let app = self.open_app().filter(|_| self.pick(&[true, false])).unwrap_or(self.model.apps.len());
        if app == self.model.apps.len() {
            let (queue, user, master) = (self.leaf()?, self.pick(&[0, 1, 2]), self.pick(&[None, None, Some(task)]));
            self.model.apps.push(App { queue, user, master, active: false, finished: false });
        }
        let size = [0, 1].map(|resource| self.model.up(ask[resource].into(), resource).to_integer());
        self.model.tasks.push(Task { app, partition, size, state: State::Pending });
        let App { queue, user, master, .. } = self.model.apps[app];
        let (queue, master, ask, label) =
            (&self.model.queues[queue].path, master == Some(task), written(ask), LABELS[partition]);
        self.act(format!(
            "launch_task: {{name: t{task}, app: a{app}, queue: {queue}, user: u{user}, master: {master}, {ask}{label}}}"
        ));
        Some(())
    }

    pub fn heartbeat(&mut self) -> Option<()> {
        let node = self.present_node()?;
        self.held.take_if(|(held, _)| *held == node);
        self.beat(node, self.model.free(node));
        self.act(format!("heartbeat: n{node}"));
        Some(())
    }

    pub fn settle(&mut self) -> Option<()> {
        self.held = None;
        let nodes: Vec<_> = (0..self.model.nodes.len()).filter(|node| self.model.nodes[*node].present).collect();
        while nodes.iter().filter_map(|&node| self.beat(node, self.model.free(node))).count() > 0 {}
        self.act("settle".into());
        Some(())
    }

    pub fn offer(&mut self) -> Option<()> {
        let node = self.present_node().filter(|node| self.model.free(*node)[1] > 0)?;
        // Lets the offer that is held go, and the filters lapse.
        self.step("advance: 10s".into());
        self.held = Some((node, self.model.free(node)));
        self.act(format!("send_offer: n{node}"));
        Some(())
    }

    pub fn end_task(&mut self) -> Option<()> {
        let task = self.pick_where(self.model.tasks.len(), |model, task| model.tasks[task].state != State::Ended)?;
        let action = match std::mem::replace(&mut self.model.tasks[task].state, State::Ended) {
            State::Running(_) => format!("send_status: {{task: t{task}, state: finished}}"),
            _ => format!("kill_task: t{task}"),
        };
        self.act(action);
        Some(())
    }

    pub fn finish_app(&mut self) -> Option<()> {
        let app = self.open_app()?;
        self.model.apps[app].finished = true;
        let pending = self.model.tasks.iter_mut().filter(|task| task.app == app && task.is_pending());
        pending.for_each(|task| task.state = State::Ended);
        self.act(format!("finish_app: a{app}"));
        Some(())
    }

    pub fn remove_node(&mut self) -> Option<()> {
        let node = self.present_node()?;
        self.model.nodes[node].present = false;
        self.held.take_if(|(held, _)| *held == node);
        for task in &mut self.model.tasks {
            task.state = match task.state {
                State::Running(at) if at == node => State::Ended,
                State::Reserving(at) if at == node => State::Pending,
                state => state,
            };
        }
        self.act(format!("remove_agent: n{node}"));
        Some(())
    }

    pub fn restart(&mut self) -> Option<()> {
        self.held = None;
        self.act("restart_scheduler".into());
        Some(())
    }

    /// About half of these are refused.
    pub fn entitle(&mut self) -> Option<()> {
        let id = self.pick_where(self.model.queues.len(), |_, queue| queue != 0)?;
        let (capacity, max) = (self.tenths(&[-1, 0, 0, 1, 2, 3, 7]), self.tenths(&[0, 3, 5, 10, 10, 11]));
        let before = self.model.queues[id].clone();
        (self.model.queues[id].capacity[0], self.model.queues[id].max[0]) = (capacity, max);
        let action = format!("set_entitlement: {{queue: {}, capacity: {capacity}, max_capacity: {max}}}", before.path);
        let fault = self.model.fault();
        if fault.is_some() {
            self.model.queues[id] = before;
        }
        self.act(action);
        fault.into_iter().for_each(|code| self.step(format!("expect_refused: {code}")));
        Some(())
    }

    /// Each of these is refused.
    pub fn ask_amiss(&mut self) -> Option<()> {
        let leaf = self.leaf()?;
        let queue = &self.model.queues[leaf].path;
        let mut choices = vec![
            (format!("launch_task: {{name: no, app: no, queue: {queue}, mem: 1, cpus: -1}}"), "bad-resource"),
            (format!("add_queue: {queue}.child"), "not-a-parent"),
            (format!("dec_usage: {{queue: {queue}, pending: {{mem: 1}}, am_used: {{disk: 1}}}}"), "underflow"),
        ];
        let live = self.model.tasks.iter().position(|task| task.state != State::Ended);
        choices
            .extend(live.map(|it| (format!("launch_task: {{name: t{it}, queue: {queue}, mem: 1}}"), "duplicate-task")));
        let (action, code) = choices.swap_remove(self.dice.random_range(0..choices.len()));
        self.act(action);
        self.step(format!("expect_refused: {code}"));
        Some(())
    }

    /// Expects every queue's entitlement, and its counters to be the sums of the tasks in and below it.
    pub fn expect_books(&mut self) -> Option<()> {
        for id in 0..self.model.queues.len() {
            for (partition, label) in LABELS.into_iter().enumerate() {
                let model = &self.model;
                let counter = |chosen: &dyn Fn(usize, &Task) -> bool| written(model.amount(id, partition, chosen));
                let usage = format!(
                    "used: {{{}}}, pending: {{{}}}, reserved: {{{}}}, am_used: {{{}}}",
                    counter(&|_, task| task.is_charged()),
                    counter(&|_, task| task.is_pending()),
                    counter(&|_, task| task.is_charged() && task.is_pending()),
                    counter(&|task, _| model.is_counted_master(task)),
                );
                let (capacity, max) = (model.abs_capacity(id, partition), model.abs_max(id, partition));
                let queue = format!("queue: {}{label}", model.queues[id].path);
                self.step(format!("expect_usage: {{{queue}, {usage}}}"));
                self.step(format!(
                    "expect_queue: {{{queue}, absolute_capacity: {capacity}, absolute_max_capacity: {max}}}"
                ));
            }
        }
        Some(())
    }
}
