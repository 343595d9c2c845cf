//! Codex's tool names and argument shapes.

use std::borrow::Cow;

use crate::readers::Sink;
use crate::{Json, Role, ToolKind, Toolset};

pub(super) fn kind(name: &str) -> Option<ToolKind> {
    Some(match name.rsplit("__").next().filter(|_| !name.starts_with("mcp__"))? {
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

/// A tool's name with its namespace, in the form that the other hosts give MCP tools.
#[inline]
pub(super) fn full_name<'a>(namespace: &str, name: &'a str) -> Cow<'a, str> {
    match namespace {
        "" | "functions" => name.into(),
        _ => {
            format!("{}__{}", namespace.trim_end_matches('_'), name.trim_start_matches('_')).into()
        }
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

/// A patch edits the first file that it updates. If it only adds or deletes files, it is a write.
pub(super) fn patched_file(patch: &str) -> Option<(Role, &str)> {
    let after = |marker: &str| {
        let start = memchr::memmem::find(patch.as_bytes(), marker.as_bytes())? + marker.len();
        patch[start..].lines().next().map(str::trim)
    };
    let updated = after("\n*** Update File: ").map(|path| (Role::Edit, path));
    updated.or_else(|| {
        let written = after("\n*** Add File: ").or_else(|| after("\n*** Delete File: "));
        written.map(|path| (Role::Write, path))
    })
}
