//! Inputs for the benchmarks.

use std::io;
use std::path::{Path, PathBuf};

use session_model::Bytes;

/// Names a folder of real logs to use in place of the generated ones.
const OWN_LOGS: &str = "TOOLGAUGE_BENCH_LOGS";

/// Larger than a processor's caches, and quick to write.
const SIZE_PER_HOST: Bytes = Bytes(64_000_000);

/// The folders to read, with their names: the one that `TOOLGAUGE_BENCH_LOGS` names, or a seeded
/// corpus for each host, written under `scratch`.
pub fn corpora(scratch: &Path) -> io::Result<Vec<(&'static str, PathBuf)>> {
    if let Some(folder) = std::env::var_os(OWN_LOGS) {
        // Cargo runs benchmarks in this package's folder, but the path was typed at the root.
        return Ok(vec![(
            "own logs",
            Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder),
        )]);
    }
    let write = |host: session_model::Host| {
        let folder = scratch.join(host.id());
        log_builder::write_corpus(&folder, host, SIZE_PER_HOST).map(|()| (host.id(), folder))
    };
    log_builder::HOSTS.into_iter().map(write).collect()
}
