//! Scoring session logs.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use confusion::{Excerpts, Group, Grouping, ListedCall, Scorer, Signal, Summary, ToolUse};
use jiff::tz::TimeZone;
use report::{Document, tool_use};
use serde::Serialize;
use session_model::{Corpus, Filter, Fold, Intake};
use toolgauge::logs::{self, LogFlags};
use toolgauge::{Export, Format, Output};

/// How many calls a person is shown, and how many of the largest anyone is.
const CALLS_SHOWN: usize = 50;

#[derive(Args)]
pub(crate) struct SessionFlags {
    /// Logs or folders of them, or - for standard input [default: the hosts' own log folders]
    #[arg(value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,

    /// Score these logs; the same as giving the paths alone
    #[arg(long, value_name = "PATH", num_args = 0.., help_heading = "Sessions")]
    sessions: Option<Vec<PathBuf>>,

    /// Show the calls behind a count, with file and line. This quotes commands and errors
    #[arg(long, value_name = "SIGNAL", ignore_case = true, help_heading = "Sessions")]
    list: Option<List>,

    /// List at most this many calls [default: 50; in CSV and JSON all, but for `largest`]
    #[arg(long, value_name = "N", requires = "list", help_heading = "Sessions")]
    limit: Option<usize>,

    /// Only these tools; with --declarations, their sum and share
    #[arg(long = "tool", value_name = "NAME", value_delimiter = ',', help_heading = "Sessions")]
    pub(crate) tools: Vec<String>,

    /// Give the figures for each group
    #[arg(long, conflicts_with = "list", ignore_case = true, help_heading = "Sessions")]
    by: Option<By>,

    /// Also write one row for each call to FILE: .parquet, .csv or .jsonl
    #[arg(long, value_name = "FILE", help_heading = "Sessions")]
    export: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum List {
    Errors,
    Rejected,
    Denied,
    Redundant,
    WrongTool,
    Unanswered,
    Nested,
    Largest,
}

impl From<List> for Signal {
    fn from(list: List) -> Self {
        match list {
            List::Errors => Self::Errors,
            List::Rejected => Self::Rejected,
            List::Denied => Self::Denied,
            List::Redundant => Self::Redundant,
            List::WrongTool => Self::WrongTool,
            List::Unanswered => Self::Unanswered,
            List::Nested => Self::Nested,
            List::Largest => Self::Largest,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum By {
    Host,
    Model,
    Project,
    Week,
}

impl By {
    fn resolve(self) -> (&'static str, Grouping) {
        match self {
            Self::Host => ("host", Grouping::Host),
            Self::Model => ("model", Grouping::Model),
            Self::Project => ("project", Grouping::Project),
            Self::Week => ("week", Grouping::Week(TimeZone::system())),
        }
    }
}

/// The scores, and the records of another fold that shared the parse.
pub(crate) struct Scored<R> {
    pub(crate) results: Results,
    pub(crate) corpus: Corpus,
    pub(crate) filter: Filter,
    pub(crate) beside: Vec<R>,
}

#[derive(Serialize)]
pub(crate) struct Results {
    sessions: Sessions,
    #[serde(flatten)]
    view: View,
}

#[derive(Serialize)]
struct Sessions {
    #[serde(flatten)]
    intake: Intake,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Serialize)]
#[serde(untagged)]
enum View {
    Plain {
        #[serde(skip)]
        weeks: Vec<Group>,
    },
    Grouped {
        by: &'static str,
        groups: Vec<Group>,
    },
    Listed {
        #[serde(skip)]
        signal: Signal,
        found: usize,
        list: Vec<ListedCall>,
    },
}

impl SessionFlags {
    /// Whether any flag asks for logs to be read.
    pub(crate) fn are_given(&self) -> bool {
        self.sessions.is_some()
            || !self.paths.is_empty()
            || self.export.is_some()
            || !self.want_plain_report()
    }

    /// Whether the report is neither a list nor by group.
    pub(crate) fn want_plain_report(&self) -> bool {
        self.list.is_none() && self.by.is_none()
    }

    /// Refuses a bad destination now, since a host may be run before any log is read.
    pub(crate) fn check_files(&self, flags: &LogFlags, output: &Output) -> anyhow::Result<()> {
        output.spare(self.sessions.iter().flatten().chain(&self.paths).chain(&flags.rules))?;
        self.export.iter().try_for_each(|path| Export::to(path, output).map(drop))
    }

    /// Scores the logs, and runs `new_fold`'s folds on the same parse.
    pub(crate) fn score<F: Fold>(
        &self,
        flags: &LogFlags,
        output: &Output,
        new_fold: impl Fn() -> F + Sync,
    ) -> anyhow::Result<Scored<F::Records>> {
        let (filter, rules) =
            (Filter { tools: self.tools.clone(), ..flags.filter()? }, flags.rules(output)?);
        let paths: Vec<_> = self.sessions.iter().flatten().chain(&self.paths).cloned().collect();
        let export = self.export.as_deref().map(|path| Export::to(path, output)).transpose()?;
        let folds = || (Scorer::new(&rules), (self.list.map(|_| Excerpts::default()), new_fold()));
        let (corpus, records) = logs::read(&paths, &rules, output, folds)?;
        let (records, (excerpts, beside)): (Vec<_>, (Vec<_>, Vec<_>)) = records.into_iter().unzip();

        let calls = ToolUse::new(&corpus, records, &rules, &filter);
        let excerpts: Vec<_> = excerpts.into_iter().flatten().collect();
        let write = |export: &Export| {
            export.write(|format, file| report::export::calls(&calls, format, file))
        };
        let (exported, (summary, view)) = rayon::join(
            || export.as_ref().map_or(Ok(()), write),
            || rayon::join(|| calls.summary(), || self.view(&calls, &excerpts, output.format())),
        );
        exported?;
        let results =
            Results { sessions: Sessions { intake: calls.history().intake(), summary }, view };
        Ok(Scored { results, corpus, filter, beside })
    }

    fn view(
        &self,
        calls: &ToolUse<'_>,
        excerpts: &[Vec<confusion::Excerpt>],
        format: Format,
    ) -> View {
        if let Some(signal) = self.list.map(Signal::from) {
            let for_programs = matches!(format, Format::Json | Format::Csv | Format::Tsv);
            let whole = for_programs && signal != Signal::Largest;
            let limit = self.limit.unwrap_or(if whole { usize::MAX } else { CALLS_SHOWN });
            let (found, list) = calls.list(signal, limit, excerpts);
            View::Listed { signal, found, list }
        } else if let Some((by, grouping)) = self.by.map(By::resolve) {
            View::Grouped { by, groups: calls.grouped(&grouping) }
        } else if format == Format::Html {
            View::Plain { weeks: calls.grouped(&By::Week.resolve().1) }
        } else {
            View::Plain { weeks: Vec::new() }
        }
    }
}

impl Results {
    pub(crate) fn document(&self) -> Document {
        let Sessions { intake, summary } = &self.sessions;
        match &self.view {
            View::Plain { weeks } => tool_use::document(intake, summary, weeks),
            View::Grouped { by, groups } => tool_use::grouped(intake, summary, by, groups),
            View::Listed { signal, found, list } => tool_use::list(summary, *signal, *found, list),
        }
    }
}
