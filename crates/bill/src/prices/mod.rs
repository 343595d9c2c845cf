//! What a request costs. This is the only place that knows a price.

mod file;
mod listing;
mod model;
mod name;
mod price;
mod table;
mod tariff;

use std::collections::BTreeMap;

pub use self::file::PricesError;
use self::listing::Listing;
pub use self::model::{Cost, ModelPrices, PriceSource};
use self::name::{Likeness, ModelName};
pub use self::price::Price;
pub use self::tariff::Rates;

/// The prices of models: a user's own, then the cost that a host logged, then the built-in table.
///
/// ```
/// let prices: bill::Prices = "[prices]\nlarge = { input = 3, output = 15 }".parse()?;
/// assert!(prices.of(Some("gateway/large")).is_known());
/// assert!(prices.of(Some("claude-haiku-4-5-20251001")).is_known());
/// assert!(!prices.of(Some("small")).is_known());
/// # Ok::<(), bill::PricesError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Prices {
    own: Vec<Own>,
}

/// One of a user's prices.
#[derive(Clone, Debug)]
struct Own {
    key: String,
    name: ModelName,
    price: Price,
}

impl Prices {
    /// The day of the built-in table, as `YYYY-MM-DD`.
    pub const TABLE_DATE: &str = table::DATE;

    /// A user's own prices by model, before the others.
    pub fn new(own: BTreeMap<String, Price>) -> Self {
        let own =
            own.into_iter().map(|(key, price)| Own { name: ModelName::new(&key), key, price });
        Self { own: own.collect() }
    }

    /// The prices of the model that a log calls `model`. Look it up once for many requests.
    pub fn of(&self, model: Option<&str>) -> ModelPrices<'_> {
        let Some(model) = model else { return ModelPrices::UNKNOWN };
        let name = ModelName::new(model);
        ModelPrices::new(self.keyed(model).or_else(|| self.closest(&name)), &name)
    }

    /// Like [`Self::of`], in a session that was started with the model `asked`. Logs leave out its
    /// provider, and spell out an alias such as `sonnet`.
    pub fn in_session_of(&self, asked: &str, logged: Option<&str>) -> ModelPrices<'_> {
        let Some(logged) = logged else { return self.of(Some(asked)) };
        let Some(name) = ModelName::new(asked).resolved_to(ModelName::new(logged)) else {
            return self.of(Some(logged));
        };
        let own = self.closest(&name).or_else(|| self.keyed(asked)).or_else(|| self.keyed(logged));
        ModelPrices::new(own, &name)
    }

    /// Whether `alias`, such as `sonnet`, names a line of Claude models that the table lists.
    pub fn lists_claude_alias(alias: &str) -> bool {
        Listing::has_name_from(&format!("claude-{}-", ModelName::new(alias).id()))
    }

    fn keyed(&self, key: &str) -> Option<&Price> {
        self.own.iter().find(|own| own.key == key).map(|own| &own.price)
    }

    /// The user's price whose name is most like `model`; none if two that differ are equally so.
    fn closest(&self, model: &ModelName) -> Option<&Price> {
        let ranked = self.own.iter().filter_map(|own| Some((own.rank(model)?, &own.price)));
        let (best, price) = ranked.clone().max_by_key(|&(rank, _)| rank)?;
        ranked.filter(|&(rank, _)| rank == best).all(|(_, other)| other == price).then_some(price)
    }
}

impl Own {
    /// How well it fits `model`, if at all. The greater fits better.
    fn rank(&self, model: &ModelName) -> Option<impl Ord + Copy> {
        let name = &self.name;
        let likeness = name.likeness(model)?;
        let same_provider = name.provider == model.provider;
        let fits = match (&name.provider, &model.provider) {
            (None, _) => true,
            // Logs leave out the provider. `gateway/large` is then `large`, but no family.
            (Some(_), None) => likeness > Likeness::Family,
            // Or they keep only its end, as in `openrouter/anthropic/…`.
            (Some(ours), Some(theirs)) => same_provider || ours.rsplit('/').next() == Some(theirs),
        };
        let same_form = name.mark == model.mark && name.is_regional == model.is_regional;
        fits.then_some((likeness, same_provider, same_form, name.id().len()))
    }
}
