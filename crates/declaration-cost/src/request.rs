//! Reading the system prompt and the tools out of a request to any provider.

use std::collections::HashSet;

use serde_json::Value;
use session_model::Host;

use crate::declaration::Declaration;
use crate::instructions::Given;
use crate::prompt::List;
use crate::{Error, Inventory, Origin, Source, instructions};

/// Whether `body` is a request to a model.
pub(crate) fn is_request(body: &Value) -> bool {
    body["messages"].is_array() && (body["model"].is_string() || body["tools"].is_array())
        || body["model"].is_string() && (body.get("input").is_some() || body["tools"].is_array())
}

/// `given` has the instructions of those MCP servers that could be asked.
pub(crate) fn read(body: &Value, given: &Given) -> Result<Inventory, Error> {
    let conversation = || list(&body["messages"]).chain(list(&body["input"]));

    let added = conversation().filter(|item| item["type"] == "additional_tools");
    let tools = list(&body["tools"]).chain(list(&body["functions"]));
    let mut declarations =
        Declaration::read_all(tools.chain(added.flat_map(|item| list(&item["tools"]))))?;

    let blocks = conversation().flat_map(|item| list(&item["content"]));
    let results = blocks.flat_map(|block| list(&block["content"]));
    let loaded: HashSet<_> = results.filter_map(|block| block["tool_name"].as_str()).collect();
    for declaration in &mut declarations {
        declaration.defer_loading &= !loaded.contains(declaration.name.as_str());
    }

    let mut prompt: Vec<_> = texts(&body["system"]).chain(texts(&body["instructions"])).collect();
    for item in conversation() {
        let is_prompt = item["role"] == "system" || item["role"] == "developer";
        prompt.extend(texts(&item["content"]).filter(|text| is_prompt || is_about_tools(text)));
    }

    let source = Source {
        host: sender(body, &prompt),
        model: body["model"].as_str().map(Into::into),
        ..Source::new(Origin::Request)
    };
    let prompt = prompt.into_iter().map(Into::into).collect();
    let mut inventory = Inventory::new(source, prompt, declarations);
    inventory.attribute_instructions(given);
    Ok(inventory)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Content is a string or a list of blocks.
fn texts(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(list(content).filter_map(|block| block["text"].as_str()))
}

/// For a model that takes no system messages, Claude Code sends these in the user's name.
fn is_about_tools(text: &str) -> bool {
    let opens_list = |line| List::opened_by(line) == Some(List::DeferredTools);
    instructions::is_reminder(text)
        || text.starts_with("<system-reminder>") && text.lines().any(opens_list)
}

fn sender(body: &Value, prompt: &[&str]) -> Option<Host> {
    let opening = prompt.first().and_then(|text| text.lines().next()).unwrap_or_default();
    if body["client_metadata"].get("x-codex-installation-id").is_some() {
        Some(Host::Codex)
    } else if opening.contains("cc_version=") {
        Some(Host::Claude)
    } else {
        opening.contains("inside pi,").then_some(Host::Pi)
    }
}
