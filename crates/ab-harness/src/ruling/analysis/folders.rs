//! Runs from results folders, merged across shards.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Arm, Caveat, Error, Figures, Metric, Results, Run};
use crate::Usd;
use crate::stored::{Layout, ResultsFolder, RunOutcome, RunRecord};

/// The results folder that `path` is, or whose manifest or results it is.
pub(super) fn root_of(path: &Path) -> Option<&Path> {
    if path.is_dir() {
        return Some(path);
    }
    path.parent().filter(|parent| {
        let layout = Layout::new(parent);
        path == layout.manifest() || path == layout.results()
    })
}

impl Results {
    pub(super) fn from_folders(roots: &[&Path]) -> Result<Self, Error> {
        let folders = roots.iter().map(ResultsFolder::open).collect::<Result<Vec<_>, _>>()?;
        let Some(first) = folders.first() else { return Ok(Self::default()) };
        let design = &first.manifest.design;
        let arms = design.arms.iter().map(|arm| Arm {
            name: arm.name.clone(),
            tools: Some(arm.tools.clone()),
            about: arm.about.clone(),
            model: arm.model.clone(),
            programs: arm.programs.clone(),
            tool_digests: arm.tool_digests.clone(),
        });
        let mut results = Self {
            runs: BTreeMap::new(),
            lost: Vec::new(),
            arms: arms.collect(),
            tasks: design.tasks.iter().map(|task| task.id.clone()).collect(),
            compare: first.manifest.compare.clone(),
            spent: Some(folders.iter().map(ResultsFolder::spent).sum::<Usd>().dollars()),
            host: Some(design.host.clone()),
            rehearsal: design.rehearsal,
            caveats: Vec::new(),
            prices: design.prices.clone(),
            rules: first.rules()?.into(),
        };
        for folder in &folders {
            let differences = design.differences(&folder.manifest.design);
            if !differences.is_empty() {
                let (first, other) = (first.layout.root().into(), folder.layout.root().into());
                return Err(Error::DifferentExperiments { first, other, differences });
            }
            for record in &folder.records {
                match record.outcome.counts() {
                    true => results.insert(run(record, &folder.layout))?,
                    false => results.lost.push(run(record, &folder.layout)),
                }
            }
        }
        results.caveats = caveats(&folders, &results);
        Ok(results)
    }
}

fn run(record: &RunRecord, layout: &Layout) -> Run {
    let mut figures = Figures::default();
    figures[Metric::Pass] = Some(f64::from(record.outcome == RunOutcome::Pass));
    figures[Metric::Cost] = record.measured_cost().map(Usd::dollars);
    figures[Metric::WallMs] = record.wall_ms.map(|time| time.0 as f64);
    if let Some(score) = &record.score {
        figures.set_score(score);
    }
    Run {
        key: record.key.clone(),
        figures,
        origin: format!("{} (run {})", layout.results().display(), record.id),
        stored: Some((record.clone(), layout.clone())),
    }
}

fn caveats(folders: &[ResultsFolder], results: &Results) -> Vec<Caveat> {
    let manifests = || folders.iter().map(|folder| &folder.manifest);
    let mut caveats = Vec::new();

    let finished = results.runs.len() as u64;
    let planned = manifests().map(|manifest| manifest.planned).fold(0, u64::saturating_add);
    if finished < planned {
        let reasons: BTreeSet<_> =
            manifests().filter_map(|manifest| manifest.stopped.clone()).collect();
        caveats.push(Caveat::Unfinished {
            finished,
            planned,
            reasons: reasons.into_iter().collect(),
        });
    }

    let shards: Vec<_> = manifests().filter_map(|manifest| manifest.options.shard).collect();
    let given = shards.iter().map(|shard| shard.index).collect::<BTreeSet<_>>().len();
    let count = shards.iter().map(|shard| shard.count.get()).max().unwrap_or(0);
    if given < count as usize {
        caveats.push(Caveat::MissingShards { given, count });
    }

    if manifests().any(|manifest| manifest.topped_up) {
        caveats.push(Caveat::SecondLook);
    }

    caveats.extend(folders.iter().filter_map(|folder| {
        Some(Caveat::TornLine {
            path: folder.layout.results().display().to_string(),
            line: folder.torn_line?,
        })
    }));

    let mut attempts = BTreeMap::new();
    for record in
        folders.iter().flat_map(|folder| &folder.records).filter(|record| !record.outcome.counts())
    {
        *attempts.entry(record.outcome).or_default() += 1;
    }
    if !attempts.is_empty() {
        caveats.push(Caveat::Uncounted { attempts });
    }

    let runs = results.runs().filter(|run| run.figures[Metric::Cost].is_none()).count();
    if runs > 0 {
        caveats.push(Caveat::UnknownCosts { runs });
    }
    caveats
}
