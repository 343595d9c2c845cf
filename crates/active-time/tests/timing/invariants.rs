//! What holds for any log, however disordered. Durations are unsigned, so a bucket that went
//! negative would show here as a sum that is off.

use active_time::{Figures, Grouping, Period, Scope, Settings};
use jiff::tz::TimeZone;
use log_builder::{HOSTS, generated};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use session_model::{Bytes, Filter, Millis};

use crate::{analysed, buckets, total, with_analysis};

/// A generated session with some lines swapped, dropped or repeated.
fn damaged_log() -> impl Strategy<Value = String> {
    let damage = prop::collection::vec((0..3u8, any::<Index>(), any::<Index>()), 0..6);
    (prop::sample::select(&HOSTS[..]), 0..1000u64, damage).prop_map(|(host, seed, damage)| {
        let session = generated(host, seed, Bytes(40_000));
        let mut lines: Vec<_> = session.text().lines().collect();
        for (kind, a, b) in damage {
            let [a, b] = [a, b].map(|index| 1 + index.index(lines.len() - 1));
            match kind {
                0 => lines.swap(a, b),
                1 => drop(lines.remove(a)),
                _ => lines.insert(a, lines[b]),
            }
        }
        lines.join("\n")
    })
}

fn sum(a: [u64; 5], b: [u64; 5]) -> [u64; 5] {
    std::array::from_fn(|bucket| a[bucket] + b[bucket])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 80, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_millisecond_is_in_exactly_one_bucket_and_one_row(log in damaged_log()) {
        let whole = total(&[&log]);
        prop_assert_eq!(whole.times.total() + whole.times.human, whole.end.unwrap() - whole.start.unwrap());
        with_analysis(&[&log], |analysis| {
            let days = Grouping::Period(Period::Day, TimeZone::UTC);
            for grouping in [days, Grouping::Session, Grouping::Version, Grouping::Prompt, Grouping::Model, Grouping::Hour(TimeZone::UTC), Grouping::Phase] {
                prop_assert_eq!(&Figures::total_of(&analysis.rows(&grouping)), &whole);
            }
            Ok(())
        })?;
    }

    #[test]
    fn adjoining_windows_sum_to_the_whole(log in damaged_log(), cut: Index) {
        let whole = total(&[&log]);
        let length = whole.end.unwrap() - whole.start.unwrap();
        let cut = Some(whole.start.unwrap() + Millis(1 + cut.index(length.0 as usize - 1) as u64));
        let [before, after] = [(None, cut), (cut, None)].map(|(since, until)| {
            let scope = Scope { filter: Filter { since, until, ..Filter::default() }, phase: None };
            analysed(&[&log], &Settings::default(), scope, |analysis| analysis.total()).unwrap()
        });
        prop_assert_eq!(sum(buckets(&before), buckets(&after)), buckets(&whole));
        prop_assert_eq!((before.requests + after.requests, before.calls() + after.calls()), (whole.requests, whole.calls()));
    }

    #[test]
    fn the_gaps_cover_all_of_the_models_time_that_is_not_generation(log in damaged_log()) {
        let (times, gaps) = with_analysis(&[&log], |all| (all.total().times, all.gaps(usize::MAX)));
        prop_assert!(gaps.iter().map(|gap| gap.length).sum::<Millis>() >= times.model() - times.generation);
    }

    #[test]
    fn a_second_copy_of_a_log_changes_nothing(log in damaged_log()) {
        prop_assert_eq!(total(&[&log, &log]), total(&[&log]));
    }
}
