//! Lists the tool calls in one log: `cargo run --example calls -- SESSION.jsonl`.
#![allow(clippy::print_stdout)]

use session_model::{EventKind, Roles};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("give the path of a session log")?;
    session_model::read_file(path, &Roles::new(), |event| {
        if let EventKind::Call(call) = event.kind {
            println!("line {}: {:?} ({:?})", event.origin.line, call.name, call.role);
        }
    })?;
    Ok(())
}
