//! Every session, and a look into the dearest.

use std::collections::{HashMap, HashSet};

use bill::{Bill, Billing, CurvePoint, SessionOutline, Spend};
use confusion::{CallScore, Excerpt, ToolUse};
use jiff::tz::TimeZone;
use session_model::{Conversation, LocatedCall};

use super::bill::{CARRIED, share};
use super::curve::Curve;
use crate::Priority::{DataOnly, Normal};
use crate::chart::{Ink, Mark, Series};
use crate::session::{minute, project_name, short_id};
use crate::text::counted;
use crate::{Cell, Column, Document, Table};

/// This many of the dearest open.
const OPENING: usize = 50;

pub(super) struct Sessions<'a> {
    pub(super) calls: &'a ToolUse<'a>,
    pub(super) billing: &'a Billing<'a>,
    pub(super) bill: &'a Bill,
    pub(super) zone: &'a TimeZone,
    pub(super) excerpts: &'a [Vec<Excerpt>],
}

impl Sessions<'_> {
    /// The table of `sessions`. A lone one is shown open.
    pub(super) fn part(&self, sessions: &[SessionOutline<'_>]) -> Document {
        let opening = &sessions[..sessions.len().min(OPENING)];
        let logs: HashSet<_> = opening.iter().flat_map(|session| &session.logs).collect();
        let points = self.billing.curve_in(|log| logs.contains(&log));
        let by_log = points.chunk_by(|a, b| a.request.file_index == b.request.file_index);
        let by_log: HashMap<_, _> = by_log.map(|run| (run[0].request.file_index, run)).collect();
        let mut insides = opening.iter().map(|session| {
            let points = session.logs.iter().filter_map(|log| by_log.get(log)).copied().flatten();
            let is_own = |point: &&CurvePoint<'_>| {
                point.request.conversation().session == session.conversation.session
            };
            self.inside(session, &Curve::new(points.filter(is_own)))
        });

        let (mut part, mut table) = (Document::default(), Table::new(columns()));
        if let [session] = sessions {
            table.row(self.cells(session));
            part.table(table).subheading("Inside it").append(insides.next().unwrap_or_default());
            return part;
        }
        for session in sessions {
            table.row(self.cells(session)).opening_to(insides.next().unwrap_or_default());
        }
        if !sessions.is_empty() {
            let which = if sessions.len() > OPENING {
                format!("one of the {OPENING} dearest")
            } else {
                "one".into()
            };
            part.note(format!("The dearest come first. Open {which} to see how its context grew."));
        }
        part.table(table);
        part
    }

    fn cells(&self, session: &SessionOutline<'_>) -> [Cell; 9] {
        let SessionOutline { conversation, requests, unpriced_requests, .. } = *session;
        let usd = |spend: Spend| Some(spend.usd).filter(|_| unpriced_requests < requests);
        let cost = usd(session.spend).map(|usd| match unpriced_requests {
            0 => usd.into(),
            _ => Cell::Worded { text: format!("≥ {}", Cell::from(usd)), value: usd.dollars() },
        });
        [
            name(conversation),
            cost.into(),
            share(self.bill, usd(session.spend)),
            conversation.host.id().into(),
            project(conversation),
            session.span.map(|[first, _]| minute(first, self.zone)).into(),
            requests.into(),
            Some(session.peak_context).filter(|peak| peak.0 > 0).into(),
            usd(session.misses).into(),
        ]
    }

    fn inside(&self, session: &SessionOutline<'_>, curve: &Curve<'_, '_>) -> Document {
        let is_priced = session.unpriced_requests < session.requests;
        let mut table = Table::new([
            Column::new("dearest calls"),
            Column::new("cost").define(
                "Its arguments and result, over every request of this session that carried them.",
            ),
            Column::new("request")
                .define("The request that made it. A subagent's call has none on the chart."),
            Column::new("result"),
            Column::new("carried tokens").define(CARRIED),
            Column::new("call").priority(if self.excerpts.is_empty() { DataOnly } else { Normal }),
        ]);
        let mut marks = Vec::new();
        for &(call, spend) in &session.dearest_calls {
            let (step, usd) = (curve.step_of(call), is_priced.then_some(spend.usd));
            table.row([
                label(call).into(),
                usd.into(),
                step.map(|step| step + 1).into(),
                call.size().into(),
                spend.tokens.into(),
                self.calls.describe(call, CallScore::default(), self.excerpts).call.into(),
            ]);
            let cost = usd.map_or_else(
                || counted(spend.tokens.0, "token"),
                |usd| Cell::from(usd).to_string(),
            );
            marks.extend(step.map(|step| {
                let tip = format!("{} at request {} cost {cost}.", label(call), step + 1);
                (step, Mark::new(Series::new("dear call", Ink::Blue), tip))
            }));
        }
        let mut part = Document::default();
        part.chart(curve.chart(marks)).table(table);
        part
    }
}

fn columns() -> [Column; 9] {
    [
        Column::new("session").define("Enough of its id for --session."),
        Column::new("cost").define(
            "The bill of its requests and its subagents'. After ≥, some of them have no price.",
        ),
        Column::new("share"),
        Column::new("host"),
        Column::new("project").define("The name of the folder that it started in."),
        Column::new("started").define("The time of its first request in this report."),
        Column::new("requests"),
        Column::new("largest context")
            .define("The most input tokens of one request, cached or not."),
        Column::new("cache misses").define("What its cache misses cost."),
    ]
}

/// The tool, and the program that it ran.
fn label(call: LocatedCall<'_>) -> String {
    match call.command_label() {
        Some(command) => format!("{}: {command}", call.tool_name()),
        None => call.tool_name().to_owned(),
    }
}

pub(super) fn name(conversation: &Conversation) -> Cell {
    Some(short_id(&conversation.session)).filter(|id| !id.is_empty()).into()
}

pub(super) fn project(conversation: &Conversation) -> Cell {
    conversation.project.as_deref().map(project_name).into()
}
