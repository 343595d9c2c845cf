use log_builder::{Call, HOSTS};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use session_model::Host;

use crate::{branched, sum, summary, task};

fn redundant(host: Host, calls: impl IntoIterator<Item = Call>) -> u64 {
    sum(&summary(&[task(host, calls).text()]), |tool| tool.redundant)
}

#[test]
fn a_search_repeats_until_an_edit_or_a_write() {
    let search = || Call::grep("x", "src");
    for host in HOSTS {
        assert_eq!(
            redundant(host, [search(), Call::shell("make"), search(), search()]),
            2,
            "{host}"
        );
        assert_eq!(
            redundant(host, [search(), Call::edit("a", "").failing("No"), search()]),
            0,
            "{host}"
        );
        assert_eq!(redundant(host, [search(), Call::write("a", ""), search()]), 0, "{host}");
        assert_eq!(redundant(host, [search(), Call::grep("x", "lib")]), 0, "{host}");
    }
}

#[test]
fn both_searches_must_have_run_and_given_the_same_output() {
    let search = || Call::shell("rg x");
    let fault = || search().failing("rg: command not found");
    for host in HOSTS {
        assert_eq!(redundant(host, [search().giving("a"), search().giving("b")]), 0, "{host}");
        assert_eq!(redundant(host, [fault(), fault(), search()]), 0, "{host}");
        assert_eq!(redundant(host, [search().failing(""), search().failing("")]), 1, "{host}");
        let compacted = summary(&[task(host, [search()]).compact("So far.").call(search()).text()]);
        assert_eq!(compacted.tools[0].redundant, 0, "{host}");
    }
}

#[test]
fn a_scripts_search_goes_by_what_the_script_printed() {
    let nested =
        r#""nestedCalls":{"calls":[{"name":"ls","arguments":{},"status":"ok"}]},"isError""#;
    let scripts = ["a", "b", "b"].map(|text| Call::named("codemode", json!({})).giving(text));
    let log = task(Host::Pi, scripts).text().replace(r#""isError""#, nested);
    assert_eq!(sum(&summary(&[&log]), |tool| tool.redundant), 1);
}

#[test]
fn only_a_pipelines_head_makes_a_shell_call_a_search() {
    let cases = [
        ("cd a && ls", 1),
        ("fd x | wc -l", 1),
        ("npm test | grep x", 0),
        ("echo 'a; rg x'", 0),
        ("cat a", 0),
    ];
    for host in HOSTS {
        for (command, expected) in cases {
            assert_eq!(
                redundant(host, [Call::shell(command), Call::shell(command)]),
                expected,
                "{command}"
            );
        }
    }
}

#[test]
fn key_order_and_nulls_do_not_matter() {
    let calls = [
        json!({"a": 1, "b": [2, 3]}),
        json!({"b": [2, 3], "c": null, "a": 1}),
        json!({"a": 1, "b": [3, 2]}),
    ];
    assert_eq!(redundant(Host::Pi, calls.map(|arguments| Call::named("ls", arguments))), 1);
}

#[test]
fn another_conversations_searches_do_not_count() {
    let [main, side] =
        [0, 1].map(|_| task(Host::Claude, [Call::grep("x", "src")]).text().to_owned());
    let side = side
        .replace(r#""isSidechain":false"#, r#""isSidechain":true,"agentId":"a""#)
        .replace("msg_", "side_")
        .replace("-4000-", "-5000-");
    let found = summary(&[&(main + &side)]);
    assert_eq!((found.calls, sum(&found, |tool| tool.redundant)), (2, 0));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Each step is an edit (0) or one of three searches, and hangs from any earlier step.
    #[test]
    fn earlier_searches_follow_a_calls_ancestry(steps in prop::collection::vec((0..4u8, any::<prop::sample::Index>()), 1..16)) {
        let call = |&(kind, _): &(u8, _)| if kind == 0 { Call::edit("a", "") } else { Call::grep(&kind.to_string(), ".") };
        let parent = |index: usize| (index > 0).then(|| steps[index].1.index(index));
        let mut log = task(Host::Pi, steps.iter().map(call)).text().to_owned();
        let mut expected = 0;
        for (index, &(kind, _)) in steps.iter().enumerate() {
            // The header and the prompt come first, then a call and a result for each step.
            log = branched(&log, 3 + 2 * index, parent(index).map_or(2, |parent| 4 + 2 * parent));
            let ancestors = std::iter::successors(parent(index), |&step| parent(step)).map(|step| steps[step].0);
            expected += u64::from(ancestors.take_while(|&kind| kind != 0).any(|earlier| earlier == kind));
        }
        let found = summary(&[&log]);
        prop_assert_eq!((found.calls, sum(&found, |tool| tool.redundant)), (steps.len() as u64, expected));
    }
}
