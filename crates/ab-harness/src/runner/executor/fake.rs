//! An executor that starts no process. It prints what Claude Code would, by a script and on a clock
//! of its own.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use agent_host::process::{Cancel, Ending, Line, Pipe, ProcessEvent};
use serde_json::{Value, json};
use session_model::{Host, Timestamp};

use super::{Execution, Executor, Job, Protection};
use crate::runner::Check;
use crate::runner::error::{Error, Result};
use crate::runner::prepared::Prepared;
use crate::runner::task::CommandResult;
use crate::stored::HostInfo;

/// How far the clock moves for each event.
const TICK: Duration = Duration::from_secs(1);

/// What a fake host does next. After the last, it exits.
#[derive(Clone)]
pub(crate) enum Act {
    /// The model calls the shell, in a response that costs this many cents. The result is left to
    /// [`Act::Result`].
    Call(u64, String),
    Result,
    /// The model ends its turn, in a response that costs this many cents.
    Finish(u64),
    /// The run ends on a request that failed with this message.
    Error(&'static str),
    /// From here on, the checker would end so.
    Checker(Ending),
    /// The host prints this.
    Print(Value),
    /// Nothing happens for this many seconds.
    Wait(u64),
    /// The host ends so.
    End(Ending),
    /// The environment is lost.
    Lose,
    /// Something happens outside the host.
    Do(Arc<dyn Fn() + Send + Sync>),
}

/// The acts of an attempt, given how many came before it.
pub(crate) type Script = Arc<dyn Fn(usize) -> Vec<Act> + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Fake {
    script: Script,
    pub(crate) protection: Protection,
    attempts: Arc<AtomicUsize>,
    served: Arc<AtomicU64>,
}

impl Fake {
    pub(crate) fn new(script: Script) -> Self {
        Self {
            script,
            protection: Protection::Full,
            attempts: Arc::default(),
            served: Arc::default(),
        }
    }

    /// What the provider has billed, at a dollar for a million tokens of input.
    pub(crate) fn cents_served(&self) -> u64 {
        self.served.load(Ordering::SeqCst)
    }
}

impl Executor for Fake {
    fn host(&self) -> HostInfo {
        HostInfo { name: Host::Claude, version: "0.0.0".into() }
    }

    fn protection(&self) -> Protection {
        self.protection
    }

    fn check(&mut self, _: &Prepared<'_>, _: &Cancel) -> Result<Check> {
        Ok(Check::new(self.host(), None))
    }

    fn lay_out<'a>(&'a self, job: &Job<'a>, _: &Cancel) -> Result<Box<dyn Execution + 'a>> {
        let init = json!({"type": "system", "subtype": "init", "model": job.model});
        Ok(Box::new(FakeRun {
            acts: (self.script)(self.attempts.fetch_add(1, Ordering::SeqCst)).into(),
            lines: [init].into(),
            served: &self.served,
            model: job.model,
            responses: 0,
            clock: Duration::ZERO,
            checker: Ending::Exited(1),
        }))
    }
}

struct FakeRun<'a> {
    acts: VecDeque<Act>,
    lines: VecDeque<Value>,
    served: &'a AtomicU64,
    model: &'a str,
    responses: usize,
    clock: Duration,
    checker: Ending,
}

impl FakeRun<'_> {
    fn respond(&mut self, cents: u64, block: impl FnOnce(String) -> Value) {
        self.served.fetch_add(cents, Ordering::SeqCst);
        self.responses += 1;
        let usage = json!({"input_tokens": cents * 10_000, "output_tokens": cents.min(1)});
        let message = |content: Value| {
            json!({
                "id": format!("msg_{}", self.responses), "role": "assistant", "model": self.model, "usage": usage, "content": content
            })
        };
        let event = |event: Value| json!({"type": "stream_event", "event": event});
        self.lines.extend([
            event(json!({"type": "message_start", "message": message(json!([]))})),
            json!({"type": "assistant", "message": message(json!([block(format!("call_{}", self.responses))]))}),
            event(json!({"type": "message_delta", "delta": {}, "usage": usage})),
            event(json!({"type": "message_stop"})),
        ]);
    }

    /// Plays the next act, and gives the ending if the host ends with it.
    fn act(&mut self) -> Result<Option<Ending>> {
        let result = |text, is_error| json!({"type": "result", "subtype": "success", "result": text, "is_error": is_error});
        match self.acts.pop_front().unwrap_or(Act::End(Ending::Exited(0))) {
            Act::Call(cents, command) => self.respond(cents, |id| {
                json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}})
            }),
            Act::Result => {
                let block = json!({"type": "tool_result", "tool_use_id": format!("call_{}", self.responses), "content": ""});
                self.lines.push_back(json!({"type": "user", "message": {"role": "user", "content": [block]}}));
            }
            Act::Finish(cents) => {
                self.respond(cents, |_| json!({"type": "text", "text": "Done."}));
                self.lines.push_back(result("Done.", false));
            }
            Act::Error(message) => self.lines.push_back(result(message, true)),
            Act::Checker(ending) => self.checker = ending,
            Act::Print(line) => self.lines.push_back(line),
            Act::Wait(0) => {}
            Act::Wait(seconds) => self.acts.push_front(Act::Wait(seconds - 1)),
            Act::End(ending) => return Ok(Some(ending)),
            Act::Lose => return Err(Error::Environment("it is gone".into())),
            Act::Do(work) => work(),
        }
        Ok(None)
    }
}

impl Execution for FakeRun<'_> {
    fn sessions(&self) -> &Path {
        Path::new("")
    }

    fn start(&mut self) -> Result<()> {
        Ok(())
    }

    fn next_event(&mut self, _: Duration) -> Result<ProcessEvent> {
        self.clock += TICK;
        if self.lines.is_empty()
            && let Some(ending) = self.act()?
        {
            return Ok(ProcessEvent::Ended(ending));
        }
        let Some(mut line) = self.lines.pop_front() else { return Ok(ProcessEvent::Quiet) };
        line["session_id"] = "fake".into();
        let arrived = Timestamp::from_unix_millis(self.clock.as_millis() as i64);
        Ok(ProcessEvent::Line(Line { pipe: Pipe::Stdout, arrived, text: line.to_string() }))
    }

    fn elapsed(&self) -> Duration {
        self.clock
    }

    fn stop(&mut self) {
        self.acts = [Act::End(Ending::Stopped)].into();
    }

    fn diff(&self) -> Result<String> {
        Ok(String::new())
    }

    fn judge(&self) -> Result<CommandResult> {
        Ok(CommandResult::new(self.checker, "the checker's last word"))
    }

    fn check_room(&self) -> Result<()> {
        Ok(())
    }
}
