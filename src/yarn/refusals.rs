//! Giving Hadoop's refusals the codes that `capacity` has for the same causes.

use crate::model::{Pattern, Refusal};

/// The first pattern that Hadoop's words match gives the code.
const CODES: &[(&str, &str)] = &[
    ("*unknown queue*", "unknown-queue"),
    ("*non-leaf queue*", "not-a-leaf"),
    ("*Illegal capacity sum*", "bad-sum"),
    ("*Illegal*capacity*for children of queue*", "bad-sum"),
    ("*Sum of child queues*", "bad-sum"),
    ("*Illegal capacity of*", "bad-capacity"),
    ("*Capacity demand is not in*", "bad-capacity"),
    ("*Illegal value*of maximumCapacity*", "bad-max"),
    ("*Illegal call to setMaxCapacity*", "max-below-capacity"),
    ("*Illegal queue capacity setting*", "max-below-capacity"),
    ("*greater than maximum allowed allocation*", "above-max-allocation"),
    ("*Cannot allocate containers as requested resource is less than 0*", "bad-resource"),
    ("*doesn't have permission to access all labels*", "label-not-accessible"),
    ("*not yet in stopped state. Current State : DRAINING*", "has-applications"),
    ("*The queue * is not empty*", "has-applications"),
    ("*has non-zero capacity*", "nonzero-capacity"),
    ("*being added has non zero capacity*", "nonzero-capacity"),
];

pub(super) fn coded(message: &str) -> Refusal {
    let code = CODES
        .iter()
        .find(|(words, _)| Pattern::new(*words).matches(message))
        .map_or("refused-by-yarn", |(_, code)| code);
    Refusal::new(code, message.trim())
}
