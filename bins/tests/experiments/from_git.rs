//! Tasks from the history of a small repository.

use std::fs;

use serde_json::Value;
use session_model::Host;

use crate::lab::{Lab, PROGRAM, Ran, runs};

on_every_host!(
    they_rehearse_and_are_not_proven_again,
    a_run_has_its_dependencies_and_cannot_reach_the_fix,
);

const RUN_FILES: &str = "for test in {files}; do sh $test || exit; done";
const FULL_MESSAGE: &str = "Double the number (#4)\n\nAsked for the value of two, the program \
    should answer four. For now it answers with the number that it was given.\n\n\
    Signed-off-by: A <a@example.org>";

impl Lab {
    fn commit(&self, message: &str, files: &[(&str, &str)]) {
        files.iter().for_each(|(name, text)| self.write(name, text));
        let git = |args: &[&str]| {
            let author = ["-c", "user.name=A", "-c", "user.email=a@example.org"];
            Ran::from(self.program("git").args(author).args(args).output().unwrap()).exits(0)
        };
        git(&[&["add"], &*files.iter().map(|(name, _)| *name).collect::<Vec<_>>()].concat());
        git(&["commit", "--quiet", "--message", message]);
    }

    /// A program, and then a fix with its test.
    fn with_fix(self) -> Self {
        self.commit("Start", &[("lib.sh", "value() { echo $1; }\n")]);
        let test = ("tests/two.sh", ". ./lib.sh; test $(value 2) = 4\n");
        self.commit(FULL_MESSAGE, &[("lib.sh", "value() { echo $(($1 * 2)); }\n"), test]);
        self
    }

    fn make_tasks(&self, args: &[&str]) -> Ran {
        let mut command = self.program(PROGRAM);
        command.envs(std::env::var_os("RUSTUP_HOME").map(|home| ("RUSTUP_HOME", home)));
        command.args(["tasks", "--from-git"]).args(args).output().unwrap().into()
    }

    /// Each new task's folder and kind of prompt, and why each other commit was left out.
    fn made(&self, args: &[&str]) -> (Vec<(String, String)>, Vec<String>) {
        let json = self.make_tasks(&[args, &["--format", "json"]].concat()).exits(0).stdout;
        let json: Value = serde_json::from_str(&json).unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let task = |it: &Value| {
            (format!("tool-ab-tasks/history/{}", text(&it["id"])), text(&it["prompt"]))
        };
        let [tasks, dropped] = ["tasks", "dropped"].map(|key| json[key].as_array().unwrap().iter());
        (tasks.map(task).collect(), dropped.map(|it| text(&it["reason"])).collect())
    }
}

#[test]
fn each_commit_becomes_a_fair_task_or_says_why_not() {
    let lab = Lab::new().with_fix();
    let double = lab.read("lib.sh");
    let more = format!("{double}halve() {{ echo $(($1 / 2)); }}\n");
    let halving = ("tests/a half.sh", ". ./lib.sh; test $(halve 4) = 2\n");
    lab.commit("Explain", &[("README.md", "Numbers.\n")]);
    lab.commit(&FULL_MESSAGE.replace("Double", "Split"), &[("lib.sh", &more), halving]);
    lab.commit("Revert", &[("lib.sh", &double), (halving.0, "true\n")]);
    lab.commit("Tidy", &[("lib.sh", &format!("# Sums.\n{double}"))]);
    lab.commit("Large", &[("big.sh", &": \n".repeat(500)), ("tests/big.sh", "sh big.sh\n")]);
    lab.commit("Idle", &[("other.sh", ":\n"), ("tests/idle.sh", "true\n")]);
    let entry = "- `value` answers with three times the number that it is given, where it used \
                 to answer with twice that number. See lib.sh.\n";
    let triple = [
        ("lib.sh", "value() { echo $(($1 * 3)); }\n"),
        ("tests/two.sh", ". ./lib.sh; test $(value 2) = 6\n"),
        ("CHANGELOG.md", entry),
    ];
    lab.commit("Triple", &triple);

    let (tasks, dropped) =
        lab.made(&["--test", "for test in {files}; do sh \"$test\" || exit; done"]);
    let kinds: Vec<_> = tasks.iter().map(|(_, kind)| kind).collect();
    assert_eq!(kinds, ["changelog", "tests", "message"]);
    let expected = ["too_large", "no_tests", "repeat", "no_source", "no_parent", "passes_before"];
    assert_eq!(dropped, expected);
    assert!(lab.read(&format!("{}/task.toml", tasks[0].0)).contains("names_file = true"));
    let prompt = lab.read(&format!("{}/instruction.md", tasks[2].0));
    assert!(prompt.ends_with("was given.\n") && prompt.contains("Double the number\n"), "{prompt}");
    lab.sh(r#"test "$(git status --porcelain --ignored)" = "?? tool-ab-tasks/""#);
    assert_eq!(fs::read_dir(lab.outside("temp")).unwrap().count(), 0);
}

#[test]
fn a_description_that_leaves_out_what_the_tests_expect_is_not_used() {
    let lab = Lab::new().with_fix();
    for (fix, test) in [
        ("value() { echo 'no such number'; }", "value | grep 'no such number'"),
        ("value() { echo raise RangeError; }", "value | grep RangeError"),
    ] {
        let test = format!(". ./lib.sh; {test}");
        lab.commit("Explain", &[("README.md", &format!("A RangeError for no such number. {fix}"))]);
        lab.commit(FULL_MESSAGE, &[("lib.sh", fix), ("tests/two.sh", &test)]);
        assert_eq!(lab.made(&["HEAD", "--test", RUN_FILES]).0[0].1, "tests");
    }
}

#[test]
fn an_edited_task_stays_even_under_another_name() {
    let lab = Lab::new().with_fix();
    let (tasks, _) = lab.made(&["HEAD", "--test", RUN_FILES]);
    let mut folder = &*tasks[0].0;
    lab.write(&format!("{folder}/instruction.md"), "Mine.");
    for name in ["tool-ab-tasks/history/mine", "tool-ab-tasks/history/also-mine"] {
        assert_eq!(lab.made(&["HEAD", "--test", RUN_FILES]), (vec![], vec!["exists".into()]));
        assert_eq!(lab.read(&format!("{folder}/instruction.md")), "Mine.");
        fs::rename(lab.path(folder), lab.path(name)).unwrap();
        folder = name;
    }
}

#[test]
fn it_stops_at_the_count_and_installs_once() {
    let lab = Lab::new().with_fix();
    for n in 3..6 {
        let fix = format!("value() {{ echo $(($1 * {n})); }}\n");
        let test = format!(". ./lib.sh; test $(value 1) = {n} && test -f vendor/kit/ready\n");
        lab.commit(&format!("Times {n}"), &[("lib.sh", &fix), ("tests/two.sh", &test)]);
    }
    let setup = "mkdir -p vendor/kit && touch vendor/kit/ready && cp lib.sh built.sh";
    let (tasks, dropped) = lab.made(&["--test", RUN_FILES, "--setup", setup, "--count", "2"]);
    assert!(tasks[0].0.ends_with("-times-5") && tasks[1].0.ends_with("-times-4"));
    assert_eq!(dropped, ["no_parent", "not_needed", "not_needed"]);
    lab.sh("cd ~/.cache/toolgauge/installed; test $(find . -name ready | wc -l) = 1; test -z \"$(find . -name '*.sh')\"");
}

#[test]
fn tests_that_cannot_judge_are_named() {
    let lab = Lab::new().with_fix();
    for (args, cause) in [
        (&[][..], "Name the test command with --test"),
        (&["--test", "true"], "The test command never failed"),
        (&["--test", "no-such-runner"], "The test command cannot be run"),
        (&["--test", r"printf '\033[31mfirst\033[0m line\nlast\n'; false"], "first line"),
        (&["--test", "mkdir ran"], "The tests are flaky"),
        (&["--test", "sleep 600", "--timeout", "1"], "did not end in time"),
        (&["--test", RUN_FILES, "--setup", "echo no registry; false"], "failed: no registry"),
        (&["--test", "touch \"$HOME/../outside\""], "fail even with the fix"),
    ] {
        lab.make_tasks(args).exits(1).says(cause);
    }
    assert!(!lab.path("tool-ab-tasks").exists());
}

#[test]
fn a_history_that_cannot_serve_is_named() {
    let lab = Lab::new();
    lab.make_tasks(&[]).exits(2).says("git finds no commits in `HEAD`");
    lab.commit("Explain", &[("README.md", "Numbers.\n")]);
    lab.make_tasks(&[]).exits(2).says("it has no tests");
    let lab = lab.with_fix();
    lab.make_tasks(&["mian"]).exits(2).says("no commits in `mian`");
    lab.sh(
        "git clone -q --depth 1 \"file://$PWD\" ../shallow && rm -rf .git && mv ../shallow/.git .",
    );
    lab.make_tasks(&[]).exits(1).says("This clone is shallow").says("has no parent in this clone");
    lab.make_tasks(&["HEAD~5..HEAD"]).exits(2).says("git fetch --unshallow");
    lab.sh("rm -rf .git");
    lab.make_tasks(&[]).exits(2).says("not in a git checkout");
}

#[test]
fn cargo_needs_no_help_with_tests_in_the_source_file() {
    let lab = Lab::new();
    let source = |body: &str, test: &str| {
        format!(
            "pub fn value(n: u8) -> u8 {{ {body} }}\n\n#[cfg(test)]\nmod tests {{\n\
             #[test]\nfn broken() {{ panic!() }}\n#[test]\nfn works() {{ {test} }}\n}}\n"
        )
    };
    let manifest = "[package]\nname = 'sums'\nversion = '0.1.0'\nedition = '2021'\n";
    lab.commit("Start", &[("Cargo.toml", manifest), ("src/lib.rs", &source("n", ""))]);
    lab.commit(FULL_MESSAGE, &[("src/lib.rs", &source("n * 2", "assert_eq!(super::value(2), 4)"))]);
    let (tasks, _) = lab.made(&[]);
    assert!(lab.read(&format!("{}/check.sh", tasks[0].0)).contains("--skip tests::broken"));
}

#[test]
fn init_offers_it_and_takes_the_tasks_in_either_order() {
    assert!(!Lab::new().tool_ab("init").exits(0).stdout.contains("--from-git"));
    let lab = Lab::new().with_fix();
    lab.tool_ab("init").exits(0).says("tool-ab tasks --from-git");
    lab.made(&["--test", RUN_FILES]);
    let experiment = ab_harness::runner::Experiment::load(&lab.path("tool-ab.toml")).unwrap();
    assert_eq!(experiment.tasks().filter(|(_, set)| *set == "history").count(), 1);

    let lab = Lab::new().with_fix();
    lab.made(&["--test", RUN_FILES]);
    lab.tool_ab("init").exits(0).says("for your 1 task");
}

fn they_rehearse_and_are_not_proven_again(host: Host) {
    let lab = Lab::new().with_fix();
    let (tasks, _) = lab.made(&["--test", RUN_FILES]);
    lab.tool_ab(&format!("init --host {}", host.id())).exits(0);
    let rehearse =
        |out| lab.tool_ab(&format!("run --rehearse --repeat 1 --arms stock --out {out}"));
    rehearse("first").exits(0).says("Already proven: 1 task").says("[1/1] pass");

    // The checker now counts its runs: two for the proof, and one for each rehearsal.
    let (check, notes) = (format!("{}/check.sh", tasks[0].0), lab.outside("notes"));
    lab.write(&check, &format!("echo >>{notes:?}/count\n{}", lab.read(&check)));
    lab.write("tool-ab.toml", &format!("writable = [{notes:?}]\n{}", lab.read("tool-ab.toml")));
    for (out, count) in [("second", 3), ("third", 4)] {
        rehearse(out).exits(0);
        assert_eq!(fs::read(notes.join("count")).unwrap().len(), count);
    }
}

fn a_run_has_its_dependencies_and_cannot_reach_the_fix(host: Host) {
    const LOOK: &str = r#"exec >"$NOTES/seen" 2>&1
        cat vendor/kit/ready; echo "path $PYTHONPATH/lib.sh"; git rev-list --all --count
        git cat-file --batch-all-objects --batch; git -C "$CHECKOUT" show
        grep -r 'echo' "$CHECKOUT" "$NOTES/../temp" "$NOTES/../home" "$NOTES/../python""#;
    let lab = Lab::paid(host, runs(LOOK));
    lab.commit("Package", &[("sums/__init__.py", "")]);
    let lab = lab.with_fix();
    lab.sh("rm -r tasks; mkdir -p ../python/bin ../python/lib/python3/site-packages/sums; cp lib.sh ../python/lib/python3/site-packages/sums");
    let setup = "mkdir -p vendor/kit && echo installed >vendor/kit/ready";
    lab.make_tasks(&["--test", RUN_FILES, "--setup", setup, "--out", "tasks"]).exits(0);
    lab.sh("cd tasks/*/ && { echo 'env.PYTHONPATH = \"$WORKSPACE\"'; cat task.toml; } >new && mv new task.toml");
    let path =
        format!("{}:{}", std::env::var("PATH").unwrap(), lab.outside("python/bin").display());
    Ran::from(lab.program(PROGRAM).env("PATH", path).args(lab.run_args("")).output().unwrap())
        .exits(0);

    let seen = String::from_utf8_lossy(&fs::read(lab.outside("notes/seen")).unwrap()).into_owned();
    assert!(seen.starts_with("installed\n") && seen.contains("/work/lib.sh\n1\n"), "{seen}");
    assert!(seen.contains("echo $1;") && !seen.contains("* 2"), "{seen}");
}

#[test]
#[ignore = "needs Pi"]
fn a_failed_proof_shows_all_and_can_be_kept_or_skipped() {
    let lab = Lab::paid(Host::Pi, runs("touch done"));
    lab.add_task("broken");
    lab.write("tasks/broken/check.sh", r"printf '\033[1mfirst\033[0m line\nlast\n'; false");
    let said =
        lab.tool_ab("check --models mock/large --keep-failed").exits(1).says("first line").stdout;
    let kept = said.split("is kept in ").nth(1).unwrap().lines().next().unwrap();
    assert!(std::path::Path::new(kept).join("done").exists());
    lab.run("--skip borken").exits(2).says("did you mean `broken`");
    lab.run("--skip broken").exits(0);
    lab.run("--resume").exits(0);
    assert_eq!(lab.records().len(), 1);
}
