//! A Harbor, an engine, an environment or a host that is not there.

use std::env;

use ab_harness::stored::RunOutcome::{EnvironmentError, Pass};
use session_model::Host;

use super::{ENGINE, REWARD_IF_DONE};
use crate::lab::{Lab, PROGRAM, Ran, runs};

impl Lab {
    /// Checks on Harbor with the given shell `scripts` in front of `PATH`.
    fn check_with_programs(&self, scripts: &[(&str, &str)]) -> Ran {
        for (name, script) in scripts {
            self.write(&format!("mocks/{name}"), &format!("#!/bin/sh\n{script}\n"));
        }
        self.sh("chmod +x mocks/*");
        let path = format!("{}:{}", self.path("mocks").display(), env::var("PATH").unwrap());
        let mut check = self.program(PROGRAM);
        check.args(["check", "--engine", "harbor"]).env("PATH", path).output().unwrap().into()
    }
}

#[test]
fn a_missing_harbor_and_a_wrong_table_are_refused_by_name() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    let file = lab.read("tool-ab.toml");
    for (table, message) in [
        ("command = 'no-such-harbor'", "cannot find Harbor (`no-such-harbor`)"),
        ("version = 'latest'", "cannot be pinned to `latest`"),
        ("imag = 'debian'", "did you mean `image`?"),
        ("dockerfile = 'gone/Dockerfile'", "there is no Dockerfile gone/Dockerfile"),
        ("environment.type = 'mine:Box'", "a class goes in `import_path`"),
    ] {
        lab.write("tool-ab.toml", &format!("{file}\n[harbor]\n{table}"));
        lab.run(&format!("--unconfined {ENGINE}")).exits(2).says(message);
    }
    assert!(!lab.path("out").exists());
}

#[test]
fn a_task_of_harbors_gets_no_variable_that_the_experiment_does_not_name() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    lab.add_harbors_task("curious", REWARD_IF_DONE);
    lab.write("tasks/curious/task.toml", "[verifier.env]\nA = '${MOCK_KEY}'\nB = '${COLUMNS:-80}'");
    lab.run(&format!("--unconfined {ENGINE}")).exits(2).says("it asks for your variable COLUMNS");
    lab.write("tasks/curious/task.toml", "[[steps]]\nname = 'one'");
    lab.run(&format!("--unconfined {ENGINE}")).exits(2).says("it has several steps");
}

#[test]
#[ignore = "needs Harbor"]
fn a_missing_engine_or_environment_is_refused_before_any_run() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    lab.check_with_programs(&[("docker", "exit 1")]).exits(2).says("Docker daemon is not running");

    let lab = lab.with_sandboxes(false);
    lab.replace("tool-ab.toml", "[harbor]", "[harbor]\ndockerfile = 'Dockerfile'");
    lab.write("Dockerfile", "RUN false\n");
    lab.run(ENGINE).exits(2).says("first: the environment failed: it did not start");
    lab.replace("tool-ab.toml", "kwargs =", "options =");
    lab.run(ENGINE).exits(2).says("[harbor.environment] has the unknown key `options`");
    assert!(!lab.path("out").exists() && lab.sandboxes() == 0);
}

#[test]
#[ignore = "needs Harbor and Pi"]
fn a_pinned_harbor_is_installed_once_and_a_missing_host_in_its_environment() {
    let lab = Lab::paid(Host::Pi, runs("true")).with_sandboxes(false);
    lab.replace(
        "tool-ab.toml",
        "[harbor]",
        "[harbor]\nversion = '0.26.0'\ndockerfile = 'image/Dockerfile'",
    );
    // The image has a Pi of another version, and an npm that hands out the real one.
    lab.replace("tool-ab.toml", "host.name", "host.version = '1.11.0'\nhost.name");
    lab.write("image/Dockerfile", "COPY bin /opt/bin\n");
    lab.write("image/bin/pi", "#!/bin/sh\necho 0.9.0\n");
    let npm = r#"test "$7" = @earendil-works/pi-coding-agent@1.11.0 && mkdir -p "$6/node_modules/.bin" &&
        ln -s "$(PATH=${PATH#*:}; command -v pi)" "$6/node_modules/.bin""#;
    lab.write("image/bin/npm", &format!("#!/bin/sh\n{npm}\n"));
    lab.sh("chmod +x image/bin/*");
    let uv = r#"echo "$1 $3" >>"$NOTES/uv"; [ "$1" = venv ] ||
        cp -R "$(dirname "$(readlink -f "$(command -v harbor)")")"/../pyvenv.cfg "$5" &&
        for part in bin lib; do ln -sfn "$(dirname "$(readlink -f "$(command -v harbor)")")/../$part" "$5"; done"#;
    for _ in 0..2 {
        lab.check_with_programs(&[("uv", uv)])
            .exits(0)
            .says("Pi 1.11.0")
            .says(".cache/toolgauge/harbor/0.26.0");
    }
    assert_eq!(lab.read("../notes/uv"), "venv --python\npip harbor[docker]==0.26.0\n");
}

#[test]
#[ignore = "needs Harbor and Pi"]
fn a_lost_environment_and_a_missing_reward_count_against_no_arm() {
    // The keeper is the host's parent. The environment of `first` then has no way to report.
    let work = "touch done broken; [ -d /app/lose ] && kill -9 $(ps -o ppid= -p $PPID); true";
    let lab = Lab::paid(Host::Pi, runs(work)).with_sandboxes(true);
    lab.add_harbors_task("lost", REWARD_IF_DONE);
    lab.write("tasks/lost/environment/seed/lose/README", "Lose it.");
    lab.add_harbors_task("unrewarded", &format!("[ -f /app/broken ] || {REWARD_IF_DONE}"));
    lab.run(ENGINE)
        .exits(1)
        .says("it was lost while the host ran")
        .says("it gave no reward: RewardFileNotFoundError")
        .says("in 4 attempts, which no arm is blamed for")
        .says("1/1");
    assert_eq!(lab.outcomes_of("first"), [Pass]);
    for task in ["lost", "unrewarded"] {
        assert_eq!(lab.outcomes_of(task), [EnvironmentError; 2]);
    }
    assert!(lab.results().spent() >= lab.billed() && lab.sandboxes() == 0);
}
