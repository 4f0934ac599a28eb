//! The edits that `mutate` tries of Hadoop's files. They are made to what Hadoop has read.

use std::collections::BTreeMap;

use super::review::is_passed_on;
use super::{Given, Layers, PREFIX, keys};
use crate::model::text::{exact, number_and_unit};
use crate::spec::{Change, Editor};

type Settings = BTreeMap<String, Given>;
type Changes = Vec<(String, Change)>;

pub(crate) fn edit(editor: &Editor, layers: &Layers, settings: &mut Settings) {
    let chosen = |(key, given): (&String, &Given)| {
        let source = layers.sources.iter().find(|source| source.name == given.source)?;
        let (file, place) = (source.path.canonicalize().ok()?, || source.place_of(key));
        let name = key.strip_prefix(PREFIX).unwrap_or(key);
        // Hadoop refuses shares that do not sum to 100, so people move capacity from one queue to another.
        let moved = moved_share(key, settings).and_then(|(sibling, half, changes)| {
            let change = Change::Becomes(format!("{half}, and {sibling} gets the rest"));
            editor.choose(&file, name, vec![change], place).map(|_| changes)
        });
        let mut changes = Change::all_of(name, given.value.trim());
        if matches!(editor, Editor::Finding(_)) && is_set_twice(key, layers) {
            changes.retain(|change| *change != Change::Removed);
        }
        let plain = || editor.choose(&file, name, changes, place);
        moved.or_else(|| Some(vec![(key.clone(), plain()?)]))
    };
    let values = settings.iter().map(|(key, given)| (key.clone(), given.value.clone())).collect();
    let queues = keys::declared_queues(&values);
    let is_read = |key: &str| is_passed_on(key) && keys::mistake_in(key, &queues, &values).is_none();
    let changes: Vec<_> = settings.iter().filter(|(key, _)| is_read(key)).filter_map(chosen).flatten().collect();
    for (key, change) in changes {
        match change {
            Change::Becomes(value) => settings.get_mut(&key).into_iter().for_each(|it| it.value.clone_from(&value)),
            Change::Removed => drop(settings.remove(&key)),
        }
    }
}

/// Removing the later of two would bring the earlier value back, which Hadoop has not told of.
fn is_set_twice(key: &str, layers: &Layers) -> bool {
    let files: indexmap::IndexMap<_, _> = layers.sources.iter().map(|source| (&source.path, source)).collect();
    files.values().map(|source| source.places_of(key).len()).sum::<usize>() > 1
}

/// For a queue's capacity in percent: the sibling that gets half of it, the half that is left, and the changes.
fn moved_share(key: &str, settings: &Settings) -> Option<(String, String, Changes)> {
    let (parent, queue) = key.strip_suffix(".capacity")?.rsplit_once('.')?;
    let mut siblings = settings.get(&format!("{parent}.queues"))?.value.split(',').map(str::trim);
    let sibling = siblings.rfind(|sibling| !sibling.is_empty() && *sibling != queue)?;
    let other = format!("{parent}.{sibling}.capacity");
    let percent = |key: &str| {
        let (number, unit) = number_and_unit(&settings.get(key)?.value).ok()?;
        (unit.is_empty() && (0.into()..=100.into()).contains(&number) && *number.denom() <= 1 << 32).then_some(number)
    };
    let half = Some(percent(key)? / 2).filter(|half| *half > 0.into())?;
    let changes = [(key.to_owned(), half), (other.clone(), percent(&other)? + half)];
    Some((sibling.into(), exact(half), changes.map(|(key, share)| (key, Change::Becomes(exact(share)))).into()))
}
