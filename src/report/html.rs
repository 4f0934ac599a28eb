//! The timeline page: one file, whose script draws a case only when it is opened.

use std::io::{self, Write};

use indexmap::IndexSet;
use serde_json::{Value as Json, json};

use super::figures;
use super::json::{Case, Head};
use super::terminal::plain;
use crate::run::{CaseRecord, Run};

const PAGE: &str = include_str!("html/page.html");
pub(super) const STYLE: &str = include_str!("html/page.css");
const SCRIPT: &str =
    concat!(include_str!("html/picture.js"), include_str!("html/plots.js"), include_str!("html/page.js"));

/// Each distinct text, list and map once, since cases have much in common. Within a list or a map, a string is the
/// index of another value.
#[derive(Default)]
struct Values(IndexSet<String, foldhash::fast::RandomState>);

impl Values {
    fn replace_by_index(&mut self, value: &mut Json) {
        match value {
            Json::Array(items) => items.iter_mut().for_each(|item| self.replace_by_index(item)),
            Json::Object(entries) => entries.values_mut().for_each(|entry| self.replace_by_index(entry)),
            Json::String(_) => {}
            _ => return,
        }
        *value = self.0.insert_full(value.to_string()).0.to_string().into();
    }
}

pub(super) fn write(run: &Run, out: &mut impl Write) -> io::Result<()> {
    if let Some(grade) = &run.grade {
        return super::grade::html::write(run, grade, out);
    }
    let (mut values, mut cases) = (Values::default(), Vec::new());
    for record in &run.cases {
        let mut case = serde_json::to_value(Case::of(record))?;
        case["trace"] = serde_json::to_value(&record.trace)?;
        case["explanation"] = (record.outcome.is_bad() || record.failure().is_some() || !record.notices.is_empty())
            .then(|| plain(|terminal| terminal.explanation(record)))
            .into();
        values.replace_by_index(&mut case);
        cases.push(case);
    }
    let errors = super::plain_errors(&run.errors);
    let comparison = |cases: Vec<&CaseRecord>| {
        let cases_json: Vec<_> =
            cases.iter().map(|case| json!({"id": case.id, "measurements": case.measurements})).collect();
        json!({"rows": figures::table(&cases).rows, "cases": cases_json})
    };
    let figures: Vec<_> = figures::by_spec(run).into_iter().map(comparison).collect();
    let head =
        json!({"run": Head::of(run), "good": run.good_word(), "errors": errors, "cases": cases, "figures": figures});

    write!(out, "{PAGE}<style>\n{STYLE}</style>\n<script type=\"application/json\" id=\"data\">\n")?;
    // With no `<` in it, no text can end the element.
    let mut put = |before: &str, json: &str| write!(out, "{before}{}", json.replace('<', "\\u003c"));
    put("[", &head.to_string())?;
    values.0.iter().try_for_each(|value| put(",\n", value))?;
    write!(out, "]\n</script>\n<script>\n\"use strict\";\n{SCRIPT}</script>\n")
}
