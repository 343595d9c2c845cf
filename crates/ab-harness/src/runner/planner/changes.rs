//! What stands in the way of resuming.

use std::collections::{BTreeMap, BTreeSet};

use phrase::first_few;

use crate::Usd;
use crate::runner::RunSettings;
use crate::stored::{CostBasis, Design, Layout, Manifest, Options, RunRecord};

/// How the experiment differs from the one that `earlier` describes.
pub(super) fn changes(
    earlier: &Manifest,
    records: &[RunRecord],
    now: &Design,
    settings: &RunSettings,
) -> Vec<String> {
    // Adding a price is how an experiment that met an unpriced model goes on.
    let was_priced = |model: &String| {
        let is_measured =
            |run: &RunRecord| run.cost_basis != CostBasis::Assumed && run.cost > Usd::ZERO;
        earlier.design.prices.contains_key(model)
            || records.iter().any(|run| run.key.model == *model && is_measured(run))
    };
    let mut now = now.clone();
    now.prices.retain(|model, _| was_priced(model));
    let mut changes = earlier.design.differences(&now);
    let Options { shard, repeat, .. } = earlier.options;
    if shard != settings.shard {
        let [old, new] =
            [shard, settings.shard].map(|s| s.map_or("none".into(), |s| s.to_string()));
        changes.push(format!("the shard changed from {old} to {new}"));
    }
    if settings.repeat < repeat {
        changes.push(format!("the repeats fell from {repeat} to {}", settings.repeat));
    }
    changes
}

/// Which of the files that the arms load differ from those in the stored listing, if any do.
pub(super) fn changed_files(layout: &Layout, listing: &str) -> Option<String> {
    let stored = std::fs::read_to_string(layout.loaded()).ok()?;
    // By content and name, so that a checkout may move.
    let [then, now] = [&stored, listing].map(|listing| {
        let files = listing.lines().filter_map(|line| line.split_once(' '));
        files
            .map(|(hash, path)| ((hash, path.rsplit('/').next()), path))
            .collect::<BTreeMap<_, _>>()
    });
    // The first release listed whole packages. A source that is gone shows in its arm's digest.
    let differing = now.iter().filter(|(file, _)| !then.contains_key(file));
    let paths: BTreeSet<_> = differing.map(|(_, path)| (*path).to_owned()).collect();
    let paths = Vec::from_iter(paths);
    (!paths.is_empty()).then(|| format!("what the arms load differs ({})", first_few(&paths)))
}
