//! A case, checked and ready to play.

use std::sync::Arc;
use std::time::Duration;

use super::{Case, Exploration, Portable};
use crate::engine::{
    AgentSetup, Clock, ClusterSpec, Configured, Context, Invariant, Names, OptionalRequest, Recording, Step,
};
use crate::spec::{BuiltIn, Diagnostic, Expansion, Node, Scope, Span};

const MOST_ERRORS: usize = 20;

pub(crate) struct Plan {
    pub agents: Vec<AgentSetup>,
    pub answer_within: Duration,
    /// The scheduler as the case starts it.
    pub scheduler: Arc<dyn Configured>,
    pub steps: Vec<Step>,
    pub strict: bool,
    pub recording: Recording,
    pub optional_requests: Vec<OptionalRequest>,
    /// The scheduler under each configuration that the case has.
    pub configurations: Vec<Arc<dyn Configured>>,
    pub allowed: Vec<Invariant>,
    pub exploration: Option<Exploration>,
    pub names: Names,
    /// Where a failure points that comes before the first step.
    pub origin: Span,
    pub tmp: Option<crate::spec::TempDir>,
    pub trial: Option<Arc<super::Trial>>,
}

impl Plan {
    /// Checks the whole case, and starts nothing.
    pub(crate) fn new(case: &Case) -> Result<Self, Vec<Diagnostic>> {
        let (built_in, mut errors) = (BuiltIn::default(), Vec::new());
        match Self::compile(case, &built_in, &mut errors) {
            Ok(plan) if errors.is_empty() => return Ok(Self { tmp: built_in.into_tmp(), ..plan }),
            Ok(_) => {}
            Err(error) => errors.push(error),
        }
        Err(errors.into_iter().map(Diagnostic::with_textual_cause).collect())
    }

    /// Faults of single steps go to `errors`, so that one run reports them all.
    fn compile(case: &Case, built_in: &BuiltIn, errors: &mut Vec<Diagnostic>) -> Result<Self, Diagnostic> {
        let (library, root) = (&case.library, &case.document.root);
        let scope = Scope::empty(built_in).with(case.document.parameters(case.index))?;
        if let Ok((kind, _)) = library.schedulers.named_by(root) {
            built_in.leave_for_later(kind.late_parameters());
        }
        let is_label = |key: &str| matches!(key, "name" | "tags");
        let header = root.keeping(|key| !is_label(key) && !matches!(key, "steps" | "matrix" | "cases" | "description"));
        // The steps of `explore` and the configuration deal with their own nulls.
        let header = scope.apply(&header)?.without_removed_outside(&["scheduler", "explore"]).into_owned();
        root.get("description").map(|text| text.expect_scalar("a text")).transpose()?;
        let (kind, configuration) = library.schedulers.named_by(&header)?;
        built_in.leave_for_later(kind.late_parameters());
        let origin = header.entry("scheduler").map_or(case.span(), |(key, _)| &key.span).clone();
        let bare = header.nearest("scheduler").with_entries([]);
        let mut context = Context::new(kind, configuration.unwrap_or(&bare), library)?;
        context.master_only = header.get("clock").map(Node::parse::<Clock>).transpose()?.is_some();
        let scheduler = Arc::clone(&context.scheduler);
        let cluster: ClusterSpec = header.get("cluster").map(Node::parse).transpose()?.unwrap_or_default();
        let agents = cluster.agents(header.nearest("cluster"), &mut context)?;

        let (mut steps, mut portable) = (
            Vec::with_capacity(root.nearest("steps").one_or_many().len()),
            header.get("explore").map(|_| Portable::new(&header, &context)),
        );
        // A spec that explores may start from the registration.
        if root.get("steps").is_some() || root.get("explore").is_none() {
            Expansion::new(&library.files, &case.document).of_spec(&scope, &mut |node, chain| {
                // Each further error would cost a search for a suggestion, and would not be shown.
                if errors.len() == MOST_ERRORS {
                    return;
                }
                context.names.step = Some(steps.len());
                match context.compile(&node, chain) {
                    Ok(step) => steps.push(step),
                    Err(error) => errors.push(chain.explain(error)),
                }
                portable.iter_mut().for_each(|portable| portable.push(&node, &context));
            })?;
        }
        context.names.step = None;
        let exploration = header
            .entry("explore")
            .zip(portable)
            .map(|(entry, start)| Exploration::compile(entry, start, &mut context))
            .transpose()?;
        if errors.is_empty() && exploration.is_none() && !steps.iter().any(Step::is_check) {
            let error = root.entry("steps").map_or(root, |(key, _)| key).error("the spec expects nothing");
            return Err(error.with_help("add an expectation; `expect_no_violation` relies on the invariants alone"));
        }
        context.names.check_memory(steps.len(), &origin)?;
        let unused: Vec<_> = scope.unused().collect();
        if !unused.is_empty() {
            scope.apply(&root.keeping(is_label))?;
        }
        for key in unused {
            if scope.unused().any(|unused| unused.text() == key.text()) {
                errors.push(key.error(format!("the parameter `{}` is never used", key.text())));
            } else if root.get("matrix").is_some_and(|matrix| matrix.get(key.text()).is_some()) {
                let cause = format!(
                    "the parameter `{}` is used only in the name or the tags, so its cases all test the same",
                    key.text()
                );
                errors.push(
                    key.error(cause)
                        .with_help(format!("use `<{}>` in the steps or the set-up, or remove it", key.text())),
                );
            }
        }
        Ok(Self {
            agents,
            answer_within: cluster.answer_within(),
            scheduler,
            steps,
            strict: header.get("strict").map(Node::parse).transpose()?.unwrap_or_default(),
            allowed: header
                .get("allow")
                .iter()
                .flat_map(|it| it.one_or_many())
                .map(Node::parse)
                .collect::<Result<_, _>>()?,
            recording: Recording { answer_keys: context.names.mentions_keys(), ..context.recording },
            optional_requests: context.optional_requests,
            configurations: context.configurations,
            exploration,
            names: context.names,
            origin,
            tmp: None,
            trial: case.trial.clone(),
        })
    }
}
