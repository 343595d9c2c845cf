//! The statistics against hand-computed answers, a slow reference and their invariants.

use ab_harness::stats::{
    Better, Level, Measure, Outlook, Ruling, Scale, SpreadVerdict, TaskRuns, Verdict, judge,
    spread_verdict,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A count whose gap on each task is as given.
fn gaps(gaps: &[f64]) -> Measure {
    Measure::count(gaps.iter().map(|gap| TaskRuns { a: vec![*gap], b: vec![0.0] }).collect())
}

fn alone(measure: Measure) -> Ruling {
    judge(&[measure]).remove(0)
}

#[test]
fn six_tasks_can_prove_a_gap_and_five_cannot() {
    let six = alone(gaps(&[1.0, 2.0, 3.0, 1.0, 2.0, 3.0]));
    assert_eq!((six.verdict, six.p, six.estimate), (Verdict::BWins, Some(2.0 / 64.0), Some(2.0)));
    let five = alone(gaps(&[9.0; 5]));
    assert_eq!((five.verdict, five.interval), (Verdict::TooFewTasks, None));
}

#[test]
fn a_higher_pass_rate_wins() {
    let ruling = alone(Measure::rate(vec![TaskRuns { a: vec![1.0, 1.0], b: vec![1.0, 0.0] }; 7]));
    assert_eq!((ruling.verdict, ruling.interval), (Verdict::AWins, Some([0.5, 0.5])));
}

#[test]
fn rounding_is_no_variation() {
    let tasks = vec![TaskRuns { a: vec![0.1, 0.2, 0.3], b: vec![0.3, 0.2, 0.1] }; 8];
    let ruling = alone(Measure::count(tasks));
    assert_eq!(
        (ruling.verdict, ruling.p, ruling.estimate),
        (Verdict::NoVariation, Some(1.0), Some(0.0))
    );
    assert_eq!(ruling.interval, None);
}

#[test]
fn an_unknown_figure_drops_its_task_and_is_never_zero() {
    let mut measure = gaps(&[1.0; 8]);
    measure.tasks[0].b.clear();
    measure.tasks[1].b = vec![f64::NAN];
    let ruling = alone(measure);
    assert_eq!((ruling.tasks, ruling.estimate), (6, Some(1.0)));
    let nothing = alone(Measure::count(vec![TaskRuns::default(); 8]));
    assert_eq!((nothing.verdict, nothing.p, nothing.estimate), (Verdict::TooFewTasks, None, None));
}

#[test]
fn a_zero_changes_no_scale_unless_the_whole_arm_is_free() {
    let mut tasks = vec![TaskRuns { a: vec![4.0], b: vec![2.0] }; 6];
    let ratio = alone(Measure::ratio(tasks.clone()));
    assert!(ratio.scale == Scale::Log && (ratio.estimate.unwrap().exp() - 2.0).abs() < 1e-12);
    tasks[0] = TaskRuns { a: vec![2.0], b: vec![0.0] };
    let with_zero = alone(Measure::ratio(tasks));
    assert_eq!((with_zero.scale, with_zero.tasks, with_zero.b_mean), (Scale::Log, 5, Some(2.0)));
    let free = alone(Measure::ratio(vec![TaskRuns { a: vec![2.0], b: vec![0.0] }; 6]));
    assert_eq!((free.scale, free.estimate), (Scale::Linear, Some(2.0)));
}

#[test]
fn the_outlook_asks_for_repeats_only_where_they_would_help() {
    // Gaps of -1 and 1 have variance 8/7, and 11.2 * 8/7 / 0.5² + 4 is 55.2.
    let steady = [1.0, -1.0].map(|gap| TaskRuns { a: vec![gap; 2], b: vec![0.0; 2] });
    let outlook = |tasks: [TaskRuns; 2]| {
        alone(Measure::count(tasks.iter().cycle().take(8).cloned().collect())).outlook
    };
    assert_eq!(outlook(steady), Some(Outlook::NeedsMore { tasks: 56, repeats: None }));
    // Here a variance of 0.68 between repeats explains all: 11.2 * 0.68/k / 0.5² + 4 <= 8 at k = 8.
    let noisy =
        [0.5, -0.5].map(|gap| TaskRuns { a: vec![gap - 0.5, gap + 0.5], b: vec![-0.3, 0.3] });
    assert_eq!(outlook(noisy), Some(Outlook::NeedsMore { tasks: 17, repeats: Some(8) }));
    let small = [0.1, -0.1].map(|gap| TaskRuns { a: vec![gap], b: vec![0.0] });
    assert_eq!(outlook(small), Some(Outlook::WithinMargin));
}

#[test]
fn sampled_swaps_agree_with_the_binomial() {
    // With gaps of one size this is a sign test: 21 or more of 30 either way has p = 0.04277.
    let measure = gaps(&[[1.0; 21].as_slice(), &[-1.0; 9]].concat());
    let ruling = alone(measure.clone());
    assert!((ruling.p.unwrap() - 0.04277).abs() < 0.002, "{ruling:?}");
    assert_eq!(alone(measure), ruling);
}

#[test]
fn a_gap_equal_to_the_spread_is_a_tie_and_one_repeat_has_no_spread() {
    let a = Level::of([(1, 0.1), (2, 0.3)]);
    let rule = |b: f64| spread_verdict(a, Level::of([(1, b), (2, b)]), Better::Lower);
    assert_eq!([rule(0.4), rule(0.41)], [Some(SpreadVerdict::Tie), Some(SpreadVerdict::AWins)]);
    assert_eq!(spread_verdict(a, Level::of([(1, 5.0), (1, 9.0)]), Better::Lower), None);
}

/// Max-T as it is defined, one swap at a time.
fn reference_p(family: &[Vec<f64>], of: usize) -> f64 {
    let statistic = |gaps: &Vec<f64>, swap: u32| {
        let signed = (0..)
            .zip(gaps)
            .map(|(task, gap): (u32, _)| if swap >> task & 1 == 1 { -gap } else { *gap });
        signed.sum::<f64>().abs() / gaps.iter().map(|gap| gap * gap).sum::<f64>().sqrt().max(1e-300)
    };
    let swaps = 1 << family[of].len();
    let reached = |swap: &u32| {
        family.iter().any(|gaps| statistic(gaps, *swap) >= statistic(&family[of], 0) - 1e-9)
    };
    (0..swaps).filter(reached).count() as f64 / f64::from(swaps)
}

fn families() -> impl Strategy<Value = Vec<Vec<f64>>> {
    (6..11_usize).prop_flat_map(|tasks| {
        vec(vec((-2..7).prop_map(|half| f64::from(half) / 2.0), tasks), 1..4)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn p_is_exact_and_the_interval_agrees_with_it(family in families()) {
        let measures: Vec<_> = family.iter().map(|it| gaps(it)).collect();
        for (at, ruling) in judge(&measures).iter().enumerate() {
            prop_assert_eq!(ruling.p, Some(reference_p(&family, at)));
            let excludes_zero = ruling.interval.is_some_and(|[low, high]| low > 0.0 || high < 0.0);
            prop_assert_eq!(excludes_zero, ruling.verdict.is_win());
        }
    }

    #[test]
    fn swapping_the_arms_mirrors_the_ruling(family in families()) {
        let measures = |sign: f64| -> Vec<_> {
            family.iter().map(|it| gaps(&it.iter().map(|gap| sign * gap).collect::<Vec<_>>())).collect()
        };
        for (one, other) in judge(&measures(1.0)).into_iter().zip(judge(&measures(-1.0))) {
            prop_assert_eq!((one.p, one.estimate), (other.p, other.estimate.map(|gap| -gap)));
            prop_assert_eq!(one.verdict == Verdict::AWins, other.verdict == Verdict::BWins);
        }
    }

    #[test]
    fn any_figures_give_a_p_from_zero_to_one(tasks in vec((vec(prop::num::f64::ANY, 0..3), vec(prop::num::f64::ANY, 0..3)), 0..10)) {
        let tasks: Vec<_> = tasks.into_iter().map(|(a, b)| TaskRuns { a, b }).collect();
        for ruling in judge(&[Measure::ratio(tasks.clone()), Measure::count(tasks)]) {
            prop_assert!(ruling.p.is_none_or(|p| p > 0.0 && p <= 1.0), "{:?}", ruling);
        }
    }
}
