//! Why nothing could be measured.

/// Why declarations or a baseline could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input could not be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The input is past the limit on size.
    #[error("it is larger than the limit of {} MiB", crate::input::LARGEST_MIB)]
    TooLarge,
    /// The input is a session log without declarations.
    #[error(
        "it is a session log that records no tools; newer Pi and Claude Code logs do, and Codex's for most models"
    )]
    NothingRecorded,
    /// The text is not JSON.
    #[error("it is not valid JSON ({0}); {SHAPES}")]
    NotJson(serde_json::Error),
    /// The JSON is neither a request nor a list of tools.
    #[error("it is in no known shape; {SHAPES}")]
    UnknownShape,
    /// The JSON is a server's error, where its reply should be.
    #[error("it holds an error in place of a list of tools: {0}")]
    ErrorReply(String),
    /// An entry in a list of tools is no tool.
    #[error("tool {0} in its list has neither a name nor a type; {SHAPES}")]
    NamelessTool(usize),
    /// The JSON is not an earlier measurement.
    #[error("it is not the output of `tool-cost --declarations --json`: {0}")]
    NotABaseline(String),
    /// A group names a tool that was not measured.
    #[error("no tool is called `{name}`; there are: {}", known.join(", "))]
    UnknownTool {
        /// The name asked for.
        name: String,
        /// The names there are.
        known: Vec<String>,
    },
    /// A selection names an MCP server that was not measured.
    #[error("no MCP server is called `{name}`; {}", match known.join(", ") {
        none if none.is_empty() => "the measured tools belong to none".into(),
        names => format!("there are: {names}"),
    })]
    UnknownServer {
        /// The name asked for.
        name: String,
        /// The names there are.
        known: Vec<String>,
    },
    /// A baseline is of other hosts than the one measured.
    #[error(
        "the baseline has no measurement {}; save one with the same --host",
        .0.map_or("without a host".into(), |host| format!("of {host}"))
    )]
    HostNotInBaseline(Option<session_model::Host>),
    /// The text is no limit on growth.
    #[error("write a number of tokens, such as 50, or a percentage, such as 5%")]
    BadGrowthLimit,
    /// A host or an MCP server failed.
    #[cfg(any(feature = "live", feature = "mcp"))]
    #[error(transparent)]
    Host(#[from] agent_host::Error),
}

const SHAPES: &str = "the shapes that are read are a request to Anthropic Messages, OpenAI Chat \
    Completions or OpenAI Responses, an MCP `tools/list` reply, a JSON array of tools, and a \
    session log that records its tools";
