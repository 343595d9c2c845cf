//! Hiding what would give an arm away.

use std::cmp::Reverse;

use regex::{Captures, Regex};

use crate::analysis::Arm;

/// A path into the harness's scratch folders, where each arm's files have a place of their own.
const SCRATCH_PATH: &str = r#"[^\s"'`()=:,]*/tool-ab-[^\s"'`():,\\]*"#;

/// Masks every arm's name in every transcript: masking only a run's own would mark it out.
pub(super) struct Mask {
    scratch_path: Regex,
    names: Regex,
    /// Names that are also a tool or a word such as `a`. They are masked only inside paths.
    everyday: Vec<String>,
}

impl Mask {
    pub(super) fn new(arms: &[Arm]) -> Result<Self, regex::Error> {
        let mut names: Vec<_> = arms.iter().map(|arm| arm.name.as_str()).collect();
        names.sort_by_key(|name| Reverse(name.len()));
        let is_tool = |name: &str| {
            arms.iter()
                .filter_map(|arm| arm.tools.as_ref())
                .flatten()
                .any(|tool| tool.eq_ignore_ascii_case(name))
        };
        let everyday = names.iter().filter(|name| name.len() <= 2 || is_tool(name));
        Ok(Self {
            scratch_path: Regex::new(SCRATCH_PATH)?,
            everyday: everyday.map(|name| (*name).to_owned()).collect(),
            names: Regex::new(&names.into_iter().map(regex::escape).collect::<Vec<_>>().join("|"))?,
        })
    }

    /// `text` from a run whose workspace was `cwd`.
    pub(super) fn apply(&self, text: &str, cwd: &str) -> String {
        let text = if cwd.len() > 1 { text.replace(cwd, "/workspace") } else { text.to_owned() };
        let text = self.scratch_path.replace_all(&text, "[path]");
        let masked = self.names.replace_all(&text, |found: &Captures<'_>| {
            let found = found.get_match();
            let (before, name, after) =
                (&text[..found.start()], found.as_str(), &text[found.end()..]);
            let is_whole = !before.ends_with(char::is_alphanumeric)
                && !after.starts_with(char::is_alphanumeric);
            let is_folder = before.ends_with('/') && after.starts_with('/');
            let is_everyday = self.everyday.iter().any(|everyday| everyday == name);
            if is_whole && (is_folder || !is_everyday) { "[arm]" } else { name }.to_owned()
        });
        masked.into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_scratch_paths_go_and_ordinary_words_stay() {
        let arm = |name: &str| Arm {
            name: name.into(),
            tools: Some(vec!["grep".into()]),
            ..Arm::default()
        };
        let mask = Mask::new(&["stock", "stock-plus", "grep", "a"].map(arm)).unwrap();
        for (text, expected) in [
            ("read /tmp/tool-ab-x/1/ws/src/a.ts", "read /workspace/src/a.ts"),
            ("at (/tmp/tool-ab-x/arms/2/ext.ts:3)", "at ([path]:3)"),
            ("MODE=stock-plus run_stock_1 stocking", "MODE=[arm] run_[arm]_1 stocking"),
            ("grep for a word in /opt/grep/x", "grep for a word in /opt/[arm]/x"),
        ] {
            assert_eq!(mask.apply(text, "/tmp/tool-ab-x/1/ws"), expected);
        }
    }
}
