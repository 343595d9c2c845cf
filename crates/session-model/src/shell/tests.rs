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
