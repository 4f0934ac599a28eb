//! Schedulers that run as other programs.

mod child;
mod group;
mod interrupt;
mod mesos;
#[cfg(test)]
mod mutations;
mod numbers;
mod process;
mod program;

pub(crate) use interrupt::on_interrupt;

use crate::steps::Schedulers;

pub(crate) fn schedulers() -> Schedulers {
    Schedulers::of(process::Process).with(Schedulers::of(mesos::Mesos))
}
