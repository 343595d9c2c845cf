//! `tool-cost`: where the money goes, what each tool costs, and how well the model uses it.

mod declarations;
mod sessions;

use std::process::ExitCode;

use anyhow::ensure;
use clap::Parser;
use report::Document;
use report::declarations::Declarations;
use report::tool_use::Detail;
use serde::Serialize;
use toolgauge::logs::LogFlags;
use toolgauge::{CommonFlags, Exit, Format, Output};

use self::declarations::{DeclarationFlags, Subject};
use self::sessions::SessionFlags;

const EXAMPLES: &str = "\
Examples:
  tool-cost                               the bill of every host's logs on this machine
  tool-cost --since 30d --by session      the last month's dearest sessions
  tool-cost --session 3f2a                one session, and how its context grew
  tool-cost --list dearest                the calls that cost most, with file and line
  tool-cost --list errors --tool Edit     the failed edits, with file and line
  tool-cost logs/ -o report.html          one offline page with charts

  tool-cost --declarations -e index.ts                      what a Pi extension adds to a request
  tool-cost --declarations --mcp 'node server.js'           the same for an MCP server alone
  tool-cost --declarations --host claude --mcp URL          and as Claude Code sends it
  tool-cost --declarations --host pi,claude,codex --mcp-config .mcp.json    on each host
  tool-cost --declarations --baseline old.json --max-growth 5%              gate a pull request";

/// Where a coding agent's money goes, what each tool costs, and how well the model uses it
#[derive(Parser)]
#[command(name = "tool-cost", version, after_help = EXAMPLES)]
// Here `--from` names a file.
#[command(mut_arg("since", |arg| arg.visible_alias(None)), mut_arg("until", |arg| arg.visible_alias(None)))]
#[command(mut_arg("host", |arg| arg.value_delimiter(',').help("Only this host; with --declarations, those to run, such as pi,claude,codex [default: pi]")))]
#[command(mut_arg("model", |arg| arg.help("Only models whose name contains this; with --declarations, the model to measure for")))]
struct Cli {
    #[command(flatten)]
    sessions: SessionFlags,

    #[command(flatten)]
    declarations: DeclarationFlags,

    #[command(flatten)]
    logs: LogFlags,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Serialize)]
struct Results {
    #[serde(skip_serializing_if = "Option::is_none")]
    declarations: Option<Declarations>,
    /// In place of `declarations`, when there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    declarations_by_host: Vec<Declarations>,
    #[serde(flatten)]
    sessions: Option<sessions::Results>,
}

fn main() -> ExitCode {
    toolgauge::run(|mut cli: Cli| {
        cli.sessions.paths.extend(cli.declarations.paths());
        let output = cli.common.start()?;
        let results = cli.results(&output)?;
        output.emit(&results, || results.document(&output))?;
        let mut measured = results.declarations.iter().chain(&results.declarations_by_host);
        Ok(if measured.all(Declarations::passes) { Exit::Success } else { Exit::GateTripped })
    })
}

impl Cli {
    fn results(&self, output: &Output) -> anyhow::Result<Results> {
        let files = self.sessions.files(&self.logs, output)?;
        let (hosts, model) = (&self.logs.hosts[..], self.logs.model.as_deref());
        ensure!(
            hosts.len() < 2 || !self.sessions.are_given(),
            "logs are read for one --host or for all"
        );
        let subject = Subject { hosts, model, tools: &self.sessions.tools, prices: &files.prices };
        let mut declarations_by_host = self.declarations.measure(subject, output)?;
        let declarations = declarations_by_host.pop_if(|_| hosts.len() < 2);
        if !declarations_by_host.is_empty() || declarations.is_some() && !self.sessions.are_given()
        {
            return Ok(Results { declarations, declarations_by_host, sessions: None });
        }
        let assumed = declarations.as_ref().map(|declarations| &declarations.measurement);
        let model = self.logs.model.clone().filter(|_| !self.declarations.are_live());
        let logs = LogFlags { model, ..self.logs.clone() };
        let sessions = Some(self.sessions.measure(&logs, &files, assumed, output)?);
        Ok(Results { declarations, declarations_by_host, sessions })
    }
}

impl Results {
    fn document(&self, output: &Output) -> Document {
        let whole = output.is_verbose();
        if !self.declarations_by_host.is_empty() {
            return report::declarations::across_hosts(&self.declarations_by_host, whole);
        }
        // A page or a file has no screen to fit.
        let is_brief = !whole && output.format() == Format::Table;
        let detail = if is_brief { Detail::Brief } else { Detail::Full };
        let ledger = self.sessions.as_ref().and_then(|sessions| sessions.ledger.as_ref());
        let parts = [
            self.declarations
                .as_ref()
                .map(|measured| report::declarations::document(measured, whole)),
            self.sessions.as_ref().map(|sessions| sessions.breakdown.document(detail)),
            // On one screen, the advice says what the ledger shows.
            (ledger.filter(|_| !is_brief || self.declarations.is_some()))
                .map(|ledger| report::declarations::ledger(ledger, whole)),
        ];
        let mut parts = parts.into_iter().flatten();
        let mut document = parts.next().unwrap_or_else(|| Document::new("tool-cost"));
        for part in parts {
            document.append(part);
        }
        if let (Some(_), Some(ledger)) = (&self.declarations, ledger) {
            report::declarations::join_ledger(&mut document, ledger);
        }
        document
    }
}
