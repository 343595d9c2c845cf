//! `tool-ab init`, `check` and `run`, with the real hosts against a scripted provider. What does
//! not depend on a host is tested in `ab-harness`, with a fake executor.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic)]

/// Makes a test of each function for each host.
macro_rules! on_every_host {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use session_model::Host;

            #[test]
            #[ignore = "needs Pi"]
            fn pi() {
                super::$test(Host::Pi);
            }

            #[test]
            #[ignore = "needs Claude Code"]
            fn claude() {
                super::$test(Host::Claude);
            }

            #[test]
            #[ignore = "needs Codex"]
            fn codex() {
                super::$test(Host::Codex);
            }
        }
    )*};
}

mod advice;
mod arm_keys;
mod arms;
mod cap;
mod checks;
mod confinement;
mod endings;
mod from_git;
mod harbor;
mod lab;
mod rehearsal;
mod remedies;
mod resume;
mod secrets;
mod walkthrough;
