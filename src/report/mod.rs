//! Reports. Each reads the one record of the run, and decides nothing.

mod diagnostic;
mod difference;
pub(crate) mod terminal;

use std::borrow::Cow;

/// Text from a spec or a scheduler with its control characters made visible, so that it stays text.
fn printable(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| (b' '..0x7f).contains(&byte)) {
        return text.into();
    }
    text.chars().flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] }).collect()
}
