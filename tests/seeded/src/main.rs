//! Prints how many seeded bugs the specs in some folders catch, and how many there are. Each folder is named after a
//! scheduler.

use seeded::{BUGS, Verdict, run_with};

fn main() {
    let paths: Vec<_> = std::env::args().skip(1).collect();
    let bugs = BUGS.iter().filter(|(_, scheduler)| paths.iter().any(|path| path.ends_with(scheduler)));
    let caught = bugs.clone().filter(|(bug, _)| run_with(bug, &paths).verdict() == Verdict::Failed);
    println!("{} {}", caught.count(), bugs.count());
}
