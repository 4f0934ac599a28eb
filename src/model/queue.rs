//! Paths of queues, which may be written with or without the root: `root.a.a1` is `a.a1`.

use super::Pattern;

pub(crate) const ROOT: &str = "root";

pub(crate) fn below_root(path: &str) -> &str {
    path.strip_prefix(ROOT).and_then(|rest| rest.strip_prefix('.')).unwrap_or(path)
}

/// A queue and then its ancestors, without the root.
pub(crate) fn lineage(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(below_root(path)), |path| Some(path.rsplit_once('.')?.0))
}

pub(crate) fn matches(pattern: &Pattern, path: &str) -> bool {
    pattern.matches(path) || pattern.matches(&smol_str::format_smolstr!("{ROOT}.{path}"))
}

/// Whether a queue or one of its ancestors matches.
pub(crate) fn is_within(pattern: &Pattern, path: &str) -> bool {
    pattern.matches(ROOT) || lineage(path).any(|queue| matches(pattern, queue))
}
