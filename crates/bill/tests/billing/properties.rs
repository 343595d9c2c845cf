use bill::{Bill, Billing, Grouping, Part, SessionOutline, Usd};
use log_builder::{Answer, Call, HOSTS, Session};
use proptest::prelude::*;
use session_model::{Filter, Timestamp};

use crate::billed;

#[derive(Clone, Debug)]
enum Step {
    Prompt(usize),
    /// The sizes of its results and its thinking, how the context grows, the share of it read from
    /// the cache, and its output.
    Answer(Vec<usize>, usize, i64, f64, u64),
    Pause(u64),
    Model(&'static str),
    Compact,
    Back(prop::sample::Index),
    Fork,
}

fn step() -> impl Strategy<Value = Step> {
    let growth =
        prop_oneof![8 => 0..3000_i64, 1 => -5000..0_i64, 1 => Just(0), 1 => Just(5_000_000)];
    let answer =
        (prop::collection::vec(0..4000_usize, 0..3), 0..900_usize, growth, 0.0..=1.0, 0..900_u64);
    prop_oneof![
        8 => answer.prop_map(|(results, thinking, growth, read, output)| Step::Answer(results, thinking, growth, read, output)),
        2 => (0..900_usize).prop_map(Step::Prompt),
        1 => (0..600_000_u64).prop_map(Step::Pause),
        1 => prop::sample::select(&["model-a", "model-b"][..]).prop_map(Step::Model),
        1 => Just(Step::Compact),
        1 => any::<prop::sample::Index>().prop_map(Step::Back),
        1 => Just(Step::Fork),
    ]
}

/// A session and those that it was forked from.
fn sessions() -> impl Strategy<Value = Vec<Session>> {
    (prop::sample::select(&HOSTS[..]), prop::collection::vec(step(), 1..40)).prop_map(
        |(host, steps)| {
            let (mut session, mut context) = (Session::new(host, "s"), 2000_u64);
            session.prompt("Go.");
            let (mut past, mut sessions) = (vec![session.clone()], Vec::new());
            for step in steps {
                match step {
                    Step::Answer(results, thinking, growth, read, output) => {
                        context = context.saturating_add_signed(growth);
                        let calls = results.iter().map(|&size| {
                            Call::shell(["ls", "cat a"][size % 2]).giving(&"x".repeat(size))
                        });
                        let cached = (context as f64 * read) as u64;
                        let answer = Answer::calling(calls).thinking(&"y".repeat(thinking));
                        past.push(
                            session
                                .answer(answer.tokens([context - cached, cached, output]))
                                .clone(),
                        );
                    }
                    Step::Prompt(size) => _ = session.prompt(&"z".repeat(size)),
                    Step::Pause(millis) => _ = session.pause(millis),
                    Step::Model(name) => _ = session.model(name),
                    Step::Compact => _ = session.compact("So far."),
                    Step::Back(index) => _ = session.back_to(index.get(&past)).prompt("Again."),
                    Step::Fork => {
                        let fork = session.fork(&format!("fork-{}", sessions.len()));
                        sessions.push(std::mem::replace(&mut session, fork));
                    }
                }
            }
            sessions.into_iter().chain([session]).collect()
        },
    )
}

fn filters() -> impl Strategy<Value = Filter> {
    let since = (0..30_000_i64).prop_map(|millis| Timestamp::parse(&log_builder::at(millis)));
    prop_oneof![
        Just(Filter::default()),
        since.prop_map(|since| Filter { since, ..Filter::default() }),
        Just(Filter { model: Some("model-a".into()), ..Filter::default() }),
        Just(Filter { session: Some("fork-0".into()), ..Filter::default() }),
    ]
}

fn dollars(usd: impl IntoIterator<Item = Option<Usd>>) -> f64 {
    usd.into_iter().flatten().map(Usd::dollars).sum()
}

#[track_caller]
fn assert_close(ours: f64, expected: f64) {
    assert!((ours - expected).abs() < 1e-6, "{ours} is not {expected}");
}

/// The bill is held to the logged counts at the test's prices, with no use of segments.
fn assert_whole(billing: &Billing<'_>, bill: &Bill) {
    let usage: session_model::Usage =
        billing.history().requests().map(|request| request.usage.at_least()).sum();
    let expected = (usage.input.0 * 10 + usage.cache_read.0 + usage.output.0 * 100) as f64 / 1e6;
    assert_close(dollars([bill.usd]) - bill.estimated_usd.dollars(), expected);
    assert_close(dollars(bill.parts.iter().map(|part| part.usd)), dollars([bill.usd]));
    assert_eq!(
        bill.parts.iter().map(|part| part.input_tokens.0).sum::<u64>(),
        usage.total_input().0
    );

    let of_calls = dollars([Part::Arguments, Part::Results].map(|part| bill.part(part)));
    assert_close(dollars(bill.tools.iter().map(|tool| tool.figures.usd)), of_calls);
    assert_close(dollars(bill.commands.iter().map(|command| command.figures.usd)), of_calls);
    assert_close(
        dollars(bill.misses.iter().map(|miss| miss.usd)),
        dollars([bill.part(Part::CacheMisses)]),
    );
}

fn with_sessions<T>(
    sessions: &[Session],
    filter: &Filter,
    read: impl FnOnce(&Billing<'_>) -> T,
) -> T {
    billed(&sessions.iter().map(Session::text).collect::<Vec<_>>(), filter, read)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_parts_the_groups_and_the_requests_each_sum_to_the_bill(sessions in sessions(), filter in filters()) {
        with_sessions(&sessions, &filter, |billing| {
            let (bill, charges) = (billing.bill(), billing.charges());
            assert_whole(billing, &bill);
            for by in [Grouping::Model, Grouping::Session] {
                assert_close(dollars(billing.grouped(&by).iter().map(|group| group.bill.usd)), dollars([bill.usd]));
            }
            let requests = billing.history().requests().map(|request| charges.of_request(request)?.usd);
            assert_close(dollars(requests), dollars([bill.usd]));
        });
    }

    #[test]
    fn the_outline_agrees_with_the_bill(sessions in sessions(), filter in filters()) {
        with_sessions(&sessions, &filter, |billing| {
            let (bill, outline) = (billing.bill(), billing.outline(&Grouping::Model));
            let sum = |of: fn(&SessionOutline<'_>) -> Usd| dollars(outline.sessions.iter().map(|it| Some(of(it))));
            assert_close(sum(|it| it.spend.usd), dollars([bill.usd]));
            assert_close(sum(|it| it.misses.usd), dollars([bill.part(Part::CacheMisses)]));
            assert_close(dollars(outline.periods.values().map(|it| Some(it.usd))), dollars([bill.usd]));
            assert_close(
                dollars(outline.commands.values().map(|(_, spend)| Some(spend.usd))),
                dollars(bill.commands.iter().map(|it| it.figures.usd)),
            );
            assert_eq!(outline.sessions.iter().map(|it| it.requests).sum::<u64>(), bill.requests);
            assert_close(dollars(outline.missed.values().map(|it| Some(it.1.usd))), dollars([bill.part(Part::CacheMisses)]));
            let (charges, calls) = (billing.charges(), || billing.history().calls());
            assert_close(
                dollars(calls().map(|call| outline.round_trip(call))),
                dollars(calls().map(|call| charges.of_call(call).round_trip_usd)),
            );
            assert!(outline.sessions.is_sorted_by(|a, b| a.spend >= b.spend));
            assert!(outline.sessions.iter().all(|it| it.dearest_calls.is_sorted_by(|a, b| a.1 >= b.1)));
        });
    }

    #[test]
    fn the_segments_sum_to_each_context(sessions in sessions(), filter in filters()) {
        with_sessions(&sessions, &filter, |billing| {
            for point in billing.curve() {
                let segments: u64 = Part::ALL.iter().map(|&part| point.tokens(part).0).sum();
                let context = point.request.usage.at_least().total_input().0;
                // Each part is rounded.
                assert!(segments.abs_diff(context) <= 5, "{segments} is not {context}");
            }
        });
    }

    #[test]
    fn the_bill_is_the_same_on_any_number_of_threads(sessions in prop::collection::vec(sessions(), 1..4)) {
        let [one, many] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| with_sessions(&sessions.concat(), &Filter::default(), |billing| billing.bill()))
        });
        prop_assert_eq!(one, many);
    }

    #[test]
    fn absurd_counts_leave_a_bill_that_adds_up(
        host in prop::sample::select(&HOSTS[..]),
        counts in prop::collection::vec(prop::array::uniform3(prop::sample::select(&[0, 1, 7, 1 << 40, 1 << 58][..])), 1..8),
    ) {
        let mut session = Session::new(host, "s");
        for tokens in counts {
            session.prompt("Go.").answer(Answer::calling([Call::shell("ls")]).tokens(tokens));
        }
        let bill = crate::bill_of(&session);
        prop_assert_eq!(bill.parts.iter().filter_map(|part| part.usd).sum::<Usd>(), bill.usd.unwrap_or_default());
    }
}
