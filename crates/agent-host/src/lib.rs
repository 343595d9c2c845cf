//! Configures, launches, watches and stops coding-agent CLIs.

pub mod process;
