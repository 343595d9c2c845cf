//! What a host sent.

use serde_json::Value;
use session_model::Timestamp;

/// A provider's wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Api {
    /// Anthropic Messages, at `…/messages`.
    Messages,
    /// OpenAI Chat Completions, at `…/chat/completions`.
    ChatCompletions,
    /// OpenAI Responses, at `…/responses`.
    Responses,
    /// Gemini, at `…/models/MODEL:streamGenerateContent` or `:generateContent`.
    Gemini,
}

impl Api {
    pub(crate) fn at(path: &str) -> Option<Self> {
        match path.rsplit(['/', ':']).next()? {
            "messages" => Some(Self::Messages),
            "completions" => Some(Self::ChatCompletions),
            "responses" => Some(Self::Responses),
            "streamGenerateContent" | "generateContent" => Some(Self::Gemini),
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
    /// The path of its URL.
    pub path: String,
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
        let in_path = || Some(self.path.rsplit('/').next()?.split_once(':')?.0);
        self.body["model"].as_str().or_else(in_path)
    }

    /// Whether it declares a tool called `name`, in any namespace.
    pub fn declares(&self, name: &str) -> bool {
        fn holds(parent: &Value, name: &str) -> bool {
            let lists = ["tools", "functionDeclarations"].map(|key| parent[key].as_array());
            lists.into_iter().flatten().flatten().any(|tool| {
                tool["name"] == name || tool["function"]["name"] == name || holds(tool, name)
            })
        }
        let mut items = self.body["input"].as_array().into_iter().flatten();
        holds(&self.body, name) || items.any(|item| holds(item, name))
    }

    /// How many model responses the conversation already holds. A retry has the same turn.
    pub fn turn(&self) -> usize {
        let items =
            ["messages", "input", "contents"].iter().find_map(|key| self.body[key].as_array());
        // The Responses API spreads one response over several adjacent items.
        let runs = items.map_or(&[][..], Vec::as_slice).chunk_by(|a, b| by_model(a) == by_model(b));
        runs.filter(|run| run.iter().any(by_model)).count()
    }
}

fn by_model(item: &Value) -> bool {
    let kind = item["type"].as_str().unwrap_or_default();
    matches!(item["role"].as_str(), Some("assistant" | "model"))
        || kind == "reasoning"
        || kind.ends_with("_call")
}
