//! Schedulers that run as other programs.

mod child;
mod group;
mod http;
mod interrupt;
mod mesos;
#[cfg(test)]
mod mutations;
mod numbers;
mod process;
mod program;
mod threads;

pub(crate) use interrupt::on_interrupt;

use crate::engine::Schedulers;

pub(crate) fn schedulers() -> Schedulers {
    Schedulers::of(process::Process).with(Schedulers::of(mesos::Mesos))
}
