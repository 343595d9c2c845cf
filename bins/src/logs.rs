//! The flags, progress bar and warnings of the commands that read logs.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use confusion::Rules;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use session_model::{
    Cache, Cacheable, Corpus, Edge, Filter, Fold, Host, Logs, TimeError, Timestamp,
};

use crate::Output;

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// How many skipped lines and files are named without `-v`.
const WARNINGS_SHOWN: usize = 5;

// A doc comment here would become the help text of each command that flattens these flags.
#[expect(missing_docs)]
#[derive(Clone, Debug, Default, PartialEq, Args)]
#[command(next_help_heading = "Choosing logs")]
pub struct LogFlags {
    /// Start at this time: 2026-05-31, "2026-05-31 14:30", RFC 3339, or an age such as 7d
    #[arg(long, visible_alias = "from", value_name = "TIME", value_parser = |text: &str| time(text, Edge::Start))]
    pub since: Option<Timestamp>,

    /// End at this time; a bare date includes that day. Times are local unless they name a zone
    #[arg(long, visible_alias = "to", value_name = "TIME", value_parser = |text: &str| time(text, Edge::End))]
    pub until: Option<Timestamp>,

    /// Only this host
    #[arg(id = "host", long, value_name = "HOST", ignore_case = true, value_parser = host_parser(Host::ALL))]
    pub hosts: Vec<Host>,

    /// Only models whose name contains this
    #[arg(long)]
    pub model: Option<String>,

    /// Only sessions started in a folder whose path contains this, or in this folder (.)
    #[arg(long)]
    pub project: Option<String>,

    /// Only this session, with its subagents: its id, or any part that no other id has
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,

    /// A TOML file that describes your extensions' tools and adds wrong-tool rules
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,

    /// Read every log anew, and leave the cache alone
    #[arg(long)]
    pub no_cache: bool,
}

fn time(text: &str, edge: Edge) -> Result<Timestamp, TimeError> {
    Timestamp::parse_typed(text, edge, &jiff::ZonedDateTime::now())
}

/// Reads a flag's value as one of `hosts`.
pub fn host_parser(hosts: impl IntoIterator<Item = Host>) -> impl TypedValueParser<Value = Host> {
    let hosts = Vec::from_iter(hosts);
    PossibleValuesParser::new(hosts.iter().map(|host| host.id())).try_map(move |name| {
        let host = hosts.iter().find(|host| host.id().eq_ignore_ascii_case(&name));
        host.copied().ok_or("no such host")
    })
}

impl LogFlags {
    /// The filter that the flags describe.
    pub fn filter(&self) -> anyhow::Result<Filter> {
        if let (Some(since), Some(until)) = (self.since, self.until) {
            ensure!(
                since < until,
                "the window ends at {until}, which is not after its start, {since}"
            );
        }
        let project = self.project.as_deref().map(|project| match project {
            "." | "./" => Ok(std::env::current_dir()?.to_string_lossy().into_owned()),
            _ => anyhow::Ok(project.trim_end_matches('/').to_owned()),
        });
        ensure!(self.hosts.len() < 2, "logs are read for one --host or for all");
        let Self { since, until, .. } = *self;
        Ok(Filter {
            since,
            until,
            host: self.hosts.first().copied(),
            model: self.model.clone(),
            project: project.transpose()?,
            session: self.session.clone(),
            ..Filter::default()
        })
    }

    /// The default rules, with those of `--rules`.
    pub fn rules(&self, output: &Output) -> anyhow::Result<Rules> {
        let Some(path) = &self.rules else { return Ok(Rules::default()) };
        output.spare([path])?;
        let read = || anyhow::Ok(std::fs::read_to_string(path)?.parse()?);
        read().with_context(|| format!("cannot read the rules in {}", path.display()))
    }

    /// The user's cache, unless the flags skip it or there is no home folder.
    pub fn cache(&self) -> Option<Cache> {
        Cache::default_folder().filter(|_| !self.no_cache).map(Cache::new)
    }
}

/// Runs a fold over the logs under `paths`, or in the hosts' own folders if there are none, and
/// warns of whatever was passed over.
pub fn read<F: Fold>(
    paths: &[PathBuf],
    rules: &Rules,
    output: &Output,
    new_fold: impl Fn() -> F + Sync,
) -> anyhow::Result<(Corpus, Vec<F::Records>)> {
    read_by(paths, rules, output, |logs, progress| {
        logs.read_with_progress(new_fold, |bytes| progress.advance(bytes.0))
    })
}

/// As [`read`], but a log that `cache` holds is not read again.
pub fn read_cached<F: Cacheable>(
    paths: &[PathBuf],
    rules: &Rules,
    cache: Option<&Cache>,
    output: &Output,
    new_fold: impl Fn() -> F + Sync,
) -> anyhow::Result<(Corpus, Vec<F::Records>)> {
    let Some(cache) = cache else { return read(paths, rules, output, new_fold) };
    read_by(paths, rules, output, |logs, progress| {
        logs.read_cached(cache, new_fold, |bytes| progress.advance(bytes.0))
    })
}

fn read_by<R>(
    paths: &[PathBuf],
    rules: &Rules,
    output: &Output,
    read: impl FnOnce(&Logs, &Progress) -> Result<(Corpus, Vec<R>), session_model::Error>,
) -> anyhow::Result<(Corpus, Vec<R>)> {
    output.spare(paths)?;
    let folders = if paths.is_empty() { default_folders()? } else { Vec::new() };
    let logs = Logs::find(paths.iter().chain(folders.iter().filter(|folder| folder.exists())))?;
    let logs = rules.teach(logs);

    let progress = Progress::new(&logs);
    let read = read(&logs, &progress);
    progress.bar.finish_and_clear();
    let (corpus, records) = match read {
        Err(session_model::Error::NoSessions { skipped, .. }) if paths.is_empty() => bail!(
            "{}\nGive the path of a log or a folder, or try the sample in a clone of toolgauge: {} \
             testdata/sessions",
            session_model::Error::NoSessions { looked_in: folders, skipped },
            program_name(),
        ),
        read => read?,
    };
    tracing::debug!("files from the cache: {}", corpus.cached);
    spare_skipped(&corpus, output)?;
    warn_of_skipped(&corpus, output.is_verbose());
    Ok((corpus, records))
}

/// Spares the files that may be logs although they could not be read. Any other that was found in a
/// folder may be an earlier report, and a sound log is never replaced.
pub fn spare_skipped(corpus: &Corpus, output: &Output) -> anyhow::Result<()> {
    let worrying = corpus.skipped.iter().filter(|file| file.reason.needs_attention());
    output.spare(worrying.map(|file| &file.path))
}

fn default_folders() -> anyhow::Result<Vec<PathBuf>> {
    let home = std::env::home_dir().context("there is no home folder to look in: give a path")?;
    Ok(session_model::default_folders(&home, std::env::var_os))
}

fn program_name() -> String {
    let path = std::env::args_os().next().unwrap_or_default();
    Path::new(&path).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

struct Progress {
    bar: ProgressBar,
    on_terminal: bool,
}

impl Progress {
    fn new(logs: &Logs) -> Self {
        let bar = ProgressBar::with_draw_target(Some(logs.size().0), ProgressDrawTarget::hidden());
        let template = "reading logs {wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left";
        let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
        Self { bar: bar.with_style(style), on_terminal: std::io::stderr().is_terminal() }
    }

    fn advance(&self, bytes: u64) {
        let Self { bar, on_terminal: true } = self else { return };
        bar.inc(bytes);
        if bar.is_hidden() && bar.elapsed() > PATIENCE {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
}

/// Tells the user what was passed over: all of it if `verbose`, else what may change a figure.
pub fn warn_of_skipped(corpus: &Corpus, verbose: bool) {
    let lines = corpus.files.iter().flat_map(|file| {
        let lines = file.skipped_lines.iter();
        lines.map(|bad| format!("skipped {}: the line {}", file.location(bad.line), bad.fault))
    });
    let (worrying, harmless): (Vec<_>, Vec<_>) =
        corpus.skipped.iter().partition(|file| file.reason.needs_attention());
    let warnings = worrying.iter().map(|file| format!("skipped {file}")).chain(lines);

    let limit = if verbose { usize::MAX } else { WARNINGS_SHOWN };
    let shown = warnings.take(limit).inspect(|warning| tracing::warn!("{warning}")).count();
    let unnamed = corpus.intake().skipped_lines + worrying.len() as u64 - shown as u64;
    if unnamed > 0 {
        let hint = if verbose { "" } else { "; -v names them" };
        tracing::warn!("and skipped {unnamed} more{hint}");
    }
    for file in corpus.files.iter().filter(|file| !file.unknown_entries.is_empty()) {
        tracing::info!(
            "{} is from a newer version than any tested, and has entries that were passed over: {}",
            file.path.display(),
            file.unknown_entries.join(", "),
        );
    }
    for file in harmless {
        tracing::info!("skipped {file}");
    }
}
