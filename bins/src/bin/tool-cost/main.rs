//! `tool-cost`: what each tool costs in context, and how well the model uses it.

mod declarations;
mod sessions;

use std::process::ExitCode;

use clap::Parser;
use declaration_cost::{Ledger, LedgerFold, Measurement};
use report::Document;
use report::declarations::Declarations;
use serde::Serialize;
use toolgauge::logs::LogFlags;
use toolgauge::{CommonFlags, Exit, Output};

use self::declarations::{DeclarationFlags, Subject};
use self::sessions::SessionFlags;

const EXAMPLES: &str = "\
Examples:
  tool-cost                               score the logs of every host on this machine
  tool-cost --since 30d --by model        compare models over the last month
  tool-cost --list errors --tool Edit     the failed edits, with file and line
  tool-cost logs/ -o report.html          one offline page with charts

  tool-cost --declarations -e index.ts                      what a Pi extension adds to a request
  tool-cost --declarations --mcp 'node server.js'           the same for an MCP server alone
  tool-cost --declarations --host claude --mcp URL          and as Claude Code sends it
  tool-cost --declarations --baseline old.json --max-tokens 4000        gate a pull request";

/// What each of a coding agent's tools costs in context, and how well the model uses it
#[derive(Parser)]
#[command(name = "tool-cost", version, after_help = EXAMPLES)]
// Here `--from` names a file.
#[command(mut_arg("since", |arg| arg.visible_alias(None)), mut_arg("until", |arg| arg.visible_alias(None)))]
#[command(mut_arg("host", |arg| arg.help("Only this host; with --declarations, the one to run [default: pi]")))]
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
    #[serde(flatten)]
    sessions: Option<sessions::Results>,
    #[serde(flatten)]
    ledger: Option<Ledger>,
}

fn main() -> ExitCode {
    toolgauge::run(|mut cli: Cli| {
        cli.sessions.paths.extend(cli.declarations.paths());
        let output = cli.common.start()?;
        cli.sessions.check_files(&cli.logs, &output)?;
        let results = cli.results(&output)?;
        output.emit(&results, || results.document(output.is_verbose()))?;
        let gate = results.declarations.and_then(|declarations| declarations.gate);
        Ok(if gate.is_some_and(|gate| !gate.passed) { Exit::GateTripped } else { Exit::Success })
    })
}

impl Cli {
    fn results(&self, output: &Output) -> anyhow::Result<Results> {
        let (host, model) = (self.logs.host, self.logs.model.as_deref());
        let subject = Subject { host, model, group: &self.sessions.tools };
        let declarations = self.declarations.measure(subject, output)?;
        if declarations.is_some() && !self.sessions.are_given() {
            return Ok(Results { declarations, sessions: None, ledger: None });
        }
        let measurement = declarations.as_ref().map(|declarations| &declarations.measurement);
        let (sessions, ledger) = self.score(measurement, output)?;
        Ok(Results { declarations, sessions: Some(sessions), ledger })
    }

    /// Scores the logs and, for the plain report, draws up the ledger from the same parse.
    fn score(
        &self,
        assumed: Option<&Measurement>,
        output: &Output,
    ) -> anyhow::Result<(sessions::Results, Option<Ledger>)> {
        let model = self.logs.model.clone().filter(|_| !self.declarations.are_live());
        let logs = LogFlags { model, ..self.logs.clone() };
        let is_plain = self.sessions.want_plain_report();
        let fold =
            if assumed.is_some() { LedgerFold::keeping_unrecorded } else { LedgerFold::default };
        let scored = self.sessions.score(&logs, output, || is_plain.then(fold))?;

        let ledger = is_plain.then(|| {
            let records = scored.beside.into_iter().map(Option::flatten).collect();
            Ledger::new(&scored.corpus, records, &scored.filter, assumed)
        });
        Ok((scored.results, ledger))
    }
}

impl Results {
    fn document(&self, whole: bool) -> Document {
        let parts = [
            self.declarations
                .as_ref()
                .map(|measured| report::declarations::document(measured, whole)),
            self.sessions.as_ref().map(sessions::Results::document),
            self.ledger.as_ref().map(|ledger| report::declarations::ledger(ledger, whole)),
        ];
        let mut parts = parts.into_iter().flatten();
        let mut document = parts.next().unwrap_or_else(|| Document::new("tool-cost"));
        for part in parts {
            document.append(part);
        }
        if let (Some(_), Some(ledger)) = (&self.declarations, &self.ledger) {
            document.data_table(report::declarations::ledger_table(ledger));
        }
        document
    }
}
