//! Prices and token estimates.

mod estimate;
mod money;
mod prices;

pub use estimate::{DeclarationSize, Family};
pub use money::Usd;
pub use prices::{Cost, ModelPrices, Price, PriceSource, Prices, PricesError, Rates};
