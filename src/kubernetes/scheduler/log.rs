//! What the scheduler's log says of its queues, which shows work that sleeping threads would hide.

use std::collections::{BTreeSet, VecDeque};

use crate::kubernetes::objects::Key;

const KEPT_LINES: usize = 10;
const LONGEST_LINE: usize = 64 << 10;

/// Where a pod is that the scheduler has been given, and has not bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// The log has not spoken of it yet.
    Sent,
    /// In the active queue, or in an attempt.
    Active,
    /// It was woken, and may have to be handed over again.
    Backoff,
    /// It was woken, and awaits its turn.
    Due,
    Unschedulable,
}

/// The pods that the scheduler has been given and has not bound, with a set for each place.
#[derive(Default)]
pub(super) struct Places([BTreeSet<Key>; 5]);

impl Places {
    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().all(BTreeSet::is_empty)
    }

    pub(super) fn put(&mut self, pod: &Key, place: Place) {
        self.take(pod);
        self.0[place as usize].insert(pod.clone());
    }

    pub(super) fn take(&mut self, pod: &str) -> Option<Key> {
        self.0.iter_mut().find_map(|pods| pods.take(pod))
    }

    pub(super) fn at(&self, place: Place) -> &BTreeSet<Key> {
        &self.0[place as usize]
    }
}

#[derive(Default)]
pub(super) struct Log {
    pub pods: Places,
    pub has_shown_an_attempt: bool,
    unfinished_line: Vec<u8>,
    /// The latest lines that are more than information.
    complaints: VecDeque<String>,
}

fn quoted<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_once(key)?.1.split('"').next()
}

impl Log {
    pub(super) fn read(&mut self, bytes: &[u8]) {
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.unfinished_line.len() < LONGEST_LINE {
                self.unfinished_line.extend_from_slice(part);
            }
            if part.ends_with(b"\n") {
                let line = std::mem::take(&mut self.unfinished_line);
                self.read_line(String::from_utf8_lossy(&line).trim_end());
            }
        }
    }

    fn read_line(&mut self, line: &str) {
        let is_information = line.strip_prefix('I').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let place = if !is_information {
            self.complaints.drain(..self.complaints.len().saturating_sub(KEPT_LINES - 1));
            return self.complaints.push_back(line.chars().take(500).collect());
        } else if line.contains("\"Attempting to schedule pod\"") {
            self.has_shown_an_attempt = true;
            Place::Active
        } else if line.contains("\"Pod moved to an internal scheduling queue\"") {
            match quoted(line, " queue=\"") {
                Some("Active") => Place::Active,
                Some("Backoff") => Place::Backoff,
                _ => Place::Unschedulable,
            }
        } else {
            return;
        };
        if let Some(pod) = quoted(line, " pod=\"").and_then(|pod| self.pods.take(pod)) {
            self.pods.put(&pod, place);
        }
    }

    pub(super) fn complaints(&self) -> Option<String> {
        self.complaints.iter().cloned().reduce(|all, line| all + "\n" + &line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_is_followed_through_lines_that_arrive_in_pieces() {
        let mut log = Log::default();
        log.pods.put(&"default/a".into(), Place::Sent);
        log.read(b"I0102 x] \"Attempting to schedule pod\" pod=\"default/a\"\nI0102 x] \"Pod moved to an internal sch");
        assert!(log.pods.at(Place::Active).contains("default/a"));
        log.read(b"eduling queue\" pod=\"default/a\" event=\"x\" queue=\"Backoff\"\nE0102 trouble\n");
        assert_eq!([Place::Active, Place::Backoff].map(|place| log.pods.at(place).len()), [0, 1]);
        assert_eq!(log.complaints().as_deref(), Some("E0102 trouble"));
    }
}
