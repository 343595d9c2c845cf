use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;
use session_model::{Millis, OutputCount, Tokens};

use super::Analysis;
use crate::fit::Samples;
use crate::{Declined, Fit, Sample, Times};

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
    #[serde(skip)]
    unsplit: Unsplit,
}

/// One model's requests whose first token has no time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Unsplit {
    /// The time before the first stamp of each.
    all: Millis,
    /// The same of those that the fit is of, their output, and their time after that stamp.
    fitted: Millis,
    output: Tokens,
    streamed: Millis,
}

/// The model's time, divided by measurement where there is one and by the estimate elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ModelTime {
    /// The generation bucket.
    #[serde(rename = "measured_generation_ms")]
    pub measured_generation: Millis,
    /// The idle bucket.
    #[serde(rename = "measured_wait_ms")]
    pub measured_wait: Millis,
    /// The part of its unsplit time that the fits give to generation; `None` with no fit.
    #[serde(rename = "estimated_generation_ms")]
    pub estimated_generation: Option<Millis>,
    /// The part that they leave as waiting for a first token.
    #[serde(rename = "estimated_wait_ms")]
    pub estimated_wait: Option<Millis>,
    /// The rest: models with no fit, and requests that no fit takes in.
    #[serde(rename = "undivided_ms")]
    pub undivided: Millis,
}

impl ModelTime {
    /// Divides the model's part of `total`, given the `estimates` of the same analysis.
    pub fn new(total: &Times, estimates: &[ModelEstimate]) -> Self {
        let (mut all, mut fitted, mut generation) = (Millis::ZERO, Millis::ZERO, 0.0);
        for ModelEstimate { unsplit, fit, .. } in estimates {
            all += unsplit.all;
            if let Some(fit) = fit {
                let whole = fit.ms_per_output_token.value * unsplit.output.0 as f64;
                generation +=
                    (whole - unsplit.streamed.0 as f64).clamp(0.0, unsplit.fitted.0 as f64);
                fitted += unsplit.fitted;
            }
        }
        // The total counts subagents that ran at once only once, so requests can come to more.
        let unsplit = total.model() - total.generation - total.idle;
        let scale = unsplit.share_of(all).unwrap_or(0.0).min(1.0);
        let [fitted, generation] =
            [fitted.0 as f64, generation].map(|millis| Millis((millis * scale) as u64));
        let known = |time| (fitted > Millis::ZERO).then_some(time);
        Self {
            measured_generation: total.generation,
            measured_wait: total.idle,
            estimated_generation: known(generation),
            estimated_wait: known(fitted - generation),
            undivided: unsplit - fitted,
        }
    }
}

impl Analysis<'_> {
    /// An estimate for each model, the one with the most time first.
    pub fn estimates(&self) -> Vec<ModelEstimate> {
        let mut by_model: HashMap<&str, (Samples, Unsplit)> = HashMap::default();
        for place in self.places() {
            let Some((model, answer)) =
                place.file.model(&place.step.origin()).zip(self.answer(&place))
            else {
                continue;
            };
            let (samples, unsplit) = by_model.entry(model).or_default();
            let duration = answer.end - answer.sent.unwrap_or(answer.after.at);
            if duration == Millis::ZERO || duration > self.settings.away_after {
                continue;
            }
            let streamed = answer.end - answer.first_output;
            let lead = (!answer.first_token_known).then(|| duration - streamed);
            unsplit.all += lead.unwrap_or_default();
            let request = place.request(&answer);
            if answer.is_regular
                && request.is_metered()
                && request.output_count == OutputCount::Logged
            {
                let usage = request.usage.at_least();
                let uncached = usage.input + usage.cache_write;
                samples.add(Sample {
                    duration,
                    output: usage.output,
                    uncached,
                    cached: usage.cache_read,
                });
                if let Some(lead) = lead {
                    unsplit.fitted += lead;
                    unsplit.output += usage.output;
                    unsplit.streamed += streamed;
                }
            }
        }
        let mut estimates: Vec<_> = (Vec::from_iter(by_model).into_par_iter())
            .map(|(model, (samples, unsplit))| {
                let fit = samples.fit();
                ModelEstimate {
                    model: model.to_owned(),
                    requests: samples.count,
                    time: samples.time,
                    declined: fit.as_ref().err().copied(),
                    fit: fit.ok(),
                    unsplit,
                }
            })
            .collect();
        estimates.sort_by(|a, b| (Reverse(a.time), &a.model).cmp(&(Reverse(b.time), &b.model)));
        estimates
    }
}
