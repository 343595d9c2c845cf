//! What the plain and the grouped report show, and in what order.

use std::cmp::Reverse;

use ::bill::Bill;
use confusion::Summary;
use session_model::{Grouping, Intake, Tokens};

use super::advice::Advised;
use super::groups::{self, Group};
use super::page::Page;
use super::{Detail, Sessions, bill, charts, sections, spending, tables};
use crate::chart::Chart;
use crate::text::{counted, listed};
use crate::{Cell, Document, Table};

/// With more groups than this, a terminal leaves out the tools of each.
const GROUPS_DETAILED: usize = 8;
/// On a page, this many groups open to show their tools.
const GROUPS_OPENING: usize = 50;
const PERCENTILES: [&str; 3] = ["p50", "p90", "p99"];

/// A table of tools, as a page should have it.
fn of_tools(mut table: Table) -> Table {
    table.lead_with(["tool", "usd", "usd_share"]).spell_out("results", "all results");
    table.spell_out("rate", "fault rate");
    for percentile in PERCENTILES {
        table.spell_out(percentile, &format!("result size, {percentile}"));
    }
    table
}

pub(super) struct Layout<'a> {
    intake: &'a Intake,
    summary: &'a Summary,
    bill: &'a Bill,
    detail: Detail,
}

impl<'a> Layout<'a> {
    pub(super) fn new(sessions: &'a Sessions, bill: &'a Bill, detail: Detail) -> Self {
        Self { intake: &sessions.intake, summary: &sessions.summary, bill, detail }
    }

    pub(super) fn plain(
        &self,
        advice: Option<&Advised>,
        page: Option<&Page>,
        curve: Option<&Chart>,
    ) -> Document {
        let Self { summary, bill, detail, .. } = *self;
        let mut document = Document::new("Where the money went");
        let dates = page.and_then(|page| page.dates.as_ref()).map(|dates| format!(", {dates}"));
        document.subtitle(self.coverage() + &dates.unwrap_or_default());
        document.finding(bill::in_a_line(bill));
        advice.into_iter().for_each(|advice| advice.add_to(&mut document, bill));
        self.warn(&mut document);

        self.section(&mut document, sections::PARTS);
        match page {
            Some(page) => self.add_pictures(&mut document, page),
            None => _ = document.table(bill::parts(bill, detail)),
        }
        self.section(&mut document, sections::TOOLS).main_table(self.tools(summary, bill));
        self.section(&mut document, sections::COMMANDS)
            .table(self.capped(bill::commands(bill), [4, 25]));
        let inside =
            |cause| page.and_then(|page| page.misses.get(&cause).cloned()).unwrap_or_default();
        self.section(&mut document, sections::MISSES)
            .table(self.capped(bill::misses(bill, inside), [3, usize::MAX]));
        if let Some(curve) = curve {
            self.section(&mut document, "Context").chart(curve.clone());
        }
        if detail == Detail::Full {
            if let Some(page) = page {
                document.heading(sections::ERRORS).append(page.errors.clone());
                page.files
                    .iter()
                    .for_each(|files| _ = document.heading("Files").table(files.clone()));
            }
            self.add_tool_use(&mut document, page);
        }
        self.close(document)
    }

    fn add_pictures(&self, document: &mut Document, page: &Page) {
        let mut parts = Document::default();
        parts.table(bill::parts(self.bill, self.detail));
        document.tree(page.picture.clone()).chart(page.spending.clone());
        document.fold("Every part", "as a table, with its tokens", parts);
        document.heading(sections::SESSIONS).append(page.sessions.clone());
    }

    fn add_tool_use(&self, document: &mut Document, page: Option<&Page>) {
        let summary = self.summary;
        document.heading(sections::SIZES).chart(charts::sizes(summary));
        document
            .heading(sections::TOOL_USE)
            .table(self.capped(of_tools(tables::signals(summary)), [0, 25]));
        self.note_counts(document);
        let [mut outcomes, mut touches, mut tokens] = <[Document; 3]>::default();
        outcomes.chart(charts::outcomes(summary));
        page.into_iter().for_each(|page| _ = outcomes.chart(page.confusion.clone()));
        let mut counts = tables::touches(&summary.first_touch);
        for percentile in PERCENTILES {
            counts.spell_out(percentile, &format!("calls before, {percentile}"));
        }
        touches.table(counts);
        self.note_tokens(tokens.table(tables::tokens(summary)));
        document
            .fold("Outcomes", "by tool, and over time", outcomes)
            .fold(
                "Calls before the first touch",
                "how soon the model finds the file to edit",
                touches,
            )
            .fold("Tokens", "input, cache and output", tokens);
    }

    pub(super) fn grouped(&self, kind: &str, by: &Grouping, groups: &[Group]) -> Document {
        let mut document = Document::new(format!("Where the money went, by {kind}"));
        document.subtitle(self.coverage()).data_table(tables::tools_by_group(kind, groups));
        if let Some(finding) = groups::finding(self.bill, kind, by, groups) {
            document.finding(finding);
        }
        self.warn(&mut document);
        let groups = groups::in_order(groups, by);
        document
            .heading(format!("By {kind}"))
            .off_page(self.groups_as_text(kind, by, &groups))
            .page_only(self.groups_on_page(kind, by, groups));
        if by.is_of_calls() {
            document.note(format!("A {kind}'s cost is that of its calls' arguments and results."));
        }
        if self.detail == Detail::Full {
            self.note_counts(&mut document);
        }
        self.close(document)
    }

    fn groups_as_text(&self, kind: &str, by: &Grouping, groups: &[&Group]) -> Document {
        let mut part = Document::default();
        let table = groups::table(kind, by, groups, self.detail, |_| Document::default());
        part.table(self.capped(table, [30, 200]));
        if by.is_of_calls() {
            return part;
        }
        if groups.len() > GROUPS_DETAILED {
            part.note(format!("CSV and JSON have each {kind}'s tools."));
            return part;
        }
        for group in groups {
            let name = group.name.clone().unwrap_or_else(|| group.label(kind, by));
            part.heading(name).table(self.tools(&group.summary, &group.bill));
        }
        part
    }

    fn groups_on_page(&self, kind: &str, by: &Grouping, mut groups: Vec<&Group>) -> Document {
        let mut part = Document::default();
        part.chart(spending::by_part(self.bill, kind, by, &groups));
        if by.is_in_time() {
            part.chart(charts::trend(by, groups.iter().map(|it| (&it.name, &it.summary))));
            // The page folds the last rows away, so the latest come first.
            groups.sort_by_key(|group| Reverse(&group.name));
        }
        let inside = |at: usize| {
            let mut tools = Document::default();
            if at < GROUPS_OPENING && !by.is_of_calls() {
                tools.table(self.tools(&groups[at].summary, &groups[at].bill));
            }
            tools
        };
        part.table(groups::table(kind, by, &groups, self.detail, inside));
        part
    }

    /// A `list`, which now says what it was drawn from.
    pub(super) fn covering(&self, mut list: Document) -> Document {
        let how_many = list.subtitle.take().unwrap_or_default();
        list.subtitle(format!("{how_many}. Drawn from {}.", self.coverage()));
        list
    }

    fn coverage(&self) -> String {
        let Self { intake, summary, bill, .. } = *self;
        let mut hosts: Vec<_> = summary.tools.iter().map(|tool| tool.host).collect();
        hosts.sort();
        hosts.dedup();
        let from =
            if hosts.is_empty() { String::new() } else { format!(" from {}", listed(hosts)) };
        format!(
            "{} and {} in {} ({}){from}",
            counted(bill.requests, "request"),
            counted(summary.calls, "call"),
            counted(intake.files, "log"),
            Cell::Bytes(intake.size),
        )
    }

    fn warn(&self, document: &mut Document) {
        bill::warn(self.bill, document);
        crate::intake::warn(self.intake, document);
    }

    /// On one screen, each table's first column is heading enough.
    fn section<'d>(&self, document: &'d mut Document, heading: &str) -> &'d mut Document {
        if self.detail == Detail::Full { document.heading(heading) } else { document }
    }

    fn tools(&self, summary: &Summary, bill: &Bill) -> Table {
        self.capped(of_tools(tables::tools(summary, bill)), [6, 25])
    }

    fn capped(&self, mut table: Table, [brief, full]: [usize; 2]) -> Table {
        table.cap(if self.detail == Detail::Full { full } else { brief });
        table
    }

    fn close(&self, mut document: Document) -> Document {
        let more = (self.detail == Detail::Brief).then(|| "-v shows more.".to_owned());
        let notes: Vec<_> = bill::basis(self.bill).into_iter().chain(more).collect();
        if !notes.is_empty() {
            document.note(notes.join(" "));
        }
        document
    }

    fn note_counts(&self, document: &mut Document) {
        let summary = self.summary;
        if summary.unscored_calls > 0 {
            document.note(format!(
            "The logs do not record which tools were active for {} of calls. There, wrong-tool picks \
             are inferred, from tools seen to run earlier in the conversation.",
            Cell::share(summary.unscored_calls, summary.calls),
        ));
        }
        if summary.tools.iter().any(|tool| !tool.nested_calls_complete) {
            document.note(
            "The logs do not show every call that scripts made, so there may be more nested calls.",
        );
        }
        if summary.copied_calls > 0 {
            let copies = counted(summary.copied_calls, "copied call");
            document.note(format!("Left out: {copies} in forks, resumed sessions and echoes."));
        }
    }

    fn note_tokens(&self, document: &mut Document) {
        let summary = self.summary;
        if summary.unmetered_responses > 0 {
            let responses = counted(summary.unmetered_responses, "response");
            document.note(format!(
                "The logs lack a full count for {responses}, so these are lower bounds."
            ));
        }
        if summary.tokens_from_totals > Tokens::ZERO {
            document.note(format!(
            "{} of these are known only from the hosts' own totals, which count requests that the \
             logs do not show.",
            Cell::from(summary.tokens_from_totals),
        ));
        }
    }
}
