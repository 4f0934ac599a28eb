//! Faults that wait for a call: its loss, or a crash just after it.

use std::collections::BTreeMap;

use crate::engine::{Failure, FailureKind};
use crate::model::{Call, CallKind};
use crate::spec::yaml::{flow, to_yaml};

/// The call after which an armed crash happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CrashPoint {
    AnyCall,
    After(CallKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ArmedFault {
    Drop(CallKind),
    Crash(CrashPoint),
}

#[derive(Default)]
pub(crate) struct ArmedFaults {
    /// How many more calls of each kind are to be lost.
    drops: BTreeMap<CallKind, u32>,
    crash: Option<CrashPoint>,
    /// Those that the spec counts on and that have met no call, each with the step that set it.
    awaited: BTreeMap<ArmedFault, usize>,
    /// Whether a crash has ever been armed.
    pub has_armed_crash: bool,
    pub calls_dropped: u64,
    pub crashes: u64,
}

impl ArmedFaults {
    /// Loses the next calls of a kind. `needed_by` is a step that fails if none comes.
    pub(crate) fn drop_next(&mut self, kind: CallKind, count: u32, needed_by: Option<usize>) {
        self.drops.insert(kind, count);
        match count {
            0 => drop(self.awaited.remove(&ArmedFault::Drop(kind))),
            _ => self.awaited.extend(needed_by.map(|step| (ArmedFault::Drop(kind), step))),
        }
    }

    /// Arms a crash in place of any other, or with `None` disarms it.
    pub(crate) fn arm_crash(&mut self, point: Option<CrashPoint>, needed_by: Option<usize>) {
        self.crash = point;
        self.has_armed_crash |= point.is_some();
        match point {
            None => self.awaited.retain(|fault, _| matches!(fault, ArmedFault::Drop(_))),
            Some(point) => self.awaited.extend(needed_by.map(|step| (ArmedFault::Crash(point), step))),
        }
    }

    /// The kinds of call that have ever been set to be lost.
    pub(crate) fn dropped_kinds(&self) -> Vec<CallKind> {
        self.drops.keys().copied().collect()
    }

    /// The earliest step whose fault has not struck.
    pub(crate) fn first_unstruck(&self) -> Option<(usize, ArmedFault)> {
        self.awaited.iter().map(|(fault, step)| (*step, *fault)).min()
    }

    /// Whether this call is lost.
    pub(super) fn drops(&mut self, call: &Call) -> bool {
        let named = self.drops.iter_mut().find(|(kind, left)| **left > 0 && call.kinds().any(|made| made == **kind));
        let Some((kind, left)) = named else { return false };
        *left -= 1;
        self.calls_dropped += 1;
        self.awaited.remove(&ArmedFault::Drop(*kind));
        true
    }

    /// Whether the instance crashes just after this call.
    pub(super) fn crashes(&mut self, call: &Call) -> bool {
        let struck = self.crash.take_if(|point| match point {
            CrashPoint::After(kind) => call.kinds().any(|made| made == *kind),
            CrashPoint::AnyCall => true,
        });
        self.crashes += u64::from(struck.is_some());
        struck.map(|point| self.awaited.remove(&ArmedFault::Crash(point))).is_some()
    }
}

impl From<ArmedFault> for Failure {
    fn from(unstruck: ArmedFault) -> Self {
        let call = |kind| format!("`{}` call", flow(&to_yaml(kind)));
        let (call, outcome) = match unstruck {
            ArmedFault::Drop(kind) => (call(kind), "none was lost"),
            ArmedFault::Crash(CrashPoint::After(kind)) => (call(kind), "it never crashed"),
            ArmedFault::Crash(CrashPoint::AnyCall) => ("call".into(), "it never crashed"),
        };
        Self::new(FailureKind::Unmatched, format!("this fault met no {call} of the scheduler's, so {outcome}"))
            .with_help("put the step before the one that brings the call, or under `if_possible` if it need not come")
    }
}
