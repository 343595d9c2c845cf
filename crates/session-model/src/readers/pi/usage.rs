//! Token counts, wherever they stand.

use crate::readers::Sink;
use crate::{Aliases, EventKind, Identity, Json, Metered, Origin, Response, Tokens};

pub(super) fn update(response: &mut Response, usage: Json<'_>) {
    if usage.exists() {
        let [figures @ .., cost, hour_writes, thinking] = usage.pick([
            "input",
            "output",
            "cacheRead",
            "cacheWrite",
            "cost",
            "cacheWrite1h",
            "reasoning",
        ]);
        response.usage = Metered::new(figures.map(|figure| figure.u64().or(Some(0))));
        response.terms.hour_writes = hour_writes.count();
        response.thinking = thinking.u64().map(Tokens);
        response.cost_usd = cost.get("total").or(cost).f64();
    }
}

/// Emits the usage of an entry that is no message, such as a title's or a summary's.
pub(super) fn of_entry(entry: Json<'_>, sink: &mut Sink<'_>) {
    aside(entry, Identity::of(entry.get("id").text()), Aliases::default(), sink);
}

/// Emits the usage on `holder`, which the identities tell from other holders.
pub(super) fn aside(holder: Json<'_>, identity: Identity, aliases: Aliases, sink: &mut Sink<'_>) {
    let usage = holder.get("usage");
    if usage.exists() {
        let figures = usage.fingerprint();
        let mut response = Response::new(identity.join(figures), Metered::UNKNOWN);
        (response.aliases, response.aside) = (aliases.map(|alias| alias.join(figures)), true);
        update(&mut response, usage);
        // It may name a model of its own, which is not the conversation's from here on.
        let model = holder.get("model").str().map(|name| sink.model_id(name)).or(sink.origin.model);
        sink.emit_from(Origin { model, ..sink.origin }, EventKind::Response(response));
    }
}
