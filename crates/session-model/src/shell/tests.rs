use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Script;

/// Each head as its words, with `>` in front where its output does not reach the model.
fn heads(source: &str) -> Vec<String> {
    let mut script = Script::default();
    let show = |head: super::Command<'_>| {
        let words: Vec<_> = std::iter::once(head.program()).chain(head.arguments()).collect();
        format!("{}{}", if head.reaches_model() { "" } else { ">" }, words.join(" "))
    };
    script.parse(source).heads().map(show).collect()
}

#[test]
fn finds_heads_and_where_their_output_goes() {
    let cases: &[(&str, &[&str])] = &[
        ("npm test | grep x", &["npm test"]),
        ("cd a && /bin/grep -r 'x y' . | head -3; ls", &["cd a", "grep -r x y .", "ls"]),
        (r#"echo "a; grep x" # ; cat y"#, &["echo a; grep x"]),
        ("A=1 B='x y' rg z", &["rg z"]),
        ("grep -l x * | xargs rm", &[">grep -l x *"]),
        ("grep x f | sort > out; cat out", &[">grep x f", "cat out"]),
        (
            "cat a 2>/dev/null; cat b 2>&1; cat c &>log; cat d >&2",
            &["cat a", "cat b", ">cat c", "cat d"],
        ),
        ("cat > f <<EOF\ngrep x\nEOF\nls", &["ls"]),
        ("git commit -m \"$(cat <<'E'\nit's ) done\nE\n)\" && ls", &["git commit -m $", "ls"]),
        ("(cd a && grep x) | python3", &[">cd a", ">grep x"]),
        ("for f in a b; do cat $f; done > all", &[">for f in a b", ">cat $f"]),
        ("find . | while read f; do cat \"$f\"; done", &[">find ."]),
        ("grep x f |\n  head\nls", &["grep x f", "ls"]),
        ("if ! grep -q x f; then ls; fi", &["grep -q x f", "ls"]),
        ("case $1 in ls|cat) pwd;; (rg) id;; esac; tree", &["pwd", "id", "tree"]),
        ("diff <(cat a) `cat b` $((1 << 2))\nls", &["diff $ $ $", "ls"]),
        ("grep x <<< \"$v\"", &[]),
        ("files=(cat a); echo ${x:-a;b}", &["echo $"]),
    ];
    for (source, expected) in cases {
        assert_eq!(heads(source), *expected, "{source}");
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    for opening in ["$(", "(", "\"$(", "{ "] {
        assert_eq!(heads(&format!("ls; {}", opening.repeat(200_000)))[0], "ls");
    }
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_command_on_the_first_line_is_found_whatever_follows(rest in r#"[a-c é1=;&|()<>'"\\$`{}#\n-]{0,40}"#) {
        prop_assert_eq!(&heads(&format!("first\n{rest}"))[0], "first");
    }
}

/// Runs generated scripts in a real shell, where `p` logs its arguments unless it is piped into.
#[cfg(target_os = "linux")]
mod against_sh {
    use std::process::{Command, Stdio};

    use super::*;

    const PRELUDE: &str =
        r#"exec 9>&1 >/dev/null; p() { [ -c /dev/stdin ] && echo "p $*" >&9; :; }"#;

    fn script() -> impl Strategy<Value = String> {
        let word = prop::sample::select(vec![
            "a",
            "'b; p c'",
            r#""d | p e""#,
            r"f\;g",
            "h#i",
            r#""j\"k""#,
            "l=m",
            "fi",
            "'<<E'",
            r#"n"'"o"#,
        ]);
        let before = prop::sample::select(vec!["", "A=1 ", "B='x; p y' "]);
        let after = prop::sample::select(vec!["", " 2>&1", " >/dev/null", " 2> /dev/null"]);
        let simple = (before, prop::collection::vec(word, 1..3), after)
            .prop_map(|(before, words, after)| format!("{before}p {}{after}", words.join(" ")));
        simple.prop_recursive(3, 12, 2, |inner| {
            let forms = prop::sample::select(vec![
                "L; R",
                "L && R",
                "L # p no\nR",
                "( L ) | p piped; R",
                "p head | { L; }; R",
                "{ L; } |\n p piped\nR",
                "if L; then R; fi",
                "L\np fed <<'E'\np no\nE\nR",
                "case x in (y|x) L;; esac; R",
            ]);
            (forms, inner.clone(), inner).prop_map(|(form, left, right)| {
                form.replace('R', "\0").replace('L', &left).replace('\0', &right)
            })
        })
    }

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn heads_are_the_commands_that_the_shell_pipes_nothing_into(source in script()) {
            let mut shell = Command::new("sh");
            shell.arg("-c").arg(format!("{PRELUDE}\n{source}")).stdin(Stdio::null());
            let ran = String::from_utf8(shell.output().unwrap().stdout).unwrap();
            let found = heads(&source);
            let found: Vec<_> = found.iter().map(|head| head.trim_start_matches('>')).collect();
            prop_assert_eq!(found, ran.lines().collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_label_is_the_first_program_that_works_and_never_an_argument() {
    let cases = [
        ("cd app && A=1 timeout 60s cargo +nightly test -p core | tail -5", "cargo test", false),
        ("git -C /src --no-pager log --oneline; git status", "git log", false),
        ("npm run build && ls dist", "npm run build", true),
        ("uv run --with rich python3 -m pytest -k slow", "pytest", false),
        ("env -u TOKEN KEY=secret ./bin/deploy.sh prod", "deploy.sh", false),
        ("echo ---; sed -n 1,9p a.rs | python3 x.py", "sed", true),
        ("printf x > out && sleep 1", "printf", false),
        ("python3 - <<EOF\nrm -rf x\nEOF", "python3", false),
        ("for f in a b; do wc -l $f; done", "wc", false),
        ("sleep 30", "sleep", false),
        ("docker --host secret ps", "docker", false),
        ("sudo -n cat secret", "cat", false),
        ("apt-get -f install secret", "apt-get", false),
        ("timeout -k 1 5 7z x secret", "7z", false),
        ("uv run --env-file secret x", "uv run", false),
        ("bun ./private/plan.ts", "bun", false),
        ("\"$TOOL\" run", "(other)", false),
        ("retry 3 task lint all", "task lint", false),
    ];
    let programs = super::Programs::new(vec!["retry".into()], vec!["task".into()]);
    for (source, expected, is_compound) in cases {
        let mut label = String::new();
        let found = Script::default().parse(source).label(&programs, &mut label);
        assert_eq!((&*label, found), (expected, Some(is_compound)), "{source}");
    }
}

#[test]
fn the_files_shown_are_those_that_reach_the_model() {
    let source = "cat a b; head -n 20 c; sed -n 1,5p d; sed -n -e 2p e; nl -ba f | sed -n 3p; \
                  sed -i s/x/y/ g; cat h > i; tail *.log";
    let mut script = Script::default();
    let files: String = script.parse(source).heads().flat_map(|head| head.files_shown()).collect();
    assert_eq!(files, "abcdef");
}
