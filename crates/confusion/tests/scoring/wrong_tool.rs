use confusion::Rules;
use log_builder::{Call, Session};
use serde_json::json;
use session_model::{Filter, Host};

use crate::{branched, sum, summary, task, with_calls};

const ALL: [&str; 4] = ["bash", "read", "grep", "find"];

fn pick(host: Host, tools: &[&str], command: &str) -> Option<String> {
    let mut session = Session::new(host, "s");
    let shell = summary(&[session.tools(tools).prompt("Go").call(Call::shell(command)).text()])
        .tools
        .remove(0);
    assert_eq!(shell.wrong_tool, Some(shell.wrong_tool_by_target.len() as u64));
    shell.wrong_tool_by_target.into_keys().next()
}

#[test]
fn each_rule_names_its_target() {
    let cases = [
        ("cat a.ts", Some("read")),
        ("sed -n '1,5p' a.ts", Some("read")),
        ("sed -ne 5p a.ts", Some("read")),
        ("cd src && LC_ALL=C grep -rn x . | head", Some("grep")),
        ("rg x", Some("grep")),
        ("git -C repo grep x", Some("grep")),
        ("find . -name '*.ts'", Some("find")),
        ("cat -n a.ts | head -50", Some("read")),
        ("grep -A 3 -e x --include '*.ts' src 2>/dev/null || echo none", Some("grep")),
        ("find src -type f -name '*.ts' | sort", Some("find")),
        ("cat", None),
        ("cat > a.ts <<EOF\ngrep x\nEOF", None),
        ("cat a b > c", None),
        ("cat a.json | python3 -m json.tool", None),
        ("sed -i s/a/b/ a.ts", None),
        ("git log --grep x", None),
        ("npm test | grep x", None),
        ("echo \"a; grep x\"", None),
        ("find . -type d", None),
        ("find . -name x -exec rm {} +", None),
    ];
    for host in [Host::Pi, Host::Claude] {
        for (command, target) in cases {
            assert_eq!(pick(host, &ALL, command).as_deref(), target, "{host}: {command}");
        }
    }
}

#[test]
fn one_call_of_the_tool_must_be_able_to_do_the_whole_command() {
    for command in [
        "grep x a; cat a",
        "make && cat out.txt",
        "cat a b",
        "cat *.ts",
        "cat -A a",
        "cat a | tail -5",
        "for f in a b; do cat $f; done",
        "sed -n '1,5p;9,12p' a",
        "sed -n '/from/,/to/p' a",
        "grep -v x a",
        "grep -o x a",
        "grep x a b",
        "grep x a | grep y",
        "grep x $(git ls-files)",
        "rg --files",
        "find . -mtime -1",
        "find . -name '*.ts' | wc -l",
    ] {
        assert_eq!(pick(Host::Pi, &ALL, command), None, "{command}");
    }
}

#[test]
fn the_target_must_be_active() {
    assert_eq!(pick(Host::Pi, &["bash", "read"], "grep x a"), None);
}

#[test]
fn the_active_set_changes_over_a_session_and_follows_branches() {
    let mut session = Session::new(Host::Pi, "s");
    session.tools(&ALL).prompt("Go").tools(&["bash"]).call(Call::shell("rg x"));
    let picks = |log: &str| summary(&[log]).tools[0].wrong_tool;
    assert_eq!((picks(session.text()), picks(&branched(session.text(), 5, 3))), (Some(0), Some(1)));
}

#[test]
fn without_a_recorded_set_picks_are_inferred_once_the_tool_has_run() {
    let rejected = Call::grep("x", ".").failing("Tool grep not found");
    let calls = [
        Call::shell("rg a"),
        rejected,
        Call::shell("rg b"),
        Call::grep("x", "."),
        Call::shell("rg c"),
    ];
    let found = summary(&[task(Host::Pi, calls).text()]);
    assert_eq!(
        (found.unscored_calls, found.tools[0].wrong_tool, found.tools[0].wrong_tool_inferred),
        (5, None, 1)
    );
}

#[test]
fn a_rules_file_adds_tools_searches_and_rules() {
    let rules: Rules = "\u{feff}search_commands = ['ag']\r\n\
        [tools.run]\nrole = 'shell'\ncommand_argument = 'script'\n\
        [tools.seek]\nrole = 'search'\nduty = 'grep'\n\
        [[wrong_tool]]\ncommand = 'gh issue list'\ntarget = 'issues'\nwithout = ['--json']"
        .parse()
        .unwrap();
    let mut session = Session::new(Host::Pi, "s");
    session.tools(&["run", "seek", "issues"]);
    for script in ["rg x", "gh issue list", "gh issue list --json", "ag x", "ag x"] {
        session.call(Call::named("run", json!({"script": script})));
    }
    let found = with_calls(&[session.text()], &rules, &Filter::default(), |calls| calls.summary());
    assert_eq!(Vec::from_iter(found.tools[0].wrong_tool_by_target.keys()), ["grep", "issues"]);
    assert_eq!((found.tools[0].wrong_tool, sum(&found, |tool| tool.redundant)), (Some(2), 1));
}

#[test]
fn a_mistake_in_a_rules_file_is_located() {
    let message = "[tools.seek]\nrole = 'serch'".parse::<Rules>().unwrap_err().to_string();
    assert!(message.contains("line 2") && message.contains("`search`"), "{message}");
}
