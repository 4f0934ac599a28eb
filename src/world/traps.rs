//! Faults that wait for a call: its loss, or a crash just after it.

use std::collections::BTreeMap;

use crate::model::{Call, CallKind};

/// The call after which an armed crash happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CrashPoint {
    AnyCall,
    After(CallKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trap {
    Drop(CallKind),
    Crash(CrashPoint),
}

#[derive(Default)]
pub(crate) struct Traps {
    /// How many more calls of each kind are to be lost.
    drops: BTreeMap<CallKind, u32>,
    crash: Option<CrashPoint>,
    /// Those that the spec counts on and that no call has sprung, each with the step that set it.
    awaited: BTreeMap<Trap, usize>,
    pub calls_dropped: u64,
    pub crashes: u64,
}

impl Traps {
    /// Loses the next calls of a kind. `needed_by` is a step that fails if none comes.
    pub(crate) fn drop_next(&mut self, kind: CallKind, count: u32, needed_by: Option<usize>) {
        self.drops.insert(kind, count);
        match count {
            0 => drop(self.awaited.remove(&Trap::Drop(kind))),
            _ => self.awaited.extend(needed_by.map(|step| (Trap::Drop(kind), step))),
        }
    }

    /// Arms a crash in place of any other, or with `None` disarms it.
    pub(crate) fn arm_crash(&mut self, point: Option<CrashPoint>, needed_by: Option<usize>) {
        self.crash = point;
        match point {
            None => self.awaited.retain(|trap, _| matches!(trap, Trap::Drop(_))),
            Some(point) => self.awaited.extend(needed_by.map(|step| (Trap::Crash(point), step))),
        }
    }

    /// The kinds of call of which the next will be lost.
    pub(crate) fn dropping(&self) -> impl Iterator<Item = CallKind> {
        self.drops.iter().filter(|(_, left)| **left > 0).map(|(kind, _)| *kind)
    }

    pub(crate) fn is_crash_armed(&self) -> bool {
        self.crash.is_some()
    }

    /// The earliest step whose fault has not struck.
    pub(crate) fn unsprung(&self) -> Option<(usize, Trap)> {
        self.awaited.iter().map(|(trap, step)| (*step, *trap)).min()
    }

    /// Whether this call is lost.
    pub(super) fn drops(&mut self, call: &Call) -> bool {
        let named = self.drops.iter_mut().find(|(kind, left)| **left > 0 && call.kinds().any(|made| made == **kind));
        let Some((kind, left)) = named else { return false };
        *left -= 1;
        self.calls_dropped += 1;
        self.awaited.remove(&Trap::Drop(*kind));
        true
    }

    /// Whether the instance crashes just after this call.
    pub(super) fn crashes(&mut self, call: &Call) -> bool {
        let sprung = self.crash.take_if(|point| match point {
            CrashPoint::After(kind) => call.kinds().any(|made| made == *kind),
            CrashPoint::AnyCall => true,
        });
        self.crashes += u64::from(sprung.is_some());
        sprung.map(|point| self.awaited.remove(&Trap::Crash(point))).is_some()
    }
}
