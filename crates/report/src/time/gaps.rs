//! The longest waits for the model.

use std::cmp::Reverse;

use active_time::{Gap, GapKind};
use jiff::tz::TimeZone;
use session_model::{Millis, OutputKind};

use super::Breakdown;
use crate::session::short_id;
use crate::text::{counted, shorten};
use crate::{Cell, Column, Document, Table};

pub(super) const HEADING: &str = "Longest waits for the model";

/// What a stall's row says came before it.
pub(super) const STALL: &str = "part of an answer";

const QUOTE_WIDTH: usize = 60;

pub(super) fn add(breakdown: &Breakdown, zone: &TimeZone, document: &mut Document) {
    document.heading(HEADING);
    if !breakdown.is_for_page {
        // Sentences, because a table would wrap the path and a terminal could no longer open it.
        let item = |gap| format!("{} {}", [told(gap, zone), details(gap)].join(" "), gap.location);
        document.list(breakdown.gaps.iter().map(item));
        return;
    }
    let examples = breakdown.recurring_waits.iter().flat_map(|waits| &waits.examples);
    let mut gaps = Vec::from_iter(&breakdown.gaps);
    gaps.extend(examples.filter(|gap| !breakdown.gaps.contains(gap)));
    gaps.sort_by_key(|gap| Reverse(gap.length));

    let mut table = Table::new([
        Column::new("began").essential(),
        Column::new("wait")
            .define("Until the model's next logged output. Any retries are in it.")
            .essential(),
        Column::new("after").define("What the wait began with."),
        Column::new("host"),
        Column::new("session"),
        Column::new("prompt").define("The prompt's number in its session or subagent."),
    ]);
    for gap in gaps {
        let mut part = Document::default();
        part.paragraph([told(gap, zone), details(gap)].join(" "))
            .verbatim(gap.location.to_string());
        let cells = [
            second(gap, zone).into(),
            gap.length.into(),
            before(gap).into(),
            gap.host.id().into(),
            short_id(&gap.session).into(),
            gap.prompt.as_ref().map(|prompt| prompt.number).into(),
        ];
        table.row(cells).opening_to(part);
    }
    document.table(table);
}

fn second(gap: &Gap, zone: &TimeZone) -> String {
    zone.to_datetime(gap.start.into()).strftime("%F %T").to_string()
}

fn before(gap: &Gap) -> String {
    match (&gap.after.tool, gap.kind) {
        (_, GapKind::Stall) => STALL.to_owned(),
        (Some(tool), _) => format!("a result of {tool}"),
        (None, _) => "the prompt".to_owned(),
    }
}

/// How long, when and after what.
pub(super) fn told(gap: &Gap, zone: &TimeZone) -> String {
    let prompt = gap.prompt.as_ref().map(|prompt| {
        let whose = gap.subagent.as_deref().map(|id| format!(" of subagent {}", short_id(id)));
        let text =
            prompt.text.as_deref().map(|text| format!(" (“{}”)", shorten(text, QUOTE_WIDTH)));
        format!(
            ", in prompt {}{}{}",
            prompt.number,
            whose.unwrap_or_default(),
            text.unwrap_or_default()
        )
    });
    format!(
        "{} from {}{}. It came after {} on line {}.",
        Cell::from(gap.length),
        second(gap, zone),
        prompt.unwrap_or_default(),
        before(gap),
        gap.after.line,
    )
}

/// How it ended.
fn details(gap: &Gap) -> String {
    let ending = match (gap.kind, gap.ended_by) {
        (GapKind::Unanswered, _) => "No answer came.",
        (GapKind::Stall, _) => "Then the answer went on.",
        (_, Some(OutputKind::Thinking)) => "The answer began with thinking.",
        (_, Some(OutputKind::Text)) => "The answer began with text.",
        (_, Some(OutputKind::Call)) => "The answer began with a call.",
        (_, None) => "The answer was empty.",
    };
    let mut sentences = vec![ending.to_owned()];
    if gap.away {
        sentences.push("So long a silence counts as a person's time.".to_owned());
    } else if gap.ended_by.is_some() && gap.idle < gap.length {
        sentences.push("The wait includes generating that.".to_owned());
    }
    if let Some(output) = gap.output_tokens {
        let streamed = gap.streaming.filter(|_| gap.idle == gap.length && gap.idle > Millis::ZERO);
        let streamed = streamed.map(|time| format!(", generated in {}", Cell::from(time)));
        sentences.push(format!(
            "It had {}{}.",
            counted(output.0, "token"),
            streamed.unwrap_or_default()
        ));
    }
    if let Some(cached) = gap.cache_read_tokens {
        sentences.push(format!("It read {} from the cache.", counted(cached.0, "token")));
    }
    sentences.join(" ")
}
