//! Cost beside use.

use std::cmp::Reverse;

use bill::Usd;
use declaration_cost::{Entry, Ledger};
use session_model::Tokens;

use super::some_of;
use crate::chart::{Axis, Chart, Ink, Plot, Point, Scatter, Series};
use crate::text::counted;
use crate::{Cell, Column, Document, Priority, Table, Unit};

const ROWS: usize = 15;
const CHART_POINTS: usize = 150;

/// Lays out the ledger, to [append](Document::append) to a report. An empty ledger adds nothing.
/// With `whole`, long lists are not cut short.
pub fn ledger(ledger: &Ledger, whole: bool) -> Document {
    let mut document = Document::new("Cost against use");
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

    document.heading("Cost against use").paragraph(coverage(ledger)).chart(chart(ledger, layout));
    document.table(layout.table("tool", used));
    document.subheading("By MCP server").table(layout.table("server", &ledger.servers));
    document.subheading("Declared and never called").table(layout.idle_table(&idle));
    if !deferred.is_empty() {
        document.note(format!(
            "Never loaded: {}, whose names cost {} tokens in all.",
            counted(deferred.len(), "deferred tool"),
            Cell::Tokens(deferred.iter().map(|entry| entry.deferred_tokens).sum()),
        ));
    }
    document
}

/// Every tool of the ledger in one table, for CSV and TSV.
pub fn ledger_table(ledger: &Ledger) -> Table {
    Layout { several_hosts: true, rows: usize::MAX }.table("tool", &ledger.tools)
}

fn idle_tools(ledger: &Ledger, idle: &[&Entry], layout: Layout) -> String {
    let wasted: Tokens = idle.iter().map(|entry| entry.declaration_tokens).sum();
    let input: Option<Tokens> = ledger.coverage.iter().map(|covered| covered.input_tokens).sum();
    let share = input.and_then(|input| wasted.share_of(input)).filter(|&share| share <= 1.0);
    let requests: u64 = ledger.coverage.iter().map(|covered| covered.requests).sum();
    let share =
        share.map(|share| format!(", {} of the input", Cell::Share(share))).unwrap_or_default();
    let basis = if idle.iter().any(|entry| entry.assumed) { "assumed" } else { "recorded" };
    let usd: Option<Usd> =
        idle.iter().filter_map(|entry| entry.declaration_usd).reduce(|a, b| a + b);
    let usd = usd.map(|usd| format!("{} and ", Cell::from(usd))).unwrap_or_default();
    format!(
        "Over {} with {} tools, {} never called, costing about {usd}{} tokens{share}: {}.",
        counted(requests, "request"),
        basis,
        counted(idle.len(), "tool") + if idle.len() == 1 { " was" } else { " were" },
        Cell::Tokens(wasted),
        some_of(idle.iter().map(|entry| layout.label(entry))),
    )
}

fn add_idle_servers(document: &mut Document, ledger: &Ledger, layout: Layout) {
    let servers: Vec<_> = ledger.servers.iter().filter(|server| server.is_never_called()).collect();
    if !servers.is_empty() {
        document.finding(format!(
            "No tool of the MCP {} {} was ever called.",
            if servers.len() == 1 { "server" } else { "servers" },
            some_of(servers.iter().map(|server| layout.label(server))),
        ));
    }
}

fn coverage(ledger: &Ledger) -> String {
    let requests: u64 = ledger.coverage.iter().map(|covered| covered.requests).sum();
    let assumed: u64 = ledger.coverage.iter().map(|covered| covered.assumed_requests).sum();
    let recorded =
        format!("{} whose logs record their tools", counted(requests - assumed, "request"));
    let guessed = format!("{} assumed to declare the measured tools", counted(assumed, "request"));
    let basis = match assumed {
        0 => recorded,
        _ if assumed == requests => guessed,
        _ => format!("{recorded}, and {guessed}"),
    };
    format!(
        "Over {basis}. Shares are of the input tokens that the provider counted, cached ones included."
    )
}

fn chart(ledger: &Ledger, layout: Layout) -> Chart {
    let mut declared: Vec<_> =
        ledger.tools.iter().filter(|entry| entry.declared_requests > 0).collect();
    declared.sort_by_key(|entry| Reverse(entry.declaration_tokens));
    let points = declared.iter().take(CHART_POINTS).map(|entry| Point {
        label: layout.label(entry),
        x: (entry.calls + entry.nested_calls) as f64,
        y: entry.declaration_tokens.0 as f64,
        series: entry.is_never_called().into(),
    });
    let scatter = Scatter {
        x: Axis { title: "calls".into(), unit: Unit::Count, log: true },
        y: Axis {
            title: "declaration tokens, over all requests".into(),
            unit: Unit::Tokens,
            log: true,
        },
        series: vec![Series::new("called", Ink::Blue), Series::new("never called", Ink::Red)],
        points: points.collect(),
    };
    let caption = "Each point is a tool. One toward the upper left costs much and is used little.";
    Chart::new(
        "cost-against-use",
        "What each tool's declaration cost, against its use",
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
            Column::new("host").priority(if self.several_hosts {
                Priority::High
            } else {
                Priority::DataOnly
            }),
            Column::new("requests")
                .key("declared_requests")
                .define("The requests that carried its declaration."),
            Column::new("declared")
                .key("declaration_tokens")
                .essential()
                .define("The tokens of its declaration, summed over those requests."),
            Column::new("declared %")
                .key("declaration_share")
                .priority(Priority::High)
                .define("Those tokens as a share of the input tokens that this host's requests really used."),
            Column::new("cost").key("declaration_usd").priority(Priority::High).define("What its declaration cost, less any cache miss."),
        ]
    }

    fn table<'a>(self, subject: &str, entries: impl IntoIterator<Item = &'a Entry>) -> Table {
        let entries: Vec<_> = entries.into_iter().collect();
        let any_deferred = entries.iter().any(|entry| entry.deferred_requests > 0);
        let mut table = Table::new(self.columns(subject).into_iter().chain([
            Column::new("deferred")
                .key("deferred_tokens")
                .priority(if any_deferred { Priority::Normal } else { Priority::DataOnly })
                .define("The tokens of its name, summed over the requests that only named it."),
            Column::new("calls").essential().define("The calls that the model issued."),
            Column::new("results").key("result_tokens").priority(Priority::Low).define("The tokens of its results."),
            Column::new("carried")
                .key("carried_result_tokens")
                .priority(Priority::High)
                .define("Each result's tokens, once for every later request that carried it before a compaction."),
            Column::new("carried %").key("carried_share").define("The same share for its carried results."),
            Column::new("assumed").priority(Priority::DataOnly),
        ]));
        for entry in entries {
            table.row(cells(entry).into_iter().chain([
                entry.deferred_tokens.into(),
                entry.calls.into(),
                entry.result_tokens.into(),
                entry.carried_result_tokens.into(),
                entry.carried_share.map(Cell::Share).into(),
                Cell::text(entry.assumed),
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
