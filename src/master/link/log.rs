//! What a scheduler has logged during one step.

use std::collections::VecDeque;

const MOST_LINES: usize = 100;
const LONGEST_LINE: usize = 2_000;

/// The last lines, and how many came before them.
#[derive(Default)]
pub(super) struct Log {
    lines: VecDeque<String>,
    omitted: usize,
}

impl Log {
    pub(super) fn write(&mut self, text: &str) {
        for line in text.lines() {
            if self.lines.len() == MOST_LINES {
                self.lines.pop_front();
                self.omitted += 1;
            }
            let kept = &line[..line.floor_char_boundary(LONGEST_LINE)];
            self.lines.push_back(format!("{kept}{}", if kept.len() < line.len() { "..." } else { "" }));
        }
    }

    pub(super) fn take(&mut self) -> Vec<String> {
        let omitted = std::mem::take(&mut self.omitted);
        (omitted > 0).then(|| format!("({omitted} earlier lines)")).into_iter().chain(self.lines.drain(..)).collect()
    }
}
