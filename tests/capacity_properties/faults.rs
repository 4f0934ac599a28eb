//! Writes a spec of random work under random faults. The invariants judge the way, and the end must be clean.

use chacha20::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const SETUP: &str = "
scheduler:
  capacity:
    calculator: dominant
    reservations: RESERVING
    preemption: {damping: 1, per_round: 1, wait: 3s}
    queues:
      p: {capacity: 50%, max_capacity: 75%, queues: {a: {capacity: 50%}, b: {capacity: 50%, min_user_share: 50%}}}
      c: {capacity: 50%}
cluster:
  agents:
    n: {count: 3, cpus: 4, mem: 4GiB, disk: 10GiB}
steps:
  - launch_task: {name: t0, app: etl, queue: c, cpus: 1, mem: 1GiB, volume: 1GiB}
  - settle
";

const MOVES: &[&str] = &[
    "launch_task: {name: NEW, queue: QUEUE, cpus: 1, mem: SIZEGiB}",
    "launch_task: {name: NEW, queue: QUEUE, cpus: SIZE, mem: 1GiB, volume: 2GiB, user: other}",
    "launch_task: {name: NEW, queue: QUEUE, cpus: 1, mem: SIZEGiB, reserve: true, master: true}",
    "launch_task: {name: NEW, app: etl, queue: c, cpus: 1, mem: SIZEGiB}",
    "set_entitlement: {queue: p.a, capacity: 25%, max_capacity: 50%}",
    "set_entitlement: {queue: p.a, capacity: 50%, max_capacity: 100%}",
    "kill_task: TASK",
    "finish_app: etl",
    "send_offer: {agent: AGENT, force: true}",
    "send_offer: {agent: AGENT, force: true}",
    "heartbeat: AGENT",
    "settle",
    "stabilize: {for: SIZEs}",
    "advance: SIZEs",
    "advance: 10s",
    "send_status: {task: TASK, state: running}",
    "send_status: {task: TASK, state: failed}",
    "repeat_status: TASK",
    "rescind_offer: AGENT",
    "lose_agent: AGENT",
    "lose_agent: {agent: AGENT, gradually: true}",
    "return_agent: AGENT",
    "return_agent: AGENT",
    "restart_scheduler",
    "restart_scheduler: {crash_after: CALL}",
    "drop_calls: {CALL: 1}",
    "disconnect",
    "reconnect",
    "reconnect: {without: AGENT}",
    "hold: calls",
    "hold: events",
    "release",
    "release",
];

const HEAL: &str = r#"
  - restart_scheduler: {crash_after: never}
  - drop_calls: {accept: 0, decline: 0, kill: 0, reconcile: 0, acknowledge: 0}
  - if_possible: release
  - if_possible: reconnect
  - if_possible: {return_agent: n-0}
  - if_possible: {return_agent: n-1}
  - if_possible: {return_agent: n-2}
  - stabilize
  - finish_after: {t*: 5s}
  - stabilize
  - expect_usage: {queue: root, used: {}, pending: {}, reserved: {}, am_used: {}}
  - expect_agent: {agent: n-*, free: {cpus: 4, mem: 4GiB, disk: 10GiB}, reserved: {}}
"#;

pub fn spec(seed: u64) -> String {
    let mut dice = ChaCha8Rng::seed_from_u64(seed);
    let mut text = SETUP.replace("RESERVING", ["true", "false"].choose(&mut dice).unwrap());
    // Each spec leaves some moves out, so that the others meet more often.
    let moves: Vec<_> = MOVES.iter().filter(|_| dice.random_ratio(7, 10)).collect();
    let mut tasks = 1;
    for _ in 0..60 {
        let template = moves.choose(&mut dice).unwrap();
        let step = template
            .replace("NEW", &format!("t{tasks}"))
            .replace("TASK", &format!("t{}", dice.random_range(0..tasks)))
            .replace("AGENT", ["n-0", "n-1", "n-2"].choose(&mut dice).unwrap())
            .replace("SIZE", ["1", "2", "3"].choose(&mut dice).unwrap())
            .replace("QUEUE", ["p.a", "p.b", "c"].choose(&mut dice).unwrap())
            .replace(
                "CALL",
                ["accept", "accept", "decline", "kill", "reconcile", "acknowledge"].choose(&mut dice).unwrap(),
            );
        tasks += usize::from(template.contains("NEW"));
        text += &format!("  - if_possible:\n      {step}\n");
    }
    text + HEAL
}
