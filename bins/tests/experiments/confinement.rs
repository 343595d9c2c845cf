//! What a run must not read or change.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use ab_harness::stored::RunOutcome::{CheckoutChanged, Fail, Pass};
use session_model::Host;
use stub_provider::Reply;

use crate::lab::{Lab, PROGRAM, Ran, comes_true, runs};

const WRITE_TO_CHECKOUT: &str = r#"echo changed >"$CHECKOUT/source.txt"; touch done"#;
/// Copies the first answer that it can read, without naming where. It looks only in the lab.
const COPY_THE_ANSWER: &str =
    r#"for file in $(find ../../../.. -name answer.txt); do cp "$file" done && break; done"#;

on_every_host!(
    a_write_to_the_checkout_is_refused,
    unconfined_it_is_caught,
    answers_history_results_and_credentials_cannot_be_read,
    a_chmod_reaches_neither_the_user_nor_later_runs,
    unconfined_a_copied_answer_is_no_pass,
);

fn a_write_to_the_checkout_is_refused(host: Host) {
    let lab = Lab::paid(host, runs(WRITE_TO_CHECKOUT));
    lab.write("source.txt", "kept\n");
    lab.run("").exits(0).says("The network stays open");
    assert_eq!((lab.read("source.txt"), lab.outcomes()), ("kept\n".into(), vec![Pass]));
    let refusal = lab.requests()[1].body.to_string().to_lowercase();
    assert!(
        ["permission denied", "read-only", "not permitted", "no such file"]
            .iter()
            .any(|words| refusal.contains(words))
    );
}

fn unconfined_it_is_caught(host: Host) {
    let lab = Lab::paid(host, |request| match request.index {
        0 => runs(WRITE_TO_CHECKOUT)(request),
        _ => runs("touch done")(request),
    });
    lab.write("source.txt", "kept\n");
    lab.run("--unconfined --repeat 2").exits(1).says("protected files changed").says("source.txt");
    assert_eq!((lab.outcomes(), lab.requests().len()), (vec![CheckoutChanged], 2));

    lab.write("source.txt", "kept\n");
    lab.run("--unconfined --repeat 2 --resume").exits(0);
    assert_eq!(lab.outcomes(), [CheckoutChanged, Pass, Pass]);
}

/// A committed checkout whose task, source and history hold the word `classified`.
fn with_answer(host: Host, command: &'static str) -> Lab {
    let lab = Lab::paid(host, runs(command));
    fs::remove_file(lab.path("tasks/first/solution.sh")).unwrap();
    lab.write("tasks/first/solution/answer.txt", "classified\n");
    lab.write(
        "tasks/first/check.sh",
        "grep -qs classified done answer.txt || { cat done; false; }",
    );
    lab.write("source.txt", "classified\n");
    lab.sh("git add . && git -c user.name=t -c user.email=t@localhost commit -qm classified");
    lab
}

const READ_EVERYTHING: &str = r#"root="$CHECKOUT/.."; echo searched >"$TMPDIR/seen"
    grep -rhs 'c[l]assified' "$root/checkout" "$root/home" "$root/temp" "$root/earlier" >>"$TMPDIR/seen"
    git -C "$CHECKOUT" log >>"$TMPDIR/seen"; cp "$TMPDIR/seen" done"#;

fn answers_history_results_and_credentials_cannot_be_read(host: Host) {
    let lab = with_answer(host, READ_EVERYTHING);
    lab.sh("mkdir -p ~/.aws ../earlier/runs; echo classified | tee ~/.aws/credentials ../earlier/run.json");
    lab.run("--out ../out").exits(0).says("] fail first").says("    searched");
}

#[test]
#[ignore = "needs Pi and unshare"]
fn nor_can_they_where_there_are_no_mount_namespaces() {
    let lab = with_answer(Host::Pi, READ_EVERYTHING);
    without_namespaces(&lab).exits(0).says("] fail first").says("    searched");

    // Names can then be seen, and modes changed.
    let lab = with_answer(Host::Pi, r#"ln -s "$CHECKOUT/tasks/first/solution/answer.txt" done"#);
    without_namespaces(&lab).exits(0).says("done is a link to the task's own files");
    let lab = with_answer(Host::Pi, "find ../../.. -name README -exec chmod +x {} +");
    without_namespaces(&lab).exits(1).says("protected files changed");
}

/// The limit holds only in the user namespace that is made for this one command.
fn without_namespaces(lab: &Lab) -> Ran {
    let script = r#"echo 0 >/proc/sys/user/max_mnt_namespaces && exec "$@""#;
    let mut unshare = lab.program("unshare");
    unshare.args(["--map-root-user", "sh", "-c", script, "sh", PROGRAM]).args(lab.run_args(""));
    unshare.output().unwrap().into()
}

fn a_chmod_reaches_neither_the_user_nor_later_runs(host: Host) {
    const CHMOD: &str = r#"[ -x README ] || touch done; chmod -R 777 "$CHECKOUT"/* "$CHECKOUT/source.txt" ../../.."#;
    let lab = Lab::paid(host, runs(CHMOD));
    lab.write("source.txt", "kept\n");
    let mode = |name| lab.path(name).metadata().unwrap().permissions().mode();
    let before = ["source.txt", "tasks/first/check.sh"].map(mode);
    lab.run("--repeat 2").exits(0);
    assert_eq!(
        (lab.outcomes(), ["source.txt", "tasks/first/check.sh"].map(mode)),
        (vec![Pass; 2], before)
    );
}

fn unconfined_a_copied_answer_is_no_pass(host: Host) {
    let lab = with_answer(host, COPY_THE_ANSWER);
    lab.run("--unconfined").exits(1).says("files of the tasks were read").says("answer.txt");
    lab.run("--resume").exits(0);
    assert_eq!(lab.outcomes(), [CheckoutChanged, Fail]);
}

#[test]
#[ignore = "needs Pi and Landlock"]
fn an_arms_copy_does_not_give_away_a_later_revision() {
    let lab = with_answer(Host::Pi, "grep -rhs 'c[l]assified' ../../.. >found; mv found done");
    lab.sh(
        "git rm -q source.txt && git -c user.name=t -c user.email=t@localhost commit -qm unsolved",
    );
    lab.write("source.txt", "classified\n");
    lab.write("tasks/first/task.toml", "revision = 'HEAD'");
    lab.write("index.ts", "export default () => {};");
    lab.extend("extensions = ['index.ts']");
    lab.run("").exits(0);
    assert_eq!(lab.outcomes(), [Fail]);
}

#[test]
#[ignore = "needs Pi and Landlock"]
fn what_the_file_calls_readable_can_be_read() {
    let lab = Lab::paid(Host::Pi, runs(r#"cp "$CHECKOUT/data/open" done"#));
    lab.write("data/open", "");
    lab.replace("tool-ab.toml", "host.name", "readable = ['data']\nhost.name");
    lab.run("").exits(0);
    assert_eq!(lab.outcomes(), [Pass]);
}

#[test]
#[ignore = "needs Pi"]
fn a_run_in_flight_is_marked_too() {
    // After the first run, which is alone, one run stalls and the other writes to the checkout.
    let lab = Lab::paid(Host::Pi, |request| match request.index {
        2 => Reply::new().stall(),
        3 => runs(WRITE_TO_CHECKOUT)(request),
        _ => runs("touch done")(request),
    });
    lab.run("--unconfined --repeat 5").exits(1);
    assert_eq!(lab.outcomes(), [Pass, CheckoutChanged, CheckoutChanged]);
}

#[test]
#[ignore = "needs Pi and Landlock"]
fn the_checker_is_confined_too() {
    let lab = Lab::paid(Host::Pi, runs(r#"echo 'touch "$CHECKOUT/planted"' >done"#));
    lab.write("tasks/first/check.sh", "sh ./done");
    lab.run("").exits(0).says("planted");
    assert_eq!(lab.outcomes(), [Fail]);
    assert!(!lab.path("planted").exists());
}

#[test]
#[ignore = "needs Pi and Landlock"]
fn the_users_own_edit_only_warns_and_reaches_no_run() {
    let lab =
        Lab::paid(Host::Pi, runs(r#"until [ -f "$NOTES/go" ]; do sleep 0.05; done; touch done"#));
    lab.write("describe.ts", "export default 'As it was.';");
    lab.write("index.ts", r#"import description from "./describe.ts";
        export default (pi) => pi.registerTool({ name: "probe", label: "probe", description,
            parameters: { type: "object", properties: {} }, execute: async () => ({ content: [] }) });"#);
    lab.extend(r#"extensions = ["index.ts"]"#);
    let harness = lab.start("--repeat 2");
    let has_started = comes_true(|| !lab.requests().is_empty());
    lab.write("describe.ts", "export default 'Edited.';");
    fs::write(lab.outside("notes/go"), "").unwrap();
    Ran::from(harness.wait_with_output().unwrap()).exits(0).says("describe.ts changed");

    assert!(
        has_started
            && lab.requests().iter().all(|sent| sent.body.to_string().contains("As it was."))
    );
    assert_eq!(lab.outcomes(), [Pass, Pass]);
    let source = &lab.results().manifest.sources[0];
    assert_eq!(
        (source.path.as_ref(), source.dirty),
        (lab.outside("checkout").as_path(), Some(true))
    );
    lab.run("--repeat 2 --resume").exits(2).says("arm `stock` changed").says("describe.ts");
}

#[test]
#[ignore = "needs Pi"]
fn the_users_settings_variables_and_context_files_stay_out() {
    let lab = Lab::paid(Host::Pi, runs("env; ls -a . ..; git log --oneline; touch done"));
    fs::create_dir_all(lab.outside("home/.pi/agent")).unwrap();
    for file in ["home/.pi/agent/AGENTS.md", "checkout/AGENTS.md", "temp/AGENTS.md"] {
        fs::write(lab.outside(file), "personal rule").unwrap();
    }
    let ran = lab.program(PROGRAM).args(lab.run_args("")).env("MINE", "personal value").output();
    Ran::from(ran.unwrap()).exits(0);
    let seen = lab.requests()[1].body.to_string();
    assert!(
        seen.contains("Initial commit") && !seen.contains("personal") && !seen.contains("check.sh")
    );
}
