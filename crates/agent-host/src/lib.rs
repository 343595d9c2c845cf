//! Configures, launches, watches and stops coding-agent CLIs: Pi, Claude Code and Codex.
//!
//! A [`Profile`] holds all that differs among hosts, and an [`Agent`] is an installed one.
//! A [`Setup`] says, in terms that fit every host, which
//! model, extensions, [`McpServer`]s and tools it gets. The host lives in [`Folders`] of its own,
//! so the user's settings and keys stay out.
//!
//! - [`Agent::capture`] runs it against a stub provider and gives the first request it sends.
//! - [`Agent::prepare`] gives the [`Launch`] of a whole run against any [`Provider`], [`process`]
//!   supervises it, and a [`Stream`] follows its output.
//! - [`Agent::elsewhere`] is one in another [`Place`], such as a container.
//! - [`Agent::tool_call`] spells a scripted model's [`Action`] as the host's own tool call.
//!
//! ```no_run
//! use agent_host::{Agent, Host, WaitLimit, Scope, Setup};
//!
//! let setup = Setup { extensions: vec!["/src/my-tools/index.ts".into()], ..Setup::default() };
//! let pi = Agent::find(Host::Pi)?;
//! let capture = pi.capture(&setup, Scope::AsConfigured, &WaitLimit::default())?;
//! println!("{}", capture.request["tools"]);
//! # Ok::<(), agent_host::Error>(())
//! ```

mod action;
mod agent;
mod capture;
mod describe;
mod error;
mod folders;
mod hosts;
mod launch;
mod mcp;
mod place;
pub mod process;
mod profile;
mod setup;
mod stream;

pub use action::Action;
pub use agent::Agent;
pub use capture::{Capture, RegisteredTool, Scope, WaitLimit};
pub use error::Error;
pub use folders::{Folders, Scratch};
pub use launch::{Launch, Logging};
pub use mcp::{McpConfig, McpServer, Transport};
pub use place::Place;
pub use profile::{Profile, Tools};
pub use session_model::{Host, Timestamp, Usage};
pub use setup::{Provider, Setup, ToolChoice, Variables};
pub use stream::{ModelTotal, Stream, StreamState};
