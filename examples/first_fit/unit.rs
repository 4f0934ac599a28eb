//! A plain unit test of the same scheduler on the public mock driver, with no spec and no cluster.

#![cfg(test)]

#[expect(dead_code, reason = "a unit test needs no definition")]
mod scheduler;

use schedspec::{Event, MockDriver, Offer, OfferId, Operation, Resources, Scheduler, Task};
use scheduler::{FirstFit, Submit};

#[test]
fn a_job_goes_to_the_first_offer_that_fits() {
    let offer = |id, agent: &str, cpus| Offer {
        id: OfferId(id),
        agent: agent.into(),
        resources: Resources::new(cpus, 1024).into(),
        ..Offer::default()
    };
    let launch = [Operation::Launch(vec![Task::new("db", "large", Resources::new(2, 512))])];
    let mut driver = MockDriver::new();
    driver.expect_revive().once().return_const(());
    driver.expect_decline().withf(|offers, _| offers == &[OfferId(1)]).once().return_const(());
    driver
        .expect_accept()
        .withf(move |offers, done, _| offers == &[OfferId(2)] && done == &launch)
        .once()
        .return_const(());

    let mut scheduler = FirstFit::default();
    scheduler.submit(&Submit { name: "db".into(), resources: Resources::new(2, 512) }, &mut driver).unwrap();
    scheduler.on_event(&Event::Offers(vec![offer(1, "small", 1), offer(2, "large", 4)]), &mut driver);
}
