//! Re-reads, results that were cut short, and polls.

use log_builder::{Call, HOSTS, Session};
use serde_json::json;
use session_model::Host;

use crate::{sum, summary, task};

fn rereads(session: &Session) -> u64 {
    sum(&summary(&[session.text()]), |tool| tool.rereads)
}

fn page(word: &str) -> String {
    format!("A \"{word}\" on each line.\n").repeat(100)
}

#[test]
fn only_the_same_long_text_is_a_reread_whichever_call_shows_it() {
    let show = |text: &str| Call::read("a").giving(text);
    let changed = format!("{0}1{0}", page("cup"));
    for host in HOSTS {
        let of = |calls: Vec<Call>| rereads(&task(host, calls));
        let again = Call::shell("git show :a").giving(&page("cup"));
        assert_eq!(of(vec![show(&page("cup")), Call::edit("b", ""), again]), 1, "{host}");
        assert_eq!(of(vec![show(&changed), show(&changed.replace('1', "2"))]), 0, "{host}");
        assert_eq!(of(vec![show("Short."), show("Short.")]), 0, "{host}");
        let red = || Call::shell("npm test").failing(&page("cup"));
        assert_eq!(of(vec![red(), red()]), 0, "{host}");
    }
}

#[test]
fn a_text_that_left_the_context_is_not_reread() {
    let show = || Call::read("a").giving(&page("cup"));
    for host in HOSTS {
        assert_eq!(rereads(task(host, [show()]).compact("So far.").call(show()).call(show())), 1);
    }
    let pruning = json!({"type": "system", "subtype": "microcompact_boundary"});
    assert_eq!(rereads(task(Host::Claude, [show()]).entry(pruning).call(show())), 0);

    let start = task(Host::Pi, []);
    assert_eq!(rereads(start.clone().call(show()).back_to(&start).call(show())), 0);
}

#[test]
fn a_result_is_cut_short_where_the_host_says_so() {
    let long = page("cup").repeat(6);
    let cases = [
        (Host::Pi, format!("{long}\n[Showing lines 1-600 of 900. Use offset=601 to continue.]"), 1),
        (Host::Pi, format!("{long}\n[300 more lines in file. Use offset=601 to continue.]"), 0),
        (Host::Claude, format!("{long}\n... [300 lines truncated] ...\nA note."), 1),
        (Host::Claude, format!("... [300 lines truncated] ...\n{long}"), 0),
        (Host::Claude, "<persisted-output>\nIt is in a file.".to_owned(), 1),
        (Host::Codex, format!("Total output lines: 900\n\n{long}"), 1),
        (Host::Codex, format!("{long}Total output lines: 900"), 0),
    ];
    for (host, text, expected) in cases {
        let found = summary(&[task(host, [Call::shell("make").giving(&text)]).text()]);
        assert_eq!(found.tools[0].cut_short, expected, "{host}: {}", text.replace(&long, "…"));
    }
}

#[test]
fn a_poll_does_nothing_but_wait() {
    let input = |chars| Call::named("write_stdin", json!({"session_id": 7, "chars": chars}));
    let cases = [
        (Host::Codex, input(""), 1),
        (Host::Codex, input("y\n"), 0),
        (Host::Claude, Call::named("TaskOutput", json!({"task_id": "b1"})), 1),
        (Host::Pi, Call::shell("sleep 30 && echo awake"), 1),
        (Host::Pi, Call::shell("sleep 30 && make"), 0),
        (Host::Pi, Call::shell("echo awake"), 0),
    ];
    for (index, (host, call, expected)) in cases.into_iter().enumerate() {
        assert_eq!(summary(&[task(host, [call]).text()]).tools[0].polls, expected, "{index}");
    }
}
