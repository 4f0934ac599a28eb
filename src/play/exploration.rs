//! The `explore` key.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use super::Portable;
use crate::engine::matcher::schema_of;
use crate::engine::{Claims, Context, Fault, Step};
use crate::spec::yaml::Yaml;
use crate::spec::{Chain, Diagnostic, Node, Span};

const MOST_MOVES: usize = 100_000;

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it gives the schema")]
enum ListedFault {
    Required(Fault),
    Optional { if_possible: Fault },
}

/// From the state that `steps` reach, each run interleaves the cluster's ordinary moves with seeded faults and the
/// listed actions. A failing run shrinks to an ordinary spec.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the steps are compiled from the node")]
struct Explore {
    /// How many runs. Default: 200.
    runs: Option<u64>,
    /// The most moves in a run, before healing. Default: 60.
    moves: Option<usize>,
    /// The seed. Default: 0, so that every run of the spec is the same.
    #[serde(default)]
    seed: u64,
    /// The faults to inject. Each must happen in some run, unless it is under `if_possible`. Default: all that apply, but `task_finished` and `agent_removed`.
    #[schemars(with = "Option<Vec<ListedFault>>")]
    faults: Option<IgnoredAny>,
    /// Actions that may happen at any moment, any number of times. One that is impossible or refused is skipped, but
    /// each must happen in some run, unless it is under `if_possible`.
    #[schemars(with = "Option<Vec<Json>>")]
    actions: Option<IgnoredAny>,
    /// Expectations that hold after every move.
    #[schemars(with = "Option<Vec<Json>>")]
    always: Option<IgnoredAny>,
    /// Expectations that hold once the faults are healed and the cluster has stabilized.
    #[schemars(with = "Option<Vec<Json>>")]
    eventually: Option<IgnoredAny>,
    /// The arguments of that last `stabilize`, for a scheduler that needs longer.
    #[schemars(with = "Option<serde_json::Map<String, Json>>")]
    stabilize: Option<IgnoredAny>,
}

/// The JSON Schema of the `explore` key.
pub(crate) fn exploration_schema() -> Json {
    let mut schema = schema_of::<Explore>();
    for key in ["actions", "always", "eventually"] {
        schema["properties"][key]["items"] = serde_json::json!({"$ref": "#/definitions/step"});
    }
    schema
}

/// A step of the `explore` key, and the same as a shrunk spec writes it.
pub(crate) struct Listed {
    pub step: Step,
    pub written: Yaml,
}

/// What `if_possible` has under it, or else the node itself; and whether it was the node itself.
fn required(node: &Node) -> (&Node, bool) {
    match node.entries() {
        Some([(key, inner)]) if key.text() == "if_possible" => (inner, false),
        _ => (node, true),
    }
}

pub(crate) struct Exploration {
    pub runs: u64,
    pub moves: usize,
    pub seed: u64,
    pub faults: Vec<Fault>,
    /// Each under `if_possible`.
    pub actions: Vec<Listed>,
    /// For each fault and then each action, where it is listed if it must happen in some run.
    pub required: Vec<Option<Span>>,
    /// Each an `always` with one rule.
    pub always: Vec<Listed>,
    pub stabilize: Listed,
    pub eventually: Vec<Listed>,
    /// The spec up to its last step, with no other file needed.
    pub start: Portable,
    /// For compiling the moves, which are ordinary steps.
    pub context: Context,
    pub span: Span,
}

impl Exploration {
    pub(crate) fn compile(
        (key, node): &(Node, Node),
        start: Portable,
        context: &mut Context,
    ) -> Result<Self, Diagnostic> {
        let node = node.without_removed_outside(&["actions", "always", "eventually"]);
        let Explore { runs, moves, seed, .. } = node.parse()?;
        if runs == Some(0) {
            return Err(node.nearest("runs").error("no runs would check nothing"));
        } else if moves.is_some_and(|moves| !(1..=MOST_MOVES).contains(&moves)) {
            return Err(node.nearest("moves").error("a run has from 1 to the limit of 100,000 moves"));
        }
        let list = |key| match node.get(key).filter(|list| !list.is_null()) {
            Some(list) => list.expect_items("a list").map(|_| list.flattened()),
            None => Ok(Vec::new()),
        };
        let [faults, actions] =
            [list("faults")?, list("actions")?].map(|all| all.into_iter().map(required).collect::<Vec<_>>());
        let under = |name: &str, argument: &Node| argument.with_entries([(argument.with_text(name), argument.clone())]);
        // Each action starts from the configuration that the steps end with, whichever others came before it.
        let mut listed = |node: &Node| {
            let configuration = context.configuration();
            let step = context.compile(node, &Chain::default())?;
            let written = Portable::step(node, context);
            context.restore(configuration);
            Ok::<_, Diagnostic>(Listed { step, written })
        };
        let spans =
            |all: &[(&Node, bool)]| all.iter().map(|(node, must)| must.then(|| node.span.clone())).collect::<Vec<_>>();
        let mut required = [spans(&faults), spans(&actions)];
        let actions =
            actions.iter().map(|(action, _)| listed(&under("if_possible", action))).collect::<Result<_, _>>()?;
        let mut rule = |rule: &Node| listed(&under("always", &rule.with_items([rule.clone()])));
        let always: Vec<_> = list("always")?.into_iter().map(&mut rule).collect::<Result<_, _>>()?;
        if let Some(empty) = node.get("always").filter(|rules| always.is_empty() && !rules.is_null()) {
            return Err(empty.error("this expectation checks nothing"));
        }
        let stabilize =
            listed(&node.get("stabilize").map_or_else(|| key.with_text("stabilize"), |it| under("stabilize", it)))?;
        let eventually: Vec<_> = list("eventually")?.into_iter().map(&mut listed).collect::<Result<_, _>>()?;
        if let Some(Listed { step, .. }) = eventually.iter().find(|it| !Claims::is_plain(&it.step)) {
            return Err(
                Diagnostic::new(format!("`{}` cannot be expected of the stable cluster", step.name)).at(&step.span)
            );
        }
        let mut faults: Vec<Fault> = faults.iter().map(|(fault, _)| fault.parse()).collect::<Result<_, _>>()?;
        if node.get("faults").is_none_or(Node::is_null) {
            faults.extend(context.scheduler.usual_faults());
            required[0].resize(faults.len(), None);
        }
        Ok(Self {
            runs: runs.unwrap_or(200),
            moves: moves.unwrap_or(60),
            seed,
            faults,
            required: required.concat(),
            actions,
            always,
            stabilize,
            eventually,
            start,
            context: context.clone(),
            span: key.span.clone(),
        })
    }
}
