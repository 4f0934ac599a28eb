//! The glue between schedspec and a tokio actor: `cargo test --example actor`.

mod scheduler;

use schedspec::{Definition, Driver, Event, Handle, Profile, Scheduler};
use scheduler::{Inbox, Message, Submit};

struct Glue(Inbox, Handle);

impl Scheduler for Glue {
    fn on_event(&mut self, event: &Event, _: &mut dyn Driver) {
        self.0.tell(Message::Event(event.clone()));
    }
}

fn main() -> std::process::ExitCode {
    let actor = Definition::on_tokio("actor", |_: &(), handle| Ok(Glue(scheduler::spawn(handle.clone()), handle)))
        .profile(|()| Profile { tasks_die_with_agent: true, ..Profile::without_offers() })
        .request(|Glue(inbox, handle), job: &Submit, _| handle.block_on(inbox.submit(job.clone())));
    schedspec::harness(actor, ["examples/actor/specs"])
}
