//! What can go wrong with a host.

use std::io;
use std::path::{Path, PathBuf};

use session_model::Host;

use crate::process::ProcessError;
use crate::{Folders, McpServer, Profile};

/// Why a host could not be found, configured or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Only this host's logs can be read.
    #[error("{0} cannot be launched; the hosts that can are {ids}", ids = launchable())]
    NotLaunchable(Host),
    /// The host's program is not there.
    #[error("cannot find {host} (`{}`); install it with `npm install -g {package}`", program.display())]
    NotInstalled {
        /// The host.
        host: Host,
        /// What was looked for.
        program: PathBuf,
        /// The npm package that holds it.
        package: &'static str,
    },
    /// The setup asks for something that the host cannot do.
    #[error("{host} {problem}")]
    Unsupported {
        /// The host.
        host: Host,
        /// The rest of the sentence.
        problem: String,
    },
    /// An MCP server is not described in a usable way.
    #[error("cannot use the MCP server `{server}`: {problem}")]
    BadServer {
        /// Its name, or the text that should have described it.
        server: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A file does not list MCP servers in a usable way.
    #[error("{}{}: {problem}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    BadMcpConfig {
        /// The file.
        path: PathBuf,
        /// The line, if the fault is on one.
        line: Option<usize>,
        /// What is wrong.
        problem: String,
    },
    /// A program, or something that it loads, did not do its job.
    #[error("{what}{}", quoted(output))]
    Failed {
        /// What happened.
        what: String,
        /// The end of its own error text.
        output: String,
    },
    /// A host went on without one of its MCP servers.
    #[error("{host} got no tools from the MCP server `{server}`{}", quoted(output))]
    ServerMissing {
        /// The host.
        host: Host,
        /// The server's name.
        server: String,
        /// The end of the server's own error text.
        output: String,
    },
    /// The caller stopped the work.
    #[error("interrupted")]
    Cancelled,
    /// A program could not be started.
    #[error(transparent)]
    Process(#[from] ProcessError),
    /// The operating system refused something.
    #[error("cannot {action} {}", path.display())]
    Io {
        /// What was being attempted.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
}

impl Error {
    /// A failure that quotes the last lines of `output`.
    #[doc(hidden)]
    pub fn failed(what: impl Into<String>, output: &str) -> Self {
        Self::Failed { what: what.into(), output: tail(output) }
    }

    pub(crate) fn server_missing(host: Host, server: &McpServer, folders: &Folders) -> Self {
        let output = tail(&server.error_output(folders));
        Self::ServerMissing { host, server: server.name.clone(), output }
    }

    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}

fn launchable() -> String {
    Profile::all().map(|profile| profile.host.id()).collect::<Vec<_>>().join(", ")
}

fn tail(output: &str) -> String {
    const LINES: usize = 20;
    const CHARS_A_LINE: usize = 400;
    let mut lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    // Hosts start a failing server more than once.
    lines.dedup();
    let last = lines[lines.len().saturating_sub(LINES)..].iter();
    let last: Vec<String> = last.map(|line| line.chars().take(CHARS_A_LINE).collect()).collect();
    last.join("\n")
}

fn quoted(output: &str) -> String {
    if output.is_empty() { String::new() } else { format!(":\n  {}", output.replace('\n', "\n  ")) }
}
