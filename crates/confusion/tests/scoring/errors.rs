use confusion::ErrorKind::{self, *};
use confusion::{Excerpts, Rules, Scorer, Signal, ToolUse};
use log_builder::{Answer, Call, HOSTS, Session};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use session_model::{Filter, Host, Logs};

use crate::{summary, task, with_calls};

fn with_errors<T>(log: &str, then: impl FnOnce(ToolUse<'_>) -> T) -> T {
    with_calls(&[log], &Rules::default(), &Filter::default(), then)
}

/// A command that exits with 1, as `host` words it.
fn exiting(host: Host, command: &str, output: &str) -> Call {
    Call::shell(command).failing(&match host {
        Host::Pi => format!("{output}\n\nCommand exited with code 1"),
        Host::Claude => format!("Exit code 1\n{output}"),
        _ => output.to_owned(),
    })
}

fn kinds(log: &str) -> Vec<Option<ErrorKind>> {
    with_errors(log, |calls| calls.calls().map(|(_, score)| score.error).collect())
}

/// The message and the size of each cluster, and the quote of each error.
fn quoted(log: &str) -> (Vec<(String, usize)>, Vec<String>) {
    let (folder, rules) = (log_builder::folder([log]).unwrap(), Rules::default());
    let folds = || (Scorer::new(&rules), Excerpts::new(&rules));
    let (corpus, records) = Logs::find([&folder]).unwrap().read(folds).unwrap();
    let (scores, excerpts): (_, Vec<_>) = records.into_iter().unzip();
    let calls = ToolUse::new(&corpus, scores, &rules, &Filter::default());
    let clusters = calls.clusters().into_iter();
    let (_, listed) = calls.list(Signal::Errors, usize::MAX, &excerpts);
    (
        clusters.map(|one| (one.message(&excerpts).unwrap().to_owned(), one.calls.len())).collect(),
        listed.into_iter().filter_map(|call| call.error).collect(),
    )
}

#[test]
fn a_command_is_judged_by_what_it_is_for_and_what_it_prints() {
    let long = "A line of a long report.\n".repeat(200);
    let cases = [
        ("cd app && uv run pytest -q", "Something is off.", CheckFailed),
        ("npm run lint:css", "", CheckFailed),
        ("npx tidy check src", "", CheckFailed),
        ("./tidy", "src/a.c:3:9: error: a spoon is bent", CheckFailed),
        ("git checkout build", "usage: git checkout BRANCH", BadArguments),
        ("./tidy", "memory usage: high", Other),
        ("cargo test", "open a: No such file or directory\ntest result: FAILED.", CheckFailed),
        ("git push", &format!("{long}3 passed, 1 failed"), CheckFailed),
        ("git push", "job 1 failed", Other),
        ("npm test | tail; git stash pop", "The stash is empty.", Other),
        ("pytest a.py", "ERROR: file or directory not found: a.py", MissingPath),
        ("pytest -k x", "collected 9 items / 9 deselected / 0 selected", NoMatch),
        ("just test", "error parsing config file", Other),
        ("rg x src", "", NoMatch),
        ("make | grep warning", "", NoMatch),
        ("cat a && rg x", "a.rs:3: // No such file or directory", NoMatch),
        ("which whisk", "", NoMatch),
        ("cat a", "cat: a: Permission denied", Other),
        ("git commit && rg x", "fatal: the hook said no", Other),
        ("rg x lib", &format!("rg: lib: No such file or directory\n{long}"), MissingPath),
        ("cat a b", &format!("{long}cat: b: No such file or directory"), MissingPath),
        ("python a.py", "ModuleNotFoundError: No module named 'whisk'", MissingProgram),
        ("node a.js", "Error: Cannot find module './b'", MissingPath),
        ("git log --all-of-it", "fatal: unrecognized argument: --all-of-it", BadArguments),
        ("git merge a", "CONFLICT (content): Merge conflict in a", Precondition),
        ("touch /a", "touch: /a: Read-only file system", Sandbox),
        ("curl a.test", "curl: (28) Connection timed out", Timeout),
        ("./deploy", "It did not work.", Other),
    ];
    for host in HOSTS {
        for (command, output, kind) in cases {
            let log = task(host, [exiting(host, command, output), Call::shell(command)]);
            assert_eq!(kinds(log.text()), [Some(kind), None], "{host}: {command}");
        }
    }
}

#[test]
fn the_shells_own_exit_codes_tell() {
    let cases = [
        (124, "", Timeout),
        (126, "sh: ./test.sh: Permission denied", Other),
        (127, "", MissingProgram),
        (127, "env: node: No such file or directory", MissingProgram),
        (127, "sh: ./test.sh: No such file or directory", MissingPath),
        (130, "1 failed", Cancelled),
    ];
    for (code, output, kind) in cases {
        let call = Call::shell("./test.sh").failing(&format!("Exit code {code}\n{output}"));
        assert_eq!(kinds(task(Host::Claude, [call]).text()), [Some(kind)], "{code}: {output}");
    }
}

#[test]
fn a_tools_error_is_judged_by_the_hosts_words_and_then_by_common_ones() {
    let cases = [
        (Host::Claude, "<tool_use_error>Found 2 matches of the string to replace", EditMismatch),
        (Host::Claude, "File has not been read yet.", Precondition),
        (Host::Claude, "PreToolUse:seek hook error: no", Blocked),
        (Host::Claude, "Sibling tool call errored", Cancelled),
        (Host::Claude, "Permission to use seek has been denied.", Denied),
        (Host::Claude, "MCP error -32602: no", BadArguments),
        (Host::Pi, "Tool seek not found", UnknownTool),
        (Host::Pi, "ENOENT: no such file or directory, open 'a'", MissingPath),
        (Host::Pi, "Operation aborted", Cancelled),
        (Host::Pi, "The server is away.", Other),
    ];
    for (host, text, kind) in cases {
        let log = task(host, [Call::named("seek", json!({})).failing(text)]);
        assert_eq!(kinds(log.text()), [Some(kind)], "{text}");
    }
}

#[test]
fn words_that_pis_own_tools_never_use_are_an_extensions_refusal() {
    let untimed = |calls: Vec<Call>| task(Host::Pi, calls).text().replace("durationMs", "other");
    let write = |text| Call::write("a", "").failing(text);
    let log = untimed(vec![write("Tests come first."), write("EACCES: permission denied")]);
    assert_eq!(kinds(&log), [Some(Blocked), Some(Other)]);

    let other_edit = Call::named("edit", json!({"path": "a", "edits": [{"anchor": "3:ab"}]}));
    assert_eq!(kinds(&untimed(vec![other_edit.failing("The anchor is stale.")])), [Some(Other)]);
    assert_eq!(kinds(task(Host::Pi, [write("Tests come first.")]).text()), [Some(Other)]);
}

#[test]
fn a_command_that_fails_while_polled_is_judged_by_the_polls_output() {
    let item = |payload| json!({"type": "response_item", "payload": payload});
    let mut session = task(Host::Codex, []);
    for (id, name, arguments, output) in [
        (
            "1",
            "exec_command",
            json!({"cmd": "./go"}),
            "Process running with session ID 7\nOutput:\n",
        ),
        (
            "2",
            "write_stdin",
            json!({"session_id": 7, "chars": ""}),
            "Process exited with code 127\nOutput:\nsh: go: not found",
        ),
    ] {
        let arguments = arguments.to_string();
        session.line(item(
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments}),
        ));
        session
            .line(item(json!({"type": "function_call_output", "call_id": id, "output": output})));
    }
    assert_eq!(kinds(session.text()), [Some(MissingProgram), None]);
    assert_eq!(quoted(session.text()).1, ["sh: go: not found"]);
    let polls = with_errors(session.text(), |calls| calls.list(Signal::Polls, 9, &[]).1);
    assert_eq!(Vec::from_iter(polls.iter().map(|poll| poll.command.as_deref())), [Some("go")]);
}

#[test]
fn only_faults_count_as_faults() {
    let calls = [("npm test", ""), ("grep x a", ""), ("whisk", "whisk: command not found")];
    let session = task(Host::Pi, calls.map(|(command, text)| Call::shell(command).failing(text)));
    let shell = summary(&[session.text()]).tools.remove(0);
    assert_eq!((shell.errors, shell.faults), (Some(3), Some(1)));
    assert_eq!(
        Vec::from_iter(shell.errors_by_kind.into_keys()),
        [CheckFailed, NoMatch, MissingProgram]
    );
}

#[test]
fn a_fault_inside_a_script_counts_once() {
    let nested = r#""nestedCalls":{"calls":[{"name":"ls","status":"error","error":"Path not found: a"}]},"isError""#;
    let script = || Call::named("codemode", json!({}));
    let session = task(Host::Pi, [script(), script().failing("Path not found: a")]);
    with_errors(&session.text().replace(r#""isError""#, nested), |calls| {
        let clusters = calls.clusters();
        let sizes = clusters.iter().map(|one| (one.tool, one.kind, one.calls.len()));
        assert_eq!(Vec::from_iter(sizes), [("ls", MissingPath, 1), ("codemode", MissingPath, 1)]);
        let tools = calls.summary().tools;
        assert_eq!(
            [tools[0].faults, tools[1].nested_errors, tools[1].nested_faults],
            [1, 2, 1].map(Some)
        );
        assert_eq!(calls.showing(Signal::Faults).len(), 2);
    });
}

#[test]
fn like_errors_cluster_whatever_their_paths_and_numbers_and_quotes_leave_out_the_header() {
    let missing = |path: &str, line: u32| format!("sh:{line}: {path}: No such file or directory");
    for host in HOSTS {
        let calls = [
            exiting(host, "cat src/a.ts", &missing("src/a.ts", 1)),
            exiting(host, "cat b.md", &format!("Some text.\n{}", missing("b.md", 22))),
            exiting(host, "npm test a", "One is red."),
            exiting(host, "cd b && npm test", "Another is."),
            exiting(host, "cargo test", "One is red."),
        ];
        let (clusters, quotes) = quoted(task(host, calls).text());
        let expected =
            [("sh:N: PATH: No such file or directory", 2), ("npm test", 2), ("cargo test", 1)];
        assert_eq!(
            clusters,
            expected.map(|(message, count)| (message.to_owned(), count)),
            "{host}"
        );
        assert_eq!(quotes[1..3], [&missing("b.md", 22), "One is red."], "{host}");
    }
}

#[test]
fn only_a_declared_parameter_is_named() {
    let cases = [
        (
            Host::Claude,
            "InputValidationError: x:\nThe required parameter `items[0].secret` is missing",
            Some("items"),
        ),
        (
            Host::Claude,
            "Output does not match required schema: /rows/0: must be array",
            Some("rows"),
        ),
        (
            Host::Claude,
            "InputValidationError: x:\nAn unexpected parameter `secret` was provided",
            None,
        ),
        (
            Host::Pi,
            "Validation failed for tool \"x\":\n  - secret: unknown field\n  - path: missing",
            Some("path"),
        ),
        (
            Host::Pi,
            "Validation failed for tool \"x\":\n  - root: must be object\n\n  - secret: missing",
            None,
        ),
    ];
    for (host, text, expected) in cases {
        let log = task(host, [Call::named("x", json!({})).failing(text)]);
        with_errors(log.text(), |calls| {
            assert_eq!(calls.clusters()[0].parameter, expected, "{text}")
        });
    }
}

fn recovery(session: &Session) -> Vec<usize> {
    with_errors(session.text(), |calls| {
        calls.clusters()[0].recovery.iter().map(|call| call.id.index()).collect()
    })
}

#[test]
fn recovery_is_the_calls_before_the_next_success_on_the_same_file_within_ten() {
    let miss = || Call::edit("a.ts", "").failing("String to replace not found in file.");
    let (read, edit) = (|| Call::read("a.ts"), |path| Call::edit(path, ""));
    let of = |calls: Vec<Call>| recovery(&task(Host::Claude, calls));
    assert_eq!(of(vec![miss(), read(), edit("b.ts"), edit("a.ts"), read()]), [1, 2]);
    assert_eq!(of(vec![miss(), read(), miss(), read(), edit("a.ts")]), [1, 3]);
    for (reads, expected) in [(9, 9), (10, 0)] {
        let calls = [miss()].into_iter().chain((0..reads).map(|_| read())).chain([edit("a.ts")]);
        assert_eq!(of(calls.collect()).len(), expected);
    }

    let mut session = task(Host::Claude, []);
    session.answer(Answer::calling([miss(), read()])).call(read()).call(edit("a.ts"));
    assert_eq!(recovery(&session), [2]);
}

#[test]
fn a_command_recovers_when_it_works_and_a_red_test_has_no_recovery() {
    let calls =
        |text| [Call::shell("pytest").failing(text), Call::shell("ls"), Call::shell("pytest -q")];
    assert_eq!(recovery(&task(Host::Pi, calls("pytest: command not found"))), [1]);
    assert_eq!(recovery(&task(Host::Pi, calls("1 failed"))), [0; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Hosts differ in which part of a long result stays escaped.
    #[test]
    fn any_output_gives_the_same_short_message_on_every_host(
        text in "(é|\u{1b}\\[0m|\\\\|\"|\n|\t| |1|a/b|error: |usage:| failed|\\.){0,500}x",
    ) {
        let clusters = HOSTS.map(|host| quoted(task(host, [exiting(host, "go", &text)]).text()).0);
        prop_assert!(clusters.iter().all(|found| found.len() == 1 && found[0].0.len() < 130));
        prop_assert!(text.len() > 400 || clusters.iter().all(|found| *found == clusters[0]), "{clusters:?}");
    }
}
