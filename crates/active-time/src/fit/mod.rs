//! Estimating what a model's time goes to, from how durations vary with token counts.
//!
//! ```text
//! duration = wait + a × output tokens + b × uncached input + c × cached input
//! ```
//!
//! Waits are skewed and heavy-tailed, but do not depend on the counts, so a robust regression
//! recovers `a`, `b` and `c`. Generation and prefill follow from those; the wait is what is left.

mod huber;

use serde::Serialize;
use session_model::{Millis, Tokens};

/// With fewer requests than this the intervals cover too rarely.
const MIN_REQUESTS: usize = 30;

/// More requests than this are thinned evenly. They would narrow the intervals past what a
/// straight line can claim of a real server.
const MAX_REQUESTS: usize = 4000;

/// One request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// From sending it to the end of the answer.
    pub duration: Millis,
    /// Its output tokens.
    pub output: Tokens,
    /// Its input that was not read from the cache.
    pub uncached: Tokens,
    /// Its input that was.
    pub cached: Tokens,
}

impl Sample {
    fn counts(&self) -> [f64; 3] {
        [self.output, self.uncached, self.cached].map(|tokens| tokens.0 as f64)
    }
}

/// A figure with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The best guess.
    pub value: f64,
    /// Its lower and upper bound.
    pub interval: [f64; 2],
}

impl Estimate {
    fn within(self, low: f64, high: f64) -> Self {
        Self {
            value: self.value.clamp(low, high),
            interval: self.interval.map(|bound| bound.clamp(low, high)),
        }
    }
}

/// The rates that the requests imply, and how their time then divides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fit {
    /// Milliseconds for each output token.
    pub ms_per_output_token: Estimate,
    /// For each uncached input token; `None` if that count never varies.
    pub ms_per_uncached_token: Option<Estimate>,
    /// For each cached input token; `None` if that count never varies.
    pub ms_per_cached_token: Option<Estimate>,
    /// The milliseconds spent generating.
    pub generation_ms: Estimate,
    /// Those spent reading the input.
    pub prefill_ms: Estimate,
    /// The rest: queueing, the network and any fixed cost.
    pub server_wait_ms: Estimate,
}

/// Why there is no [`Fit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Declined {
    /// There are too few requests.
    #[error("one takes at least {MIN_REQUESTS} requests with logged tokens")]
    TooFewRequests,
    /// The counts do not vary, or only together.
    #[error("the token counts vary too little")]
    NoVariation,
    /// Longer answers did not clearly take longer.
    #[error("longer answers did not clearly take longer")]
    NoRelation,
}

/// Fits one model's requests.
pub fn fit(samples: &[Sample]) -> Result<Fit, Declined> {
    let mut gathered = Samples::default();
    samples.iter().for_each(|&sample| gathered.add(sample));
    gathered.fit()
}

/// The sums of any number of requests, and evenly spaced ones among them.
#[derive(Default)]
pub(crate) struct Samples {
    pub(crate) count: u64,
    pub(crate) time: Millis,
    tokens: [f64; 3],
    /// Every other one of these goes each time that they reach [`MAX_REQUESTS`].
    kept: Vec<([f64; 3], f64)>,
    halvings: u32,
}

impl Samples {
    #[inline]
    pub(crate) fn add(&mut self, sample: Sample) {
        if self.count.trailing_zeros() >= self.halvings {
            if self.kept.len() == MAX_REQUESTS {
                self.kept = self.kept.iter().copied().step_by(2).collect();
                self.halvings += 1;
            }
            self.kept.push((sample.counts(), sample.duration.0 as f64));
        }
        self.count += 1;
        self.time += sample.duration;
        self.tokens.iter_mut().zip(sample.counts()).for_each(|(sum, count)| *sum += count);
    }

    pub(crate) fn fit(&self) -> Result<Fit, Declined> {
        if self.kept.len() < MIN_REQUESTS {
            return Err(Declined::TooFewRequests);
        }
        let line = huber::Line::fit(&self.kept)
            .filter(|line| line.varies[0])
            .ok_or(Declined::NoVariation)?;
        let rate = |index: usize| line.estimate(std::array::from_fn(|i| f64::from(i == index)));
        if rate(0).interval[0] <= 0.0 {
            return Err(Declined::NoRelation);
        }

        let (total, [output, uncached, cached]) = (self.time.0 as f64, self.tokens);
        let generation = line.estimate([output, 0.0, 0.0]).within(0.0, total);
        let prefill = line.estimate([0.0, uncached, cached]).within(0.0, total - generation.value);
        let [least, most] = line.estimate([output, uncached, cached]).within(0.0, total).interval;
        let wait = total - generation.value - prefill.value;
        Ok(Fit {
            ms_per_output_token: rate(0),
            ms_per_uncached_token: line.varies[1].then(|| rate(1)),
            ms_per_cached_token: line.varies[2].then(|| rate(2)),
            generation_ms: generation,
            prefill_ms: prefill,
            server_wait_ms: Estimate {
                value: wait,
                interval: [wait.min(total - most), wait.max(total - least)],
            },
        })
    }
}
