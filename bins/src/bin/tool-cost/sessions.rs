//! Billing and scoring session logs.

use std::path::PathBuf;

use anyhow::Context;
use bill::{BillFold, Billing, Prices};
use clap::{Args, ValueEnum};
use confusion::{ErrorKind, Excerpt, Excerpts, Scorer, Signal, ToolUse};
use declaration_cost::{Ledger, LedgerFold, Measurement};
use jiff::tz::TimeZone;
use report::export;
use report::tool_use::{Breakdown, CallList, View};
use serde::Serialize;
use session_model::{Filter, Grouping};
use toolgauge::logs::{self, LogFlags};
use toolgauge::{Arms, Export, Format, Output};

/// How many rows of a list a person is shown, and how many of a ranking anyone is.
const ROWS_SHOWN: usize = 50;

#[derive(Args)]
pub(crate) struct SessionFlags {
    /// Logs or folders of them, or - for standard input [default: the hosts' own log folders]
    #[arg(value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,

    /// Read these logs; the same as giving the paths alone
    #[arg(long, value_name = "PATH", num_args = 0.., help_heading = "Sessions")]
    sessions: Option<Vec<PathBuf>>,

    /// A TOML file whose [prices] table comes before the logged and the built-in prices
    #[arg(long, value_name = "FILE", help_heading = "Sessions")]
    prices: Option<PathBuf>,

    /// Show the calls behind a figure, with file and line. This quotes commands and errors
    #[arg(long, value_name = "WHAT", ignore_case = true, help_heading = "Sessions")]
    list: Option<List>,

    /// List at most this many [default: 50; in CSV and JSON all, but for `dearest` and `largest`]
    #[arg(long, value_name = "N", requires = "list", help_heading = "Sessions")]
    limit: Option<usize>,

    /// Let the page quote commands, paths and error messages
    #[arg(long, conflicts_with_all = ["list", "by"], help_heading = "Sessions")]
    quote: bool,

    /// Only these tools; with --declarations, sum them, and hold only them to the limits
    #[arg(long = "tool", value_name = "NAME", value_delimiter = ',', help_heading = "Sessions")]
    pub(crate) tools: Vec<String>,

    /// Give the figures for each group
    #[arg(long, conflicts_with = "list", ignore_case = true, help_heading = "Sessions")]
    by: Option<By>,

    /// Also write one row for each call to FILE: .parquet, .csv or .jsonl
    #[arg(long, value_name = "FILE", help_heading = "Sessions")]
    export: Option<PathBuf>,

    /// The same for each request, with its cost and any cache miss
    #[arg(long, value_name = "FILE", help_heading = "Sessions")]
    export_requests: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum List {
    Dearest,
    Misses,
    Errors,
    Faults,
    Blocked,
    Rejected,
    Denied,
    Redundant,
    WrongTool,
    ReReads,
    CutShort,
    Polls,
    Unanswered,
    Nested,
    Largest,
}

impl List {
    fn calls(self) -> Option<CallList> {
        Some(CallList::Showing(match self {
            Self::Misses => return None,
            Self::Dearest => return Some(CallList::Dearest),
            Self::Errors => Signal::Errors,
            Self::Faults => Signal::Faults,
            Self::Blocked => Signal::Kind(ErrorKind::Blocked),
            Self::ReReads => Signal::Rereads,
            Self::CutShort => Signal::CutShort,
            Self::Polls => Signal::Polls,
            Self::Rejected => Signal::Rejected,
            Self::Denied => Signal::Denied,
            Self::Redundant => Signal::Redundant,
            Self::WrongTool => Signal::WrongTool,
            Self::Unanswered => Signal::Unanswered,
            Self::Nested => Signal::Nested,
            Self::Largest => Signal::Largest,
        }))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum By {
    Host,
    Model,
    Project,
    Version,
    Day,
    Week,
    Month,
    Session,
    Command,
    File,
    Arm,
}

impl By {
    /// None for arms, which no log names.
    fn grouping(self) -> Option<Grouping> {
        Some(match self {
            Self::Host => Grouping::Host,
            Self::Model => Grouping::Model,
            Self::Project => Grouping::Project,
            Self::Version => Grouping::Version,
            Self::Day => Grouping::Day(TimeZone::system()),
            Self::Week => Grouping::Week(TimeZone::system()),
            Self::Month => Grouping::Month(TimeZone::system()),
            Self::Session => Grouping::Session,
            Self::Command => Grouping::Command,
            Self::File => Grouping::File,
            Self::Arm => return None,
        })
    }
}

#[derive(Serialize)]
pub(crate) struct Results {
    #[serde(flatten)]
    pub(crate) breakdown: Breakdown,
    /// For the plain report.
    #[serde(flatten)]
    pub(crate) ledger: Option<Ledger>,
}

/// The files that the flags name, once they are known to be sound.
pub(crate) struct Files {
    pub(crate) prices: Prices,
    calls: Option<Export>,
    requests: Option<Export>,
}

impl SessionFlags {
    /// Whether any flag asks for logs to be read.
    pub(crate) fn are_given(&self) -> bool {
        let files = [&self.export, &self.export_requests];
        self.sessions.is_some()
            || self.quote
            || !self.paths.is_empty()
            || files.iter().any(|file| file.is_some())
            || !self.want_plain_report()
    }

    /// Whether the report is neither a list nor by group.
    fn want_plain_report(&self) -> bool {
        self.list.is_none() && self.by.is_none()
    }

    fn logs(&self) -> impl Iterator<Item = &PathBuf> {
        self.sessions.iter().flatten().chain(&self.paths)
    }

    /// Refuses a bad file now, since a host may be run before any log is read.
    pub(crate) fn files(&self, flags: &LogFlags, output: &Output) -> anyhow::Result<Files> {
        anyhow::ensure!(
            !self.quote || output.format() == Format::Html,
            "--quote is for a page, as in -o report.html; other formats quote with --list"
        );
        output.spare(self.logs().chain(&flags.rules).chain(&self.prices))?;
        let read = |path: &PathBuf| {
            let read = || anyhow::Ok(std::fs::read_to_string(path)?.parse()?);
            read().with_context(|| format!("cannot read the prices in {}", path.display()))
        };
        let export = |flag, path: &Option<PathBuf>| {
            path.as_deref().map(|path| Export::to(flag, path, output)).transpose()
        };
        Ok(Files {
            prices: self.prices.as_ref().map(read).transpose()?.unwrap_or_default(),
            calls: export("--export", &self.export)?,
            requests: export("--export-requests", &self.export_requests)?,
        })
    }

    /// Bills and scores the logs. Those that record no tools are `assumed` to have these.
    pub(crate) fn measure(
        &self,
        flags: &LogFlags,
        files: &Files,
        assumed: Option<&Measurement>,
        output: &Output,
    ) -> anyhow::Result<Results> {
        let paths = Vec::from_iter(self.logs().cloned());
        if !matches!(self.by, Some(By::Arm)) {
            return self.measure_in(&paths, flags, files, assumed, output);
        }
        let arms = Arms::of(&paths, flags, output)?;
        let whole = self.measure_in(&arms.traces(), flags, files, assumed, output)?;
        let files = Files { prices: files.prices.clone(), calls: None, requests: None };
        let arms = arms
            .each(|traces| Ok(self.measure_in(traces, flags, &files, None, output)?.breakdown))?;
        Ok(Results { breakdown: whole.breakdown.by_arm(arms), ledger: None })
    }

    /// The same for the logs under `paths`, in one parse.
    fn measure_in(
        &self,
        paths: &[PathBuf],
        flags: &LogFlags,
        files: &Files,
        assumed: Option<&Measurement>,
        output: &Output,
    ) -> anyhow::Result<Results> {
        let (filter, rules) =
            (Filter { tools: self.tools.clone(), ..flags.filter()? }, flags.rules(output)?);
        let (is_plain, quotes) =
            (self.want_plain_report(), self.quote || self.list.and_then(List::calls).is_some());
        // Every report keeps the ledger's records, so that all can share one cache.
        let folds = || ((Scorer::new(&rules), BillFold::default()), LedgerFold::default());
        let (corpus, (records, excerpts)) = if quotes {
            let quoting = || (folds(), Excerpts::new(&rules));
            let (corpus, records) = logs::read(paths, &rules, output, quoting)?;
            (corpus, records.into_iter().unzip())
        } else {
            let cache = flags.cache();
            let (corpus, records) =
                logs::read_cached(paths, &rules, cache.as_ref(), output, folds)?;
            (corpus, (records, Vec::new()))
        };
        let ((scores, sizes), stays): ((Vec<_>, Vec<_>), Vec<_>) = records.into_iter().unzip();

        let filter = filter.with_whole_session(&corpus)?;
        let calls = ToolUse::new(&corpus, scores, &rules, &filter);
        let billing = Billing::new(&corpus, sizes, &files.prices, &filter);
        let view = self.view(&excerpts, output.format());
        let (exported, (mut breakdown, ledger)) = rayon::join(
            || files.export(&calls, &billing),
            || {
                let ledger = is_plain.then(|| Ledger::new(&billing, &stays, assumed));
                (Breakdown::new(&calls, &billing, ledger.as_ref(), &view), ledger)
            },
        );
        if output.is_verbose() {
            breakdown.show_all_advice();
        }
        // The process is about to end, and freeing many logs' records one by one takes a while.
        std::mem::forget((calls, billing, stays));
        std::mem::forget(corpus);
        exported.map(|()| Results { breakdown, ledger })
    }

    fn view<'a>(&self, excerpts: &'a [Vec<Excerpt>], format: Format) -> View<'a> {
        match (self.list, self.by) {
            (Some(list), _) => {
                let for_programs = matches!(format, Format::Json | Format::Csv | Format::Tsv);
                let is_whole = for_programs && !matches!(list, List::Dearest | List::Largest);
                let limit = self.limit.unwrap_or(if is_whole { usize::MAX } else { ROWS_SHOWN });
                list.calls().map_or(View::Misses { limit }, |list| View::Calls {
                    list,
                    limit,
                    excerpts,
                })
            }
            (None, Some(by)) => by.grouping().map_or(View::Plain, View::Grouped),
            (None, None) if format == Format::Html => {
                View::Page { zone: TimeZone::system(), excerpts }
            }
            (None, None) => View::Plain,
        }
    }
}

impl Files {
    fn export(&self, calls: &ToolUse<'_>, billing: &Billing<'_>) -> anyhow::Result<()> {
        if self.calls.is_none() && self.requests.is_none() {
            return Ok(());
        }
        let charges = billing.charges();
        if let Some(file) = &self.calls {
            file.write(|format, out| export::calls(calls, &charges, format, out))?;
        }
        if let Some(file) = &self.requests {
            file.write(|format, out| {
                export::request_costs(billing.history(), &charges, format, out)
            })?;
        }
        Ok(())
    }
}
