//! The calls that scripts make.
//!
//! None of them has an item. Most leave an event, which does not name its script. The rest show
//! only in the script's source, so each event is matched to a place there, and the places left over
//! are judged when the script ends.

mod outline;
mod tokens;
mod unreported;

use std::collections::VecDeque;

use compact_str::CompactString;

use self::outline::{Outline, Runs, Site};
use super::completion::{Completion, Work};
use super::output::{Progress, Report};
use super::processes::Processes;
use crate::readers::Sink;
use crate::readers::sink::NewCall;
use crate::{CallId, EventKind, Identity, Json, Outcome, Timestamp};

pub(super) const TOOL: &str = "exec";

/// How the ids of a script's calls begin.
pub(super) const NESTED_ID: &str = "exec-";

/// Codex keeps no more commands than this running, and hardly ever two scripts.
const MOST_RUNNING: usize = 64;

#[derive(Default)]
pub(super) struct Scripts {
    running: VecDeque<Script>,
    /// The latest script, running or not.
    latest: Option<(CallId, Identity)>,
    strays: VecDeque<Stray>,
    /// Whether this log is seen to have events for commands, and so for patches, images and MCP.
    has_events: bool,
}

struct Script {
    id: CallId,
    identity: Identity,
    outline: Outline,
    /// The call whose result will tell of it next: its own, or a `wait`.
    awaited_by: CallId,
    /// The id that it runs under once it has yielded.
    cell: Option<CompactString>,
    /// Whether the last call that an event reported would have thrown.
    last_threw: bool,
}

/// A command that may have outlived its script, under an unknown process id.
struct Stray {
    call: CallId,
    command: Option<Identity>,
    script_ended: Option<Timestamp>,
}

impl Scripts {
    pub(super) fn start(&mut self, call: NewCall<'_>, processes: &Processes, sink: &mut Sink<'_>) {
        let outline = Outline::of(call.arguments.text());
        let continues = match &outline.sites[..] {
            [only] if only.continues_process() => only.process.and_then(|id| processes.call(id)),
            _ => None,
        };
        let is_poll = !outline.sites.is_empty() && outline.sites.iter().all(|site| site.only_waits);
        let (id, identity) = (sink.call(&NewCall { continues, is_poll, ..call }).id, call.identity);
        self.latest = Some((id, identity));
        let script =
            Script { id, identity, outline, awaited_by: id, cell: None, last_threw: false };
        push(&mut self.running, script);
    }

    /// Emits a `wait`, which polls a script that has yielded.
    pub(super) fn wait(&mut self, call: NewCall<'_>, sink: &mut Sink<'_>) {
        let cell = call.arguments.get("cell_id").text();
        let script = self.running.iter_mut().rfind(|script| script.cell.as_deref() == Some(cell));
        let wait =
            sink.call(&NewCall { continues: script.as_ref().map(|script| script.id), ..call });
        if let Some(script) = script {
            script.awaited_by = wait.id;
        }
    }

    /// Takes in the event of a nested call, and says whether there is a script for it.
    pub(super) fn completion(
        &mut self,
        id: &str,
        done: &Completion<'_>,
        sink: &mut Sink<'_>,
    ) -> bool {
        let Some(mut parent) = self.latest else { return false };
        self.has_events |= done.work == Work::Command;
        let (name, command) = (done.name(), done.command());
        let is_alike = |site: &Site| match done.work {
            Work::Command | Work::Patch => site.work == done.work,
            _ => site.name == name,
        };
        let is_open =
            |site: &Site| is_alike(site) && (!site.is_reported || site.runs == Runs::AnyNumber);
        let has_command =
            |site: &Site| command.as_deref().is_none_or(|command| site.text == command);

        let began = sink.origin.at.zip(done.end.duration).map(|(at, duration)| at - duration);
        if let Some(stray) = self.take_stray(command.as_deref(), began) {
            sink.emit(EventKind::LateEnd { call: stray.call, outcome: done.late_outcome() });
            return true;
        }
        let place = self
            .find(|site| is_alike(site) && !site.is_reported && has_command(site))
            .or_else(|| self.find(|site| is_open(site) && !site.is_literal))
            .or_else(|| self.find(is_open));
        let mut name = &*name;
        if let Some((script, site)) = place {
            let script = &mut self.running[script];
            script.last_threw =
                done.end.outcome.is_error() && done.end.exit_code.is_none_or(i32::is_negative);
            parent = (script.id, script.identity);
            let site = &mut script.outline.sites[site];
            site.is_reported = true;
            if done.work == Work::Command {
                script.last_threw |= done.end.outcome.is_error() && !site.returns_exit_code();
                name = &site.name;
            }
        }
        let (parent, identity) = (Some(parent.0), parent.1.and(id));
        let call = done.emit_call(NewCall { identity, parent, name, ..NewCall::default() }, sink);
        sink.result(&call, done.end, &done.error_text());
        true
    }

    /// The first site that fits, in the latest script that has one.
    fn find(&self, fits: impl Fn(&Site) -> bool) -> Option<(usize, usize)> {
        let mut scripts = self.running.iter().enumerate().rev();
        scripts
            .find_map(|(index, script)| Some((index, script.outline.sites.iter().position(&fits)?)))
    }

    /// The stray that a command is, given when it began.
    fn take_stray(&mut self, command: Option<&str>, began: Option<Timestamp>) -> Option<Stray> {
        let (command, began) = (Identity::of(command?), began?);
        let index = self.strays.iter().position(|stray| {
            Some(began) < stray.script_ended && stray.command.is_none_or(|own| own == command)
        })?;
        self.strays.remove(index)
    }

    /// If `call` is a script or a wait for one, emits what its output tells, and amends `report`.
    #[inline]
    pub(super) fn result(
        &mut self,
        call: CallId,
        report: &mut Report<'_>,
        blocks: Json<'_>,
        processes: &mut Processes,
        sink: &mut Sink<'_>,
    ) {
        let Some(index) = self.running.iter().position(|script| script.awaited_by == call) else {
            return;
        };
        if let Progress::Yielded(cell) = report.progress {
            let script = &mut self.running[index];
            script.cell = Some(cell.into());
            report.end.hides_calls = script.outline.is_partial;
            return;
        }
        let Some(script) = self.running.remove(index) else { return };
        report.end.hides_calls = self.emit_unreported(&script, *report, blocks, processes, sink);
        if script.id != call && matches!(report.progress, Progress::Completed | Progress::Threw(_))
        {
            let outcome = std::mem::replace(&mut report.end.outcome, Outcome::Success);
            sink.emit(EventKind::LateEnd { call: script.id, outcome });
        }
    }
}

/// Adds an item, and forgets the oldest when there are too many.
fn push<T>(running: &mut VecDeque<T>, item: T) {
    if running.len() == MOST_RUNNING {
        running.pop_front();
    }
    running.push_back(item);
}
