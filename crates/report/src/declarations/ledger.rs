//! Cost beside use.

use std::cmp::Reverse;

use bill::Usd;
use declaration_cost::{Entry, Ledger};
use session_model::Tokens;

use super::{by_number, tokens};
use crate::chart::{Axis, Chart, Ink, Plot, Point, Scatter, Series};
use crate::document::LEDGER;
use crate::text::{counted, first_few};
use crate::{Cell, Column, Document, Priority, Table, Unit};

const ROWS: usize = 15;
const CHART_POINTS: usize = 150;

/// Lays out the ledger, to [append](Document::append) to a report. An empty ledger adds nothing.
/// With `whole`, long lists are not cut short.
pub fn ledger(ledger: &Ledger, whole: bool) -> Document {
    let mut document = Document::new(LEDGER);
    if ledger.tools.is_empty() {
        return document;
    }
    let layout = Layout {
        several_hosts: ledger.coverage.len() > 1,
        rows: if whole { usize::MAX } else { ROWS },
    };
    let (mut idle, used): (Vec<_>, Vec<_>) =
        ledger.tools.iter().partition(|entry| entry.is_never_called());
    let deferred: Vec<_> = idle.extract_if(.., |entry| entry.declared_requests == 0).collect();
    idle.sort_by_key(|entry| Reverse(entry.declaration_tokens));
    if !idle.is_empty() {
        document.finding(idle_tools(ledger, &idle, layout));
    }
    add_idle_servers(&mut document, ledger, layout);

    document.heading(LEDGER).paragraph(coverage(ledger)).chart(chart(ledger, layout));
    document.table(layout.table("tool", used));
    document.subheading("By MCP server").table(layout.table("server", &ledger.servers));
    document.subheading("Sent to the model and never called").table(layout.idle_table(&idle));
    if !deferred.is_empty() {
        document.note(format!(
            "The model never asked for {}. Listing {} took {} in all.",
            counted(deferred.len(), "deferred tool"),
            by_number(deferred.len(), "its name", "their names"),
            tokens(deferred.iter().map(|entry| entry.deferred_tokens).sum()),
        ));
    }
    document
}

/// Makes the report of a measurement and of the logs that it was joined to a report on the ledger:
/// it gets that title, and CSV and TSV get every tool of the ledger.
pub fn join_ledger(document: &mut Document, ledger: &Ledger) {
    document.title = LEDGER.into();
    let layout = Layout { several_hosts: true, rows: usize::MAX };
    document.data_table(layout.table("tool", &ledger.tools));
}

/// What some tools' declarations took together.
fn sum(entries: &[&Entry]) -> (Tokens, Option<Usd>) {
    let usd = entries.iter().filter_map(|entry| entry.declaration_usd).reduce(|a, b| a + b);
    (entries.iter().map(|entry| entry.declaration_tokens).sum(), usd)
}

fn idle_tools(ledger: &Ledger, idle: &[&Entry], layout: Layout) -> String {
    let (wasted, usd) = sum(idle);
    let input: Option<Tokens> = ledger.coverage.iter().map(|covered| covered.input_tokens).sum();
    let share = input.and_then(|input| wasted.share_of(input)).filter(|&share| share <= 1.0);
    let requests: u64 = ledger.coverage.iter().map(|covered| covered.requests).sum();
    let sentences = [
        Some(format!(
            "{} never called: {}.",
            counted(idle.len(), "tool") + by_number(idle.len(), " was", " were"),
            first_few(idle.iter().map(|entry| layout.label(entry))),
        )),
        Some(format!(
            "Sending {} to the model took {} over {}.",
            by_number(idle.len(), "it", "them"),
            tokens(wasted),
            counted(requests, "request"),
        )),
        share.map(|share| format!("That is {} of those requests' input.", Cell::Share(share))),
        usd.map(|usd| format!("It cost about {}.", Cell::from(usd))),
        idle.iter().any(|entry| entry.assumed).then(|| {
            "This assumes that the measured tools were sent, which the logs do not record.".into()
        }),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}

fn add_idle_servers(document: &mut Document, ledger: &Ledger, layout: Layout) {
    let servers: Vec<_> = ledger.servers.iter().filter(|server| server.is_never_called()).collect();
    if !servers.is_empty() {
        document.finding(format!(
            "No tool of the MCP {} {} was ever called.",
            by_number(servers.len(), "server", "servers"),
            first_few(servers.iter().map(|server| layout.label(server))),
        ));
    }
}

fn coverage(ledger: &Ledger) -> String {
    let requests: u64 = ledger.coverage.iter().map(|covered| covered.requests).sum();
    let assumed: u64 = ledger.coverage.iter().map(|covered| covered.assumed_requests).sum();
    let recorded = (assumed < requests).then(|| {
        format!(
            "The logs record which tools were sent with {}.",
            counted(requests - assumed, "request")
        )
    });
    let guessed = (assumed > 0).then(|| {
        format!(
            "The measured tools are assumed for {} whose logs do not record any.",
            counted(assumed, "request")
        )
    });
    let shares = "Shares are of all input tokens, cached ones included.".to_owned();
    Vec::from_iter([recorded, guessed, Some(shares)].into_iter().flatten()).join(" ")
}

fn chart(ledger: &Ledger, layout: Layout) -> Chart {
    let mut declared: Vec<_> =
        ledger.tools.iter().filter(|entry| entry.declared_requests > 0).collect();
    declared.sort_by_key(|entry| Reverse(entry.declaration_tokens));
    let points = declared.iter().take(CHART_POINTS).map(|entry| Point {
        label: layout.label(entry),
        x: entry.calls as f64,
        y: entry.declaration_tokens.0 as f64,
        series: match entry.calls {
            _ if entry.is_never_called() => 1,
            0 => 2,
            _ => 0,
        },
    });
    let scatter = Scatter {
        x: Axis { title: "calls by the model".into(), unit: Unit::Count, log: true },
        y: Axis {
            title: "tokens spent on sending it, over all requests".into(),
            unit: Unit::Tokens,
            log: true,
        },
        series: vec![
            Series::new("called", Ink::Blue),
            Series::new("never called", Ink::Red),
            Series::new("called only by scripts or in other logs", Ink::Grey),
        ],
        points: points.collect(),
    };
    let caption = "Each point is a tool. One toward the upper left costs much and is used little.";
    Chart::new(
        "cost-against-use",
        "The cost of sending each tool, against its use",
        caption,
        Plot::Scatter(scatter),
    )
}

#[derive(Clone, Copy)]
struct Layout {
    several_hosts: bool,
    rows: usize,
}

impl Layout {
    fn label(self, entry: &Entry) -> String {
        if self.several_hosts {
            format!("{} ({})", entry.name, entry.host)
        } else {
            entry.name.clone()
        }
    }

    /// The columns that every table starts with.
    fn columns(self, subject: &str) -> [Column; 6] {
        [
            Column::new(subject).essential(),
            Column::new("host").priority(Priority::High.only_if(self.several_hosts)),
            Column::new("requests")
                .key("declared_requests")
                .define("The requests that were sent its full declaration."),
            Column::new("declaration tokens")
                .key("declaration_tokens")
                .essential()
                .define("The tokens of its declaration, once for each request that was sent it."),
            Column::new("declaration share")
                .key("declaration_share")
                .priority(Priority::High)
                .define("Its declaration's part of all the input tokens of this host's requests."),
            Column::new("declaration cost").key("declaration_usd").priority(Priority::High).define(
                "What sending its declaration or its name cost. Cache misses are not included.",
            ),
        ]
    }

    fn table<'a>(self, subject: &str, entries: impl IntoIterator<Item = &'a Entry>) -> Table {
        let entries: Vec<_> = entries.into_iter().collect();
        let any_deferred = entries.iter().any(|entry| entry.deferred_tokens > Tokens::ZERO);
        let any_nested = entries.iter().any(|entry| entry.nested_calls > 0);
        let mut table = Table::new(self.columns(subject).into_iter().chain([
            Column::new("listing tokens")
                .key("deferred_tokens")
                .priority(Priority::Normal.only_if(any_deferred))
                .define("The tokens of its name, once for each request that was sent only its name. For a server, its instructions count too."),
            Column::new("calls").essential().define("The calls that the model made itself."),
            Column::new("result tokens").key("result_tokens").priority(Priority::Low).define("The tokens that its calls returned."),
            Column::new("resent tokens")
                .key("carried_result_tokens")
                .priority(Priority::High)
                .define("A result is sent again with every later request, until a compaction. This counts its tokens each time."),
            Column::new("resent share").key("carried_share").define("Its results' part of all the input tokens of this host's requests."),
            Column::new("assumed").priority(Priority::DataOnly),
            Column::new("calls by scripts")
                .key("nested_calls")
                .priority(Priority::High.only_if(any_nested))
                .define("The calls that the model's scripts made. Their results go to the script, not to the model."),
        ]));
        for entry in entries {
            table.row(cells(entry).into_iter().chain([
                entry.deferred_tokens.into(),
                entry.calls.into(),
                entry.result_tokens.into(),
                entry.carried_result_tokens.into(),
                entry.carried_share.map(Cell::Share).into(),
                Cell::text(entry.assumed),
                entry.nested_calls.into(),
            ]));
        }
        table.cap(self.rows);
        table
    }

    fn idle_table(self, entries: &[&Entry]) -> Table {
        let mut table = Table::new(self.columns("tool"));
        for entry in entries {
            table.row(cells(entry));
        }
        let (tokens, usd) = sum(entries);
        table.total([
            "total".into(),
            "".into(),
            Cell::Unknown,
            tokens.into(),
            Cell::Unknown,
            usd.into(),
        ]);
        table.cap(self.rows);
        table
    }
}

fn cells(entry: &Entry) -> [Cell; 6] {
    [
        entry.name.as_str().into(),
        entry.host.id().into(),
        entry.declared_requests.into(),
        entry.declaration_tokens.into(),
        entry.declaration_share.map(Cell::Share).into(),
        entry.declaration_usd.into(),
    ]
}
