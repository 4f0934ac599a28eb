//! The Standard Workload Format: 18 numbers on a line, of which -1 means unknown.

use super::table::{Table, lines, positions};
use crate::spec::{Diagnostic, Node};

const FIELDS: usize = 18;
const SUBMIT: usize = 1;
const RUN_TIME: usize = 3;
const ALLOCATED: usize = 4;
const REQUESTED: usize = 7;
const STATUS: usize = 10;
const COLUMNS: [(&str, usize); 8] = [
    ("job", 0),
    ("submit", SUBMIT),
    ("run_time", RUN_TIME),
    ("processors", ALLOCATED),
    ("requested_time", 8),
    ("user", 11),
    ("group", 12),
    ("queue", 14),
];

/// The field, or nothing if it is unknown.
fn known(field: &str) -> &str {
    if field == "-1" || (field.starts_with("-1.") && field.parse() == Ok(-1.0)) { "" } else { field }
}

pub(super) fn read(text: &str, columns: &[Node], table: &mut Table) -> Result<(), Diagnostic> {
    let wanted = positions(COLUMNS.iter().map(|(name, _)| *name), columns)?;
    let mut fields = Vec::with_capacity(FIELDS);
    for (start, line) in lines(text).filter(|(_, line)| !line.starts_with(';')) {
        fields.clear();
        fields.extend(line.split_ascii_whitespace());
        if fields.len() < FIELDS {
            return Err(table.error_at(start, format!("a job has {FIELDS} fields, and this line has {}", fields.len())));
        } else if matches!(known(fields[ALLOCATED]), "" | "0") {
            fields[ALLOCATED] = fields[REQUESTED];
        }
        // These statuses mark the parts of a job that was swapped out, which has a line for the whole too.
        let is_a_part = matches!(fields[STATUS], "2" | "3" | "4");
        if is_a_part
            || known(fields[SUBMIT]).is_empty()
            || known(fields[RUN_TIME]).is_empty()
            || matches!(known(fields[ALLOCATED]), "" | "0")
        {
            table.passed_over += 1;
        } else {
            table.push_row(start, wanted.iter().map(|column| known(fields[COLUMNS[*column].1])))?;
        }
    }
    Ok(())
}
