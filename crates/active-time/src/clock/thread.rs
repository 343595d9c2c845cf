//! Following one conversation.

use session_model::{
    Event, EventKind, Identity, Millis, Origin, Prompt, PromptKind, Timestamp, ToolResult,
};

use super::answer::OpenAnswer;
use super::calls::Calls;
use super::turns::Turns;
use crate::Settings;
use crate::bucket::Cause;
use crate::record::{Cue, PromptMark, Step, Track};
use crate::timeline::Claims;

const QUOTED_BYTES: usize = 80;

#[derive(Debug)]
pub(super) struct Thread<'s> {
    settings: &'s Settings,
    claims: Claims,
    calls: Calls,
    turns: Turns,
    prompts: Vec<PromptMark>,
    /// The first stamp, and the latest. Stamps that step back claim time but do not move these.
    start: Option<Timestamp>,
    now: Timestamp,
    /// Whether the model's last answer had calls, so that the turn goes on.
    working: bool,
    cue: Cue,
    answer: Option<OpenAnswer>,
    /// After a failure that may be retried, the end of the back-off that the host announced.
    back_off_until: Option<Timestamp>,
    /// The last prompt, output, result or end of a turn. The host may log other things after it.
    last_work: Timestamp,
    step_start: Option<Timestamp>,
    step_calls: u32,
    silence: Millis,
    last_origin: Origin,
    has_answers: bool,
    has_timed_answers: bool,
}

impl<'s> Thread<'s> {
    pub(super) fn new(settings: &'s Settings) -> Self {
        Self {
            settings,
            claims: Claims::default(),
            calls: Calls::default(),
            turns: Turns::default(),
            prompts: Vec::new(),
            start: None,
            now: Timestamp::MIN,
            working: false,
            cue: Cue { at: Timestamp::MIN, line: 0, tool: None },
            answer: None,
            back_off_until: None,
            last_work: Timestamp::MIN,
            step_start: None,
            step_calls: 0,
            silence: Millis::ZERO,
            last_origin: Origin::default(),
            has_answers: false,
            has_timed_answers: false,
        }
    }

    pub(super) fn observe(&mut self, event: &Event<'_>, steps: &mut Vec<Step>) {
        self.last_origin = event.origin;
        match (&event.kind, event.origin.at) {
            (EventKind::Request { sent }, _) => self.request(event, *sent, steps),
            (EventKind::Response(response), at) if !response.aside => {
                if let Some(at) =
                    at.filter(|_| self.answer.as_ref().is_some_and(OpenAnswer::has_output))
                {
                    self.output(at, None);
                }
                if let Some(answer) = &mut self.answer {
                    answer.complete(response, self.settings.away_after, &mut self.claims);
                }
            }
            (EventKind::Output(output), at) => {
                if let Some(at) = at {
                    self.output(at, output.started);
                }
                if let Some(answer) = &mut self.answer {
                    answer.note_block(output.kind, output.text.len());
                }
            }
            (EventKind::Delta, Some(at)) => {
                let is_first = self.answer.as_ref().is_some_and(|answer| !answer.has_output());
                self.output(at, is_first.then_some(at));
            }
            (EventKind::Call(call), at) if call.parent.is_none() => {
                self.working = true;
                self.calls.open(call, at, self.now);
                if let Some(answer) = &mut self.answer {
                    answer.note_arguments(call.arguments.strings().map(str::len).sum());
                }
            }
            (EventKind::Result(result), at) => self.result(event, result, at),
            (EventKind::Prompt(prompt), Some(at)) => self.prompt(event, prompt, at, steps),
            (EventKind::Failure { retry_in }, Some(at)) => self.fail(at, *retry_in),
            (EventKind::TurnEnd { worked }, Some(at)) => {
                self.advance(at, Cause::Unknown);
                self.end_step(steps);
                self.turns.end(at, *worked);
                self.rest();
            }
            (EventKind::Hook { duration }, Some(at)) => {
                let unrecorded = if duration.is_none() { Cause::CallOpen } else { self.filler() };
                self.advance(at, unrecorded);
                self.claims.add(at - duration.unwrap_or_default()..at, Cause::RecordedTool);
            }
            (EventKind::Compaction, Some(at)) => self.advance(at, Cause::Unknown),
            _ => {}
        }
    }

    fn filler(&self) -> Cause {
        if self.working { Cause::Unknown } else { Cause::BetweenTurns }
    }

    fn rest(&mut self) {
        self.working = false;
        self.back_off_until = None;
        self.last_work = self.now;
        self.calls.abandon();
    }

    /// Moves on to the stamp `at`. What nothing else claims of the time since the last is `filler`.
    #[inline]
    fn advance(&mut self, at: Timestamp, filler: Cause) {
        if self.start.is_none() {
            (self.start, self.now, self.last_work) = (Some(at), at, at);
        }
        if at <= self.now {
            return;
        }
        let gap = std::mem::replace(&mut self.now, at)..at;
        if filler == Cause::BetweenTurns {
            return;
        }
        if let Some(retry_at) = self.back_off_until {
            self.claims.add(gap.start..retry_at.min(at), Cause::BackOff);
        }
        // A parent is silent while its subagent works.
        if !filler.is_delegated() && !self.calls.is_delegating() {
            self.silence = self.silence.max(gap.end - gap.start);
            if gap.end - gap.start > self.settings.away_after {
                self.claims.add(gap.clone(), Cause::Away);
            }
        }
        self.claims.add(gap, filler);
    }

    fn request(&mut self, event: &Event<'_>, sent: Option<Timestamp>, steps: &mut Vec<Step>) {
        self.end_step(steps);
        let retried = self.back_off_until.is_some();
        let cue = Cue { at: self.now, ..self.cue };
        if let Some(sent) = sent.filter(|_| retried || self.start.is_none()) {
            self.advance(sent, Cause::Waiting);
        }
        self.answer = Some(OpenAnswer::new(event, cue, sent, retried));
        (self.working, self.has_answers) = (false, true);
    }

    #[inline]
    fn output(&mut self, at: Timestamp, started: Option<Timestamp>) {
        if self.start.is_none() {
            self.advance(started.unwrap_or(at), Cause::Unknown);
        }
        let Some(answer) = &mut self.answer else { return };
        let filler = answer.output(at, started, self.start, &mut self.claims);
        self.advance(at, filler);
        self.last_work = self.now;
        self.calls.note_output(at);
        (self.back_off_until, self.has_timed_answers) = (None, true);
    }

    fn result(&mut self, event: &Event<'_>, result: &ToolResult<'_>, at: Option<Timestamp>) {
        if !self.calls.is_open(result.call) {
            return;
        }
        if let Some(at) = at {
            self.advance(at, Cause::Unknown);
        }
        let floor = self.step_start.or(self.start).unwrap_or(self.now);
        let tool =
            self.calls.close(event, result, floor, self.settings.away_after, &mut self.claims);
        self.last_work = self.now;
        self.cue = Cue { at: self.now, line: event.origin.line, tool };
    }

    fn fail(&mut self, at: Timestamp, retry_in: Option<Millis>) {
        let was_streaming = self.answer.as_ref().is_some_and(OpenAnswer::is_streaming);
        self.advance(at, if was_streaming { Cause::Unknown } else { Cause::Waiting });
        self.back_off_until = Some(at + retry_in.unwrap_or_default());
        self.working = false;
    }

    fn prompt(
        &mut self,
        event: &Event<'_>,
        prompt: &Prompt<'_>,
        at: Timestamp,
        steps: &mut Vec<Step>,
    ) {
        if prompt.kind == PromptKind::Injected {
            return self.advance(at, self.filler());
        }
        // A prompt typed mid-turn can be logged before the answer's usage is.
        if self.answer.as_ref().is_some_and(|answer| answer.identity.is_some()) {
            self.end_step(steps);
        }
        let cause = match prompt.kind {
            PromptKind::SubagentReport if self.working => Cause::Unknown,
            PromptKind::SubagentReport => Cause::Delegated,
            _ => Cause::BetweenTurns,
        };
        // A command that ran a compaction is logged after it, with the time it was typed.
        let typed_earlier = prompt.kind == PromptKind::Command && at < self.now && !self.working;
        self.advance(at, cause);
        self.claims
            .add(self.last_work..at, if typed_earlier { Cause::BeforeCommand } else { cause });
        self.last_work = self.now;
        self.cue = Cue { at: self.now, line: event.origin.line, tool: None };
        self.back_off_until = None;
        if !self.working {
            self.turns.begin(self.now);
        }
        if prompt.kind != PromptKind::SubagentReport {
            self.mark(event.origin.line, prompt.text);
        }
    }

    fn mark(&mut self, line: u32, text: &str) {
        let opened = self.settings.phases.iter().position(|phase| phase.opener.is_match(text));
        let phase = opened.or(self.prompts.last().and_then(|mark| mark.phase));
        let quote = self
            .settings
            .quote_prompts
            .then(|| text[..text.floor_char_boundary(QUOTED_BYTES)].into());
        self.prompts.push(PromptMark { at: self.now, line, phase, quote });
    }

    /// Closes the step at the latest stamp, if it has an answer.
    fn end_step(&mut self, steps: &mut Vec<Step>) {
        self.calls.end_batch(&mut self.claims);
        if let Some(open) = self.answer.take() {
            let step = Step {
                is_exact: open.is_exact(),
                answer: open.finished(),
                ..self.step(open.origin)
            };
            steps.push(Step { identity: open.identity.unwrap_or(step.identity), ..step });
        }
    }

    fn step(&mut self, origin: Origin) -> Step {
        let start = self.step_start.or(self.start).unwrap_or(self.now);
        self.step_start = self.start.map(|_| self.now);
        let calls = std::mem::replace(&mut self.step_calls, self.calls.count())..self.calls.count();
        Step {
            identity: Identity::of("no answer").and_time(Some(start)).and_time(Some(self.now)),
            origin,
            span: start..self.now,
            calls,
            silence: std::mem::take(&mut self.silence),
            answer: None,
            is_exact: false,
        }
    }

    pub(super) fn finish(mut self, steps: &mut Vec<Step>) -> Track {
        self.end_step(steps);
        let Some(start) = self.start.filter(|_| self.has_timed_answers || !self.has_answers) else {
            return Track { untimed: self.has_answers, ..Track::default() };
        };
        if self.step_start != Some(self.now) {
            steps.push(self.step(self.last_origin));
        }
        let mut calls = self.calls.finish();
        let timeline = self.turns.settle(&(start..self.now), &mut self.claims, &mut calls);
        Track { timeline, prompts: self.prompts, calls, untimed: false }
    }
}
