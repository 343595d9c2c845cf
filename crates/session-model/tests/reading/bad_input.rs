use std::io::{Read, repeat};

use log_builder::{Call, HOSTS, Session, generated};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use session_model::{Bytes, EventKind, Host, LineFault, LogFile, Roles, read_events};

use crate::{calls, described, results, tokens};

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
