//! One interface to every host.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use session_model::Host;
use stub_provider::{Request, ToolCall};

use crate::hosts::Context;
use crate::{
    Action, Error, Folders, Launch, McpServer, Place, Profile, Provider, Scratch, Setup, WaitLimit,
    launch,
};

/// An installed host.
#[derive(Clone, Debug)]
pub struct Agent {
    profile: &'static Profile,
    program: PathBuf,
    /// Where it is, if not on this machine.
    pub(crate) place: Option<Arc<dyn Place>>,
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
        let profile = Profile::of(host)?;
        let package = profile.package;
        let found = which::which(program).ok().and_then(|path| std::path::absolute(path).ok());
        let missing = || Error::NotInstalled { host, program: program.into(), package };
        Ok(Self { profile, program: found.ok_or_else(missing)?, place: None })
    }

    /// Uses the `program` that `place` has. It can be captured, and prepared for the caller to start.
    pub fn elsewhere(profile: &'static Profile, program: PathBuf, place: Arc<dyn Place>) -> Self {
        Self { profile, program, place: Some(place) }
    }

    /// Uses one version of the host, which npm installs under `cache` the first time.
    ///
    /// # Errors
    /// When `version` is not an exact version, or npm is missing or fails.
    pub fn pinned(host: Host, version: &str, cache: &Path) -> Result<Self, Error> {
        let package = Profile::of(host)?.package;
        let exact = version.starts_with(|c: char| c.is_ascii_digit())
            && version.split('.').count() >= 3
            && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c));
        if !exact {
            let problem = format!("cannot be pinned to `{version}`: give a version such as 1.2.3");
            return Err(Error::Unsupported { host, problem });
        }
        let folder = cache.join(format!("{}-{version}", host.id()));
        if !folder.exists() {
            install(&format!("{package}@{version}"), &folder)?;
        }
        Self::at(host, &folder.join("node_modules/.bin").join(host.id()))
    }

    /// How this host is launched and understood.
    pub fn profile(&self) -> &'static Profile {
        self.profile
    }

    /// Which host this is.
    pub fn host(&self) -> Host {
        self.profile.host
    }

    /// Its program, by absolute path. Links are not resolved.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Its built-in tools that cannot work under `setup`, each with the program that it lacks.
    pub fn missing_programs(&self, setup: &Setup) -> Vec<(&'static str, &'static str)> {
        self.profile
            .driver
            .missing_programs(&self.placed(setup), &|name, path| self.has_program(name, path))
    }

    /// Whether its commands find a program called `name` under `setup`.
    pub fn finds(&self, name: &str, setup: &Setup) -> bool {
        let path = self.placed(setup).env.get("PATH").cloned().or(std::env::var("PATH").ok());
        self.has_program(name, &path.unwrap_or_default())
    }

    /// The version in what a host prints for `--version`.
    pub fn version_in(printed: &str) -> Option<&str> {
        printed.split_whitespace().find(|word| word.starts_with(char::is_numeric))
    }

    /// Asks the host for its version.
    ///
    /// # Errors
    /// When it does not start or gives none.
    pub fn version(&self) -> Result<String, Error> {
        let scratch = Scratch::new()?;
        let mut launch = self.bare_launch(scratch.folders());
        launch.args(["--version"]);
        let output = launch.process().timeout(WaitLimit::default().timeout).run()?;
        let version = Self::version_in(&output.stdout);
        version.filter(|_| output.ending.is_success()).map(str::to_owned).ok_or_else(|| {
            let what = format!("`{} --version` gave no version", self.program.display());
            Error::failed(what, &output.stderr)
        })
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
        let (profile, setup) = (self.profile, &*self.placed(setup));
        let mut launch = self.bare_launch(folders);
        if self.place.is_some() {
            launch.env.retain(|name, _| name != "HOME" && name != "LANG");
        } else if let Provider::Real { .. } = provider {
            launch.env.extend(launch::network_variables());
        }
        launch.env.extend(setup.env.clone());

        // It would lead the host to a folder without this configuration, perhaps the user's own.
        if setup.env.contains_key(profile.folder_variable) {
            let name = profile.folder_variable;
            return Err(
                profile.unsupported(format!("gets a scratch folder, so {name} cannot be set"))
            );
        }
        if let Some(tool) = setup.descriptions.keys().find(|_| !profile.tools.takes_descriptions) {
            return Err(profile.unsupported(format!(
                "cannot be given another description of `{tool}`, only of a tool of the MCP \
                 servers that it is given, written mcp__SERVER__TOOL"
            )));
        }
        let config = folders.home.join(profile.folder);
        if let Some(text) = &setup.instructions {
            crate::folders::write(&config.join(profile.instructions), &format!("{text}\n"))?;
        }
        for skill in &setup.skills {
            let name = skill.file_name().unwrap_or_default();
            crate::folders::link(skill, &config.join("skills").join(name))?;
        }
        launch.set(profile.folder_variable, config.to_string_lossy());
        self.profile
            .driver
            .configure(&Context { setup, provider, folders, config: &config }, &mut launch)?;

        if let Provider::Real { sign_in: Some(file) } = provider {
            let name = profile.sign_in.ok_or_else(|| {
                let keys = profile.key_variables(setup.model.as_deref()).join(" or ");
                profile.unsupported(format!("cannot share a sign-in file; set {keys}"))
            })?;
            launch.sign_in = Some(crate::folders::link(file, &config.join(name))?);
        }
        launch.confinement = setup.confinement.clone().map(|limits| {
            let limits = limits.and_writing_to([&folders.home, &folders.workspace, &folders.temp]);
            launch.sign_in.iter().fold(limits, |limits, file| limits.and_locked_file(file))
        });
        launch.args(&setup.args);
        // Without the `--`, a list option would swallow the prompt.
        launch.args(["--", &literal(prompt)]);
        Ok(launch)
    }

    /// The host's own call for `action`, in answer to `request`, whose tools decide its form.
    pub fn tool_call(&self, action: &Action, request: &Request, workspace: &Path) -> ToolCall {
        self.profile.driver.tool_call(action, request, workspace)
    }

    fn placed<'s>(&self, setup: &'s Setup) -> Cow<'s, Setup> {
        self.place
            .as_deref()
            .map_or(Cow::Borrowed(setup), |place| Cow::Owned(setup.for_place(place)))
    }

    fn has_program(&self, name: &str, search_path: &str) -> bool {
        match &self.place {
            Some(place) => place.has_program(name, search_path),
            None => which::which_in(name, Some(search_path), "/").is_ok(),
        }
    }

    fn bare_launch(&self, folders: &Folders) -> Launch {
        let profile = self.profile;
        Launch {
            program: self.program.clone(),
            args: Vec::new(),
            env: launch::base_variables(folders),
            workspace: folders.workspace.clone(),
            sessions: folders.home.join(profile.folder).join(profile.sessions),
            sign_in: None,
            confinement: None,
        }
    }
}

/// `prompt`, spelled so that no host takes it as a file or a command.
fn literal(prompt: &str) -> String {
    if prompt.starts_with(['@', '/']) || prompt == "-" {
        format!(" {prompt}")
    } else {
        prompt.into()
    }
}

/// A folder that exists is complete.
fn install(package: &str, folder: &Path) -> Result<(), Error> {
    let partial = atomic::FolderDraft::beside(folder).map_err(Error::io("create", folder))?;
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
    partial.publish().map_err(Error::io("create", folder))
}
