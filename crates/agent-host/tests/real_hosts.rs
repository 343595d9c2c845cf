//! The real hosts, driven by a scripted model.
#![cfg(test)]

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use agent_host::{
    Action, Agent, Profile, Provider, Scope, Scratch, Setup, Stream, StreamState, WaitLimit,
};
use session_model::Host;
use stub_provider::{Reply, Script, StubProvider};

/// Runs the host to its end, and gives the ending and whether it wrote a session file.
fn run(agent: &Agent, setup: &Setup, scratch: &Scratch, script: Script) -> (StreamState, bool) {
    let stub = StubProvider::start(script).unwrap();
    let provider = Provider::Stub { url: stub.url() };
    let launch = agent.prepare(setup, &provider, scratch.folders(), "@ -- Fix it.").unwrap();
    let output = launch.process().timeout(Duration::from_secs(120)).run().unwrap();
    let first = stub.requests().into_iter().next().unwrap_or_else(|| panic!("{}", output.stderr));
    assert!(first.body.to_string().contains("@ -- Fix it."));
    let wrote_session =
        fs::read_dir(&launch.sessions).is_ok_and(|mut files| files.next().is_some());
    (Stream::of(agent.profile(), &output.stdout).state().clone(), wrote_session)
}

fn plays_every_action(host: Host, model: Option<&str>, settings: serde_json::Value) {
    let agent = Agent::find(host).unwrap();
    let scratch = Scratch::new().unwrap();
    let workspace = Arc::new(scratch.folders().workspace.clone());
    fs::write(workspace.join("a.txt"), "one\ntwo\nthree\n").unwrap();
    let actions = [
        Action::Read { path: "a.txt".into() },
        Action::Edit { path: "a.txt".into(), old: "two\n".into(), new: "2 'é'\n2\n".into() },
        Action::Write { path: "new/b.txt".into(), content: "fresh\n".into() },
        Action::Shell { command: "echo ran > c.txt".into() },
    ];
    let (model_side, folder) = (agent.clone(), Arc::clone(&workspace));
    let script = Script::from_fn(move |request| match actions.get(request.turn()) {
        Some(action) => {
            Reply::new().thinking("Next.").call(model_side.tool_call(action, request, &folder))
        }
        None => Reply::new().text("Done."),
    });
    let setup = Setup {
        model: model.map(Into::into),
        thinking: Some("low".into()),
        settings: settings.as_object().cloned().unwrap_or_default(),
        unattended: true,
        ..Setup::default()
    };

    assert_eq!(run(&agent, &setup, &scratch, script), (StreamState::Completed, true));
    let read = |path| fs::read_to_string(workspace.join(path)).unwrap();
    assert_eq!(read("a.txt"), "one\n2 'é'\n2\nthree\n");
    assert_eq!([read("new/b.txt"), read("c.txt")], ["fresh\n", "ran\n"]);
}

#[test]
#[ignore = "needs pi"]
fn pi_plays_a_script_over_every_api() {
    for model in [None, Some("openai/gpt-6-luna"), Some("openai-codex/gpt-6-luna")] {
        plays_every_action(Host::Pi, model, ().into());
    }
    let local = serde_json::json!({"providers": {"local": {
        "api": "openai-completions",
        "baseUrl": "http://provider.invalid/v1",
        "apiKey": "$LOCAL_KEY",
        "models": [{"id": "m"}],
    }}});
    plays_every_action(Host::Pi, Some("local/m"), local);
}

#[test]
#[ignore = "needs claude"]
fn claude_code_plays_a_script() {
    let gateway = serde_json::json!({"env": {"ANTHROPIC_BASE_URL": "http://provider.invalid"}});
    plays_every_action(Host::Claude, None, gateway);
}

#[test]
#[ignore = "needs codex"]
fn codex_plays_a_script_in_every_tool_layout() {
    for model in [None, Some("gpt-5.5"), Some("unknown-model")] {
        plays_every_action(Host::Codex, model, ().into());
    }
}

#[test]
#[ignore = "needs pi, claude and codex"]
fn a_provider_error_is_read_from_the_stream() {
    for host in [Host::Pi, Host::Claude, Host::Codex] {
        let script = Script::always(Reply::error(400, "no such luck"));
        let agent = Agent::find(host).unwrap();
        let (ending, _) = run(&agent, &Setup::default(), &Scratch::new().unwrap(), script);
        assert!(
            matches!(&ending, StreamState::ProviderError(text) if text.contains("no such luck"))
        );
    }
}

#[test]
#[ignore = "needs pi, claude and codex"]
fn the_installed_hosts_are_the_tested_versions() {
    for host in [Host::Pi, Host::Claude, Host::Codex] {
        let version = Agent::find(host).unwrap().version().unwrap();
        assert_eq!(Some(version.as_str()), Some(Profile::of(host).unwrap().tested_version));
    }
}

#[test]
#[ignore = "needs pi, claude and codex"]
fn a_capture_names_the_version_and_no_scratch_folder() {
    for host in [Host::Pi, Host::Claude, Host::Codex] {
        let agent = Agent::find(host).unwrap();
        let capture =
            agent.capture(&Setup::default(), Scope::AsConfigured, &WaitLimit::default()).unwrap();
        assert_eq!(capture.version.as_deref(), Some(Profile::of(host).unwrap().tested_version));
        let request = capture.request.to_string();
        assert!(request.contains("/tmp/toolgauge/work"), "{host}");
    }
}

#[test]
#[ignore = "needs codex"]
fn codex_rewrites_a_sign_in_file_through_its_link() {
    let (user, scratch) = (Scratch::new().unwrap(), Scratch::new().unwrap());
    let file = user.folders().home.join("auth.json");
    fs::write(&file, "{}").unwrap();
    let provider = Provider::Real { sign_in: Some(file.clone()) };
    let agent = Agent::find(Host::Codex).unwrap();
    let mut launch = agent.prepare(&Setup::default(), &provider, scratch.folders(), "").unwrap();
    assert_eq!(launch.sign_in.as_ref(), Some(&file));

    launch.args = vec!["login".into(), "--with-api-key".into()];
    launch.process().input("dummy-refreshed").run().unwrap();
    assert!(fs::read_to_string(file).unwrap().contains("dummy-refreshed"));
}

#[test]
#[ignore = "needs pi"]
fn every_key_variable_in_pis_own_table_is_known() {
    const LIST: &str = r#"
        const { findEnvKeys } = await import(`${process.argv[1]}/env-api-keys.js`);
        const everySet = new Proxy({}, { get: () => "set" });
        for (const file of (await import("node:fs")).readdirSync(`${process.argv[1]}/providers`)) {
            const provider = file.match(/^(.*)\.models\.js$/)?.[1];
            for (const name of findEnvKeys(provider, everySet) ?? []) console.log(provider, name);
        }"#;
    let pi = Agent::find(Host::Pi).unwrap();
    let program = pi.program().canonicalize().unwrap();
    let mut places =
        program.ancestors().map(|folder| folder.join("node_modules/@earendil-works/pi-ai/dist"));
    let mut node = std::process::Command::new("node");
    node.args(["--input-type=module", "-e", LIST]).arg(places.find(|it| it.is_dir()).unwrap());
    let table = String::from_utf8(node.output().unwrap().stdout).unwrap();
    assert!(table.lines().count() > 30, "{table}");
    for (provider, name) in table.lines().filter_map(|line| line.split_once(' ')) {
        let known = pi.profile().key_variables(Some(&format!("{provider}/model")));
        assert!(known.iter().any(|it| it == name), "{provider} reads {name}");
    }
}
