//! `tool-cost --declarations`: the flags, and the measurement that they ask for.

mod live;
mod servers;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, ensure};
use bill::Prices;
use clap::Args;
use declaration_cost::{Baseline, GrowthLimit, Inventory, Measurement, Selection};
use report::declarations::Declarations;
use session_model::{Host, Tokens};
use toolgauge::Output;

use self::live::LiveFlags;
use self::servers::ServerFlags;

const HEADING: &str = "Declarations";

#[derive(Debug, Args)]
pub(crate) struct DeclarationFlags {
    /// Measure what each tool adds to every request: of the real --host, run offline against a
    /// stub; of --mcp servers alone; or --from a file
    #[arg(long, help_heading = HEADING)]
    declarations: bool,

    /// Measure a saved request, `tools/list` reply or session log (- for standard input)
    #[arg(long, value_name = "FILE", help_heading = HEADING, requires = "declarations")]
    #[arg(conflicts_with = "LiveFlags")]
    from: Option<PathBuf>,

    #[command(flatten)]
    servers: ServerFlags,

    #[command(flatten)]
    live: LiveFlags,

    /// Take these tools away, and list the texts that still name them
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = HEADING)]
    #[arg(requires = "declarations")]
    exclude_tools: Vec<String>,

    /// Sum these MCP servers' tools and instructions, and hold only them to the limits
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = HEADING)]
    #[arg(requires = "declarations")]
    server: Vec<String>,

    /// Say what grew, shrank, came and went since this output of --json
    #[arg(long, value_name = "OLD.json", help_heading = HEADING, requires = "declarations")]
    baseline: Option<PathBuf>,

    /// Exit with 1 if a request carries more tokens than this, or if the chosen --tool or --server takes more once loaded
    #[arg(long, value_name = "N", help_heading = HEADING, requires = "declarations")]
    max_tokens: Option<u64>,

    /// Exit with 1 if the tools grew by more than this since the baseline, as sent or once loaded
    #[arg(long, value_name = "TOKENS|N%", help_heading = HEADING, requires = "baseline")]
    max_growth: Option<GrowthLimit>,

    /// With --declarations, more arguments for the host; otherwise paths, even those starting with -
    #[arg(last = true, value_name = "HOST ARGS", conflicts_with = "from")]
    after_dashes: Vec<String>,
}

/// What the flags that sessions share mean to a measurement.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subject<'a> {
    pub(crate) hosts: &'a [Host],
    pub(crate) model: Option<&'a str>,
    /// Tools to sum.
    pub(crate) tools: &'a [String],
    pub(crate) prices: &'a Prices,
}

impl Subject<'_> {
    /// Does for tools that came from no live host what a host's own flags would have done.
    fn apply(self, mut inventory: Inventory, exclude: &[String]) -> Inventory {
        inventory.exclude(exclude);
        if let Some(model) = self.model {
            inventory.set_model(model);
        }
        inventory
    }
}

impl DeclarationFlags {
    /// The paths after `--`. Claude Code's project folders have names that start with `-`.
    pub(crate) fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.after_dashes.iter().filter(|_| !self.declarations).map(PathBuf::from)
    }

    /// Whether a host or a server is to be run, so that `--model` chooses its model.
    pub(crate) fn are_live(&self) -> bool {
        self.declarations && self.from.is_none()
    }

    /// The measurements that the flags ask for: none, one, or one for each of several hosts.
    pub(crate) fn measure(
        &self,
        subject: Subject<'_>,
        output: &Output,
    ) -> anyhow::Result<Vec<Declarations>> {
        if !self.declarations {
            return Ok(Vec::new());
        }
        ensure!(
            self.are_live() || subject.hosts.len() < 2,
            "--from cannot be used with several hosts"
        );
        output.spare(self.from.iter().chain(&self.baseline))?;
        let baseline =
            self.baseline.as_deref().map(|path| read(path, Baseline::read)).transpose()?;
        // The vocabulary loads while the host starts.
        thread::spawn(|| declaration_cost::o200k(""));

        let exclude = names(&self.exclude_tools);
        let inventories = match &self.from {
            Some(path) => vec![subject.apply(read(path, Inventory::read)?, &exclude)],
            None => self.live.inventories(
                subject,
                &self.servers,
                exclude,
                &self.after_dashes,
                output,
            )?,
        };
        let measure = |mut inventory: Inventory| {
            inventory.set_prices(subject.prices.clone());
            inventory.measure_with_tokenizer()
        };
        let measurements: Vec<_> = inventories.into_iter().map(measure).collect();
        let selection = Selection { tools: names(subject.tools), servers: names(&self.server) };
        selection.check(&measurements)?;
        if let (Some(baseline), [_, _, ..]) = (&baseline, &measurements[..]) {
            measurements.iter().try_for_each(|measurement| baseline.check_host(measurement))?;
        }
        measurements.into_iter().map(|it| self.judge(it, &selection, baseline.as_ref())).collect()
    }

    fn judge(
        &self,
        measurement: Measurement,
        selection: &Selection,
        baseline: Option<&Baseline>,
    ) -> anyhow::Result<Declarations> {
        let baseline = baseline.map(|it| it.compare(&measurement, selection)).transpose()?;
        let growth = baseline.as_ref().zip(self.max_growth);
        Ok(Declarations {
            group: measurement.group(selection),
            gate: self.max_tokens.map(|limit| measurement.gate(Tokens(limit), selection)),
            growth_gate: growth.map(|(since, limit)| measurement.growth_gate(since, limit)),
            baseline,
            measurement,
        })
    }
}

fn read<T>(
    path: &Path,
    parse: impl FnOnce(Box<dyn Read>) -> Result<T, declaration_cost::Error>,
) -> anyhow::Result<T> {
    let attempt = || {
        let is_stdin = path == Path::new("-");
        anyhow::Ok(parse(if is_stdin {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        })?)
    };
    attempt().with_context(|| format!("cannot read {}", path.display()))
}

/// People put spaces after commas, and a comma at the end.
fn names(typed: &[String]) -> Vec<String> {
    typed.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
}
