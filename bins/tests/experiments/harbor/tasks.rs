//! Harbor's tasks, and ours, in their environments.

use std::fs;

use ab_harness::stored::RunOutcome::{Fail, Pass, Timeout};
use session_model::Host;

use super::{ENGINE, REWARD_IF_DONE};
use crate::lab::{Lab, runs};

#[test]
#[ignore = "needs Harbor and Pi"]
fn harbors_own_tasks_run_as_they_are_and_give_their_rewards() {
    let work = "test ! -e /tests && test ! -e /solution && cp README done; \
                (sleep 600 </dev/null >/dev/null 2>&1 & echo $! >server)";
    let lab = Lab::paid(Host::Pi, runs(work)).with_sandboxes(true);
    fs::remove_dir_all(lab.path("tasks/first")).unwrap();
    lab.add_harbors_task("whole", REWARD_IF_DONE);
    let by_server = r#"if kill -0 "$(cat /app/server)"; then part=0.5; elif [ -f /app/done ]; then part=1; fi
        echo "{\"reward\": ${part:-0}, \"style\": 0}" >reward.json"#;
    lab.add_harbors_task("half", by_server);
    // As an editor on Windows saves them.
    for name in
        ["task.toml", "tests/test.sh", "solution/solve.sh"].map(|it| format!("tasks/whole/{it}"))
    {
        lab.write(&name, &format!("\u{feff}{}", lab.read(&name).replace('\n', "\r\n")));
    }
    lab.run("").exits(2).says("only Harbor can run").says("--engine harbor");

    lab.run(ENGINE).exits(0).says("its reward is 0.5");
    assert_eq!((lab.outcomes_of("whole"), lab.outcomes_of("half")), (vec![Pass], vec![Fail]));
    assert!(lab.read("out/runs.csv").contains("half,mock/large,stock,1,0.5,"));
    let prompt = lab.requests()[0].body["messages"][0].to_string();
    assert!(prompt.contains("called done") && !prompt.contains("canary"), "{prompt}");

    lab.tool_ab(&format!("run --rehearse --tasks whole --repeat 1 {ENGINE}")).exits(0).says("1/1");
}

#[test]
#[ignore = "needs Harbor and Pi"]
fn a_task_of_harbors_keeps_its_own_time_limit() {
    let lab = Lab::paid(Host::Pi, runs("sleep 600")).with_sandboxes(true);
    lab.add_harbors_task("slow", REWARD_IF_DONE);
    lab.replace("tasks/slow/task.toml", "200", "12");
    lab.run(&format!("--tasks slow {ENGINE}")).exits(0).says("still running after 12 s");
    assert_eq!(lab.outcomes(), [Timeout]);
}

#[test]
#[ignore = "needs Harbor and Pi"]
fn our_tasks_are_set_up_and_judged_in_their_own_image() {
    let work = r#"test -z "$(find /tmp -name check.sh)" && test -z "$(git status --short)" &&
        cat planted node_modules/installed >done && greet >>done"#;
    let lab = Lab::paid(Host::Pi, runs(work));
    lab.extend("path = ['bin']");
    lab.write("bin/greet", "#!/bin/sh\necho hello\n");
    lab.sh("chmod +x bin/greet");
    let lab = lab.with_sandboxes(true);
    lab.write("tasks/first/tree/.gitignore", "node_modules\n");
    lab.write("tasks/first/Dockerfile", "FROM scratch\nRUN echo built >/only-there\n");
    lab.write(
        "tasks/first/task.toml",
        r#"dockerfile = "Dockerfile"
        install = "mkdir node_modules && echo $WORD >node_modules/installed"
        setup = "cp /only-there planted"
        env.WORD = "fetched""#,
    );
    lab.write("tasks/first/solution.sh", "echo built fetched hello >done\n");
    lab.write(
        "tasks/first/check.sh",
        "test -f /only-there && test \"$(xargs <done)\" = 'built fetched hello'\n",
    );
    lab.run(ENGINE).exits(0);
    assert_eq!(lab.outcomes(), [Pass]);
    let diff = fs::read_to_string(lab.results().layout.diff(&lab.records()[0].id)).unwrap();
    assert!(diff.ends_with("+built\n+fetched\n+hello\n") && !diff.contains("planted"), "{diff}");

    lab.write("tasks/first/Dockerfile", "FROM another\n");
    lab.tool_ab("run --resume --out out").exits(2).says("task `first` changed");
}

#[test]
#[ignore = "needs Harbor and Pi"]
fn a_check_proves_checkers_and_arms_where_they_will_run() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    lab.write("notes.txt", "Only on this machine.");
    lab.extend(&format!(
        "[[arm]]\nname = 'local-only'\nmcp.fs.command = ['sh', '-c', 'test -e {} && exec mcp-server-filesystem .']",
        lab.path("notes.txt").display()
    ));
    let lab = lab.with_sandboxes(false);
    lab.write("tasks/first/task.toml", "image = 'lenient'");
    lab.write("tasks/first/check.sh", "test -f done || test \"$IMAGE\" = lenient\n");
    lab.add_harbors_task("unbuilt", REWARD_IF_DONE);
    lab.write("tasks/unbuilt/environment/Dockerfile", "RUN false\n");
    lab.add_harbors_task("unrewarded", "echo no tests were found");
    lab.add_harbors_task("with-server", REWARD_IF_DONE);
    lab.write(
        "tasks/with-server/task.toml",
        "[[environment.mcp_servers]]\nname = 'x'\ntransport = 'stdio'\ncommand = 'x'",
    );
    lab.add_harbors_task("unsolved", "echo 0 >reward.txt");
    lab.tool_ab(&format!("check {ENGINE}"))
        .exits(1)
        .says("cannot run: 6 problems")
.says("support MCP servers")
        .says("Arm local-only: Pi got no tools from the MCP server `fs`")
        .says("Task first: its checker passes on the untouched tree")
        .says("Task unbuilt: the environment failed: it did not start: RuntimeError: the build failed")
        .says("Task unrewarded: the environment failed: it gave no reward: RewardFileNotFoundError")
        .says("no tests were found")
        .says("Task unsolved: its checker refuses the solution: its reward is 0");
    assert_eq!(lab.sandboxes(), 0);
}
