//! A scripted loopback model provider that records what it is sent.
//!
//! Point a coding agent at a [`StubProvider`] and it runs offline, at no cost, against a model
//! whose every move is known. The stub streams Anthropic Messages, OpenAI Chat Completions,
//! OpenAI Responses and Gemini; the path of each [`Request`] says which [`Api`] it gets.
//!
//! A [`Script`] chooses each [`Reply`]: thinking, text and tool calls, with pauses between them
//! and a usage figure, or else an HTTP error or a stall. Afterwards the provider tells what it
//! [`Served`].
//!
//! ```
//! use session_model::Millis;
//! use stub_provider::{Reply, Script, StubProvider, ToolCall};
//!
//! let listing = ToolCall::function("bash", serde_json::json!({"command": "ls"}));
//! let stub = StubProvider::start(Script::by_turn([
//!     Reply::new().pause(Millis(20)).thinking("Look first.").call(listing),
//!     Reply::new().text("Done."),
//! ]))?;
//!
//! assert!(stub.url().starts_with("http://127.0.0.1:"));
//! assert!(stub.requests().is_empty());
//! # Ok::<(), std::io::Error>(())
//! ```

mod reply;
mod request;
mod script;
mod served;
mod server;
mod wire;

pub use reply::{Reply, ToolCall};
pub use request::{Api, Request};
pub use script::Script;
pub use served::Served;
pub use server::StubProvider;
