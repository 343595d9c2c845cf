//! `tool-ab init`.

use std::path::{Path, PathBuf};

use ::report::Document;
use ::report::text::counted;
use ab_harness::runner::{FILE_NAME, Template, has_tests, init};
use agent_host::{McpServer, Profile};
use session_model::Host;
use toolgauge::logs::host_parser;
use toolgauge::{Exit, Output, loaded};

const EXAMPLES: &str = "\
Examples:
  tool-ab init
  tool-ab init -e ./index.ts
  tool-ab init --host claude --mcp 'files=node ./dist/server.js'";

/// Write a commented experiment file and the starter tasks
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where to write them
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    /// The agent program to run
    #[arg(long, default_value = Profile::DEFAULT.host.id(), value_parser = host_parser(Profile::all().map(|it| it.host)))]
    host: Host,

    /// Try this Pi extension or Claude Code plugin against the stock host
    #[arg(short, long = "extension", value_name = "PATH")]
    extensions: Vec<String>,

    /// Try this MCP server against the stock host
    #[arg(long, value_name = "[NAME=]COMMAND|URL")]
    mcp: Vec<String>,
}

pub(super) fn run(args: &Args, output: &Output) -> anyhow::Result<Exit> {
    let servers = args.mcp.iter().map(|server| McpServer::parse(server, Path::new(".")));
    let template = Template {
        host: args.host,
        extensions: args.extensions.clone(),
        servers: servers.collect::<Result<_, _>>()?,
    };
    let file = args.folder.join(FILE_NAME);
    output.claim("`init`", [&file])?;
    loaded::spare(output, Path::new(""), &template.extensions)?;
    loaded::spare_servers(output, &template.servers)?;
    let experiment = init(&args.folder, &template)?;
    let (arms, tasks): (Vec<_>, _) = (experiment.arms().collect(), experiment.tasks().count());

    let has_own_tasks = experiment.tasks().any(|(_, set)| set == "history");

    output.emit(&serde_json::json!({"file": file, "arms": arms, "tasks": tasks}), || {
        let shown = file.strip_prefix(".").unwrap_or(&file).display().to_string();
        let enter = match args.folder == Path::new(".") {
            true => String::new(),
            false => format!("cd {}\n", args.folder.display()),
        };
        let mut document = Document::new(match has_own_tasks {
            true => format!("Wrote {shown} for your {}", counted(tasks, "task")),
            false => format!("Wrote {shown} and {}", counted(tasks, "starter task")),
        });
        document
            .paragraph(format!("It runs {} with the arms {}. Next:", args.host, ::report::text::listed(&arms)))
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
