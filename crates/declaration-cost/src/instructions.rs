//! Charging an MCP server for its `instructions`.
//!
//! Pi and Codex put their first line in a list of namespaces, which [`crate::prompt`] reads. Claude
//! Code gives them a block of their own:
//!
//! ```text
//! # MCP Server Instructions     ┐
//! (a sentence of the host's)    │ the first server's
//! ## notes                      │
//! Search before you open.       ┘
//! ## tickets                    ┐ the second's
//! Ids are case-sensitive.       ┘
//! (whatever else the host has to say)
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use session_model::name_in_tools;

use crate::inventory::{Texts, Tool};
use crate::{Inventory, State};

const TITLE: &str = "# MCP Server Instructions\n";
const HEADING: &str = "\n\n## ";
const REMINDER: [&str; 2] = ["<system-reminder>\n", "\n</system-reminder>"];
const CUT_SHORT: &str = "… [truncated]";

/// Nothing marks the block's end. Where a server's own text is not known, these do.
const NEXT_SECTIONS: [&str; 4] =
    [REMINDER[1], "\n\nThe following skills ", "\n\n<total_tokens>", "\n\nToday's date "];

/// Each server's instructions as it gave them, by its name.
pub(crate) type Given = BTreeMap<String, String>;

/// Whether `text` is the block as it is sent to a model that takes no system messages.
pub(crate) fn is_reminder(text: &str) -> bool {
    text.strip_prefix(REMINDER[0]).is_some_and(|rest| rest.starts_with(TITLE))
}

impl Tool {
    /// The row of a server's instructions.
    pub(crate) fn instructions(server: &str, text: String) -> Self {
        Self {
            server: Some(server.into()),
            is_namespace: true,
            texts: Texts { instructions: Some(text), ..Texts::default() },
            ..Self::named(&format!("mcp__{server}"), State::Declared)
        }
    }
}

impl Inventory {
    /// Moves Claude Code's block from the shared prompt to its servers.
    pub(crate) fn attribute_instructions(&mut self, given: &Given) {
        let Some(part) = self.shared.iter().position(|text| text.contains(TITLE)) else { return };
        let of_tools = self.tools.iter().filter_map(|tool| tool.server.as_deref());
        let servers = of_tools.chain(given.keys().map(String::as_str)).collect();
        let text = &self.shared[part];
        let sections = sections(text, servers, given);
        let in_prompt = self.shared.iter().filter(|text| !is_reminder(text));
        self.undivided_prompt = Some(in_prompt.cloned().collect());

        let (Some((_, first)), Some((_, last))) = (sections.first(), sections.last()) else {
            return;
        };
        let rows =
            sections.iter().map(|(name, at)| Tool::instructions(name, text[at.clone()].into()));
        self.tools.extend(rows);
        self.shared[part].replace_range(first.start..last.end, "");
    }
}

/// Each server's part of the block in `text`. The parts follow each other with nothing between.
fn sections(text: &str, mut servers: BTreeSet<&str>, given: &Given) -> Vec<(String, Range<usize>)> {
    let Some(title) = text.find(TITLE) else { return Vec::new() };
    let mut start = match &text[..title] {
        before if before == REMINDER[0] => 0,
        before => before.strip_suffix("\n\n").unwrap_or(before).len(),
    };
    let mut sections = Vec::new();
    let mut next = heading(text, title, &servers);
    while let Some(Heading { server, body, .. }) = next {
        servers.remove(&*server);
        let rest = &text[body..];
        let own = given.get(&server).filter(|own| rest.starts_with(own.as_str()));
        let past_own = body + own.map_or(0, String::len);
        next = heading(text, past_own, &servers);
        let end = match (&next, own) {
            (Some(next), _) => next.start,
            (None, Some(_)) => past_own,
            (None, None) => body + guess_length(rest),
        };
        let end = if &text[end..] == REMINDER[1] { text.len() } else { end };
        sections.push((server, start..end));
        start = end;
    }
    sections
}

struct Heading {
    server: String,
    start: usize,
    body: usize,
}

/// The first heading after `from` that names one of `servers`. Instructions have headings too.
fn heading(text: &str, from: usize, servers: &BTreeSet<&str>) -> Option<Heading> {
    text[from..].match_indices(HEADING).find_map(|(offset, _)| {
        let start = from + offset;
        let (name, body) = text[start + HEADING.len()..].split_once('\n')?;
        let server = name_in_tools(name);
        servers.contains(&*server).then(|| Heading { server, start, body: text.len() - body.len() })
    })
}

fn guess_length(text: &str) -> usize {
    let cut = text.find(CUT_SHORT).map(|at| at + CUT_SHORT.len());
    let ends = NEXT_SECTIONS.iter().filter_map(|opening| text.find(opening));
    ends.chain(cut).min().unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split<'a>(text: &'a str, given: &[(&str, &str)]) -> Vec<&'a str> {
        let given = given.iter().map(|&(name, own)| (name.into(), own.into())).collect();
        let found = sections(text, ["a", "plugin_b"].into(), &given);
        found.into_iter().map(|(_, at)| &text[at]).collect()
    }

    #[test]
    fn only_a_servers_name_opens_a_section() {
        let text = format!(
            "Hi.\n\n{TITLE}\n## a\nOne.\n\n## Usage\nTwo.\n\n## plugin:b\nThree.\n\nToday's date is"
        );
        let first = format!("\n\n{TITLE}\n## a\nOne.\n\n## Usage\nTwo.");
        assert_eq!(split(&text, &[]), [&first, "\n\n## plugin:b\nThree."]);
    }

    #[test]
    fn a_servers_own_text_says_where_the_block_ends() {
        let block = format!("{TITLE}\n## a\nOne.\n\nToday's date matters.");
        let text = format!("{block}\n\nSomething new.");
        assert_eq!(split(&text, &[("a", "One.\n\nToday's date matters.")]), [block]);
    }

    #[test]
    fn a_reminder_is_the_servers_from_end_to_end() {
        let text = format!("{}{TITLE}\n## a\nLo{CUT_SHORT}{}", REMINDER[0], REMINDER[1]);
        assert_eq!(split(&text, &[("a", "Long.")]), [&text]);
    }
}
