//! Finding the lines of a system prompt that are there because of one tool.

/// A line that introduces a tool or a namespace, with its newline.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Listing {
    pub(crate) name: String,
    pub(crate) line: String,
    pub(crate) list: List,
}

/// The lists that hosts put in their prompts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum List {
    /// Pi's `- name: text`, for declared tools.
    Snippets,
    /// Claude Code's bare names of deferred tools.
    DeferredTools,
    /// Pi's and Codex's `- name`, for groups of deferred tools.
    DeferredNamespaces,
}

impl List {
    pub(crate) fn opened_by(line: &str) -> Option<Self> {
        match line {
            "<tools>" | "Available tools:" => Some(Self::Snippets),
            "<codemode>" | "<mcp_servers>" | "Deferred tool namespaces:" => {
                Some(Self::DeferredNamespaces)
            }
            _ if line.starts_with("The following deferred") && !line.contains("no longer") => {
                Some(Self::DeferredTools)
            }
            _ => None,
        }
    }

    fn name_in(self, line: &str) -> Option<&str> {
        match self {
            Self::Snippets => Some(line.strip_prefix("- ")?.split_once(": ")?.0),
            Self::DeferredTools => Some(line).filter(|line| !line.contains(' ')),
            Self::DeferredNamespaces => line.strip_prefix("- ")?.split([':', ' ']).next(),
        }
    }
}

/// Takes the listings out of `text`. A snippet for a tool that is not declared stays.
pub(crate) fn take_listings(text: &mut String, is_declared: impl Fn(&str) -> bool) -> Vec<Listing> {
    let mut listings = Vec::new();
    let mut rest = String::with_capacity(text.len());
    let mut open = None;
    for line in text.split_inclusive('\n') {
        let content = line.trim_end();
        if let Some(list) = List::opened_by(content) {
            open = Some(list);
        } else if content.is_empty() || content.starts_with("</") {
            open = None;
        } else if let Some(list) = open
            && let Some(name) = list.name_in(content)
            && (list != List::Snippets || is_declared(name))
        {
            listings.push(Listing { name: name.into(), line: line.into(), list });
            continue;
        }
        rest.push_str(line);
    }
    *text = rest;
    listings
}

const RULES: &str = "<rules>";

/// Whether `text` has Pi's guidelines, which do not say whose they are.
pub(crate) fn has_guidelines(text: &str) -> bool {
    text.contains("<rules>\n- ") || text.contains("\nGuidelines:\n- ")
}

/// Takes `guideline` out of `text` as Pi renders it, if it is still there.
pub(crate) fn take_guideline(text: &mut String, guideline: &str) -> Option<String> {
    let rules = text.find(RULES).unwrap_or(0);
    let lines = format!("\n- {}\n", guideline.trim());
    let mut starts = text[rules..].match_indices(&lines).map(|(offset, _)| rules + offset);
    // The same words may be only the first line of a longer guideline.
    let start = starts.find(|start| {
        let next = &text[start + lines.len()..];
        next.is_empty() || ["- ", "</", "\n"].iter().any(|opening| next.starts_with(opening))
    })?;
    Some(text.drain(start + 1..start + lines.len()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guideline_is_taken_once_and_never_out_of_a_longer_one() {
        let mut text = "- Go.\n<rules>\n- Go.\nSlowly.\n- Go.\n</rules>".to_owned();
        assert_eq!(take_guideline(&mut text, " Go. ").as_deref(), Some("- Go.\n"));
        assert_eq!(take_guideline(&mut text, "Go."), None);
        assert_eq!(take_guideline(&mut text, "Go.\nSlowly.").as_deref(), Some("- Go.\nSlowly.\n"));
        assert_eq!(text, "- Go.\n<rules>\n</rules>");
    }
}
