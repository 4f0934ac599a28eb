//! What a timeline shows of a case, recorded only when one is asked for.

use crate::steps::Stage;

#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {}

impl Trace {
    pub(super) fn start(_stage: &mut Stage) -> Self {
        Self::default()
    }

    /// Called after each step, or with `None` after the registration. An action has opened a new window.
    pub(super) fn record_step(&mut self, _stage: &mut Stage, _step: Option<usize>, _is_action: bool) {}
}
