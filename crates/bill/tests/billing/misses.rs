use bill::{MissCause, Part};
use log_builder::{HOSTS, Session};
use session_model::Host;

use crate::{bill_of, millionths, part, says};

/// The misses of a request that reads nothing of 9000 cached tokens, after `between`.
fn misses_after(
    host: Host,
    between: impl Fn(&mut Session) -> &mut Session,
) -> Vec<(MissCause, u64, u64)> {
    let mut session = Session::new(host, "s");
    session.tools(&["read"]).prompt("").answer(says([8000, 1000, 5]));
    let bill = bill_of(between(&mut session).prompt("").answer(says([9005, 0, 5])));
    assert_eq!(
        part(&bill, Part::CacheMisses).0,
        bill.misses.iter().map(|miss| millionths(miss.usd)).sum::<u64>()
    );
    bill.misses.iter().map(|miss| (miss.name, miss.tokens.0, millionths(miss.usd))).collect()
}

#[test]
fn a_miss_costs_the_difference_in_price_and_gets_the_first_cause_that_fits() {
    let missed = |cause| [(cause, 9000, 9000 * 9)];
    for host in HOSTS {
        assert_eq!(
            misses_after(host, |session| session.pause(200_000)),
            missed(MissCause::Unknown)
        );
        assert_eq!(misses_after(host, |session| session.pause(301_000)), missed(MissCause::Pause));
        let switched = misses_after(host, |session| session.pause(301_000).model("model-b"));
        assert_eq!(switched, missed(MissCause::ModelSwitch));
        let compacted = misses_after(host, |session| session.model("model-b").compact("So far."));
        assert_eq!(compacted, missed(MissCause::Compaction));
    }
    for host in [Host::Pi, Host::Claude] {
        let changed = misses_after(host, |session| session.tools(&["read", "seek"]));
        assert_eq!(changed, missed(MissCause::ToolsChanged));
    }
}

#[test]
fn a_cache_written_for_an_hour_outlasts_a_shorter_pause() {
    let mut session = Session::new(Host::Claude, "s");
    session.answer(says([0, 1000, 5])).pause(1_800_000).answer(says([9005, 0, 5]));
    let log = session.text().replacen(
        "\"cache_creation_input_tokens\":0",
        "\"cache_creation_input_tokens\":8000",
        2,
    );
    let hourly = log.replacen("1h_input_tokens\":0", "1h_input_tokens\":8000", 2);
    let cause = |log: &str| {
        crate::billed(&[log], &Default::default(), |billing| billing.bill().misses[0].name)
    };
    assert_eq!([cause(&log), cause(&hourly)], [MissCause::Pause, MissCause::Unknown]);
}

#[test]
fn a_small_shortfall_and_a_provider_with_no_cache_are_told_apart() {
    for (first, second, cause) in [
        ([8000, 1000, 5], [1005, 8000, 5], MissCause::Small),
        ([9000, 0, 5], [9005, 0, 5], MissCause::NeverCached),
    ] {
        let mut session = Session::new(Host::Pi, "s");
        assert_eq!(bill_of(session.answer(says(first)).answer(says(second))).misses[0].name, cause);
    }
}
