//! One interface to every host.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use session_model::Host;
use stub_provider::{Request, ToolCall};

use crate::hosts::{self, Driver, Run};
use crate::{
    Action, Ending, Error, Folders, Launch, Logs, McpServer, ModelTotal, Patience, Provider,
    Scratch, Setup, launch,
};

/// An installed host.
#[derive(Clone, Debug)]
pub struct Agent {
    pub(crate) driver: &'static dyn Driver,
    program: PathBuf,
}

impl Agent {
    /// Finds the host on `PATH`.
    ///
    /// # Errors
    /// When it is not there; the message says how to install it.
    pub fn find(host: Host) -> Result<Self, Error> {
        Self::at(host, Path::new(host.id()))
    }

    /// Uses `program`, a path or a name on `PATH`, as the host.
    ///
    /// # Errors
    /// When there is no such program.
    pub fn at(host: Host, program: &Path) -> Result<Self, Error> {
        let driver = hosts::driver(host)?;
        let package = driver.facts().package;
        let found = which::which(program).ok().and_then(|path| std::path::absolute(path).ok());
        let missing = || Error::NotInstalled { host, program: program.into(), package };
        Ok(Self { driver, program: found.ok_or_else(missing)? })
    }

    /// Uses one version of the host, which npm installs under `cache` the first time.
    ///
    /// # Errors
    /// When `version` is not an exact version, or npm is missing or fails.
    pub fn pinned(host: Host, version: &str, cache: &Path) -> Result<Self, Error> {
        let package = hosts::driver(host)?.facts().package;
        let exact = version.starts_with(|c: char| c.is_ascii_digit())
            && version.split('.').count() >= 3
            && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c));
        if !exact {
            let problem = format!("cannot be pinned to `{version}`: give a version such as 1.2.3");
            return Err(Error::Unsupported { host, problem });
        }
        let folder = cache.join(format!("{}-{version}", host.id()));
        if !folder.exists() {
            install(&format!("{package}@{version}"), cache, &folder)?;
        }
        Self::at(host, &folder.join("node_modules/.bin").join(host.id()))
    }

    /// The version of `host` that this crate is tested against, if it can launch that host.
    pub fn tested_version(host: Host) -> Option<&'static str> {
        Some(hosts::driver(host).ok()?.facts().tested_version)
    }

    /// Which host this is.
    pub fn host(&self) -> Host {
        self.driver.facts().host
    }

    /// Its program, by absolute path. Links are not resolved.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Whether the host confines the model's commands itself, by means that Landlock forbids.
    pub fn has_own_sandbox(&self) -> bool {
        self.driver.facts().own_sandbox
    }

    /// Which of its logs tell what a run did and cost.
    pub fn logs(&self) -> Logs {
        self.driver.facts().logs
    }

    /// Its built-in tools that cannot work here, each with the program that it lacks.
    pub fn missing_programs(&self) -> Vec<(&'static str, &'static str)> {
        self.driver.missing_programs()
    }

    /// Asks the host for its version.
    ///
    /// # Errors
    /// When it does not start or gives none.
    pub fn version(&self) -> Result<String, Error> {
        let scratch = Scratch::new()?;
        let mut launch = self.bare_launch(scratch.folders());
        launch.args(["--version"]);
        let output = launch.process().timeout(Patience::default().timeout).run()?;
        let version =
            output.stdout.split_whitespace().find(|word| word.starts_with(char::is_numeric));
        version.filter(|_| output.ending.is_success()).map(str::to_owned).ok_or_else(|| {
            let what = format!("`{} --version` gave no version", self.program.display());
            Error::failed(what, &output.stderr)
        })
    }

    /// The user's own sign-in file, for [`Provider::Real`], if there is one and the host can
    /// share it through a link. Otherwise a run needs one of [`Self::key_variables`].
    pub fn sign_in_file(&self) -> Option<PathBuf> {
        let facts = self.driver.facts();
        Some(facts.users_folder()?.join(facts.sign_in?)).filter(|file| file.is_file())
    }

    /// The variables from which the host reads a key for `model`.
    pub fn key_variables(&self, model: Option<&str>) -> Vec<String> {
        self.driver.key_variables(model)
    }

    /// Writes the host's configuration into a fresh `folders.home`, and says how to run `prompt`.
    ///
    /// # Errors
    /// When the host cannot do what `setup` asks, or a file cannot be written.
    pub fn prepare(
        &self,
        setup: &Setup,
        provider: &Provider,
        folders: &Folders,
        prompt: &str,
    ) -> Result<Launch, Error> {
        McpServer::check_names(&setup.mcp_servers)?;
        let facts = self.driver.facts();
        let mut launch = self.bare_launch(folders);
        if let Provider::Real { .. } = provider {
            launch.env.extend(launch::network_variables());
        }
        launch.env.extend(setup.env.clone());

        // Pinned, so that a variable of the setup cannot lead the host to the user's own folder.
        let config = folders.home.join(facts.folder);
        launch.set(facts.folder_variable, config.to_string_lossy());
        self.driver.configure(&Run { setup, provider, folders, config: &config }, &mut launch)?;

        if let Provider::Real { sign_in: Some(file) } = provider {
            let name = facts.sign_in.ok_or_else(|| {
                let keys = self.key_variables(setup.model.as_deref()).join(" or ");
                self.driver.unsupported(format!("cannot share a sign-in file; set {keys}"))
            })?;
            launch.sign_in = Some(crate::folders::link(file, &config.join(name))?);
        }
        launch.args(&setup.args);
        // Without the `--`, a list option would swallow the prompt.
        launch.args(["--", &self.driver.literal(prompt)]);
        Ok(launch)
    }

    /// Judges a run by the lines of its standard output.
    pub fn ending<'a>(&self, lines: impl IntoIterator<Item = &'a str>) -> Ending {
        lines
            .into_iter()
            .filter_map(|line| self.ending_at(line))
            .last()
            .unwrap_or(Ending::Unfinished)
    }

    /// How a run would end if its output stopped at `line`; `None` if the line changes nothing.
    pub fn ending_at(&self, line: &str) -> Option<Ending> {
        self.driver.ending(&serde_json::from_str(line).ok()?)
    }

    /// The totals of the whole run, if `line` gives them. Only Claude Code's last line does.
    pub fn totals_at(&self, line: &str) -> Option<Vec<ModelTotal>> {
        self.driver.totals(&serde_json::from_str(line).ok()?)
    }

    /// The host's own call for `action`, in answer to `request`, whose tools decide its form.
    pub fn tool_call(&self, action: &Action, request: &Request, workspace: &Path) -> ToolCall {
        self.driver.tool_call(action, request, workspace)
    }

    fn bare_launch(&self, folders: &Folders) -> Launch {
        let facts = self.driver.facts();
        Launch {
            program: self.program.clone(),
            args: Vec::new(),
            env: launch::base_variables(folders),
            workspace: folders.workspace.clone(),
            sessions: folders.home.join(facts.folder).join(facts.sessions),
            sign_in: None,
        }
    }
}

/// Installs beside `folder` and renames, so that a folder which exists is complete.
fn install(package: &str, cache: &Path, folder: &Path) -> Result<(), Error> {
    fs::create_dir_all(cache).map_err(Error::io("create", cache))?;
    let partial = tempfile::tempdir_in(cache).map_err(Error::io("write in", cache))?;
    let output = Command::new("npm")
        .args(["install", "--no-audit", "--no-fund", "--loglevel=error", package, "--prefix"])
        .arg(partial.path())
        .stdin(Stdio::null())
        .output()
        .map_err(Error::io("install a pinned host with", Path::new("npm")))?;
    if !output.status.success() {
        let what = format!("npm could not install {package}");
        return Err(Error::failed(what, &String::from_utf8_lossy(&output.stderr)));
    }
    match fs::rename(partial.path(), folder) {
        // Another process may have finished the same install first.
        Err(error) if !folder.exists() => Err(Error::io("create", folder)(error)),
        _ => Ok(()),
    }
}
