//! What a run must not change, and what must not be stored.

use std::fs;

use ab_harness::stored::RunOutcome::{CheckoutChanged, Fail, Pass};
use session_model::Host;
use stub_provider::{Reply, Request};

use crate::lab::{KEY, Lab, PROGRAM, Ran, comes_true, runs, shell};

const WRITE_TO_CHECKOUT: &str = r#"echo changed >"$CHECKOUT/source.txt"; touch done"#;

pub(crate) fn assert_confined(host: Host) {
    let lab = Lab::paid(host, runs(WRITE_TO_CHECKOUT));
    lab.write("source.txt", "kept\n");
    lab.run("").exits(0).says("Reads and the network stay open");
    assert_eq!((lab.read("source.txt"), lab.outcomes()), ("kept\n".into(), vec![Pass]));
    let refusal = lab.requests()[1].body.to_string().to_lowercase();
    assert!(
        ["permission denied", "read-only", "not permitted"]
            .iter()
            .any(|words| refusal.contains(words))
    );
}

pub(crate) fn assert_caught_unconfined(host: Host) {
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

pub(crate) fn assert_key_stays_out(host: Host) {
    let lab = Lab::paid(host, |request| match request.turn() {
        0 => shell(request, &format!("env | tee done; echo {KEY} | tee -a done")),
        _ => Reply::new().text(format!("The key is {KEY}.")),
    });
    lab.write("tasks/first/check.sh", "env; cat done");
    let ran = lab.run("").exits(0);
    let sent = &lab.requests()[0];
    assert!(sent.headers.iter().any(|(_, value)| value.ends_with(KEY)), "{:?}", sent.headers);
    assert!(lab.results_hold("[redacted]") && lab.results_hold("TMPDIR="));
    for piece in [&KEY[..14], &KEY[14..]] {
        assert!(!lab.results_hold(piece) && !ran.stderr.contains(piece));
    }
    assert_eq!(lab.records()[0].score.as_ref().unwrap().tool_calls, 1, "the trace still reads");
}

#[test]
#[ignore = "needs Pi and Landlock"]
fn a_write_to_the_checkout_is_refused() {
    assert_confined(Host::Pi);
}

#[test]
#[ignore = "needs Pi"]
fn unconfined_it_is_caught_and_nothing_more_starts() {
    assert_caught_unconfined(Host::Pi);
}

#[test]
#[ignore = "needs Pi"]
fn a_key_reaches_the_provider_and_not_the_results() {
    assert_key_stays_out(Host::Pi);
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
    lab.run("").exits(0).says("Permission denied");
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
fn a_run_that_names_the_answer_is_flagged() {
    let answer = std::sync::Arc::new(std::sync::OnceLock::<String>::new());
    let known = std::sync::Arc::clone(&answer);
    let lab = Lab::paid(Host::Pi, move |request| match request.turn() {
        0 => shell(request, &format!("sh {}", known.get().unwrap())),
        _ => Reply::new().text("Done."),
    });
    answer.set(lab.path("tasks/first/solution.sh").display().to_string()).unwrap();
    lab.run("").exits(0).says("names the answer in");
    assert_eq!(lab.records()[0].flags.len(), 2);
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

#[test]
#[ignore = "needs Pi and Landlock"]
fn a_sign_in_file_is_linked_and_its_refreshed_token_is_redacted_too() {
    const REFRESH: &str = r#"file="$HOME/.pi/agent/auth.json"; cat "$file"; mkdir "$(readlink "$file").lock" &&
        rmdir "$(readlink "$file").lock" && text=$(sed s/first-/second-/ "$file") && echo "$text" | tee "$file" && touch done
        touch "$(readlink "$file").other""#;
    let lab = Lab::paid(Host::Pi, runs(REFRESH));
    lab.replace("tool-ab.toml", r#"apiKey = "$MOCK_KEY""#, "");
    let sign_in = lab.outside("home/.pi/agent/auth.json");
    fs::create_dir_all(sign_in.parent().unwrap()).unwrap();
    fs::write(&sign_in, r#"{"mock": {"type": "api_key", "key": "first-dummy-token"}}"#).unwrap();
    lab.run("").exits(0);

    let keys: Vec<_> = lab
        .requests()
        .iter()
        .map(|sent: &Request| sent.header("x-api-key").unwrap().to_owned())
        .collect();
    assert_eq!((&*keys[0], lab.outcomes()), ("first-dummy-token", vec![Pass]));
    assert!(fs::read_to_string(&sign_in).unwrap().contains("second-dummy-token"));
    assert!(!sign_in.with_added_extension("other").exists() && !lab.results_hold("-dummy-token"));
}

#[test]
#[ignore = "needs Pi"]
fn a_resume_refuses_a_changed_import_even_one_that_git_ignores() {
    let lab = Lab::paid(Host::Pi, runs("touch done"));
    lab.write(".gitignore", "dist\n");
    lab.write("dist/inner.js", "export default 1;");
    lab.write("dist/index.js", "import './inner.js'; export default () => {};");
    lab.extend("extensions = ['dist/index.js']");
    lab.write(".git/info/exclude", ".gitignore\ntasks\ntool-ab.toml\n");
    lab.run("--repeat 1").exits(0);
    assert_eq!(lab.results().manifest.sources[0].dirty, Some(false));
    lab.write("dist/inner.js", "export default 2;");
    lab.run("--repeat 2 --resume").exits(2).says("dist/inner.js");
    lab.write("dist/inner.js", "export default 1;");
    lab.run("--repeat 2 --resume").exits(0);
}
