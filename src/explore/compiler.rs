//! Turning the moves of a run into steps.

use std::rc::Rc;

use foldhash::HashMap;

use crate::engine::{Context, Move, Step};
use crate::spec::yaml::flow;
use crate::spec::{Chain, Source, parse};

/// Compiles each move once.
pub(super) struct Compiler {
    context: Context,
    steps: HashMap<Move, Option<Rc<Step>>>,
}

impl Compiler {
    const MOST_KEPT: usize = 100_000;

    pub(super) fn new(context: &Context) -> Self {
        Self { context: context.clone(), steps: HashMap::default() }
    }

    /// `None` if the spec's scheduler cannot take it, as one on real time cannot take `advance`.
    pub(super) fn step(&mut self, one: &Move) -> Option<Rc<Step>> {
        if let Some(known) = self.steps.get(one) {
            return known.clone();
        }
        if self.steps.len() == Self::MOST_KEPT {
            self.steps.clear();
        }
        let nodes = parse(Source::new("", flow(&one.written()))).ok()?;
        let step = self.context.compile(nodes.first()?, &Chain::default()).ok().map(Rc::new);
        self.context.names.forget_mentions();
        self.steps.insert(one.clone(), step.clone());
        step
    }
}
