//! Says what some logs cost: `cargo run --example dearest -- FOLDER`.
#![allow(clippy::print_stdout)]

fn main() -> Result<(), bill::Error> {
    let bill = bill::of(std::env::args_os().skip(1))?;
    let shown = |usd: Option<bill::Usd>| usd.map_or("unknown".into(), |usd| usd.to_string());
    println!("{} for {} requests", shown(bill.usd), bill.requests);
    for part in &bill.parts {
        println!("{:>10}  {}", shown(part.usd), part.name.id());
    }
    for tool in bill.tools.iter().take(5) {
        println!("{:>10}  {} calls of {}", shown(tool.figures.usd), tool.figures.calls, tool.name);
    }
    Ok(())
}
