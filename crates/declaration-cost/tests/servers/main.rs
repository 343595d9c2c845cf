//! MCP servers, alone and under each real host.
#![cfg(test)]
#![cfg(all(unix, feature = "mcp"))]

mod flawed;
mod http;

use std::fs;
use std::path::Path;
use std::time::Duration;

use agent_host::{McpServer, Transport, WaitLimit};
use declaration_cost::{Error, Inventory, Measurement};
use serde_json::json;
use session_model::Bytes;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn server(text: &str) -> McpServer {
    let mut server = McpServer::parse(text, Path::new(FIXTURES)).unwrap();
    match &mut server.transport {
        Transport::Stdio { env, .. } => env.insert("GIVEN".into(), "a gift".into()),
        Transport::Http { headers, .. } => {
            headers.insert("Authorization".into(), "Bearer $dummy!".into())
        }
    };
    server
}

fn list(server: McpServer) -> Result<Measurement, Error> {
    Ok(Inventory::list(&[server], &WaitLimit::default())?.measure())
}

fn serve_http(stateless: bool) -> String {
    http::serve(stateless, |_| {
        Some(json!({"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]}))
    })
}

#[test]
fn a_stdio_server_is_read_to_its_last_page_in_its_own_folder() {
    let measurement = list(server("sh paged-server.sh")).unwrap();
    assert_eq!(measurement.servers[0].tools, ["first", "second"]);
    assert_eq!(measurement.tools[2].instructions, Bytes::of("Ask nicely."));
    assert_eq!(measurement.servers[0].cost, measurement.total);
    assert!(measurement.cross_references[0].text.ends_with("tests/fixtures with a gift"));
}

#[test]
fn an_http_server_gets_its_headers_in_either_revision() {
    for stateless in [false, true] {
        assert_eq!(list(server(&serve_http(stateless))).unwrap().tools[0].name, "ping");
    }
}

#[test]
fn a_failing_server_is_quoted() {
    let keyless = McpServer::parse(&serve_http(false), Path::new("/")).unwrap();
    for (server, words) in [
        (server("sh -c 'echo Set a token >&2; exit 1'"), "Set a token"),
        (server("no-such-program-anywhere"), "not found"),
        (keyless, "Wrong key"),
    ] {
        let message = list(server).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_silent_server_times_out() {
    let wait_limit = WaitLimit { timeout: Duration::from_millis(100), ..WaitLimit::default() };
    let error = Inventory::list(&[server("sleep 600")], &wait_limit).unwrap_err();
    assert!(error.to_string().contains("no answer within 0.1 s"), "{error}");
}

#[test]
fn nothing_that_a_server_started_outlives_it() {
    let folder = tempfile::tempdir().unwrap();
    let pid = folder.path().join("pid");
    let script = format!("sleep 600 & echo $! > {}; exec sh paged-server.sh", pid.display());
    list(server(&format!("sh -c '{script}'"))).unwrap();
    let probe = format!("kill -0 {}", fs::read_to_string(pid).unwrap());
    assert!(
        !std::process::Command::new("sh").args(["-c", &probe]).output().unwrap().status.success()
    );
}

#[test]
#[ignore = "needs mcp-server-filesystem"]
fn the_filesystem_server_is_measured_alone() {
    let measurement = list(server("mcp-server-filesystem .")).unwrap();
    assert_eq!(measurement.tools.len(), 14);
    assert!(
        measurement
            .cross_references
            .iter()
            .any(|it| it.tool == "read_file" && it.names == ["read_text_file"])
    );
}

#[cfg(feature = "live")]
mod under_hosts {
    use agent_host::{Agent, Setup};
    use declaration_cost::State;
    use session_model::Host;

    use super::*;

    const HOSTS: [Host; 3] = [Host::Pi, Host::Claude, Host::Codex];

    fn capture(host: Host, mcp_servers: Vec<McpServer>) -> Result<Measurement, Error> {
        let setup = Setup { mcp_servers, ..Setup::default() };
        Ok(Inventory::capture(&Agent::find(host)?, &setup, &WaitLimit::default())?.measure())
    }

    #[test]
    #[ignore = "needs pi, claude, codex and mcp-server-filesystem"]
    fn every_host_waits_for_its_servers_and_defers_their_tools() {
        for host in HOSTS {
            let measurement = capture(
                host,
                vec![
                    server("fs=mcp-server-filesystem ."),
                    server("slow-one=sh -c 'sleep 2; exec sh paged-server.sh'"),
                    server(&format!("web={}", serve_http(false))),
                ],
            )
            .unwrap();
            let counts: Vec<_> =
                measurement.servers.iter().map(|server| server.tools.len()).collect();
            assert_eq!(counts, [14, 2, 1], "{host}");
            for tool in measurement.tools.iter().filter(|tool| tool.added && !tool.is_namespace) {
                assert_eq!(tool.state, State::Deferred, "{host}");
                assert!(tool.loaded.unwrap().bytes > tool.cost.bytes, "{host}");
            }
            let mut texts = measurement.cross_references.iter().map(|it| &it.text);
            assert!(texts.any(|text| text.contains("tests/fixtures with a gift")), "{host}");
        }
    }

    #[test]
    #[ignore = "needs pi, claude and codex"]
    fn a_servers_row_holds_all_that_its_instructions_add_to_a_request() {
        let long = "Ask nicely, and then wait.\\n\\n## first\\nThe following skills help.";
        for (host, model, excluded) in [
            (Host::Pi, None, None),
            (Host::Claude, None, None),
            (Host::Claude, None, Some("Skill")),
            (Host::Claude, Some("claude-sonnet-4-5"), None),
            (Host::Codex, None, None),
            (Host::Codex, Some("gpt-5.5"), None),
            (Host::Codex, Some("unlisted"), None),
        ] {
            let [(short, short_request), (long, long_request)] = ["Ask.", long].map(|text| {
                let mut setup = Setup { model: model.map(Into::into), ..Setup::default() };
                setup.tools.exclude.extend(excluded.map(Into::into));
                setup.mcp_servers.push(server(&format!("my-notes=sh paged-server.sh '{text}'")));
                let agent = Agent::find(host).unwrap();
                let (inventory, sent) =
                    Inventory::capture_with_request(&agent, &setup, &WaitLimit::default()).unwrap();
                (inventory.measure(), sent.request.to_string())
            });
            let case = format!("{host} {model:?} {excluded:?}");
            assert!(
                short_request.contains("Ask.") && long_request.contains("then wait."),
                "{case}"
            );
            let own_text = |it: &Measurement| {
                it.tools
                    .iter()
                    .filter(|row| row.is_namespace && row.added)
                    .map(|row| row.cost.bytes)
                    .sum::<Bytes>()
            };
            let added = long.total.bytes - short.total.bytes;
            assert!(added >= Bytes::of(" nicely, and then wait"), "{case}");
            assert_eq!(long.servers[0].cost.bytes - short.servers[0].cost.bytes, added, "{case}");
            assert!(own_text(&short) < Bytes(200), "{case}");
        }
    }

    #[test]
    #[ignore = "needs claude"]
    fn a_servers_row_is_what_it_adds_to_a_request_of_claude_code() {
        let without = capture(Host::Claude, Vec::new()).unwrap();
        let with = capture(Host::Claude, vec![server("sh paged-server.sh")]).unwrap();
        assert_eq!(with.servers[0].cost.bytes, with.total.bytes - without.total.bytes);
    }

    #[test]
    #[ignore = "needs pi, claude and codex"]
    fn a_flaw_is_named_whether_a_host_refuses_the_server_or_drops_the_tool() {
        let page = json!({"tools": [{"name": "odd", "inputSchema": 7}]});
        let url = http::serve(false, move |_| Some(page.clone()));
        for host in HOSTS {
            let said = match capture(host, vec![server(&url)]) {
                Ok(measurement) => measurement.flaws[0].to_string(),
                Err(error) => error.to_string(),
            };
            assert!(said.contains("inputSchema of odd should be"), "{host}: {said}");
        }
    }

    #[test]
    #[ignore = "needs pi, claude and codex"]
    fn every_host_quotes_a_failing_server() {
        for host in HOSTS {
            let error = capture(host, vec![server("sh -c 'echo Set a token >&2'")]).unwrap_err();
            assert!(error.to_string().contains("Set a token"), "{error}");
        }
    }
}
