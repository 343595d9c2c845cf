//! Seeded sessions with the proportions of public logs: mostly shell calls and reads, result sizes
//! over three decades, one call in twelve failing, one answer in six with parallel calls.

use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use session_model::{Bytes, Host, Timestamp};

use crate::{Answer, Call, START, Session};

const WORDS: [&str; 12] = [
    "cart", "price", "user", "token", "limit", "order", "cache", "retry", "parse", "store", "café",
    "queue",
];
const TOOLS: [&str; 7] =
    ["read", "bash", "edit", "write", "grep", "find", "mcp__tracker__search_issues"];
const DAY: i64 = 86_400_000;
const CACHE_LIFETIME: u64 = 300_000;
const PREFIX: u64 = 8000;
const LARGEST_CONTEXT: u64 = 120_000;

/// The tokens of the next request.
struct Context {
    cached: u64,
    new: u64,
}

/// A session of at least `size`, the same for the same arguments.
pub fn generated(host: Host, seed: u64, size: Bytes) -> Session {
    let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed));
    let start = Timestamp::from_unix_millis(START + dice.0.random_range(0..42 * DAY));
    let cwd = format!("/work/{}", dice.pick(&["shop", "billing", "search"]));
    let mut session = Session::starting(host, &format!("{}-{seed}", host.id()), &cwd, start);
    session.model(dice.pick(match host {
        Host::Codex => &["gpt-5.5", "gpt-5.4"],
        _ => &["claude-sonnet-4-6", "claude-sonnet-4-5"],
    }));
    if seed.is_multiple_of(2) {
        session.tools(&TOOLS);
    }
    let mut context = Context { cached: 0, new: PREFIX };
    while Bytes::of(session.text()) < size {
        if context.cached > LARGEST_CONTEXT {
            session.compact(&dice.prose(4000));
            context = Context { cached: PREFIX, new: 1200 };
        }
        session.prompt(&format!("The {} is wrong when the {} is empty.", dice.word(), dice.word()));
        context.new += 15;
        let files = [dice.file(), dice.file(), dice.file()];
        for step in 0..dice.spread(8, 2.0) {
            let count = if dice.0.random_ratio(1, 6) { 3 } else { 1 };
            let calls = (0..count).map(|_| dice.call(host, &files, step)).collect::<Vec<_>>();
            session.answer(dice.answer(Answer::calling(calls), &mut context));
        }
        let summary = dice.prose(300);
        session.answer(dice.answer(Answer::saying(&summary), &mut context));
        let pause = dice.spread(200_000, 2.0);
        session.pause(pause);
        if pause > CACHE_LIFETIME {
            context = Context { cached: 0, new: context.cached + context.new };
        }
    }
    session
}

/// Fills `folder` with about `size` of one host's sessions, from 100 kB to a few MB each.
pub fn write_corpus(folder: &Path, host: Host, size: Bytes) -> std::io::Result<()> {
    let (mut dice, mut left) = (Dice(ChaCha8Rng::seed_from_u64(0)), size);
    for seed in 0.. {
        let session = generated(host, seed, left.min(Bytes(dice.spread(600_000, 1.8))));
        session.save(folder)?;
        left = left - Bytes::of(session.text());
        if left == Bytes::ZERO {
            break;
        }
    }
    Ok(())
}

struct Dice(ChaCha8Rng);

impl Dice {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.random_range(0..choices.len())]
    }

    fn word(&mut self) -> &'static str {
        self.pick(&WORDS)
    }

    fn file(&mut self) -> String {
        format!("src/{}/{}.ts", self.word(), self.word())
    }

    /// A number whose logarithm is within `reach` of that of `median`.
    fn spread(&mut self, median: u64, reach: f64) -> u64 {
        let exponent = self.0.random_range(-reach..reach) + self.0.random_range(-reach..reach);
        (median as f64 * (exponent / 2.0).exp()).ceil() as u64
    }

    fn lines(&mut self, size: u64, mut line: impl FnMut(&mut Self) -> String) -> String {
        let mut text = String::new();
        while (text.len() as u64) < size {
            text += &line(self);
        }
        text
    }

    fn prose(&mut self, median: u64) -> String {
        let size = self.spread(median, 2.0);
        self.lines(size, |dice| format!("The {} depends on the {}. ", dice.word(), dice.word()))
    }

    fn code(&mut self, median: u64) -> String {
        let size = self.spread(median, 3.5);
        self.lines(size, |dice| match dice.0.random_range(0..4) {
            0 => format!("  const {} = load(\"{}\");\n", dice.word(), dice.word()),
            _ => format!(
                "  if ({}.ready) return {}.next({});\n",
                dice.word(),
                dice.word(),
                dice.word()
            ),
        })
    }

    fn matches(&mut self, file: &str) -> String {
        let size = self.spread(400, 3.0);
        self.lines(size, |dice| format!("{}:12:  return {};\n", dice.file(), dice.word())) + file
    }

    fn call(&mut self, host: Host, files: &[String; 3], step: u64) -> Call {
        let file = &files[self.0.random_range(0..files.len())];
        let call = match self.0.random_range(0..if step < 3 { 70 } else { 100 }) {
            0..25 => Call::read(file).giving(&self.code(2500)).taking(self.spread(15, 1.0)),
            25..35 => Call::grep(self.word(), "src")
                .giving(&self.matches(file))
                .taking(self.spread(60, 1.0)),
            35..43 => Call::shell(&format!("grep -rn \"{}\" src | head -40", self.word()))
                .giving(&self.matches(file)),
            43..46 => Call::shell(&format!("cat {file}")).giving(&self.code(2000)),
            46..58 => Call::shell("git status --short && git diff --stat").giving(&self.prose(200)),
            58..69 => {
                let test = Call::shell(&format!("npm test -- {} 2>&1 | tail -30", self.word()))
                    .taking(self.spread(6000, 2.0));
                let report = self.prose(700);
                return if self.0.random_ratio(1, 3) {
                    test.failing(&report)
                } else {
                    test.giving(&report)
                };
            }
            69 if host == Host::Pi => Call::named("read", json!({"file": file}))
                .failing("Validation failed for tool \"read\":"),
            69 if host == Host::Claude => Call::named("Read", json!({"path": file}))
                .failing("InputValidationError: no file_path"),
            69..95 => Call::edit(file, &self.code(300))
                .giving("The file was updated.")
                .taking(self.spread(20, 1.0)),
            _ => Call::write(&self.file(), &self.code(1500)).giving("The file was written."),
        };
        if self.0.random_ratio(1, 25) { call.failing("No such file or text.") } else { call }
    }

    fn answer(&mut self, answer: Answer, context: &mut Context) -> Answer {
        let thinking = if self.0.random_ratio(1, 2) { self.prose(250) } else { String::new() };
        let tokens = |text: &str| 10 + text.len() as u64 * 3 / 10;
        let arguments =
            answer.calls.iter().map(|call| tokens(&call.spelled(Host::Pi, "").1.to_string()));
        let output = tokens(&thinking) + tokens(&answer.text) + arguments.sum::<u64>();
        let results: u64 = answer.calls.iter().map(|call| tokens(&call.result)).sum();
        let next = Context { cached: context.cached + context.new, new: output + results };
        let Context { cached, new } = std::mem::replace(context, next);
        let wait = self.spread(1500, 2.5) + new / 10 + cached / 200;
        Answer { thinking, ..answer }
            .after(wait)
            .streaming(output * 14)
            .tokens([new, cached, output])
    }
}
