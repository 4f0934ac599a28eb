//! A list of steps with its includes put in place.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::files::{Fragment, check_chain};
use super::parameters::size;
use super::{Diagnostic, Document, Files, Node, Scope, Span};
use crate::model::memory;

const MOST_STEPS: usize = 1_000_000;
/// After so many bytes of steps, there must be memory for as many again.
const TEXT_BETWEEN_MEMORY_CHECKS: usize = 100_000;
/// About the most that a value takes once it is compiled. It is written in two bytes or more.
const BYTES_A_VALUE: usize = 400;
/// What each step takes again when the list of them doubles.
const BYTES_A_MOVED_STEP: usize = 220;
const NOT_INCLUDED: [&str; 6] = ["matrix", "cases", "strict", "allow", "skip", "explore"];
/// An included fragment may have these only if they reach the spec in another way.
const SET_UP: [&str; 3] = ["scheduler", "cluster", "clock"];

/// The includes through which a step came, innermost first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chain(Option<Arc<(Span, Chain)>>);

impl Chain {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Span> {
        std::iter::successors(self.0.as_deref(), |(_, outer)| outer.0.as_deref()).map(|(span, _)| span)
    }

    pub(crate) fn explain(&self, error: Diagnostic) -> Diagnostic {
        self.iter().fold(error, |error, span| error.with_related(span, "included here"))
    }
}

/// Walks steps, with their parameters replaced, through includes at any depth.
pub(crate) struct Expansion<'a> {
    files: &'a Files,
    spec: &'a Document,
    open: Vec<Arc<Fragment>>,
    steps: usize,
    /// The bytes of the steps since the last check of memory.
    unchecked_text: usize,
}

pub(super) fn include_argument(step: &Node) -> Option<&Node> {
    match step.entries()? {
        [(key, argument)] if key.text() == "include" => Some(argument),
        _ => None,
    }
}

fn steps_of(spec: &Node) -> Result<&[Node], Diagnostic> {
    let steps = spec.get("steps").ok_or_else(|| spec.error("the key `steps` is missing"))?;
    match steps.expect_items("a list of steps")? {
        [] => Err(steps.error("there are no steps")),
        steps => Ok(steps),
    }
}

fn too_many(at: &Node) -> Diagnostic {
    at.error("the spec expands past the limit of 1,000,000 steps")
}

impl<'a> Expansion<'a> {
    pub(crate) fn new(files: &'a Files, spec: &'a Document) -> Self {
        Self { files, spec, open: Vec::new(), steps: 0, unchecked_text: 0 }
    }

    /// Visits each of a spec's steps.
    pub(crate) fn of_spec(&mut self, scope: &Rc<Scope>, visit: &mut dyn FnMut(Node, &Chain)) -> Result<(), Diagnostic> {
        let spec = &self.spec.root;
        let steps = steps_of(spec)?;
        if self.count(steps, &mut HashMap::default(), 0) > MOST_STEPS {
            return Err(too_many(spec.entry("steps").map_or(spec, |(key, _)| key)));
        }
        self.walk(steps, scope, &Chain::default(), visit)
    }

    /// Counts steps without expanding them, so that includes that multiply are refused at once. What cannot be
    /// followed here counts as one step, and [`Self::walk`] deals with it.
    fn count(&self, steps: &[Node], known: &mut HashMap<std::path::PathBuf, usize>, depth: usize) -> usize {
        let mut one = |step: &Node| {
            let file = include_argument(step)?.nearest("file");
            let fragment = self.files.open(Some(file).filter(|file| !file.templated && depth < 32)?).ok()?;
            if !known.contains_key(&fragment.identity) {
                known.insert(fragment.identity.clone(), 1);
                let count = self.count(steps_of(&fragment.root).ok()?, known, depth + 1);
                known.insert(fragment.identity.clone(), count);
            }
            Some(known[&fragment.identity])
        };
        steps.iter().fold(0, |sum: usize, step| sum.saturating_add(one(step).unwrap_or(1)))
    }

    /// Visits each of a list of steps.
    pub(crate) fn walk(
        &mut self,
        steps: &[Node],
        scope: &Rc<Scope>,
        chain: &Chain,
        visit: &mut dyn FnMut(Node, &Chain),
    ) -> Result<(), Diagnostic> {
        for step in steps {
            if let Some(argument) = include_argument(step) {
                self.include(step, argument, scope, chain, visit)?;
                continue;
            }
            self.steps += 1;
            if self.steps > MOST_STEPS {
                return Err(chain.explain(too_many(step)));
            }
            self.check_memory(step).map_err(|cause| chain.explain(step.error(cause)))?;
            let applied = scope.apply(step).map_err(|error| chain.explain(error))?;
            if include_argument(&applied).is_some() {
                self.walk(&[applied], scope, chain, visit)?;
            } else if !applied.is_removal() {
                visit(applied, chain);
            }
        }
        Ok(())
    }

    fn check_memory(&mut self, step: &Node) -> Result<(), String> {
        let mut bytes = if self.steps.is_power_of_two() { self.steps * BYTES_A_MOVED_STEP } else { 0 };
        self.unchecked_text += step.span.bytes().len();
        if self.unchecked_text >= TEXT_BETWEEN_MEMORY_CHECKS {
            self.unchecked_text = 0;
            bytes += (TEXT_BETWEEN_MEMORY_CHECKS / 2 + size(step)) * BYTES_A_VALUE;
        }
        memory::check_room_for(bytes)
    }

    fn include(
        &mut self,
        step: &Node,
        argument: &Node,
        scope: &Rc<Scope>,
        chain: &Chain,
        visit: &mut dyn FnMut(Node, &Chain),
    ) -> Result<(), Diagnostic> {
        let (fragment, inner) = self.resolve(argument, scope).map_err(|error| chain.explain(error))?;
        let deeper = Chain(Some(Arc::new((step.span.clone(), chain.clone()))));
        fragment.root.check_keys(super::KEYS).map_err(|error| deeper.explain(error))?;
        let differs =
            |(key, value): &&(Node, Node)| self.spec.root.get(key.text()).map(Node::to_yaml) != Some(value.to_yaml());
        let set_up = SET_UP.iter().filter(|_| !self.spec.extends(&fragment)).filter_map(|key| fragment.root.entry(key));
        if let Some((key, _)) =
            NOT_INCLUDED.iter().filter_map(|key| fragment.root.entry(key)).chain(set_up.filter(differs)).next()
        {
            let cause = format!("`include` takes only a fragment's steps, so `{}` would have no effect", key.text());
            return Err(deeper
                .explain(key.error(cause).with_help("move the key to the spec, or to a fragment that it `extends`")));
        }
        let steps = steps_of(&fragment.root).map_err(|error| deeper.explain(error))?;
        self.open.push(Arc::clone(&fragment));
        self.walk(steps, &inner, &deeper, visit)?;
        self.open.pop();
        let unused = inner.unused().next();
        unused.map_or(Ok(()), |key| {
            Err(chain.explain(key.error(format!("the fragment does not use `<{}>`", key.text()))))
        })
    }

    fn resolve<'s>(
        &self,
        argument: &Node,
        scope: &Rc<Scope<'s>>,
    ) -> Result<(Arc<Fragment>, Rc<Scope<'s>>), Diagnostic> {
        argument.check_keys(["file", "with"])?;
        let file = scope.apply(argument.nearest("file"))?;
        let fragment = self.files.open(&file)?;
        check_chain(self.open.iter().map(Arc::as_ref), &fragment, &file)?;
        let with = argument.get("with").map(|with| with.expect_entries("a map of parameters")).transpose()?;
        Ok((fragment, scope.with(with.unwrap_or_default().iter().map(|(key, value)| (key, value)))?))
    }
}
