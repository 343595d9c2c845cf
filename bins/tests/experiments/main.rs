//! `tool-ab init`, `check` and `run`, with the real hosts against a scripted provider.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic)]

mod cap;
mod checks;
mod endings;
mod lab;
mod other_hosts;
mod rehearsal;
mod resume;
mod safety;
