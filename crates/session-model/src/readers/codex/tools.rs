//! Codex's tool names and argument shapes.

use std::borrow::Cow;

use crate::readers::Sink;
use crate::{Json, Role, ToolKind, Toolset};

pub(super) const MCP: &str = "mcp__";
const APPS: &str = "mcp__codex_apps__";

/// Codex's own tools that it reports on as if they were a server's.
const RESOURCE_TOOLS: [&str; 3] =
    ["list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"];

pub(super) fn kind(name: &str) -> Option<ToolKind> {
    Some(match name.rsplit("__").next().filter(|_| !name.starts_with(MCP))? {
        "exec_command" | "shell" | "shell_command" | "local_shell" | "container.exec" => {
            Role::Shell.into()
        }
        "apply_patch" => Role::Edit.into(),
        "read_file" => ToolKind::dedicated(Role::Read, "read"),
        "grep_files" => ToolKind::dedicated(Role::Search, "grep"),
        "list_dir" => Role::Search.into(),
        "request_user_input" | "request_permissions" => Role::Ask.into(),
        "spawn_agent" | "wait_agent" => Role::Agent.into(),
        _ => return None,
    })
}

pub(super) fn is_poll(name: &str, arguments: Json<'_>) -> bool {
    match name {
        "write_stdin" => {
            let [process, input] = arguments.pick(["session_id", "chars"]);
            process.exists() && input.text().is_empty()
        }
        "wait" => !arguments.get("terminate").is_true(),
        _ => name.ends_with("wait_agent") && !name.starts_with(MCP),
    }
}

/// A tool's name with its namespace, in the form that the other hosts give MCP tools.
#[inline]
pub(super) fn full_name<'a>(namespace: &str, name: &'a str) -> Cow<'a, str> {
    let name: Cow<'_, str> = match namespace {
        "" | "functions" => name.into(),
        _ => {
            format!("{}__{}", namespace.trim_end_matches('_'), name.trim_start_matches('_')).into()
        }
    };
    if name.starts_with(MCP) { as_identifier(&name).into() } else { name }
}

/// The name of the tool that an MCP event reports on.
pub(super) fn mcp_name<'a>(server: &str, tool: &'a str) -> Cow<'a, str> {
    if RESOURCE_TOOLS.contains(&tool) {
        tool.into()
    } else {
        full_name(&[MCP, server].concat(), tool)
    }
}

/// Events and older calls spell an MCP tool as its server does, and the rest as an identifier.
/// Only some forms show where an app's name ends and its tool's begins.
fn as_identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match name.strip_prefix(APPS) {
        Some(tool) => [APPS, &tool.replace("__", "_")].concat(),
        None => name,
    }
}

pub(super) fn toolset(declared: Json<'_>, sink: &Sink<'_>) -> Toolset {
    let declare = |namespace, tool: Json<'_>| {
        sink.declare(&full_name(namespace, tool.get("name").or(tool.get("type")).text()), tool)
    };
    let mut tools = Vec::new();
    for tool in declared.items() {
        if tool.get("type").text() == "namespace" {
            let namespace = tool.get("name").text();
            tools.extend(tool.get("tools").items().map(|inner| declare(namespace, inner)));
        } else {
            tools.push(declare("", tool));
        }
    }
    Toolset { tools, ..Toolset::default() }
}

/// The shell command that an argument vector amounts to.
#[inline]
pub(super) fn script_of(argv: Json<'_>) -> Option<Cow<'_, str>> {
    argv.items().next()?;
    let words: Vec<_> = argv.items().map(Json::text).collect();
    Some(match words[..] {
        [_, "-c" | "-lc" | "-Command", script] => script.into(),
        ["apply_patch", patch] => format!("apply_patch\n{patch}").into(),
        _ => {
            let quoted = words.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''")));
            quoted.collect::<Vec<_>>().join(" ").into()
        }
    })
}
