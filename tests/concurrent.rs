//! Schedulers that work in tokio tasks or on threads get the verdict that they deserve, every time.

mod support;

use std::sync::mpsc;
use std::time::Duration;

use pretty_assertions::assert_eq;
use schedspec::{Busy, Definition, Driver, Event, Handle, Name, Profile, Question, Request, Scheduler, Task};
use support::Project;

#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Way {
    AtOnce,
    Slowly,
    AfterAnHour,
    Blocking,
    Unmarked,
    Panic,
    BlockingPanic,
}

#[derive(Clone, serde::Deserialize, schemars::JsonSchema)]
struct Submit {
    name: Name,
    way: Way,
}

impl Request for Submit {
    const NAME: &str = "submit";
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct ExpectSaved {
    #[serde(default)]
    calling: bool,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Saved {
    /// The second at which each task was launched.
    seconds: std::collections::BTreeMap<String, u64>,
}

impl Question for ExpectSaved {
    const NAME: &str = "expect_saved";
    type Answer = Saved;
}

struct Glue(Handle, Option<mpsc::Sender<(Submit, Option<Busy>)>>);

impl Scheduler for Glue {
    fn on_event(&mut self, _: &Event, _: &mut dyn Driver) {}
}

fn launch(name: Name, driver: &mut Handle) {
    driver.save(&name, driver.now().as_secs().to_string());
    driver.log(&format!("placing {name}"));
    driver.launch(Task::new(name, "a1", schedspec::Resources::default()));
}

fn described(definition: Definition<Glue, ()>) -> Definition<Glue, ()> {
    let profile = |(): &()| Profile { empty_tasks: true, ..Profile::without_offers() };
    definition.profile(profile).question(|Glue(handle, _), question: &ExpectSaved| {
        if question.calling {
            handle.clone().revive();
        }
        let entry = |key: String| (key.clone(), handle.load(&key).unwrap().parse().unwrap());
        Ok(Saved { seconds: handle.keys("").into_iter().map(entry).collect() })
    })
}

fn on_tokio() -> Definition<Glue, ()> {
    described(Definition::on_tokio("it", |(), handle| Ok(Glue(handle, None)))).request(|glue, job: &Submit, _| {
        let (Submit { name, way }, mut handle) = (job.clone(), glue.0.clone());
        tokio::spawn(async move {
            let blocking = tokio::task::spawn_blocking::<fn(), ()>;
            match way {
                Way::AfterAnHour => tokio::time::sleep(Duration::from_secs(3600)).await,
                Way::Slowly => {
                    for _ in 0..1000 {
                        tokio::task::yield_now().await;
                    }
                }
                Way::Blocking => drop(blocking(|| std::thread::sleep(Duration::from_millis(5))).await),
                Way::BlockingPanic => drop(blocking(|| panic!("out of order")).await),
                Way::Panic => panic!("out of order"),
                Way::AtOnce | Way::Unmarked => {}
            }
            launch(name, &mut handle);
        });
        Ok(())
    })
}

fn threaded() -> Definition<Glue, ()> {
    let start = |(): &(), handle: Handle| {
        let ((inbox, jobs), mut driver) = (mpsc::channel::<(Submit, Option<Busy>)>(), handle.clone());
        std::thread::spawn(move || {
            for (Submit { name, way }, _busy) in jobs {
                match way {
                    Way::Slowly => std::thread::sleep(Duration::from_millis(5)),
                    Way::Panic => panic!("out of order"),
                    _ => {}
                }
                launch(name, &mut driver);
            }
        });
        Ok(Glue(handle, Some(inbox)))
    };
    described(Definition::threaded("it", start)).request(|Glue(handle, inbox), job: &Submit, _| {
        let busy = (!matches!(job.way, Way::Unmarked)).then(|| handle.busy());
        inbox.as_ref().unwrap().send((job.clone(), busy)).unwrap();
        Ok(())
    })
}

/// The distinct messages of so many plays of these steps. One that passes has an empty message.
fn play(definition: Definition<Glue, ()>, times: usize, steps: &str) -> Vec<String> {
    let spec = format!("cluster: {{agents: {{a1: {{cpus: 1}}}}}}\nsteps: [{steps}]\n");
    let project = Project::with(&[("a.yaml", &vec![spec; times].join("---\n"))]);
    let run = schedspec::run(definition, [project.path("specs")]);
    assert_eq!((run.cases.len(), run.verdict() == schedspec::Verdict::Invalid), (times, false), "{run:?}");
    let message = |case: &schedspec::CaseRecord| case.failure().map(|it| it.diagnostic.message.clone());
    let messages: std::collections::BTreeSet<_> =
        run.cases.iter().map(|case| message(case).unwrap_or_default()).collect();
    messages.into_iter().collect()
}

#[track_caller]
fn all_say(messages: &[String], text: &str) {
    assert!(messages.iter().all(|message| message.contains(text)), "{messages:?}");
}

#[test]
fn a_step_lasts_until_its_work_is_done() {
    type Make = fn() -> Definition<Glue, ()>;
    let ways: [(Make, _); 5] = [
        (on_tokio, "at_once"),
        (on_tokio, "slowly"),
        (on_tokio, "blocking"),
        (threaded, "at_once"),
        (threaded, "slowly"),
    ];
    for (definition, way) in ways {
        let submit = format!("submit: {{name: db, way: {way}}}");
        assert_eq!(play(definition(), 200, &format!("{submit}, expect_launched_tasks: [db]")), [""], "{way}");
        all_say(&play(definition(), 200, &format!("{submit}, expect_launched_tasks: []")), "unexpected db");
    }
}

#[test]
fn a_call_from_work_that_is_not_marked_is_never_green() {
    let steps = "submit: {name: db, way: unmarked}, expect_launched_tasks: []";
    all_say(&play(threaded(), 200, steps), "when no work was marked as busy");
}

#[test]
fn a_panic_in_a_task_or_a_thread_fails_the_case() {
    for (definition, way) in [(on_tokio(), "panic"), (on_tokio(), "blocking_panic"), (threaded(), "panic")] {
        all_say(
            &play(definition, 3, &format!("submit: {{name: db, way: {way}}}, expect_no_violation")),
            "out of order",
        );
    }
}

#[test]
fn sleeps_follow_the_virtual_clock() {
    let steps = "advance: 7s, submit: {name: db, way: after_an_hour}, advance: 3599s, expect_launched_tasks: [],
        advance: 30d, expect_launched_tasks: [db], expect_saved: {seconds: {db: 3607}},
        expect_metrics: {wait: {max: 1h}}";
    assert_eq!(play(on_tokio(), 1, steps), [""]);
}

#[test]
fn a_bare_stabilize_waits_for_a_sleep() {
    let steps = "submit: {name: db, way: after_an_hour}, advance: 30m, stabilize";
    assert_eq!(play(on_tokio(), 1, &format!("{steps}, expect_tasks: {{db: running}}")), [""]);
    all_say(&play(on_tokio(), 1, &format!("{steps}, expect_launched_tasks: []")), "unexpected db");
}

#[test]
fn a_restart_ends_the_tasks_and_keeps_the_store() {
    let steps =
        "submit: {name: db, way: at_once}, submit: {name: web, way: after_an_hour}, advance: 1s, restart_scheduler,
        advance: 2h, expect_tasks: {web: pending}, expect_saved: {seconds: {db: 0}}";
    assert_eq!(play(on_tokio(), 1, steps), [""]);
}

#[test]
fn a_question_may_make_no_call() {
    all_say(&play(threaded(), 1, "expect_saved: {calling: true, seconds: {db: null}}"), "during a question");
}
