//! The estimate of what each model's time went to.

use active_time::{Estimate, ModelEstimate};
use session_model::Millis;

use crate::Priority::{High, Low};
use crate::text::listed;
use crate::{Cell, Column, Document, Table};

const MODELS_SHOWN: usize = 12;

pub(super) fn add(estimates: &[ModelEstimate], document: &mut Document) {
    document.heading("Estimate of the model's time");
    let mut table = Table::new([
        Column::new("model").essential(),
        Column::new("requests")
            .define("The requests that the estimate rests on. They have logged tokens, and no retry or stall.")
            .priority(Low),
        Column::new("time").define("The time of those requests, each from sending to the end of the answer."),
        Column::new("generating").define("The share of that time that grows with the length of the answer.").essential(),
        Column::new("reading input").define("The share that grows with the length of the request. It is also called prefill.").priority(High),
        Column::new("server wait")
            .define("The rest, such as queues and the network.")
            .essential(),
        Column::new("tokens/s")
            .define("The output tokens in each second of generating.")
            .priority(Low),
    ]);
    for estimate in estimates {
        let Some(fit) = &estimate.fit else { continue };
        let rate = Cell::Number(1000.0 / fit.ms_per_output_token.value);
        let parts = [fit.generation_ms, fit.prefill_ms, fit.server_wait_ms]
            .map(|part| share(part, estimate.time));
        let names =
            [estimate.model.as_str().into(), estimate.requests.into(), estimate.time.into()];
        table.row(names.into_iter().chain(parts).chain([rate]));
    }
    if !table.is_empty() {
        table.cap(MODELS_SHOWN);
        document.table(table).note(
            "These shares are not measured. They come from how much longer the requests with more \
             tokens took. The brackets hold 95% intervals.",
        );
    }
    let mut declined: Vec<_> =
        estimates.iter().filter_map(|one| Some((one.declined?, &one.model))).collect();
    declined.sort_by_key(|(reason, _)| *reason as u8);
    for same in declined.chunk_by(|a, b| a.0 == b.0) {
        let more = (same.len() > MODELS_SHOWN).then_some("others");
        let models = same.iter().take(MODELS_SHOWN).map(|(_, model)| model.as_str()).chain(more);
        document.note(format!("There is no estimate for {}, as {}.", listed(models), same[0].0));
    }
}

fn share(part: Estimate, whole: Millis) -> Cell {
    let share = |millis: f64| Cell::Share(millis / whole.0 as f64).to_string();
    let [low, high] = part.interval.map(|bound| share(bound).replace('%', ""));
    let text = format!("{} ({low}–{high})", share(part.value));
    Cell::Worded { text, value: part.value / whole.0 as f64 }
}
