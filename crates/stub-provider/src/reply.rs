//! One scripted response, in terms that fit every API.

use serde_json::Value;
use session_model::{Millis, Tokens, Usage};

/// A call that the scripted model makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    pub(crate) name: String,
    pub(crate) namespace: Option<String>,
    pub(crate) input: String,
    pub(crate) freeform: bool,
}

impl ToolCall {
    /// A call with JSON arguments.
    pub fn function(name: impl Into<String>, arguments: Value) -> Self {
        Self { name: name.into(), namespace: None, input: arguments.to_string(), freeform: false }
    }

    /// A call whose input is sent as it stands: a custom tool call in the Responses API, and
    /// arguments that need not parse in the others.
    pub fn freeform(name: impl Into<String>, input: impl Into<String>) -> Self {
        Self { name: name.into(), namespace: None, input: input.into(), freeform: true }
    }

    /// The tool that it calls.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Addresses the tool inside a namespace, which only the Responses API has.
    #[must_use]
    pub fn in_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = Some(namespace.into());
        self
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Block {
    Thinking(String),
    Text(String),
    Call(ToolCall),
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// A block, and the time from its first delta to its last.
    Block(Block, Millis),
    Pause(Millis),
    Stall,
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) status: u16,
    pub(crate) message: String,
}

/// What the provider does with one request. Steps happen in the order they are added.
#[derive(Clone, Debug)]
#[must_use]
pub struct Reply {
    pub(crate) steps: Vec<Step>,
    pub(crate) usage: Usage,
    pub(crate) failure: Option<Failure>,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) headers_after: Millis,
    pub(crate) is_cut_off: bool,
}

impl Default for Reply {
    fn default() -> Self {
        Self::new()
    }
}

impl Reply {
    /// A message with no content yet, which counts 100 tokens in and 10 out.
    pub fn new() -> Self {
        Self {
            steps: Vec::new(),
            usage: Usage { input: Tokens(100), output: Tokens(10), ..Usage::default() },
            failure: None,
            headers: Vec::new(),
            headers_after: Millis::ZERO,
            is_cut_off: false,
        }
    }

    /// An HTTP error in place of a message.
    pub fn error(status: u16, message: impl Into<String>) -> Self {
        Self { failure: Some(Failure { status, message: message.into() }), ..Self::new() }
    }

    /// Adds a block of thinking.
    pub fn thinking(self, text: impl Into<String>) -> Self {
        self.then(Step::Block(Block::Thinking(text.into()), Millis::ZERO))
    }

    /// Adds a block of text.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.then(Step::Block(Block::Text(text.into()), Millis::ZERO))
    }

    /// Adds a tool call.
    pub fn call(self, call: ToolCall) -> Self {
        self.then(Step::Block(Block::Call(call), Millis::ZERO))
    }

    /// Makes the latest block take `duration` from its first delta to its last.
    pub fn lasting(mut self, duration: Millis) -> Self {
        if let Some(Step::Block(_, lasts)) = self.steps.last_mut() {
            *lasts = duration;
        }
        self
    }

    /// Sends nothing for a while. Before the first block, this is the wait for the first token.
    pub fn pause(self, duration: Millis) -> Self {
        self.then(Step::Pause(duration))
    }

    /// Sends nothing more, and keeps the connection open.
    pub fn stall(self) -> Self {
        self.then(Step::Stall)
    }

    /// Ends the message as one that reached the limit on output.
    pub fn cut_off(self) -> Self {
        Self { is_cut_off: true, ..self }
    }

    /// Sets the tokens that the response reports.
    pub fn usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Adds a response header, such as `retry-after`.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Holds back the status line and headers, and so everything after them.
    pub fn headers_after(self, delay: Millis) -> Self {
        Self { headers_after: delay, ..self }
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.steps.iter().filter_map(|step| match step {
            Step::Block(Block::Call(call), _) => Some(call),
            _ => None,
        })
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}
