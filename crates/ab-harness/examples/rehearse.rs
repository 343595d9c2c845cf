//! Writes a starter experiment into a new folder, and rehearses its control tasks with Pi.
//!
//! `cargo run --example rehearse -- DIR`
#![allow(clippy::print_stdout)]

#[cfg(unix)]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use ab_harness::runner::{Cancel, RunSettings, Runner, RunnerEvent, Template, init};

    let folder = std::path::PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder")?);
    let template = Template { host: session_model::Host::Pi, extensions: vec![], servers: vec![] };
    let experiment = init(&folder, &template)?;
    let settings = RunSettings {
        rehearse: true,
        tasks: vec!["edit".into()],
        repeat: 1,
        ..RunSettings::default()
    };

    let runner = Runner::open(&experiment, &settings, &folder.join("results"), &Cancel::default())?;
    let summary = runner.run(|event| {
        if let RunnerEvent::Finished(run, progress) = event {
            println!("{}/{} {}: {}", progress.done, progress.planned, run.key, run.outcome);
        }
    });
    summary.error.map_or(Ok(()), |error| Err(error.into()))
}

#[cfg(not(unix))]
fn main() {
    println!("Running an experiment needs Linux or macOS.");
}
