//! Many runs at once, in environments that start no process.

use std::time::Duration;
use std::{fs, thread};

use ab_harness::stored::RunOutcome::Pass;
use session_model::{Host, Millis};

use super::{ENGINE, REWARD_IF_DONE};
use crate::lab::{Lab, runs};

const KB_A_MB: u64 = 1024;

fn peak_memory_kb(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM:"))?;
    line.split_whitespace().nth(1)?.parse().ok()
}

#[test]
#[ignore = "needs Harbor and Pi"]
fn two_thousand_runs_at_two_hundred_at_once_finish_in_bounded_memory() {
    let lab = Lab::paid(Host::Pi, runs("true")).with_sandboxes(false);
    lab.replace(
        "tool-ab.toml",
        "Bubblewrap'\nkwargs = {",
        "Fake'\nkwargs = { seconds = 5, version = '1.11.0',",
    );
    lab.extend("[prices]\n'mock/large' = { input = 1, output = 0 }");
    ["one", "two"].iter().for_each(|task| lab.add_harbors_task(task, REWARD_IF_DONE));

    let flags = format!("--tasks one,two --repeat 1000 --concurrency 200 {ENGINE}");
    let log = || fs::File::create(lab.outside("notes/log")).unwrap();
    let mut command = lab.program(crate::lab::PROGRAM);
    let mut harness =
        command.args(lab.run_args(&flags)).stdout(log()).stderr(log()).spawn().unwrap();
    let mut peak = 0;
    while harness.try_wait().unwrap().is_none() {
        peak = peak_memory_kb(harness.id()).unwrap_or(peak);
        thread::sleep(Duration::from_millis(100));
    }
    assert!(harness.wait().unwrap().success(), "{}", lab.read("../notes/log"));
    assert_eq!((lab.outcomes(), lab.results().spent()), (vec![Pass; 2000], crate::lab::usd(1000)));
    assert!(lab.records().iter().all(|run| run.wall_ms == Some(Millis(5000))));

    let usage = lab.read("../sandboxes/usage.jsonl");
    let drivers: Vec<(u64, f64)> =
        usage.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let (halfway, last) = (drivers[1000].0, drivers[1999].0);
    assert!(peak < 300 * KB_A_MB, "tool-ab took {peak} kB");
    assert!(last < 300 * KB_A_MB && last < halfway + 20 * KB_A_MB, "{halfway} kB, then {last} kB");
}
