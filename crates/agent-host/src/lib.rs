//! Configures, launches, watches and stops coding-agent CLIs: Pi, Claude Code and Codex.
//!
//! An [`Agent`] is an installed host. A [`Setup`] says, in terms that fit every host, which
//! model, extensions, [`McpServer`]s and tools it gets. The host lives in [`Folders`] of its own,
//! so the user's settings and keys stay out.
//!
//! - [`Agent::capture`] runs it against a stub provider and gives the first request it sends.
//! - [`Agent::prepare`] gives the [`Launch`] of a whole run against any [`Provider`], [`process`]
//!   supervises it, and [`Agent::ending`] judges its output.
//! - [`Agent::tool_call`] spells a scripted model's [`Action`] as the host's own tool call.
//!
//! ```no_run
//! use agent_host::{Agent, Patience, Scope, Setup};
//! use session_model::Host;
//!
//! let setup = Setup { extensions: vec!["/src/my-tools/index.ts".into()], ..Setup::default() };
//! let pi = Agent::find(Host::Pi)?;
//! let capture = pi.capture(&setup, Scope::AsConfigured, &Patience::default())?;
//! println!("{}", capture.request["tools"]);
//! # Ok::<(), agent_host::Error>(())
//! ```

mod action;
mod agent;
mod capture;
mod error;
mod folders;
mod hosts;
mod launch;
mod mcp;
pub mod process;
mod setup;

pub use action::{Action, Ending, ModelTotal};
pub use agent::Agent;
pub use capture::{Capture, Patience, RegisteredTool, Scope};
pub use error::Error;
pub use folders::{Folders, Scratch};
pub use launch::{Launch, Logs};
pub use mcp::{McpServer, Transport};
pub use setup::{Access, Provider, Setup, ToolChoice, Variables};
