//! Compiling steps, with what the spec has said so far.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use super::{Body, Configured, Groups, Names, OptionalRequest, Recording, SchedulerKind, Schedulers, Step, Usage};
use crate::lock::locked;
use crate::spec::yaml::Yaml;
use crate::spec::{Chain, Diagnostic, Files, IsEditable, Kind, Node, merged};

#[derive(Clone)]
pub(crate) struct Context {
    pub names: Names,
    /// The scheduler under its latest configuration.
    pub scheduler: Arc<dyn Configured>,
    /// Whether the step is under `if_possible`.
    pub may_skip: bool,
    /// Whether the spec accepts that only the master's clock is virtual.
    pub master_only: bool,
    /// Whether a step has said how long some tasks run.
    pub has_running_times: bool,
    pub recording: Recording,
    pub optional_requests: Vec<OptionalRequest>,
    /// The scheduler under each configuration so far.
    pub configurations: Vec<Arc<dyn Configured>>,
    configuration: Node,
    kind: Arc<dyn SchedulerKind>,
    library: Arc<Library>,
}

/// What the cases of one run share.
pub(crate) struct Library {
    pub schedulers: Schedulers,
    pub files: Files,
    pub assignments: Vec<crate::spec::Assignment>,
    /// Under `mutate`, what its one case uses.
    pub usage: Option<Mutex<Usage>>,
}

impl Library {
    pub(crate) fn new(schedulers: Schedulers) -> Self {
        Self { schedulers, files: Files::default(), assignments: Vec::new(), usage: None }
    }

    pub(crate) fn with_usage(&self, work: impl FnOnce(&mut Usage)) {
        if let Some(usage) = &self.usage {
            work(&mut locked(usage));
        }
    }
}

/// A deployed file, and the keys beside `from` that go over it.
type Overridden = Option<(Node, Node)>;

/// A configuration with the file that it names under `from` read in.
fn resolved(kind: &dyn SchedulerKind, configuration: &Node, files: &Files) -> Result<(Node, Overridden), Diagnostic> {
    let Some(file) = configuration.get("from").filter(|file| !file.is_removal()) else {
        return Ok((configuration.clone(), None));
    };
    // An edit must not change which program runs, or how.
    let is_editable: IsEditable = if kind.runs_program() { |keys| matches!(keys, ["config", _, ..]) } else { |_| true };
    let deployed = files.deployed(&files.open(file)?.root, "", is_editable);
    let overrides = configuration.keeping(|key| key != "from");
    if overrides.entries().is_some_and(<[_]>::is_empty) {
        return Ok((deployed, None));
    }
    Ok((merged(&deployed, &overrides), Some((deployed, overrides))))
}

fn configured(
    kind: &dyn SchedulerKind,
    node: &Node,
    overridden: Overridden,
    files: &Files,
) -> Result<Arc<dyn Configured>, Diagnostic> {
    let scheduler = kind.configure(node, files)?;
    Ok(overridden
        .and_then(|(deployed, overrides)| scheduler.check_overrides(&deployed, &overrides))
        .unwrap_or(scheduler))
}

impl Context {
    pub(crate) fn new(
        kind: &Arc<dyn SchedulerKind>,
        configuration: &Node,
        library: &Arc<Library>,
    ) -> Result<Self, Diagnostic> {
        let (kind, library) = (Arc::clone(kind), Arc::clone(library));
        let (configuration, overridden) = resolved(kind.as_ref(), configuration, &library.files)?;
        let configuration = configuration.without_removed().into_owned();
        let scheduler = configured(kind.as_ref(), &configuration, overridden, &library.files)?;
        let (names, may_skip, master_only, recording, optional_requests, configurations) = Default::default();
        let mut context = Self {
            names,
            scheduler,
            may_skip,
            master_only,
            has_running_times: false,
            recording,
            optional_requests,
            configurations,
            configuration,
            kind,
            library,
        };
        context.names.groups = Groups::new(context.kind.back_end().group_name);
        context.define_names()?;
        Ok(context)
    }

    /// Takes a new configuration, or with `merge`, changes to the present one.
    pub(crate) fn reconfigure(&mut self, configuration: &Node, merge: bool) -> Result<Arc<dyn Configured>, Diagnostic> {
        let (given, overridden) = resolved(self.kind.as_ref(), configuration, &self.library.files)?;
        self.configuration =
            if merge { merged(&self.configuration, &given) } else { given }.without_removed().into_owned();
        self.scheduler = configured(self.kind.as_ref(), &self.configuration, overridden, &self.library.files)?;
        self.define_names()?;
        Ok(Arc::clone(&self.scheduler))
    }

    /// The present configuration, to [`Self::restore`] later.
    pub(crate) fn configuration(&self) -> (Node, Arc<dyn Configured>) {
        (self.configuration.clone(), Arc::clone(&self.scheduler))
    }

    pub(crate) fn restore(&mut self, saved: (Node, Arc<dyn Configured>)) {
        (self.configuration, self.scheduler) = saved;
    }

    /// The present configuration, written so that it means the same in a file anywhere.
    pub(crate) fn portable_configuration(&self) -> Yaml {
        self.kind.portable(&self.configuration)
    }

    /// The argument of one of the scheduler's own steps, likewise; `None` if it means the same already.
    pub(crate) fn portable_step(&self, name: &str, argument: &Node) -> Option<Yaml> {
        self.kind.portable_step(name, argument)
    }

    pub(crate) fn files(&self) -> &Files {
        &self.library.files
    }

    pub(crate) fn back_end(&self) -> &'static super::BackEnd {
        self.kind.back_end()
    }

    pub(crate) fn has_step(&self, name: &str) -> bool {
        self.kind.back_end().step(name).is_some()
    }

    pub(crate) fn scheduler_name(&self) -> &str {
        self.kind.name()
    }

    pub(crate) fn late_parameters(&self) -> &'static [&'static str] {
        self.kind.late_parameters()
    }

    fn define_names(&mut self) -> Result<(), Diagnostic> {
        self.scheduler.files().into_iter().for_each(|file| self.library.files.note_use(file, &self.configuration));
        self.configurations.push(Arc::clone(&self.scheduler));
        self.library.with_usage(|usage| usage.configurations.push(self.configuration.clone()));
        self.names.define_configuration(&self.configuration);
        self.names.define_configured_tasks(self.scheduler.tasks(), &self.configuration)
    }

    pub(crate) fn require_offers(&self, at: &Node) -> Result<(), Diagnostic> {
        if self.scheduler.takes_offers() {
            return Ok(());
        }
        let cause = format!("this step is about offers, and the scheduler `{}` takes none", self.kind.name());
        Err(at.error(cause).with_help("it launches straight onto agents: use `stabilize` to let its tasks start"))
    }

    /// Refuses a step that moves time for a scheduler whose own timers cannot follow.
    pub(crate) fn require_virtual_clock(&self, at: &Node) -> Result<(), Diagnostic> {
        if self.master_only || self.scheduler.allows_virtual_time() {
            return Ok(());
        }
        let cause = "this step moves the virtual clock, but the framework's own timers run on real time";
        Err(at.error(cause).with_help("add `clock: master_only` to the spec if the master's time is all that matters"))
    }

    pub(crate) fn compile(&mut self, node: &Node, chain: &Chain) -> Result<Step, Diagnostic> {
        let (name, argument) = match (&node.kind, node.entries()) {
            (_, Some([(name, argument)])) => (name, Some(argument)),
            (_, Some([(first, _), (second, _), ..])) => {
                let error = second.error(format!("one step has two keys, `{}` and `{}`", first.text(), second.text()));
                return Err(error.with_help("start each step with `- `, and indent its arguments under its name"));
            }
            (Kind::Plain(_) | Kind::Quoted(_), _) => (node, None),
            _ => return Err(node.mismatch("a step: a name, or a map with one key")),
        };
        let body = self.compile_body(name, argument).map_err(|error| error.at(&node.span))?;
        Ok(Step {
            name: name.text().into(),
            text: node.summary(200),
            span: node.span.clone(),
            chain: chain.clone(),
            body,
        })
    }

    pub(crate) fn compile_body(&mut self, name: &Node, argument: Option<&Node>) -> Result<Body, Diagnostic> {
        if let Some(empty) = argument.filter(|argument| matches!(argument.kind, Kind::Empty)) {
            let error = empty.error(format!("the value of `{}` is left empty", name.text()));
            return Err(error.with_help("give it a value (`[]` means none), or drop the colon if the step needs none"));
        }
        let argument = effective_argument(name, argument);
        let argument = argument.as_ref();
        self.library.with_usage(|usage| usage.note_step(name.text(), argument));
        match super::late_agents::compile(name, argument, self) {
            Some(body) => body,
            None => self.compile_named(name, argument),
        }
    }

    pub(super) fn compile_named(&mut self, name: &Node, argument: &Node) -> Result<Body, Diagnostic> {
        let scheduler = Arc::clone(&self.scheduler);
        if let Some(declared) = scheduler.steps().iter().find(|step| step.name == name.text()) {
            return declared.compile(argument, self);
        }
        match self.kind.back_end().step(name.text()) {
            Some(kind) => {
                let argument = long_form(argument, kind.short);
                (self.kind.back_end().check_step)(kind.name, &argument)?;
                (kind.compile)(&argument, self)
            }
            None => Err(self.unknown_step(name)),
        }
    }

    /// A context in which to compile a step again while the case is played. It takes any name.
    pub(crate) fn for_replaying(&self) -> Self {
        Self {
            names: self.names.trusting(),
            scheduler: Arc::clone(&self.scheduler),
            optional_requests: Vec::new(),
            configurations: Vec::new(),
            configuration: self.configuration.clone(),
            kind: Arc::clone(&self.kind),
            library: Arc::clone(&self.library),
            ..*self
        }
    }

    fn unknown_step(&self, name: &Node) -> Diagnostic {
        let (step, own) = (name.text(), self.scheduler.steps().iter().map(|step| step.name.as_str()));
        let has = |kind: &dyn SchedulerKind| {
            kind.back_end().step(step).is_some() || kind.steps().iter().any(|declared| declared.name == step)
        };
        if self.library.schedulers.iter().any(has) {
            let error = name.error(format!("the scheduler `{}` does not declare the step `{step}`", self.kind.name()));
            let own: Vec<_> = own.collect();
            return if own.is_empty() { error } else { error.with_help(format!("it declares: {}", own.join(", "))) };
        }
        let error = Diagnostic::unknown("step", step, self.kind.back_end().steps().map(|kind| kind.name).chain(own))
            .at(&name.span);
        match step.split_once(':') {
            Some((step, argument)) => error.with_help(format!("put a space after the colon: `{step}: {argument}`")),
            None => error,
        }
    }
}

/// A step's argument as the step reads it. In an expectation a null parameter is a written null. In an action it
/// takes its key away, but not yet in a configuration, where that key may be an inherited one.
pub(crate) fn effective_argument<'a>(name: &Node, argument: Option<&'a Node>) -> Cow<'a, Node> {
    match (name.text(), argument) {
        (step, Some(argument))
            if step.starts_with("expect_") || matches!(step, "always" | "so_far" | "if_possible") =>
        {
            Cow::Borrowed(argument)
        }
        (_, Some(argument)) if argument.is_removal() => Cow::Owned(name.with_entries([])),
        ("restart_scheduler", Some(argument)) => argument.without_removed_outside(&["change", "config"]),
        (_, Some(argument)) => argument.without_removed(),
        (_, None) => Cow::Owned(name.with_entries([])),
    }
}

/// An argument that is not a map, under the key that it stands for.
pub(crate) fn long_form<'a>(argument: &'a Node, short: Option<&str>) -> Cow<'a, Node> {
    match short.filter(|_| argument.entries().is_none()) {
        Some(key) => Cow::Owned(argument.with_entries([(argument.with_text(key), argument.clone())])),
        None => Cow::Borrowed(argument),
    }
}
