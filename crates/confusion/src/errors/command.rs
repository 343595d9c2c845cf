//! Why a command failed, by what it was for and what it printed.

use std::ops::Range;

use session_model::shell::{Programs, Script};
use session_model::{CallId, ErrorKind};

use super::programs::{is_check, is_question};
use super::symptoms::Symptoms;

/// What a shell reports for a program that `timeout` stopped, that it may not run, that it cannot
/// find, and that was interrupted.
const TIMED_OUT: i32 = 124;
const NOT_RUNNABLE: i32 = 126;
const NOT_FOUND: i32 = 127;
const INTERRUPTED: i32 = 130;

/// A command fails within this many calls of being made, or is diagnosed by its output alone.
const KEPT: usize = 256;

/// The latest commands. Few fail, so each is only copied, and taken apart if it does.
#[derive(Debug, Default)]
pub(super) struct Commands {
    programs: Programs,
    kept: Vec<(Option<CallId>, String)>,
    script: Script,
    label: String,
    labels: String,
}

/// What a command was for. Its programs go by their labels.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Purpose<'a> {
    /// Its first program that does work.
    first: &'a str,
    /// Its last test, lint or build.
    check: Option<&'a str>,
    /// Whether that is piped away and more follows, so that the exit code is not its own.
    is_check_hidden: bool,
    /// Its last program that answers no by failing.
    question: Option<&'a str>,
    /// Whether nothing runs after that one.
    ends_in_question: bool,
}

impl<'a> Purpose<'a> {
    /// The kind of its failure, and where in its `output` the line begins that tells.
    pub(super) fn explain(
        self,
        exit_code: Option<i32>,
        output: &str,
    ) -> (ErrorKind, Option<usize>) {
        let Symptoms { verdict, cause, complaint } = Symptoms::of_output(output);
        let last_line = (!output.is_empty()).then(|| output.rfind('\n').map_or(0, |feed| feed + 1));
        let telling = cause.map(|(_, line)| line).or(complaint).or(last_line);
        let is_no = self.answers_no(exit_code, output);
        match (exit_code, cause) {
            (Some(TIMED_OUT), _) => (ErrorKind::Timeout, None),
            (Some(NOT_RUNNABLE), _) => (ErrorKind::Other, telling),
            // A script was given by its path. `env` says the same of an interpreter.
            (Some(NOT_FOUND), Some((ErrorKind::MissingPath, _))) if !output.contains("env: ") => {
                (ErrorKind::MissingPath, telling)
            }
            (Some(NOT_FOUND), _) => (ErrorKind::MissingProgram, telling),
            (Some(INTERRUPTED), _) => (ErrorKind::Cancelled, None),
            // A red test may print any error at all.
            _ if verdict.is_some() && (self.check.is_some() || !is_no) => {
                (ErrorKind::CheckFailed, verdict)
            }
            (_, Some((kind, _))) => (kind, telling),
            _ if is_no && complaint.is_none() => (ErrorKind::NoMatch, None),
            _ if self.check.is_some() && !self.is_check_hidden => {
                (ErrorKind::CheckFailed, complaint)
            }
            _ => {
                let line = telling.and_then(|start| output[start..].lines().next());
                (line.and_then(Symptoms::of_message).unwrap_or(ErrorKind::Other), telling)
            }
        }
    }

    /// Whether it may have failed only because the answer to a question was no.
    fn answers_no(self, exit_code: Option<i32>, output: &str) -> bool {
        let is_silent = output.is_empty();
        // `which` gives its no in that form.
        let is_its_complaint = |line: &str| {
            line.split_once(": ")
                .is_some_and(|(name, _)| name != "which" && Some(name) == self.question)
        };
        let could_be = self.ends_in_question || (is_silent && self.question.is_some());
        let is_no = |code| code == 1 || (code == 2 && self.question == Some("ls"));
        could_be && exit_code.map_or(is_silent, is_no) && !output.lines().any(is_its_complaint)
    }

    /// The program that an error of this kind is put down to.
    pub(super) fn name_for(self, kind: ErrorKind) -> &'a str {
        if kind == ErrorKind::NoMatch { self.question } else { self.check }.unwrap_or(self.first)
    }
}

impl Commands {
    pub(super) fn new(programs: Programs) -> Self {
        Self { programs, ..Self::default() }
    }

    #[inline]
    pub(super) fn keep(&mut self, call: CallId, command: &str) {
        self.kept.resize_with(KEPT, Default::default);
        let (owner, text) = &mut self.kept[call.index() % KEPT];
        *owner = Some(call);
        command.clone_into(text);
    }

    pub(super) fn clear(&mut self) {
        self.kept.iter_mut().for_each(|(owner, _)| *owner = None);
    }

    /// What `call` was for, if it is a command.
    pub(super) fn purpose(&mut self, call: CallId) -> Option<Purpose<'_>> {
        let (_, source) = self.kept.get(call.index() % KEPT).filter(|kept| kept.0 == Some(call))?;
        let (mut first, mut check, mut question, mut ends_in_question) = (None, None, None, false);
        let (mut is_check_piped, mut is_check_hidden, mut follows_check) = (false, false, false);
        self.labels.clear();
        for command in self.script.parse(source).commands() {
            command.label(&self.programs, &mut self.label);
            let place = self.labels.len()..self.labels.len() + self.label.len();
            self.labels.push_str(&self.label);
            if command.does_work() {
                first.get_or_insert(place.clone());
            }
            is_check_piped |= std::mem::take(&mut follows_check) && !command.is_head();
            is_check_hidden |= is_check_piped && command.is_head();
            ends_in_question = is_question(&self.label, &command);
            if ends_in_question {
                question = Some(place);
            } else if is_check(&self.label, &command) {
                (check, follows_check) = (Some(place), true);
                (is_check_piped, is_check_hidden) = (false, false);
            }
        }
        let label = |place: Option<Range<usize>>| place.map(|place| &self.labels[place]);
        Some(Purpose {
            first: label(first).unwrap_or(&self.label),
            check: label(check),
            is_check_hidden,
            question: label(question),
            ends_in_question,
        })
    }
}
