//! The calls that it took to get past a fault.
//!
//! ```text
//! edit a.ts     the text was not found
//! read a.ts     recovery
//! grep limit    recovery
//! edit a.ts     the success, which the task needed anyway
//! ```

use session_model::{Counted, LocatedCall, Outcome, Role};

/// The success must be among this many calls after the fault.
const MOST_CALLS: usize = 10;

/// Those lie among this many rows, with the calls of other conversations and of scripts between.
const MOST_ROWS: usize = 500;

/// The calls between `fault` and the next success at the same thing; none if there is no such success.
pub(super) fn after(fault: LocatedCall<'_>) -> impl Iterator<Item = LocatedCall<'_>> {
    // Calls made along with the fault were made before the model saw it.
    let later = fault.later().take(MOST_ROWS).filter(move |call| {
        call.origin.conversation == fault.origin.conversation
            && call.counted == Counted::Here
            && call.is_nested() == fault.is_nested()
            && call.request != fault.request
    });
    let success = later.clone().take(MOST_CALLS).find(|call| makes_good(call, &fault));
    later.take_while(move |call| success.is_some_and(|success| call.request < success.request))
}

fn makes_good(call: &LocatedCall<'_>, fault: &LocatedCall<'_>) -> bool {
    let changes = |role| matches!(role, Role::Edit | Role::Write);
    let is_same_job = call.tool == fault.tool || (changes(call.role) && changes(fault.role));
    // A file that was not found may turn up in another folder.
    let is_same_file = || {
        let mut wanted = fault.paths().map(file_name).peekable();
        wanted.peek().is_none() || wanted.any(|name| call.paths().any(|own| file_name(own) == name))
    };
    call.outcome() == Some(Outcome::Success)
        && is_same_job
        && (changes(fault.role) || call.command == fault.command)
        && is_same_file()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
