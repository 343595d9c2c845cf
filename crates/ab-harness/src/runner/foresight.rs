//! Gathering what a forecast goes by, and keeping it up as results come.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use session_model::{Tokens, Usage};

use super::plan::{Forecast, forecast};
use super::prepared::{Prepared, SCRIPTED_MODEL};
use super::{ArmCapture, Check};
use crate::Usd;
use crate::stored::{Design, ResultsFolder, RunKey, RunRecord};

/// The forecast of an experiment's remaining runs. Its keys name the model that is really called.
pub(super) struct Foresight {
    design: Design,
    left: Vec<RunKey>,
    earlier: Vec<(RunKey, Usd)>,
    /// By model and arm.
    assumed: BTreeMap<(String, String), Usd>,
    latest: Option<Forecast>,
}

impl Forecast {
    /// The requests of a run whose cost is assumed.
    pub const ASSUMED_REQUESTS: u64 = 12;
    /// What each of them adds to the context, which is cached.
    pub const ASSUMED_GROWTH: Tokens = Tokens(1500);
    /// What each of them puts out.
    pub const ASSUMED_OUTPUT: Tokens = Tokens(300);
}

impl Foresight {
    /// For those of `plan` that have no result among the experiment's own `records`.
    pub(super) fn new(
        prepared: &Prepared<'_>,
        design: &Design,
        check: &Check,
        plan: &[RunKey],
        records: &[RunRecord],
    ) -> Self {
        let results = records.iter().filter(|record| record.outcome.counts());
        let done: BTreeSet<_> = results.map(|record| &record.key).collect();
        let left = plan.iter().filter(|key| !done.contains(key));
        let mut earlier: Vec<_> = records.iter().filter_map(|it| sample(design, it)).collect();
        earlier.extend(neighbours(prepared, design));
        let mut foresight = Self {
            design: design.clone(),
            left: left.map(|key| as_called(design, key)).collect(),
            earlier,
            assumed: check.arms.iter().filter_map(|it| assumed_cost(prepared, it)).collect(),
            latest: None,
        };
        foresight.update();
        foresight
    }

    pub(super) fn forecast(&self) -> Option<Forecast> {
        self.latest
    }

    /// Takes in an attempt that has ended.
    pub(super) fn note(&mut self, record: &RunRecord) {
        let key = as_called(&self.design, &record.key);
        let place = self.left.iter().position(|left| *left == key);
        if let Some(place) = place.filter(|_| record.outcome.counts()) {
            self.left.swap_remove(place);
            self.earlier.extend(sample(&self.design, record));
            self.update();
        }
    }

    fn update(&mut self) {
        if !self.design.rehearsal {
            let assumed =
                |key: &RunKey| self.assumed.get(&(key.model.clone(), key.arm.clone())).copied();
            self.latest = forecast(&self.left, &self.earlier, assumed);
        }
    }
}

fn as_called(design: &Design, key: &RunKey) -> RunKey {
    let own = design.arms.iter().find(|arm| arm.name == key.arm).and_then(|arm| arm.model.as_ref());
    RunKey { model: own.unwrap_or(&key.model).clone(), ..key.clone() }
}

fn sample(design: &Design, record: &RunRecord) -> Option<(RunKey, Usd)> {
    let cost = record.measured_cost().filter(|_| record.outcome.counts())?;
    Some((as_called(design, &record.key), cost))
}

/// The paid results of the same host, thinking level, models and sets, in the other folders beside
/// the experiment file and beside its own.
fn neighbours(prepared: &Prepared<'_>, design: &Design) -> Vec<(RunKey, Usd)> {
    let own = prepared.results.as_ref().and_then(|folder| folder.canonicalize().ok());
    let around = [own.as_deref().and_then(Path::parent), Some(&prepared.experiment.folder)];
    let entries = around.into_iter().flatten().flat_map(super::files::entries);
    let mut roots: BTreeSet<_> = entries.flat_map(|entry| entry.canonicalize()).collect();
    roots.retain(|root| Some(root) != own.as_ref());

    let mut samples = Vec::new();
    for folder in roots.into_iter().flat_map(ResultsFolder::open) {
        let theirs = &folder.manifest.design;
        if theirs.rehearsal
            || theirs.host.name != design.host.name
            || theirs.settings.get("thinking") != design.settings.get("thinking")
        {
            continue;
        }
        for (mut key, cost) in folder.records.iter().filter_map(|record| sample(theirs, record)) {
            // An arm that has changed since then counts as another.
            let digest = theirs.arms.iter().find(|arm| arm.name == key.arm).map(|arm| &arm.digest);
            if !design.arms.iter().any(|arm| arm.name == key.arm && Some(&arm.digest) == digest) {
                key.arm = format!("{} {}", key.arm, digest.map_or("", String::as_str));
            }
            if design.tasks.iter().any(|task| task.set == key.set)
                && prepared.called_models().any(|model| model == key.model)
            {
                samples.push((key, cost));
            }
        }
    }
    samples
}

/// What a run of the captured arm is assumed to cost, under its model and name.
fn assumed_cost(prepared: &Prepared<'_>, capture: &ArmCapture) -> Option<((String, String), Usd)> {
    let model =
        prepared.arm(&capture.arm)?.model(capture.model.as_deref().unwrap_or(SCRIPTED_MODEL));
    let prefix = capture.declarations.default_total.tokens.0;
    let (requests, growth) = (Forecast::ASSUMED_REQUESTS, Forecast::ASSUMED_GROWTH.0);
    let usage = Usage {
        input: Tokens::ZERO,
        cache_write: Tokens(prefix + requests * growth),
        cache_read: Tokens((1..requests).map(|before| prefix + before * growth).sum()),
        output: Tokens(requests * Forecast::ASSUMED_OUTPUT.0),
    };
    let logged = capture.declarations.source.model.as_deref();
    let prices = prepared.experiment.prices.in_session_of(model, logged);
    let cost = prices.cost_of_sum(usage, 0, jiff::Timestamp::now().into())?;
    (model != SCRIPTED_MODEL).then(|| ((model.into(), capture.arm.clone()), cost.usd))
}
