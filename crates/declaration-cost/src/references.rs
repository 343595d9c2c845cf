//! Texts of one tool that name another.

use std::collections::{BTreeSet, HashMap};

use aho_corasick::AhoCorasick;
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
}

/// Every cross-reference among `tools`, dangling ones first.
pub(crate) fn find(tools: &[Tool]) -> Vec<CrossReference> {
    let mut bearers: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, tool) in tools.iter().enumerate().filter(|(_, tool)| !tool.is_namespace) {
        for word in [own_name(&tool.name), &tool.name].into_iter().filter(|word| !word.is_empty()) {
            bearers.entry(word).or_default().push(index);
        }
    }
    let words: Vec<_> = bearers.keys().copied().collect();
    let Ok(searcher) = AhoCorasick::new(&words) else { return Vec::new() };

    let mut references = Vec::new();
    for (own, tool) in tools.iter().enumerate().filter(|(_, tool)| tool.state != State::Excluded) {
        for (place, text) in visible_texts(tool.full_texts()) {
            let mut named = BTreeSet::new();
            for hit in
                searcher.find_overlapping_iter(text).filter(|hit| is_whole_word(text, hit.range()))
            {
                let word = words[hit.pattern()];
                let bearers = bearers[word].iter().copied();
                // Of several tools with one name, a text means the one from its own server.
                let sibling = bearers.clone().find(|&other| tools[other].server == tool.server);
                let meant =
                    sibling.or_else(|| bearers.clone().find(|&other| tools[other].name == word));
                named.extend(meant.filter(|&other| other != own));
            }
            if named.is_empty() {
                continue;
            }
            let named = named.iter().map(|&other| &tools[other]);
            let excluded = named.clone().filter(|other| other.state == State::Excluded);
            let excluded_names: Vec<_> = excluded.map(|other| other.name.clone()).collect();
            references.push(CrossReference {
                tool: tool.name.clone(),
                place,
                names: named.map(|other| other.name.clone()).collect(),
                text: text.into(),
                dangling: !excluded_names.is_empty(),
                excluded_names,
            });
        }
    }
    references.sort_by_key(|reference| !reference.dangling);
    references
}

impl CrossReference {
    /// Where in the text the first name stands, an excluded one if there is one, in bytes.
    pub fn offset(&self) -> usize {
        let names = if self.dangling { &self.excluded_names } else { &self.names };
        let words = names.iter().flat_map(|name| [own_name(name), name]);
        let hits = words.flat_map(|word| self.text.match_indices(word));
        let whole =
            hits.filter(|(start, word)| is_whole_word(&self.text, *start..start + word.len()));
        whole.map(|(start, _)| start).min().unwrap_or(0)
    }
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

fn is_whole_word(text: &str, span: std::ops::Range<usize>) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    !text[..span.start].ends_with(in_word) && !text[span.end..].starts_with(in_word)
}
