//! `expect_unreserved_tasks`.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use schemars::JsonSchema;
use serde_json::json;

use super::link;
use crate::cluster::{AgentIndex, Cluster, Mark, TaskIndex, TaskRecord};
use crate::engine::{
    Body, Claims, Expectation, Failure, Outcome, Selector, Stage, StepKind, Syntax, Unclaimed, Window,
};
use crate::master::rules::Master;
use crate::model::text::brief_list;
use crate::model::{CallKind, Lot, Pool};
use crate::spec::Node;
use crate::spec::yaml::Yaml;

pub(crate) const EXPECT_UNRESERVED_TASKS: StepKind = StepKind {
    name: "expect_unreserved_tasks",
    short: None,
    example: "
- launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB, volume: 10GiB}
- send_offer: a1
- send_status: {task: db, state: finished}
- expect_unreserved_tasks: []
- send_offer: a1
- expect_unreserved_tasks: [db]",
    schema: || Syntax::described_by::<Unreserved>(json!({"type": ["array", "string"], "items": {"type": "string"}})),
    compile: |node, context| {
        context.require_offers(node)?;
        if node.entries().is_some() {
            return Err(node.error("expected a list of tasks").with_help("write `[]` for none"));
        }
        let tasks = node.one_or_many().iter().map(|task| context.names.task(task)).collect::<Result<_, _>>()?;
        Body::expectation(Unreserved { tasks, written: node.clone() })
    },
};

/// In the window, every volume that these tasks and their executors held was destroyed, every reservation of theirs
/// was unreserved, and nothing else was released. What they held is read from their last launch before the window;
/// name an earlier one by its id or as `launch#N`. Fails if a named task held none.
#[derive(JsonSchema)]
struct Unreserved {
    #[schemars(skip)]
    tasks: Vec<Selector>,
    #[schemars(skip)]
    written: Node,
}

/// Destroyed volumes and unreserved resources, by agent.
#[derive(Default)]
struct Releases(BTreeMap<AgentIndex, Pool>);

/// The executors whose resources have been accounted for.
type Executors<'a> = BTreeSet<(AgentIndex, &'a str)>;

fn executor_of(master: &Master, task: TaskIndex) -> Option<(AgentIndex, &str)> {
    Some((master.cluster.tasks()[task].agent, &master.executor_of(task)?.id))
}

/// What releasing these resources takes: a volume is destroyed, and its disk is then unreserved like the rest.
fn releases_of(pool: &Pool) -> impl Iterator<Item = Lot> {
    let volumes = pool.lots().iter().filter(|lot| lot.volume.is_some()).cloned();
    volumes.chain(pool.lots().iter().filter(|lot| lot.is_dynamic()).map(Lot::without_volume))
}

impl Releases {
    fn of(released: &[(Mark, (AgentIndex, Lot))]) -> Self {
        let mut releases = Self::default();
        for (_, (agent, lot)) in released {
            releases.0.entry(*agent).or_default().add(lot.clone());
        }
        releases
    }

    /// Takes out what a task held, with its executor's if that is not yet among `executors`. Returns what is not there.
    fn take(&mut self, master: &Master, task: TaskIndex, executors: &Executors) -> Vec<Lot> {
        let (record, is_new) =
            (&master.cluster.tasks()[task], executor_of(master, task).is_some_and(|it| !executors.contains(&it)));
        let executor = master.executor_of(task).into_iter().filter(|_| is_new);
        let held = releases_of(&record.resources).chain(executor.flat_map(|executor| releases_of(&executor.resources)));
        let released = self.0.entry(record.agent).or_default();
        held.filter(|lot| !released.take(lot)).collect()
    }
}

/// Each name's last launch before the window, found by going back no further than is needed.
struct LastLaunches<'a> {
    unseen: &'a [TaskRecord],
    seen: HashMap<&'a str, TaskIndex>,
}

impl<'a> LastLaunches<'a> {
    fn before(first_task: TaskIndex, cluster: &'a Cluster) -> Self {
        Self { unseen: &cluster.tasks()[..first_task], seen: HashMap::default() }
    }

    fn of(&mut self, name: &str) -> Option<TaskIndex> {
        while !self.seen.contains_key(name) {
            let launch = self.unseen.split_off_last()?;
            if launch.started {
                self.seen.entry(&launch.name).or_insert(self.unseen.len());
            }
        }
        Some(self.seen[name])
    }
}

impl Expectation for Unreserved {
    fn check(&self, stage: &mut Stage, window: &Window) -> Outcome {
        let master = &link(stage).master;
        let (cluster, log) = (&master.cluster, &master.released);
        let released = log.within(&window.marks);
        // In a window of several actions, what counts is the one that released last.
        let since = released.last().map_or(stage.transcript().start, |(mark, _)| *mark).onwards();
        let first_task = cluster.launches.iter(&since).next().copied().unwrap_or(cluster.tasks().len());
        let (mut left, mut executors) = (Releases::of(released), BTreeSet::new());
        let (mut actual, mut notes) = (Vec::new(), Vec::new());
        let mut last_launches = LastLaunches::before(first_task, cluster);
        for selector in &self.tasks {
            let holds_some =
                |task: &TaskIndex| master.footprint(*task).any(|lot| lot.is_dynamic() || lot.volume.is_some());
            let before_window = |task: TaskIndex| match &cluster.tasks()[task] {
                record if record.started && task < first_task => Some(task),
                record if selector.pattern.matches(&record.name) => last_launches.of(&record.name),
                _ => None,
            };
            let tasks: Vec<_> = selector.tasks(cluster).into_iter().filter_map(before_window).collect();
            if tasks.is_empty() || !tasks.iter().all(holds_some) {
                let cause =
                    format!("`{selector}` held no reservation before this window, so none can have been released");
                return Err(Failure::unmet(cause).and(|error| error.at(&selector.node.span)));
            }
            let mut kept = Vec::new();
            for task in tasks {
                kept.extend(left.take(master, task, &executors));
                executors.extend(executor_of(master, task));
            }
            match kept.is_empty() {
                true => actual.push(selector.node.to_yaml()),
                false => notes.push(format!("of what `{selector}` held, this was not released: {}", brief_list(kept))),
            }
        }
        if notes.is_empty() && left.0.values().all(Pool::is_empty) {
            let count = |marks: &_| if self.tasks.is_empty() { log.within(marks).len() } else { 0 };
            return window.check_limit("the releases", 0, count);
        }
        for task in (0..first_task).rev() {
            let record = &cluster.tasks()[task];
            let Some(pool) =
                left.0.get(&record.agent).filter(|pool| releases_of(&record.resources).any(|lot| pool.has(&lot)))
            else {
                continue;
            };
            let mut rest = Releases(BTreeMap::from([(record.agent, pool.clone())]));
            if rest.take(master, task, &executors).is_empty() {
                let is_last = last_launches.of(&record.name) == Some(task);
                actual.push(if is_last { record.name.as_str().into() } else { Yaml::from(record.id.as_str()) });
                left.0.extend(rest.0);
                executors.extend(executor_of(master, task));
            }
        }
        let strays = left.0.iter().filter(|(_, pool)| !pool.is_empty());
        let strays =
            brief_list(strays.map(|(agent, pool)| format!("{pool} on {}", cluster.agents()[*agent].info.name)));
        let failure = match strays.is_empty() {
            true => Failure::differs("the released tasks differ", &self.written, actual.into()),
            false => Failure::unmet(format!("more was released than these tasks held: {strays}")),
        };
        Err(window.note_earlier(failure.with_notes(notes), stage, |marks| {
            brief_list(log.iter(marks).filter(|_| released.is_empty()).map(|(_, lot)| format!("the release of {lot}")))
        }))
    }

    fn claim(&self, claims: &mut Claims) {
        claims
            .denied
            .extend(self.tasks.is_empty().then_some([CallKind::Destroy, CallKind::Unreserve]).into_iter().flatten());
    }

    fn cover(&self, _: &Stage, unclaimed: &mut Unclaimed) {
        unclaimed.released.clear();
    }

    fn reads_window(&self) -> bool {
        true
    }
}
