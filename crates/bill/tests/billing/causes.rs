use bill::{Grouping, Part, Tokens};
use log_builder::{Answer, Call, HOSTS, Session};
use session_model::{Filter, Host, Timestamp};

use crate::{bill_of, billed, millionths, one_call, part, says};

/// The result enters at 500 tokens, and one more request carries it.
fn carried_once(host: Host) -> Session {
    let mut session = one_call(host);
    session.answer(says([520, 1000, 5])).pause(1000).answer(says([5, 1520, 5]));
    session
}

#[test]
fn a_result_pays_when_it_arrives_and_each_time_it_is_carried() {
    for host in HOSTS {
        let bill = bill_of(&carried_once(host));
        assert_eq!(millionths(bill.usd), 15_250 + 2520 + 3000, "{host}");
        assert_eq!(part(&bill, Part::Prefix), (10_000 + 2000, 3000), "{host}");
        assert_eq!(part(&bill, Part::Results), (5000 + 500, 1000), "{host}");

        let (tool, command) = (bill.tools[0].figures, &bill.commands[0]);
        assert_eq!((tool.result_tokens, millionths(tool.round_trip_usd)), (Tokens(500), 12_000));
        assert_eq!(millionths(tool.usd), 5500 + part(&bill, Part::Arguments).0);
        assert_eq!((&*command.name, command.figures), ("git log", tool));
    }
}

#[test]
fn results_that_arrive_together_share_the_growth_by_size() {
    let calls = [("a", 400), ("b", 1200)]
        .map(|(name, size)| Call::named(name, serde_json::json!({})).giving(&"x".repeat(size * 4)));
    let mut session = Session::new(Host::Pi, "s");
    session.answer(Answer::calling(calls).tokens([1000, 0, 20])).answer(says([2020, 1000, 5]));
    let sizes: Vec<_> =
        bill_of(&session).tools.iter().map(|tool| tool.figures.result_tokens.0).collect();
    assert!(sizes[0] + sizes[1] == 2000 && (1480..=1500).contains(&sizes[0]), "{sizes:?}");
}

#[test]
fn growth_far_beyond_the_estimate_is_unexplained() {
    let bill = bill_of(one_call(Host::Pi).answer(says([50_020, 1000, 5])));
    let (results, unexplained) = (part(&bill, Part::Results).1, part(&bill, Part::Unexplained).1);
    assert!(results < 500 && results + unexplained == 50_000, "{results} {unexplained}");
}

#[test]
fn a_count_that_never_changes_explains_nothing() {
    let bill = bill_of(one_call(Host::Pi).answer(says([1000, 0, 20])).answer(says([1000, 0, 20])));
    assert_eq!((part(&bill, Part::Results).1, part(&bill, Part::Unexplained).1), (0, 2000));
}

#[test]
fn a_compaction_keeps_the_prefix_and_ends_a_results_stay() {
    for host in HOSTS {
        let bill = bill_of(carried_once(host).compact("So far.").answer(says([200, 1000, 5])));
        let tokens = [Part::Prefix, Part::Results, Part::Summaries].map(|name| part(&bill, name).1);
        assert_eq!(tokens, [4000, 1000, 200], "{host}");
    }
}

#[test]
fn a_result_on_an_abandoned_branch_is_carried_only_there() {
    for host in [Host::Pi, Host::Claude] {
        let mut start = Session::new(host, "s");
        start.prompt("").answer(says([995, 0, 5]));
        let mut session = start.clone();
        let call = Call::read("a").giving(&"word ".repeat(320));
        session
            .prompt("")
            .answer(Answer::calling([call]).tokens([5, 995, 20]))
            .answer(says([520, 1000, 5]));
        let bill = bill_of(session.back_to(&start).prompt("No.").answer(says([5, 995, 5])));
        assert_eq!((part(&bill, Part::Results).1, bill.misses.len()), (500, 0), "{host}");
    }
}

#[test]
fn a_fork_pays_again_for_the_results_that_it_copies() {
    for host in [Host::Pi, Host::Claude] {
        let original = carried_once(host);
        let mut fork = original.fork("t");
        fork.pause(1000).answer(says([5, 1525, 5]));
        billed(&[original.text(), fork.text()], &Filter::default(), |billing| {
            let bill = billing.bill();
            assert_eq!((bill.requests, bill.tools[0].figures.calls), (4, 1), "{host}");
            assert_eq!(part(&bill, Part::Results), (6000, 1500), "{host}");
            let call = billing.history().calls().next().unwrap();
            assert_eq!(billing.charges().of_call(call).usd, bill.tools[0].figures.usd);
        });
    }
}

#[test]
fn a_filter_bills_its_requests_for_what_they_carry() {
    let filter = Filter { since: Timestamp::parse(&log_builder::at(4000)), ..Filter::default() };
    let bill = billed(&[carried_once(Host::Pi).text()], &filter, |billing| billing.bill());
    assert_eq!((bill.requests, bill.tools[0].figures.calls), (1, 0));
    assert_eq!(part(&bill, Part::Results), (500, 500));
}

#[test]
fn earlier_thinking_leaves_at_a_new_prompt_if_the_count_says_so() {
    for (context, carried) in [(1310, 300), (1010, 0)] {
        let mut session = Session::new(Host::Pi, "s");
        let thought = Answer::saying("").thinking(&"hmm ".repeat(300)).tokens([1000, 0, 300]);
        session.answer(thought).prompt(&"go ".repeat(13)).answer(says([context - 1000, 1000, 5]));
        assert_eq!(part(&bill_of(&session), Part::Thinking).1, carried);
    }
}

#[test]
fn a_placeholder_count_of_output_is_estimated_from_the_growth() {
    let mut session = Session::new(Host::Claude, "s");
    session
        .answer(Answer::saying(&"word ".repeat(400)).tokens([1000, 0, 2]))
        .answer(says([600, 1000, 5]));
    let log = session.text().replacen("\"end_turn\"", "null", 2);
    let bill = billed(&[&log], &Filter::default(), |billing| billing.bill());
    assert_eq!(millionths(Some(bill.estimated_usd)), 598 * 100);
}

#[test]
fn a_model_with_no_price_is_named_and_its_tokens_still_have_causes() {
    let log = carried_once(Host::Claude).text().replace("model-a", "nameless-1");
    let bill = billed(&[&log], &Filter::default(), |billing| billing.bill());
    assert_eq!((bill.usd, bill.tools[0].figures.usd, bill.unpriced_requests), (None, None, 3));
    assert_eq!(bill.unpriced_models, ["nameless-1"]);
    assert_eq!(bill.tools[0].figures.result_tokens, Tokens(500));
}

#[test]
fn an_answer_whose_counts_are_all_zero_has_an_unknown_cost() {
    let mut session = Session::new(Host::Pi, "s");
    let bill = bill_of(session.answer(Answer::calling([Call::read("a")]).tokens([0; 3])));
    assert_eq!((bill.usd, bill.tools[0].figures.usd, bill.unpriced_requests), (None, None, 1));
}

#[test]
fn a_search_that_only_the_hosts_total_shows_pays_its_fee() {
    let mut session = Session::new(Host::Claude, "s");
    session.model("claude-sonnet-4-6").answer(says([1000, 0, 5]));
    let usage =
        serde_json::json!({"inputTokens": 3000, "outputTokens": 50, "webSearchRequests": 2});
    session.line(
        serde_json::json!({"type": "cost-state", "modelUsage": {"claude-sonnet-4-6": usage}}),
    );
    assert_eq!(part(&bill_of(&session), Part::Fees).0, 20_000);
}

#[test]
fn a_file_is_charged_for_the_calls_that_print_it() {
    let mut session = Session::new(Host::Codex, "s");
    let call = Call::read("src/a.rs").giving(&"word ".repeat(320));
    session
        .prompt("")
        .answer(Answer::calling([call]).tokens([1000, 0, 20]))
        .answer(says([520, 1000, 5]));
    billed(&[session.text()], &Filter::default(), |billing| {
        let files = billing.grouped(&Grouping::File);
        assert_eq!(files[0].name.as_deref(), Some("/work/app/src/a.rs"));
        assert_eq!(files[0].bill.usd, billing.bill().tools[0].figures.usd);
    });
}
