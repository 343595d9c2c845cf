use std::fmt;

use serde::Serialize;

use super::gaps::Gaps;
use super::swaps::Maxima;
use super::{Better, Measure, Outlook, Scale, mean, variance};

/// The fewest tasks that allow a verdict. Five tasks have 32 ways to swap arms, and two of those
/// always match what was seen, so p could not fall below 1/16.
pub const MIN_TASKS: usize = 6;

const LEVEL: f64 = 0.05;

/// What the runs prove about one measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The first arm is better.
    AWins,
    /// The second arm is better.
    BWins,
    /// Nothing is proven. This is not a tie: the gap may be large.
    Inconclusive,
    /// Fewer than [`MIN_TASKS`] tasks have the measure in both arms.
    TooFewTasks,
    /// The arms came out the same on every task.
    NoVariation,
    /// An arm would win, but not with its attempts that have no result counted against it.
    /// [`judge`] knows nothing of those, and never says this.
    Withheld,
    /// A script played the model, so nothing can be proven. [`judge`] never says this either.
    Rehearsal,
}

impl Verdict {
    /// Whether either arm won.
    pub fn is_win(self) -> bool {
        matches!(self, Self::AWins | Self::BWins)
    }
}

/// Writes the name that JSON uses.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The verdict on one measure, with its evidence.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ruling {
    /// What is proven.
    pub verdict: Verdict,
    /// The chance that identical arms would show a gap this clear on any of the measures.
    pub p: Option<f64>,
    /// The mean over tasks of `a` minus `b`, on `scale`.
    pub estimate: Option<f64>,
    /// Bounds on the true gap that hold for all the measures together, 95% of the time.
    pub interval: Option<[f64; 2]>,
    /// The scale of `estimate`, `interval` and `margin`.
    pub scale: Scale,
    /// The smallest gap worth knowing about.
    pub margin: f64,
    /// The tasks that have this measure in both arms.
    pub tasks: usize,
    /// The first arm's plain mean per run on those tasks.
    pub a_mean: Option<f64>,
    /// The second arm's.
    pub b_mean: Option<f64>,
    /// What more runs would bring.
    pub outlook: Option<Outlook>,
}

impl Ruling {
    /// Whether a gap is proven, and yet lies wholly within the margin.
    pub fn is_too_small(&self) -> bool {
        self.verdict.is_win() && self.outlook == Some(Outlook::WithinMargin)
    }
}

/// Rules on a family of measures of the same tasks, and returns one ruling for each, in order.
///
/// The result depends on nothing but the figures: above 20 tasks the swaps are sampled, with a fixed
/// seed. Figures that are not finite count as unknown.
pub fn judge(family: &[Measure]) -> Vec<Ruling> {
    let gaps: Vec<_> = family.iter().map(Gaps::of).collect();
    let normalized: Vec<_> = gaps.iter().map(Gaps::normalized).collect();
    let mut maxima =
        Maxima::of(&normalized.iter().flatten().map(Vec::as_slice).collect::<Vec<_>>());
    let critical = maxima.critical();
    let rulings = family.iter().zip(&gaps).zip(&normalized).map(|((measure, gaps), normalized)| {
        let p = normalized.as_ref().map(|gaps| maxima.p(gaps.iter().sum::<f64>().abs()));
        rule(gaps, measure.better, p, critical)
    });
    rulings.collect()
}

/// `p` is none if every gap is zero.
fn rule(gaps: &Gaps, better: Better, p: Option<f64>, critical: f64) -> Ruling {
    let known = gaps.known();
    let estimate = mean(known.iter().copied());
    let verdict = match p.zip(estimate) {
        _ if known.len() < MIN_TASKS => Verdict::TooFewTasks,
        None => Verdict::NoVariation,
        Some((p, _)) if p > LEVEL => Verdict::Inconclusive,
        Some((_, gap)) if better.favours_a(gap) => Verdict::AWins,
        Some(_) => Verdict::BWins,
    };
    let is_tested = !matches!(verdict, Verdict::TooFewTasks | Verdict::NoVariation);
    let interval = interval(&known, critical).filter(|_| is_tested);
    Ruling {
        verdict,
        p: estimate.map(|_| p.unwrap_or(1.0)),
        estimate,
        interval,
        scale: gaps.scale,
        margin: gaps.margin,
        tasks: known.len(),
        a_mean: gaps.means[0],
        b_mean: gaps.means[1],
        outlook: Outlook::of(gaps, verdict, interval),
    }
}

/// The statistic is a monotone function of Student's t, so its critical value converts to a t, and
/// the interval excludes zero exactly when the verdict is a win.
fn interval(gaps: &[f64], critical: f64) -> Option<[f64; 2]> {
    let n = gaps.len() as f64;
    let t = critical * ((n - 1.0) / (n - critical * critical)).sqrt();
    let (centre, reach) = (mean(gaps.iter().copied())?, t * (variance(gaps)? / n).sqrt());
    reach.is_finite().then_some([centre - reach, centre + reach])
}
