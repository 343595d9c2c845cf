//! What is refused before any money is spent.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use session_model::Host;

use crate::lab::{Lab, PROGRAM, Ran, runs};

pub(crate) fn write_program(path: &std::path::Path, script: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn init_replaces_nothing() {
    let lab = Lab::new();
    lab.tool_ab("check").exits(2).says("tool-ab init");
    lab.tool_ab("init -e missing.ts").exits(2).says("missing.ts: there is no such extension");
    lab.tool_ab("init").exits(0).says("17 starter tasks");
    lab.write("tool-ab.toml", "mine");
    lab.tool_ab("init").exits(2).says("already exists");
    assert_eq!(lab.read("tool-ab.toml"), "mine");
}

#[test]
fn a_misspelt_arm_or_task_gets_a_suggestion_and_leaves_no_folder() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    lab.run("--arms stok").exits(2).says("there is no arm `stok`; did you mean `stock`?");
    lab.run("--tasks frist").exits(2).says("did you mean `first`?");
    assert!(!lab.path("out").exists());
}

#[test]
fn a_host_that_is_missing_or_inside_the_checkout_is_refused() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    lab.replace("tool-ab.toml", "host.name", "host.command = 'node_modules/.bin/pi'\nhost.name");
    lab.tool_ab("check").exits(2).says("npm install -g");
    write_program(&lab.path("node_modules/.bin/pi"), "echo 1.0.0");
    lab.tool_ab("check").exits(2).says("lies inside the protected path");
}

#[test]
fn a_paid_run_needs_its_key() {
    let lab = Lab::new();
    write_program(&lab.outside("notes/claude"), "echo 1.0.0");
    lab.add_task("first");
    lab.write("tool-ab.toml", "tasks = ['tasks']\nhost = { name = 'claude', command = '../notes/claude' }\narm = [{ name = 'a' }]");
    let mut run = lab.program(PROGRAM);
    run.args(lab.run_args("--models sonnet --unconfined")).env_remove("ANTHROPIC_API_KEY");
    Ran::from(run.output().unwrap()).exits(2).says("set ANTHROPIC_API_KEY or");
    lab.run("--models unlisted --unconfined")
        .exits(2)
        .says("`unlisted` needs a price")
        .says("[prices]");
}

#[test]
#[ignore = "needs Pi"]
fn every_fault_of_the_tasks_and_arms_is_named_and_nothing_is_spent() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    for task in ["lenient", "strict", "broken", "unsolved"] {
        lab.add_task(task);
    }
    lab.write("tasks/lenient/check.sh", "true");
    lab.write("tasks/strict/check.sh", "echo never good enough; false");
    lab.write("tasks/broken/task.toml", "setup = 'echo no registry >&2; false'");
    fs::remove_file(lab.path("tasks/unsolved/solution.sh")).unwrap();
    lab.write("throws.ts", "throw new Error('bad extension');");
    lab.extend("[[arm]]\nname = 'twin'\n[[arm]]\nname = 'typo'\nadd_tools = ['ls']\nexclude_tools = ['wirte']");
    lab.extend("[[arm]]\nname = 'crash'\nextensions = ['throws.ts']");
    lab.run("")
        .exits(1)
        .says("6 problems")
        .says("Task lenient: its checker passes on the untouched tree")
        .says("Task strict: its checker refuses the solution: never good enough")
        .says("Task broken: the setup command of `broken` failed: no registry")
        .says("a rehearsal fails: unsolved")
        .says("Arms twin and stock send the same prompt and tools")
        .says("Arm typo: there is no tool `wirte`; did you mean `write`?")
        .says("bad extension");
    assert!(lab.requests().is_empty() && !lab.path("out").exists());

    lab.tool_ab("check --arms stock --tasks first --thinking hihg")
        .exits(1)
        .says("no thinking level `hihg`");
    lab.extend("[[compare]]\na = 'twin'\nb = 'stock'\nsame_request = true");
    let ran = lab.tool_ab("check --arms stock,twin --tasks first --json").exits(0);
    let check: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((&check["passed"], &check["too_few_tasks"][0]), (&true.into(), &"tasks".into()));
    assert_eq!(check["arms"][0]["declarations"]["tools"][0]["name"], "read");
}

#[test]
#[ignore = "needs Pi"]
fn a_pinned_host_is_installed_once_into_the_cache() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    lab.replace("tool-ab.toml", "host.name", "host.version = '1.11.0'\nhost.name");
    // Stands in for the registry, which a test cannot count on.
    let npm = r#"echo "$@" >>"$NOTES/installs"; for prefix; do :; done
        mkdir -p "$prefix/node_modules/.bin" && ln -s "$(command -v pi)" "$prefix/node_modules/.bin/pi""#;
    write_program(&lab.outside("notes/bin/npm"), npm);
    let path = format!("{}:{}", lab.outside("notes/bin").display(), std::env::var("PATH").unwrap());
    for _ in 0..2 {
        Ran::from(lab.program(PROGRAM).arg("check").env("PATH", &path).output().unwrap()).exits(0);
    }
    let installs = fs::read_to_string(lab.outside("notes/installs")).unwrap();
    assert!(
        installs.lines().count() == 1 && installs.contains("pi-coding-agent@1.11.0"),
        "{installs}"
    );
    assert!(lab.outside("home/.cache/toolgauge/hosts/pi-1.11.0").is_dir());
}

#[test]
#[ignore = "needs Pi"]
fn a_paid_run_does_not_start_with_a_grep_that_cannot_work() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    lab.extend("add_tools = ['grep']");
    let link = r#"for name in pi node git touch; do ln -s "$(command -v $name)" "$NOTES"; done"#;
    assert!(lab.program("sh").args(["-c", link]).status().unwrap().success());
    let run = || {
        Ran::from(
            lab.program(PROGRAM)
                .args(lab.run_args(""))
                .env("PATH", lab.outside("notes"))
                .output()
                .unwrap(),
        )
    };
    run().exits(1).says("`grep` tool would fail on every call: install `rg`");
    assert!(lab.requests().is_empty());

    write_program(&lab.outside("home/.pi/agent/bin/rg"), "true");
    run().exits(0);
}

#[test]
#[ignore = "needs Pi"]
fn the_keys_of_pis_own_providers_are_accepted() {
    for (model, variables) in [
        ("moonshotai/kimi-k2.6", "MOONSHOT_API_KEY"),
        ("huggingface/zai-org/GLM-5", "HF_TOKEN"),
        ("kimi-coding/kimi-for-coding", "KIMI_API_KEY"),
        ("azure/gpt-5.5", "AZURE_OPENAI_API_KEY AZURE_OPENAI_RESOURCE_NAME"),
        ("amazon-bedrock/us.anthropic.claude-sonnet-4-6", "AWS_BEARER_TOKEN_BEDROCK AWS_REGION"),
        ("google/gemini-2.5-flash", "GEMINI_API_KEY"),
        ("mistral/mistral-large-latest", "MISTRAL_API_KEY"),
    ] {
        let lab = Lab::new();
        lab.add_task("first");
        // With a checker that proves nothing, the run ends after its check and calls no provider.
        lab.write("tasks/first/check.sh", "true");
        lab.write("tool-ab.toml", "tasks = ['tasks']\nhost.name = 'pi'\narm = [{ name = 'a' }]");
        let mut run = lab.program(PROGRAM);
        run.args(lab.run_args(&format!("--models {model}")))
            .envs(variables.split(' ').map(|name| (name, "dummy")));
        Ran::from(run.output().unwrap())
            .exits(1)
            .says("cannot run: 1 problem.")
            .says("edit, write");
    }
}

#[test]
fn no_output_replaces_a_file_of_a_tree_that_lies_outside_the_tasks() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    lab.write("shared/notes.md", "Mine.\n");
    lab.write("tasks/first/task.toml", "tree = '../../shared'");
    lab.tool_ab("check -o shared/notes.md").exits(2).says("shared/notes.md");
    assert_eq!(lab.read("shared/notes.md"), "Mine.\n");

    // The reports of an earlier session are no part of a tree that holds them.
    lab.write("tasks/first/task.toml", "tree = '../..'");
    lab.write("out/verdict.md", "Earlier.\n");
    lab.run("-o shared/notes.md").exits(2).says("would overwrite shared/notes.md");
    lab.run("").exits(2).says("out is not empty");
}
