//! A configured host, ready to start.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::process::{Confinement, Process};
use crate::{Folders, Variables};

/// Everything needed to start a host on one prompt. Its configuration files are already written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The host's program.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<OsString>,
    /// Its whole environment.
    pub env: Variables,
    /// Its working folder.
    pub workspace: PathBuf,
    /// The folder under which it will write session files, its subagents' included.
    pub sessions: PathBuf,
    /// The real path of the user's sign-in file, which it may rewrite.
    pub sign_in: Option<PathBuf>,
    /// What confines it.
    pub confinement: Option<Confinement>,
}

/// Which of a host's logs tell what a run did and cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Logging {
    /// Whether its standard output holds every call.
    pub stream: bool,
    /// Whether its session files hold anything that the stream lacks.
    pub sessions: bool,
    /// How the names of those files end.
    pub session_endings: &'static [&'static str],
    /// Whether each response comes with its cost.
    pub cost: bool,
}

impl Launch {
    /// The process to run. Give it no input: every host would add that to the prompt.
    pub fn process(&self) -> Process {
        Process::new(&self.program)
            .args(&self.args)
            .envs(&self.env)
            .current_dir(&self.workspace)
            .confine(self.confinement.clone())
    }

    pub(crate) fn args<S: Into<OsString>>(&mut self, args: impl IntoIterator<Item = S>) {
        self.args.extend(args.into_iter().map(Into::into));
    }

    /// Adds `flag` once for each value.
    pub(crate) fn option<S: Into<OsString>>(
        &mut self,
        flag: &str,
        values: impl IntoIterator<Item = S>,
    ) {
        for value in values {
            self.args.extend([flag.into(), value.into()]);
        }
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<String>) {
        self.env.insert(name.into(), value.into());
    }
}

/// The variables that every host and server starts from.
pub(crate) fn base_variables(folders: &Folders) -> Variables {
    let mut variables = inherited(&["PATH", "LANG", "SystemRoot"]);
    variables.insert("HOME".into(), folders.home.to_string_lossy().into());
    variables.insert("TMPDIR".into(), folders.temp.to_string_lossy().into());
    // Hosts name the shell in their prompt, so the user's own choice would move the figures.
    if Path::new("/bin/bash").exists() {
        variables.insert("SHELL".into(), "/bin/bash".into());
    }
    variables
}

/// The caller's variables that say how to reach the network.
pub(crate) fn network_variables() -> Variables {
    inherited(&[
        "HTTPS_PROXY",
        "https_proxy",
        "HTTP_PROXY",
        "http_proxy",
        "NO_PROXY",
        "no_proxy",
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
        "NODE_EXTRA_CA_CERTS",
    ])
}

fn inherited(names: &[&str]) -> Variables {
    names.iter().filter_map(|&name| Some((name.into(), env::var(name).ok()?))).collect()
}
