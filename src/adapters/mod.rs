//! Schedulers that run as other programs.

#![allow(dead_code, unused_imports, reason = "the adapters do not start children yet")]

mod group;
mod interrupt;

pub(crate) use interrupt::on_interrupt;

use crate::steps::Schedulers;

pub(crate) fn schedulers() -> Schedulers {
    Schedulers::new()
}
