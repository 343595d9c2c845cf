//! The fold behind every token total.

use crate::{Event, EventKind, Fold, Identity, Metered, Origin, Record};

/// Keeps each response's usage. After [`Corpus::count_once`](crate::Corpus::count_once), the
/// records hold each response once, at its final figure.
#[derive(Debug, Default)]
pub struct Responses(Vec<ResponseRecord>);

/// What one response used.
#[derive(Clone, Copy, Debug)]
pub struct ResponseRecord {
    /// What it shares with its copies.
    pub identity: Identity,
    /// Where and when it ended.
    pub origin: Origin,
    /// Its token counts.
    pub usage: Metered,
    /// Its price in US dollars, where the host logs one.
    pub cost_usd: Option<f64>,
}

impl Fold for Responses {
    type Records = Vec<ResponseRecord>;

    fn observe(&mut self, event: &Event<'_>) {
        if let EventKind::Response(response) = &event.kind {
            self.0.push(ResponseRecord {
                identity: response.identity,
                origin: event.origin,
                usage: response.usage,
                cost_usd: response.cost_usd,
            });
        }
    }

    fn finish(&mut self) -> Self::Records {
        // Draining gives records of exact size and keeps the buffer.
        self.0.drain(..).collect()
    }
}

impl Record for ResponseRecord {
    fn identity(&self) -> Identity {
        self.identity
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn standing(&self) -> u64 {
        self.origin.provenance.standing(self.usage.at_least().output.0)
    }
}
