//! The files of an experiment that no output may replace.

use std::path::Path;

use ab_harness::stored::{Layout, is_job};
use toolgauge::Output;

use crate::review::Place;

/// Spares a CSV of runs, or what a results folder or a Harbor job stores. Reports can be written
/// again.
pub(crate) fn results(source: &Path, output: &Output) -> anyhow::Result<()> {
    if is_job(source) {
        output.spare(["config.json", "lock.json", "result.json"].map(|it| source.join(it)))?;
        let entries = source.read_dir()?.flatten().map(|entry| entry.path());
        return output.spare_folders(entries.filter(|path| path.join("config.json").is_file()));
    }
    let layout = Layout::new(source);
    output.spare([
        source.into(),
        layout.manifest(),
        layout.results(),
        layout.rules(),
        layout.loaded(),
    ])?;
    output.spare_folders([layout.runs()])
}

/// The same, with the notes and the key of the folder's own review.
pub(crate) fn results_and_review(source: &Path, output: &Output) -> anyhow::Result<()> {
    results(source, output)?;
    Place::within(source).spare(output)
}

/// Spares an experiment file, its tasks, and every other file that it names.
#[cfg(unix)]
pub(crate) fn experiment(file: &Path, folder: &Path, output: &Output) -> anyhow::Result<()> {
    use toml::Value;

    fn paths(value: &Value) -> Vec<std::path::PathBuf> {
        match value {
            Value::String(text) => match (text.strip_prefix("~/"), std::env::home_dir()) {
                (Some(rest), Some(home)) => vec![home.join(rest)],
                _ => vec![text.into()],
            },
            Value::Array(items) => items.iter().flat_map(paths).collect(),
            Value::Table(table) => table.values().flat_map(paths).collect(),
            _ => Vec::new(),
        }
    }

    output.spare([file])?;
    let spec = Value::Table(crate::review::read(file)?.parse()?);
    let tasks = spec.get("tasks").into_iter().flat_map(paths);
    output.spare_folders(tasks.map(|tasks| folder.join(tasks)))?;
    toolgauge::loaded::spare(output, folder, paths(&spec))
}

/// Spares what tasks are made of, such as a tree that lies elsewhere. That may hold the results
/// folder `out`, which is no part of it.
#[cfg(unix)]
pub(crate) fn task_sources(
    experiment: &ab_harness::runner::Experiment,
    out: Option<&Path>,
    output: &Output,
) -> anyhow::Result<()> {
    let out = out.and_then(|out| out.canonicalize().ok()).unwrap_or_default();
    let mut paths: Vec<_> = experiment.task_sources().map(Path::to_owned).collect();
    while let Some(path) = paths.pop() {
        if !path.is_dir() {
            output.spare([path])?;
        } else if !out.starts_with(&path) {
            output.spare_folders([path])?;
        } else if path != out {
            paths.extend(path.read_dir()?.flatten().map(|entry| entry.path()));
        }
    }
    Ok(())
}
