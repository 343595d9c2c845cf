//! Calls before the first touch: how long a task takes to find the first file it edits.
//!
//! ```text
//! prompt
//! ls                          0
//! grep limit -> src/a.ts:1    1  the first touch: one call came before it
//! read src/a.ts               2
//! edit src/a.ts               3  names the file; later edits do not matter
//! ```

mod path;
mod spool;

use std::io;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use session_model::{Call, CallId, Event, PathId, ResultText, Role, ToolId, ToolResult};

pub use self::path::FileNames;
use self::spool::Spool;
use crate::FirstTouch;

/// A call of the open task.
#[derive(Debug)]
struct TaskCall {
    call: CallId,
    tool: ToolId,
    cwd: Rc<str>,
    /// The folder that it runs in, changes to or searches.
    folder: Option<Rc<str>>,
    /// Whether its arguments, too, may be relative to that folder.
    runs_in_folder: bool,
    arguments: Range<u64>,
    /// The head and the escaped body of its result.
    result: [Range<u64>; 2],
}

impl TaskCall {
    fn result_names(&self, target: &FileNames, text: ResultText<'_>) -> bool {
        target.may_be_in(text) && self.names(target, text.to_str().as_bytes(), true)
    }

    fn names(&self, target: &FileNames, text: &[u8], is_result: bool) -> bool {
        let folder = self.folder.as_deref().filter(|_| is_result || self.runs_in_folder);
        target.is_named_in(text, &[(&self.cwd, ""), (&self.cwd, folder.unwrap_or_default())])
    }
}

#[derive(Debug, Default)]
enum Phase {
    /// No task is open, or its text could not be kept.
    #[default]
    Idle,
    Looking,
    /// Results of calls made alongside the edit can still move the touch earlier.
    Edited {
        edit: CallId,
        target: Box<FileNames>,
        first: usize,
        fresh: bool,
    },
}

/// Follows the tasks of a file's main conversation.
#[derive(Debug, Default)]
pub(crate) struct Tasks {
    phase: Phase,
    number: u32,
    calls: Vec<TaskCall>,
    spool: Spool,
    /// The task in which each file was first read or changed.
    known_files: HashMap<PathId, u32>,
    done: Vec<(CallId, FirstTouch)>,
    cwd: Rc<str>,
    folder: Rc<str>,
    resolved: [String; 2],
    buffer: Vec<u8>,
}

impl Tasks {
    pub(crate) fn begin_conversation(&mut self) {
        self.end_task();
        self.known_files.clear();
    }

    pub(crate) fn begin_task(&mut self) {
        self.end_task();
        self.number += 1;
        self.phase = Phase::Looking;
    }

    fn end_task(&mut self) {
        if let Phase::Edited { edit, first, fresh, .. } = std::mem::take(&mut self.phase) {
            let (calls_before, tool) = (first as u32, self.calls[first].tool);
            self.done.push((edit, FirstTouch { calls_before, tool, fresh }));
        }
        self.calls.clear();
        self.spool.clear();
    }

    /// The first touch of each task with an edit, by the call that made the edit.
    pub(crate) fn finish(&mut self) -> impl Iterator<Item = (CallId, FirstTouch)> {
        self.begin_conversation();
        self.done.drain(..)
    }

    pub(crate) fn call(&mut self, event: &Event<'_>, call: &Call<'_>) {
        if matches!(self.phase, Phase::Looking) && self.look(event, call).is_err() {
            self.phase = Phase::Idle;
        }
        for &path in call.paths {
            self.known_files.entry(path).or_insert(self.number);
        }
    }

    fn look(&mut self, event: &Event<'_>, call: &Call<'_>) -> io::Result<()> {
        if call.parent.is_none() {
            self.add_call(event, call)?;
        }
        // A script's edit is made by the script's call.
        let edit = call.parent.unwrap_or(call.id);
        if let (Role::Edit, Some(path), Some(position)) =
            (call.role, call.path, self.position(edit))
        {
            let target = Box::new(FileNames::new(&base(event, call), path));
            let first = self.first_naming(&target, position)?;
            let known_since = call.paths.first().and_then(|path| self.known_files.get(path));
            let fresh = known_since.is_none_or(|&task| task == self.number);
            self.phase = Phase::Edited { edit, target, first, fresh };
        }
        Ok(())
    }

    fn add_call(&mut self, event: &Event<'_>, call: &Call<'_>) -> io::Result<()> {
        self.buffer.clear();
        // An edit ends the search, and is a touch whatever its arguments say.
        for text in
            call.arguments.strings().filter(|_| call.role != Role::Edit || call.path.is_none())
        {
            self.buffer.extend_from_slice(text.as_bytes());
            self.buffer.push(b'\n');
        }
        let runs_in = last_folder(call, &mut self.resolved).or(call.workdir);
        let folder = runs_in.or(call.path.filter(|_| call.role == Role::Search));
        self.calls.push(TaskCall {
            call: call.id,
            tool: call.tool,
            cwd: shared(&mut self.cwd, event.conversation.cwd.as_deref().unwrap_or_default()),
            folder: folder.map(|folder| shared(&mut self.folder, folder)),
            runs_in_folder: runs_in.is_some(),
            arguments: self.spool.push(&self.buffer)?,
            result: [0..0, 0..0],
        });
        Ok(())
    }

    fn first_naming(&mut self, target: &FileNames, edit: usize) -> io::Result<usize> {
        for (position, step) in self.calls[..edit].iter().enumerate() {
            if step.names(target, self.spool.read(&step.arguments, &mut self.buffer)?, false)
                || step
                    .result_names(target, self.spool.read_result(&step.result, &mut self.buffer)?)
            {
                return Ok(position);
            }
        }
        Ok(edit)
    }

    pub(crate) fn result(&mut self, result: &ToolResult<'_>) {
        let Some(position) = self.position(result.call) else { return };
        let (step, text) = (&mut self.calls[position], result.text);
        match &mut self.phase {
            Phase::Looking => match self.spool.push_result(text) {
                Ok(kept) => step.result = kept,
                Err(_) => self.phase = Phase::Idle,
            },
            Phase::Edited { target, first, .. }
                if position < *first && step.result_names(target, text) =>
            {
                *first = position;
            }
            _ => {}
        }
    }

    fn position(&self, call: CallId) -> Option<usize> {
        self.calls.binary_search_by_key(&call, |step| step.call).ok()
    }
}

/// Where a command's `cd`s lead from the working folder, if it has any.
fn last_folder<'a>(call: &Call<'_>, [folder, next]: &'a mut [String; 2]) -> Option<&'a str> {
    let mut steps = call.script?.heads().filter_map(|head| head.destination()).peekable();
    steps.peek()?;
    call.workdir.unwrap_or_default().clone_into(folder);
    steps.for_each(|step| session_model::path::enter(folder, step, next));
    Some(folder)
}

/// The folder against which a call's paths resolve.
fn base<'a>(event: &Event<'a>, call: &Call<'a>) -> std::borrow::Cow<'a, str> {
    let cwd = event.conversation.cwd.as_deref().unwrap_or_default();
    match call.workdir {
        Some(workdir) if workdir.starts_with('/') => workdir.into(),
        Some(workdir) => {
            let mut resolved = String::new();
            session_model::path::resolve(cwd, workdir, &mut resolved);
            resolved.into()
        }
        None => cwd.into(),
    }
}

/// Most calls of a task have the same folders, so they share one copy.
fn shared(last: &mut Rc<str>, text: &str) -> Rc<str> {
    if **last != *text {
        *last = text.into();
    }
    Rc::clone(last)
}
