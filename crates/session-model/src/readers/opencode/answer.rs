//! A message of the model's. Each of its steps is one request; newer versions write only one.

use super::{OpenCode, Part, UNUSED_PARTS, tools};
use crate::readers::Sink;
use crate::{
    EventKind, Identity, Json, Metered, MissReason, OutputKind, Response, Timestamp, Tokens,
};

pub(super) fn read(
    info: Json<'_>,
    parts: &[Part<'_>],
    session: &mut OpenCode,
    sink: &mut Sink<'_>,
) {
    let (moves_starts, answered_by) = (session.moves_starts, &mut session.answered_by);
    sink.set_cwd(info.get("path").get("cwd").str());
    let (mut sent, mut has_calls) = (sink.origin.at, false);
    for step in steps(info, parts) {
        if step.was_requested() {
            sink.set_model(info.get("modelID").str());
            let is_switch = answered_by.is_some() && *answered_by != sink.origin.model;
            *answered_by = sink.origin.model;
            // The system prompt names the model.
            let miss_reason = is_switch.then_some(MissReason::System);
            let response = Response { miss_reason, ..step.response() };
            has_calls = step.read(sent.take(), response, moves_starts, sink);
        } else {
            // The host writes the user's own commands down as calls.
            let states = step.parts.iter().map(|part| part.data.get("state"));
            sink.inject(states.map(|state| state.get("output").text().len()).sum(), false);
        }
    }
    let [time, error, finish] = info.pick(["time", "error", "finish"]);
    let Some(completed) = time.get("completed").timestamp() else { return };
    sink.set_time(Some(completed));
    if error.exists() && error.get("name").text() != "MessageAbortedError" {
        sink.emit(EventKind::Failure { retry_in: None });
    }
    if error.exists() || finish.exists() && finish.text() != "tool-calls" && !has_calls {
        sink.end_turn();
    }
}

/// Reads only the usage, of a message that the host asked for to its own ends.
pub(super) fn read_aside(info: Json<'_>, parts: &[Part<'_>], sink: &mut Sink<'_>) {
    sink.set_model(info.get("modelID").str());
    sink.set_time(info.get("time").get("completed").timestamp().or(sink.origin.at));
    for step in steps(info, parts).filter(|step| step.account.exists()) {
        sink.emit(EventKind::Response(Response { aside: true, ..step.response() }));
    }
}

struct Step<'a> {
    info: Json<'a>,
    parts: &'a [Part<'a>],
    /// What holds its `tokens` and `cost`, if it came to its end.
    account: Json<'a>,
}

fn steps<'a>(info: Json<'a>, parts: &'a [Part<'a>]) -> impl Iterator<Item = Step<'a>> {
    // A message's own figures are those of its last step, and all zeros before the first.
    let is_counted = info.get("tokens").get("output").u64() > Some(0);
    let has_steps = parts.iter().any(|part| part.kind == "step-finish");
    let own = if is_counted && !has_steps { info } else { Json::NULL };
    let mut steps = parts.chunk_by(|_, next| next.kind != "step-start").peekable();
    std::iter::from_fn(move || {
        let parts = steps.next()?;
        let finish = parts.iter().find(|part| part.kind == "step-finish").map(|part| part.data);
        let own = if steps.peek().is_none() { own } else { Json::NULL };
        Some(Step { info, parts, account: finish.unwrap_or(own) })
    })
}

/// A part that the model wrote, with when it began and ended.
struct Block<'a> {
    part: Part<'a>,
    kind: OutputKind,
    start: Option<Timestamp>,
    end: Option<Timestamp>,
}

impl<'a> Step<'a> {
    fn was_requested(&self) -> bool {
        // A start alone is a stream that broke off before any output.
        self.account.exists() || matches!(self.parts, [first, _, ..] if first.kind == "step-start")
    }

    /// Returns whether the model called a tool.
    fn read(
        &self,
        sent: Option<Timestamp>,
        response: Response,
        moves_starts: bool,
        sink: &mut Sink<'_>,
    ) -> bool {
        let mut calls = Vec::new();
        sink.emit(EventKind::Request { sent });
        for Block { part, kind, start, end } in self.blocks(moves_starts, sink) {
            sink.set_time(end.or(sink.origin.at));
            sink.output(kind, start, part.text());
            if kind == OutputKind::Call && !is_providers(part) {
                let identity = response.identity.and_number(calls.len() as u64);
                calls.push(tools::call(part.data, identity, moves_starts, sink));
            }
        }
        sink.emit(EventKind::Response(response));

        calls.sort_by_key(tools::Called::end);
        calls.iter().for_each(|call| call.finish(sink));
        !calls.is_empty()
    }

    fn blocks(&self, moves_starts: bool, sink: &mut Sink<'_>) -> Vec<Block<'a>> {
        let mut blocks: Vec<Block<'a>> = Vec::new();
        for &part in self.parts {
            let (kind, [start, end]) = match part.kind {
                "reasoning" => (OutputKind::Thinking, span(part.data)),
                "text" => (OutputKind::Text, span(part.data)),
                "tool" => (OutputKind::Call, [None, span(part.data.get("state"))[0]]),
                "step-start" | "step-finish" => continue,
                other => {
                    if !UNUSED_PARTS.contains(&other) {
                        sink.note_unknown(other);
                    }
                    continue;
                }
            };
            // A copy's row is younger than the block.
            let created = part.created.filter(|&created| end.is_none_or(|end| created <= end));
            let start = [start, created].into_iter().flatten().min();
            let end = if moves_starts && tools::is_shell(part.data) { start } else { end };
            // Some providers end a text only with the stream, and some a thought only after the calls.
            if let Some(before) = blocks.last_mut().filter(|before| before.kind != OutputKind::Call)
            {
                let next = start.or(end).filter(|&next| Some(next) >= before.start);
                before.end = [before.end, next].into_iter().flatten().min();
            }
            blocks.push(Block { part, kind, start, end });
        }
        blocks
    }

    fn response(&self) -> Response {
        let [tokens, cost] = self.account.pick(["tokens", "cost"]);
        let times =
            self.parts.iter().filter_map(|part| span(part.data.get("state").or(part.data))[0]);
        // Of all that tells requests apart, a fork keeps only these.
        let identity = Identity::of(self.info.get("modelID").text())
            .and_time(self.info.get("time").get("created").timestamp())
            .and_time(times.min())
            .join(tokens.fingerprint());
        Response {
            thinking: tokens
                .get("reasoning")
                .u64()
                .map(Tokens)
                .filter(|&count| count > Tokens::ZERO),
            cost_usd: cost.f64().filter(|&usd| usd > 0.0),
            ..Response::new(identity, usage(tokens, self.info.get("providerID").text()))
        }
    }
}

/// Whether the provider ran the call inside its answer, as it does a web search.
fn is_providers(part: Part<'_>) -> bool {
    part.data.get("metadata").get("providerExecuted").is_true()
}

pub(super) fn span(timed: Json<'_>) -> [Option<Timestamp>; 2] {
    timed.get("time").pick(["start", "end"]).map(Json::timestamp)
}

/// `input` leaves out the cache. Newer versions leave `reasoning` out of `output`, and older ones
/// do as the provider does. Where there is a `total`, it tells which.
fn usage(tokens: Json<'_>, provider: &str) -> Metered {
    let [input, output, reasoning, total] =
        tokens.pick(["input", "output", "reasoning", "total"]).map(Json::u64);
    let [read, write] = tokens.get("cache").pick(["read", "write"]).map(Json::u64);
    let figures = [input, output, read, write];
    let sum = figures.into_iter().flatten().fold(0, u64::saturating_add);
    // A provider that reports no usage leaves zeros.
    if sum == 0 {
        return Metered::UNKNOWN;
    }
    let is_apart =
        total.map_or(provider.starts_with("google") || reasoning > output, |total| total > sum);
    let apart = reasoning.filter(|_| is_apart).unwrap_or(0);
    Metered::new([input, output.map(|output| output.saturating_add(apart)), read, write])
}
