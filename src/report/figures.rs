//! The figures of each spec's cases, side by side.

use indexmap::IndexMap;

use crate::run::{CaseRecord, Run};

/// The first row is the head, and the first column names the case.
pub(super) struct Table {
    pub title: String,
    pub rows: Vec<Vec<String>>,
}

/// Each figure that a case measured, under a heading that no other has, with its value and its text.
pub(super) fn of_case(case: &CaseRecord) -> IndexMap<String, (Option<f64>, &str), foldhash::fast::RandomState> {
    let mut figures = IndexMap::default();
    for (of, figure) in case.measurements.iter().flat_map(|it| it.figures.iter().map(move |figure| (&it.of, figure))) {
        let name = if of.is_empty() { figure.name.clone() } else { format!("{} ({of})", figure.name) };
        let mut headings = (1..).map(|number| if number == 1 { name.clone() } else { format!("{name} #{number}") });
        let heading = headings.find(|heading| !figures.contains_key(heading)).unwrap_or_default();
        figures.insert(heading, (figure.value, figure.text.as_str()));
    }
    figures
}

/// The cases that measured anything, spec by spec.
pub(super) fn by_spec(run: &Run) -> Vec<Vec<&CaseRecord>> {
    let measured: Vec<_> = run.cases.iter().filter(|case| !case.measurements.is_empty()).collect();
    measured.chunk_by(|a, b| a.span == b.span).map(<[_]>::to_vec).collect()
}

pub(super) fn table(cases: &[&CaseRecord]) -> Table {
    let (figures, file): (Vec<_>, _) =
        (cases.iter().map(|case| of_case(case)).collect(), cases[0].span.path().to_string_lossy().len());
    let headings: indexmap::IndexSet<_> = figures.iter().flat_map(IndexMap::keys).collect();
    // What all the ids have before their parameters is the title.
    let title = cases[0]
        .id
        .split_once(" [")
        .map(|(start, _)| start)
        .filter(|start| cases.iter().all(|it| it.id.starts_with(start)));
    let title = title.unwrap_or(cases[0].id.get(..file).unwrap_or_default());
    let row = |(case, figures): (&&CaseRecord, &IndexMap<_, (_, &str), _>)| {
        let name = case.id.strip_prefix(title).unwrap_or(&case.id).trim_start_matches([':', ' ']);
        let name = name.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(name);
        let cells = headings.iter().map(|heading| figures.get(*heading).map_or("", |(_, text)| text));
        [name].into_iter().chain(cells).map(String::from).collect()
    };
    let head = ["case"].into_iter().chain(headings.iter().map(|it| it.as_str())).map(String::from).collect();
    Table { title: title.into(), rows: [head].into_iter().chain(cases.iter().zip(&figures).map(row)).collect() }
}

pub(super) fn tables(run: &Run) -> impl Iterator<Item = Table> {
    by_spec(run).into_iter().map(|cases| table(&cases))
}
