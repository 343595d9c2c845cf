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
            folder.records.iter().try_for_each(|record| results.add(record, &folder.layout))?;
        }
        results.caveats = caveats(&folders, &results);
        Ok(results)
    }

    pub(super) fn add(&mut self, record: &RunRecord, layout: &Layout) -> Result<(), Error> {
        match record.outcome.counts() {
            true => self.insert(run(record, layout))?,
            false => self.lost.push(run(record, layout)),
        }
        Ok(())
    }

    /// The doubts that the records themselves raise.
    pub(super) fn caveats_of_records(&self) -> Vec<Caveat> {
        let (mut attempts, mut causes) = (BTreeMap::new(), BTreeMap::new());
        for (record, _) in self.lost.iter().flat_map(|attempt| &attempt.stored) {
            *attempts.entry(record.outcome).or_default() += 1;
            if record.outcome == RunOutcome::EnvironmentError {
                *causes.entry(record.reason.clone().unwrap_or_default()).or_default() += 1;
            }
        }
        let without = |metric| self.runs().filter(|run| run.figures[metric].is_none()).count();
        let (unpriced, unbounded) = (without(Metric::Cost), without(Metric::Pass));
        let caveats = [
            (!attempts.is_empty()).then_some(Caveat::Uncounted { attempts }),
            (!causes.is_empty()).then_some(Caveat::EnvironmentErrors { causes }),
            (unpriced > 0).then_some(Caveat::UnknownCosts { runs: unpriced }),
            (unbounded > 0).then_some(Caveat::RewardsOutOfRange { runs: unbounded }),
        ];
        caveats.into_iter().flatten().collect()
    }
}

fn run(record: &RunRecord, layout: &Layout) -> Run {
    let mut figures = Figures::default();
    let pass = record.reward.unwrap_or(f64::from(record.outcome == RunOutcome::Pass));
    figures[Metric::Pass] = Some(pass).filter(|pass| (0.0..=1.0).contains(pass));
    figures[Metric::Cost] = record.measured_cost().map(Usd::dollars);
    figures[Metric::WallMs] = record.wall_ms.map(|time| time.0 as f64);
    if let Some(score) = &record.score {
        figures.set_score(score);
    }
    Run {
        key: record.key.clone(),
        figures,
        origin: match layout.is_job() {
            true => layout.run(&record.id).display().to_string(),
            false => format!("{} (run {})", layout.results().display(), record.id),
        },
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

    caveats.extend(results.caveats_of_records());
    caveats
}
