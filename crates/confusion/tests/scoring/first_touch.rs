use log_builder::{Answer, Call, HOSTS, Session};
use serde_json::json;
use session_model::Host;

use crate::{summary, task};

fn edit() -> Call {
    Call::edit("src/a.ts", "new")
}

fn other() -> Call {
    Call::shell("make")
}

fn calls_before(session: &Session) -> Option<u32> {
    summary(&[session.text()]).first_touch.all.calls_before.p99
}

#[test]
fn the_first_call_to_name_the_edited_file_is_the_touch() {
    let cases = [
        (Call::shell("make").giving("error in ./src/a.ts:3"), 1),
        (Call::shell("wc /work/app/src/a.ts"), 1),
        (Call::read("src/a.ts"), 1),
        (Call::shell("cd lib && cd ../src && cat a.ts"), 1),
        (Call::shell("cd /work/app/src; ls").giving("a.ts"), 1),
        (Call::shell("cd lib && cat a.ts"), 3),
        (Call::shell("ls").giving("src/a.ts.bak lib/src/a.ts a.ts"), 3),
    ];
    for host in HOSTS {
        for (call, expected) in cases.clone() {
            let later = Call::edit("src/b.ts", "");
            assert_eq!(
                calls_before(&task(host, [other(), call, other(), edit(), later])),
                Some(expected),
                "{host}"
            );
        }
    }
}

#[test]
fn a_long_result_is_searched_as_the_model_saw_it() {
    let filler = "a \"quoted\" line\n".repeat(100);
    for host in HOSTS {
        for (path, ending, expected) in [
            ("src/a.ts", "\nsrc/a.ts\n", 0),
            ("src/a.ts", "\nlib/src/a.ts", 1),
            ("src/a\"b.ts", "\tsrc/a\"b.ts", 0),
        ] {
            let listing = Call::shell("make").giving(&format!("{filler}{ending}"));
            let session = task(host, [listing, Call::edit(path, "")]);
            assert_eq!(calls_before(&session), Some(expected), "{host} {ending}");
        }
    }
}

#[test]
fn a_searchs_result_may_be_relative_to_its_folder() {
    for host in [Host::Pi, Host::Claude] {
        let found_in = |folder| {
            calls_before(&task(host, [Call::grep("x", folder).giving("a.ts:1: x"), edit()]))
        };
        assert_eq!((found_in("src"), found_in("lib")), (Some(0), Some(1)));
    }
}

#[test]
fn codex_paths_also_resolve_against_a_calls_workdir() {
    let in_src =
        Call::named("exec_command", json!({"cmd": "cat a.ts", "workdir": "/work/app/src"}));
    assert_eq!(calls_before(&task(Host::Codex, [other(), in_src, edit()])), Some(1));
}

#[test]
fn a_write_is_no_edit_and_a_failed_edit_is_one() {
    for host in HOSTS {
        assert_eq!(calls_before(&task(host, [Call::write("src/a.ts", "")])), None);
        assert_eq!(calls_before(&task(host, [other(), edit().failing("No")])), Some(1));
    }
}

#[test]
fn a_result_that_comes_after_the_edit_was_issued_still_counts() {
    let mut session = task(Host::Pi, []);
    assert_eq!(
        calls_before(session.answer(Answer::calling([other().giving("src/a.ts"), edit()]))),
        Some(0)
    );
}

#[test]
fn each_prompt_starts_a_task_and_follow_ups_are_told_apart() {
    for host in HOSTS {
        let mut session = task(host, [other(), other(), Call::read("src/a.ts"), edit()]);
        let touches = summary(&[session.prompt("Again").call(edit()).text()]).first_touch;
        assert_eq!((touches.all.tasks, touches.all.calls_before.p50), (2, Some(0)), "{host}");
        assert_eq!((touches.fresh.tasks, touches.fresh.calls_before.p50), (1, Some(2)), "{host}");
        assert_eq!(touches.all.by_tool.len(), 2);
    }
}

#[test]
fn what_the_host_writes_in_the_users_name_starts_no_task() {
    let mut session = task(Host::Claude, [other()]);
    for text in
        ["<task-notification>done", "<local-command-stdout>", "<command-name>/model</command-name>"]
    {
        session.prompt(text);
    }
    assert_eq!(calls_before(session.call(edit())), Some(1));
}

#[test]
fn a_task_too_large_for_memory_is_still_exact() {
    let filler = "x".repeat(1 << 20);
    let calls = (0..20).map(|index| other().giving(if index == 18 { "src/a.ts" } else { &filler }));
    assert_eq!(calls_before(&task(Host::Pi, calls.chain([edit()]))), Some(18));
}
