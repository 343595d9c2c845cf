//! Describing an MCP server, and starting it the same way under every host.

mod config;
mod entry;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub use self::config::McpConfig;
use crate::folders::{self, Folders};
use crate::{Error, Variables};

/// An MCP server for a host to connect to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct McpServer {
    /// Letters, digits, `_` and `-`. Hosts put it in front of each tool's name.
    pub name: String,
    /// How it is reached.
    pub transport: Transport,
    /// How Pi offers its tools: `codemode`, `deferred` or `direct`. No other host has a choice.
    pub exposure: Option<String>,
}

/// How an MCP server is reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transport {
    /// A child process.
    Stdio {
        /// The program and its arguments.
        command: Vec<String>,
        /// Its only variables, beside `PATH`, `LANG`, `SHELL` and a scratch `HOME` and `TMPDIR`.
        env: Variables,
        /// Where it starts.
        folder: PathBuf,
    },
    /// Streamable HTTP.
    Http {
        /// The endpoint.
        url: String,
        /// Headers for every request.
        headers: BTreeMap<String, String>,
    },
}

impl McpServer {
    /// Reads `[NAME=]COMMAND` or `[NAME=]URL`. A command is split as a shell would, expands
    /// nothing, and starts in `folder`. With no name, one is made from the program or the domain.
    ///
    /// # Errors
    /// When the command is empty or has an unclosed quote.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, Error> {
        let bad = |problem: &str| Error::BadServer { server: text.into(), problem: problem.into() };
        let (name, target) = match text.trim().split_once('=') {
            Some((name, target)) if is_name(name) => (Some(name), target.trim()),
            _ => (None, text.trim()),
        };
        if name.is_some_and(|name| name.contains('_') && name == name.to_uppercase()) {
            let problem =
                "this reads as the server's name, so set the variable apart from the command";
            return Err(Error::BadServer {
                server: format!("{}=…", name.unwrap_or_default()),
                problem: problem.into(),
            });
        }
        let transport = if target.starts_with("http://") || target.starts_with("https://") {
            Transport::Http { url: target.into(), headers: BTreeMap::new() }
        } else {
            let command = shlex::split(target).ok_or_else(|| bad("a quote is not closed"))?;
            if command.is_empty() {
                return Err(bad("it names no command"));
            }
            Transport::Stdio { command, env: Variables::new(), folder: folder.into() }
        };
        let name = name.map_or_else(|| transport.suggested_name(), str::to_owned);
        Ok(Self { name, transport, exposure: None })
    }

    /// A command that starts a stdio server in its own folder and with its own variables,
    /// whatever its parent would hand down, and that keeps its standard error for
    /// `error_output`. A server reached over HTTP has none.
    ///
    /// # Errors
    /// When the launcher cannot be written into the home folder.
    #[doc(hidden)]
    pub fn launcher(&self, folders: &Folders) -> Result<Option<Vec<String>>, Error> {
        let Transport::Stdio { command, env, folder } = &self.transport else { return Ok(None) };
        let quote = |word: &str| match shlex::try_quote(word) {
            Ok(quoted) => Ok(quoted.into_owned()),
            Err(error) => Err(self.bad(error.to_string())),
        };
        let log = self.file(folders, "log");
        let mut script = format!("exec 2>>{}\n", quote(&log.to_string_lossy())?);
        script += &format!("cd {} || exit\nunset OLDPWD\n", quote(&folder.to_string_lossy())?);
        // A file keeps the values out of the process list.
        for (name, value) in crate::launch::base_variables(folders).iter().chain(env) {
            script += &format!("export {}\n", quote(&format!("{name}={value}"))?);
        }
        let words: Result<Vec<_>, _> = command.iter().map(|word| quote(word)).collect();
        script += &format!("exec {}\n", words?.join(" "));

        let path = self.file(folders, "sh");
        folders::write(&path, &script)?;
        Ok(Some(["/usr/bin/env", "-i", "/bin/sh", &path.to_string_lossy()].map(Into::into).into()))
    }

    /// What a server started by `launcher` has written to standard error.
    #[doc(hidden)]
    pub fn error_output(&self, folders: &Folders) -> String {
        let output = fs::read(self.file(folders, "log")).unwrap_or_default();
        let launcher = format!("{}: ", self.file(folders, "sh").display());
        let output = String::from_utf8_lossy(&output);
        // The shell opens its own complaints with the launcher's path and a line number.
        let lines = output.split_inclusive('\n').map(|line| {
            let complaint = line.strip_prefix(&launcher).and_then(|rest| rest.split_once(": "));
            complaint.map_or(line, |(_, text)| text.trim_start_matches("exec: "))
        });
        lines.collect()
    }

    /// Tells servers of one name apart: the second `files` becomes `files2`.
    #[doc(hidden)]
    pub fn number_namesakes(servers: &mut [Self]) {
        let mut counts = BTreeMap::new();
        for server in servers {
            let count =
                counts.entry(server.namespace()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                server.name += &count.to_string();
            }
        }
    }

    /// Checks that every server has a name of its own that all hosts accept.
    ///
    /// # Errors
    /// Names the first server that has not.
    pub fn check_names(servers: &[Self]) -> Result<(), Error> {
        for (index, server) in servers.iter().enumerate() {
            if !is_name(&server.name) {
                return Err(server.bad("a name holds only letters, digits, `_` and `-`".into()));
            }
            if servers[..index].iter().any(|other| other.namespace() == server.namespace()) {
                let advice = "two servers have this name; write each as NAME=COMMAND or NAME=URL";
                return Err(server.bad(advice.into()));
            }
        }
        Ok(())
    }

    /// What Pi and Codex call the group of this server's tools.
    pub fn namespace(&self) -> String {
        format!("mcp__{}", self.name.replace('-', "_"))
    }

    fn file(&self, folders: &Folders, extension: &str) -> PathBuf {
        folders.home.join(".mcp-servers").join(format!("{}.{extension}", self.name))
    }

    fn bad(&self, problem: String) -> Error {
        Error::BadServer { server: self.name.clone(), problem }
    }
}

impl Transport {
    /// The last telling word of the program or the domain: `npx @acme/server-files` is `files`.
    fn suggested_name(&self) -> String {
        const RUNNERS: &[&str] = &[
            "npx", "bunx", "uvx", "pipx", "uv", "pnpm", "dlx", "run", "node", "bun", "deno",
            "python", "python3", "sh", "bash", "cargo", "go", "docker",
        ];
        const FILLER: &[&str] = &["mcp", "server", "www", "api", "index", "main", "localhost"];
        let domain = self.domain();
        let stem = match self {
            Self::Http { .. } => domain.as_deref().and_then(|name| Some(name.rsplit_once('.')?.0)),
            Self::Stdio { command, .. } => command
                .iter()
                .filter(|word| !word.starts_with('-'))
                .filter_map(|word| word.rsplit('/').next()?.split(['.', '@', ' ']).next())
                .find(|stem| !RUNNERS.contains(stem)),
        };
        let words = stem.unwrap_or_default().split(|c: char| !c.is_ascii_alphanumeric());
        let telling: Vec<_> = words
            .filter(|word| word.starts_with(char::is_alphabetic) && !FILLER.contains(word))
            .collect();
        if telling.is_empty() { "server".into() } else { telling.join("_") }
    }

    /// The host name in an HTTP server's URL.
    pub fn domain(&self) -> Option<String> {
        let Self::Http { url, .. } = self else { return None };
        url::Url::parse(url).ok()?.host_str().map(Into::into)
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && session_model::name_in_tools(text) == text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> McpServer {
        McpServer::parse(text, Path::new("/")).unwrap()
    }

    #[test]
    fn a_server_is_named_after_its_program_or_domain() {
        for (text, name) in [
            ("fs=mcp-server-filesystem .", "fs"),
            ("npx -y @modelcontextprotocol/server-filesystem@1.2 .", "filesystem"),
            ("uvx mcp-server-git --repository=.", "git"),
            ("python3 tools/issue_tracker.py", "issue_tracker"),
            ("node dist/index.js", "server"),
            ("https://mcp.example.com/mcp?key=value", "example"),
            ("http://127.0.0.1:8000/mcp", "server"),
        ] {
            assert_eq!(parse(text).name, name, "{text}");
        }
    }

    #[test]
    fn empty_commands_open_quotes_and_clashing_names_are_refused() {
        for text in ["", "name=", "run 'this", "API_KEY=secret run"] {
            assert!(McpServer::parse(text, Path::new("/")).is_err(), "{text}");
        }
        assert!(McpServer::check_names(&[parse("a-b=x"), parse("a_b=y")]).is_err());
    }

    #[cfg(unix)]
    #[test]
    fn the_launcher_gives_a_server_its_folder_and_only_its_variables() {
        let scratch = crate::Scratch::new().unwrap();
        let mut server = parse(r#"sh -c 'echo "$PWD $GIVEN$INHERITED"; echo oops >&2'"#);
        let Transport::Stdio { env, .. } = &mut server.transport else { panic!("a command") };
        env.insert("GIVEN".into(), "it's $HOME".into());

        let command = server.launcher(scratch.folders()).unwrap().unwrap();
        let mut child = std::process::Command::new(&command[0]);
        let output = child.args(&command[1..]).env("INHERITED", "leak").output().unwrap();

        assert_eq!(output.stdout, b"/ it's $HOME\n");
        assert_eq!(server.error_output(scratch.folders()), "oops\n");
    }
}
