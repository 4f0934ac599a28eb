//! Exploring a scenario under faults.

use crate::run::{Case, CaseRecord, Desk, Options, Plan};
use crate::spec::{Diagnostic, Node};
use crate::steps::Context;

mod findings;
pub(crate) use findings::{Findings, Settings};

pub(crate) enum Exploration {}

impl Exploration {
    pub(crate) fn compile(node: &Node, _: &mut Context) -> Result<Self, Diagnostic> {
        Err(node.error("this version cannot explore"))
    }
}

pub(crate) fn explore(_: &Case, _: &Plan, _: &Options, _: &Desk, _: &mut CaseRecord) {}
