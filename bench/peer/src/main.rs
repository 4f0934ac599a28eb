//! cucumber-rs with the cheapest steps that the ledger scenarios allow: a hash map.

use std::collections::HashMap;

use cucumber::{World, then, when};

#[derive(Debug, Default, World)]
struct Ledger(HashMap<(String, String), (i64, i64)>);

#[when(regex = r"^(\w+) of queue (\w+) (rises|falls) by (\d+) cpus and (\d+) MiB$")]
fn change(ledger: &mut Ledger, counter: String, queue: String, direction: String, cpus: i64, mem: i64) {
    let (entry, sign) = (ledger.0.entry((queue, counter)).or_default(), if direction == "rises" { 1 } else { -1 });
    *entry = (entry.0 + sign * cpus, entry.1 + sign * mem);
}

#[then(regex = r"^(\w+) of queue (\w+) is (\d+) cpus and (\d+) MiB$")]
fn check(ledger: &mut Ledger, counter: String, queue: String, cpus: i64, mem: i64) {
    assert_eq!(ledger.0[&(queue, counter)], (cpus, mem));
}

fn main() {
    let features = std::env::var("FEATURES").expect("FEATURES names a file or a folder");
    futures::executor::block_on(Ledger::cucumber().fail_on_skipped().run_and_exit(features));
}
