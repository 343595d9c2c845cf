//! Finding what an arm's entry names, and saying what the arm is.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use phrase::first_few;

use super::mcp_config;
use super::spec::ArmSpec;
use super::toml_file::resolve;
use crate::runner::error::Error;
use crate::runner::words::suggestion;

pub(crate) const SKILL_FILE: &str = "SKILL.md";

impl ArmSpec {
    /// Checks its paths, which are relative to `folder`, and takes in the servers of `mcp_config`.
    pub(super) fn complete(&mut self, folder: &Path) -> Result<(), String> {
        let find = |key: &str, written: &str| match resolve(folder, written) {
            path if path.exists() => Ok(path),
            path => Err(format!("`{key}` names {written}, which does not exist{}", nearest(&path))),
        };
        let find_folder = |key: &str, written: &str| match find(key, written)? {
            path if path.is_dir() => Ok(path),
            _ => Err(format!("`{key}` takes a folder, and {written} is a file")),
        };
        if let Some(written) = &self.files
            && find_folder("files", written)?.join(".mcp.json").exists()
        {
            return Err(format!("runs ignore the .mcp.json in {written}: move it to `mcp_config`"));
        }
        for written in &self.skills {
            if skills_in(&find_folder("skills", written)?).is_empty() {
                return Err(format!("there is no {SKILL_FILE} in {written} or a folder of it"));
            }
        }
        for written in &self.path {
            if programs_in(&find_folder("path", written)?).is_empty() {
                return Err(format!("`path` names {written}, which holds no executable file"));
            }
        }
        if let Some(written) = &self.mcp_config {
            let servers = mcp_config::read(&find("mcp_config", written)?);
            for (name, server) in servers.map_err(|error| Error::with_causes(&error))? {
                if self.mcp.insert(name.clone(), server).is_some() {
                    return Err(format!("the MCP server `{name}` is in both `mcp` and {written}"));
                }
            }
        }
        match self.mcp.iter().find(|(_, it)| it.command.is_empty() == it.url.is_none()) {
            Some((name, _)) => {
                Err(format!("the MCP server `{name}` needs either a `command` or a `url`"))
            }
            None => Ok(()),
        }
    }

    /// Whether anything but its `model` could make the host ask for another one.
    pub(crate) fn may_choose_model(&self) -> bool {
        !(self.args.is_empty()
            && self.env.is_empty()
            && self.extensions.is_empty()
            && self.settings.is_empty()
            && self.files.is_none())
    }

    /// What it is, in a phrase. It gives no value of a variable, argument or setting.
    pub(crate) fn about(&self) -> String {
        fn all<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
            names.into_iter().cloned().collect()
        }
        let named = [
            ("model", all(&self.model)),
            ("thinking", all(&self.thinking)),
            ("loads", all(&self.extensions)),
            ("MCP", all(self.mcp.keys())),
            ("at", all(&self.revision)),
            ("only", all(self.tools.iter().flatten())),
            ("adds", all(&self.add_tools)),
            ("without", all(&self.exclude_tools)),
            ("describes", all(self.describe.keys())),
            ("files", all(&self.files)),
            ("skills", all(&self.skills)),
            ("PATH", all(&self.path)),
            ("sets", all(self.settings.keys().chain(self.env.keys()))),
        ];
        let named = named.into_iter().filter(|(_, names)| !names.is_empty());
        let mut parts: Vec<_> =
            named.map(|(what, names)| format!("{what} {}", first_few(&names))).collect();
        parts.extend(self.tools.as_ref().filter(|it| it.is_empty()).map(|_| "no tools".into()));
        parts.extend(self.instructions.as_ref().map(|_| "instructions".into()));
        parts.extend(self.args.first().map(|_| "arguments".into()));
        if parts.is_empty() { "the host as it comes".into() } else { parts.join("; ") }
    }
}

/// `folder` if it is a skill, and otherwise the skills in it.
pub(crate) fn skills_in(folder: &Path) -> Vec<PathBuf> {
    let is_skill = |folder: &Path| folder.join(SKILL_FILE).is_file();
    if is_skill(folder) { vec![folder.into()] } else { entries(folder, is_skill) }
}

/// The executable files in `folder`.
pub(crate) fn programs_in(folder: &Path) -> Vec<PathBuf> {
    entries(folder, |path| {
        path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    })
}

fn entries(folder: &Path, keep: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut kept: Vec<_> =
        crate::runner::files::entries(folder).filter(|path| keep(path)).collect();
    kept.sort();
    kept
}

/// A guess at the first part of `path` that is not there.
pub(crate) fn nearest(path: &Path) -> String {
    let guess = || {
        let missing = path.ancestors().take_while(|part| !part.exists()).last()?;
        let beside = entries(missing.parent()?, |_| true);
        let names = beside.iter().filter_map(|path| path.file_name()?.to_str());
        Some(suggestion(missing.file_name()?.to_str()?, names)).filter(|it| it.ends_with('?'))
    };
    guess().unwrap_or_default()
}
