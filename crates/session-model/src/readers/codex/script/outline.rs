//! The calls that a script's source spells out, and how surely each of them runs.

use compact_str::CompactString;

use super::tokens::{Kind, Token, tokens, unquote};
use crate::readers::codex::completion::Work;
use crate::readers::codex::tools;
use crate::readers::patch;

/// Beyond this many, a script's calls are left to its events.
const MOST_SITES: usize = 256;

#[derive(Default)]
pub(super) struct Outline {
    pub(super) sites: Vec<Site>,
    /// Whether it may also call tools that it does not spell out.
    pub(super) is_partial: bool,
    /// Whether it may go on after a call has thrown.
    pub(super) catches: bool,
    /// Whether it may start a call before the one before has ended.
    pub(super) is_parallel: bool,
}

/// A place where a script calls a tool.
pub(super) struct Site {
    pub(super) name: CompactString,
    pub(super) work: Work,
    pub(super) runs: Runs,
    /// The command or patch where the source has its text, and else the arguments as written.
    pub(super) text: String,
    pub(super) is_literal: bool,
    pub(super) workdir: Option<CompactString>,
    /// The process that it polls.
    pub(super) process: Option<u64>,
    /// Whether it polls a process and sends it nothing.
    pub(super) only_waits: bool,
    /// Whether an event has reported on a call from here.
    pub(super) is_reported: bool,
}

/// How often a site runs in a script that completes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Runs {
    Once,
    AtMostOnce,
    AnyNumber,
}

impl Outline {
    /// A call runs once if nothing before it in the source branches or loops.
    pub(super) fn of(source: &str) -> Self {
        let Some(tokens) = tokens(source) else {
            return Self { is_partial: source.contains("tools"), ..Self::default() };
        };
        let (mut outline, mut runs, mut last_patch) = (Self::default(), Runs::Once, None);
        let mut mentions = 0;
        for (index, token) in tokens.iter().enumerate() {
            match token.text {
                "if" | "switch" | "try" | "return" | "exit" | "?" | "&&" | "||" => {
                    runs = runs.max(Runs::AtMostOnce);
                }
                "for" | "while" | "do" | "function" | "class" | "=>" => runs = Runs::AnyNumber,
                "catch" | "allSettled" => outline.catches = true,
                "Promise" => outline.is_parallel = true,
                "eval" => outline.is_partial = true,
                "tools" if !is_property(&tokens, index) => {
                    mentions += 1;
                    let site = (mentions <= MOST_SITES)
                        .then(|| Site::at(&tokens[index + 1..], source, runs, last_patch.take()));
                    match site.flatten() {
                        Some(site) => outline.sites.push(site),
                        None => outline.is_partial = true,
                    }
                }
                _ if token.kind == Kind::Opaque => outline.is_partial |= calls_inside(token.text),
                // A patch is often put in a variable first.
                _ if is_patch(token) => last_patch = Some(token.text),
                _ => {}
            }
        }
        outline
    }
}

impl Site {
    /// The call that `tokens`, which follow the word `tools`, spell out.
    fn at(
        tokens: &[Token<'_>],
        source: &str,
        runs: Runs,
        last_patch: Option<&str>,
    ) -> Option<Self> {
        let (name, rest) = match tokens {
            [dot, name, rest @ ..] if dot.text == "." => (name.text.into(), rest),
            [open, name, close, rest @ ..]
                if (open.text, name.kind, close.text) == ("[", Kind::Text, "]") =>
            {
                (unquote(name.text), rest)
            }
            _ => return None,
        };
        let [open, arguments @ .., close] = bracketed(rest)? else { return None };
        let text_of = |key| member(arguments, key, Kind::Text).map(unquote);
        let name = tools::full_name("", &name);
        let (work, literal) = match &*name {
            "exec_command" | "shell_command" | "shell" => {
                let command = text_of("cmd").or_else(|| text_of("command"));
                let patches = command.as_deref().and_then(patch::in_shell).is_some();
                (if patches { Work::Patch } else { Work::Command }, command)
            }
            "apply_patch" => {
                let own = arguments.iter().find(|token| is_patch(token)).map(|token| token.text);
                (Work::Patch, own.or(last_patch).map(unquote))
            }
            "view_image" => (Work::Image, None),
            name if name.starts_with(tools::MCP) => (Work::Mcp, None),
            _ => (Work::Other, None),
        };
        Some(Self {
            name: (&*name).into(),
            work,
            runs,
            is_literal: literal.is_some(),
            text: literal.map_or_else(|| source[open.start + 1..close.start].into(), Into::into),
            workdir: text_of("workdir").map(Into::into),
            process: member(arguments, "session_id", Kind::Word).and_then(|id| id.parse().ok()),
            only_waits: name == "write_stdin"
                && (text_of("chars").is_some_and(|chars| chars.is_empty())
                    || !arguments.iter().any(|token| token.text.contains("chars"))),
            is_reported: false,
        })
    }

    pub(super) fn continues_process(&self) -> bool {
        self.name == "write_stdin"
    }

    /// Whether its result is a value with an exit code, which the script gets with no error.
    pub(super) fn returns_exit_code(&self) -> bool {
        self.continues_process() || (self.work == Work::Command && self.name == "exec_command")
    }
}

fn is_property(tokens: &[Token<'_>], index: usize) -> bool {
    let text =
        |index: Option<usize>| index.and_then(|index| tokens.get(index)).map(|token| token.text);
    let is_member = text(index.checked_sub(1)) == Some(".")
        && !matches!(text(index.checked_sub(2)), Some("globalThis" | "."));
    is_member || text(Some(index + 1)) == Some(":")
}

fn is_patch(token: &Token<'_>) -> bool {
    token.kind == Kind::Text && token.text[1..].starts_with(patch::OPENING)
}

fn calls_inside(template: &str) -> bool {
    template.split_once("${").is_some_and(|(_, code)| code.contains("await tools"))
}

/// The tokens from an opening bracket to the one that closes it.
fn bracketed<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    tokens.first().filter(|open| open.text == "(")?;
    let mut depth = 0usize;
    let close = tokens.iter().position(|token| {
        match token.text {
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
        depth == 0
    })?;
    Some(&tokens[..=close])
}

/// The value of `key` in an object, if that is a single token of this kind.
fn member<'a>(object: &[Token<'a>], key: &str, kind: Kind) -> Option<&'a str> {
    object.windows(4).find_map(|window| {
        let [name, colon, value, end] = window else { return None };
        let fits = colon.text == ":"
            && name.text.trim_matches(['"', '\'']) == key
            && value.kind == kind
            && matches!(end.text, "," | "}");
        fits.then_some(value.text)
    })
}
