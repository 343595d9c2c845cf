//! Finding the Python that has Harbor.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::runner::error::{Attempting, Error, Result};
use crate::runner::experiment::harbor::HarborSpec;
use crate::runner::experiment::toml_file::resolve;
use crate::runner::files;
use crate::runner::words::last_line;

/// The pinned version in the cache, or else the user's own. `folder` holds the experiment file.
pub(super) fn find(spec: &HarborSpec, folder: &Path) -> Result<PathBuf> {
    if let Some(version) = &spec.version {
        return pinned(version, spec.back_end());
    }
    let command = match &spec.command {
        Some(path) if path.components().count() > 1 => resolve(folder, path),
        name => name.clone().unwrap_or("harbor".into()),
    };
    let script = which::which(&command).ok().and_then(|found| found.canonicalize().ok());
    script.and_then(|script| python_of(&script)).ok_or(Error::NoHarbor(command))
}

/// The one in the script's virtual environment, or else the one that its first line names.
fn python_of(script: &Path) -> Option<PathBuf> {
    let folder = script.parent()?;
    if folder.with_file_name("pyvenv.cfg").is_file() {
        return Some(folder.join("python"));
    }
    let text = files::read_text(script).ok()?;
    let mut words = text.lines().next()?.strip_prefix("#!")?.split_whitespace();
    which::which(words.find(|word| word.contains("python"))?).ok()
}

/// A folder that exists is complete.
fn pinned(version: &str, back_end: Option<&str>) -> Result<PathBuf> {
    let cache = files::cache_folder()?.join("harbor");
    // A back end's libraries are an extra of its name. One that needs none has no extra.
    let extra = back_end.unwrap_or("docker");
    let folder = cache.join(format!("{version}-{extra}"));
    if !folder.exists() {
        let partial = atomic::FolderDraft::beside(&folder).trying_to("create", &folder)?;
        uv(&["venv", "--no-project", "--python", ">=3.12"], partial.path())?;
        let package = format!("harbor[{extra}]=={version}");
        uv(&["pip", "install", &package, "--python"], partial.path())?;
        partial.publish().trying_to("create", &folder)?;
    }
    Ok(folder.join("bin/python"))
}

fn uv(words: &[&str], folder: &Path) -> Result<()> {
    let output = Command::new("uv").args(words).arg(folder).stdin(Stdio::null()).output();
    let output = output.trying_to("install a pinned Harbor with", "uv".as_ref())?;
    output.status.success().then_some(()).ok_or_else(|| {
        let said = String::from_utf8_lossy(&output.stderr);
        let message = last_line(&said.split_whitespace().collect::<Vec<_>>().join(" "));
        Error::Command {
            what: "uv could not install Harbor".into(),
            message: message.unwrap_or_default(),
        }
    })
}
