//! An experiment made ready to run: its host found, and its arms and tasks copied.

mod keys;
mod redact;
mod snapshot;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agent_host::process::{Cancel, Confinement, ProcessError};
use agent_host::{Access, Agent, McpServer, Setup, ToolChoice, Transport, Variables};

pub(super) use self::keys::{Keys, present};
use self::snapshot::Snapshots;
use super::error::{Attempting, Error, Result};
use super::experiment::spec::{ArmSpec, CompareSpec, ServerSpec};
use super::experiment::toml_file::resolve;
use super::scratch::ScratchFolder;
use super::task::{FrozenTask, Shell, Workspace};
use super::{Experiment, RunSettings, files};
use crate::stored::{ArmInfo, Checkout, Design, HostInfo};

/// Stands for the host's default model in a rehearsal that names none.
pub(super) const SCRIPTED_MODEL: &str = "scripted";

pub(super) struct Prepared<'a> {
    pub(super) experiment: &'a Experiment,
    pub(super) settings: &'a RunSettings,
    pub(super) agent: Agent,
    pub(super) host: HostInfo,
    pub(super) models: Vec<String>,
    pub(super) arms: Vec<PreparedArm>,
    pub(super) tasks: Vec<FrozenTask>,
    pub(super) compare: Vec<CompareSpec>,
    pub(super) sources: Vec<Checkout>,
    /// The hash and path of each file that the arms load.
    pub(super) loaded: String,
    pub(super) keys: Keys,
    pub(super) shell: Shell,
    /// The name of what confines runs, if anything does.
    pub(super) confinement: Option<&'static str>,
    /// Holds the copies. It is apart from the workspaces, so that `grep -r ..` finds no answer.
    pub(super) material: ScratchFolder,
    pub(super) workspaces: ScratchFolder,
    /// The key variables of each model, in a paid run.
    key_variables: BTreeMap<String, Variables>,
    provider_digest: String,
}

pub(super) struct PreparedArm {
    pub(super) name: String,
    /// With no model or key, and no folder for the servers that start in the workspace.
    pub(super) setup: Setup,
    digest: String,
}

impl<'a> Prepared<'a> {
    /// `paid` says that a real provider will be called.
    pub(super) fn new(
        experiment: &'a Experiment,
        settings: &'a RunSettings,
        paid: bool,
    ) -> Result<Self> {
        let (spec, provider) = (&experiment.spec, &experiment.spec.provider);
        let arm_specs = experiment.arms_named(&settings.arms)?;
        let tasks = experiment.tasks_named(&settings.tasks)?;
        let models = experiment.models(settings);
        let agent = find_host(experiment)?;
        let keys = Keys::gather(spec, &agent, &models, paid);
        let key_variables = models.iter().filter(|_| paid);
        let key_variables = key_variables
            .map(|model| Ok((model.clone(), keys.for_model(&agent, provider, model)?)))
            .collect::<Result<_>>()?;
        let confinement = match settings.confined.then(Confinement::mechanism).transpose() {
            Err(ProcessError::Confine(why)) => return Err(Error::CannotConfine(why)),
            other => other?,
        };

        let (material, workspaces) = (
            ScratchFolder::outside(&experiment.protected)?,
            ScratchFolder::outside(&experiment.protected)?,
        );
        let mut env = present(&["PATH", "LANG"]);
        env.extend(present(&provider.pass_env));
        let shell = Shell { env, confined: confinement.map(|_| experiment.writable.clone()) };

        let mut snapshots = Snapshots::new(experiment, material.path().join("arms"));
        let shared = Setup {
            thinking: settings.thinking.clone(),
            settings: provider.settings.clone(),
            extensions: provider
                .extensions
                .iter()
                .map(|e| snapshots.required(e))
                .collect::<Result<_>>()?,
            unattended: true,
            access: shell.confined.clone().map_or(Access::Everything, Access::Workspace),
            env: present(&provider.pass_env).into_iter().chain(provider.env.clone()).collect(),
            ..Setup::default()
        };
        let provider_digest = digest(provider, &mut snapshots, &keys);
        let arm = |spec: &&ArmSpec| {
            let setup = arm_setup(spec, &shared, &mut snapshots)?;
            Ok(PreparedArm {
                name: spec.name.clone(),
                setup,
                digest: digest(spec, &mut snapshots, &keys),
            })
        };
        let arms: Vec<_> = arm_specs.iter().map(arm).collect::<Result<_>>()?;
        let names: Vec<_> = arms.iter().map(|arm| &*arm.name).collect();
        Ok(Self {
            host: HostInfo { name: agent.host(), version: agent.version()? },
            tasks: FrozenTask::all(&tasks, experiment, material.path(), &shell)?,
            compare: experiment.comparisons(&names),
            sources: snapshots.sources(),
            loaded: snapshots.listing(),
            experiment,
            settings,
            agent,
            models,
            arms,
            keys,
            shell,
            confinement,
            material,
            workspaces,
            key_variables,
            provider_digest,
        })
    }

    /// A fresh workspace for `task`.
    pub(super) fn workspace<'r>(
        &'r self,
        task: &'r FrozenTask,
        cancel: &Cancel,
    ) -> Result<Workspace<'r>> {
        Workspace::create(task, &self.shell, &self.workspaces, cancel)
    }

    /// How to configure the host for the stub, in `workspace`.
    pub(super) fn keyless_setup(&self, arm: &PreparedArm, model: &str, workspace: &Path) -> Setup {
        let mut setup = arm.setup.clone();
        setup.model = (model != SCRIPTED_MODEL).then(|| model.to_owned());
        for server in &mut setup.mcp_servers {
            if let Transport::Stdio { folder, .. } = &mut server.transport {
                *folder = workspace.join(&folder);
            }
        }
        setup
    }

    /// The variables that sign a paid run of `model` in.
    pub(super) fn key_variables(&self, model: &str) -> Variables {
        self.key_variables.get(model).cloned().unwrap_or_default()
    }

    /// Whether no run can have changed a protected file. A host's own sandbox covers the model's
    /// commands, but not its MCP servers.
    pub(super) fn is_sealed(&self) -> bool {
        let has_servers = self.arms.iter().any(|arm| !arm.setup.mcp_servers.is_empty());
        self.confinement.is_some() && !(self.agent.profile().own_sandbox && has_servers)
    }

    /// What must stay the same for results to be pooled. The arms' tools are left to a check.
    pub(super) fn design(&self) -> Design {
        let mut settings = self.settings.binding();
        settings.insert("provider".into(), self.provider_digest.clone());
        settings.extend(
            self.experiment.rules_text.iter().map(|text| ("rules".into(), files::digest([text]))),
        );
        let info = |arm: &PreparedArm| ArmInfo {
            name: arm.name.clone(),
            digest: arm.digest.clone(),
            tools: Vec::new(),
        };
        Design {
            rehearsal: self.settings.rehearse,
            host: self.host.clone(),
            models: self.models.clone(),
            arms: self.arms.iter().map(info).collect(),
            tasks: self.tasks.iter().map(FrozenTask::info).collect(),
            prices: self.experiment.spec.prices.clone(),
            settings,
        }
    }
}

fn find_host(experiment: &Experiment) -> Result<Agent> {
    let (host, spec) = (experiment.host(), experiment.spec.host.get_ref());
    let agent = match (&spec.command, &spec.version) {
        (Some(name), _) if name.components().count() == 1 => Agent::at(host, name)?,
        (Some(path), _) => Agent::at(host, &resolve(&experiment.folder, path))?,
        (None, Some(version)) => {
            let homeless = || Error::UnsetVariable("HOME".into());
            Agent::pinned(host, version, &cache_folder().ok_or_else(homeless)?.join("hosts"))?
        }
        (None, None) => Agent::find(host)?,
    };
    let program = agent.program().canonicalize().trying_to("find", agent.program())?;
    match experiment.protected.iter().find(|protected| program.starts_with(protected)) {
        Some(protected) => {
            Err(Error::HostInsideProtected { program, protected: protected.clone() })
        }
        None => Ok(agent),
    }
}

/// A hash of `spec` and of the code just taken for it. A key may change without changing it.
fn digest(spec: &impl serde::Serialize, snapshots: &mut Snapshots<'_>, keys: &Keys) -> String {
    let mut written = serde_json::to_value(spec).unwrap_or_default();
    written.sort_all_objects();
    files::digest([keys.redact(&written.to_string()), snapshots.digest()])
}

fn arm_setup(arm: &ArmSpec, shared: &Setup, snapshots: &mut Snapshots<'_>) -> Result<Setup> {
    let mut setup = shared.clone();
    for extension in &arm.extensions {
        setup.extensions.push(snapshots.required(extension)?);
    }
    for (name, spec) in &arm.mcp {
        let (name, exposure) = (name.clone(), spec.exposure.clone());
        setup.mcp_servers.push(McpServer {
            name,
            transport: transport(spec, snapshots)?,
            exposure,
        });
    }
    let (add, exclude) = (arm.add_tools.clone(), arm.exclude_tools.clone());
    setup.tools = ToolChoice { only: arm.tools.clone(), add, exclude };
    setup.args = snapshots.words(&arm.args)?;
    setup.env.extend(arm.env.clone());
    Ok(setup)
}

fn transport(server: &ServerSpec, snapshots: &mut Snapshots<'_>) -> Result<Transport> {
    if let Some(url) = &server.url {
        let values = keys::required(&server.header_env.values().cloned().collect::<Vec<_>>())?;
        let headers =
            server.header_env.iter().map(|(header, name)| (header.clone(), values[name].clone()));
        return Ok(Transport::Http { url: url.clone(), headers: headers.collect() });
    }
    let folder: Option<PathBuf> =
        server.folder.as_ref().map(|f| snapshots.required(f)).transpose()?;
    Ok(Transport::Stdio {
        command: snapshots.words(&server.command)?,
        env: keys::required(&server.keys)?.into_iter().chain(server.env.clone()).collect(),
        folder: folder.unwrap_or_default(),
    })
}

/// This program's folder in the user's cache.
fn cache_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|p| p.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("toolgauge"))
}
