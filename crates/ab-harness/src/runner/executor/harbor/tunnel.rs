//! This machine's end of a host's connections to the stub provider, which it may have no route to.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use base64::prelude::{BASE64_STANDARD, Engine};

/// Spelled out, it must fit in one argument of a command.
const LARGEST_BATCH: usize = 48 << 10;

pub(super) struct Tunnel {
    port: u16,
    connections: BTreeMap<u32, TcpStream>,
}

impl Tunnel {
    /// To the stub at `url`.
    pub(super) fn to(url: &str) -> Option<Self> {
        Some(Self { port: url::Url::parse(url).ok()?.port()?, connections: BTreeMap::new() })
    }

    pub(super) fn port(&self) -> u16 {
        self.port
    }

    /// Passes on what the host has sent. No bytes mean that it has hung up.
    pub(super) fn request(&mut self, connection: u32, bytes: &[u8]) -> std::io::Result<()> {
        if bytes.is_empty() {
            self.connections.remove(&connection);
            return Ok(());
        }
        let mut socket = match self.connections.remove(&connection) {
            Some(socket) => socket,
            None => TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?,
        };
        socket.set_nonblocking(false)?;
        // If the stub has hung up, the next read tells the host.
        socket.write_all(bytes).ok();
        socket.set_nonblocking(true)?;
        self.connections.insert(connection, socket);
        Ok(())
    }

    /// What the stub has answered since the last call, as the keeper reads it.
    pub(super) fn answers(&mut self) -> Option<String> {
        let (mut answers, mut buffer) = (Vec::new(), Vec::new());
        let share = LARGEST_BATCH / self.connections.len().max(1);
        self.connections.retain(|&connection, socket| {
            buffer.clear();
            let read = socket.take(share as u64).read_to_end(&mut buffer);
            let is_open =
                !buffer.is_empty() || read.is_err_and(|it| it.kind() == ErrorKind::WouldBlock);
            if !buffer.is_empty() || !is_open {
                answers.push((connection, BASE64_STANDARD.encode(&buffer)));
            }
            is_open
        });
        (!answers.is_empty()).then(|| serde_json::json!(answers).to_string())
    }
}
