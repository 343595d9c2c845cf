use active_time::{Error, Scope, Settings};
use log_builder::{Answer, Call, HOSTS, START, Session, at, lines};
use serde_json::{Value, json};
use session_model::Host;

use crate::entry::{call, prompt, result, system, text, with};
use crate::{analysed, buckets, seconds, total};

fn two_turns(host: Host) -> Session {
    let mut session = Session::new(host, "s");
    let together = [Call::shell("a").taking(2000), Call::shell("b").taking(500)];
    session.prompt("One").answer(Answer::calling(together)).answer(Answer::saying("Done"));
    session.pause(9000).prompt("Two").answer(Answer::saying("Done"));
    session
}

#[test]
fn parallel_calls_count_once_and_pi_has_no_first_token() {
    let expected =
        [[0, 2000, 0, 4500, 9000], [1500, 2000, 3000, 0, 9000], [1500, 2000, 3000, 0, 9000]];
    assert_eq!(HOSTS.map(|host| buckets(&total(&[two_turns(host).text()]))), expected);
}

#[test]
fn a_fork_counts_only_the_time_that_it_adds() {
    for host in HOSTS {
        let original = two_turns(host);
        let mut fork = original.clone();
        fork.pause(4000).prompt("Three").answer(Answer::saying("Done"));
        let [both, alone] = [total(&[original.text(), fork.text()]), total(&[fork.text()])];
        assert_eq!((buckets(&both), both.requests), (buckets(&alone), 4), "{host}");
    }
}

#[test]
fn without_block_durations_the_first_block_is_unsplit() {
    assert_eq!(
        seconds([prompt(0, "Go"), text(10, "m"), call(13, "m", "Bash"), result(15, "Bash")]),
        [3, 2, 0, 10, 0]
    );
}

#[test]
fn a_tool_that_runs_while_the_model_streams_is_generation() {
    let log = [
        prompt(0, "Go"),
        call(1, "m", "Bash"),
        call(5, "m", "Grep"),
        result(6, "Grep"),
        result(8, "Bash"),
    ];
    assert_eq!(seconds(log), [4, 3, 0, 1, 0]);
}

#[test]
fn stamps_that_step_back_claim_their_time_but_add_none() {
    let log = [
        prompt(0, "Go"),
        result(6, "Bash"),
        call(2, "m", "Bash"),
        call(3, "m", "Grep"),
        result(4, "Grep"),
    ];
    assert_eq!(seconds(log), [1, 3, 0, 2, 0]);
}

#[test]
fn a_long_silence_inside_an_answer_is_a_stall_unless_a_duration_covers_it() {
    let log = |last| [prompt(0, "Go"), text(1, "m"), last];
    assert_eq!(seconds(log(text(121, "m"))), [120, 0, 0, 1, 0]);
    assert_eq!(seconds(log(text(201, "m"))), [0, 0, 0, 201, 0]);
    assert_eq!(
        seconds(log(with(text(201, "m"), json!({"thinkingDurationMs": 199_000})))),
        [200, 0, 0, 1, 0]
    );
    assert_eq!(total(&[&lines(log(text(201, "m")))]).guesses.stalls.0, 200_000);
}

#[test]
fn a_failed_request_and_its_back_off_are_idle() {
    let error = system(3, "api_error", json!({"retryInMs": 5000}));
    assert_eq!(seconds([prompt(0, "Go"), error, text(10, "m")]), [0, 0, 8, 2, 0]);
}

fn pi_header() -> Value {
    json!({"type": "session", "version": 3, "id": "s", "cwd": "/"})
}

#[test]
fn in_pi_an_error_followed_by_a_retry_ends_no_turn() {
    let entry = |end, message| json!({"type": "message", "timestamp": at(end), "message": message});
    let answer = |sent: i64, stop, content| json!({"role": "assistant", "timestamp": START + sent, "stopReason": stop, "content": content});
    let log = lines([
        pi_header(),
        entry(0, json!({"role": "user", "content": "Go"})),
        entry(200, answer(0, "error", json!([]))),
        entry(3000, answer(2200, "stop", json!([{"type": "text", "text": "Done"}]))),
    ]);
    assert_eq!(buckets(&total(&[&log])), [0, 0, 2200, 800, 0]);
}

#[test]
fn hooks_are_tool_and_compaction_is_unsplit() {
    let hook = system(
        4,
        "stop_hook_summary",
        json!({"hookInfos": [{"durationMs": 3000}, {"durationMs": 1000}]}),
    );
    let log = [
        prompt(0, "Go"),
        text(1, "m"),
        hook,
        system(34, "compact_boundary", json!({})),
        prompt(40, "More"),
    ];
    assert_eq!(seconds(log), [0, 3, 0, 31, 6]);
}

#[test]
fn the_time_before_a_typed_compaction_is_the_persons() {
    let command = prompt(100, "<command-name>/compact</command-name>");
    assert_eq!(
        seconds([
            prompt(0, "Go"),
            text(1, "m"),
            system(130, "compact_boundary", json!({})),
            command
        ]),
        [0, 0, 0, 31, 99]
    );
}

#[test]
fn arrival_times_make_a_streams_split_exact_and_beat_its_session_file() {
    let answer = json!({"role": "assistant", "timestamp": START, "responseId": "r", "content": [{"type": "text", "text": "Hi"}]});
    let user = json!({"role": "user", "content": "Go"});
    let line = |arrived: i64, kind, message: &Value| json!({"arrived_ms": START + arrived, "type": kind, "message": message});
    let stream = lines([
        pi_header(),
        line(0, "message_end", &user),
        line(400, "message_start", &answer),
        line(1200, "message_update", &Value::Null),
        line(3000, "message_end", &answer),
    ]);
    let entry = |end, message| json!({"type": "message", "timestamp": at(end), "message": message});
    let session = lines([pi_header(), entry(0, user), entry(3000, answer)]);
    assert_eq!(buckets(&total(&[&session, &stream])), [1800, 0, 1200, 0, 0]);
}

#[test]
fn a_stream_with_no_times_is_an_error_and_not_zeros() {
    let log = lines([
        json!({"type": "assistant", "session_id": "s", "message": {"id": "m", "content": [{"text": "Hi"}]}}),
    ]);
    let outcome =
        analysed(&[&log], &Settings::default(), Scope::default(), |analysis| analysis.total());
    assert!(matches!(outcome, Err(Error::Untimed { .. })), "{outcome:?}");
}

#[test]
fn a_prompt_typed_mid_turn_loses_no_tokens() {
    let mut session = Session::new(Host::Claude, "s");
    let queued =
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also"}});
    session.prompt("Go").call(Call::read("a")).line(queued).answer(Answer::saying("Done"));
    assert_eq!(total(&[session.text()]).tokens.at_least().output.0, 100);
}

#[test]
fn a_turn_that_failed_for_good_counts_once_in_a_fork_and_beside_its_stream() {
    let failed = lines([prompt(0, "Go"), system(60, "api_error", json!({}))]);
    let fork = failed.replace(r#""s""#, r#""fork""#) + &lines([prompt(70, "Again"), text(71, "m")]);
    let stream = lines([system(1, "init", json!({})), system(60, "api_retry", json!({}))])
        .replace("sessionId", "session_id");
    assert_eq!([fork, stream].map(|other| total(&[&failed, &other]).times.idle.0), [60_000; 2]);
}

#[test]
fn the_time_before_a_prompt_typed_mid_turn_is_unsplit() {
    for host in HOSTS {
        let mut session = Session::new(host, "s");
        session
            .prompt("Go")
            .call(Call::read("a"))
            .pause(40_000)
            .prompt("Also")
            .answer(Answer::saying("Done"));
        // Codex announces no new turn for it.
        let (first, rest) = session.text().split_at(session.text().len() / 3);
        let log = first.to_owned() + &rest.replace("task_started", "other");
        assert_eq!(total(&[&log]).times.human.0, 0, "{host}");
    }
}

#[test]
fn a_pause_before_a_compaction_is_the_persons() {
    let mut codex = Session::new(Host::Codex, "s");
    codex.prompt("Go").answer(Answer::saying("Done")).pause(100_000);
    codex.line(json!({"type": "event_msg", "payload": {"type": "task_started"}})).pause(30_000);
    assert_eq!(
        buckets(&total(&[codex.line(json!({"type": "compacted"})).text()]))[3..],
        [30_000, 100_000]
    );

    let mut pi = Session::new(Host::Pi, "s");
    pi.prompt("Go")
        .answer(Answer::saying("Done"))
        .pause(1_200_000)
        .line(json!({"type": "compaction"}));
    assert_eq!(buckets(&total(&[pi.text()]))[3..], [1500, 1_200_000]);
}

#[test]
fn a_log_with_a_single_stamp_is_an_error_and_not_zeros() {
    let outcome =
        analysed(&[&lines([prompt(0, "Go")])], &Settings::default(), Scope::default(), |_| ());
    assert!(matches!(outcome, Err(Error::Untimed { .. })), "{outcome:?}");
}

#[test]
fn every_host_gives_the_same_time_to_the_model() {
    for host in HOSTS {
        let times = total(&[two_turns(host).text()]).times;
        assert_eq!([times.model().0, times.other().0], [4500, 0], "{host}");
    }
}

#[test]
fn neither_a_compaction_nor_a_call_with_no_time_is_the_models() {
    let compacted = [prompt(0, "Go"), text(1, "m"), system(31, "compact_boundary", json!({}))];
    let step = |second: i64, source, more| {
        with(json!({"timestamp": at(second * 1000), "source": source, "message": "…"}), more)
    };
    let call = json!({"tool_call_id": "c", "function_name": "bash", "arguments": {}});
    let results = json!({"results": [{"source_call_id": "c", "content": "ok"}]});
    let steps = [
        step(0, "user", json!({})),
        step(1, "agent", json!({"tool_calls": [call], "observation": results})),
        step(31, "agent", json!({})),
    ];
    let atif =
        json!({"schema_version": "ATIF-v1.6", "session_id": "s", "agent": {}, "steps": steps});
    for log in [lines(compacted), atif.to_string()] {
        let times = total(&[&log]).times;
        assert_eq!([times.model().0, times.other().0], [1000, 30_000], "{log}");
    }
}
