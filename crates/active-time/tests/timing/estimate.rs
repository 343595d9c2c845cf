use active_time::{Declined, Estimate, ModelTime, Sample, fit};
use log_builder::{Answer, HOSTS, Session};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use session_model::{Host, Millis, Tokens};

use crate::with_analysis;

/// Milliseconds for each output, uncached and cached token.
const RATES: [f64; 3] = [15.0, 0.2, 0.01];

/// Requests whose waits are Pareto with index 1.5, so that their variance is infinite.
fn requests(seed: u64, count: usize) -> Vec<Sample> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let request = |_| {
        let counts = [(30.0f64, 3000.0f64), (50.0, 20_000.0), (5000.0, 150_000.0)]
            .map(|(low, high)| rng.random_range(low.ln()..high.ln()).exp().round());
        let wait = 800.0 / rng.random_range(1e-4..1.0f64).powf(1.0 / 1.5);
        let duration =
            wait + counts.iter().zip(RATES).map(|(count, rate)| count * rate).sum::<f64>();
        let [output, uncached, cached] = counts.map(|count| Tokens(count as u64));
        Sample { duration: Millis(duration as u64), output, uncached, cached }
    };
    (0..count).map(request).collect()
}

fn covers(estimate: Estimate, truth: f64) -> bool {
    (estimate.interval[0]..=estimate.interval[1]).contains(&truth)
}

#[test]
fn it_recovers_known_rates_from_each_hosts_logs() {
    for host in HOSTS {
        let mut session = Session::new(host, "s");
        for request in requests(1, 1000) {
            let streaming = request.output.0 * RATES[0] as u64;
            let answer =
                Answer::saying("Done").after(request.duration.0 - streaming).streaming(streaming);
            session.prompt("Go").answer(answer.tokens([
                request.uncached.0,
                request.cached.0,
                request.output.0,
            ]));
        }
        let found = with_analysis(&[session.text()], |analysis| analysis.estimates())
            .remove(0)
            .fit
            .unwrap();
        let rates = [
            found.ms_per_output_token,
            found.ms_per_uncached_token.unwrap(),
            found.ms_per_cached_token.unwrap(),
        ];
        for ((rate, truth), tolerance) in rates.into_iter().zip(RATES).zip([0.01, 0.1, 0.2]) {
            assert!((rate.value / truth - 1.0).abs() < tolerance, "{host}: {rate:?} for {truth}");
        }
    }
}

#[test]
fn its_intervals_cover_about_95_times_in_100() {
    for count in [40, 200] {
        let mut covered = [0; 6];
        for seed in 0..400 {
            let requests = requests(seed, count);
            let found = fit(&requests).unwrap();
            let sum = |part: fn(&Sample) -> f64| requests.iter().map(part).sum::<f64>();
            let generation = sum(|one| one.output.0 as f64 * RATES[0]);
            let prefill =
                sum(|one| one.uncached.0 as f64 * RATES[1] + one.cached.0 as f64 * RATES[2]);
            let checks = [
                (found.ms_per_output_token, RATES[0]),
                (found.ms_per_uncached_token.unwrap(), RATES[1]),
                (found.ms_per_cached_token.unwrap(), RATES[2]),
                (found.generation_ms, generation),
                (found.prefill_ms, prefill),
                (found.server_wait_ms, sum(|one| one.duration.0 as f64) - generation - prefill),
            ];
            for (times, (estimate, truth)) in covered.iter_mut().zip(checks) {
                *times += u32::from(covers(estimate, truth));
            }
        }
        assert!(
            covered.iter().all(|times| (364..=396).contains(times)),
            "{count} requests: {covered:?} of 400"
        );
    }
}

#[test]
fn it_declines_what_it_cannot_fit() {
    let changed = |change: fn(Sample) -> Sample| {
        fit(&Vec::from_iter(requests(1, 100).into_iter().map(change)))
    };
    assert_eq!(fit(&requests(1, 29)), Err(Declined::TooFewRequests));
    assert_eq!(changed(|one| Sample { output: Tokens(50), ..one }), Err(Declined::NoVariation));
    assert_eq!(changed(|one| Sample { cached: one.output, ..one }), Err(Declined::NoVariation));
    assert_eq!(
        changed(|one| Sample { duration: Millis(one.cached.0), ..one }),
        Err(Declined::NoRelation)
    );
    assert_eq!(
        changed(|one| Sample { cached: Tokens(0), ..one }).unwrap().ms_per_cached_token,
        None
    );
}

#[test]
fn the_estimate_divides_the_time_that_the_log_does_not() {
    // Each answer waits 2 s, and then takes 10 ms a token. Pi's log shows only the sum.
    let mut session = Session::new(Host::Pi, "s");
    for output in (100..4100).step_by(100) {
        session
            .prompt("Go")
            .answer(Answer::saying("Done").after(1500 + 10 * output).tokens([1, 1, output]));
    }
    let divided = |log: &str| {
        with_analysis(&[log], |all| ModelTime::new(&all.total().times, &all.estimates()))
    };
    let found = divided(session.text());
    let [generation, wait] =
        [found.estimated_generation, found.estimated_wait].map(|it| it.unwrap().0);
    assert!(generation.abs_diff(820_000) <= 1 && generation + wait == 900_000, "{found:?}");
    assert_eq!([found.measured_generation, found.undivided], [Millis::ZERO; 2]);

    let too_few =
        divided(Session::new(Host::Pi, "s").prompt("Go").answer(Answer::saying("Done")).text());
    assert_eq!((too_few.estimated_generation, too_few.undivided.0), (None, 1500));
}
