//! Texts of one tool that name another.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::State;
use crate::declaration::own_name;
use crate::inventory::{Texts, Tool};

/// A text of one tool that names others as whole, case-sensitive words. A hyphen breaks a word.
/// The name may be meant as a plain word: that is for a reader to judge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CrossReference {
    /// The tool whose text it is.
    pub tool: String,
    /// `description`, `snippet`, `guideline`, or a parameter's path such as `$.properties.path`.
    #[serde(rename = "where")]
    pub place: String,
    /// The tools that it names.
    pub names: Vec<String>,
    /// The text.
    pub text: String,
    /// Whether it names an excluded tool.
    pub dangling: bool,
    /// The excluded tools among `names`.
    pub excluded_names: Vec<String>,
    /// Where in the text the first name stands, an excluded one if there is one, in bytes.
    #[serde(skip)]
    pub offset: usize,
}

/// Providers and MCP allow no longer name, and looking for one would slow every search.
const LONGEST_NAME: usize = 128;

/// The places of the tools that a word can mean.
struct Names<'a> {
    tools: &'a [Tool],
    /// Within its own server a tool also goes by its name without the prefix.
    in_server: HashMap<(Option<&'a str>, &'a str), usize>,
    anywhere: HashMap<&'a str, usize>,
    longest: usize,
}

impl<'a> Names<'a> {
    fn of(tools: &'a [Tool]) -> Self {
        let callable = tools.iter().enumerate().rev().filter(|(_, tool)| !tool.is_namespace);
        let in_server = callable
            .clone()
            .map(|(place, tool)| ((tool.server.as_deref(), own_name(&tool.name)), place));
        let longest = tools.iter().map(|tool| tool.name.len()).max().unwrap_or(0);
        Self {
            tools,
            in_server: in_server.collect(),
            anywhere: callable.map(|(place, tool)| (&*tool.name, place)).collect(),
            longest: longest.min(LONGEST_NAME),
        }
    }

    /// The other tools that a text of `author` names, each with where it first does.
    fn in_text(&self, text: &str, author: &Tool) -> BTreeMap<usize, usize> {
        let in_word = |c: char| c.is_alphanumeric() || c == '_';
        let boundaries = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
        let ends: Vec<_> =
            boundaries.clone().filter(|&end| !text[end..].starts_with(in_word)).collect();

        let mut named = BTreeMap::new();
        // A name may span several words, as `get-docs` does.
        for start in boundaries.filter(|&start| !text[..start].ends_with(in_word)) {
            let later = ends[ends.partition_point(|&end| end <= start)..].iter();
            for &end in later.take_while(|&&end| end - start <= self.longest) {
                let words = &text[start..end];
                let meant = self
                    .in_server
                    .get(&(author.server.as_deref(), words))
                    .or_else(|| self.anywhere.get(words));
                if let Some(&other) = meant.filter(|&&other| self.tools[other].name != author.name)
                {
                    named.entry(other).or_insert(start);
                }
            }
        }
        named
    }
}

/// Every cross-reference among `tools`, dangling ones first.
pub(crate) fn find(tools: &[Tool]) -> Vec<CrossReference> {
    let names = Names::of(tools);
    let mut references = Vec::new();
    for tool in tools.iter().filter(|tool| tool.state != State::Excluded) {
        for (place, text) in visible_texts(tool.full_texts()) {
            let named = names.in_text(text, tool);
            let named = named.iter().map(|(&other, &offset)| (&tools[other], offset));
            let excluded = named.clone().filter(|(other, _)| other.state == State::Excluded);
            let first_excluded = excluded.clone().map(|(_, offset)| offset).min();
            let Some(first) = named.clone().map(|(_, offset)| offset).min() else { continue };
            references.push(CrossReference {
                tool: tool.name.clone(),
                place,
                names: named.map(|(other, _)| other.name.clone()).collect(),
                text: text.into(),
                dangling: first_excluded.is_some(),
                excluded_names: excluded.map(|(other, _)| other.name.clone()).collect(),
                offset: first_excluded.unwrap_or(first),
            });
        }
    }
    references.sort_by_key(|reference| !reference.dangling);
    references
}

fn visible_texts(texts: &Texts) -> Vec<(String, &str)> {
    let mut visible = Vec::new();
    if let Some(declaration) = &texts.declaration {
        visible.push(("description".into(), declaration.description()));
        visible.extend(declaration.parameter_descriptions());
    }
    let snippet = texts.snippet.as_ref().and_then(|line| line.split_once(": "));
    visible.extend(snippet.map(|(_, text)| ("snippet".into(), text.trim_end())));
    let guidelines = texts.guidelines.iter().filter_map(|line| line.strip_prefix("- "));
    visible.extend(guidelines.map(|text| ("guideline".into(), text.trim_end())));
    visible
}
