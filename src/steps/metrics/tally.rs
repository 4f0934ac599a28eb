//! The running account of some tasks, from which any figure can be read at any moment.

use std::fmt;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::Value;
use super::times::Times;
use crate::cluster::{Change, Cluster, TaskIndex, TaskRecord, TaskRequest};
use crate::engine::Selector;
use crate::model::{Name, TaskState, queue};

pub(super) struct Filter {
    pub tasks: Option<Selector>,
    pub queue: Option<Selector>,
    pub user: Option<Selector>,
}

impl Filter {
    /// `charged_to` is the queue that its launch names.
    pub(super) fn takes(
        &self,
        name: &str,
        request: &TaskRequest,
        charged_to: Option<&Name>,
        cluster: &Cluster,
    ) -> bool {
        let (queue, user) = cluster.owner_of(request);
        self.tasks.as_ref().is_none_or(|it| it.pattern.matches(name))
            && self.queue.as_ref().is_none_or(|it| {
                charged_to.or(queue.as_ref()).is_some_and(|queue| queue::is_within(&it.pattern, queue))
            })
            && self.user.as_ref().is_none_or(|it| user.as_ref().is_some_and(|user| it.pattern.matches(user)))
    }

    pub(super) fn takes_launch(&self, task: &TaskRecord, cluster: &Cluster) -> bool {
        self.takes(&task.name, &task.request, task.queue.as_ref(), cluster)
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [("tasks", &self.tasks), ("queue", &self.queue), ("user", &self.user)];
        f.write_str(
            &parts
                .iter()
                .filter_map(|(key, it)| Some(format!("{key} {}", it.as_ref()?)))
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Pending,
    Finished,
    Killed,
    Other,
}

/// One task, through all its launches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Entry {
    pub requested: Duration,
    /// Its first launch, or its withdrawal.
    pub waited_until: Option<Duration>,
    ended: Option<Duration>,
    class: Class,
}

/// What tasks have held of one resource, in its units times seconds.
#[derive(Default)]
struct Held {
    /// What active tasks hold now.
    rate: f64,
    /// With `rate` times the present, this makes the whole.
    offset: f64,
}

#[derive(Default)]
pub(super) struct Tally {
    /// By the number of the request.
    pub entries: Vec<Option<Entry>>,
    counts: [usize; 4],
    unended: usize,
    first_request: Option<Duration>,
    last_end: Duration,
    /// Each is kept only if a figure needs it.
    pub waits: Option<Times>,
    turnarounds: Option<Times>,
    held: Vec<(Name, Held)>,
    holders: HashSet<TaskIndex>,
    /// The number of each request that waits, for those that a job's tasks take the place of.
    waiting: HashMap<Name, u32>,
    launches_seen: usize,
    withdrawals_seen: usize,
}

impl Tally {
    pub(super) fn of(cluster: &Cluster, filter: &Filter, figures: &[Vec<Name>]) -> Self {
        let times = |name: &str| figures.iter().any(|path| path[0] == name).then(Times::default);
        let resources = figures.iter().filter(|path| path[0] == "utilization").filter_map(|path| path.last());
        let held = resources.map(|name| (name.clone(), Held::default())).collect();
        let mut tally = Self { waits: times("wait"), turnarounds: times("turnaround"), held, ..Self::default() };
        tally.entries.reserve(cluster.tasks().len());
        tally.update(cluster, filter, &[]);
        cluster.open_requests().for_each(|(name, _)| tally.review_request(name, cluster, filter));
        tally
    }

    /// It must be given the changes of every move since it was made.
    pub(super) fn update(&mut self, cluster: &Cluster, filter: &Filter, changes: &[Change]) {
        for withdrawal in
            &cluster.withdrawals[std::mem::replace(&mut self.withdrawals_seen, cluster.withdrawals.len())..]
        {
            let (request, end) = (&withdrawal.request, Some(withdrawal.time));
            let entry = Entry { requested: request.time, waited_until: end, ended: end, class: Class::Killed };
            self.put(request.number, Some(entry).filter(|_| filter.takes(&withdrawal.name, request, None, cluster)));
        }
        let seen = std::mem::replace(&mut self.launches_seen, cluster.tasks().len());
        for change in changes {
            match change {
                Change::Task(task) if *task < seen => self.review_launch(*task, false, cluster, filter),
                _ => {}
            }
        }
        (seen..cluster.tasks().len()).for_each(|task| self.review_launch(task, true, cluster, filter));
        for change in changes {
            if let Change::Requested(names) = change {
                names.iter().for_each(|name| self.review_request(name, cluster, filter));
            }
        }
    }

    fn review_request(&mut self, name: &Name, cluster: &Cluster, filter: &Filter) {
        let Some(request) = cluster.open_request(name) else {
            return self.waiting.remove(name).into_iter().for_each(|number| self.put(number, None));
        };
        if !request.withdrawn && filter.takes(name, request, None, cluster) {
            self.waiting.insert(name.clone(), request.number);
            self.put(
                request.number,
                Some(Entry { requested: request.time, waited_until: None, ended: None, class: Class::Pending }),
            );
        } else {
            self.waiting.remove(name);
        }
    }

    fn review_launch(&mut self, index: TaskIndex, is_new: bool, cluster: &Cluster, filter: &Filter) {
        let task = &cluster.tasks()[index];
        if !self.waiting.is_empty() && self.waiting.get(&task.name) == Some(&task.request.number) {
            self.waiting.remove(&task.name);
        }
        if !filter.takes_launch(task, cluster) {
            return self.put(task.request.number, None);
        }
        let ended = (!task.is_active()).then(|| task.ended_at.unwrap_or(task.launched_at));
        let has_just_ended = ended.is_some() && (is_new || self.holders.remove(&index));
        self.holders.extend((is_new && ended.is_none()).then_some(index));
        for (resource, held) in &mut self.held {
            let amount: f64 = task.resources.lots().iter().map(|lot| lot.resources.get(resource).to_float()).sum();
            for (time, sign) in [(is_new.then_some(task.launched_at), 1.0), (ended.filter(|_| has_just_ended), -1.0)] {
                time.into_iter().for_each(|time| {
                    (held.rate, held.offset) =
                        (held.rate + sign * amount, held.offset - sign * amount * time.as_secs_f64())
                });
            }
        }
        let earlier = self.entries.get(task.request.number as usize).copied().flatten();
        let waited_until = earlier.and_then(|it| it.waited_until).or(task.started.then_some(task.launched_at));
        let class = match task.state {
            TaskState::Finished => Class::Finished,
            TaskState::Killed => Class::Killed,
            _ => Class::Other,
        };
        let is_latest = is_new
            || task.has_its_name
            || cluster
                .task_names()
                .get(&task.name)
                .is_none_or(|it| *it == index || cluster.tasks()[*it].request.number != task.request.number);
        if is_latest {
            self.put(task.request.number, Some(Entry { requested: task.request.time, waited_until, ended, class }));
        }
    }

    fn put(&mut self, number: u32, entry: Option<Entry>) {
        if self.entries.len() <= number as usize {
            self.entries.resize(number as usize + 1, None);
        }
        let earlier = std::mem::replace(&mut self.entries[number as usize], entry);
        let spans =
            |end: fn(&Entry) -> Option<Duration>| [earlier, entry].map(|it| it.map(|it| (it.requested, end(&it))));
        for (times, [before, after]) in
            [(&mut self.waits, spans(|it| it.waited_until)), (&mut self.turnarounds, spans(|it| it.ended))]
        {
            if let Some(times) = times.as_mut().filter(|_| before != after) {
                before.into_iter().for_each(|(start, end)| times.remove(start, end));
                after.into_iter().for_each(|(start, end)| times.add(start, end));
            }
        }
        if let Some(Entry { class, ended, .. }) = earlier {
            self.counts[class as usize] -= 1;
            self.unended -= usize::from(ended.is_none());
        }
        if let Some(Entry { class, ended, requested, .. }) = entry {
            self.counts[class as usize] += 1;
            self.unended += usize::from(ended.is_none());
            self.first_request = Some(self.first_request.map_or(requested, |first| first.min(requested)));
            self.last_end = self.last_end.max(ended.unwrap_or_default());
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.counts == [0; 4]
    }

    /// From the first request to the last end, or to now while a task has not ended.
    pub(super) fn span(&self, now: Duration) -> std::ops::Range<Duration> {
        self.first_request.unwrap_or(now)..if self.unended > 0 { now } else { self.last_end }
    }

    /// Whether a utilization is asked for before any time has passed.
    pub(super) fn lacks_a_span(&self, figures: &[Vec<Name>], cluster: &Cluster) -> bool {
        self.span(cluster.now()).is_empty() && figures.iter().any(|path| path[0] == "utilization")
    }

    pub(super) fn figure(&mut self, path: &[Name], cluster: &Cluster) -> Value {
        let (now, span, last) = (cluster.now(), self.span(cluster.now()), path.last().map_or("", Name::as_str));
        let statistic = |times: &mut Option<Times>| match (
            times.get_or_insert_default(),
            last.strip_prefix('p').and_then(|it| it.parse().ok()),
        ) {
            (times, _) if last == "mean" => Value::Time(times.mean(now)),
            (times, percent) => Value::Time(times.percentile(percent.unwrap_or(100), now)),
        };
        match path[0].as_str() {
            "tasks" => Value::Count(self.counts.iter().sum()),
            "pending" => Value::Count(self.counts[Class::Pending as usize]),
            "finished" => Value::Count(self.counts[Class::Finished as usize]),
            "killed" => Value::Count(self.counts[Class::Killed as usize]),
            "wait" => statistic(&mut self.waits),
            "turnaround" => statistic(&mut self.turnarounds),
            "makespan" => Value::Time(span.end.saturating_sub(span.start)),
            _ => {
                let held = self
                    .held
                    .iter()
                    .find(|(name, _)| name == last)
                    .map(|(_, it)| it.offset + it.rate * span.end.as_secs_f64());
                let total = capacity(cluster, last, &span);
                Value::Share(held.filter(|_| total > 0.0).map(|held| held.max(0.0) / total))
            }
        }
    }
}

/// What the cluster had of a resource during a span, in its units times seconds.
pub(super) fn capacity(cluster: &Cluster, resource: &str, span: &std::ops::Range<Duration>) -> f64 {
    let totals = cluster.totals();
    let from = totals.partition_point(|(since, _)| *since <= span.start).saturating_sub(1);
    let part = |at: usize| {
        let end = totals.get(at + 1).map_or(span.end, |(next, _)| span.end.min(*next));
        totals[at].1.get(resource).to_float() * end.saturating_sub(totals[at].0.max(span.start)).as_secs_f64()
    };
    (from..totals.len()).take_while(|at| totals[*at].0 < span.end).map(part).sum()
}
