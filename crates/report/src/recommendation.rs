//! What a report recommends, and where its reader finds the evidence.

use crate::Cell;

/// Where the rows behind a statement are: a command gives them in a terminal, and a link on a page.
///
/// ```
/// use report::{Document, Evidence, render};
///
/// let evidence = Evidence::new("--list errors", "Errors").rows(["grep"]);
/// let mut document = Document::new("Tool use");
/// document.finding(evidence.after("grep fails most.")).heading("Errors").paragraph("…");
///
/// assert!(render::markdown(&document).contains("grep fails most. See `--list errors`."));
/// assert!(render::html(&document).contains(r##"href="#errors""##));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    pub(crate) command: String,
    pub(crate) section: String,
    pub(crate) cells: Vec<String>,
}

impl Evidence {
    /// What `command`, or a few flags, would list, and a page has under the heading `section`.
    /// A page without that section gives the command too.
    pub fn new(command: impl Into<String>, section: impl Into<String>) -> Self {
        Self { command: command.into(), section: section.into(), cells: Vec::new() }
    }

    /// Makes the link pick out those of the section's rows in which the most cells read exactly as
    /// one of `cells`. So `[host, tool]` picks one row, and several tools pick a row each.
    #[must_use]
    pub fn rows(self, cells: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { cells: cells.into_iter().map(Into::into).collect(), ..self }
    }

    /// `text`, followed by the way to this evidence.
    pub fn after(self, text: impl Into<String>) -> Statement {
        Statement { text: text.into(), evidence: Some(self) }
    }
}

/// The sentences of a finding or a note. Any string is one, and [`Evidence::after`] makes one that
/// says where to look. A page sets what stands between backticks as code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub(crate) text: String,
    pub(crate) evidence: Option<Evidence>,
}

impl<T: Into<String>> From<T> for Statement {
    fn from(text: T) -> Self {
        Self { text: text.into(), evidence: None }
    }
}

/// One thing to change. A document numbers its recommendations in the order added.
///
/// ```
/// use report::{Cell, Document, Evidence, Recommendation, render};
///
/// let advice = Recommendation::new(Cell::Money(41.2), "The cache expired 31 times.", "Compact first.")
///     .share(0.15)
///     .evidence(Evidence::new("--list misses", "Cache misses"));
/// let markdown = render::markdown(Document::new("Bill").recommendation(advice));
///
/// assert!(markdown.contains("1. **$41.20, 15%** The cache expired 31 times."));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Recommendation {
    pub(crate) stake: String,
    pub(crate) share: Option<f64>,
    pub(crate) summary: String,
    pub(crate) remedy: Statement,
}

impl Recommendation {
    /// What is at `stake`, in a few characters; what was measured; and what to do about it. An
    /// empty `remedy` is left out.
    pub fn new(
        stake: impl std::fmt::Display,
        summary: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        let (stake, remedy) = (stake.to_string(), Statement::from(remedy));
        Self { stake, share: None, summary: summary.into(), remedy }
    }

    /// Sets the stake's share of the whole, as a fraction of one.
    #[must_use]
    pub fn share(self, share: f64) -> Self {
        Self { share: Some(share), ..self }
    }

    /// Says where the rows behind it are.
    #[must_use]
    pub fn evidence(self, evidence: Evidence) -> Self {
        Self { remedy: evidence.after(self.remedy.text), ..self }
    }

    /// Whether there is anything to say after the summary.
    pub(crate) fn has_remedy(&self) -> bool {
        !self.remedy.text.is_empty() || self.remedy.evidence.is_some()
    }

    /// The stake and its share: `$41.20, 15%`.
    pub(crate) fn headline(&self) -> String {
        match self.share {
            Some(share) => format!("{}, {}", self.stake, Cell::Share(share)),
            None => self.stake.clone(),
        }
    }
}
