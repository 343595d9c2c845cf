//! `--by arm`: the traces of an experiment, sorted by arm.

use std::path::PathBuf;

use ab_harness::analysis::Results;
use ab_harness::stored::Layout;
use anyhow::{Context, ensure};

use crate::Output;
use crate::logs::LogFlags;

/// The arms of an experiment that have traces, each with its folders of them.
#[derive(Debug)]
pub struct Arms(Vec<(String, Vec<PathBuf>)>);

impl Arms {
    /// Reads the results folders at `paths`, which must be shards of one experiment, or Harbor jobs.
    pub fn of(paths: &[PathBuf], flags: &LogFlags, output: &Output) -> anyhow::Result<Self> {
        const NEED: &str = "--by arm takes a results folder of tool-ab, or a Harbor job";
        ensure!(!paths.is_empty() && paths.iter().all(|path| path.is_dir()), NEED);
        ensure!(flags.session.is_none(), "a session is in one arm: drop --session or --by arm");
        output.spare(paths)?;
        let layouts = paths.iter().map(Layout::new);
        output.spare(layouts.flat_map(|layout| [layout.manifest(), layout.results()]))?;
        let mut arms = Results::load(paths).context(NEED)?.traces_by_arm();
        arms.retain(|(_, traces)| !traces.is_empty());
        ensure!(!arms.is_empty(), "no run of this experiment has a trace");
        Ok(Self(arms))
    }

    /// The traces of all arms.
    pub fn traces(&self) -> Vec<PathBuf> {
        self.0.iter().flat_map(|(_, traces)| traces.clone()).collect()
    }

    /// Each arm's name, with what `measure` makes of its traces.
    pub fn each<T>(
        &self,
        measure: impl Fn(&[PathBuf]) -> anyhow::Result<T>,
    ) -> anyhow::Result<Vec<(String, T)>> {
        let measured = |(name, traces): &(String, Vec<PathBuf>)| {
            Ok((name.clone(), measure(traces).with_context(|| format!("in the arm {name}"))?))
        };
        self.0.iter().map(measured).collect()
    }
}
