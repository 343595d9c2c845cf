//! From what an arm's entry names to its copy.

use std::path::{Path, PathBuf};

use super::Snapshots;
use crate::runner::error::{Error, Result};
use crate::runner::experiment::arm::nearest;
use crate::runner::experiment::toml_file::resolve;

impl Snapshots<'_> {
    /// Where to load the extension `written` from.
    pub(crate) fn extension(&mut self, written: &str) -> Result<PathBuf> {
        self.required(written, Some(self.experiment.profile().tools.extension_parts))
    }

    /// Where to start a server whose folder is `written`.
    pub(crate) fn folder(&mut self, written: &str) -> Result<PathBuf> {
        self.required(written, None)
    }

    /// A name such as `builtin:x` is the host's own affair.
    fn required(&mut self, written: &str, parts: Option<&[&str]>) -> Result<PathBuf> {
        let path = resolve(&self.experiment.folder, written);
        if let Some(copy) = self.at_revision(&path, parts)? {
            return Ok(copy);
        }
        match path {
            path if path.exists() => self.take(&path, parts),
            _ if written.contains(':') => Ok(written.into()),
            _ => Err(Error::invalid(
                &self.experiment.file,
                format!("{written} does not exist{}", nearest(&path)),
            )),
        }
    }

    /// A command line, with each word that names a file or a `./folder` of the user's project
    /// turned to its copy. A lone `.` stays, and means the workspace.
    pub(crate) fn words(&mut self, words: &[String]) -> Result<Vec<String>> {
        let respell = |word: &String| match word.split_once('=') {
            Some((flag, value)) if flag.starts_with('-') => {
                Ok(format!("{flag}={}", self.word(value)?))
            }
            _ => self.word(word),
        };
        words.iter().map(respell).collect()
    }

    fn word(&mut self, word: &str) -> Result<String> {
        let folder = &self.experiment.folder;
        // A link to a program elsewhere, as a virtual environment has, keeps its own name.
        let written = Path::new(word);
        let path = match (written.parent(), written.file_name()) {
            (Some(parent), Some(name)) => resolve(folder, parent).join(name),
            _ => resolve(folder, written),
        };
        let is_named = path.is_file() || (path.is_dir() && word.contains('/') && word != "./");
        let is_ours = self.is_ours(&path);
        let may_be_gone = is_ours && word.contains(['/', '.']) && !path.exists();
        if ((is_named && (is_ours || word.starts_with('.'))) || may_be_gone)
            && let Some(copy) = self.at_revision(&path, None)?
        {
            return Ok(copy.to_string_lossy().into_owned());
        }
        match is_named && (is_ours || word.starts_with('.')) {
            true => Ok(self.take(&path, None)?.to_string_lossy().into_owned()),
            false if is_named && word.starts_with('~') => Ok(path.to_string_lossy().into_owned()),
            false => Ok(word.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::runner::Experiment;

    #[test]
    fn a_file_is_copied_whether_it_is_a_word_or_a_flags_value() {
        let (project, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::create_dir_all(project.path().join("tasks/one/tree")).unwrap();
        for (name, text) in [
            ("tool-ab.toml", "tasks = ['tasks']\nhost.name = 'pi'\narm = [{ name = 'a' }]"),
            ("tasks/one/instruction.md", "Go."),
            ("tasks/one/check.sh", "false"),
            ("server.json", "{}"),
        ] {
            fs::write(project.path().join(name), text).unwrap();
        }
        let experiment = Experiment::load(&project.path().join("tool-ab.toml")).unwrap();
        let written = ["server.json", "--config=./server.json", "--root=."].map(String::from);
        let words = Snapshots::new(&experiment, store.path().into()).words(&written).unwrap();

        assert!(Path::new(&words[0]).starts_with(store.path()));
        assert_eq!(words[1..], [format!("--config={}", words[0]), "--root=.".into()]);
    }
}
