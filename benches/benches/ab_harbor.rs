//! What the harness and Harbor add to a run: 2,000 runs, 200 at once, in environments that start no
//! process. It is one long session, so it prints its own figures.
#![allow(missing_docs, clippy::unwrap_used, clippy::print_stdout)]

#[cfg(not(target_os = "linux"))]
fn main() {}

#[cfg(target_os = "linux")]
fn main() {
    use ab_harness::runner::Error;

    // Given a filter, `cargo bench` passes it to every benchmark.
    let mut filters = std::env::args().skip(1).filter(|it| !it.starts_with('-')).peekable();
    if filters.peek().is_some() && !filters.any(|filter| "ab_harbor".contains(&filter)) {
        return;
    }
    match session::measure() {
        Err(missing @ Error::NoHarbor(_)) => println!("ab_harbor is not measured: {missing}"),
        outcome => outcome.unwrap(),
    }
}

#[cfg(target_os = "linux")]
mod session {
    use std::fs;
    use std::path::Path;
    use std::time::Instant;

    use ab_harness::Usd;
    use ab_harness::runner::{Cancel, Engine, Error, Experiment, RunSettings, Runner, RunnerEvent};
    use agent_host::{Host, Profile};

    const RUNS: u32 = 2000;
    const AT_ONCE: u32 = 200;
    /// How long each fake host takes.
    const SECONDS: u32 = 20;
    /// The kernel counts processor time in these.
    const TICK_MS: f64 = 10.0;

    fn write_experiment(folder: &Path) {
        let version = Profile::of(Host::Pi).unwrap().tested_version;
        let file = format!(
            r#"tasks = ["tasks"]
            models = ["anthropic/claude-sonnet-5-5"]
            host.name = "pi"
            provider.env.ANTHROPIC_API_KEY = "dummy"
            arm = [{{ name = "stock" }}]
            [harbor.environment]
            import_path = "sandboxes:Fake"
            [harbor.environment.kwargs]
            folder = {:?}
            programs = ["node", "pi"]
            network = false
            seconds = {SECONDS}
            version = "{version}""#,
            folder.with_file_name("sandboxes")
        );
        for (name, text) in [
            ("tool-ab.toml", file.as_str()),
            ("sandboxes.py", include_str!("../../scripts/sandboxes.py")),
            ("tasks/one/instruction.md", "Do it."),
            ("tasks/one/task.toml", "schema_version = '1.4'"),
            ("tasks/one/environment/Dockerfile", "FROM scratch"),
            ("tasks/one/tests/test.sh", "echo 0 >/logs/verifier/reward.txt"),
        ] {
            fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), text).unwrap();
        }
    }

    fn own_processor_ms() -> f64 {
        let stat = fs::read_to_string("/proc/self/stat").unwrap();
        let after_name = stat.rsplit(')').next().unwrap().split_whitespace();
        after_name.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap() * TICK_MS).sum()
    }

    fn own_peak_mb() -> f64 {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let mut words = status.split_whitespace().skip_while(|&word| word != "VmHWM:");
        words.nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
    }

    pub(crate) fn measure() -> Result<(), Error> {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("project");
        write_experiment(&folder);
        let experiment = Experiment::load(&folder.join("tool-ab.toml"))?;
        let settings = RunSettings {
            engine: Engine::Harbor,
            max_cost: Usd::from_dollars(1000.0),
            repeat: RUNS,
            concurrency: AT_ONCE,
            ..RunSettings::default()
        };
        let runner = Runner::open(&experiment, &settings, &folder.join("out"), &Cancel::default())?;

        let (start, processor_before) = (Instant::now(), own_processor_ms());
        let (mut first_end, mut most_in_flight) = (None, 0);
        let summary = runner.run(|event| match event {
            RunnerEvent::Progressed(now) => most_in_flight = most_in_flight.max(now.in_flight),
            _ => first_end = first_end.or(Some(start.elapsed().as_secs_f64())),
        });
        assert!(summary.is_complete(), "{summary:?}");

        let (runs, hosts) = (f64::from(RUNS), f64::from(SECONDS));
        let (alone, whole) = (first_end.unwrap(), start.elapsed().as_secs_f64());
        let each = (whole - alone) / (runs / f64::from(AT_ONCE));
        println!("{RUNS} runs of {SECONDS} s, {most_in_flight} at once, in {whole:.0} s");
        println!(
            "added to a run: {:.2} s alone, {:.2} s among the others",
            alone - hosts,
            each - hosts
        );
        let own = (own_processor_ms() - processor_before) / runs;
        println!("harness: {own:.0} ms of processor time a run, {:.0} MB at most", own_peak_mb());

        let usage = fs::read_to_string(scratch.path().join("sandboxes/usage.jsonl")).unwrap();
        let numbers = |line: &str| -> Vec<f64> {
            line.trim_matches(['[', ']']).split(", ").map(|it| it.parse().unwrap()).collect()
        };
        let [first, last] =
            [usage.lines().next(), usage.lines().last()].map(|it| numbers(it.unwrap()));
        let harbors = (last[1] - first[1]) * 1000.0 / runs;
        println!(
            "Harbor: {harbors:.0} ms of processor time a run, {:.0} MB at most",
            last[0] / 1024.0
        );
        Ok(())
    }
}
