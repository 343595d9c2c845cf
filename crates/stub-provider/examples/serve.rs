//! Serves a model that always says hello, until Enter is pressed, then lists what it was sent.
//!
//! `cargo run -p toolgauge-stub-provider --example serve`

use std::io::{self, Write};

use stub_provider::{Reply, Script, StubProvider};

fn main() -> io::Result<()> {
    let stub = StubProvider::start(Script::always(Reply::new().text("Hello.")))?;
    let mut out = io::stdout();
    writeln!(out, "Listening at {}. Press Enter to stop.", stub.url())?;
    io::stdin().read_line(&mut String::new())?;
    for request in stub.requests() {
        writeln!(out, "{}", request.body)?;
    }
    Ok(())
}
