//! What some runs will cost, as a range.
//!
//! The logarithm of a run's cost is taken as the level of its set, model and arm, plus its task's
//! effect, plus noise. All three are estimated from earlier runs, and the doubt about each widens
//! the range.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Usd;
use crate::stored::RunKey;

/// Variances of log cost. The first two stand for [`PRIOR_WEIGHT`] runs or tasks until there are more.
const BETWEEN_REPEATS: f64 = 0.4 * 0.4;
const BETWEEN_TASKS: f64 = 0.5 * 0.5;
const PRIOR_WEIGHT: f64 = 2.0;
/// Of an arm that has not run, about the arms that have.
const BETWEEN_ARMS: f64 = 0.3 * 0.3;
/// Of the true level about an assumed one: a factor of three either way is within the range.
const OF_ASSUMPTION: f64 = 0.7 * 0.7;
/// Of a whole session, as with the state of the provider's cache.
const BETWEEN_SESSIONS: f64 = 0.05 * 0.05;
/// The standard deviations that hold nine outcomes in ten.
const REACH: f64 = 1.645;

/// What some runs will cost. The range is meant to hold nine times in ten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// The low end.
    pub low: Usd,
    /// The middle.
    pub likely: Usd,
    /// The high end.
    pub high: Usd,
    /// The runs that it is for.
    pub runs: usize,
    /// Those of them whose set and model have no earlier run, so that their cost is assumed.
    pub assumed_runs: usize,
    /// The earlier runs that it goes by.
    pub earlier_runs: usize,
}

/// A set, a model and an arm.
type Cell<'a> = (&'a str, &'a str, &'a str);

fn cell(key: &RunKey) -> Cell<'_> {
    (&key.set, &key.model, &key.arm)
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: f64,
}

impl Mean {
    fn by<K: Ord>(values: impl Iterator<Item = (K, f64)>) -> BTreeMap<K, Self> {
        let mut means = BTreeMap::<K, Self>::new();
        for (key, value) in values {
            let mean = means.entry(key).or_default();
            (mean.sum, mean.count) = (mean.sum + value, mean.count + 1.0);
        }
        means
    }

    fn value(self) -> f64 {
        self.sum / self.count.max(1.0)
    }
}

/// Something unknown that moves the cost of every run which shares it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Doubt<'a> {
    Noise(usize),
    Task(&'a str),
    /// How typical the earlier tasks were of those that have not run.
    NewTasks,
    Level(Cell<'a>),
    Assumption,
    Session,
}

/// What `runs` will cost, given `earlier` ones and else what each is `assumed` to. None if a run has
/// neither to go by.
pub fn forecast(
    runs: &[RunKey],
    earlier: &[(RunKey, Usd)],
    assumed: impl Fn(&RunKey) -> Option<Usd>,
) -> Option<Forecast> {
    let paid = earlier.iter().filter(|(_, cost)| *cost > Usd::ZERO);
    let logs: Vec<_> = paid.map(|(key, cost)| (key, cost.dollars().ln())).collect();
    let cells = Mean::by(logs.iter().map(|&(key, log)| (cell(key), log)));
    let models = Mean::by(logs.iter().map(|&(key, log)| ((&key.set, &key.model), log)));
    let offsets = || logs.iter().map(|&(key, log)| (&*key.task, log - cells[&cell(key)].value()));
    let tasks = Mean::by(offsets());

    let shrunk = |squares: f64, freedom: usize, prior: f64| {
        (squares.max(0.0) + PRIOR_WEIGHT * prior) / (freedom as f64 + PRIOR_WEIGHT)
    };
    let squares = offsets().map(|(task, offset)| (offset - tasks[task].value()).powi(2)).sum();
    let freedom = (logs.len() + 1).saturating_sub(tasks.len() + cells.len());
    let noise = shrunk(squares, freedom, BETWEEN_REPEATS);
    let squares = tasks.values().map(|task| task.value().powi(2) - noise / task.count).sum();
    let between_tasks = shrunk(squares, tasks.len().saturating_sub(1), BETWEEN_TASKS);

    // The mean cost of new tasks rests on their level and on their spread, and both are estimates.
    let sampled = tasks.len().max(1) as f64;
    let of_sample = (between_tasks + (between_tasks + noise).powi(2) / 2.0) / sampled;

    // The variance of each doubt, and the dollars that it moves.
    let mut doubts: BTreeMap<Doubt<'_>, (f64, f64)> = BTreeMap::new();
    let (mut total, mut assumed_runs) = (0.0, 0);
    for (place, key) in runs.iter().enumerate() {
        let task = tasks.get(&*key.task).copied().unwrap_or_default();
        let trust = between_tasks * task.count / (between_tasks * task.count + noise);
        let of_task = (1.0 - trust) * between_tasks;
        let expected =
            |level: Mean| (level.value() + trust * task.value() + (of_task + noise) / 2.0).exp();
        let level = Doubt::Level(cell(key));
        let (cost, of_level) = match (cells.get(&cell(key)), models.get(&(&key.set, &key.model))) {
            (Some(&own), _) => (expected(own), (level, noise / own.count)),
            (None, Some(&all)) => (expected(all), (level, noise / all.count + BETWEEN_ARMS)),
            (None, None) => {
                assumed_runs += 1;
                (assumed(key)?.dollars(), (Doubt::Assumption, OF_ASSUMPTION))
            }
        };
        total += cost;
        let is_new = task.count == 0.0 && of_level.0 != Doubt::Assumption;
        let shared = [
            (Doubt::Noise(place), noise.exp_m1()),
            (Doubt::Task(&key.task), of_task.exp_m1()),
            (Doubt::Session, BETWEEN_SESSIONS),
            of_level,
        ];
        for (doubt, variance) in
            shared.into_iter().chain(is_new.then_some((Doubt::NewTasks, of_sample)))
        {
            doubts.entry(doubt).or_insert((variance, 0.0)).1 += cost;
        }
    }
    let shares = doubts
        .values()
        .filter(|_| total > 0.0)
        .map(|(variance, moved)| variance * (moved / total).powi(2));
    // Close to Student's t, since a spread that few tasks show may well be too small.
    let reach = if logs.is_empty() { REACH } else { REACH * (1.0 + 1.0 / (sampled + 1.0)) };
    let factor = (reach * shares.sum::<f64>().sqrt()).exp();
    Some(Forecast {
        low: Usd::from_dollars(total / factor)?,
        likely: Usd::from_dollars(total)?,
        high: Usd::from_dollars(total * factor)?,
        runs: runs.len(),
        assumed_runs,
        earlier_runs: logs.len(),
    })
}
