//! What the A/B harness adds to a run: its own time, and the guard's on a large checkout.
#![allow(missing_docs, clippy::unwrap_used, clippy::print_stderr)]

#[cfg(unix)]
criterion::criterion_group!(all, runs::guard, runs::overhead);
#[cfg(unix)]
criterion::criterion_main!(all);

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
mod runs {
    use std::path::Path;
    use std::process::Command;
    use std::time::{Duration, Instant};
    use std::{fs, thread};

    use ab_harness::runner::{
        Cancel, Experiment, Guard, RunSettings, Runner, RunnerEvent, Template, init,
    };
    use criterion::{Criterion, SamplingMode};
    use session_model::Host;

    /// Runs in a session, so that what a session does once is spread as in a small experiment.
    const BATCH: u32 = 6;

    fn git(folder: &Path, args: &[&str]) {
        assert!(Command::new("git").args(args).current_dir(folder).status().unwrap().success());
    }

    /// One look at an unchanged checkout of 50,000 tracked files of 2 kB.
    pub(crate) fn guard(criterion: &mut Criterion) {
        let mut group = criterion.benchmark_group("ab_run");
        let mut prepared = None;
        group.sample_size(20).bench_function("guard/50000 files", |bencher| {
            let (_, guard) = prepared.get_or_insert_with(|| {
                let checkout = tempfile::tempdir().unwrap();
                for n in 0..50_000 {
                    let folder =
                        checkout.path().join(format!("package-{}/module-{}", n / 1000, n / 25));
                    fs::create_dir_all(&folder).unwrap();
                    fs::write(folder.join(format!("file-{n}.ts")), "// line\n".repeat(250))
                        .unwrap();
                }
                git(checkout.path(), &["init", "--quiet"]);
                git(checkout.path(), &["add", "."]);
                // The guard reads a file again for as long as its stamp is fresh.
                thread::sleep(Duration::from_secs(3));
                let guard = Guard::new(vec![checkout.path().to_owned()], Vec::new()).unwrap();
                (checkout, guard)
            });
            bencher.iter(|| assert!(guard.changes().unwrap().is_empty()));
        });
    }

    /// The time of a confined rehearsal with the real Pi, one run at a time, less the host's own.
    pub(crate) fn overhead(criterion: &mut Criterion) {
        if let Err(missing) = agent_host::Agent::find(Host::Pi) {
            return eprintln!("ab_run/overhead is not measured: {missing}");
        }
        let checkout = tempfile::tempdir().unwrap();
        git(checkout.path(), &["init", "--quiet"]);
        let template = Template { host: Host::Pi, extensions: Vec::new(), servers: Vec::new() };
        let experiment = init(checkout.path(), &template).unwrap();
        // The checker's time is not the harness's: this one takes little more than starting a shell.
        let checker = checkout.path().join("tool-ab-tasks/locate/longer-invoice-numbers/check.sh");
        fs::write(checker, "grep -q %05d lib/store/sequence.sh").unwrap();
        thread::sleep(Duration::from_secs(3));

        let mut group = criterion.benchmark_group("ab_run");
        group
            .sample_size(10)
            .sampling_mode(SamplingMode::Flat)
            .warm_up_time(Duration::from_millis(1));
        for (set, task) in [("locate", "longer-invoice-numbers"), ("edit", "one-line-in-1000")] {
            group.bench_function(format!("overhead/{set} task"), |bencher| {
                bencher.iter_custom(|runs| {
                    time_outside_host(&experiment, task, runs as u32 * BATCH) / BATCH
                });
            });
        }
    }

    fn time_outside_host(experiment: &Experiment, task: &str, repeat: u32) -> Duration {
        let (tasks, arms) = (vec![task.into()], vec!["stock".into()]);
        let settings = RunSettings {
            rehearse: true,
            concurrency: 1,
            tasks,
            arms,
            repeat,
            ..RunSettings::default()
        };
        let out = tempfile::tempdir().unwrap();
        let runner = Runner::open(experiment, &settings, out.path(), &Cancel::default()).unwrap();
        let (start, mut in_host) = (Instant::now(), 0);
        let summary = runner.run(|event| {
            if let RunnerEvent::Finished(run, _) = event {
                in_host += run.wall_ms.unwrap().0;
            }
        });
        assert!(summary.is_complete());
        start.elapsed() - Duration::from_millis(in_host)
    }
}
