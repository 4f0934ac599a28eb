//! Schedulers that run as other programs.

pub(crate) mod child;
pub(crate) mod group;
mod guardian;
pub(crate) mod http;
mod interrupt;
mod mesos;
#[cfg(test)]
mod mutations;
mod numbers;
pub(crate) mod pool;
mod process;
pub(crate) mod program;
pub(crate) mod threads;

pub(crate) use interrupt::on_interrupt;

use crate::engine::Schedulers;

pub(crate) fn schedulers() -> Schedulers {
    Schedulers::of(process::Process::default()).with(Schedulers::of(mesos::Mesos))
}
