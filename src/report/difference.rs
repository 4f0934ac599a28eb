//! Expected against actual, in just the fields that a step names.

use pretty_assertions::StrComparison;

use crate::engine::Difference;
use crate::spec::yaml;

const CONTEXT: usize = 3;
/// Comparing costs the product of the two lengths.
const MOST_LINES: usize = 40;

/// Lines that start with `<` for what was expected and `>` for what happened.
pub(super) fn render(difference: &Difference, colour: bool) -> Vec<String> {
    let (expected, actual) = (yaml::block(&difference.expected.to_yaml()), yaml::block(&difference.actual));
    let (expected, actual): (Vec<_>, Vec<_>) = (expected.lines().collect(), actual.lines().collect());
    let is_long = expected.len().max(actual.len()) > MOST_LINES;
    let alike = expected.iter().zip(&actual).take_while(|(left, right)| left == right).count();
    let skipped = if is_long { alike.saturating_sub(CONTEXT) } else { 0 };
    let shown = |lines: &[&str]| {
        let clip = |line: &&str| line[..line.floor_char_boundary(200)].to_owned();
        lines[skipped..].iter().take(MOST_LINES).map(clip).collect::<Vec<_>>().join("\n")
    };
    let comparison = StrComparison::new(&shown(&expected), &shown(&actual)).to_string();
    let line = |line: &str| if colour { line.to_owned() } else { anstream::adapter::strip_str(line).to_string() };
    let mut lines: Vec<_> = comparison.lines().skip(1).map(line).collect();
    if is_long {
        lines.push(format!(" (at most {MOST_LINES} lines of each are shown, from line {})", skipped + 1));
    }
    lines
}
