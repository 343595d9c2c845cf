//! Emitting calls and their results.

use std::sync::Arc;

use super::{Sink, deliver};
use crate::input::Body;
use crate::readers::pairing::OpenCall;
use crate::shell::Script;
use crate::{
    Aliases, Bytes, Call, CallId, CommandId, Declaration, ErrorKind, EventKind, Identity, Json,
    Label, Millis, Outcome, ResultText, Role, ToolId, ToolKind, ToolResult,
};

/// A provider's call ids are longer than this, and a counter's shorter.
pub(in crate::readers) const UNIQUE_ID_LENGTH: usize = 20;

/// A call as a reader finds it. What is left `None` comes from the tool's kind and arguments.
#[derive(Clone, Copy, Default)]
pub(crate) struct NewCall<'a> {
    pub(crate) id: &'a str,
    pub(crate) identity: Identity,
    pub(crate) aliases: Aliases,
    pub(crate) parent: Option<CallId>,
    pub(crate) continues: Option<CallId>,
    pub(crate) is_poll: bool,
    pub(crate) name: &'a str,
    pub(crate) arguments: Json<'a>,
    pub(crate) role: Option<Role>,
    pub(crate) command: Option<&'a str>,
    pub(crate) path: Option<&'a str>,
    pub(crate) more_paths: &'a [&'a str],
    pub(crate) workdir: Option<&'a str>,
    pub(crate) timeout: Option<Millis>,
}

/// A result as a reader finds it.
#[derive(Clone, Copy)]
pub(crate) struct CallEnd {
    pub(crate) outcome: Outcome,
    pub(crate) error: Option<ErrorKind>,
    pub(crate) exit_code: Option<i32>,
    pub(crate) duration: Option<Millis>,
    pub(crate) timed_out: bool,
    pub(crate) hides_calls: bool,
    pub(crate) media: u8,
}

impl From<Outcome> for CallEnd {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            error: None,
            exit_code: None,
            duration: None,
            timed_out: false,
            hides_calls: false,
            media: 0,
        }
    }
}

impl CallEnd {
    /// A call that the log's fields show to have been refused or cancelled.
    pub(crate) fn refused(kind: ErrorKind) -> Self {
        Self { error: Some(kind), ..Outcome::Denied.into() }
    }
}

impl Sink<'_> {
    fn kind_of(&self, name: &str) -> ToolKind {
        self.options
            .roles
            .get(name)
            .cloned()
            .or_else(|| (self.format.tool)(name))
            .unwrap_or_default()
    }

    pub(in crate::readers) fn declare(
        &self,
        name: &str,
        declaration: Json<'_>,
    ) -> Arc<Declaration> {
        let json = serde_json::to_string(&declaration).unwrap_or_default();
        Arc::new(Declaration { name: name.into(), duty: self.kind_of(name).duty, json })
    }

    fn tool_id(&mut self, name: &str) -> ToolId {
        self.tool_ids.get(name).copied().unwrap_or_else(|| {
            let id = ToolId::at(self.kinds.len());
            self.kinds.push(self.kind_of(name));
            self.log.tools.push(name.into());
            self.tool_ids.insert(name.into(), id);
            id
        })
    }

    /// Emits a call, which then waits for its result.
    pub(in crate::readers) fn call(&mut self, new: &NewCall<'_>) -> OpenCall {
        let (id, tool) = (CallId::at(self.log.calls.len()), self.tool_id(new.name));
        if new.id.len() >= UNIQUE_ID_LENGTH {
            self.conversation().first_call.get_or_insert_with(|| Identity::of(new.id));
        }
        let kind = &self.kinds[tool.index()];
        let role = new.role.unwrap_or(kind.role);
        let argument = |own: &Option<_>, usual: &[&str]| {
            let mut keys = Option::as_deref(own).into_iter().chain(usual.iter().copied());
            keys.find_map(|key| new.arguments.get(key).str())
        };
        let (command, path) = match role {
            Role::Shell => (argument(&kind.command_argument, self.format.command_arguments), None),
            Role::Ask | Role::Agent | Role::Other => (None, None),
            _ => (None, argument(&kind.path_argument, self.format.path_arguments)),
        };
        let command = new.command.or(command);
        let script =
            command.filter(|_| self.needs_content()).map(|command| self.script.parse(command));
        let label = script.and_then(|script| script.label(self.options.programs, &mut self.label));
        let label = label.map(|is_compound| {
            let id = self.command_ids.get(&*self.label).copied().unwrap_or_else(|| {
                let id = CommandId::at(self.log.commands.len());
                self.log.commands.push(self.label.as_str().into());
                self.command_ids.insert(self.label.as_str().into(), id);
                id
            });
            Label { id, is_compound }
        });
        let is_poll = match role {
            Role::Shell => script.is_some_and(Script::only_sleeps),
            Role::Agent | Role::Other => {
                new.is_poll || (self.format.is_poll)(new.name, new.arguments)
            }
            _ => false,
        };
        let mut call = Call {
            id,
            identity: new.identity,
            aliases: new.aliases,
            parent: new.parent,
            continues: new.continues,
            is_poll,
            tool,
            name: new.name,
            role,
            duty: kind.duty.as_deref(),
            arguments: new.arguments,
            command,
            script,
            label,
            argument_size: new.arguments.strings().map(Bytes::of).sum(),
            path: new.path.or(path),
            more_paths: new.more_paths,
            paths: &[],
            workdir: new.workdir,
            timeout: new.timeout,
        };
        let origin = self.origin;
        let cwd = self.log.conversations[origin.conversation.index()].cwd.as_deref();
        if self.options.needs_content {
            call.paths = self.paths.find(&call, cwd.unwrap_or_default(), &mut self.log.paths);
        }
        deliver(origin, EventKind::Call(call), &mut self.rows, &mut self.log, self.observe);

        let NewCall { identity, aliases, .. } = *new;
        let open = OpenCall {
            id,
            identity,
            aliases,
            origin,
            role,
            outcome: None,
            duration: None,
            started: None,
        };
        if new.parent.is_none() {
            self.open_calls.open(new.id, self.log.calls[id.index()].request, open);
        }
        open
    }

    /// The call with this id that waits for its result.
    pub(in crate::readers) fn open_call(&mut self, id: &str) -> Option<&mut OpenCall> {
        self.open_calls.get(self.origin.conversation, id)
    }

    /// Takes the call with this id, to give it its [result](Self::result).
    #[inline]
    pub(in crate::readers) fn close_call(&mut self, id: &str) -> Option<OpenCall> {
        self.open_calls.close(self.origin.conversation, id)
    }

    #[inline]
    pub(in crate::readers) fn result(&mut self, call: &OpenCall, ending: CallEnd, text: &str) {
        self.result_with_body(call, ending, text, Body::default());
    }

    #[inline]
    pub(in crate::readers) fn result_with_body(
        &mut self,
        call: &OpenCall,
        ending: CallEnd,
        head: &str,
        body: Body<'_>,
    ) {
        let since_start = || Some(self.origin.at? - call.started?);
        self.emit(EventKind::Result(ToolResult {
            call: call.id,
            outcome: match ending.outcome {
                Outcome::Success => call.outcome.unwrap_or(Outcome::Success),
                outcome => outcome,
            },
            error: ending.error,
            exit_code: ending.exit_code,
            text: ResultText { head, escaped_body: body.escaped },
            size: self.needs_content().then_some(Bytes((head.len() + body.length) as u64)),
            duration: ending.duration.or(call.duration).or_else(since_start),
            timed_out: ending.timed_out,
            hides_calls: ending.hides_calls,
            media: ending.media,
        }));
    }
}
