//! A shell command for an environment, and what it printed there.
//!
//! A back end may add lines of its own, and reports its own failure as an exit code. So the command
//! prints a mark before and after, and its code counts only if both are there.

use std::time::Duration;

use agent_host::Variables;
use agent_host::process::Ending;
use serde_json::{Value, json};

use crate::runner::error::{Error, Result};
use crate::runner::task::CommandResult;

const MARK: &str = "--toolgauge--";
/// Enough to install a host, or to unpack a large tree.
const USUAL_LIMIT: Duration = Duration::from_secs(600);

pub(super) struct Script {
    pub(super) text: String,
    /// They reach no file, here or there.
    pub(super) variables: Variables,
    /// Otherwise the task's own user runs it.
    pub(super) as_root: bool,
    pub(super) limit: Duration,
}

impl Script {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), variables: Variables::new(), as_root: false, limit: USUAL_LIMIT }
    }

    pub(super) fn as_root(text: impl Into<String>) -> Self {
        Self { as_root: true, ..Self::new(text) }
    }

    pub(super) fn request(&self) -> Value {
        json!({
            "command": format!("echo {MARK}; ({}\n) </dev/null 2>&1; echo \"{MARK}$?\"", self.text),
            "env": self.variables,
            "user": self.as_root.then_some("root"),
            "seconds": self.limit.as_secs().max(1),
        })
    }
}

/// Reads all that the back end gave for a script; none means that it ran out of time.
pub(super) fn result_of(printed: Option<String>) -> Result<CommandResult> {
    let Some(printed) = printed else { return Ok(CommandResult::new(Ending::TimedOut, "")) };
    let read = || {
        let (output, after) = printed.split_once(MARK)?.1.rsplit_once(MARK)?;
        let code = after.lines().next()?.trim().parse().ok()?;
        Some(CommandResult::new(Ending::Exited(code), output.split_once('\n')?.1))
    };
    read().ok_or_else(|| {
        let said = printed.rsplit(MARK).next().unwrap_or_default().trim();
        let said = Some(said).filter(|it| !it.is_empty()).map(|it| format!(": {it}"));
        Error::Environment(format!("a command did not run to its end{}", said.unwrap_or_default()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_between_the_marks_counts() {
        let printed = format!("a warning\r\n{MARK}\r\none {MARK}7\ntwo{MARK}3\r\nbye");
        let result = result_of(Some(printed)).unwrap();
        assert_eq!(
            (result.ending, result.output),
            (Ending::Exited(3), format!("one {MARK}7\ntwo"))
        );
        for cut in ["no such container".to_owned(), format!("{MARK}\nhalf"), String::new()] {
            assert!(matches!(result_of(Some(cut)), Err(Error::Environment(_))));
        }
    }
}
