use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;
use session_model::{Millis, OutputCount};

use super::Analysis;
use crate::fit::Samples;
use crate::{Declined, Fit, Sample};

/// What one model's time is estimated to have gone to. It is a fit, not a measurement.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelEstimate {
    /// The model.
    pub model: String,
    /// Its requests that had no retry or stall, and whose tokens are recorded.
    pub requests: u64,
    /// Their time, each from sending to the end of the answer.
    #[serde(rename = "model_ms")]
    pub time: Millis,
    /// The fit, if one could be made.
    pub fit: Option<Fit>,
    /// Otherwise, why not.
    pub declined: Option<Declined>,
}

impl Analysis<'_> {
    /// An estimate for each model, the one with the most time first.
    pub fn estimates(&self) -> Vec<ModelEstimate> {
        let mut by_model: HashMap<&str, Samples> = HashMap::default();
        for place in self.places() {
            let Some((model, answer)) =
                place.file.model(&place.step.origin).zip(self.answer(&place))
            else {
                continue;
            };
            let samples = by_model.entry(model).or_default();
            let duration = answer.end - answer.sent.unwrap_or(answer.after.at);
            let is_plausible = duration > Millis::ZERO && duration <= self.settings.away_after;
            let request = place.request(&answer);
            let is_counted = request.is_metered() && request.output_count == OutputCount::Logged;
            if answer.is_regular && is_plausible && is_counted {
                let usage = request.usage.at_least();
                let uncached = usage.input + usage.cache_write;
                samples.add(Sample {
                    duration,
                    output: usage.output,
                    uncached,
                    cached: usage.cache_read,
                });
            }
        }
        let mut estimates: Vec<_> = (Vec::from_iter(by_model).into_par_iter())
            .map(|(model, samples)| {
                let fit = samples.fit();
                ModelEstimate {
                    model: model.to_owned(),
                    requests: samples.count,
                    time: samples.time,
                    declined: fit.as_ref().err().copied(),
                    fit: fit.ok(),
                }
            })
            .collect();
        estimates.sort_by(|a, b| (Reverse(a.time), &a.model).cmp(&(Reverse(b.time), &b.model)));
        estimates
    }
}
