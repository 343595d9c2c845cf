//! Seeded simulations: how often the forecast's range holds what is then spent.
#![cfg(test)]
#![cfg(all(feature = "runner", unix))]

use std::ops::Range;

use ab_harness::Usd;
use ab_harness::runner::plan::forecast;
use ab_harness::stored::RunKey;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const EXPERIMENTS: u32 = 500;
const ARMS: usize = 3;

/// Standard deviations of log cost, and the share of runs that wander off at five times the cost.
#[derive(Clone, Copy, Debug)]
struct World {
    tasks: f64,
    repeats: f64,
    /// Of an arm's effect between tasks.
    interaction: f64,
    runaways: f64,
}

const WORLDS: [World; 3] = [
    World { tasks: 0.3, repeats: 0.15, interaction: 0.0, runaways: 0.0 },
    World { tasks: 0.5, repeats: 0.41, interaction: 0.2, runaways: 0.0 },
    World { tasks: 0.9, repeats: 0.41, interaction: 0.3, runaways: 0.05 },
];

/// Tasks, arms and repeats.
type Runs = (Range<usize>, Range<usize>, Range<u32>);

fn normal(random: &mut ChaCha8Rng) -> f64 {
    let [u, v]: [f64; 2] = [random.random(), random.random()];
    (-2.0 * (1.0 - u).ln()).sqrt() * (std::f64::consts::TAU * v).cos()
}

fn key(task: usize, arm: usize, repeat: u32) -> RunKey {
    RunKey {
        set: "s".into(),
        task: task.to_string(),
        model: "m".into(),
        arm: arm.to_string(),
        repeat,
    }
}

impl World {
    /// Whether the range held, and the ratio of its ends.
    fn trial(self, earlier: &Runs, later: &Runs, random: &mut ChaCha8Rng) -> (bool, f64) {
        let arms = [(); ARMS].map(|()| 0.2 * normal(random));
        let levels = [(); 30].map(|()| {
            let task = self.tasks * normal(random);
            arms.map(|arm| task + arm + self.interaction * normal(random))
        });
        let [earlier, later] = [earlier, later].map(|(tasks, arms, repeats)| {
            let mut runs = Vec::new();
            for (task, arm) in
                tasks.clone().flat_map(|task| arms.clone().map(move |arm| (task, arm)))
            {
                for repeat in repeats.clone() {
                    let usual = (levels[task][arm] + self.repeats * normal(random)).exp();
                    let cost = if random.random_bool(self.runaways) { 5.0 * usual } else { usual };
                    runs.push((key(task, arm, repeat), Usd::from_dollars(0.1 * cost).unwrap()));
                }
            }
            runs
        });
        let (runs, costs): (Vec<_>, Vec<_>) = later.into_iter().unzip();
        let range = forecast(&runs, &earlier, |_| None).unwrap();
        let spent: Usd = costs.into_iter().sum();
        ((range.low..=range.high).contains(&spent), range.high.dollars() / range.low.dollars())
    }
}

#[test]
fn with_earlier_results_the_range_holds_four_times_in_five() {
    let cases: [(&str, Runs, Runs, f64); 5] = [
        ("the same again", (0..12, 0..2, 0..2), (0..12, 0..2, 2..4), 2.5),
        ("a second repeat", (0..12, 0..2, 0..1), (0..12, 0..2, 1..2), 2.5),
        ("a new arm", (0..12, 0..2, 0..2), (0..12, 0..3, 2..4), 2.5),
        ("new tasks", (0..10, 0..2, 0..2), (10..30, 0..2, 0..2), 5.0),
        ("after three tasks", (0..3, 0..2, 0..1), (3..20, 0..2, 0..2), 10.0),
    ];
    for (case, earlier, later, widest) in cases {
        for world in WORLDS {
            let mut random = ChaCha8Rng::seed_from_u64(1);
            let trials: Vec<_> =
                (0..EXPERIMENTS).map(|_| world.trial(&earlier, &later, &mut random)).collect();
            let held =
                trials.iter().filter(|(held, _)| *held).count() as f64 / f64::from(EXPERIMENTS);
            let mut widths: Vec<_> = trials.iter().map(|&(_, width)| width).collect();
            widths.sort_by(f64::total_cmp);
            let width = widths[widths.len() / 2];
            // A range that holds only because it is vast would say nothing.
            assert!(held >= 0.8 && width < widest, "{case}, {world:?}: {held} held, {width} wide");
        }
    }
}

#[test]
fn without_them_it_rests_on_the_assumed_cost_or_is_unknown() {
    let runs = [key(0, 0, 1), key(1, 0, 1)];
    let assumed = forecast(&runs, &[], |_| Usd::from_dollars(0.5)).unwrap();
    assert_eq!((Some(assumed.likely), assumed.assumed_runs), (Usd::from_dollars(1.0), 2));
    assert!(assumed.low * 3 < assumed.likely && assumed.likely * 3 < assumed.high);
    assert_eq!(forecast(&runs, &[], |_| None), None);
    assert_eq!(forecast(&runs, &[], |_| Some(Usd::ZERO)).unwrap().high, Usd::ZERO);
}
