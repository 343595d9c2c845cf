//! From an arm's entry in the file to the setup of its host.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use agent_host::{McpServer, Setup, ToolChoice, Transport};
use serde_json::{Map, Value};

use super::keys;
use super::snapshot::Snapshots;
use crate::runner::Experiment;
use crate::runner::error::{Error, Result};
use crate::runner::experiment::arm::{programs_in, skills_in};
use crate::runner::experiment::spec::{ArmSpec, ServerSpec};
use crate::runner::experiment::toml_file::resolve;

/// What an arm brings besides the setup of its host.
#[derive(Default)]
pub(crate) struct Extras {
    /// The model that it runs in place of the experiment's.
    pub(crate) model: Option<String>,
    /// The copy of the folder to lay over each workspace.
    pub(crate) files: Option<PathBuf>,
    /// The programs that it puts on `PATH`, each with the user's own file.
    pub(crate) programs: BTreeMap<String, PathBuf>,
}

pub(super) fn prepare(
    experiment: &Experiment,
    arm: &ArmSpec,
    shared: &Setup,
    snapshots: &mut Snapshots<'_>,
) -> Result<(Setup, Extras)> {
    let invalid =
        |problem: &str| Error::invalid(&experiment.file, format!("arm {}: {problem}", arm.name));
    let mut setup = shared.clone();
    snapshots.revision.clone_from(&arm.revision);
    for extension in &arm.extensions {
        setup.extensions.push(snapshots.extension(extension)?);
    }
    for (name, spec) in &arm.mcp {
        let (name, exposure) = (name.clone(), spec.exposure.clone());
        let transport = transport(spec, snapshots)?;
        setup.mcp_servers.push(McpServer { name, transport, exposure });
    }
    if snapshots.revision.take().is_some() && !snapshots.has_revision() {
        return Err(invalid("it has a `revision`, but loads no extension or server from git"));
    }
    setup.describe(arm.describe.clone())?;

    let (add, exclude) = (arm.add_tools.clone(), arm.exclude_tools.clone());
    setup.tools = ToolChoice { only: arm.tools.clone(), add, exclude };
    setup.args = snapshots.words(&arm.args)?;
    setup.env.extend(arm.env.clone());
    setup.thinking = arm.thinking.clone().or(setup.thinking);
    setup.instructions.clone_from(&arm.instructions);
    merge(&mut setup.settings, &arm.settings);

    let find = |written: &String| resolve(&experiment.folder, written);
    for skill in arm.skills.iter().flat_map(|written| skills_in(&find(written))) {
        if setup.skills.iter().any(|other| other.file_name() == skill.file_name()) {
            return Err(invalid(&format!("two skills are called `{}`", name_of(&skill))));
        }
        setup.skills.push(snapshots.alone(&skill)?);
    }
    let files = arm.files.as_ref().map(|written| snapshots.alone(&find(written))).transpose()?;

    let (mut programs, mut folders) = (BTreeMap::new(), Vec::new());
    for program in arm.path.iter().flat_map(|written| programs_in(&find(written))) {
        folders.extend(snapshots.program(&program)?.parent().map(Path::to_owned));
        programs.entry(name_of(&program)).or_insert(program);
    }
    if !folders.is_empty() {
        folders.dedup();
        let rest = setup.env.get("PATH").map(Into::into).or(env::var_os("PATH"));
        let path =
            env::join_paths(folders.into_iter().chain(rest.iter().flat_map(env::split_paths)))
                .map_err(|_| invalid("a folder on `path` cannot have a colon in its name"))?;
        setup.env.insert("PATH".into(), path.to_string_lossy().into());
    }
    Ok((setup, Extras { model: arm.model.clone(), files, programs }))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Lays `over` on `settings`, table by table.
fn merge(settings: &mut Map<String, Value>, over: &Map<String, Value>) {
    for (key, value) in over {
        match (settings.entry(key).or_insert(Value::Null), value) {
            (Value::Object(inner), Value::Object(over)) => merge(inner, over),
            (place, _) => *place = value.clone(),
        }
    }
}

fn transport(server: &ServerSpec, snapshots: &mut Snapshots<'_>) -> Result<Transport> {
    if let Some(url) = &server.url {
        let values = keys::required(&server.header_env.values().cloned().collect::<Vec<_>>())?;
        let headers =
            server.header_env.iter().map(|(header, name)| (header.clone(), values[name].clone()));
        let headers = headers.chain(server.headers.clone()).collect();
        return Ok(Transport::Http { url: url.clone(), headers });
    }
    let folder: Option<PathBuf> =
        server.folder.as_ref().map(|f| snapshots.folder(f)).transpose()?;
    Ok(Transport::Stdio {
        command: snapshots.words(&server.command)?,
        env: keys::required(&server.keys)?.into_iter().chain(server.env.clone()).collect(),
        folder: folder.unwrap_or_default(),
    })
}
