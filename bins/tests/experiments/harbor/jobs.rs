//! Ruling on jobs that the real Harbor has written.

use std::process::Child;

use serde_json::json;

use super::REWARD_IF_DONE;
use crate::lab::{Lab, comes_true};

/// Starts a job of Harbor's two scripts on the lab's tasks.
fn start_job(lab: &Lab) -> Child {
    let options = json!({"folder": lab.outside("sandboxes"), "programs": [], "network": false});
    let job = json!({
        "job_name": "job", "jobs_dir": ".", "quiet": true, "n_concurrent_trials": 4,
        "agents": [{"name": "oracle"}, {"name": "nop"}], "datasets": [{"path": "tasks"}],
        "environment": {"import_path": "sandboxes:Bubblewrap", "kwargs": options},
    });
    lab.write("job.json", &job.to_string());
    let variables =
        [("HARBOR_TELEMETRY", "0"), ("LITELLM_LOCAL_MODEL_COST_MAP", "True"), ("PYTHONPATH", ".")];
    lab.program("harbor").args(["run", "--config", "job.json"]).envs(variables).spawn().unwrap()
}

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("tool-ab.toml", "");
    lab.add_harbors_task("good", REWARD_IF_DONE);
    lab.with_sandboxes(false)
}

#[test]
#[ignore = "needs Harbor"]
fn a_finished_job_is_read_with_its_failures() {
    let lab = lab();
    lab.add_harbors_task("unrewarded", "true");
    lab.add_harbors_task("unbuilt", REWARD_IF_DONE);
    lab.write("tasks/unbuilt/environment/Dockerfile", "RUN false\n");
    start_job(&lab).wait_with_output().unwrap();
    let report =
        lab.tool_ab("report job").exits(0).says("2 runs · 1 task · 2 arms").says("1/1").says("0/1");
    let report = report.says("RewardFileNotFoundError (2) and RuntimeError (2)");
    assert!(!report.stdout.contains("still running"));
}

#[test]
#[ignore = "needs Harbor"]
fn a_job_is_read_while_it_runs_and_after_it_was_stopped() {
    let lab = lab();
    lab.add_harbors_task("slow", "touch /app/waiting; sleep 600");
    let job = start_job(&lab);
    let is_waiting = || {
        lab.outside("sandboxes")
            .read_dir()
            .unwrap()
            .any(|it| it.unwrap().path().join("app/waiting").exists())
    };
    let has_results =
        comes_true(|| is_waiting() && lab.tool_ab("report job").stdout.contains("after 2 of"));
    let running = lab.tool_ab("report job");
    lab.signal("TERM", &job.id().to_string());
    job.wait_with_output().unwrap();
    assert!(has_results);
    for report in [running, lab.tool_ab("report job")] {
        report.exits(0).says("job is still running or was stopped, after 2 of 4").says("2 stopped");
    }
}
