//! `tool-ab init`.

use std::path::{Path, PathBuf};

use ::report::Document;
use ::report::text::{counted, listed};
use ab_harness::runner::{AdviceReport, FILE_NAME, LeftOut, Template, has_tests, init};
use agent_host::{McpServer, Profile};
use session_model::Host;
use toolgauge::logs::host_parser;
use toolgauge::{Exit, Output, loaded};

const EXAMPLES: &str = "\
Examples:
  tool-ab init
  tool-ab init --advice report.json     test what `tool-cost -o report.json` advises
  tool-ab init -e ./index.ts
  tool-ab init --host claude --mcp 'files=node ./dist/server.js'";

/// Write a commented experiment file and the starter tasks
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where to write them
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    /// Test the remedies in this JSON report of tool-cost. Every arm then gets -e and --mcp
    #[arg(long, value_name = "REPORT")]
    advice: Option<PathBuf>,

    /// The agent program to run [default: pi, or that of the dearest testable finding]
    #[arg(long, value_parser = host_parser(Profile::all().map(|it| it.host)))]
    host: Option<Host>,

    /// Try this Pi extension or Claude Code plugin against the stock host
    #[arg(short, long = "extension", value_name = "PATH")]
    extensions: Vec<String>,

    /// Try this MCP server against the stock host
    #[arg(long, value_name = "[NAME=]COMMAND|URL")]
    mcp: Vec<String>,

    /// With --advice, give every arm the servers of this .mcp.json
    #[arg(long, value_name = "FILE", requires = "advice")]
    mcp_config: Option<PathBuf>,
}

pub(super) fn run(args: &Args, output: &Output) -> anyhow::Result<Exit> {
    let servers = args.mcp.iter().map(|server| McpServer::parse(server, Path::new(".")));
    output.spare(args.advice.iter().chain(&args.mcp_config))?;
    let advice = args.advice.as_deref().map(AdviceReport::read).transpose()?;
    let mut hosts = advice.as_ref().map(AdviceReport::testable_hosts).unwrap_or_default();
    let host = args.host.or(hosts.first().copied()).unwrap_or(Profile::DEFAULT.host);
    hosts.retain(|&other| other != host);
    let template = Template {
        host,
        extensions: args.extensions.clone(),
        servers: servers.collect::<Result<_, _>>()?,
    };
    let file = args.folder.join(FILE_NAME);
    output.claim("`init`", [&file])?;
    loaded::spare(output, Path::new(""), &template.extensions)?;
    loaded::spare_servers(output, &template.servers)?;
    let (experiment, left_out) = match &advice {
        None => (init(&args.folder, &template)?, Vec::new()),
        Some(advice) => {
            let servers = args.mcp_config.as_deref();
            let advised = advice.init(&args.folder, &template, servers, &super::interrupt()?)?;
            (advised.experiment, advised.left_out)
        }
    };
    let (arms, tasks): (Vec<_>, _) = (experiment.arms().collect(), experiment.tasks().count());

    let has_own_tasks = experiment.tasks().any(|(_, set)| set == "history");

    let json =
        serde_json::json!({"file": file, "arms": arms, "tasks": tasks, "left_out": left_out});
    output.emit(&json, || {
        let shown = file.strip_prefix(".").unwrap_or(&file).display().to_string();
        let enter = match args.folder == Path::new(".") {
            true => String::new(),
            false => format!("cd {}\n", args.folder.display()),
        };
        let mut document = Document::new(match has_own_tasks {
            true => format!("Wrote {shown} for your {}", counted(tasks, "task")),
            false => format!("Wrote {shown} and {}", counted(tasks, "starter task")),
        });
        warn_of_untested(&mut document, &left_out, &hosts);
        document
            .paragraph(format!("It runs {host} with the arms {}. Next:", listed(&arms)))
            .verbatim(format!(
                "{enter}tool-ab check                              # prove tasks and arms; free\n\
                 tool-ab run --rehearse                     # run it all on a scripted model; free\n\
                 tool-ab run --models MODEL --max-cost USD  # the real thing"
            ));
        if !has_own_tasks && has_tests(&args.folder) {
            document
                .paragraph("This repository has tests. For a verdict on its own code, make tasks from its history:")
                .verbatim(
                    "tool-ab tasks --from-git                   # free\n\
                     tool-ab run --tasks history --models MODEL --max-cost USD",
                );
        }
        document
    })?;
    Ok(Exit::Success)
}

fn warn_of_untested(document: &mut Document, left_out: &[LeftOut], other_hosts: &[Host]) {
    for LeftOut { arm, tools, .. } in left_out {
        document.warning(format!(
            "The arm {arm} is left out, since the control has none of its {}. \
             Give their server with --mcp or --mcp-config, or their extension with -e.",
            counted(tools.len(), "tool"),
        ));
    }
    for host in other_hosts {
        document.finding(format!(
            "To test the findings on {host}, run this with --host {} and another folder.",
            host.id()
        ));
    }
}
