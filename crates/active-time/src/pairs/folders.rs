//! Matching the runs in two folders by name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use session_model::log_stem;

use super::Error;

/// Folders are searched for matching names this far down.
const MAX_DEPTH: usize = 16;

/// A scenario's name, and the paths of each of its runs.
type Scenario = (String, Vec<Vec<PathBuf>>);

/// A log and the folder of its subagents share a name, and make one run. Two folders of one name
/// are a run each, unless they hold several scenarios of their own.
pub(super) fn scenarios(a: &Path, b: &Path) -> Result<Vec<Scenario>, Error> {
    if a.is_file() && b.is_file() {
        let name = log_stem(a).unwrap_or("pair").to_owned();
        return Ok(vec![(name, vec![vec![a.into()], vec![b.into()]])]);
    }
    below([a, b], MAX_DEPTH)
}

fn below(folders: [&Path; 2], depth: usize) -> Result<Vec<Scenario>, Error> {
    let mut by_name: BTreeMap<String, [Vec<PathBuf>; 2]> = BTreeMap::new();
    for (side, folder) in folders.into_iter().enumerate() {
        let failure = |source| Error::Folder { path: folder.into(), source };
        for entry in std::fs::read_dir(folder).map_err(failure)? {
            let path = entry.map_err(failure)?.path();
            let name = if path.is_dir() {
                path.file_name().and_then(|name| name.to_str())
            } else {
                log_stem(&path)
            };
            if let Some(name) = name.filter(|name| !name.starts_with('.')).map(str::to_owned) {
                by_name.entry(name).or_default()[side].push(path);
            }
        }
    }
    let mut scenarios = Vec::new();
    for (name, mut runs) in by_name {
        runs.iter_mut().for_each(|paths| paths.sort());
        let inner = match [&runs[0][..], &runs[1][..]] {
            [[a], [b]] if a.is_dir() && b.is_dir() && depth > 0 => below([a, b], depth - 1)?,
            _ => Vec::new(),
        };
        if inner.iter().filter(|(_, runs)| runs.len() == 2).count() > 1 {
            scenarios
                .extend(inner.into_iter().map(|(inner, runs)| (format!("{name}/{inner}"), runs)));
        } else {
            scenarios.push((name, runs.into_iter().filter(|paths| !paths.is_empty()).collect()));
        }
    }
    Ok(scenarios)
}
