//! What a host sent.

use serde_json::Value;
use session_model::Timestamp;

/// A provider's wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Anthropic Messages, at `…/messages`.
    Messages,
    /// OpenAI Chat Completions, at `…/chat/completions`.
    ChatCompletions,
    /// OpenAI Responses, at `…/responses`.
    Responses,
}

impl Api {
    pub(crate) fn at(path: &str) -> Option<Self> {
        match path.rsplit('/').next()? {
            "messages" => Some(Self::Messages),
            "completions" => Some(Self::ChatCompletions),
            "responses" => Some(Self::Responses),
            _ => None,
        }
    }
}

/// One request for a model response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// How many requests came before it.
    pub index: usize,
    /// When its body had arrived.
    pub received: Timestamp,
    /// The format it is in.
    pub api: Api,
    /// Its headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// Its body, with keys in the order received.
    pub body: Value,
}

impl Request {
    /// The value of the first header called `name`, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// The model asked for.
    pub fn model(&self) -> Option<&str> {
        self.body["model"].as_str()
    }

    /// Whether it declares a tool called `name`, in any namespace.
    pub fn declares(&self, name: &str) -> bool {
        fn holds(parent: &Value, name: &str) -> bool {
            let mut tools = parent["tools"].as_array().into_iter().flatten();
            tools.any(|tool| {
                tool["name"] == name || tool["function"]["name"] == name || holds(tool, name)
            })
        }
        let mut items = self.body["input"].as_array().into_iter().flatten();
        holds(&self.body, name) || items.any(|item| holds(item, name))
    }

    /// How many model responses the conversation already holds. A retry has the same turn.
    pub fn turn(&self) -> usize {
        let items = self.body["messages"].as_array().or(self.body["input"].as_array());
        // The Responses API spreads one response over several adjacent items.
        let runs = items.map_or(&[][..], Vec::as_slice).chunk_by(|a, b| by_model(a) == by_model(b));
        runs.filter(|run| run.iter().any(by_model)).count()
    }
}

fn by_model(item: &Value) -> bool {
    let kind = item["type"].as_str().unwrap_or_default();
    item["role"] == "assistant" || kind == "reasoning" || kind.ends_with("_call")
}
