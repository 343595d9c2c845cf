//! Splits the time in some logs: `cargo run --example split -- FOLDER`.
#![allow(clippy::print_stdout)]

use active_time::Bucket;

fn main() -> Result<(), active_time::Error> {
    let total = active_time::measure(std::env::args_os().skip(1))?;
    for bucket in Bucket::ALL {
        println!("{bucket:?}: {} ms", total.times.of(bucket).0);
    }
    Ok(())
}
