//! What must not be stored.

use std::fs;

use ab_harness::stored::RunOutcome::Pass;
use session_model::Host;
use stub_provider::{Reply, Request};

use crate::lab::{KEY, Lab, PROGRAM, Ran, runs, shell};

on_every_host!(
    a_key_reaches_the_provider_and_not_the_results,
    what_the_file_passes_on_is_secret_whatever_its_name
);

fn a_key_reaches_the_provider_and_not_the_results(host: Host) {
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

fn what_the_file_passes_on_is_secret_whatever_its_name(host: Host) {
    let lab = Lab::paid(
        host,
        runs(
            r#"env | tee done; cat "$HOME"/.mcp-servers/*.sh; echo "${ANTHROPIC_CUSTOM_HEADERS#*: }""#,
        ),
    );
    lab.replace("tool-ab.toml", r#""NOTES","#, r#""NOTES", "GH_PAT","#);
    lab.extend("env = { ANTHROPIC_CUSTOM_HEADERS = 'X-Team: header-hush', STAGE = 'production' }");
    lab.extend("mcp.fs = { command = ['mcp-server-filesystem', '.'], env.DSN = 'server-hush' }");
    lab.write("tasks/first/check.sh", "env; cat done");
    let mut run = lab.program(PROGRAM);
    Ran::from(run.args(lab.run_args("")).env("GH_PAT", "passed-hush").output().unwrap()).exits(0);
    for shown in ["GH_PAT=[redacted]", "DSN=[redacted]", "STAGE=production"] {
        assert!(lab.results_hold(shown), "{shown}");
    }
    assert!(!lab.results_hold("-hush"));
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
fn a_dot_env_file_in_an_arms_copy_is_secret_too() {
    let lab = Lab::paid(Host::Pi, runs("find ../../.. -name .env -exec cat {} + >done"));
    lab.write(".env", "export SERVICE='file-hush'\n");
    lab.write("index.ts", "export default () => {};");
    lab.extend("extensions = ['index.ts']");
    lab.run("").exits(0);
    assert!(lab.results_hold("SERVICE='[redacted]'") && !lab.results_hold("file-hush"));
}
