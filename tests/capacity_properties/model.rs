//! The rules of docs/capacity.md, written as plainly as they can be: no index, no cache, every figure
//! summed afresh from the tasks.

use num_rational::Ratio;

pub type Number = Ratio<i128>;
/// Memory and cpus.
pub type Size = [i128; 2];

#[derive(Clone, Debug)]
pub struct Queue {
    pub path: String,
    pub parent: Option<usize>,
    pub is_leaf: bool,
    /// By partition.
    pub capacity: [Number; 2],
    pub max: [Number; 2],
    pub min_user_share: Number,
    pub user_limit_factor: Option<Number>,
    pub max_am_share: Number,
}

pub struct Node {
    pub partition: usize,
    pub size: Size,
    pub present: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Pending,
    Reserving(usize),
    Running(usize),
    Ended,
}

pub struct Task {
    pub app: usize,
    pub partition: usize,
    pub size: Size,
    pub state: State,
}

pub struct App {
    pub queue: usize,
    pub user: usize,
    pub master: Option<usize>,
    pub active: bool,
    pub finished: bool,
}

#[derive(Default)]
pub struct Model {
    pub counted: usize,
    pub min: Size,
    pub reservations: bool,
    pub queues: Vec<Queue>,
    pub nodes: Vec<Node>,
    pub apps: Vec<App>,
    pub tasks: Vec<Task>,
}

pub fn sum(sizes: impl Iterator<Item = Size>) -> Size {
    sizes.fold([0, 0], |sum, size| [sum[0] + size[0], sum[1] + size[1]])
}

fn contains(space: Size, size: Size) -> bool {
    size[0] <= space[0] && size[1] <= space[1]
}

impl Task {
    pub fn is_pending(&self) -> bool {
        matches!(self.state, State::Pending | State::Reserving(_))
    }

    pub fn is_charged(&self) -> bool {
        matches!(self.state, State::Running(_) | State::Reserving(_))
    }
}

impl Model {
    pub fn lineage(&self, queue: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(queue), |queue| self.queues[*queue].parent)
    }

    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        (0..self.queues.len()).filter(move |queue| self.queues[*queue].parent == Some(parent))
    }

    pub fn abs_capacity(&self, queue: usize, partition: usize) -> Number {
        self.lineage(queue).map(|queue| self.queues[queue].capacity[partition]).product()
    }

    pub fn abs_max(&self, queue: usize, partition: usize) -> Number {
        self.lineage(queue).map(|queue| self.queues[queue].max[partition]).product()
    }

    /// The first rule that the entitlements break.
    pub fn fault(&self) -> Option<&'static str> {
        let any =
            |breaks: &dyn Fn(usize, usize) -> bool| (0..self.queues.len()).any(|it| breaks(it, 0) || breaks(it, 1));
        let outside = |share: Number| share < 0.into() || share > 1.into();
        let below = |queue, partition: usize| self.children(queue).map(move |it| self.queues[it].capacity[partition]);
        [
            ("bad-capacity", any(&|queue, partition| outside(self.queues[queue].capacity[partition]))),
            ("bad-max", any(&|queue, partition| outside(self.queues[queue].max[partition]))),
            ("bad-sum", any(&|queue, partition| outside(below(queue, partition).sum()))),
            (
                "max-below-capacity",
                any(&|it, partition| self.abs_max(it, partition) < self.abs_capacity(it, partition)),
            ),
        ]
        .into_iter()
        .find_map(|(code, broken)| broken.then_some(code))
    }

    fn total(&self, partition: usize) -> Size {
        sum(self.nodes.iter().filter(|node| node.present && node.partition == partition).map(|node| node.size))
    }

    pub fn up(&self, number: Number, resource: usize) -> Number {
        let step = self.min[resource];
        if step == 0 { number } else { (number / step).ceil() * step }
    }

    fn guarantee(&self, queue: usize, partition: usize, resource: usize) -> Number {
        self.abs_capacity(queue, partition) * self.total(partition)[resource]
    }

    fn limit(&self, queue: usize, partition: usize, resource: usize) -> Number {
        -self.up(-self.abs_max(queue, partition) * self.total(partition)[resource], resource)
    }

    fn fits(&self, size: Size, bound: impl Fn(usize) -> Number) -> bool {
        (0..self.counted).all(|resource| bound(resource) >= size[resource].into())
    }

    /// The sum of the chosen tasks in and below a queue.
    pub fn amount(&self, queue: usize, partition: usize, chosen: impl Fn(usize, &Task) -> bool) -> Size {
        let within = |task: &Task| self.lineage(self.apps[task.app].queue).any(|above| above == queue);
        let tasks = self.tasks.iter().enumerate();
        sum(tasks.filter(|(id, it)| it.partition == partition && chosen(*id, it) && within(it)).map(|(_, it)| it.size))
    }

    pub fn is_counted_master(&self, task: usize) -> bool {
        let app = &self.apps[self.tasks[task].app];
        app.active && app.master == Some(task)
    }

    pub fn free(&self, node: usize) -> Size {
        let taken = sum(self.tasks.iter().filter(|task| task.state == State::Running(node)).map(|task| task.size));
        [0, 1].map(|resource| self.nodes[node].size[resource] - taken[resource])
    }

    /// Whether the queues' limits and the user's admit a task, as if it held no reservation.
    fn admits(&self, id: usize) -> bool {
        let Task { app, partition, size, .. } = self.tasks[id];
        let App { queue: leaf, user, .. } = self.apps[app];
        let used = |queue, by: &dyn Fn(usize) -> bool| {
            self.amount(queue, partition, |other, task| {
                other != id && task.is_charged() && by(self.apps[task.app].user)
            })
        };
        let within_limit = |queue| {
            self.fits(sum([used(queue, &|_| true), size].into_iter()), |resource| {
                self.limit(queue, partition, resource)
            })
        };
        let pending_apps = self.tasks.iter().filter(|task| task.is_pending()).map(|task| &self.apps[task.app]);
        let asking: std::collections::BTreeSet<_> =
            pending_apps.filter(|app| app.active && app.queue == leaf).map(|app| app.user).collect();
        let user_limit = |resource: usize| {
            let (queue, min) = (&self.queues[leaf], self.min[resource]);
            let guarantee = self.guarantee(leaf, partition, resource);
            let base = guarantee.max(min.into());
            let consumed = self.up(used(leaf, &|_| true)[resource].into(), resource);
            let current = if consumed < base { base } else { consumed + min };
            let even = Number::new(used(leaf, &|user| asking.contains(&user))[resource] + min, asking.len() as i128);
            let ceiling = match queue.user_limit_factor {
                Some(factor) if guarantee != 0.into() => base * factor,
                _ => self.limit(leaf, partition, resource),
            };
            self.up(even.max(current * queue.min_user_share).min(ceiling), resource)
        };
        self.lineage(leaf).all(within_limit) && self.fits(used(leaf, &|other| other == user), user_limit)
    }

    pub fn activate(&mut self) {
        for app in 0..self.apps.len() {
            let App { active, finished, .. } = self.apps[app];
            self.apps[app].active = !finished && (active || self.master_fits(app));
        }
    }

    fn master_fits(&self, app: usize) -> bool {
        let App { queue: leaf, user, master, .. } = self.apps[app];
        let Some(master) = master else { return true };
        let (queue, partition) = (&self.queues[leaf], self.tasks[master].partition);
        let with_it = |only: Option<usize>| {
            let chosen = |task: &Task| only.is_none_or(|user| self.apps[task.app].user == user);
            self.amount(leaf, partition, |id, task| id == master || (self.is_counted_master(id) && chosen(task)))
        };
        let am_limit = |resource| {
            let limit = if partition == 0 { self.limit(leaf, partition, resource) } else { 0.into() };
            self.up(queue.max_am_share * self.guarantee(leaf, partition, resource).max(limit), resource)
        };
        let open = self.apps.iter().filter(|app| app.queue == leaf && !app.finished);
        let users = open.map(|app| app.user).collect::<std::collections::BTreeSet<_>>().len();
        let share = queue.max_am_share * queue.min_user_share.max(Number::new(1, users as i128));
        let user_fits = queue.user_limit_factor.is_none_or(|factor| {
            self.fits(with_it(Some(user)), |it| self.up(self.guarantee(leaf, partition, it) * share * factor, it))
        });
        with_it(None) == self.tasks[master].size || (self.fits(with_it(None), am_limit) && user_fits)
    }

    /// The tasks on offer below a queue, in the order that they are tried.
    fn candidates(&self, queue: usize, partition: usize) -> Vec<usize> {
        let total = self.total(partition);
        let mut children: Vec<_> = self.children(queue).collect();
        children.sort_by_cached_key(|&child| {
            let used = self.amount(child, partition, |_, task| task.is_charged());
            let share = (0..self.counted).map(|it| Number::new(used[it], total[it])).max().unwrap();
            match self.abs_capacity(child, partition) {
                capacity if capacity == 0.into() => (true, share, capacity),
                capacity => (false, share / capacity, -capacity),
            }
        });
        let apps = (0..self.apps.len()).filter(|&app| self.apps[app].queue == queue && self.apps[app].active);
        let own = apps.filter_map(|app| {
            let master = self.apps[app].master.filter(|master| self.tasks[*master].is_pending());
            let next = self.tasks.iter().position(|it| it.app == app && it.partition == partition && it.is_pending());
            next.filter(|next| master.is_none_or(|master| master == *next))
        });
        own.chain(children.into_iter().flat_map(|child| self.candidates(child, partition))).collect()
    }

    /// The task that a heartbeat with so much free space places or reserves.
    pub fn heartbeat(&mut self, node: usize, free: Size) -> Option<usize> {
        let Node { partition, size: whole, .. } = self.nodes[node];
        let chosen = match self.tasks.iter().position(|task| task.state == State::Reserving(node)) {
            Some(reserved) => Some(reserved).filter(|task| contains(free, self.tasks[*task].size)),
            None if !self.fits(self.min, |resource| free[resource].into()) => None,
            None => self.candidates(0, partition).into_iter().find(|&id| {
                let Task { size, state, .. } = self.tasks[id];
                let may_reserve = self.reservations && state == State::Pending && contains(whole, size);
                (contains(free, size) || may_reserve) && self.admits(id)
            }),
        }?;
        let task = &mut self.tasks[chosen];
        task.state = if contains(free, task.size) { State::Running(node) } else { State::Reserving(node) };
        Some(chosen)
    }
}
