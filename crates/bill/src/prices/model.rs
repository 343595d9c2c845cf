//! Which of a model's prices a request pays.

use session_model::{RequestKind, RequestRow, Terms, Timestamp, Tokens, Usage};

use super::listing::Listing;
use super::name::ModelName;
use super::tariff::Tariff;
use super::{Price, Rates};
use crate::Usd;

/// A logged cost above this is damage, not a price.
const DEAREST_LOGGED: f64 = 1e6;

/// All that is known of one model's prices.
#[derive(Clone, Copy, Debug)]
pub struct ModelPrices<'p> {
    own: Option<&'p Price>,
    listing: Option<&'static Listing>,
    /// What the place where it is served multiplies the list price by.
    markup: f64,
}

/// What a request cost in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// Its tokens and its fees.
    pub usd: Usd,
    /// How it was priced.
    pub source: PriceSource,
}

/// Where a price came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PriceSource {
    /// The user's own prices.
    Own,
    /// The cost that the host logged.
    Host,
    /// The built-in table of list prices.
    Table,
}

/// All that a cost depends on, beside the model.
struct Purchase {
    usage: Usage,
    terms: Terms,
    at: Option<Timestamp>,
    /// Zero for a sum of requests, which says nothing of their sizes.
    context: Tokens,
    logged: Option<f64>,
}

impl From<&RequestRow> for Purchase {
    fn from(request: &RequestRow) -> Self {
        let usage = request.usage.at_least();
        let is_sum = request.kind == RequestKind::Remainder;
        Self {
            usage,
            terms: request.terms,
            at: request.origin.at,
            context: if is_sum { Tokens::ZERO } else { usage.total_input() },
            logged: request.cost_usd(),
        }
    }
}

impl<'p> ModelPrices<'p> {
    pub(super) const UNKNOWN: Self = Self { own: None, listing: None, markup: 1.0 };

    pub(super) fn new(own: Option<&'p Price>, name: &ModelName) -> Self {
        let listing = Listing::find(name);
        let markup = listing.filter(|_| name.is_regional).map_or(1.0, |listing| listing.regional);
        Self { own, listing, markup }
    }

    /// Whether the user or the table has a price for the model.
    pub fn is_known(&self) -> bool {
        self.own.is_some() || self.listing.is_some()
    }

    /// Whether the user prices the model at nothing.
    pub fn is_free(&self) -> bool {
        self.own.is_some_and(Price::is_free)
    }

    /// What `request` pays for each token; none if nothing prices it.
    pub fn rates(&self, request: &RequestRow) -> Option<Rates> {
        self.priced(&request.into()).map(|(rates, _)| rates)
    }

    /// What the logged tokens and the fees of `request` come to; none if nothing prices it.
    pub fn cost(&self, request: &RequestRow) -> Option<Cost> {
        self.cost_of(&request.into())
    }

    /// What the tokens and searches of several requests come to, at the standard prices of `at`.
    pub fn cost_of_sum(&self, usage: Usage, searches: u16, at: Timestamp) -> Option<Cost> {
        let mut terms = Terms::default();
        terms.searches = searches;
        self.cost_of(&Purchase { usage, terms, at: Some(at), context: Tokens::ZERO, logged: None })
    }

    fn cost_of(&self, purchase: &Purchase) -> Option<Cost> {
        let (rates, source) = self.priced(purchase)?;
        Some(Cost { usd: Usd::from_dollars(rates.of(purchase.usage))?, source })
    }

    fn priced(&self, purchase: &Purchase) -> Option<(Rates, PriceSource)> {
        let &Purchase { usage, terms, at, context, logged } = purchase;
        let rates = |tariff: Tariff| tariff.rates(usage.cache_write, terms);
        let listed = self.listing.and_then(|listing| listing.tariff(at, context));
        if let Some(own) = self.own {
            Some((rates(own.tariff(listed)), PriceSource::Own))
        } else if let Some(dollars) = logged.filter(|&dollars| dollars <= DEAREST_LOGGED) {
            Some((rates(listed.unwrap_or(Tariff::USUAL)).fitted(usage, dollars), PriceSource::Host))
        } else {
            let factor = self.listing?.factor(terms.service)? * self.markup;
            Some((rates(listed?).times(factor), PriceSource::Table))
        }
    }
}
