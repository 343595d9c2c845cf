//! Scores a folder of logs: `cargo run --example score -- FOLDER`.
#![allow(clippy::print_stdout)]

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let summary = confusion::score(std::env::args_os().skip(1))?;
    for tool in &summary.tools {
        let errors = tool.errors.map_or("unknown".to_owned(), |errors| errors.to_string());
        println!("{} {:?}: {} calls, {errors} errors", tool.host, tool.name, tool.calls);
    }
    Ok(())
}
