//! Reading MCP servers from the files in which hosts and editors keep them.
#![cfg(test)]

use std::fs;
use std::path::Path;

use agent_host::{Error, McpConfig, McpServer, Transport};

/// Cargo sets it for every test.
const VARIABLE: &str = "CARGO_PKG_NAME";

fn read(project: &Path, name: &str, text: &str) -> Result<Vec<McpServer>, Error> {
    let path = project.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text.replace("VARIABLE", VARIABLE)).unwrap();
    McpConfig::read(&path).map(|config| config.servers)
}

#[test]
fn every_hosts_spelling_gives_the_same_servers() {
    let project = tempfile::tempdir().unwrap();
    let script = project.path().join("notes.js");
    fs::write(&script, "").unwrap();
    let key = format!("Bearer {}", env!("CARGO_PKG_NAME"));
    let expected = [
        Transport::Stdio {
            command: vec!["node".into(), script.to_string_lossy().into()],
            env: [("PORT".into(), "80".into())].into(),
            folder: "".into(),
        },
        Transport::Http {
            url: "http://127.0.0.1/".into(),
            headers: [("Authorization".into(), key)].into(),
        },
    ];
    for (name, text) in [
        (
            ".mcp.json",
            r#"{"mcpServers": {
                "my notes": {"command": "node", "args": ["notes.js"], "env": {"PORT": "${NO_SUCH:-80}"}},
                "off": {"command": "${NO_SUCH}", "disabled": true},
                "web": {"type": "http", "url": "http://127.0.0.1/", "headers": {"Authorization": "Bearer ${VARIABLE}"}}}}"#,
        ),
        (
            "plugin.json",
            r#"{"my_notes": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/notes.js"], "env": {"PORT": 80}, "tools": ["*"]},
                "web": {"serverUrl": "http://127.0.0.1/", "headers": {"Authorization": "Bearer ${VARIABLE}"}}}"#,
        ),
        (
            ".vscode/mcp.json",
            "\u{feff}{ // Ours\r\n\"inputs\": [], \"servers\": {
                \"my_notes\": {\"type\": \"stdio\", \"command\": \"node\", \"args\": [\"${workspaceFolder}/notes.js\",], \"env\": {\"PORT\": \"80\"}},
                \"web\": {\"url\": \"http://127.0.0.1/\", \"headers\": {\"Authorization\": \"Bearer ${env:VARIABLE}\"}},}}",
        ),
        (
            ".gemini/settings.json",
            r#"{"mcp": {"allowed": ["web"]}, "mcpServers": {
                "my_notes": {"command": "node", "args": ["notes.js"], "env": {"PORT": "80"}, "timeout": 5},
                "web": {"httpUrl": "http://127.0.0.1/", "headers": {"Authorization": "Bearer ${VARIABLE}"}}}}"#,
        ),
        (
            "opencode.json",
            r#"{"model": "m", "mcp": {
                "my_notes": {"type": "local", "command": ["node", "notes.js"], "environment": {"PORT": "80"}, "enabled": true},
                "web": {"type": "remote", "url": "http://127.0.0.1/", "headers": {"Authorization": "Bearer {env:VARIABLE}"}}}}"#,
        ),
        (
            ".codex/config.toml",
            "model = 'm'\n[mcp_servers.my_notes]\ncommand = 'node'\nargs = ['notes.js']\nenv.PORT = '80'\n\
             [mcp_servers.web]\nurl = 'http://127.0.0.1/'\nbearer_token_env_var = 'VARIABLE'",
        ),
    ] {
        let servers = read(project.path(), name, text).unwrap();
        let (names, found): (Vec<_>, Vec<_>) = servers.into_iter().map(|it| (it.name, it.transport)).unzip();
        assert_eq!(names, ["my_notes", "web"], "{name}");
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn what_cannot_be_used_is_named() {
    let project = tempfile::tempdir().unwrap();
    let server = |entry: &str| format!("{{\"mcpServers\":\n{{\"a\": {entry}}}}}");
    for (name, text, cause) in [
        ("a.json", server(r#"{"type": "sse"}"#), "a.json:2: unknown variant `sse`"),
        ("a.json", server(r#"{"command": "x", "arg": ["y"]}"#), "`a` has the key `arg`"),
        ("a.json", server(r#"{"command": "x", "url": "y"}"#), "either a `command` or a `url`"),
        ("a.json", server(r#"{"command": []}"#), "empty `command`"),
        ("a.json", server(r#"{"command": "${NO_SUCH}"}"#), "variable NO_SUCH"),
        ("a.json", server(r#"{"url": "${input:key}"}"#), "asks an editor for `${input:key}`"),
        ("a.json", r#"{"name": "mine"}"#.into(), "no `mcpServers`"),
        ("a.toml", "\n[mcp_servers.a]\nargs = 1".into(), "a.toml:3:"),
    ] {
        let message = read(project.path(), name, &text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
