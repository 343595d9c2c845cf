//! Sessions with one waste each, and what that waste truly cost.
//!
//! A small provider keeps the truth. It counts three bytes to a token, keeps a prefix cache, and
//! charges each piece of the context on every request.

use session_model::Host;

use crate::{Answer, Call, Session, codex};

/// Dollars for a token of input, of cached input and of output, on `MODEL`.
const MODEL: &str = "claude-sonnet-4-6";
const RATES: [f64; 3] = [3e-6, 3e-7, 15e-6];

const PREFIX_TOKENS: u64 = 4000;
const CALL_TOKENS: u64 = 40;
const TOOLS: [&str; 5] = ["read", "bash", "edit", "write", "grep"];

/// A session whose token counts agree with its text.
#[derive(Debug)]
pub struct Planted {
    /// The log.
    pub session: Session,
    /// The dollars that its waste cost.
    pub wasted: f64,
    /// The tokens in the context and in the cache, and how many of each are waste.
    context: (u64, f64),
    cached: (u64, f64),
    steps: usize,
}

/// Which part of a step is waste.
#[derive(Clone, Copy)]
struct Waste {
    arguments: bool,
    round_trip: bool,
    result_share: f64,
}

const NONE: Waste = Waste { arguments: false, round_trip: false, result_share: 0.0 };
const RESULT: Waste = Waste { result_share: 1.0, ..NONE };
const WHOLE_CALL: Waste = Waste { arguments: true, ..RESULT };
const ROUND_TRIP: Waste = Waste { round_trip: true, ..NONE };

impl Planted {
    /// A session with no waste.
    pub fn clean(host: Host) -> Self {
        Self::begin(host, &[], 0).end()
    }

    /// Three calls that each return 40 kB.
    pub fn large_results(host: Host, call: impl Fn(usize) -> Call) -> Self {
        let mut run = Self::begin(host, &[], 0);
        for n in 0..3 {
            run.step(call(n).giving(&text(n, 40_000)), Waste { result_share: 0.75, ..NONE });
        }
        run.end()
    }

    /// Two breaks of twenty minutes, over which the cache expires.
    pub fn pauses(host: Host) -> Self {
        let mut run = Self::begin(host, &[], 0);
        run.session.writing_cache();
        let write_rate = RATES[0] * if host == Host::Codex { 1.0 } else { 1.25 };
        for _ in 0..2 {
            run.answer(Answer::saying("Done so far."), 5, NONE);
            run.session.pause(20 * 60_000);
            run.wasted += run.cached.0 as f64 * (write_rate - RATES[1]);
            run.cached = (0, 0.0);
            run.prompt();
        }
        run.end()
    }

    /// A second task, after a first that left 130,000 tokens.
    pub fn long_context(host: Host) -> Self {
        let mut run = Self::begin(host, &[], 0);
        while run.context.0 < 130_000 {
            run.work(9000);
        }
        run.answer(Answer::saying("Done so far."), 5, NONE);
        run.context.1 = (run.context.0 - PREFIX_TOKENS) as f64;
        run.cached.1 = run.context.1;
        run.prompt();
        run.end()
    }

    /// Ten calls that only wait.
    pub fn polling(host: Host) -> Self {
        let mut run = Self::begin(host, &[], 0);
        (0..10).for_each(|_| run.step(Call::shell("sleep 30"), ROUND_TRIP));
        run.end()
    }

    /// Four edits that fail with this `error`, and then work after a read.
    pub fn recurring_fault(host: Host, error: &str) -> Self {
        let mut run = Self::begin(host, &[], 0);
        for n in 0..4 {
            let file = format!("src/part{n}.rs");
            run.step(Call::edit(&file, "new").failing(&error.replace("FILE", &file)), ROUND_TRIP);
            run.step(Call::read(&file).giving(&text(n, 900)), ROUND_TRIP);
            run.step(Call::edit(&file, "newer"), NONE);
        }
        run.end()
    }

    /// Five long writes that are refused with this `error`.
    pub fn blocked(host: Host, error: &str) -> Self {
        let mut run = Self::begin(host, &[], 0);
        for n in 0..5 {
            let call = Call::write(&format!("vendor/{n}.rs"), &text(n, 6000)).failing(error);
            let (size, waste) =
                (call.result.len() as u64 / 3, Waste { arguments: true, ..ROUND_TRIP });
            run.answer(Answer::calling([call]), 2000, waste);
            run.context.0 += size;
        }
        run.end()
    }

    /// One file, read five times.
    pub fn rereads(host: Host) -> Self {
        Self::repeating(host, Call::read("docs/guide.md"), RESULT)
    }

    /// One search, made five times.
    pub fn repeats(host: Host) -> Self {
        Self::repeating(host, Call::grep("total", "src"), WHOLE_CALL)
    }

    /// Five searches through the shell, although a tool for them is on.
    pub fn bypass(host: Host) -> Self {
        let mut run = Self::begin(host, &[], 0);
        for n in 0..5 {
            run.step(
                Call::shell(&format!("grep -rn name{n} src")).giving(&text(n, 6000)),
                WHOLE_CALL,
            );
        }
        run.end()
    }

    /// Declared tools that are never called, which take this many `tokens` together.
    pub fn unused_tools(host: Host, names: &[&str], tokens: u64) -> Self {
        Self::begin(host, names, tokens).end()
    }

    fn repeating(host: Host, call: Call, waste: Waste) -> Self {
        let (mut run, call) = (Self::begin(host, &[], 0), call.giving(&text(0, 8000)));
        run.step(call.clone(), NONE);
        (0..4).for_each(|_| run.step(call.clone(), waste));
        run.end()
    }

    fn begin(host: Host, more_tools: &[&str], their_tokens: u64) -> Self {
        let mut session = Session::new(host, "planted");
        session.model(MODEL).tools(&[&TOOLS, more_tools].concat());
        if host == Host::Codex && !more_tools.is_empty() {
            codex::tools(&mut session, more_tools);
        }
        let context = (PREFIX_TOKENS + their_tokens, their_tokens as f64);
        let mut run = Self { session, wasted: 0.0, context, cached: (0, 0.0), steps: 0 };
        run.prompt();
        run.step(Call::grep("main", "src").giving("src/main.rs:1:fn main() {}"), NONE);
        (0..12).for_each(|_| run.work(1500));
        run
    }

    fn end(mut self) -> Self {
        (0..12).for_each(|_| self.work(1500));
        self.answer(Answer::saying("Done."), 5, NONE);
        self
    }

    fn prompt(&mut self) {
        self.session.prompt("Go on with the next change, and run the tests.");
        self.context.0 += 15;
    }

    /// A step that had to be made, with a result of this many bytes.
    fn work(&mut self, bytes: usize) {
        let n = 100 + self.steps;
        let call = match self.steps % 3 {
            0 => Call::read(&format!("src/file{n}.rs")).giving(&text(n, bytes)),
            1 => Call::shell(&format!("cargo test case{n}")).giving(&text(n, bytes)),
            _ => Call::edit(&format!("src/file{n}.rs"), "new"),
        };
        self.step(call, NONE);
    }

    fn step(&mut self, call: Call, waste: Waste) {
        let size = call.result.len() as u64 / 3;
        self.answer(Answer::calling([call]), CALL_TOKENS, waste);
        self.context = (self.context.0 + size, self.context.1 + size as f64 * waste.result_share);
    }

    fn answer(&mut self, answer: Answer, output: u64, waste: Waste) {
        let ([input, read, write], (cached, cached_waste)) = (RATES, self.cached);
        let (new, written) = (self.context.0 - cached, output as f64 * write);
        self.wasted += match waste.round_trip {
            true => new as f64 * input + cached as f64 * read + written,
            false => {
                let carried = (self.context.1 - cached_waste) * input + cached_waste * read;
                carried + if waste.arguments { written } else { 0.0 }
            }
        };
        self.session.answer(answer.tokens([new, cached, output]));
        self.cached = self.context;
        self.context.0 += output;
        self.context.1 += if waste.arguments { output as f64 } else { 0.0 };
        self.steps += 1;
    }
}

/// About `bytes` of lines that no other `seed` gives.
fn text(seed: usize, bytes: usize) -> String {
    (0..bytes / 40).map(|line| format!("{:<39}\n", format!("line {line} of text {seed}"))).collect()
}
