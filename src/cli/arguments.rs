//! What the command takes.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser};

use super::init::Template;
use crate::model::Fraction;
use crate::play::Options;
use crate::report::{Destinations, Format};
use crate::run::{Selection, Shard, Tags};

/// Declarative scenario tests for cluster schedulers.
#[derive(Parser)]
#[command(name = "schedspec", version)]
#[command(after_help = "Exit status: 0 all passed; 1 a step failed, or a score is under --min; 2 a spec or the call \
                        is invalid, or nothing was selected; 130 interrupted.")]
pub(super) enum Command {
    /// Run specs.
    Run(RunArguments),
    /// Check that specs are valid, and start nothing.
    Check(Common),
    /// Explore the specs that have an `explore` key, for longer or with another seed.
    Explore(ExploreArguments),
    /// Grade specs: find what could go wrong without any of them failing.
    Mutate(MutateArguments),
    /// List the steps, or explain one.
    Steps {
        /// A step or a scheduler.
        name: Option<String>,
        /// Specs whose schedulers declare steps in their configuration [default: specs, if it exists]
        paths: Vec<PathBuf>,
        /// Print the whole reference as Markdown.
        #[arg(long, conflicts_with = "name")]
        markdown: bool,
    },
    /// Print a JSON Schema of spec files, for an editor.
    Schema {
        /// Specs whose schedulers declare steps in their configuration [default: specs, if it exists]
        paths: Vec<PathBuf>,
    },
    /// Start a project whose specs pass. It overwrites nothing.
    Init(InitArguments),
    /// Print the script that completes this command in a shell.
    Completions {
        /// The shell.
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(super) struct Common {
    /// Spec files, or folders to search.
    #[arg(default_value = "specs")]
    pub paths: Vec<PathBuf>,
    /// Take only cases whose id holds this text; if repeated, any of them.
    #[arg(long, value_name = "TEXT", help_heading = "Selection")]
    filter: Vec<String>,
    /// Take only cases whose tags satisfy this, such as 'smoke and not (slow or flaky)'; if repeated, any of them.
    #[arg(long, value_name = "EXPRESSION", help_heading = "Selection")]
    tag: Vec<Tags>,
    /// Take one share of the cases, such as 1/4; under `explore`, of each case's runs; under `mutate`, of the mutants.
    #[arg(long, value_name = "NUMBER/COUNT", help_heading = "Selection")]
    shard: Option<Shard>,
    /// Give a parameter of `matrix` or `cases` this one value, in YAML. It may be repeated.
    #[arg(long, value_name = "NAME=VALUE", help_heading = "Selection")]
    pub set: Vec<crate::spec::Assignment>,
    /// How many threads play at once [default: one for each core]
    #[arg(long, short, value_name = "COUNT")]
    jobs: Option<NonZeroUsize>,
    /// Stop at the first case that fails or is invalid.
    #[arg(long)]
    fail_fast: bool,
    /// Write a JSON report.
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    json: Option<PathBuf>,
    /// Write a JUnit XML report.
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    /// Write a timeline page.
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    html: Option<PathBuf>,
}

impl Common {
    pub(super) fn selection(&self) -> Selection {
        Selection { filters: self.filter.clone(), tags: self.tag.clone(), shard: self.shard, counts_skipped: false }
    }

    pub(super) fn reports(&self) -> Destinations {
        let asked = [(Format::Json, &self.json), (Format::Junit, &self.junit), (Format::Html, &self.html)];
        Destinations::new(asked.map(|(format, path)| (format, path.clone())))
    }

    pub(super) fn options(&self) -> Options {
        let defaults = Options::default();
        let (jobs, trace) = (self.jobs.map_or(defaults.jobs, Into::into), self.reports().wants_trace());
        Options { jobs, trace, fail_fast: self.fail_fast, ..defaults }
    }
}

#[derive(Args)]
pub(super) struct RunArguments {
    /// Show the steps of passing cases too.
    #[arg(long)]
    pub steps: bool,
    /// Keep running, and rerun the specs that a saved file affects.
    #[arg(long)]
    pub watch: bool,
    /// First rewrite failing expectations to what happened, and show the changes.
    #[arg(long, conflicts_with_all = ["watch", "set"])]
    pub update: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub(super) struct ExploreArguments {
    /// How many runs for each case, in place of the spec's own number.
    #[arg(long, value_name = "COUNT")]
    pub runs: Option<NonZeroU64>,
    /// Real time for each case, such as 30s. Without --runs, it is the only limit.
    #[arg(long, value_name = "DURATION", value_parser = some_time)]
    pub time: Option<Duration>,
    /// The seed, in place of the spec's own.
    #[arg(long, value_name = "NUMBER")]
    pub seed: Option<u64>,
    /// Save each failure's shrunk spec in this folder. No file is overwritten.
    #[arg(long, value_name = "DIR")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

fn some_time(text: &str) -> Result<Duration, String> {
    let time = text.parse::<crate::model::Period>()?.0;
    if time.is_zero() { Err("in no time, nothing would be explored".into()) } else { Ok(time) }
}

#[derive(Args)]
pub(super) struct MutateArguments {
    /// Exit with 1 if the specs catch less than this share of the mutants, such as 80%.
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub min: Option<Fraction>,
    /// Try only the mutants of one kind.
    #[arg(long, value_enum, value_name = "KIND")]
    pub only: Option<crate::mutate::Kind>,
    #[command(flatten)]
    pub common: Common,
}

fn share(text: &str) -> Result<Fraction, String> {
    let is_share = |share: &Fraction| (Fraction::ZERO..=Fraction::ONE).contains(share);
    Some(text.parse()?).filter(is_share).ok_or("a share is from 0% to 100%: write it with its sign, as in 80%".into())
}

#[derive(Args)]
pub(super) struct InitArguments {
    /// The project's folder, which is made if need be.
    #[arg(default_value = ".")]
    pub folder: PathBuf,
    /// What the specs test.
    #[arg(long, value_enum, default_value_t)]
    pub scheduler: Template,
    /// Where a Rust project gets the library: a checkout or a git URL [default: where this command came from]
    #[arg(long, value_name = "PATH_OR_URL")]
    pub library: Option<String>,
}
