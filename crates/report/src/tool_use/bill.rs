//! The bill's findings and tables.

use std::cmp::Reverse;

use bill::{Bill, CallFigures, MissCause, Part, PartRow, Prices, Usd};
use session_model::Tokens;

use super::Detail;
use crate::Priority::{High, Low};
use crate::text::{counted, first_few, shorten};
use crate::{Cell, Column, Document, Table, Unit};

/// On one screen, the parts after this many are summed.
const PARTS_NAMED: usize = 6;
pub(super) const NAME_WIDTH: usize = 60;

pub(super) const COST: &str =
    "Its calls' arguments and results, over every request that carried them.";
pub(super) const ROUND_TRIPS: &str = "The requests that made its calls, less any cache miss. This is a second view of the same money.";
pub(super) const CARRIED: &str =
    "The tokens of its arguments and results, once for each request that carried them.";

pub(super) fn share(bill: &Bill, usd: Option<Usd>) -> Cell {
    usd.zip(bill.usd).map(|(part, whole)| Unit::Share.cell(part.dollars() / whole.dollars())).into()
}

pub(super) fn in_a_line(bill: &Bill) -> String {
    let Some(total) = bill.usd.filter(|&total| total > Usd::ZERO) else {
        return match bill.usd {
            _ if bill.requests == 0 => "No request is in these logs, or passes the filters.",
            Some(_) => "The bill is $0.",
            None => "The bill is unknown.",
        }
        .into();
    };
    let at_least = if bill.unpriced_requests > 0 { "at least " } else { "" };
    let share_of = |parts: &[Part]| share(bill, parts.iter().map(|&it| bill.part(it)).sum());
    format!(
        "The bill is {at_least}{}. Tool calls are {} of it, and cache misses {}.",
        Cell::from(total),
        share_of(&[Part::Arguments, Part::Results]),
        share_of(&[Part::CacheMisses]),
    )
}

/// Warns of the requests whose dollars are not in the bill.
pub(super) fn warn(bill: &Bill, document: &mut Document) {
    let models = &bill.unpriced_models;
    let requests = counted(bill.unpriced_requests, "request");
    if !models.is_empty() {
        let models = first_few(models.iter().map(|model| shorten(model, NAME_WIDTH)));
        document.warning(format!(
            "No price is known for {models}. The cost of {requests} is left out; see --prices."
        ));
    } else if bill.unpriced_requests > 0 {
        document
            .warning(format!("The logs count no tokens for {requests}, whose cost is unknown."));
    }
}

/// What the dollars rest on.
pub(super) fn basis(bill: &Bill) -> Option<String> {
    bill.usd.filter(|&total| total > Usd::ZERO)?;
    let mut text = format!(
        "Dollars are list prices, which a subscription does not pay. The built-in prices are of {}.",
        Prices::TABLE_DATE,
    );
    if bill.estimated_usd > Usd::ZERO {
        text += &format!(
            " {} is estimated, for output that the logs do not count.",
            Cell::from(bill.estimated_usd)
        );
    }
    Some(text)
}

pub(super) fn parts(bill: &Bill, detail: Detail) -> Table {
    let mut table = Table::new([
        Column::new("part").essential(),
        Column::new("cost").key("usd").essential().define("The parts add up to the bill."),
        Column::new("share").priority(High),
        Column::new("input tokens").define("Its tokens, once for each request that carried them."),
        Column::new("what it is").priority(Low),
    ]);
    let has_any = |part: &&PartRow| part.usd > Some(Usd::ZERO) || part.input_tokens > Tokens::ZERO;
    let mut parts: Vec<_> = bill.parts.iter().filter(has_any).collect();
    parts.sort_by_key(|part| Reverse((part.usd, part.input_tokens)));
    let is_cut = detail == Detail::Brief && parts.len() > PARTS_NAMED + 1;
    let rest = parts.split_off(if is_cut { PARTS_NAMED } else { parts.len() });
    let mut row = |name: &str, usd: Option<Usd>, tokens: Tokens, meaning: &str| {
        table.row([name.into(), usd.into(), share(bill, usd), tokens.into(), meaning.into()]);
    };
    for part in parts {
        row(&words(part.name.id()), part.usd, part.input_tokens, meaning(part.name));
    }
    if is_cut {
        let usd = rest.iter().filter_map(|part| part.usd).reduce(|a, b| a + b);
        row(
            "the rest",
            usd,
            rest.iter().map(|part| part.input_tokens).sum(),
            &counted(rest.len(), "smaller part"),
        );
    }
    table
}

pub(super) fn commands(bill: &Bill) -> Table {
    let mut table = Table::new([
        Column::new("command").essential(),
        Column::new("cost").essential().define(COST),
        Column::new("share").priority(High),
        Column::new("round trips").define(ROUND_TRIPS),
        Column::new("calls")
            .essential()
            .define("The calls that ran it or polled it, those of scripts included."),
        Column::new("polls").priority(Low).define("Calls that only waited for it."),
        Column::new("compound")
            .priority(Low)
            .define("Calls that ran other programs too, so that the name is rough."),
        Column::new("carried tokens").define(CARRIED),
    ]);
    for command in &bill.commands {
        let CallFigures { usd, round_trip_usd, calls, carried_tokens, .. } = command.figures;
        let counts = [calls, command.polls, command.compound_calls].map(Cell::Count);
        let costs =
            [command.name.as_str().into(), usd.into(), share(bill, usd), round_trip_usd.into()];
        table.row(costs.into_iter().chain(counts).chain([carried_tokens.into()]));
    }
    table
}

/// A row for each cause, which opens to what `inside` gives.
pub(super) fn misses(bill: &Bill, inside: impl Fn(MissCause) -> Document) -> Table {
    let mut table = Table::new([
        Column::new("cache miss").essential(),
        Column::new("cost")
            .essential()
            .define("What the tokens that missed cost beyond the price of a cache read."),
        Column::new("share").priority(High),
        Column::new("requests"),
        Column::new("tokens").define(
            "Tokens that the request before also held, and that were not read from the cache.",
        ),
        Column::new("why").priority(Low),
    ]);
    for miss in &bill.misses {
        let costs = [words(miss.name.id()).into(), miss.usd.into(), share(bill, miss.usd)];
        table
            .row(costs.into_iter().chain([
                miss.requests.into(),
                miss.tokens.into(),
                reason(miss.name).into(),
            ]))
            .opening_to(inside(miss.name));
    }
    table
}

pub(super) fn words(id: &str) -> String {
    id.replace('_', " ")
}

pub(super) fn meaning(part: Part) -> &'static str {
    match part {
        Part::Prefix => "the system prompt and the tools' declarations",
        Part::Prompts => "what people wrote, and subagents' briefs",
        Part::Injected => "reminders and attachments from the host",
        Part::Thinking => "the model's reasoning",
        Part::Text => "what the model wrote for people",
        Part::Arguments => "what the model wrote in tool calls",
        Part::Results => "what tools returned",
        Part::Summaries => "what compactions left",
        Part::Inherited => "history from a log that is not here",
        Part::Unexplained => "input that the logs do not account for",
        Part::CacheMisses => "history paid for again in full",
        Part::Side => "compactions, advisors and titles",
        Part::Fees => "the provider's fees for searches",
        _ => "",
    }
}

pub(super) fn reason(cause: MissCause) -> &'static str {
    match cause {
        MissCause::Compaction => "a compaction rewrote the history",
        MissCause::ModelSwitch => "each model has its own cache",
        MissCause::Pause => "longer than the cache usually lasts",
        MissCause::ToolsChanged => "the declared tools changed",
        MissCause::SystemChanged => "the system prompt changed",
        MissCause::HistoryChanged => "thinking was dropped, or the context shrank",
        MissCause::SettingsChanged => "a setting changed, such as the thinking level",
        MissCause::NeverCached => "nothing in the conversation was cached",
        MissCause::Small => "providers cache in blocks",
        _ => "the log shows no reason",
    }
}
