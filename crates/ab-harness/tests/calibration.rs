//! Seeded simulations: how often each rule calls a winner that is not there, and finds one that is.

use ab_harness::stats::{
    Level, Measure, Ruling, SpreadVerdict, TaskRuns, Verdict, judge, spread_verdict,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const EXPERIMENTS: u32 = 2000;
/// The place of input tokens in a simulated family.
const TOKENS: usize = 1;

#[derive(Clone, Copy)]
struct World {
    tasks: usize,
    repeats: usize,
    /// The standard deviation of log tokens between repeats.
    noise: f64,
    /// That of an arm's effect between tasks.
    interaction: f64,
    /// The first arm's true tokens and cost, as a share of the second's.
    ratio: f64,
}

/// Nine tasks and two repeats, with a model as erratic as real ones get.
const NOISY: World = World { tasks: 9, repeats: 2, noise: 0.41, interaction: 0.0, ratio: 1.0 };

fn normal(random: &mut ChaCha8Rng) -> f64 {
    let [u, v]: [f64; 2] = [random.random(), random.random()];
    (-2.0 * (1.0 - u).ln()).sqrt() * (std::f64::consts::TAU * v).cos()
}

impl World {
    /// One run's seven figures. A run that wanders uses more tokens and makes more mistakes.
    fn run(self, size: f64, wandering: f64, ratio: f64, random: &mut ChaCha8Rng) -> [f64; 7] {
        let effort = (wandering + self.noise * normal(random)).exp();
        let tokens = size * effort * ratio;
        let cost = tokens * 1e-6 * (0.15 * normal(random)).exp();
        let mut count = |mean: f64| {
            (0..8).filter(|_| random.random::<f64>() < mean * effort / 8.0).count() as f64
        };
        [
            f64::from(count(0.05) == 0.0),
            tokens,
            cost,
            count(0.9),
            count(0.1),
            count(0.05),
            count(1.2),
        ]
    }

    fn experiment(self, random: &mut ChaCha8Rng) -> Vec<Measure> {
        let (rate, ratio, count) = (Measure::rate, Measure::ratio, Measure::count);
        let kinds: [fn(_) -> _; 7] = [rate, ratio, ratio, count, count, count, count];
        let mut family = kinds.map(|kind| kind(Vec::new()));
        for _ in 0..self.tasks {
            let size = 50_000.0 * (0.5 * normal(random)).exp();
            let [a, b] = [self.ratio, 1.0].map(|ratio| {
                let wandering = self.interaction / 2f64.sqrt() * normal(random);
                (0..self.repeats)
                    .map(|_| self.run(size, wandering, ratio, random))
                    .collect::<Vec<_>>()
            });
            for (at, measure) in family.iter_mut().enumerate() {
                let [a, b] = [&a, &b].map(|runs| runs.iter().map(|run| run[at]).collect());
                measure.tasks.push(TaskRuns { a, b });
            }
        }
        family.into()
    }

    /// The share of experiments in which `happens`.
    fn share(self, experiments: u32, happens: impl Fn(&[Measure]) -> bool) -> f64 {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        (0..experiments).filter(|_| happens(&self.experiment(&mut random))).count() as f64
            / f64::from(experiments)
    }
}

fn any_call(family: &[Measure]) -> bool {
    judge(family).iter().any(|ruling| ruling.verdict.is_win())
}

#[test]
fn identical_arms_get_a_false_call_in_at_most_about_one_experiment_in_twenty() {
    let uneven = World { interaction: 0.41, ..NOISY };
    for world in [NOISY, uneven, World { repeats: 5, ..uneven }] {
        let share = world.share(EXPERIMENTS, any_call);
        // The lower bound shows that the test is not simply silent.
        assert!((0.025..0.06).contains(&share), "{share}");
    }
}

#[test]
fn no_choice_of_metrics_raises_that_risk() {
    const TRIALS: usize = 4000;
    let (world, mut random) = (World { interaction: 0.41, ..NOISY }, ChaCha8Rng::seed_from_u64(2));
    // Output tokens and three times vary as tokens do, and calls and denials as errors do.
    let mut family = || {
        let [mut family, more, others] = [(); 3].map(|()| world.experiment(&mut random));
        family.extend([&more[1..5], &others[1..3]].concat());
        family
    };
    let families: Vec<_> = (0..TRIALS).map(|_| family()).collect();
    let choices: [&[usize]; 5] = [&[0], &[2], &[1, 2], &[0, 2, 7, 11], &Vec::from_iter(0..13)];
    for choice in choices {
        let chosen =
            |family: &[Measure]| Vec::from_iter(choice.iter().map(|&at| family[at].clone()));
        let calls = families.iter().filter(|family| any_call(&chosen(family))).count();
        // The true rate is at most 5%, and this allows two standard errors of the sample.
        let share = calls as f64 / TRIALS as f64;
        assert!(share <= 0.057, "{share} for {choice:?}");
    }
}

#[test]
fn the_spread_rule_makes_a_false_call_in_most() {
    let calls = |measure: &Measure| {
        let level = |arm: fn(&TaskRuns) -> &Vec<f64>| {
            Level::of(measure.tasks.iter().flat_map(|task| (1..).zip(arm(task).iter().copied())))
        };
        spread_verdict(level(|task| &task.a), level(|task| &task.b), measure.better)
            != Some(SpreadVerdict::Tie)
    };
    let share = NOISY.share(EXPERIMENTS, |family| family.iter().any(calls));
    assert!(share > 0.5, "{share}");
}

#[test]
fn a_true_cut_of_forty_percent_is_found() {
    let finds = |family: &[Measure]| judge(family)[TOKENS].verdict == Verdict::AWins;
    let cut = World { ratio: 0.6, ..NOISY };
    for (world, least) in
        [(cut, 0.65), (World { noise: 0.2, ..cut }, 0.98), (World { tasks: 12, ..cut }, 0.85)]
    {
        let share = world.share(300, finds);
        assert!(share > least, "{share} for {} tasks", world.tasks);
    }
}

#[test]
fn intervals_cover_the_true_ratio() {
    let world = World { ratio: 0.6, interaction: 0.41, ..NOISY };
    let covers = |ruling: &Ruling| {
        ruling.interval.is_some_and(|[low, high]| (low..high).contains(&world.ratio.ln()))
    };
    let share = world.share(1000, |family| judge(family)[TOKENS..=TOKENS + 1].iter().all(covers));
    assert!(share > 0.95, "{share}");
}
