//! What the plain and the grouped report show, and in what order.

use ::bill::Bill;
use confusion::Summary;
use session_model::{Grouping, Intake, Tokens};

use super::groups::{self, Group};
use super::{Detail, Sessions, bill, charts, findings, sections, tables};
use crate::chart::Chart;
use crate::text::{counted, listed};
use crate::{Cell, Document, Table};

/// With more groups than this, only CSV and JSON have the tools of each.
const GROUPS_DETAILED: usize = 8;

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

    pub(super) fn plain(&self, weeks: &[confusion::Group], curve: Option<&Chart>) -> Document {
        let Self { summary, bill, detail, .. } = *self;
        let mut document = self.opening();
        self.section(&mut document, sections::PARTS).table(bill::parts(bill, detail));
        self.section(&mut document, sections::TOOLS)
            .main_table(self.capped(tables::tools(summary, bill), [6, 25]));
        self.section(&mut document, sections::COMMANDS)
            .table(self.capped(bill::commands(bill), [4, 25]));
        self.section(&mut document, sections::MISSES)
            .table(self.capped(bill::misses(bill), [3, usize::MAX]));
        if let Some(curve) = curve {
            self.section(&mut document, "Context").chart(curve.clone());
        }
        if detail == Detail::Full {
            document.heading(sections::SESSIONS).heading(sections::ERRORS);
            document
                .heading(sections::TOOL_USE)
                .table(self.capped(tables::signals(summary), [0, 25]));
            self.note_counts(&mut document);
            document.chart(charts::outcomes(summary));
            document.heading(sections::SIZES).chart(charts::sizes(summary));
            document.heading("Week by week").chart(charts::trend(weeks));
            document
                .heading("Calls before the first touch")
                .table(tables::touches(&summary.first_touch));
            document.heading("Tokens").table(tables::tokens(summary));
            self.note_tokens(&mut document);
        }
        self.close(document)
    }

    pub(super) fn grouped(&self, kind: &str, by: &Grouping, groups: &[Group]) -> Document {
        let mut document = self.opening();
        document
            .heading(format!("By {kind}"))
            .table(self.capped(groups::table(kind, by, groups, self.detail), [30, 200]));
        document.data_table(tables::tools_by_group(kind, groups));
        if by.is_of_calls() {
            document.note(format!("A {kind}'s cost is that of its calls' arguments and results."));
        } else if groups.len() <= GROUPS_DETAILED {
            for Group { name, summary, bill } in groups {
                let name = name.clone().unwrap_or_else(|| format!("{kind} not logged"));
                document.heading(name).table(self.capped(tables::tools(summary, bill), [6, 25]));
            }
        } else {
            document.note(format!("CSV and JSON have each {kind}'s tools."));
        }
        if self.detail == Detail::Full {
            self.note_counts(&mut document);
        }
        self.close(document)
    }

    fn opening(&self) -> Document {
        let Self { intake, summary, bill, detail } = *self;
        let mut hosts: Vec<_> = summary.tools.iter().map(|tool| tool.host).collect();
        hosts.sort();
        hosts.dedup();
        let from =
            if hosts.is_empty() { String::new() } else { format!(" from {}", listed(hosts)) };

        let mut document = Document::new("Where the money went");
        document.subtitle(format!(
            "{} and {} in {} ({}){from}",
            counted(bill.requests, "request"),
            counted(summary.calls, "call"),
            counted(intake.files, "log"),
            Cell::Bytes(intake.size),
        ));
        for finding in bill::findings(bill).into_iter().chain(findings::of(summary, detail)) {
            document.finding(finding);
        }
        bill::warn(bill, &mut document);
        crate::intake::warn(intake, &mut document);
        document
    }

    /// On one screen, each table's first column is heading enough.
    fn section<'d>(&self, document: &'d mut Document, heading: &str) -> &'d mut Document {
        if self.detail == Detail::Full { document.heading(heading) } else { document }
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
