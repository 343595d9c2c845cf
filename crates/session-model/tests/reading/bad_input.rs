use std::io::{Read, repeat};

use log_builder::{Call, HOSTS, Session, generated, lines};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use session_model::{Bytes, EventKind, Host, LineFault, LogFile, NotASession, Roles, read_events};

use crate::{calls, described, prompts, results, tokens};

fn session(host: Host) -> String {
    let mut session = Session::new(host, "s");
    session
        .prompt("Go")
        .call(Call::shell("ls").giving("MARK"))
        .call(Call::read("a.ts"))
        .text()
        .to_owned()
}

fn records(log: &str) -> Vec<Value> {
    log.lines().map(|line| line.parse().unwrap()).collect()
}

/// As `jq .` prints it.
fn pretty(log: &str) -> String {
    records(log).iter().map(|record| format!("{record:#}\n")).collect()
}

fn read(log: impl Read) -> LogFile {
    read_events(log, &Roles::new(), |_| {}).unwrap()
}

fn faults(log: impl Read) -> Vec<(u32, LineFault)> {
    read(log).skipped_lines.into_iter().map(|skipped| (skipped.line, skipped.fault)).collect()
}

#[test]
fn a_log_as_people_save_it_reads_as_the_clean_one() {
    for host in HOSTS {
        let clean = session(host);
        let utf16 = |unit: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{clean}").encode_utf16().flat_map(unit).collect()
        };
        let variants: [Vec<u8>; 11] = [
            Value::from(records(&clean)).to_string().into(),
            format!("{:#}", Value::from(records(&clean))).into(),
            pretty(&clean).into(),
            clean.replace('\n', "\r\n").into(),
            format!("\u{feff}{clean}").into(),
            clean.replace("\":\"", "\": \"").replace("\",\"", "\", \"").into(),
            clean.replace('\n', "\n\n  \n").into(),
            clean.trim_end().into(),
            clean.replace("}\n{", "}{").into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        for (index, variant) in variants.iter().enumerate() {
            assert_eq!(
                (calls(variant), faults(&variant[..])),
                (calls(&clean), vec![]),
                "{host} {index}"
            );
        }
    }
}

#[test]
fn odd_characters_in_a_string_lose_no_call() {
    for host in HOSTS {
        let clean = session(host);
        for (odd, shown) in [
            (&br"\ud83d"[..], "\u{fffd}"),
            (b"\xff", "\u{fffd}"),
            ("\u{2028}".as_bytes(), "\u{2028}"),
        ] {
            let parts: Vec<_> = clean.split("MARK").map(str::as_bytes).collect();
            let log = parts.join(&[br"a\n", odd].concat()[..]);
            assert_eq!(calls(&log), calls(&clean));
            assert!(results(&log)[0].ends_with(&format!("a\n{shown}")), "{host}");
        }
    }
}

#[test]
fn a_bad_line_is_located_and_the_rest_counts() {
    for host in HOSTS {
        let clean = session(host);
        let (first, rest) = clean.split_once('\n').unwrap();
        let log = format!(
            "A title\n{first}\n{{\"type\":\"mess\n[1]\n{{\"type\":\"new-kind\"}}\n{rest}{{\"half\":"
        );
        let last = log.lines().count() as u32;
        assert_eq!(faults(log.as_bytes()), [1, 3, 4, last].map(|line| (line, LineFault::Invalid)));
        assert_eq!((calls(&log), tokens(&[&log])), (calls(&clean), tokens(&[&clean])));
    }
}

#[test]
fn records_and_mistakes_in_a_pretty_printed_log_have_their_own_lines() {
    let log = pretty(&session(Host::Pi));
    let lines = described(&log, |event| {
        matches!(event.kind, EventKind::Call(_)).then_some(event.origin.line)
    });
    assert!(
        lines[0] < lines[1]
            && lines.iter().all(|&line| log.lines().nth(line as usize - 2) == Some("{"))
    );

    let last = log.lines().count() as u32;
    assert_eq!(faults(format!("{log}{{\n\"torn").as_bytes()), [(last + 2, LineFault::Invalid)]);
}

#[test]
fn a_record_after_a_run_of_nuls_counts_and_the_loss_is_located() {
    for (host, lost) in HOSTS.into_iter().zip(["\0\0\0", "{\"type\":\"mess\0\0", "\0"]) {
        let clean = session(host);
        let (first, last) = clean.trim_end().rsplit_once('\n').unwrap();
        let log = format!("{lost}{first}\n{lost}{last}");
        assert_eq!((calls(&log), tokens(&[&log])), (calls(&clean), tokens(&[&clean])));
        assert_eq!(
            faults(log.as_bytes()),
            [1, log.lines().count() as u32].map(|line| (line, LineFault::Invalid))
        );
    }
}

#[test]
fn a_long_text_that_is_no_log_is_foreign_without_being_parsed() {
    // Parsing would refuse this as too deep.
    let deep = format!("{}{}", "[".repeat(200_000), "]".repeat(200_000));
    for text in [
        format!("{{\"a\":{deep}}}"),
        format!("{{\n\"a\": {deep}\n}}"),
        format!("[{{}},{{\"a\":{deep}}}]"),
    ] {
        assert_eq!(
            read_events(text.as_bytes(), &Roles::new(), |_| {}).unwrap_err(),
            NotASession::Foreign
        );
    }
}

#[test]
fn a_long_log_in_one_piece_is_read_whatever_the_order_of_its_keys() {
    let long = "word ".repeat(100_000);
    let chat = json!({"messages": [{"id": "1", "type": "user", "content": long}], "projectHash": "p", "sessionId": "s"});
    let entry = json!({"message": {"content": long}, "type": "user", "sessionId": "s"});
    let listed = json!([{"type": "new-kind", "text": long}, entry]);
    for log in [chat, entry, listed] {
        for text in [log.to_string(), format!("{log:#}")] {
            assert_eq!(prompts(text), [format!("Typed {}", long.trim_end())]);
        }
    }
}

#[test]
fn a_format_that_only_resembles_a_hosts_is_foreign() {
    let parts = json!({"type": "user", "sessionId": "s", "message": {"role": "user", "parts": [{"text": "Go"}]}});
    let telemetry =
        json!({"type": "system", "subtype": "ui", "sessionId": "s", "systemPayload": {}});
    let streamed = json!({"type": "user", "session_id": "s", "message": {"content": "Go"}});
    let own_call =
        json!({"type": "tool_call", "subtype": "started", "session_id": "s", "tool_call": {}});
    let messages = [
        json!({"id": "1", "type": "user", "content": "Go"}),
        json!({"id": "2", "type": "other", "thoughts": []}),
    ];
    let header = json!({"sessionId": "s", "projectHash": "p"});
    for log in [
        lines([telemetry, parts]),
        lines([streamed, own_call]),
        lines([json!({"sessionId": "s", "projectHash": "p", "messages": messages})]),
        lines([header].into_iter().chain(messages)),
    ] {
        assert_eq!(
            read_events(log.as_bytes(), &Roles::new(), |_| {}).unwrap_err(),
            NotASession::Foreign
        );
    }
}

#[test]
fn a_torn_header_loses_no_call() {
    for host in [Host::Pi, Host::Codex] {
        assert_eq!(calls(&session(host)[9..]), calls(session(host)));
    }
}

#[test]
fn lines_past_the_limits_are_refused_and_the_rest_counts() {
    let deep = format!("{{\"a\":{}{}}}\n", "[".repeat(100_000), "]".repeat(100_000));
    let clean = session(Host::Pi);
    let log = deep
        .as_bytes()
        .chain(repeat(b'x').take(129 << 20))
        .chain(&b"\n"[..])
        .chain(clean.as_bytes());
    assert_eq!(faults(log), [(1, LineFault::TooDeep), (2, LineFault::TooLong)]);
}

#[test]
fn logs_of_several_hosts_can_be_joined() {
    let joined: String = HOSTS.map(session).concat();
    let hosts: Vec<_> = read(joined.as_bytes()).conversations.iter().map(|one| one.host).collect();
    assert_eq!((hosts, tokens(&[&joined])[0]), (HOSTS.to_vec(), Some(600)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_line_torn_anywhere_is_skipped_as_if_it_were_not_there(
        host in prop::sample::select(&HOSTS[..]),
        line: prop::sample::Index,
        cut: prop::sample::Index,
    ) {
        let session = generated(host, 2, Bytes(5000));
        let mut lines: Vec<_> = session.text().lines().map(str::as_bytes).collect();
        let index = line.index(lines.len());
        lines[index] = &lines[index][..1 + cut.index(lines[index].len() - 1)];
        let torn = lines.join(&b'\n');
        lines[index] = b"";
        prop_assert_eq!(faults(&torn[..]), [(index as u32 + 1, LineFault::Invalid)]);
        prop_assert_eq!(calls(&torn), calls(lines.join(&b'\n')));
    }
}
