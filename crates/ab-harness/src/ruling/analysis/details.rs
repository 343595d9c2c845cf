//! What takes a second reading of the traces.

use std::collections::BTreeMap;
use std::ops::Deref;

use confusion::trace::ErrorTally;
use rayon::prelude::*;
use serde::Serialize;

use super::{Caveat, EditSources, Results, Run, ToolErrors};
use crate::score::score_trace;

/// What the runs' traces show, per model and arm. A CSV has none of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Details {
    /// Every tool that was called.
    pub errors_by_tool: Vec<InArm<ToolErrors>>,
    /// What edits were based on.
    pub edits_by_source: Vec<InArm<EditSources>>,
    /// Runs whose trace is gone or unreadable. They keep their recorded figures, and are not here.
    pub runs_without_trace: usize,
}

/// Figures of one model in one arm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct InArm<T> {
    /// The model.
    pub model: String,
    /// The arm.
    pub arm: String,
    /// The figures.
    #[serde(flatten)]
    pub figures: T,
}

impl<T> InArm<T> {
    fn new(model: &str, arm: &str, figures: T) -> Self {
        Self { model: model.into(), arm: arm.into(), figures }
    }
}

impl<T> Deref for InArm<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.figures
    }
}

impl Details {
    pub(super) fn of(results: &Results) -> Self {
        let mut groups: BTreeMap<_, Vec<&Run>> = BTreeMap::new();
        for run in results.runs().filter(|run| run.stored.is_some()) {
            let arm = results.arms.iter().position(|arm| arm.name == run.key.arm);
            groups.entry((&run.key.model, arm, &run.key.arm)).or_default().push(run);
        }
        let parts: Vec<_> = groups
            .into_par_iter()
            .map(|((model, _, arm), runs)| Self::of_group(results, model, arm, &runs))
            .collect();
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.errors_by_tool.extend(part.errors_by_tool);
            all.edits_by_source.extend(part.edits_by_source);
            all.runs_without_trace += part.runs_without_trace;
            all
        })
    }

    fn of_group(results: &Results, model: &str, arm: &str, runs: &[&Run]) -> Self {
        let mut errors = ErrorTally::default();
        let mut edits = EditSources::default();
        let mut read = 0;
        for trace in runs.iter().filter_map(|run| results.trace(run)) {
            errors.add(&trace);
            edits.add(&trace);
            read += 1;
        }
        Self {
            errors_by_tool: errors
                .finish()
                .into_iter()
                .map(|tool| InArm::new(model, arm, tool))
                .collect(),
            edits_by_source: (read > 0)
                .then(|| InArm::new(model, arm, edits))
                .into_iter()
                .collect(),
            runs_without_trace: runs.len() - read,
        }
    }
}

impl Results {
    /// Scores each run again from its trace, by this release's definitions, and returns how many
    /// runs' figures changed. Outcomes and costs stay as recorded, as does a run with no readable trace.
    pub fn rescore(&mut self) -> usize {
        let changed = self.runs.par_iter_mut().filter_map(|(_, run)| {
            let before = run.figures;
            let scored = score_trace(&run.trace_folder()?, &self.rules).transpose()?;
            let (record, _) = run.stored.as_mut()?;
            record.score_error = scored.as_ref().err().map(ToString::to_string);
            let mut score = scored.ok()?;
            // Only the host's stream tells of an answer whose usage it threw away.
            let recorded = record.score.as_ref().map_or(0, |score| score.unmetered_answers);
            score.unmetered_answers = score.unmetered_answers.max(recorded);
            run.figures.set_score(&score);
            (run.figures != before).then_some(())
        });
        let changed = changed.count();
        self.caveats.push(Caveat::Rescored { changed });
        changed
    }
}
