//! The one table of what differs among the hosts that can be launched.

use std::env;
use std::path::PathBuf;

use session_model::Host;

use crate::hosts::{Driver, PROFILES};
use crate::{Error, Logging};

/// How a host is launched and understood. It needs no installed copy.
#[derive(Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The host.
    pub host: Host,
    /// Its npm package.
    pub package: &'static str,
    /// The version that this crate is tested against.
    pub tested_version: &'static str,
    /// A model, as its `--model` takes one.
    pub example_model: &'static str,
    /// Whether it takes a family's name, such as `sonnet`, for that family's newest model.
    pub takes_family_names: bool,
    /// Which of its logs tell what a run did and cost.
    pub logging: Logging,
    /// What it looks for in every folder above its workspace.
    pub context_names: &'static [&'static str],
    /// The files in the user's home folder that it keeps outside [`Self::users_folder`].
    pub home_files: &'static [&'static str],
    /// How it can be given tools, and how it declares them.
    pub tools: Tools,
    /// The configuration folder, under the home folder, and the variable that moves it.
    pub(crate) folder: &'static str,
    pub(crate) folder_variable: &'static str,
    /// The user's instruction file in that folder.
    pub(crate) instructions: &'static str,
    /// Where session files go, under the configuration folder.
    pub(crate) sessions: &'static str,
    /// The sign-in file in that folder, if the host rewrites it in place, through a link.
    pub(crate) sign_in: Option<&'static str>,
    pub(crate) driver: &'static dyn Driver,
}

/// How a host can be given tools, and how it declares them.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tools {
    /// Whether it loads extensions or plugins.
    pub loads_extensions: bool,
    /// Whether its own tools can be given other descriptions.
    pub takes_descriptions: bool,
    /// The name that marks a folder as one, beside a language's own manifest.
    pub extension_marker: Option<&'static str>,
    /// What it loads, by name, from a folder that is given as one.
    pub extension_parts: &'static [&'static str],
    /// The ways in which it can offer an MCP server's tools, the plainest first; none if it gives
    /// no choice.
    pub exposures: &'static [&'static str],
    /// Its search tools, which are off by default: the one for text first.
    pub search: &'static [&'static str],
    /// The tools that an experiment may try to do without.
    pub dispensable: &'static [&'static str],
    /// Whether a provider other than its own gets other declarations.
    pub depend_on_provider: bool,
    /// Whether it names a deferred MCP server, and not that server's tools.
    pub defers_whole_servers: bool,
    /// Whether it refuses to exclude a tool that it does not have.
    pub checks_exclusions: bool,
}

impl Profile {
    /// The host to launch when none is named.
    pub const DEFAULT: &'static Self = PROFILES[0];

    /// The hosts that can be launched.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        PROFILES.into_iter()
    }

    /// The profile of `host`.
    ///
    /// # Errors
    /// When only its logs can be read.
    pub fn of(host: Host) -> Result<&'static Self, Error> {
        Self::all().find(|profile| profile.host == host).ok_or(Error::NotLaunchable(host))
    }

    /// The user's own sign-in file, for [`Provider::Real`](crate::Provider::Real), if there is one
    /// and the host can share it through a link. Otherwise a run needs a key.
    pub fn sign_in_file(&self) -> Option<PathBuf> {
        Some(self.users_folder()?.join(self.sign_in?)).filter(|file| file.is_file())
    }

    /// The user's own configuration folder.
    pub fn users_folder(&self) -> Option<PathBuf> {
        let chosen = env::var_os(self.folder_variable).filter(|folder| !folder.is_empty());
        chosen.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(self.folder)))
    }

    /// The variables from which the host reads a key for `model`.
    pub fn key_variables(&self, model: Option<&str>) -> Vec<String> {
        self.driver.key_variables(model)
    }

    /// The variables that say where and how `model` is reached, which are no use without a key.
    pub fn provider_variables(&self, model: Option<&str>) -> &'static [&'static str] {
        self.driver.provider_variables(model)
    }

    pub(crate) fn unsupported(&self, problem: String) -> Error {
        Error::Unsupported { host: self.host, problem }
    }

    /// Refuses a thinking level that the host would only warn of, and then run without.
    pub(crate) fn check_thinking(&self, level: Option<&str>, known: &[&str]) -> Result<(), Error> {
        match level.filter(|level| !known.contains(level)) {
            Some(level) => Err(self.unsupported(format!(
                "has no thinking level `{level}`, only {}",
                known.join(", ")
            ))),
            None => Ok(()),
        }
    }
}
