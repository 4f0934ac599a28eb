//! Schedulers that run as other programs.

use crate::steps::Schedulers;

pub(crate) fn schedulers() -> Schedulers {
    Schedulers::new()
}
