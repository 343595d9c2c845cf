//! Which of the copied files an arm loads, and their hashes, which a resume compares.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::DirEntry;

use super::{Snapshots, is_installed};
use crate::runner::error::Result;
use crate::runner::files::Content;
use crate::runner::prepared::reach;
use crate::runner::{files, git};

/// Logs and reports that the user may save beside the code between two sessions.
const OUTPUT_ENDINGS: [&str; 6] = ["log", "out", "html", "csv", "tsv", "svg"];

impl Snapshots<'_> {
    pub(super) fn note_file(&mut self, path: &Path) -> Result<()> {
        let content = Content::read(path)?;
        self.taken.add_hash(format!("{:x}", content.hash));
        self.loaded.insert(path.to_owned(), content);
        Ok(())
    }

    /// A line for each source file, with its hash first.
    pub(crate) fn listing(&self) -> String {
        self.loaded
            .iter()
            .map(|(path, file)| format!("{:032x} {}\n", file.hash, path.display()))
            .collect()
    }

    /// Notes what may be loaded by way of `entry`, which lies in `package` within `project`.
    pub(super) fn note_loaded(
        &mut self,
        project: &Path,
        package: &Path,
        entry: &Path,
        parts: Option<&[&str]>,
    ) -> Result<()> {
        let all = files::list(project, |entry| self.is_loadable(entry))?;
        let (installed, own): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|name| name.iter().any(is_installed));
        let reached =
            reach::from(entry, parts, own.iter().map(|name| project.join(name)).collect());
        let is_reached = |root: &Path, name: &Path| reached.contains(&root.join(name));

        // A copied environment's scripts name the original interpreter.
        let environments = installed.iter().chain(&own).filter(|name| name.ends_with("pyvenv.cfg"));
        self.taken
            .environments
            .extend(environments.filter_map(|name| Some(project.join(name.parent()?))));

        let code =
            installed.into_iter().chain(own.into_iter().filter(|name| is_reached(project, name)));
        let code = files::contents(project, code.filter(|name| reach::is_code(name)).collect())?;
        let mut sources = self.sources_in(package)?;
        self.taken.package_hashes.push(files::digest_of(&sources));
        sources.retain(|name, _| is_reached(package, name));
        self.taken.loaded_hashes.push(files::digest_of(&sources));
        for (root, files) in [(project, code), (package, sources)] {
            self.loaded.extend(files.into_iter().map(|(name, file)| (root.join(name), file)));
        }
        self.reached.extend(reached);
        Ok(())
    }

    /// The sources only, so that two machines agree whatever they have installed or built.
    fn sources_in(&self, package: &Path) -> Result<BTreeMap<PathBuf, Content>> {
        let mut sources = files::list(package, |entry| {
            self.is_loadable(entry)
                && !ends_in(entry, &OUTPUT_ENDINGS)
                && !is_installed(entry.file_name())
        })?;
        if git::checkout_of(package).is_some() {
            let visible: std::collections::HashSet<_> =
                git::visible_files(package)?.into_iter().collect();
            sources.retain(|file| {
                visible.is_empty() || file.ancestors().any(|part| visible.contains(part))
            });
        }
        files::contents(package, sources)
    }
}

fn ends_in(entry: &DirEntry, endings: &[&str]) -> bool {
    entry.path().extension().is_some_and(|end| endings.iter().any(|&ending| end == ending))
}
