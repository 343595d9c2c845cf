//! Prints what to change, given logs: `cargo run --example what_to_change -- FOLDER`.
#![allow(clippy::print_stdout)]

fn main() -> Result<(), advice::Error> {
    for finding in advice::of(std::env::args_os().skip(1))?.leading() {
        let cost = finding.usd.map_or("unknown".into(), |usd| usd.to_string());
        println!("{cost}: {}\n  {}", finding.summary, finding.remedy);
    }
    Ok(())
}
