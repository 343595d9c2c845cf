//! Prints the first request that the `pi` on `PATH` sends, with any extensions named.
//!
//! `cargo run -p toolgauge-agent-host --example first_request -- [EXTENSION]...`

use std::io::{self, Write};

use agent_host::{Agent, Scope, Setup, WaitLimit};
use session_model::Host;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let extensions = std::env::args_os().skip(1).map(std::path::absolute);
    let setup = Setup { extensions: extensions.collect::<Result<_, _>>()?, ..Setup::default() };
    let capture =
        Agent::find(Host::Pi)?.capture(&setup, Scope::AsConfigured, &WaitLimit::default())?;
    Ok(writeln!(io::stdout(), "{:#}", capture.request)?)
}
