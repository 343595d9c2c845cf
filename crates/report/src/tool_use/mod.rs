//! What the sessions cost, and how each tool was used: the report of `tool-cost` on logs.

mod advice;
mod bill;
mod calendar;
mod charts;
mod clusters;
mod curve;
mod groups;
mod layout;
mod list;
mod misses;
mod page;
mod page_tables;
mod palette;
mod picture;
mod sections;
mod sessions;
mod spending;
mod tables;

use ::advice::Advice;
use ::bill::{Bill, Billing};
use confusion::{Excerpt, Signal, Summary, ToolUse};
use declaration_cost::Ledger;
use jiff::tz::TimeZone;
use serde::Serialize;
use session_model::{Grouping, Intake};

use self::advice::Advised;
use self::curve::Curve;
use self::groups::Group;
use self::list::Listing;
use self::misses::ListedMiss;
use self::page::Page;
use crate::Document;
use crate::chart::Chart;

/// What a [`Breakdown`] holds beside the totals.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum View<'a> {
    /// The totals alone and, for a single session, how its context grew.
    Plain,
    /// The totals, and all that their page opens to: sessions, trends and clusters of errors.
    Page {
        /// The zone of its times and weeks.
        zone: TimeZone,
        /// What an [`Excerpts`](confusion::Excerpts) fold kept. If this is empty, nothing is quoted.
        excerpts: &'a [Vec<Excerpt>],
    },
    /// The figures of each group.
    Grouped(Grouping),
    /// The calls behind a figure.
    Calls {
        /// Which calls.
        list: CallList,
        /// The most to list.
        limit: usize,
        /// What an [`Excerpts`](confusion::Excerpts) fold kept, to quote from. It may be empty.
        excerpts: &'a [Vec<Excerpt>],
    },
    /// The dearest cache misses.
    Misses {
        /// The most to list.
        limit: usize,
    },
}

/// Which calls to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallList {
    /// Those that show a signal.
    Showing(Signal),
    /// All that the model issued, the dearest first.
    Dearest,
}

/// How much of a report people are shown. CSV and JSON always have all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// About one screen.
    Brief,
    /// Every table and chart.
    Full,
}

/// The bill and the use of each tool, ready to serialize or to lay out.
#[derive(Debug, Serialize)]
pub struct Breakdown {
    #[serde(flatten)]
    advice: Option<Advised>,
    sessions: Sessions,
    bill: Bill,
    #[serde(flatten)]
    more: More,
}

#[derive(Debug, Serialize)]
struct Sessions {
    #[serde(flatten)]
    intake: Intake,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum More {
    Plain {
        #[serde(skip)]
        page: Option<Box<Page>>,
        #[serde(skip)]
        curve: Option<Box<Chart>>,
    },
    Grouped {
        by: &'static str,
        /// The grouping whose layout it has.
        #[serde(skip)]
        layout: Grouping,
        groups: Vec<Group>,
    },
    Calls {
        #[serde(skip)]
        which: CallList,
        found: usize,
        #[serde(flatten)]
        list: Listing,
    },
    Misses {
        found: usize,
        list: Vec<ListedMiss>,
    },
}

impl Breakdown {
    /// Draws the figures from the scores and the billing of one history. With its `ledger`, they
    /// open with the leading findings of the [`Advice`].
    pub fn new(
        calls: &ToolUse<'_>,
        billing: &Billing<'_>,
        ledger: Option<&Ledger>,
        view: &View<'_>,
    ) -> Self {
        let sessions = || Sessions { intake: calls.history().intake(), summary: calls.summary() };
        let (sessions, (advice, bill, more)) = rayon::join(sessions, || {
            let (advice, bill) = match ledger {
                Some(ledger) => Advised::split(Advice::new(calls, billing, ledger)),
                None => (None, billing.bill()),
            };
            let more = More::new(calls, billing, &bill, view);
            (advice, bill, more)
        });
        Self { advice, sessions, bill, more }
    }

    /// Gives every finding of the advice, and not just the leading ones.
    pub fn show_all_advice(&mut self) {
        self.advice.iter_mut().for_each(Advised::show_all);
    }

    /// The same, with a group for each of `arms`, whose logs were read apart.
    #[must_use]
    pub fn by_arm(self, arms: Vec<(String, Self)>) -> Self {
        let group = |(name, arm): (String, Self)| Group {
            name: Some(name),
            summary: arm.sessions.summary,
            bill: arm.bill,
        };
        let groups = arms.into_iter().map(group).collect();
        Self { more: More::Grouped { by: "arm", layout: Grouping::Model, groups }, ..self }
    }

    /// The findings, then the tables and charts.
    pub fn document(&self, detail: Detail) -> Document {
        let layout = layout::Layout::new(&self.sessions, &self.bill, detail);
        match &self.more {
            More::Plain { page, curve } => {
                layout.plain(self.advice.as_ref(), page.as_deref(), curve.as_deref())
            }
            More::Grouped { by, layout: like, groups } => layout.grouped(by, like, groups),
            More::Calls { which, found, list } => {
                let lines = list::document(&self.sessions.summary, *which, *found, list);
                layout.covering(lines.with_page(page_tables::list(list)))
            }
            More::Misses { found, list } => {
                layout.covering(misses::document(&self.bill, *found, list))
            }
        }
    }
}

impl More {
    fn new(calls: &ToolUse<'_>, billing: &Billing<'_>, bill: &Bill, view: &View<'_>) -> Self {
        let curve = || Box::new(Curve::new(billing.curve().iter()).chart(Vec::new()));
        match view {
            View::Plain => {
                Self::Plain { page: None, curve: billing.history().is_one_session().then(curve) }
            }
            View::Page { zone, excerpts } => {
                let page = Page::new(calls, billing, bill, zone, excerpts);
                Self::Plain { page: Some(Box::new(page)), curve: None }
            }
            View::Grouped(by) => Self::Grouped {
                by: by.id(),
                layout: by.clone(),
                groups: groups::of(calls, billing, by),
            },
            &View::Calls { list: which, limit, excerpts } => {
                let (found, list) = list::of(calls, &billing.charges(), which, limit, excerpts);
                Self::Calls { which, found, list }
            }
            &View::Misses { limit } => {
                let (found, list) = misses::of(&billing.charges(), limit);
                Self::Misses { found, list }
            }
        }
    }
}

/// A tool's name, with its host where the report has several.
fn label(summary: &Summary, tool: &confusion::ToolRow) -> String {
    if has_several_hosts(summary) {
        format!("{} ({})", tool.name, tool.host)
    } else {
        tool.name.clone()
    }
}

fn has_several_hosts(summary: &Summary) -> bool {
    summary.tools.windows(2).any(|pair| pair[0].host != pair[1].host)
}

/// Errors where the tool or its use was at fault.
fn failures(tool: &confusion::ToolRow) -> u64 {
    tool.faults.unwrap_or(0)
}
