//! An MCP server over streamable HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use serde_json::{Value, json};

/// Serves a client that sends the right key, and gives the URL. `page` gives the `result` or
/// `error` for a cursor, or nothing to drop the connection.
/// A `stateless` server refuses the handshake, as those of the newest revision may.
pub(crate) fn serve(
    stateless: bool,
    page: impl Fn(&Value) -> Option<Value> + Send + Sync + 'static,
) -> String {
    let page = Arc::new(page);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let page = Arc::clone(&page);
            thread::spawn(move || answer(&stream, stateless, &*page));
        }
    });
    url
}

fn answer(
    mut stream: &TcpStream,
    stateless: bool,
    page: &impl Fn(&Value) -> Option<Value>,
) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<_> = head.map(|line| line.to_lowercase()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let message: Value =
        serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default();

    let reply = |key: &str, value| {
        ("200 OK", json!({"jsonrpc": "2.0", "id": message["id"], key: value}).to_string())
    };
    let capabilities = json!({"tools": {}});
    let (status, body) = match message["method"].as_str() {
        _ if !head.contains(&"authorization: bearer $dummy!".into()) => {
            ("403 Forbidden", "Wrong key".into())
        }
        None => ("405 Method Not Allowed", String::new()),
        _ if message["id"].is_null() => ("202 Accepted", String::new()),
        Some("initialize") if !stateless => reply(
            "result",
            json!({
                "protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": {"name": "web", "version": "1"},
            }),
        ),
        Some("server/discover") if stateless => reply(
            "result",
            json!({
                "resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": capabilities, "ttlMs": 0, "cacheScope": "private",
            }),
        ),
        Some("tools/list") => match page(&message["params"]["cursor"]) {
            Some(error) if error.get("code").is_some() => reply("error", error),
            Some(result) => reply("result", result),
            None => return Ok(()),
        },
        _ => reply("error", json!({"code": -32601, "message": "No such method"})),
    };
    let headers = format!(
        "content-type: application/json\r\nconnection: close\r\ncontent-length: {}",
        body.len()
    );
    write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}")
}
