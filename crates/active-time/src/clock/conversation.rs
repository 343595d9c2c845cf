//! Following one conversation.

use session_model::{
    Event, EventKind, Millis, Origin, Outcome, Prompt, PromptKind, Timestamp, ToolResult,
};

use super::answer::{Lead, OpenAnswer};
use super::calls::Calls;
use super::steps::Cutter;
use super::turns::Turns;
use super::waits::Waits;
use super::watch::Watch;
use crate::Settings;
use crate::cause::Cause;
use crate::record::{PromptMark, Track};
use crate::step::Cue;

const QUOTED_BYTES: usize = 80;

/// A compaction between turns has no logged start. After a longer pause it cannot have followed the
/// turn at once, so a person asked for it.
const LONGEST_COMPACTION: Millis = Millis::from_secs(300);

#[derive(Debug)]
pub(super) struct ConversationClock<'s> {
    settings: &'s Settings,
    watch: Watch,
    cutter: Cutter,
    calls: Calls,
    turns: Turns,
    waits: Waits,
    prompts: Vec<PromptMark>,
    answer: Option<OpenAnswer>,
    /// Whether the model's last answer had calls, so that the turn goes on.
    working: bool,
    /// Whether the host has announced a turn, and not yet its end.
    announced: bool,
    /// The last prompt, output, result or end of a turn. The host may log other things after it.
    last_work: Option<Timestamp>,
    /// When the last turn's work ended, if the host has stirred since and no person has.
    unprompted_since: Option<Timestamp>,
    /// The host's latest entry before anything else has happened.
    start_up: Option<Timestamp>,
    origin: Origin,
    /// Whether a result had no time, so that the stretch before the next output holds its tool's too.
    follows_untimed_result: bool,
    has_answers: bool,
    has_timed_answers: bool,
}

impl<'s> ConversationClock<'s> {
    pub(super) fn new(settings: &'s Settings) -> Self {
        Self {
            settings,
            watch: Watch::new(settings.away_after),
            cutter: Cutter::default(),
            calls: Calls::default(),
            turns: Turns::default(),
            waits: Waits::default(),
            prompts: Vec::new(),
            answer: None,
            working: false,
            announced: false,
            last_work: None,
            unprompted_since: None,
            start_up: None,
            origin: Origin::default(),
            follows_untimed_result: false,
            has_answers: false,
            has_timed_answers: false,
        }
    }

    pub(super) fn observe(&mut self, event: &Event<'_>) {
        self.origin = event.origin;
        let has_output = self.answer.as_ref().is_some_and(OpenAnswer::has_output);
        match (&event.kind, event.origin.at) {
            // Start-up is nobody's time, so it does not start the watch.
            (
                EventKind::Hook { .. }
                | EventKind::Prompt(Prompt { kind: PromptKind::Injected, .. }),
                Some(at),
            ) if self.watch.start.is_none() => self.start_up = Some(at),
            (EventKind::Request { sent }, _) => self.request(event, *sent),
            (EventKind::Response(response), at) if !response.aside => {
                self.output(at.filter(|_| has_output), None);
                if let Some(answer) = &mut self.answer {
                    answer.complete(response, self.settings.away_after, &mut self.watch.claims);
                }
            }
            (EventKind::Output(output), at) => {
                self.output(at, output.started);
                if let Some(answer) = &mut self.answer {
                    answer.note_block(output.kind);
                }
            }
            (EventKind::Delta, at) => self.output(at, at.filter(|_| !has_output)),
            (EventKind::Call(call), at) if call.parent.is_none() => {
                self.working = true;
                self.calls.open(call, at, self.watch.now);
            }
            (EventKind::Result(result), _) if self.calls.is_open(result.call) => {
                self.result(event, result)
            }
            (EventKind::Prompt(prompt), Some(at)) => self.prompt(prompt, at),
            (EventKind::Failure { retry_in }, Some(at)) => self.fail(at, *retry_in),
            (EventKind::TurnStart, Some(at)) => {
                self.announced = true;
                if self.watch.start.is_some() {
                    self.unprompted_since = self.unprompted_since.or(self.last_work);
                    self.end_step();
                    self.advance(at, Cause::BetweenTurns);
                    self.rest();
                }
            }
            (EventKind::TurnEnd { worked }, Some(at)) => self.end_turn(at, *worked),
            (EventKind::Hook { duration }, Some(at)) => {
                self.advance(at, if duration.is_none() { Cause::CallOpen } else { self.filler() });
                self.watch.claims.add(at - duration.unwrap_or_default()..at, Cause::RecordedTool);
            }
            (EventKind::Compaction, Some(at)) => {
                let followed_at_once = at - self.watch.now <= LONGEST_COMPACTION;
                self.advance(at, if followed_at_once { Cause::Unknown } else { self.filler() });
            }
            _ => {}
        }
    }

    fn filler(&self) -> Cause {
        if self.working || self.announced { Cause::Unknown } else { Cause::BetweenTurns }
    }

    #[inline]
    fn advance(&mut self, at: Timestamp, filler: Cause) {
        self.watch.advance(at, filler, filler.is_delegated() || self.calls.is_delegating());
    }

    fn end_step(&mut self) {
        self.calls.end_batch(&mut self.watch.claims);
        self.cutter.cut(self.answer.as_ref(), &self.origin, &mut self.watch, self.calls.count());
        self.answer = None;
    }

    fn request(&mut self, event: &Event<'_>, sent: Option<Timestamp>) {
        if self.answer.is_some() {
            self.end_step();
        }
        // With no prompt, the request follows the start-up.
        if let Some(at) = self.start_up.filter(|_| self.watch.start.is_none()) {
            self.advance(at, Cause::Unknown);
        }
        self.claim_unprompted(Cause::Unknown);
        let retried = self.watch.back_off_until.is_some();
        let cue =
            if retried { self.waits.cue } else { Cue { at: self.watch.now, ..self.waits.cue } };
        if let Some(sent) = sent.filter(|_| retried || self.watch.start.is_none()) {
            self.advance(sent, Cause::Waiting);
        }
        let may_hold_tool = std::mem::take(&mut self.follows_untimed_result);
        self.answer = Some(OpenAnswer::new(event, cue, sent, Lead { retried, may_hold_tool }));
        (self.working, self.has_answers) = (false, true);
    }

    /// The model is at work again though no person asked, so the host was not waiting for one.
    fn claim_unprompted(&mut self, cause: Cause) {
        if let Some(since) = self.unprompted_since.take() {
            let is_away =
                !cause.is_delegated() && self.watch.now - since > self.settings.away_after;
            self.watch.claims.add(since..self.watch.now, if is_away { Cause::Away } else { cause });
        }
    }

    #[inline]
    fn output(&mut self, at: Option<Timestamp>, started: Option<Timestamp>) {
        let Some(at) = at else { return };
        if self.watch.start.is_none() {
            self.advance(started.unwrap_or(at), Cause::Unknown);
        }
        let Some(answer) = &mut self.answer else { return };
        let filler = answer.output(at, started, self.watch.start, &mut self.watch.claims);
        if filler == Cause::Stall {
            self.waits.stall(started.unwrap_or(at), self.origin.line);
        }
        self.advance(at, filler);
        self.calls.note_output(at);
        self.waits.output(at, self.origin.line);
        self.last_work = Some(self.watch.now);
        (self.watch.back_off_until, self.has_timed_answers) = (None, true);
    }

    fn result(&mut self, event: &Event<'_>, result: &ToolResult<'_>) {
        if let Some(at) = event.origin.at {
            self.advance(at, Cause::Unknown);
        }
        self.follows_untimed_result = event.origin.at.is_none();
        let Watch { start, now, .. } = self.watch;
        let floor = self.cutter.start.or(start).unwrap_or(now);
        let tool = self.calls.close(
            event,
            result,
            floor,
            self.settings.away_after,
            &mut self.watch.claims,
        );
        self.waits.begin(Cue { at: now, line: event.origin.line, tool });
        self.last_work = start.map(|_| now);
        // A refusal may end the turn without a word.
        self.working &= result.outcome != Outcome::Denied;
    }

    fn fail(&mut self, at: Timestamp, retry_in: Option<Millis>) {
        let was_streaming = self.answer.as_ref().is_some_and(OpenAnswer::is_streaming);
        self.advance(at, if was_streaming { Cause::Answering } else { Cause::Waiting });
        if !self.waits.is_open() {
            self.waits.begin(Cue { at: self.watch.now, ..self.waits.cue });
        }
        self.waits.break_off(self.watch.now, self.origin.line);
        self.watch.back_off_until = Some(at + retry_in.unwrap_or_default());
        self.working = false;
    }

    fn end_turn(&mut self, at: Timestamp, worked: Option<Millis>) {
        self.interrupt(at);
        self.end_step();
        self.turns.end(at, worked);
        (self.announced, self.unprompted_since) = (false, None);
        self.rest();
    }

    /// Moves on to a stamp inside a turn that ends any wait for the model with no answer.
    fn interrupt(&mut self, at: Timestamp) {
        let awaits_model = self.waits.is_open() && !self.calls.are_open();
        self.advance(at, if awaits_model { Cause::Answering } else { Cause::Unknown });
        if awaits_model {
            self.waits.break_off(self.watch.now, self.origin.line);
        }
    }

    fn rest(&mut self) {
        (self.working, self.watch.back_off_until) = (false, None);
        self.last_work = Some(self.watch.now);
        self.calls.abandon();
        self.waits.close();
    }

    fn prompt(&mut self, prompt: &Prompt<'_>, at: Timestamp) {
        match prompt.kind {
            PromptKind::Injected => {
                if self.filler() == Cause::BetweenTurns {
                    self.unprompted_since = self.unprompted_since.or(self.last_work);
                }
                return self.advance(at, self.filler());
            }
            PromptKind::SubagentReport => self.claim_unprompted(Cause::Delegated),
            PromptKind::WakeUp => self.claim_unprompted(Cause::Unknown),
            _ => self.unprompted_since = None,
        }
        // A prompt typed mid-turn can be logged before the answer's usage is.
        if self.answer.as_ref().is_none_or(|answer| answer.identity.is_some()) {
            self.end_step();
        }
        // Calls left without results mean that the host was closed, and this resumes the session.
        let is_mid_turn = self.announced || (self.working && !self.calls.are_open());
        let cause = match prompt.kind {
            _ if is_mid_turn => Cause::Unknown,
            PromptKind::SubagentReport => Cause::Delegated,
            PromptKind::WakeUp => Cause::Unknown,
            _ => Cause::BetweenTurns,
        };
        let before = self.last_work.unwrap_or(at)..at;
        // A command that ran a compaction is logged after it, with the time it was typed.
        if prompt.kind == PromptKind::Command && at < self.watch.now && !is_mid_turn {
            self.watch.claims.add(before, Cause::BeforeCommand);
            self.watch.claims.add(at..self.watch.now, Cause::Unknown);
        } else {
            if is_mid_turn {
                self.interrupt(at)
            } else {
                self.advance(at, cause)
            }
            self.watch.claims.add(before, cause);
        }

        let now = self.watch.now;
        (self.last_work, self.watch.back_off_until) = (Some(now), None);
        self.follows_untimed_result = false;
        self.waits.begin(Cue { at: now, line: self.origin.line, tool: None });
        if !self.working {
            self.turns.begin(now);
        }
        if !matches!(prompt.kind, PromptKind::SubagentReport | PromptKind::WakeUp) {
            self.mark(prompt.text);
        }
    }

    fn mark(&mut self, text: &str) {
        let opened = self.settings.phases.iter().position(|phase| phase.opener.is_match(text));
        let phase = opened.or(self.prompts.last().and_then(|mark| mark.phase));
        let quote = self
            .settings
            .quote_prompts
            .then(|| text[..text.floor_char_boundary(QUOTED_BYTES)].into());
        self.prompts.push(PromptMark { at: self.watch.now, line: self.origin.line, phase, quote });
        self.cutter.note_prompt(text);
    }

    pub(super) fn finish(mut self) -> Track {
        self.end_step();
        let Some(start) = self.watch.start.filter(|_| self.has_timed_answers || !self.has_answers)
        else {
            return Track { untimed: self.has_answers, ..Track::default() };
        };
        let mut calls = self.calls.finish();
        let timeline =
            self.turns.settle(&(start..self.watch.now), &mut self.watch.claims, &mut calls);
        Track {
            steps: self.cutter.finish(self.origin.conversation, start),
            odd_waits: self.waits.finish(&timeline),
            timeline,
            prompts: self.prompts[..].into(),
            calls: calls.iter().map(|&(_, call)| call).collect(),
            untimed: false,
        }
    }
}
