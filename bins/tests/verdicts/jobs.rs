//! Ruling on Harbor's jobs.

use std::fs;
use std::path::{Path, PathBuf};

use log_builder::{Answer, Call, Session};
use serde_json::{Value, json};
use session_model::Host;

use crate::samples::rewrite;
use crate::{assert_has, assert_refused, json, tool_ab, words};

const TASKS: usize = 8;

/// A job in which each of `agents` passed each task once. Each made a call more than the last.
fn write_job(job: &Path, agents: &[Value]) {
    let name = job.file_name().unwrap().to_str().unwrap();
    for (task, (arm, agent)) in
        (0..TASKS).flat_map(|t| agents.iter().enumerate().map(move |a| (t, a)))
    {
        let (trial, id) = (trial(job, task, arm), format!("{name}-{task}-{arm}"));
        let mut session = Session::new(Host::Claude, &id);
        session.model("claude-sonnet-4-6").prompt("Fix it.");
        for call in 0..=arm {
            session.call(Call::shell(&format!("make {call}")));
        }
        session.answer(Answer::saying("Done."));
        write(&trial.join("agent/sessions/projects/app/session.jsonl"), session.text());
        let source = json!({"path": format!("suite/t{task}"), "source": "suite"});
        let config = json!({"task": source, "agent": agent, "timeout_multiplier": 1.0});
        write(&trial.join("config.json"), &config.to_string());
        let result = json!({
            "id": id, "task_name": format!("t{task}"), "task_checksum": "aa", "config": config,
            "agent_info": {"name": "claude-code", "version": "2.0.0"},
            "started_at": "2026-06-01T10:00:00Z", "agent_result": {"cost_usd": 0.25},
            "agent_execution": {"started_at": "2026-06-01T10:00:01.5", "finished_at": "2026-06-01T10:00:04"},
            "verifier_result": {"rewards": {"reward": 1.0}}, "exception_info": null, "reward_valid": true,
        });
        write(&trial.join("result.json"), &result.to_string());
    }
    write(&job.join("config.json"), &json!({"agents": agents}).to_string());
    let progress =
        json!({"finished_at": "2026-06-01T11:00:00", "n_total_trials": TASKS * agents.len()});
    write(&job.join("result.json"), &progress.to_string());
}

fn trial(job: &Path, task: usize, arm: usize) -> PathBuf {
    job.join(format!("t{task}__{}", 9 - arm))
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Replaces members of the `result.json` in `folder`.
fn amend(folder: &Path, members: Value) {
    rewrite(&folder.join("result.json"), |text| {
        let mut result: Value = serde_json::from_str(&text).unwrap();
        result.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        result.to_string()
    });
}

fn claude(members: Value) -> Value {
    let mut agent = json!({"name": "claude-code", "model_name": "anthropic/claude-sonnet-4-6"});
    agent.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    agent
}

/// A folder with the job `job`, of the plain agent and one with a server.
fn two_arms() -> (tempfile::TempDir, PathBuf) {
    let scratch = tempfile::tempdir().unwrap();
    let job = scratch.path().join("job");
    let server = json!({"mcp_servers": [{"name": "files", "command": "serve"}]});
    write_job(&job, &[claude(json!({})), claude(server)]);
    (scratch, job)
}

fn column(rows: &Value, name: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[name].as_str().unwrap().into()).collect()
}

fn failing(error: &str, rewards: Value, is_valid: bool) -> Value {
    let exception = json!({"exception_type": error, "exception_message": "private words"});
    json!({"exception_info": exception, "verifier_result": rewards, "reward_valid": is_valid})
}

#[test]
fn a_job_gets_verdicts_and_a_bill_from_its_agents_own_logs() {
    let (scratch, _) = two_arms();
    let report = json(scratch.path(), "report job");
    let verdicts = &report["comparisons"][0];
    assert_eq!([&verdicts["a"], &verdicts["b"]], ["claude-code+mcp=files", "claude-code"]);
    assert_eq!(verdicts["metrics"]["cost"]["verdict"], "b_wins");
    assert_eq!(verdicts["causes"]["billed_runs"], 2 * TASKS);
    assert!(!column(&verdicts["causes"]["parts"], "name").contains(&"other".into()));
    assert_eq!(verdicts["causes"]["calls"], json!([{"name": "Bash", "a": 2.0, "b": 1.0}]));
    assert_eq!(report["caveats"], json!([]));

    tool_ab(scratch.path(), "report job --write job").assert().success();
    assert_has(&fs::read_to_string(scratch.path().join("job/runs.csv")).unwrap(), ",2500,");
    assert_eq!(json(scratch.path(), "report job job")["runs"], 2 * TASKS);
    assert_refused(scratch.path(), "report job --json -o job/t0__9/result.json", "t0__9");
}

#[test]
fn without_a_log_the_cost_is_harbors_or_unknown() {
    let (scratch, job) = two_arms();
    let before = json(scratch.path(), "report job")["spent"].as_f64().unwrap();
    for task in [0, 1] {
        fs::remove_dir_all(trial(&job, task, 0).join("agent/sessions")).unwrap();
    }
    amend(&trial(&job, 1, 0), json!({"agent_result": {"cost_usd": null}}));
    let report = json(scratch.path(), "report job");
    assert!((0.1..0.25).contains(&(report["spent"].as_f64().unwrap() - before)));
    assert_eq!(report["caveats"], json!([{"kind": "unknown_costs", "runs": 1}]));
}

#[test]
fn arms_are_named_by_what_tells_them_apart_and_by_no_secret() {
    let scratch = tempfile::tempdir().unwrap();
    let agents = [
        json!({"name": "oracle"}),
        claude(json!({"env": {"MY_API_KEY": "one"}})),
        claude(json!({"env": {"MY_API_KEY": "two"}, "n_concurrent": 3, "skills": []})),
        claude(json!({"kwargs": {"effort": "high", "limits": {"turns": 5}}})),
        claude(json!({"kwargs": {"effort": "high", "limits": {"turns": 9}}})),
        claude(json!({"env": {"DSN": "hunter2hunter2"}})),
        claude(json!({"env": {"DSN": "hunter3hunter3"}})),
        json!({"import_path": "mine:Careful", "model_name": "openai/gpt-5.5"}),
    ];
    write_job(&scratch.path().join("job"), &agents);
    let report = json(scratch.path(), "report job");
    let names = [
        "claude-code",
        "claude-code+effort=high+limits.turns=5",
        "claude-code+effort=high+limits.turns=9",
        "claude-code+DSN",
        "claude-code+DSN#2",
        "Careful",
        "oracle",
    ];
    assert_eq!(column(&report["arms"], "name"), names);
    assert_eq!(column(&report["comparisons"], "a"), names[1..6]);
    assert_eq!(report["arms"][5]["model"], "openai/gpt-5.5");
    assert!(!report.to_string().contains("hunter"));
}

#[test]
fn agents_that_all_ran_the_same_models_are_compared_model_by_model() {
    let scratch = tempfile::tempdir().unwrap();
    let agent = |name, model| json!({"name": name, "model_name": model});
    let grid = [
        agent("pi", "a/big"),
        agent("pi", "a/small"),
        agent("goose", "a/big"),
        agent("goose", "a/small"),
    ];
    write_job(&scratch.path().join("grid"), &grid);
    let comparisons = &json(scratch.path(), "report grid")["comparisons"];
    assert_eq!(column(comparisons, "a"), ["goose", "goose"]);
    assert_eq!(column(comparisons, "model"), ["a/big", "a/small"]);

    write_job(&scratch.path().join("one"), &grid[..2]);
    assert_eq!(column(&json(scratch.path(), "report one")["arms"], "name"), ["pi+big", "pi+small"]);

    // The table of runs gives each arm's own model, and still pairs them.
    tool_ab(scratch.path(), "report one --write out").assert().success();
    assert_has(
        &fs::read_to_string(scratch.path().join("out/runs.csv")).unwrap(),
        "a/small,pi+small",
    );
    let read_back = json(scratch.path(), "report out/runs.csv");
    assert_eq!(read_back["comparisons"][0]["paired_runs"], 2 * TASKS);
    assert_eq!(
        (&read_back["arms"][1]["model"], &read_back["caveats"]),
        (&json!("a/small"), &json!([]))
    );
}

#[test]
fn jobs_are_pooled_unless_the_agent_or_the_task_changed() {
    let scratch = tempfile::tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|name| scratch.path().join(name));
    [&first, &second].into_iter().for_each(|job| write_job(job, &[claude(json!({}))]));
    let arms = || column(&json(scratch.path(), "report first second")["arms"], "name");
    assert_eq!(arms(), ["claude-code"]);

    for task in 0..TASKS {
        amend(&trial(&second, task, 0), json!({"agent_info": {"version": "2.1.0"}}));
    }
    assert_eq!(arms(), ["claude-code+version=2.0.0", "claude-code+version=2.1.0"]);
    amend(&trial(&second, 3, 0), json!({"task_checksum": "bb"}));
    assert_eq!(json(scratch.path(), "report first second")["comparisons"][0]["tasks"], TASKS - 1);
    assert_has(&words(scratch.path(), "report first second"), "same version are paired: t3.");
}

#[test]
fn what_harbor_could_not_grade_counts_against_no_arm() {
    let (scratch, job) = two_arms();
    let more = scratch.path().join("more");
    write_job(&more, &[claude(json!({}))]);
    let zero = json!({"rewards": {"reward": 0}});
    amend(&trial(&more, 0, 0), failing("SandboxBuildFailedError", Value::Null, false));
    amend(&trial(&more, 1, 0), failing("RewardFileNotFoundError", Value::Null, false));
    amend(&trial(&more, 2, 0), failing("CancelledError", Value::Null, false));
    amend(&trial(&more, 3, 0), failing("ApiRateLimitError", zero.clone(), false));
    fs::write(trial(&more, 4, 0).join("result.json"), "{\"id\": ").unwrap();
    (5..TASKS).for_each(|task| fs::remove_file(trial(&more, task, 0).join("result.json")).unwrap());
    amend(&more, json!({"finished_at": null, "n_total_trials": 20}));

    let [alone, report] = ["report job", "report job more"].map(|it| json(scratch.path(), it));
    for metric in ["pass", "cost"] {
        assert_eq!(
            report["comparisons"][0]["metrics"][metric],
            alone["comparisons"][0]["metrics"][metric]
        );
    }
    let said = words(scratch.path(), "report job more");
    assert_has(&said, "more is still running or was stopped, after 3 of 20 trials");
    assert_has(&said, "RewardFileNotFoundError (1) and SandboxBuildFailedError (1)");
    assert_has(&said, "1 provider-error, 2 environment-error and 5 stopped");
    assert!(!report.to_string().contains("private words"));
    assert_refused(
        scratch.path(),
        "report more",
        "no trial in more has a result: ApiRateLimitError;",
    );

    amend(&trial(&job, 0, 0), failing("AgentTimeoutError", zero, true));
    assert_eq!(json(scratch.path(), "report job")["failures"][0]["outcome"], "timeout");
}

#[test]
fn a_reward_is_a_share_of_a_pass_and_one_of_several_must_be_named() {
    let (scratch, job) = two_arms();
    let rewarded = |task, rewards| {
        amend(&trial(&job, task, 1), json!({"verifier_result": {"rewards": rewards}}))
    };
    let passes =
        |line| json(scratch.path(), line)["comparisons"][0]["metrics"]["pass"]["a_mean"].clone();
    rewarded(0, json!({"score": 0.5}));
    assert_eq!(passes("report job"), 7.5 / 8.0);
    rewarded(0, json!({"score": 87}));
    assert_eq!(passes("report job"), 1.0);
    assert_has(
        &words(scratch.path(), "report job"),
        "leave out 1 run with a reward below 0 or above 1",
    );

    for (task, arm) in (0..TASKS).flat_map(|task| [(task, 0), (task, 1)]) {
        amend(
            &trial(&job, task, arm),
            json!({"verifier_result": {"rewards": {"style": 0.25, "tests": 1}}}),
        );
    }
    assert_refused(
        scratch.path(),
        "report job",
        "has the rewards style, tests: choose one with --reward",
    );
    assert_eq!(passes("report job --reward style"), 0.25);
}

#[test]
fn what_is_no_whole_job_is_refused_by_name() {
    let (scratch, job) = two_arms();
    assert_refused(scratch.path(), "report .", "give one such as ./job");
    assert_refused(scratch.path(), "report job/t0__9", "give one such as job");
    assert_refused(scratch.path(), "report job runs.csv", "runs.csv is no Harbor job");
    fs::write(trial(&job, 0, 0).join("result.json"), "{\n\"id\": ").unwrap();
    assert_refused(scratch.path(), "report job", "t0__9/result.json:2 is damaged");
}

#[test]
fn an_agent_that_writes_no_log_is_left_out_of_what_needs_one() {
    let scratch = tempfile::tempdir().unwrap();
    let job = scratch.path().join("job");
    write_job(&job, &[claude(json!({})), json!({"name": "pi"}), json!({"name": "oracle"})]);
    for task in 0..TASKS {
        fs::remove_dir_all(trial(&job, task, 2).join("agent/sessions")).unwrap();
    }
    tool_ab(scratch.path(), "review job").assert().success();
    let mut by_arm = assert_cmd::Command::new(env!("CARGO_BIN_EXE_tool-cost"));
    by_arm.env_clear().env("HOME", scratch.path()).arg(job).args(["--by", "arm"]);
    let said = String::from_utf8(by_arm.assert().success().get_output().stdout.clone()).unwrap();
    assert!(said.contains("claude-code") && !said.contains("oracle"), "{said}");
}
