//! Checks that follow a case and read the log of each move, whatever its steps expect.

use serde_json::Value as Json;

use super::matcher::Expected;
use super::{Arguments, Declared, Outcome, Stage};
use crate::spec::Node;

/// A question that a spec has asked of the scheduler.
pub(crate) struct Asked<'a> {
    pub step: &'a Declared,
    /// What it asks about, with a match in place of any pattern.
    pub subject: &'a Node,
    pub expected: &'a Expected,
}

/// It fails a step by its outcome, or by noting a violation in the transcript.
pub(crate) trait Watcher {
    /// The stage's `changes` are those of this move.
    fn after_move(&mut self, stage: &mut Stage) -> Outcome;

    /// The instant is over, and the cluster is as it will stay until the next.
    fn before_time_passes(&mut self, _stage: &mut Stage) -> Outcome {
        Ok(())
    }

    fn before_action(&mut self, _stage: &Stage) {}

    /// It is called once more after the last step, with `is_last`.
    fn after_action(&mut self, _stage: &mut Stage, _is_last: bool) -> Outcome {
        Ok(())
    }

    fn before_request(&mut self, _stage: &mut Stage, _arguments: &Arguments) -> Outcome {
        Ok(())
    }

    fn after_accepted_request(&mut self, _arguments: &Arguments) {}

    /// It may complete the answer before that is compared.
    fn after_question(&mut self, _stage: &mut Stage, _asked: &Asked, _answer: &mut Json) -> Outcome {
        Ok(())
    }
}
