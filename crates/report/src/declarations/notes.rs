//! How to read a measurement's figures.

use declaration_cost::{Caveat, Family, Measurement};

use crate::Cell;

pub(super) fn about(measurement: &Measurement) -> impl Iterator<Item = String> {
    let caveats = measurement.caveats.iter().filter_map(|&caveat| explain(caveat));
    [tokens(measurement), price(measurement)].into_iter().chain(caveats.map(Into::into))
}

fn tokens(measurement: &Measurement) -> String {
    match (&measurement.source.model, measurement.family) {
        (None, _) => {
            "Tokens are counted with OpenAI's o200k tokenizer. Current Claude models count \
                      nearly twice as many."
                .into()
        }
        (Some(model), Family::O200k) => format!(
            "Tokens for {model} are counted with OpenAI's o200k tokenizer. A provider rewrites \
             tools in its own way, so its count may differ a little."
        ),
        (Some(model), _) => format!(
            "Tokens for {model} are estimated. For English text, the estimate is usually within 10%."
        ),
    }
}

fn price(measurement: &Measurement) -> String {
    match (&measurement.source.model, measurement.price) {
        (None, _) => "Name a model with --model to get its tokens and its prices.".into(),
        (Some(model), None) => format!(
            "No price is known for {model}. Name another model with --model, or give a price with --prices."
        ),
        (Some(model), Some(price)) => format!(
            "Prices assume that the tools are read from the prompt cache. {model} charges {} for a \
             million such tokens. With no cache it charges {}.",
            Cell::from(price.cached),
            Cell::from(price.uncached),
        ),
    }
}

fn explain(caveat: Caveat) -> Option<&'static str> {
    Some(match caveat {
        Caveat::GuidelinesUnattributed => {
            "Pi's prompt does not say which tool each of its rules is for. So the rules count as \
             shared here. Run Pi itself, with --host pi, to charge them to their tools."
        }
        Caveat::PartOfPrompt => {
            "This host's logs leave out some or all of the system prompt. So the shared prompt and \
             the total are too low."
        }
        Caveat::LoadedAsListed => {
            "Codex cannot be made to send its deferred tools. So their loaded sizes come from the \
             server's own list. Codex rewords that list a little."
        }
        Caveat::ReachedIndirectly => {
            "Pi adds its codemode or tool_search tool only to reach deferred MCP tools. The \
             servers' figures leave that tool out. --mcp-exposure direct shows the cost without it."
        }
        Caveat::CustomProvider => {
            "Codex sends more web tools when it talks to OpenAI itself. Those are missing here."
        }
        _ => return None,
    })
}
