//! Lists the tools of a saved request or `tools/list` reply, costliest first.
//!
//! `cargo run -p toolgauge-declaration-cost --example costliest < request.json`

use std::cmp::Reverse;
use std::io::{self, Write};

use declaration_cost::Inventory;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut tools = Inventory::read(io::stdin())?.measure().tools;
    tools.sort_by_key(|tool| Reverse(tool.cost.bytes));
    for tool in tools {
        writeln!(io::stdout(), "{:>7} tokens  {}", tool.cost.tokens.0, tool.name)?;
    }
    Ok(())
}
